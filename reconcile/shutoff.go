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
	u.ledger.RequireShutoff(reason)
	t.pursue(u)
}

// pursue sends an owed shut-off, unless one is under way or it is too soon to try again.
func (t *tx) pursue(u *unit) {
	if !u.ledger.Owed() || u.stopping() || u.membership == dismissed || t.closed() {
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
	u, blind := w.unit, w.cfg.givesNoEvidence()
	if w.Receipt.Action == devices.Stop || u.membership == dismissed {
		return
	}
	u.ledger.RequireShutoff(w.Caller.Name + " asked for a stop")
	u.ledger.Postpone(t.now(), !blind || w.Receipt.Sent)
	if blind && w.Receipt.Sent {
		t.assume(u, w.Target)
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
			u.Device.Name+" should be off and has not confirmed it: "+w.Receipt.Reason+". The gateway keeps trying.")
	}
}
