package agent

import (
	"context"
	"maps"
	"slices"

	"readback/agent/internal/evidence"
	"readback/agent/internal/grammar"
	"readback/devices"
)

// gate reads again every device that the task wrote, and judges the writes that no later one replaced.
func (a *Agent) gate(ctx context.Context, t *task) []evidence.Finding {
	statuses, verified := byID(a.house.Devices(t.caller)), map[string]bool{}
	for _, r := range t.writes {
		if r.Outcome == devices.Verified {
			verified[r.Device] = true
		}
	}
	maps.Copy(statuses, byID(a.readAll(ctx, t.caller, slices.Sorted(maps.Keys(verified)))))
	now, _ := a.house.Now()
	var findings []evidence.Finding
	replaced := map[string]devices.State{}
	for _, r := range slices.Backward(t.writes) {
		s := statuses[r.Device]
		target, _ := s.Target(r.Set) // an action has none
		later := replaced[r.Device]
		maps.DeleteFunc(target, func(name devices.Property, _ devices.Value) bool { return !later[name].IsZero() })
		if len(target) == 0 && r.Action == "" && later != nil {
			continue
		}
		if r.Sent || r.Outcome != devices.Denied {
			replaced[r.Device] = later.With(target)
		}
		f := evidence.Finding{Receipt: r, Status: s, Excused: t.excused[r.Device]}
		switch ranItsTime := r.For != 0 && !r.Until.IsZero() && !now.Before(r.Until); {
		case r.Already && (ranItsTime || s.Matches(target, s.State)):
			f.Standing = evidence.Already
		case r.Outcome != devices.Verified:
			f.Standing = evidence.Unverified
		case r.Action == devices.Dispense || ranItsTime:
		case !evidence.Proves(s):
			f.Standing = evidence.Unconfirmed
		case s.Moving || !s.Matches(target, s.State):
			f.Standing = evidence.Undone
		}
		findings = append(findings, f)
	}
	slices.Reverse(findings)
	return findings
}

// outcomeOf is Done only if every write holds.
func (t *task) outcomeOf(findings []evidence.Finding) Outcome {
	count := map[Outcome]int{}
	for _, f := range findings {
		switch outcome := f.Receipt.Outcome; {
		case f.Standing == evidence.Holds || f.Standing == evidence.Already:
			count[Done]++
		case outcome == devices.AwaitingApproval:
			count[AwaitingApproval]++
		case outcome == devices.Planned:
			count[Planned]++
		case outcome != devices.Unknown || !t.excused[f.Receipt.Device]:
			count[Failed]++
		}
	}
	switch {
	case len(findings) == 0 && slices.ContainsFunc(t.readings, answers):
		return Answered
	case len(findings) == 0 && len(t.readings) == 0:
		return Declined
	case count[AwaitingApproval] > 0:
		return AwaitingApproval
	case count[Planned] > 0:
		return Planned
	case count[Done] == 0:
		return Failed
	case count[Failed] > 0:
		return Partial
	}
	return Done
}

// answers reports whether a reading tells what was asked. Of a button there is nothing more to tell.
func answers(s devices.Status) bool { return evidence.Proves(s) || s.Kind == devices.Button }

func (t *task) result(outcome Outcome, reply string) Result {
	return Result{ID: t.id, Outcome: outcome, Answer: t.answer, Reply: reply, Writes: append([]devices.Receipt{}, t.writes...), Readings: t.provenReadings()}
}

func (t *task) provenReadings() []Reading {
	readings := []Reading{}
	for _, s := range t.readings {
		if evidence.Proves(s) {
			readings = append(readings, Reading{s.ID, s.State, s.Evidence})
		}
	}
	return readings
}

func (a *Agent) report(t *task, findings []evidence.Finding) string {
	return a.voice(t, grammar.Detect(t.ask.Text)).Report(findings, t.readings)
}
