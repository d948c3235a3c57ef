package reconcile

import (
	"context"
	"errors"
	"slices"
	"time"

	"readback/devices"
	"readback/internal/parallel"
	"readback/safety"
)

// MaxKeyLength bounds an idempotency key.
const MaxKeyLength = 200

// How long the journal may take to look up a key. A stop does not wait for a slow disk.
const keyWait, stopKeyWait = 2 * time.Second, 5 * time.Millisecond

var errLongKey = devices.Errorf(devices.ErrInvalid, "the idempotency key is longer than %d bytes", MaxKeyLength)

// Write carries out a request and returns its receipt, once that is final or waits for a person.
// If ctx ends first, the write goes on and the receipt says pending. An error means that the
// request was not taken, and nothing moved.
func (e *Engine) Write(ctx context.Context, c devices.Caller, req devices.Request) (devices.Receipt, error) {
	w, err := e.submit(ctx, c, req, arrival{number: e.arrivals.Add(1)})
	if err != nil {
		return devices.Receipt{}, err
	}
	return e.outcome(ctx, c, w), nil
}

// Submit is Write without waiting for the device.
func (e *Engine) Submit(c devices.Caller, req devices.Request) (devices.Receipt, error) {
	return e.Write(ended(), c, req)
}

func ended() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}

// submit takes a request as far as its first verdict.
func (e *Engine) submit(ctx context.Context, c devices.Caller, req devices.Request, arrived arrival) (w *write, err error) {
	var isNew bool
	var needs *prerequisites
	move := e.foresee(req)
	gone := unwanted(ctx, move)
	e.updateFor(move, func(t *tx) {
		w, isNew, err = t.accept(c, req, arrived.group)
		if !isNew {
			return
		}
		w.arrival, w.unwanted, w.covers = arrived, gone, covered(ctx)
		if w.Key == "" {
			needs = t.decide(w)
		}
	})
	if isNew && w.Key != "" {
		needs, err = e.decideUnlessRepeated(ctx, w)
	}
	e.decideAfter(ctx, needs, w)
	return w, err
}

// accept validates a request and gives it an identity, or returns the write that has its key.
func (t *tx) accept(c devices.Caller, req devices.Request, group string) (w *write, isNew bool, err error) {
	u, err := t.find(c, req.Device)
	if err != nil {
		return nil, false, err
	}
	target, err := req.Validate(u.Device)
	if err != nil {
		return nil, false, err
	}
	if req.DeviceTimer != 0 && (u.SuppliedBy != "" || t.some(u.dependants(), (*unit).hasRun)) {
		return nil, false, devices.Errorf(devices.ErrInvalid, "its own timer cannot be tried, since a pump would run against it once it has shut")
	}
	if group == "" && len(req.Key) > MaxKeyLength {
		return nil, false, errLongKey
	}
	req.DryRun = req.DryRun || c.Mode == devices.ModePlan
	if req.DryRun {
		req.Key = ""
	}
	var body string
	if req.Key != "" {
		body = bodyOf(group, req)
		if earlier := t.writes.byKey(c.Name, req.Key); earlier != nil {
			return earlier, false, sameBody(earlier.Body, body)
		}
	}
	move := safety.Classify(u.Device, u.Limits, req.Action, target)
	switch {
	case t.refuses(move):
		return nil, false, devices.Errorf(devices.ErrBusy, "the gateway is shutting down")
	case move != safety.Stop && t.writes.unfinished() >= maxUnfinished:
		return nil, false, devices.Errorf(devices.ErrBusy, "%d writes are under way; try again shortly", maxUnfinished)
	}
	w = t.newWrite(c, u, req, target, move)
	w.Body = body
	return w, true, nil
}

// bodyOf is stored with a key, so its form must not change.
func bodyOf(group string, req devices.Request) string { return group + req.Device + " " + req.String() }

func sameBody(earlier, now string) error {
	if earlier != now {
		return devices.Errorf(devices.ErrInvalid, "this idempotency key was already used for another request")
	}
	return nil
}

// decideUnlessRepeated asks the journal for an earlier write with the same key, which then stands for this one.
func (e *Engine) decideUnlessRepeated(ctx context.Context, w *write) (needs *prerequisites, err error) {
	limit := keyWait
	if w.Move == safety.Stop {
		limit = stopKeyWait
	}
	lookup, cancel := context.WithTimeout(e.ctx, limit)
	defer cancel()
	earlier, lookupErr := e.opts.Journal.FindKey(lookup, w.Caller.Name, w.Key)
	gone := unwanted(ctx, w.Move)
	e.updateFor(w.Move, func(t *tx) {
		if lookupErr != nil {
			w.keyUnchecked, w.unwanted = !errors.Is(lookupErr, devices.ErrNotFound), gone
			needs = t.decide(w)
			return
		}
		t.writes.forget(w)
		w.replay, err = &earlier, sameBody(earlier.Body, w.Body)
		close(w.decided)
		close(w.done)
	})
	return needs, err
}

// prerequisites are what a verdict must wait for: a stop that is under way, and fresh readings.
type prerequisites struct {
	stop  *write
	reads []*unit
}

// decide gives the write its verdict at once, or returns what decideAfter must wait for.
func (t *tx) decide(w *write) *prerequisites {
	if u := w.unit; w.Move != safety.Stop && !w.Caller.Rights.ReadOnly {
		if !w.Receipt.DryRun {
			t.pursueNow(u)
		}
		if stop, reads := t.awaitedStop(u), t.readsBefore(w); stop != nil || len(reads) > 0 {
			return &prerequisites{stop, reads}
		}
	}
	t.admit(w)
	return nil
}

func (e *Engine) decideAfter(ctx context.Context, needs *prerequisites, w *write) {
	if needs == nil {
		return
	}
	if needs.stop != nil {
		e.awaitDone(e.ctx, needs.stop)
	}
	parallel.Map(needs.reads, func(u *unit) error { // a failure shows as a stale reading
		_, err := e.readBriefly(e.ctx, u)
		return err
	})
	gone := unwanted(ctx, w.Move)
	e.update(func(t *tx) {
		w.unwanted = gone
		t.admit(w)
	})
}

// admit carries out a request that nothing has overtaken since it arrived.
func (t *tx) admit(w *write) {
	switch u := w.unit; {
	case u.membership != configured || t.refuses(w.Move):
		t.refuse(w, safety.Deny(safety.RuleConfig, "the gateway stopped or reloaded meanwhile; ask again"))
	case w.Move == safety.Stop:
		t.carryOut(w)
	case u.stops.arrival > w.arrival.number || t.haltedBefore(w):
		t.conclude(w, devices.Superseded, "a stop came before this was sent")
	case w.unwanted != nil:
		t.writes.freeKey(w) // so that the caller can ask again
		t.refuse(w, safety.Deny(safety.RuleUnwanted, "%v; ask again", w.unwanted))
	default:
		t.carryOut(w)
	}
}

// haltedBefore reports whether an emergency stop has overtaken a start that waited in line.
func (s *state) haltedBefore(w *write) bool {
	return w.arrival.ordered && w.Move == safety.Start && s.haltArrival > w.arrival.number
}

// awaitedStop is the stop that a new write must let finish: the unit's own or its pump's.
func (s *state) awaitedStop(u *unit) *write {
	for _, each := range []*unit{u, s.supplyOf(u)} {
		if each != nil && each.stopping() {
			return each.active
		}
	}
	return nil
}

// readsBefore lists the units that must be read before the write can be judged.
func (s *state) readsBefore(w *write) []*unit {
	u := w.unit
	var ids []string
	for _, twin := range u.units {
		ids = slices.Concat(ids, twin.links.Needs, twin.links.Excluders)
	}
	if pump := s.supplyOf(u); pump != nil {
		ids = slices.Concat(ids, pump.links.Needs, pump.links.Excluders, []string{pump.Device.ID})
	}
	_, levelRanged := u.Limits.Range[u.Device.Kind.Level()]
	judgedByOwnState := levelRanged || len(u.Limits.MaxStep) > 0 || !w.Target[devices.Direction].IsZero()
	if (judgedByOwnState || w.boosts()) && u.membership == configured {
		ids = append(ids, u.Device.ID)
	}
	slices.Sort(ids)
	return slices.Collect(s.each(slices.Compact(ids)))
}
