package discover

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"readback/devices"
	"readback/drivers/mqtt"
)

func (s *scan) homeAssistant(prefix string) {
	for _, topic := range s.topics(prefix+"/", "/config") {
		levels := strings.Split(strings.TrimPrefix(topic, prefix+"/"), "/")
		e := parseEntity(s.messages[topic])
		switch {
		case len(e) == 0 || len(levels) < 3:
			s.skip(topic, "it is not a discovery message")
		case levels[0] == "device":
			components := e.components()
			for _, id := range slices.Sorted(maps.Keys(components)) {
				s.entity(components[id].text("platform"), id, components[id])
			}
		default:
			s.entity(levels[0], levels[len(levels)-2], e)
		}
	}
}

func (s *scan) entity(platform, id string, e entity) {
	ours := strings.EqualFold(parseEntity(e["origin"]).text("name"), "readback") || strings.HasPrefix(e.text("unique_id"), "readback_")
	if ours || e.text("entity_category") != "" || s.isNative(e.topic("state_topic")) || s.isNative(e.topic("command_topic")) {
		return
	}
	device := parseEntity(e["device"])
	d := Device{Model: strings.Join([]string{"Home Assistant discovery:", device.text("manufacturer"), device.text("model")}, " ")}
	if d.Name, d.Area = e.text("name"), device.text("suggested_area"); !strings.HasPrefix(strings.ToLower(d.Name), strings.ToLower(device.text("name"))) {
		d.Name = device.text("name") + " " + d.Name
	}
	d.Name = cmp.Or(strings.TrimSpace(d.Name), id)
	m := &importer{entity: e, device: &d}
	if !m.convert(platform) {
		return
	}
	m.availability()
	if m.cfg.Echo = e.flag("optimistic") && m.cfg.StateTopic != "" && d.Kind != devices.Sensor; m.err != nil {
		s.skip(d.Name, m.err.Error())
		return
	}
	d.Driver = section("mqtt", m.cfg)
	s.found = append(s.found, d)
}

// importer turns an entity into the mqtt driver's config. It keeps the first error.
type importer struct {
	entity
	device *Device
	cfg    mqtt.Config
	err    error
}

// convert reports whether the platform has a kind here.
func (m *importer) convert(platform string) bool {
	d := m.device
	d.Kind = devices.Kind(platform)
	switch platform {
	case "switch":
		m.onOff(word{"payload_on", "ON"}, word{"payload_off", "OFF"}, word{key: "state_on"}, word{key: "state_off"})
	case "lock":
		m.onOff(word{"payload_lock", "LOCK"}, word{"payload_unlock", "UNLOCK"}, word{"state_locked", "LOCKED"}, word{"state_unlocked", "UNLOCKED"})
	case "valve":
		m.valve()
	case "fan":
		m.onOff(word{"payload_on", "ON"}, word{"payload_off", "OFF"}, word{}, word{})
		m.property(devices.Speed, "percentage", []float64{m.number("speed_range_min", 1) - 1, m.number("speed_range_max", 100)})
	case "light":
		m.light()
	case "cover":
		m.cover()
	case "sensor":
		d.Class, d.Unit = m.text("device_class"), m.text("unit_of_measurement")
		m.cfg.Mapping = m.mapping("", "state_topic", "value_template")
		return d.Unit != "" // one without is text
	case "binary_sensor":
		d.Kind, d.Class = devices.Sensor, strings.Replace(cmp.Or(m.text("device_class"), "binary"), "moisture", "leak", 1)
		m.cfg.Mapping = m.mapping("", "state_topic", "value_template")
		m.cfg.States = pair(cmp.Or(m.text("payload_on"), "ON"), cmp.Or(m.text("payload_off"), "OFF"))
	default:
		return false
	}
	return true
}

func pair(yes, no string) map[string]string { return map[string]string{"true": yes, "false": no} }

func (m *importer) mapping(commandKey, stateKey string, templateKeys ...string) mqtt.Mapping {
	path, err := m.path(templateKeys...)
	if template := m.text(strings.TrimSuffix(commandKey, "topic") + "template"); commandKey != "" && template != "" && strings.Trim(template, "{ }") != "value" {
		err = errors.New("it builds its commands with a template; map it by hand with the mqtt driver")
	}
	m.err = cmp.Or(m.err, err)
	return mqtt.Mapping{CommandTopic: m.topic(commandKey), StateTopic: m.topic(stateKey), Path: path}
}

// word is the key that may change a payload, and the payload's default.
type word struct{ key, fallback string }

// onOff maps two commands and two states. A state without a default is the same word as its command.
func (m *importer) onOff(sendOn, sendOff, isOn, isOff word) {
	m.cfg.Mapping = m.mapping("command_topic", "state_topic", "value_template", "state_value_template")
	if m.text(sendOn.key)+m.text(sendOff.key)+m.text(isOn.key)+m.text(isOff.key) == "" {
		return // the driver has the same defaults
	}
	on, off := cmp.Or(m.text(sendOn.key), sendOn.fallback), cmp.Or(m.text(sendOff.key), sendOff.fallback)
	m.cfg.Values = pair(on, off)
	m.cfg.States = pair(cmp.Or(m.text(isOn.key), isOn.fallback, on), cmp.Or(m.text(isOff.key), isOff.fallback, off))
}

// valve maps one that reports a position by its two ends. Anywhere between them it gives no evidence.
func (m *importer) valve() {
	m.onOff(word{"payload_open", "OPEN"}, word{"payload_close", "CLOSE"}, word{"state_open", "open"}, word{"state_closed", "closed"})
	if m.flag("reports_position") {
		m.cfg.Values, m.cfg.States = pair(cmp.Or(m.text("position_open"), "100"), cmp.Or(m.text("position_closed"), "0")), nil
	}
}

// property adds one that has topics of its own, if the entity has it.
func (m *importer) property(name devices.Property, prefix string, span []float64) {
	mapping := m.mapping(prefix+"_command_topic", prefix+"_state_topic", prefix+"_value_template")
	if mapping.CommandTopic != "" {
		mapping.Range = span
		m.add(name, mapping)
	}
}

func (m *importer) add(name devices.Property, mapping mqtt.Mapping) {
	if slices.Equal(mapping.Range, []float64{0, 100}) {
		mapping.Range = nil
	}
	if name == devices.ColorTemp && m.flag("color_temp_kelvin") {
		mapping.Format = "kelvin"
	}
	if m.cfg.Properties == nil {
		m.cfg.Properties, m.device.Properties = map[devices.Property]mqtt.Mapping{}, []devices.Property{devices.On}
	}
	m.cfg.Properties[name], m.device.Properties = mapping, append(m.device.Properties, name)
}

func (m *importer) light() {
	span := []float64{0, m.number("brightness_scale", 255)}
	switch m.text("schema") {
	case "json":
		m.cfg.Mapping = mqtt.Mapping{CommandTopic: m.topic("command_topic"), StateTopic: m.topic("state_topic"), Key: "state", Path: "state"}
		modes := decode[[]string](m.entity["supported_color_modes"])
		if m.flag("brightness") || slices.ContainsFunc(modes, func(mode string) bool { return mode != "onoff" }) {
			m.add(devices.Brightness, mqtt.Mapping{Range: span})
		}
		if m.flag("color_temp") || slices.Contains(modes, "color_temp") {
			m.add(devices.ColorTemp, mqtt.Mapping{})
		}
		if m.flag("rgb") || slices.ContainsFunc(modes, func(mode string) bool { return strings.HasPrefix(mode, "rgb") }) {
			m.add(devices.Color, mqtt.Mapping{})
		}
	case "", "basic", "default":
		m.onOff(word{"payload_on", "ON"}, word{"payload_off", "OFF"}, word{}, word{})
		m.property(devices.Brightness, "brightness", span)
		m.property(devices.ColorTemp, "color_temp", nil)
		m.property(devices.Color, "rgb", nil)
	default:
		m.err = errors.New("it is a light with templates; map it by hand with the mqtt driver")
	}
	if slices.Contains(m.device.Properties, devices.ColorTemp) {
		m.cfg.Kelvin = kelvinRange(m.number("min_mireds", 0), m.number("max_mireds", 0))
	}
}

func (m *importer) cover() {
	m.device.Class = m.text("device_class")
	words := m.mapping("command_topic", "state_topic", "value_template")
	if words.CommandTopic != "" && string(m.entity["payload_stop"]) != "null" {
		m.cfg.Stop = &mqtt.Message{Topic: words.CommandTopic, Payload: cmp.Or(m.text("payload_stop"), "STOP")}
	}
	if m.text("set_position_topic") == "" {
		words.Values = map[string]string{"100": cmp.Or(m.text("payload_open"), "OPEN"), "0": cmp.Or(m.text("payload_close"), "CLOSE")}
		words.States = map[string]string{"100": cmp.Or(m.text("state_open"), "open"), "0": cmp.Or(m.text("state_closed"), "closed")}
		m.cfg.Mapping = words
		return
	}
	m.cfg.Mapping = m.mapping("set_position_topic", "position_topic", "position_template")
	if span := []float64{m.number("position_closed", 0), m.number("position_open", 100)}; !slices.Equal(span, []float64{0, 100}) {
		m.cfg.Range = span
	}
	if words.StateTopic != "" {
		m.cfg.Motion = &mqtt.Mapping{StateTopic: words.StateTopic, Path: words.Path}
	}
}

// availability takes the last of several, which by custom is the device's own and not its bridge's.
func (m *importer) availability() {
	source, topicKey, templateKey := m.entity, "availability_topic", "availability_template"
	if list := decode[[]json.RawMessage](m.entity["availability"]); len(list) > 0 {
		source, topicKey, templateKey = parseEntity(list[len(list)-1]), "topic", "value_template"
		source["~"] = m.entity["~"]
	}
	path, err := source.path(templateKey)
	if source.topic(topicKey) == "" || err != nil {
		return
	}
	m.cfg.Availability = &mqtt.Mapping{StateTopic: source.topic(topicKey), Path: path}
	if online, offline := source.text("payload_available"), source.text("payload_not_available"); online+offline != "" {
		m.cfg.Availability.States = pair(cmp.Or(online, "online"), cmp.Or(offline, "offline"))
	}
}
