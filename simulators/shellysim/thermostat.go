package shellysim

import (
	"strconv"
	"strings"

	"readback/devices"
)

func (d *Device) addThermostat(status object, state devices.State) {
	status["target_C"], status["current_C"] = state[devices.Target], state[devices.Temperature]
	if d.Component == "thermostat" {
		status["enable"] = state[devices.HVACMode].String() != "off"
	}
}

// runThermostat takes the calls of a Wall Display, and those that a BLU Gateway passes on to its valve.
func (d *Device) runThermostat(verb string, c call) (result any, problem string) {
	set, remote := devices.State{}, strings.ToLower(c.Params.Method)
	switch config := c.Params.Config; {
	case d.Component == "blutrv" && verb == "call" && remote == "trv.getstatus":
		status := object{"id": 0}
		d.addThermostat(status, d.body.Output())
		return status, ""
	case d.Component == "blutrv" && verb == "call" && remote == "trv.settarget":
		if c.Params.Params.Target < 4 || c.Params.Params.Target > 30 {
			return nil, "Argument target_C is invalid"
		}
		set[devices.Target] = devices.Number(c.Params.Params.Target)
	case d.Component == "thermostat" && verb == "setconfig":
		if config.Target != nil {
			set[devices.Target] = devices.Number(*config.Target)
		}
		if config.Enable != nil {
			set[devices.HVACMode] = devices.Text(pick(*config.Enable, pick(d.Cooling, "cool", "heat"), "off"))
		}
	default:
		return nil, "No handler"
	}
	d.announce(d.body.Apply(set))
	return nil, ""
}

func (d *Device) setTRV(word string) {
	if target, err := strconv.ParseFloat(word, 64); err == nil && target >= 4 && target <= 31 {
		d.announce(d.body.Apply(devices.State{devices.Target: devices.Number(target)}))
	}
}

func (d *Device) publishTRV(state devices.State, retain bool) {
	d.send("info", object{"bat": object{"value": 87}, "thermostats": []object{{
		"target_t": object{"enabled": true, "value": state[devices.Target], "units": "C"},
		"tmp":      object{"value": state[devices.Temperature], "units": "C", "is_valid": true},
	}}}, retain)
}
