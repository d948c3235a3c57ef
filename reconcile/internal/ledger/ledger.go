// Package ledger is what the safety limits remember of one actuator, across restarts: its run,
// its starts, what it has used of its budgets, and whether it is locked out.
//
// A run is a time in which the actuator is on, or may be. Only the methods named here move it:
//
//	Idle      -- Reserve ------------>  Reserved
//	Idle      -- Begin -------------->  Running    (someone else switched it on)
//	Reserved  -- Sent, SeenRunning -->  Running
//	a stored run -- Load ------------>  Resumed
//	Resumed   -- SeenRunning -------->  Running
//	any       -- RequireShutoff ----->  Owed
//	Owed      -- Reserve ------------>  the phase before   (only an essential or harmless device is admitted then)
//	any       -- End ---------------->  Idle
//
// Invariants: a run has at most one open use, the last. An owed run leaves its phase only by End or
// Reserve. Every change to what is stored calls OnChange.
package ledger

import (
	"slices"
	"time"

	"readback/reconcile/internal/steady"
	"readback/safety"
)

// longestRest is how long the last stop of an actuator that has left the config is kept for min_off.
const longestRest = 7 * 24 * time.Hour

// Ledger is not safe for concurrent use. The zero Ledger is idle and empty.
type Ledger struct {
	// OnChange, if set, is told that the ledger must be stored.
	OnChange func()

	run      run
	keep     Keep
	starts   []time.Time
	uses     []safety.Use
	lastStop steady.Instant
	// lateUntil is how long a start that was not verified may still land.
	lateUntil steady.Instant
	failures  int
	lockedOut bool
	inDoubt   bool
	// timerSet is true while the device may hold a timer of ours.
	timerSet bool
	// unanswered is true while a command may have landed on a device that cannot be asked, unreported.
	unanswered bool
	meter      meter
	// ranThrough is true if it was on before a restart and after, until its budgets have been charged for that.
	ranThrough bool
}

// Keep is how far back the limits look. What has a zero window is not recorded.
type Keep struct {
	Starts time.Duration `json:"starts,omitempty"`
	Uses   time.Duration `json:"uses,omitempty"`
}

func (l *Ledger) changed() {
	if l.OnChange != nil {
		l.OnChange()
	}
}

// Remember widens the windows. They never narrow, so a limit that is taken out and put back finds what was spent.
func (l *Ledger) Remember(keep Keep) {
	l.keep = Keep{max(l.keep.Starts, keep.Starts), max(l.keep.Uses, keep.Uses)}
}

// Unanswered reports whether a command may have landed without the device saying so.
func (l *Ledger) Unanswered() bool { return l.unanswered }

// SetUnanswered notes a command to a device that cannot be asked, or that it has spoken since.
func (l *Ledger) SetUnanswered(unanswered bool) {
	if l.unanswered != unanswered {
		l.unanswered = unanswered
		l.changed()
	}
}

// Blank reports whether nothing in the ledger could matter to an entry that reached the actuator again.
func (l *Ledger) Blank(now steady.Instant) bool {
	l.prune(now)
	latched := l.lockedOut || l.inDoubt || l.timerSet || l.unanswered
	resting := !l.lastStop.IsZero() && now.Sub(l.lastStop) < longestRest
	return l.Idle() && !latched && !resting && !l.MayStartLate(now) && len(l.starts)+len(l.uses) == 0
}

// Starts are the counted starts, oldest first.
func (l *Ledger) Starts() []time.Time { return l.starts }

// Uses are the runs and doses that budgets count, oldest first.
func (l *Ledger) Uses() []safety.Use { return l.uses }

// LastStop is when a run last ended.
func (l *Ledger) LastStop() steady.Instant { return l.lastStop }

// WatchForLateStart notes that a start which was not verified may land until then.
func (l *Ledger) WatchForLateStart(until steady.Instant) {
	l.lateUntil = until
	l.changed()
}

// MayStartLate reports whether a start that was not verified may still land.
func (l *Ledger) MayStartLate(now steady.Instant) bool { return now.Before(l.lateUntil) }

// CountFailure counts a start that was not verified, locks out at the limit, and returns the count.
func (l *Ledger) CountFailure(limit int) int {
	l.failures++
	l.lockedOut = l.lockedOut || l.failures >= limit
	l.changed()
	return l.failures
}

// ClearFailures ends a row of failures. A lockout stays.
func (l *Ledger) ClearFailures() {
	if l.failures > 0 {
		l.failures = 0
		l.changed()
	}
}

// LockedOut reports whether too many starts in a row were not verified.
func (l *Ledger) LockedOut() bool { return l.lockedOut }

// InDoubt reports whether the last pulse or dose is not known to have been verified.
func (l *Ledger) InDoubt() bool { return l.inDoubt }

// SetDoubt says whether the last pulse or dose is in doubt.
func (l *Ledger) SetDoubt(inDoubt bool) {
	if l.inDoubt != inDoubt {
		l.inDoubt = inDoubt
		l.changed()
	}
}

// Reset lifts the lockout and the doubt. An owed shut-off stays.
func (l *Ledger) Reset() {
	l.lockedOut, l.failures, l.inDoubt = false, 0, false
	l.changed()
}

func (l *Ledger) openUse() *safety.Use {
	if n := len(l.uses); n > 0 && l.uses[n-1].To.IsZero() {
		return &l.uses[n-1]
	}
	return nil
}

// ChargeMore lengthens the open use, if there is one.
func (l *Ledger) ChargeMore(d time.Duration) {
	if use := l.openUse(); use != nil {
		use.From = use.From.Add(-d)
		l.changed()
	}
}

// CreditOutage ages the history from before a reboot, whose length is now known.
func (l *Ledger) CreditOutage(outage steady.Outage) {
	if len(l.starts) == 0 && len(l.uses) == 0 && l.lastStop.IsZero() {
		return
	}
	age := func(t time.Time) time.Time { return outage.Age(steady.FromTime(t)).Time() }
	for i, start := range l.starts {
		l.starts[i] = age(start)
	}
	for i, use := range l.uses {
		// A run that spans the reboot keeps its length, unless it is known to have gone on.
		if outage.Precedes(steady.FromTime(use.To)) {
			l.uses[i].From, l.uses[i].To = age(use.From), age(use.To)
		}
	}
	l.lastStop = outage.Age(l.lastStop)
	l.chargeOutage(outage)
	l.changed()
}

// chargeOutage adds the downtime to a run that was found going on after it, once both are known.
func (l *Ledger) chargeOutage(outage steady.Outage) {
	if !l.ranThrough || outage.Began.IsZero() {
		return
	}
	l.ranThrough = false
	for i, use := range l.uses {
		if outage.Precedes(steady.FromTime(use.From)) && !outage.Precedes(steady.FromTime(use.To)) {
			l.uses[i].From = use.From.Add(-outage.Length)
			l.changed()
		}
	}
}

// prune drops the history that no limit looks at any more.
func (l *Ledger) prune(now steady.Instant) {
	l.starts = l.starts[max(len(l.starts)-safety.MaxRateCount, 0):]
	l.starts = slices.DeleteFunc(l.starts, func(start time.Time) bool { return now.Time().Sub(start) > l.keep.Starts })
	for len(l.uses) > 0 && !l.uses[0].To.IsZero() && now.Time().Sub(l.uses[0].To) > l.keep.Uses {
		l.uses = l.uses[1:]
	}
}
