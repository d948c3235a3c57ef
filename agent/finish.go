package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"readback/agent/internal/evidence"
	"readback/agent/internal/grammar"
	"readback/devices"
)

const maxClaims = 200

// claim is a model's word on the state of a device.
type claim struct {
	Device string        `json:"device"`
	State  devices.State `json:"state"`
}

// refutation is a claim that a fresh read does not bear out.
type refutation struct {
	claim
	status devices.Status
}

// verdict is all that the finish gate finds of a model's task.
type verdict struct {
	findings []evidence.Finding
	refuted  []refutation
}

// examine reads again what the task wrote, read or claims.
func (a *Agent) examine(ctx context.Context, t *task, claims []claim) verdict {
	settling, cancel := context.WithTimeout(ctx, settleWait)
	defer cancel()
	for i, r := range t.writes {
		if r.Outcome.Final() {
			continue
		}
		wait := settling
		if r.Outcome == devices.AwaitingApproval {
			wait = ended(ctx)
		}
		if now, err := a.house.Wait(wait, t.caller, r.ID); err == nil {
			t.writes[i] = now
		}
	}
	v := verdict{findings: a.gate(ctx, t)}
	ids := idsOf(t.readings)
	for _, c := range claims {
		ids = append(ids, c.Device)
	}
	slices.Sort(ids)
	statuses := a.readAll(ctx, t.caller, slices.Compact(ids))
	fresh := byID(statuses)
	for _, c := range claims {
		if s := fresh[c.Device]; !bearsOut(s, c.State) && !t.accountsFor(c, v.findings) {
			v.refuted = append(v.refuted, refutation{c, s})
		}
	}
	// A finding already says how a written device stands, and a device that does not exist has no reading.
	t.readings = slices.DeleteFunc(statuses, func(s devices.Status) bool {
		return s.Kind == "" || slices.ContainsFunc(v.findings, func(f evidence.Finding) bool { return f.Receipt.Device == s.ID })
	})
	return v
}

func ended(ctx context.Context) context.Context {
	ctx, cancel := context.WithCancel(ctx)
	cancel()
	return ctx
}

func bearsOut(s devices.Status, claimed devices.State) bool {
	if target, err := s.Target(claimed); err == nil && len(claimed) > 0 {
		claimed = target // a brightness means that it is on
	}
	return evidence.Proves(s) && !s.Moving && s.Matches(claimed, s.State)
}

// accountsFor reports whether a claim is only about a write that the reply already tells as planned, waiting, excused or already so.
func (t *task) accountsFor(c claim, findings []evidence.Finding) bool {
	return slices.ContainsFunc(findings, func(f evidence.Finding) bool {
		r := f.Receipt
		return r.Device == c.Device && (f.Standing == evidence.Already || r.Outcome == devices.Planned || r.Outcome == devices.AwaitingApproval ||
			(r.Outcome == devices.Unknown && t.excused[r.Device]))
	})
}

func (r refutation) String() string {
	switch {
	case r.status.Kind == "":
		return fmt.Sprintf("%s: there is no such device", label(r.Device))
	case !evidence.Proves(r.status):
		return fmt.Sprintf("%s: %s cannot be confirmed; the device gives no evidence", r.Device, stateText(r.State))
	}
	return fmt.Sprintf("%s: %s is false; it reads %s", r.Device, stateText(r.State), stateText(r.status.State))
}

// mismatches lists the facts that stand against "done" and that more work could change.
func (v verdict) mismatches(t *task) []string {
	var lines []string
	for _, f := range v.findings {
		switch r := f.Receipt; {
		case f.Standing == evidence.Already:
		case f.Standing == evidence.Undone:
			lines = append(lines, fmt.Sprintf("%s: %s was verified, but it now reads %s", r.Device, r.Request(), stateText(f.Status.State)))
		case f.Standing == evidence.Unconfirmed:
			lines = append(lines, fmt.Sprintf("%s: %s was verified, but the device no longer answers", r.Device, r.Request()))
		case r.Outcome == devices.Failed || (r.Outcome == devices.Unknown && !t.excused[r.Device]):
			lines = append(lines, fmt.Sprintf("%s: %s is %s", r.Device, r.Request(), r.Outcome))
		}
	}
	for _, r := range v.refuted {
		lines = append(lines, r.String())
	}
	return lines
}

// tryToFinish concludes the model's work, or returns the facts that stand against it. The same facts are not sent twice.
func (j *job) tryToFinish(ctx context.Context, last bool, claims ...claim) (objection string) {
	// Taking a claim back does not do the work. Only the answer to a question may be corrected.
	if j.OnlyReads {
		j.Claims = nil
	}
	j.Claims = append(slices.DeleteFunc(j.Claims, func(c claim) bool { return slices.ContainsFunc(claims, c.equal) }), claims...)
	v := j.agent.examine(ctx, j.task, j.Claims)
	if ctx.Err() != nil {
		return "The check was interrupted."
	}
	for _, r := range v.refuted {
		if slices.ContainsFunc(claims, r.equal) {
			j.usage.Refuted++
		}
	}
	lines := v.mismatches(j.task)
	if j.Rejected > 0 {
		lines = append(lines, "your last write was rejected, and none has taken its place")
	}
	facts := firstLines(lines)
	if len(lines) > 0 {
		j.step(stepGate, facts)
	}
	if len(lines) == 0 || last || j.incomplete || facts == j.Objection {
		j.phase = concluded
		return ""
	}
	j.Objection, j.Words = facts, ""
	fix := "a tool"
	if len(v.refuted) > 0 && v.refuted[0].status.Kind != "" && !j.OnlyReads {
		fix = writeToolName(v.refuted[0].status.Kind)
	}
	return "Not done. Fresh readings show:\n" + facts + "\nA claim changes nothing. Put it right with " + fix + ", or finish and say in undone what is left."
}

func (c claim) equal(other claim) bool {
	return c.Device == other.Device && c.State.String() == other.State.String()
}

// judge passes the job through the finish gate, and writes its result from what that finds.
func (j *job) judge() {
	if j.performed != nil {
		j.judged, j.performed = *j.performed, nil
	} else {
		j.judged = j.verdict()
	}
	j.judged.Usage = j.usage
	j.step(stepOutcome, string(j.judged.Outcome)+": "+j.judged.Reply)
}

func (j *job) verdict() Result {
	ctx := context.WithoutCancel(j.ctx)
	if j.agent.life.Err() != nil { // the shut-offs of a clean stop must not wait for a silent device
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, checkpointWait)
		defer cancel()
	}
	j.awaitStops(ctx)
	v := j.agent.examine(ctx, j.task, j.Claims)
	var sentences []string
	if len(v.findings)+len(j.readings) > 0 {
		sentences = append(sentences, j.agent.report(j.task, v.findings))
	}
	cutShort := context.Cause(j.ctx)
	if j.phase == concluded {
		cutShort = nil
	}
	outcome := ending{
		found: j.outcomeOf(v.findings), asks: j.phase == asking, cutShort: cutShort,
		refuted: len(v.refuted) > 0, rejected: j.Rejected > 0, goesOn: j.goesOn, incomplete: j.incomplete,
		orders: j.orders(), onlyReads: j.OnlyReads, didDeeds: j.didDeeds(), consulted: len(j.Records) > 0,
	}.outcome()
	result := j.result(outcome, strings.Join(slices.Concat(sentences, j.remarks(v, cutShort)), " "))
	result.Comment, result.Records = j.Words, j.Records
	if j.phase == asking {
		j.ask.Conversation = cmp.Or(j.ask.Conversation, j.id)
		result.Question, result.Conversation = j.Words, j.ask.Conversation
	}
	if errors.As(cutShort, &modelError{}) {
		result.ModelError = cutShort.Error()
	}
	return result
}

// orders reports whether the sentence wants more than to be told something. A standing order may rightly find nothing to do.
func (j *job) orders() bool {
	return j.engine == Model && !j.OnlyReads && (!grammar.Looks(j.ask.Text) || (j.Orders && j.ask.Instruction == ""))
}

// didDeeds does not let an alert stand in for an order to a device.
func (j *job) didDeeds() bool {
	alertWillDo := j.ask.Instruction != "" || (!j.Orders && grammar.WantsAlert(j.ask.Text))
	return slices.ContainsFunc(j.Deeds, func(deed string) bool { return deed != alertWentOut || alertWillDo })
}

// remarks are the sentences of a reply that are not about one device's state. None holds a model's words.
func (j *job) remarks(v verdict, cutShort error) []string {
	voice, sentences := j.agent.voice(j.task, grammar.Detect(j.ask.Text)), slices.Clone(j.Deeds)
	add := func(applies bool, reply string, parts ...string) {
		if applies {
			sentences = append(sentences, voice.Sentences(voice.Say(reply, parts...)))
		}
	}
	moved := len(j.Deeds) > 0 || slices.ContainsFunc(j.writes, func(r devices.Receipt) bool { return r.Sent || r.Outcome == devices.Pending })
	add(!moved && !j.paused() && (!j.OnlyReads || len(j.readings)+len(j.Records) == 0), "nothing")
	add(!moved && len(j.Records) > 0, "model_records", strings.Join(j.toolsConsulted(), voice.Say("comma", "", "")))
	var names []string
	for _, r := range v.refuted {
		name := voice.Name(r.status.Device)
		if r.status.Kind == "" {
			name = voice.Say("no_such_device")
		}
		names = append(names, name)
	}
	add(len(names) > 0, "refuted", strings.Join(slices.Compact(names), voice.Say("comma", "", "")))
	add(j.Rejected > 0 && !j.paused(), "model_rejected")
	add(j.incomplete && j.engine == Model, "model_incomplete")
	add(j.incomplete && j.engine != Model, "incomplete")
	add(len(j.Events) > 0, "stepped_in", strings.Join(j.Events[:min(len(j.Events), 3)], " "))
	add(j.phase == asking, "model_asks")
	add(j.Limit != "" && j.phase == concluded, "model_limit", voice.Aside(j.Limit))
	add(cutShort != nil, "ended_early", voice.Aside(fmt.Sprint(cutShort)))
	return sentences
}

// awaitStops lets the emergency stop or a safety rule finish with the task's devices, so that the reply is not out of date at once.
func (j *job) awaitStops(ctx context.Context) {
	if len(j.Events) == 0 && !errors.Is(context.Cause(j.ctx), errHalted) {
		return
	}
	for began := time.Now(); ctx.Err() == nil && time.Since(began) < settleWait; time.Sleep(settleWait / 100) {
		house := j.house()
		if !slices.ContainsFunc(j.writes, func(r devices.Receipt) bool { return len(house[r.Device].Wanted) > 0 }) {
			return
		}
	}
}

// touched lists the devices that the task wrote or read.
func (j *job) touched() []string {
	ids := idsOf(j.readings)
	for _, r := range j.writes {
		ids = append(ids, r.Device)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}
