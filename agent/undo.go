package agent

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"readback/agent/internal/grammar"
	"readback/agent/internal/reply"
	"readback/devices"
)

// undoReach is how many of the caller's receipts an undo looks through.
const undoReach = 1000

// Undo takes back the caller's last write or sentence, unless that is irreversible. Each call goes one further back.
func (a *Agent) Undo(ctx context.Context, c devices.Caller) (Result, error) {
	t, err := a.newTask(c, Ask{Text: "undo"})
	if err != nil {
		return Result{}, err
	}
	result := a.concludeUndo(ctx, t)
	a.keep(t, result)
	return result, nil
}

func (a *Agent) concludeUndo(ctx context.Context, t *task) Result {
	v := a.voice(t, grammar.Detect(t.ask.Text))
	said, refusal := a.undo(ctx, t)
	if refusal != "" {
		return t.result(Declined, refusal)
	}
	findings := a.gate(ctx, t)
	outcome := t.outcomeOf(findings)
	if len(findings) == 0 {
		outcome = t.deedOutcome()
	}
	return t.result(outcome, v.Sentences(append(said, v.Findings(findings)...)...))
}

// saying is all that one sentence or one write left behind.
type saying struct {
	// key is its task, or else its write. Both are ULIDs, which sort by time.
	key string
	// writes are newest first.
	writes []devices.Receipt
	// waiting are the writes that a person has yet to decide.
	waiting []devices.Receipt
	later   []Appointment
	deed    *deed
}

// lastSaying finds the caller's latest saying that no undo has taken back. Its key is empty if there is none.
func (a *Agent) lastSaying(ctx context.Context, t *task) (last saying, err error) {
	recent, err := a.house.Recent(ctx, t.caller, undoReach)
	if err != nil {
		return last, err
	}
	page, err := a.undone.read(t.caller)
	if err != nil {
		return last, err
	}
	for _, r := range recent {
		moved := (r.Sent || r.Outcome == devices.Verified) && !page.spent(r)
		switch key := cmp.Or(r.Task, r.ID); {
		case last.key != "" && key != last.key:
		case moved:
			last.key, last.writes = key, append(last.writes, r)
		case r.Outcome == devices.AwaitingApproval:
			last.key, last.waiting = key, append(last.waiting, r)
		}
	}
	if len(recent) == undoReach && len(last.writes) > 1 && last.key == recent[undoReach-1].Task {
		return last, errors.New("its beginning is out of reach")
	}
	takes := func(key string) bool {
		if key > last.key {
			last = saying{key: key}
		}
		return key == last.key
	}
	for _, appointment := range a.ownAgenda(t) {
		if takes(cmp.Or(appointment.Task, appointment.ID)) {
			last.later = append(last.later, appointment)
		}
	}
	for _, d := range page.Deeds {
		if takes(d.Task) {
			last.deed = &d
		}
	}
	return last, nil
}

// undo takes back the last saying, all or nothing. It adds the restoring writes to the task, and says what else it did.
func (a *Agent) undo(ctx context.Context, t *task) (said []string, refusal string) {
	v := a.voice(t, grammar.Detect(t.ask.Text))
	last, err := a.lastSaying(ctx, t)
	switch {
	case err != nil:
		return nil, v.Say("undo_history")
	case last.key == "":
		return nil, v.Say("undo_nothing")
	}
	requests, refusal := a.restoring(t, v, last.writes)
	if refusal != "" {
		return nil, refusal
	}
	said, refusal = a.takeBack(ctx, t, v, last)
	if refusal != "" {
		return nil, refusal
	}
	receipts := a.write(ctx, t, requests)
	if t.caller.Mode != devices.ModePlan {
		// What could not be restored stays the last thing, so that the next undo tries again.
		if slices.ContainsFunc(receipts, func(r devices.Receipt) bool { return !r.Settled() && r.Outcome != devices.AwaitingApproval }) {
			last.writes = nil
		}
		a.undone.spend(t.caller, last.writes, receipts)
	}
	if len(said)+len(requests) == 0 {
		return nil, v.Say("undo_nothing")
	}
	return said, ""
}

// withdraw takes back writes that wait for approval. A person may have been quicker.
func (a *Agent) withdraw(ctx context.Context, t *task, v reply.Voice, waiting []devices.Receipt) (said []string) {
	now, cancel := context.WithCancel(ctx)
	cancel() // Wait then tells how a write stands
	for _, r := range waiting {
		s, _ := findDevice(a.house.Devices(t.caller), r.Device) // one that is gone has no name
		if t.caller.Mode == devices.ModePlan {
			said = append(said, v.Say("would_withdraw", v.Name(s.Device)))
			continue
		}
		a.house.Withdraw(t.caller, r.ID)
		if after, err := a.house.Wait(now, t.caller, r.ID); err != nil || after.Outcome != devices.Denied {
			said = append(said, v.Say("not_withdrawn", v.Name(s.Device)))
			continue
		}
		said, t.replanned = append(said, v.Say("withdrawn", v.Name(s.Device))), true
	}
	return said
}

// takeBack calls off what a saying left for later or for a person to decide, and lifts its hold.
func (a *Agent) takeBack(ctx context.Context, t *task, v reply.Voice, last saying) (said []string, refusal string) {
	said, err := a.callOff(t, v, last.later)
	said = append(a.withdraw(ctx, t, v, last.waiting), said...)
	switch {
	case err != nil:
		return nil, v.Sentences(append(said, v.Trouble(err))...)
	case last.deed == nil:
		return said, ""
	case t.caller.Mode == devices.ModePlan:
		return []string{v.Say("would_only")}, ""
	}
	t.replanned = true
	a.undone.dropDeed(t.caller, last.deed.Task)
	if last.deed.Hold == "" || a.opts.Records == nil || a.opts.Records.Release(t.caller, last.deed.Hold) != nil {
		return nil, v.Say("undo_final")
	}
	return []string{v.Say("hold_lifted")}, ""
}

// restoring makes the requests that put back what the writes changed, or says why there are none.
func (a *Agent) restoring(t *task, v reply.Voice, last []devices.Receipt) (requests []devices.Request, refusal string) {
	for _, s := range a.house.Devices(t.caller) {
		writes := slices.DeleteFunc(slices.Clone(last), func(r devices.Receipt) bool { return r.Device != s.ID })
		if len(writes) == 0 {
			continue
		}
		if s.Risk != devices.Reversible {
			return nil, v.Say("undo_irreversible", v.Name(s.Device))
		}
		set, known := earlierValues(s.Device, writes)
		if !known {
			return nil, v.Say("undo_unknown", v.Name(s.Device))
		}
		if len(set) > 0 {
			requests = append(requests, devices.Request{Device: s.ID, Set: set})
		}
	}
	return requests, ""
}

// earlierValues returns what the written properties verifiably were before the first of the writes.
func earlierValues(d devices.Device, writes []devices.Receipt) (set devices.State, known bool) {
	before := writes[len(writes)-1].Before
	if running, tells := d.Running(before); tells && !running {
		return d.Off(), true // a level could only be put back by switching it on
	}
	set = devices.State{}
	for _, r := range writes {
		target, _ := d.Target(r.Set) // an action has none
		for name := range target {
			// A lamp shows either a colour or a white, and reports the one that it shows.
			if name == devices.Color && before[name].IsZero() {
				name = devices.ColorTemp
			} else if name == devices.ColorTemp && before[name].IsZero() {
				name = devices.Color
			}
			if set[name] = before[name]; before[name].IsZero() {
				return nil, false
			}
		}
	}
	if !set[devices.ColorTemp].IsZero() {
		delete(set, devices.Color)
	}
	return set, true
}
