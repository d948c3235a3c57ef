package grammar

import (
	"cmp"
	"slices"

	"readback/agent/internal/query"
	"readback/devices"
)

// question resolves a question, a condition or a remark. None of them moves anything.
func (r *reader) question(c *clause) (Step, *Refusal) {
	if refusal := c.checkQuestion(); refusal != nil {
		return Step{}, refusal
	}
	p, asks := cmp.Or(c.modePredicate(), c.predicate()), c.value(roleAsk)
	s := r.searchFor(c, p)
	prop := r.askedProperty(c, p)
	f, refusal := r.findProperty(c, s, p, prop)
	if refusal != nil {
		return Step{}, refusal
	}
	if p == nil && c.asksWhether() {
		p = c.presence(f.devices)
	}
	step := Step{Group: f.group, Lists: asks == "list" || asks == "what", Prop: prop}
	if c.mood == question && p != nil && slices.Contains(s.types, "device") {
		// The main valve being open is not what "is anything on" asks about.
		supplies := func(d *device) bool { return d.Essential && d.Kind == devices.Valve }
		if others := filter(f.devices, func(d *device) bool { return !supplies(d) }); len(others) > 0 {
			f.devices, step.LeftOut = others, plain(filter(f.devices, supplies))
		}
	}
	applies := p != nil && !slices.ContainsFunc(f.devices, func(d *device) bool { return !p.Applies(d.Device) })
	several := len(f.devices) > 1 && !c.has(roleFeel, roleAny) && !s.all && !s.plural
	switch {
	case c.mood == condition && !applies:
		return Step{}, &Refusal{Reason: Unable, Devices: plain(f.devices)}
	case c.mood == condition && several:
		return Step{}, &Refusal{Reason: Choose, Devices: plain(f.devices)}
	case p == nil, step.Lists && (!applies || !f.group):
	default:
		step.Query = &query.Query{Tests: []query.Test{{Devices: idsOf(f.devices), Of: c.quantifier(*p), Predicate: *p}}}
	}
	step.Devices, step.Reach = plain(f.devices), c.reach(f)
	if step.Query != nil {
		r.addOpenings(c, &step)
		step.Unchecked = r.onlyLocked(c, s, step)
	}
	r.passDoubt(c, s, f)
	return step, nil
}

// checkQuestion accounts for every word, as for an order.
func (c *clause) checkQuestion() *Refusal {
	c.settleStates()
	ordered := len(c.items) > 0 && c.items[0].role == roleVerb && c.value(roleAsk) == "any" && !c.has(roleAsked)
	switch {
	case len(c.unknown) > 0, c.unclear != "" && (c.mood != question || !c.harmless):
		return c.refuseWords()
	case c.has(roleDuration, roleDelay):
		return &Refusal{Reason: Timed, Words: c.slots[roleDuration].text + c.slots[roleDelay].text}
	case c.has(roleOnly), ordered, c.countsDevices():
		return &Refusal{Reason: Unclear}
	case c.mood == condition && (c.predicate() == nil || !c.has(roleIs, roleState, roleFeel, roleCompare)):
		return &Refusal{Reason: Unclear}
	}
	return nil
}

// countsDevices is true of "more than two lights" and "half the lights", whose figure is no level.
func (c *clause) countsDevices() bool {
	at := slices.IndexFunc(c.items, item.isValue)
	return at >= 0 && slices.ContainsFunc(c.items[at:], func(it item) bool {
		return it.role == roleThing || (it.role == roleName && len(it.name.types) > 0)
	})
}

func (r *reader) searchFor(c *clause, p *query.Predicate) search {
	asks := c.value(roleAsk)
	s := search{in: r.House, phrase: c.target, area: r.area, reads: true, usual: "device"}
	s.anywhere = asks == "list" || c.has(roleAny, roleNone) || (asks == "what" && p != nil)
	s.all = s.all || (c.has(roleAny, roleNone) && len(s.types) > 0)
	s.able = func(*device) bool { return true }
	s.it = s.it && (!s.hasPlace() || !c.has(roleProp)) // "how warm is it in the bedroom"
	if c.has(roleFeel) || c.value(roleProp) == "brightness" || c.value(roleProp) == "color" {
		s.usual = "light"
	}
	if s.isEmpty() && !s.it && p != nil && asks != "" && asks != "whether" && c.mood != condition {
		s.types, s.anywhere = []string{"device"}, true // "what is on?"
	}
	if s.isEmpty() && !s.it && c.value(roleProp) == "state" && len(r.about) == 0 {
		s.types, s.all = []string{"device"}, true
	}
	return s
}

// presence is what "is there a leak" asks of its sensors. Of anything else, it is what no reading can settle.
func (c *clause) presence(list []*device) *query.Predicate {
	detects := func(d *device) bool {
		named := slices.ContainsFunc(c.target.terms, func(term string) bool { return !slices.Contains(d.area.terms, term) })
		return d.Kind == devices.Sensor && named && !query.IsContact(d.Device)
	}
	bare := len(c.states) == 0 && !c.has(predicateRoles...) && len(c.target.types) == 0
	if !bare || slices.ContainsFunc(list, func(d *device) bool { return !detects(d) }) {
		return &query.Predicate{}
	}
	if !c.has(roleNone) {
		c.slots[roleAny] = item{role: roleAny}
	}
	return &query.Predicate{State: query.On}
}

// passDoubt keeps a misspelt or partial name in a question or a condition from steering an order for a delicate device.
func (r *reader) passDoubt(c *clause, s search, f found) {
	partial := !s.isEmpty() && !s.all && !s.plural && slices.ContainsFunc(f.devices, func(d *device) bool {
		return d.delicate() && !s.namesFully(d) && !s.locates(d) && r.answers[r.at] == nil
	})
	for _, later := range r.clauses[r.at+1:] {
		later.guess = later.guess || c.guess || (partial && !later.target.hasPlace())
	}
}

// findAsked looks first for a sensor of the property, then for devices that can be in the state, then for any.
func (r *reader) findAsked(c *clause, s search, p *query.Predicate) (found, *Refusal) {
	if s.isEmpty() && c.has(roleFeel) && (r.recalled || len(r.about) == 0) {
		return r.findLightsMeant(c, s)
	}
	if prop := c.value(roleProp); prop != "" && prop != "state" && prop != "level" && !s.it && (len(s.named) == 0 || len(s.places) > 0 || s.common) {
		sensors := s
		sensors.terms, sensors.usual = addOnce(s.terms, prop), "sensor"
		sensors.able = func(d *device) bool { return d.Kind == devices.Sensor }
		f, refusal := r.find(c, sensors)
		if refusal == nil || (prop == "temperature" && len(s.types) == 0) {
			return f, refusal
		}
	}
	if p == nil {
		return r.find(c, s)
	}
	narrow := s
	narrow.able = func(d *device) bool { return c.tells(*p, s, d) }
	f, refusal := r.find(c, narrow)
	// The lock called "Front door lock" answers for "front door", though a contact has that very name.
	if refusal == nil && (len(s.named) == 0 || len(s.types) > 0 || slices.Contains(s.named, f.devices[0])) {
		return f, nil
	}
	return r.find(c, s)
}

// tells reports whether a device is among those that a predicate is asked of.
func (c *clause) tells(p query.Predicate, s search, d *device) bool {
	switch {
	case !p.Applies(d.Device):
		return false
	case d.Kept && !slices.Contains(s.named, d) && (len(s.types) == 0 || slices.Contains(s.types, "device")):
		return false // a flag is no part of "everything"
	case p.State == query.Open, p.State == query.Closed:
		return d.Kind.Power() != devices.On || c.opensAnything()
	case p.State == query.Bright, p.State == query.Dark:
		return d.is("light")
	case d.Kind == devices.Sensor && (p.State == query.On || p.State == query.Off):
		// A motion sensor is no part of "everything", or of "the hall".
		return slices.Contains(s.types, "sensor") || (len(s.terms) > 0 && !s.locates(d) && !slices.Contains(s.types, "device"))
	}
	return true
}

// opensAnything is true where the word for "open" also means "on".
func (c *clause) opensAnything() bool {
	return c.value(roleVerb) == "generic" || c.value(roleIs) == "generic"
}

// findLightsMeant finds the lights of "it's dark": those of the next clause, or else the speaker's.
func (r *reader) findLightsMeant(c *clause, s search) (found, *Refusal) {
	if r.at+1 < len(r.clauses) {
		next := r.clauses[r.at+1]
		if s.phrase = next.target; c.mood == condition && !slices.Contains(s.types, "light") && !slices.Contains(s.types, "lamp") && len(s.types) > 0 {
			return found{}, &Refusal{Reason: Unclear} // lamps cannot tell whether it is dark enough for the blinds
		}
		if c.mood == remark && !s.isEmpty() {
			return found{}, nil
		}
	}
	if s.it = false; s.isEmpty() {
		s.types = []string{"light"}
	}
	if len(r.clauses) > 1 && r.area == "" && !s.hasPlace() && !s.all && !r.isOneRoom() {
		return found{}, &Refusal{Reason: NoTarget}
	}
	return r.find(c, s)
}
