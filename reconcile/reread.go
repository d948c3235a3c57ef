package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"readback/devices"
	"readback/internal/clock"
	"readback/safety"
)

const (
	firstPause   = 20 * time.Millisecond
	longestPause = 500 * time.Millisecond
	// standstill is how long a device that reports motion may stand short of its target.
	standstill = 3 * time.Second
	// haltGap is how far apart two equal positions must be to prove a halt without such reports.
	haltGap = time.Second
	// lastChance is how long after its last retry a harmless device may still contradict, and then obey.
	lastChance = 400 * time.Millisecond
	// quickRetry spaces such a device's retries, so that bad news comes within two seconds.
	quickRetry = 300 * time.Millisecond
)

// finding is what one look at the device and its witness showed.
type finding struct {
	// reached is the device's own word. Holds adds the witness's.
	reached, holds bool
	contradicts    bool
	moving         bool
	position       devices.Value
	why            string
	// facts blame the witness, if it is what keeps the write from holding.
	facts *devices.Facts
	err   error
}

// search is one write's search for evidence. Only the write's own goroutine uses it.
type search struct {
	*write
	// last is the latest finding with evidence, from a read that began at lastAt, after lastAttempt sends.
	last        finding
	lastAt      time.Time
	lastAttempt int
	problem     error
	began       time.Time
	settled     time.Time
	// stillSince is the end of the first read that showed the present position. A device may be looked at
	// at any moment of a read, so only the time until a later read begins is known to have been still.
	stillSince time.Time
	hasMoved   bool
}

// reread reads until the evidence matches or the time is up, and sends again where that is harmless.
func (e *Engine) reread(w *write) *result {
	if w.Move == safety.Stop && !w.haltsWithCare() {
		defer e.repeatStop(w)()
	}
	s := &search{write: w, began: time.Now(), settled: time.Now().Add(w.cfg.Verify.Settle.Std()), stillSince: time.Now()}
	for pause := firstPause; w.ctx.Err() == nil && time.Now().Before(w.deadline); pause = min(2*pause, longestPause) {
		if res := e.look(s); res != nil {
			return res
		}
		if res := e.already(s); res != nil {
			return res
		}
		s.rest(pause)
	}
	return e.timeIsUp(s)
}

// look reads once and acts on what it finds. It returns a result if the write is over.
func (e *Engine) look(s *search) *result {
	ctx, cancel := context.WithDeadline(s.ctx, s.deadline)
	defer cancel()
	began := time.Now()
	attempts, sentAt := e.attempts(s.write)
	found := e.examine(ctx, s.write)
	if s.problem = found.err; found.err != nil {
		return nil
	}
	unchanged, moved := found.why == s.last.why, found.position != s.last.position
	s.note(found, began, attempts)
	traits := s.cfg.Device.Traits
	stood := began.Sub(s.stillSince)
	halting := s.mustStandStill(found) && (moved || stood < haltGap)
	stalled := traits.ReportsMotion && !traits.Pulsed && stood >= standstill
	switch {
	case found.reached && s.waitsForPump():
		res := e.startSupply(s.write)
		s.settled, s.deadline = time.Now().Add(s.cfg.Verify.Settle.Std()), s.deadline.Add(time.Since(began))
		s.last = finding{}
		return res
	case found.holds && !halting && !began.Before(s.settled):
		return &result{outcome: devices.Verified}
	case found.reached || (found.moving && s.Move != safety.Stop):
	case s.mayResend(attempts, sentAt):
		_ = e.attempt(ctx, s.write) // the first send stands
		s.stillSince = time.Now()
	case found.contradicts && stalled:
		return &result{outcome: devices.Failed, reason: found.why + ", and it is not moving", facts: found.facts}
	case found.contradicts && unchanged && s.retriesAreSpent(attempts, began.Sub(sentAt)):
		return &result{outcome: devices.Failed, reason: found.why, facts: found.facts}
	}
	return nil
}

// mustStandStill reports whether one reading is too little: a cover that does not tell its motion may only be passing by.
func (s *search) mustStandStill(found finding) bool {
	if d := s.cfg.Device; d.Traits.ReportsMotion || (d.Kind != devices.Cover && s.Receipt.Action != devices.Stop) {
		return false
	}
	atAnEnd := found.position == devices.Number(0) || found.position == devices.Number(100)
	return s.Receipt.Action == devices.Stop || (!s.Target[devices.Position].IsZero() && !atAnEnd)
}

// retriesAreSpent lets bad news come before the time is up. A timeout in the config is the
// owner's word that the device may be slow, and is waited out.
func (s *search) retriesAreSpent(attempts int, sinceSent time.Duration) bool {
	return s.isQuick() && attempts >= maxAttempts && sinceSent >= max(lastChance, s.cfg.Verify.Settle.Std())
}

func (s *search) isQuick() bool {
	return s.Move == safety.Ordinary && s.cfg.switches() && s.cfg.Verify.Timeout == 0
}

func (s *search) note(found finding, began time.Time, attempts int) {
	if found.moving || found.position != s.last.position {
		s.hasMoved = s.hasMoved || found.moving || !s.lastAt.IsZero()
		s.stillSince = time.Now()
	}
	s.last, s.lastAt, s.lastAttempt = found, began, attempts
}

// mayResend allows a retry only where it is harmless, and not against a person who halted a blind.
func (s *search) mayResend(attempts int, sentAt time.Time) bool {
	harmless := s.Move == safety.Stop || (s.Move == safety.Ordinary && !s.cfg.guarded() && !s.hasMoved)
	if !harmless || s.cfg.Device.OneShot() || (s.haltsWithCare() && !s.last.moving) {
		return false
	}
	if attempts >= maxAttempts {
		// Its time may be as long as a shutdown's whole wait, so a stop does not sit it out.
		return s.Move == safety.Stop && s.last.contradicts && min(time.Since(sentAt), time.Until(s.deadline)) >= stopAgainEvery
	}
	wait := min(s.cfg.timeout()/5, longestPause)
	if s.isQuick() {
		wait = min(wait, quickRetry)
	}
	if s.Move != safety.Stop {
		wait = max(wait, s.cfg.Verify.Settle.Std())
	}
	return time.Since(sentAt) >= wait && time.Until(s.deadline) > wait
}

// rest waits before the next read: until the device has settled or speaks up, or for the pause.
func (s *search) rest(pause time.Duration) {
	if s.last.holds && time.Now().Before(s.settled) {
		_ = clock.Sleep(s.ctx, min(time.Until(s.settled), time.Until(s.deadline))) // reread notices the end
		return
	}
	pause = min(pause, time.Until(s.deadline))
	if s.mayBeAlready || (s.isQuick() && s.last.contradicts) {
		pause = min(pause, quietWait/4)
	}
	if clock.Sleep(s.ctx, min(pause, firstPause)) != nil {
		return
	}
	select {
	case <-time.After(pause - firstPause):
	case <-s.unit.nudge:
	case <-s.ctx.Done():
	}
}

// timeIsUp calls a write failed only on a recent answer to its last attempt.
func (e *Engine) timeIsUp(s *search) *result {
	timeout, why := s.cfg.timeout(), cmp.Or(s.last.why, "it had not settled")
	attempts, _ := e.attempts(s.write)
	recent := !s.lastAt.IsZero() && s.deadline.Sub(s.lastAt) <= max(timeout/2, 2*longestPause)
	if recent && s.last.contradicts && s.lastAttempt == attempts {
		return &result{outcome: devices.Failed, reason: why, facts: s.last.facts}
	}
	if !recent {
		why = cmp.Or(s.problem, errNoAnswer).Error()
		e.update(func(t *tx) {
			if s.ctx.Err() == nil && !s.cfg.cannotBeAsked() {
				t.announceIf(s.unit, s.unit.readings.Lose(why))
			}
		})
	}
	reason := fmt.Sprintf("not confirmed within %s: %s; it may have happened", devices.Duration(timeout), why)
	if errors.Is(s.problem, devices.ErrJammed) {
		return &result{outcome: devices.Unknown, reason: reason, facts: &devices.Facts{Case: devices.CaseJammed}}
	}
	return &result{outcome: devices.Unknown, reason: reason, facts: s.last.facts}
}

// examine reads the device, and its witness if the device agrees, and compares them with the target.
func (e *Engine) examine(ctx context.Context, w *write) (found finding) {
	obs, err := e.evidenceSince(ctx, w.unit, w.heard)
	if err != nil {
		return finding{err: err}
	}
	var waitsForPump bool
	e.update(func(t *tx) {
		found = t.compare(w, obs)
		waitsForPump = w.waitsForPump()
	})
	if found.reached && !waitsForPump {
		e.askWitness(ctx, w, &found)
		if !found.holds {
			found.facts = blame(devices.CaseWitness, w.cfg.witnessID())
		}
	}
	return found
}

func (t *tx) compare(w *write, obs devices.Observation) finding {
	d, target := w.cfg.Device, w.Target
	found := finding{moving: obs.Moving, position: obs.State[devices.Position]}
	w.Receipt.Observed, w.Receipt.Evidence = obs.State, obs.Evidence
	if obs.Moving {
		t.step(w, StageRead, "moving")
		found.why = "it is still moving"
		return found
	}
	t.step(w, StageRead, obs.State.String())
	// A dose has no target if the gateway died before it had read the counter.
	untargeted := len(target) == 0 && w.Receipt.Action == devices.Dispense && d.Has(devices.Dispensed)
	switch {
	case untargeted || !tells(obs.State, target):
		found.why = "its answer does not say"
	case !d.Matches(target, obs.State):
		found.contradicts, found.why = true, fmt.Sprintf("it reads %s, not %s", only(obs.State, target), target)
	case w.unit.outstanding.Contradicts(d, target, t.now()):
		found.why = "its report may answer an earlier command"
	default:
		found.reached = true
		closeOnce(w.confirmed)
	}
	return found
}

// tells reports whether the state has a value for each property of the target.
func tells(state, target devices.State) bool {
	for name := range target {
		if state[name].IsZero() {
			return false
		}
	}
	return true
}

func only(state, like devices.State) devices.State {
	kept := devices.State{}
	for name := range like {
		kept[name] = state[name]
	}
	return kept
}
