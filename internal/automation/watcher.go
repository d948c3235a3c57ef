package automation

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"readback/devices"
	"readback/internal/automation/routine"
	"readback/internal/parallel"
	"readback/internal/store/journal"
	"readback/safety"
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
		for _, item := range w.m.news(ctx, &w.cursor, tick) {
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

// take judges the conditions before and after an event, so that even the shortest pulse counts.
func (w *watcher) take(ctx context.Context, item journal.Item, old bool) {
	event := item.Event
	if w.order != nil {
		w.order.pass(item.Cursor)
	}
	if !slices.Contains(w.ids, event.Device) {
		return
	}
	if event.Press != "" {
		w.takePress(ctx, event)
		return
	}
	from, to := devices.State{}, devices.State{}
	for name, change := range event.Changes {
		from[name], to[name] = change.From, change.To
	}
	w.seen[event.Device] = w.seen[event.Device].With(from)
	before := w.world(event.Device)
	for _, t := range w.triggers {
		if t.When != nil && before.Judge(untimed(*t.When), safety.AsObserved) == safety.No {
			w.rearm(t)
		}
	}
	w.seen[event.Device] = w.seen[event.Device].With(to)
	after, fired := w.world(event.Device), false
	for _, t := range w.triggers {
		if !slices.Contains(t.Devices(), event.Device) || (old && t.AtStart) {
			continue
		}
		w.latest[t.String()] = event
		due := t.When == nil && w.covers(t, event.Time) == safety.Yes
		if t.When != nil {
			due = w.comesTrue(t, after, event.Time)
		}
		if due && !fired && !w.recall(t).Off {
			fired = true
			w.fire(ctx, firing{trigger: t, event: event, old: old})
		}
	}
}

// takePress ignores a press that has waited too long: whoever made it has gone.
func (w *watcher) takePress(ctx context.Context, event *devices.Event) {
	now, _ := w.m.Engine.Now()
	for _, t := range w.triggers {
		meant := t.Press == event.Device && t.Takes(event.Press) && w.covers(t, event.Time) == safety.Yes
		if meant && event.IsLivePress(now) && !w.recall(t).Off {
			w.fire(ctx, firing{trigger: t, event: event})
			return
		}
	}
}

// armAtStart lets a condition that holds already fire, once the devices have had time to connect.
func (w *watcher) armAtStart() {
	if w.startArmed || time.Since(w.m.opened) < warmUp {
		return
	}
	w.startArmed = true
	for _, t := range w.triggers {
		if t.AtStart && !w.fired[t.String()] {
			w.armed[t.String()] = true
		}
	}
}

func (w *watcher) lookAtClock(ctx context.Context) {
	w.armAtStart()
	now, trusted := w.m.Engine.Now()
	world := sync.OnceValue(func() safety.World { return w.world("") })
	for _, t := range w.triggers {
		switch {
		case t.When != nil && w.comesTrue(t, world(), now) && !w.recall(t).Off:
			w.fire(ctx, firing{trigger: t, event: w.latest[t.String()], timed: true})
		case t.Scheduled() && trusted && time.Since(w.m.opened) >= warmUp:
			w.keepSchedule(ctx, t, now)
		}
	}
	if w.since.IsZero() && trusted {
		w.since = now
	}
}

// world is the devices as the feed has told of them. The one that has just changed needs no other evidence.
func (w *watcher) world(changed string) safety.World {
	statuses := map[string]devices.Status{}
	for _, id := range w.ids {
		s, _ := w.m.Engine.Device(gateway, id) // one that has left the config has no reading
		if s.Evidence.Verifies() && s.Wanted == nil && !s.Moving {
			w.seen[id] = s.State.With(w.seen[id])
		}
		if s.State, s.Fresh = w.seen[id], s.Available; id == changed {
			s.Time, _ = w.m.Engine.Now()
			s.Fresh = true
		}
		s.Evidence = devices.Reported
		statuses[id] = s
	}
	return w.m.world(statuses, w.held)
}

func (w *watcher) covers(t routine.Trigger, at time.Time) safety.Truth {
	switch _, trusted := w.m.Engine.Now(); {
	case t.Confined() && !trusted:
		return safety.Unsure
	case t.Covers(at):
		return safety.Yes
	}
	return safety.No
}

// comesTrue reports whether a condition's trigger fires now, which it does once each time that the condition holds.
// The first sight of a true condition is no change, unless it must also last.
func (w *watcher) comesTrue(t routine.Trigger, world safety.World, at time.Time) bool {
	world.Track(*t.When)
	covered, timed := w.covers(t, at), routine.Timed(*t.When)
	if min(covered, world.Judge(untimed(*t.When), safety.AsObserved)) == safety.No {
		w.rearm(t)
	}
	ready := w.armed[t.String()] || (timed && !w.recall(t).Fired)
	if !ready || min(covered, world.Judge(*t.When, safety.AsObserved)) != safety.Yes {
		return false
	}
	delete(w.armed, t.String())
	w.fired[t.String()] = true
	if timed {
		w.note(t, func(m *triggerMemory) { m.Fired = true })
	}
	return true
}

func (w *watcher) rearm(t routine.Trigger) {
	w.armed[t.String()] = true
	if w.recall(t).Fired {
		w.note(t, func(m *triggerMemory) { m.Fired = false })
	}
}

// untimed is a condition without any "for".
func untimed(c devices.Condition) devices.Condition {
	c.For, c.Any, c.All = 0, slices.Clone(c.Any), slices.Clone(c.All)
	for _, parts := range [][]devices.Condition{c.Any, c.All} {
		for i := range parts {
			parts[i] = untimed(parts[i])
		}
	}
	return c
}
