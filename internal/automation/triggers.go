package automation

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"readback/devices"
	"readback/internal/automation/routine"
)

// Trigger is something that may set work off later: a routine's or an order's trigger, or a delay.
type Trigger struct {
	ID string `json:"id"`
	// Kind is routine, order, delay, repeat or watch.
	Kind string `json:"kind"`
	// Does is the routine's name, the order's instruction or the delay's sentence.
	Does string    `json:"does"`
	When string    `json:"when"`
	Next time.Time `json:"next,omitzero"`
	// Cancelled is true for a trigger in a file that a person has switched off.
	Cancelled bool `json:"cancelled,omitempty"`
	// Waiting is how many events an order has yet to handle.
	Waiting int `json:"waiting,omitempty"`
}

func (w *watcher) triggerID(index int) string { return fmt.Sprintf("%s.%d", w.id, index+1) }

// describe says what the watcher sets off, if the caller may know. It needs the lock.
func (w *watcher) describe(c devices.Caller) (t Trigger, visible bool) {
	if o := w.order; o != nil {
		return Trigger{Kind: "order", Does: o.Instruction, Waiting: o.Pending.Count + o.Waking.Count}, o.VisibleTo(c)
	}
	def := w.m.library.Routine(w.id)
	if def == nil {
		return t, false
	}
	return Trigger{Kind: "routine", Does: def.Name}, w.m.sees(c, def.Mentions)
}

// Triggers lists the delays, soonest first, and then the triggers that the caller may see.
func (m *Manager) Triggers(c devices.Caller) []Trigger {
	m.mu.Lock()
	defer m.mu.Unlock()
	now, trusted := m.Engine.Now()
	list := []Trigger{}
	for _, d := range m.delays {
		next := m.nextRun(d, now)
		entry := Trigger{ID: d.ID, Kind: "delay", Does: d.Sentence, When: "in " + span(max(next.Sub(now), 0)), Next: next}
		if d.Every != nil {
			t, _ := m.library.Home.Schedule(d.Every.At, d.Every.Days) // it has its words, whether or not it still fits the home
			entry.Kind, entry.When = "repeat", t.String()
		}
		if m.sees(c, d.devices()) {
			list = append(list, entry)
		}
	}
	for _, l := range m.lookouts {
		if m.sees(c, l.devices()) {
			list = append(list, Trigger{ID: l.ID, Kind: "watch", Does: l.Sentence, When: "once"})
		}
	}
	slices.SortFunc(list, func(a, b Trigger) int { return cmp.Or(a.Next.Compare(b.Next), cmp.Compare(a.ID, b.ID)) })
	for _, id := range slices.Sorted(maps.Keys(m.watchers)) {
		w := m.watchers[id]
		entry, visible := w.describe(c)
		for i, t := range w.triggers {
			entry.ID, entry.When, entry.Cancelled, entry.Next = w.triggerID(i), t.String(), w.memory.Triggers[t.String()].Off, time.Time{}
			if trusted && !entry.Cancelled {
				entry.Next = unskipped(t.Next, now, w.memory.Triggers[t.String()].Skipped)
			}
			if visible {
				list = append(list, entry)
			}
		}
	}
	return list
}

// CancelTrigger removes a delay, or switches a file's trigger off until a person resumes it.
func (m *Manager) CancelTrigger(c devices.Caller, id string) error {
	if found, err := m.cancelLookout(c, id); found {
		return err
	}
	if err := mayCancel(c); err != nil {
		return err
	}
	if found, err := m.cancelDelay(c, id); found {
		return err
	}
	return m.switchTrigger(c, id, true)
}

func mayCancel(c devices.Caller) error {
	if c.Mode == devices.ModePlan && !c.Rights.ReadOnly {
		return devices.Errorf(devices.ErrForbidden, "mode plan cancels nothing")
	}
	return mustWrite(c)
}

// ResumeTrigger switches a cancelled trigger on again. What it missed meanwhile is not made up.
func (m *Manager) ResumeTrigger(c devices.Caller, id string) error {
	return m.switchTrigger(c, id, false)
}

func (m *Manager) switchTrigger(c devices.Caller, id string, off bool) error {
	return m.editTrigger(c, id, func(remembered *triggerMemory) { remembered.Off = off })
}

func (m *Manager) editTrigger(c devices.Caller, id string, edit func(*triggerMemory)) error {
	w, t := m.findTrigger(c, id)
	switch {
	case w == nil:
		return devices.Errorf(devices.ErrNotFound, "there is no trigger or delay %.70q", id)
	case c.Role != devices.Person || !c.Rights.Full():
		return devices.Errorf(devices.ErrForbidden, "a trigger acts with every right, so only a person's token without restrictions can switch it")
	}
	w.note(t, edit)
	return nil
}

func (m *Manager) findTrigger(c devices.Caller, id string) (*watcher, routine.Trigger) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, w := range m.watchers {
		for i, t := range w.triggers {
			if _, visible := w.describe(c); visible && w.triggerID(i) == id {
				return w, t
			}
		}
	}
	return nil, routine.Trigger{}
}
