package reconcile

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/oklog/ulid/v2"

	"readback/devices"
	"readback/internal/clock"
	"readback/reconcile/internal/rules"
	"readback/reconcile/internal/steady"
	"readback/safety"
)

// Engine runs one house. Its methods are safe for concurrent use.
type Engine struct {
	opts   Options
	ctx    context.Context
	cancel context.CancelFunc
	wg     sync.WaitGroup

	// configs are the units' settings by id, for whoever cannot wait for the lock.
	configs atomic.Pointer[map[string]*Unit]
	// arrivals numbers requests before they wait for the lock, where a stop may overtake them.
	arrivals atomic.Uint64
	// configuring lets one change of the house happen at a time.
	configuring sync.Mutex

	mu lock
	// guarded is for view and update alone.
	guarded tx
}

// firstReadWait is how long Start waits for devices, so that a healthy house is known when it returns.
const firstReadWait = 100 * time.Millisecond

// Start restores the journal's state, settles what a crash left open and begins to watch the house.
func Start(house House, opts Options) (*Engine, error) {
	opts.Log = cmp.Or(opts.Log, slog.New(slog.DiscardHandler))
	stored, err := load(opts.Journal)
	if err != nil {
		return nil, err
	}
	e := &Engine{opts: opts}
	e.ctx, e.cancel = context.WithCancel(context.Background())
	e.guarded.state = state{
		ctx: e.ctx, log: opts.Log, diskFault: opts.Journal.Fault, arrivals: &e.arrivals,
		time: steady.Resume(opts.Clock, stored.anchor), rules: &rules.House{},
		writes: newWriteLog(), life: ulid.Make().String(), halted: make(chan struct{}),
	}
	next, err := e.prepareHouse(house)
	if err != nil {
		e.cancel()
		return nil, err
	}
	leftovers := e.openLeftovers(stored, next)
	e.configs.Store(&next.configs)
	e.update(func(t *tx) {
		t.adopt(next)
		t.restore(stored, leftovers, opts.JournalLost)
	})
	e.startDrivers()
	e.update(func(t *tx) {
		t.recoverWrites(stored.unfinished)
		t.supervise()
	})
	e.wg.Go(e.watch)
	e.awaitUnits(e.ctx, firstReadWait, func(u *unit) bool { return u.polling.running || u.polling.queued })
	return e, nil
}

// Shutdown refuses new starts, shuts what runs under a time limit, and closes the engine.
// What it cannot verify before ctx ends stays owed in the journal.
func (e *Engine) Shutdown(ctx context.Context) {
	e.update(func(t *tx) {
		t.closing = true
		for _, u := range t.order {
			if w := u.active; w != nil && w.Move != safety.Stop {
				w.interrupt(devices.Unknown, "the gateway shut down during this write")
			}
			if !u.Device.Essential && (u.ledger.Owed() || u.ledger.Timed()) {
				u.ledger.RetryNow()
				t.requireShutoff(u, "the gateway is shutting down")
			}
		}
	})
	e.awaitUnits(ctx, time.Minute, func(u *unit) bool { return u.active != nil })
	awaitCommit(ctx, e.update((*tx).saveClock), syncWait)
	e.Close()
}

// Close stops at once, as a crash would: it sends and stores nothing more.
func (e *Engine) Close() {
	var units []*unit
	e.update(func(t *tx) {
		e.cancel()
		units, t.order = t.order, nil
		for _, u := range units {
			u.deadline.stop()
		}
	})
	e.wg.Wait()
	for _, u := range units {
		e.closeDriver(u)
	}
}

// Mark returns the point at which a task or routine begins, for its Caller.
func (e *Engine) Mark() (mark devices.Mark) {
	e.update(func(t *tx) { mark = devices.Mark{Life: t.life, Tick: t.tick()} })
	return mark
}

// Now returns the time in the home's zone, and whether the clock can be believed.
func (e *Engine) Now() (local time.Time, trusted bool) {
	e.view(func(s *state) { local, trusted = s.localTime(), s.time.Trusted() })
	return local, trusted
}

// Ready reports whether the engine takes writes. It blocks if the engine is wedged.
func (e *Engine) Ready() (ready bool) {
	e.view(func(s *state) { ready = !s.closing && !s.closed() })
	return ready
}

// awaitUnits waits until no unit is busy, or the time is up.
func (e *Engine) awaitUnits(ctx context.Context, limit time.Duration, busy func(*unit) bool) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for {
		var waiting bool
		e.view(func(s *state) { waiting = slices.ContainsFunc(s.order, busy) })
		if !waiting || clock.Sleep(ctx, 2*time.Millisecond) != nil {
			return
		}
	}
}
