package reconcile_test

import (
	"strings"
	"sync"
	"testing"
	"time"

	"readback/devices"
	. "readback/internal/lab/rig/rigtest"
	"readback/reconcile"
	"readback/simulators"
)

// valve is a house of one Tasmota valve with the given limits.
func valve(limits string) string {
	return "home: {timezone: UTC}\ndevices: [{id: valve, kind: valve, area: Garden, driver: {type: tasmota, topic: v}, safety: {" + limits + "}}]"
}

func TestAHundredOpensAtOnceStartAtMostThreeTimes(t *testing.T) {
	Run(t, valve("max_on: 1m, rate: 3/1h"), func(t *testing.T, h *House) {
		var sent sync.Map
		var all sync.WaitGroup
		for i := range 100 {
			all.Go(func() {
				if r, _ := h.Hub.Engine.Write(t.Context(), Owner, Request("valve open=true")); r.Sent {
					sent.Store(i, r)
				}
				_, _ = h.Hub.Engine.Write(t.Context(), Owner, Request("valve open=false"))
			})
		}
		all.Wait()
		count := 0
		for range sent.Range {
			count++
		}
		if starts := h.Body("valve").Starts(); starts > 3 || count > 3 {
			t.Errorf("%d opens were sent, and it started %d times", count, starts)
		}
	})
}

func TestRateSurvivesRestartsAndClockJumps(t *testing.T) {
	Run(t, valve("max_on: 1m, rate: 2/1h"), func(t *testing.T, h *House) {
		h.Write("valve open=true", devices.Verified)
		h.Pass(10 * time.Minute)
		h.Write("valve open=true", devices.Verified)
		r := h.Denied("valve open=true", "rate")
		if r.RetryAfter.Std() != 50*time.Minute || !strings.Contains(r.Reason, "2/1h") {
			t.Errorf("%s: %s", r.RetryAfter, r.Reason)
		}
		h.Write("valve open=false", devices.Verified)
		h.Clock.Jump(48 * time.Hour)
		h.Denied("valve open=true", "rate")
		h.Crash()
		h.Denied("valve open=true", "rate")
		h.Pass(50 * time.Minute)
		h.Write("valve open=true", devices.Verified)
	})
}

func TestDowntimeCountsOnlyOnceTheClockIsTrusted(t *testing.T) {
	Run(t, valve(`max_on: 1m, rate: 1/1h`), func(t *testing.T, h *House) {
		h.Write("valve open=true for=1s", devices.Verified)
		h.Pass(time.Minute)
		h.Must(h.Kill())
		h.Pass(2 * time.Hour)
		h.Clock.Reboot()
		h.Up()
		h.Denied("valve open=true", "rate")
		h.Clock.Sync()
		h.Pass(2 * time.Second)
		h.Write("valve open=true for=1s", devices.Verified)
		h.Denied("valve open=true", "rate")
	})
}

func TestHoursDenyAtNightAndWithoutAClock(t *testing.T) {
	Run(t, valve(`max_on: 1m, hours: "05:00-22:00"`), func(t *testing.T, h *House) {
		if r := h.Denied("valve open=true", "hours"); r.RetryAfter.Std() != 5*time.Hour {
			t.Errorf("it lifts in %s", r.RetryAfter)
		}
		h.Pass(6 * time.Hour)
		h.Write("valve open=true", devices.Verified)
		h.Must(h.Stop())
		h.Clock.Reboot()
		h.Up()
		h.Denied("valve open=true", "hours")
	})
}

func TestMinOffRestsFromTheStop(t *testing.T) {
	Run(t, valve("max_on: 5m, min_off: 10m"), func(t *testing.T, h *House) {
		h.Write("valve open=true", devices.Verified)
		h.Pass(14 * time.Minute)
		h.Denied("valve open=true", "min_off")
		h.Pass(time.Minute)
		h.Write("valve open=true", devices.Verified)
	})
}

func TestRepeatsNeverPassMaxOn(t *testing.T) {
	Run(t, valve("max_on: 10m"), func(t *testing.T, h *House) {
		h.Denied("valve open=true for=11m", "max_on")
		for range 3 {
			h.Write("valve open=true for=10m", devices.Verified)
			h.Pass(3 * time.Minute)
		}
		if left := h.Body("valve").TimerLeft(); left != time.Minute {
			t.Errorf("the device's timer has %s left", left)
		}
		h.Pass(time.Minute)
		h.Truly("valve open=false")
		if events := h.Events("valve"); len(events) != 2 || events[1].Cause != devices.CauseSafety {
			t.Errorf("events: %+v", events)
		}
	})
}

func TestTheEnvelopeCoversEveryWayOfStarting(t *testing.T) {
	Run(t, `devices:
  - {id: motor, kind: motor, properties: [speed], driver: {type: tasmota, topic: m}, safety: {max_on: 1m, range: {speed: [10, 60]}, max_step: {speed: 30}}}`,
		func(t *testing.T, h *House) {
			h.Denied("motor speed=61", "range")
			h.Denied("motor on=true", "range") // it would resume at 100
			h.Denied("motor speed=40", "max_step")
			h.Truly("motor on=false")
			h.Write("motor speed=30", devices.Verified)
			h.Write("motor speed=60", devices.Verified)
			h.Pass(time.Minute)
			h.Truly("motor on=false")
			h.Write("motor speed=0", devices.Verified)
		})
}

func TestATimeBudgetIsSharedAndRolls(t *testing.T) {
	Run(t, `
devices:
  - {id: a, preset: irrigation_zone, driver: {type: tasmota, topic: a}}
  - {id: b, preset: irrigation_zone, driver: {type: tasmota, topic: b}}
budgets: [{devices: [a, b], limit: 40m/24h}]`, func(t *testing.T, h *House) {
		h.Write("a open=true for=30m", devices.Verified)
		h.Denied("b open=true for=11m", "budget")
		h.Write("b open=true", devices.Verified)
		h.Pass(10*time.Minute + time.Second)
		h.Truly("b open=false")
		h.Pass(time.Hour)
		h.Crash()
		r := h.Denied("a open=true for=5m", "budget")
		h.Pass(r.RetryAfter.Std())
		h.Write("a open=true for=5m", devices.Verified)
	})
}

func TestALitreBudgetShutsTheZone(t *testing.T) {
	Run(t, `
devices:
  - {id: zone, preset: irrigation_zone, driver: {type: tasmota, topic: z}}
  - {id: flow, kind: sensor, class: flow, driver: {type: tasmota, topic: f, sensor: F.Rate, total: F.Total}}
budgets: [{devices: [zone], limit: 60 L/24h, meter: flow}]`, func(t *testing.T, h *House) {
		h.Write("zone open=true", devices.Verified)
		h.Pass(2 * time.Minute)
		h.Crash()
		h.Write("zone open=true", devices.Verified)
		h.Pass(20 * time.Minute)
		h.Truly("zone open=false")
		if litres := h.Body("flow").Truth()[devices.Total].Number(); litres < 59 || litres > 61 {
			t.Errorf("%g L flowed", litres)
		}
		h.Denied("zone open=true", "budget")
	})
}

func TestAHoldOutlivesARestartAndAClockJump(t *testing.T) {
	Run(t, valve("max_on: 1m"), func(t *testing.T, h *House) {
		hold, err := h.Hub.Engine.Hold(Assistant, reconcile.HoldRequest{Group: devices.Group{Area: "Garden"}, For: devices.Duration(2 * time.Hour)})
		h.Must(err)
		h.Crash()
		h.Clock.Jump(72 * time.Hour)
		h.Denied("valve open=true", "hold")
		if h.Hub.Engine.Release(Assistant, hold.ID) == nil {
			t.Error("an agent released a hold")
		}
		h.Write("valve open=false", devices.Verified)
		h.Pass(2 * time.Hour)
		h.Write("valve open=true", devices.Verified)
	})
}

func TestRepeatedFailuresLockOutUntilAPersonResets(t *testing.T) {
	Run(t, valve("max_on: 1m"), func(t *testing.T, h *House) {
		h.Body("valve").SetFault(simulators.Stuck, true)
		for range 3 {
			if r := h.Write("valve open=true", devices.Failed); r.Attempts != 1 {
				t.Errorf("a start was sent %d times", r.Attempts)
			}
		}
		h.Body("valve").Heal()
		h.Crash()
		h.Denied("valve open=true", "lockout")
		h.Alerts("lockout/valve")
		if h.Hub.Engine.Reset(Assistant, "valve") == nil {
			t.Error("an agent reset a lockout")
		}
		h.Must(h.Hub.Engine.Reset(Owner, "valve"))
		h.Write("valve open=true", devices.Verified)
		h.Alerts()
	})
}

func TestAMotorPausesBeforeItReverses(t *testing.T) {
	Run(t, `devices: [{id: m, kind: motor, driver: {type: virtual, state: {direction: forward}}, safety: {max_on: 1m, reverse_pause: 2s}}]`,
		func(t *testing.T, h *House) {
			h.Write("m on=true", devices.Verified)
			reversing, _ := h.Hub.Engine.Submit(Owner, Request("m on=true direction=reverse"))
			h.Pass(1900 * time.Millisecond)
			if s, _ := h.Hub.Engine.Read(t.Context(), Owner, "m"); !s.Matches(State("on=false direction=forward"), s.State) {
				t.Errorf("during the pause it is %s", s.State)
			}
			if r, _ := h.Hub.Engine.Wait(t.Context(), Owner, reversing.ID); r.Outcome != devices.Verified {
				t.Errorf("%s: %s", r.Outcome, r.Reason)
			}
		})
}
