package zigbeesim

import "readback/devices"

// actions are a button's words. Like Sonoff's, it says long for a hold.
var actions = []string{"single", "double", "triple", "long", "release"}

func (d *Device) click() {
	if !d.body.Answers() {
		return
	}
	word := pick(d.body.LastClick() == devices.PressHold, "long", d.body.LastClick())
	d.publish(message{"action": word})
	if !d.ActionTwin {
		return
	}
	d.publish(message{"action": ""})
	if b := d.bridge; !b.AttributeOutput {
		_ = b.wire.Send(b.Base+"/"+d.Name+"/action", []byte(word), false) // the bridge cannot help a broker that is down
	}
}
