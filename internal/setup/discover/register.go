package discover

import (
	"fmt"
	"strings"

	"readback/devices"
	"readback/internal/catalog"
	"readback/reconcile"
)

// register is what the config has, and what a scan has added to it so far.
type register struct {
	ids, names map[string]bool
	// holders has the id of the entry for each identity.
	holders map[string]string
	// configured has the config's entries by their actuator, and inverted the way round of those found.
	configured map[string][]devices.Device
	inverted   map[string]bool
}

func newRegister(known []reconcile.Unit) *register {
	r := &register{map[string]bool{}, map[string]bool{}, map[string]string{}, map[string][]devices.Device{}, map[string]bool{}}
	for _, u := range known {
		r.ids[u.Device.ID], r.names[nameKey(u.Device.Area, u.Device.Name)], r.holders[identity(u)] = true, true, u.Device.ID
		if name := catalog.Identify(u.Device, u.Wiring); name != "" {
			r.configured[name] = append(r.configured[name], u.Device)
		}
	}
	return r
}

func nameKey(area, name string) string { return strings.ToLower(area + "/" + name) }

func identity(u reconcile.Unit) string {
	if u.Device.Kind == devices.Sensor {
		return u.Wiring + " " + u.Device.Class
	}
	return u.Wiring + " " + string(u.Device.Kind)
}

// conflict says why a device is not offered, if it is not. An actuator is known whatever the person has made of it.
func (r *register) conflict(d Device) string {
	if id := r.holders[identity(d.unit)]; id != "" {
		return alreadyThere + id
	}
	for _, known := range r.configured[d.actuator.Name] {
		if kinds := string(known.Kind + d.Kind); kinds != "fanlight" && kinds != "lightfan" { // a ceiling fan has both
			return alreadyThere + known.ID
		}
	}
	if inverted, seen := r.inverted[d.actuator.Name]; seen && inverted != d.actuator.Inverted {
		return "it reaches the same output as another entry, the other way round"
	}
	return ""
}

const alreadyThere = "it is already there, as "

// enter gives a device a name and an id of its own.
func (r *register) enter(d *Device) {
	name := d.Name
	for n := 2; r.names[nameKey(d.Area, d.Name)]; n++ {
		d.Name = fmt.Sprint(name, " ", n)
	}
	d.ID = freeID(*d, r.ids)
	r.ids[d.ID], r.names[nameKey(d.Area, d.Name)], r.holders[identity(d.unit)] = true, true, d.ID
	r.inverted[d.actuator.Name] = d.actuator.Inverted
}

// Known counts what was skipped only because it has an entry.
func (r Result) Known() (count int) {
	for _, skipped := range r.Skipped {
		if strings.HasPrefix(skipped.Why, alreadyThere) {
			count++
		}
	}
	return count
}
