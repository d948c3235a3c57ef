package reconcile

import (
	"context"
	"errors"
	"sync"
	"time"

	"readback/devices"
	"readback/safety"
)

// MaxKeyLength bounds an idempotency key.
const MaxKeyLength = 200

// How long the journal may take to look up a key. A stop does not wait for a slow disk.
const keyWait, stopKeyWait = 2 * time.Second, 5 * time.Millisecond

// Write carries out a request and returns its receipt, once that is final or waits for a person.
// If ctx ends first, the write goes on and the receipt says pending. An error means that the
// request was not taken, and nothing moved.
func (e *Engine) Write(ctx context.Context, c devices.Caller, req devices.Request) (devices.Receipt, error) {
	w, err := e.submit(c, req, "", e.arrivals.Add(1))
	if err != nil {
		return devices.Receipt{}, err
	}
	return e.outcome(ctx, c, w), nil
}

// Submit is Write without waiting for the device.
func (e *Engine) Submit(c devices.Caller, req devices.Request) (devices.Receipt, error) {
	return e.Write(expired(), c, req)
}

func expired() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}

// submit takes a request as far as its first verdict. The group, if any, is part of its identity.
func (e *Engine) submit(c devices.Caller, req devices.Request, group string, arrived uint64) (*write, error) {
	e.mu.LockFor(e.foresee(req))
	w, isNew, err := e.accept(c, req, group)
	if err != nil || !isNew {
		e.mu.Unlock()
		return w, err
	}
	if w.Key != "" {
		e.mu.Unlock()
		earlier, found := e.findKey(w)
		e.mu.LockFor(w.Move)
		if found {
			defer e.mu.Unlock()
			e.forget(w)
			w.replay = &earlier
			close(w.decided)
			close(w.done)
			return w, sameBody(earlier.Body, w.Body)
		}
	}
	e.decide(w, arrived)
	return w, nil
}

// accept validates a request and gives it an identity, or returns the write that has its key.
func (e *Engine) accept(c devices.Caller, req devices.Request, group string) (w *write, isNew bool, err error) {
	u, err := e.find(c, req.Device)
	if err != nil {
		return nil, false, err
	}
	target, err := req.Validate(u.Device)
	if err != nil {
		return nil, false, err
	}
	if group == "" && len(req.Key) > MaxKeyLength {
		return nil, false, errLongKey
	}
	if req.DryRun = req.DryRun || c.Mode == devices.ModePlan; req.DryRun {
		req.Key = ""
	}
	var body string
	if req.Key != "" {
		body = bodyOf(group, req)
		if earlier := e.keys[callerKey{c.Name, req.Key}]; earlier != nil {
			return earlier, false, sameBody(earlier.Body, body)
		}
	}
	move := safety.Classify(u.Device, u.Limits, req.Action, target)
	switch {
	case e.ctx.Err() != nil || (e.closing && move != safety.Stop):
		return nil, false, devices.Errorf(devices.ErrBusy, "the gateway is shutting down")
	case move != safety.Stop && len(e.writes)-len(e.recent) >= maxUnfinished:
		return nil, false, devices.Errorf(devices.ErrBusy, "%d writes are under way; try again shortly", maxUnfinished)
	}
	w = e.newWrite(c, u, req, target, move)
	w.Body = body
	return w, true, nil
}

var errLongKey = devices.Errorf(devices.ErrInvalid, "the idempotency key is longer than %d bytes", MaxKeyLength)

func bodyOf(group string, req devices.Request) string { return group + req.Device + " " + req.String() }

func sameBody(earlier, now string) error {
	if earlier != now {
		return devices.Errorf(devices.ErrInvalid, "this idempotency key was already used for another request")
	}
	return nil
}

func (e *Engine) findKey(w *write) (Record, bool) {
	limit := keyWait
	if w.Move == safety.Stop {
		limit = stopKeyWait
	}
	ctx, cancel := context.WithTimeout(e.ctx, limit)
	defer cancel()
	record, err := e.opts.Journal.FindKey(ctx, w.Caller.Name, w.Key)
	if err != nil && !errors.Is(err, devices.ErrNotFound) {
		w.keyUnchecked = true
	}
	return record, err == nil
}

// decide gets the fresh readings that a verdict needs, and then admits the write or not.
// It takes over the engine's lock from its caller, and releases it.
func (e *Engine) decide(w *write, arrived uint64) {
	u := w.unit
	if w.Move != safety.Stop && !w.Caller.Rights.ReadOnly {
		if u.Run != nil && u.Run.Owed && !w.Receipt.DryRun {
			u.nextPursuit = time.Time{}
			e.pursue(u)
		}
		if stop, stale := u.awaitedStop(), u.readsBefore(w); stop != nil || len(stale) > 0 {
			e.unlock()
			e.prepare(stop, stale)
			e.mu.Lock()
		}
	}
	defer e.unlock()
	switch {
	case u.gone || u.ghost || e.ctx.Err() != nil || (e.closing && w.Move != safety.Stop):
		e.refuse(w, &safety.Denial{Rule: "config", Reason: "config: the gateway stopped or reloaded meanwhile; ask again"})
	case u.stoppedAt > arrived && w.Move != safety.Stop:
		e.conclude(w, devices.Superseded, "a stop came before this was sent")
	default:
		e.admit(w)
	}
}

// awaitedStop is the stop that a new write must let finish: the unit's own or its pump's.
func (u *unit) awaitedStop() *write {
	switch {
	case u.stopping():
		return u.active
	case u.supply != nil && u.supply.stopping():
		return u.supply.active
	}
	return nil
}

// readsBefore lists the units that must be read before the write can be judged.
func (u *unit) readsBefore(w *write) []*unit {
	var units []*unit
	for _, each := range []*unit{u, u.supply} {
		if each == nil {
			continue
		}
		for _, other := range each.needs {
			units = appendOnce(units, other)
		}
		for _, other := range each.excluders {
			units = appendOnce(units, other)
		}
		_, levelRanged := each.Limits.Range[each.Device.Kind.Level()]
		if each != u || levelRanged || len(each.Limits.MaxStep) > 0 || !w.Target[devices.Direction].IsZero() {
			units = appendOnce(units, each)
		}
	}
	return units
}

func (e *Engine) prepare(stop *write, stale []*unit) {
	if stop != nil {
		select {
		case <-stop.done:
		case <-e.ctx.Done():
		}
	}
	var reads sync.WaitGroup
	for _, u := range stale {
		reads.Go(func() { _, _ = e.readBriefly(e.ctx, u) }) // a failure shows as a stale reading
	}
	reads.Wait()
}

// outcome waits until the write is final or needs a person, and returns its receipt.
func (e *Engine) outcome(ctx context.Context, c devices.Caller, w *write) devices.Receipt {
	select {
	case <-w.decided:
	case <-e.ctx.Done():
	}
	e.mu.Lock()
	underWay := w.Receipt.Outcome == devices.Pending
	e.mu.Unlock()
	if underWay {
		e.awaitDone(ctx, w)
	}
	return e.recordOf(c, w).Receipt
}

func (e *Engine) awaitDone(ctx context.Context, w *write) {
	select {
	case <-w.done:
	case <-ctx.Done():
	case <-e.ctx.Done():
	}
}

// recordOf returns the write's story as the caller may see it, once it is known whether it is stored.
func (e *Engine) recordOf(c devices.Caller, w *write) Record {
	e.mu.Lock()
	record, commit := w.Record, w.commit
	if w.replay != nil {
		record = *w.replay
	}
	e.mu.Unlock()
	if commit != nil {
		record.Receipt.Durable = awaitCommit(e.ctx, commit, outcomeWait)
	}
	if commit != nil && !record.Receipt.Durable {
		e.mu.Lock()
		e.watchStorage() // the alert must not trail the receipt
		e.unlock()
	}
	return e.redactRecord(c, record)
}

// Explain returns a write's story, also after a restart.
func (e *Engine) Explain(ctx context.Context, c devices.Caller, id string) (Record, error) {
	return e.story(ctx, c, id, false)
}

// Wait returns a write's receipt once it is final, or as it stands when ctx ends.
func (e *Engine) Wait(ctx context.Context, c devices.Caller, id string) (devices.Receipt, error) {
	record, err := e.story(ctx, c, id, true)
	return record.Receipt, err
}

func (e *Engine) story(ctx context.Context, c devices.Caller, id string, wait bool) (Record, error) {
	missing := devices.Errorf(devices.ErrNotFound, "there is no write %.40q", id)
	e.mu.Lock()
	w := e.writes[id]
	visible := w != nil && e.sees(c, w.Receipt.Device)
	e.mu.Unlock()
	if visible {
		if wait {
			e.awaitDone(ctx, w)
		}
		return e.recordOf(c, w), nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), keyWait)
	defer cancel()
	record, err := e.opts.Journal.Find(ctx, id)
	if errors.Is(err, devices.ErrNotFound) || (err == nil && !e.Sees(c, record.Receipt.Device)) {
		return Record{}, missing
	}
	return e.redactRecord(c, record), err
}
