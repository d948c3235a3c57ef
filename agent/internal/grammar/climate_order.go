package grammar

import (
	"cmp"
	"slices"
	"time"

	"readback/devices"
	"readback/internal/words"
)

// scale has the sizes that matter in one unit of temperature.
type scale struct {
	// usual is the step of "warmer". Up to plain, "up 3" can only be a step, and none is above longest.
	usual, plain, longest float64
	// A target with no unit is sure to be in this one only between lowest and highest.
	lowest, highest float64
}

var scales = map[string]scale{
	words.Celsius:    {usual: 1, plain: 5, longest: 10, lowest: 0, highest: 39},
	words.Fahrenheit: {usual: 2, plain: 10, longest: 20, lowest: 41, highest: 212},
}

// usualBoost is the length of a boost that has none.
const usualBoost = time.Hour

// unit is the one that was said, or else the home's.
func (r *reader) unit(c *clause) string {
	if r.fahrenheit {
		return cmp.Or(c.value(roleScale), words.Fahrenheit)
	}
	return cmp.Or(c.value(roleScale), words.Celsius)
}

// stepsByDegrees is true of "turn the heat down by 2", whose number is no time of day.
func (r *reader) stepsByDegrees(c *clause) bool {
	return c.has(roleBy) && c.slots[roleValue].n <= scales[words.Celsius].plain && r.isClimate(c) && c.way() != 0
}

// way is 1 for warmer and -1 for cooler.
func (c *clause) way() float64 { return cmp.Or(c.warmth(), direction(c.act())) }

// mayBeDegrees is true of "set the bedroom to 21" where a thermostat is among what it may mean.
func (r *reader) mayBeDegrees(c *clause) bool {
	bare := c.has(roleValue) && c.has(roleTo) && !c.has(roleProp, roleHint, roleAct, roleWeak)
	recalls := c.target.isEmpty() && len(r.about) > 0
	return bare && !recalls && c.namesNoDevice() && slices.ContainsFunc(r.inReach(c), isThermostat)
}

// inReach are the devices of the clause's place, or else of the speaker's room, or else all.
func (r *reader) inReach(c *clause) []*device {
	s := search{in: r.House, phrase: c.target, area: r.area}
	if len(s.terms) > 0 || s.house || r.area == "" {
		return s.candidates()
	}
	return filter(r.devices, s.isHere)
}

func (r *reader) bareNumberChange(c *clause) (Change, *Refusal) {
	if slices.ContainsFunc(r.inReach(c), func(d *device) bool { return d.Has(d.Kind.Level()) }) {
		return Change{}, &Refusal{Reason: WhichNumber, Words: c.slots[roleValue].text}
	}
	return r.climateChange(c)
}

// climateChange reads an order for thermostats.
func (r *reader) climateChange(c *clause) (Change, *Refusal) {
	r.takeLastNumber(c)
	if word := c.foreignToClimate(); word != "" {
		return Change{}, &Refusal{Reason: Unknown, Words: word}
	}
	cl := &climate{side: c.side(), mode: c.value(roleMode), unit: r.unit(c), later: c.has(roleDelay)}
	if slices.ContainsFunc(c.target.named, isThermostat) && !c.target.common && len(c.target.places) == 0 && !c.switchesOn() {
		cl.side = "" // "Bedroom AC" is a name, whatever it is doing
	}
	ch := Change{climate: cl, For: seconds(c.slots[roleDuration].n), generic: c.value(roleVerb) == "generic"}
	var refusal *Refusal
	if c.setsCooling() {
		cl.mode = devices.HVACCool
	} else {
		refusal = c.readDegrees(cl)
	}
	if refusal == nil {
		refusal = c.readMode(&ch)
	}
	if c.has(roleBoost) && !c.has(roleValue, roleAmount, roleDuration) {
		ch.For = usualBoost
	}
	if c.has(roleDuration) && ch.For <= 0 {
		refusal = &Refusal{Reason: Timed}
	}
	return ch, refusal
}

// setsCooling tells "set the thermostat to cool" from "cool the bedroom".
func (c *clause) setsCooling() bool {
	return c.warmth() < 0 && c.has(roleWhite) && c.has(roleTo) && !c.has(roleValue, roleWeak, roleAmount)
}

// takeLastNumber reads the 72 of "thermostat 72" as its value, unless it is part of a name.
func (r *reader) takeLastNumber(c *clause) {
	items := without(slices.Clone(c.items), rolePlease, roleDuration, roleDelay)
	if len(items) == 0 || len(r.clauses) > 1 || c.has(roleValue) {
		return
	}
	last := items[len(items)-1]
	if last.role != roleNumber || slices.ContainsFunc(r.thermostats, func(d *device) bool { return slices.Contains(d.terms, last.value) }) {
		return
	}
	if c.way() != 0 || c.act() == "" {
		c.slots[roleValue] = last
		c.target.terms = slices.DeleteFunc(slices.Clone(c.target.terms), func(term string) bool { return term == last.value })
	}
}

// foreignToClimate is the first word that an order for a thermostat cannot have.
func (c *clause) foreignToClimate() string {
	for _, r := range []role{rolePercent, roleLevel, roleKelvin, roleColor, roleShade, roleDirection, rolePortions, roleFully, roleCompare, roleOnly, roleHint} {
		if c.has(r) {
			return c.slots[r].text
		}
	}
	warmth, weak := c.warmth(), direction(c.value(roleWeak))
	switch prop := c.value(roleProp); {
	case c.value(roleWant) == "not":
		return c.slots[roleWant].text
	case c.has(roleWhite) && warmth == 0:
		return c.slots[roleWhite].text
	case weak*c.way() < 0 && c.has(roleAct, roleWhite):
		return c.slots[roleWeak].text
	case c.has(roleWhite) && direction(c.value(roleAct))*warmth < 0, len(c.states) > 1:
		return cmp.Or(c.slots[roleAct].text, c.slots[roleState].text)
	case !slices.Contains([]string{"", "level", propTemperature, propTarget}, prop) && warmth == 0:
		return c.slots[roleProp].text
	}
	return ""
}

// readDegrees reads a target or a step. A number that reads two ways is declined.
func (c *clause) readDegrees(cl *climate) *Refusal {
	number, way, sizes := c.slots[roleValue], c.way(), scales[cl.unit]
	isStep := way != 0 && !c.has(roleTo)
	switch {
	case way != 0 && c.mayMeanForce():
		return &Refusal{Reason: WhichWay}
	case !c.has(roleValue):
		cl.step = way * sizes.usual
		if c.slots[roleAmount].n > usualStep || (c.has(roleBoost) && !c.has(roleAmount)) {
			cl.step *= 2
		}
	case c.has(roleAmount), c.has(roleBy) && (way == 0 || c.has(roleTo)):
		return &Refusal{Reason: Unclear}
	case isStep && (number.n <= 0 || number.n > sizes.longest), isStep && number.n > sizes.plain && !c.has(roleBy):
		return &Refusal{Reason: ByOrTo, Words: number.text}
	case isStep:
		cl.step = way * number.n
	case !c.has(roleScale) && (number.n < sizes.lowest || number.n > sizes.highest):
		return &Refusal{Reason: WhichUnit, Words: number.text}
	default:
		cl.target, cl.hasTarget = number.n, true
		if direction(c.value(roleWeak)) != 0 || c.value(roleVerb) == "step" {
			cl.way = way
		}
	}
	return nil
}

// mayMeanForce is true of "turn up the AC", by which some mean colder and others warmer.
func (c *clause) mayMeanForce() bool {
	prop := c.value(roleProp)
	if c.warmth() != 0 || c.has(roleDegree, roleTo) || prop == propTemperature || prop == propTarget {
		return false
	}
	return c.side() == devices.HVACCool || (c.has(roleForce) && c.side() == "")
}

func (c *clause) switchesOn() bool {
	return c.act() == actOn || (c.act() == actOpen && (c.value(roleVerb) == "generic" || c.value(roleIs) == "generic"))
}

// readMode reads on and off, and declines an order that asks nothing or two things that exclude each other.
func (c *clause) readMode(ch *Change) *Refusal {
	cl, act := ch.climate, c.act()
	sets := cl.hasTarget || cl.step != 0
	switch off := act == actOff || act == actStop || act == actClose; {
	case off && (sets || cl.mode == devices.HVACAuto || c.has(roleProp)):
		return &Refusal{Reason: Unclear}
	case off:
		cl.side, cl.mode, ch.act = cmp.Or(cl.mode, cl.side), devices.HVACOff, actOff
	case c.switchesOn() && cl.mode == "" && (!sets || !ch.generic): // 开到26度 only sets the target
		if cl.on = true; !sets {
			ch.act = actOn
		}
	case act != "" && direction(act) == 0 && !c.switchesOn(), !sets && cl.mode == "":
		return &Refusal{Reason: Unclear}
	case cl.mode != "":
		cl.side = ""
	}
	return nil
}
