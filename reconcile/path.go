package reconcile

import (
	"context"
	"time"

	"readback/devices"
	"readback/reconcile/internal/ledger"
	"readback/safety"
)

// carryOut is the write path, from a valid request on. Every write goes through it, whoever asks.
//
//	permit -> check limits and reserve -> journal intent -> send -> re-read -> journal outcome -> event
//	 |  ^                                                    ^        |
//	 v  |  (everything is checked again)                     +--------+ bounded retry, only if harmless
//	approval
func (t *tx) carryOut(w *write) {
	w.cfg = w.unit.Unit
	verdict := t.permitAndCheck(w)
	switch {
	case verdict.denial != nil:
		t.refuse(w, verdict.denial)
		return
	case w.Receipt.DryRun:
		t.conclude(w, devices.Planned, verdict.plan())
		return
	case verdict.ask != "" && w.Receipt.ApprovedBy == "":
		t.awaitApproval(w, verdict.ask) // Approve comes back here
		return
	}
	t.reserve(w, verdict.grant)
	t.takeOver(w)
	t.journalIntent(w)
	t.spawn(func(e *Engine) {
		defer w.cancel()
		res := e.getReady(w)
		if res == nil {
			res = e.send(w)
		}
		if res == nil {
			res = e.reread(w)
		}
		e.awaitSuccessor(w)
		e.update(func(t *tx) { t.finish(w, *res) }) // the outcome, and its event
	})
}

// reserve takes from the limits what the write may use. A stop cancels what waits instead.
func (t *tx) reserve(w *write, grant safety.Grant) {
	u := w.unit
	if w.Move == safety.Stop {
		t.reserveStop(w)
		return
	}
	t.step(w, StageChecked, "rights, latches and limits allow it ("+string(w.Move)+")")
	if w.boosts() {
		t.beginBoost(w)
	}
	claim := ledger.Claim{
		Counts: grant.Counts, OneShot: u.Device.OneShot(), Portions: w.Receipt.Portions,
		Runs:   w.activates() && (u.tracksRuns() || u.hasRun() || grant.RunFor > 0),
		Quiet:  w.Move == safety.Start && u.Device.Traits.Sleepy && !u.Device.OneShot(),
		RunFor: grant.RunFor, Asked: w.Receipt.For != 0 && !w.boosts(), ForZones: w.forZone, FoundRunning: w.findsItRunning(),
		LevelOnly: w.Receipt.For == 0 && w.Receipt.Set[u.Device.Kind.Power()].IsZero(),
	}
	if u.starting() && !u.active.Receipt.Sent {
		claim.Replaces = &u.active.reservation
	}
	if claim.Runs && u.ledger.Idle() {
		t.readMeterAtStart(u.actuator)
	}
	if claim.Runs && u.ledger.Owed() {
		t.clearAlerts(u.actuator, devices.AlertShutOff)
	}
	w.reservation = u.ledger.Reserve(t.now(), claim)
}

func (t *tx) reserveStop(w *write) {
	u := w.unit
	if w.cause == devices.CauseSafety {
		if u.ledger.Tries() == 0 {
			t.cancelWaiting(w, "a safety stop cancelled it")
		}
		return
	}
	t.step(w, StageChecked, "rights, latches and limits allow it (stop)")
	u.stops.note(w.Caller.Began, t.tick())
	t.cancelWaiting(w, "a stop cancelled it")
	if u.hasRun() {
		u.ledger.RequireShutoff(w.Caller.Name + " asked for a stop")
	}
}

// cancelWaiting ends the starts that have arrived and are not yet admitted. Only a caller
// that sends in order can tell that a start came after its stop.
func (t *tx) cancelWaiting(stop *write, why string) {
	a, upTo := stop.unit.actuator, stop.arrival.number
	if !stop.arrival.ordered {
		upTo = t.arrivals.Add(1)
	}
	a.stops.arrival = max(a.stops.arrival, upTo)
	t.cancelApprovals(a, why)
}

// takeOver makes the write the device's one active write, and lets what depends on the device react.
func (t *tx) takeOver(w *write) {
	u := w.unit
	w.ctx, w.cancel = context.WithCancel(t.ctx)
	w.graceFrom = time.Now()
	if old := u.active; old != nil {
		if old.Move == safety.Stop {
			old.supersededBy, w.graceFrom = w, old.graceFrom
		}
		old.interrupt(devices.Superseded, "write "+w.Receipt.ID+" by "+w.Caller.Name+" took over")
	}
	u.active = w
	for _, twin := range u.units {
		twin.polling.abandon()
		if twin.cancelArming != nil {
			twin.cancelArming()
		}
		t.announce(twin)
	}
	for dependant := range t.each(u.dependants()) {
		t.superviseRun(dependant)
	}
	for _, first := range u.stopsAfter {
		if through := first.switcher(); through != nil {
			t.pursue(through)
		}
	}
}

// journalIntent records the write as pending. A pulse's intent is synced later, with its reading.
func (t *tx) journalIntent(w *write) {
	w.Receipt.Outcome, w.Receipt.Reason, w.Receipt.Before = devices.Pending, "", w.unit.events.verified
	t.journal(w)
	if w.needsSync() && !w.cfg.Device.OneShot() {
		t.changes.Sync = true
	}
}

// awaitSuccessor lets a stop that another stop took over from end with that one's outcome.
func (e *Engine) awaitSuccessor(w *write) {
	var successor *write
	e.view(func(*state) { successor = w.supersededBy })
	if successor != nil {
		e.awaitDone(e.ctx, successor)
	}
}
