package grammar

import (
	"math"
	"slices"

	"readback/agent/internal/query"
	"readback/devices"
	"readback/internal/words"
)

// Goal is one choice of a model: a verb for a target of the outline, with its value if it takes one.
type Goal struct {
	Target int
	Verb   string
	Value  devices.Value
}

// Verb is something that a model may choose for a target. One that takes a value has a range, or choices.
type Verb struct {
	Name     string
	Takes    devices.Type
	Min, Max float64
	// Whole is true if the number has no fraction.
	Whole   bool
	Choices []string
}

// Check is the verb that only reads.
const Check = "check"

// action is a verb without a value.
type action struct {
	name   string
	change Change
	kinds  []devices.Kind
}

var (
	switched = []devices.Kind{devices.Light, devices.Switch, devices.Fan, devices.Motor}
	opened   = []devices.Kind{devices.Valve, devices.Cover}
	spun     = []devices.Kind{devices.Fan, devices.Motor}
	lit      = []devices.Kind{devices.Light}
	heated   = []devices.Kind{devices.Thermostat}
)

var actions = []action{
	{"on", Change{act: actOn}, switched},
	{"off", Change{act: actOff}, switched},
	{"open", Change{act: actOpen}, opened},
	{"close", Change{act: actClose}, opened},
	{"toggle", Change{act: actToggle}, slices.Concat(switched, opened)},
	{"stop", Change{act: actStop}, []devices.Kind{devices.Cover}},
	{"lock", Change{act: actLock}, []devices.Kind{devices.Lock}},
	{"unlock", Change{act: actUnlock}, []devices.Kind{devices.Lock}},
	{"feed", Change{act: actFeed}, []devices.Kind{devices.Dispenser}},
	{"brighter", Change{act: actUp, prop: string(devices.Brightness)}, lit},
	{"dimmer", Change{act: actDown, prop: string(devices.Brightness)}, lit},
	{"warmer", Change{act: actDown, prop: string(devices.ColorTemp)}, lit},
	{"cooler", Change{act: actUp, prop: string(devices.ColorTemp)}, lit},
	{"faster", Change{act: actUp, prop: string(devices.Speed)}, spun},
	{"slower", Change{act: actDown, prop: string(devices.Speed)}, spun},
	{"on", Change{act: actOn, climate: &climate{on: true}}, heated},
	{"off", Change{act: actOff, climate: &climate{mode: devices.HVACOff}}, heated},
	{"warmer", Change{climate: &climate{step: 1}}, heated},
	{"cooler", Change{climate: &climate{step: -1}}, heated},
}

// settings are the verbs that take a value. Each is named after its property.
var settings = []devices.Property{
	devices.Brightness, devices.Color, devices.ColorTemp, devices.Speed, devices.Position, devices.Tilt, devices.Target, devices.HVACMode,
}

// statements are the verbs that ask for a yes or a no.
var statements = []struct {
	name  string
	state query.State
}{
	{"is on", query.On}, {"is off", query.Off}, {"is open", query.Open}, {"is closed", query.Closed},
	{"is locked", query.Locked}, {"is unlocked", query.Unlocked}, {"is wet", query.Wet},
}

var usualColors = []string{"white", "red", "orange", "yellow", "green", "blue", "purple", "pink"}

// Verbs lists what at least one of the target's devices takes. A question gets only those that read.
func (o *Outline) Verbs(t Target) []Verb {
	verbs := []Verb{{Name: Check}}
	offer := func(v Verb, takes func(*device) bool) {
		known := slices.ContainsFunc(verbs, func(other Verb) bool { return other.Name == v.Name })
		if !known && slices.ContainsFunc(t.list, takes) {
			verbs = append(verbs, v)
		}
	}
	if o.Asks {
		for _, s := range statements {
			offer(Verb{Name: s.name}, func(d *device) bool { return query.Predicate{State: s.state}.Applies(d.Device) })
		}
		return verbs
	}
	for _, a := range actions {
		if !o.leavesRoomFor(a.change, t) {
			continue
		}
		offer(Verb{Name: a.name}, func(d *device) bool { return slices.Contains(a.kinds, d.Kind) && a.change.check(d.Device) == nil })
	}
	for _, name := range settings {
		offer(o.setting(name, t.list), func(d *device) bool { return d.Has(name) })
	}
	return verbs
}

// leavesRoomFor rules out a small model's two favourite ways out: a toggle that no word asks for, and a step in place of a number.
func (o *Outline) leavesRoomFor(change Change, t Target) bool {
	steps := direction(change.act) != 0 || (change.climate != nil && change.climate.step != 0)
	return slices.ContainsFunc(t.clauses, func(at int) bool {
		c := o.clauses[at]
		if change.act == actToggle {
			return c.act() == actToggle
		}
		return !steps || !c.has(roleTo) || !c.has(valueRoles...)
	})
}

// setting takes the widest of the devices' ranges.
func (o *Outline) setting(name devices.Property, list []*device) Verb {
	v := Verb{Name: string(name), Min: math.Inf(1), Max: math.Inf(-1), Whole: name != devices.Target}
	for _, d := range list {
		spec, ok := d.Spec(name)
		if !ok {
			continue
		}
		if limit, limited := o.known[d.ID].Ranges[name]; limited {
			spec.Min, spec.Max = limit[0], limit[1]
		}
		v.Takes, v.Min, v.Max, v.Choices = spec.Type, min(v.Min, spec.Min), max(v.Max, spec.Max), addOnce(v.Choices, spec.Choices...)
	}
	if name == devices.Color {
		v.Choices = usualColors
		for _, c := range o.clauses {
			if said := c.value(roleShade) + c.value(roleColor); isColor(said) {
				v.Choices = addOnce(v.Choices, said)
			}
		}
	}
	if name == devices.Target {
		unit := o.spokenUnit()
		v.Min, v.Max = math.Floor(words.ConvertDegrees(v.Min, words.Celsius, unit)), math.Ceil(words.ConvertDegrees(v.Max, words.Celsius, unit))
	}
	return v
}

// spokenUnit is the unit of a model's temperatures: the one that was said, or else the home's.
func (o *Outline) spokenUnit() string {
	at := slices.IndexFunc(o.clauses, func(c *clause) bool { return c.has(roleScale) })
	return o.unit(o.clauses[max(at, 0)])
}

// Accepts reports whether the verb takes the value.
func (v Verb) Accepts(value devices.Value) bool {
	switch {
	case v.Takes == "":
		return true
	case value.Type() != v.Takes:
		return false
	case v.Takes == devices.TypeText:
		return slices.Contains(v.Choices, value.String())
	}
	return value.Number() >= v.Min && value.Number() <= v.Max
}

// reads reports whether the goal moves nothing, and the state that it asks about, if any.
func (g Goal) reads() (state query.State, reads bool) {
	for _, s := range statements {
		if s.name == g.Verb {
			return s.state, true
		}
	}
	return "", g.Verb == Check
}

// changeFor is what a goal asks of its target's devices.
func (o *Outline) changeFor(g Goal) Change {
	list := o.Targets[g.Target].list
	for _, a := range actions {
		if a.name == g.Verb && slices.ContainsFunc(list, func(d *device) bool { return slices.Contains(a.kinds, d.Kind) }) {
			return a.change
		}
	}
	switch devices.Property(g.Verb) {
	case devices.Color:
		return Change{color: g.Value.String()}
	case devices.ColorTemp:
		return Change{kelvin: g.Value.Number()}
	case devices.HVACMode:
		return Change{climate: &climate{mode: g.Value.String()}}
	case devices.Target:
		return Change{climate: &climate{target: g.Value.Number(), hasTarget: true, unit: o.spokenUnit()}}
	}
	return Change{prop: g.Verb, level: g.Value.Number(), hasLevel: true}
}

// agreement compares a model's change with the one that the known words make, on a device that stands halfway.
// It fits if it asks for nothing else, and is central if it asks for something that they say outright.
func agreement(d devices.Device, said, chosen Change) (fits, central bool) {
	if said.act == actToggle || chosen.act == actToggle {
		return said.act == chosen.act, true
	}
	now := halfway(d)
	want, errSaid := said.Request(d, now)
	got, errChosen := chosen.Request(d, now)
	if errSaid != nil || errChosen != nil || want.Action != got.Action {
		return false, false
	}
	wanted, _ := d.Target(want.Set) // Request has validated both
	reached, _ := d.Target(got.Set)
	if said.act == actLighten && reached[devices.On].Bool() && !chosen.NeedsReading(d) {
		return true, true
	}
	central = want.Action != ""
	for name, value := range got.Set {
		spec, _ := d.Spec(name)
		same := spec.Matches(wanted[name], reached[name]) && !wanted[name].IsZero()
		same = same || (said.lowest && chosen.hasLevel && chosen.level == 0)
		if said.NeedsReading(d) && value.Type() == devices.TypeNumber && !wanted[name].IsZero() { // a step of any size
			same = (wanted[name].Number()-now[name].Number())*(value.Number()-now[name].Number()) > 0
		}
		if !same {
			return false, false
		}
		central = central || !want.Set[name].IsZero()
	}
	return true, central
}
