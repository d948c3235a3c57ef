package simulators

import (
	"time"

	"readback/devices"
)

// Mover says what acted on a body.
type Mover string

// The movers.
const (
	ByCommand Mover = "command"
	ByHand    Mover = "hand"
	ByTimer   Mover = "timer"
	// ByItself is the end of a travel, or a fault that comes or goes.
	ByItself Mover = "itself"
)

// Trace is a body just after something has acted on it, whether or not that changed it.
type Trace struct {
	Time          time.Time
	By            Mover
	Truth, Output devices.State
	// Acknowledged is what the device answered to its last command.
	Acknowledged devices.State
	Moving       bool
	// Pulsed is true if this was a press of a door's button, or a portion.
	Pulsed bool
	// Click is set if this was a press of a button.
	Click string
}

// Trace calls record now and after every change, in their true order.
// The body is locked meanwhile, so record must not call it.
func (b *Body) Trace(record func(Trace)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.tracers = append(b.tracers, record)
	record(b.snapshot(ByItself, false))
}

func (b *Body) trace(by Mover, pulsed bool) {
	for _, record := range b.tracers {
		record(b.snapshot(by, pulsed))
	}
}

func (b *Body) snapshot(by Mover, pulsed bool) Trace {
	return Trace{time.Now(), by, b.truth, b.output, b.acknowledged, b.motion != nil, pulsed, b.clicking}
}
