// Package reconcile is the write path: the only caller of a driver's Write. It checks a
// request, journals the intent, sends it, reads the device back and says what it found.
// Between writes it watches the house and keeps the safety rules true.
//
// One mutex guards all state, which makes checking a limit and reserving against it one
// step, across devices too. It is never held during I/O: each write has its own goroutine.
package reconcile

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/oklog/ulid/v2"

	"readback/devices"
	"readback/safety"
)

// Engine runs one house. Its methods are safe for concurrent use.
type Engine struct {
	opts   Options
	ctx    context.Context
	cancel context.CancelFunc
	wg     sync.WaitGroup
	life   string

	// configs are the units' settings by id, for whoever cannot wait for the lock.
	configs atomic.Pointer[map[string]*Unit]
	// arrivals numbers requests before they wait for the lock, where a stop may overtake them.
	arrivals atomic.Uint64

	mu        lock
	time      timeline
	house     House
	units     map[string]*unit
	order     []*unit // in config order, then ghosts
	latches   latches
	heldSince map[string]time.Time
	ticks     uint64
	haltTick  uint64
	halted    chan struct{}
	closing   bool
	// polls are under way, and duePolls wait for their turn.
	polls    int
	duePolls []*unit

	writes    map[string]*write // unfinished and recent, by id
	keys      map[callerKey]*write
	recent    []*write
	approvals []*write

	pending       Entry
	pendingCommit *lateCommit
	dirty         map[*unit]bool
	dirtyLatch    bool
	anchorIsDue   bool
}

// firstReadWait is how long Start waits for devices, so that a healthy house is known when it returns.
const firstReadWait = 100 * time.Millisecond

// Start restores the journal's state, settles what a crash left open and begins to watch the house.
func Start(house House, opts Options) (*Engine, error) {
	if opts.Log == nil {
		opts.Log = slog.New(slog.DiscardHandler)
	}
	e := &Engine{
		opts: opts, life: ulid.Make().String(), halted: make(chan struct{}),
		units: map[string]*unit{}, heldSince: map[string]time.Time{},
		writes: map[string]*write{}, keys: map[callerKey]*write{}, dirty: map[*unit]bool{},
	}
	e.ctx, e.cancel = context.WithCancel(context.Background())
	stored, err := load(opts.Journal)
	if err != nil {
		e.cancel()
		return nil, err
	}
	e.time = resumeTimeline(opts.Clock, stored.anchor)

	e.mu.Lock()
	if err := e.adopt(house); err != nil {
		e.mu.Unlock()
		e.cancel()
		return nil, err
	}
	e.restore(stored)
	e.unlock()
	e.startDrivers()

	e.mu.Lock()
	e.recoverWrites(stored.unfinished)
	e.supervise()
	e.unlock()
	e.wg.Go(e.watch)
	e.awaitUnits(e.ctx, firstReadWait, func(u *unit) bool { return u.polling || u.pollDue })
	return e, nil
}

// Shutdown refuses new starts, shuts what runs under a time limit, and closes the engine.
// What it cannot verify before ctx ends stays owed in the journal.
func (e *Engine) Shutdown(ctx context.Context) {
	e.mu.Lock()
	e.closing = true
	for _, u := range e.order {
		if w := u.active; w != nil && w.Move != safety.Stop {
			w.interrupt(devices.Unknown, "the gateway shut down during this write")
		}
		if u.Run != nil && !u.Device.Essential && (u.Run.Owed || !u.Run.Until.IsZero()) {
			u.nextPursuit = time.Time{}
			e.owe(u, "the gateway is shutting down")
		}
	}
	e.unlock()
	e.awaitUnits(ctx, time.Minute, func(u *unit) bool { return u.active != nil })

	e.mu.Lock()
	e.anchorIsDue, e.pending.Sync = true, true
	awaitCommit(ctx, e.unlock(), syncWait)
	e.Close()
}

// Close stops at once, as a crash would: it sends and stores nothing more.
func (e *Engine) Close() {
	e.mu.Lock()
	e.cancel()
	units := e.order
	e.order = nil
	for _, u := range units {
		u.stopDeadline()
	}
	e.mu.Unlock()
	e.wg.Wait()
	for _, u := range units {
		e.closeDriver(u)
	}
}

// Mark returns the point at which a task or routine begins, for its Caller.
func (e *Engine) Mark() devices.Mark {
	e.mu.Lock()
	defer e.mu.Unlock()
	return devices.Mark{Life: e.life, Tick: e.tick()}
}

// Now returns the time in the home's zone, and whether the clock can be believed.
func (e *Engine) Now() (local time.Time, trusted bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.time.wall().In(e.house.Location), e.time.trusted()
}

// Ready reports whether the engine takes writes. It blocks if the engine is wedged.
func (e *Engine) Ready() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return !e.closing && e.ctx.Err() == nil
}

func (e *Engine) tick() uint64 {
	e.ticks++
	return e.ticks
}

// spawn runs work in the background. The lock must be held, so that none starts after Close.
func (e *Engine) spawn(work func()) {
	if e.ctx.Err() == nil {
		e.wg.Go(work)
	}
}

// awaitUnits waits until no unit is busy, or the time is up.
func (e *Engine) awaitUnits(ctx context.Context, limit time.Duration, busy func(*unit) bool) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for waiting := true; waiting; {
		e.mu.Lock()
		waiting = false
		for _, u := range e.order {
			waiting = waiting || busy(u)
		}
		e.mu.Unlock()
		waiting = waiting && sleep(ctx, 2*time.Millisecond)
	}
}

// sleep reports whether the whole time passed.
func sleep(ctx context.Context, d time.Duration) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-ctx.Done():
		return false
	}
}
