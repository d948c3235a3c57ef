package reconcile

import (
	"slices"
	"time"

	"readback/devices"
	"readback/internal/plaintext"
	"readback/reconcile/internal/steady"
)

// No hand presses faster than this. A chattering contact must not fill the journal.
const pressLimit, pressWindow = 50, 5 * time.Second

// maxPress bounds the name of a press.
const maxPress = 64

// presses are when a button was lately pressed.
type presses struct{ at []steady.Instant }

// admit reports whether one more press is within the limit, and counts it if so.
func (p *presses) admit(now steady.Instant) bool {
	p.at = slices.DeleteFunc(p.at, func(at steady.Instant) bool { return now.Sub(at) >= pressWindow })
	if len(p.at) >= pressLimit {
		return false
	}
	p.at = append(p.at, now)
	return true
}

// notePress makes an event of a live press. A press leaves no state, so nothing is compared or stored.
func (t *tx) notePress(u *unit, obs devices.Observation) {
	name := plaintext.OneLine(obs.Press)
	if !obs.Evidence.Verifies() || name == "" || len(name) > maxPress {
		return
	}
	t.announceIf(u, u.readings.SetAvailable(true, ""))
	if !u.presses.admit(t.now()) {
		t.raise(devices.AlertNotice, u.Device.ID, u.Device.Name+" sends presses faster than a hand can, and some are ignored. Look at its contact.")
		return
	}
	if len(u.presses.at) == 1 {
		t.clearAlert(devices.AlertNotice, u.Device.ID)
	}
	t.notify(Notice{Event: &devices.Event{
		Time: t.time.Wall(), Device: u.Device.ID, Press: name,
		Changes: map[devices.Property]devices.Change{}, Evidence: devices.Reported, Cause: devices.CauseExternal,
	}})
}
