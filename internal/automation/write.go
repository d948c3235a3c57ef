package automation

import (
	"context"
	"time"

	"readback/devices"
	"readback/internal/automation/routine"
	"readback/safety"
)

const (
	// slack is how far a timed run's end may be from its due time and still count as on time.
	slack = 3 * time.Second
	// shutOffWait is how long a timed step waits for its shut-off to be verified.
	shutOffWait = time.Minute
	shortestRun = 100 * time.Millisecond
)

// write makes one write and, if it has a "for", stays until the device is verifiably off again.
func (r *run) write(ctx context.Context, w *routine.Write, p *progress) error {
	req := w.Request
	if req.For -= devices.Duration(p.waited); w.For != 0 && req.For.Std() < shortestRun {
		return nil
	}
	status, err := r.m.Engine.Device(r.Caller, w.Device)
	if err != nil {
		return failuref("%s cannot be written: %v", w.Device, err)
	}
	if err := r.mayWrite(w, status.Device); err != nil {
		return err
	}
	receipt, err := r.send(ctx, w, req, status.Device)
	switch {
	case err != nil:
		return failuref("%s cannot be written: %v", status.Name, err)
	case receipt.Outcome == devices.Unknown && w.Excused:
		r.change(func() { r.Story.say(status.Name + " did not answer, and may be without power.") })
		return nil
	case receipt.Outcome == devices.Superseded && w.Move == safety.Start && ctx.Err() == nil:
		return r.overruled(failure(describe(status.Name, receipt)))
	case !receipt.Settled() && receipt.Outcome != devices.Planned:
		return failure(describe(status.Name, receipt))
	}
	r.change(func() {
		r.Story.say(describe(status.Name, receipt) + ".")
		r.Story.Achieved = r.Story.Achieved || !r.cleaning
		r.store()
	})
	if req.For == 0 || r.dry() {
		return nil
	}
	early, err := r.hold(ctx, receipt, p)
	if early && w.Move == safety.Start {
		return r.overruled(err)
	}
	return err
}

// overruled ends a run whose start was stopped by someone else. No fallback may start the next machine.
func (r *run) overruled(what error) error {
	r.change(func() { r.Story.fail(what.Error() + ".") })
	r.noteTrips()
	r.cancel(errOverruled)
	return errStepFailed
}

// mayWrite holds a run to the rules that only it can know of. The engine checks the rest.
func (r *run) mayWrite(w *routine.Write, d devices.Device) error {
	_, valid := r.m.Tokens.Authorize(r.Caller)
	r.m.mu.Lock()
	defer r.m.mu.Unlock()
	switch urgent := r.moreUrgent(map[string]bool{d.ID: true}); {
	case w.Move == safety.Stop && (urgent == nil || !r.cleaning):
		return nil
	case urgent != nil && r.cleaning:
		return failuref("%s was left to %s, which is more urgent", d.Name, urgent.Name)
	case !valid:
		return failuref("%s was left alone, since the token of %s is no longer valid", d.Name, r.By)
	case r.spent[d.ID]:
		return failuref("%s was left alone, since only a person may repeat a pulse or dose that was not verified", d.Name)
	case w.Move == safety.Start && r.wasSuspended:
		return failuref("%s was left alone, since irreversible work needs a new request after a suspension", d.Name)
	}
	return nil
}

// send returns the write's final receipt, unless ctx ends first.
func (r *run) send(ctx context.Context, w *routine.Write, req devices.Request, d devices.Device) (devices.Receipt, error) {
	// The stop is on record before the start is sent.
	stop, stoppable := stopFor(w, d)
	var wasStarted bool
	r.change(func() {
		if _, wasStarted = r.Started[d.ID]; stoppable && !r.dry() {
			r.Started[d.ID] = stop
			r.store()
		}
	})
	receipt, err := r.m.Engine.Write(ctx, r.Caller, req)
	if receipt.Outcome == devices.AwaitingApproval {
		r.change(func() { r.keep(receipt) })
		r.markIdle()
		if receipt = r.m.await(ctx, r.Caller, receipt); receipt.Outcome == devices.AwaitingApproval {
			r.m.Engine.Withdraw(r.Caller, receipt.ID)
			receipt = r.m.await(ctx, r.Caller, receipt)
		}
	}
	r.change(func() {
		verified, over := receipt.Settled(), err != nil || receipt.Outcome.Final()
		if err == nil {
			r.keep(receipt)
		}
		if (over && !receipt.Sent && !wasStarted) || (verified && (w.Off || d.Kind == devices.Cover)) {
			delete(r.Started, d.ID)
		}
		r.spent[d.ID] = r.spent[d.ID] || (d.OneShot() && receipt.Sent && !verified)
	})
	return receipt, err
}

// stopFor is what leaves a device safe if the run is cut off after this write. A lamp without a "for" needs nothing.
func stopFor(w *routine.Write, d devices.Device) (stop devices.Request, needed bool) {
	switch {
	case w.Off || d.Essential:
	case d.Can(devices.Stop):
		return devices.Request{Device: d.ID, Action: devices.Stop}, true
	case d.Off() != nil && (w.Move == safety.Start || w.For != 0):
		return devices.Request{Device: d.ID, Set: d.Off()}, true
	}
	return stop, false
}

// hold follows a timed run, which the engine ends, and fails if it was not as long as asked.
func (r *run) hold(ctx context.Context, receipt devices.Receipt, p *progress) (early bool, err error) {
	began := time.Now().Add(-time.Duration(receipt.Millis * float64(time.Millisecond)))
	ends := began.Add(receipt.For.Std())
	if wall, _ := r.m.Engine.Now(); receipt.Until.Sub(wall) > time.Until(ends) {
		ends = time.Now().Add(min(receipt.Until.Sub(wall), receipt.For.Std()))
	}
	defer func() { p.waited += time.Since(began) }()
	r.idleFor(time.Until(ends))
	var ending time.Time
	for cursor := r.m.Journal.Head(); ctx.Err() == nil; r.m.news(ctx, &cursor, tick) {
		s, err := r.m.Engine.Device(r.Caller, receipt.Device)
		if err != nil {
			return false, failuref("%s has left the config", receipt.Device)
		}
		running, known := s.Running(s.State)
		wantedOn, wanted := s.Running(s.Wanted)
		switch {
		case !running || (wanted && !wantedOn):
			if ending.IsZero() {
				ending = time.Now()
			}
		case time.Since(ends) > slack:
			r.change(func() { delete(r.Started, s.ID) })
			return false, failuref("%s is still on, since another write took it over", s.Name)
		default:
			ending = time.Time{}
			continue
		}
		if known && !running && !wanted && s.Evidence.Verifies() {
			early = ends.Sub(ending) > slack
			return early, r.endHold(s.Device, ending.Sub(began), receipt.For.Std(), early)
		}
		if time.Since(ending) > shutOffWait {
			return ends.Sub(ending) > slack, failuref("%s has not confirmed that it is off again", s.Name)
		}
	}
	return false, context.Cause(ctx)
}

func (r *run) endHold(d devices.Device, ran, asked time.Duration, early bool) error {
	r.m.mu.Lock()
	defer r.m.mu.Unlock()
	delete(r.Started, d.ID)
	if early {
		return failuref("%s was stopped after %s of %s, and is off", d.Name, span(ran), span(asked))
	}
	r.Story.say(d.Name + " ran for the full " + span(asked) + ", then confirmed the shut-off.")
	r.store()
	return nil
}
