package grammar

import (
	"slices"
	"unicode"

	"readback/agent/internal/query"
	"readback/devices"
)

// proposal holds a model's goals to the words of the sentence, clause by clause.
//
// A goal that the words contradict, or an order that no goal serves, declines the sentence.
// A goal that they only fail to bear out makes it unsure: the person is asked first.
type proposal struct {
	*Outline
	goals []Goal
	used  []bool

	steps  []Step
	unsure bool
	// choices are the devices among which the person must choose, for the step at open.
	choices []devices.Device
	open    int
	// tests are the conditions of the sentence.
	tests []query.Test
}

// Plan turns a model's goals into steps. Each goal's verb must be one of its target's Verbs.
func (o *Outline) Plan(goals []Goal) Plan {
	goals = o.withoutConditionChecks(goals)
	p := &proposal{Outline: o, goals: goals, used: make([]bool, len(goals))}
	plan := Plan{Language: o.Language, Proposed: true}
	if plan.Refusal = p.read(); plan.Refusal != nil {
		plan.Refusal.Asked = o.Asks
		return plan
	}
	plan.Steps, plan.Memory = p.steps, memoryOf(p.steps)
	moves := slices.ContainsFunc(p.steps, func(s Step) bool { return s.Change != nil })
	switch unsure := p.unsure || o.Hedged || o.foreign; {
	case p.choices != nil && unsure:
		return Plan{Language: o.Language, Refusal: &Refusal{Reason: Unclear}}
	case p.choices != nil:
		plan.Refusal = &Refusal{Reason: Choose, Devices: p.choices}
		plan.Memory.open = &openQuestion{proposed: p.steps, clause: p.open, choices: deviceIDs(p.choices)}
	case moves && unsure:
		plan.Refusal = &Refusal{Reason: Unsure}
		plan.Memory.open = &openQuestion{proposed: p.steps}
	}
	return plan
}

// withoutConditionChecks drops the readings that a model adds to an order with an "if".
// The condition is the grammar's to test, and its devices are not on the menu, so the model checks some other.
func (o *Outline) withoutConditionChecks(goals []Goal) []Goal {
	changes := slices.DeleteFunc(slices.Clone(goals), func(g Goal) bool {
		_, reads := g.reads()
		return reads
	})
	if o.hasMood(condition) && len(changes) > 0 {
		return changes
	}
	return goals
}

// memoryOf lets "it" mean the last step's devices.
func memoryOf(steps []Step) Memory {
	return Memory{about: deviceIDs(steps[len(steps)-1].Devices), last: &clause{mood: remark}}
}

func (p *proposal) read() *Refusal {
	p.about, p.recalled = p.byID(p.memory.about), true
	for p.at = range p.clauses {
		if refusal := p.serve(p.clauses[p.at]); refusal != nil {
			return refusal
		}
	}
	moves := slices.ContainsFunc(p.steps, func(s Step) bool { return s.Change != nil })
	if len(p.steps) == 0 || slices.Contains(p.used, false) || (!moves && !p.Asks && !Looks(p.text)) {
		return &Refusal{Reason: Unclear}
	}
	if len(p.tests) > 0 && len(p.steps) > 1 { // nobody can tell which of the orders depends on it
		return &Refusal{Reason: Unclear}
	}
	p.steps[0].If = p.tests
	return findConflict(p.steps)
}

// serve makes the steps of one clause.
func (p *proposal) serve(c *clause) *Refusal {
	switch {
	case c.mood == condition:
		step, refusal := p.question(c)
		if refusal == nil {
			p.tests = append(p.tests, step.Query.Tests...)
		}
		return refusal
	case c.mood == order && !p.Asks:
		return p.serveOrder(c)
	}
	served := false
	for i, g := range p.goals {
		if p.used[i] || !p.isFor(g, p.at) || p.isForLaterOrder(g) {
			continue
		}
		p.used[i], served = true, true
		refusal := p.serveGoal(c, g)
		if refusal != nil {
			return refusal
		}
	}
	switch leftOut := !served && !c.namesNoDevice() && c.mood != remark; {
	case leftOut && p.Asks: // half a question is not answered as the whole
		return &Refusal{Reason: Unanswerable}
	case leftOut, !served && len(c.unknown) > 0 && c.join != roleComma && p.at > 0:
		p.unsure = true
	}
	return nil
}

func (p *proposal) isFor(g Goal, clause int) bool {
	return slices.Contains(p.Targets[g.Target].clauses, clause)
}

func (p *proposal) isForLaterOrder(g Goal) bool {
	return !p.Asks && slices.ContainsFunc(p.Targets[g.Target].clauses, func(at int) bool { return at > p.at && p.clauses[at].mood == order })
}

// serveOrder is for a clause whose known words say what to do. The model must say the same.
func (p *proposal) serveOrder(c *clause) *Refusal {
	said, refusal := p.changeOf(c.plainly())
	if refusal != nil {
		return refusal
	}
	var targets []int
	for i, g := range p.goals {
		if _, reads := g.reads(); reads || !p.isFor(g, p.at) {
			continue
		}
		able := filter(p.Targets[g.Target].list, func(d *device) bool { return said.check(d.Device) == nil })
		if len(able) == 0 {
			continue
		}
		fits, central := agreement(able[0].Device, said, p.changeFor(g))
		if p.used[i] = p.used[i] || fits; fits && central {
			targets = addOnce(targets, g.Target)
		}
	}
	if len(targets) != 1 {
		return p.unserved(c, said)
	}
	return p.addOrder(c, said, p.Targets[targets[0]])
}

// unserved gives the grammar's own reason, if the house cannot take the order.
func (p *proposal) unserved(c *clause, said Change) *Refusal {
	if _, refusal := p.aim(c.plainly(), said); refusal != nil && (refusal.Reason == Missing || refusal.Reason == Unable) {
		return refusal
	}
	return &Refusal{Reason: Unclear}
}

// serveGoal is for a clause that leaves the verb to the model.
func (p *proposal) serveGoal(c *clause, g Goal) *Refusal {
	t := p.Targets[g.Target]
	if state, reads := g.reads(); reads {
		return p.addQuestion(c, state, t)
	}
	change := p.changeFor(g)
	change.For = seconds(c.slots[roleDuration].n)
	p.unsure = p.unsure || !p.takesOnTrust(c, change, t)
	return p.addOrder(c, change, t)
}

// takesOnTrust reports whether a change that no known word asks for is made without asking first.
// A small model often finds an order where there is none, so it gets only what is plain to see and harmless.
func (p *proposal) takesOnTrust(c *clause, change Change, t Target) bool {
	if slices.ContainsFunc(t.list, (*device).delicate) || !slices.ContainsFunc(t.list, func(d *device) bool { return p.alters(change, d) }) {
		return false
	}
	if c.has(roleFeel) {
		return change.act == actOn
	}
	other := func(d *device) bool { return !d.is("light") && !d.is("fan") }
	return c.mood == fragment && !c.hasSubject() && !c.namesNoDevice() && !slices.ContainsFunc(t.list, other)
}

// alters is false of a change that is already so, which people seldom ask for.
func (p *proposal) alters(change Change, d *device) bool {
	state := p.known[d.ID].State
	req, err := change.Request(d.Device, state)
	if err != nil {
		return false
	}
	target, _ := d.Target(req.Set) // Request has validated it
	return req.Action != "" || !d.Matches(target, state)
}

// addOrder takes the devices that the words mean, if the model chose those. Any others are only its guess.
func (p *proposal) addOrder(c *clause, change Change, t Target) *Refusal {
	step, refusal := p.aim(c.plainly(), change)
	p.unsure = p.unsure || c.hasStranger() || (c.unclear != "" && !c.harmless)
	switch {
	case refusal == nil && t.covers(p.byID(deviceIDs(step.Devices))):
		// A word that nobody knows may be the one that matters.
		p.unsure = p.unsure || (p.hasUnknown() && slices.ContainsFunc(t.list, (*device).delicate) && !change.Secures())
	case refusal != nil && refusal.Reason == Choose && len(t.list) > 1:
		if p.choices != nil {
			return &Refusal{Reason: Unclear}
		}
		step, p.choices, p.open = Step{Change: &change}, refusal.Devices, len(p.steps)
		step.Devices = refusal.Devices
	case refusal != nil && !slices.Contains([]Reason{Choose, NoTarget, Missing, Unable}, refusal.Reason):
		return refusal
	default:
		able := filter(t.list, func(d *device) bool { return change.check(d.Device) == nil && (len(t.list) == 1 || !d.aloof()) })
		if len(able) == 0 || len(c.except)+len(c.spared) > 0 || c.has(roleOnly) {
			return &Refusal{Reason: Unclear}
		}
		step = Step{Change: &change, Devices: plain(able), Group: len(able) > 1}
		p.unsure = p.unsure || c.mood == order || !c.has(roleFeel) || (len(c.target.terms) == 0 && p.area == "")
		p.about, p.recalled = able, false
	}
	step.Then = c.join == roleThen && len(p.steps) > 0
	p.steps = append(p.steps, step)
	return nil
}

func (p *proposal) hasUnknown() bool {
	return slices.ContainsFunc(p.clauses, func(c *clause) bool { return len(c.unknown) > 0 })
}

// addQuestion gives a yes or a no only if the words and the model ask the same, and no unknown word can change that.
func (p *proposal) addQuestion(c *clause, state query.State, t Target) *Refusal {
	step, refusal := p.question(c.plainly())
	switch {
	case c.hasStranger() && len(c.target.terms) == 0 && !c.namesNoDevice(): // "the conservatory light"
		return c.refuseWords()
	case refusal != nil && !c.namesNoDevice():
		return refusal
	case refusal != nil || !t.covers(p.byID(deviceIDs(step.Devices))):
		step = Step{Devices: plain(t.list), Group: len(t.list) > 1}
	case step.Query == nil || step.Query.Tests[0].State == "" || len(c.unknown) == 0:
	case c.hasStranger() || step.Query.Tests[0].State != state:
		step.Query = nil
	}
	if len(p.clauses) > 1 {
		step.Query = nil // the parts are told one by one, since their "and" and "or" are not understood
	}
	p.steps = append(p.steps, step)
	return nil
}

// hasStranger reports whether an unknown word may name a room or a thing that the house lacks, or change the clause's meaning.
func (c *clause) hasStranger() bool {
	isKnownNoun := func(it item) bool { return it.isNoun() && it.role != roleUnknown }
	firstNoun := slices.IndexFunc(c.items, isKnownNoun)
	for from := 0; from < len(c.items); from++ {
		if c.items[from].role != roleUnknown {
			continue
		}
		to := from + 1
		for to < len(c.items) && c.items[to].role == roleUnknown && !c.items[to-1].apart {
			to++
		}
		switch {
		case to < len(c.items) && isKnownNoun(c.items[to]) && !c.items[to-1].apart: // "conservatory lights"
			if from > 0 || !c.opensWithVerb(c.items[:to]) {
				return true
			}
		case c.items[from].indefinite: // "a notch"
		case from > 0 && c.items[from-1].apart, c.mood == order && firstNoun < 0: // "in the conservatory"
			return true
		case firstNoun >= 0 && from > firstNoun && (c.mood == question || len(c.target.terms) == 0): // "locked usually"
			return true
		}
		from = to - 1
	}
	return false
}

// hasSubject is true of "I love the lamp", which tells and does not order.
func (c *clause) hasSubject() bool {
	const subjects = "i im ive we he she they you someone somebody 我 他 她"
	return !c.has(rolePlease, roleWant) && slices.ContainsFunc(c.unknown, func(word string) bool { return among(word, subjects) })
}

// opensWithVerb is true of the "douse" in "douse porch light".
func (c *clause) opensWithVerb(unknown []item) bool {
	oneWord := len(unknown) == 1 || (len(unknown) == 2 && unicode.Is(unicode.Han, firstRune(unknown[0].text)))
	return c.mood == fragment && !c.has(roleVerb) && oneWord && len(c.target.terms) > 0
}
