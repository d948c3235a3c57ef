package zigbeesim

import (
	"math"
	"slices"

	"readback/devices"
)

// systemMode is the Zigbee specification's number for each mode.
var systemMode = map[string]int{"off": 0, "auto": 1, "cool": 3, "heat": 4}

// setpointKey is current_heating_setpoint on the models that keep it in a Tuya datapoint.
func (d *Device) setpointKey() string {
	return pick(d.Vendor, "current_heating_setpoint", "occupied_heating_setpoint")
}

// thermostatSettings is what a thermostat makes of a request. It rounds and clamps a setpoint.
func (d *Device) thermostatSettings(request message) devices.State {
	set := devices.State{}
	target, isThermostat := d.body.Device.Spec(devices.Target)
	if degrees, ok := request[d.setpointKey()].(float64); ok && isThermostat {
		hundredths := math.Round(math.Round(degrees/target.Step) * target.Step * 100)
		set[devices.Target] = devices.Number(min(max(hundredths/100, target.Min), target.Max))
	}
	mode, _ := d.body.Device.Spec(devices.HVACMode)
	if word, _ := request["system_mode"].(string); slices.Contains(mode.Choices, word) {
		set[devices.HVACMode] = devices.Text(word)
	}
	return set
}

func thermostatAttributes(state devices.State) message {
	values := message{"occupiedHeatingSetpoint": math.Round(state[devices.Target].Number() * 100)}
	if room, ok := state[devices.Temperature]; ok {
		values["localTemp"] = math.Round(room.Number() * 100)
	}
	if mode, ok := state[devices.HVACMode]; ok {
		values["systemMode"] = systemMode[mode.String()]
	}
	return values
}

// climate is a thermostat's entry in its definition.
func (d *Device) climate() message {
	var features []message
	for _, spec := range d.body.Device.Properties {
		name, feature := "local_temperature", message{"type": "numeric", "unit": "°C"}
		switch spec.Name {
		case devices.Target:
			name = d.setpointKey()
			feature["value_min"], feature["value_max"], feature["value_step"] = spec.Min, spec.Max, spec.Step
		case devices.HVACMode:
			name, feature = "system_mode", message{"type": "enum", "values": spec.Choices}
		}
		feature["name"], feature["property"] = name, d.suffixed(name)
		feature["access"] = pick(spec.Writable, 3, 1) + pick(d.Vendor, 0, 4)
		features = append(features, feature)
	}
	return message{"type": "climate", "endpoint": d.Endpoint, "features": features}
}
