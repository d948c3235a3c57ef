package routine

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Season is a part of every year, with both its ends, such as "Apr-Oct" or "15 Nov to 15 Mar". The zero Season is all year.
type Season struct{ from, to dayOfYear }

// dayOfYear is a month times 100 plus a day, so that it sorts in any year.
type dayOfYear int

var (
	seasonDash = regexp.MustCompile(`\s*[-–]\s*|\s+to\s+`)
	dayForm    = regexp.MustCompile(`^(\d{1,2})?\s*([a-z]{3,9})\s*(\d{1,2})?$`)
)

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Season) UnmarshalText(text []byte) error {
	if ends := seasonDash.Split(strings.ToLower(strings.TrimSpace(string(text))), -1); len(ends) == 2 {
		s.from, s.to = parseDay(ends[0], false), parseDay(ends[1], true)
	}
	if s.from == 0 || s.to == 0 {
		return fmt.Errorf("%.40q is not a season; write it like Apr-Oct or 15 Nov-15 Mar", text)
	}
	return nil
}

// parseDay takes a month alone for its first or its last day. It returns zero for what is no day.
func parseDay(text string, last bool) dayOfYear {
	const leapYear = 2000
	parts := dayForm.FindStringSubmatch(text)
	for month := time.January; parts != nil && month <= time.December; month++ {
		if !strings.HasPrefix(strings.ToLower(month.String()), parts[2]) {
			continue
		}
		days := time.Date(leapYear, month+1, 0, 0, 0, 0, 0, time.UTC).Day()
		day, err := strconv.Atoi(parts[1] + parts[3])
		switch {
		case err != nil && last:
			day = days
		case err != nil:
			day = 1
		case day < 1 || day > days || (parts[1] != "" && parts[3] != ""):
			return 0
		}
		return dayOfYear(int(month)*100 + day)
	}
	return 0
}

func (d dayOfYear) String() string { return fmt.Sprintf("%d %.3s", d%100, time.Month(d/100)) }

func (s Season) String() string { return s.from.String() + " to " + s.to.String() }

// Covers reports whether a local time is in the season.
func (s Season) Covers(t time.Time) bool {
	day := dayOfYear(int(t.Month())*100 + t.Day())
	if s.from <= s.to && s != (Season{}) {
		return day >= s.from && day <= s.to
	}
	return day >= s.from || day <= s.to
}
