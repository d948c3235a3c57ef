package agent

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"readback/agent/internal/calendar"
	"readback/agent/internal/grammar"
	"readback/devices"
)

// furthest is how far ahead a sentence may reach.
const furthest = 7 * 24 * time.Hour

// moment is the next such time after another, or why there is none.
func (a *Agent) moment(w calendar.When, after time.Time) (at time.Time, trouble string) {
	if _, trusted := a.house.Now(); !trusted {
		return at, "no_clock"
	}
	if w.Sun != "" && (a.opts.Planner == nil || a.opts.Planner.Sun(w.Sun, after).IsZero()) {
		return at, "no_sun"
	}
	at = w.Next(after, func(event string, after time.Time) time.Time { return a.opts.Planner.Sun(event, after) })
	if at.IsZero() {
		return at, "gone_by"
	}
	return at, ""
}

// settleTimes turns the steps' times of day into delays and durations, or says why it cannot.
func (p *performance) settleTimes(steps []grammar.Step) (refusal string) {
	now, _ := p.house.Now()
	for i := range steps {
		step, start, trouble := &steps[i], now.Add(steps[i].Delay), ""
		if step.At != nil {
			start, trouble = p.moment(*step.At, now)
			p.due, step.Delay = start, start.Sub(now)
		}
		if step.Until != nil && trouble == "" {
			from := start
			if step.Until.Dated {
				from = now // "tomorrow" counts from today
			}
			p.ends, trouble = p.moment(*step.Until, from)
			step.Change.For = p.ends.Sub(start).Round(time.Second)
		}
		switch {
		case trouble != "":
			return p.voice.Say(trouble)
		case step.Until != nil && step.Change.For <= 0:
			return p.voice.Say("gone_by")
		case step.At != nil && step.At.Repeats && p.opts.Planner == nil:
			return p.voice.Say("no_delay")
		case step.Delay > furthest && (step.At == nil || !step.At.Repeats):
			return p.voice.Say("too_far")
		}
	}
	return ""
}

// endsNote says the time of an "until" as it was understood.
func (p *performance) endsNote() []string {
	if p.ends.IsZero() {
		return nil
	}
	return []string{p.voice.Say("until", p.voice.Time(p.ends))}
}

// schedule hands the later writes to the routines, and returns what to say of them.
func (p *performance) schedule(steps []grammar.Step, batches []*batch) (promise []string, err error) {
	if len(steps) == 0 {
		return nil, nil
	}
	v, c := p.voice, p.task.caller
	var requests []devices.Request
	var wishes []string
	for _, b := range batches {
		for _, req := range b.requests {
			requests, wishes = append(requests, req), append(wishes, v.Wish(v.Device(req.Device), req))
		}
	}
	delay, at, wish := steps[0].Delay, steps[0].At, v.List(wishes, "and")
	switch {
	case at != nil && at.Repeats && c.Mode == devices.ModePlan:
		return []string{v.Say("would_repeat", v.Recurrence(recurrenceOf(*at).At, at.Weekdays), wish)}, nil
	case at != nil && at.Repeats:
		rule := recurrenceOf(*at)
		first, err := p.opts.Planner.Repeat(c, rule, p.task.ask.Text, requests)
		return []string{v.Say("repeats", v.Recurrence(rule.At, rule.Days), wish, v.Time(first))}, err
	case c.Mode == devices.ModePlan:
		return []string{v.Say("would_schedule", v.Duration(delay), wish)}, nil
	}
	if at != nil {
		now, _ := p.house.Now()
		delay = max(p.due.Sub(now), time.Millisecond)
	}
	id, due, err := p.opts.Routines.Delay(c, delay, p.task.ask.Text, requests)
	promise = []string{v.Say("scheduled", v.Time(due.Round(time.Second)), v.Duration(roughly(delay)), wish)}
	if e, _ := p.appointment(c, id); e.Approval != "" {
		promise = append(promise, v.Say("will_ask"))
	}
	return promise, err
}

// appointment finds something that is to come by its id.
func (a *Agent) appointment(c devices.Caller, id string) (e Appointment, found bool) {
	if a.opts.Planner == nil {
		return e, false
	}
	now, _ := a.house.Now()
	all := a.opts.Planner.Agenda(c, now)
	if at := slices.IndexFunc(all, func(e Appointment) bool { return e.ID == id }); at >= 0 {
		return all[at], true
	}
	return e, false
}

// roughly leaves out the seconds of a long time.
func roughly(d time.Duration) time.Duration {
	if d > 10*time.Minute {
		return d.Round(time.Minute)
	}
	return d.Round(time.Second)
}

// recurrenceOf puts the small hours of a night on the day after.
func recurrenceOf(w calendar.When) Recurrence {
	if w.Sun != "" {
		return Recurrence{At: w.Sun, Days: w.Weekdays}
	}
	const day = 24 * 60
	minutes := int(w.Clock().Minutes())
	rule := Recurrence{At: fmt.Sprintf("%02d:%02d", (minutes+day)%day/60, (minutes+day)%60)}
	for _, weekday := range w.Weekdays {
		rule.Days = append(rule.Days, (weekday+time.Weekday(minutes/day))%7)
	}
	return rule
}

func (p *performance) notScheduled(err error) string {
	var foreseen Foreseen
	if errors.As(err, &foreseen) {
		return p.voice.Say("foreseen", p.voice.Receipt(foreseen.Receipt))
	}
	return p.voice.Say("not_scheduled", p.voice.Trouble(err))
}
