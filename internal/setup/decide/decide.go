// Package decide settles what a discovered device really is, by a person's word.
package decide

import (
	"fmt"
	"slices"
	"strings"

	"readback/devices"
	"readback/internal/setup/discover"
)

// Thing is one answer to "what is it?".
type Thing struct {
	Word, Meaning string

	kind  devices.Kind
	class string
	// risky is true if starting it can do harm, and its kind does not say so.
	risky bool
}

// Skip leaves a device out of the config.
var Skip = Thing{Word: "skip", Meaning: "leave it out"}

var (
	valve  = Thing{Word: "valve", Meaning: "a valve", kind: devices.Valve}
	relays = []Thing{
		{Word: "light", Meaning: "a lamp", kind: devices.Light},
		{Word: "fan", Meaning: "a fan", kind: devices.Fan},
		{Word: "switch", Meaning: "something that is harmless to switch on, such as a freezer or a router", kind: devices.Switch},
		{Word: "appliance", Meaning: "something that can do harm while on, such as a heater or a siren", kind: devices.Switch, risky: true},
		valve,
		{Word: "pump", Meaning: "a pump", kind: devices.Motor, class: "pump"},
		{Word: "motor", Meaning: "another machine", kind: devices.Motor},
	}
	covers = []Thing{
		{Word: "blind", Meaning: "a blind, a curtain or an awning", kind: devices.Cover},
		{Word: "garage", Meaning: "a garage door", kind: devices.Cover, class: "garage"},
		{Word: "gate", Meaning: "a gate", kind: devices.Cover, class: "gate"},
		{Word: "door", Meaning: "another door", kind: devices.Cover, class: "door"},
		{Word: "machine", Meaning: "something else that can do harm when it moves", kind: devices.Cover, risky: true},
	}
)

// Things lists what a device can be. A relay that works a door is not among them, since that needs a pulse and an end switch.
func Things(d discover.Device) []Thing {
	things := relays
	switch d.Kind {
	case devices.Valve:
		things = []Thing{valve}
	case devices.Cover:
		things = covers
	}
	return append(slices.Clone(things), Skip)
}

// ParseThing finds one of a device's things by its word.
func ParseThing(d discover.Device, word string) (Thing, error) {
	var words []string
	for _, thing := range Things(d) {
		if strings.EqualFold(thing.Word, strings.TrimSpace(word)) {
			return thing, nil
		}
		words = append(words, thing.Word)
	}
	return Thing{}, fmt.Errorf("%.40q is none of %s", word, strings.Join(words, ", "))
}

// Runs reports whether the thing is on or off, and so can be essential or have a time limit.
func (t Thing) Runs() bool { return t != Skip && t.kind != devices.Cover }

// NeedsLimit reports whether a person must give a time limit, or say that there is none.
func (t Thing) NeedsLimit() bool {
	return t.Runs() && (t.risky || t.kind == devices.Valve || t.kind == devices.Motor)
}

// NoLimit is the time limit of what may run for ever.
const NoLimit = "none"

// ParseLimit returns a time limit as the config has it.
func ParseLimit(text string) (string, error) {
	if text = strings.TrimSpace(text); strings.EqualFold(text, NoLimit) {
		return NoLimit, nil
	}
	var limit devices.Duration
	if limit.UnmarshalText([]byte(text)) != nil || limit <= 0 {
		return "", fmt.Errorf("%.40q is no time limit; write it like 30m or 2h, or none", text)
	}
	return limit.String(), nil
}

// Decision is all that a person says of one device.
type Decision struct {
	Thing     Thing
	Essential bool
	// Limit is empty if none was given.
	Limit string
}

// Parse reads a decision like "pump,1h" or "valve,essential".
func Parse(d discover.Device, text string) (decision Decision, err error) {
	word, more, hasMore := strings.Cut(text, ",")
	if decision.Thing, err = ParseThing(d, word); err != nil {
		return decision, err
	}
	switch thing := decision.Thing; {
	case !hasMore && thing.NeedsLimit():
		err = fmt.Errorf("say how long it may run, like %[1]s,30m or %[1]s,none, or that it must stay on: %[1]s,essential", thing.Word)
	case !hasMore:
	case !thing.Runs():
		err = fmt.Errorf("%s takes no time limit, and cannot be essential", thing.Word)
	case strings.EqualFold(strings.TrimSpace(more), "essential"):
		decision.Essential = true
	default:
		decision.Limit, err = ParseLimit(more)
	}
	return decision, err
}

// Apply returns the devices with one of them decided.
func (c Decision) Apply(all []discover.Device, id string) []discover.Device {
	all = slices.Clone(all)
	i := slices.IndexFunc(all, func(d discover.Device) bool { return d.ID == id })
	if c.Thing == Skip {
		return slices.Delete(all, i, i+1)
	}
	d := &all[i]
	// A cover's class may have been a guess.
	if d.Kind != c.Thing.kind || c.Thing.class != "" || (devices.Device{Kind: d.Kind, Class: d.Class}).IsDoor() {
		d.Class = c.Thing.class
	}
	if d.Kind != c.Thing.kind {
		d.Kind, d.Properties = c.Thing.kind, propertiesOf(c.Thing.kind, d.Properties)
	}
	d.Undecided, d.Decide, d.Risk, d.Safety, d.Essential = false, "", "", nil, c.Essential
	if c.Thing.risky {
		d.Risk = devices.Irreversible
	}
	if c.Limit != "" {
		d.Safety = &discover.Safety{MaxOn: c.Limit}
	} else if c.Thing.NeedsLimit() {
		d.Safety = &discover.Safety{MaxOn: NoLimit} // it is essential
	}
	return all
}

// propertiesOf keeps those that a kind can have.
func propertiesOf(kind devices.Kind, properties []devices.Property) []devices.Property {
	return slices.DeleteFunc(slices.Clone(properties), func(p devices.Property) bool {
		return (&devices.Device{Kind: kind}).Add(p) != nil
	})
}
