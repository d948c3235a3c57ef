package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"readback/devices"
)

const (
	// missesUntilUnavailable lets one lost read pass.
	missesUntilUnavailable = 2
	// lowBattery and goodBattery are apart, so that the alert does not flap.
	lowBattery, goodBattery = 15, 25
)

var errNoAnswer = errors.New("the device did not answer")

type finishedRead struct {
	number uint64
	obs    devices.Observation
}

// report takes what a device said unasked.
func (e *Engine) report(u *unit, obs devices.Observation) {
	e.mu.Lock()
	defer e.unlock()
	if u.gone || e.ctx.Err() != nil {
		return
	}
	switch obs.Link {
	case devices.Offline:
		u.misses = missesUntilUnavailable
		e.setAvailable(u, false, "the device is offline")
	case devices.Online, devices.Rebooted:
		if u.Run != nil && obs.Link == devices.Rebooted {
			u.Run.forgetTimer()
		}
		if u.cannotBeAsked() {
			e.setAvailable(u, true, "")
		}
		u.nextPursuit = time.Time{}
		e.pursue(u)
		e.pollInTurn(u)
	}
	e.noteBattery(u, obs.Battery)
	switch {
	case obs.Evidence.Verifies():
		e.absorb(u, obs)
	case obs.Evidence == devices.Assumed:
		e.assume(u, obs.State)
		e.poll(u)
	}
	select {
	case u.nudge <- struct{}{}:
	default:
	}
}

// assume notes a state that is no evidence.
func (e *Engine) assume(u *unit, state devices.State) {
	u.hints++
	u.hint, u.hintAt = u.hint.With(usable(u.Device, state)), e.time.now()
	if u.cannotBeAsked() || len(u.state) == 0 {
		e.announce(u)
		e.react(u)
	}
}

// absorb takes on evidence, and lets everything that depends on it follow.
func (e *Engine) absorb(u *unit, obs devices.Observation) {
	if obs.Time.Before(u.received) && !obs.Time.IsZero() {
		return
	}
	seen := usable(u.Device, obs.State)
	state := u.state.With(seen)
	changed := !maps.Equal(state, u.state) || obs.Moving != u.moving
	u.state, u.evidence, u.moving, u.received = state, obs.Evidence, obs.Moving, obs.Time
	u.misses = 0
	e.setAvailable(u, true, "")
	if len(u.Device.Properties) == 0 || !seen[u.Device.Properties[0].Name].IsZero() || !seen[devices.Total].IsZero() {
		u.seenAt = e.time.now()
		u.heard++
		e.trackRun(u, obs.TimerArmed)
	}
	if u.cannotBeAsked() {
		u.hint = nil
	}
	if changed {
		e.announce(u)
		if u.witness != nil && u.active == nil {
			e.poll(u.witness)
		}
	}
	e.countLitres(u)
	e.settle(u)
	for _, other := range u.witnessed {
		e.endRunIfOff(other)
		e.settle(other)
		if changed {
			e.announce(other)
		}
	}
	e.react(u)
}

// usable drops what a faulty driver or device might slip in: foreign properties, wrong types, NaN.
func usable(d devices.Device, state devices.State) devices.State {
	kept := make(devices.State, len(state))
	for name, value := range state {
		n := value.Number()
		if spec, ok := d.Spec(name); ok && spec.Type == value.Type() && !math.IsNaN(n) && !math.IsInf(n, 0) {
			kept[name] = value
		}
	}
	return kept
}

func (e *Engine) setAvailable(u *unit, available bool, problem string) {
	u.problem = problem
	if u.available != available {
		u.available = available
		e.announce(u)
	}
}

func (e *Engine) noteBattery(u *unit, percent *float64) {
	if percent == nil || math.IsNaN(*percent) || math.IsInf(*percent, 0) {
		return
	}
	u.battery = percent
	if *percent <= lowBattery {
		e.raise(devices.AlertBattery, u.Device.ID, fmt.Sprintf("The battery of %s is at %g%%.", u.Device.Name, *percent))
	} else if *percent >= goodBattery {
		e.clearAlert(devices.AlertBattery, u.Device.ID)
	}
}

// read asks the device. Callers that wait together share a read that began after they all asked.
func (e *Engine) read(ctx context.Context, u *unit) (devices.Observation, error) {
	e.mu.Lock()
	asked := u.reads
	e.mu.Unlock()
	select {
	case u.readGate <- struct{}{}:
		defer func() { <-u.readGate }()
	case <-ctx.Done():
		return devices.Observation{}, errNoAnswer
	}

	e.mu.Lock()
	if last := u.lastRead; last.number > asked {
		e.mu.Unlock()
		return last.obs, nil
	}
	if !u.started {
		defer e.mu.Unlock()
		return devices.Observation{}, errors.New(cmp.Or(u.problem, "the driver has not started"))
	}
	u.reads++
	number, hints := u.reads, u.hints
	e.mu.Unlock()

	obs, err := u.driver.Read(ctx)

	e.mu.Lock()
	defer e.unlock()
	switch {
	case u.gone || errors.Is(err, devices.ErrNoRead):
		return obs, cmp.Or(err, errNoAnswer)
	case errors.Is(err, context.Canceled):
		return obs, errNoAnswer
	case err != nil:
		if errors.Is(err, context.DeadlineExceeded) {
			err = errNoAnswer
		}
		u.misses++
		e.setAvailable(u, u.available && u.misses < missesUntilUnavailable, err.Error())
		return obs, err
	case !obs.Evidence.Verifies():
		u.hint, u.hintAt = usable(u.Device, obs.State), e.time.now()
		return obs, errors.New("the device's answer may come from a cache")
	}
	obs.State = usable(u.Device, obs.State)
	u.lastRead = finishedRead{number, obs}
	u.unread = slices.DeleteFunc(u.unread, func(w *write) bool { return w.readsBefore < number })
	// A hint that came during the read may be newer than its answer.
	u.pollAgain = u.hints != hints && (len(u.hint) == 0 || !u.Device.Matches(u.hint, obs.State))
	u.hint, u.polledAt = nil, e.time.now()
	e.noteBattery(u, obs.Battery)
	e.absorb(u, obs)
	return obs, nil
}

// readBriefly is read within the device's own time limit.
func (e *Engine) readBriefly(ctx context.Context, u *unit) (devices.Observation, error) {
	e.mu.Lock()
	limit := u.readTimeout()
	e.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	return e.read(ctx, u)
}
