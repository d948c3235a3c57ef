package steady

import (
	"testing"
	"testing/synctest"
	"time"

	"readback/internal/clock"
)

func TestTheTimelineIgnoresJumpsAndStandsStillWithoutPower(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		machine := clock.NewSimulated()
		timeline := Resume(machine, Anchor{})
		began := timeline.Now()
		time.Sleep(time.Minute)
		machine.Jump(5 * time.Hour)
		if got := timeline.Now().Sub(began); got != time.Minute {
			t.Errorf("%s passed over a jump", got)
		}
		machine.Jump(-5 * time.Hour)
		machine.Sync()
		anchor := timeline.NewAnchor()
		time.Sleep(time.Hour)
		machine.Reboot()
		timeline = Resume(machine, anchor)
		if got := timeline.Now().Sub(began); got.Round(time.Second) != time.Minute || timeline.Trusted() {
			t.Errorf("%s passed over a reboot, trusted %v", got, timeline.Trusted())
		}
		machine.Sync()
		if !timeline.EndOutage() || timeline.Outage().Length.Round(time.Minute) != time.Hour {
			t.Errorf("the outage: %+v", timeline.Outage())
		}
	})
}
