package simulators

import (
	"math"
	"time"

	"readback/devices"
)

// A room moves a tenth of a degree at each tick: towards the target while the thermostat may drive it that way,
// and otherwise towards where it settles unheated.
const (
	roomTick = 3 * time.Minute
	unheated = 14.0
)

// room is the air around a thermostat.
type room struct{ tick *time.Timer }

func (b *Body) startRoom() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.room = &room{}
	b.room.tick = time.AfterFunc(roomTick, func() { b.change(ByItself, b.driftRoom) })
}

func (b *Body) driftRoom() News {
	if b.closed {
		return ""
	}
	b.room.tick.Reset(roomTick)
	now := b.truth[devices.Temperature].Number()
	next := math.Round((now+min(max(b.roomSettlesAt()-now, -0.1), 0.1))*10) / 10
	if next == now {
		return ""
	}
	drifted := devices.State{devices.Temperature: devices.Number(next)}
	b.output = b.output.With(drifted)
	b.setTruth(b.truth.With(drifted))
	return Changed
}

func (b *Body) roomSettlesAt() float64 {
	target := b.truth[devices.Target].Number()
	switch b.truth[devices.HVACMode] {
	case devices.Text(devices.HVACOff):
		return unheated
	case devices.Text(devices.HVACCool), devices.Text(devices.HVACAuto):
		return target
	}
	return max(target, unheated)
}
