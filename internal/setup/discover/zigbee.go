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
	Name        string `json:"friendly_name"`
	Type        string `json:"type"`
	Description string `json:"description"`
	Disabled    bool   `json:"disabled"`
	Definition  *struct {
		Vendor, Model, Description string
		Exposes                    []zigbeeExpose
	}
}

type zigbeeExpose struct {
	Type, Name, Property, Endpoint, Unit, Category string
	Access                                         int
	Min                                            float64 `json:"value_min"`
	Max                                            float64 `json:"value_max"`
	Step                                           float64 `json:"value_step"`
	Values                                         []json.RawMessage
	On                                             devices.Value `json:"value_on"`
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
		s.native = append(s.native, strings.TrimSuffix(topic, "/bridge/devices"))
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
	template := n.describe(base)
	var found []Device
	var others []string
	needsSiren := !slices.ContainsFunc(n.Definition.Exposes, zigbeeExpose.hasState) // else a switch's entry would mean that state
	for _, e := range n.Definition.Exposes {
		d, cfg := template, zigbee2mqtt.Config{Topic: n.Name, Endpoint: e.Endpoint}
		if base != cfg.BaseTopic() {
			cfg.Base = base
		}
		d.Name = strings.TrimSpace(d.Name + " " + spoken(numberedEndpoint.ReplaceAllString(e.Endpoint, "$1")))
		switch key := e.bare(e); {
		case e.isSiren() && needsSiren:
			d.Name, d.Kind, d.Driver, needsSiren = sensorName(d.Name, "siren"), devices.Switch, section("zigbee2mqtt", cfg), false
			found = append(found, d)
		case zigbeeThermostat(e, &d, &cfg), n.button(e, &d), zigbeeActuator(e, &d, &cfg), zigbeeSensor(e, &d, &cfg):
			d.Driver = section("zigbee2mqtt", cfg)
			found = append(found, d)
		case key == "":
			others = append(others, strings.Replace(e.Type, "climate", "thermostat", 1))
		case e.isReading() || e.isSiren() || key == "trigger":
			others = append(others, key)
		}
	}
	nameParts(found)
	s.found = append(s.found, found...)
	if len(found)+len(others) == 0 {
		s.skip(template.Name, "it has no light, switch, fan, cover, lock, thermostat, button or known sensor")
	}
	s.skipParts(template.Name, others)
}

var (
	ieeeAddress      = anyOf(`^0x[0-9a-f]{16}$`)
	numberedEndpoint = anyOf(`^(?:l|ep|channel_?)(\d+)$`)
	housekeepingKey  = anyOf(`battery|linkquality|voltage|tamper|^action_|test|error|act_reasons|charger`)
	// riskyKeys are what only a breaker, a valve, a heater's relay or a siren exposes.
	riskyKeys = anyOf(`breaker|irrigat|watering|water_consumed|valve|leakage|pilot_wire|thermostat|siren`)
)

// describe gathers a node's name, its room and all that may tell what it works.
func (n zigbeeNode) describe(base string) Device {
	levels := strings.Split(n.Name, "/")
	def, last := n.Definition, len(levels)-1
	d := partOf(base+"/"+n.Name, levels[last], strings.Join([]string{"Zigbee:", def.Vendor, def.Model, def.Description}, " "))
	d.Name = spoken(levels[last])
	if ieeeAddress.MatchString(n.Name) { // nobody has named it
		what, _, _ := strings.Cut(def.Description, " (")
		d.Name = cmp.Or(n.Description, clipped(what, 40)+" "+n.Name[len(n.Name)-4:])
	}
	if last > 0 {
		d.Area, d.Name = levels[last-1], joinNames(levels[last-1], d.Name)
	}
	if last > 1 {
		d.Floor = levels[0]
	}
	d.unnamed = true
	d = d.withSign("its model", def.Description).withSign("its description", n.Description)
	for _, e := range def.Exposes {
		key := cmp.Or(map[string]string{"climate": "thermostat", "warning": "siren"}[cmp.Or(e.Name, e.Type)], e.Name)
		if riskyKeys.MatchString(key) {
			d = d.withSign("what it exposes", key)
		}
	}
	return d
}

// nameParts tells the entries of one node apart by what each of them is.
func nameParts(parts []Device) {
	hasFan := slices.ContainsFunc(parts, func(d Device) bool { return d.Kind == devices.Fan })
	for i, d := range parts {
		switch {
		case d.Kind == devices.Sensor && (len(parts) > 1 || !sensorWords.MatchString(d.Name)):
			parts[i].Name = sensorName(d.Name, cmp.Or(d.reading, d.Class))
		case d.Kind == devices.Button && slices.ContainsFunc(parts, func(d Device) bool { return !d.Kind.ReadOnly() }):
			parts[i].Name = joinNames(d.Name, "button")
		case d.Kind == devices.Fan, hasFan && d.Kind == devices.Light:
			parts[i].Name = joinNames(d.Name, string(d.Kind))
		}
	}
}

// isReading reports whether it says something about the house, unlike a setting or a diagnostic.
func (e zigbeeExpose) isReading() bool {
	if e.Name == "action" {
		return true
	}
	return e.Category == "" && e.Access&accessSet == 0 && !housekeepingKey.MatchString(e.Property)
}

func (e zigbeeExpose) isSiren() bool {
	sounds := (e.Type == "binary" && e.Property == "alarm") || e.Property == "warning"
	return sounds && e.Access&accessSet != 0
}

func (e zigbeeExpose) hasState() bool {
	_, has := e.feature("state")
	return has || e.Property == "state"
}

var zigbeeKinds = map[string]devices.Kind{"light": devices.Light, "switch": devices.Switch, "fan": devices.Fan, "cover": devices.Cover, "lock": devices.Lock}

var valveWords = anyOf(`valve|irrigat|sprinkler|water(ing)? timer|gas lock`)

func zigbeeActuator(e zigbeeExpose, d *Device, cfg *zigbee2mqtt.Config) bool {
	main, ok := e.feature("state")
	switch d.Kind = zigbeeKinds[e.Type]; {
	case d.Kind == devices.Cover:
		main, ok = e.feature("position")
	case d.Kind == devices.Fan && !ok:
		main, ok = e.feature("fan_state")
	case e.Type == "binary" && e.bare(e) == "state" && e.On.String() == "ON":
		d.Kind, main, ok = devices.Switch, e, true
	}
	if d.Kind == "" || !ok || main.Access&accessSet == 0 {
		return false
	}
	if main.Access&accessGet == 0 {
		d.Note = cannotBeAsked
	}
	if tilt, _ := e.feature("tilt"); d.Kind == devices.Cover && tilt.Access&accessSet != 0 {
		d.Properties = []devices.Property{devices.Position, devices.Tilt}
	}
	if d.Kind == devices.Switch && valveWords.MatchString(d.Model) {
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
	case "occupancy", "presence", "smoke", "gas", "carbon_monoxide", "rain":
	case "vibration", "sos":
		d.Class, d.reading, cfg.Sensor = "binary", key, key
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
