package reconcile

import (
	"cmp"
	"time"

	"readback/devices"
	"readback/safety"
)

// preview is a dry run of a waiting write, on what is already known: all that it would move, or what would deny it.
// A reading that is merely old is no obstacle, since the real write asks for a fresh one first.
func (s *state) preview(w *write) (moves []devices.Request, obstacle *devices.Obstacle) {
	if w.unit.membership != configured {
		return nil, nil
	}
	if denial := s.permitAndCheck(w).denial; denial != nil && !lacksReading(denial) && denial.Rule != safety.RuleBusy {
		return nil, &devices.Obstacle{Rule: denial.Rule, RetryAfter: devices.Duration(denial.RetryAfter), Facts: denial.Facts}
	}
	moves = s.movesOf(w)
	for _, req := range w.covers {
		if later := s.imagine(w.Caller, req); later != nil {
			moves = append(moves, s.movesOf(later)...)
		} else {
			moves = append(moves, req)
		}
	}
	return moves, nil
}

// imagine makes a write that is only looked at. It is nil if the request does not fit the house.
func (s *state) imagine(c devices.Caller, req devices.Request) *write {
	u, err := s.find(c, req.Device)
	if err != nil {
		return nil
	}
	target, err := req.Validate(u.Device)
	if err != nil {
		return nil
	}
	w := &write{unit: u, cfg: u.Unit}
	w.Record = Record{
		Receipt: devices.Receipt{Device: req.Device, Set: req.Set, Action: req.Action, Portions: req.Portions, For: req.For},
		Caller:  c, Target: target, Move: safety.Classify(u.Device, u.Limits, req.Action, target),
	}
	return w
}

// movesOf lists the write itself, with the length that it would get now, and what it would start or stop besides.
func (s *state) movesOf(w *write) (moves []devices.Request) {
	u, own := w.unit, w.Receipt.Request()
	plan := safety.Write{Device: u.Device, Limits: u.Limits, Caller: w.Caller, Request: own, Target: w.Target, Move: w.Move}
	var length time.Duration
	if w.activates() {
		for _, twin := range u.units {
			length = shorter(length, s.allowedRun(twin, twin.samePlan(plan)))
		}
	}
	pump := s.supplyOf(u)
	if pump != nil && w.activates() { // a zone closes when its pump stops
		length = shorter(length, s.allowedRun(pump, supplyPlan(pump, w.Caller)))
	}
	own.For = cmp.Or(devices.Duration(length), own.For)
	moves = append(moves, own)
	if s.pumpToStart(w) != nil {
		moves = append(moves, devices.Request{Device: pump.Device.ID, Set: pump.on(), For: own.For})
	}
	return append(moves, s.stoppedWith(w)...)
}

func lacksReading(denial *safety.Denial) bool {
	return denial.Rule == safety.RuleFreshRead || (denial.Facts != nil && denial.Facts.Case == devices.CaseNoReading)
}

// allowedRun is how long the unit's time limits and budgets let it run, or zero for no limit.
func (s *state) allowedRun(u *unit, plan safety.Write) time.Duration {
	situation := s.situation(u, plan)
	plan.Limits.Requires, plan.Limits.Excludes, situation.ExcludedBy = nil, nil, ""
	grant, denial := safety.Check(plan, situation)
	if denial != nil {
		return shorter(plan.Request.For.Std(), u.Limits.MaxOn.Limit())
	}
	return grant.RunFor
}

// shorter takes zero for no limit.
func shorter(a, b time.Duration) time.Duration { return min(cmp.Or(a, b), cmp.Or(b, a)) }

// stoppedWith lists the stops that the write would bring about, as of a pump whose main is shut.
func (s *state) stoppedWith(w *write) (stops []devices.Request) {
	for _, other := range s.distinct(w.unit.dependants()) {
		after := supposing(s.worldOf(other), w.unit.Device.ID, w.Target)
		if other.ledger.Wanted() && s.mayRun(other) && after.Interlocks(other.Limits) != nil {
			stops = append(stops, devices.Request{Device: other.Device.ID, Set: other.Device.Off()})
			stops = append(stops, s.closedWith(other, w.unit)...)
		}
	}
	return stops
}

// closedWith lists the zones, other than one, that close when their pump stops.
func (s *state) closedWith(pump, except *unit) (stops []devices.Request) {
	for zone := range s.each(pump.links.Zones) {
		if zone != except && zone.ledger.Supplied() {
			stops = append(stops, devices.Request{Device: zone.Device.ID, Set: zone.Device.Off()})
		}
	}
	return stops
}

// StillDenied reports whether the rule that denied a write would deny a person the same now. It asks no device.
func (e *Engine) StillDenied(r devices.Receipt) (denied bool) {
	e.view(func(s *state) {
		if w := s.imagine(devices.Caller{Role: devices.Person}, r.Request()); w != nil {
			denial := s.permitAndCheck(w).denial
			denied = denial != nil && denial.Rule == r.Rule
		}
	})
	return denied
}
