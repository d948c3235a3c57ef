package reconcile

import (
	"context"
	"math"
	"slices"
	"time"

	"readback/devices"
	"readback/safety"
)

// reservation is what admission took from the limits, to be given back if nothing is sent.
type reservation struct {
	start, dose time.Time
	until       time.Time
	runFor      time.Duration
	inDoubt     bool
}

// admit gives the verdict and, in the same step, reserves against the limits and begins the write.
func (e *Engine) admit(w *write) {
	u := w.unit
	w.cfg = u.Unit
	plan := safety.Write{
		Device: u.Device, Limits: u.Limits, Caller: w.Caller, Request: w.Receipt.Request(), Target: w.Target, Move: w.Move,
	}
	situation := e.situation(u, plan)
	denial, ask := safety.Permit(plan, situation)
	if pump := u.supply; ask == "" && pump != nil && w.activates() && !pump.delivers() && pump.Limits.Approve == safety.ApproveAlways {
		ask = "the config says approve: always for its supply"
	}
	var grant safety.Grant
	if denial == nil {
		grant, denial = safety.Check(plan, situation)
	}
	if denial == nil && w.Move != safety.Stop {
		denial = e.obstacle(w)
	}
	switch {
	case denial != nil:
		e.refuse(w, denial)
	case w.Receipt.DryRun && ask != "":
		e.conclude(w, devices.Planned, "it passes the limits, and would wait for approval: "+ask)
	case w.Receipt.DryRun:
		e.conclude(w, devices.Planned, "it passes every check; nothing was sent")
	case ask != "" && w.Receipt.ApprovedBy == "":
		e.awaitApproval(w, ask)
	default:
		e.step(w, StageChecked, "rights, latches and limits allow it ("+string(w.Move)+")")
		if w.Move == safety.Stop {
			u.stoppedAt = e.arrivals.Add(1)
			e.noteStop(u, w.Caller.Began)
			e.cancelApprovals(u, "a stop cancelled it")
		}
		e.reserve(w, grant)
		e.begin(w)
	}
}

// obstacle is what keeps a write from beginning although its own limits allow it.
func (e *Engine) obstacle(w *write) *safety.Denial {
	u := w.unit
	switch {
	case u.stopping():
		return &safety.Denial{Rule: "busy", Reason: "busy: a stop is under way, and nothing supersedes it; lifts when it is over"}
	case u.active != nil && u.Device.OneShot():
		return &safety.Denial{Rule: "busy", Reason: "busy: a pulse or dose is under way; lifts when it is over"}
	case w.keyUnchecked && w.Receipt.Action == devices.Dispense:
		return &safety.Denial{Rule: "storage", Reason: "storage: the journal cannot say whether this key was used; lifts when it answers"}
	case w.forZone && !u.hasOpenZone():
		return &safety.Denial{Rule: "requires", Reason: "requires: its zone has closed; lifts when one opens"}
	case u.supply == nil || !w.activates() || u.supply.delivers():
		return nil
	}
	// The zone is taken as open, since it will be by the time its pump starts.
	plan := supplyPlan(u.supply, w.Caller)
	situation := e.situation(u.supply, plan)
	read := situation.Read
	situation.Read = func(id string) safety.Reading {
		r := read(id)
		if id == u.Device.ID {
			r.State, r.Age, r.Maybe = w.Target, 0, nil
		}
		return r
	}
	_, denial := safety.Check(plan, situation)
	if denial != nil {
		denial.Reason += " (for its supply " + u.supply.Device.ID + ")"
	}
	return denial
}

func (e *Engine) situation(u *unit, plan safety.Write) safety.Situation {
	s := safety.Situation{
		World: e.world(), Local: e.time.wall().In(e.house.Location), ClockTrusted: e.time.trusted(),
		Starts: u.Starts, LastStop: u.LastStop, Accounts: e.accounts(u),
		EmergencyStop: e.latches.EmergencyStop != nil, Trip: e.tripOf(u), Hold: e.holdOf(u),
		LockedOut: u.LockedOut, InDoubt: u.InDoubt, StorageFault: e.storageFault(),
		Interrupted: e.interruptedSince(u, plan.Caller.Began),
	}
	// For a start, a device that has just failed to answer has no reading, however young its last one.
	s.Read = func(id string) safety.Reading {
		r := e.reading(id)
		if other := e.units[id]; other != nil && other.misses > 0 {
			r.State = nil
		}
		return r
	}
	if u.Run != nil {
		s.RunningSince, s.ShutOffOwed = u.Run.Since, u.Run.Owed
	}
	s.ExcludedBy = e.excludedBy(u, plan.Target)
	return s
}

// excludedBy names a device that may be running and whose excludes the target would break.
func (e *Engine) excludedBy(u *unit, target devices.State) string {
	if len(u.excluders) == 0 {
		return ""
	}
	after := e.world()
	after.Read = func(id string) safety.Reading {
		r := e.reading(id)
		if id == u.Device.ID {
			r.State, r.Age, r.Maybe = r.State.With(target), 0, nil
		}
		return r
	}
	for _, other := range u.excluders {
		unseen := other.Device.Kind.Power() != "" && !other.Device.Traits.OneWay && (other.misses > 0 || len(other.state) == 0)
		if other.Run == nil && !unseen && !e.time.now().Before(other.LateUntil) {
			continue
		}
		for _, c := range other.Limits.Excludes {
			if slices.Contains(c.Devices(), u.Device.ID) && after.Judge(c, safety.Possibly) == safety.Yes {
				return other.Device.ID
			}
		}
	}
	return ""
}

func (e *Engine) world() safety.World {
	return safety.World{Now: e.time.now(), Read: e.reading, HeldSince: e.heldSince}
}

func (e *Engine) reading(id string) safety.Reading {
	u := e.units[id]
	if u == nil {
		return safety.Reading{}
	}
	now := e.time.now()
	r := safety.Reading{Device: u.Device, State: u.state, Age: now.Sub(u.seenAt), MaxAge: u.maxAge()}
	if u.seenAt.IsZero() {
		r.Age = math.MaxInt64
	}
	if u.active != nil {
		r.Maybe = append(r.Maybe, u.active.Target)
	}
	for _, w := range u.unread {
		r.Maybe = append(r.Maybe, w.Target)
	}
	if u.Run != nil && u.Run.Owed {
		r.Maybe = append(r.Maybe, u.Device.Off())
	}
	if power := u.Device.Kind.Power(); power != "" && (u.Run != nil || now.Before(u.LateUntil)) {
		r.Maybe = append(r.Maybe, devices.State{power: devices.Bool(true)})
	}
	return r
}

func (e *Engine) reserve(w *write, grant safety.Grant) {
	u, now := w.unit, e.time.now()
	if grant.Counts && u.Limits.Rate.Count > 0 {
		w.reservation.start = now
		u.Starts = append(u.Starts, now)
		e.saveGuard(u)
	}
	if u.Device.OneShot() && w.Move != safety.Stop {
		w.reservation.inDoubt, u.InDoubt = u.InDoubt, true
		if w.Receipt.Portions > 0 && len(u.budgets) > 0 {
			w.reservation.dose = now
			u.Uses = append(u.Uses, safety.Use{From: now, To: now, Portions: w.Receipt.Portions})
		}
		e.saveGuard(u)
	}
	switch {
	case w.activates() && (u.tracksRuns() || u.Run != nil || grant.RunFor > 0):
		e.reserveRun(w, grant.RunFor)
	case w.Move == safety.Stop && u.Run != nil && !u.Run.Owed:
		u.Run.Owed, u.Run.Reason = true, w.Caller.Name+" asked for a stop"
		e.saveGuard(u)
	}
}

// release gives back what a write reserved and never used. The run is its own only if it was the last.
func (e *Engine) release(w *write, last bool) {
	u, r := w.unit, w.reservation
	if i := slices.Index(u.Starts, r.start); i >= 0 {
		u.Starts = slices.Delete(u.Starts, i, i+1)
		e.saveGuard(u)
	}
	if u.Device.OneShot() && w.Move != safety.Stop {
		u.InDoubt = r.inDoubt
		if n := len(u.Uses); n > 0 && !r.dose.IsZero() {
			u.Uses = u.Uses[:n-1]
		}
		e.saveGuard(u)
	}
	if !w.activates() || u.Run == nil || !last {
		return
	}
	if u.Run.live {
		u.Run.Until = r.until
		e.limitRun(u) // a hand may have started it meanwhile
	} else {
		e.endRun(u)
	}
}

// begin makes the write the device's one active write, and starts its goroutine.
func (e *Engine) begin(w *write) {
	u := w.unit
	w.cfg = u.Unit
	w.ctx, w.cancel = context.WithCancel(e.ctx)
	w.graceFrom = time.Now()
	w.Receipt.Outcome, w.Receipt.Reason, w.Receipt.Before = devices.Pending, "", u.verified
	if old := u.active; old != nil {
		if old.Move == safety.Stop {
			old.heir, w.graceFrom = w, old.graceFrom
		}
		old.interrupt(devices.Superseded, "write "+w.Receipt.ID+" by "+w.Caller.Name+" took over")
	}
	u.active = w
	if u.polling {
		u.cancelPoll()
	}
	if u.arming {
		u.cancelArming()
	}
	e.pending.Sync = e.pending.Sync || (w.needsSync() && !u.Device.OneShot())
	e.journal(w)
	e.announce(u)
	for _, dependant := range u.dependants {
		e.superviseRun(dependant)
	}
	e.spawn(func() { e.execute(w) })
}

// needsSync reports whether the intent must survive a power cut before anything is sent.
func (w *write) needsSync() bool {
	return w.Move != safety.Stop && (w.cfg.guarded() || (w.activates() && w.cfg.Limits.MaxOn.Limit() > 0))
}
