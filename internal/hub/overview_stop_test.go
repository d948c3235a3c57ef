package hub_test

import (
	"context"
	"testing"
	"time"

	"readback/devices"
	. "readback/internal/lab/rig/rigtest"
	"readback/simulators"
)

func TestABlindThatNeverMovedIsNotCalledStopped(t *testing.T) {
	const house = `devices:
  - {id: blind, name: Blind, kind: cover, class: blind, driver: {type: tasmota, topic: blind}}
  - {id: tap, name: Tap, kind: valve, driver: {type: tasmota, topic: tap}, safety: {max_on: 30m}}
`
	for name, before := range map[string]func(h *House){
		"out of reach": func(h *House) {
			h.Body("blind").SetFault(simulators.Offline, true)
			h.Pass(3 * time.Minute)
		},
		"pressed twice": func(h *House) {
			h.Body("blind").SetFault(simulators.Mute, true) // so that the first stop is still under way at the second
			impatient, cancel := context.WithCancel(h.T.Context())
			cancel()
			_, err := h.Hub.Engine.EmergencyStop(impatient, Owner)
			h.Must(err)
		},
	} {
		t.Run(name, func(t *testing.T) {
			Run(t, house, func(t *testing.T, h *House) {
				h.Write("tap open=true", devices.Verified)
				before(h)
				_, err := h.Hub.Engine.EmergencyStop(t.Context(), Owner)
				h.Must(err)
				h.Body("blind").SetFault(simulators.Offline, false)
				h.Body("blind").SetFault(simulators.Mute, false)
				h.Pass(2 * time.Minute)
				h.Truly("blind position=0")
				shows(h, overview(h, Owner).Cards, "Stopped: Tap.", "At rest after the stop: Blind.")
			})
		})
	}
}
