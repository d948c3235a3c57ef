package ledger

import (
	"time"

	"readback/reconcile/internal/steady"
	"readback/safety"
)

const longestRetryGap = 30 * time.Second

// Phase is where a run stands.
type Phase int

// The phases.
const (
	// Idle has no run.
	Idle Phase = iota
	// Reserved is admitted and counts against the limits, but nothing has been sent.
	Reserved
	// Running has been sent, or seen.
	Running
	// Resumed is from before a restart, and has not been seen since.
	Resumed
	// Owed should end, and its end has not been verified.
	Owed
)

type run struct {
	phase Phase
	// before is the phase that Owed interrupted. Sends and sightings go on updating it.
	before Phase
	// since is zero if the device was never known to run, and until for a run without a time limit.
	since, until steady.Instant
	// asked is true if until is the caller's own "for", and not a limit.
	asked bool
	// commanded is true if the gateway's own start began it.
	commanded bool
	// forZones is true for a pump that its zones started, and supplied for a zone whose pump has started.
	forZones, supplied bool
	// excused is the time after until in which the gateway was away, and takes the timer's word that the run was over.
	excused time.Duration
	timer   Timer
	// trialEnds is when a timer that is being tried should end the run, or zero.
	trialEnds steady.Instant
	synced    bool

	// The rest belongs to Owed. Postponed counts every try, and tries those that were not wasted.
	reason           string
	tries, postponed int
	nextTry          steady.Instant
}

// progress is how far the run has come, whether or not its end is owed.
func (r *run) progress() *Phase {
	if r.phase == Owed {
		return &r.before
	}
	return &r.phase
}

// Phase is where the run stands.
func (l *Ledger) Phase() Phase { return l.run.phase }

// Idle reports whether there is no run.
func (l *Ledger) Idle() bool { return l.run.phase == Idle }

// Owed reports whether a shut-off is owed.
func (l *Ledger) Owed() bool { return l.run.phase == Owed }

// Wanted reports whether there is a run that is meant to go on.
func (l *Ledger) Wanted() bool { return !l.Idle() && !l.Owed() }

// Live reports whether the device has been told to run or seen running, even if its end is owed.
func (l *Ledger) Live() bool {
	progress := *l.run.progress()
	return progress == Running || progress == Resumed
}

// Since is when the run began.
func (l *Ledger) Since() steady.Instant { return l.run.since }

// Until is when the run must end. It is zero without a time limit.
func (l *Ledger) Until() steady.Instant { return l.run.until }

// Timed reports whether there is a run with a time limit.
func (l *Ledger) Timed() bool { return !l.run.until.IsZero() }

// Asked reports whether the run ends at its caller's own "for", and not at a limit.
func (l *Ledger) Asked() bool { return l.run.asked }

// Commanded reports whether the gateway's own start began the run.
func (l *Ledger) Commanded() bool { return l.run.commanded }

// ForZones reports whether this is a pump that its zones started.
func (l *Ledger) ForZones() bool { return l.run.forZones }

// Supplied reports whether this is a zone whose pump has started.
func (l *Ledger) Supplied() bool { return l.run.supplied }

// SetSupplied notes that the zone's pump runs.
func (l *Ledger) SetSupplied() { l.run.supplied = !l.Idle() }

// Overran reports whether the run has passed its end, or maxOn, by more than grace.
func (l *Ledger) Overran(now steady.Instant, maxOn, grace time.Duration) bool {
	pastEnd := l.Timed() && now.Sub(l.run.until) >= grace
	pastLimit := maxOn > 0 && !l.run.since.IsZero() && now.Sub(l.run.since) > maxOn+grace
	return l.Live() && (pastEnd || pastLimit)
}

// Begin records a run that someone else has started.
func (l *Ledger) Begin(now steady.Instant) { l.begin(Running, now) }

func (l *Ledger) begin(phase Phase, now steady.Instant) {
	l.run = run{phase: phase}
	l.beginCounting(now)
}

// beginCounting makes the run count against the limits. Nothing else gives it a beginning.
func (l *Ledger) beginCounting(now steady.Instant) {
	l.run.since = now
	if l.keep.Uses > 0 && l.openUse() == nil {
		l.uses = append(l.uses, safety.Use{From: now.Time()})
	}
	l.changed()
}

// Sent notes that a start has gone out.
func (l *Ledger) Sent() {
	if !l.Idle() && !l.Live() {
		*l.run.progress() = Running
	}
}

// SeenRunning notes the device's word that it is on. The outage is the timeline's.
func (l *Ledger) SeenRunning(now steady.Instant, outage steady.Outage) {
	if l.Idle() {
		return
	}
	if l.run.since.IsZero() {
		l.beginCounting(now)
	}
	progress := l.run.progress()
	l.ranThrough = l.ranThrough || *progress == Resumed
	*progress = Running
	l.chargeOutage(outage)
	if l.run.excused > 0 { // its timer has not ended it, whatever it promised
		l.run.excused = 0
		l.changed()
	}
}

// Limit holds the run to maxOn, whoever began it and whatever the config said then.
func (l *Ledger) Limit(maxOn time.Duration) {
	if maxOn <= 0 || l.run.since.IsZero() {
		return
	}
	if end := l.run.since.Add(maxOn); !l.Timed() || end.Before(l.run.until) {
		l.run.until, l.run.asked = end, false
		l.changed()
	}
}

// ExcuseAbsence leaves out of the budgets the time in which the gateway was away and the
// device's confirmed timer should have ended the run.
func (l *Ledger) ExcuseAbsence(away, now steady.Instant) {
	if l.run.timer.Armed && l.Timed() {
		l.run.excused += max(min(now.Sub(l.run.until), now.Sub(away)), 0)
		l.changed()
	}
}

// RequireShutoff makes the shut-off owed, also of a device that is not known to run. The first reason stands.
func (l *Ledger) RequireShutoff(reason string) {
	if l.Owed() {
		return
	}
	l.run.before, l.run.phase = l.run.phase, Owed
	l.run.reason, l.run.nextTry = reason, steady.Instant{}
	l.changed()
}

// Reason says why the shut-off is owed.
func (l *Ledger) Reason() string { return l.run.reason }

// ShutoffDue reports whether a shut-off is owed, and it is time to try.
func (l *Ledger) ShutoffDue(now steady.Instant) bool { return l.Owed() && !now.Before(l.run.nextTry) }

// Tries counts the failed tries at the shut-off.
func (l *Ledger) Tries() int { return l.run.tries }

// Postpone puts the next try off, for longer each time.
func (l *Ledger) Postpone(now steady.Instant, counts bool) {
	l.run.nextTry = now.Add(min(time.Second<<min(l.run.postponed, 5), longestRetryGap))
	l.run.postponed++
	if counts {
		l.run.tries++
	}
}

// RetryNow makes the next try due at once.
func (l *Ledger) RetryNow() { l.run.nextTry = steady.Instant{} }

// End closes the run. One that never began leaves no use and no stop behind.
func (l *Ledger) End(now steady.Instant) {
	use, ran := l.openUse(), l.Live() && !l.run.since.IsZero()
	switch {
	case use != nil && ran:
		use.To = now.Add(-l.run.excused).Time()
	case use != nil:
		l.uses = l.uses[:len(l.uses)-1]
	}
	if ran {
		l.lastStop = now // a device that rebooted may have run on, and must still get its rest
	}
	l.run = run{}
	l.meter.tailEnds = now.Add(meterTail)
	l.changed()
}

// NeedsSync reports true once, when the run gets an end to pursue. From then on it must survive a power cut.
func (l *Ledger) NeedsSync() bool {
	was := l.run.synced
	l.run.synced = l.Owed() || l.Timed()
	return l.run.synced && !was
}
