package reconcile

import (
	"time"

	"readback/devices"
	"readback/reconcile/internal/steady"
	"readback/safety"
)

// deadline is the gateway's own timer for the end of a run.
type deadline struct {
	at    steady.Instant
	timer *time.Timer
}

func (d *deadline) stop() {
	if d.timer != nil {
		d.timer.Stop()
	}
	*d = deadline{}
}

// runAlerts are those that end with a run.
var runAlerts = []devices.AlertKind{devices.AlertShutOff, devices.AlertInterlock, devices.AlertTimer}

// armDeadline makes the actuator's timer follow its ledger. It runs at the end of each update that changed the ledger.
func (e *Engine) armDeadline(t *tx, a *actuator) {
	var until steady.Instant
	if a.ledger.Wanted() {
		until = a.ledger.Until()
	}
	if until.Equal(a.deadline.at) {
		return
	}
	a.deadline.stop()
	if until.IsZero() {
		return
	}
	a.deadline = deadline{until, time.AfterFunc(until.Sub(t.now()), func() {
		e.updateFor(safety.Stop, func(t *tx) { t.runIsDue(a, until) })
	})}
}

func (t *tx) runIsDue(a *actuator, until steady.Instant) {
	u := a.switcher()
	if u == nil || !a.deadline.at.Equal(until) {
		return
	}
	u.deadline.stop()
	unsent := u.starting() && u.events.expected.write != u.active.Receipt.ID
	switch {
	case unsent && !u.ledger.Live():
		// Its time runs from the first send, which sets the deadline again.
	case u.ledger.Asked():
		t.planShutoff(u, "its time is up")
	default:
		t.requireShutoff(u, "it has run as long as its limits allow")
	}
}

// trackRun follows what the device has just said about being on.
func (t *tx) trackRun(u *unit, timerArmed bool) {
	if !u.seenRunning() {
		t.endRunIfOff(u)
		return
	}
	if t.noteRunning(u); u.hasRun() {
		t.noteTimer(u, timerArmed)
		t.superviseRun(u)
	}
}

// trackAssumedRun takes a retained "on" from a device that cannot be asked as reason enough for its limits.
// It may have been switched on while nobody listened, and may never speak again.
func (t *tx) trackAssumedRun(u *unit, hint devices.State) {
	if running, _ := u.Device.Running(hint); running && u.Device.Traits.Sleepy {
		t.noteRunning(u)
		t.superviseRun(u)
	}
}

// noteRunning begins a run that the gateway did not start, where that matters for safety.
func (t *tx) noteRunning(u *unit) {
	if !u.hasRun() && u.tracksRuns() {
		t.readMeterAtStart(u.actuator)
		u.ledger.Begin(t.now())
		u.limitRun()
		t.noteRunUnderStop(u)
		if u.ledger.MayStartLate(t.now()) && !u.Device.Essential && u.active == nil {
			t.requireShutoff(u, "a start that was not verified landed late")
		}
	}
	u.ledger.SeenRunning(t.now(), t.time.Outage())
}

// endRunIfOff ends a run that stopped without the gateway. An owed one needs a verified stop.
func (t *tx) endRunIfOff(u *unit) {
	running, known := u.Device.Running(u.readings.State())
	if !u.hasRun() || running || !known || u.active != nil {
		return
	}
	if u.ledger.Owed() {
		if t.shutByOldTestimony(u) {
			t.endRun(u)
		}
		return
	}
	now, timerEnds := t.now(), u.ledger.Timer().Ends
	byTimer := !timerEnds.IsZero() && timerEnds.Sub(now) < time.Second
	if byTimer {
		u.events.expected = expectation{target: u.Device.Off(), cause: devices.CauseSafety, until: now.Add(u.timeout())}
	}
	if asPlanned := byTimer && (u.ledger.Asked() || u.ledger.ForZones()); !asPlanned {
		t.interruptTasks(u)
	}
	if t.testimony(u) != objects {
		t.endRun(u)
	}
}

// shutByOldTestimony is true after a stop that only lacked its witness's word. A witness that
// cannot be asked has nothing new to say about a valve that was shut already.
func (s *state) shutByOldTestimony(u *unit) bool {
	witness := s.witnessOf(u)
	if witness == nil || !witness.cannotBeAsked() {
		return false
	}
	return u.ledger.Tries() > 0 && !u.readings.Missing() && s.testimony(u) == agrees
}

func (t *tx) endRun(u *unit) {
	ran := u.ledger.Live()
	u.ledger.End(t.now())
	u.stopsAfter = nil
	t.clearAlerts(u.actuator, runAlerts...)
	for _, twin := range u.units {
		t.announce(twin)
		if meter := t.meterOf(twin); meter != nil {
			t.poll(meter)
		}
		if ran {
			t.closeZones(twin)
		}
	}
	if u.membership == draining {
		t.endDrain(u)
	}
}
