package discover

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"readback/devices"
	"readback/drivers/mqtt"
	"readback/drivers/shelly"
)

// triggerPresses has our word for the types of Home Assistant's device triggers.
var triggerPresses = map[string]string{
	"button_short_press": devices.PressSingle, "button_double_press": devices.PressDouble, "button_triple_press": devices.PressTriple,
	"button_long_press": devices.PressHold, "button_long_release": devices.PressRelease, "button_short_release": devices.PressRelease,
}

// remote is the triggers of one button that share a topic.
type remote struct {
	device Device
	cfg    mqtt.Config
}

func (m *importer) event() {
	m.device.Kind = devices.Button
	m.cfg.Mapping = m.mapping("", "state_topic", "value_template")
	if m.cfg.Path != "" {
		m.cfg.Path += ".event_type"
	}
}

// trigger adds one kind of press to its button. Home Assistant has a message for each kind.
func (s *scan) trigger(e entity, d Device, remotes map[string]*remote) {
	path, err := e.path("value_template")
	if err != nil {
		s.skip(d.Name, err.Error())
		return
	}
	key, payload := e.text("subtype"), e.text("payload")
	press := cmp.Or(triggerPresses[e.text("type")], e.text("type"))
	if press == "action" { // the subtype is then the press
		key, press = "", key
	}
	id := fmt.Sprintf("%q %q %q %t", e.topic("topic"), path, key, payload == "")
	if remotes[id] == nil {
		d.Kind, d.Name = devices.Button, cmp.Or(joinNames(d.boxName, key), d.Name)
		remotes[id] = &remote{d, mqtt.Config{Mapping: mqtt.Mapping{StateTopic: e.topic("topic"), Path: path, States: map[string]string{}}}}
	}
	states := remotes[id].cfg.States
	if states[press] != "" {
		press = e.text("type")
	}
	if payload != "" {
		states[press] = payload
	}
}

func (s *scan) addRemotes(remotes map[string]*remote) {
	for _, id := range slices.Sorted(maps.Keys(remotes)) {
		d := remotes[id].device
		d.Driver = section("mqtt", remotes[id].cfg)
		s.found = append(s.found, d)
	}
}

// tasmotaButtons adds those that SetOption73 has taken off their relays.
func (s *scan) tasmotaButtons(t tasmotaConfig, template Device) {
	for i, present := range t.Buttons[:min(len(t.Buttons), 32)] {
		if present == 1 && t.Options["73"] == 1 {
			d, cfg := template, t.config()
			d.Kind, d.Name, cfg.Button = devices.Button, fmt.Sprint(d.Name, " button ", i+1), i+1
			d.Driver = section("tasmota", cfg)
			s.found = append(s.found, d)
		}
	}
}

// gen1Buttons is for a device without outputs. Beside a relay, an input is only its wall switch.
func (s *scan) gen1Buttons(prefix, model string, template Device) {
	onBatteries := model == "SHBTN-1" || model == "SHBTN-2"
	for channel := range 4 {
		if s.messages[fmt.Sprint(prefix, "/input_event/", channel)] != nil {
			d := template
			d.Kind, d.Name = devices.Button, fmt.Sprint(d.Name, " button ", channel+1)
			s.addShelly(d, shelly.Config{Topic: prefix, Channel: channel, Sleepy: onBatteries}, 1)
		}
	}
}
