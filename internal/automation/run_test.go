package automation_test

import (
	"errors"
	"testing"
	"time"

	"readback/agent"
	"readback/devices"
	"readback/internal/automation"
	. "readback/internal/lab/rig/rigtest"
	"readback/internal/store/tokens"
	"readback/simulators"
)

const plans = small + `
routines:
  - id: fill
    steps: [{device: valve, set: {open: true}}, {wait: 10m}, {device: valve, set: {open: false}}]
    fallback: [{notify: plan B}]
    cleanup: [{device: fan, set: {on: false}}, {device: lamp, set: {on: false}}]
  - id: feed
    steps: [{device: feeder, action: dispense, portions: 1, fallback: [{device: feeder, action: dispense, portions: 1}]}]
  - id: air
    steps:
      - {until: {device: door, is: {value: true}, for: 30s}, timeout: 5m}
      - {device: fan, set: {on: true}, for: 10m}
      - {device: lamp, set: {brightness: 40}}
  - id: evening
    guard: {device: door, is: {value: false}}
    resume_within: 15m
    steps: [{device: fan, set: {on: true}, for: 10m}, {device: lamp, set: {brightness: 40}}]
  - id: alarm
    priority: 10
    steps: [{device: lamp, set: {brightness: 100}}, {wait: 1m}]
  - id: flush
    priority: 10
    steps: [{device: valve, set: {open: true}, for: 1m}]
  - id: late_meal
    steps: [{device: lamp, set: {on: true}}, {wait: 1m}, {device: feeder, action: dispense, portions: 1}]
`

func TestAFailedStepEndsTheSequenceAndCleanUpAlwaysRuns(t *testing.T) {
	Run(t, plans, func(t *testing.T, h *House) {
		h.Write("lamp on=true", devices.Verified)
		h.Body("valve").SetFault(simulators.Stuck, true)
		h.Body("fan").SetFault(simulators.Offline, true)
		start(h, Owner, "fill", "")
		ended(h, "fill", agent.Failed, "Valve failed to take open=true", "Fan has not confirmed", "Lamp confirmed on=false")
		h.Truly("lamp on=false")
		told(h, 1, "plan B")
	})
}

func TestCancellingAndCrashingShutAValveThatHasNoTimeLimit(t *testing.T) {
	Run(t, plans, func(t *testing.T, h *House) {
		start(h, Owner, "fill", "")
		h.Truly("valve open=true")
		if _, err := h.Hub.Automation.Run(ctx, Owner, "fill", nil, automation.NotAtAll); !errors.Is(err, devices.ErrInvalid) {
			t.Fatalf("a second run: %v", err)
		}
		if _, err := h.Hub.Automation.Cancel(ctx, Assistant, "fill"); !errors.Is(err, devices.ErrForbidden) {
			t.Fatalf("an agent cancels a person's run: %v", err)
		}
		_, err := h.Hub.Automation.Cancel(ctx, Owner, "fill")
		h.Must(err)
		h.Truly("valve open=false")
		ended(h, "fill", agent.Partial, "owner cancelled it")
		told(h, 0, "")

		start(h, Owner, "fill", "")
		h.Write("lamp on=true", devices.Verified)
		h.Options.Config = h.Config(small) // the routine is gone, and its clean-up is still owed
		h.Crash()
		h.Crash()
		h.Pass(10 * time.Second)
		h.Truly("valve open=false")
		h.Truly("lamp on=false")
	})
}

func TestAFallbackNeverRepeatsADose(t *testing.T) {
	Run(t, plans, func(t *testing.T, h *House) {
		h.Body("feeder").SetFault(simulators.Jammed, true)
		start(h, Owner, "feed", "")
		ended(h, "feed", agent.Failed, "only a person may repeat")
		if n := h.Body("feeder").Pulses(); n != 1 {
			t.Fatalf("%d pulses", n)
		}
	})
}

func TestUntilWaitsForAConditionToLast(t *testing.T) {
	Run(t, plans, func(t *testing.T, h *House) {
		start(h, Owner, "air", "")
		press(h, "door value=true")
		h.Pass(20 * time.Second)
		press(h, "door value=false")
		press(h, "door value=true")
		h.Pass(25 * time.Second)
		h.Truly("fan on=false")
		h.Pass(7 * time.Second)
		h.Truly("fan on=true")
		h.Write("fan on=true", devices.Verified) // a person keeps it on
		h.Pass(11 * time.Minute)
		h.Truly("fan on=true")
		ended(h, "air", agent.Partial, "another write took it over")
	})
}

func TestARoutineGivesACallerNoNewRight(t *testing.T) {
	Run(t, plans, func(t *testing.T, h *House) {
		person := func(rights devices.Rights) devices.Caller {
			return devices.Caller{Name: "guest", Role: devices.Person, Rights: rights}
		}
		hall := person(devices.Rights{Areas: []string{"Hall"}})
		if _, err := h.Hub.RunRoutine(ctx, hall, "flush", nil); !errors.Is(err, devices.ErrNotFound) {
			t.Fatalf("a hidden device's routine: %v", err)
		}
		if list := h.Hub.Automation.Routines(hall); len(list) != 3 {
			t.Fatalf("%+v", list)
		}
		if _, err := h.Hub.RunRoutine(ctx, person(devices.Rights{ReadOnly: true}), "alarm", nil); !errors.Is(err, devices.ErrForbidden) {
			t.Fatalf("a read-only caller: %v", err)
		}
		start(h, person(devices.Rights{Risk: devices.Reversible}), "flush", "")
		ended(h, "flush", agent.Failed, "rights")

		planner, _ := Owner.InMode(devices.ModePlan)
		if run := start(h, planner, "fill", ""); run.Outcome != agent.Planned {
			t.Fatalf("%+v", run)
		}
		run := start(h, Assistant, "flush", "")
		if run.Outcome != agent.AwaitingApproval {
			t.Fatalf("%+v", run)
		}
		h.Pass(2 * time.Minute)
		started(h, "valve", 0)
		_, err := h.Hub.Engine.Approve(ctx, Owner, run.Writes[0].ID, true)
		h.Must(err)
		h.Pass(55 * time.Second)
		h.Truly("valve open=true")
		h.Pass(10 * time.Second)
		ended(h, "flush", agent.Done)

		start(h, Assistant, "flush", "")
		_, err = h.Hub.Automation.Cancel(ctx, Assistant, "flush")
		h.Must(err)
		if waiting := h.Hub.Engine.Approvals(Owner); len(waiting) > 0 {
			t.Fatalf("a cancelled run still asks: %+v", waiting)
		}
	})
}

func TestARevokedTokensRunStartsNothingMore(t *testing.T) {
	Run(t, plans, func(t *testing.T, h *House) {
		_, secret, err := h.Hub.Tokens.Create(ctx, Owner, tokens.Token{Name: "sitter", Holder: devices.Person})
		h.Must(err)
		sitter, _ := h.Hub.Tokens.Authenticate(secret)
		start(h, sitter, "late_meal", "")
		h.Must(h.Hub.Tokens.Revoke(ctx, Owner, "sitter"))
		h.Pass(2 * time.Minute)
		h.Truly("feeder dispensed=0")
		ended(h, "late_meal", agent.Partial, "no longer valid")
	})
}

func TestALesserRoutineIsSuspendedAndResumesWhereItWas(t *testing.T) {
	Run(t, plans, func(t *testing.T, h *House) {
		start(h, Owner, "evening", "")
		h.Pass(4 * time.Minute)
		start(h, Owner, "alarm", "")
		h.Pass(50 * time.Second)
		h.Truly("fan on=false")
		h.Truly("lamp brightness=100")
		if !summary(h, "evening").Suspended {
			t.Fatal("it is not shown as suspended")
		}
		h.Pass(6 * time.Minute)
		h.Truly("fan on=true")
		h.Pass(20 * time.Second)
		h.Truly("fan on=false")
		h.Truly("lamp brightness=40")
		ended(h, "evening", agent.Done, "suspended for alarm", "It resumed")
	})
}

func TestASuspendedRoutineChecksItsGuardAgain(t *testing.T) {
	Run(t, plans, func(t *testing.T, h *House) {
		start(h, Owner, "evening", "")
		start(h, Owner, "alarm", "")
		press(h, "door value=true")
		h.Pass(2 * time.Minute)
		started(h, "fan", 1)
		ended(h, "evening", agent.Partial, "runs only while door")
		told(h, 1, "runs only while door")
	})
}

func TestATripSuspendsUntilItIsResetOrPatienceEnds(t *testing.T) {
	Run(t, plans, func(t *testing.T, h *House) {
		start(h, Owner, "evening", "")
		press(h, "leak value=true")
		press(h, "leak value=false")
		h.Pass(time.Minute)
		h.Truly("fan on=false")
		h.Must(h.Hub.Engine.Reset(Owner, "leak"))
		h.Pass(time.Second)
		h.Truly("fan on=true")
		press(h, "leak value=true")
		h.Pass(16 * time.Minute)
		ended(h, "evening", agent.Partial, "could not resume within 15m")
	})
}

func TestIrreversibleWorkIsNeverResumed(t *testing.T) {
	Run(t, plans, func(t *testing.T, h *House) {
		start(h, Owner, "fill", "")
		start(h, Owner, "flush", "")
		h.Pass(30 * time.Second)
		h.Truly("valve open=true") // the lesser one's stop neither bars nor ends the urgent one's start
		ended(h, "fill", agent.Partial, "gave way to flush", "needs a new request")
		h.Pass(time.Minute)
		ended(h, "flush", agent.Done)
		h.Truly("valve open=false")

		start(h, Owner, "late_meal", "")
		start(h, Owner, "alarm", "")
		start(h, Owner, "fill", "") // its clean-up shares the lamp
		h.Pass(5 * time.Minute)
		h.Truly("feeder dispensed=0")
		h.Truly("lamp on=true brightness=100")
		ended(h, "late_meal", agent.Partial, "needs a new request")
		ended(h, "fill", agent.Failed, "gave way to alarm")
	})
}
