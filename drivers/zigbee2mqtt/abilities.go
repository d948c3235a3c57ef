package zigbee2mqtt

import (
	"cmp"
	"context"

	"readback/devices"
)

// Abilities are what a device really offers, by the bridge's list, its settings and the device's own answer.
type Abilities struct {
	// Listed is false if the bridge has not listed the device. Nothing else is then known.
	Listed bool
	// Read is how evidence is had: raw, get, reports or none.
	Read string
	// Timer is on_time, countdown, or "" if it has none that the driver can set.
	// TimerReadable is true if the device has told its countdown.
	Timer         string
	TimerReadable bool
	// InvertCover is the bridge's option, on a cover.
	InvertCover bool
}

// Abilities may ask a started driver's device for its countdown, and moves nothing.
func (d *Driver) Abilities(ctx context.Context) Abilities {
	m := d.model()
	o, _ := d.bridge.options(d.cfg.Topic)
	a := Abilities{
		Listed: d.bridge.node(d.cfg.Topic).address != "", Read: cmp.Or(d.method(), readNone), Timer: m.timer,
		InvertCover: isSet(o.InvertCover) && d.device.Kind == devices.Cover,
	}
	if a.Listed && a.Timer != "" && a.Read == readRaw {
		q := onTimeQuery
		q.optional = false
		answer, err := d.ask(ctx, q)
		a.TimerReadable = err == nil && answer.values["onTime"] != nil
	}
	return a
}
