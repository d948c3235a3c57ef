package homekit_test

import (
	"fmt"
	"testing"
	"time"

	"readback/devices"
	"readback/internal/lab/rig/rigtest"
	"readback/simulators"
)

func TestAFanIsComparedInItsOwnSteps(t *testing.T) {
	const fan = `devices: [{id: a, kind: fan, properties: [speed], driver: {type: homekit, accessory: "1a:2b:3c:4d:5e:6f"`
	for _, step := range []string{", step: 33", ""} {
		rigtest.RunStopped(t, fan+", step: 33}}]", func(t *testing.T, h *rigtest.House) {
			h.Options.Config = h.Config(fan + step + "}}]") // the accessory has its step either way
			h.Up()
			for _, c := range [][2]string{{"5", "33"}, {"100", "99"}, {"50", "66"}} {
				h.Write("a speed="+c[0], devices.Verified)
				if truly := h.Body("a").Truth()[devices.Speed].String(); truly != c[1] {
					t.Errorf("speed %s is truly %s, want %s", c[0], truly, c[1])
				}
			}
			h.Body("a").SetFault(simulators.Stuck, true)
			h.Write("a speed=40", devices.Failed)
		})
	}
}

func TestAValvesOwnDurationIsPutBack(t *testing.T) {
	const valve = `devices: [{id: a, kind: valve, safety: {max_on: %s}, driver: {type: homekit, accessory: "1a:2b:3c:4d:5e:6f", timer: %v}}]`
	rigtest.Run(t, fmt.Sprintf(valve, "30m", true), func(t *testing.T, h *rigtest.House) {
		h.Write("a open=true for=3s", devices.Verified)
		h.Pass(5 * time.Second)
		h.Must(h.Kill())
		h.Options.Config = h.Config(fmt.Sprintf(valve, "none", false)) // opens it as the Home app does, with no duration
		h.Up()
		h.Write("a open=true", devices.Verified)
		if left := h.Body("a").TimerLeft(); left != 0 {
			t.Fatalf("its owner had no duration, and it now runs for %s", left)
		}
	})
}
