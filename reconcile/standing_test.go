package reconcile_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"readback/devices"
	. "readback/internal/lab/rig/rigtest"
	"readback/simulators"
)

const standingHouse = `
devices:
  - {id: beds, name: Beds, kind: valve, driver: {type: tasmota, topic: beds}, supplied_by: pump, safety: {max_on: 30m}}
  - {id: lawn, name: Lawn, kind: valve, driver: {type: tasmota, topic: lawn}, supplied_by: pump, safety: {max_on: 30m, budget: 12m/24h}}
  - {id: pump, name: Pump, kind: motor, driver: {type: tasmota, topic: pump}, safety: {max_on: 20m, requires: [{device: main, is: {open: true}}]}}
  - {id: main, name: Main, preset: main_shutoff, driver: {type: tasmota, topic: main}}
  - {id: blind, name: Blind, kind: cover, class: blind, driver: {type: tasmota, topic: blind}}
  - {id: garage, name: Garage, preset: garage_door, driver: {type: tasmota, topic: garage, closed_switch: 1, open_switch: 2, travel: 15s}}
  - {id: leak, name: Cellar, kind: sensor, class: leak, driver: {type: tasmota, topic: leak, sensor: Switch1}}
trips:
  - {id: flood, when: {device: leak, is: {value: true}}, stop: [main]}
`

var helper = devices.Caller{Name: "helper", Role: devices.Agent}

// says checks the standing alert of a kind. A part that begins with ! must be missing.
func says(h *House, c devices.Caller, kind devices.AlertKind, parts ...string) {
	h.T.Helper()
	var said string
	for _, alert := range h.Hub.Engine.Alerts(c) {
		if alert.Kind == kind {
			said += alert.Say + " | " + alert.Message
		}
	}
	for _, part := range parts {
		if text, missing := strings.CutPrefix(part, "!"); strings.Contains(said, text) == missing {
			h.T.Errorf("%s: %s\nwant %s", kind, said, part)
		}
	}
}

func TestAnEmergencyStopSaysWhatStoppedUntilItIsLifted(t *testing.T) {
	Run(t, standingHouse, func(t *testing.T, h *House) {
		h.Write("lawn open=true", devices.Verified)
		h.Body("pump").SetFault(simulators.Offline, true)
		h.Body("blind").SetFault(simulators.Offline, true)
		_, err := h.Hub.Engine.Submit(Owner, Request("garage position=100"))
		h.Must(err)
		h.Pass(time.Second)
		impatient, cancel := context.WithCancel(t.Context())
		cancel()
		_, err = h.Hub.Engine.EmergencyStop(impatient, Owner)
		h.Must(err)
		says(h, Owner, devices.AlertEStop, "cannot be stopped from here: Garage", "!Stopped")
		h.Pass(20 * time.Second)
		_, err = h.Hub.Engine.EmergencyStop(t.Context(), Owner) // which forgets nothing
		h.Must(err)
		h.Pass(time.Minute)
		h.Truly("lawn open=false")
		h.Truly("pump on=true")
		says(h, Owner, devices.AlertInterlock, "Lawn", "!Beds")
		h.Crash()
		h.Pass(10 * time.Second)
		says(h, Owner, devices.AlertEStop, "still be running: Pump and Blind.", "Stopped: Lawn.", "could not be stopped from here: Garage", "!Beds")
		says(h, devices.Caller{Rights: devices.Rights{Devices: []string{"lawn"}}}, devices.AlertEStop, "Stopped: Lawn.", "!Pump", "!Garage")

		h.Body("pump").SetFault(simulators.Offline, false)
		h.Pass(time.Minute)
		h.Truly("pump on=false")
		says(h, Owner, devices.AlertEStop, "Stopped: Lawn and Pump.", "still be running: Blind.")
		h.Must(h.Hub.Engine.Resume(Owner))
		_, err = h.Hub.Engine.EmergencyStop(t.Context(), Owner)
		h.Must(err)
		says(h, Owner, devices.AlertEStop, "!Stopped", "!Garage")
	})
}

func TestATripCallsNothingShutThatIsNot(t *testing.T) {
	for _, fault := range []simulators.Fault{simulators.Stuck, simulators.Deaf, simulators.Offline, simulators.Reverts} {
		Run(t, standingHouse, func(t *testing.T, h *House) {
			h.Body("main").SetFault(fault, true)
			h.Body("leak").Press(State("value=true"))
			for _, wait := range []time.Duration{100 * time.Millisecond, time.Minute} {
				h.Pass(wait)
				says(h, Owner, devices.AlertTrip, "Cellar is wet", "Main", "!Shut off")
			}
			h.Body("main").SetFault(fault, false)
			h.Body("leak").Press(State("value=false"))
			h.Pass(2 * time.Minute)
			h.Truly("main open=false")
			says(h, Owner, devices.AlertTrip, "Cellar is dry now", "Shut off: Main", "!is wet")
		})
	}
}

func TestAnApprovalSaysWhatThenHappens(t *testing.T) {
	// The zone's budget limits one run, and the pump's max_on the other.
	for zone, length := range map[string]time.Duration{"lawn": 12 * time.Minute, "beds": 20 * time.Minute} {
		Run(t, standingHouse, func(t *testing.T, h *House) {
			waiting := h.WriteAs(helper, zone+" open=true", devices.AwaitingApproval)
			h.Pass(5 * time.Minute)
			minutes := strings.TrimSuffix(length.String(), "m0s") + " minutes"
			says(h, Owner, devices.AlertApproval, "for "+minutes+" and switch Pump on for "+minutes)
			says(h, devices.Caller{Rights: devices.Rights{Devices: []string{zone}}}, devices.AlertApproval, "another device", "!Pump")
			h.Truly(zone + " open=false")
			_, err := h.Hub.Engine.Approve(t.Context(), Owner, waiting.ID, true)
			h.Must(err)
			h.Pass(length - 10*time.Second)
			h.Truly(zone + " open=true")
			h.Truly("pump on=true")
			h.Pass(20 * time.Second)
			h.Truly(zone + " open=false")
			h.Truly("pump on=false")
		})
	}
}

func TestAnApprovalSaysWhatElseWouldStop(t *testing.T) {
	Run(t, standingHouse, func(t *testing.T, h *House) {
		h.Write("lawn open=true", devices.Verified)
		waiting := h.WriteAs(helper, "main open=false", devices.AwaitingApproval)
		says(h, Owner, devices.AlertApproval, "That will close Main, switch Pump off and close Lawn.")
		_, err := h.Hub.Engine.Approve(t.Context(), Owner, waiting.ID, true)
		h.Must(err)
		h.Pass(10 * time.Second)
		h.Truly("pump on=false")
		h.Truly("lawn open=false")
	})
}

func TestATripBelievesTheWitnessOfAJammedValve(t *testing.T) {
	const house = `
devices:
  - {id: tap, name: Tap, kind: valve, driver: {type: tasmota, topic: tap}, verify: {witness: {device: flow, above: 1}}, safety: {max_on: 30m}}
  - {id: flow, name: Flow, kind: sensor, class: flow, driver: {type: tasmota, topic: flow, sensor: Flow.Rate}}
trips:
  - {id: burst, when: {device: flow, above: 2, for: 1m}, stop: [tap]}
`
	Run(t, house, func(t *testing.T, h *House) {
		h.Write("tap open=true", devices.Verified)
		h.Body("tap").SetFault(simulators.Jammed, true)
		h.Pass(2 * time.Minute)
		h.Truly("tap open=true")
		says(h, Owner, devices.AlertTrip, "Flow is at ", "Not shut yet: Tap", "!Shut off")
	})
}
