package shellysim

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"readback/devices"
)

type call struct {
	ID     json.RawMessage
	Src    string
	Method string
	Params struct {
		ID          int
		On, Output  *bool
		ToggleAfter float64 `json:"toggle_after"`
		Brightness  float64
		CT          float64
		RGB         []int
		Pos         *float64
		SlatPos     *float64 `json:"slat_pos"`
		Config      struct {
			Enable *bool
			Target *float64 `json:"target_C"`
		}
		Method string
		Params struct {
			Target float64 `json:"target_C"`
		}
	}
}

// receiveCall leaves calls for another component to the body that hangs on it.
func (d *Device) receiveCall(_ string, payload []byte) {
	var c call
	if json.Unmarshal(payload, &c) != nil || c.Src == "" {
		return
	}
	component, verb, _ := strings.Cut(strings.ToLower(c.Method), ".")
	name := fmt.Sprintf("%s:%d", component, c.Params.ID)
	if component == "shelly" {
		name = component
	}
	if component == "cb" { // a breaker's only setting has a name of its own
		c.Params.On, c.Params.ToggleAfter = c.Params.Output, 0
	}
	on := d.Board.on(name)
	if len(on) == 0 || on[0] != d {
		return
	}
	if name != "shelly" && verb != "getstatus" && d.body.Device.Kind.ReadOnly() {
		return
	}
	asks := strings.HasPrefix(verb, "get") || strings.Contains(c.Params.Method, ".Get")
	d.body.Receive(!asks, func() {
		frame := object{"id": c.ID, "src": d.ID, "dst": c.Src}
		if result, problem := d.run(name, verb, c); problem != "" {
			frame["error"] = object{"code": -109, "message": problem}
		} else {
			frame["result"] = result
		}
		if data, err := json.Marshal(frame); err == nil && d.body.Answers() {
			_ = d.wire.Send(c.Src+"/rpc", data, false) // a device cannot help a broker that is down
		}
	})
}

func (d *Device) run(name, verb string, c call) (result any, problem string) {
	isCover := d.Component == "cover"
	switch {
	case name == "shelly":
		return d.describe(verb)
	case verb == "getstatus":
		return d.Board.status(name), ""
	case verb == "getconfig":
		return d.config(), ""
	case d.body.Device.Kind == devices.Thermostat:
		return d.runThermostat(verb, c)
	case verb == "set" && !isCover && c.Params.On != nil:
		return d.set(c), ""
	case verb == "stop" && isCover:
		d.body.Halt()
	case (verb == "open" || verb == "close") && isCover:
		d.moveTo(pick(verb == "open", 100.0, 0))
	case verb == "gotoposition" && isCover && !d.Uncalibrated:
		set := devices.State{}
		if c.Params.Pos != nil {
			set[devices.Position] = devices.Number(*c.Params.Pos)
		}
		if c.Params.SlatPos != nil && d.body.Device.Has(devices.Tilt) {
			set[devices.Tilt] = devices.Number(*c.Params.SlatPos)
		}
		d.body.Apply(set)
	default:
		return nil, "Precondition failed"
	}
	d.announce(d.body.Output())
	return nil, ""
}

func (d *Device) set(c call) object {
	on, after := *c.Params.On, time.Duration(c.Params.ToggleAfter*float64(time.Second))
	if d.body.Device.OneShot() {
		return object{"was_on": d.press(on != d.Invert, after)}
	}
	wasOn := d.isOn(d.body.Output())
	acknowledged := d.apply(output{on, c.Params.Brightness, c.Params.CT, c.Params.RGB})
	d.body.SetTimer(pick(d.body.Output()[d.body.Device.Kind.Power()].Bool() && on != d.Invert, after, 0))

	d.mu.Lock()
	d.timer, d.timerAt = c.Params.ToggleAfter, time.Now()
	if d.flip != nil {
		d.flip.Stop()
	}
	if on == d.Invert && after > 0 { // the timer flips, whichever way
		d.flip = time.AfterFunc(after, func() { d.announce(d.apply(output{on: !on})) })
	}
	d.mu.Unlock()
	if d.isOn(acknowledged) != wasOn {
		d.announce(acknowledged)
	}
	return object{"was_on": wasOn}
}

// press works a door's button or a dispenser on the relay's rising edge only.
func (d *Device) press(closed bool, length time.Duration) (wasClosed bool) {
	d.mu.Lock()
	wasClosed = time.Now().Before(d.released)
	d.released = time.Time{}
	if closed {
		d.released = time.Now().Add(pick(length > 0, length, 1000*time.Hour))
	}
	d.mu.Unlock()
	if closed && !wasClosed {
		d.body.Pulse()
	}
	return wasClosed
}

// components has the status of each component that the body hangs on. Inputs see the truth.
func (d *Device) components(state devices.State) object {
	status := object{"id": d.Channel}
	all := object{fmt.Sprintf("%s:%d", d.Component, d.Channel): status}
	switch device := d.body.Device; {
	case device.OneShot():
		truth := d.body.Truth()
		for input, fields := range map[*int]object{
			d.ClosedInput:  {"state": truth[devices.Position].Number() == 0},
			d.OpenInput:    {"state": truth[devices.Position].Number() == 100},
			d.CounterInput: {"counts": object{"total": truth[devices.Dispensed]}},
		} {
			if input != nil {
				all[fmt.Sprint("input:", *input)] = fields
			}
		}
	case device.Kind == devices.Cover:
		at := state[devices.Position].Number()
		status["state"] = []string{"closing", pick(at == 0, "closed", pick(at == 100, "open", "stopped")), "opening"}[d.direction()+1]
		if status["pos_control"] = !d.Uncalibrated; !d.Uncalibrated {
			status["current_pos"] = at
		}
		if device.Has(devices.Tilt) {
			status["slat_pos"] = state[devices.Tilt]
		}
	case device.Kind == devices.Button:
		status["state"] = nil
	case device.Kind == devices.Thermostat:
		d.addThermostat(status, state)
	case device.Kind == devices.Sensor:
		value := state[devices.Measured]
		place(status, d.Sensor, pick(value.Type() == devices.TypeBool, devices.Bool(d.isOn(state)), value))
		if d.Total != "" {
			place(status, d.Total, state[devices.Total].Number()*pick(strings.Contains(d.Total, "energy"), 1000.0, 1))
		}
	default:
		d.addOutput(status, state)
	}
	return all
}

func (d *Device) addOutput(status object, state devices.State) {
	device := d.body.Device
	status["output"] = d.isOn(state)
	if device.Has(device.Kind.Level()) {
		status["brightness"] = state[device.Kind.Level()]
	}
	if device.Has(devices.ColorTemp) {
		status["ct"] = state[devices.ColorTemp]
	}
	if device.Has(devices.Color) {
		status["rgb"] = channels(state[devices.Color])
	}
	if d.Component == "rgbcct" {
		status["mode"] = pick(d.showsWhite(), "cct", "rgb")
	}
	if d.body.TimerLeft() > 0 {
		d.mu.Lock()
		defer d.mu.Unlock()
		status["timer_started_at"], status["timer_duration"] = d.timerAt.Unix(), d.timer
	}
}

func place(o object, path string, value any) {
	key, rest, deeper := strings.Cut(path, ".")
	if !deeper {
		o[key] = value
		return
	}
	inner, _ := o[key].(object)
	if inner == nil {
		inner = object{}
		o[key] = inner
	}
	place(inner, rest, value)
}
