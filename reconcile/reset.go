package reconcile

import (
	"slices"

	"readback/devices"
)

// Reset lifts a trip, and a device's lockout and doubt, whichever has the id. It starts nothing,
// and an owed shut-off stays.
func (e *Engine) Reset(c devices.Caller, id string) error { return e.reset(c, id, false) }

// WriteOff is Reset for a person with full rights who has looked for themselves. It also drops a shut-off
// that is owed, with its alert, and the last word of a trip's sensor that has gone quiet.
func (e *Engine) WriteOff(c devices.Caller, id string) error { return e.reset(c, id, true) }

func (e *Engine) reset(c devices.Caller, id string, writeOff bool) (err error) {
	if err := mustBePerson(c, "reset"); err != nil {
		return err
	}
	if writeOff && !c.Rights.Full() {
		return devices.Errorf(devices.ErrForbidden, "writing off overrides a safety rule, so it needs a token without restrictions")
	}
	commit := e.update(func(t *tx) { err = t.reset(c, id, writeOff) })
	if err == nil {
		e.stored(commit)
	}
	return err
}

func (t *tx) reset(c devices.Caller, id string, writeOff bool) error {
	isTrip := t.seesTrip(c, id)
	actuators := t.actuatorsKnownAs(c, id)
	if !isTrip && len(actuators) == 0 {
		return devices.Errorf(devices.ErrNotFound, "there is no trip or device %.40q", id)
	}
	if u := t.units[id]; u != nil && u.visibleTo(c) && !mayStart(c, u.actuator) {
		return devices.Errorf(devices.ErrForbidden, "%s may not start %s, and so cannot reset it", c.Name, id)
	}
	if isTrip {
		if err := t.resetTrip(c, id, writeOff); err != nil {
			return err
		}
	}
	for _, a := range actuators {
		t.resetActuator(c, a, writeOff)
	}
	return nil
}

func mayStart(c devices.Caller, a *actuator) bool {
	return !slices.ContainsFunc(a.units, func(u *unit) bool { return !c.Rights.Covers(u.Device) })
}

// actuatorsKnownAs finds a device by its id. A caller with full rights also finds what has left the config.
func (s *state) actuatorsKnownAs(c devices.Caller, id string) (found []*actuator) {
	if u, err := s.find(c, id); err == nil {
		found = append(found, u.actuator)
	}
	if !c.Rights.Full() {
		return found
	}
	for _, u := range s.order {
		if u.membership == draining && u.Device.ID == id {
			found = append(found, u.actuator)
		}
	}
	return append(found, s.orphans[id]...)
}

func (t *tx) resetActuator(c devices.Caller, a *actuator, writeOff bool) {
	lifted := []devices.AlertKind{devices.AlertLockout, devices.AlertOneShot}
	if writeOff {
		lifted = append(lifted, devices.AlertShutOff)
	}
	a.ledger.Reset()
	t.changes.Sync = true
	for _, kind := range lifted {
		t.liftAlert(kind, a.lastID, c)
		for _, u := range a.units {
			t.liftAlert(kind, u.Device.ID, c)
		}
	}
	for _, u := range a.units {
		t.announce(u)
	}
	if writeOff && a.boost != nil {
		a.boost = nil
		t.saveLedger(a)
	}
	if u := a.switcher(); writeOff && u != nil && a.ledger.Owed() {
		t.tellOf(u, c.Name+" wrote off the shut-off of {1}. The gateway no longer tries, and it may still be on.",
			c.Name+"放弃了对{1}的关闭。网关不再尝试，它可能还开着。")
		a.abandonWrite(c.Name + " wrote it off")
		a.ledger.SetUnanswered(false)
		t.endRun(u)
	}
}
