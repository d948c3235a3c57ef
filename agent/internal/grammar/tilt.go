package grammar

import (
	"cmp"

	"readback/devices"
)

const propTilt = string(devices.Tilt)

// tilted is what an order about slats sets. It never moves the cover itself.
func (c Change) tilted(d devices.Device, now devices.State) (devices.State, error) {
	opens := c.act == actOpen || c.act == actUp
	closes := c.act == actClose || c.act == actDown
	other := c.color != "" || c.direction != "" || c.kelvin != 0
	var to float64
	switch {
	case !d.Has(devices.Tilt), other, c.portions != 0:
		return nil, errUnfit
	case c.hasLevel && (c.act == "" || opens || closes):
		if !c.lowest {
			to = c.level
		}
	case !opens && !closes:
		return nil, errUnfit
	case c.isStep(d):
		return c.tiltStepped(now[devices.Tilt], opens)
	case opens:
		to = 100
	}
	return devices.State{devices.Tilt: devices.Number(to)}, nil
}

func (c Change) tiltStepped(from devices.Value, opens bool) (devices.State, error) {
	if from.IsZero() {
		return nil, ErrUnread
	}
	step := cmp.Or(c.step, usualStep)
	if !opens {
		step = -step
	}
	to := min(max(from.Number()+step, 0), 100)
	if to == from.Number() {
		return nil, ErrNoFurther
	}
	return devices.State{devices.Tilt: devices.Number(to)}, nil
}
