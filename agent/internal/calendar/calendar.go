// Package calendar turns a time as people say it into moments in the home's time zone.
package calendar

import (
	"slices"
	"time"
)

// Part is a part of the day.
type Part string

// hours has the beginning, the usual hour and the end of each part. A night ends on the next day.
var hours = map[Part][3]int{
	"morning": {0, 7, 12}, "noon": {11, 12, 14}, "afternoon": {12, 15, 18}, "evening": {17, 19, 24}, night: {18, 21, 30},
}

const night Part = "night"

// The halves of the day.
const (
	AM = "am"
	PM = "pm"
)

// When is a time as it was said. What was not said is zero.
type When struct {
	// Day counts from today, if Dated.
	Dated    bool
	Day      int
	Weekdays []time.Weekday
	// NotToday is true of "next Friday" and "last Friday".
	NotToday bool
	// Weeks is 1 for a day of next week, and -1 for one of last week.
	Weeks   int
	Repeats bool
	Part    Part
	// Hour and Minute hold if Timed. Minute is negative in "a quarter to", and Digital is true of "7:30".
	Timed, Digital bool
	Hour, Minute   int
	Half           string
	// Sun is sunrise or sunset.
	Sun string
	// Span is "the last two hours", and Week is this week so far.
	Span time.Duration
	Week bool
	// Ago is a moment before now.
	Ago time.Duration
}

// IsPast reports whether the words can only mean the past.
func (w When) IsPast() bool { return w.Day < 0 || w.Span+w.Ago > 0 || w.Week }

// HasHour reports whether a time of day was said.
func (w When) HasHour() bool { return w.Timed || w.Sun != "" }

// EitherHalf reports whether the hour may be before or after noon.
func (w When) EitherHalf() bool {
	return w.Timed && w.Half == "" && w.Part == "" && w.Hour >= 1 && w.Hour <= 12
}

// Clock is the time since midnight that is meant on a given day. It is a day or more in the small hours of a night.
// An hour of either half is taken as a waking one, from five to four.
func (w When) Clock() time.Duration {
	hour := w.Hour
	switch {
	case !w.Timed:
		hour = hours[w.Part][1]
	case hour > 12:
	case w.Part == night && w.Half != PM && hour%12 < 6, w.Part == "evening" && hour == 12:
		hour = hour%12 + 24
	case w.Half == AM, w.Part == "morning", hour == 0:
		hour %= 12
	case w.Part == "noon" && hour >= 11:
	case w.Half == PM, w.Part != "", hour < 5:
		hour = hour%12 + 12
	}
	return time.Duration(hour)*time.Hour + time.Duration(w.Minute)*time.Minute
}

// On is the moment at which the clocks show a time, some days from another moment's.
func On(day time.Time, days int, clock time.Duration) time.Time {
	return time.Date(day.Year(), day.Month(), day.Day()+days, 0, int(clock.Minutes()), 0, 0, day.Location())
}

func (w When) allows(now time.Time, days int) bool {
	monday := 7*w.Weeks - (int(now.Weekday())+6)%7
	otherWeek := w.Weeks != 0 && (days < monday || days >= monday+7)
	if otherWeek || (w.NotToday && days == 0) {
		return false
	}
	return (!w.Dated || w.Day == days) && (len(w.Weekdays) == 0 || slices.Contains(w.Weekdays, On(now, days, 12*time.Hour).Weekday()))
}

// Sun returns the first sunrise or sunset after a moment, or zero.
type Sun func(event string, after time.Time) time.Time

// Next is the first such moment after now, or zero if it has gone by.
func (w When) Next(now time.Time, sun Sun) time.Time {
	for days := range 15 {
		if !w.allows(now, days) {
			continue
		}
		moments := []time.Time{On(now, days, w.Clock())}
		switch {
		case w.Sun != "":
			moments[0] = sun(w.Sun, On(now, days, 0))
		case w.EitherHalf() && w.Day == 0 && len(w.Weekdays) == 0:
			early := w.Clock() % (12 * time.Hour)
			moments = []time.Time{On(now, days, early), On(now, days, early+12*time.Hour)}
		}
		if at := slices.IndexFunc(moments, now.Before); at >= 0 {
			return moments[at]
		}
	}
	return time.Time{}
}

// Period is a stretch of time, or a moment if its ends are equal.
type Period struct{ From, To time.Time }

// Overlaps reports whether the two have a moment in common.
func (p Period) Overlaps(other Period) bool {
	return !p.From.After(other.To) && !other.From.After(p.To)
}

// Has reports whether a moment is within the period.
func (p Period) Has(t time.Time) bool { return p.Overlaps(Period{t, t}) }

// Around is the nearest such day, part of a day or moment: before now if step is -1, and after it if step is 1.
func (w When) Around(now time.Time, step int) (p Period, ok bool) {
	switch {
	case w.Sun != "" || w.Repeats:
		return p, false
	case w.Ago > 0:
		return Period{now.Add(-w.Ago), now.Add(-w.Ago)}, step < 0 && !w.Dated && !w.Timed
	case w.Span > 0:
		return Period{now.Add(-w.Span), now}, step < 0
	case w.Week:
		monday := -(int(now.Weekday()) + 6) % 7
		return Period{On(now, monday, 0), On(now, monday+7, 0)}, true
	}
	for days := 0; days*step <= 14; days += step {
		if !w.allows(now, days) {
			continue
		}
		p = w.on(now, days)
		for len(w.Weekdays) > 1 && !w.Timed && w.Part == "" && w.allows(p.To, 0) && p.To.Sub(p.From) < 7*24*time.Hour {
			p.To = On(p.To, 1, 0)
		}
		if (step < 0 && !p.From.After(now)) || (step > 0 && p.To.After(now)) {
			return p, len(w.Weekdays) < 2 || step > 0
		}
	}
	return p, false
}

func (w When) on(now time.Time, days int) Period {
	from, to := time.Duration(0), 24*time.Hour
	if w.Timed {
		from, to = w.Clock(), w.Clock()
	} else if part, said := hours[w.Part]; said {
		from, to = time.Duration(part[0])*time.Hour, time.Duration(part[2])*time.Hour
	}
	return Period{On(now, days, from), On(now, days, to)}
}
