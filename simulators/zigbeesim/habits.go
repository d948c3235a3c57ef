package zigbeesim

import (
	"bytes"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"readback/devices"
)

// wakesEvery is how often a battery device asks its parent for messages.
const wakesEvery = 7 * time.Second

var fanModes = []string{"off", "low", "medium", "high"}

// WithHabits adds the habits of a real model whose name is part of the device's.
func (s Settings) WithHabits() Settings {
	is := func(model string) bool { return strings.Contains(s.Name, model) }
	s.Invert = s.Invert || is("TS130F")
	s.Countdown = s.Countdown || is("TS011F")
	s.ShiftsDivisor = s.ShiftsDivisor || is("INSPELNING")
	s.Analog = s.Analog || is("lumi.curtain") || (is("lumi.plug") && s.Sensor == "power")
	s.Battery = s.Battery || is("FYRTUR") || is("TRVZB") || is("TS0601")
	s.Vendor = s.Vendor || is("TS0601")
	return s
}

// receive hands a message to the device, when it is awake.
func (d *Device) receive(isCommand bool, handle func()) {
	if d.Battery {
		d.body.SetDelay(wakesEvery - time.Duration(time.Now().UnixNano())%wakesEvery)
	}
	d.body.Receive(isCommand, handle)
}

// accepted is what gets past the converter. A vendor's takes the keys in order, and throws at on_time.
func (d *Device) accepted(request message, payload []byte) (rest message, threw bool) {
	if request["position"] != nil {
		delete(request, "tilt") // one converter serves both, and is called once for a message
	}
	at := bytes.Index(payload, []byte(`"on_time"`))
	if at < 0 || (!d.Vendor && !d.Countdown) {
		return request, false
	}
	delete(request, "on_time")
	if d.Vendor {
		maps.DeleteFunc(request, func(key string, _ any) bool { return bytes.Index(payload, []byte(`"`+key+`"`)) > at })
	}
	return request, d.Vendor
}

// asStandard turns a fan's or a siren's command into a dimmer's.
func (d *Device) asStandard(request message) message {
	mode, _ := request["fan_mode"].(string)
	alarm, isAlarm := request["alarm"].(bool)
	switch step := slices.Index(fanModes, mode); {
	case d.FanModes && step > 0:
		return message{"state": "ON", "brightness": 254 * float64(step) / 3}
	case d.FanModes:
		return message{"state": request["fan_state"]}
	case d.Siren && isAlarm:
		return message{"state": pick(alarm, "ON", "OFF")}
	case d.Siren:
		return nil
	}
	return request
}

// inOwnWords turns a standard model's message into this one's.
func (d *Device) inOwnWords(fields message) message {
	lux, isLux := fields["illuminance"].(devices.Value)
	switch {
	case d.body.Device.Kind == devices.Button:
		return message{"battery": 90}
	case d.FanModes:
		return message{"fan_state": fields["state"], "fan_mode": fanModes[fanStep(d.body.Output())]}
	case d.Siren:
		return message{"alarm": fields["state"] == "ON"}
	case d.RawLux && isLux:
		fields["illuminance"], fields["illuminance_lux"] = math.Round(10000*math.Log10(max(lux.Number(), 1))+1), lux
	}
	return fields
}

func fanStep(state devices.State) int {
	if !state[devices.On].Bool() {
		return 0
	}
	return max(int(math.Round(state[devices.Speed].Number()*3/100)), 1)
}

func (d *Device) otherAttributes(cluster string, state devices.State) message {
	switch {
	case cluster == "hvacFanCtrl" && d.FanModes:
		return message{"fanMode": fanStep(state)}
	case cluster == "genAnalogOutput" && d.body.Device.Kind == devices.Cover:
		return message{"presentValue": state[devices.Position]}
	case cluster == "genAnalogInput" && d.Sensor == "power":
		return message{"presentValue": state[devices.Measured]}
	}
	return nil
}

// allExposes is the device's part of its definition.
func (d *Device) allExposes() []message {
	switch {
	case d.body.Device.Kind == devices.Thermostat:
		return []message{d.climate()}
	case d.body.Device.Kind == devices.Button:
		return []message{{"name": "action", "property": d.suffixed("action"), "type": "enum", "access": 1, "values": actions}}
	case d.FanModes:
		return []message{{"type": "fan", "features": []message{
			{"name": "state", "property": "fan_state", "type": "binary", "access": 7, "value_on": "ON", "value_off": "OFF"},
			{"name": "mode", "property": "fan_mode", "type": "enum", "access": 7, "values": append(slices.Clone(fanModes), "on")},
		}}}
	case d.Siren:
		return []message{{"name": "alarm", "property": "alarm", "type": "binary", "access": 3, "value_on": true, "value_off": false}}
	case d.Countdown:
		return []message{d.exposes(), {
			"name": "countdown", "property": d.suffixed("countdown"), "type": "numeric", "access": 7, "unit": "s", "value_max": 43200,
		}}
	}
	return []message{d.exposes()}
}
