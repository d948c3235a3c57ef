package automation

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"readback/devices"
	"readback/internal/automation/routine"
	"readback/internal/parallel"
)

// memory is what a watcher keeps across a restart.
type memory struct {
	// Triggers are by their text, so that an edited one begins afresh.
	Triggers map[string]triggerMemory `json:"triggers"`
	Order    *orderMemory             `json:"order,omitempty"`
}

type triggerMemory struct {
	// Off is true if a person cancelled the trigger.
	Off bool `json:"off,omitempty"`
	// Fired is true from when a condition has held long enough until it ceases to hold.
	Fired bool `json:"fired,omitempty"`
	// Checked is the time up to which a schedule is dealt with, and Ran the latest due times that it ran for.
	Checked time.Time   `json:"checked,omitzero"`
	Ran     []time.Time `json:"ran,omitempty"`
	// Skipped are the due times that a person left out.
	Skipped []time.Time `json:"skipped,omitempty"`
}

// firing is a trigger going off.
type firing struct {
	trigger routine.Trigger
	// event is the change behind it. It is nil for a schedule.
	event *devices.Event
	// timed is true if time passing set it off, and old if it happened before this life's first reading.
	timed, old bool
	// stopped is true if the event is a device that was switched off, other than by plan.
	stopped bool
}

// watcher follows the triggers of one routine or order. Only its own goroutine changes it,
// apart from its memory, which the manager's lock guards.
type watcher struct {
	m        *Manager
	id       string
	triggers []routine.Trigger
	ids      []string
	// order is nil for a routine.
	order *order
	// identity tells whether a reload has changed it.
	identity string
	stop     context.CancelFunc
	stopped  chan struct{}

	memory memory
	cursor int64
	// seen is the devices' state as far as the feed has been read, which the engine may be ahead of.
	seen map[string]devices.State
	held map[string]time.Time
	// armed has the conditions that were seen to be false, and latest the last event of each.
	armed  map[string]bool
	latest map[string]*devices.Event
	// caughtUp is where the feed ended once the devices had been read.
	caughtUp int64
	// since is from when schedules have been followed without a gap, on the wall clock.
	since time.Time
	next  map[string]time.Time
	// fired has the at_start triggers that have gone off, and startArmed is true once the rest were armed.
	fired      map[string]bool
	startArmed bool
	// starts are its recent triggered runs, and warnedAt its last complaint.
	starts   []time.Time
	warnedAt time.Time
}

// rewatch keeps the watchers that are unchanged, so that a reload loses nothing and fires nothing.
func (m *Manager) rewatch(library *routine.Library, from int64) {
	wanted := map[string]*watcher{}
	add := func(id string, triggers []routine.Trigger, source string) *watcher {
		w := &watcher{m: m, id: id, cursor: from, triggers: triggers}
		w.identity = fmt.Sprint(library.Home.Location, library.Home.Place, source)
		for _, t := range triggers {
			w.ids = append(w.ids, t.Devices()...)
			w.identity += t.Identity()
		}
		if len(triggers) > 0 {
			wanted[id] = w
		}
		return w
	}
	for _, def := range library.Routines {
		add(def.ID, def.Triggers, "")
	}
	for _, def := range library.Orders {
		w := add(def.ID, def.Triggers, def.Source)
		w.order = &order{Order: def, w: w}
	}
	m.mu.Lock()
	old := maps.Clone(m.watchers)
	m.mu.Unlock()
	for id, w := range old {
		if next := wanted[id]; next != nil && next.identity == w.identity {
			wanted[id] = w
		} else if w.stop != nil {
			w.stop()
			<-w.stopped
		}
	}
	lastEvent := m.lastEvent(wanted)

	m.mu.Lock()
	defer m.mu.Unlock()
	m.watchers = wanted
	for id := range m.memories {
		if wanted[id] == nil {
			delete(m.memories, id)
			m.forget(watchKey + id)
		}
	}
	for id, w := range wanted {
		if old[id] != w {
			w.start(lastEvent)
		}
	}
}

// lastEvent is where a new order begins. Unlike the feed's head, an event's cursor survives a restart.
func (m *Manager) lastEvent(watchers map[string]*watcher) int64 {
	if !slices.ContainsFunc(slices.Collect(maps.Values(watchers)), func(w *watcher) bool { return w.order != nil }) {
		return 0
	}
	items, err := m.Journal.Events(m.work, nil, 0, 1)
	switch {
	case err != nil:
		return m.Journal.Head()
	case len(items) == 0:
		return 0
	}
	return items[0].Cursor
}

// start needs the lock.
func (w *watcher) start(lastEvent int64) {
	m, saved := w.m, w.m.memories[w.id]
	w.memory = memory{Triggers: map[string]triggerMemory{}}
	for _, t := range w.triggers {
		w.memory.Triggers[t.String()] = saved.Triggers[t.String()]
	}
	w.seen, w.held, w.next = map[string]devices.State{}, map[string]time.Time{}, map[string]time.Time{}
	w.armed, w.fired, w.latest = map[string]bool{}, map[string]bool{}, map[string]*devices.Event{}
	if w.order != nil {
		w.order.restore(saved.Order, lastEvent)
	}
	if m.work.Err() != nil {
		return
	}
	var ctx context.Context
	ctx, w.stop = context.WithCancel(m.work)
	w.stopped = make(chan struct{})
	m.spawn(func() {
		defer close(w.stopped)
		w.follow(ctx)
	})
}

// store needs the lock.
func (w *watcher) store(synced bool) {
	w.m.memories[w.id] = w.memory
	save(w.m, watchKey+w.id, w.memory, synced)
}

func (w *watcher) recall(t routine.Trigger) triggerMemory {
	w.m.mu.Lock()
	defer w.m.mu.Unlock()
	return w.memory.Triggers[t.String()]
}

func (w *watcher) note(t routine.Trigger, edit func(*triggerMemory)) {
	w.m.mu.Lock()
	defer w.m.mu.Unlock()
	remembered := w.memory.Triggers[t.String()]
	edit(&remembered)
	w.memory.Triggers[t.String()] = remembered
	w.store(true)
}

func (w *watcher) follow(ctx context.Context) {
	firstRead := w.readFirst(ctx)
	w.caughtUp = w.m.Journal.Head()
	began := time.Now()
	for ctx.Err() == nil {
		if w.cursor >= w.caughtUp {
			w.lookAtClock(ctx)
		}
		if w.order != nil {
			w.order.tend(ctx)
		}
		replaying := w.cursor < w.caughtUp
		for _, item := range w.m.news(ctx, &w.cursor, w.patience()) {
			if item.Event != nil && ctx.Err() == nil {
				// The first reading's own events reach the feed a commit later.
				early := item.Cursor <= w.caughtUp || time.Since(began) < warmUp
				found := early && !item.Event.Time.After(firstRead[item.Event.Device])
				w.take(ctx, item, found || item.Cursor <= w.m.Journal.Opened())
			}
		}
		if replaying && w.cursor >= w.caughtUp {
			clear(w.seen)
		}
	}
	if w.order != nil {
		w.order.waking.Wait()
	}
}

// patience is how long the watcher may wait for news before time alone can have set a trigger off.
func (w *watcher) patience() time.Duration {
	now, trusted := w.m.Engine.Now()
	settled := w.startArmed && trusted && w.cursor >= w.caughtUp
	if !settled || w.order != nil || len(w.held) > 0 {
		return tick
	}
	wait := now.Truncate(calmTick).Add(calmTick).Sub(now)
	for _, next := range w.next {
		if next.After(now) {
			wait = min(wait, next.Sub(now))
		}
	}
	return wait
}

// readFirst asks each device and says when that was over. A change up to then was found, and not seen to happen.
func (w *watcher) readFirst(ctx context.Context) map[string]time.Time {
	ended := parallel.Map(w.ids, func(id string) time.Time {
		_, _ = w.m.Engine.Read(ctx, gateway, id) // a silent device has no reading to judge
		now, _ := w.m.Engine.Now()
		return now
	})
	times := make(map[string]time.Time, len(w.ids))
	for i, id := range w.ids {
		times[id] = ended[i]
	}
	return times
}
