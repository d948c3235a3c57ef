package hub_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"readback/devices"
	. "readback/internal/lab/rig/rigtest"
	"readback/simulators"
)

const stoppable = `devices:
  - {id: blind, name: Blind, kind: cover, class: blind, driver: {type: tasmota, topic: blind}}
  - {id: hose, name: Hose, kind: valve, driver: {type: tasmota, topic: hose}, safety: {max_on: 30m}}
  - {id: tap, name: Tap, kind: valve, driver: {type: tasmota, topic: tap}, safety: {max_on: 30m}}
`

func setRestingFault(h *House, fault simulators.Fault, on bool) {
	h.Body("blind").SetFault(fault, on)
	h.Body("hose").SetFault(fault, on)
}

func TestWhatWasOutOfReachIsNotCalledStopped(t *testing.T) {
	Run(t, stoppable, func(t *testing.T, h *House) {
		h.Write("tap open=true", devices.Verified)
		setRestingFault(h, simulators.Offline, true)
		h.Pass(3 * time.Minute)
		_, err := h.Hub.Engine.EmergencyStop(t.Context(), Owner)
		h.Must(err)
		setRestingFault(h, simulators.Offline, false)
		h.Pass(2 * time.Minute)
		shows(h, overview(h, Owner).Cards, "Stopped: Tap.", "Found at rest after the stop: Blind and Hose.")
	})
}

func TestASecondPressCallsNothingMoreStopped(t *testing.T) {
	Run(t, stoppable, func(t *testing.T, h *House) {
		h.Write("tap open=true", devices.Verified)
		setRestingFault(h, simulators.Mute, true) // so that the first stop is still under way at the second
		impatient, cancel := context.WithCancel(t.Context())
		cancel()
		_, err := h.Hub.Engine.EmergencyStop(impatient, Owner)
		h.Must(err)
		receipts, err := h.Hub.Engine.EmergencyStop(impatient, Owner)
		h.Must(err)
		for _, r := range receipts {
			if r.Device != "tap" && !r.WasIdle {
				t.Errorf("%s is not said to have been idle", r.Device)
			}
		}
		setRestingFault(h, simulators.Mute, false)
		h.Pass(2 * time.Minute)
		if say := overview(h, Owner).Cards[0].Say; !strings.Contains(say, "Stopped: Tap.") || strings.Contains(say, "Hose") {
			t.Error(say)
		}
	})
}

func TestABlindOnItsWayIsCalledStopped(t *testing.T) {
	Run(t, stoppable, func(t *testing.T, h *House) {
		h.Body("blind").Apply(State("position=100"))
		h.Pass(3 * time.Second)
		_, err := h.Hub.Engine.Read(t.Context(), Owner, "blind")
		h.Must(err)
		_, err = h.Hub.Engine.EmergencyStop(t.Context(), Owner)
		h.Must(err)
		h.Pass(10 * time.Second)
		shows(h, overview(h, Owner).Cards, "Stopped: Blind.")
	})
}

func TestAValveThatWasOpenedInAGapIsNotCalledAtRest(t *testing.T) {
	const house = `devices: [{id: drip, name: Drip, preset: irrigation_zone, driver: {type: mqtt, topic: drip}}]`
	Run(t, house, func(t *testing.T, h *House) {
		_, err := h.Hub.Engine.EmergencyStop(t.Context(), Owner)
		h.Must(err)
		h.Must(h.Kill())
		h.Body("drip").SetFault(simulators.Deaf, true)
		h.Body("drip").Press(State("open=true"))
		h.Up()
		h.Pass(10 * time.Second)
		shows(h, overview(h, Owner).Cards, "may still be running: Drip.", "!at rest")
		h.Body("drip").Heal()
		h.Pass(time.Minute)
		h.Truly("drip open=false")
		shows(h, overview(h, Owner).Cards, "Stopped: Drip.")
	})
}
