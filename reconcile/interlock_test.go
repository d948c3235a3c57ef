package reconcile_test

import (
	"errors"
	"sync"
	"testing"
	"time"

	"readback/devices"
	. "readback/internal/lab/rig/rigtest"
	"readback/simulators"
)

const garden = `
devices:
  - &zone
    id: lawn
    preset: irrigation_zone
    driver: {type: tasmota, topic: lawn}
    supplied_by: pump
    verify: {witness: {device: flow, above: 1}, settle: 2s}
  - {<<: *zone, id: beds, driver: {type: tasmota, topic: beds}}
  - {<<: *zone, id: drip, driver: {type: tasmota, topic: drip}, safety: {excludes: [{device: lawn, is: {open: true}}]}}
  - id: pump
    preset: pump
    driver: {type: tasmota, topic: pump}
    safety:
      rate: 3/1h
      requires: [{any: [{device: lawn, is: {open: true}}, {device: beds, is: {open: true}}, {device: drip, is: {open: true}}]}]
  - {id: flow, kind: sensor, class: flow, driver: {type: tasmota, topic: flow, sensor: F.Rate}}
  - {id: main, preset: main_shutoff, driver: {type: tasmota, topic: main}}
  - {id: leak, kind: sensor, class: leak, driver: {type: tasmota, topic: leak, sensor: Switch1}}
  - {id: blinds, kind: cover, driver: {type: tasmota, topic: blinds}}
  - {id: door, kind: lock, driver: {type: tasmota, topic: door}}
trips:
  - {id: wet, when: {device: leak, is: {value: true}}, stop: [main, pump]}
  - id: burst
    when: {for: 30s, all: [{device: flow, above: 1}, {device: pump, is: {on: false}}]}
    stop: main
`

func lastChange(h *House, id string) time.Time {
	history := h.Body(id).History()
	return history[len(history)-1].Time
}

func TestThePumpStartsAfterItsZoneAndStopsBeforeIt(t *testing.T) {
	Run(t, garden, func(t *testing.T, h *House) {
		h.Denied("pump on=true", "requires")
		h.Body("pump").SetDelay(300 * time.Millisecond)
		if r := h.Write("lawn open=true", devices.Verified); r.Evidence != devices.Witnessed {
			t.Errorf("evidence: %s", r.Evidence)
		}
		if r := h.Write("beds open=true for=5m", devices.Verified); r.Evidence != devices.Reported {
			t.Errorf("a shared witness cannot tell, but the evidence is %s", r.Evidence)
		}
		h.Write("lawn open=false", devices.Verified)
		h.Truly("pump on=true")
		if pump, zone := h.Body("pump").TimerLeft(), h.Body("beds").TimerLeft(); pump == 0 || pump >= zone {
			t.Errorf("the pump's timer has %s left, and its zone's %s", pump, zone)
		}
		h.Write("beds open=false", devices.Verified)
		h.Truly("pump on=false")
		if lastChange(h, "pump").After(lastChange(h, "beds")) || h.Body("pump").Starts() != 1 {
			t.Errorf("pump %v, beds %v", h.Body("pump").History(), h.Body("beds").History())
		}
		h.Alerts()
	})
}

func TestThePumpStopsWhenItsZoneClosesFromOutsideOrGoesSilent(t *testing.T) {
	Run(t, garden, func(t *testing.T, h *House) {
		h.Write("lawn open=true", devices.Verified)
		h.Body("lawn").Press(State("open=false"))
		h.Pass(100 * time.Millisecond)
		h.Truly("pump on=false")

		h.Write("lawn open=true", devices.Verified)
		h.Body("lawn").SetFault(simulators.Mute, true)
		h.Pass(35 * time.Second)
		h.Truly("pump on=false")
		h.Truly("lawn open=false")
	})
}

func TestADeadPumpHoldsUpItsZoneForTheGraceOnly(t *testing.T) {
	Run(t, garden, func(t *testing.T, h *House) {
		h.Write("lawn open=true", devices.Verified)
		h.Body("pump").SetFault(simulators.Offline, true)
		asked := time.Now()
		h.Write("lawn open=false", devices.Verified)
		if waited := lastChange(h, "lawn").Sub(asked); waited != 2*time.Second {
			t.Errorf("the zone waited %s", waited)
		}
		h.Alerts("interlock/pump", "shutoff/pump")
	})
}

func TestAZoneWhosePumpCannotStartStaysShut(t *testing.T) {
	Run(t, garden, func(t *testing.T, h *House) {
		h.Body("pump").SetFault(simulators.Stuck, true)
		h.Write("lawn open=true", devices.Failed)
		h.Pass(5 * time.Second)
		h.Truly("lawn open=false")
		h.Body("pump").Heal()
		for range 2 {
			h.Write("beds open=true for=1m", devices.Verified)
			h.Pass(2 * time.Minute)
		}
		h.Denied("drip open=true", "rate")
		if h.Body("drip").Starts() > 0 {
			t.Error("the zone opened although its pump was over its rate")
		}
	})
}

func TestExcludesIsAtomicAndWorksBothWays(t *testing.T) {
	Run(t, garden, func(t *testing.T, h *House) {
		var all sync.WaitGroup
		for _, id := range []string{"lawn", "drip"} {
			all.Go(func() { _, _ = h.Hub.Engine.Write(t.Context(), Owner, Request(id+" open=true for=1m")) })
		}
		all.Wait()
		if starts := h.Body("lawn").Starts() + h.Body("drip").Starts(); starts != 1 {
			t.Fatalf("%d zones opened", starts)
		}
		h.Pass(2 * time.Minute)
		h.Write("drip open=true", devices.Verified)
		h.Denied("lawn open=true", "excludes")
		h.Body("lawn").Press(State("open=true"))
		h.Pass(5 * time.Second)
		h.Truly("drip open=false")
		h.Write("lawn open=false", devices.Verified)
		h.Body("lawn").SetFault(simulators.Mute, true)
		h.Denied("drip open=true", "excludes")
	})
}

func TestATripStopsEvenEssentialsAndLatches(t *testing.T) {
	Run(t, garden, func(t *testing.T, h *House) {
		h.Write("lawn open=true", devices.Verified)
		h.Body("leak").Press(State("value=true"))
		h.Pass(5 * time.Second)
		for _, claim := range []string{"main open=false", "pump on=false", "lawn open=false"} {
			h.Truly(claim)
		}
		if err := h.Hub.Engine.Reset(Owner, "wet"); !errors.Is(err, devices.ErrForbidden) {
			t.Errorf("a reset while wet: %v", err)
		}
		h.Body("leak").Press(State("value=false"))
		h.Crash()
		h.Denied("main open=true", "trip")
		h.Denied("lawn open=true", "trip")
		h.Alerts("trip/wet")
		if h.Hub.Engine.Reset(Assistant, "wet") == nil {
			t.Error("an agent reset a trip")
		}
		h.Must(h.Hub.Engine.Reset(Owner, "wet"))
		h.Pass(time.Minute)
		h.Truly("main open=false")
		h.Write("main open=true", devices.Verified)
	})
}

func TestASensorThatIsWetAtStartTrips(t *testing.T) {
	RunStopped(t, garden, func(t *testing.T, h *House) {
		h.Body("leak").Press(State("value=true"))
		h.Up()
		h.Truly("main open=false")
	})
}

func TestATripWaitsForItsTime(t *testing.T) {
	Run(t, garden, func(t *testing.T, h *House) {
		for _, lasts := range []time.Duration{25 * time.Second, 25 * time.Second, 32 * time.Second} {
			h.Truly("main open=true")
			h.Body("flow").Press(State("value=8"))
			h.Pass(lasts)
			h.Body("flow").Press(State("value=0"))
			h.Pass(time.Second)
		}
		h.Truly("main open=false")
	})
}

func TestASilentTripSensorRaisesAnAlert(t *testing.T) {
	Run(t, garden, func(t *testing.T, h *House) {
		h.Body("leak").SetFault(simulators.Mute, true)
		h.Pass(2 * time.Minute)
		h.Alerts("silent/leak")
		h.Body("leak").Heal()
		h.Pass(time.Minute)
		h.Alerts()
	})
}

func TestTheEmergencyStop(t *testing.T) {
	Run(t, garden, func(t *testing.T, h *House) {
		h.Write("lawn open=true", devices.Verified)
		waiting := h.WriteAs(Assistant, "beds open=true", devices.AwaitingApproval)
		_, _ = h.Hub.Engine.Submit(Owner, Request("blinds position=100"))
		h.Pass(time.Second)
		halted := h.Hub.Engine.Halted()
		receipts, err := h.Hub.Engine.EmergencyStop(t.Context(), Assistant)
		h.Must(err)
		<-halted
		if len(receipts) != 5 || devices.Worst(receipts) != devices.Verified {
			t.Errorf("receipts: %+v", receipts)
		}
		for _, claim := range []string{"lawn open=false", "pump on=false", "blinds position=25", "main open=true"} {
			h.Truly(claim)
		}
		if _, err := h.Hub.Engine.Approve(t.Context(), Owner, waiting.ID, true); !errors.Is(err, devices.ErrNotFound) {
			t.Errorf("an approval survived: %v", err)
		}
		h.Crash()
		h.Denied("lawn open=true", "estop")
		h.Write("door locked=false", devices.Verified)
		if h.Hub.Engine.Resume(Assistant) == nil {
			t.Error("an agent resumed")
		}
		h.Must(h.Hub.Engine.Resume(Owner))
		h.Pass(time.Minute)
		h.Truly("lawn open=false")
		h.Write("lawn open=true", devices.Verified)
	})
}
