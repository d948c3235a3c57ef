package discover

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"readback/devices"
	"readback/drivers/tasmota"
)

// tasmotaConfig is the firmware's own discovery message.
type tasmotaConfig struct {
	Topic     string         `json:"t"`
	FullTopic string         `json:"ft"`
	Prefixes  []string       `json:"tp"`
	Hostname  string         `json:"hn"`
	MAC       string         `json:"mac"`
	Model     string         `json:"md"`
	Name      string         `json:"dn"`
	Names     []string       `json:"fn"`
	Words     []string       `json:"state"`
	Outputs   []int          `json:"rl"`
	LightType int            `json:"lt_st"`
	Shutters  []int          `json:"sho"`
	Options   map[string]int `json:"so"`
}

// The kinds of output.
const tasmotaRelay, tasmotaLight, tasmotaShutter = 1, 2, 3

func (s *scan) tasmota() {
	for _, topic := range s.topics("tasmota/discovery/", "/config") {
		t := decode[tasmotaConfig](s.messages[topic])
		if t.Topic == "" {
			s.skip(topic, "it is not a Tasmota announcement")
			continue
		}
		t.MAC = cmp.Or(t.MAC, strings.Split(topic, "/")[2])
		cfg := t.config()
		template := Device{Model: "Tasmota: " + t.Model, topics: []string{cfg.Base(tasmota.Cmnd), cfg.Base(tasmota.Stat), cfg.Base(tasmota.Tele)}}
		template.Name = cmp.Or(chosen(t.Name), t.Topic)
		before := len(s.found)
		s.tasmotaOutputs(t, template)
		s.tasmotaSensors(s.messages[strings.TrimSuffix(topic, "config")+"sensors"], cfg, template)
		if len(s.found) == before {
			s.skip(template.Name, "it has no relay, light, shutter or known sensor")
		}
	}
}

// chosen is empty for a name that is as the firmware ships.
func chosen(name string) string {
	if strings.TrimRight(name, "0123456789") == "Tasmota" {
		return ""
	}
	return name
}

// config has only what differs from the firmware's defaults.
func (t tasmotaConfig) config() tasmota.Config {
	cfg := tasmota.Config{Topic: t.Topic}
	if strings.TrimSuffix(t.FullTopic, "/") != "%prefix%/%topic%" {
		cfg.FullTopic = strings.NewReplacer("%hostname%", t.Hostname, "%id%", t.MAC[max(len(t.MAC)-6, 0):]).Replace(t.FullTopic)
	}
	if !slices.Equal(t.Prefixes, []string{"cmnd", "stat", "tele"}) {
		cfg.Prefixes = t.Prefixes
	}
	if len(t.Words) >= 2 && (t.Words[0] != "OFF" || t.Words[1] != "ON") {
		cfg.StateText = t.Words[:2]
	}
	return cfg
}

func (s *scan) tasmotaOutputs(t tasmotaConfig, template Device) {
	outputs := t.Outputs[:min(len(t.Outputs), 32)]
	several := len(slices.DeleteFunc(slices.Clone(outputs), func(kind int) bool { return kind == 0 })) > 1
	for i, shutters := 0, 0; i < len(outputs); i++ {
		d, cfg := template, t.config()
		if i < len(t.Names) && chosen(t.Names[i]) != "" {
			d.Name = t.Names[i]
		} else if several && (outputs[i] != tasmotaShutter || shutters > 0) {
			d.Name += fmt.Sprint(" ", i+1)
		}
		if i > 0 {
			cfg.Relay = i + 1
		}
		switch outputs[i] {
		case tasmotaRelay:
			if d.Kind = devices.Switch; t.Options["30"] == 1 { // the owner has said that its relays are lights
				d.Kind = devices.Light
			}
		case tasmotaLight:
			// The dimmer and the colour belong to the last light. Any before it are relays.
			if d.Kind = devices.Light; !slices.Contains(outputs[i+1:], tasmotaLight) {
				d.Properties = lightProperties(t.LightType >= 1, t.LightType == 2 || t.LightType == 5, t.LightType >= 3)
			}
		case tasmotaShutter:
			d.Kind, cfg.Relay, cfg.Invert = devices.Cover, 0, shutters < len(t.Shutters) && t.Shutters[shutters]&1 == 1
			if shutters++; shutters > 1 {
				cfg.Shutter = shutters
			}
			i++ // it takes two outputs
		default:
			continue
		}
		d.Driver = section("tasmota", cfg)
		s.found = append(s.found, d)
	}
}

func (s *scan) tasmotaSensors(payload []byte, cfg tasmota.Config, template Device) {
	groups := decode[struct {
		Sensors map[string]json.RawMessage `json:"sn"`
	}](payload).Sensors
	for _, group := range slices.Sorted(maps.Keys(groups)) {
		values := decode[map[string]json.RawMessage](groups[group])
		for _, key := range []string{"Power", "Temperature", "Humidity", "Illuminance"} {
			if decode[devices.Value](values[key]).Type() != devices.TypeNumber || group == "ESP32" {
				continue
			}
			d, cfg := template, cfg
			d.Kind, d.Class = devices.Sensor, strings.ToLower(key)
			if d.Name += " " + d.Class; group+"."+key != cfg.SensorPath() {
				cfg.Sensor = group + "." + key
			}
			if key == "Temperature" && decode[string](groups["TempUnit"]) == "F" {
				d.Unit = "°F"
			}
			d.Driver = section("tasmota", cfg)
			s.found = append(s.found, d)
		}
	}
}
