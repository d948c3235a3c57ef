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
	Relays, Rollers, EMeters, Thermostats []struct{}
	Valves                                []struct{ State string }
	Gas                                   *struct{} `json:"gas_sensor"`
	Lights                                []gen1Light
	Meters                                []struct{ Total *float64 }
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
		s.native = append(s.native, prefix)
		template := partOf(prefix, strings.TrimPrefix(prefix, "shellies/"), "Shelly Gen1: "+a.Model)
		template.Name, template.unnamed = shellyName(template.boxName), true
		before := len(s.found)
		if s.gen1Meters(prefix, template) { // a meter's relay is there to work a contactor
			template = template.withSign("its purpose", "contactor")
		}
		s.gen1Outputs(prefix, template)
		if len(s.found) == before && !strings.HasPrefix(a.Model, "SHSW-") {
			s.gen1Buttons(prefix, a.Model, template)
		}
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
		listed := map[string]int{"relay": len(info.Relays), "roller": len(info.Rollers)}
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
		case channel < len(info.Thermostats):
			d.Kind, cfg.Component = devices.Thermostat, "thermostat"
		case isRoller && channel == 0:
			d.Kind, cfg.Component = devices.Cover, "roller"
		case isRoller: // its relays are the motor's two windings
			continue
		case s.gen1HasValve(prefix, channel, info):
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

// gen1HasValve tells a Gas with its add-on from one that only has the place for it.
func (s *scan) gen1HasValve(prefix string, channel int, info gen1Status) bool {
	state := string(s.messages[fmt.Sprintf("%s/valve/%d/state", prefix, channel)])
	if state == "" && channel < len(info.Valves) {
		state = info.Valves[channel].State
	}
	return state != "" && state != "not_connected" && state != "unknown"
}

// gen1Meters adds the clamps of an EM or a 3EM, and reports whether it has any.
func (s *scan) gen1Meters(prefix string, template Device) (found bool) {
	listed := len(decode[gen1Status](s.messages[prefix+"/info"]).EMeters)
	for channel := range 3 {
		if channel < listed || s.messages[fmt.Sprintf("%s/emeter/%d/power", prefix, channel)] != nil {
			d := template
			d.Name, d.Kind, d.Class, found = fmt.Sprint(d.Name, " power ", channel+1), devices.Sensor, "power", true
			s.addShelly(d, shelly.Config{Topic: prefix, Component: "emeter", Channel: channel}, 1)
		}
	}
	return found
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

// gen1Classes has the class for each topic under sensor/.
var gen1Classes = map[string]string{
	"flood": "leak", "state": "door", "temperature": "temperature", "humidity": "humidity", "lux": "illuminance", "smoke": "smoke", "gas": "gas",
}

func (s *scan) gen1Sensors(prefix string, template Device) {
	isGas := decode[gen1Status](s.messages[prefix+"/info"]).Gas != nil || s.messages[prefix+"/sensor/gas"] != nil
	for _, key := range slices.Sorted(maps.Keys(gen1Classes)) {
		if s.messages[prefix+"/sensor/"+key] != nil || (key == "gas" && isGas) {
			d := template
			d.Kind, d.Class = devices.Sensor, gen1Classes[key]
			d.Name = sensorName(d.Name, d.Class)
			s.addShelly(d, shelly.Config{Topic: prefix, Sensor: "sensor/" + key, Sleepy: !isGas}, 1) // a Gas is on the mains
		}
	}
	var others []string
	for _, topic := range s.topics(prefix+"/", "") {
		part := strings.TrimPrefix(topic, prefix+"/")
		key, isSensor := strings.CutPrefix(part, "sensor/")
		isInput := strings.HasPrefix(part, "input/") || strings.HasPrefix(part, "ext_") || strings.HasPrefix(part, "adc/")
		if isInput || (isSensor && gen1Classes[key] == "" && !housekeepingKey.MatchString(key)) {
			others = append(others, part)
		}
	}
	s.skipParts(template.Name, others)
}
