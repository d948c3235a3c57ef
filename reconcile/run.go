package reconcile

import (
	"slices"
	"time"

	"readback/devices"
	"readback/safety"
)

const (
	longestPursuitGap = 30 * time.Second
	// blindShutOffs is how often a device that can give no evidence is told to stop.
	blindShutOffs = 3
)

// run is a time in which a device is on, or may be.
type run struct {
	// Since is zero if the device was never known to run.
	Since time.Time `json:"since,omitzero"`
	// Until is zero for a run without a time limit.
	Until time.Time `json:"until,omitzero"`
	// Owed is true from the moment that the run should end until its end is verified.
	Owed   bool   `json:"owed,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Armed is true if the device has confirmed its own timer.
	Armed bool `json:"armed,omitempty"`
	// Excused is the time after Until in which the gateway was away, and takes the timer's word that the run was over.
	Excused time.Duration `json:"excused,omitempty"`
	// ForZones is true for a pump that its zones started.
	ForZones bool `json:"for_zones,omitempty"`

	// live is false while the run is only reserved. It is resumed from a restart until it is seen again.
	live, resumed bool
	// asked is true if Until is the caller's own "for", and not a limit.
	asked    bool
	supplied bool
	synced   bool

	timerEnds  time.Time
	timerTries int
}

func (r *run) overdue(now time.Time, grace time.Duration) bool {
	return r.live && !r.Until.IsZero() && now.Sub(r.Until) >= grace
}

func (e *Engine) beginRun(u *unit) {
	now := e.time.now()
	u.Run = &run{Since: now}
	if len(u.budgets) > 0 {
		u.Uses = append(u.Uses, safety.Use{From: now})
	}
	if u.meter != nil && !now.Before(u.meterUntil) {
		u.MeterTotal = nil
		if total := u.meter.state[devices.Total]; !total.IsZero() {
			u.MeterTotal = new(total.Number())
		}
	}
	e.saveGuard(u)
}

func (e *Engine) reserveRun(w *write, runFor time.Duration) {
	u := w.unit
	if u.Run == nil {
		e.beginRun(u)
		u.Run.ForZones = w.forZone
	}
	run := u.Run
	if run.Since.IsZero() {
		run.Since = e.time.now()
	}
	// Only an essential or harmless device is admitted while a shut-off is owed.
	if run.Owed {
		run.Owed, u.pursuits = false, 0
		e.clearAlert(devices.AlertShutOff, u.Device.ID)
	}
	if old := u.active; old != nil && old.activates() && !old.Receipt.Sent {
		// The start that this one supersedes may never be sent, so it lengthens nothing.
		e.setDeadline(u, earlier(run.Until, old.reservation.until))
	}
	w.reservation.until, w.reservation.runFor = run.Until, runFor
	// Changing only a level leaves the end of the run alone.
	if w.Receipt.For == 0 && w.Receipt.Set[u.Device.Kind.Power()].IsZero() && run.live && !run.Until.IsZero() {
		return
	}
	var until time.Time
	if runFor > 0 {
		until = e.time.now().Add(runFor)
	}
	run.asked = w.Receipt.For != 0
	e.setDeadline(u, until)
}

// limitRun holds a run to max_on, whoever began it and whatever the config said then.
func (e *Engine) limitRun(u *unit) {
	run := u.Run
	if run == nil {
		return
	}
	until := run.Until
	if limit := u.Limits.MaxOn.Limit(); limit > 0 && !run.Since.IsZero() {
		if end := run.Since.Add(limit); until.IsZero() || end.Before(until) {
			until, run.asked = end, false
		}
	}
	e.setDeadline(u, until)
}

func (e *Engine) setDeadline(u *unit, until time.Time) {
	run := u.Run
	run.Until = until
	e.saveGuard(u)
	u.stopDeadline()
	if until.IsZero() || e.ctx.Err() != nil {
		return
	}
	u.deadline = time.AfterFunc(until.Sub(e.time.now()), func() {
		e.mu.LockFor(safety.Stop)
		defer e.unlock()
		switch {
		case u.Run != run || !run.Until.Equal(until) || u.gone:
		case !run.live && u.active != nil && u.active.activates() && u.expected.write != u.active.Receipt.ID:
			// Its time runs from the first send, which sets the deadline again.
		case run.asked:
			e.oweQuietly(u, "its time is up")
		default:
			e.owe(u, "it has run as long as its limits allow")
		}
	})
}

func (u *unit) stopDeadline() {
	if u.deadline != nil {
		u.deadline.Stop()
	}
}

// trackRun follows what the device has just said about being on.
func (e *Engine) trackRun(u *unit, timerArmed bool) {
	if !u.seenRunning() {
		e.endRunIfOff(u)
		return
	}
	if u.Run == nil && u.tracksRuns() {
		e.beginRun(u)
		u.Run.live = true
		e.limitRun(u)
		if e.time.now().Before(u.LateUntil) && !u.Device.Essential && u.active == nil {
			e.owe(u, "a start that was not verified landed late")
		}
	}
	if u.Run != nil {
		u.ranThrough = u.ranThrough || u.Run.resumed
		e.chargeOutage(u)
		u.Run.live, u.Run.resumed = true, false
		if u.Run.Excused > 0 { // its timer has not ended it, whatever it promised
			u.Run.Excused = 0
			e.saveGuard(u)
		}
		e.noteTimer(u, timerArmed)
		e.superviseRun(u)
	}
}

// endRunIfOff ends a run that stopped without the gateway. An owed one needs a verified stop.
func (e *Engine) endRunIfOff(u *unit) {
	running, known := u.Device.Running(u.state)
	run := u.Run
	if run == nil || running || !known || u.active != nil {
		return
	}
	if run.Owed {
		// A witness that cannot be asked has nothing new to say about a valve that was shut already.
		if u.pursuits > 0 && u.misses == 0 && u.witness != nil && u.witness.cannotBeAsked() && e.testimony(u) == agrees {
			e.endRun(u)
		}
		return
	}
	now := e.time.now()
	if !run.timerEnds.IsZero() && run.timerEnds.Sub(now) < time.Second {
		u.expected = expectation{target: u.Device.Off(), cause: devices.CauseSafety, until: now.Add(u.timeout())}
		if !run.asked && !run.ForZones {
			u.interrupted = e.tick()
		}
	} else {
		u.interrupted = e.tick()
	}
	if e.testimony(u) != objects {
		e.endRun(u)
	}
}

func (e *Engine) endRunIfStopped(w *write) {
	if running, switches := w.cfg.Device.Running(w.Target); switches && !running && w.unit.Run != nil {
		e.endRun(w.unit)
	}
}

func (e *Engine) endRun(u *unit) {
	run := u.Run
	if run.live && !run.Since.IsZero() {
		u.LastStop = e.time.now() // a device that rebooted may have run on, and must still get its rest
		u.closeUse(e.time.now().Add(-run.Excused))
	} else if n := len(u.Uses); n > 0 && u.Uses[n-1].To.IsZero() {
		u.Uses = u.Uses[:n-1]
	}
	u.Run, u.pursuits, u.nextPursuit = nil, 0, time.Time{}
	u.stopDeadline()
	e.saveGuard(u)
	e.announce(u)
	for _, kind := range []devices.AlertKind{devices.AlertShutOff, devices.AlertInterlock, devices.AlertTimer} {
		e.clearAlert(kind, u.Device.ID)
	}
	if u.meter != nil {
		u.meterUntil = e.time.now().Add(meterTail)
		e.poll(u.meter)
	}
	if run.live {
		e.closeZones(u)
	}
	if u.ghost {
		e.order = slices.DeleteFunc(slices.Clone(e.order), func(other *unit) bool { return other == u })
		e.dismiss(u)
	}
}

// owe decides that the device must be shut for safety, which also ends tasks' right to start it.
func (e *Engine) owe(u *unit, reason string) {
	if u.Run == nil || !u.Run.Owed {
		u.interrupted = e.tick()
	}
	e.oweQuietly(u, reason)
}

// oweQuietly is owe for a shut-off that was part of the plan.
func (e *Engine) oweQuietly(u *unit, reason string) {
	if u.Run == nil {
		u.Run = &run{}
	}
	if !u.Run.Owed {
		u.Run.Owed, u.Run.Reason, u.nextPursuit = true, reason, time.Time{}
		e.saveGuard(u)
	}
	e.pursue(u)
}

// pursue sends an owed shut-off, unless one is under way or it is too soon to try again.
func (e *Engine) pursue(u *unit) {
	if u.Run == nil || !u.Run.Owed || u.stopping() || u.gone || e.ctx.Err() != nil || e.time.now().Before(u.nextPursuit) {
		return
	}
	if u.started || u.problem != "" {
		e.stopForSafety(u, devices.Caller{Name: "safety", Role: devices.Routine}, u.Run.Reason)
	}
}

// stopForSafety begins a stop that needs no verdict.
func (e *Engine) stopForSafety(u *unit, c devices.Caller, reason string) *write {
	req, target := devices.Request{Set: u.Device.Off()}, u.Device.Off()
	if target == nil {
		req, target = devices.Request{Action: devices.Stop}, devices.State{}
	}
	w := e.newWrite(c, u, req, target, safety.Stop)
	w.cause = devices.CauseSafety
	e.step(w, StageChecked, "a stop, because "+reason)
	if u.pursuits == 0 {
		u.stoppedAt = e.arrivals.Add(1)
		e.cancelApprovals(u, "a safety stop cancelled it")
	}
	e.begin(w)
	return w
}

// afterFailedStop keeps the shut-off owed, and tells a person.
func (e *Engine) afterFailedStop(w *write) {
	u := w.unit
	if w.Receipt.Action == devices.Stop || u.gone {
		return
	}
	if u.Run == nil {
		u.Run = &run{}
	}
	if !u.Run.Owed {
		u.Run.Owed, u.Run.Reason = true, w.Caller.Name+" asked for a stop"
	}
	e.saveGuard(u)
	u.nextPursuit = e.time.now().Add(min(time.Second<<min(u.pursuits, 5), longestPursuitGap))
	if w.cfg.givesNoEvidence() && w.Receipt.Sent {
		e.assume(u, w.Target)
		if u.pursuits++; u.pursuits >= blindShutOffs {
			e.endRun(u)
		}
		return
	}
	if !w.cfg.givesNoEvidence() {
		u.pursuits++
	}
	select {
	case <-w.confirmed:
		if e.endRunIfOff(u); u.Run == nil {
			return
		}
	default:
	}
	e.raise(devices.AlertShutOff, u.Device.ID,
		u.Device.Name+" should be off and has not confirmed it: "+w.Receipt.Reason+". The gateway keeps trying.")
}
