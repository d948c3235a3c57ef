package agent

import (
	"context"
	"slices"

	"readback/agent/internal/grammar"
	"readback/agent/internal/reply"
	"readback/devices"
)

// undoReach is how many of the caller's receipts an undo looks through.
const undoReach = 1000

// Undo restores what the caller's last write or task changed, unless that is irreversible.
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
	if refusal := a.undo(ctx, t); refusal != "" {
		return t.result(Declined, refusal)
	}
	findings := a.gate(ctx, t)
	return t.result(t.outcomeOf(findings), t.reply(findings))
}

// undo adds the restoring writes to the task, or says why it makes none. It restores all or nothing.
func (a *Agent) undo(ctx context.Context, t *task) (refusal string) {
	v := reply.Voice{Language: grammar.Detect(t.ask.Text)}
	recent, err := a.house.Recent(ctx, t.caller, undoReach)
	if err != nil {
		return v.Say("undo_history")
	}
	last := lastChange(recent)
	if len(recent) == undoReach && len(last) > 1 && last[0].Task == recent[undoReach-1].Task {
		return v.Say("undo_history") // its beginning is out of reach
	}
	var requests []devices.Request
	for _, s := range a.house.Devices(t.caller) {
		writes := slices.DeleteFunc(slices.Clone(last), func(r devices.Receipt) bool { return r.Device != s.ID })
		if len(writes) == 0 {
			continue
		}
		if s.Risk != devices.Reversible {
			return v.Say("undo_irreversible", v.Name(s.Device))
		}
		set, known := earlierValues(s.Device, writes)
		if !known {
			return v.Say("undo_unknown", v.Name(s.Device))
		}
		if len(set) > 0 {
			requests = append(requests, devices.Request{Device: s.ID, Set: set})
		}
	}
	if len(requests) == 0 {
		return v.Say("undo_nothing")
	}
	a.write(ctx, t, requests)
	return ""
}

// lastChange returns the latest receipt that sent something, and the others of its task, newest first.
func lastChange(recent []devices.Receipt) (last []devices.Receipt) {
	for _, r := range recent {
		moved := r.Sent || r.Outcome == devices.Verified
		if moved && (last == nil || (r.Task != "" && r.Task == last[0].Task)) {
			last = append(last, r)
		}
	}
	return last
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
