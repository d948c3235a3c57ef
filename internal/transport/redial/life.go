package redial

import (
	"context"
	"sync"
)

// Life is one connection's time: it ends once, with a reason, and so does every wait on it.
type Life struct {
	ctx context.Context
	end context.CancelCauseFunc
	// lock is the connection's own, and guards changed.
	lock sync.Locker
	// changed is closed, and replaced, by Wake.
	changed chan struct{}
}

// NewLife returns the life of a connection whose state the lock guards.
func NewLife(lock sync.Locker) *Life {
	ctx, end := context.WithCancelCause(context.Background())
	return &Life{ctx: ctx, end: end, lock: lock, changed: make(chan struct{})}
}

// Done is closed when the connection has ended.
func (l *Life) Done() <-chan struct{} { return l.ctx.Done() }

// End ends the connection's life. The first reason stands.
func (l *Life) End(reason error) { l.end(reason) }

// Err says why the connection has ended, if it has.
func (l *Life) Err() error { return context.Cause(l.ctx) }

// Wake has each Await test its condition again. The lock must be held.
func (l *Life) Wake() {
	close(l.changed)
	l.changed = make(chan struct{})
}

// Await waits for a condition, which is tested under the lock.
func (l *Life) Await(ctx context.Context, holds func() bool) error {
	for {
		l.lock.Lock()
		reached, changed := holds(), l.changed
		l.lock.Unlock()
		if reached {
			return nil
		}
		select {
		case <-changed:
		case <-l.Done():
			return l.Err()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
