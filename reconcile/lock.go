package reconcile

import (
	"sync"

	"readback/devices"
	"readback/safety"
)

// lock is a mutex on which a stop goes to the front of the queue.
// Everyone else waits at the turnstile, so that at most one of them stands before it.
type lock struct{ turnstile, inner sync.Mutex }

func (l *lock) Lock() {
	l.turnstile.Lock()
	defer l.turnstile.Unlock()
	l.inner.Lock()
}

func (l *lock) Unlock() { l.inner.Unlock() }

// LockFor takes the lock on behalf of a move.
func (l *lock) LockFor(move safety.Move) {
	if move == safety.Stop {
		l.inner.Lock()
	} else {
		l.Lock()
	}
}

// foresee says, without the lock, what kind of move a request will be.
func (e *Engine) foresee(req devices.Request) safety.Move {
	cfg := (*e.configs.Load())[req.Device]
	if cfg == nil {
		return safety.Ordinary
	}
	target, _ := req.Validate(cfg.Device) // an invalid request is refused under the lock
	return safety.Classify(cfg.Device, cfg.Limits, req.Action, target)
}
