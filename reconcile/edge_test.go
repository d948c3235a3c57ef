package reconcile_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"readback/devices"
	. "readback/internal/lab/rig/rigtest"
	"readback/simulators"
)

func TestClosingEveryZoneAtOnceBlamesTheOneThatRan(t *testing.T) {
	Run(t, strings.Replace(garden, "    supplied_by: pump\n", "", 1), func(t *testing.T, h *House) {
		h.Write("lawn open=true", devices.Verified)
		h.Body("lawn").SetFault(simulators.Jammed, true)
		h.Body("beds").SetDelay(time.Second)
		receipts, err := h.Hub.Engine.EmergencyStop(t.Context(), Owner)
		h.Must(err)
		for _, r := range receipts {
			if (r.Outcome == devices.Verified) == (r.Device == "lawn") {
				t.Errorf("%s: %s", r.Device, r.Outcome)
			}
		}
	})
}

func TestAPumpsReceiptsAndStatusFollowItsZone(t *testing.T) {
	Run(t, garden, func(t *testing.T, h *House) {
		zone := h.Write("lawn open=true for=5m", devices.Verified)
		pump, err := h.Hub.Engine.Device(Owner, "pump")
		if lead := zone.Until.Sub(pump.Until); err != nil || lead < 0 || lead > 2*time.Second {
			t.Errorf("the pump runs until %s, and its zone until %s (%v)", pump.Until, zone.Until, err)
		}
		receipts, err := h.Hub.Engine.EmergencyStop(t.Context(), Owner)
		h.Must(err)
		for _, r := range receipts {
			if !r.Sent || r.Attempts != 1 {
				t.Errorf("%s: sent %t, in %d attempts", r.Device, r.Sent, r.Attempts)
			}
		}
	})
}

func TestPressingStopAgainAndAgainDoesNotHoldUpTheZone(t *testing.T) {
	Run(t, garden, func(t *testing.T, h *House) {
		h.Write("lawn open=true", devices.Verified)
		h.Body("pump").SetFault(simulators.Offline, true)
		for range 3 {
			go func() { _, _ = h.Hub.Engine.EmergencyStop(t.Context(), Owner) }()
			h.Pass(time.Second)
		}
		h.Truly("lawn open=false")
	})
}

func TestAOneButtonDoorIsGuardedWithoutAClass(t *testing.T) {
	Run(t, "devices: [{id: gate, kind: cover, driver: {type: tasmota, topic: g, closed_switch: 1}}]", func(t *testing.T, h *House) {
		h.WriteAs(Assistant, "gate position=100", devices.AwaitingApproval)
	})
}

const quietWitnesses = `
devices:
  - {id: valve, preset: irrigation_zone, driver: {type: tasmota, topic: v}, verify: {witness: {device: end, is: {value: true}}}}
  - {id: end, kind: sensor, class: contact, driver: {type: zigbee2mqtt, topic: End}}
  - {id: feeder, preset: feeder, driver: {type: tasmota, topic: f}, verify: {weight: {device: bowl, per_portion: 10}}}
  - {id: bowl, kind: sensor, class: weight, driver: {type: zigbee2mqtt, topic: Bowl}}
`

func TestAWitnessWithNothingNewToSayDoesNotBlockTheValveForEver(t *testing.T) {
	Run(t, quietWitnesses, func(t *testing.T, h *House) {
		h.Write("valve open=false", devices.Unknown)
		h.Pass(2 * time.Minute)
		h.Alerts()
		h.Write("valve open=true", devices.Verified)
	})
}

func TestAnOldWeightDoesNotCallADoseFailed(t *testing.T) {
	Run(t, quietWitnesses, func(t *testing.T, h *House) {
		h.Body("bowl").SetFault(simulators.Mute, true)
		h.Write("feeder portions=1", devices.Unknown)
		h.Truly("feeder dispensed=1")
	})
}

func TestTheEmergencyStopCutsADoseShort(t *testing.T) {
	Run(t, oneShots, func(t *testing.T, h *House) {
		_, _ = h.Hub.Engine.Submit(Owner, Request("feeder portions=2"))
		h.Pass(200 * time.Millisecond)
		_, err := h.Hub.Engine.EmergencyStop(t.Context(), Owner)
		h.Must(err)
		h.Pass(time.Minute)
		h.Truly("feeder dispensed=1")
	})
}

func TestAZoneDoesNotWaiveItsPumpsApproval(t *testing.T) {
	Run(t, strings.Replace(garden, "rate: 3/1h", "approve: always", 1), func(t *testing.T, h *House) {
		waiting := h.Write("lawn open=true", devices.AwaitingApproval)
		_, err := h.Hub.Engine.Approve(t.Context(), Owner, waiting.ID, true)
		h.Must(err)
		h.Truly("pump on=true")
	})
}

func TestAPumpDoesNotStartAfterItsZoneWasStopped(t *testing.T) {
	Run(t, `
devices:
  - {id: zone, preset: irrigation_zone, driver: {type: tasmota, topic: z}, supplied_by: pump}
  - {id: pump, preset: pump, driver: {type: tasmota, topic: p}, safety: {requires: [{device: dry, is: {value: false}}]}}
  - {id: dry, kind: sensor, class: binary, driver: {type: tasmota, topic: d, sensor: Switch1}}`, func(t *testing.T, h *House) {
		h.Body("dry").SetDelay(time.Second)
		_, _ = h.Hub.Engine.Submit(Owner, Request("zone open=true"))
		h.Pass(500 * time.Millisecond)
		h.Write("zone open=false", devices.Verified)
		h.Pass(time.Minute)
		if h.Body("pump").Starts() > 0 {
			t.Error("the pump ran against a shut zone")
		}
	})
}

func TestForRunsFromTheFirstSend(t *testing.T) {
	Run(t, untimed, func(t *testing.T, h *House) {
		h.SetDisk(func(bool) error { time.Sleep(400 * time.Millisecond); return nil })
		h.Write("valve open=true for=200ms", devices.Verified)
		h.Pass(time.Minute)
		if history := h.Body("valve").History(); len(history) != 3 || history[2].Time.Sub(history[1].Time) != 200*time.Millisecond {
			t.Errorf("%v", history)
		}
	})
}

func TestFirmwareWithoutAFenceRecoversFromLostAnswers(t *testing.T) {
	Run(t, "devices: [{id: lamp, kind: light, driver: {type: tasmota, topic: l, fence: false}}]", func(t *testing.T, h *House) {
		h.Body("lamp").SetFault(simulators.Lossy, true)
		for i := range 40 {
			h.Write(fmt.Sprint("lamp on=", i%2 == 0), devices.Verified)
			h.Pass(2 * time.Second)
		}
	})
}
