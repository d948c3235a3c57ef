package agent

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/oklog/ulid/v2"

	"readback/agent/internal/calendar"
	"readback/agent/internal/grammar"
	"readback/agent/internal/query"
	"readback/agent/internal/reply"
	"readback/devices"
)

// deedOutcome is that of a task that changed only the gateway's plans. It is never Done, since no device was written.
func (t *task) deedOutcome() Outcome {
	if t.caller.Mode == devices.ModePlan {
		return Planned
	}
	return Answered
}

// ownAgenda is what the caller's own sentences have left for later.
func (a *Agent) ownAgenda(t *task) []Appointment {
	if a.opts.Planner == nil {
		return nil
	}
	now, _ := a.house.Now()
	return slices.DeleteFunc(a.opts.Planner.Agenda(t.caller, now), func(e Appointment) bool { return !e.isOf(t.caller) })
}

// isOf does not take a person's appointment for that of a model under the person's token.
func (e Appointment) isOf(c devices.Caller) bool {
	return e.By == c.Name && (e.ByAgent || !c.IsAgent())
}

// callOff stops at the first appointment that the caller may not end.
func (a *Agent) callOff(t *task, v reply.Voice, list []Appointment) (said []string, err error) {
	for _, e := range list {
		if t.caller.Mode == devices.ModePlan {
			said = append(said, v.Say("would_cancel", e.Name))
			continue
		}
		if err := a.opts.Planner.CallOff(t.caller, e.ID); err != nil {
			return said, err
		}
		said, t.replanned = append(said, v.Say("called_off", e.Name)), true
	}
	return said, nil
}

// appointments are those after a time that the request is about, by a device or by name.
func (q *inquiry) appointments(after time.Time) []Appointment {
	words := slices.DeleteFunc(grammar.WordsOf(q.Name), func(word string) bool { return slices.Contains([]string{"the", "my", "s", "routine"}, word) })
	return slices.DeleteFunc(q.opts.Planner.Agenda(q.task.caller, after), func(e Appointment) bool {
		unnamed := slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(strings.ToLower(e.Name), strings.Trim(word, "的")) })
		return unnamed || !q.concerns(e.Devices...)
	})
}

// upcoming is appointments within the time that was said, if one was.
func (q *inquiry) upcoming() (list []Appointment, ok bool) {
	now := q.voice.Now
	if q.When == nil {
		return q.appointments(now), true
	}
	period, ok := q.When.Around(now, 1)
	if !ok {
		return nil, false
	}
	if start := period.From.Add(-time.Second); start.After(now) {
		now = start
	}
	// Each round finds every schedule's next run, until the period is through.
	for range 8 {
		round := slices.DeleteFunc(q.appointments(now), func(e Appointment) bool {
			again := slices.ContainsFunc(list, func(seen Appointment) bool { return seen.ID == e.ID && seen.Next.Equal(e.Next) })
			due := e.Next.Round(time.Second) // a delay is due a moment after its time of day
			return again || !period.Has(due) || (due.Equal(period.To) && period.From.Before(period.To))
		})
		list, now = append(list, round...), now.AddDate(0, 0, 1)
	}
	return list, true
}

func (q *inquiry) wordAppointments(list []Appointment) (sentences []string) {
	for _, e := range list {
		switch v := q.voice; {
		case e.Next.IsZero():
			sentences = append(sentences, v.Say("entry_watch", e.Name))
		case e.Repeats:
			sentences = append(sentences, v.Say("entry_repeats", e.Name, v.Time(e.Next)))
		default:
			sentences = append(sentences, v.Say("entry", e.Name, v.Time(e.Next), v.Duration(roughly(e.Next.Sub(v.Now)))))
		}
	}
	return q.voice.Capped(sentences)
}

func (q *inquiry) agenda() (Outcome, []string) {
	list, ok := q.upcoming()
	switch {
	case !ok:
		return q.declines("no_period")
	case len(list) == 0:
		return Answered, q.answers(query.No, q.voice.Say("none_scheduled"))
	}
	holds, _ := q.holds()
	return Answered, q.answers(query.Yes, append(q.wordAppointments(list), holds...)...)
}

func (q *inquiry) timeLeft() (sentences []string) {
	v := q.voice
	for _, s := range q.scope() {
		if s.Until.After(v.Now) {
			sentences = append(sentences, v.Say("time_left", v.Name(s.Device), v.Duration(roughly(s.Until.Sub(v.Now))), v.Time(s.Until)))
		}
	}
	timers := slices.DeleteFunc(q.appointments(v.Now), func(e Appointment) bool { return e.Next.IsZero() || (e.Repeats && len(q.Devices) == 0) })
	if sentences = append(sentences, q.wordAppointments(timers)...); len(sentences) == 0 {
		return []string{v.Say("no_timer")}
	}
	return sentences
}

// cancel ends what sentences have left for later. A bare "cancel the timer" must leave no doubt which.
func (q *inquiry) cancel() (Outcome, []string) {
	all, _ := q.upcoming() // nothing fits a time that cannot be placed
	said := slices.DeleteFunc(slices.Clone(all), func(e Appointment) bool { return e.Routine })
	if own := slices.DeleteFunc(slices.Clone(said), func(e Appointment) bool { return e.By != q.task.caller.Name }); len(own) > 0 || len(q.Devices) == 0 {
		said = own
	}
	switch {
	case len(said) == 0 && len(all) > 0 && len(q.Devices) > 0:
		return q.declines("is_routine", all[0].Name)
	case len(said) == 0 && q.When != nil:
		return q.noSuchEntry("none_to_cancel")
	case len(said) == 0:
		return Declined, append([]string{q.voice.Say("none_to_cancel")}, q.stillRunning()...)
	case len(said) > 1 && q.Intent == grammar.Cancel && len(q.Devices) == 0:
		return Question, append(q.wordAppointments(said), q.voice.Say("cancel_which"))
	}
	sentences, err := q.callOff(q.task, q.voice, said)
	if err == nil {
		sentences = append(sentences, q.stillRunning()...)
	}
	return q.did(sentences, err, deed{})
}

// noSuchEntry lists what is scheduled, since the words may have meant one of those.
func (q *inquiry) noSuchEntry(ifNone string) (Outcome, []string) {
	all := q.opts.Planner.Agenda(q.task.caller, q.voice.Now)
	if len(all) == 0 {
		return q.declines(ifNone)
	}
	return Declined, append([]string{q.voice.Say("no_such_entry")}, q.wordAppointments(all)...)
}

// did ends a request that changes the gateway's plans, and notes it as the last thing said.
func (q *inquiry) did(sentences []string, err error, d deed) (Outcome, []string) {
	if len(sentences) > 0 && q.task.caller.Mode != devices.ModePlan {
		d.Task, q.task.replanned = q.task.id, true
		q.undone.addDeed(q.task.caller, d)
	}
	switch {
	case err == nil:
		return q.task.deedOutcome(), sentences
	case len(sentences) == 0:
		return Declined, []string{q.voice.Trouble(err), q.voice.Say("nothing")}
	}
	return Partial, append(sentences, q.voice.Trouble(err))
}

// neverMind takes back the last thing said, if that was just now and is still to come. It moves nothing.
func (q *inquiry) neverMind(ctx context.Context) (Outcome, []string) {
	if q.task.modelAsks {
		return q.declines("nothing") // it is meant for the model's question
	}
	last, err := q.lastSaying(ctx, q.task)
	if err != nil {
		return q.declines("undo_history")
	}
	id, _ := ulid.Parse(last.key) // without a saying, its time is long ago
	switch recent := time.Since(id.Timestamp()) <= memorySpan; {
	case !recent && len(q.ownAgenda(q.task)) > 0:
		return Question, append(q.wordAppointments(q.ownAgenda(q.task)), q.voice.Say("cancel_which"))
	case !recent:
		return q.declines("none_to_cancel")
	case len(last.later)+len(last.waiting) == 0 && last.deed == nil:
		return q.declines("already_done")
	}
	said, refusal := q.takeBack(ctx, q.task, q.voice, last)
	if refusal != "" {
		return Declined, []string{refusal}
	}
	return q.task.deedOutcome(), said
}

// skip leaves out the runs in the time that was said, or else the next one.
func (q *inquiry) skip() (Outcome, []string) {
	list, ok := q.upcoming()
	list = slices.DeleteFunc(list, func(e Appointment) bool { return e.Next.IsZero() })
	switch {
	case !ok:
		return q.declines("no_period")
	case len(list) == 0:
		return q.noSuchEntry("none_to_skip")
	case len(q.Devices) == 0 && q.Name == "" && len(list) > 1:
		return Question, append(q.wordAppointments(list), q.voice.Say("skip_which"))
	case q.When == nil:
		list = list[:1]
	}
	var said []string
	for _, e := range list {
		if q.task.caller.Mode == devices.ModePlan {
			return Planned, []string{q.voice.Say("would_only")}
		}
		if err := q.opts.Planner.Skip(q.task.caller, e.ID, e.Next); err != nil {
			return q.did(said, err, deed{})
		}
		said = append(said, q.voice.Say("skipped", e.Name, q.voice.Time(e.Next)))
	}
	return q.did(said, nil, deed{})
}

// hold lasts until a day begins, if no hour of it is said.
func (q *inquiry) hold() (Outcome, []string) {
	var until time.Time
	switch now := q.voice.Now; {
	case q.Until != nil:
		w, trouble := *q.Until, ""
		if !w.HasHour() && w.Part == "" {
			w.Timed, w.Half = true, calendar.AM
		}
		if until, trouble = q.moment(w, now); trouble != "" {
			return q.declines(trouble)
		}
	case q.For > 0:
		until = now.Add(time.Duration(min(q.For, 365*24*3600)) * time.Second)
	}
	var ids []string
	var aloof []devices.Device
	for _, d := range q.Devices {
		if !(devices.Group{}).Includes(d) && len(q.Devices) > 1 {
			aloof = append(aloof, d)
		} else if d.Kind != devices.Sensor {
			ids = append(ids, d.ID)
		}
	}
	switch {
	case len(ids) == 0:
		return q.declines(string(grammar.Unable), q.voice.Names(q.Devices))
	case q.task.caller.Mode == devices.ModePlan:
		return Planned, []string{q.voice.Say("would_only")}
	}
	hold, err := q.opts.Records.Hold(q.task.caller, devices.Group{Devices: ids}, until, "")
	if err != nil {
		return q.did(nil, err, deed{})
	}
	hold.Until = until
	return q.did(slices.Concat([]string{q.wordHold(hold)}, q.voice.LeftOut(aloof), q.stillRunning()), nil, deed{Hold: hold.ID})
}

// stillRunning warns that a change of plans stops nothing.
func (q *inquiry) stillRunning() (sentences []string) {
	for _, s := range q.scope() {
		if running, _ := s.Running(s.State); running && len(q.Devices) > 0 && !s.Essential {
			sentences = append(sentences, q.voice.Say("runs_on", q.voice.Name(s.Device)))
		}
	}
	return q.voice.Capped(sentences)
}

// release lifts no hold that also pauses a device that was not named.
func (q *inquiry) release() (Outcome, []string) {
	holds := slices.DeleteFunc(q.opts.Records.Holds(q.task.caller), func(h Hold) bool { return !q.concerns(h.Devices...) })
	wider := slices.IndexFunc(holds, func(h Hold) bool {
		return slices.ContainsFunc(h.Devices, func(id string) bool { return !q.concerns(id) })
	})
	switch {
	case len(holds) == 0:
		return q.declines("none_on_hold")
	case wider >= 0 || (len(q.Devices) == 0 && len(holds) > 1):
		return Question, []string{q.wordHold(holds[max(wider, 0)]), q.voice.Say("release_which")}
	case q.task.caller.Mode == devices.ModePlan:
		return Planned, []string{q.voice.Say("would_only")}
	}
	var said []string
	for _, hold := range holds {
		if err := q.opts.Records.Release(q.task.caller, hold.ID); err != nil {
			return q.did(said, err, deed{})
		}
		said = append(said, q.voice.Say("released", q.voice.NamesOf(hold.Devices)))
	}
	return q.did(said, nil, deed{})
}

// watch waits for the next change into a state, and says so if a device is in it already.
func (q *inquiry) watch(ctx context.Context) (Outcome, []string) {
	v := q.voice
	if q.State.Opposite() == "" || (q.Every && len(q.Devices) > 1) {
		return q.declines("no_watch")
	}
	if q.task.caller.Mode == devices.ModePlan {
		return Planned, []string{v.Say("would_only")}
	}
	var signs []Sign
	for _, d := range q.Devices {
		signs = append(signs, Sign{conditionOf(d, q.State), v.Sentences(v.Say("as_asked", v.Name(d), v.StateWord(d, q.State)))})
	}
	if err := q.opts.Planner.Watch(q.task.caller, q.task.ask.Text, signs); err != nil {
		return q.did(nil, err, deed{})
	}
	ids := deviceIDs(q.Devices)
	tally := query.Test{Devices: ids, Predicate: query.Predicate{State: q.State}}.Tally(byID(q.read(ctx, q.task, ids)))
	promise := v.Say("watching", v.Either(q.Devices), v.StateWord(q.Devices[0], q.State))
	return Scheduled, append([]string{promise}, v.Readings(slices.Concat(tally.Yes, tally.Unknown), "")...)
}

// conditionOf says in a device's own first property that it is in a state.
func conditionOf(d devices.Device, state query.State) devices.Condition {
	main := d.Properties[0]
	active, _ := query.Predicate{State: state}.Holds(d, devices.State{main.Name: devices.Number(1)})
	switch {
	case main.Type == devices.TypeBool:
		return devices.Condition{Device: d.ID, Is: devices.State{main.Name: devices.Bool(active)}}
	case active:
		return devices.Condition{Device: d.ID, Above: new(0.0)}
	}
	return devices.Condition{Device: d.ID, Is: devices.State{main.Name: devices.Number(0)}}
}
