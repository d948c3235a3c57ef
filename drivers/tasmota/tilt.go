package tasmota

import (
	"errors"
	"math"

	"readback/devices"
	"readback/drivers/internal/talk"
)

// TiltAngles are the firmware's degrees for a tilt of 0 and of 100.
func (c Config) TiltAngles() (first, last float64) {
	if len(c.Tilt) != 2 {
		return -90, 90
	}
	return c.Tilt[0], c.Tilt[1]
}

func (c Config) describeTilt(d *devices.Device) error {
	if len(c.Tilt) == 0 && !d.Has(devices.Tilt) {
		return nil
	}
	first, last := c.TiltAngles()
	span := math.Abs(last - first)
	switch {
	case d.Kind != devices.Cover || d.Traits.Pulsed:
		return errors.New("only a shutter has a tilt")
	case len(c.Tilt) == 1 || len(c.Tilt) > 2, span < 30, max(math.Abs(first), math.Abs(last)) > 90:
		return errors.New("tilt needs the angles for 0 and 100, within 90 degrees of level and at least 30 apart, like [0, 90]")
	}
	return d.Add(devices.Tilt)
}

// shutterCommands puts the tilt first. The firmware keeps it for the end of a travel, and would halt a travel for it.
func (d *Driver) shutterCommands(set devices.State) (list []command) {
	if tilt := set[devices.Tilt]; !tilt.IsZero() {
		first, last := d.cfg.TiltAngles()
		list = append(list, command{"ShutterTilt" + d.shutter(), whole(first + tilt.Number()/100*(last-first))})
	}
	if position := set[devices.Position]; !position.IsZero() {
		list = append(list, command{"ShutterPosition" + d.shutter(), whole(d.shutterScale(position.Number()))})
	}
	return list
}

func (d *Driver) decodeTilt(o talk.Object, state devices.State) {
	first, last := d.cfg.TiltAngles()
	angle, ok := o.Between("Shutter"+d.shutter()+".Tilt", min(first, last), max(first, last))
	if ok && d.device.Has(devices.Tilt) {
		state[devices.Tilt] = devices.Number(math.Round(math.Abs((angle - first) / (last - first) * 100)))
	}
}
