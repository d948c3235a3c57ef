package automation

import (
	"context"
	"fmt"
	"slices"
	"time"

	"readback/internal/automation/routine"
)

const (
	// onTime is how late a running gateway may notice that a schedule is due.
	onTime = time.Minute
	// keptRuns is how many days the clock may be set back without repeating a run.
	keptRuns = 32
	// lookBack bounds the count of missed runs after a clock that began in 1970.
	lookBack = 366 * 24 * time.Hour
)

// keepSchedule fires a schedule that is due. Each due time is dealt with once, however the clock jumps.
func (w *watcher) keepSchedule(ctx context.Context, t routine.Trigger, now time.Time) {
	key, remembered := t.String(), w.recall(t)
	if remembered.Checked.IsZero() || remembered.Checked.After(now) || w.since.After(now) {
		if remembered.Checked.IsZero() && !w.since.IsZero() && w.since.Before(now) {
			now = w.since // a schedule counts from when it was first read
		}
		w.note(t, func(m *triggerMemory) { m.Checked = now })
		if delete(w.next, key); w.since.After(now) {
			w.since = now
		}
		return
	}
	next, known := w.next[key]
	if !known {
		next = t.Next(remembered.Checked)
		w.next[key] = next
	}
	if next.IsZero() || now.Before(next) {
		return
	}
	delete(w.next, key)
	earliest := now.Add(-lookBack)
	if t.Every != 0 {
		earliest = now.Add(-max(onTime, t.Grace.Std())) // the next is never far, so those that were missed are no news
	}
	if next.Before(earliest) {
		next = t.Next(earliest)
	}
	var due []time.Time
	for ; !next.IsZero() && !next.After(now); next = t.Next(next) {
		if !slices.ContainsFunc(slices.Concat(remembered.Ran, remembered.Skipped), next.Equal) {
			due = append(due, next)
		}
	}
	if len(due) == 0 || remembered.Off {
		w.note(t, func(m *triggerMemory) { m.Checked = now })
		return
	}
	w.catchUp(ctx, t, due, now)
}

// catchUp runs for the latest due time if that is recent enough, and reports the others.
func (w *watcher) catchUp(ctx context.Context, t routine.Trigger, due []time.Time, now time.Time) {
	latest := due[len(due)-1]
	late := now.Sub(latest)
	punctual := late <= onTime && !w.since.IsZero() && !latest.Before(w.since)
	runs := punctual || late <= t.Grace.Std()
	// This is on record before the run begins, so a run that began is never made up.
	w.note(t, func(m *triggerMemory) {
		if m.Checked = now; runs {
			m.Ran = append(m.Ran[max(len(m.Ran)-keptRuns+1, 0):], latest)
		}
	})
	if t.Every == 0 && (!punctual || len(due) > 1) {
		missed := fmt.Sprintf("its run of %s", latest.Format("Mon 2 Jan 15:04"))
		if len(due) > 1 {
			missed = fmt.Sprintf("%d runs, the last of %s,", len(due), latest.Format("Mon 2 Jan 15:04"))
		}
		verdict, plainly := "Nothing is made up.", w.m.say("I have not made it up.", "没有补做。")
		if runs {
			verdict, plainly = fmt.Sprintf("It runs once now, %s late.", span(late)), w.m.say("It runs once now.", "现在补做一次。")
		}
		w.m.announce(fmt.Sprintf("%s missed %s while the gateway was down or its clock was wrong. %s", w.id, missed, verdict),
			w.m.say("{1} was due {2}, while I was down or my clock was wrong. {3}", "{1}原定{2}运行，当时网关停机或时钟不准。{3}", w.name(), w.m.speaker(gateway).Time(latest), plainly))
	}
	if runs {
		w.fire(ctx, firing{trigger: t, timed: true})
	}
}
