package mqttsim

import (
	"encoding/json"
)

// click tells a press. As ESPHome does, it leaves the message retained, and never sends it again.
func (d *Device) click(press string) {
	if len(d.Presses.States) > 0 {
		press = d.Presses.States[press]
	}
	if press == "" || !d.body.Answers() {
		return
	}
	payload := []byte(press)
	if d.Presses.Path != "" {
		payload, _ = json.Marshal(nest(nil, d.Presses.Path, press)) // it holds only text
	}
	_ = d.wire.Send(d.Presses.StateTopic, payload, true) // a device cannot help a broker that is down
}
