package safety

import (
	"math/rand/v2"
	"testing"
	"time"
	_ "time/tzdata"

	"readback/devices"
)

func TestHoursMayCrossMidnightAndAChangeOfClocks(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		hours, at string
		wait      time.Duration
	}{
		{"22:00-06:00", "2026-01-10 23:00", 0},
		{"22:00-06:00", "2026-01-10 05:59", 0},
		{"22:00-06:00", "2026-01-10 06:00", 16 * time.Hour},
		{"05:00-22:00", "2026-01-10 22:00", 7 * time.Hour},
		{"05:00-22:00", "2026-03-28 22:00", 6 * time.Hour},
	} {
		var h Hours
		at, _ := time.ParseInLocation("2006-01-02 15:04", c.at, berlin)
		if err := h.UnmarshalText([]byte(c.hours)); err != nil || h.wait(at) != c.wait {
			t.Errorf("%+v: %s, %v", c, h.wait(at), err)
		}
	}
}

// Whatever is asked, and whenever, no window holds more than the limits, and a denial lifts when it says.
func TestGrantsNeverExceedARateOrABudget(t *testing.T) {
	const window = time.Hour
	d := devices.Device{ID: "v", Kind: devices.Valve, Risk: devices.Irreversible, Properties: devices.Valve.Specs()[:1]}
	open := devices.State{devices.Open: devices.Bool(true)}
	for seed := range uint64(50) {
		random := rand.New(rand.NewPCG(seed, 0))
		account := Account{Budget: Budget{25, UnitMinutes, window}}
		s := Situation{World: World{Now: time.Unix(1, 0)}}
		for range 100 {
			w := Write{Device: d, Target: open, Move: Start, Limits: Limits{MaxOn: MaxOn(20 * time.Minute), Rate: Rate{4, window}}}
			w.Request.For = devices.Duration(random.IntN(20)) * devices.Duration(time.Minute)
			s.Now, s.Accounts = s.Now.Add(time.Duration(random.IntN(600))*time.Second), []Account{account}
			grant, denial := Check(w, s)
			for lifted := map[string]bool{}; denial != nil; grant, denial = Check(w, s) {
				if lifted[denial.Rule] || denial.RetryAfter == 0 {
					t.Fatalf("seed %d: %s did not lift when it said", seed, denial.Reason)
				}
				lifted[denial.Rule], s.Now = true, s.Now.Add(denial.RetryAfter)
			}
			s.Starts = append(s.Starts, s.Now)
			account.Uses = append(account.Uses, Use{From: s.Now, To: s.Now.Add(grant.RunFor)})
			s.Now = s.Now.Add(grant.RunFor)
			var used time.Duration
			for _, use := range account.Uses {
				used += max(0, min(use.To.Sub(use.From), use.To.Sub(s.Now.Add(-window))))
			}
			if n := len(s.Starts); used > 25*time.Minute+time.Millisecond || (n > 4 && s.Starts[n-1].Sub(s.Starts[n-5]) < window) {
				t.Fatalf("seed %d: %s used, starts %v", seed, used, s.Starts)
			}
		}
	}
}
