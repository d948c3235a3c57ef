package discover

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"readback/devices"
	"readback/drivers/matter"
	"readback/internal/catalog"
	mc "readback/internal/transport/matterconn"
	"readback/reconcile"
)

// The attributes that describe a node, or a device behind a bridge.
const vendorName, productName, nodeLabel, serialNumber, uniqueID = 1, 3, 5, 15, 18

// matterKinds are tried in order, and the first cluster that an endpoint has says what it is.
var matterKinds = []struct {
	cluster mc.Cluster
	kind    devices.Kind
}{
	{mc.Valve, devices.Valve}, {mc.DoorLock, devices.Lock}, {mc.Covering, devices.Cover}, {mc.Thermostat, devices.Thermostat},
	{mc.Fan, devices.Fan}, {mc.OnOff, devices.Switch}, {mc.Switch, devices.Button},
}

var matterSensors = []struct {
	cluster     mc.Cluster
	attribute   uint32
	class, unit string
}{
	{mc.BooleanState, 0, "binary", ""}, {mc.Occupancy, 0, "occupancy", ""}, {mc.SmokeAlarm, 1, "smoke", ""}, {mc.SmokeAlarm, 2, "carbon_monoxide", ""},
	{mc.Temperature, 0, "temperature", ""}, {mc.Humidity, 0, "humidity", ""}, {mc.Illuminance, 0, "illuminance", ""}, {mc.Flow, 0, "flow", ""},
	{mc.Pressure, 0, "pressure", "hPa"}, {mc.CarbonDioxide, 0, "carbon_dioxide", "ppm"}, {mc.FineDust, 0, "pm25", "µg/m³"}, {mc.Electrical, 8, "power", ""},
}

// matterPart is one endpoint.
type matterPart struct {
	mc.Node
	endpoint uint16
}

func (p matterPart) number(cluster mc.Cluster, attribute uint32) (float64, bool) {
	return p.Attributes.Number(mc.Path{Endpoint: p.endpoint, Cluster: cluster, Attribute: attribute})
}

// about reads what the endpoint's device says of itself.
func (p matterPart) about(attribute uint32) string {
	if at, isBridged := p.BridgedAt(p.endpoint); isBridged {
		return p.Attributes.Text(mc.Path{Endpoint: at, Cluster: mc.Bridged, Attribute: attribute})
	}
	return p.Attributes.Text(mc.Path{Cluster: mc.Basic, Attribute: attribute})
}

// matter comes after the scan's other sources, whose devices it does not repeat.
func (s *scan) matter(opts Options) {
	if s.matterErr != nil {
		s.skip("The Matter server", s.matterErr.Error())
	}
	if len(s.matterNodes) == 0 {
		return
	}
	others := s.otherDevices(opts.Known)
	for _, node := range s.matterNodes {
		var entries []Device
		mapped := false
		for _, endpoint := range node.Endpoints() {
			part := matterPart{node, endpoint}
			for _, d := range part.entries() {
				d.server, mapped = opts.Matter, true
				if why := cmp.Or(part.knownAs(d, opts.Known), others.repeatedBy(part)); why != "" {
					s.skip(d.Name, why)
				} else {
					entries = append(entries, d)
				}
			}
		}
		if !mapped {
			s.skip(fmt.Sprint("Matter node ", node.ID), "discovery has no mapping for any of its endpoints")
		}
		s.found = append(s.found, numbered(entries)...)
	}
}

// numbered marks the parts of one device that nothing but their order tells apart.
func numbered(entries []Device) []Device {
	count := map[string]int{}
	for _, d := range entries {
		count[d.box+d.Name]++
	}
	for i, d := range entries {
		entries[i].unnamed = count[d.box+d.Name] > 1
	}
	return entries
}

// otherDevices is what is known of the devices on the broker.
type otherDevices struct {
	// said is all that was heard there, without punctuation.
	said  string
	names map[string]bool
}

func (s *scan) otherDevices(known []reconcile.Unit) otherDevices {
	var said strings.Builder
	for _, payload := range s.messages {
		said.WriteString(bareHex(string(payload)))
	}
	others := otherDevices{said.String(), map[string]bool{}}
	for _, d := range s.found {
		others.names[strings.ToLower(d.boxName)] = true
	}
	for _, u := range known {
		if !catalog.IsDirect(u.Wiring) && !u.Volatile {
			others.names[strings.ToLower(u.Device.Name)] = true
		}
	}
	return others
}

// hardwareID matches a MAC or a Zigbee address, which bridges and firmware give as a serial number.
var hardwareID = regexp.MustCompile(`^(?:0x)?([0-9a-f]{12}|[0-9a-f]{16})$`)

// repeatedBy says why a part is taken for a device that the gateway reaches more directly, if it is.
func (o otherDevices) repeatedBy(p matterPart) string {
	for _, attribute := range []uint32{serialNumber, uniqueID} {
		id := hardwareID.FindStringSubmatch(bareHex(p.about(attribute)))
		if id != nil && strings.Trim(id[1], "0f") != "" && strings.Contains(o.said, id[1]) {
			return "it is on the broker too, with the address " + id[1]
		}
	}
	_, isBridged := p.BridgedAt(p.endpoint)
	if name := strings.ToLower(spoken(p.about(nodeLabel))); isBridged && name != "" && o.names[name] {
		return "it is behind a Matter bridge, and a device of its name is reached without one"
	}
	return ""
}

// knownAs finds a sensor's or a button's entry, however it is spelled. An actuator's is found by what it moves.
func (p matterPart) knownAs(d Device, known []reconcile.Unit) string {
	for _, u := range known {
		c, ok := catalog.Matter(u.Wiring)
		if !ok || uint64(c.Node) != p.ID || max(c.Endpoint, 1) != int(p.endpoint) {
			continue
		}
		if u.Device.Kind == d.Kind && (u.Device.Class == d.Class || u.Device.Class == "") {
			return alreadyThere + u.Device.ID
		}
	}
	return ""
}

func (p matterPart) entries() (entries []Device) {
	at, isBridged := p.BridgedAt(p.endpoint)
	name := cmp.Or(p.about(nodeLabel), p.about(productName), fmt.Sprint("Matter node ", p.ID))
	base := partOf(fmt.Sprint("matter ", p.ID, " ", at), name, "Matter: "+strings.TrimSpace(p.about(vendorName)+" "+p.about(productName)))
	if isBridged {
		base.Note = "It is behind a bridge, which may answer for it from memory, so no read of it counts; see docs/matter.md."
	}
	cfg := matter.Config{Node: int(min(p.ID, mc.FirstTestNode)), Endpoint: int(p.endpoint)}
	for _, m := range matterKinds {
		if p.Has(p.endpoint, m.cluster) {
			// A valve or a lock without evidence takes unverified, which is for a person to write.
			own := cfg
			own.Echo = isBridged && !m.kind.ReadOnly() && m.kind != devices.Valve && m.kind != devices.Lock
			entries = append(entries, p.actuator(base, m.kind, own))
			break
		}
	}
	const operatingMode = 8
	longIdle, _ := p.Attributes.Number(mc.Path{Cluster: mc.Intermittent, Attribute: operatingMode})
	cfg.Sleepy = longIdle == 1 || isBridged
	for _, m := range matterSensors {
		if p.Attributes[mc.Path{Endpoint: p.endpoint, Cluster: m.cluster, Attribute: m.attribute}] == nil {
			continue
		}
		d := base
		d.Kind, d.Class, d.Unit, d.Driver = devices.Sensor, m.class, m.unit, section("matter", cfg)
		for deviceType, class := range map[uint32]string{0x15: "door", 0x43: "leak", 0x44: "rain"} {
			if m.cluster == mc.BooleanState && p.Is(p.endpoint, deviceType) {
				d.Class = class
			}
		}
		if d.Class != "binary" {
			d.Name = sensorName(d.Name, d.Class)
		}
		entries = append(entries, d)
	}
	return entries
}

// The device types of Matter's library that say what an On/Off cluster works.
var (
	matterLamps = []uint32{0x100, 0x101, 0x10c, 0x10d}
	matterLoads = map[uint32]string{0x303: "pump", 0x78: "cooker hob", 0x77: "cooker hob", 0x7b: "oven", 0x70: "fridge", 0x73: "washer motor", 0x75: "dishwasher motor"}
)

func (p matterPart) actuator(d Device, kind devices.Kind, cfg matter.Config) Device {
	can := func(cluster mc.Cluster, features uint32) bool { return p.Can(p.endpoint, cluster, features) }
	dims := p.Has(p.endpoint, mc.Level)
	switch d.Kind = kind; {
	case kind == devices.Switch && (p.Is(p.endpoint, matterLamps...) || p.Is(p.endpoint, 0x10b, 0x110) && dims):
		const hues, whites, fewestMireds, mostMireds = 1 | 8, 16, 16395, 16396
		d.Kind, d.Properties = devices.Light, lightProperties(dims && !p.Is(p.endpoint, matterLamps[0]), can(mc.Color, whites), can(mc.Color, hues))
		if can(mc.Color, whites) {
			fewest, _ := p.number(mc.Color, fewestMireds)
			most, _ := p.number(mc.Color, mostMireds)
			cfg.Kelvin = kelvinRange(fewest, most)
		}
	case kind == devices.Fan:
		d.Properties = []devices.Property{devices.Speed}
	case kind == devices.Valve && can(mc.Valve, 2):
		d.Properties = []devices.Property{devices.Position}
	case kind == devices.Cover:
		const knowsLift, knowsTilt = 4, 16
		if cfg.Echo = cfg.Echo || !can(mc.Covering, knowsLift); can(mc.Covering, knowsTilt) {
			d.Properties = []devices.Property{devices.Tilt}
		}
	}
	for _, deviceType := range slices.Sorted(maps.Keys(matterLoads)) {
		if p.Is(p.endpoint, deviceType) {
			d = d.withSign("its type", matterLoads[deviceType])
		}
	}
	d.Driver = section("matter", cfg)
	return d
}
