package grammar

import "slices"

// link lets clauses share what is said only once: "turn the hall and porch lights off".
func link(clauses []*clause) {
	spreadMoods(clauses)
	for start := 0; start < len(clauses); {
		end := start + 1
		for end < len(clauses) && sharesVerb(clauses[end-1], clauses[end]) {
			end++
		}
		shareWords(clauses[start:end])
		shareSlots(clauses[start:end])
		start = end
	}
	// In "turn off the lights and close the blinds except in the hall", the hall is spared both.
	for i := len(clauses) - 1; i > 0; i-- {
		if last, c := clauses[i-1], clauses[i]; c.join == roleAnd && last.mood == order && (last.target.all || last.target.plural) {
			last.spared = slices.Concat(c.except, c.spared)
		}
	}
}

// spreadMoods keeps the second half of a question or a condition from being taken for an order.
func spreadMoods(clauses []*clause) {
	for i := 1; i < len(clauses); i++ {
		last, c := clauses[i-1], clauses[i]
		ownOrder := c.has(rolePlease, roleObject, roleWant)
		switch {
		case c.join == roleEnd || c.join == roleThen || c.mood == condition || c.mood == question:
		case last.mood == question && last.has(roleAsk) && !ownOrder && (c.join == roleAnd || !c.has(roleVerb)),
			last.mood == question && last.has(roleCheck) && !ownOrder && !c.has(roleVerb):
			c.mood = question
			c.inherit(last, roleAsk, roleCheck)
		case last.mood == question && last.has(roleAsk) && !ownOrder:
			c.guess = true // "did you open the garage, unlock the door" may all be asking
		case last.mood == condition && c.join == roleAnd && !c.has(roleVerb, roleObject):
			c.mood = condition
		case last.has(roleWant) && c.mood == remark && c.join == roleAnd && !c.has(roleFeel) && (last.value(roleWant) == "sure" || !c.has(roleIs)):
			c.inherit(last, roleWant)
			c.mood = c.ownMood()
		case last.has(roleWant) && c.mood == fragment:
			c.inherit(last, roleWant)
		}
	}
	for i := len(clauses) - 2; i >= 0; i-- {
		c, next := clauses[i], clauses[i+1]
		if next.has(roleAsked) && next.join != roleEnd && c.mood != condition && !c.has(rolePlease, roleObject, roleWant) {
			c.mood = question
			c.inherit(next, roleAsked)
		}
	}
}

func (c *clause) inherit(from *clause, roles ...role) {
	for _, r := range roles {
		if it, ok := from.slots[r]; ok && !c.has(r) {
			c.slots[r] = it
		}
	}
}

func sharesVerb(last, c *clause) bool {
	switch {
	case c.join != roleAnd && c.join != roleComma:
		return false
	case last.mood == fragment && !last.has(roleVerb):
		return c.mood != condition
	case last.mood == question || c.mood == question:
		return last.mood == c.mood
	case last.mood == fragment:
		return c.mood == fragment || c.mood == order
	}
	return last.mood == order && (c.mood == fragment || c.mood == order) && !c.has(roleVerb, roleObject)
}

// shareWords offers each target the noun or the place that only its neighbour has.
func shareWords(group []*clause) {
	for i, c := range group {
		for _, other := range group[:i] {
			c.borrow(other.target, other.target.placeLast, !other.target.placeLast)
		}
		for _, other := range slices.Backward(group[i+1:]) {
			c.borrow(other.target, !other.target.placeLast, other.target.placeLast)
		}
		if i == 0 {
			continue
		}
		last := group[i-1]
		if len(c.borrowed.types) == 0 {
			c.borrow(last.target, true, false)
		}
		if c.mood == fragment || last.mood == fragment {
			c.spared = slices.Concat(last.except, last.spared)
			c.target.all = c.target.all || (last.target.all && !last.target.hasPlace() && c.target.plural && !c.has(roleArticle))
		}
		// "The light, the office light" may be one light or two.
		if c.join == roleComma && c.mood == fragment && !last.target.hasPlace() && len(last.target.named) == 0 &&
			(len(c.target.types) == 0 || slices.Equal(c.target.types, last.target.types)) && c.unclear == "" {
			c.unclear = spell(c.target.said)
		}
	}
}

func (c *clause) borrow(from phrase, noun, place bool) {
	if noun && len(from.types) > 0 && len(c.target.types) == 0 && c.target.hasPlace() {
		c.borrowed.types = from.types
	}
	if place && len(from.terms) > 0 && !c.target.hasPlace() && len(c.target.types) > 0 && !c.target.all {
		c.borrowed.terms = from.terms
	}
}

var (
	actRoles    = []role{roleVerb, roleAct, roleWeak, roleState, roleHint, roleProp, roleFully, roleAmount, roleVague, roleDone, roleBoost, roleForce}
	detailRoles = append([]role{roleTo, roleBy, roleDegree, roleScale, roleShade, roleProp, roleAmount, roleFully}, valueRoles...)
)

// shareSlots gives each fragment the order that stands before it, or else the one after it.
func shareSlots(group []*clause) {
	for i := 1; i < len(group); i++ {
		last, c := group[i-1], group[i]
		c.guess = c.guess || last.guess
		switch {
		case last.mood != order:
			c.inherit(last, roleVerb, roleProp)
		case c.mood == fragment && (!c.has(roleWant) || c.value(roleWant) == last.value(roleWant)):
			c.mood = order
			c.inherit(last, slices.Concat(actRoles, detailRoles)...)
		case !c.has(roleAct, roleWeak, roleState):
			c.inherit(last, actRoles...)
			// "Dim the hall and porch lights to 30%" has one value for both.
			sameThing := len(last.target.types) == 0 || slices.Equal(last.target.types, c.target.types)
			for j := i - 1; j >= 0 && sameThing && !group[j].has(valueRoles...); j-- {
				group[j].inherit(c, detailRoles...)
			}
		}
	}
	for i := len(group) - 2; i >= 0; i-- {
		c, next := group[i], group[i+1]
		if c.mood == fragment && next.mood != fragment {
			c.mood, c.guess = next.mood, c.guess || next.guess
			c.inherit(next, slices.Concat(actRoles, detailRoles, []role{roleAsk, roleAsked, roleFeel})...)
		}
	}
	// A time is said once, at either end, for all who share the act.
	for _, c := range group {
		for _, other := range []*clause{group[len(group)-1], group[0]} {
			if c.mood != order || c.act() != other.act() {
				continue
			}
			if c.inherit(other, roleDuration); !c.has(roleNow) {
				c.inherit(other, roleDelay)
			}
		}
	}
}
