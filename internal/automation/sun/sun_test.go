package sun

import (
	"testing"
	"time"
	_ "time/tzdata"
)

// The times come from the Python package astral 3.2.
func TestTimesAgreeWithAnotherImplementation(t *testing.T) {
	for _, c := range []struct {
		zone      string
		place     Place
		rise, set string
	}{
		{"Europe/Berlin", Place{52.5, 13.4}, "2026-06-21 04:43:36", "2026-06-21 21:32:48"},
		{"Europe/Berlin", Place{52.5, 13.4}, "2026-12-25 08:16:50", "2026-12-25 15:56:06"},
		{"Australia/Sydney", Place{-33.87, 151.21}, "2026-10-04 06:28:58", "2026-10-04 18:59:35"},
		{"America/Los_Angeles", Place{34.05, -118.24}, "2026-03-08 07:12:41", "2026-03-08 18:55:03"},
		{"Asia/Shanghai", Place{39.47, 75.99}, "2026-01-15 10:14:58", "2026-01-15 19:56:04"},
		{"Pacific/Kiritimati", Place{1.87, -157.4}, "2026-05-01 06:21:32", "2026-05-01 18:32:01"},
	} {
		zone, err := time.LoadLocation(c.zone)
		if err != nil {
			t.Fatal(err)
		}
		for text, find := range map[string]func(time.Time) (time.Time, bool){c.rise: c.place.Rise, c.set: c.place.Set} {
			want, err := time.ParseInLocation(time.DateTime, text, zone)
			if got, ok := find(want); err != nil || !ok || got.Sub(want).Abs() > time.Minute {
				t.Errorf("%s: %v, want %s (%v)", c.zone, got, text, err)
			}
			if c.place.Up(want.Add(2*time.Minute)) != (text == c.rise) {
				t.Errorf("%s: the sun is on the wrong side after %s", c.zone, text)
			}
		}
	}
}

func TestPolarDayAndNightHaveNoSunrise(t *testing.T) {
	svalbard := Place{78.2, 15.6}
	for month, up := range map[time.Month]bool{time.June: true, time.December: false} {
		day := time.Date(2026, month, 21, 11, 0, 0, 0, time.UTC)
		if _, rises := svalbard.Rise(day); rises || svalbard.Up(day) != up {
			t.Errorf("%s: rises %v, up %v", month, rises, svalbard.Up(day))
		}
	}
}
