package grammar

import (
	"cmp"
	"maps"
	"slices"

	"readback/agent/internal/query"
)

// lastHour is the highest number that "at" may make a time of day.
const lastHour = 24

// reader plans one sentence.
type reader struct {
	*House
	text, area string
	memory     Memory
	// answers has the devices that the person chose, by clause.
	answers map[int][]string

	clauses []*clause
	// at is the clause in hand, and about are the devices of the one before it.
	at    int
	about []*device
	// recalled is true while about still comes from an earlier sentence.
	recalled bool
	// when is the time of day that was taken out of the sentence.
	when times
	// follows is true if the sentence took its verb from the one before.
	follows bool
}

func (r *reader) read(items []item) Plan {
	courtesies := []role{rolePlease, roleWant, roleObject, roleComma, roleEnd}
	switch {
	case has(items, roleEmergency) && only(items, append(courtesies, roleEmergency)...):
		return Plan{EmergencyStop: true}
	case has(items, roleUndo) && only(items, append(courtesies, roleUndo, roleIt)...):
		return Plan{Undo: true}
	}
	steps, refusal := r.steps(items)
	if refusal == nil {
		last := r.clauses[len(r.clauses)-1]
		if len(last.target.types) == 0 {
			last.target.types = sharedType(r.about)
		}
		return Plan{Steps: steps, Memory: Memory{about: idsOf(r.about), last: last}}
	}
	if r.lacks(r.area) && slices.Contains([]Reason{Choose, Missing, NoTarget}, refusal.Reason) {
		refusal.UnknownArea = r.area
	}
	plan := Plan{Refusal: refusal} // "it" no longer means anything certain
	if refusal.Reason == Choose {
		plan.Memory = r.memory
		plan.Memory.open = &openQuestion{text: r.text, area: r.area, answers: r.answers, clause: r.at}
		for _, d := range refusal.Devices {
			plan.Memory.open.choices = append(plan.Memory.open.choices, d.ID)
		}
	}
	return plan
}

func (r *reader) steps(items []item) ([]Step, *Refusal) {
	for _, it := range items {
		if it.is(roleBlock, roleNo) {
			return nil, &Refusal{Reason: cmp.Or(Reason(it.value), Negated), Words: it.text}
		}
	}
	spans, refusal := split(dropAlternatives(items))
	if refusal != nil {
		return nil, refusal
	}
	for _, s := range spans {
		c := readClause(s)
		if hour := c.slots[roleValue]; c.has(roleClock) && hour.n <= lastHour && !r.stepsByDegrees(c) {
			return nil, &Refusal{Reason: Timed, Words: hour.text}
		}
		if c.has(roleNow) && c.value(roleDelay) == atMark && c.items[0].role != roleNow {
			return nil, &Refusal{Reason: Timed} // "turn it off now at nine"
		}
		r.clauses = append(r.clauses, c)
	}
	if len(r.clauses) == 0 {
		return nil, &Refusal{Reason: Unclear}
	}
	r.followUp()
	link(r.clauses)
	r.heedRemarks()
	shareQuestions(r.clauses)
	if refusal := checkMoods(r.clauses); refusal != nil {
		return nil, refusal
	}
	r.about, r.recalled = r.byID(r.memory.about), true
	steps, refusal := r.sequence()
	if refusal == nil {
		refusal = findConflict(steps)
	}
	if refusal == nil && len(steps) == 0 {
		refusal = &Refusal{Reason: Unclear}
	}
	return steps, refusal
}

// checkMoods declines an "or" or a "not" outside a question.
func checkMoods(clauses []*clause) *Refusal {
	for i, c := range clauses {
		switch {
		case c.or && (i == 0 || c.mood != question || clauses[i-1].mood != question):
			return &Refusal{Reason: Unclear}
		case c.has(roleNegate, roleNone, roleLeft) && (c.mood != question || !c.has(roleAsk, roleCheck, roleAsked)):
			return &Refusal{Reason: Negated, Words: c.slots[roleNegate].text + c.slots[roleNone].text + c.slots[roleLeft].text}
		}
	}
	return nil
}

// followUp completes "and the bedroom" from the sentence before.
func (r *reader) followUp() {
	c, last := r.clauses[0], r.memory.last
	bare := !slices.ContainsFunc(r.clauses, func(c *clause) bool { return c.mood != fragment || c.has(roleVerb) })
	if last == nil || !bare || (c.join != roleAnd && !c.has(roleAgain)) || c.target.isEmpty() || last.has(roleDelay) {
		return
	}
	c.mood, c.states, r.follows = last.mood, last.states, true
	c.guess = true // the verb was not said of this device
	c.inherit(last, slices.Collect(maps.Keys(last.slots))...)
	c.borrow(last.target, true, true)
}

// heedRemarks turns "it's too dark" into an order and "the door is open" into a question, if nothing
// else is asked. Otherwise a remark only says what the next clause is about.
func (r *reader) heedRemarks() {
	for _, c := range r.clauses {
		if c.mood == fragment && c.has(roleWant) && c.value(roleWant) != "get" && !c.has(roleVerb) && c.alone && slices.Equal(c.target.types, []string{"light"}) && !c.has(roleProp, roleAmount) {
			c.mood, c.guess, c.slots[roleAct] = order, true, item{role: roleAct, value: actOn} // "I need some light"
		}
	}
	if slices.ContainsFunc(r.clauses, func(c *clause) bool { return c.mood != remark }) {
		return
	}
	for i, c := range r.clauses {
		feel := c.value(roleFeel)
		if i > 0 && feel != "" && feel == r.clauses[i-1].value(roleFeel) && c.target.isEmpty() {
			continue // "it's dark, I can't see" asks once
		}
		if c.mood = question; (feel != "dark" && feel != "glare") || c.has(roleState, roleAct) || c.has(valueRoles...) {
			continue
		}
		c.mood, c.guess = order, true
		delete(c.slots, roleAmount)
		c.slots[roleHint] = item{role: roleHint, value: "light"}
		if c.slots[roleAct] = (item{role: roleAct, value: actDown}); feel == "dark" {
			c.slots[roleAct] = item{role: roleAct, value: actLighten}
		}
	}
}

// sequence resolves the clauses in order. A condition governs the orders after it in its sentence,
// or else the one order before it.
func (r *reader) sequence() (steps []Step, refusal *Refusal) {
	var tests []query.Test
	governs, first := false, 0
	closeSentence := func() *Refusal {
		if len(tests) > 0 && !governs {
			if len(steps)-first != 1 || steps[first].Change == nil {
				return &Refusal{Reason: Unclear}
			}
			steps[first].If = tests
		}
		tests, governs, first = nil, false, len(steps)
		return nil
	}
	for i, c := range r.clauses {
		if r.at = i; c.join == roleEnd || (c.mood == condition && governs) {
			if refusal = closeSentence(); refusal != nil {
				return nil, refusal
			}
		}
		var step Step
		switch c.mood {
		case fragment:
			refusal = r.explainFragment(c)
		case remark:
			// A bare "garage open" beside an order may be an order too.
			if _, refusal = r.question(c); !c.has(roleFeel) && (len(c.states) == 0 || !c.has(roleIs)) {
				refusal = &Refusal{Reason: Unclear}
			}
		case order:
			step, refusal = r.order(c)
			step.If, governs = tests, len(tests) > 0
			step.Then = c.join == roleThen && len(steps) > 0
			// In "A if B, and C", nobody can tell which of the two orders depends on B.
			if governs && len(steps) > first && len(steps[len(steps)-1].If) == 0 && c.join == roleAnd {
				refusal = &Refusal{Reason: Unclear}
			}
		default:
			step, refusal = r.question(c)
		}
		switch {
		case refusal != nil:
			return nil, refusal
		case c.mood == condition:
			tests = append(slices.Clip(tests), step.Query.Tests...)
		case r.continuesQuestion(steps, step):
			if refusal = joinQuestion(&steps[len(steps)-1], step, r.clauses[i-1], c); refusal != nil {
				return nil, refusal
			}
		case c.mood != remark:
			steps = append(steps, step)
		}
	}
	return steps, cmp.Or(closeSentence(), checkDelays(steps))
}

// continuesQuestion reports whether a step is the next part of a yes-or-no question.
func (r *reader) continuesQuestion(steps []Step, step Step) bool {
	if len(steps) == 0 || r.clauses[r.at].join == roleEnd || r.clauses[r.at].mood != question || r.clauses[r.at-1].mood != question {
		return false
	}
	last := steps[len(steps)-1]
	return last.Query != nil && step.Query != nil && !last.Lists && !step.Lists
}

func (r *reader) explainFragment(c *clause) *Refusal {
	switch {
	case len(c.unknown) > 0 || c.unclear != "":
		return c.refuseWords()
	case c.target.isEmpty(), len(c.target.said) == 0:
		return &Refusal{Reason: Unclear}
	}
	return &Refusal{Reason: NoAction, Words: spell(c.target.said)}
}

// checkDelays declines a delay that may or may not be meant for the other orders too.
func checkDelays(steps []Step) *Refusal {
	delayed := slices.IndexFunc(steps, func(s Step) bool { return s.Delay > 0 })
	if delayed < 0 {
		return nil
	}
	for i, s := range steps {
		// "Start the fan and stop it in an hour" is plain enough.
		sameDevices := len(s.Devices) == len(steps[delayed].Devices) && s.Devices[0].ID == steps[delayed].Devices[0].ID
		switch {
		case s.Change == nil && i < delayed:
		case s.Delay == 0 && (i > delayed || (!sameDevices && !steps[delayed].Then)),
			s.Delay > 0 && (s.Delay != steps[delayed].Delay || s.At != steps[delayed].At || s.Only != nil || len(s.If) > 0 || (s.Then && i > delayed)),
			s.Delay > 0 && slices.ContainsFunc(s.Devices, s.Change.NeedsReading):
			return &Refusal{Reason: Timed}
		}
	}
	return nil
}
