package rules

import (
	"testing"
	"time"

	"readback/devices"
	"readback/safety"
)

func TestEachRuleCountsForItselfAndThroughARename(t *testing.T) {
	wetOn := func(id string) devices.Condition {
		return devices.Condition{Device: id, Is: devices.State{devices.Measured: devices.Bool(true)}, For: devices.Duration(time.Second)}
	}
	trip, interlock, renamedTrip := newTimer(wetOn("leak")), newTimer(wetOn("leak")), newTimer(wetOn("cellar"))
	began := time.Date(2026, 6, 1, 12, 0, 0, 0, time.UTC)
	trip.heldSince[safety.TimerKey(wetOn("leak"))] = began
	interlock.Track(safety.World{Now: began, Read: func(string) safety.Reading { return safety.Reading{} }})
	renamedTrip.continueFrom(trip, map[string]string{"cellar": "leak"})
	if got := renamedTrip.heldSince[safety.TimerKey(wetOn("cellar"))]; !got.Equal(began) {
		t.Errorf("the trip counts from %s", got)
	}
}
