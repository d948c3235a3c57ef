package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"readback/agent/internal/evidence"
	"readback/devices"
)

// verify is the finish gate for a model whose loop is not ours.
func (a *Agent) verify(ctx context.Context, t *task, arguments json.RawMessage) (ToolResult, error) {
	in, err := decode[struct {
		Claims []claim
		Writes []string
	}](arguments)
	if err == nil {
		err = resolveClaims(a.house.Devices(t.caller), in.Claims)
	}
	if err != nil {
		return ToolResult{}, err
	}
	vague := slices.ContainsFunc(in.Claims, func(c claim) bool { return len(c.State) == 0 })
	if vague || len(in.Claims)+len(in.Writes) == 0 || len(in.Writes) > maxClaims {
		return ToolResult{}, errors.New(`give claims like [{"device":"lamp","state":{"on":false}}], or the ids of up to 200 writes or runs`)
	}
	runs, err := a.gather(ended(ctx), t, in.Writes)
	if err != nil {
		return ToolResult{}, err
	}
	v := a.examine(ctx, t, in.Claims)
	now, _ := a.house.Now()
	outcomes, objections := v.objections(t, now)
	result := ToolResult{Readings: t.provenReadings()}
	for _, run := range runs {
		if result.Run == nil || run.Outcome != Done {
			result.Run = summarize(run)
		}
		if run.Outcome != Done {
			outcomes = append(outcomes, runOutcome(run))
			objections = slices.Insert(objections, 0, fmt.Sprintf("the run %s of %s is %s", run.ID, run.Routine, runState(run)))
		}
	}
	result.Outcome, result.Text = worstOf(outcomes...), "verified: fresh readings bear out all of it."
	switch {
	case result.Outcome != devices.Verified:
		result.Text = "NOT VERIFIED. Do not report this as done.\n" + firstLines(objections)
	case len(in.Claims)+len(v.findings) == 0:
		result.Outcome, result.Text = "", "The run is complete. It wrote to no device, so there is nothing to read again."
	}
	for _, f := range v.findings {
		if result.Outcome == devices.Verified && timeIsUp(f.Receipt, now) {
			result.Text += fmt.Sprintf("\n%s %s is over: its time ended at %s.", f.Receipt.Device, f.Receipt.Request(), a.then(f.Receipt.Until))
		}
	}
	return result, nil
}

// gather adds the writes with some ids to the task, oldest first. A run's id, or one of its writes', stands for the whole run.
func (a *Agent) gather(ctx context.Context, t *task, ids []string) (runs []RoutineRun, err error) {
	receipts := map[string]devices.Receipt{}
	for _, id := range ids {
		if _, known := receipts[id]; known {
			continue
		}
		run, err := a.runOf(ctx, t, id)
		switch {
		case errors.Is(err, devices.ErrNotFound):
			receipts[id], err = a.house.Wait(ctx, t.caller, id)
		case err == nil:
			runs = append(runs, run)
			for _, r := range run.Writes {
				receipts[r.ID] = r
			}
		}
		if err != nil {
			return nil, err
		}
	}
	for _, id := range slices.Sorted(maps.Keys(receipts)) { // ids sort by time
		t.writes = append(t.writes, receipts[id])
	}
	return runs, nil
}

func timeIsUp(r devices.Receipt, now time.Time) bool {
	return r.For != 0 && !r.Until.IsZero() && !now.Before(r.Until)
}

// objections are the outcome of each write and false claim, and a line for each that falls short.
func (v verdict) objections(t *task, now time.Time) (outcomes []devices.Outcome, lines []string) {
	lines = v.mismatches(t)
	for _, f := range v.findings {
		running, wanted := f.Status.Running(f.Status.Wanted)
		switch r := f.Receipt; {
		case f.Standing == evidence.Undone:
			outcomes = append(outcomes, devices.Failed)
		case f.Standing == evidence.Unconfirmed:
			outcomes = append(outcomes, devices.Unknown)
		case f.Standing != evidence.Holds:
			outcomes, lines = append(outcomes, r.Outcome), append(lines, receiptLines([]devices.Receipt{r}))
		case timeIsUp(r, now) && wanted && !running:
			outcomes = append(outcomes, devices.Unknown)
			lines = append(lines, fmt.Sprintf("%s: the time of %s is up, and its shut-off is not confirmed", r.Device, r.Request()))
		}
	}
	for _, r := range v.refuted {
		if r.status.Kind != "" && !evidence.Proves(r.status) {
			outcomes = append(outcomes, devices.Unknown)
		} else {
			outcomes = append(outcomes, devices.Failed)
		}
	}
	return outcomes, lines
}
