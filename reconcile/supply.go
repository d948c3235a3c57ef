package reconcile

import (
	"slices"

	"readback/devices"
	"readback/safety"
)

// delivers reports whether a pump runs and is meant to go on.
func (u *unit) delivers() bool { return u.Run != nil && u.Run.live && !u.Run.Owed }

func supplyPlan(pump *unit, c devices.Caller) safety.Write {
	on := devices.State{pump.Device.Kind.Power(): devices.Bool(true)}
	return safety.Write{
		Device: pump.Device, Limits: pump.Limits, Caller: c, Request: devices.Request{Set: on}, Target: on,
		Move: safety.Classify(pump.Device, pump.Limits, "", on),
	}
}

// startSupply starts an open zone's pump, within the pump's own limits.
// It returns the zone's result if that fails.
func (e *Engine) startSupply(zone *write) *result {
	e.mu.Lock()
	pump := zone.unit.supply
	if pump == nil || zone.ctx.Err() != nil {
		zone.supplied = pump == nil
		e.mu.Unlock()
		return nil
	}
	w := pump.active
	switch {
	case pump.forZones != nil && !pump.forZones.Receipt.Outcome.Final():
		w = pump.forZones // another zone's, which may still wait for its readings
		e.mu.Unlock()
	case pump.delivers() && w == nil:
		e.mu.Unlock()
	case w != nil && w.activates():
		e.mu.Unlock()
	default:
		// Whoever may start the zone may start its pump.
		caller := zone.Caller
		caller.Rights, caller.Mode = devices.Rights{}, ""
		plan := supplyPlan(pump, caller)
		w = e.newWrite(caller, pump, plan.Request, plan.Target, plan.Move)
		w.Receipt.ApprovedBy, w.forZone = "write "+zone.Receipt.ID, true
		pump.forZones = w
		e.decide(w, e.arrivals.Add(1))
	}
	if w != nil {
		e.awaitDone(zone.ctx, w)
	}

	e.mu.Lock()
	defer e.unlock()
	if w != nil && w.Receipt.Outcome != devices.Verified && (!w.Receipt.Sent || !w.cfg.givesNoEvidence()) {
		zone.blameless = true
		outcome := devices.Failed
		if w.Receipt.Outcome == devices.Unknown {
			outcome = devices.Unknown
		}
		return &result{outcome: outcome, reason: "its supply " + pump.Device.ID + " did not start, so it is shut again: " + w.Receipt.Reason}
	}
	zone.supplied = true
	if run := zone.unit.Run; run != nil {
		run.supplied = true
	}
	e.step(zone, StageWaited, "its supply "+pump.Device.ID+" runs")
	return nil
}

// hasOpenZone reports whether any of a pump's zones is open and meant to stay so.
func (u *unit) hasOpenZone() bool {
	return slices.ContainsFunc(u.zones, func(zone *unit) bool {
		return zone.Run != nil && !zone.Run.Owed && zone.seenRunning()
	})
}

// closeZones shuts the zones of a pump that has stopped, unless they are about to close anyway.
func (e *Engine) closeZones(pump *unit) {
	for _, zone := range pump.zones {
		run := zone.Run
		if run != nil && run.supplied && (run.Until.IsZero() || run.Until.Sub(e.time.now()) > 2*timerLead) {
			e.owe(zone, "its supply "+pump.Device.ID+" stopped")
		}
	}
}
