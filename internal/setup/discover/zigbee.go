package discover

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"readback/devices"
	"readback/drivers/zigbee2mqtt"
)

type zigbeeNode struct {
	Name       string `json:"friendly_name"`
	Type       string `json:"type"`
	Disabled   bool   `json:"disabled"`
	Definition *struct {
		Vendor, Model, Description string
		Exposes                    []zigbeeExpose
	}
}

type zigbeeExpose struct {
	Type, Name, Property, Endpoint, Unit, Category string
	Access                                         int
	Min                                            float64 `json:"value_min"`
	Max                                            float64 `json:"value_max"`
	Features                                       []zigbeeExpose
}

// The bits of an expose's access.
const accessSet, accessGet = 2, 4

func (e zigbeeExpose) feature(name string) (zigbeeExpose, bool) {
	i := slices.IndexFunc(e.Features, func(f zigbeeExpose) bool { return e.bare(f) == name })
	if i < 0 {
		return zigbeeExpose{}, false
	}
	return e.Features[i], true
}

// bare is a feature's key without its endpoint.
func (e zigbeeExpose) bare(f zigbeeExpose) string {
	return strings.TrimSuffix(cmp.Or(f.Property, f.Name), "_"+cmp.Or(f.Endpoint, e.Endpoint))
}

func (s *scan) zigbee() {
	for _, topic := range s.topics("", "/bridge/devices") {
		var nodes []json.RawMessage
		if json.Unmarshal(s.messages[topic], &nodes) != nil {
			s.skip(topic, "it is not a list of devices")
		}
		for _, raw := range nodes {
			s.zigbeeNode(strings.TrimSuffix(topic, "/bridge/devices"), decode[zigbeeNode](raw))
		}
	}
}

func (s *scan) zigbeeNode(base string, n zigbeeNode) {
	if n.Type == "Coordinator" {
		return
	}
	if n.Definition == nil || n.Disabled {
		s.skip(n.Name, "Zigbee2MQTT does not support it, or has it disabled")
		return
	}
	template := Device{
		Entry:  Entry{Name: strings.ReplaceAll(n.Name, "/", " ")},
		Model:  strings.Join([]string{"Zigbee:", n.Definition.Vendor, n.Definition.Model, n.Definition.Description}, " "),
		topics: []string{base},
	}
	if levels := strings.Split(n.Name, "/"); len(levels) > 1 {
		if template.Area = levels[len(levels)-2]; len(levels) > 2 {
			template.Floor = levels[0]
		}
	}
	var actuators, sensors []Device
	for _, e := range n.Definition.Exposes {
		d, cfg := template, zigbee2mqtt.Config{Topic: n.Name, Endpoint: e.Endpoint}
		if base != cfg.BaseTopic() {
			cfg.Base = base
		}
		d.Name += " " + e.Endpoint
		if zigbeeActuator(e, &d, &cfg) {
			d.Driver = section("zigbee2mqtt", cfg)
			actuators = append(actuators, d)
		} else if zigbeeSensor(e, &d, &cfg) {
			d.Driver = section("zigbee2mqtt", cfg)
			sensors = append(sensors, d)
		}
	}
	for i := range sensors {
		if len(actuators)+len(sensors) > 1 {
			sensors[i].Name += " " + sensors[i].Class
		}
	}
	if len(actuators)+len(sensors) == 0 {
		s.skip(n.Name, "it has no light, switch, cover, lock or known sensor")
	}
	s.found = append(append(s.found, actuators...), sensors...)
}

func zigbeeActuator(e zigbeeExpose, d *Device, cfg *zigbee2mqtt.Config) bool {
	kinds := map[string]devices.Kind{"light": devices.Light, "switch": devices.Switch, "cover": devices.Cover, "lock": devices.Lock}
	key := "state"
	if d.Kind = kinds[e.Type]; d.Kind == devices.Cover {
		key = "position"
	}
	main, ok := e.feature(key)
	if d.Kind == "" || !ok || main.Access&accessSet == 0 {
		return false
	}
	if main.Access&accessGet == 0 {
		d.Note = "It cannot be asked, so it is verified only with optimistic: false and a filtered_cache in Zigbee2MQTT."
	}
	if d.Kind == devices.Switch && strings.Contains(strings.ToLower(d.Model), "valve") {
		d.Kind = devices.Valve
	}
	if d.Kind == devices.Light {
		_, dims := e.feature("brightness")
		mireds, white := e.feature("color_temp")
		_, color := e.feature("color")
		d.Properties, cfg.Kelvin = lightProperties(dims, white, color), kelvinRange(mireds.Min, mireds.Max)
	}
	return true
}

func zigbeeSensor(e zigbeeExpose, d *Device, cfg *zigbee2mqtt.Config) bool {
	key := e.bare(e)
	d.Kind, d.Class = devices.Sensor, key
	switch key {
	case "water_leak":
		d.Class = "leak"
	case "contact":
		d.Class = "door"
		if strings.Contains(strings.ToLower(d.Name), "window") {
			d.Class = "window"
		}
	case "occupancy", "presence", "smoke", "gas", "rain":
	case "power":
		if e.Access&accessGet == 0 {
			cfg.Read = "reports"
		}
		return e.Type == "numeric"
	case "temperature", "humidity", "illuminance", "soil_moisture", "pressure", "co2", "flow":
		d.Unit = e.Unit
		return e.Type == "numeric" && e.Category == ""
	default:
		return false
	}
	return e.Type == "binary"
}
