package reconcile

import (
	"time"

	"readback/devices"
	"readback/safety"
)

// Some firmware cannot be asked, and says nothing about a command that changes nothing. A write to
// it whose target it already has can never be verified, and must not count as a failure.

// quietWait gives such firmware the time to answer after all.
const quietWait = 500 * time.Millisecond

// noteQuietSend decides, at the first send, whether the write may end as "already".
func (t *tx) noteQuietSend(w *write) {
	u, d := w.unit, w.cfg.Device
	if !d.Traits.Sleepy || d.OneShot() || len(w.Target) == 0 {
		return
	}
	word := u.readings.SinceGap()
	trusted := !w.reservation.FollowsUnanswered(&u.ledger) && !u.ledger.MayStartLate(t.now()) && !u.readings.Missing()
	w.mayBeAlready = trusted && d.Matches(only(w.Target, devices.State{d.Properties[0].Name: {}}), word)
	if w.Move != safety.Stop {
		u.ledger.SetUnanswered(!trusted || !d.Matches(w.Target, word))
	}
}

// already returns the write's result if the device has kept quiet and its last word still matches.
func (e *Engine) already(s *search) *result {
	if !s.mayBeAlready || time.Since(s.began) < min(quietWait, s.cfg.timeout()/2) {
		return nil
	}
	var witness *unit
	e.view(func(st *state) { witness = st.witnessOf(s.unit) })
	if witness != nil {
		_, _ = e.readBriefly(s.ctx, witness) // a silent witness has no objection
	}
	var word devices.State
	var stands bool
	e.view(func(st *state) {
		word = s.unit.readings.SinceGap()
		stands = s.cfg.Device.Matches(s.Target, word) && !s.unit.readings.Missing() &&
			!s.unit.outstanding.Contradicts(s.cfg.Device, s.Target, st.now()) && st.testimonyOn(s.unit, word) != objects
	})
	switch {
	case !stands:
		return nil
	case s.waitsForPump():
		return e.startSupply(s.write)
	}
	reason := "it last said " + only(word, s.Target).String() + ", and says nothing about a command that changes nothing"
	return &result{outcome: devices.Unknown, already: true, reason: reason}
}

// neverHeardRunning reports whether a quiet device owes its shut-off only to its silence:
// it is online, no start has gone to it, and it has not said that it runs.
func (u *unit) neverHeardRunning() bool {
	started := !u.ledger.Since().IsZero() || u.ledger.Unanswered()
	return u.Device.Traits.Sleepy && !u.readings.Missing() && !u.lastSaidRunning() && !started
}
