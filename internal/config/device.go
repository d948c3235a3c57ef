package config

import (
	"cmp"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"readback/configs"
	"readback/devices"
	"readback/internal/catalog"
	"readback/internal/config/yamlfile"
	"readback/reconcile"
	"readback/safety"
)

// word is a string that is read in any letter case.
type word string

// deviceEntry is one device as the file has it.
type deviceEntry struct {
	ID         string             `json:"id"`
	Preset     word               `json:"preset"`
	Name       string             `json:"name"`
	Aliases    []string           `json:"aliases"`
	Kind       devices.Kind       `json:"kind"`
	Class      word               `json:"class"`
	Area       string             `json:"area"`
	Floor      string             `json:"floor"`
	Risk       devices.Risk       `json:"risk"`
	Properties []devices.Property `json:"properties"`
	Unit       string             `json:"unit"`
	Step       float64            `json:"step"`
	Driver     *yaml.Node         `json:"driver"`
	Verify     reconcile.Verify   `json:"verify"`
	Safety     safety.Limits      `json:"safety"`
	SuppliedBy string             `json:"supplied_by"`

	Essential         bool `json:"essential"`
	Undecided         bool `json:"undecided"`
	OftenUnpowered    bool `json:"often_unpowered"`
	Unverified        bool `json:"unverified"`
	ObstructionSensor bool `json:"obstruction_sensor"`
	Enforce           bool `json:"enforce"`
}

const maxNameLength = 200

var (
	idForm    = regexp.MustCompile(`^[a-z0-9_]{1,64}$`)
	notInID   = regexp.MustCompile(`[^a-z0-9]+`)
	twoStates = []word{"leak", "moisture", "smoke", "gas", "co", "carbon_monoxide", "motion", "occupancy", "presence", "contact", "door", "window", "rain", "binary"}
	// classUnits has the unit of a sensor's value, and of its total.
	classUnits = map[word][2]string{
		"flow": {"L/min", "L"}, "power": {"W", "kWh"}, "temperature": {"°C"}, "humidity": {"%"},
		"illuminance": {"lx"}, "weight": {"g"}, "battery": {"%"}, "voltage": {"V"}, "current": {"A"},
	}
)

// device checks what can be told of one entry alone, and adds it to the house.
func (c *checker) device(node *yaml.Node) {
	before := c.Count()
	node = c.withPreset(node)
	var entry deviceEntry
	yamlfile.Decode(c.File, node, &entry)
	if node.Kind != yaml.MappingNode {
		return
	}
	d := c.describe(entry, node)
	unit := reconcile.Unit{Limits: entry.Safety, Verify: entry.Verify, SuppliedBy: entry.SuppliedBy, Enforce: entry.Enforce}
	unit.Limits.ObstructionSensor = unit.Limits.ObstructionSensor || entry.ObstructionSensor
	described := c.wire(entry, node, &d, &unit)
	if d.Traits.Pulsed && entry.Risk == "" {
		d.Risk = devices.Irreversible
	}
	unit.Device = d
	if described {
		c.limits(unit, node, c.Count() == before)
	}
	if !c.newID(d.ID, node) {
		return
	}
	c.index[d.ID], c.broken[d.ID] = len(c.nodes), !described
	c.nodes, c.cfg.House.Units = append(c.nodes, node), append(c.cfg.House.Units, unit)
}

func (c *checker) newID(id string, node *yaml.Node) bool {
	at := yamlfile.At(node, "id")
	if earlier, taken := c.index[id]; taken {
		c.Errorf(at, "the id %q is already used on line %d; give each device its own", id, c.nodes[earlier].Line)
		return false
	}
	if id == "" {
		c.Errorf(at, "this device has no id; add one, like id: porch_light")
	} else if !idForm.MatchString(id) {
		fixed := cmp.Or(strings.Trim(notInID.ReplaceAllString(strings.ToLower(id), "_"), "_"), "device_1")
		c.Errorf(at, "the id %.70q may have only a-z, 0-9 and _, up to 64; try %.64s, and put the rest in name", id, fixed)
	}
	return id != ""
}

func (c *checker) withPreset(node *yaml.Node) *yaml.Node {
	at := yamlfile.Child(node, "preset")
	var name word
	if yamlfile.Decode(c.File, at, &name); name == "" {
		return node
	}
	data, err := configs.Presets.ReadFile("presets/" + string(name) + ".yaml")
	var preset *yamlfile.File
	if err == nil {
		preset, err = yamlfile.Parse(string(name), data)
	}
	if err != nil {
		c.Errorf(at, "unknown preset %.40q; %s", name, yamlfile.Suggest(string(name), Presets()))
		return node
	}
	return yamlfile.Overlay(preset.Root, node)
}

// Presets lists the presets' names.
func Presets() []string {
	names, _ := fs.Glob(configs.Presets, "presets/*.yaml") // the pattern is valid
	for i, name := range names {
		names[i] = strings.TrimSuffix(strings.TrimPrefix(name, "presets/"), ".yaml")
	}
	return names
}

// plain cleans the text under a key of the entry.
func (c *checker) plain(node *yaml.Node, key, text string) string {
	text = yamlfile.Clean(text)
	if len(text) > maxNameLength || strings.ContainsFunc(text, unicode.IsControl) {
		c.Errorf(yamlfile.At(node, key), "%s must be plain text of at most %d bytes", key, maxNameLength)
	}
	return text
}

func (c *checker) describe(entry deviceEntry, node *yaml.Node) devices.Device {
	clean := func(key, text string) string { return c.plain(node, key, text) }
	d := devices.Device{
		ID: strings.TrimSpace(entry.ID), Name: clean("name", entry.Name), Area: clean("area", entry.Area), Floor: clean("floor", entry.Floor),
		Kind: entry.Kind, Class: clean("class", string(entry.Class)),
		Essential: entry.Essential, Undecided: entry.Undecided, OftenUnpowered: entry.OftenUnpowered, Unverified: entry.Unverified,
	}
	if d.Name == "" && d.ID != "" {
		d.Name = strings.ToUpper(d.ID[:1]) + strings.ReplaceAll(d.ID[1:], "_", " ")
	}
	for _, alias := range entry.Aliases {
		d.Aliases = append(d.Aliases, clean("aliases", alias))
	}
	if d.Risk = cmp.Or(entry.Risk, d.DefaultRisk()); d.Risk != devices.Reversible && d.Risk != devices.Irreversible {
		c.Errorf(yamlfile.At(node, "risk"), "risk must be reversible or irreversible, not %.40q", d.Risk)
	}
	known := slices.Contains(devices.Kinds(), d.Kind)
	switch {
	case d.Kind == "" && entry.Preset == "":
		c.Errorf(node, "this device has no kind; %s", yamlfile.Suggest("", devices.Kinds()))
	case !known && d.Kind != "":
		c.Errorf(yamlfile.At(node, "kind"), "unknown kind %.40q; %s", d.Kind, yamlfile.Suggest(string(d.Kind), devices.Kinds()))
	}
	if known {
		c.addProperties(&d, entry, node)
	}
	return d
}

func (c *checker) addProperties(d *devices.Device, entry deviceEntry, node *yaml.Node) {
	d.Properties = []devices.Spec{}
	if specs := d.Kind.Specs(); len(specs) > 0 {
		d.Properties = specs[:1:1]
	}
	for _, name := range entry.Properties {
		if err := d.Add(name); err != nil {
			c.Errorf(yamlfile.At(node, "properties"), "%v", err)
		}
	}
	if d.Kind == devices.Dispenser {
		d.Actions = []devices.Action{devices.Dispense}
	}
	if d.Kind == devices.Sensor {
		d.Properties[0].Unit = cmp.Or(c.plain(node, "unit", entry.Unit), classUnits[entry.Class][0])
		if slices.Contains(twoStates, entry.Class) && entry.Unit == "" {
			d.Properties[0].Type = devices.TypeBool
		}
	}
	switch {
	case entry.Step == 0:
	case d.Kind != devices.Thermostat || entry.Step < 0.1 || entry.Step > 1:
		c.Errorf(yamlfile.At(node, "step"), "step is the smallest change of a thermostat's target, from 0.1 to 1 °C")
	default:
		d.Properties[0].Step, d.Properties[0].Tolerance = entry.Step, min(entry.Step/4, d.Properties[0].Tolerance)
	}
}

// wire decodes the driver's section and lets it complete the device. It reports whether it could.
func (c *checker) wire(entry deviceEntry, node *yaml.Node, d *devices.Device, unit *reconcile.Unit) bool {
	var driverType word
	yamlfile.Decode(c.File, yamlfile.Child(entry.Driver, "type"), &driverType)
	wiring, known := catalog.New(string(driverType))
	switch {
	case driverType == "":
		c.Errorf(yamlfile.At(node, "driver"), "this device needs a driver with a type, like driver: {type: tasmota, topic: porch}, with a space after each colon")
		return false
	case !known:
		c.Errorf(yamlfile.At(entry.Driver, "type"), "unknown driver %.40q; %s", driverType, yamlfile.Suggest(string(driverType), catalog.Types()))
		return false
	}
	before := c.Count()
	yamlfile.Decode(c.File, yamlfile.Without(entry.Driver, "type"), wiring)
	if d.Properties == nil { // its kind is unknown
		return false
	}
	err := wiring.Describe(d)
	if err == nil {
		c.cfg.Keys.Collect(wiring)
		c.giveServer(wiring, entry.Driver)
		unit.Wiring, err = catalog.Encode(string(driverType), wiring)
	}
	if err != nil && c.Count() == before {
		c.Errorf(entry.Driver, "%s", strings.ReplaceAll("driver: "+err.Error(), "\n", "\ndriver: "))
	}
	if d.Kind == devices.Button {
		d.Traits.Sleepy = true // there is nothing to ask it
	}
	for i, spec := range d.Properties {
		if spec.Name == devices.Total && spec.Unit == "" {
			d.Properties[i].Unit = classUnits[entry.Class][1]
		}
	}
	unit.Volatile = driverType == "virtual"
	return true
}

// markNamesakes marks the devices whose name another area has too.
func (c *checker) markNamesakes() {
	units := c.cfg.House.Units
	firstArea, shared := map[string]string{}, map[string]bool{}
	for _, u := range units {
		name := strings.ToLower(u.Device.Name)
		if area, seen := firstArea[name]; !seen {
			firstArea[name] = u.Device.Area
		} else if area != u.Device.Area {
			shared[name] = true
		}
	}
	for i := range units {
		units[i].Device.Namesake = shared[strings.ToLower(units[i].Device.Name)]
	}
}
