package agent

import (
	"testing"

	"readback/devices"
)

func TestABatteryIsLowAtFifteenPercentOrLess(t *testing.T) {
	for percent, want := range map[float64]string{0: "battery at 0%", 15: "battery at 15%", 16: "", 19: ""} {
		if got := troubleOf(devices.Status{Available: true, Battery: &percent}); got != want {
			t.Errorf("at %g%%: got %q, want %q", percent, got, want)
		}
	}
}
