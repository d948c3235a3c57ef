package automation

import (
	"context"
	"slices"
	"sync"
	"time"

	"readback/devices"
	"readback/internal/automation/routine"
	"readback/internal/store/journal"
	"readback/safety"
)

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
