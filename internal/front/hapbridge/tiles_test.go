package hapbridge

import (
	"maps"
	"testing"
	"time"

	"github.com/brutella/hap/characteristic"
	"github.com/brutella/hap/service"

	"readback/devices"
	"readback/internal/lab/rig/rigtest"
	"readback/internal/transport/hapconn"
	"readback/simulators"
)

func TestEachKindHasItsService(t *testing.T) {
	run(t, house, func(t *testing.T, _ *home, p *phone) {
		got := map[string]string{}
		for id, a := range p.accessories {
			got[id] = a.Services[1].Type
		}
		want := map[string]string{
			"lamp": service.TypeLightbulb, "plug": service.TypeSwitch, "fan": service.TypeFanV2, "pump": service.TypeSwitch,
			"valve": service.TypeValve, "main": service.TypeValve, "blind": service.TypeWindowCovering,
			"garage": service.TypeGarageDoorOpener, "gate": service.TypeGarageDoorOpener, "lock": service.TypeLockMechanism,
			"feeder": service.TypeSwitch, "leak": service.TypeLeakSensor, "outside": service.TypeTemperatureSensor,
		}
		if !maps.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
		p.shows("outside", characteristic.TypeCurrentTemperature, -7.5)
		if p.accessories["main"].Services[1].Has(duration) {
			t.Fatal("the main valve has a run time")
		}
	})
}

func TestLight(t *testing.T) {
	run(t, house, func(t *testing.T, h *home, p *phone) {
		p.scene(hapconn.OK, p.value("lamp", on, 1), p.value("lamp", brightness, 40))
		h.Truly("lamp on=true brightness=40")
		p.tap("lamp", characteristic.TypeHue, 240, hapconn.OK)
		p.tap("lamp", characteristic.TypeSaturation, 100, hapconn.OK)
		h.Truly("lamp color=#0000ff")
		p.shows("lamp", characteristic.TypeHue, 240)
		for _, mireds := range []float64{153, 500, 250} {
			p.tap("lamp", characteristic.TypeColorTemperature, mireds, hapconn.OK)
		}
		h.Truly("lamp color_temp=4000")
		p.scene(hapconn.OK, p.value("lamp", on, 0), p.value("lamp", brightness, 70))
		h.Truly("lamp on=false")
		p.heard("lamp", on, 1, 0)
		for _, item := range h.Feed() {
			if r := item.Receipt; r != nil && r.By != "homekit" {
				t.Fatalf("a write is by %q", r.By)
			}
		}
	})
}

func TestBadValuesMoveNothing(t *testing.T) {
	run(t, house, func(_ *testing.T, h *home, p *phone) {
		for _, value := range []devices.Value{devices.Number(250), devices.Number(-5), devices.Number(1.5), devices.Text("abc"), devices.Bool(true)} {
			p.scene(hapconn.InvalidValue, hapconn.Value{ID: p.id("lamp", brightness), Value: value}, p.value("lamp", on, 1))
		}
		p.tap("valve", active, 2, hapconn.InvalidValue)
		p.scene(hapconn.InvalidValue, p.value("valve", active, 1), p.value("valve", duration, 1201))
		p.tap("valve", inUse, 1, hapconn.ReadOnly)
		p.scene(hapconn.NotFound, hapconn.Value{ID: hapconn.ID{Accessory: 99, Instance: 9}, Value: devices.Number(1)})
		h.Truly("lamp on=false")
		h.Truly("valve open=false")

		p.tap("valve", active, 1, hapconn.OK)
		p.scene(hapconn.InvalidValue, p.value("valve", active, 0), p.value("valve", duration, 1201))
		h.Truly("valve open=false") // a stop goes through all the same
	})
}

// The library's server drops a write that equals the value that it holds.
func TestAWriteOfTheShownValueIsStillSent(t *testing.T) {
	run(t, house, func(_ *testing.T, h *home, p *phone) {
		h.Body("plug").SetFault(simulators.Mute, true)
		h.Body("plug").Press(rigtest.State("on=true"))
		h.Body("plug").SetFault(simulators.Mute, false)
		p.shows("plug", on, 0)
		p.tap("plug", on, 0, hapconn.OK)
		h.Truly("plug on=false")
	})
}

func TestAFailedTapIsAnErrorAndFallsBack(t *testing.T) {
	run(t, house, func(_ *testing.T, h *home, p *phone) {
		h.Body("plug").SetFault(simulators.Reverts, true)
		p.tap("plug", on, 1, hapconn.NoResponse)
		p.heard("plug", on, 0)
		p.shows("plug", fault, 1)
		h.Body("plug").Heal()
		p.tap("plug", on, 1, hapconn.OK)
		p.shows("plug", fault, 0)
	})
}

func TestAStuckValveNeverShowsAsRunning(t *testing.T) {
	run(t, house, func(_ *testing.T, h *home, p *phone) {
		h.Body("valve").SetFault(simulators.Stuck, true)
		p.tap("valve", active, 1, hapconn.OK)
		p.shows("valve", active, 1)
		p.shows("valve", inUse, 0)
		h.Pass(time.Minute)
		p.heard("valve", active, 1, 0)
		p.heard("valve", inUse)
		p.shows("valve", fault, 1)
	})
}

func TestAValveThatItsWitnessContradictsStaysInUse(t *testing.T) {
	const yaml = `
homekit: {also: [valve]}
devices:
  - {id: valve, preset: irrigation_zone, verify: {witness: {device: flow, above: 1}}, driver: {type: tasmota, topic: valve}}
  - {id: flow, kind: sensor, class: flow, driver: {type: tasmota, topic: flow, sensor: FLOW.Rate}}`
	run(t, yaml, func(_ *testing.T, h *home, p *phone) {
		h.Write("valve open=true", devices.Verified)
		h.Body("valve").SetFault(simulators.Jammed, true)
		p.tap("valve", active, 0, hapconn.OK)
		h.Pass(20 * time.Second)
		h.Truly("valve open=true")
		p.heard("valve", inUse, 1)
		p.shows("valve", active, 0)
		p.shows("valve", fault, 1)
	})
}

func TestValveDurationAndLimits(t *testing.T) {
	run(t, house, func(_ *testing.T, h *home, p *phone) {
		p.shows("valve", duration, 1200)
		p.tap("valve", duration, 300, hapconn.OK)
		h.Truly("valve open=false")
		h.restart(house)
		p = h.phone()
		p.tap("valve", active, 1, hapconn.OK)
		h.Pass(100 * time.Second)
		p.shows("valve", remaining, 200)
		h.Truly("valve open=true")
		h.Pass(205 * time.Second)
		h.Truly("valve open=false")
		p.heard("valve", inUse, 1, 0)
		p.shows("valve", remaining, 0)

		p.tap("valve", active, 1, hapconn.OK)
		p.tap("valve", active, 0, hapconn.OK)
		p.tap("valve", active, 1, hapconn.NotAllowedNow) // its rate
		h.Truly("valve open=false")
		p.shows("valve", active, 0)
	})
}

func TestASlowDoorAnswersAtOnce(t *testing.T) {
	const open, closed, opening, closing = 0, 1, 2, 3
	run(t, house, func(t *testing.T, h *home, p *phone) {
		h.Body("garage").SetTravel(12 * time.Second)
		began := time.Now()
		if p.tap("garage", doorTarget, open, hapconn.OK); time.Since(began) > admitWait {
			t.Fatalf("the answer took %s", time.Since(began))
		}
		h.Pass(2 * time.Second)
		p.shows("garage", doorState, opening)
		h.Pass(15 * time.Second)
		p.heard("garage", doorState, opening, open)
		p.tap("garage", doorTarget, closed, hapconn.OK)
		h.Pass(15 * time.Second)
		p.heard("garage", doorState, closing, closed)
		p.heard("garage", doorTarget, open, closed)

		h.Body("garage").SetFault(simulators.Stuck, true)
		p.tap("garage", doorTarget, open, hapconn.OK)
		h.Pass(time.Minute)
		p.heard("garage", doorState)
		p.heard("garage", doorTarget, open, closed)
		p.shows("garage", fault, 1)
	})
}

func TestBlindHalts(t *testing.T) {
	run(t, house, func(t *testing.T, h *home, p *phone) {
		h.Body("blind").SetTravel(20 * time.Second)
		p.tap("blind", characteristic.TypeTargetPosition, 100, hapconn.OK)
		h.Pass(5 * time.Second)
		p.shows("blind", characteristic.TypePositionState, 1)
		p.tap("blind", characteristic.TypeHoldPosition, 1, hapconn.OK)
		h.Pass(time.Minute)
		at := h.Body("blind").Truth()[devices.Position].Number()
		if at < 20 || at > 40 {
			t.Fatalf("it halted at %g", at)
		}
		p.shows("blind", characteristic.TypeCurrentPosition, at)
		p.shows("blind", characteristic.TypeTargetPosition, at)
		p.shows("blind", characteristic.TypePositionState, 2)
	})
}

func TestATapApprovesNothing(t *testing.T) {
	run(t, house, func(t *testing.T, h *home, p *phone) {
		p.tap("gate", doorTarget, 0, hapconn.NotAuthorized)
		h.Pass(10 * time.Second)
		h.Truly("gate position=0")
		p.shows("gate", doorTarget, 1)
		if n := len(h.Hub.Engine.Approvals(rigtest.Owner)); n != 1 {
			t.Fatalf("%d approvals wait", n)
		}
	})
}

func TestFeederGivesOnePortion(t *testing.T) {
	run(t, house, func(_ *testing.T, h *home, p *phone) {
		p.tap("feeder", on, 1, hapconn.OK)
		p.tap("feeder", on, 0, hapconn.OK)
		h.Pass(time.Minute)
		h.Truly("feeder dispensed=1")
		p.heard("feeder", on, 1, 0)

		h.Body("feeder").SetFault(simulators.Jammed, true)
		p.tap("feeder", on, 1, hapconn.OK)
		p.tap("feeder", on, 1, hapconn.Busy)
		h.Pass(time.Minute)
		p.shows("feeder", on, 0)
		p.shows("feeder", fault, 1)
	})
}

func TestASceneRunsInParallel(t *testing.T) {
	run(t, house, func(t *testing.T, h *home, p *phone) {
		for _, id := range []string{"lamp", "plug", "fan"} {
			h.Body(id).SetDelay(time.Second)
		}
		began := time.Now()
		p.scene(hapconn.OK, p.value("lamp", on, 1), p.value("plug", on, 1), p.value("fan", characteristic.TypeRotationSpeed, 50))
		if took := time.Since(began); took > 2*time.Second {
			t.Fatalf("it took %s", took)
		}
		h.Truly("lamp on=true")
		h.Truly("plug on=true")
		h.Truly("fan on=true speed=50")
	})
}

func TestOutsideChangesArePushedAndSilenceShows(t *testing.T) {
	run(t, house, func(t *testing.T, h *home, p *phone) {
		h.Body("leak").Press(rigtest.State("value=true"))
		h.Body("plug").Press(rigtest.State("on=true"))
		h.Pass(time.Second)
		p.heard("leak", characteristic.TypeLeakDetected, 1)
		p.heard("plug", on, 1)

		h.Body("plug").SetFault(simulators.Offline, true)
		h.Pass(2 * time.Minute)
		if got := p.read("plug", on); got.Failure() != hapconn.NoResponse || !got.Value.IsZero() {
			t.Fatalf("an unreachable plug reads %+v", got)
		}
		p.tap("plug", on, 0, hapconn.TimedOut)
		p.heard("plug", on)
		p.heard("plug", fault, 1)
		h.Body("plug").Heal()
		h.Pass(time.Minute)
		p.heard("plug", on, 1)
	})
}

const heatedHouse = `
homekit: {pin: 314-15-926}
devices:
  - id: rad
    kind: thermostat
    properties: [mode, temperature]
    driver: {type: mqtt, command_topic: rad/set, state_topic: rad/state, key: target, path: target, read: {topic: rad/get}}
    safety: {range: {target: [7, 25]}}
  - id: blind
    kind: cover
    properties: [tilt]
    driver: {type: mqtt, command_topic: b/set, state_topic: b/state, key: position, path: position, read: {topic: b/get}}
`

func TestThermostatAndSlats(t *testing.T) {
	run(t, heatedHouse, func(_ *testing.T, h *home, p *phone) {
		p.tap("rad", characteristic.TypeTargetTemperature, 21.5, hapconn.OK)
		h.Truly("rad target=21.5")
		p.shows("rad", characteristic.TypeCurrentTemperature, 18)
		p.shows("rad", characteristic.TypeCurrentHeatingCoolingState, 1)
		p.tap("rad", characteristic.TypeTargetHeatingCoolingState, 0, hapconn.OK)
		h.Truly("rad mode=off target=21.5")
		p.tap("blind", characteristic.TypeTargetHorizontalTiltAngle, 0, hapconn.OK)
		h.Pass(5 * time.Second)
		h.Truly("blind tilt=50 position=0")
		p.shows("blind", characteristic.TypeCurrentHorizontalTiltAngle, 0)
	})
}
