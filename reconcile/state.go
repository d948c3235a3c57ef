package reconcile

import (
	"context"
	"iter"
	"log/slog"
	"sync/atomic"
	"time"

	"readback/reconcile/internal/rules"
	"readback/reconcile/internal/steady"
	"readback/safety"
)

// state is all that the lock guards.
type state struct {
	// ctx ends when the engine closes.
	ctx       context.Context
	log       *slog.Logger
	diskFault func() error
	arrivals  *atomic.Uint64
	time      *steady.Timeline
	// syncedAt is the last anchor of the timeline that was synced.
	syncedAt steady.Instant
	// unsyncedSince is when the oldest change that a power cut could still take back was seen, or zero.
	unsyncedSince steady.Instant

	location   *time.Location
	language   string
	fahrenheit bool
	rules      *rules.House
	units      map[string]*unit
	// order has the units in config order, and then those that are draining.
	order   []*unit
	entries entries
	// currentIDs maps each former id to the present one.
	currentIDs map[string]string
	// actuators are by name, and guardKeys has their keys. Orphans are those that no unit reaches, by their last id.
	actuators map[string]*actuator
	guardKeys map[string]bool
	orphans   map[string][]*actuator

	latches   latches
	holds     holds
	alerts    alerts
	approvals approvals
	writes    writeLog
	polls     pollQueue

	// life names this start of the gateway, and ticks order the stops and the marks within it.
	life     string
	ticks    uint64
	haltTick uint64
	halted   chan struct{}
	// haltArrival is the emergency stop's place among the arrivals.
	haltArrival uint64
	stage       stage
	// rival names another gateway that takes the same requests.
	rival string
}

// tx is the state during an update, with what has changed so far.
type tx struct {
	state
	changes changes
	jobs    []func(*Engine)
}

// view lets read look at the state. It must not wait for anything.
func (e *Engine) view(read func(*state)) {
	e.mu.Lock()
	defer e.mu.Unlock()
	read(&e.guarded.state)
}

// update lets change alter the state, and hands what changed to the journal as one entry.
// It must not wait for anything. The commit is nil if there was nothing to store.
func (e *Engine) update(change func(*tx)) Commit { return e.updateFor(safety.Ordinary, change) }

// updateFor is update on behalf of a write. A stop goes to the front of the queue.
func (e *Engine) updateFor(move safety.Move, change func(*tx)) Commit {
	e.mu.LockFor(move)
	defer e.mu.Unlock()
	t := &e.guarded
	change(t)
	jobs := t.jobs
	t.jobs = nil
	if t.closed() {
		t.changes = changes{}
		return nil
	}
	for _, a := range t.changes.ledgers {
		e.armDeadline(t, a)
	}
	commit := t.commit(e.opts.Journal)
	for _, job := range jobs {
		e.wg.Go(func() { job(e) })
	}
	return commit
}

// spawn has a job run on its own goroutine once the update is over, unless the engine has closed.
func (t *tx) spawn(job func(*Engine)) { t.jobs = append(t.jobs, job) }

func (t *tx) tick() uint64 {
	t.ticks++
	return t.ticks
}

func (s *state) closed() bool { return s.ctx.Err() != nil }

func (s *state) now() steady.Instant { return s.time.Now() }

func (s *state) localTime() time.Time { return s.time.Wall().In(s.location) }

// each yields the units that the compiled rules name.
func (s *state) each(ids []string) iter.Seq[*unit] {
	return func(yield func(*unit) bool) {
		for _, id := range ids {
			if !yield(s.units[id]) {
				return
			}
		}
	}
}

// some reports whether any of the units that the compiled rules name passes the test.
func (s *state) some(ids []string, test func(*unit) bool) bool {
	for u := range s.each(ids) {
		if test(u) {
			return true
		}
	}
	return false
}
