package oracle

import (
	"slices"
	"time"

	"readback/devices"
	"readback/simulators"
)

// Question asks whether any of some devices, or every one, is on, open or locked; or with Idle, is not.
type Question struct {
	Devices []string `json:"devices"`
	Every   bool     `json:"every,omitempty"`
	Idle    bool     `json:"idle,omitempty"`
}

// answer is a yes or a no that the gateway gave.
type answer struct {
	Question
	span
	text string
	yes  bool
}

// Answered notes a yes or a no to a question that was asked at an earlier time.
func (r *Record) Answered(q Question, text string, asked time.Time, yes bool) {
	r.note(func(now time.Time) { r.answers = append(r.answers, answer{q, span{asked, now}, text, yes}) })
}

// answers holds each yes and no against what its devices were while it was being found out.
func (j *judge) answers() {
	for _, a := range j.Record.answers {
		// One device settles a yes to "any" or a no to "every". The other two answers need them all.
		bearOut := 0
		for _, id := range a.Devices {
			if j.mayHaveBeen(id, a.yes != a.Idle, a.span) {
				bearOut++
			}
		}
		j.Answers++
		if bearOut == 0 || (a.yes == a.Every && bearOut < len(a.Devices)) {
			j.breach(FalseAnswer, a.Devices[0], a.to, "was asked %q, and the answer %v is untrue", a.text, a.yes)
		}
	}
}

// mayHaveBeen allows for a reading's flight, and for a controller whose mechanism is jammed.
// It is true of an entry that an edit has kept from reaching its device.
func (j *judge) mayHaveBeen(id string, active bool, asked span) bool {
	d := j.device(id)
	if d == nil || j.unconfigured(d.id).overlap(asked.from, asked.to) {
		return true
	}
	shows := func(state devices.State) bool {
		if d.Device.Kind == devices.Thermostat {
			return (state[devices.HVACMode] != devices.Text(devices.HVACOff)) == active
		}
		return (state[d.Device.Properties[0].Name].Number() > 0) == active
	}
	return slices.ContainsFunc(d.during(asked.from.Add(-j.flight()), asked.to), func(t simulators.Trace) bool {
		return shows(t.Truth) || shows(t.Output)
	})
}
