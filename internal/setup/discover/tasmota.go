package discover

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"readback/devices"
	"readback/drivers/tasmota"
	"readback/internal/catalog"
	"readback/reconcile"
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
	Tilts     [][]float64    `json:"sht"`
	Buttons   []int          `json:"btn"`
	Options   map[string]int `json:"so"`
	// Linked is 0 for a lamp whose colour and white are two lights.
	Linked    *int `json:"lk"`
	IFan      int  `json:"if"`
	DeepSleep int  `json:"dslp"`
}

// The kinds of output.
const tasmotaRelay, tasmotaLight, tasmotaShutter = 1, 2, 3

func (s *scan) announced(topic string) tasmotaConfig {
	t := decode[tasmotaConfig](s.messages[topic])
	t.MAC = cmp.Or(t.MAC, strings.Split(topic, "/")[2])
	return t
}

func (s *scan) tasmota() {
	for _, topic := range s.topics("tasmota/discovery/", "/config") {
		t := s.announced(topic)
		if t.Topic == "" {
			s.skip(topic, "it is not a Tasmota announcement")
			continue
		}
		cfg := t.config()
		s.native = append(s.native, cfg.Base(tasmota.Cmnd), cfg.Base(tasmota.Stat), cfg.Base(tasmota.Tele))
		template := partOf(cfg.Base(tasmota.Cmnd), cmp.Or(chosen(t.Name), t.Topic), "Tasmota: "+t.Model)
		before := len(s.found) + len(s.skipped)
		s.tasmotaOutputs(t, template)
		s.tasmotaButtons(t, template)
		s.tasmotaSensors(s.messages[strings.TrimSuffix(topic, "config")+"sensors"], t, template)
		if len(s.found)+len(s.skipped) == before {
			s.skip(template.Name, "it has no relay, light, shutter or known sensor")
		}
	}
}

// unannouncedTasmotas lists those that are online, and that neither an announcement nor the config accounts for.
func (s *scan) unannouncedTasmotas(known []reconcile.Unit) {
	for _, topic := range s.topics("tele/", "/LWT") {
		name := strings.Split(topic, "/")[1]
		commands := "cmnd/" + name + "/"
		configured := slices.ContainsFunc(known, func(u reconcile.Unit) bool { return strings.Contains(catalog.Identify(u.Device, u.Wiring), commands) })
		imported := slices.ContainsFunc(s.found, func(d Device) bool { return bytes.Contains(d.Driver, []byte(commands)) })
		if string(s.messages[topic]) == "Online" && !s.isNative(topic) && !configured && !imported {
			s.skip(name, "it looks like a Tasmota that does not announce itself; type SetOption19 0 in its console, or write its entry by hand")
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

func (t tasmotaConfig) outputs() []int { return t.Outputs[:min(len(t.Outputs), 32)] }

func (s *scan) tasmotaOutputs(t tasmotaConfig, template Device) {
	outputs := t.outputs()
	for i, shutters := 0, 0; i < len(outputs); i++ {
		d, cfg := template, t.config()
		d.Name, d.unnamed = t.nameOf(i, template.Name)
		if i > 0 {
			cfg.Relay = i + 1
		}
		switch outputs[i] {
		case tasmotaRelay:
			d.Kind, d.setting = devices.Switch, s.tasmotaSetting(cfg)
			if t.Options["30"] == 1 { // the owner has said that its relays are lights
				d.Kind = devices.Light
			}
		case tasmotaLight:
			d.Kind = devices.Light
			d.Properties, cfg.Light = t.light(i)
			if t.Options["82"] == 1 && slices.Contains(d.Properties, devices.ColorTemp) {
				cfg.Kelvin = kelvinRange(200, 380)
			}
		case tasmotaShutter:
			d.Kind, cfg.Relay, cfg.Invert = devices.Cover, 0, shutters < len(t.Shutters) && t.Shutters[shutters]&1 == 1
			cfg.Tilt = t.tilt(shutters)
			if shutters++; shutters > 1 {
				cfg.Shutter = shutters
			}
			i++ // it takes two outputs
		default:
			continue
		}
		if t.DeepSleep > 0 {
			s.skip(d.Name, "its device is in deep sleep, and takes no commands then")
			continue
		}
		d.Driver = section("tasmota", cfg)
		s.found = append(s.found, d)
	}
	if t.IFan == 1 {
		d, cfg := template, t.config()
		d.Name, d.Kind, d.Properties, cfg.IFan = joinNames(d.Name, "fan"), devices.Fan, []devices.Property{devices.On, devices.Speed}, true
		d.Driver = section("tasmota", cfg)
		s.found = append(s.found, d)
	}
}

// tilt is nil for a shutter whose slats do not turn, or turn in a way that the driver does not take.
func (t tasmotaConfig) tilt(shutter int) []float64 {
	if shutter >= len(t.Tilts) || len(t.Tilts[shutter]) != 3 {
		return nil
	}
	least, most, duration := t.Tilts[shutter][0], t.Tilts[shutter][1], t.Tilts[shutter][2]
	if duration == 0 || most-least < 30 || max(-least, most) > 90 {
		return nil
	}
	return []float64{least, most}
}

// nameOf is an output's own name, or else the device's with what tells it from the others.
func (t tasmotaConfig) nameOf(i int, device string) (name string, unnamed bool) {
	if i < len(t.Names) && chosen(t.Names[i]) != "" {
		return spoken(t.Names[i]), false
	}
	outputs := t.outputs()
	_, part := t.light(i)
	isFirstShutter := outputs[i] == tasmotaShutter && slices.Index(outputs, tasmotaShutter) == i
	switch used := slices.DeleteFunc(slices.Clone(outputs), func(kind int) bool { return kind == 0 }); {
	case t.IFan == 1:
		return joinNames(device, "light"), false
	case part == "white":
		return device + " white", true
	case len(used) == 1, isFirstShutter, part == "rgb":
		return device, true
	}
	return fmt.Sprint(device, " ", i+1), true
}

// light says what an output can do as a light, and which part of the lamp it is.
func (t tasmotaConfig) light(i int) (properties []devices.Property, part string) {
	outputs := t.outputs()
	var later int
	for _, kind := range outputs[i+1:] {
		if kind == tasmotaLight {
			later++
		}
	}
	split := t.Linked != nil && *t.Linked == 0 && t.LightType >= 4
	switch {
	case outputs[i] != tasmotaLight || t.IFan == 1:
		return nil, ""
	case t.Options["68"] == 1:
		return lightProperties(true, false, false), "channel"
	case split && later == 1:
		return lightProperties(true, false, true), "rgb"
	case split && later == 0:
		return lightProperties(true, t.LightType == 5, false), "white"
	case later > 0: // the dimmer and the colour belong to the last light, and any before it are relays
		return nil, ""
	}
	return lightProperties(t.LightType >= 1, t.LightType == 2 || t.LightType == 5, t.LightType >= 3), ""
}
