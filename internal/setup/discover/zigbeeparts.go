package discover

import (
	"encoding/json"
	"slices"

	"readback/devices"
	"readback/drivers/zigbee2mqtt"
)

const cannotBeAsked = "It cannot be asked; gateway doctor says what evidence it gives."

// words are the values of an enum.
func (e zigbeeExpose) words() (words []string) {
	for _, raw := range e.Values {
		var word string
		if json.Unmarshal(raw, &word) == nil {
			words = append(words, word)
		}
	}
	return words
}

func zigbeeThermostat(e zigbeeExpose, d *Device, cfg *zigbee2mqtt.Config) bool {
	setpoint, _ := e.feature("occupied_heating_setpoint")
	if setpoint.Access&accessSet == 0 {
		setpoint, _ = e.feature("current_heating_setpoint")
	}
	if e.Type != "climate" || setpoint.Access&accessSet == 0 {
		return false
	}
	d.Kind, d.Properties = devices.Thermostat, []devices.Property{devices.Target}
	if setpoint.Access&accessGet == 0 {
		d.Note = cannotBeAsked
	}
	if setpoint.Max > setpoint.Min {
		cfg.Range = []float64{setpoint.Min, setpoint.Max}
	}
	// The bridge rounds most setpoints to half degrees, whatever finer step it lists.
	if setpoint.Step > 0.5 {
		d.Step = min(setpoint.Step, 1)
	}
	mode, _ := e.feature("system_mode")
	modes := slices.DeleteFunc(mode.words(), func(word string) bool {
		return !slices.Contains([]string{devices.HVACOff, devices.HVACHeat, devices.HVACCool, devices.HVACAuto}, word)
	})
	if mode.Access&accessSet != 0 && len(modes) > 1 {
		d.Properties, cfg.Modes = append(d.Properties, devices.HVACMode), modes
	}
	if _, measures := e.feature("local_temperature"); measures {
		d.Properties = append(d.Properties, devices.Temperature)
	}
	return true
}

// button leaves out the actions that only tell what a lock, a cover or a relay has done.
func (n zigbeeNode) button(e zigbeeExpose, d *Device) bool {
	if e.bare(e) != "action" {
		return false
	}
	has := func(types ...string) bool {
		return slices.ContainsFunc(n.Definition.Exposes, func(other zigbeeExpose) bool { return slices.Contains(types, other.Type) })
	}
	onlyStates := !slices.ContainsFunc(e.words(), func(word string) bool { return !stateAction.MatchString(word) })
	if has("lock") || (has("light", "switch", "cover", "fan") && onlyStates) {
		return false
	}
	d.Kind, d.Class = devices.Button, ""
	return true
}

var stateAction = anyOf(`^(on|off|moving|stopped|opening|closing|identify)(_|$)`)
