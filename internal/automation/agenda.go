package automation

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"readback/agent"
	"readback/devices"
	"readback/internal/automation/routine"
)

// Agenda implements agent.Planner.
func (m *Manager) Agenda(c devices.Caller, after time.Time) (list []agent.Appointment) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, d := range m.delays {
		if next := m.nextRun(d, after); !next.IsZero() && m.sees(c, d.devices()) {
			list = append(list, agent.Appointment{
				ID: d.ID, Name: d.Sentence, Devices: d.devices(), Next: next, By: d.Caller.Name, Task: d.Caller.Task, Repeats: d.Every != nil, Skipped: d.Skipped,
				ByAgent: d.Caller.IsAgent(), Approval: d.Approval,
			})
		}
	}
	for _, l := range m.lookouts {
		if m.sees(c, l.devices()) {
			list = append(list, agent.Appointment{ID: l.ID, Name: l.Sentence, Devices: l.devices(), By: l.Caller.Name, Task: l.Caller.Task, ByAgent: l.Caller.IsAgent()})
		}
	}
	for _, w := range m.watchers {
		if def := m.library.Routine(w.id); def != nil && m.sees(c, def.Mentions) {
			list = append(list, w.appointments(c, def, after)...)
		}
	}
	slices.SortFunc(list, func(a, b agent.Appointment) int { return cmp.Or(a.Next.Compare(b.Next), cmp.Compare(a.ID, b.ID)) })
	return list
}

// appointments are a routine's schedules. It needs the lock.
func (w *watcher) appointments(c devices.Caller, def *routine.Routine, after time.Time) (list []agent.Appointment) {
	for i, t := range w.triggers {
		remembered := w.memory.Triggers[t.String()]
		next := unskipped(t.Next, after, remembered.Skipped)
		if next.IsZero() || remembered.Off {
			continue
		}
		plan, err := def.Bind(nil)
		if err != nil {
			continue // it cannot run by itself either
		}
		last := w.m.shown(c, w.m.last[def.ID])
		list = append(list, agent.Appointment{
			ID: w.triggerID(i), Name: def.Name, Devices: slices.Sorted(maps.Keys(plan.Uses())), Next: next, Repeats: true, Routine: true,
			Skipped: remembered.Skipped, Last: last.ForAgent(), LastRun: last.Began,
		})
	}
	return list
}

// LastRuns implements agent.Planner.
func (m *Manager) LastRuns(c devices.Caller) (list []agent.Appointment) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, def := range m.library.Routines {
		if last, ran := m.last[def.ID]; ran && m.sees(c, def.Mentions) {
			list = append(list, agent.Appointment{
				ID: def.ID, Name: def.Name, Devices: def.Mentions, Routine: true, Last: m.shown(c, last).ForAgent(), LastRun: last.Began,
			})
		}
	}
	return list
}

// CallOff implements agent.Planner.
func (m *Manager) CallOff(c devices.Caller, id string) error { return m.CancelTrigger(c, id) }

// Skip implements agent.Planner. It takes the rights that cancelling would.
func (m *Manager) Skip(c devices.Caller, id string, due time.Time) error {
	if err := mayCancel(c); err != nil {
		return err
	}
	if found, err := m.skipRepeat(c, id, due); found {
		return err
	}
	return m.editTrigger(c, id, func(remembered *triggerMemory) { remembered.Skipped = withSkip(remembered.Skipped, due) })
}

func (m *Manager) skipRepeat(c devices.Caller, id string, due time.Time) (found bool, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	d, err := m.delayToCallOff(c, id)
	switch {
	case d == nil || err != nil:
	case d.Every == nil:
		m.dropDelay(d)
	default:
		d.Skipped = withSkip(d.Skipped, due)
		save(m, delayKey+d.ID, d, true)
	}
	return d != nil, err
}
