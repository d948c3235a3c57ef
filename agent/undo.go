package agent

import (
	"context"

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
	if refusal := a.undo(ctx, t); refusal != "" {
		return t.result(Declined, refusal), nil
	}
	return a.conclude(ctx, t), nil
}

// undo adds the restoring writes to the task, or says why it makes none.
func (a *Agent) undo(ctx context.Context, t *task) (refusal string) {
	recent, err := a.house.Recent(ctx, t.caller, undoReach)
	if err != nil {
		return "I cannot read the history, so I changed nothing."
	}
	house := map[string]devices.Device{}
	for _, s := range a.house.Devices(t.caller) {
		house[s.ID] = s.Device
	}
	var requests []devices.Request
	var last *devices.Receipt
	for _, r := range recent {
		if !r.Sent || (last != nil && (last.Task == "" || r.Task != last.Task)) {
			continue
		}
		last = &r
		d := house[r.Device]
		if d.Risk != devices.Reversible {
			return d.Name + " is irreversible, so there is no undo. Say what you want it to do."
		}
		set := devices.State{}
		target, _ := d.Target(r.Set)
		for name := range target {
			if !r.Before[name].IsZero() {
				set[name] = r.Before[name]
			}
		}
		if running, known := d.Running(set); known && !running {
			set = d.Off()
		}
		if len(set) > 0 {
			requests = append(requests, devices.Request{Device: d.ID, Set: set})
		}
	}
	if len(requests) == 0 {
		return "There is nothing to undo."
	}
	a.write(ctx, t, requests)
	return ""
}
