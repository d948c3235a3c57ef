package automation

import (
	"context"
	"maps"
	"time"

	"readback/devices"
	"readback/internal/automation/routine"
	"readback/reconcile"
	"readback/safety"
)

// The history is read in pages, and no further back than maxPastPages of them.
const pastPage, maxPastPages = 500, 200

// judge says whether a condition holds on fresh readings. A "for" in it looks back into the verified history.
func (m *Manager) judge(ctx context.Context, c devices.Condition) safety.Truth {
	return m.judgeOn(ctx, c, m.readAll(ctx, c.Devices()))
}

func (m *Manager) judgeOn(ctx context.Context, c devices.Condition, statuses map[string]devices.Status) safety.Truth {
	held := map[string]time.Time{}
	world := m.world(statuses, held)
	for _, part := range routine.TimedParts(c) {
		switch m.heldThroughout(ctx, part, statuses) {
		case safety.Yes:
			held[safety.TimerKey(part)] = world.Now.Add(-part.For.Std())
		case safety.Unsure:
			return safety.Unsure
		case safety.No:
		}
	}
	return world.Judge(c, safety.AsObserved)
}

// heldThroughout undoes the events of the condition's period one by one, and looks for a moment at which it was false.
func (m *Manager) heldThroughout(ctx context.Context, c devices.Condition, present map[string]devices.Status) safety.Truth {
	now, _ := m.Engine.Now()
	since, statuses := now.Add(-c.For.Std()), maps.Clone(present)
	world := m.world(statuses, nil)
	// The reading that was just taken may have made an event, which must be stored before it can be found.
	if m.Journal.Append(reconcile.Entry{}).Wait(ctx) != nil {
		return safety.Unsure
	}
	var before int64
	for range maxPastPages {
		items, err := m.Journal.Events(ctx, c.Devices(), before, pastPage)
		if err != nil {
			return safety.Unsure
		}
		for _, item := range items {
			if item.Event.Time.Before(since) {
				return safety.Yes
			}
			s := statuses[item.Event.Device]
			for name, change := range item.Event.Changes {
				s.State = s.State.With(devices.State{name: change.From})
			}
			statuses[item.Event.Device], before = s, item.Cursor
			if world.Judge(untimed(c), safety.AsObserved) == safety.No {
				return safety.No
			}
		}
		if len(items) < pastPage {
			return safety.Yes
		}
	}
	return safety.Unsure
}
