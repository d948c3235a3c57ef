package grammar

import (
	"slices"

	"readback/devices"
)

// The properties that the language files name for a thermostat.
const (
	propTarget      = string(devices.Target)
	propTemperature = string(devices.Temperature)
)

// sides has the nouns for a thermostat, with the mode that each implies.
var sides = map[string]string{
	"thermostat": "", "aircon": "", "ac": devices.HVACCool,
	"heating": devices.HVACHeat, "heater": devices.HVACHeat, "radiator": devices.HVACHeat,
}

// joinDegrees makes one number of "21 and a half degrees", "twenty point five", "二十一点五度" and "21度半".
func joinDegrees(items []item) []item {
	for i := 0; i+2 < len(items); i++ {
		whole, second, third := items[i], items[i+1], items[i+2]
		beforeDegrees := i+3 < len(items) && items[i+3].role == roleDegrees
		beforeUnit := i+3 < len(items) && items[i+3].role == roleUnit
		isDigit := third.role == roleNumber && third.n < 10
		switch {
		case whole.role != roleNumber:
			continue
		case isDigit && (second.role == rolePoint || (second.text == "点" && beforeDegrees)):
			whole.n += third.n / 10
			items = slices.Delete(items, i+1, i+3)
		case second.role == roleAnd && third.role == roleHalf && beforeDegrees:
			whole.n += 0.5
			items = slices.Delete(items, i+1, i+3)
		case second.role == roleDegrees && third.text == "半" && !beforeUnit:
			whole.n += 0.5
			items = slices.Delete(items, i+2, i+3)
		default:
			continue
		}
		whole.value, whole.text = formatNumber(whole.n), formatNumber(whole.n)
		items[i] = whole
	}
	return items
}

// heedDiscomfort makes an order of "I'm cold" if no more than a room is said with it, and lets
// it say what "I'm cold, turn it up" is about.
func (h *House) heedDiscomfort(items []item) []item {
	at := slices.IndexFunc(items, func(it item) bool { return it.role == roleReason && it.value != "" })
	if at < 0 || (len(h.thermostats) == 0 && !h.heedsDiscomfort) {
		return items
	}
	felt := items[at]
	temperature := item{role: roleProp, value: propTemperature, text: felt.text}
	saysMore := func(it item) bool {
		if it.role == roleReason {
			return it.value != felt.value
		}
		return it.value == "question" || !it.is(roleWord, roleName, roleRoom, roleHere, roleHouse, roleGlue, "in", roleFiller, roleComma, roleEnd, rolePlease)
	}
	if !slices.ContainsFunc(items, saysMore) {
		order := []item{{role: roleVerb, text: felt.text}, {role: roleAct, value: felt.value, text: felt.text}, temperature, {role: roleFeel, text: felt.text}}
		return append(order, without(items, roleComma, roleEnd)...)
	}
	agrees := slices.IndexFunc(items, func(it item) bool { return it.is(roleAct, roleWeak) && it.value == felt.value })
	if agrees >= 0 && !has(items, roleThing, roleName, roleWord, roleProp) {
		return slices.Insert(items, agrees+1, temperature)
	}
	return items
}

// warmth is 1 for "warm" and "warmer" and -1 for "cool" and "cooler", which the vocabulary has as words for a lamp's white.
func (c *clause) warmth() float64 {
	switch said := c.slots[roleVague].text; {
	case said == "":
		return 0
	case said == c.slots[roleWhite].text && c.slots[roleWhite].n < neutralWhite:
		return 1
	case said == c.slots[roleWhite].text:
		return -1
	case said == c.slots[roleProp].text && c.value(roleProp) == "color_temp":
		return -direction(c.value(roleAct))
	}
	return 0
}

// neutralWhite divides the warm whites from the cool ones, in kelvin.
const neutralWhite = 3500

func direction(act string) float64 {
	switch act {
	case actUp:
		return 1
	case actDown:
		return -1
	}
	return 0
}

// nouns are the types that the clause names, or takes from its neighbour.
func (c *clause) nouns() []string {
	if len(c.target.types) > 0 || (len(c.target.named) > 0 && len(c.target.places) == 0) {
		return c.target.types
	}
	return c.borrowed.types
}

// side is heat or cool, if the clause's noun says which.
func (c *clause) side() string {
	for _, t := range c.nouns() {
		if sides[t] != "" {
			return sides[t]
		}
	}
	return ""
}

// namesThermostat reports whether a noun or a name in the clause may be a thermostat.
func (r *reader) namesThermostat(c *clause) bool {
	t := c.target
	if len(t.named) > 0 && !t.common && len(t.places) == 0 {
		return slices.ContainsFunc(t.named, isThermostat)
	}
	t.types = c.nouns()
	if !slices.ContainsFunc(t.types, func(noun string) bool { _, is := sides[noun]; return is }) {
		return false
	}
	t.terms = slices.DeleteFunc(slices.Clone(t.terms), func(term string) bool { return isDigit(firstRune(term)) })
	return slices.ContainsFunc((&search{in: r.House, phrase: t}).candidates(), isThermostat)
}

// namesNoDevice is true of a clause that has at most a place.
func (c *clause) namesNoDevice() bool {
	return len(c.nouns()) == 0 && (len(c.target.named) == 0 || len(c.target.places) > 0)
}

// refersBack reports whether the clause is about what was last spoken of, all of which is of a sort.
func (r *reader) refersBack(c *clause, is func(*device) bool) bool {
	return c.target.isEmpty() && len(r.about) > 0 && len(filter(r.about, is)) == len(r.about)
}

// isClimate reports whether an order is for thermostats.
func (r *reader) isClimate(c *clause) bool {
	prop, mode := c.value(roleProp), c.value(roleMode)
	switch {
	case len(r.thermostats) == 0:
		return false
	case !c.namesNoDevice():
		return r.namesThermostat(c)
	case c.has(roleHint, roleKelvin, roleColor):
		return false
	case c.has(roleDegree), prop == propTemperature, prop == propTarget, mode == devices.HVACHeat, mode == devices.HVACCool:
		return true
	case c.has(roleWhite) && !c.has(roleVerb, roleWeak) && (c.target.isEmpty() || c.items[0].role != roleVague):
		return false // a bare "cool" is praise
	case c.warmth() != 0: // after a word about a lamp with whites, "warmer" is still about that
		return !r.refersBack(c, func(d *device) bool { return d.Has(devices.ColorTemp) })
	}
	return r.refersBack(c, isThermostat) && !c.has(roleFeel) && !c.endsOrOpens()
}

// endsOrOpens is true of a bare "stop" or "open", which is too little to change a thermostat's mode.
func (c *clause) endsOrOpens() bool {
	return !c.target.it && slices.Contains([]string{actStop, actOpen, actClose}, c.act())
}

// aimAtThermostats makes a room, or nothing at all, stand for its thermostat.
func (r *reader) aimAtThermostats(c *clause, s *search) {
	s.usual, s.implied = "thermostat", true
	if r.refersBack(c, isThermostat) && !c.has(roleFeel) {
		return
	}
	if r.refersBack(c, measuresTemperature) && len(r.about) == 1 && !c.has(roleFeel) {
		s.area, s.here = r.about[0].Area, true // the room that was just asked about
	}
	if s.it = false; c.namesNoDevice() {
		s.types = []string{"thermostat"}
	}
	if len(r.thermostats) == 1 && len(s.terms) == 0 && s.area == r.area {
		s.here, s.room = false, false
	}
}
