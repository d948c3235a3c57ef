package espconn

import (
	"cmp"
	"strings"
	"unicode"
)

// Domain is a sort of entity, named as in ESPHome's YAML.
type Domain string

// The domains that are understood.
const (
	BinarySensor Domain = "binary_sensor"
	Climate      Domain = "climate"
	Cover        Domain = "cover"
	Event        Domain = "event"
	Fan          Domain = "fan"
	Light        Domain = "light"
	Lock         Domain = "lock"
	Number       Domain = "number"
	Sensor       Domain = "sensor"
	Switch       Domain = "switch"
	Valve        Domain = "valve"
)

// layout has a domain's types of message, and the fields that all domains have under different numbers.
// Zero is a field that it lacks.
type layout struct {
	domain               Domain
	list, state, command uint16
	// device is the sub-device's field in each of those three.
	device                         [3]Field
	class, icon, category, assumed Field
	// missing is in the state.
	missing Field
}

var layouts = []layout{
	{BinarySensor, 12, 21, 0, [3]Field{10, 4}, 5, 8, 9, 0, 3},
	{Climate, 46, 47, 48, [3]Field{26, 16, 24}, 0, 19, 20, 0, 17},
	{Cover, 13, 22, 30, [3]Field{13, 6, 9}, 8, 10, 11, 5, 0},
	{Event, 107, 108, 0, [3]Field{10, 3}, 8, 5, 7, 0, 0},
	{Fan, 14, 23, 31, [3]Field{13, 8, 14}, 0, 10, 11, 0, 0},
	{Light, 15, 24, 32, [3]Field{16, 14, 28}, 0, 14, 15, 0, 0},
	{Lock, 58, 59, 60, [3]Field{12, 3, 5}, 0, 5, 7, 8, 0},
	{Number, 49, 50, 51, [3]Field{14, 4, 3}, 13, 5, 10, 0, 3},
	{Sensor, 16, 25, 0, [3]Field{14, 4}, 9, 5, 13, 0, 3},
	{Switch, 17, 26, 33, [3]Field{10, 3, 3}, 9, 5, 8, 6, 4},
	{Valve, 109, 110, 111, [3]Field{12, 4, 5}, 8, 5, 7, 9, 0},
}

// Node is what a node has said of itself.
type Node struct {
	Name, FriendlyName, MAC, Model, Version, Area string
	// Minor is the minor version of its API.
	Minor    uint32
	Entities []*Entity

	subDevices map[uint32]subDevice
}

type subDevice struct{ name, area string }

// Entity is one thing on a node.
type Entity struct {
	Domain Domain
	// Name is its own, or else that of its device. Device is empty, unless it is on a sub-device.
	Name, Device, Area string
	Class, Icon        string
	// Setting is true for the categories config and diagnostic.
	Setting bool
	// Assumed is true if the firmware says that it does not know the state.
	Assumed bool
	// Info is its whole description.
	Info Message

	id     entityID
	layout *layout
}

// entityID tells entities apart. A key is the hash of a name, and so repeats across domains and sub-devices.
type entityID struct {
	state       uint16
	key, device uint32
}

// Command begins a command to the entity.
func (e *Entity) Command() *Request {
	r := (&Request{kind: e.layout.command}).fixed(1, e.id.key)
	if e.id.device != 0 {
		r.Uint(e.layout.device[2], e.id.device)
	}
	return r
}

// Missing reports whether a state message says that the entity has no state yet.
func (e *Entity) Missing(state Message) bool { return state.Bool(e.layout.missing) }

// Fold is the same for a name and for the object id that ESPHome makes of it. Unlike that, it keeps every script.
// Newer firmware sends no object id, so names are compared this way.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || unicode.IsLetter(r) || unicode.IsNumber(r) {
			return unicode.ToLower(r)
		}
		return '_'
	}, strings.TrimSpace(name))
}

func (n *Node) describe(info Message) {
	n.Name, n.MAC, n.Version, n.Model, n.FriendlyName = info.Text(2), info.Text(3), info.Text(4), info.Text(6), info.Text(13)
	n.Area = info.Text(16)
	for _, own := range info.parts(22) {
		n.Area = cmp.Or(own.Text(2), n.Area)
	}
	areas := map[uint32]string{}
	for _, area := range info.parts(21) {
		areas[area.Uint(1)] = area.Text(2)
	}
	n.subDevices = map[uint32]subDevice{}
	for _, device := range info.parts(20) {
		n.subDevices[device.Uint(1)] = subDevice{device.Text(2), areas[device.Uint(3)]}
	}
}

// add takes a message that lists an entity, and ignores any other.
func (n *Node) add(kind uint16, info Message) {
	for i := range layouts {
		l := &layouts[i]
		if l.list != kind {
			continue
		}
		id := entityID{l.state, info.Uint(2), info.Uint(l.device[0])}
		sub := n.subDevices[id.device]
		n.Entities = append(n.Entities, &Entity{
			Domain: l.domain, Name: cmp.Or(info.Text(3), sub.name, n.FriendlyName, n.Name), Device: sub.name, Area: cmp.Or(sub.area, n.Area),
			Class: info.Text(l.class), Icon: info.Text(l.icon), Setting: info.Bool(l.category), Assumed: info.Bool(l.assumed),
			Info: info, id: id, layout: l,
		})
	}
}

// subjectOf names the entity of a state message. It is the zero id for any other message.
func subjectOf(kind uint16, m Message) entityID {
	for _, l := range layouts {
		if l.state == kind {
			return entityID{kind, m.Uint(1), m.Uint(l.device[1])}
		}
	}
	return entityID{}
}
