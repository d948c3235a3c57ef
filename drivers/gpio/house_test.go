package gpio_test

import (
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"readback/devices"
	. "readback/internal/lab/rig/rigtest"
	"readback/simulators"
)

const house = `
devices:
  - {id: zone, preset: irrigation_zone, driver: {type: gpio, pin: GPIO17, active_low: true},
     verify: {witness: {device: flow, above: 1}, settle: 5s}}
  - {id: flow, kind: sensor, class: flow, driver: {type: gpio, pin: GPIO22, pulses_per_litre: 450}}
  - {id: garage, preset: garage_door, verify: {timeout: 25s},
     driver: {type: gpio, pulse_pin: GPIO23, active_low: true, closed_pin: GPIO24, open_pin: GPIO25}}
  - {id: feeder, preset: feeder, driver: {type: gpio, pin: GPIO5, counter_pin: GPIO6}}
  - {id: lamp, kind: light, driver: {type: gpio, pwm_pin: GPIO18}}
  - {id: leak, kind: sensor, class: leak, driver: {type: gpio, pin: GPIO4, active_low: true}}
  - {id: main, preset: main_shutoff,
     driver: {type: gpio, forward_pin: GPIO7, reverse_pin: GPIO8, closed_pin: GPIO9, open_pin: GPIO10, travel: 8s}}
  - {id: blind, kind: cover,
     driver: {type: gpio, forward_pin: GPIO11, reverse_pin: GPIO12, closed_pin: GPIO13, open_pin: GPIO14, travel: 10s}}
  - {id: slide, kind: motor, safety: {max_on: 1m},
     driver: {type: gpio, forward_pin: GPIO15, reverse_pin: GPIO16, open_pin: GPIO19, closed_pin: GPIO20}}
  - {id: drip, preset: irrigation_zone, driver: {type: gpio, forward_pin: GPIO26, reverse_pin: GPIO27, latching: true}}
trips:
  - {id: leak, when: {device: leak, is: {value: true}}, stop: [main]}
`

func wantEvidence(t *testing.T, r devices.Receipt, want devices.Evidence) {
	t.Helper()
	if r.Evidence != want {
		t.Fatalf("%s is %s, want %s", r.Device, r.Evidence, want)
	}
}

func TestOnlyAnInputWitnesses(t *testing.T) {
	Run(t, house, func(t *testing.T, h *House) {
		for request, want := range map[string]devices.Evidence{
			"lamp brightness=40": devices.Reported, "drip open=true": devices.Reported, "blind position=40": devices.Reported,
			"zone open=true": devices.Witnessed, "garage position=100": devices.Witnessed, "main open=false": devices.Witnessed,
		} {
			wantEvidence(t, h.Write(request, devices.Verified), want)
			h.Truly(request)
		}
		wantEvidence(t, h.Write("feeder portions=2", devices.Verified), devices.Witnessed)
		h.Pass(time.Minute)
		h.Truly("feeder dispensed=2")
	})
}

func TestARestartMovesNothing(t *testing.T) {
	Run(t, house, func(t *testing.T, h *House) {
		h.Write("lamp brightness=40", devices.Verified)
		moments := map[string]int{}
		for _, body := range h.House.Bodies() {
			moments[body.Device.ID] = len(body.History())
		}
		h.Crash()
		h.Pass(time.Minute)
		for _, body := range h.House.Bodies() {
			if len(body.History()) != moments[body.Device.ID] || body.Pulses() > 0 {
				t.Errorf("%s moved: %v", body.Device.ID, body.History())
			}
		}
	})
}

func TestWhatRanAtACrashIsShut(t *testing.T) {
	Run(t, house, func(t *testing.T, h *House) {
		h.Write("zone open=true", devices.Verified)
		h.Write("drip open=true", devices.Verified)
		h.Crash()
		h.Pass(time.Second)
		h.Truly("zone open=false")
		h.Truly("drip open=false")
	})
}

func TestAWeldedRelayIsCaughtByTheMeter(t *testing.T) {
	Run(t, house, func(t *testing.T, h *House) {
		h.Write("zone open=true", devices.Verified)
		h.Pass(10 * time.Minute)
		status, err := h.Hub.Engine.Read(t.Context(), Owner, "flow")
		h.Must(err)
		truth := h.Body("flow").Truth()
		for name, value := range status.State {
			if off := value.Number() - truth[name].Number(); off < -0.3 || off > 0.3 || value.Number() < 10 {
				t.Errorf("the meter reads %s, and is truly %s", status.State, truth)
			}
		}
		h.Body("zone").SetFault(simulators.Jammed, true)
		h.Write("zone open=false", devices.Failed)
	})
}

func TestAJammedMechanismFails(t *testing.T) {
	for _, request := range []string{"garage position=100", "feeder portions=2", "main open=false", "blind position=100"} {
		Run(t, house, func(t *testing.T, h *House) {
			body := h.Body(Request(request).Device)
			body.SetFault(simulators.Jammed, true)
			h.Write(request, devices.Failed)
			body.Heal()
			if h.Pass(time.Minute); len(body.History()) != 1 || body.Pulses() > 1 {
				t.Errorf("%s: it went on later: %d pulses, %v", request, body.Pulses(), body.History())
			}
		})
	}
}

func TestALineThatDoesNotFollowIsNeverVerified(t *testing.T) {
	requests := []string{"lamp on=true", "zone open=true", "drip open=true", "garage position=100", "blind position=40", "slide on=true", "feeder portions=1"}
	for _, fault := range []simulators.Fault{simulators.Stuck, simulators.Offline} {
		Run(t, house, func(t *testing.T, h *House) {
			for _, request := range requests {
				h.Body(Request(request).Device).SetFault(fault, true)
				if r, err := h.Hub.Engine.Write(t.Context(), Owner, Request(request)); err != nil || r.Outcome == devices.Verified {
					t.Errorf("%s, %s: %s, %v", request, fault, r.Outcome, err)
				}
			}
		})
	}
}

func TestAFailedReadIsNotLow(t *testing.T) {
	Run(t, house, func(t *testing.T, h *House) {
		for _, id := range []string{"leak", "flow", "zone", "garage"} {
			h.Body(id).SetFault(simulators.Mute, true)
			if status, _ := h.Hub.Engine.Read(t.Context(), Owner, id); status.Fresh || !strings.Contains(status.Problem, "input/output error") {
				t.Errorf("%s reads as %s, with the problem %q", id, status.State, status.Problem)
			}
		}
		h.Truly("main open=true") // an active-low leak sensor that read as low would have tripped
	})
}

func TestABouncingContactIsOneChange(t *testing.T) {
	Run(t, house, func(t *testing.T, h *House) {
		h.Body("leak").Press(State("value=true"))
		h.Pass(5 * time.Millisecond)
		h.Body("leak").Press(State("value=false"))
		if h.Pass(time.Second); len(h.Events("leak")) != 0 {
			t.Fatal("a blip of 5 ms counted")
		}
		h.Body("leak").Press(State("value=true"))
		if h.Pass(10 * time.Second); len(h.Events("leak")) != 1 {
			t.Fatalf("events: %v", h.Events("leak"))
		}
		h.Truly("main open=false")
	})
}

func TestAMotorStopsAtItsEndSwitch(t *testing.T) {
	Run(t, house, func(t *testing.T, h *House) {
		h.Write("slide on=true direction=forward", devices.Verified)
		h.Pass(4100 * time.Millisecond)
		h.Truly("slide on=false")
		if r := h.Write("slide on=true direction=forward", devices.Unknown); r.Sent {
			t.Fatal("it was driven into its end switch")
		}
		h.Pass(time.Minute)
		h.Write("slide on=true direction=reverse", devices.Verified)
		h.Truly("slide on=true direction=reverse")
	})
}

func TestADoorIsNotPulsedUnlessItStandsAtTheOtherEnd(t *testing.T) {
	Run(t, house, func(t *testing.T, h *House) {
		door := h.Body("garage")
		h.Write("garage position=0", devices.Verified)
		door.Pulse() // its own remote control
		h.Pass(time.Second)
		h.Denied("garage position=0", "moving")
		door.Pulse()
		h.Pass(time.Minute)
		h.Denied("garage position=0", "position")
		if door.Pulses() != 2 {
			t.Fatalf("%d pulses", door.Pulses())
		}
	})
}

func TestABlindHaltsAndGoesOn(t *testing.T) {
	Run(t, house, func(t *testing.T, h *House) {
		h.Pass(time.Second)
		_, err := h.Hub.Engine.Submit(Owner, Request("blind position=100"))
		h.Must(err)
		h.Pass(3 * time.Second)
		h.Write("blind stop", devices.Verified)
		h.Pass(time.Minute)
		h.Truly("blind position=30")
		for _, request := range []string{"blind position=10", "blind position=99", "blind position=60", "blind position=0"} {
			h.Write(request, devices.Verified)
			h.Truly(request)
		}
	})
}

func TestAnIdleHouseWritesNothingAndAFlowWritesLittle(t *testing.T) {
	Run(t, house, func(t *testing.T, h *House) {
		h.Pass(time.Minute)
		var commits atomic.Int64
		h.SetDisk(func(bool) error { commits.Add(1); return nil })
		if h.Pass(2 * time.Hour); commits.Load() != 0 {
			t.Errorf("%d commits in two idle hours", commits.Load())
		}
		h.Write("zone open=true", devices.Verified)
		if h.Pass(10 * time.Minute); len(h.Events("flow")) > 21 {
			t.Errorf("%d events of the meter in ten minutes", len(h.Events("flow")))
		}
	})
}
