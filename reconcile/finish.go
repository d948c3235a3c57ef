package reconcile

import (
	"fmt"
	"strings"

	"readback/devices"
	"readback/safety"
)

// finish journals the outcome and its event, and draws the consequences.
func (t *tx) finish(w *write, res result) {
	u := w.unit
	res = t.finalResult(w, res)
	if u.membership == draining && w.Move == safety.Stop {
		// Its id may reach another device by now, of which this receipt says nothing.
		res.reason = strings.TrimPrefix(res.reason+"; this was the device as it was wired before the config changed", "; ")
		res.facts = &devices.Facts{Case: devices.CaseRewired}
	}
	settled := res.outcome == devices.Verified || res.already
	// Only the device's last write may speak for its run.
	last := u.active == w
	if last {
		u.active = nil
	}
	if !w.Receipt.Sent {
		t.release(w, last)
	}
	if settled && w.activates() && u.hasRun() {
		w.Receipt.Until = t.time.OnWall(t.plannedEnd(u))
		t.saveLedger(u.actuator)
	}
	if settled && last {
		u.travel = travel{}
		t.rememberWanted(w)
		if w.deactivates() && u.hasRun() {
			t.endRun(u)
		}
	}
	if last {
		t.settleBoost(w, settled)
	}
	t.publishEvent(u)
	if settled && last {
		u.events.expected = expectation{}
	}
	w.Receipt.Rule, w.Receipt.Already, w.Receipt.Facts = res.rule, res.already, res.facts
	if res.already {
		u.outstanding.ChangedNothing(w.cfg.Device, w.Target)
		w.Receipt.Observed, w.Receipt.Evidence = only(u.readings.SinceGap(), w.Target), devices.Assumed
	}
	t.conclude(w, res.outcome, res.reason)
	t.noteCoverStop(w)
	if last {
		t.oweHalt(w)
	}
	switch {
	case w.Move == safety.Stop && last && !settled:
		t.afterFailedStop(w)
	case w.Move == safety.Stop && res.already:
		t.amendAlert(devices.AlertTrip, t.tripOf(u), u.Device.Name+" last said that it is shut, and has not confirmed it.")
	case w.Move != safety.Stop && w.Receipt.Sent && !res.already:
		t.afterSentWrite(w)
	}
	t.announce(u)
	if last {
		t.afterLastWrite(w)
	}
}

// finalResult lets whatever cut the write short have the last word, unless it was verified all the same.
func (t *tx) finalResult(w *write, res result) result {
	switch next := w.supersededBy; {
	case next != nil && next.Receipt.Outcome.Final():
		r := &w.Receipt
		r.Observed, r.Evidence = next.Receipt.Observed, next.Receipt.Evidence
		r.Sent, r.Attempts = r.Sent || next.Receipt.Sent, max(r.Attempts, next.Receipt.Attempts)
		t.step(w, StageWaited, "stop "+next.Receipt.ID+" took over, and its outcome holds for both")
		return result{outcome: next.Receipt.Outcome, reason: next.Receipt.Reason, already: next.Receipt.Already, facts: next.Receipt.Facts}
	case w.ending != nil && res.outcome != devices.Verified:
		return *w.ending
	}
	return res
}

// release gives back what a write reserved and never used.
func (t *tx) release(w *write, last bool) {
	u := w.unit
	u.ledger.Release(w.reservation)
	switch {
	case !last || !w.activates() || !u.hasRun():
	case u.ledger.Live():
		u.ledger.RestoreEnd(w.reservation)
		u.limitRun() // a hand may have started it meanwhile
	default:
		t.endRun(u)
	}
}

// afterLastWrite takes up what had to wait while the device was being written.
func (t *tx) afterLastWrite(w *write) {
	for _, u := range w.unit.units {
		t.superviseRun(u)
		t.pursue(u)
		t.react(u)
		if u != w.unit {
			t.publishEvent(u)
		}
		if u != w.unit || (u.polling.again && w.Receipt.Outcome != devices.Unknown) {
			t.poll(u)
		}
	}
}

// afterSentWrite counts failures, and guards against a start that may still land.
func (t *tx) afterSentWrite(w *write) {
	u, outcome := w.unit, w.Receipt.Outcome
	if w.cfg.Device.Traits.OneWay {
		t.assume(u, w.Target)
	}
	if outcome == devices.Verified {
		if w.Move == safety.Start || u.ledger.InDoubt() {
			u.ledger.ClearFailures()
			u.ledger.SetDoubt(false)
			t.clearAlerts(u.actuator, devices.AlertOneShot)
		}
		return
	}
	t.doubtOneShot(w)
	if w.Move != safety.Start || w.cfg.givesNoEvidence() {
		return
	}
	u.ledger.WatchForLateStart(t.now().Add(u.lateWindow()))
	if outcome == devices.Superseded {
		return
	}
	if through := u.switcher(); w.activates() && u.active == nil && through != nil && !u.essential {
		t.requireShutoff(through, "its start was not verified")
	}
	if !w.blameless && !u.Device.Essential && w.ending == nil {
		t.countFailure(u)
	}
}

func (t *tx) doubtOneShot(w *write) {
	if u := w.unit; u.Device.OneShot() && !w.cfg.givesNoEvidence() {
		t.interruptTasks(u)
		u.ledger.SetDoubt(true)
		t.raise(devices.AlertOneShot, u.Device.ID,
			"A pulse or dose of "+u.Device.Name+" was not verified. Look at it: only a person may repeat it.")
	}
}

func (t *tx) countFailure(u *unit) {
	failures := u.ledger.CountFailure(u.Limits.Lockout())
	if u.ledger.LockedOut() {
		t.raise(devices.AlertLockout, u.Device.ID, fmt.Sprintf(
			"%s is locked out after %d starts that were not verified. Look at it, then run: gateway reset %s",
			u.Device.Name, failures, u.Device.ID))
	}
}
