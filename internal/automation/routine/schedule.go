package routine

import (
	"slices"
	"time"
)

// searchDays reaches across a polar night.
const searchDays = 400

// Next is the first time after the given one at which the schedule is due, or zero if there is none.
func (t Trigger) Next(after time.Time) time.Time {
	if t.Every != 0 {
		return t.nextInterval(after)
	}
	if t.At == "" {
		return time.Time{}
	}
	year, month, day := after.In(t.home.Location).Date()
	// Yesterday's sunset may be due today.
	for offset := -1; offset < searchDays; offset++ {
		noon := time.Date(year, month, day+offset, 12, 0, 0, 0, t.home.Location)
		if !t.runsOn(noon) {
			continue
		}
		if due, ok := t.on(noon); ok && due.After(after) {
			return due
		}
	}
	return time.Time{}
}

func (t Trigger) runsOn(day time.Time) bool {
	return t.Season.Covers(day) && (len(t.Days) == 0 || slices.Contains(t.Days, Weekday(day.Weekday())))
}

func (t Trigger) nextInterval(after time.Time) time.Time {
	due, every := after.In(t.home.Location), t.Every.Std()
	for limit := after.AddDate(0, 0, searchDays); due.Before(limit); {
		_, seconds := due.Zone()
		offset := time.Duration(seconds) * time.Second
		due = due.Add(offset).Truncate(every).Add(every - offset)
		switch {
		case !t.runsOn(due):
			midnight := time.Date(due.Year(), due.Month(), due.Day()+1, 0, 0, 0, 0, due.Location())
			due = due.Add(max(midnight.Sub(due)-time.Second, 0))
		case t.Covers(due):
			return due
		}
	}
	return time.Time{}
}

func (t Trigger) on(day time.Time) (due time.Time, ok bool) {
	switch t.At {
	case sunrise:
		due, ok = t.home.Place.Rise(day)
	case sunset:
		due, ok = t.home.Place.Set(day)
	default:
		return firstShowing(day, t.clock), true
	}
	return due.Add((t.After - t.Before).Std()), ok
}

// firstShowing is when a day's clocks first show a time. If they skip it, that is the moment
// at which they jump. time.Date promises neither.
func firstShowing(day time.Time, clock time.Duration) time.Time {
	shown := time.Date(day.Year(), day.Month(), day.Day(), 0, 0, 0, 0, time.UTC).Add(clock)
	earlier := day.Add(-36 * time.Hour)
	for {
		_, offset := earlier.Zone()
		start, end := earlier.ZoneBounds()
		due := shown.Add(-time.Duration(offset) * time.Second).In(day.Location())
		switch {
		case !start.IsZero() && due.Before(start):
			return start
		case end.IsZero() || due.Before(end) || !end.After(earlier):
			return due
		}
		earlier = end
	}
}

// Schedule is the trigger for a time like "06:30", sunrise or sunset, on some days or on all.
func (h Home) Schedule(at string, days []time.Weekday) (Trigger, error) {
	t := Trigger{At: Word(at), home: h}
	for _, day := range days {
		t.Days = append(t.Days, Weekday(day))
	}
	err := t.check()
	return t, err
}
