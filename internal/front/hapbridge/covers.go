package hapbridge

import (
	"math"

	"github.com/brutella/hap/characteristic"
	"github.com/brutella/hap/service"

	"readback/devices"
)

func (t *tile) cover() {
	switch d := t.device; {
	case d.Class == "garage" || d.Class == "gate" || d.Traits.Pulsed:
		t.garageDoor()
		return
	case d.Class == "door":
		t.addService(service.TypeDoor)
	case d.Class == "window":
		t.addService(service.TypeWindow)
	default:
		t.addService(service.TypeWindowCovering)
	}
	t.show(characteristic.NewCurrentPosition().C, func() float64 { return t.number(devices.Position) })
	t.bindTarget(characteristic.NewTargetPosition().C, devices.Position)
	t.show(characteristic.NewPositionState().C, func() float64 {
		if !t.status.Moving {
			return float64(characteristic.PositionStateStopped)
		}
		return flag(t.opening())
	})
	if t.device.Has(devices.Tilt) {
		t.slats()
	}
	if t.device.Can(devices.Stop) {
		t.show(characteristic.NewHoldPosition().C, nil).write = func(tap *tap, n float64) {
			if n != 0 {
				tap.request.Action = devices.Stop
			}
		}
	}
}

// slats spreads the tilt over HomeKit's -90 to 90 degrees.
func (t *tile) slats() {
	const perPercent = 1.8
	t.show(characteristic.NewCurrentHorizontalTiltAngle().C, func() float64 { return t.number(devices.Tilt)*perPercent - 90 }).needs = devices.Tilt
	p := t.show(characteristic.NewTargetHorizontalTiltAngle().C, func() float64 { return t.target(devices.Tilt)*perPercent - 90 })
	p.needs = devices.Tilt
	p.write = func(tap *tap, angle float64) {
		tap.request.Set[devices.Tilt] = devices.Number(math.Round((angle + 90) / perPercent))
	}
}

// opening is the direction of a cover that is on its way.
func (t *tile) opening() bool {
	if wanted, ok := t.wanted(devices.Position); ok && wanted != t.number(devices.Position) {
		return wanted > t.number(devices.Position)
	}
	return t.rising
}

// garageDoor leaves Current alone until the door is seen to move. Apple Home says "Opening"
// from the moment that Target differs from it.
func (t *tile) garageDoor() {
	t.addService(service.TypeGarageDoorOpener)
	t.showsProgress = true
	t.show(characteristic.NewCurrentDoorState().C, func() float64 { return float64(t.doorState()) })
	t.show(characteristic.NewTargetDoorState().C, func() float64 {
		if _, wanted := t.wanted(devices.Position); !wanted && t.status.Moving {
			return flag(!t.rising)
		}
		return flag(t.target(devices.Position) == 0)
	}).write = func(tap *tap, closed float64) {
		tap.request.Set[devices.Position] = devices.Number(100 * (1 - closed))
	}
	// The service demands it, and the gateway has no such evidence.
	t.show(characteristic.NewObstructionDetected().C, func() float64 { return 0 })
}

func (t *tile) doorState() int {
	position := t.shown[devices.Position]
	_, wanted := t.wanted(devices.Position)
	open := t.device.Matches(devices.State{devices.Position: devices.Number(100)}, t.shown)
	moving := t.status.Moving || (wanted && position.Number() > 0 && !open)
	switch {
	case moving && t.opening():
		return characteristic.CurrentDoorStateOpening
	case moving:
		return characteristic.CurrentDoorStateClosing
	case position == devices.Number(0):
		return characteristic.CurrentDoorStateClosed
	case open:
		return characteristic.CurrentDoorStateOpen
	}
	return characteristic.CurrentDoorStateStopped
}
