package reconcile

import (
	"context"
	"time"

	"readback/devices"
	"readback/reconcile/internal/steady"
	"readback/safety"
)

const (
	// timerLead is how much sooner a pump's own timer ends than its zone's.
	timerLead     = 1500 * time.Millisecond
	shortestTimer = 100 * time.Millisecond
	maxTimerTries = 3
)

// timerDeadline is when the device should switch itself off, or zero if it should not.
func (s *state) timerDeadline(u *unit) steady.Instant {
	if !u.hasRun() || !u.usesTimer() {
		return steady.Instant{}
	}
	end := steady.Earlier(s.plannedEnd(u), u.ledger.TimerTrialEnds())
	return steady.Earlier(end, s.supportEnds(s.worldOf(u), devices.Condition{All: u.Limits.Requires}))
}

// plannedEnd is when a run will end, which for a pump that its zones started is with the last of them.
func (s *state) plannedEnd(u *unit) steady.Instant {
	if !u.ledger.ForZones() {
		return u.ledger.Until()
	}
	var anyZone devices.Condition
	for zone := range s.each(u.links.Zones) {
		anyZone.Any = append(anyZone.Any, devices.Condition{Device: zone.Device.ID, Is: zone.on()})
	}
	return steady.Earlier(u.ledger.Until(), s.supportEnds(s.world(), anyZone))
}

// supportEnds is shortly before a condition will cease to hold because a run ends, or zero if it will not.
func (s *state) supportEnds(world safety.World, c devices.Condition) (end steady.Instant) {
	for _, part := range c.All {
		end = steady.Earlier(end, s.supportEnds(world, part))
	}
	for _, part := range c.Any {
		if world.Judge(part, safety.Surely) != safety.Yes {
			continue
		}
		partEnd := s.supportEnds(world, part)
		if partEnd.IsZero() {
			return partEnd
		}
		if partEnd.After(end) {
			end = partEnd
		}
	}
	if u := s.units[c.Device]; u != nil && u.ledger.Timed() {
		if holds, _ := c.Test(u.Device, u.readings.State().With(u.Device.Off())); !holds {
			until := u.ledger.Until()
			return until.Add(-min(timerLead, until.Sub(u.ledger.Since())/10))
		}
	}
	return end
}

// timerToSend is the Command.Timer for the run as it stands, and notes that it is being sent.
func (t *tx) timerToSend(u *unit) time.Duration {
	if !u.Device.Traits.Timer {
		return 0
	}
	end, held := t.timerDeadline(u), u.ledger.HoldsTimer()
	u.timerOwner = u
	u.ledger.SendingTimer(end)
	switch {
	case !end.IsZero():
		return max(end.Sub(t.now()), shortestTimer)
	case held:
		return devices.NoTimer
	}
	return 0
}

// ownsTimer reports whether the device's timer is this entry's to keep, and not that of another which reaches it.
func (u *unit) ownsTimer() bool {
	return u.timerOwner == nil || u.timerOwner == u || u.timerOwner.membership == dismissed
}

func (t *tx) noteTimer(u *unit, armed bool) {
	timer := u.ledger.Timer()
	if u.cancelArming != nil || !u.ownsTimer() || (timer.Ends.IsZero() && !timer.Armed) {
		return
	}
	// A timer that the device has outlived has not worked, whatever the device says of it.
	armed = armed && t.now().Before(timer.Ends.Add(timerLead))
	u.ledger.ConfirmTimer(armed)
	if armed {
		t.clearAlerts(u.actuator, devices.AlertTimer)
	}
}

// syncTimer arms the device's own timer again if it is wrong or unconfirmed, and clears one left over.
func (t *tx) syncTimer(u *unit) {
	hasTimer := u.Device.Traits.Timer && !u.Device.Traits.OneWay && u.ownsTimer()
	busy := u.cancelArming != nil || u.active != nil || u.ledger.Owed()
	reachable := u.readings.Available() && !t.inPeace(u)
	if !hasTimer || busy || !reachable {
		return
	}
	timer, end := u.ledger.Timer(), t.timerDeadline(u)
	switch {
	case end.IsZero():
		// Under max_on an old timer is harmless, since it only ever switches off.
		if u.ledger.HoldsTimer() && u.Limits.MaxOn.Limit() == 0 {
			t.startArming(u)
		}
	case !u.seenRunning() || end.Sub(t.now()) < time.Second:
	case end.Sub(timer.Ends).Abs() >= timerLead/3:
		t.startArming(u)
	case timer.Armed:
	case timer.Tries < maxTimerTries:
		u.ledger.CountTimerTry()
		t.startArming(u)
	default:
		t.raise(devices.AlertTimer, u.Device.ID,
			u.Device.Name+" has not confirmed its own timer. It would not shut by itself if the gateway died.")
	}
}

// startArming sends the timer alone. Any write cancels that, so that it never holds up a stop.
func (t *tx) startArming(u *unit) {
	ctx, cancel := context.WithTimeout(t.ctx, 2*u.readTimeout())
	u.cancelArming = cancel
	t.spawn(func(e *Engine) {
		defer cancel()
		e.sendTimer(ctx, u)
	})
}

func (e *Engine) sendTimer(ctx context.Context, u *unit) {
	var timer time.Duration
	err := e.deliver(ctx, u, safety.Ordinary, func(t *tx) (devices.Command, bool) {
		if u.active == nil {
			timer = t.timerToSend(u)
		}
		return devices.Command{Timer: timer}, timer != 0
	})
	obs, readErr := e.readBriefly(ctx, u)
	failed := err != nil || readErr != nil
	e.update(func(t *tx) {
		u.cancelArming = nil
		if timer == devices.NoTimer && failed {
			u.ledger.SetHoldsTimer(true)
		} else if timer > 0 {
			t.noteTimer(u, obs.TimerArmed && !failed)
		}
	})
}
