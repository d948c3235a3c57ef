package automation_test

import (
	"errors"
	"testing"
	"time"

	"readback/agent"
	"readback/devices"
	"readback/internal/automation"
	. "readback/internal/lab/rig/rigtest"
)

const valveOnly = `
home: {timezone: Europe/Berlin}
devices: [{id: valve, kind: valve, driver: {type: tasmota, topic: valve}, safety: {max_on: none}}]
`

// eachSchedule has a routine, and then a repeating order, open the valve at 01:30, which is in half an hour.
// That run is skipped, and the routine has a grace in which it could be made up.
func eachSchedule(t *testing.T, test func(t *testing.T, h *House, id string, due time.Time)) {
	skipAndTest := func(t *testing.T, h *House) {
		h.Pass(time.Minute)
		entry := onlyUpcoming(h, Owner)
		h.Must(h.Hub.Automation.SkipNext(Owner, entry.ID, entry.Next))
		test(t, h, entry.ID, entry.Next)
	}
	t.Run("routine", func(t *testing.T) {
		Run(t, valveOnly+`routines: [{id: water, triggers: [{at: "01:30", grace: 1h}], steps: [{device: valve, set: {open: true}}]}]`, skipAndTest)
	})
	t.Run("repeating order", func(t *testing.T) {
		Run(t, valveOnly, func(t *testing.T, h *House) {
			_, err := h.Hub.Automation.Repeat(Owner, agent.Recurrence{At: "01:30"}, "water", []devices.Request{Request("valve open=true")})
			h.Must(err)
			skipAndTest(t, h)
		})
	})
}

func onlyUpcoming(h *House, c devices.Caller) automation.Upcoming {
	return h.Hub.Automation.Upcoming(c)[0]
}

func refusesUnskip(h *House, c devices.Caller, id string, due time.Time, want error) {
	h.T.Helper()
	if err := h.Hub.Automation.Unskip(c, id, due); !errors.Is(err, want) {
		h.T.Errorf("%+v got %v, want %v", c, err, want)
	}
}

func TestAnUnskippedRunHappensAlsoAfterARestart(t *testing.T) {
	eachSchedule(t, func(t *testing.T, h *House, id string, due time.Time) {
		tomorrow := onlyUpcoming(h, Owner).Next
		h.Must(h.Hub.Automation.SkipNext(Owner, id, tomorrow))
		h.Crash()
		if entry := onlyUpcoming(h, Owner); len(entry.Skipped) != 2 || entry.Skipped[0].Label != "01:30" || !entry.MayUnskip {
			t.Fatalf("%+v", entry)
		}
		h.Must(h.Hub.Automation.Unskip(Owner, id, due.UTC()))
		refusesUnskip(h, Owner, id, due, devices.ErrInvalid)
		h.Crash()
		if entry := onlyUpcoming(h, Owner); !entry.Next.Equal(due) || len(entry.Skipped) != 1 || !entry.Skipped[0].Due.Equal(tomorrow) {
			t.Fatalf("%+v", entry)
		}
		h.Pass(time.Until(due) - 7*time.Second)
		h.Truly("valve open=false")
		h.Pass(time.Minute)
		h.Truly("valve open=true")
	})
}

func TestUnskipBringsBackNoRunThatIsPast(t *testing.T) {
	eachSchedule(t, func(t *testing.T, h *House, id string, due time.Time) {
		h.Must(h.Stop())
		h.Pass(time.Until(due) + 7*time.Second)
		h.Up() // and the schedule has yet to look at the clock
		refusesUnskip(h, Owner, id, due, devices.ErrInvalid)
		if entry := onlyUpcoming(h, Owner); len(entry.Skipped) > 0 || entry.MayUnskip {
			t.Errorf("%+v", entry)
		}
		h.Pass(5 * time.Minute)
		h.Truly("valve open=false")
	})
}

func TestUnskipTakesTheRightsToSkipAndToStart(t *testing.T) {
	eachSchedule(t, func(t *testing.T, h *House, id string, due time.Time) {
		for _, c := range []devices.Caller{
			Assistant,
			{Name: "viewer", Role: devices.Person, Rights: devices.Rights{ReadOnly: true}},
			{Name: "planner", Role: devices.Person, Mode: devices.ModePlan},
			{Name: "guest", Role: devices.Person, Rights: devices.Rights{Risk: devices.Reversible}},
		} {
			refusesUnskip(h, c, id, due, devices.ErrForbidden)
			if onlyUpcoming(h, c).MayUnskip {
				t.Errorf("%s is offered it", c.Name)
			}
		}
		refusesUnskip(h, devices.Caller{Name: "lodger", Role: devices.Person, Rights: devices.Rights{Areas: []string{"Attic"}}}, id, due, devices.ErrNotFound)
		h.Pass(time.Until(due) + 67*time.Second)
		h.Truly("valve open=false")
	})
}
