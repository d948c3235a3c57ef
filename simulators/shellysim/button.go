package shellysim

import (
	"encoding/json"
	"fmt"
	"time"

	"readback/devices"
)

// click is an input of the type "button". The firmware has no word for a release.
func (d *Device) click(press string) {
	names, known := map[string][2]string{
		devices.PressSingle: {"S", "single_push"}, devices.PressDouble: {"SS", "double_push"},
		devices.PressTriple: {"SSS", "triple_push"}, devices.PressHold: {"L", "long_push"},
	}[press]
	if !known {
		return
	}
	d.mu.Lock()
	d.lastEvent = names[0]
	d.eventCount++
	d.eventAt = max(d.eventAt+1, time.Now().UnixMilli()/10)
	stamp := json.Number(fmt.Sprintf("%d.%02d", d.eventAt/100, d.eventAt%100))
	d.mu.Unlock()
	switch {
	case !d.body.Answers():
	case d.Gen1:
		d.publishInput(false)
		if d.Sleepy {
			d.send("sensor/act_reasons", `["button"]`, false)
		}
	default:
		for _, name := range []string{"btn_down", "btn_up", names[1]} {
			event := object{"component": fmt.Sprintf("%s:%d", d.Component, d.Channel), "id": d.Channel, "event": name, "ts": stamp}
			d.send("events/rpc", object{"src": d.ID, "dst": d.Prefix + "/events", "method": "NotifyEvent", "params": object{"ts": stamp, "events": []object{event}}}, false)
		}
	}
}

// publishInput is Gen1's last press, which is part of its state.
func (d *Device) publishInput(retain bool) {
	d.mu.Lock()
	last := object{"event": d.lastEvent, "event_cnt": d.eventCount}
	d.mu.Unlock()
	d.send(fmt.Sprint("input_event/", d.Channel), last, retain)
}
