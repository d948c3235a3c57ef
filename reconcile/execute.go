package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"readback/devices"
	"readback/safety"
)

const (
	maxAttempts      = 3
	maxUnread        = 32
	defaultStopGrace = 2 * time.Second
	defaultReverse   = time.Second
)

// result is how an admitted write ended.
type result struct {
	outcome devices.Outcome
	reason  string
	rule    string
}

func denied(rule, reason string) *result {
	return &result{outcome: devices.Denied, rule: rule, reason: rule + ": " + reason}
}

func (e *Engine) execute(w *write) {
	defer w.cancel()
	res := e.beforeSending(w)
	if res == nil {
		res = e.sendAndVerify(w)
	}
	e.mu.Lock()
	heir := w.heir
	e.mu.Unlock()
	if heir != nil {
		e.awaitDone(e.ctx, heir)
	}
	e.mu.Lock()
	defer e.unlock()
	e.finish(w, *res)
}

// beforeSending does what must precede the send. It returns a result if nothing is to be sent.
func (e *Engine) beforeSending(w *write) *result {
	e.awaitDependants(w)
	if w.Move == safety.Stop {
		return nil
	}
	if w.cfg.Device.OneShot() {
		if res := e.lookBeforePulse(w); res != nil {
			return res
		}
	}
	if res := e.awaitIntent(w); res != nil {
		return res
	}
	return e.pauseBeforeReversing(w)
}

// awaitDependants lets a pump stop before its zone closes, for at most the pump's stop_grace.
func (e *Engine) awaitDependants(w *write) {
	e.mu.LockFor(w.Move)
	var stops []*write
	for _, dependant := range w.unit.dependants {
		if dependant.stopping() && !w.activates() && !e.mayRun(dependant) {
			stops = append(stops, dependant.active)
		}
	}
	e.mu.Unlock()
	for _, stop := range stops {
		grace := cmp.Or(stop.cfg.Limits.StopGrace.Std(), defaultStopGrace)
		timer := time.NewTimer(grace - time.Since(stop.graceFrom))
		select {
		case <-stop.confirmed:
		case <-stop.done:
		case <-timer.C:
		case <-w.ctx.Done():
		}
		timer.Stop()
		e.mu.Lock()
		if d := stop.unit; d.Run != nil && (d.seenRunning() || d.Run.live && len(d.state) == 0) && w.ctx.Err() == nil {
			e.step(w, StageWaited, d.Device.ID+" did not confirm its stop in time")
			e.raise(devices.AlertInterlock, d.Device.ID, fmt.Sprintf(
				"%s did not confirm its stop before %s was shut. It may be running against it.", d.Device.Name, w.cfg.Device.Name))
		} else {
			e.step(w, StageWaited, d.Device.ID+" was stopped first")
		}
		e.unlock()
	}
}

// awaitIntent waits for the intent to be stored. Only a guarded start depends on it.
func (e *Engine) awaitIntent(w *write) *result {
	e.mu.Lock()
	commit := w.commit
	e.mu.Unlock()
	if !w.needsSync() {
		awaitCommit(w.ctx, commit, intentWait)
		return nil
	}
	err := waitFor(w.ctx, commit, syncWait)
	if err == nil || w.ctx.Err() != nil {
		return nil
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	plan := safety.Write{Device: w.cfg.Device, Caller: w.Caller, Target: w.Target, Move: w.Move}
	if _, denial := safety.Check(plan, safety.Situation{StorageFault: storageReason(err)}); denial != nil {
		return &result{outcome: devices.Denied, rule: denial.Rule, reason: denial.Reason}
	}
	return nil
}

// lookBeforePulse reads a one-shot device afresh, and works out what would prove the pulse.
func (e *Engine) lookBeforePulse(w *write) *result {
	d, weight := w.cfg.Device, w.cfg.Verify.Weight
	var obs devices.Observation
	var err error
	if !d.Traits.OneWay {
		if obs, err = e.current(w.ctx, w.unit); err != nil {
			return denied("fresh_read", "a pulse needs a fresh reading, and "+err.Error()+"; lifts when it answers")
		}
	}
	if weight != nil {
		before, err := e.weigh(weight, func(scale *unit) (devices.Observation, error) { return e.current(w.ctx, scale) })
		if err != nil {
			return denied("fresh_read", "a dose needs a fresh reading of "+weight.Device+"; lifts when it answers")
		}
		w.weightBefore = &before
	}
	at := obs.State[devices.Position]
	switch {
	case obs.Moving:
		return denied("moving", "it is moving, and a pulse now could stop or reverse it; lifts when it stands still")
	case d.Kind == devices.Cover && !d.Traits.OneWay && (at.IsZero() || (at.Number() != 0 && at.Number() != 100)):
		return denied("position", "it is at neither end, so a pulse could move it either way; lifts once it is moved by hand")
	case d.Has(devices.Dispensed) && obs.State[devices.Dispensed].IsZero():
		return denied("fresh_read", "a dose needs a fresh reading of the counter; lifts when it answers")
	case d.Kind != devices.Dispenser && !d.Traits.OneWay && d.Matches(w.Target, obs.State):
		if found := e.examine(w.ctx, w); found.holds {
			return &result{outcome: devices.Verified, reason: "it is already there, so no pulse was sent"}
		}
		return denied("fresh_read", "its readings disagree about where it is; lifts when they agree")
	}
	e.mu.Lock()
	defer e.unlock()
	if d.Has(devices.Dispensed) {
		total := obs.State[devices.Dispensed].Number() + float64(w.Receipt.Portions)
		w.Target = devices.State{devices.Dispensed: devices.Number(total)}
	}
	e.step(w, StageRead, "before the pulse: "+cmp.Or(obs.State.String(), "nothing to read"))
	e.pending.Sync = true
	e.journal(w)
	return nil
}

// pauseBeforeReversing stops a motor that turns the other way, and lets it run down.
func (e *Engine) pauseBeforeReversing(w *write) *result {
	u, pause := w.unit, cmp.Or(w.cfg.Limits.ReversePause.Std(), defaultReverse)
	e.mu.Lock()
	want := w.Target[devices.Direction]
	reverses := !want.IsZero() && (want != u.state[devices.Direction] || u.misses > 0)
	turning := (u.Run != nil && u.Run.live) || u.misses > 0
	rested := !turning && e.time.now().Sub(u.LastStop) >= pause
	e.mu.Unlock()
	if !reverses || rested {
		return nil
	}
	if turning {
		off := w.cfg.Device.Off()
		err := e.deliver(w.ctx, u, safety.Stop, func() (devices.Command, bool) { return devices.Command{Set: off}, true })
		obs, readErr := e.current(w.ctx, u)
		if err != nil || (!w.cfg.Device.Traits.OneWay && (readErr != nil || !w.cfg.Device.Matches(off, obs.State))) {
			e.mu.Lock()
			defer e.unlock()
			if w.ctx.Err() == nil {
				e.owe(u, "it did not confirm its stop before reversing")
			}
			return &result{outcome: devices.Unknown, reason: "it did not confirm its stop, so it was not reversed"}
		}
	}
	sleep(w.ctx, pause)
	e.mu.Lock()
	defer e.mu.Unlock()
	e.step(w, StageWaited, "stood still for "+devices.Duration(pause).String()+" before reversing")
	return nil
}

// deliver sends the command that build makes under the lock. The gate keeps a
// cancelled write's command from overtaking the one that cancelled it.
func (e *Engine) deliver(ctx context.Context, u *unit, move safety.Move, build func() (devices.Command, bool)) error {
	select {
	case u.sendGate <- struct{}{}:
		defer func() { <-u.sendGate }()
	case <-ctx.Done():
		return devices.ErrNotSent
	}
	e.mu.LockFor(move)
	if !u.started {
		defer e.mu.Unlock()
		return fmt.Errorf("%w: %s", devices.ErrNotSent, cmp.Or(u.problem, "the driver has not started"))
	}
	cmd, ok := devices.Command{}, ctx.Err() == nil
	if ok {
		cmd, ok = build()
	}
	e.unlock()
	if !ok {
		return devices.ErrNotSent
	}
	return u.driver.Write(ctx, cmd)
}

// send makes one attempt. It returns an error only if nothing was sent.
func (e *Engine) send(ctx context.Context, w *write) error {
	u := w.unit
	var cmd devices.Command
	err := e.deliver(ctx, u, w.Move, func() (devices.Command, bool) {
		if w.Receipt.Attempts >= maxAttempts {
			return cmd, false
		}
		cmd = devices.Command{Action: w.Receipt.Action, Portions: w.Receipt.Portions}
		if cmd.Action == "" {
			cmd.Set = w.Target
		}
		if w.Receipt.Attempts == 0 {
			e.beforeFirstSend(w)
		}
		if w.activates() {
			cmd.Timer = e.timerToSend(u)
		}
		return cmd, true
	})
	e.mu.Lock()
	defer e.unlock()
	w.readsBefore = u.reads
	if errors.Is(err, devices.ErrNotSent) {
		if u.Run != nil && cmd.Timer != 0 {
			u.Run.forgetTimer()
		}
		return err
	}
	w.Receipt.Sent, w.sentAt = true, time.Now()
	w.Receipt.Attempts++
	if w.activates() && u.Run != nil {
		u.Run.live = true
	}
	detail := fmt.Sprintf("attempt %d", w.Receipt.Attempts)
	if cmd.Timer > 0 {
		detail += ", with the device's timer at " + devices.Duration(cmd.Timer).String()
	}
	if err != nil {
		detail += ", which may not have gone out: " + err.Error()
	}
	e.step(w, StageSent, detail)
	return nil
}

// beforeFirstSend makes the limits count from the send, and notes what evidence is old.
func (e *Engine) beforeFirstSend(w *write) {
	u, now := w.unit, e.time.now()
	w.heard, u.written = u.heard, true
	if len(u.Limits.MaxStep) > 0 && w.Move != safety.Stop && !u.cannotBeAsked() {
		w.readsBefore, u.unread = math.MaxUint64, append(u.unread[max(len(u.unread)-maxUnread, 0):], w)
	}
	if u.witness != nil {
		w.witnessHeard = u.witness.heard
	}
	if weight := w.cfg.Verify.Weight; weight != nil && e.units[weight.Device] != nil {
		w.witnessHeard = e.units[weight.Device].heard
	}
	if n := len(u.Starts); n > 0 && u.Starts[n-1].Equal(w.reservation.start) {
		u.Starts[n-1], w.reservation.start = now, now
	}
	switch run := u.Run; {
	case !w.activates() || run == nil:
	case !run.live:
		run.Since = now
		if w.reservation.runFor > 0 {
			e.setDeadline(u, now.Add(w.reservation.runFor))
		}
	case run.overdue(now, 0):
		e.setDeadline(u, run.Until) // its timer passed while the run was only reserved
	}
	e.expect(w)
}

// finish records the outcome and draws its consequences.
func (e *Engine) finish(w *write, res result) {
	u := w.unit
	switch heir := w.heir; {
	case heir != nil && heir.Receipt.Outcome.Final():
		res = result{outcome: heir.Receipt.Outcome, reason: heir.Receipt.Reason}
		w.Receipt.Observed, w.Receipt.Evidence = heir.Receipt.Observed, heir.Receipt.Evidence
		w.Receipt.Sent, w.Receipt.Attempts = w.Receipt.Sent || heir.Receipt.Sent, max(w.Receipt.Attempts, heir.Receipt.Attempts)
		e.step(w, StageWaited, "stop "+heir.Receipt.ID+" took over, and its outcome holds for both")
	case w.ending != nil && res.outcome != devices.Verified:
		res = result{outcome: w.ending.outcome, reason: w.ending.reason}
	}
	last := u.active == w
	if last {
		u.active = nil
	}
	verified := res.outcome == devices.Verified
	if !w.Receipt.Sent {
		e.release(w, last)
	}
	if w.activates() && u.Run != nil && verified {
		w.Receipt.Until = e.time.onWall(e.plannedEnd(u))
		e.saveGuard(u)
	}
	if last && verified {
		e.remember(w)
		e.endRunIfStopped(w)
	}
	e.settle(u)
	if last && verified {
		u.expected = expectation{}
	}
	w.Receipt.Rule = res.rule
	e.conclude(w, res.outcome, res.reason)
	switch {
	case w.Move == safety.Stop && last && !verified:
		e.afterFailedStop(w)
	case w.Move != safety.Stop && w.Receipt.Sent:
		e.afterSentWrite(w)
	}
	e.announce(u)
	if last {
		e.superviseRun(u)
		e.pursue(u)
		e.react(u)
		if u.pollAgain && w.Receipt.Outcome != devices.Unknown {
			e.poll(u)
		}
	}
}

// afterSentWrite counts failures, and guards against a start that may still land.
func (e *Engine) afterSentWrite(w *write) {
	u, outcome := w.unit, w.Receipt.Outcome
	if w.cfg.Device.Traits.OneWay {
		e.assume(u, w.Target)
	}
	if outcome == devices.Verified {
		if u.InDoubt || (u.Failures > 0 && w.Move == safety.Start) {
			u.InDoubt, u.Failures = false, 0
			e.clearAlert(devices.AlertOneShot, u.Device.ID)
			e.saveGuard(u)
		}
		return
	}
	e.doubtOneShot(w)
	if w.Move != safety.Start || w.cfg.givesNoEvidence() {
		return
	}
	e.watchForLateStart(u)
	if outcome == devices.Superseded {
		return
	}
	if w.activates() && u.active == nil {
		e.owe(u, "its start was not verified")
	}
	if !w.blameless && !u.Device.Essential && w.ending == nil {
		e.countFailure(u)
	}
}

func (e *Engine) watchForLateStart(u *unit) {
	u.LateUntil = e.time.now().Add(u.lateWindow())
	e.saveGuard(u)
}

func (e *Engine) doubtOneShot(w *write) {
	if u := w.unit; u.Device.OneShot() && !w.cfg.givesNoEvidence() {
		u.interrupted, u.InDoubt = e.tick(), true
		e.saveGuard(u)
		e.raise(devices.AlertOneShot, u.Device.ID,
			"A pulse or dose of "+u.Device.Name+" was not verified. Look at it: only a person may repeat it.")
	}
}

func (e *Engine) countFailure(u *unit) {
	if u.Failures++; u.Failures >= u.Limits.Lockout() {
		u.LockedOut = true
		e.raise(devices.AlertLockout, u.Device.ID, fmt.Sprintf(
			"%s is locked out after %d starts that were not verified. Look at it, then run: gateway reset %s",
			u.Device.Name, u.Failures, u.Device.ID))
	}
	e.saveGuard(u)
}
