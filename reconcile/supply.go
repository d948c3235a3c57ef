package reconcile

import (
	"readback/devices"
	"readback/safety"
)

func (s *state) supplyOf(zone *unit) *unit { return s.units[zone.links.Supply] }

// delivers reports whether a pump runs and is meant to go on.
func (u *unit) delivers() bool { return u.ledger.Live() && !u.ledger.Owed() }

// waitsForPump reports whether the write opens a zone whose pump it has yet to start.
// A write that is settled after a crash has no context, and starts nothing.
func (w *write) waitsForPump() bool {
	return w.cfg.SuppliedBy != "" && w.activates() && !w.supplied && w.ctx != nil
}

// pumpToStart is the pump that the write would start, or nil.
func (s *state) pumpToStart(w *write) *unit {
	if pump := s.supplyOf(w.unit); pump != nil && w.activates() && !pump.delivers() {
		return pump
	}
	return nil
}

func supplyPlan(pump *unit, c devices.Caller) safety.Write {
	on := pump.on()
	return safety.Write{
		Device: pump.Device, Limits: pump.Limits, Caller: c, Request: devices.Request{Set: on}, Target: on,
		Move: safety.Classify(pump.Device, pump.Limits, "", on),
	}
}

// checkSupply takes the zone as open, since it will be by the time its pump starts.
func (s *state) checkSupply(zone *write, pump *unit) *safety.Denial {
	plan := supplyPlan(pump, zone.Caller)
	situation := s.situation(pump, plan)
	situation.World = supposing(situation.World, zone.unit.Device.ID, zone.Target)
	_, denial := safety.Check(plan, situation)
	if denial == nil {
		return nil
	}
	denial.Reason += " (for its supply " + pump.Device.ID + ")"
	s.explain(denial, pump)
	denial.Facts.Supply = pump.Device.ID
	return denial
}

// startSupply starts an open zone's pump, within the pump's own limits.
// It returns the zone's result if that fails.
func (e *Engine) startSupply(zone *write) (res *result) {
	var pump *unit
	var start *write
	var needs *prerequisites
	e.update(func(t *tx) {
		pump = t.supplyOf(zone.unit)
		zone.supplied = pump == nil
		if pump != nil && zone.ctx.Err() == nil {
			start, needs = t.startPump(pump, zone)
		}
	})
	if start != nil {
		e.decideAfter(e.ctx, needs, start)
		e.awaitDone(zone.ctx, start)
	}
	if pump != nil && zone.ctx.Err() == nil { // a zone that was cut short ends for that reason
		e.update(func(t *tx) { res = t.noteSupply(zone, pump, start) })
	}
	return res
}

// startPump returns the write that the zone must wait for, which is nil if the pump runs.
func (t *tx) startPump(pump *unit, zone *write) (*write, *prerequisites) {
	switch {
	case pump.zoneStart != nil && !pump.zoneStart.Receipt.Outcome.Final():
		return pump.zoneStart, nil // another zone's, which may still wait for its readings
	case pump.starting(), pump.delivers() && pump.active == nil:
		return pump.active, nil
	}
	// Whoever may start the zone may start its pump.
	caller := zone.Caller
	caller.Rights, caller.Mode = devices.Rights{}, ""
	plan := supplyPlan(pump, caller)
	w := t.newWrite(caller, pump, plan.Request, plan.Target, plan.Move)
	w.Receipt.ApprovedBy, w.forZone, w.arrival = "write "+zone.Receipt.ID, true, arrival{number: t.arrivals.Add(1)}
	pump.zoneStart = w
	return w, t.decide(w)
}

func (t *tx) noteSupply(zone *write, pump *unit, start *write) *result {
	if start != nil && !start.wentThrough() {
		zone.blameless = true
		res := &result{outcome: devices.Failed, reason: "its supply " + pump.Device.ID + " did not start, so it is shut again: " + start.Receipt.Reason}
		res.facts = blame(devices.CaseSupply, pump.Device.ID)
		if start.Receipt.Outcome == devices.Unknown {
			res.outcome = devices.Unknown
		}
		return res
	}
	zone.supplied = true
	zone.unit.ledger.SetSupplied()
	t.step(zone, StageWaited, "its supply "+pump.Device.ID+" runs")
	return nil
}

// wentThrough reports whether the write did as well as its device lets any write do.
func (w *write) wentThrough() bool {
	return w.Receipt.Settled() || (w.Receipt.Sent && w.cfg.givesNoEvidence())
}

// hasOpenZone reports whether any of a pump's zones is open and meant to stay so.
func (s *state) hasOpenZone(pump *unit) bool {
	return s.some(pump.links.Zones, func(zone *unit) bool { return zone.ledger.Wanted() && zone.seenRunning() })
}

// closeZones shuts the zones of a pump that has stopped, unless they are about to close anyway.
func (t *tx) closeZones(pump *unit) {
	for zone := range t.each(pump.links.Zones) {
		closesSoon := zone.ledger.Timed() && zone.ledger.Until().Sub(t.now()) <= 2*timerLead
		if zone.ledger.Supplied() && !closesSoon {
			t.requireShutoff(zone, "its supply "+pump.Device.ID+" stopped")
		}
	}
}
