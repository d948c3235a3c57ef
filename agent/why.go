package agent

import (
	"context"
	"slices"

	"readback/agent/internal/calendar"
	"readback/agent/internal/grammar"
	"readback/devices"
)

// whyReach is how many of a device's writes are searched for a reason.
const whyReach = 50

// whyNot gives the reasons that are on record, and no guess.
func (q *inquiry) whyNot(ctx context.Context) (Outcome, []string) {
	if len(q.Devices) == 0 && q.Name == "" {
		return q.whyNotThat(ctx)
	}
	period, ok := q.period()
	if !ok {
		return q.declines("no_period")
	}
	if q.When == nil {
		period.From = period.To.AddDate(0, 0, -1)
	}
	v := q.voice
	reasons := q.routineReasons(period)
	for _, d := range q.Devices {
		history, err := q.house.History(ctx, q.task.caller, d.ID, whyReach)
		if err != nil {
			return Failed, []string{v.Say("no_history")}
		}
		at := slices.IndexFunc(history, func(r devices.Receipt) bool { return period.Has(r.Time) && !r.DryRun && !r.Settled() })
		if at >= 0 {
			reasons = append(reasons, v.Say("last_try", v.Time(history[at].Time), v.Receipt(history[at])))
		}
	}
	if len(q.Devices) == 0 && len(reasons) == 0 {
		return q.declines("no_reason")
	}
	lines, err := q.timelines(ctx, deviceIDs(q.Devices), period.From)
	if err != nil {
		return Failed, []string{v.Say("no_history")}
	}
	if reasons = append(reasons, q.missed(lines, period)...); len(reasons) > 0 {
		return Answered, v.Capped(reasons)
	}
	for _, t := range lines {
		if spells := t.within(period, false, v.Now); len(spells) > 0 {
			reasons = append(reasons, q.wordSpell(t, spells[len(spells)-1]))
		}
	}
	holds, _ := q.holds()
	return Answered, slices.Concat([]string{v.Say("no_reason")}, reasons, holds, q.gaps(lines, period))
}

// missed tells of the schedules whose time in a period fell into a gap of the record.
func (q *inquiry) missed(lines []timeline, period calendar.Period) (reasons []string) {
	v := q.voice
	for _, t := range lines {
		for _, gap := range t.gapsIn(period, v.Now) {
			for _, e := range q.appointments(gap.From) {
				if gap.Has(e.Next) && period.Has(e.Next) && e.LastRun.Before(e.Next) {
					reasons = append(reasons, v.Say("missed", e.Name, v.Time(e.Next), v.Time(gap.From), v.Time(gap.To)))
				}
			}
		}
	}
	slices.Sort(reasons)
	return slices.Compact(reasons)
}

// routineReasons tells of the runs in a period that were skipped, or did not end well.
func (q *inquiry) routineReasons(period calendar.Period) (reasons []string) {
	v := q.voice
	for _, e := range q.appointments(v.Now) {
		if at := slices.IndexFunc(e.Skipped, period.Has); at >= 0 {
			reasons = append(reasons, v.Say("was_skipped", e.Name, v.Time(e.Skipped[at])))
		}
		if !period.Has(e.LastRun) || e.Last.Outcome == Done {
			continue
		}
		switch {
		case e.Last.Say != "" && grammar.Detect(e.Last.Say) == v.Language:
			reasons = append(reasons, v.Say("last_try", v.Time(e.LastRun), e.Last.Say))
		case e.Last.Outcome == Declined:
			reasons = append(reasons, v.Say("guarded", e.Name, v.Time(e.LastRun)))
		default:
			reasons = append(reasons, v.Say("unfinished", e.Name, v.Time(e.LastRun)))
		}
	}
	return slices.Compact(reasons)
}

// whyNotThat explains the caller's last sentence or write.
func (q *inquiry) whyNotThat(ctx context.Context) (Outcome, []string) {
	v, c := q.voice, q.task.caller
	recent, err := q.house.Recent(ctx, c, undoReach)
	if err != nil {
		return Failed, []string{v.Say("no_history")}
	}
	tasks, _ := q.Tasks(c, whyReach) // the receipts still tell
	tasks = slices.DeleteFunc(tasks, func(t Task) bool { return t.By != c.Name || t.Outcome == Answered })
	if len(tasks) > 0 && len(tasks[0].Writes) == 0 && (len(recent) == 0 || tasks[0].ID > recent[0].ID) {
		return Answered, []string{v.Say("last_said", tasks[0].Text, tasks[0].Reply)}
	}
	if len(recent) == 0 {
		return q.declines("no_reason")
	}
	var reasons []string
	for i, r := range recent {
		if same := i == 0 || (r.Task != "" && r.Task == recent[0].Task); same && !r.Settled() {
			reasons = append(reasons, v.Receipt(r))
		}
	}
	if len(reasons) == 0 {
		return Answered, append([]string{v.Say("it_worked", v.Time(recent[0].Time))}, v.Readings(q.read(ctx, q.task, []string{recent[0].Device}), "")...)
	}
	return Answered, v.Capped(reasons)
}
