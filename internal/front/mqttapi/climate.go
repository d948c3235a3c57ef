package mqttapi

import "readback/devices"

// climate is the part of an entity that describes a thermostat.
type climate struct {
	Modes               []string `json:"modes,omitempty"`
	ModeStateTopic      string   `json:"mode_state_topic,omitempty"`
	ModeStateTemplate   string   `json:"mode_state_template,omitempty"`
	ModeCommandTopic    string   `json:"mode_command_topic,omitempty"`
	ModeCommandTemplate string   `json:"mode_command_template,omitempty"`

	TargetStateTopic      string `json:"temperature_state_topic,omitempty"`
	TargetStateTemplate   string `json:"temperature_state_template,omitempty"`
	TargetCommandTopic    string `json:"temperature_command_topic,omitempty"`
	TargetCommandTemplate string `json:"temperature_command_template,omitempty"`
	CurrentTopic          string `json:"current_temperature_topic,omitempty"`
	CurrentTemplate       string `json:"current_temperature_template,omitempty"`

	TemperatureUnit string  `json:"temperature_unit,omitempty"`
	MinTemp         float64 `json:"min_temp,omitempty"`
	MaxTemp         float64 `json:"max_temp,omitempty"`
	TempStep        float64 `json:"temp_step,omitempty"`
}

// describeClimate states the unit, so that Home Assistant converts for a home that uses Fahrenheit.
func (e *entity) describeClimate(d devices.Device) {
	state, command := e.StateTopic, e.CommandTopic
	e.StateTopic, e.CommandTopic, e.ValueTemplate = "", "", ""
	target, _ := d.Spec(devices.Target)
	e.climate = climate{
		TargetStateTopic: state, TargetStateTemplate: stateTemplate,
		TargetCommandTopic: command, TargetCommandTemplate: `{"set":{"target":{{ value }}}}`,
		TemperatureUnit: "C", MinTemp: target.Min, MaxTemp: target.Max, TempStep: target.Step,
		Modes: []string{devices.HVACHeat}, ModeStateTopic: state, ModeStateTemplate: "heat",
	}
	if mode, has := d.Spec(devices.HVACMode); has {
		e.Modes, e.ModeStateTemplate = mode.Choices, "{{ value_json.mode | default('None') }}"
		e.ModeCommandTopic, e.ModeCommandTemplate = command, `{"set":{"mode":"{{ value }}"}}`
	}
	if d.Has(devices.Temperature) {
		e.CurrentTopic, e.CurrentTemplate = state, "{{ value_json.temperature | default('None') }}"
	}
}
