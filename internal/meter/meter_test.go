package meter

import (
	"testing"
	"time"

	"readback/devices"
)

func TestOnlyRisesFromAKnownTotalCount(t *testing.T) {
	change := func(hour int64, from, to devices.Value) devices.Event {
		return devices.Event{Time: time.Unix(hour*3600, 0), Changes: map[devices.Property]devices.Change{devices.Total: {From: from, To: to}}}
	}
	events := []devices.Event{
		change(1, devices.Value{}, devices.Number(90000)),
		change(2, devices.Number(90000), devices.Number(90030)),
		change(3, devices.Number(90030), devices.Number(0)),
		change(4, devices.Number(0), devices.Number(5)),
		change(9, devices.Number(5), devices.Number(500)),
	}
	if got := Counted(events, time.Unix(5*3600, 0).After); got != 35 {
		t.Errorf("counted %v, want 35", got)
	}
}
