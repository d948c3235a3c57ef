package automation

import (
	"context"
	"errors"
	"fmt"
	"time"

	"readback/agent"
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
		return r.unwritable(w.Device, err)
	}
	if err := r.mayWrite(w, status.Device); err != nil {
		return err
	}
	flow, err := r.prepare(ctx, w)
	if err != nil {
		return err
	}
	receipt, err := r.sendWithConsent(ctx, w, req, status.Device)
	switch {
	case errors.Is(err, errNotApproved):
		return r.about(w.Device, "{1} was left alone, since the run was not approved", "I left {1} alone, since the routine was not approved.", "例程没有获得批准，所以没有动{1}。")
	case err != nil:
		return r.unwritable(w.Device, err)
	case receipt.Outcome == devices.Unknown && w.Excused:
		r.change(func() { r.Story.say(r.quote(status.Name) + " did not answer, and may be without power.") })
		return nil
	case receipt.Outcome == devices.Superseded && w.Move == safety.Start && ctx.Err() == nil:
		return r.overruled(r.unverified(receipt))
	case receipt.Outcome == devices.Failed && receipt.Evidence.Verifies():
		r.stoppedBy([]agent.Reading{{Device: receipt.Device, State: receipt.Observed, Evidence: receipt.Evidence}})
		return r.unverified(receipt)
	case !receipt.Settled() && receipt.Outcome != devices.Planned:
		return r.unverified(receipt)
	}
	r.change(func() {
		r.Story.say(describe(r.quote(status.Name), receipt) + ".")
		p.wrote = !receipt.Already
		r.Story.Achieved = r.Story.Achieved || (p.wrote && !r.cleaning)
		if receipt.Outcome != devices.Verified {
			r.Story.mention(r.speaker.Receipt(receipt))
		} else if len(r.Story.confirmed) < maxGoodLines {
			r.Story.confirmed = append(r.Story.confirmed, r.speaker.Receipt(receipt))
		}
		r.store()
	})
	var early bool
	switch {
	case r.dry():
	case flow != nil:
		early, err = r.pour(ctx, w, receipt, flow)
	case req.For != 0 && status.Kind != devices.Thermostat: // the engine ends a boost, and nothing waits for that
		early, err = r.hold(ctx, receipt, p)
	}
	if early && w.Move == safety.Start {
		return r.overruled(err)
	}
	return err
}

// prepare takes the readings that a write needs beforehand. It returns a gauge if a meter ends the write's run.
func (r *run) prepare(ctx context.Context, w *routine.Write) (*gauge, error) {
	switch {
	case r.dry():
	case w.Restore:
		return nil, r.noteFound(ctx, w)
	case w.Volume != nil:
		flow := &gauge{meter: w.Volume.Meter}
		if !flow.take(r.m.reading(ctx, flow.meter)) {
			return nil, r.meterSilent(flow)
		}
		return flow, nil
	}
	return nil, nil
}

// overruled ends a run whose start was stopped by someone else. No fallback may start the next machine.
func (r *run) overruled(what error) error {
	r.fail(failureOf(what))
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
		return r.about(d.ID, "{1} was left to "+r.quote(urgent.Name)+", which is more urgent", "I left {1} to something more urgent.", "{1}留给了更紧急的事。")
	case !valid:
		return r.about(d.ID, "{1} was left alone, since the token of "+r.By+" is no longer valid",
			"I left {1} alone, since whoever began this no longer has access.", "发起的人已经没有权限，所以没有动{1}。")
	case r.spent[d.ID]:
		return r.about(d.ID, "{1} was left alone, since only a person may repeat a pulse or dose that was not verified",
			"I did not try {1} again, since it may have acted already. Look at it.", "{1}可能已经动作过，所以没有再试，请去看一下。")
	case w.Move == safety.Start && r.wasSuspended:
		return r.about(d.ID, "{1} was left alone, since irreversible work needs a new request after a suspension",
			"I did not start {1} after the interruption. Ask again if you still want it.", "中断之后没有再启动{1}，如果还需要，请重新说一次。")
	}
	return nil
}

// send returns the write's final receipt, unless ctx ends first.
func (r *run) send(ctx context.Context, c devices.Caller, w *routine.Write, req devices.Request, d devices.Device) (devices.Receipt, error) {
	// The stop is on record before the start is sent.
	stop, stoppable := stopFor(w, d)
	var wasStarted bool
	r.change(func() {
		if _, wasStarted = r.Started[d.ID]; stoppable && !r.dry() {
			r.Started[d.ID] = stop
			r.store()
		}
	})
	receipt, err := r.m.Engine.Write(ctx, c, req)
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
			return false, r.leftConfig(receipt.Device)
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
			return false, r.about(s.ID, "{1} is still on, since another write took it over", "{1} is still on, since someone else has taken it over.", "{1}被别人接手了，所以还开着。")
		default:
			ending = time.Time{}
			continue
		}
		if known && !running && !wanted && s.Evidence.Verifies() {
			early = ends.Sub(ending) > slack
			return early, r.endHold(s.Device, ending.Sub(began), receipt.For.Std(), early)
		}
		if time.Since(ending) > shutOffWait {
			return ends.Sub(ending) > slack, failure{r.quote(s.Name) + " has not confirmed that it is off again", r.mayStillRun(s.ID)}
		}
	}
	return false, context.Cause(ctx)
}

func (r *run) endHold(d devices.Device, ran, asked time.Duration, early bool) error {
	r.m.mu.Lock()
	defer r.m.mu.Unlock()
	delete(r.Started, d.ID)
	if early {
		return failure{
			fmt.Sprintf("%s was stopped after %s of %s, and is off", r.quote(d.Name), span(ran), span(asked)),
			r.speaker.Say("{1} was stopped after {2} of {3}, and is off.", "{1}原定运行{3}，{2}后被停下，现在已关闭。", r.speaker.Name(d.ID), r.speaker.Duration(ran), r.speaker.Duration(asked)),
		}
	}
	r.Story.say(r.quote(d.Name) + " ran for the full " + span(asked) + ", then confirmed the shut-off.")
	r.store()
	return nil
}
