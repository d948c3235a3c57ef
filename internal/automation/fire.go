package automation

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"readback/devices"
	"readback/safety"
)

const (
	// A circle that runs through a sensor leaves no trace in the journal, so it is known by its pace.
	maxStarts, startsWindow = 30, 10 * time.Minute
	// Presses and restarts come as fast as people move.
	maxQuickStarts = 600
	warnEvery      = 10 * time.Minute
)

// onBehalfOf returns the caller as a routine or an order asks.
func onBehalfOf(id string, c devices.Caller) devices.Caller {
	c.Via, c.Automation = "automation "+id, id
	return c
}

// chainOf lists the routines and orders that led to a caller's writes, oldest first.
func (m *Manager) chainOf(c devices.Caller) []string {
	if c.Automation == "" {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if chain := m.chains[c.Automation]; len(chain) > 0 {
		return chain
	}
	return []string{c.Automation}
}

// author is the caller behind an event, if it has one. The end of a "for" is the doing of whoever asked for it.
func (m *Manager) author(ctx context.Context, event *devices.Event) devices.Caller {
	if event == nil || event.Cause == devices.CauseExternal {
		return devices.Caller{}
	}
	if event.Cause == devices.CauseWrite {
		record, _ := m.Engine.Explain(ctx, gateway, event.Write) // a write that is no longer stored is nobody's
		return record.Caller
	}
	cursor, err := m.Journal.CursorAfterEvent(ctx, event.Seq)
	if err != nil {
		return devices.Caller{}
	}
	earlier, _ := m.Journal.Events(ctx, []string{event.Device}, cursor, 1) // as above
	for _, item := range earlier {
		record, err := m.Engine.Explain(ctx, gateway, item.Event.Write)
		if r := record.Receipt; err == nil && r.For != 0 && r.Until.Sub(event.Time) <= slack {
			return record.Caller
		}
	}
	return devices.Caller{}
}

func (w *watcher) fire(ctx context.Context, f firing) {
	author := w.m.author(ctx, f.event)
	chain, own := w.m.chainOf(author), false
	if len(chain) > 0 {
		// An order's own doings include those of a routine that ran under its token.
		last := chain[len(chain)-1]
		own = last == w.id || (w.order != nil && author.Name == w.order.Token && w.m.Library().Routine(last) != nil)
	}
	planned := len(chain) > 0 || (author.Name != "" && f.event.Cause == devices.CauseSafety)
	// What the end of a crashed run puts back is part of the restart, which starts nothing unless a trigger asks for that.
	f.old = f.old || (w.m.leftovers[author.Task] && !f.trigger.AtStart)
	f.stopped = !planned && w.m.isStop(f.event)
	switch {
	case own && f.timed && w.order == nil:
		w.startRoutine(ctx, f, nil) // time paces it
	case own:
	case slices.Contains(chain, w.id):
		circle := append(slices.Clone(chain[slices.Index(chain, w.id):]), w.id)
		w.warn(fmt.Sprintf("These trigger each other in a circle, which was stopped: %s.", strings.Join(circle, ", then ")),
			w.m.say("{1} and other routines set each other off in a circle, which I stopped. Check their triggers.", "{1}和其他例程互相触发，已被停止。请检查它们的触发条件。", w.name()))
	case w.order != nil:
		w.order.add(f, chain)
	case f.old:
		w.m.announce(fmt.Sprintf("%s did not run for a change of %s that came while the gateway was down.", w.id, f.event.Device),
			w.m.say("{1} did not run for a change of {2} that came while I was down.", "{2}是在网关停机期间变化的，所以没有运行{1}。", w.name(), w.m.speaker(gateway).Name(f.event.Device)))
	default:
		w.startRoutine(ctx, f, chain)
	}
}

// isStop reports whether an event is a device going off.
func (m *Manager) isStop(event *devices.Event) bool {
	if event == nil {
		return false
	}
	s, _ := m.Engine.Device(gateway, event.Device) // one that has left the config has no power
	change := event.Changes[s.Kind.Power()]
	return change.From.Bool() && !change.To.Bool() && safety.Guarded(s.Device, safety.Limits{MaxOn: safety.MaxOn(s.MaxOn)})
}

func (w *watcher) startRoutine(ctx context.Context, f firing, chain []string) {
	def := w.m.Library().Routine(w.id)
	w.starts = slices.DeleteFunc(w.starts, func(t time.Time) bool { return time.Since(t) >= startsWindow })
	if def == nil {
		return
	}
	limit := maxStarts
	if f.trigger.Press != "" || def.Restarts() {
		limit = maxQuickStarts
	}
	if len(w.starts) >= limit {
		w.warn(fmt.Sprintf("%s was triggered %d times in %s, perhaps in a circle, so its triggers are held back.", w.id, limit, span(startsWindow)),
			w.m.say("{1} is set off too often, so I am holding it back for now. Check its trigger.", "{1}触发得太频繁，暂时不再运行。请检查它的触发条件。", w.name()))
		return
	}
	if w.m.makeWay(ctx, def, f) {
		w.starts = append(w.starts, time.Now())
		return
	}
	caller := devices.Caller{Name: "routine:" + def.ID, Role: devices.Routine}
	// A stop must not be what starts the same device again: someone may have a hand in it.
	if plan, err := def.Bind(nil); f.stopped && err == nil && plan.Uses()[f.event.Device] {
		caller.Began = spentMark
	}
	_, err := w.m.start(caller, def, nil, f.trigger.String(), chain)
	switch running := errors.As(err, &runningError{}); {
	case err == nil:
		w.starts = append(w.starts, time.Now())
	case w.m.work.Err() == nil && (!running || f.trigger.At != ""):
		w.warn(fmt.Sprintf("%s was due %s, and did not start: %v.", w.id, f.trigger, err),
			w.m.say("{1} was due and did not start, since it or too much else was still running.", "{1}到时间了，但它自己或太多其他例程还在运行，所以没有启动。", w.name()))
	}
}

// warn tells a person, but not over and over.
func (w *watcher) warn(message, say string) {
	if w.warnedAt.IsZero() || time.Since(w.warnedAt) >= warnEvery {
		w.warnedAt = time.Now()
		w.m.announce(message, say)
	}
}
