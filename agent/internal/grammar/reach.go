package grammar

import (
	"slices"
	"strings"

	"readback/agent/internal/query"
	"readback/devices"
)

// Reach says whether a question may be about more devices than the caller sees.
type Reach struct {
	// Open is true if it is about whatever fits, and not about devices that it names.
	Open bool
	// Room is the one area to which its words confine it, if there is one.
	Room string
}

// Exceeds reports whether devices that the rights hide could fit. It goes by the rights alone, so it betrays none.
func (r Reach) Exceeds(rights devices.Rights) bool {
	return r.Open && !rights.SeesAll() && (r.Room == "" || !rights.Sees(devices.Device{Area: r.Room}))
}

func (r Reach) and(other Reach) Reach {
	switch {
	case !r.Open:
		return other
	case other.Open && other.Room != r.Room:
		return Reach{Open: true}
	}
	return r
}

func (c *clause) reach(f found) Reach {
	t := c.target
	byName := len(t.named) > 0 && !t.common
	many := t.all || t.plural || f.group || c.has(roleAny, roleNone)
	reach := Reach{Open: t.house || (many && !byName && !t.it)}
	elsewhere := func(d *device) bool {
		said := t.here || (len(d.area.terms) > 0 && within(d.area.terms, t.terms))
		return !said || d.Area != f.devices[0].Area
	}
	if len(f.devices) > 0 && !slices.ContainsFunc(f.devices, elsewhere) {
		reach.Room = f.devices[0].Area
	}
	return reach
}

// addOpenings makes "is the house locked up" ask too whether its doors and windows are shut.
func (r *reader) addOpenings(c *clause, step *Step) {
	test := step.Query.Tests[0]
	locked := test.State == query.Locked && test.Of == query.All && !test.Not
	t := c.target
	everything := c.alone && slices.Contains(t.types, "device") && !t.hasPlace()
	ofHouse := everything || (t.house && within(t.types, []string{"device"}))
	narrowed := len(c.except) > 0 || step.Lists
	if !locked || !ofHouse || narrowed {
		return
	}
	shut := query.Predicate{State: query.Closed}
	openings := filter(r.devices, func(d *device) bool {
		opening := d.IsDoor() || d.Kind == devices.Sensor || d.Class == "window"
		return opening && shut.Applies(d.Device)
	})
	if len(openings) > 0 {
		step.Query.Tests = append(step.Query.Tests, query.Test{Devices: idsOf(openings), Of: query.All, Predicate: shut})
		step.Devices = append(step.Devices, plain(openings)...)
	}
}

func (s Step) needsAll() bool { return len(s.Query.Tests) > 1 && !s.Query.Or }

// onlyLocked finds the doors of "are any doors open" that cannot tell, since they have nothing but a lock.
func (r *reader) onlyLocked(c *clause, s search, step Step) []devices.Device {
	state := step.Query.Tests[0].State
	if !step.Reach.Open || !slices.Contains(s.types, "door") || (state != query.Open && state != query.Closed) {
		return nil
	}
	all, _ := r.find(c, s) // if that fails, there are none to name
	return plain(filter(all.devices, func(d *device) bool {
		checked := func(other devices.Device) bool { return strings.HasPrefix(d.Name, other.Name) }
		return d.Kind == devices.Lock && !slices.ContainsFunc(step.Devices, checked)
	}))
}
