package discover

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"readback/devices"
	"readback/drivers"
	"readback/drivers/shelly"
)

// announcement is a Shelly's identity, from "announce" or from Shelly.GetDeviceInfo.
type announcement struct {
	ID, Name, Model, App string
	Gen                  int
}

// maxShellies bounds the prefixes that one scan asks.
const maxShellies = 2000

// shellyCalls are made to each prefix. A call's id gives the prefix and the place in this list.
func shellyCalls() []string {
	return []string{"Shelly.GetDeviceInfo", "Shelly.GetConfig", "Shelly.GetStatus"}
}

// askShellies calls each prefix that may be Gen2 or later, once.
func (s *scan) askShellies(ctx context.Context) error {
	s.mu.Lock()
	first := len(s.asked)
	for topic, payload := range s.messages {
		var prefixes []string
		switch last := path.Base(topic); {
		case last == "online" && string(payload) == "true":
			prefixes = []string{path.Dir(topic)}
		case strings.HasSuffix(topic, "/events/rpc"):
			prefixes = []string{strings.TrimSuffix(topic, "/events/rpc")}
		case last == "announce" && decode[announcement](payload).Gen > 1:
			prefixes = []string{path.Dir(topic), decode[announcement](payload).ID}
		}
		for _, prefix := range prefixes {
			if !slices.Contains(s.asked, prefix) && len(s.asked) < maxShellies && drivers.CheckTopic("prefix", prefix) == nil {
				s.asked = append(s.asked, prefix)
			}
		}
	}
	fresh := slices.Clone(s.asked[first:])
	s.mu.Unlock()
	for i, prefix := range fresh {
		for j, method := range shellyCalls() {
			call := fmt.Appendf(nil, `{"id":%d,"src":%q,"method":%q}`, callID(first+i, j), s.source, method)
			if err := s.bus.Publish(ctx, prefix+"/rpc", call); err != nil {
				return err
			}
		}
	}
	return nil
}

func callID(prefix, call int) int { return 1 + prefix*len(shellyCalls()) + call }

func (s *scan) keepReply(m drivers.Message) {
	reply := decode[struct {
		ID     int
		Result json.RawMessage
	}](m.Payload)
	s.mu.Lock()
	defer s.mu.Unlock()
	if reply.ID > 0 && reply.ID < callID(len(s.asked), 0) && len(m.Payload) <= drivers.MaxPayload && s.bytes < maxBytes {
		s.replies[reply.ID] = reply.Result
		s.bytes += len(reply.Result)
	}
}

func (s *scan) shellyGen2() {
	answered := map[string]bool{}
	for _, prefix := range slices.Sorted(slices.Values(s.asked)) {
		i := slices.Index(s.asked, prefix)
		info := decode[announcement](s.replies[callID(i, 0)])
		configs := decode[map[string]shellyComponent](s.replies[callID(i, 1)])
		statuses := decode[map[string]shellyComponent](s.replies[callID(i, 2)])
		if len(statuses) == 0 {
			statuses = configs
		}
		// A device answers under its id too, whatever its prefix.
		if len(statuses) == 0 || (info.ID != "" && answered[info.ID]) {
			continue
		}
		answered[info.ID], answered[prefix] = true, true
		s.native = append(s.native, prefix)
		template := partOf(prefix, cmp.Or(configs["sys"].Device.Name, info.Name, path.Base(prefix)), "Shelly: "+cmp.Or(info.App, info.Model))
		template.Name = shellyName(template.boxName)
		if strings.Contains(info.App, "EM") { // a meter's relay is there to work a contactor
			template = template.withSign("its purpose", "contactor")
		}
		s.shellyComponents(prefix, template, configs, statuses)
	}
	for _, topic := range s.topics("", "/announce") {
		if a := decode[announcement](s.messages[topic]); a.Gen > 1 && !answered[a.ID] {
			answered[a.ID] = true
			s.skip(a.ID, "it does not answer calls; switch on RPC over MQTT in its settings")
		}
	}
}

// shellyComponent has what matters of a component's config and of its status.
type shellyComponent struct {
	Name    string
	Type    string
	Slats   *float64 `json:"slat_pos"`
	Device  struct{ Name string }
	Power   *float64  `json:"apower"`
	State   *bool     `json:"state"`
	Kelvin  []float64 `json:"ct_range"`
	Wakeups int       `json:"wakeup_period"`

	InitialState string `json:"initial_state"`
	AutoOn       bool   `json:"auto_on"`
	AutoOff      bool   `json:"auto_off"`
	// UI has what the owner told the maker's app that each channel feeds.
	UI struct {
		Loads []string `json:"consumption_types"`
	} `json:"ui_data"`
}

// setting returns what a relay's own settings say of its load, if anything.
func (c shellyComponent) setting() *doubt {
	switch {
	case c.AutoOff:
		return &doubt{pulsed, "it is set to switch off by itself"}
	case c.AutoOn || c.InitialState == "on":
		return &doubt{alwaysOn, "it is set to switch on by itself"}
	}
	return nil
}

var shellyID = anyOf(`^shelly(\w+(?: s)?)(?: [0-9a-f]*([0-9a-f]{4}))?$`)

// shellyName shortens a name that is still the id, such as shellyplug-s-0A1B2C, to "Shelly plug s 1B2C".
func shellyName(name string) string {
	return strings.TrimSpace(shellyID.ReplaceAllString(name, "Shelly $1 $2"))
}

// shellyServices are components that are the firmware's own business.
var shellyServices = strings.Fields("sys wifi eth ble bthome blugw cloud mqtt ws knx matter modbus zigbee script ui devicepower emdata em1data")

func (s *scan) shellyComponents(prefix string, template Device, configs, statuses map[string]shellyComponent) {
	names := slices.Sorted(maps.Keys(statuses))
	hasOutput := slices.ContainsFunc(names, func(name string) bool {
		component, _, _ := strings.Cut(name, ":")
		return slices.Contains([]string{"switch", "cb", "cover", "light", "cct", "rgb", "rgbw", "rgbcct"}, component)
	})
	var others []string
	for _, name := range names {
		component, number, _ := strings.Cut(name, ":")
		channel, err := strconv.Atoi(number)
		d, cfg := template, shelly.Config{Topic: prefix, Channel: channel, Component: component}
		if slices.Contains(names, component+":1") {
			d.Name += fmt.Sprint(" ", channel+1)
		}
		d.Name, d.unnamed = cmp.Or(spoken(configs[name].Name), d.Name), configs[name].Name == ""
		if loads := configs["sys"].UI.Loads; channel >= 0 && channel < len(loads) {
			d = d.withSign("its type in the maker's app", loads[channel])
		}
		d.describeShelly(&cfg, configs[name], statuses["sys"])
		// Beside a relay an input is only the wall switch, unless somebody has named it.
		if component == "input" && statuses[name].State != nil && (!hasOutput || !d.unnamed) {
			d.Kind, d.Class = devices.Sensor, "binary"
		}
		if component == "input" && configs[name].Type == "button" && (!hasOutput || !d.unnamed) {
			d.Kind, d.Class = devices.Button, ""
		}
		if component == "cover" && statuses[name].Slats != nil {
			d.Properties = []devices.Property{devices.Position, devices.Tilt}
		}
		if d.Kind == "" || err != nil {
			if err == nil && !slices.Contains(shellyServices, component) {
				others = append(others, name)
			}
			continue
		}
		s.addShelly(d, cfg, 2)
		if statuses[name].Power != nil && d.Kind != devices.Sensor {
			d.Name, d.Kind, d.Class, d.Properties, cfg.Kelvin = d.Name+" power", devices.Sensor, "power", nil, nil
			s.addShelly(d, cfg, 2)
		}
	}
	s.skipParts(template.Name, others)
}

// describeShelly leaves the kind empty for a component that has none.
func (d *Device) describeShelly(cfg *shelly.Config, settings, system shellyComponent) {
	switch component := cfg.Component; component {
	case "switch":
		d.Kind, d.setting = devices.Switch, settings.setting()
	case "cb":
		*d = d.withSign("its component", "breaker")
		d.Kind = devices.Switch
	case "cover":
		d.Kind = devices.Cover
	case "thermostat", "blutrv":
		d.Kind, cfg.Cooling = devices.Thermostat, settings.Type == "cooling"
	case "light", "cct", "rgb", "rgbw", "rgbcct":
		d.Kind, d.Properties = devices.Light, lightProperties(true, strings.HasSuffix(component, "cct"), strings.HasPrefix(component, "rgb"))
		cfg.Kelvin = settings.Kelvin
	case "pm1", "em", "em1":
		d.Kind, d.Class, d.Name = devices.Sensor, "power", sensorName(d.Name, "power")
	case "temperature", "humidity", "illuminance", "smoke", "flood":
		d.Kind, d.Class = devices.Sensor, strings.Replace(component, "flood", "leak", 1)
		d.Name, cfg.Sleepy = sensorName(d.Name, d.Class), system.Wakeups > 0
	}
}

// addShelly leaves out what the driver's defaults say already.
func (s *scan) addShelly(d Device, cfg shelly.Config, gen int) {
	described := devices.Device{Kind: d.Kind, Class: d.Class}
	if specs := d.Kind.Specs(); len(specs) > 0 {
		described.Properties = specs[:1:1]
	}
	for _, name := range d.Properties {
		_ = described.Add(name) // they are of its kind
	}
	if (shelly.Config{Topic: cfg.Topic}).WithDefaults(described).Gen != gen {
		cfg.Gen = gen
	}
	if (shelly.Config{Topic: cfg.Topic, Gen: gen}).WithDefaults(described).Component == cfg.Component {
		cfg.Component = ""
	}
	d.Driver = section("shelly", cfg)
	s.found = append(s.found, d)
}
