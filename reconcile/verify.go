package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"readback/devices"
	"readback/safety"
)

const (
	firstPause   = 20 * time.Millisecond
	longestPause = 500 * time.Millisecond
	// standstill is how long a device that reports motion may stand short of its target.
	standstill = 3 * time.Second
	// haltGap is how far apart two equal positions must be to prove a halt without such reports.
	haltGap = time.Second
)

// finding is what one look at the device and its witness showed.
type finding struct {
	// reached is the device's own word. Holds adds the witness's.
	reached, holds bool
	contradicts    bool
	moving         bool
	position       devices.Value
	why            string
	err            error
}

// verification is the state of one write's search for evidence.
type verification struct {
	*write
	deadline time.Time
	// last is the latest finding with evidence, from a read that began at lastAt, after lastAttempt sends.
	last        finding
	lastAt      time.Time
	lastAttempt int
	settled     time.Time
	stillSince  time.Time
	hasMoved    bool
}

// sendAndVerify sends, then reads until the evidence matches or the time is up.
func (e *Engine) sendAndVerify(w *write) *result {
	timeout := w.cfg.timeout()
	v := &verification{write: w, deadline: time.Now().Add(timeout)}
	if err := v.within(func(ctx context.Context) error { return e.send(ctx, w) }); err != nil {
		return &result{outcome: devices.Unknown, reason: err.Error()}
	}
	if w.cfg.givesNoEvidence() {
		return &result{outcome: devices.Unknown, reason: "it was sent, but this device can give no evidence"}
	}
	if w.Move == safety.Stop {
		defer e.repeatStop(w, timeout)()
	}
	v.settled, v.stillSince = time.Now().Add(w.cfg.Verify.Settle.Std()), time.Now()
	var problem error
	for pause := firstPause; w.ctx.Err() == nil && time.Now().Before(v.deadline); pause = min(2*pause, longestPause) {
		var res *result
		if res, problem = e.look(v); res != nil {
			return res
		}
		v.rest(pause)
	}
	attempts, _ := e.attempts(w)
	recent := v.deadline.Sub(v.lastAt) <= max(timeout/2, 2*longestPause)
	if v.last.contradicts && v.lastAttempt == attempts && recent {
		return &result{outcome: devices.Failed, reason: v.last.why}
	}
	if v.lastAt.IsZero() || !recent {
		e.markSilent(w, problem)
		v.last.why = cmp.Or(problem, errNoAnswer).Error()
	}
	return &result{outcome: devices.Unknown, reason: fmt.Sprintf("not confirmed within %s: %s; it may have happened",
		devices.Duration(timeout), cmp.Or(v.last.why, "it had not settled"))}
}

// look reads once and acts on what it finds. It returns a result if the write is over.
func (e *Engine) look(v *verification) (*result, error) {
	began := time.Now()
	attempts, sentAt := e.attempts(v.write)
	var found finding
	if err := v.within(func(ctx context.Context) error { found = e.examine(ctx, v.write); return found.err }); err != nil {
		return nil, err
	}
	if found.moving || found.position != v.last.position {
		v.hasMoved = v.hasMoved || found.moving || !v.lastAt.IsZero()
		v.stillSince = began
	}
	v.last, v.lastAt, v.lastAttempt = found, began, attempts
	traits := v.cfg.Device.Traits
	halting := v.Receipt.Action == devices.Stop && !traits.ReportsMotion && time.Since(v.stillSince) < haltGap
	switch {
	case found.reached && v.cfg.SuppliedBy != "" && v.activates() && !v.supplied:
		res := e.startSupply(v.write)
		v.settled, v.deadline = time.Now().Add(v.cfg.Verify.Settle.Std()), v.deadline.Add(time.Since(began))
		v.last = finding{}
		return res, nil
	case found.holds && !halting && !began.Before(v.settled):
		return &result{outcome: devices.Verified}, nil
	case found.reached || (found.moving && v.Move != safety.Stop):
	case v.mayResend(attempts, sentAt):
		_ = v.within(func(ctx context.Context) error { return e.send(ctx, v.write) }) // the first send stands
		v.stillSince = time.Now()
	case found.contradicts && traits.ReportsMotion && !traits.Pulsed && time.Since(v.stillSince) >= standstill:
		return &result{outcome: devices.Failed, reason: found.why + ", and it is not moving"}, nil
	}
	return nil, nil
}

func (v *verification) within(work func(context.Context) error) error {
	ctx, cancel := context.WithDeadline(v.ctx, v.deadline)
	defer cancel()
	return work(ctx)
}

// mayResend allows a retry only where it is harmless, and not against a person who halted a blind.
func (v *verification) mayResend(attempts int, sentAt time.Time) bool {
	wait := min(v.cfg.timeout()/5, longestPause)
	if v.Move != safety.Stop {
		wait = max(wait, v.cfg.Verify.Settle.Std())
	}
	harmless := v.Move == safety.Stop || (v.Move == safety.Ordinary && !v.cfg.guarded() && !v.hasMoved)
	return harmless && !v.cfg.Device.OneShot() && attempts < maxAttempts &&
		time.Since(sentAt) >= wait && time.Until(v.deadline) > wait
}

// rest waits before the next read: until the device has settled or speaks up, or for the pause.
func (v *verification) rest(pause time.Duration) {
	if v.last.holds && time.Now().Before(v.settled) {
		sleep(v.ctx, min(time.Until(v.settled), time.Until(v.deadline)))
		return
	}
	pause = min(pause, time.Until(v.deadline))
	if !sleep(v.ctx, min(pause, firstPause)) {
		return
	}
	timer := time.NewTimer(pause - firstPause)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-v.unit.nudge:
	case <-v.ctx.Done():
	}
}

// repeatStop sends a stop again while its device says nothing at all. It returns its own cancel.
func (e *Engine) repeatStop(w *write, timeout time.Duration) (cancel func()) {
	ctx, stop := context.WithTimeout(w.ctx, timeout)
	done := make(chan struct{})
	go func() {
		defer close(done)
		gap := min(timeout/maxAttempts, time.Second)
		for sleep(ctx, gap) {
			select {
			case <-w.confirmed:
				return
			default:
			}
			if _, sentAt := e.attempts(w); time.Since(sentAt) >= gap/2 && e.send(ctx, w) != nil {
				return
			}
		}
	}()
	return func() {
		stop()
		<-done
	}
}

func (e *Engine) attempts(w *write) (int, time.Time) {
	e.mu.Lock()
	defer e.mu.Unlock()
	return w.Receipt.Attempts, w.sentAt
}

func (e *Engine) markSilent(w *write, problem error) {
	e.mu.Lock()
	defer e.unlock()
	if w.ctx.Err() == nil && !w.cfg.cannotBeAsked() {
		w.unit.misses = missesUntilUnavailable
		e.setAvailable(w.unit, false, cmp.Or(problem, errNoAnswer).Error())
	}
}

// examine reads the device, and its witness if the device agrees, and compares them with the target.
func (e *Engine) examine(ctx context.Context, w *write) finding {
	obs, err := e.evidenceSince(ctx, w.unit, w.heard)
	if err != nil {
		return finding{err: err}
	}
	e.mu.Lock()
	d, target := w.cfg.Device, w.Target
	found := finding{moving: obs.Moving, position: obs.State[devices.Position]}
	w.Receipt.Observed, w.Receipt.Evidence = obs.State, obs.Evidence
	// A dose has no target if the gateway died before it had read the counter.
	told := len(target) > 0 || w.Receipt.Action != devices.Dispense || !d.Has(devices.Dispensed)
	for name := range target {
		told = told && !obs.State[name].IsZero()
	}
	switch {
	case obs.Moving:
		found.why = "it is still moving"
	case !told:
		found.why = "its answer does not say"
	case !d.Matches(target, obs.State):
		found.contradicts, found.why = true, fmt.Sprintf("it reads %s, not %s", only(obs.State, target), target)
	default:
		found.reached = true
		closeOnce(w.confirmed)
	}
	if obs.Moving {
		e.step(w, StageRead, "moving")
	} else {
		e.step(w, StageRead, obs.State.String())
	}
	waitsForPump := w.cfg.SuppliedBy != "" && w.activates() && !w.supplied && w.ctx != nil
	e.mu.Unlock()
	if found.reached && !waitsForPump {
		e.askWitness(ctx, w, &found)
	}
	return found
}

func only(state, like devices.State) devices.State {
	kept := devices.State{}
	for name := range like {
		kept[name] = state[name]
	}
	return kept
}

// evidenceSince reads a device. One that cannot be asked must have spoken since the count.
func (e *Engine) evidenceSince(ctx context.Context, u *unit, heard uint64) (devices.Observation, error) {
	obs, err := e.read(ctx, u)
	if !errors.Is(err, devices.ErrNoRead) {
		return obs, err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if u.heard <= heard {
		return obs, errors.New("the device has not reported since")
	}
	return devices.Observation{State: u.state, Evidence: u.evidence, Moving: u.moving}, nil
}

// current is a fresh reading, or the last live report of a device that cannot be asked.
func (e *Engine) current(ctx context.Context, u *unit) (devices.Observation, error) {
	obs, err := e.readBriefly(ctx, u)
	if !errors.Is(err, devices.ErrNoRead) {
		return obs, err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if !u.available || u.seenAt.IsZero() || e.time.now().Sub(u.seenAt) > u.maxAge() {
		return obs, errors.New("the device has not reported lately")
	}
	return devices.Observation{State: u.state, Evidence: u.evidence, Moving: u.moving}, nil
}
