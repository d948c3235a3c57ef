package ledger

import (
	"time"

	"readback/reconcile/internal/steady"
)

// Timer is what is known of the device's own timer during a run.
type Timer struct {
	// Ends is when the last timer that was sent runs out. It is zero if none was.
	Ends steady.Instant
	// Armed is true if the device has confirmed it, and Tries counts the repeats until then.
	Armed bool
	Tries int
}

// Timer is zero without a run.
func (l *Ledger) Timer() Timer { return l.run.timer }

// HoldsTimer reports whether the device may hold a timer of ours, which may outlast the run.
func (l *Ledger) HoldsTimer() bool { return l.timerSet }

// SetHoldsTimer notes whether the device may hold a timer of ours.
func (l *Ledger) SetHoldsTimer(holds bool) {
	if l.timerSet != holds {
		l.timerSet = holds
		l.changed()
	}
}

// SendingTimer notes the timer that is about to be sent. A zero end clears the device's timer.
func (l *Ledger) SendingTimer(ends steady.Instant) {
	if !l.Idle() {
		l.run.timer.Ends = ends
	}
	l.SetHoldsTimer(!ends.IsZero())
}

// ConfirmTimer notes what the device says of its timer.
func (l *Ledger) ConfirmTimer(armed bool) {
	if l.run.timer.Armed != armed {
		l.run.timer.Armed = armed
		l.changed()
	}
	if armed {
		l.run.timer.Tries = 0
	}
}

// CountTimerTry counts a repeat of a timer that the device has not confirmed.
func (l *Ledger) CountTimerTry() { l.run.timer.Tries++ }

// ForgetTimer notes that the run's timer never arrived, or is gone.
func (l *Ledger) ForgetTimer() { l.run.timer = Timer{} }

// TryTimer has the device's own timer end the run sooner than the gateway would. Zero ends the trial.
func (l *Ledger) TryTimer(now steady.Instant, after time.Duration) {
	l.run.trialEnds = steady.Instant{}
	if after > 0 && !l.Idle() {
		l.run.trialEnds = now.Add(after)
	}
}

// TimerTrialEnds is zero unless the timer is being tried.
func (l *Ledger) TimerTrialEnds() steady.Instant { return l.run.trialEnds }
