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
	maxAttempts = 3
	// stopAgainEvery paces a stop after those, while its device answers that it still runs.
	stopAgainEvery = 2 * time.Second
)

// send makes the first attempt, and starts the write's time. It returns a result if there is nothing to read back.
func (e *Engine) send(w *write) *result {
	w.deadline = time.Now().Add(w.cfg.timeout())
	ctx, cancel := context.WithDeadline(w.ctx, w.deadline)
	defer cancel()
	if err := e.attempt(ctx, w); errors.Is(err, devices.ErrUnfit) {
		return &result{outcome: devices.Unknown, reason: err.Error(), facts: &devices.Facts{Case: devices.CaseUnfit}}
	} else if err != nil {
		return &result{outcome: devices.Unknown, reason: err.Error()}
	}
	if w.cfg.givesNoEvidence() {
		return &result{outcome: devices.Unknown, reason: "it was sent, but this device can give no evidence"}
	}
	return nil
}

// attempt sends the write's command once. It returns an error only if nothing was sent.
func (e *Engine) attempt(ctx context.Context, w *write) error {
	var cmd devices.Command
	err := e.deliver(ctx, w.unit, w.Move, func(t *tx) (devices.Command, bool) {
		if w.Receipt.Attempts >= maxAttempts && (w.Move != safety.Stop || time.Since(w.sentAt) < stopAgainEvery) {
			return cmd, false
		}
		cmd = t.command(w)
		return cmd, true
	})
	e.update(func(t *tx) { t.noteAttempt(w, cmd, err) })
	if errors.Is(err, devices.ErrNotSent) {
		return err
	}
	return nil
}

// deliver sends the command that build makes, if it makes one. Nothing else writes to a real device.
// The gate keeps a cancelled write's command from overtaking the one that cancelled it.
func (e *Engine) deliver(ctx context.Context, u *unit, move safety.Move, build func(*tx) (devices.Command, bool)) error {
	select {
	case u.sendGate <- struct{}{}:
		defer func() { <-u.sendGate }()
	case <-ctx.Done():
		return devices.ErrNotSent
	}
	var cmd devices.Command
	var built bool
	refusal := devices.ErrNotSent
	e.updateFor(move, func(t *tx) {
		if !u.started || u.membership == dismissed {
			refusal = fmt.Errorf("%w: %w", devices.ErrNotSent, u.notStarted())
		} else if ctx.Err() == nil {
			cmd, built = build(t)
		}
	})
	if !built {
		return refusal
	}
	return u.driver.Write(ctx, cmd)
}

func (u *unit) notStarted() error {
	return errors.New(cmp.Or(u.readings.Problem(), "the driver has not started"))
}

// command is what the write's next attempt sends.
func (t *tx) command(w *write) devices.Command {
	cmd := devices.Command{Action: w.Receipt.Action, Portions: w.Receipt.Portions}
	if cmd.Action == "" {
		cmd.Set = w.Target
	}
	if w.Receipt.Attempts == 0 {
		t.beforeFirstSend(w)
	}
	if w.cfg.Device.Traits.Sleepy {
		w.unit.outstanding.Sent(cmd.Set, t.now())
	}
	if w.activates() {
		cmd.Timer = t.timerToSend(w.unit)
	}
	return cmd
}

// beforeFirstSend makes the limits count from the send, and notes what evidence is old.
func (t *tx) beforeFirstSend(w *write) {
	u := w.unit
	w.heard, u.written = u.readings.Heard(), true
	if witness := t.units[w.cfg.witnessID()]; witness != nil {
		w.witnessHeard = witness.readings.Heard()
	}
	if len(u.Limits.MaxStep) > 0 && w.Move != safety.Stop && !u.cannotBeAsked() {
		u.reads.awaitRead(w)
	}
	u.ledger.Sending(t.now(), &w.reservation)
	if w.activates() {
		u.ledger.TryTimer(t.now(), w.deviceTimer)
	}
	if w.activates() && u.ledger.Overran(t.now(), 0, 0) {
		t.saveLedger(u.actuator) // sets the deadline again, which passed while the run was only reserved
	}
	u.travel = travel{}
	if w.Move != safety.Stop {
		u.travel.lastsUntil(t.now().Add(w.cfg.timeout()))
	}
	t.noteQuietSend(w)
	t.expect(w)
}

func (t *tx) noteAttempt(w *write, cmd devices.Command, err error) {
	u := w.unit
	w.readsBefore = u.reads.begun
	if errors.Is(err, devices.ErrNotSent) {
		if cmd.Timer != 0 {
			u.ledger.ForgetTimer()
		}
		return
	}
	w.Receipt.Sent, w.sentAt = true, time.Now()
	w.Receipt.Attempts++
	if w.activates() {
		u.ledger.Sent()
	}
	detail := fmt.Sprintf("attempt %d", w.Receipt.Attempts)
	if cmd.Timer > 0 {
		detail += ", with the device's timer at " + devices.Duration(cmd.Timer).String()
	}
	if err != nil {
		detail += ", which may not have gone out: " + err.Error()
	}
	t.step(w, StageSent, detail)
}

// attempts says how often the write has been sent, and when last.
func (e *Engine) attempts(w *write) (count int, last time.Time) {
	e.view(func(*state) { count, last = w.Receipt.Attempts, w.sentAt })
	return count, last
}

// repeatStop sends a stop again while its device says nothing at all. It returns its own cancel.
func (e *Engine) repeatStop(w *write) (cancel func()) {
	ctx, stop := context.WithTimeout(w.ctx, w.cfg.timeout())
	done := make(chan struct{})
	go func() {
		defer close(done)
		gap := min(w.cfg.timeout()/maxAttempts, time.Second)
		for clock.Sleep(ctx, gap) == nil && !isClosed(w.confirmed) {
			attempts, sentAt := e.attempts(w)
			if attempts >= maxAttempts {
				return
			}
			if time.Since(sentAt) >= gap/2 && e.attempt(ctx, w) != nil {
				return
			}
		}
	}()
	return func() {
		stop()
		<-done
	}
}
