package reconcile

import (
	"context"
	"errors"

	"readback/devices"
)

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
	var w *write
	e.view(func(s *state) {
		if found := s.writes.byID(id); found != nil && s.sees(c, found.Receipt.Device) {
			w = found
		}
	})
	if w != nil {
		if wait {
			e.awaitDone(ctx, w)
		}
		return e.recordOf(c, w), nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), keyWait)
	defer cancel()
	record, err := e.opts.Journal.Find(ctx, id)
	if errors.Is(err, devices.ErrNotFound) || (err == nil && !e.Sees(c, record.Receipt.Device)) {
		return Record{}, devices.Errorf(devices.ErrNotFound, "there is no write %.40q", id)
	}
	return e.redactRecord(c, record), err
}

// outcome waits until the write is final or needs a person, and returns its receipt.
func (e *Engine) outcome(ctx context.Context, c devices.Caller, w *write) devices.Receipt {
	select {
	case <-w.decided:
	case <-e.ctx.Done():
	}
	var underWay bool
	e.view(func(*state) { underWay = w.Receipt.Outcome == devices.Pending })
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
	var record Record
	var commit Commit
	e.view(func(*state) {
		record, commit = w.Record, w.commit
		if w.replay != nil {
			record = *w.replay
		}
	})
	if commit != nil {
		record.Receipt.Durable = e.stored(commit)
	}
	return e.redactRecord(c, record)
}

// stored waits briefly for a commit. If it fails, the alert comes before the caller hears of it.
func (e *Engine) stored(commit Commit) bool {
	durable := awaitCommit(e.ctx, commit, outcomeWait)
	if !durable {
		e.update((*tx).watchStorage)
	}
	return durable
}
