package reconcile

import (
	"cmp"
	"slices"
	"time"

	"readback/devices"
	"readback/safety"
)

// verdict says whether a write may go ahead: not with a denial, and not yet with a reason to ask a person.
type verdict struct {
	denial *safety.Denial
	ask    string
	grant  safety.Grant
}

func (v verdict) plan() string {
	if v.ask != "" {
		return "it passes the limits, and would wait for approval: " + v.ask
	}
	return "it passes every check; nothing was sent"
}

func (s *state) permitAndCheck(w *write) (v verdict) {
	if w.endsBoost {
		return v // like a stop, it passes every limit
	}
	u := w.unit
	plan := safety.Write{Device: u.Device, Limits: u.Limits, Caller: w.Caller, Request: w.Receipt.Request(), Target: w.Target, Move: w.Move}
	if w.Move == safety.Stop {
		v.denial, v.ask = safety.Permit(plan, safety.Situation{}) // only the caller's rights matter
		if v.denial == nil && w.asksBeforeStopping() {
			v.ask = "nobody has decided yet what this device is, and the gateway did not start it"
		}
		return v
	}
	v = s.judge(u, plan)
	for _, twin := range u.units {
		if twin != u && v.denial == nil {
			v = v.and(s.judge(twin, twin.samePlan(plan)))
		}
	}
	if v.denial == nil {
		v.denial = s.obstacle(w)
	}
	if pump := s.pumpToStart(w); pump != nil && v.denial == nil {
		v.denial = s.checkSupply(w, pump)
		if v.ask == "" && pump.Limits.Approve == safety.ApproveAlways {
			v.ask = "the config says approve: always for its supply"
		}
	}
	return v
}

func (s *state) judge(u *unit, plan safety.Write) (v verdict) {
	situation := s.situation(u, plan)
	v.denial, v.ask = safety.Permit(plan, situation)
	if v.denial == nil {
		v.grant, v.denial = safety.Check(plan, situation)
	}
	if v.denial != nil {
		s.explain(v.denial, u)
	}
	return v
}

// and is the stricter of two verdicts, of which the first has no denial.
func (v verdict) and(other verdict) verdict {
	v.denial, v.ask = other.denial, cmp.Or(v.ask, other.ask)
	if limit := other.grant.RunFor; limit > 0 {
		v.grant.RunFor = min(cmp.Or(v.grant.RunFor, limit), limit)
	}
	return v
}

// samePlan is a write through another entry of the same actuator, as this entry would have it.
func (u *unit) samePlan(plan safety.Write) safety.Write {
	running, switches := plan.Device.Running(plan.Target)
	if switches && u.switches() && plan.Device.Kind != u.Device.Kind {
		plan.Target = devices.State{u.Device.Kind.Power(): devices.Bool(running)}
	}
	plan.Device, plan.Limits = u.Device, u.Limits
	plan.Move = safety.Classify(u.Device, u.Limits, plan.Request.Action, plan.Target)
	return plan
}

// obstacle is what keeps a write from beginning although its own limits allow it.
func (s *state) obstacle(w *write) *safety.Denial {
	switch u := w.unit; {
	case u.stopping():
		return safety.Deny(safety.RuleBusy, "a stop is under way, and nothing supersedes it; lifts when it is over")
	case u.active != nil && u.Device.OneShot():
		return safety.Deny(safety.RuleBusy, "a pulse or dose is under way; lifts when it is over")
	case w.keyUnchecked && w.Receipt.Action == devices.Dispense:
		return safety.Deny(safety.RuleStorage, "the journal cannot say whether this key was used; lifts when it answers")
	case w.forZone && !s.hasOpenZone(u):
		return safety.Deny(safety.RuleRequires, "its zone has closed; lifts when one opens")
	}
	return s.checkBoost(w)
}

func (s *state) situation(u *unit, plan safety.Write) safety.Situation {
	l := &u.ledger
	situation := safety.Situation{
		World: s.worldOf(u), Local: s.localTime(), ClockTrusted: s.time.Trusted(),
		Starts: l.Starts(), RunningSince: l.Since().Time(), LastStop: l.LastStop().Time(), Accounts: s.accounts(u),
		EmergencyStop: s.latches.emergencyStop != nil, Trip: s.tripOf(u), Hold: s.holds.on(u.actuator, s.time),
		LockedOut: l.LockedOut(), InDoubt: l.InDoubt(), ShutOffOwed: l.Owed() && !u.neverHeardRunning(), StorageFault: s.storageFault(), Rival: s.rival,
		Interrupted: s.interruptedSince(u, plan.Caller.Began), ExcludedBy: s.excludedBy(u, plan.Target),
	}
	situation.Read = s.presentReading
	return situation
}

// presentReading has nothing of a device that has just failed to answer, however young its last reading.
func (s *state) presentReading(id string) safety.Reading {
	r := s.reading(id)
	if u := s.units[id]; u != nil && u.readings.Missing() {
		r.State = nil
	}
	return r
}

// excludedBy names a device that may be running and whose excludes the target would break.
func (s *state) excludedBy(u *unit, target devices.State) string {
	for other := range s.each(u.links.Excluders) {
		if !s.mayBeRunning(other) {
			continue
		}
		after := supposing(s.worldOf(other), u.Device.ID, target)
		for _, c := range other.Limits.Excludes {
			if slices.Contains(c.Devices(), u.Device.ID) && after.Judge(c, safety.Possibly) == safety.Yes {
				return other.Device.ID
			}
		}
	}
	return ""
}

func (s *state) mayBeRunning(u *unit) bool {
	if u.hasRun() || u.ledger.MayStartLate(s.now()) {
		return true
	}
	unseen := u.readings.Missing() || len(u.readings.State()) == 0
	return unseen && u.switches() && !u.Device.Traits.OneWay
}

// supposing is the world in which a device has just been seen at a target.
func supposing(world safety.World, id string, target devices.State) safety.World {
	read := world.Read
	world.Read = func(other string) safety.Reading {
		r := read(other)
		if other == id {
			r = safety.Reading{Device: r.Device, State: r.State.With(target), MaxAge: r.MaxAge}
		}
		return r
	}
	return world
}

// world is what conditions without a "for" are judged against.
func (s *state) world() safety.World { return safety.World{Now: s.now().Time(), Read: s.reading} }

// worldOf is the world with the timers of a unit's interlocks.
func (s *state) worldOf(u *unit) safety.World { return u.links.Interlocks.In(s.world()) }

func (s *state) reading(id string) safety.Reading {
	u := s.units[id]
	if u == nil {
		return safety.Reading{}
	}
	now := s.now()
	r := safety.Reading{Device: u.Device, State: u.readings.State(), MaxAge: u.maxAge()}
	r.AgeOf = func(name devices.Property) time.Duration { return u.readings.Age(name, now) }
	if u.active != nil {
		r.Maybe = append(r.Maybe, u.active.targetFor(u))
	}
	for _, w := range u.reads.unread {
		r.Maybe = append(r.Maybe, w.Target)
	}
	if u.ledger.Owed() {
		r.Maybe = append(r.Maybe, u.Device.Off())
	}
	if u.switches() && (u.hasRun() || u.ledger.MayStartLate(now)) {
		r.Maybe = append(r.Maybe, u.on())
	}
	return r
}
