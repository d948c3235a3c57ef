package agent

import (
	"context"
	"maps"
	"slices"

	"readback/devices"
)

// standing is what the finish gate found of one write.
type standing int

const (
	// holds means that it was verified, and a fresh read still agrees.
	holds standing = iota
	// undone means that it was verified, and the device has changed since.
	undone
	// unconfirmed means that it was verified, and the device has since fallen silent.
	unconfirmed
	// unverified means that the receipt's own outcome says what went wrong, or what it waits for.
	unverified
	// already means that a quiet device last said that it was so, and has said nothing else since.
	already
)

// finding is one write as the gate found it.
type finding struct {
	receipt  devices.Receipt
	status   devices.Status
	standing standing
}

// gate reads again every device that the task wrote, and judges the writes that no later one replaced.
func (a *Agent) gate(ctx context.Context, t *task) []finding {
	statuses, verified := byID(a.house.Devices(t.caller)), map[string]bool{}
	for _, r := range t.writes {
		if r.Outcome == devices.Verified {
			verified[r.Device] = true
		}
	}
	maps.Copy(statuses, byID(a.readAll(ctx, t.caller, slices.Sorted(maps.Keys(verified)))))
	now, _ := a.house.Now()
	var findings []finding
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
		f := finding{receipt: r, status: s}
		switch ranItsTime := r.For != 0 && !r.Until.IsZero() && !now.Before(r.Until); {
		case r.Already && (ranItsTime || s.Matches(target, s.State)):
			f.standing = already
		case r.Outcome != devices.Verified:
			f.standing = unverified
		case r.Action == devices.Dispense || ranItsTime:
		case !proves(s):
			f.standing = unconfirmed
		case s.Moving || !s.Matches(target, s.State):
			f.standing = undone
		}
		findings = append(findings, f)
	}
	slices.Reverse(findings)
	return findings
}

// outcomeOf is Done only if every write holds.
func (t *task) outcomeOf(findings []finding) Outcome {
	count := map[Outcome]int{}
	for _, f := range findings {
		switch outcome := f.receipt.Outcome; {
		case f.standing == holds || f.standing == already:
			count[Done]++
		case outcome == devices.AwaitingApproval:
			count[AwaitingApproval]++
		case outcome == devices.Planned:
			count[Planned]++
		case outcome != devices.Unknown || !t.excused[f.receipt.Device]:
			count[Failed]++
		}
	}
	switch {
	case len(findings) == 0 && slices.ContainsFunc(t.readings, proves):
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

func (t *task) result(outcome Outcome, reply string) Result {
	return Result{ID: t.id, Outcome: outcome, Reply: reply, Writes: append([]devices.Receipt{}, t.writes...), Readings: t.provenReadings()}
}

func (t *task) provenReadings() []Reading {
	readings := []Reading{}
	for _, s := range t.readings {
		if proves(s) {
			readings = append(readings, Reading{s.ID, s.State, s.Evidence})
		}
	}
	return readings
}
