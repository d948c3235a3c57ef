package automation

import (
	"context"
	"errors"
	"time"

	"readback/internal/automation/routine"
)

// pressPatience is how long a press waits for the run that the press before it began.
const pressPatience = 3 * time.Second

var errRetriggered = errors.New("it was triggered again")

// makeWay deals with the routine's run that is under way, if there is one, before a trigger starts another.
// It reports whether that run has begun anew instead.
func (m *Manager) makeWay(ctx context.Context, def *routine.Routine, f firing) (restarted bool) {
	m.mu.Lock()
	r := m.running(def.ID)
	ending := r != nil && r.over
	// A stop must not be what starts the same device again.
	restarted = r != nil && !ending && def.Restarts() && !f.stopped
	if restarted {
		r.retrigger()
	}
	m.mu.Unlock()
	switch {
	case r == nil || restarted:
	case ending && (def.Restarts() || f.trigger.AtStart):
		r.await(ctx, nil) // tidyLimit bounds it
	case f.trigger.Press != "":
		ctx, cancel := context.WithTimeout(ctx, pressPatience)
		defer cancel()
		r.await(ctx, r.idle)
	}
	return restarted
}

// retrigger ends the run's turn without shutting anything, so that a light does not blink. It needs the lock.
func (r *run) retrigger() {
	r.again = r.begun
	if r.suspend != nil {
		r.suspend(errRetriggered)
	}
}

// beginAgain forgets how far the steps had come, if the run was triggered again. It keeps what it must shut or put back.
// Otherwise a turn that was not suspended is the last.
func (r *run) beginAgain(suspended bool) (again bool) {
	r.change(func() {
		again, r.again = r.again && r.ctx.Err() == nil, false
		r.over = !again && !suspended
		if again {
			clear(r.progress)
			r.Story, r.Writes, r.Readings = story{}, nil, nil
		}
	})
	return again
}
