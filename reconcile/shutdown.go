package reconcile

import (
	"context"
	"time"

	"readback/devices"
	"readback/safety"
)

// stage is how far the engine is into its shutdown.
type stage int

const (
	serving stage = iota
	// windingDown refuses starts, and shuts what runs under a time limit.
	windingDown
	// closing takes nothing but stops.
	closing
)

// longestShutdown bounds a Shutdown whose context never ends.
const longestShutdown = time.Minute

// BeginShutdown refuses new starts and begins the shut-offs, without waiting for them.
// Other writes are still taken, so that routines can clean up before Shutdown.
func (e *Engine) BeginShutdown() {
	e.updateFor(safety.Stop, func(t *tx) { t.shutDown(windingDown) })
}

// Shutdown refuses new starts, shuts what runs under a time limit, and closes the engine. It pursues
// each shut-off until that is verified or ctx ends. The rest stay owed in the journal, and Owed lists them.
func (e *Engine) Shutdown(ctx context.Context) {
	e.updateFor(safety.Stop, func(t *tx) { t.shutDown(closing) })
	e.awaitUnits(ctx, longestShutdown, func(u *unit) bool { return u.active != nil || u.ledger.Owed() || u.boost.isEnding() })
	commit := e.update(func(t *tx) {
		t.saveClock()
		for _, u := range t.order {
			if u.Device.Traits.Sleepy {
				t.saveState(u)
			}
		}
	})
	awaitCommit(ctx, commit, syncWait)
	e.Close()
}

func (t *tx) shutDown(to stage) {
	if left := t.undecidedLeftAlone(); t.stage == serving && len(left) > 0 {
		t.log.Warn("these devices are undecided, so the shutdown leaves them as they are", "devices", left)
	}
	t.stage = max(t.stage, to)
	for _, u := range t.order {
		if w := u.active; w != nil && t.refuses(w.Move) && !w.endsBoost {
			w.interrupt(devices.Unknown, "the gateway shut down during this write")
		}
		t.shutForShutdown(u)
		t.pursueBoost(u)
	}
}

// shutForShutdown runs each round from then on, since there is no time to back off.
func (t *tx) shutForShutdown(u *unit) {
	if t.stage >= windingDown && u.mustBeShut() {
		u.ledger.RetryNow()
		t.requireShutoff(u, "the gateway is shutting down")
	}
}

// refuses reports whether the gateway is too far into its shutdown for a move.
func (s *state) refuses(move safety.Move) bool {
	switch {
	case s.closed():
		return true
	case move == safety.Start:
		return s.stage >= windingDown
	}
	return move != safety.Stop && s.stage >= closing
}

// Close stops at once, as a crash would: it sends and stores nothing more.
func (e *Engine) Close() {
	var units []*unit
	e.update(func(t *tx) {
		if !t.closed() {
			units = t.order
		}
		e.cancel()
		for _, a := range t.actuators {
			a.deadline.stop()
		}
	})
	e.wg.Wait()
	for _, u := range units {
		e.closeDriver(u)
	}
}
