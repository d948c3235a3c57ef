package automation_test

import (
	"errors"
	"testing"
	"time"

	"readback/devices"
	. "readback/internal/lab/rig/rigtest"
)

func later(h *House, c devices.Caller, after time.Duration, request string) string {
	h.T.Helper()
	id, _, err := h.Hub.Automation.Delay(c, after, request, []devices.Request{Request(request)})
	h.Must(err)
	return id
}

func TestADelayKeepsItsTimeThroughRestartsAndJumps(t *testing.T) {
	for name, disturb := range map[string]func(*House){
		"nothing":   func(h *House) { h.Pass(5 * time.Minute) },
		"jump back": func(h *House) { h.Clock.Jump(-time.Hour); h.Pass(5 * time.Minute) },
		"jump on":   func(h *House) { h.Clock.Jump(time.Hour); h.Pass(5 * time.Minute) },
		"kill":      func(h *House) { h.Clock.Jump(time.Hour); downFor(h, 5*time.Minute) },
		"reboot": func(h *House) {
			h.Must(h.Kill())
			h.Pass(4 * time.Minute)
			h.Clock.Reboot()
			h.Up()
			h.Pass(30 * time.Second)
			h.Clock.Sync()
			h.Pass(30 * time.Second)
			h.Clock.Jump(-time.Hour)
		},
	} {
		t.Run(name, func(t *testing.T) {
			Run(t, small, func(t *testing.T, h *House) {
				later(h, Owner, 10*time.Minute, "feeder portions=1")
				disturb(h)
				h.Pass(298 * time.Second)
				h.Truly("feeder dispensed=0")
				h.Pass(5 * time.Second)
				h.Truly("feeder dispensed=1")
				h.Crash()
				h.Pass(11 * time.Minute)
				h.Truly("feeder dispensed=1")
				told(h, 0, "")
			})
		})
	}
}

func TestOfMissedDelaysOnlySwitchingOffIsMadeUp(t *testing.T) {
	Run(t, small, func(t *testing.T, h *House) {
		h.Write("fan on=true", devices.Verified)
		later(h, Owner, time.Minute, "fan on=false")
		later(h, Owner, time.Minute, "valve open=true")
		later(h, Owner, time.Minute, "lamp on=true")
		downFor(h, 10*time.Minute)
		h.Pass(time.Minute)
		h.Truly("fan on=false")
		started(h, "valve", 0)
		started(h, "lamp", 0)
		told(h, 2, "is not made up")
		told(h, 1, "so it runs now")
	})
}

func TestWithAClockThatIsNeverSetADelayStillSwitchesOff(t *testing.T) {
	Run(t, small, func(t *testing.T, h *House) {
		h.Write("fan on=true", devices.Verified)
		later(h, Owner, time.Minute, "fan on=false")
		later(h, Owner, time.Minute, "valve open=true")
		h.Must(h.Kill())
		h.Clock.Reboot()
		h.Up()
		h.Pass(2 * time.Minute)
		h.Truly("fan on=false")
		started(h, "valve", 0)
	})
}

func TestDelaysAreListedAndCancelled(t *testing.T) {
	Run(t, small, func(t *testing.T, h *House) {
		id := later(h, Owner, time.Minute, "lamp on=true")
		if list := h.Hub.Automation.Triggers(Owner); len(list) != 1 || list[0].ID != id || list[0].When != "in 1m" {
			t.Fatalf("%+v", list)
		}
		if err := h.Hub.Automation.CancelTrigger(gardener, id); !errors.Is(err, devices.ErrNotFound) || len(h.Hub.Automation.Triggers(gardener)) > 0 {
			t.Fatalf("a hidden device's delay shows: %v", err)
		}
		h.Must(h.Hub.Automation.CancelTrigger(Owner, id))
		h.Crash()
		h.Pass(2 * time.Minute)
		started(h, "lamp", 0)
	})
}

func TestADelayedStartYieldsToAStopAndToApproval(t *testing.T) {
	Run(t, small, func(t *testing.T, h *House) {
		later(h, Owner, time.Minute, "valve open=true")
		h.Write("valve open=false", devices.Verified)
		h.Pass(2 * time.Minute)
		told(h, 1, "it was stopped")

		later(h, Owner, time.Minute, "valve open=true")
		_, err := h.Hub.Engine.EmergencyStop(ctx, Owner)
		h.Must(err)
		h.Must(h.Hub.Engine.Resume(Owner))
		h.Crash()
		h.Pass(2 * time.Minute)
		told(h, 1, "is cancelled, since the emergency stop")

		later(h, Assistant, time.Minute, "valve open=true")
		h.Pass(2 * time.Minute)
		if len(h.Hub.Engine.Approvals(Owner)) != 1 {
			t.Fatal("an agent's delayed start does not wait for a person")
		}
		started(h, "valve", 0)
	})
}

func TestADelayThatCanNeverRunIsRefusedAtOnce(t *testing.T) {
	Run(t, small, func(t *testing.T, h *House) {
		for _, c := range []struct {
			rights  devices.Rights
			after   time.Duration
			request string
			want    error
		}{
			{devices.Rights{ReadOnly: true}, time.Minute, "lamp on=true", devices.ErrForbidden},
			{devices.Rights{Risk: devices.Reversible}, time.Minute, "valve open=true", devices.ErrForbidden},
			{devices.Rights{Areas: []string{"Hall"}}, time.Minute, "valve open=false", devices.ErrNotFound},
			{devices.Rights{}, time.Minute, "lamp open=true", devices.ErrInvalid},
			{devices.Rights{}, 0, "lamp on=true", devices.ErrInvalid},
			{devices.Rights{}, 8 * 24 * time.Hour, "lamp on=true", devices.ErrInvalid},
		} {
			caller := devices.Caller{Name: "guest", Role: devices.Person, Rights: c.rights}
			if _, _, err := h.Hub.Automation.Delay(caller, c.after, "", []devices.Request{Request(c.request)}); !errors.Is(err, c.want) {
				t.Errorf("%+v: %v", c, err)
			}
		}
		h.SetDisk(func(bool) error { return errors.New("disk full") })
		if _, _, err := h.Hub.Automation.Delay(Owner, time.Minute, "", []devices.Request{Request("lamp on=true")}); err == nil {
			t.Error("a delay that was not stored was promised")
		}
		h.SetDisk(nil)
		h.Pass(10 * time.Second)
		h.Crash()
		h.Pass(2 * time.Minute)
		started(h, "lamp", 0)
	})
}
