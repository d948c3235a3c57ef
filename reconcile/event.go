package reconcile

import (
	"maps"
	"time"

	"readback/devices"
	"readback/reconcile/internal/steady"
)

// sensorEventGap coalesces a measuring sensor's changes, to spare the disk.
const sensorEventGap = 30 * time.Second

// syncEventsWithin bounds what a power cut can take of the history, on which conditions over the past rest.
const syncEventsWithin = 30 * time.Second

func (t *tx) syncEvents() {
	if !t.unsyncedSince.IsZero() && t.now().Sub(t.unsyncedSince) >= syncEventsWithin {
		t.saveClock()
	}
}

// eventTrail is what a unit's events have said so far, and what the next one may be put down to.
type eventTrail struct {
	// verified is the state that the last event left, at the instant last.
	verified devices.State
	last     steady.Instant
	// savedAt is when the unit's state was last stored.
	savedAt  steady.Instant
	expected expectation
	enforcer enforcer
}

// expectation says whose doing it is if the device reaches a state.
type expectation struct {
	target devices.State
	cause  devices.Cause
	write  string
	until  steady.Instant
}

func (t *tx) expect(w *write) {
	until := t.now().Add(w.cfg.timeout() + w.cfg.lateWindow())
	for _, u := range w.unit.units {
		u.events.expected = expectation{w.targetFor(u), w.cause, w.Receipt.ID, until}
	}
}

// measures reports whether the device tells a number that drifts: a sensor's, or a room's temperature.
func (u *Unit) measures() bool {
	spec, isSensor := u.Device.Spec(devices.Measured)
	return (isSensor && spec.Type != devices.TypeBool) || u.Device.Has(devices.Temperature)
}

// withoutMeasurements is the part of a state whose changes never wait.
func (u *Unit) withoutMeasurements(state devices.State) devices.State {
	switch {
	case !u.measures():
		return state
	case u.Device.Kind == devices.Sensor:
		return nil
	}
	rest := maps.Clone(state)
	delete(rest, devices.Temperature)
	return rest
}

// eventIsDue reports whether a measurement has a change that was held back and may now go out.
func (u *unit) eventIsDue(now steady.Instant) bool {
	return u.measures() && now.Sub(u.events.last) >= sensorEventGap && !maps.Equal(u.readings.State(), u.events.verified)
}

// publishEvent turns what was observed into an event, once nothing is under way and no witness objects.
func (t *tx) publishEvent(u *unit) {
	if u.active != nil || u.readings.Moving() || u.membership == dismissed {
		return
	}
	trail, state, now := &u.events, u.readings.State(), t.now()
	settings := u.withoutMeasurements(state)
	drifts := u.measures() && len(changesFrom(trail.verified, settings)) == 0
	if !drifts {
		state = settings // a room's temperature is nobody's doing, so it gets an event of its own
	}
	changes, verified := changesFrom(trail.verified, state), trail.verified.With(state)
	tooSoon := drifts && len(changes) > 0 && now.Sub(trail.last) < sensorEventGap
	if tooSoon || maps.Equal(verified, trail.verified) {
		return
	}
	evidence := t.evidenceOf(u)
	if !evidence.Verifies() {
		return
	}
	trail.verified = verified
	t.saveState(u)
	if len(changes) == 0 {
		return // the first sight of a property is no change
	}
	event := &devices.Event{Time: t.time.Wall(), Device: u.Device.ID, Changes: changes, Evidence: evidence, Cause: devices.CauseExternal}
	trail.last = now
	if drifts {
		t.notify(Notice{Event: event, Measurement: true})
		return
	}
	t.unsyncedSince = steady.Earlier(t.unsyncedSince, now)
	if x := trail.expected; now.Before(x.until) && u.Device.Matches(x.target, state) {
		event.Cause, event.Write = x.cause, x.write
	}
	trail.expected = expectation{}
	t.notify(Notice{Event: event})
	if event.Cause != devices.CauseExternal {
		return
	}
	if u.guarded() && !u.switches() {
		t.interruptTasks(u) // a door or lock that somebody else moved
	}
	t.enforce(u)
}

func changesFrom(before, after devices.State) map[devices.Property]devices.Change {
	changes := map[devices.Property]devices.Change{}
	for name, value := range after {
		if from := before[name]; !from.IsZero() && from != value {
			changes[name] = devices.Change{From: from, To: value}
		}
	}
	return changes
}
