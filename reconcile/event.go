package reconcile

import (
	"maps"
	"slices"
	"time"

	"readback/devices"
	"readback/safety"
)

const (
	// sensorEventGap coalesces a measuring sensor's changes, to spare the disk.
	sensorEventGap = 30 * time.Second
	// Enforce gives up on a device that keeps changing back.
	enforceLimit, enforceWindow = 10, 10 * time.Minute
)

// expectation says whose doing it is if the device reaches a state.
type expectation struct {
	target devices.State
	cause  devices.Cause
	write  string
	until  time.Time
}

func (e *Engine) expect(w *write) {
	until := e.time.now().Add(w.cfg.timeout() + w.cfg.lateWindow())
	w.unit.expected = expectation{w.Target, w.cause, w.Receipt.ID, until}
}

// settle turns what was observed into an event, once nothing is under way and no witness objects.
func (e *Engine) settle(u *unit) {
	if u.active != nil || u.moving || u.gone {
		return
	}
	changes := map[devices.Property]devices.Change{}
	for name, value := range u.state {
		if from := u.verified[name]; !from.IsZero() && from != value {
			changes[name] = devices.Change{From: from, To: value}
		}
	}
	now, verified := e.time.now(), u.verified.With(u.state)
	measuring := u.Device.Kind == devices.Sensor && u.state[devices.Measured].Type() != devices.TypeBool
	if maps.Equal(verified, u.verified) || (measuring && len(changes) > 0 && now.Sub(u.eventAt) < sensorEventGap) {
		return
	}
	evidence := e.evidenceOf(u)
	if !evidence.Verifies() {
		return
	}
	u.verified = verified
	e.saveState(u)
	if len(changes) == 0 {
		return
	}
	u.eventAt = now
	event := &devices.Event{
		Time: e.time.wall(), Device: u.Device.ID, Changes: changes, Evidence: evidence, Cause: devices.CauseExternal,
	}
	if x := u.expected; now.Before(x.until) && u.Device.Matches(x.target, u.state) {
		event.Cause, event.Write = x.cause, x.write
	}
	u.expected = expectation{}
	e.pending.Notices = append(e.pending.Notices, Notice{Event: event})
	if event.Cause == devices.CauseExternal {
		if u.guarded() && u.Device.Kind.Power() == "" {
			u.interrupted = e.tick() // a door or lock that somebody else moved
		}
		e.enforce(u)
	}
}

// remember keeps what a verified write asked for, for enforce.
func (e *Engine) remember(w *write) {
	u := w.unit
	if !u.Enforce {
		return
	}
	running, switches := u.Device.Running(w.Target)
	switch {
	case w.Receipt.For != 0 || w.Receipt.Action != "":
		u.wanted = nil
	case switches && !running:
		u.wanted = w.Target
	default:
		u.wanted = u.wanted.With(w.Target)
		if !w.Target[devices.Color].IsZero() {
			delete(u.wanted, devices.ColorTemp)
		} else if !w.Target[devices.ColorTemp].IsZero() {
			delete(u.wanted, devices.Color)
		}
	}
	e.saveState(u)
}

func (e *Engine) enforce(u *unit) {
	if !u.Enforce || u.guarded() || len(u.wanted) == 0 || u.Device.Matches(u.wanted, u.state) || e.closing {
		return
	}
	now := e.time.now()
	u.enforced = slices.DeleteFunc(u.enforced, func(t time.Time) bool { return now.Sub(t) > enforceWindow })
	if len(u.enforced) >= enforceLimit {
		e.raise(devices.AlertNotice, u.Device.ID, u.Device.Name+" keeps changing back, so enforce has paused for it.")
		return
	}
	e.clearAlert(devices.AlertNotice, u.Device.ID)
	u.enforced = append(u.enforced, now)
	caller := devices.Caller{Name: "enforce", Role: devices.Routine}
	w := e.newWrite(caller, u, devices.Request{Set: u.wanted}, u.wanted, safety.Ordinary)
	e.admit(w)
}
