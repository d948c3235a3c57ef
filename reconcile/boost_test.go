package reconcile_test

import (
	"strings"
	"testing"
	"time"

	"readback/devices"
	. "readback/internal/lab/rig/rigtest"
	"readback/simulators"
)

const radiator = `devices:
  - id: rad
    kind: thermostat
    properties: [target, mode, temperature]
    driver: {type: mqtt, command_topic: rad/set, state_topic: rad/state, key: target, path: target, read: {topic: rad/get}}
    safety: {range: {target: [19, 25]}}
`

var quietRadiator = strings.Replace(radiator, ", read: {topic: rad/get}", "", 1)

func TestASetpointIsVerifiedToItsStep(t *testing.T) {
	Run(t, radiator, func(t *testing.T, h *House) {
		h.Write("rad target=21.3", devices.Verified)
		h.Truly("rad target=21.5")
		h.Denied("rad target=25.3", "range")
		h.Body("rad").Press(State("target=20.8"))
		h.Body("rad").SetFault(simulators.Stuck, true)
		h.Write("rad target=21", devices.Failed)
	})
}

func TestARoomsWarmingIsNobodysDoing(t *testing.T) {
	Run(t, radiator, func(t *testing.T, h *House) {
		h.Write("rad target=21", devices.Verified)
		h.Pass(2 * time.Hour)
		h.Truly("rad temperature=21")
		events := h.Events("rad")
		for i, e := range events {
			_, warmed := e.Changes[devices.Temperature]
			if len(e.Changes) != 1 || warmed == (i == 0) || warmed != (e.Cause == devices.CauseExternal) {
				t.Errorf("event %d is %+v", i, e)
			}
		}
		if len(events) != 31 {
			t.Errorf("%d events", len(events))
		}
	})
}

func TestABoostPutsTheOldTargetBack(t *testing.T) {
	for name, meanwhile := range map[string]func(*House){
		"undisturbed": func(*House) {},
		"crash":       func(h *House) { h.Crash(); h.Truly("rad target=23") },
		"power cut":   func(h *House) { h.Must(h.PowerCut()); h.Up() },
		"restart":     func(h *House) { h.Must(h.Stop()); h.Truly("rad target=18"); h.Up() },
		"again":       func(h *House) { h.Write("rad target=24 for=20m", devices.Verified) },
		"again, refused by the device": func(h *House) {
			h.Body("rad").SetFault(simulators.Stuck, true)
			_, err := h.Hub.Engine.Write(h.T.Context(), Owner, Request("rad target=24 for=20m"))
			h.Must(err)
			h.Body("rad").Heal()
		},
		"a new mode": func(h *House) { h.Write("rad mode=auto", devices.Verified) },
	} {
		for _, yaml := range []string{radiator, quietRadiator} {
			t.Run(name, func(t *testing.T) {
				Run(t, yaml, func(t *testing.T, h *House) {
					h.Body("rad").Press(State("target=17"))
					h.Body("rad").Press(State("target=18")) // outside the envelope, and put back all the same
					h.Pass(time.Second)
					if r := h.Write("rad target=23 for=1h", devices.Verified); time.Until(r.Until).Round(time.Minute) != time.Hour {
						t.Errorf("until %s", r.Until)
					}
					h.Pass(30 * time.Minute)
					h.Truly("rad target=23")
					meanwhile(h)
					h.Pass(31 * time.Minute)
					h.Truly("rad target=18")
					h.Alerts()
				})
			})
		}
	}
}

func TestABoostGivesWayToANewTarget(t *testing.T) {
	for want, change := range map[string]func(*House){
		"20": func(h *House) { h.Body("rad").Press(State("target=20")) },
		"21": func(h *House) { h.Must(h.Kill()); h.Body("rad").Press(State("target=21")); h.Up() },
		"23": func(h *House) { h.Write("rad target=23", devices.Verified) },
	} {
		Run(t, radiator, func(_ *testing.T, h *House) {
			h.Write("rad target=23 for=1h", devices.Verified)
			change(h)
			h.Pass(2 * time.Hour)
			h.Truly("rad target=" + want)
			h.Alerts()
		})
	}
}

func TestAnOldTargetStaysOwed(t *testing.T) {
	for _, fault := range []simulators.Fault{simulators.Stuck, simulators.Offline} {
		Run(t, radiator, func(_ *testing.T, h *House) {
			h.Write("rad target=23 for=1h", devices.Verified)
			h.Body("rad").SetFault(fault, true)
			h.Pass(2 * time.Hour)
			h.Alerts("shutoff/rad")
			h.Body("rad").Heal()
			h.Pass(time.Minute)
			h.Truly("rad target=18")
			h.Alerts()
		})
	}
}

func TestABoostNeedsTheOldTarget(t *testing.T) {
	Run(t, radiator, func(_ *testing.T, h *House) {
		h.Body("rad").SetFault(simulators.Mute, true)
		h.Pass(time.Minute)
		h.Denied("rad target=23 for=1h", "fresh_read")
	})
}

func TestTheEmergencyStopLeavesAThermostatAlone(t *testing.T) {
	Run(t, radiator, func(t *testing.T, h *House) {
		h.Write("rad target=21", devices.Verified)
		receipts, err := h.Hub.Engine.EmergencyStop(t.Context(), Owner)
		if err != nil || len(receipts) > 0 {
			t.Errorf("%v, %v", receipts, err)
		}
		h.Truly("rad target=21 mode=heat")
	})
}

func TestABoostThatLeavesTheConfigLeavesNoAlert(t *testing.T) {
	bothWays(t, radiator, func(_ *testing.T, h *House, edit func(string)) {
		h.Write("rad target=23 for=1m", devices.Verified)
		h.Body("rad").SetFault(simulators.Stuck, true)
		h.Pass(2 * time.Minute)
		h.Alerts("shutoff/rad")
		edit(`devices: [{id: lamp, kind: light, driver: {type: virtual}}]`)
		h.Pass(time.Minute)
		h.Alerts()
	})
}
