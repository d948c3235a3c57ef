package reconcile

import (
	"fmt"
	"time"

	"readback/devices"
	"readback/reconcile/internal/steady"
	"readback/safety"
)

// boostRetry is the pause between tries to put a target back.
const boostRetry = 30 * time.Second

// boost is a thermostat's target that was set for a time. Putting the old one back is owed
// like a shut-off, and is dropped once somebody has set another. It is stored with the actuator's guard.
type boost struct {
	From devices.Value `json:"from"`
	To   devices.Value `json:"to"`
	// Was is the target that it found, which differs from From if it took over from another boost.
	Was   devices.Value    `json:"was"`
	Began steady.Instant   `json:"began"`
	For   devices.Duration `json:"for"`
	// Landed is true once the device was seen at To. Until then, Was is no sign that somebody has changed it.
	Landed bool `json:"landed,omitempty"`

	// ending is true while the device is read before the target is put back.
	ending  bool
	nextTry steady.Instant
}

func (b *boost) end() steady.Instant { return b.Began.Add(b.For.Std()) }

func (b *boost) isEnding() bool { return b != nil && b.ending }

func (w *write) boosts() bool { return w.Receipt.For != 0 && !w.Target[devices.Target].IsZero() }

// knownTarget is the device's answer to the read before a verdict, or the last word of one that cannot be asked.
func (s *state) knownTarget(u *unit) devices.Value {
	if u.cannotBeAsked() {
		word, _ := u.readings.LastWord()
		return word[devices.Target]
	}
	if u.readings.Missing() || u.readings.Age(devices.Target, s.now()) > u.maxAge() {
		return devices.Value{}
	}
	return u.readings.State()[devices.Target]
}

func (s *state) checkBoost(w *write) *safety.Denial {
	if !w.boosts() || !s.knownTarget(w.unit).IsZero() {
		return nil
	}
	return safety.Deny(safety.RuleFreshRead, "a boost needs the present target, to put it back; lifts when the device tells it")
}

// explains reports whether a target is the boost's own, or the one that it found. Any other is somebody else's.
func (b *boost) explains(d devices.Device, target devices.Value) bool {
	spec, _ := d.Spec(devices.Target)
	return b != nil && (spec.Matches(b.To, target) || spec.Matches(b.Was, target))
}

// beginBoost keeps the target from before the first of several boosts in a row.
func (t *tx) beginBoost(w *write) {
	u := w.unit
	from := t.knownTarget(u)
	if u.boost.explains(u.Device, from) {
		from = u.boost.From
	}
	w.replacedBoost = u.boost
	t.setBoost(u, &boost{From: from, To: w.Target[devices.Target], Was: t.knownTarget(u), Began: t.now(), For: w.Receipt.For})
}

func (t *tx) setBoost(u *unit, b *boost) {
	u.boost = b
	if b == nil {
		t.clearAlerts(u.actuator, devices.AlertShutOff)
	}
	t.saveLedger(u.actuator)
	t.announce(u)
}

// noteTarget drops the boost when the device shows a target that is somebody else's.
func (t *tx) noteTarget(u *unit, seen devices.Value) {
	b := u.boost
	if b == nil || seen.IsZero() {
		return
	}
	spec, _ := u.Device.Spec(devices.Target)
	switch {
	case spec.Matches(b.To, seen) && !b.Landed:
		b.Landed = true
		t.saveLedger(u.actuator)
	case !spec.Matches(b.To, seen) && b.Landed && u.active == nil:
		t.setBoost(u, nil)
	}
}

// settleBoost draws the consequences of the device's last write for the boost of its thermostat.
func (t *tx) settleBoost(w *write, settled bool) {
	u := w.unit
	switch {
	case u.boost == nil || w.Target[devices.Target].IsZero():
	case w.boosts() && settled:
		w.Receipt.Until, w.Receipt.Restores = t.time.OnWall(u.boost.end()), u.boost.From
	case w.boosts() && w.leftBoostInForce():
		t.setBoost(u, w.replacedBoost)
	case w.boosts():
	case settled || (w.Receipt.Sent && w.cfg.givesNoEvidence()):
		t.setBoost(u, nil)
	case w.endsBoost:
		t.boostNotEnded(u)
	}
}

// leftBoostInForce reports whether a boost that was not verified has surely changed nothing.
func (w *write) leftBoostInForce() bool {
	earlier := w.replacedBoost
	return !w.Receipt.Sent || (earlier != nil && w.Receipt.Observed[devices.Target] == earlier.To)
}

func (t *tx) boostNotEnded(u *unit) {
	u.boost.nextTry = t.now().Add(boostRetry)
	facts := &devices.Facts{Request: &devices.Request{Device: u.Device.ID, Set: devices.State{devices.Target: u.boost.From}}}
	t.raiseWith(devices.AlertShutOff, u.Device.ID,
		fmt.Sprintf("The boost of %s is over, and it has not confirmed its old target of %s °C. The gateway keeps trying.", u.Device.Name, u.boost.From), facts)
}

// pursueBoost ends a boost whose time is up, or that a shutdown would leave unwatched.
func (t *tx) pursueBoost(u *unit) {
	b := u.boost
	if b == nil || b.ending || u.active != nil || !u.started || t.closed() {
		return
	}
	due := !t.now().Before(b.end()) || t.stage >= windingDown
	if !due || t.now().Before(b.nextTry) {
		return
	}
	b.ending = true
	t.spawn(func(e *Engine) {
		_, _ = e.readBriefly(e.ctx, u) // a failure shows as no known target
		e.update(func(t *tx) { t.endBoost(u, b) })
	})
}

func (t *tx) endBoost(u *unit, b *boost) {
	b.ending = false
	if u.boost != b || u.active != nil || u.membership != configured || t.closed() {
		return
	}
	spec, _ := u.Device.Spec(devices.Target)
	seen := t.knownTarget(u)
	// A device that cannot be asked may have taken the boost without a word, and one that has not may still hold an earlier boost.
	unconfirmed := !b.Landed && spec.Matches(b.Was, seen) && (u.cannotBeAsked() || b.Was != b.From)
	switch {
	case seen.IsZero():
		t.boostNotEnded(u)
	case spec.Matches(b.To, seen) || unconfirmed:
		old := devices.State{devices.Target: b.From}
		w := t.newWrite(safetyCaller, u, devices.Request{Set: old}, old, safety.Ordinary)
		w.endsBoost = true
		t.step(w, StageChecked, "the boost is over")
		t.carryOut(w)
	case !b.Landed && t.now().Sub(b.Began) < u.timeout()+u.lateWindow():
		b.nextTry = t.now().Add(superviseEvery) // it may still land
	default:
		t.setBoost(u, nil)
	}
}

// ageBoost counts the time that the machine was off.
func (t *tx) ageBoost(a *actuator) {
	if a.boost != nil {
		a.boost.Began = t.time.Outage().Age(a.boost.Began)
		t.saveLedger(a)
	}
}

// cutBoostsShort ends every boost now, if there is no telling how long the machine was off.
func (t *tx) cutBoostsShort() {
	for _, a := range t.actuators {
		if a.boost != nil && !t.time.Trusted() {
			a.boost.For = 0
		}
	}
}
