package ledger

import (
	"slices"
	"time"

	"readback/reconcile/internal/steady"
	"readback/safety"
)

// Claim is what an admitted start takes from the limits.
type Claim struct {
	// Counts is true if it counts against the rate.
	Counts bool
	// OneShot is true for a pulse or a dose, which is in doubt until it is verified.
	OneShot  bool
	Portions int
	// Quiet is true for a start of a device that cannot be asked, which is unanswered until it reports.
	Quiet bool

	// Runs is true if it begins or renews a run, which lasts RunFor, or without limit if that is zero.
	Runs   bool
	RunFor time.Duration
	// Asked is true if RunFor is the caller's own "for".
	Asked bool
	// LevelOnly is true for a write that changes only a level, which leaves the end of a run alone.
	LevelOnly bool
	ForZones  bool
	// FoundRunning is true if the device's last word was that it runs, so that this start begins nothing.
	FoundRunning bool
	// Replaces is the reservation of a start that this one supersedes before it was sent.
	Replaces *Reservation
}

// Reservation is a claim that was granted, and what it takes to give it back.
type Reservation struct {
	claim       Claim
	start       time.Time
	dosed       bool
	untilBefore steady.Instant
	doubtBefore bool
	// unansweredBefore is what Quiet overwrote.
	unansweredBefore bool
}

// FollowsUnanswered reports whether a command before this one is unanswered.
func (r Reservation) FollowsUnanswered(l *Ledger) bool {
	return l.unanswered && (!r.claim.Quiet || r.unansweredBefore)
}

// ForgetDoubt says that the pulse before this one has been verified after all.
func (r *Reservation) ForgetDoubt() { r.doubtBefore = false }

// Reserve grants a claim.
func (l *Ledger) Reserve(now steady.Instant, claim Claim) Reservation {
	r := Reservation{claim: claim, doubtBefore: l.inDoubt, unansweredBefore: l.unanswered}
	r.claim.Replaces = nil
	if claim.Counts && l.keep.Starts > 0 {
		r.start = now.Time()
		l.starts = append(l.starts, r.start)
		l.changed()
	}
	if claim.OneShot {
		l.inDoubt = true
		r.dosed = claim.Portions > 0 && l.keep.Uses > 0
		l.changed()
	}
	if claim.Quiet {
		l.SetUnanswered(true)
	}
	if r.dosed {
		l.uses = append(l.uses, safety.Use{From: now.Time(), To: now.Time(), Portions: claim.Portions})
	}
	if claim.Runs {
		r.untilBefore = l.reserveRun(now, claim)
	}
	return r
}

func (l *Ledger) reserveRun(now steady.Instant, claim Claim) (untilBefore steady.Instant) {
	defer l.changed()
	run := &l.run
	switch {
	case run.since.IsZero(): // it is idle, or only owed a shut-off to be sure
		l.begin(Reserved, now)
		run.forZones, run.commanded = claim.ForZones, !claim.FoundRunning
	case l.Owed():
		run.phase, run.tries, run.postponed = max(run.before, Reserved), 0, 0
	}
	if claim.Replaces != nil { // that start may never be sent, so it lengthens nothing
		run.until = steady.Earlier(run.until, claim.Replaces.untilBefore)
	}
	untilBefore = run.until
	if claim.LevelOnly && l.Live() && l.Timed() {
		return untilBefore
	}
	run.until, run.asked = steady.Instant{}, claim.Asked
	if claim.RunFor > 0 {
		run.until = now.Add(claim.RunFor)
	}
	return untilBefore
}

// Sending makes a reservation count from its first send, which is about to happen.
func (l *Ledger) Sending(now steady.Instant, r *Reservation) {
	if n := len(l.starts); n > 0 && l.starts[n-1].Equal(r.start) {
		r.start = now.Time()
		l.starts[n-1] = r.start
	}
	if !r.claim.Runs || l.Idle() || l.Live() {
		return
	}
	l.run.since = now
	if r.claim.RunFor > 0 {
		l.run.until = now.Add(r.claim.RunFor)
		l.changed()
	}
}

// Release gives back the start and the dose of a write that was never sent.
func (l *Ledger) Release(r Reservation) {
	l.SetUnanswered(r.FollowsUnanswered(l))
	if i := slices.IndexFunc(l.starts, r.start.Equal); i >= 0 {
		l.starts = slices.Delete(l.starts, i, i+1)
		l.changed()
	}
	if n := len(l.uses); r.dosed && n > 0 {
		l.uses = l.uses[:n-1]
	}
	if r.claim.OneShot {
		l.inDoubt = r.doubtBefore
		l.changed()
	}
}

// RestoreEnd gives a run that goes on the end that it had before a write that was never sent.
func (l *Ledger) RestoreEnd(r Reservation) {
	if r.claim.Runs && !l.Idle() {
		l.run.until = r.untilBefore
		l.changed()
	}
}
