package reconcile

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/oklog/ulid/v2"

	"readback/devices"
	"readback/internal/clock"
	"readback/internal/logqueue"
	"readback/reconcile/internal/rules"
	"readback/reconcile/internal/steady"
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
	if opts.Journal == nil || opts.Clock == nil || opts.Open == nil {
		return nil, errors.New("the engine needs a Journal, a Clock and Open")
	}
	opts.Log = logqueue.Wrap(opts.Log)
	stored, err := load(opts.Journal)
	if err != nil {
		return nil, err
	}
	e := &Engine{opts: opts}
	e.upgrade(&stored, house)
	next, err := e.prepareHouse(house, stored.entries, nil)
	if err != nil {
		return nil, err
	}
	leftovers := e.openLeftovers(stored, next)
	e.ctx, e.cancel = context.WithCancel(context.Background())
	e.guarded.state = state{
		ctx: e.ctx, log: opts.Log, diskFault: opts.Journal.Fault, arrivals: &e.arrivals,
		time: steady.Resume(opts.Clock, stored.anchor), rules: &rules.House{},
		actuators: map[string]*actuator{}, guardKeys: map[string]bool{}, orphans: map[string][]*actuator{},
		writes: newWriteLog(), life: ulid.Make().String(), halted: make(chan struct{}),
	}
	e.configs.Store(&next.configs)
	e.update(func(t *tx) { t.restore(stored, next, leftovers, opts.JournalLost) })
	e.startDrivers()
	e.update(func(t *tx) {
		t.recoverWrites(stored.unfinished, next.byEarlierID(stored.entries))
		t.supervise()
	})
	e.wg.Go(e.watch)
	e.awaitUnits(e.ctx, firstReadWait, func(u *unit) bool { return u.polling.running || u.polling.queued })
	return e, nil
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
	e.view(func(s *state) { ready = s.stage == serving && !s.closed() })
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
