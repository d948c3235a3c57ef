// Package safety gives verdicts on writes. It is pure: rules, history, readings and
// the time come in as values, and nothing here does I/O or reads a clock.
package safety

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"readback/devices"
)

// Limits is one device's safety envelope. A zero field sets no limit.
type Limits struct {
	// Range bounds numeric properties, and "portions" of a dose.
	Range   map[devices.Property]devices.Range `json:"range,omitempty"`
	MaxStep map[devices.Property]float64       `json:"max_step,omitempty"`
	MaxOn   MaxOn                              `json:"max_on,omitempty"`
	MinOff  devices.Duration                   `json:"min_off,omitempty"`
	Rate    Rate                               `json:"rate,omitzero"`
	Hours   Hours                              `json:"hours,omitzero"`
	Budget  Budget                             `json:"budget,omitzero"`
	// Meter is the sensor whose total measures a Budget in litres.
	Meter    string              `json:"meter,omitempty"`
	Requires []devices.Condition `json:"requires,omitempty"`
	Excludes []devices.Condition `json:"excludes,omitempty"`
	Approve  Approve             `json:"approve,omitempty"`
	// StopGrace is how long this device's stop may hold up the stop of what it depends on.
	StopGrace devices.Duration `json:"stop_grace,omitempty"`
	// ReversePause is how long a motor stands still before it runs the other way.
	ReversePause devices.Duration `json:"reverse_pause,omitempty"`
	// LockoutAfter is how many unverified starts in a row lock the device out.
	LockoutAfter int `json:"lockout_after,omitempty"`
	// ObstructionSensor says that the door stops by itself for a person in its way.
	ObstructionSensor bool `json:"obstruction_sensor,omitempty"`
}

// Portions is the key in Limits.Range that bounds one dose.
const Portions devices.Property = "portions"

// Approve says whose starts wait for a person.
type Approve string

// The choices for Approve. The zero value is ApproveAgents.
const (
	ApproveAgents Approve = "agents"
	ApproveAlways Approve = "always"
	ApproveNever  Approve = "never"
)

// MaxOn is the longest run. It reads like "30m" or "none".
type MaxOn time.Duration

// Unlimited is the MaxOn that the config states as "none".
const Unlimited MaxOn = -1

// Limit is zero if there is none.
func (m MaxOn) Limit() time.Duration { return max(time.Duration(m), 0) }

// MarshalText implements encoding.TextMarshaler.
func (m MaxOn) MarshalText() ([]byte, error) {
	if m == Unlimited {
		return []byte("none"), nil
	}
	return devices.Duration(m).MarshalText()
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (m *MaxOn) UnmarshalText(text []byte) error {
	if strings.EqualFold(strings.TrimSpace(string(text)), "none") {
		*m = Unlimited
		return nil
	}
	d, err := devices.ParseDuration(string(text))
	if err != nil || d < 100*time.Millisecond {
		return fmt.Errorf("%.40q is not a time limit; write it like 30m, or none", text)
	}
	*m = MaxOn(d)
	return nil
}

// Rate is the most starts in a rolling window. It reads like "4/1h".
type Rate struct {
	Count  int
	Window time.Duration
}

// MaxRateCount bounds a rate, and with it the history that must be kept.
const MaxRateCount = 10_000

func (r Rate) String() string { return fmt.Sprintf("%d/%s", r.Count, devices.Duration(r.Window)) }

// MarshalText implements encoding.TextMarshaler.
func (r Rate) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (r *Rate) UnmarshalText(text []byte) error {
	amount, window, ok := perWindow(string(text))
	count, err := strconv.Atoi(amount)
	if !ok || err != nil || count < 1 || count > MaxRateCount {
		return fmt.Errorf("%.40q is not a rate; write it like 4/1h, with at most %d starts", text, MaxRateCount)
	}
	*r = Rate{count, window}
	return nil
}

// perWindow splits "4/1h", and also takes "4 per hour".
func perWindow(text string) (amount string, window time.Duration, ok bool) {
	amount, rest, _ := strings.Cut(strings.Replace(strings.ToLower(text), " per ", "/", 1), "/")
	window, err := devices.ParseDuration(rest)
	if err != nil {
		window, err = devices.ParseDuration("1" + strings.TrimLeft(rest, " "))
		if strings.ContainsAny(rest, "0123456789") {
			return "", 0, false
		}
	}
	return strings.TrimSpace(amount), window, err == nil && window > 0
}

// Hours is the time of day in which starts are allowed. It reads like "05:00-22:00",
// and may cross midnight.
type Hours struct{ From, To time.Duration }

var hoursForm = regexp.MustCompile(`^\s*([01]?\d|2[0-4]):([0-5]\d)\s*[-–]\s*([01]?\d|2[0-4]):([0-5]\d)\s*$`)

func (h Hours) String() string {
	from, to := int(h.From.Minutes()), int(h.To.Minutes())
	return fmt.Sprintf("%02d:%02d-%02d:%02d", from/60, from%60, to/60, to%60)
}

// MarshalText implements encoding.TextMarshaler.
func (h Hours) MarshalText() ([]byte, error) { return []byte(h.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (h *Hours) UnmarshalText(text []byte) error {
	if m := hoursForm.FindStringSubmatch(string(text)); m != nil {
		h.From, _ = time.ParseDuration(m[1] + "h" + m[2] + "m")
		h.To, _ = time.ParseDuration(m[3] + "h" + m[4] + "m")
		if h.From != h.To && h.From < 24*time.Hour && h.To <= 24*time.Hour {
			return nil
		}
	}
	return fmt.Errorf("%.40q is not a span of the day; write it like 05:00-22:00", text)
}

// wait is how long it is from the local time until starts are allowed.
func (h Hours) wait(local time.Time) time.Duration {
	hour, minute, _ := local.Clock()
	now := time.Duration(hour)*time.Hour + time.Duration(minute)*time.Minute
	after, before := now >= h.From, now < h.To
	if (after && before) || (h.From > h.To && (after || before)) {
		return 0
	}
	day := local.Day()
	if after {
		day++
	}
	opens := time.Date(local.Year(), local.Month(), day, 0, int(h.From.Minutes()), 0, 0, local.Location())
	return max(opens.Sub(local), time.Second)
}

// SharedBudget is a budget that several devices draw on.
type SharedBudget struct {
	Devices []string `json:"devices"`
	Limit   Budget   `json:"limit"`
	Meter   string   `json:"meter,omitempty"`
}

// Trip stops devices when its condition holds, and latches until a person resets it.
type Trip struct {
	ID   string            `json:"id"`
	When devices.Condition `json:"when"`
	Stop []string          `json:"stop"`
}

// Grace is how long the device's stop may hold up what it depends on.
func (l Limits) Grace() time.Duration { return cmp.Or(l.StopGrace.Std(), 2*time.Second) }
