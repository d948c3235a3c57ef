package grammar

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"readback/devices"
	"readback/internal/plaintext"
)

// Outline is what the words of a sentence give away, though the grammar cannot account for them all.
// It narrows the house to what a small model may choose from, and then holds that choice to the words.
type Outline struct {
	Language *Language
	// Refusal is set if no choice could be carried out, so that no model need be asked.
	Refusal *Refusal
	// Asks is true of a question, and Orders if some clause is plainly an order.
	Asks, Orders bool
	// NamesDevice is true if some clause has a device's name or a noun for one.
	NamesDevice bool
	// Hedged is true if a word such as "tomorrow", "said" or "maybe" may take an order back.
	Hedged  bool
	Targets []Target

	reader
	// known has each device as it was last seen.
	known map[string]devices.Status
	// foreign is true if most words are unknown, and so one of them may be a "not".
	foreign bool
}

// Target is a device, or a group, that a clause may be about.
type Target struct {
	// Label is the only one of its spelling in the outline.
	Label string

	list    []*device
	clauses []int
}

const (
	// maxTargets bounds what a model reads, and maxLabel each name in it.
	maxTargets, maxLabel = 10, 60
	// pickable is how many devices are offered one by one where the words fit them all.
	pickable = 6
)

// Outline reads a sentence that is said in an area, which may be empty. Known has the house's devices by id.
func (h *House) Outline(text, area string, memory Memory, known map[string]devices.Status) *Outline {
	tokens := tokenize(text)
	heeding := *h
	heeding.heedsDiscomfort = true
	items, language := heeding.tag(tokens)
	o := &Outline{Language: language, known: known, reader: reader{House: h, text: text, area: h.findArea(area), memory: memory}}
	o.foreign = h.isForeign(tokens)
	blocks := slices.DeleteFunc(slices.Clone(items), func(it item) bool { return !it.is(roleBlock, roleNo) })
	if o.Refusal = o.readClauses(without(items, roleBlock, roleNo)); o.Refusal != nil {
		return o
	}
	o.Hedged = len(blocks) > 0
	if o.Refusal = o.obstacle(blocks); o.Refusal != nil {
		return o
	}
	o.about, o.recalled = h.byID(memory.about), true
	var missing *Refusal
	for o.at = range o.clauses {
		missing = cmp.Or(missing, o.addTargets(o.clauses[o.at]))
	}
	if len(o.Targets) == 0 && o.NamesDevice {
		o.Refusal = cmp.Or(missing, &Refusal{Reason: NoTarget})
		o.Refusal.Asked = o.Asks
	}
	return o
}

func (h *House) isForeign(tokens []string) bool {
	pieces, _ := h.segment(tokens)
	unknown := 0
	for _, p := range pieces {
		if p.entry == nil && p.name == nil && p.number == nil && !h.words[singular(tokens[p.from])] {
			unknown++
		}
	}
	return 2*unknown > len(pieces)
}

func (o *Outline) readClauses(items []item) *Refusal {
	spans, refusal := split(dropAlternatives(items))
	if refusal != nil {
		return refusal
	}
	if len(spans) == 0 {
		spans = []span{{alone: true}}
	}
	for _, s := range spans {
		o.clauses = append(o.clauses, readClause(s))
	}
	for _, c := range o.clauses {
		c.heedIdioms()
	}
	link(o.clauses)
	asked := o.hasMood(question) && !o.hasMood(order) && !Commands(o.text)
	o.Asks = IsQuestion(o.text) || asked
	o.heedRemarks()
	shareQuestions(o.clauses)
	o.Orders = !o.Asks && o.hasMood(order)
	o.NamesDevice = slices.ContainsFunc(o.clauses, func(c *clause) bool { return !c.namesNoDevice() })
	return nil
}

// heedIdioms reads around unknown words: "dude is it locked" asks, and the "up" of "fire it up" says nothing by itself.
func (c *clause) heedIdioms() {
	known := slices.IndexFunc(c.items, func(it item) bool { return it.role != roleUnknown })
	particle := direction(c.value(roleWeak)) != 0 && !c.has(roleVerb, roleAct, roleAmount) && !c.has(valueRoles...)
	switch {
	case known <= 0:
	case known == 1 && c.mood == remark && c.items[1].role == roleIs && len(c.items) > 2 && c.items[2].isNoun() && len(c.states) == 1:
		c.mood, c.slots[roleAsk] = question, item{role: roleAsk, value: "whether"}
	case c.mood == order && particle:
		c.mood = fragment
	case c.mood == fragment && c.items[known-1].apart: // "and nix the fan" has a verb of its own
		c.slots[roleVerb] = item{role: roleVerb}
	}
}

func (o *Outline) hasMood(m mood) bool {
	return slices.ContainsFunc(o.clauses, func(c *clause) bool { return c.mood == m })
}

// obstacle is a negated order, or a question that the present cannot answer.
func (o *Outline) obstacle(blocks []item) *Refusal {
	if o.Asks {
		if len(blocks) > 0 || speaksOfThePast(o.text) {
			return &Refusal{Reason: Unanswerable, Asked: true}
		}
		return nil
	}
	for _, it := range blocks {
		if it.role == roleNo || Reason(it.value) == Negated {
			return &Refusal{Reason: Negated, Words: it.text}
		}
	}
	if slices.ContainsFunc(o.clauses, func(c *clause) bool { return c.has(roleDelay) }) {
		return &Refusal{Reason: Timed}
	}
	return checkMoods(o.clauses)
}

// plainly is the clause without the words that nobody knows.
func (c *clause) plainly() *clause {
	known := *c
	known.unknown, known.unclear = nil, ""
	return &known
}

// addTargets offers what the clause would mean with each usual verb. It returns why there is nothing, if it names what the house lacks.
func (o *Outline) addTargets(c *clause) (missing *Refusal) {
	if c.mood == condition {
		_, missing = o.question(c)
		return missing
	}
	if o.NamesDevice && c.mood == fragment && c.target.isEmpty() && !c.target.it {
		return nil // an aside
	}
	if c.has(roleFeel) && c.value(roleProp) == propTemperature {
		if helpers := filter(o.within(c), c.relieves); !slices.ContainsFunc(helpers, isThermostat) && (len(helpers) > 0 || len(o.thermostats) == 0) {
			c.mood = fragment // with no thermostat there, a heater or a fan will do
			o.offerEach(helpers)
			return nil
		}
	}
	before, recalled := o.about, o.recalled
	var first []*device
	for _, aim := range o.aims(c) {
		o.about, o.recalled = before, recalled
		step, refusal := aim()
		list := o.byID(deviceIDs(step.Devices))
		if refusal != nil && refusal.Reason == Missing {
			missing = refusal
		} else if refusal != nil && refusal.Reason != Unable {
			list = o.byID(deviceIDs(refusal.Devices))
		}
		if first == nil {
			first = list
		}
		if refusal != nil && c.hasStranger() && len(list) <= pickable {
			o.offerEach(list)
		} else {
			o.offer(list)
		}
	}
	if c.namesNoDevice() && (c.mood != order || c.hasStranger()) {
		o.offerEach(o.within(c))
	}
	if o.about, o.recalled = before, recalled; len(first) > 0 {
		o.about, o.recalled = first, false
	}
	return missing
}

// aims are the ways to resolve a clause: as it was said, and then with a verb for each sort of device.
func (o *Outline) aims(c *clause) (aims []func() (Step, *Refusal)) {
	ask := func() (Step, *Refusal) { return o.question(c.plainly()) }
	if o.Asks {
		return append(aims, ask)
	}
	changes := []Change{{act: actOn}, {act: actOpen}, {act: actLock}, {act: actFeed}, {climate: &climate{step: 1}}}
	if c.mood == order {
		if said, refusal := o.changeOf(c.plainly()); refusal == nil {
			changes = []Change{said}
		}
	}
	for _, change := range changes {
		aims = append(aims, func() (Step, *Refusal) { return o.aim(c.plainly(), change) })
	}
	if c.mood != order && !c.namesNoDevice() {
		aims = append(aims, ask)
	}
	return aims
}

// within are the devices of the clause's place, or else of the speaker's room, or else all of a small house.
func (o *Outline) within(c *clause) []*device {
	list := o.inReach(c)
	if len(c.target.terms) == 0 && o.area == "" && len(list) > maxTargets {
		return nil
	}
	return filter(list, func(d *device) bool { return o.Asks || !d.Kind.ReadOnly() })
}

// relieves reports whether a device can help one who feels cold, or hot.
func (c *clause) relieves(d *device) bool {
	if isThermostat(d) {
		return true
	}
	if c.act() == actUp {
		return d.is("heater") || d.is("heating") || d.is("radiator")
	}
	return d.is("fan") || d.is("ac") || d.is("aircon")
}

func (o *Outline) offerEach(list []*device) {
	for _, d := range list {
		o.offer([]*device{d})
	}
}

// offer adds a target for the clause in hand, unless one that it has covers the same devices.
func (o *Outline) offer(list []*device) {
	if len(list) == 0 {
		return
	}
	for i, t := range o.Targets {
		if slices.Equal(t.list, list) || (slices.Contains(t.clauses, o.at) && t.covers(list)) {
			o.Targets[i].clauses = addOnce(t.clauses, o.at)
			return
		}
	}
	if len(o.Targets) < maxTargets {
		o.Targets = append(o.Targets, Target{Label: o.Unique(labelOf(list)), list: list, clauses: []int{o.at}})
	}
}

func (t Target) covers(list []*device) bool {
	return !slices.ContainsFunc(list, func(d *device) bool { return !slices.Contains(t.list, d) })
}

// Unique makes a name short, and different from every target's label.
func (o *Outline) Unique(name string) string {
	name = plaintext.Shorten(plaintext.OneLine(name), maxLabel)
	label := name
	for n := 2; slices.ContainsFunc(o.Targets, func(t Target) bool { return t.Label == label }); n++ {
		label = name + " " + strconv.Itoa(n)
	}
	return label
}

// labelOf names a device with its room, and a group by what its members share.
func labelOf(list []*device) string {
	shared := func(of func(*device) string) string {
		if slices.ContainsFunc(list, func(d *device) bool { return of(d) != of(list[0]) }) {
			return ""
		}
		return of(list[0])
	}
	place := cmp.Or(shared(func(d *device) string { return d.Area }), shared(func(d *device) string { return d.Floor }))
	if d := list[0]; len(list) == 1 {
		if within(d.area.terms, d.names[0].terms) {
			place = ""
		}
		return strings.TrimSpace(place + " " + cmp.Or(d.Name, d.ID))
	}
	noun := cmp.Or(shared(func(d *device) string { return cmp.Or(d.Class, string(d.Kind)) }), shared(func(d *device) string { return string(d.Kind) }), "device")
	if noun == string(devices.Switch) {
		noun += "e"
	}
	return strings.TrimSpace(place + " " + noun + "s")
}

func deviceIDs(list []devices.Device) []string {
	ids := make([]string, len(list))
	for i, d := range list {
		ids[i] = d.ID
	}
	return ids
}
