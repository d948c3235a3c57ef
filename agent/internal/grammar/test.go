package grammar

import (
	"slices"

	"readback/agent/internal/query"
	"readback/devices"
)

// predicate reads what a clause says of its devices, or nil if it says nothing that a reading can settle.
func (c *clause) predicate() *query.Predicate {
	p := &query.Predicate{Not: c.has(roleNegate)}
	feel := c.value(roleFeel)
	number := c.has(roleValue, rolePercent, roleLevel, roleKelvin)
	onlyRuns := within(c.states, []string{actOn, actOpen})
	switch {
	case c.has(roleDoing, roleWhite, roleDirection, rolePortions, roleAmount, roleShade, roleMode), len(c.states) > 1:
		return nil
	case c.has(roleColor) && (number || !onlyRuns), number && !onlyRuns, feel != "" && (number || len(c.states) > 0):
		return nil
	case c.has(roleColor):
		p.State, p.Color = query.Colored, c.value(roleColor)
	case number:
		c.readComparison(p)
	case c.has(roleCompare):
		return nil
	case feel == "dark":
		p.State = query.Dark
	case feel != "":
		p.State = query.Bright
	case len(c.states) == 0:
		return nil
	case c.has(roleFully) && c.states[0] == actOpen:
		p.State, p.Property, p.Number = query.At, devices.Position, 100
	case c.has(roleFully) && c.states[0] == actOn:
		p.State, p.Number = query.At, 100
	default:
		p.State = c.state(c.states[0])
	}
	if c.value(roleProp) == propTilt {
		p.Property = devices.Tilt
	}
	return p
}

func (c *clause) readComparison(p *query.Predicate) {
	p.State = query.At
	if c.has(roleCompare) {
		p.State = query.State(c.value(roleCompare))
	}
	p.Number = c.slots[roleValue].n + c.slots[rolePercent].n + c.slots[roleLevel].n + c.slots[roleKelvin].n
	switch prop := devices.Property(c.value(roleProp)); {
	case c.has(roleKelvin):
		p.Property = devices.ColorTemp
	case slices.Contains([]devices.Property{devices.ColorTemp, devices.Brightness, devices.Speed, devices.Position}, prop):
		p.Property = prop
	case prop == "temperature", c.has(roleDegree):
		p.Property = devices.Measured
	}
}

// state is where an act leaves a device. An open lock is an unlocked one, though an open door is not.
func (c *clause) state(act string) query.State {
	ofLock := slices.Contains(c.target.types, "lock")
	switch {
	case ofLock && (act == actOpen || act == "disengage"):
		return query.Unlocked
	case ofLock && (act == actClose || act == "engage"):
		return query.Locked
	case act == actStop:
		return query.Off
	case act == actUp && !c.has(roleProp):
		return query.Open
	case act == actDown && !c.has(roleProp):
		return query.Closed
	}
	return query.State(act)
}

// quantifier says of how many devices the clause speaks.
func (c *clause) quantifier(p query.Predicate) query.Quantifier {
	switch {
	case c.has(roleNone):
		return query.None
	case c.has(roleAny), p.State == query.Bright:
		return query.Any
	case c.target.all, c.target.house && p.State.Rests(), p.State == query.Dark:
		return query.All
	case p.State == query.Wet, c.has(roleLeft) && p.State.Rests() == p.Not:
		return query.Any // one leak is a leak, and one lamp left on is enough
	case c.target.plural, c.mood == condition, c.has(roleAsked) && p.State.Rests():
		return query.All
	}
	return query.Whichever
}

// asksWhether is true of a clause that wants a yes or a no.
func (c *clause) asksWhether() bool {
	ask := c.value(roleAsk)
	alternatives := len(c.states) == 2 && query.State(c.states[0]).Opposite() == query.State(c.states[1])
	return ask != "list" && ask != "what" && !alternatives && (ask != "" || c.has(roleAsked) || c.predicate() != nil)
}

// dropAlternatives takes the "or" out of "on or off", which asks which of the two and joins nothing.
func dropAlternatives(items []item) []item {
	stateAt := func(i, step int) query.State {
		for ; i >= 0 && i < len(items) && items[i].is(roleIs, roleVerb, roleDone, roleAct, roleState, roleWeak); i += step {
			if items[i].is(roleAct, roleState, roleWeak) {
				return (&clause{}).state(items[i].value)
			}
		}
		return ""
	}
	for i, it := range items {
		if before := stateAt(i-1, -1); it.role == roleAnd && it.value == "or" && before != "" && before.Opposite() == stateAt(i+1, 1) {
			items[i] = item{role: roleChat, text: it.text}
		}
	}
	return items
}

var predicateRoles = append([]role{roleDoing, roleCompare, roleNegate, roleFully, roleFeel, roleProp}, valueRoles...)

// shareQuestions completes the halves of "are the doors and windows closed" and of "is everything off and locked".
func shareQuestions(clauses []*clause) {
	continues := func(i int) bool {
		c := clauses[i]
		return c.mood == question && clauses[i-1].mood == question && c.join != roleEnd
	}
	for _, c := range clauses {
		if c.mood == question {
			c.settleStates()
		}
	}
	take := func(c, from *clause) {
		c.states, c.sharesState = from.states, true
		c.inherit(from, append([]role{roleIs, roleVerb}, predicateRoles...)...)
	}
	bare := func(c *clause) bool { return len(c.states) == 0 && !c.has(predicateRoles...) }
	for i := len(clauses) - 1; i > 0; i-- {
		if c, last := clauses[i], clauses[i-1]; continues(i) && !c.asksItself && bare(last) && !bare(c) {
			take(last, c)
			last.spared = slices.Concat(last.spared, c.except, c.spared)
		}
	}
	for i := 1; i < len(clauses); i++ {
		c, last := clauses[i], clauses[i-1]
		switch {
		case !continues(i) || c.asksItself:
		case c.target.isEmpty() && !c.target.it:
			c.target, c.borrowed, c.sharesTarget = last.target, last.borrowed, true
			last.except = slices.Concat(last.except, c.except)
			c.except = last.except
			c.inherit(last, roleAny, roleNone, roleLeft)
		case last.sharesState || bare(c):
			if bare(c) {
				take(c, last)
			}
			c.target.all = c.target.all || (last.target.all && !c.has(roleArticle))
			c.target.plural = c.target.plural || (last.target.plural && len(c.target.types) == 0)
			c.inherit(last, roleNone, roleLeft)
			if !c.has(roleArticle) && !c.target.all {
				c.inherit(last, roleAny)
			}
		}
	}
}

// settleStates finds a question's state among the words that would be less than that in an order.
func (c *clause) settleStates() {
	weak := c.value(roleWeak)
	preposition := weak == actOn && (c.has(roleProp, roleCheck) || (c.value(roleAsk) == "what" && !c.has(roleIs)))
	switch {
	case len(c.states) > 0:
	case c.has(roleOnly): // "are there lights that are on"
		c.states = []string{c.value(roleOnly)}
		delete(c.slots, roleOnly)
	case weak != "" && weak != actToggle && !preposition: // "are the blinds down", "is anything on upstairs"
		c.states = []string{weak}
	}
}

// joinQuestion makes one query of a question's parts, so that half of it is never answered as the whole.
func joinQuestion(whole *Step, part Step, last, c *clause) *Refusal {
	test := part.Query.Tests[0]
	oneList := last.sharesState || c.sharesState
	or := c.or
	switch {
	case test.Of == query.None:
		or = false // "no doors or windows" is neither
	case oneList && last.has(roleAny) && c.has(roleAny):
		or = true // "any doors and windows" is either
	}
	// "Any lamp on and red" is about each lamp, which tests of the whole group cannot say.
	aboutEach := c.sharesTarget && len(test.Devices) > 1 && c.or == (test.Of == query.All)
	mixed := len(whole.Query.Tests) > 1 && whole.Query.Or != or && c.join != roleComma && last.join != roleComma
	mixed = mixed || (or && (part.needsAll() || (last.target.house && whole.needsAll())))
	if mixed || (aboutEach && !slices.Contains(c.target.types, "device")) || (c.sharesTarget && last.sharesState) {
		return &Refusal{Reason: Unclear}
	}
	whole.Query.Tests, whole.Query.Or = append(whole.Query.Tests, part.Query.Tests...), or
	whole.Reach, whole.Unchecked = whole.Reach.and(part.Reach), append(whole.Unchecked, part.Unchecked...)
	for _, d := range part.Devices {
		if !slices.ContainsFunc(whole.Devices, func(other devices.Device) bool { return other.ID == d.ID }) {
			whole.Devices = append(whole.Devices, d)
		}
	}
	whole.LeftOut = append(whole.LeftOut, part.LeftOut...)
	return nil
}
