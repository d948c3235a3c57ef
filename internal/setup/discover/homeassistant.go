package discover

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"readback/devices"
	"readback/drivers/mqtt"
)

// housekeeping counts the entities that are left out by the dozen.
type housekeeping struct {
	repeats int
	// settings has each device's diagnostic and config entities.
	settings map[string][]string
	// remotes gathers the device triggers.
	remotes map[string]*remote
}

func (s *scan) homeAssistant(prefix string) {
	left := &housekeeping{settings: map[string][]string{}, remotes: map[string]*remote{}}
	for _, topic := range s.topics(prefix+"/", "/config") {
		levels := strings.Split(strings.TrimPrefix(topic, prefix+"/"), "/")
		e := parseEntity(s.messages[topic])
		switch {
		case len(e) == 0 || len(levels) < 3:
			s.skip(topic, "it is not a discovery message")
		case levels[0] == "device":
			components := e.components()
			for _, id := range slices.Sorted(maps.Keys(components)) {
				s.entity(components[id].text("platform"), id, components[id], left)
			}
		default:
			s.entity(levels[0], levels[len(levels)-2], e, left)
		}
	}
	s.addRemotes(left.remotes)
	for _, device := range slices.Sorted(maps.Keys(left.settings)) {
		s.skip(device, "these are its settings or diagnostics: "+strings.Join(left.settings[device], ", "))
	}
	if left.repeats > 0 {
		s.skip(fmt.Sprint("Home Assistant entities: ", left.repeats), "they are the gateway's own, or repeat a Zigbee, Tasmota, Shelly or ESPHome device")
	}
}

func (s *scan) entity(platform, id string, e entity, left *housekeeping) {
	ours := strings.EqualFold(parseEntity(e["origin"]).text("name"), "readback") || strings.HasPrefix(e.text("unique_id"), "readback_")
	if ours || slices.ContainsFunc(e.topics(), s.isNative) || slices.ContainsFunc(s.macs, e.hasMAC) {
		left.repeats++
		return
	}
	d := e.describe(id)
	isAlarm := slices.Contains([]string{"smoke", "gas", "carbon_monoxide", "moisture"}, e.text("device_class"))
	if e.text("entity_category") != "" && !isAlarm {
		device := cmp.Or(d.boxName, d.Name)
		left.settings[device] = append(left.settings[device], cmp.Or(e.text("name"), id))
		return
	}
	if platform == "device_automation" {
		s.trigger(e, d, left.remotes)
		return
	}
	m := &importer{entity: e, device: &d}
	if m.convert(platform); m.err != nil {
		s.skip(d.Name, m.err.Error())
		return
	}
	m.availability()
	m.cfg.Echo = e.flag("optimistic") && m.cfg.StateTopic != "" && !d.Kind.ReadOnly()
	m.zwave()
	d.Driver = section("mqtt", m.cfg)
	s.found = append(s.found, d)
}

// describe gathers an entity's name, its room and all that may tell what it works.
func (e entity) describe(id string) Device {
	device, name := parseEntity(e["device"]), e.text("name")
	model := strings.Join([]string{"Home Assistant discovery:", device.text("manufacturer"), device.text("model")}, " ")
	d := partOf(e.topic("command_topic"), device.text("name"), model)
	d = d.withSign("its id", id).withSign("its icon", e.text("icon")).withSign("its class", e.text("device_class"))
	if e.onZWave() {
		name = zwaveRole.ReplaceAllString(name, "")
	}
	d.Name, d.Area = cmp.Or(joinNames(device.text("name"), name), spoken(id)), device.text("suggested_area")
	if name == "" && e.text("device_class") != "" && e.topic("command_topic") == "" {
		d.Name = sensorName(d.Name, cmp.Or(flagClasses[e.text("device_class")], e.text("device_class")))
	}
	d.box, d.unnamed = string(e["device"]), e["device"] != nil && generic.MatchString(spoken(name))
	return d
}

// importer turns an entity into the mqtt driver's config. It keeps the first error.
type importer struct {
	entity
	device *Device
	cfg    mqtt.Config
	err    error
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
		m.cfg.Properties, m.device.Properties = map[devices.Property]mqtt.Mapping{}, []devices.Property{m.device.Kind.Specs()[0].Name}
	}
	m.cfg.Properties[name], m.device.Properties = mapping, append(m.device.Properties, name)
}

// availability takes every topic, or the last where any one of them is enough.
func (m *importer) availability() {
	var wills []mqtt.Mapping
	if will, ok := m.will(m.entity, "availability_topic", "availability_template"); ok {
		wills = append(wills, will)
	}
	for _, raw := range decode[[]json.RawMessage](m.entity["availability"]) {
		source := parseEntity(raw)
		source["~"] = m.entity["~"]
		if will, ok := m.will(source, "topic", "value_template"); ok {
			wills = append(wills, will)
		}
	}
	if len(wills) > 1 && m.text("availability_mode") == "any" {
		wills = wills[len(wills)-1:]
	}
	if len(wills) > 0 {
		m.cfg.Availability, m.cfg.DependsOn = &wills[0], wills[1:]
	}
}

func (m *importer) will(source entity, topicKey, templateKey string) (will mqtt.Mapping, ok bool) {
	online := cmp.Or(source.text("payload_available"), m.text("payload_available"), "online")
	offline := cmp.Or(source.text("payload_not_available"), m.text("payload_not_available"), "offline")
	will.StateTopic = source.topic(topicKey)
	path, err := source.path(templateKey)
	if choice, isChoice := source.choice(templateKey); isChoice {
		path, err = choice.path, nil
		online, offline = strconv.FormatBool(choice.ifTrue == online), strconv.FormatBool(choice.ifTrue != online)
	}
	if err != nil {
		m.device.Note = "A template keeps one of its availability topics from being followed."
	}
	if will.Path = path; online != "online" || offline != "offline" {
		will.States = pair(online, offline)
	}
	return will, will.StateTopic != "" && err == nil
}
