package reconcile

import (
	"slices"
	"time"

	"readback/devices"
	"readback/reconcile/internal/steady"
	"readback/safety"
)

// Enforce gives up on a device that keeps changing back.
const enforceLimit, enforceWindow = 10, 10 * time.Minute

// enforcer keeps the state that enforce restores, and when it lately did.
type enforcer struct {
	wanted   devices.State
	restored []steady.Instant
}

// rememberWanted keeps what a verified write asked for.
func (t *tx) rememberWanted(w *write) {
	u, e := w.unit, &w.unit.events.enforcer
	if !u.Enforce {
		return
	}
	switch {
	case w.Receipt.For != 0 || w.Receipt.Action != "":
		e.wanted = nil
	case w.deactivates():
		e.wanted = w.Target
	default:
		e.wanted = e.wanted.With(w.Target)
		if !w.Target[devices.Color].IsZero() {
			delete(e.wanted, devices.ColorTemp)
		} else if !w.Target[devices.ColorTemp].IsZero() {
			delete(e.wanted, devices.Color)
		}
	}
	t.saveState(u)
}

func (t *tx) enforce(u *unit) {
	e, now := &u.events.enforcer, t.now()
	if !u.Enforce || u.guarded() || t.stage != serving || u.Device.Matches(e.wanted, u.readings.State()) {
		return
	}
	e.restored = slices.DeleteFunc(e.restored, func(at steady.Instant) bool { return now.Sub(at) > enforceWindow })
	if len(e.restored) >= enforceLimit {
		t.raise(devices.AlertNotice, u.Device.ID, u.Device.Name+" keeps changing back, so enforce has paused for it.")
		return
	}
	t.clearAlert(devices.AlertNotice, u.Device.ID)
	e.restored = append(e.restored, now)
	caller := devices.Caller{Name: "enforce", Role: devices.Routine}
	t.carryOut(t.newWrite(caller, u, devices.Request{Set: e.wanted}, e.wanted, safety.Ordinary))
}
