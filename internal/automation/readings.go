package automation

import (
	"context"
	"maps"
	"slices"
	"time"

	"readback/agent"
	"readback/devices"
	"readback/internal/parallel"
	"readback/safety"
)

// sleepyMaxAge is how long the report of a sensor that cannot be asked counts, as it does for interlocks.
const sleepyMaxAge = 25 * time.Hour

// readAll asks the devices in parallel. One that does not answer is not Fresh.
func (m *Manager) readAll(ctx context.Context, ids []string) map[string]devices.Status {
	answers := parallel.Map(ids, func(id string) devices.Status {
		status, _ := m.Engine.Read(ctx, gateway, id) // one that has left the config has no reading
		return status
	})
	statuses := make(map[string]devices.Status, len(ids))
	for i, id := range ids {
		statuses[id] = answers[i]
	}
	return statuses
}

// world believes what a device has just answered, and the last live report of one that cannot be asked.
func (m *Manager) world(statuses map[string]devices.Status, held map[string]time.Time) safety.World {
	wall, _ := m.Engine.Now()
	return safety.World{Now: time.Now(), HeldSince: held, Read: func(id string) safety.Reading {
		s := statuses[id]
		if !s.Evidence.Verifies() || (!s.Fresh && (!s.Traits.Sleepy || !s.Available)) {
			return safety.Reading{Device: s.Device}
		}
		return safety.Reading{Device: s.Device, State: s.State, Age: wall.Sub(s.Time), MaxAge: sleepyMaxAge}
	}}
}

// reading asks one device. Known is false unless world would believe the answer.
func (m *Manager) reading(ctx context.Context, id string) (s devices.Status, known bool) {
	s, _ = m.Engine.Read(ctx, gateway, id) // one that has left the config has no reading
	r := m.world(map[string]devices.Status{id: s}, nil).Read(id)
	return s, len(r.State) > 0 && r.Age <= r.MaxAge
}

// certainty is how far a device's state can be believed.
type certainty int

const (
	unknown certainty = iota
	// hearsay is the last word of a device that cannot be asked, which is too old to believe, or from before a gap.
	hearsay
	certain
)

// lastKnown is reading, or else the last word of a device that cannot be asked.
func (m *Manager) lastKnown(ctx context.Context, id string) (devices.Status, certainty) {
	s, known := m.reading(ctx, id)
	switch {
	case known:
		return s, certain
	case (s.Traits.Sleepy || s.Traits.OneWay) && len(s.State) > 0:
		return s, hearsay
	}
	return s, unknown
}

// believed lists the readings that world would believe, by device.
func (m *Manager) believed(statuses map[string]devices.Status) (readings []agent.Reading) {
	world := m.world(statuses, nil)
	for _, id := range slices.Sorted(maps.Keys(statuses)) {
		if r := world.Read(id); len(r.State) > 0 && r.Age <= r.MaxAge {
			readings = append(readings, agent.Reading{Device: id, State: r.State, Evidence: statuses[id].Evidence})
		}
	}
	return readings
}
