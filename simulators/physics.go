package simulators

import (
	"math"
	"time"

	"readback/devices"
)

// motion is a cover on its way.
type motion struct {
	from, to float64
	began    time.Time
	takes    time.Duration
	arrival  *time.Timer
}

// SetTravel sets how long a cover takes from end to end.
func (b *Body) SetTravel(travel time.Duration) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.travel = travel
}

// Heading returns where a cover is going, and whether it is moving at all.
func (b *Body) Heading() (target float64, moving bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.motion == nil {
		return b.output[devices.Position].Number(), false
	}
	return b.motion.to, true
}

// Halt stops a moving cover, unless it is stuck.
func (b *Body) Halt() {
	b.change(ByCommand, func() News {
		if b.faults[Stuck] || b.faults[Reverts] {
			return ""
		}
		b.halt()
		return Commanded
	})
}

// Pulse is one press of a door's button, or one portion of a dispenser.
// The button halts a moving door, and otherwise sends it the other way than last time.
func (b *Body) Pulse() {
	b.change(ByCommand, func() News {
		b.pulses++
		switch {
		case b.faults[Stuck] || b.faults[Jammed] || b.faults[Reverts]:
			return Commanded
		case b.Device.Kind == devices.Dispenser:
			b.setOutput(devices.State{devices.Dispensed: devices.Number(b.truth[devices.Dispensed].Number() + 1)})
		case b.motion != nil:
			b.halt()
		case b.opened:
			b.moveTo(0)
		default:
			b.moveTo(100)
		}
		return Changed
	})
}

// moveCover turns the slats at once, and sets off for a position.
func (b *Body) moveCover(set devices.State) {
	if tilt := set[devices.Tilt]; !tilt.IsZero() {
		b.setOutput(devices.State{devices.Tilt: tilt})
	}
	if position := set[devices.Position]; !position.IsZero() {
		b.moveTo(position.Number())
	}
}

func (b *Body) moveTo(target float64) {
	b.halt()
	from := b.output[devices.Position].Number()
	if from == target || b.closed {
		return
	}
	m := &motion{from: from, to: target, began: time.Now()}
	m.takes = time.Duration(math.Abs(target-from) / 100 * float64(b.travel))
	m.arrival = time.AfterFunc(m.takes, func() {
		b.change(ByItself, func() News {
			if b.motion != m {
				return ""
			}
			b.motion = nil
			b.setOutput(devices.State{devices.Position: devices.Number(target)})
			return Changed
		})
	})
	b.motion, b.opened = m, target > from
	b.advance()
}

func (b *Body) halt() {
	if b.motion != nil {
		b.motion.arrival.Stop()
		b.motion = nil
	}
}

// advance brings what changes with time up to now: a cover's position and a meter's total.
func (b *Body) advance() {
	if m := b.motion; m != nil {
		part := min(float64(time.Since(m.began))/float64(max(m.takes, 1)), 1)
		// While it moves, it is at neither end.
		at := min(max(math.Round(m.from+(m.to-m.from)*part), 1), 99)
		b.setOutput(devices.State{devices.Position: devices.Number(at)})
	}
	if total := b.truth[devices.Total]; !total.IsZero() {
		gain := b.truth[devices.Measured].Number() * time.Since(b.meteredAt).Minutes()
		if b.Device.Class != "flow" {
			gain /= 60 * 1000 // watts to kilowatt hours
		}
		grown := devices.State{devices.Total: devices.Number(total.Number() + gain)}
		b.truth, b.output, b.meteredAt = b.truth.With(grown), b.output.With(grown), time.Now()
	}
}
