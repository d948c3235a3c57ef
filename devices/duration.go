package devices

import (
	"fmt"
	"regexp"
	"strings"
	"time"
)

// Duration is a time.Duration that reads and writes like "90s", "10m" or "1h30m".
type Duration time.Duration

var (
	durationPart  = regexp.MustCompile(`^(\d+(?:\.\d+)?)\s*([a-z]+)\s*`)
	durationUnits = map[string]string{
		"ms": "ms", "s": "s", "sec": "s", "secs": "s", "second": "s", "seconds": "s",
		"m": "m", "min": "m", "mins": "m", "minute": "m", "minutes": "m",
		"h": "h", "hr": "h", "hrs": "h", "hour": "h", "hours": "h",
		"d": "d", "day": "d", "days": "d",
	}
)

const longestDuration = 10 * 366 * 24 * time.Hour

// ParseDuration also takes units as people write them, such as "30 min" or "2 days".
func ParseDuration(text string) (time.Duration, error) {
	rest := strings.ToLower(strings.Join(strings.Fields(text), " "))
	invalid := fmt.Errorf("%.40q is not a duration; write it like 90s, 10m or 1h30m", text)
	var total time.Duration
	for first := true; first || rest != ""; first = false {
		part := durationPart.FindStringSubmatch(rest)
		if part == nil {
			return 0, invalid
		}
		unit, scale := durationUnits[part[2]], time.Duration(1)
		if unit == "d" {
			unit, scale = "h", 24
		}
		d, err := time.ParseDuration(part[1] + unit)
		if err != nil || unit == "" || d > (longestDuration-total)/scale {
			return 0, invalid
		}
		total += d * scale
		rest = rest[len(part[0]):]
	}
	return total, nil
}

// Std converts to the standard library's type.
func (d Duration) Std() time.Duration { return time.Duration(d) }

// String leaves out trailing zero units: "1h", not "1h0m0s".
func (d Duration) String() string {
	text := d.Std().Round(time.Millisecond).String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := ParseDuration(string(text))
	*d = Duration(parsed)
	return err
}
