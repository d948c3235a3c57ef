package automation_test

import (
	"testing"
	"time"

	"readback/agent"
	"readback/devices"
	. "readback/internal/lab/rig/rigtest"
	"readback/simulators"
)

// quiet has a lamp that cannot be asked, and says nothing about a command that changes nothing.
const quiet = `
devices:
  - {id: stuck, kind: light, driver: {type: tasmota, topic: stuck}}
  - {id: lamp, kind: light, driver: {type: mqtt, command_topic: lamp/set, state_topic: lamp/state}}
routines:
  - {id: dark, steps: [{device: stuck, set: {on: true}, fallback: [{device: lamp, set: {on: false}}]}]}
  - {id: flash, steps: [{device: lamp, set: {on: true}, restore: true}, {wait: 10s}]}
`

func TestAFallbackThatWasAlreadySoMakesUpForNothing(t *testing.T) {
	Run(t, quiet, func(t *testing.T, h *House) {
		h.Body("stuck").SetFault(simulators.Stuck, true)
		h.Write("lamp on=true", devices.Verified)
		start(h, Owner, "dark", "")
		ended(h, "dark", agent.Done)
		h.Truly("lamp on=false")
		if run := start(h, Owner, "dark", ""); !run.Writes[1].Already {
			t.Fatalf("%+v", run.Writes)
		}
		ended(h, "dark", agent.Failed, "has not confirmed it anew")
	})
}

func TestRestoreDoesNotTakeAnOldWordForProof(t *testing.T) {
	Run(t, quiet, func(t *testing.T, h *House) {
		h.Write("lamp on=true", devices.Verified)
		h.Write("lamp on=false", devices.Verified)
		h.Body("lamp").SetFault(simulators.Mute, true)
		h.Crash()
		start(h, Owner, "flash", "")
		h.Pass(30 * time.Second)
		started(h, "lamp", 2)
		h.Truly("lamp on=false")
		ended(h, "flash", agent.Failed, "only its last word")
	})
}
