package reconcile

import "readback/devices"

// stopMarks say when a device was last stopped, so that work from before then cannot start it again.
type stopMarks struct {
	// arrival is the last stop's place among the arrivals. It cancels what came before and is not yet admitted.
	arrival uint64
	// tick is that of the last stop that binds every task.
	tick uint64
	// A task's own stop is kept apart, since it does not bind that task.
	ownBy   devices.Mark
	ownTick uint64
}

// note records a stop by the task that began at a mark. A zero mark is no task's.
func (m *stopMarks) note(by devices.Mark, tick uint64) {
	if by == (devices.Mark{}) {
		m.tick = tick
		return
	}
	if m.ownBy != by {
		m.tick = max(m.tick, m.ownTick)
	}
	m.ownBy, m.ownTick = by, tick
}

func (m *stopMarks) binds(mark devices.Mark) bool {
	return m.tick > mark.Tick || (m.ownTick > mark.Tick && m.ownBy != mark)
}

// interruptTasks ends the right of every task under way to start the unit.
func (t *tx) interruptTasks(u *unit) { u.stops.note(devices.Mark{}, t.tick()) }

// interruptedSince reports whether work that began at the mark has lost its right to start the unit.
func (s *state) interruptedSince(u *unit, mark devices.Mark) bool {
	if mark == (devices.Mark{}) {
		return false
	}
	if mark.Life != s.life || s.haltTick > mark.Tick || u.stops.binds(mark) {
		return true
	}
	pump := s.supplyOf(u)
	return pump != nil && pump.stops.binds(mark)
}
