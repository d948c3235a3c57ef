package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"readback/devices"
	"readback/internal/plaintext"
)

// RunSummary is how a routine's run went, or where it stands.
type RunSummary struct {
	// ID is taken by get_write and verify.
	ID      string `json:"id"`
	Routine string `json:"routine"`
	// Outcome is scheduled while it runs, and declined if its guard did not hold.
	Outcome Outcome `json:"outcome"`
	Report  string  `json:"report,omitempty"`
	// Approval is the write that a person must decide.
	Approval string `json:"approval,omitempty"`
	// Readings stood against its guard, a wait or a write.
	Readings []Reading `json:"readings,omitempty"`
}

func summarize(run RoutineRun) *RunSummary {
	summary := &RunSummary{ID: run.ID, Routine: run.Routine, Outcome: run.Outcome, Report: run.Report, Readings: run.Readings}
	if at := slices.IndexFunc(run.Writes, func(r devices.Receipt) bool { return r.Outcome == devices.AwaitingApproval }); at >= 0 {
		summary.Approval = run.Writes[at].ID
	}
	return summary
}

func runState(run RoutineRun) string {
	return map[Outcome]string{
		Done: "complete", Partial: "only partly done", Failed: "not done", Declined: "not done, since it never began",
		Planned: "only planned", Scheduled: "still under way", AwaitingApproval: "waiting for a person",
	}[run.Outcome]
}

// takeRun adds a run that a tool began or ended to the task.
func (t *task) takeRun(run RoutineRun) (string, error) {
	t.run, t.details.Run, t.deed = &run, summarize(run), run.Say
	report := plaintext.Shorten(run.Report, maxExtensionText)
	if run.Cancelled {
		t.lookedUp = append(t.lookedUp, run.Writes...)
		return report, nil
	}
	t.writes = append(t.writes, run.Writes...)
	switch run.Outcome {
	case Done, Planned:
		return report, nil
	case Scheduled, AwaitingApproval:
		return report, ErrLater
	}
	// Its receipts alone may all be verified, as when a wait ran out.
	return report, errors.New(report)
}

func (a *Agent) runOf(ctx context.Context, t *task, id string) (RoutineRun, error) {
	if a.opts.Planner == nil {
		return RoutineRun{}, devices.ErrNotFound
	}
	return a.opts.Planner.RunOf(ctx, t.caller, id)
}

// getRun is get_write for an id that is no write's.
func (a *Agent) getRun(ctx context.Context, t *task, id string, noWrite error) (string, error) {
	run, err := a.runOf(ctx, t, id)
	if errors.Is(err, devices.ErrNotFound) {
		return "", noWrite
	} else if err != nil {
		return "", err
	}
	t.run, t.details.Run, t.lookedUp = &run, summarize(run), append(t.lookedUp, run.Writes...)
	return strings.TrimSpace(plaintext.Shorten(run.Report, maxExtensionText) + "\n" + a.pastLines(run.Writes)), nil
}

// runOutcome is verified only for a complete run whose every write is. A complete run without writes has none.
func runOutcome(run RoutineRun) devices.Outcome {
	unsettled := devices.Worst(slices.DeleteFunc(slices.Clone(run.Writes), devices.Receipt.Settled))
	switch {
	case run.Outcome == Done && len(run.Writes) == 0:
		return ""
	case run.Outcome == Done:
		return devices.Worst(run.Writes)
	case run.Outcome == Planned:
		return devices.Planned
	case run.Outcome == Declined:
		return devices.Denied
	case run.Outcome == Scheduled || run.Outcome == AwaitingApproval:
		return worstOf(unsettled, devices.Pending)
	case unsettled == devices.Failed || unsettled == devices.Unknown:
		return unsettled
	case run.Cancelled:
		return devices.Superseded
	case unsettled == devices.Denied:
		return unsettled
	}
	return devices.Failed
}

// runText is a run's result for an outside model.
func runText(run RoutineRun, outcome devices.Outcome, report string) string {
	var head string
	switch {
	case outcome == devices.Verified:
		head = "verified"
	case run.Outcome == Done:
		head = "ended, with no failure left"
	case run.Outcome == Scheduled || run.Outcome == AwaitingApproval:
		head = "NOT DONE YET"
	default:
		head = fmt.Sprintf("NOT DONE (%s)", outcome)
	}
	lines := []string{fmt.Sprintf("%s: the run %s is %s.", head, run.ID, runState(run)), report}
	for _, r := range run.Readings {
		lines = append(lines, fmt.Sprintf("Against it: %s read %s.", r.Device, stateText(r.State)))
	}
	if approval := summarize(run).Approval; approval != "" {
		lines = append(lines, "A person must approve write "+approval+". Do not ask again.")
	}
	if run.Outcome == Scheduled || run.Outcome == AwaitingApproval {
		lines = append(lines, fmt.Sprintf("Follow the run with %s for %s.", toolGetWrite, run.ID))
	}
	return strings.Join(lines, "\n")
}
