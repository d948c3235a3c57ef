package discover

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"readback/devices"
	"readback/drivers/mqtt"
)

// convert maps an entity of one of Home Assistant's platforms.
func (m *importer) convert(platform string) {
	m.device.Kind = devices.Kind(platform)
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
		m.measurement()
	case "binary_sensor":
		m.device.Kind, m.device.Class = devices.Sensor, cmp.Or(flagClasses[m.text("device_class")], m.text("device_class"), "binary")
		m.cfg.Mapping = m.mapping("", "state_topic", "value_template")
		m.cfg.States = pair(cmp.Or(m.text("payload_on"), "ON"), cmp.Or(m.text("payload_off"), "OFF"))
	case "climate":
		m.climate()
	case "event":
		m.event()
	case "water_heater", "humidifier":
		m.err = fmt.Errorf("it is a %s entity, and discovery has no mapping for a set point", platform)
	case "button":
		m.err = errors.New("it is a button, which does not say what it moves; if it works a door or a feeder, map it as a pulse with the mqtt driver")
	default:
		m.err = fmt.Errorf("discovery has no mapping for %.40s entities", platform)
	}
}

// flagClasses has our word for a binary sensor's class, where that differs.
var flagClasses = map[string]string{"moisture": "leak", "garage_door": "door", "opening": "contact"}

func (m *importer) measurement() {
	m.device.Class, m.device.Unit = m.text("device_class"), m.text("unit_of_measurement")
	m.cfg.Mapping = m.mapping("", "state_topic", "value_template")
	if m.device.Unit == "" && m.text("state_class") == "" {
		m.err = errors.New("it has no unit, so its value is taken to be text")
	}
}

func numberWord(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }

// valve has one that reports a position open anywhere but at its closed end.
func (m *importer) valve() {
	m.onOff(word{"payload_open", "OPEN"}, word{"payload_close", "CLOSE"}, word{"state_open", "open"}, word{"state_closed", "closed"})
	if m.flag("reports_position") {
		shut, open := m.number("position_closed", 0), m.number("position_open", 100)
		m.cfg.Values, m.cfg.States = pair(numberWord(open), numberWord(shut)), nil
		m.add(devices.Position, mqtt.Mapping{Path: m.cfg.Path, Range: []float64{shut, open}})
	}
}

func (m *importer) light() {
	span := []float64{0, m.number("brightness_scale", 255)}
	switch m.text("schema") {
	case "json":
		m.jsonLight(span)
	case "", "basic", "default":
		m.basicLight(span)
	default:
		m.err = errors.New("it is a light with templates; map it by hand with the mqtt driver")
	}
	if !slices.Contains(m.device.Properties, devices.ColorTemp) {
		return
	}
	m.cfg.Kelvin = kelvinRange(m.number("min_mireds", 0), m.number("max_mireds", 0))
	if warmest, coldest := m.number("min_kelvin", 0), m.number("max_kelvin", 0); warmest >= 1000 && coldest > warmest {
		m.cfg.Kelvin = []float64{warmest, coldest}
	}
	if m.cfg.Kelvin == nil {
		m.device.Note = "It does not tell its range of whites. An ESPHome cwww lamp needs that to be verified, like kelvin: [2700, 6500]."
	}
}

func (m *importer) jsonLight(span []float64) {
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
}

func (m *importer) basicLight(span []float64) {
	if m.text("on_command_type") == "brightness" && m.topic("brightness_command_topic") != "" {
		m.dimmer(span)
		return
	}
	m.onOff(word{"payload_on", "ON"}, word{"payload_off", "OFF"}, word{}, word{})
	m.property(devices.Brightness, "brightness", span)
	m.property(devices.ColorTemp, "color_temp", nil)
	m.property(devices.Color, "rgb", nil)
}

// dimmer is a light that has no "on", only a level.
func (m *importer) dimmer(span []float64) {
	m.cfg.Mapping = m.mapping("brightness_command_topic", "brightness_state_topic", "brightness_value_template")
	m.cfg.Values = pair(numberWord(span[1]), "0")
	if m.onZWave() {
		m.cfg.Values["true"] = "255" // its last level
	}
	m.add(devices.Brightness, mqtt.Mapping{Path: m.cfg.Path, Range: span})
	if m.topic("rgb_command_topic")+m.topic("color_temp_command_topic") != "" {
		m.device.Note = "Its colour is left out."
	}
}

func (m *importer) cover() {
	m.device.Class = m.text("device_class")
	words := m.mapping("command_topic", "state_topic", "value_template")
	open, shut := cmp.Or(m.text("payload_open"), "OPEN"), cmp.Or(m.text("payload_close"), "CLOSE")
	words.States = map[string]string{"100": cmp.Or(m.text("state_open"), "open"), "0": cmp.Or(m.text("state_closed"), "closed")}
	switch {
	case m.text("set_position_topic") != "":
		m.positions("set_position_topic", words)
	case strings.EqualFold(open, shut): // one button, which each of them presses
		m.cfg.Pulse = &mqtt.Message{Topic: words.CommandTopic, Payload: open}
		m.cfg.Mapping = mqtt.Mapping{StateTopic: words.StateTopic, Path: words.Path, States: words.States}
		return
	case string(m.entity["payload_open"]) == "null" || string(m.entity["payload_close"]) == "null":
		m.err = errors.New("it cannot both open and close; map it by hand with the mqtt driver")
	case words.StateTopic == "" && m.text("position_topic") != "":
		m.positions("command_topic", words)
		m.cfg.Values, m.cfg.States = map[string]string{"100": open, "0": shut}, nil
	default:
		words.Values = map[string]string{"100": open, "0": shut}
		m.cfg.Mapping = words
	}
	m.stop(words.CommandTopic, open, shut)
	m.tilt()
}

func (m *importer) positions(commandKey string, words mqtt.Mapping) {
	m.cfg.Mapping = m.mapping(commandKey, "position_topic", "position_template")
	if span := []float64{m.number("position_closed", 0), m.number("position_open", 100)}; !slices.Equal(span, []float64{0, 100}) {
		m.cfg.Range = span
	}
	if words.StateTopic != "" && words.StateTopic != m.cfg.StateTopic {
		m.cfg.Motion = &mqtt.Mapping{StateTopic: words.StateTopic, Path: words.Path}
	}
}

// stop takes only a word that the device has named, and that does nothing else.
func (m *importer) stop(topic, open, shut string) {
	word := m.text("payload_stop")
	if word == "" || topic == "" {
		m.device.Note = "It names no stop word, so it has no stop. If it obeys one, add it, like stop: {topic: ..., payload: STOP}."
		return
	}
	m.cfg.Stop = &mqtt.Message{Topic: topic, Payload: word}
	cover := devices.Device{Kind: devices.Cover, Properties: devices.Cover.Specs()[:1]}
	if strings.EqualFold(word, open) || strings.EqualFold(word, shut) || m.cfg.StopMoves(cover) {
		m.cfg.Stop, m.device.Note = nil, "Its stop word also moves it, so it has no stop."
	}
}
