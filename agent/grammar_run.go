package agent

import (
	"context"
	"errors"
	"slices"
	"time"

	"readback/agent/internal/evidence"
	"readback/agent/internal/grammar"
	"readback/agent/internal/query"
	"readback/agent/internal/reply"
	"readback/devices"
)

// performance carries out one plan: it reads what the plan depends on, writes, and answers the questions.
type performance struct {
	*Agent
	task  *task
	voice reply.Voice
	// send makes writes, and adds their receipts to the task.
	send func(context.Context, []devices.Request)
	// before has the readings that conditions and relative changes rest on.
	before map[string]devices.Status
	// notes tell of what was not done, and fellShort is true if some of that should have been.
	notes     []string
	fellShort bool
	// due is the time of day of the later steps, if one was said, and ends that of an "until".
	due, ends time.Time
}

// batch is requests that go out together.
type batch struct {
	requests []devices.Request
	// then is true if the batches before it must have worked, and stops if it goes out regardless.
	then, stops, delicate bool
}

func (a *Agent) perform(t *task, v reply.Voice) *performance {
	send := func(ctx context.Context, requests []devices.Request) { a.write(ctx, t, requests) }
	return &performance{Agent: a, task: t, voice: v, send: send}
}

func (p *performance) run(ctx context.Context, steps []grammar.Step) Result {
	t, v := p.task, p.voice
	if refusal := p.settleTimes(steps); refusal != "" {
		return t.result(Declined, v.Sentences(refusal, v.Say("nothing")))
	}
	p.readFirst(ctx, steps)
	var now, later []grammar.Step
	for _, step := range steps {
		switch {
		case step.Change == nil || !p.conditionsHold(step):
		case step.Only != nil:
			now = append(now, p.confine(step))
		case step.Delay > 0:
			later = append(later, step)
		default:
			now = append(now, step)
		}
	}
	batches, conflict := p.arrange(now)
	delayed, conflictLater := p.arrange(later)
	if conflict = append(conflict, conflictLater...); conflict != nil {
		return t.result(Declined, v.Say(string(grammar.Conflicting), v.Names(conflict)))
	}
	// What is put off is stored first: "start it, and stop it in an hour" must not lose its second half.
	promise, err := p.schedule(later, delayed)
	if err != nil {
		return t.result(Declined, v.Sentences(p.notScheduled(err), v.Say("nothing")))
	}
	p.writeBatches(ctx, batches)
	findings := p.gate(ctx, t)
	sentences := slices.Concat(v.Findings(findings), promise, p.endsNote(), p.notes)
	for _, step := range steps {
		if step.Change == nil {
			sentences = append(sentences, p.answer(ctx, step)...)
		}
	}
	if slices.ContainsFunc(steps, func(s grammar.Step) bool { return s.Reach.Exceeds(t.caller.Rights) }) {
		sentences = append(sentences, v.Say("only_seen"))
	}
	t.goesOn, t.incomplete = promise != nil, p.fellShort
	return t.result(p.outcome(findings, promise != nil), v.Sentences(sentences...))
}

func (p *performance) outcome(findings []evidence.Finding, promised bool) Outcome {
	switch outcome := p.task.outcomeOf(findings); {
	case promised && p.task.caller.Mode == devices.ModePlan && len(findings) == 0:
		return Planned
	case promised && (len(findings) == 0 || outcome == Done):
		return Scheduled
	case p.fellShort && outcome == Done:
		return Partial
	case p.fellShort && len(findings) == 0:
		return Failed
	default:
		return outcome
	}
}

func deviceIDs(list []devices.Device) []string {
	ids := make([]string, len(list))
	for i, d := range list {
		ids[i] = d.ID
	}
	return ids
}

func (p *performance) readFirst(ctx context.Context, steps []grammar.Step) {
	var ids []string
	for _, step := range steps {
		for _, test := range step.If {
			ids = append(ids, test.Devices...)
		}
		for _, d := range step.Devices {
			if step.Change != nil && (step.Change.NeedsReading(d) || step.Only != nil) {
				ids = append(ids, d.ID)
			}
		}
	}
	slices.Sort(ids)
	p.before = byID(p.read(ctx, p.task, slices.Compact(ids)))
}

func (p *performance) note(sentences ...string) {
	for _, sentence := range sentences {
		if !slices.Contains(p.notes, sentence) {
			p.notes = append(p.notes, sentence)
		}
	}
}

func (p *performance) conditionsHold(step grammar.Step) bool {
	for _, test := range step.If {
		var statuses []devices.Status
		for _, id := range test.Devices {
			statuses = append(statuses, p.before[id])
		}
		answer := test.Evaluate(p.before).Answer
		if answer == query.Yes {
			continue
		}
		p.note(p.voice.Readings(statuses, "")...)
		if answer == query.No {
			p.note(p.voice.Say("not_met"))
		} else {
			p.fellShort = true
			p.note(p.voice.Say("not_known"))
		}
		return false
	}
	return true
}

// confine keeps the devices of "the lights that are on". A silent one is only ever switched off, shut or locked.
func (p *performance) confine(step grammar.Step) grammar.Step {
	tally := query.Test{Devices: deviceIDs(step.Devices), Predicate: *step.Only}.Tally(p.before)
	meant := idsOf(tally.Yes)
	if step.Change.Secures() {
		meant = append(meant, idsOf(tally.Unknown)...)
	} else if len(tally.Unknown) > 0 {
		p.fellShort = true
		p.note(p.voice.Readings(tally.Unknown, "")...)
	}
	if len(meant) == 0 {
		p.note(append(p.voice.Summary(tally.No), p.voice.Say("nothing"))...)
	}
	step.Devices = slices.DeleteFunc(slices.Clone(step.Devices), func(d devices.Device) bool { return !slices.Contains(meant, d.ID) })
	return step
}

// answer reads a question's devices. Those that decide it come first, in the reply and among the readings.
func (p *performance) answer(ctx context.Context, step grammar.Step) []string {
	statuses := p.read(ctx, p.task, deviceIDs(step.Devices))
	switch {
	case len(step.Devices) == 1 && step.Devices[0].Kind == devices.Button:
		return append(p.voice.Readings(statuses, ""), p.lastPress(ctx, p.task, p.voice, step.Devices[0].ID)...)
	case step.Query == nil:
		return p.voice.Readings(statuses, step.Prop)
	case step.Lists:
		return p.voice.Which(step, step.Query.Tests[0].Tally(byID(statuses)))
	}
	verdict := step.Query.Evaluate(byID(statuses))
	if p.overstates(step, verdict.Answer, statuses) {
		verdict.Answer = query.Unknown
	}
	p.task.conclude(verdict.Answer)
	deciding := byID(verdict.Deciding)
	rest := slices.DeleteFunc(slices.Clone(statuses), func(s devices.Status) bool { return deciding[s.ID].ID != "" })
	copy(p.task.readings[len(p.task.readings)-len(statuses):], slices.Concat(verdict.Deciding, rest))
	return p.voice.Verdict(step, verdict, rest)
}

// overstates reports whether a device that the caller cannot see could change an answer, or a dimmed lamp passes for darkness.
func (p *performance) overstates(step grammar.Step, answer query.Answer, statuses []devices.Status) bool {
	const unread = "?" // no device has this id
	doubted := query.Query{Or: step.Query.Or}
	for _, test := range step.Query.Tests {
		if step.Reach.Exceeds(p.task.caller.Rights) {
			test.Devices = append(slices.Clone(test.Devices), unread)
		}
		if test.State == query.Dark {
			test.State = query.Off
		}
		doubted.Tests = append(doubted.Tests, test)
	}
	return doubted.Evaluate(byID(statuses)).Answer != answer
}

// arrange makes one request for each device, in batches. Risky starts wait for the risky writes
// said before them, as in "open the valve and start the pump". A stop waits only for "then".
func (p *performance) arrange(steps []grammar.Step) (batches []*batch, conflict []devices.Device) {
	type place struct {
		*batch
		at int
	}
	placed, stage := map[string]place{}, 0
	for _, step := range steps {
		stops := step.Change.SwitchesOff()
		delicate := slices.ContainsFunc(step.Devices, func(d devices.Device) bool { return d.Risk != devices.Reversible })
		if len(batches) == 0 || step.Then {
			stage, batches = len(batches), append(batches, &batch{then: step.Then, stops: true})
		} else if delicate && !stops && batches[len(batches)-1].delicate {
			batches = append(batches, &batch{})
		}
		b := batches[stage]
		if delicate && !stops {
			b = batches[len(batches)-1]
		}
		b.delicate = b.delicate || delicate
		b.stops = b.stops && stops && !slices.ContainsFunc(step.Devices, func(d devices.Device) bool { return d.Essential || d.Off() == nil })
		for _, d := range step.Devices {
			var earlier devices.Request
			first, again := placed[d.ID]
			if again {
				earlier = first.requests[first.at]
			}
			req, ok := p.request(step, d, earlier)
			switch {
			case ok && again:
				if first.requests[first.at], ok = grammar.Combine(d, earlier, req); !ok {
					return nil, []devices.Device{d}
				}
			case ok:
				placed[d.ID], b.requests = place{b, len(b.requests)}, append(b.requests, req)
			}
		}
		p.note(p.voice.LeftOut(step.LeftOut)...)
	}
	return batches, nil
}

// request makes a step's write for one device, or notes why there is none.
func (p *performance) request(step grammar.Step, d devices.Device, earlier devices.Request) (devices.Request, bool) {
	if step.Group && d.OftenUnpowered && step.Change.SwitchesOff() {
		p.task.excuse(d.ID)
	}
	status, err := p.before[d.ID], grammar.ErrUnread
	if target, invalid := d.Target(earlier.Set); invalid == nil && len(earlier.Set) > 0 {
		status.State = status.State.With(target)
	}
	var req devices.Request
	if !step.Change.NeedsReading(d) || (evidence.Proves(status) && !status.Moving) {
		req, err = step.Change.Request(d, status.State)
	}
	switch {
	case errors.Is(err, grammar.ErrNoFurther):
		p.note(p.voice.Say("no_further", p.voice.Name(d), p.voice.State(d, status.State)))
	case err != nil:
		p.fellShort = true
		p.note(p.voice.Say("no_reading", p.voice.Name(d)))
	}
	return req, err == nil
}

func (p *performance) writeBatches(ctx context.Context, batches []*batch) {
	failed, halted := p.fellShort, false
	for _, b := range batches {
		if halted = halted || (b.then && failed); halted && !b.stops {
			p.fellShort = true
			p.note(p.voice.Say("not_continued"))
			continue
		}
		before := len(p.task.writes)
		p.send(ctx, b.requests)
		for _, r := range p.task.writes[before:] {
			failed = failed || (!r.Settled() && r.Outcome != devices.Planned && !p.task.excused[r.Device])
		}
	}
}
