package reconcile

import (
	"fmt"
	"maps"
	"time"

	"readback/devices"
	"readback/reconcile/internal/observed"
)

// lowBattery and goodBattery are apart, so that the alert does not flap.
const lowBattery, goodBattery = 15, 25

// wordSaveGap is how often the time of an unchanged last word is stored.
const wordSaveGap = 10 * time.Minute

// MissedReports says that what devices said unasked may have been lost, as when the broker's connection is.
// What was known of those that cannot be asked is then only assumed, until they speak again.
func (e *Engine) MissedReports() {
	e.update(func(t *tx) {
		for _, u := range t.order {
			if u.Device.Traits.Sleepy {
				u.readings.Lapse()
				u.outstanding.Reconnected(t.now())
				t.announce(u)
				t.react(u)
			}
		}
	})
}

// report takes what a device said unasked.
func (t *tx) report(u *unit, obs devices.Observation) {
	if u.membership == dismissed || t.closed() {
		return
	}
	if obs.Traits != nil {
		u.learnt = obs.Traits
		u.configure(u.Unit)
	}
	t.noteLink(u, obs.Link)
	t.noteBattery(u, obs.Battery)
	t.leaveInPeace(u, obs.Busy)
	if obs.Garbled && u.Device.Traits.Sleepy {
		u.readings.Lapse()
	}
	switch {
	case u.Device.Kind == devices.Button:
		t.notePress(u, obs)
	case obs.Evidence.Verifies():
		t.applyObservation(u, obs)
		if obs.Busy > 0 && len(obs.State) < len(u.Device.Properties) {
			t.poll(u) // once it is no longer busy, for the level that it has left out
		}
	case obs.Evidence == devices.Assumed:
		t.assume(u, obs.State)
		t.trackAssumedRun(u, obs.State)
		t.poll(u)
	case obs.Garbled:
		t.announce(u)
		t.react(u)
		t.poll(u) // one that can be asked settles it so
	}
	select {
	case u.nudge <- struct{}{}:
	default:
	}
}

func (t *tx) noteLink(u *unit, link devices.Link) {
	switch link {
	case devices.Offline:
		t.announceIf(u, u.readings.Lose("the device is offline"))
	case devices.Online, devices.Rebooted:
		if link == devices.Rebooted {
			u.ledger.ForgetTimer()
			u.outstanding.Reconnected(t.now())
		}
		if u.cannotBeAsked() {
			t.announceIf(u, u.readings.Regain())
		}
		t.pursueNow(u)
		t.pursueHalt(u)
		t.pollInTurn(u)
	}
}

// assume notes a state that is no evidence.
func (t *tx) assume(u *unit, state devices.State) {
	before, _ := u.readings.LastWord()
	isNews := u.readings.Assume(u.Device, state, t.now())
	if isNews && u.Device.Traits.Sleepy {
		t.saveState(u)
		// A word that has changed is from after the last command.
		was, is := before[u.mainProperty()], state[u.mainProperty()]
		if !was.IsZero() && !is.IsZero() && was != is {
			u.ledger.SetUnanswered(false)
		}
	}
	if u.cannotBeAsked() || len(u.readings.State()) == 0 {
		t.announce(u)
		t.react(u)
	}
}

// applyObservation takes on evidence, and lets everything that depends on it follow.
func (t *tx) applyObservation(u *unit, obs devices.Observation) {
	before, hint := u.readings.State(), u.readings.Hint()
	news := u.readings.Observe(u.Device, obs, t.now())
	if news.Outdated {
		return
	}
	t.notePosition(u, before[devices.Position], obs.State[devices.Position])
	t.noteTarget(u, obs.State[devices.Target])
	t.noteDanger(u, obs.State[devices.Measured])
	if u.Device.Traits.Sleepy && !obs.Moving {
		u.outstanding.Heard(u.Device, observed.Usable(u.Device, obs.State), hint, t.now())
	}
	cameBack := u.readings.SetAvailable(true, "")
	t.announceIf(u, cameBack || news.Changed)
	if news.Main {
		u.ledger.SetUnanswered(false)
		t.trackRun(u, obs.TimerArmed)
	}
	if witness := t.witnessOf(u); witness != nil && news.Changed && u.active == nil {
		t.poll(witness)
	}
	t.countLitres(u)
	t.publishEvent(u)
	if u.Device.Traits.Sleepy && t.wordIsDue(u, before) {
		t.saveState(u)
	}
	for other := range t.each(u.links.Witnessed) {
		t.endRunIfOff(other)
		t.publishEvent(other)
		t.announceIf(other, news.Changed)
	}
	t.react(u)
}

// wordIsDue reports whether the last word must be stored now. A measurement's changes wait for its events.
func (s *state) wordIsDue(u *unit, before devices.State) bool {
	changed := !maps.Equal(u.withoutMeasurements(before), u.withoutMeasurements(u.readings.State()))
	return changed || s.now().Sub(u.events.savedAt) >= wordSaveGap
}

func (t *tx) noteBattery(u *unit, percent *float64) {
	switch known := u.readings.SetBattery(percent); {
	case known && *percent <= lowBattery:
		t.raise(devices.AlertBattery, u.Device.ID, fmt.Sprintf("The battery of %s is at %g%%.", u.Device.Name, *percent))
	case known && *percent >= goodBattery:
		t.clearAlert(devices.AlertBattery, u.Device.ID)
	}
}
