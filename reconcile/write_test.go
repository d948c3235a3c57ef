package reconcile_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"readback/devices"
	. "readback/internal/lab/rig/rigtest"
	"readback/simulators"
)

const lights = `
devices:
  - {id: lamp, kind: light, area: Hall, properties: [brightness], driver: {type: tasmota, topic: lamp}}
  - {id: porch, kind: light, area: Hall, driver: {type: tasmota, topic: porch}}
  - {id: night, kind: light, enforce: true, driver: {type: tasmota, topic: night}}
  - {id: freezer, kind: switch, area: Hall, essential: true, driver: {type: tasmota, topic: freezer}}
  - {id: blinds, kind: cover, driver: {type: tasmota, topic: blinds}}
  - {id: heater, kind: switch, driver: {type: tasmota, topic: heater}, verify: {witness: {device: power, above: 50}}}
  - {id: power, kind: sensor, class: power, driver: {type: tasmota, topic: power}}
`

func TestTheReceiptNeverContradictsTheTruth(t *testing.T) {
	for _, c := range []struct {
		fault    simulators.Fault
		outcome  devices.Outcome
		on       bool
		attempts int
	}{
		{simulators.Deaf, devices.Failed, false, 3},
		{simulators.Lossy, devices.Verified, true, 2},
		{simulators.Slow, devices.Verified, true, 1},
		{simulators.Stuck, devices.Failed, false, 3},
		{simulators.Reverts, devices.Failed, false, 3},
		{simulators.Mute, devices.Unknown, true, 1},
		{simulators.Stale, devices.Verified, true, 1},
		{simulators.Reboot, devices.Verified, true, 1},
		{simulators.Offline, devices.Unknown, false, 1},
	} {
		t.Run(string(c.fault), func(t *testing.T) {
			Run(t, lights, func(t *testing.T, h *House) {
				h.Body("porch").SetFault(c.fault, true)
				began := time.Now()
				r := h.Write("porch on=true", c.outcome)
				h.Truly(fmt.Sprint("porch on=", c.on))
				if r.Attempts != c.attempts || time.Since(began) > 3*time.Second {
					t.Errorf("%d attempts in %s", r.Attempts, time.Since(began))
				}
				if events := h.Events("porch"); (len(events) == 1) != (c.outcome == devices.Verified) || len(events) > 1 {
					t.Errorf("events: %+v", events)
				}
			})
		})
	}
}

func TestARetainedMessageNeverVerifies(t *testing.T) {
	RunStopped(t, lights, func(t *testing.T, h *House) {
		h.Body("porch").SetFault(simulators.Stale, true)
		h.Body("porch").SetFault(simulators.Offline, true)
		h.Up()
		if s, _ := h.Hub.Engine.Device(Owner, "porch"); s.Evidence != devices.Assumed || s.Available {
			t.Errorf("status: %+v", s)
		}
		h.Write("porch on=true", devices.Unknown)
	})
}

func TestAHealthyHouseRaisesNoAlarmAndWritesNothingWhenIdle(t *testing.T) {
	Run(t, lights, func(t *testing.T, h *House) {
		for i := range 50 {
			h.Write(fmt.Sprint("lamp brightness=", i*2), devices.Verified)
		}
		h.Pass(time.Minute)
		h.SetDisk(func(bool) error { t.Error("an idle house wrote to the disk"); return nil })
		h.Pass(time.Hour)
		h.Alerts()
		for i, event := range h.Events("") {
			if event.Seq != int64(i+1) || event.Cause != devices.CauseWrite {
				t.Fatalf("event %d: %+v", i, event)
			}
		}
	})
}

func TestAWitnessOverrulesTheRelay(t *testing.T) {
	Run(t, lights, func(t *testing.T, h *House) {
		if r := h.Write("heater on=true", devices.Verified); r.Evidence != devices.Witnessed {
			t.Errorf("evidence: %s", r.Evidence)
		}
		h.Body("heater").SetFault(simulators.Jammed, true)
		h.Write("heater on=false", devices.Failed)
		h.Truly("heater on=true")
		h.Pass(2 * time.Minute)
		if s, _ := h.Hub.Engine.Read(t.Context(), Owner, "heater"); s.Evidence.Verifies() || len(h.Events("heater")) != 1 {
			t.Errorf("status %+v, events %+v", s, h.Events("heater"))
		}
		h.Body("heater").Heal()
		h.Body("power").SetFault(simulators.Mute, true)
		h.Write("heater on=true", devices.Unknown)
	})
}

func TestACoverIsJudgedOnceItHasTravelled(t *testing.T) {
	Run(t, lights, func(t *testing.T, h *House) {
		h.Write("blinds position=100", devices.Verified)
		h.Truly("blinds position=100")
		closing, _ := h.Hub.Engine.Submit(Owner, Request("blinds position=0"))
		h.Pass(time.Second)
		h.Write("blinds stop", devices.Verified)
		h.Pass(time.Minute)
		h.Truly("blinds position=75")
		if r, _ := h.Hub.Engine.Wait(t.Context(), Owner, closing.ID); r.Outcome != devices.Superseded || len(h.Events("blinds")) != 2 {
			t.Errorf("%s, events %+v", r.Outcome, h.Events("blinds"))
		}
	})
}

func TestANewerWriteSupersedes(t *testing.T) {
	Run(t, lights, func(t *testing.T, h *House) {
		h.Body("lamp").SetFault(simulators.Slow, true)
		older, _ := h.Hub.Engine.Submit(Owner, Request("lamp brightness=10"))
		h.Pass(100 * time.Millisecond)
		h.Write("lamp brightness=90", devices.Verified)
		h.Pass(time.Minute)
		h.Truly("lamp brightness=90")
		if r, _ := h.Hub.Engine.Wait(t.Context(), Owner, older.ID); r.Outcome != devices.Superseded {
			t.Errorf("the older write is %s", r.Outcome)
		}
	})
}

func TestAGroupRunsInParallelAndLeavesEssentialsOut(t *testing.T) {
	Run(t, lights, func(t *testing.T, h *House) {
		h.Write("lamp on=true", devices.Verified)
		h.Body("porch").SetFault(simulators.Offline, true)
		receipts, err := h.Hub.Engine.WriteGroup(t.Context(), Owner, devices.Group{Area: "hall"}, devices.Request{Set: State("on=false")})
		h.Must(err)
		if len(receipts) != 2 || receipts[0].Millis > 1 || devices.Worst(receipts) != devices.Unknown {
			t.Errorf("receipts: %+v", receipts)
		}
		h.Truly("freezer on=true")
		_, err = h.Hub.Engine.WriteGroup(t.Context(), Owner, devices.Group{Devices: []string{"lamp", "porch"}}, devices.Request{Set: State("brightness=5")})
		if !errors.Is(err, devices.ErrInvalid) {
			t.Errorf("a member that cannot take it: %v", err)
		}
		h.Truly("lamp on=false")
	})
}

func TestAKeyReturnsTheFirstReceiptAlsoAfterACrash(t *testing.T) {
	Run(t, lights, func(t *testing.T, h *House) {
		req := Request("porch on=true")
		req.Key = "k"
		first, _ := h.Hub.Engine.Write(t.Context(), Owner, req)
		h.Body("porch").Press(State("on=false"))
		for range 2 {
			if again, err := h.Hub.Engine.Write(t.Context(), Owner, req); err != nil || again.ID != first.ID || !again.Durable {
				t.Fatalf("%+v, %v", again, err)
			}
			other := devices.Request{Device: "porch", Set: State("on=false"), Key: "k"}
			if _, err := h.Hub.Engine.Write(t.Context(), Owner, other); !errors.Is(err, devices.ErrInvalid) {
				t.Fatalf("another body under the key: %v", err)
			}
			h.Truly("porch on=false")
			h.Crash()
		}
		if r, _ := h.Hub.Engine.Write(t.Context(), Assistant, req); r.ID == first.ID {
			t.Error("keys are shared between callers")
		}
	})
}

func TestOutsideChangesAreEventsAndOnlyEnforceFightsThem(t *testing.T) {
	Run(t, lights, func(t *testing.T, h *House) {
		for _, id := range []string{"porch", "night"} {
			h.Write(id+" on=true", devices.Verified)
			h.Body(id).Press(State("on=false"))
		}
		h.Pass(time.Second)
		h.Truly("porch on=false")
		h.Truly("night on=true")
		h.Must(h.Stop())
		h.Body("porch").Press(State("on=true"))
		h.Up()
		h.Body("porch").SetFault(simulators.Mute, true)
		h.Body("porch").Press(State("on=false"))
		h.Body("porch").Heal()
		h.Pass(time.Minute)
		var causes []string
		for _, event := range h.Events("porch") {
			causes = append(causes, string(event.Cause))
		}
		if got := strings.Join(causes, " "); got != "write external external external" {
			t.Errorf("causes: %s", got)
		}
	})
}

func TestACrashIsSettledByReadingNotBySendingAgain(t *testing.T) {
	for fault, want := range map[simulators.Fault]devices.Outcome{simulators.Mute: devices.Verified, simulators.Offline: devices.Failed} {
		Run(t, lights, func(t *testing.T, h *House) {
			h.Body("porch").SetFault(fault, true)
			open, _ := h.Hub.Engine.Submit(Owner, Request("porch on=true"))
			h.Pass(100 * time.Millisecond)
			h.Must(h.Kill())
			h.Body("porch").Heal()
			h.Up()
			if r, err := h.Hub.Engine.Wait(t.Context(), Owner, open.ID); err != nil || r.Outcome != want {
				t.Errorf("%s: %+v, %v", fault, r, err)
			}
			h.Pass(time.Minute)
			h.Truly(fmt.Sprint("porch on=", want == devices.Verified))
		})
	}
}

func TestNothingIsQueuedWhileTheBrokerIsDown(t *testing.T) {
	Run(t, lights, func(t *testing.T, h *House) {
		h.SetBrokerDown(true)
		if r := h.Write("porch on=true", devices.Unknown); r.Sent {
			t.Error("it claims to have sent")
		}
		h.SetBrokerDown(false)
		h.Pass(time.Minute)
		h.Truly("porch on=false")
		h.Write("porch on=true", devices.Verified)
	})
}

func TestBadRequestsMoveNothing(t *testing.T) {
	Run(t, lights, func(t *testing.T, h *House) {
		for request, want := range map[string]string{
			"lamp on=1":                   "true or false",
			"lamp brightness=101":         "from 0 to 100",
			"lamp on=true brightness=0":   "contradicts",
			"lamp on=false for=5m":        "for goes only",
			"porch brightness=5":          "it takes on",
			"power value=3":               "read-only",
			"lamp portions=1":             "no action",
			"nothing on=true":             "no device",
			"blinds position=100 for=10s": "for goes only",
		} {
			if _, err := h.Hub.Engine.Write(t.Context(), Owner, Request(request)); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: %v, want %q", request, err, want)
			}
		}
		for _, body := range h.House.Bodies() {
			if len(body.History()) != 1 {
				t.Errorf("%s moved", body.Device.ID)
			}
		}
	})
}
