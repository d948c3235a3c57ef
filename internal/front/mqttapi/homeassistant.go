package mqttapi

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"

	"readback/devices"
	"readback/internal/front/api"
)

// entity is a Home Assistant discovery message.
// See https://www.home-assistant.io/integrations/mqtt/#mqtt-discovery.
type entity struct {
	// Name is null, so that the entity takes its device's name.
	Name             *string      `json:"name"`
	UniqueID         string       `json:"unique_id"`
	Origin           named        `json:"origin"`
	Device           entityDevice `json:"device"`
	Availability     []topicRef   `json:"availability"`
	AvailabilityMode string       `json:"availability_mode"`
	DeviceClass      string       `json:"device_class,omitempty"`
	StateClass       string       `json:"state_class,omitempty"`
	Optimistic       *bool        `json:"optimistic,omitempty"`
	StateTopic       string       `json:"state_topic,omitempty"`
	CommandTopic     string       `json:"command_topic,omitempty"`
	ValueTemplate    string       `json:"value_template,omitempty"`
	Unit             string       `json:"unit_of_measurement,omitempty"`

	PayloadOn     string          `json:"payload_on,omitempty"`
	PayloadOff    string          `json:"payload_off,omitempty"`
	StateOn       string          `json:"state_on,omitempty"`
	StateOff      string          `json:"state_off,omitempty"`
	PayloadOpen   string          `json:"payload_open,omitempty"`
	PayloadClose  string          `json:"payload_close,omitempty"`
	PayloadStop   json.RawMessage `json:"payload_stop,omitempty"`
	PayloadLock   string          `json:"payload_lock,omitempty"`
	PayloadUnlock string          `json:"payload_unlock,omitempty"`
	PayloadPress  string          `json:"payload_press,omitempty"`

	PositionTopic       string `json:"position_topic,omitempty"`
	PositionTemplate    string `json:"position_template,omitempty"`
	SetPositionTopic    string `json:"set_position_topic,omitempty"`
	SetPositionTemplate string `json:"set_position_template,omitempty"`

	TiltStatusTopic     string `json:"tilt_status_topic,omitempty"`
	TiltStatusTemplate  string `json:"tilt_status_template,omitempty"`
	TiltCommandTopic    string `json:"tilt_command_topic,omitempty"`
	TiltCommandTemplate string `json:"tilt_command_template,omitempty"`

	EventTypes []string `json:"event_types,omitempty"`
	climate

	StateValueTemplate        string `json:"state_value_template,omitempty"`
	CommandTemplate           string `json:"command_template,omitempty"`
	PercentageStateTopic      string `json:"percentage_state_topic,omitempty"`
	PercentageValueTemplate   string `json:"percentage_value_template,omitempty"`
	PercentageCommandTopic    string `json:"percentage_command_topic,omitempty"`
	PercentageCommandTemplate string `json:"percentage_command_template,omitempty"`

	Schema          string   `json:"schema,omitempty"`
	ColorModes      []string `json:"supported_color_modes,omitempty"`
	BrightnessScale int      `json:"brightness_scale,omitempty"`
	Kelvin          bool     `json:"color_temp_kelvin,omitempty"`
	MinKelvin       float64  `json:"min_kelvin,omitempty"`
	MaxKelvin       float64  `json:"max_kelvin,omitempty"`
}

type named struct {
	Name string `json:"name"`
}

type topicRef struct {
	Topic string `json:"topic"`
}

type entityDevice struct {
	Identifiers []string `json:"identifiers"`
	Name        string   `json:"name"`
	Area        string   `json:"suggested_area,omitempty"`
}

// entityState is a verified state in Home Assistant's words. It is also the form of a light's commands.
type entityState struct {
	// State is null while there is no evidence, which Home Assistant shows as unknown.
	State       devices.Value `json:"state"`
	Position    devices.Value `json:"position,omitzero"`
	Speed       devices.Value `json:"speed,omitzero"`
	Total       devices.Value `json:"total,omitzero"`
	Tilt        devices.Value `json:"tilt,omitzero"`
	Mode        devices.Value `json:"mode,omitzero"`
	Temperature devices.Value `json:"temperature,omitzero"`
	Brightness  devices.Value `json:"brightness,omitzero"`
	ColorMode   string        `json:"color_mode,omitempty"`
	ColorTemp   devices.Value `json:"color_temp,omitzero"`
	Color       *entityColor  `json:"color,omitempty"`
}

type entityColor struct {
	R uint8 `json:"r"`
	G uint8 `json:"g"`
	B uint8 `json:"b"`
}

const stateTemplate = "{{ value_json.state }}"

var (
	notInNode = regexp.MustCompile(`[^A-Za-z0-9_-]`)
	// deviceClasses has ours that Home Assistant knows, per component.
	deviceClasses = map[string][]string{
		"cover":         {"awning", "blind", "curtain", "door", "garage", "gate", "shade", "shutter", "window"},
		"binary_sensor": {"carbon_monoxide", "door", "gas", "moisture", "motion", "occupancy", "presence", "smoke", "window"},
	}
)

// announce publishes a device's entity, and returns the retained topics that belong to it.
func (f *Front) announce(ctx context.Context, d devices.Device) []string {
	cfg := f.hub.Config().HomeAssistant
	if !cfg.Announces(d) {
		return nil
	}
	node := notInNode.ReplaceAllString(f.prefix[:len(f.prefix)-1], "_")
	id := "readback_" + node + "_" + d.ID
	e := entity{
		UniqueID: id, Origin: named{"readback"}, Device: entityDevice{[]string{id}, d.Name, d.Area},
		Availability: []topicRef{{f.prefix + "status"}, {f.prefix + "devices/" + d.ID + "/availability"}}, AvailabilityMode: "all",
		StateTopic: f.entityTopic(d.ID, "state"), ValueTemplate: stateTemplate,
		CommandTopic: f.prefix + "devices/" + d.ID + "/set", Optimistic: new(false),
	}
	component := f.describe(&e, d)
	class := d.Class
	if class == "leak" {
		class = "moisture"
	}
	if slices.Contains(deviceClasses[component], class) {
		e.DeviceClass = class
	}
	base := cfg.Prefix + "/" + component + "/" + node + "/" + d.ID
	f.retain(ctx, base+"/config", encode(e))
	topics := []string{base + "/config", f.entityTopic(d.ID, "state")}
	if total, isMeter := d.Spec(devices.Total); isMeter {
		f.retain(ctx, base+"-total/config", encode(e.total(total.Unit))) // no id has a hyphen
		topics = append(topics, base+"-total/config")
	}
	return topics
}

func (f *Front) entityTopic(id, last string) string {
	return f.prefix + "homeassistant/" + id + "/" + last
}

// describe fills in what depends on the kind, and returns the component.
// Commands are the gateway's own requests, so they pass the same checks as any other.
func (f *Front) describe(e *entity, d devices.Device) string {
	yes, no := devices.Bool(true), devices.Bool(false)
	switch d.Kind {
	case devices.Light:
		e.Schema, e.ValueTemplate, e.CommandTopic, e.BrightnessScale = "json", "", f.entityTopic(d.ID, "set"), 100
		e.ColorModes = colorModes(d)
		if spec, ok := d.Spec(devices.ColorTemp); ok {
			e.Kelvin, e.MinKelvin, e.MaxKelvin = true, spec.Min, spec.Max
		}
		return "light"
	case devices.Fan:
		e.ValueTemplate, e.StateValueTemplate = "", stateTemplate
		e.CommandTemplate = `{"set":{"on":{{ 'true' if value == 'ON' else 'false' }}}}`
		if d.Has(devices.Speed) {
			e.PercentageStateTopic, e.PercentageValueTemplate = e.StateTopic, "{{ value_json.speed | default('None') }}"
			e.PercentageCommandTopic, e.PercentageCommandTemplate = e.CommandTopic, `{"set":{"speed":{{ value }}}}`
		}
		return "fan"
	case devices.Valve:
		e.PayloadOpen, e.PayloadClose = set(devices.Open, yes), set(devices.Open, no)
		return "valve"
	case devices.Cover:
		e.describeCover(d)
		return "cover"
	case devices.Thermostat:
		e.describeClimate(d)
		return "climate"
	case devices.Button:
		e.StateTopic, e.EventTypes = f.entityTopic(d.ID, "press"), eventTypes
		e.ValueTemplate, e.CommandTopic, e.Optimistic = "", "", nil
		return "event"
	case devices.Lock:
		e.PayloadLock, e.PayloadUnlock = set(devices.Locked, yes), set(devices.Locked, no)
		return "lock"
	case devices.Dispenser:
		e.StateTopic, e.ValueTemplate, e.Optimistic = "", "", nil
		e.PayloadPress = string(encode(api.Write{Action: devices.Dispense}))
		return "button"
	case devices.Sensor:
		if e.CommandTopic, e.Optimistic = "", nil; d.Properties[0].Type == devices.TypeBool {
			return "binary_sensor"
		}
		e.Unit, e.StateClass = d.Properties[0].Unit, "measurement"
		e.DeviceClass = sensorClass(d.Class, e.Unit)
		return "sensor"
	}
	e.PayloadOn, e.PayloadOff, e.StateOn, e.StateOff = set(devices.On, yes), set(devices.On, no), "ON", "OFF"
	return "switch"
}

// set is the payload that asks for one value.
func set(name devices.Property, value devices.Value) string {
	return string(encode(api.Write{Set: devices.State{name: value}}))
}

func (e *entity) describeCover(d devices.Device) {
	e.PayloadOpen, e.PayloadClose = set(devices.Position, devices.Number(100)), set(devices.Position, devices.Number(0))
	e.PayloadStop = encode[*string](nil)
	if d.Can(devices.Stop) {
		e.PayloadStop = encode(string(encode(api.Write{Action: devices.Stop})))
	}
	if !d.Traits.Pulsed {
		e.PositionTopic, e.PositionTemplate = e.StateTopic, "{{ value_json.position | default('') }}"
		e.SetPositionTopic, e.SetPositionTemplate = e.CommandTopic, `{"set":{"position":{{ position }}}}`
	}
	if d.Has(devices.Tilt) {
		e.TiltStatusTopic, e.TiltStatusTemplate = e.StateTopic, "{{ value_json.tilt | default('') }}"
		e.TiltCommandTopic, e.TiltCommandTemplate = e.CommandTopic, `{"set":{"tilt":{{ tilt_position }}}}`
	}
}

func colorModes(d devices.Device) []string {
	var modes []string
	if d.Has(devices.ColorTemp) {
		modes = append(modes, "color_temp")
	}
	if d.Has(devices.Color) {
		modes = append(modes, "rgb")
	}
	switch {
	case len(modes) > 0:
		return modes
	case d.Has(devices.Brightness):
		return []string{"brightness"}
	}
	return []string{"onoff"}
}

func entityStateOf(s devices.Status) entityState {
	if !s.Evidence.Verifies() || len(s.Properties) == 0 {
		return entityState{}
	}
	main := s.State[s.Properties[0].Name]
	word := func(holds bool, yes, no string) devices.Value {
		if holds {
			return devices.Text(yes)
		}
		return devices.Text(no)
	}
	state := entityState{State: main, Position: s.State[devices.Position], Speed: s.State[devices.Speed], Total: s.State[devices.Total]}
	state.Tilt, state.Mode, state.Temperature = s.State[devices.Tilt], s.State[devices.HVACMode], s.State[devices.Temperature]
	switch {
	case main.IsZero():
	case s.Kind == devices.Valve || s.Kind == devices.Cover:
		state.State = word(main.Number() > 0, "open", "closed")
	case s.Kind == devices.Lock:
		state.State = word(main.Bool(), "LOCKED", "UNLOCKED")
	case main.Type() == devices.TypeBool:
		state.State = word(main.Bool(), "ON", "OFF")
	}
	if s.Kind == devices.Light {
		state.Brightness, state.ColorMode = s.State[devices.Brightness], colorModes(s.Device)[0]
		rgb, colored := devices.ParseColor(s.State[devices.Color].String())
		if colored && (rgb != devices.RGB{255, 255, 255} || !s.Has(devices.ColorTemp)) {
			state.ColorMode, state.Color = "rgb", &entityColor{rgb[0], rgb[1], rgb[2]}
		} else {
			state.ColorTemp = s.State[devices.ColorTemp]
		}
	}
	return state
}

// lightWrite translates a command of Home Assistant's JSON light.
func lightWrite(payload []byte) (api.Write, error) {
	var command entityState
	word := ""
	if json.Unmarshal(payload, &command) == nil {
		word = command.State.String()
	}
	if word != "ON" && word != "OFF" {
		return api.Write{}, devices.Errorf(devices.ErrInvalid, "this topic takes Home Assistant's light commands")
	}
	set := devices.State{devices.On: devices.Bool(word == "ON")}
	if !command.Brightness.IsZero() {
		set[devices.Brightness] = command.Brightness
	}
	if !command.ColorTemp.IsZero() {
		set[devices.ColorTemp] = command.ColorTemp
	}
	if c := command.Color; c != nil {
		set[devices.Color] = devices.Text(devices.RGB{c.R, c.G, c.B}.String())
	}
	return api.Write{Set: set}, nil
}
