package reconcile

import (
	"readback/devices"
	"readback/safety"
)

// blindShutOffs is how often a device that can give no evidence is told to stop.
const blindShutOffs = 3

var safetyCaller = devices.Caller{Name: "safety", Role: devices.Routine}

// requireShutoff decides that the device must be shut for safety, which also ends tasks' right to start it.
func (t *tx) requireShutoff(u *unit, reason string) {
	if !u.ledger.Owed() {
		t.interruptTasks(u)
	}
	t.planShutoff(u, reason)
}

// planShutoff is requireShutoff for a shut-off that was part of the plan.
func (t *tx) planShutoff(u *unit, reason string) {
	if through := u.switcher(); through != nil {
		u.ledger.RequireShutoff(reason)
		t.pursue(through)
	}
}

// pursue sends an owed shut-off, unless one is under way or it is too soon to try again.
func (t *tx) pursue(u *unit) {
	if !u.ledger.Owed() || u.stopping() || u != u.switcher() || t.closed() {
		return
	}
	// A driver that has yet to start will in a moment. One that cannot gets its stop, which then fails with an alert.
	tried := u.started || u.readings.Problem() != ""
	if tried && u.ledger.ShutoffDue(t.now()) {
		t.stopForSafety(u, safetyCaller, u.ledger.Reason())
	}
}

// pursueNow is pursue after news that the next try may fare better.
func (t *tx) pursueNow(u *unit) {
	u.ledger.RetryNow()
	t.pursue(u)
}

// stopForSafety begins a stop that nobody has requested.
func (t *tx) stopForSafety(u *unit, c devices.Caller, reason string) *write {
	req, target := devices.Request{Set: u.Device.Off()}, u.Device.Off()
	if target == nil {
		req, target = devices.Request{Action: devices.Stop}, devices.State{}
	}
	w := t.newWrite(c, u, req, target, safety.Stop)
	w.cause = devices.CauseSafety
	t.step(w, StageChecked, "a stop, because "+reason)
	t.carryOut(w)
	return w
}

// afterFailedStop keeps the shut-off owed, and tells a person.
func (t *tx) afterFailedStop(w *write) {
	u := w.unit
	if w.Receipt.Action == devices.Stop || u.membership == dismissed {
		return
	}
	blind := w.cfg.givesNoEvidence() || u.neverHeardRunning()
	u.ledger.RequireShutoff(w.Caller.Name + " asked for a stop")
	u.ledger.Postpone(t.now(), !blind || w.Receipt.Sent)
	if blind && w.Receipt.Sent {
		if w.cfg.givesNoEvidence() {
			t.assume(u, w.Target)
		} else {
			t.amendAlert(devices.AlertTrip, t.tripOf(u), u.Device.Name+" has not confirmed that it is shut.")
		}
		if u.ledger.Tries() >= blindShutOffs {
			t.endRun(u)
		}
		return
	}
	if isClosed(w.confirmed) {
		t.endRunIfOff(u)
	}
	if u.hasRun() {
		t.raise(devices.AlertShutOff, u.Device.ID,
			u.Device.Name+" should be off and has not confirmed it: "+w.Receipt.Reason+". The gateway keeps trying. "+
				"If you have seen to it yourself, run: gateway reset --write-off "+u.Device.ID)
	}
}
