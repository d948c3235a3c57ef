package discover

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"readback/devices"
	"readback/drivers/shelly"
)

// gen1Status is what matters of the message on "info", and of a light's status.
type gen1Status struct {
	Relays, Rollers, Valves []struct{}
	Lights                  []gen1Light
	Meters                  []struct{ Total *float64 }
}

type gen1Light struct{ Temp, Red *float64 }

// shellyGen1 tells a device's parts by the topics it has used, and by its full status where it sends one.
func (s *scan) shellyGen1() {
	prefixes := map[string]bool{}
	for _, topic := range s.topics("shellies/", "") {
		if levels := strings.Split(topic, "/"); len(levels) > 2 && levels[1] != "" {
			prefixes["shellies/"+levels[1]] = true
		}
	}
	for _, prefix := range slices.Sorted(maps.Keys(prefixes)) {
		a := decode[announcement](s.messages[prefix+"/announce"])
		if a.Gen > 1 || s.isNative(prefix) {
			continue
		}
		template := Device{Model: "Shelly Gen1: " + a.Model, topics: []string{prefix}}
		template.Name = strings.TrimPrefix(prefix, "shellies/")
		before := len(s.found)
		s.gen1Outputs(prefix, template)
		s.gen1Sensors(prefix, template)
		if len(s.found) > before {
			continue
		}
		if strings.HasPrefix(a.Model, "SHSW-") || strings.HasPrefix(a.Model, "SHPLG") {
			template.Kind = devices.Switch
			s.addShelly(template, shelly.Config{Topic: prefix}, 1)
		} else {
			s.skip(template.Name, "it did not say what it has; it may be offline or asleep")
		}
	}
}

func (s *scan) gen1Outputs(prefix string, template Device) {
	info := decode[gen1Status](s.messages[prefix+"/info"])
	has := func(component string, channel int, suffix string) bool {
		listed := map[string]int{"relay": len(info.Relays), "roller": len(info.Rollers), "valve": len(info.Valves)}
		return s.messages[fmt.Sprintf("%s/%s/%d%s", prefix, component, channel, suffix)] != nil || channel < listed[component]
	}
	isRoller := has("roller", 0, "") || has("roller", 0, "/pos")
	for channel := range 4 {
		d, cfg := template, shelly.Config{Topic: prefix, Channel: channel}
		if !isRoller && (has("relay", 1, "") || has("white", 1, "/status")) {
			d.Name += fmt.Sprint(" ", channel+1)
		}
		light, component := s.gen1Light(prefix, channel, info)
		switch {
		case isRoller && channel == 0:
			d.Kind, cfg.Component = devices.Cover, "roller"
		case isRoller: // its relays are the motor's two windings
			continue
		case has("valve", channel, "/state"):
			d.Kind, cfg.Component = devices.Valve, "valve"
		case component != "":
			d.Kind, cfg.Component, d.Properties = devices.Light, component, lightProperties(true, light.Temp != nil, component == "color")
		case has("relay", channel, ""):
			d.Kind, cfg.Component = devices.Switch, "relay"
		default:
			continue
		}
		s.addShelly(d, cfg, 1)
		metered := channel < len(info.Meters) && info.Meters[channel].Total != nil
		if metered || s.messages[fmt.Sprintf("%s/%s/%d/power", prefix, cfg.Component, channel)] != nil {
			d.Name, d.Kind, d.Class, d.Properties = d.Name+" power", devices.Sensor, "power", nil
			s.addShelly(d, cfg, 1)
		}
	}
}

func (s *scan) gen1Light(prefix string, channel int, info gen1Status) (light gen1Light, component string) {
	for _, component := range []string{"color", "white", "light"} {
		if status := s.messages[fmt.Sprintf("%s/%s/%d/status", prefix, component, channel)]; status != nil {
			return decode[gen1Light](status), component
		}
	}
	switch {
	case channel >= len(info.Lights):
		return light, ""
	case info.Lights[channel].Red != nil:
		return info.Lights[channel], "color"
	}
	return info.Lights[channel], "light"
}

func (s *scan) gen1Sensors(prefix string, template Device) {
	for _, sensor := range [][2]string{{"flood", "leak"}, {"state", "door"}, {"temperature", "temperature"}, {"humidity", "humidity"}} {
		if topic := "sensor/" + sensor[0]; s.messages[prefix+"/"+topic] != nil {
			d := template
			d.Name, d.Kind, d.Class = d.Name+" "+sensor[1], devices.Sensor, sensor[1]
			s.addShelly(d, shelly.Config{Topic: prefix, Sensor: topic, Sleepy: true}, 1)
		}
	}
}
