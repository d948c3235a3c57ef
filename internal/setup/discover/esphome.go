package discover

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"readback/devices"
	"readback/drivers/esphome"
	"readback/internal/catalog"
	"readback/internal/transport/espconn"
	"readback/reconcile"
)

var domainKinds = map[espconn.Domain]devices.Kind{
	espconn.Light: devices.Light, espconn.Switch: devices.Switch, espconn.Fan: devices.Fan, espconn.Valve: devices.Valve,
	espconn.Cover: devices.Cover, espconn.Lock: devices.Lock, espconn.Climate: devices.Thermostat,
	espconn.Sensor: devices.Sensor, espconn.BinarySensor: devices.Sensor, espconn.Event: devices.Button,
}

var (
	// templateDomains can be optimistic templates, which nothing on the wire gives away.
	templateDomains = []espconn.Domain{espconn.Switch, espconn.Valve, espconn.Cover, espconn.Lock}
	alarmClasses    = []string{"smoke", "gas", "carbon_monoxide", "moisture"}
	// stateClasses are the other classes of a binary sensor that the config knows as such.
	stateClasses = []string{"motion", "occupancy", "presence", "door", "window"}
)

func (s *scan) espHome(known []reconcile.Unit, prefix string) {
	seen := map[string]bool{}
	for _, a := range s.nodes {
		if errors.Is(a.err, espconn.ErrNeedsKey) {
			s.skip(a.asked.Host, "it is encrypted; put its key in a variable, and name both: --esphome "+a.asked.Host+"=VARIABLE")
		} else if a.err != nil {
			s.skip(a.asked.Host, a.err.Error())
		}
		// Its topics begin with its name, which is also that of its host.
		if name := cmp.Or(a.Name, localName(a.asked.Host)); name != "" {
			s.native = append(s.native, name)
		}
		if a.err != nil || seen[a.Name+a.MAC] {
			continue
		}
		seen[a.Name+a.MAC], s.macs = true, append(s.macs, bareHex(a.MAC))
		s.espHomeNode(a, known, s.topicsOf(a, prefix))
	}
}

func localName(host string) string {
	if name, _, isLocal := strings.Cut(host, ".local"); isLocal {
		return name
	}
	return ""
}

// hasMAC reports whether Home Assistant discovery puts an entity on the device with a MAC.
func (e entity) hasMAC(mac string) bool {
	const digits = 12
	return len(mac) == digits && strings.Contains(bareHex(string(e["device"])), `"`+mac+`"`)
}

// topicsOf lists the topics that a node has announced on the broker.
func (s *scan) topicsOf(a answer, prefix string) (topics []string) {
	for _, topic := range s.topics(prefix+"/", "/config") {
		if e := parseEntity(s.messages[topic]); e.hasMAC(bareHex(a.MAC)) {
			topics = append(topics, e.topics()...)
		}
	}
	return topics
}

func (s *scan) espHomeNode(a answer, known []reconcile.Unit, topics []string) {
	var settings []string
	for _, e := range a.Entities {
		if domainKinds[e.Domain] == "" {
			continue
		}
		if e.Setting && !slices.Contains(alarmClasses, e.Class) {
			settings = append(settings, e.Name)
			continue
		}
		d := espHomeEntry(a, e)
		if i := slices.IndexFunc(known, func(u reconcile.Unit) bool { return reaches(u, a, e) || reachesByMQTT(u, a, e, topics) }); i >= 0 {
			s.skip(d.Name, alreadyThere+known[i].Device.ID)
			continue
		}
		s.found = append(s.found, d)
	}
	if len(settings) > 0 {
		s.skip(cmp.Or(a.FriendlyName, a.Name), "these are its settings or diagnostics: "+strings.Join(settings, ", "))
	}
}

// namesakes lists the other entities that have an entity's name, on its device.
func namesakes(a answer, e *espconn.Entity) []*espconn.Entity {
	return slices.DeleteFunc(slices.Clone(a.Entities), func(other *espconn.Entity) bool {
		return other == e || other.Device != e.Device || espconn.Fold(other.Name) != espconn.Fold(e.Name)
	})
}

// reaches reports whether an entry of the esphome driver has the entity, whatever kind the person has made of it.
func reaches(u reconcile.Unit, a answer, e *espconn.Entity) bool {
	c, ok := catalog.ESPHome(u.Wiring)
	if !ok {
		return false
	}
	theirs, _ := espconn.Address(c.Host) // both have been checked
	ours, _ := espconn.Address(a.asked.Host)
	named := func(name string) bool { return espconn.Fold(name) == espconn.Fold(e.Name) }
	onNodeToo := slices.ContainsFunc(a.Entities, func(other *espconn.Entity) bool { return other.Device == "" && named(other.Name) })
	onDevice := espconn.Fold(c.Device) == espconn.Fold(e.Device) || (c.Device == "" && !onNodeToo)
	switch {
	case theirs != ours || !onDevice:
		return false
	case c.Total != "" && named(c.Total):
		return true
	case !named(c.Entity):
		return false
	case c.Domain != "":
		return c.Domain == string(e.Domain)
	}
	fitsBetter := func(other *espconn.Entity) bool { return domainKinds[other.Domain] == u.Device.Kind }
	sameSort := u.Device.Kind.ReadOnly() == domainKinds[e.Domain].ReadOnly()
	return fitsBetter(e) || (sameSort && !slices.ContainsFunc(namesakes(a, e), fitsBetter))
}

// reachesByMQTT reports whether an entry has one of the entity's topics. A second entry would be a way around its limits.
func reachesByMQTT(u reconcile.Unit, a answer, e *espconn.Entity, announced []string) bool {
	middle := fmt.Sprintf("/%s/%s/", e.Domain, espconn.Fold(e.Name))
	return strings.Contains(u.Wiring, `"`+a.Name+middle) || slices.ContainsFunc(announced, func(topic string) bool {
		return strings.Contains(topic, middle) && strings.Contains(u.Wiring, `"`+topic+`"`)
	})
}

func espHomeEntry(a answer, e *espconn.Entity) Device {
	box := cmp.Or(e.Device, a.FriendlyName, a.Name)
	d := partOf(a.Name+" "+e.Device, box, strings.TrimSpace("ESPHome "+a.Version+": "+a.Model))
	d.signs = []source{{"its device's name", box}, {"its node's name", a.Name}, {"its icon", e.Icon}, {"its class", e.Class}}
	d.Name, d.Kind, d.Area, d.unnamed = joinNames(box, e.Name), domainKinds[e.Domain], e.Area, generic.MatchString(spoken(e.Name))
	cfg := esphome.Config{Host: a.asked.Host, Key: a.keyName, Entity: e.Name, Device: e.Device, Echo: e.Assumed}
	if len(namesakes(a, e)) > 0 {
		cfg.Domain = string(e.Domain)
	}
	describeEntity(&d, &cfg, e, a.Minor)
	if !e.Assumed && slices.Contains(templateDomains, e.Domain) {
		d.Note = "If its YAML says optimistic: true, add echo: true to its driver."
	}
	if a.keyName != "" && a.asked.Variable != "" {
		d.keyName, d.keyVariable = a.keyName, a.asked.Variable
	}
	d.Driver = section("esphome", cfg)
	return d
}

// describeEntity adds what an entity's own description tells. The numbers are those of ESPHome's api.proto.
func describeEntity(d *Device, cfg *esphome.Config, e *espconn.Entity, minor uint32) {
	addIf := func(field espconn.Field, name devices.Property) {
		if e.Info.Bool(field) {
			d.Properties = append(d.Properties, name)
		}
	}
	switch e.Domain {
	case espconn.Light:
		const dims, tunes, colours = 2, 8 | 16, 32
		var modes uint32
		for _, mode := range e.Info.Uints(12) {
			modes |= mode
		}
		white := modes&tunes != 0 || e.Info.Bool(8)
		d.Properties = lightProperties(modes&dims != 0 || e.Info.Bool(5), white, modes&colours != 0 || e.Info.Bool(6))
		if white {
			cfg.Kelvin = kelvinRange(e.Info.Float(9), e.Info.Float(10))
		}
	case espconn.Fan:
		addIf(6, devices.Speed)
		if count := int(e.Info.Uint(8)); e.Info.Bool(6) && count < 100 {
			cfg.Speeds = count
		}
	case espconn.Valve:
		addIf(10, devices.Position)
	case espconn.Cover:
		const tellsOfStop = 8
		addIf(7, devices.Tilt)
		if d.Class = e.Class; minor >= tellsOfStop && !e.Info.Bool(12) {
			cfg.Stop = new(false)
		}
	case espconn.Sensor:
		if d.Class, d.Unit = e.Class, e.Info.Text(6); d.Unit == "" {
			d.Class = "" // without a unit, a class such as moisture would make it a flag
		}
	case espconn.BinarySensor:
		d.Class = cmp.Or(flagClasses[e.Class], "binary")
		if flagClasses[e.Class] == "" && slices.Contains(slices.Concat(alarmClasses, stateClasses), e.Class) {
			d.Class = e.Class
		}
	}
}
