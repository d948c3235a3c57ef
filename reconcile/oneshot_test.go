package reconcile_test

import (
	"testing"
	"time"

	"readback/devices"
	. "readback/internal/lab/rig/rigtest"
	"readback/simulators"
)

const oneShots = `
devices:
  - {id: garage, preset: garage_door, driver: {type: tasmota, topic: g, closed_switch: 1, open_switch: 2}}
  - {id: feeder, preset: feeder, driver: {type: tasmota, topic: f, counter: 1}, safety: {budget: 4 portions/24h}}
  - {id: weighed, preset: feeder, driver: {type: tasmota, topic: w}, verify: {weight: {device: bowl, per_portion: 10}}}
  - {id: bowl, kind: sensor, class: weight, driver: {type: tasmota, topic: b, sensor: HX711.Weight}}
`

var unattended = devices.Caller{Name: "night", Role: devices.Agent, Mode: devices.ModeUnattended}

func pulses(h *House, id string, want int) {
	h.T.Helper()
	if got := h.Body(id).Pulses(); got != want {
		h.T.Fatalf("%s got %d pulses, want %d", id, got, want)
	}
}

func TestClosingAShutDoorDoesNotOpenIt(t *testing.T) {
	Run(t, oneShots, func(t *testing.T, h *House) {
		if r := h.Write("garage position=0", devices.Verified); r.Sent {
			t.Error("it was sent")
		}
		h.Body("garage").Pulse() // by its remote control
		h.Pass(time.Second)
		h.Denied("garage position=0", "moving")
		h.Body("garage").Pulse()
		h.Pass(time.Minute)
		h.Denied("garage position=0", "position")
		h.Body("garage").Press(State("position=100"))
		h.Body("garage").SetFault(simulators.Mute, true)
		h.Denied("garage position=0", "fresh_read")
		pulses(h, "garage", 2)
		h.Body("garage").Heal()
		if r := h.Write("garage position=0", devices.Verified); r.Evidence != devices.Witnessed {
			t.Errorf("evidence: %s", r.Evidence)
		}
		h.Truly("garage position=0")
	})
}

func TestOnlyAPersonClosesADoor(t *testing.T) {
	Run(t, oneShots, func(t *testing.T, h *House) {
		h.WriteAs(unattended, "garage position=100", devices.Verified)
		h.WriteAs(unattended, "garage position=0", devices.AwaitingApproval)
		h.WriteAs(devices.Caller{Name: "night", Role: devices.Routine}, "garage position=0", devices.Denied)
		h.Truly("garage position=100")
	})
}

func TestNoFoodIsNoFeedAndOnlyAPersonRepeatsIt(t *testing.T) {
	for _, id := range []string{"feeder", "weighed"} {
		Run(t, oneShots, func(t *testing.T, h *House) {
			h.Body(id).SetFault(simulators.Jammed, true)
			h.WriteAs(unattended, id+" portions=1", devices.Failed)
			h.Body(id).Heal()
			h.Crash()
			h.Alerts("one_shot/" + id)
			h.WriteAs(unattended, id+" portions=1", devices.AwaitingApproval)
			pulses(h, id, 1)
			if r := h.Write(id+" portions=2", devices.Verified); r.Evidence != devices.Witnessed {
				t.Errorf("evidence: %s", r.Evidence)
			}
			h.Truly(id + " dispensed=2")
		})
	}
}

func TestCapsCountPortions(t *testing.T) {
	Run(t, oneShots, func(t *testing.T, h *House) {
		h.Denied("feeder portions=10", "range")
		h.Write("feeder portions=2", devices.Verified)
		h.Write("feeder portions=1", devices.Verified)
		h.Crash()
		h.Denied("feeder portions=2", "budget")
		h.Write("feeder portions=1", devices.Verified)
		h.Denied("feeder portions=1", "budget")
		h.Truly("feeder dispensed=4")
	})
}

func TestAPulseIsSentAtMostOnceWheneverTheGatewayDies(t *testing.T) {
	for request, done := range map[string]string{
		"garage position=100": "position=100", "feeder portions=1": "dispensed=1", "weighed portions=1": "dispensed=1",
	} {
		for after := time.Duration(0); after < 1200*time.Millisecond; after += 100 * time.Millisecond {
			Run(t, oneShots, func(t *testing.T, h *House) {
				req := Request(request)
				req.Key = "once"
				body := h.Body(req.Device)
				body.SetDelay(150 * time.Millisecond)
				_, _ = h.Hub.Engine.Submit(Owner, req)
				h.Pass(after)
				h.Crash()
				r, err := h.Hub.Engine.Write(t.Context(), Owner, req)
				h.Must(err)
				h.Pass(time.Minute)
				// A scale's earlier reading dies with the gateway, so that dose stays unknown.
				happened := body.Truth().String() == done
				wrong := (r.Outcome == devices.Verified) != happened && (req.Device != "weighed" || r.Outcome != devices.Unknown)
				if body.Pulses() > 1 || wrong {
					t.Errorf("%s, killed after %s: %d pulses, %s, truly %s", request, after, body.Pulses(), r.Outcome, body.Truth())
				}
			})
		}
	}
}
