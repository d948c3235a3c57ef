package automation_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"readback/agent"
	"readback/devices"
	. "readback/internal/lab/rig/rigtest"
	"readback/simulators"
)

func ringing(house, trigger string) string {
	return house + "routines: [{id: bell, triggers: [" + trigger + "], steps: [{notify: ding}]}]"
}

func TestAConditionFiresOnceEachTimeItComesTrue(t *testing.T) {
	RunStopped(t, ringing(small, "{when: {device: door, is: {value: true}}}"), func(t *testing.T, h *House) {
		press(h, "door value=true")
		h.Up()
		h.Pass(time.Minute)
		told(h, 0, "ding") // the first sight is no change
		for range 2 {
			press(h, "door value=false")
			press(h, "door value=true")
			h.Must(h.Hub.Reload(h.Options.Config))
			h.Pass(time.Minute)
		}
		told(h, 2, "ding")
	})
}

func TestAChangeFoundAtStartIsReportedAndMovesNothing(t *testing.T) {
	Run(t, ringing(small, "{change: door}"), func(t *testing.T, h *House) {
		h.Must(h.Stop())
		press(h, "door value=true")
		h.Up()
		h.Pass(time.Minute)
		told(h, 0, "ding")
		press(h, "door value=false")
		told(h, 1, "ding")
		told(h, 1, "came while the gateway was down")
	})
}

func TestOnlyAVerifiedChangeFires(t *testing.T) {
	Run(t, ringing(small, "{change: lamp}"), func(t *testing.T, h *House) {
		h.Body("lamp").SetFault(simulators.Stuck, true)
		h.Write("lamp on=true", devices.Failed)
		told(h, 0, "ding")
		h.Body("lamp").Heal()
		h.Write("lamp on=true", devices.Verified)
		told(h, 1, "ding")
	})
}

func TestAHeldConditionFiresOnceAlsoAcrossARestart(t *testing.T) {
	Run(t, ringing(small, "{when: {device: door, is: {value: true}, for: 10m}}"), func(t *testing.T, h *House) {
		press(h, "door value=true")
		h.Pass(9 * time.Minute)
		press(h, "door value=false")
		press(h, "door value=true")
		h.Clock.Jump(3 * time.Hour)
		h.Pass(9 * time.Minute)
		told(h, 0, "ding")
		h.Pass(62 * time.Second)
		told(h, 1, "ding")
		h.Crash()
		h.Pass(15 * time.Minute)
		told(h, 1, "ding")
	})
}

func TestDuringWaitsForTheDark(t *testing.T) {
	RunStopped(t, ringing(small, "{when: {device: door, is: {value: true}, for: 1m}, during: dark}"), func(t *testing.T, h *House) {
		setClock(h, "2026-12-25T15:45:00+01:00") // the sun sets at 15:56
		h.Up()
		press(h, "door value=true")
		h.Pass(8 * time.Minute)
		told(h, 0, "ding")
		h.Pass(6 * time.Minute)
		told(h, 1, "ding")
	})
}

func TestAScheduleRunsOnceOnTheNightsWhenClocksChange(t *testing.T) {
	for begin, want := range map[string]string{
		"2026-10-25T01:55:00+02:00": "2026-10-25T02:30:00+02:00", // 02:30 comes twice
		"2026-03-29T01:55:00+01:00": "2026-03-29T03:00:00+02:00", // 02:30 never comes
	} {
		RunStopped(t, ringing(tiny, `{at: "02:30"}`), func(t *testing.T, h *House) {
			setClock(h, begin)
			h.Up()
			h.Pass(100 * time.Minute)
			told(h, 1, "ding")
			told(h, 0, "missed")
			if got := ended(h, "bell", agent.Done).Began.Format(time.RFC3339); got != want {
				t.Fatalf("it ran at %s, want %s", got, want)
			}
		})
	}
}

func TestAClockThatJumpsNeverFiresAScheduleTwice(t *testing.T) {
	RunStopped(t, ringing(tiny, `{at: "07:00", grace: 1h}`), func(t *testing.T, h *House) {
		setClock(h, "2026-12-25T06:59:00+01:00")
		h.Up()
		h.Pass(2 * time.Minute)
		told(h, 1, "ding")
		for _, wrong := range []string{"2026-12-25T06:58:00+01:00", "2026-12-25T05:00:00+01:00", "2026-12-25T07:10:00+01:00"} {
			setClock(h, wrong)
			h.Pass(5 * time.Minute)
			h.Crash()
			h.Pass(10 * time.Second)
		}
		told(h, 1, "ding")

		setClock(h, "2031-01-01T12:00:00+01:00")
		h.Pass(time.Minute)
		told(h, 1, "Nothing is made up")
		setClock(h, "2026-12-26T06:59:00+01:00") // a wrong year does not silence it
		h.Pass(2 * time.Minute)
		told(h, 2, "ding")
	})
}

const breakfast = small + `routines: [{id: meal, triggers: [{at: "07:00", grace: 2h}], steps: [{device: feeder, action: dispense, portions: 1}, {wait: 1m}]}]`

func TestAMissedMealIsMadeUpOnlyWithinItsGrace(t *testing.T) {
	for down, fed := range map[time.Duration]string{90 * time.Minute: "1", 3 * time.Hour: "0", 49 * time.Hour: "1"} {
		RunStopped(t, breakfast, func(t *testing.T, h *House) {
			setClock(h, "2026-12-25T06:50:00+01:00")
			h.Up()
			h.Pass(time.Minute)
			h.Must(h.Kill())
			h.Clock.Reboot()
			right := h.Clock.Now().Add(down)
			setClock(h, "2026-12-25T06:59:00+01:00") // a Pi wakes up with an old time
			h.Up()
			h.Pass(5 * time.Minute)
			h.Truly("feeder dispensed=0")
			setClock(h, right.Format(time.RFC3339))
			h.Clock.Sync()
			h.Pass(5 * time.Minute)
			h.Truly("feeder dispensed=" + fed)
			told(h, 1, "meal missed")
		})
	}
}

func TestARunThatBeganIsNeverMadeUp(t *testing.T) {
	RunStopped(t, breakfast, func(t *testing.T, h *House) {
		setClock(h, "2026-12-25T06:59:50+01:00")
		h.Up()
		h.Pass(20 * time.Second)
		h.Crash()
		h.Pass(10 * time.Minute)
		h.Truly("feeder dispensed=1")
	})
}

func TestWithoutGraceEvenAShortOutageOnlyReports(t *testing.T) {
	RunStopped(t, ringing(tiny, `{at: "07:00"}`), func(t *testing.T, h *House) {
		setClock(h, "2026-12-25T06:59:50+01:00")
		h.Up()
		h.Pass(5 * time.Second)
		downFor(h, 15*time.Second)
		h.Pass(time.Minute)
		told(h, 0, "ding")
		told(h, 1, "bell missed its run of Fri 25 Dec 07:00")
	})
}

func TestACancelledTriggerStaysOffUntilItIsResumed(t *testing.T) {
	Run(t, ringing(small, "{change: door}"), func(t *testing.T, h *House) {
		if err := h.Hub.Automation.CancelTrigger(Assistant, "bell.1"); !errors.Is(err, devices.ErrForbidden) {
			t.Fatal(err)
		}
		h.Must(h.Hub.Automation.CancelTrigger(Owner, "bell.1"))
		h.Crash()
		press(h, "door value=true")
		if list := h.Hub.Automation.Triggers(Owner); len(list) != 1 || !list[0].Cancelled {
			t.Fatalf("%+v", list)
		}
		h.Must(h.Hub.Automation.ResumeTrigger(Owner, "bell.1"))
		press(h, "door value=false")
		told(h, 1, "ding")
	})
}

const circle = small + `
routines:
  - {id: a, triggers: [{when: {device: lamp, is: {on: true}}}], steps: [{wait: 1s}, {device: lamp, set: {on: false}}]}
  - {id: b, triggers: [{when: {device: lamp, is: {on: false}}}], steps: [{wait: 1s}, {device: lamp, set: {on: true}}]}
`

func TestACircleIsStoppedWithAnAlert(t *testing.T) {
	for _, house := range []string{circle, strings.ReplaceAll(circle, "1s", "1m")} {
		Run(t, house, func(t *testing.T, h *House) {
			h.Pass(2 * time.Second)
			press(h, "lamp on=true")
			h.Pass(10 * time.Minute)
			started(h, "lamp", 2)
			told(h, 1, "in a circle, which was stopped: a, then b, then a")
		})
	}
}

func TestACircleThroughASensorIsStoppedByItsPace(t *testing.T) {
	Run(t, ringing(small, "{change: door}"), func(t *testing.T, h *House) {
		for range 40 {
			press(h, "door value=true")
			press(h, "door value=false")
		}
		told(h, 30, "ding")
		told(h, 1, "perhaps in a circle")
	})
}

func TestARoutinesOwnTimedWriteDoesNotTriggerIt(t *testing.T) {
	Run(t, small+"routines: [{id: a, triggers: [{change: [door, lamp]}], steps: [{device: lamp, set: {on: true}, for: 1m}]}]", func(t *testing.T, h *House) {
		press(h, "door value=true")
		h.Pass(10 * time.Minute)
		started(h, "lamp", 1)
		told(h, 0, "")
	})
}

func TestAStopNeverTriggersItsOwnRestart(t *testing.T) {
	const reopen = "routines: [{id: a, triggers: [{when: {device: valve, is: {open: false}, for: 5s}}], steps: [{device: valve, set: {open: true}}]}]"
	for _, stop := range []func(*House){
		func(h *House) { press(h, "valve open=false") },
		func(h *House) { h.Write("valve open=false", devices.Verified) },
	} {
		Run(t, small+reopen, func(t *testing.T, h *House) {
			h.Pass(10 * time.Second)
			h.Truly("valve open=true")
			stop(h)
			h.Pass(time.Minute)
			h.Truly("valve open=false")
			told(h, 1, "lifts with a person's own request")
		})
	}
}
