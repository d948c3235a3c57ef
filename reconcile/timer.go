package reconcile

import (
	"context"
	"time"

	"readback/devices"
	"readback/safety"
)

const (
	// timerLead is how much sooner a pump's own timer ends than its zone's.
	timerLead     = 1500 * time.Millisecond
	shortestTimer = 100 * time.Millisecond
	maxTimerTries = 3
)

func (r *run) forgetTimer() { r.timerEnds, r.timerTries, r.Armed = time.Time{}, 0, false }

// timerDeadline is when the device should switch itself off, or zero if it should not.
func (e *Engine) timerDeadline(u *unit) time.Time {
	if u.Run == nil || !u.usesTimer() {
		return time.Time{}
	}
	return earlier(e.plannedEnd(u), e.supportEnds(devices.Condition{All: u.Limits.Requires}))
}

// plannedEnd is when a run will end, which for a pump that its zones started is with the last of them.
func (e *Engine) plannedEnd(u *unit) time.Time {
	if !u.Run.ForZones {
		return u.Run.Until
	}
	var anyZone devices.Condition
	for _, zone := range u.zones {
		open := devices.State{zone.Device.Kind.Power(): devices.Bool(true)}
		anyZone.Any = append(anyZone.Any, devices.Condition{Device: zone.Device.ID, Is: open})
	}
	return earlier(u.Run.Until, e.supportEnds(anyZone))
}

// earlier takes the zero time as never.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || (!b.IsZero() && b.Before(a)) {
		return b
	}
	return a
}

// supportEnds is shortly before a condition will cease to hold because a run ends, or zero if it will not.
func (e *Engine) supportEnds(c devices.Condition) time.Time {
	var end time.Time
	for _, part := range c.All {
		end = earlier(end, e.supportEnds(part))
	}
	for _, part := range c.Any {
		if e.world().Judge(part, safety.Surely) != safety.Yes {
			continue
		}
		partEnd := e.supportEnds(part)
		if partEnd.IsZero() {
			return partEnd
		}
		if partEnd.After(end) {
			end = partEnd
		}
	}
	if u := e.units[c.Device]; u != nil && u.Run != nil && !u.Run.Until.IsZero() {
		if holds, _ := c.Test(u.Device, u.state.With(u.Device.Off())); !holds {
			return u.Run.Until.Add(-min(timerLead, u.Run.Until.Sub(u.Run.Since)/10))
		}
	}
	return end
}

// timerToSend is the Command.Timer for the run as it stands, and notes that it is being sent.
func (e *Engine) timerToSend(u *unit) time.Duration {
	end := e.timerDeadline(u)
	if u.Run != nil {
		u.Run.timerEnds = end
	}
	if wasSet := u.TimerSet; wasSet == end.IsZero() {
		u.TimerSet = !wasSet
		e.saveGuard(u)
		if wasSet {
			return devices.NoTimer
		}
	}
	if end.IsZero() {
		return 0
	}
	return max(end.Sub(e.time.now()), shortestTimer)
}

func (e *Engine) noteTimer(u *unit, armed bool) {
	run := u.Run
	if u.arming || (run.timerEnds.IsZero() && !run.Armed) {
		return
	}
	// A timer that the device has outlived has not worked, whatever the device says of it.
	armed = armed && e.time.now().Before(run.timerEnds.Add(timerLead))
	if run.Armed != armed {
		run.Armed = armed
		e.saveGuard(u)
	}
	if armed {
		run.timerTries = 0
		e.clearAlert(devices.AlertTimer, u.Device.ID)
	}
}

// syncTimer arms the device's own timer again if it is wrong or unconfirmed, and clears one left over.
func (e *Engine) syncTimer(u *unit) {
	if !u.Device.Traits.Timer || u.arming || u.active != nil || !u.available || u.Device.Traits.OneWay {
		return
	}
	run, end := u.Run, e.timerDeadline(u)
	switch {
	case run != nil && run.Owed:
		return
	case end.IsZero():
		// Under max_on an old timer is harmless, since it only ever switches off.
		if !u.TimerSet || u.Limits.MaxOn.Limit() > 0 {
			return
		}
	case !u.seenRunning() || end.Sub(e.time.now()) < time.Second:
		return
	case end.Sub(run.timerEnds).Abs() < timerLead/3:
		if run.Armed {
			return
		}
		if run.timerTries >= maxTimerTries {
			e.raise(devices.AlertTimer, u.Device.ID,
				u.Device.Name+" has not confirmed its own timer. It would not shut by itself if the gateway died.")
			return
		}
		run.timerTries++
	}
	// Any write cancels this, so that it never holds up a stop.
	ctx, cancel := context.WithTimeout(e.ctx, 2*u.readTimeout())
	u.arming, u.cancelArming = true, cancel
	e.spawn(func() {
		defer cancel()
		e.sendTimer(ctx, u)
	})
}

func (e *Engine) sendTimer(ctx context.Context, u *unit) {
	var timer time.Duration
	err := e.deliver(ctx, u, safety.Ordinary, func() (devices.Command, bool) {
		if u.active == nil {
			timer = e.timerToSend(u)
		}
		return devices.Command{Timer: timer}, timer != 0
	})
	obs, readErr := e.readBriefly(ctx, u)

	e.mu.Lock()
	defer e.unlock()
	u.arming = false
	failed := err != nil || readErr != nil
	if timer == devices.NoTimer && failed {
		u.TimerSet = true
		e.saveGuard(u)
	} else if timer > 0 && u.Run != nil {
		e.noteTimer(u, obs.TimerArmed && !failed)
	}
}
