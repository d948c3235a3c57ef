package grammar

import (
	"cmp"
	"slices"

	"readback/agent/internal/query"
	"readback/devices"
)

func (c *clause) refuseWords() *Refusal {
	if len(c.unknown) > 0 {
		return &Refusal{Reason: Unknown, Words: spell(c.unknown[:min(len(c.unknown), 6)])}
	}
	return &Refusal{Reason: Unknown, Words: c.unclear}
}

// changeOf reads an order as one for thermostats, or as any other.
func (r *reader) changeOf(c *clause) (Change, *Refusal) {
	switch {
	case len(c.unknown) > 0 || c.unclear != "":
		return Change{}, c.refuseWords()
	case r.isClimate(c):
		return r.climateChange(c)
	case r.mayBeDegrees(c):
		return r.bareNumberChange(c)
	}
	change, unclear := c.change()
	if c.unclear = unclear; unclear != "" {
		return change, c.refuseWords()
	}
	return change, nil
}

func (r *reader) order(c *clause) (Step, *Refusal) {
	change, refusal := r.changeOf(c)
	if refusal != nil {
		return Step{}, refusal
	}
	return r.aim(c, change)
}

// aim finds the devices for which the clause means a change.
func (r *reader) aim(c *clause, change Change) (Step, *Refusal) {
	step := Step{Change: &change, Delay: seconds(c.slots[roleDelay].n)}
	if c.has(roleDelay) && step.Delay <= 0 {
		return Step{}, &Refusal{Reason: Timed, Words: c.slots[roleDelay].text}
	}
	if refusal := r.when.apply(c, &step); refusal != nil {
		return Step{}, refusal
	}
	if c.has(roleOnly) {
		step.Only = &query.Predicate{State: c.state(c.value(roleOnly))}
		harmless := change.Secures() || slices.Contains(c.target.types, "light")
		c.target.all = c.target.all || (harmless && r.area == "" && c.target.plural && !c.target.hasPlace())
	}
	change.nouns = c.target.types
	s := search{in: r.House, phrase: c.target, area: r.area}
	s.usual, s.implied = c.usualType(change)
	// Locking up and stopping the water are meant for the whole house.
	if change.act == actLock || (change.SwitchesOff() && (s.usual == "sprinkler" || slices.Contains(s.types, "sprinkler"))) {
		s.anywhere, s.plural = true, s.plural || (len(s.terms) == 0 && !s.it && (len(s.types) == 0 || change.act != actLock))
	}
	if change.climate != nil {
		r.aimAtThermostats(c, &s)
	} else if c.lacksObject() && (len(r.about) == 0 || c.target.hasPlace()) {
		return Step{}, &Refusal{Reason: NoTarget}
	}
	if len(s.types) == 0 && len(s.terms) == 0 && !s.it && (s.all || len(c.except) > 0) {
		s.types = c.typesOfAll(s, change)
	}
	s.able = ability(change, s, c.value(roleHint))
	before := r.about
	f, refusal := r.find(c, s)
	if refusal != nil {
		return Step{}, refusal
	}
	if others := r.rivals(c, s, before, f); len(others) > 0 {
		f.devices, f.doubt = slices.Concat(others, f.devices), true
	}
	if c.guess && r.answers[r.at] == nil && slices.ContainsFunc(f.devices, (*device).delicate) {
		f.doubt = true
	}
	if f.doubt {
		return Step{}, &Refusal{Reason: Choose, Devices: plain(f.devices)}
	}
	if open := filter(f.devices, change.leavesModeOpen); len(open) > 0 {
		return Step{}, &Refusal{Reason: WhichMode, Devices: plain(open)}
	}
	step.Devices, step.Group, step.LeftOut = plain(f.devices), f.group, plain(f.leftOut)
	return step, nil
}

// lacksObject is true of a bare "orange", and of a vague word with no device named.
func (c *clause) lacksObject() bool {
	t := c.target
	if c.has(roleVague) {
		return len(t.types)+len(t.named) == 0 && c.value(roleProp) != "color" && !c.has(roleHint)
	}
	return t.isEmpty() && !t.it && c.has(roleColor, roleWhite) && !c.has(roleProp, roleTo)
}

// rivals are what "the blinds" may mean instead after "turn on the hall light and": those of the hall.
func (r *reader) rivals(c *clause, s search, before []*device, f found) []*device {
	if r.at == 0 || r.answers[r.at] != nil || len(before) == 0 || before[0].Area == "" || !r.clauses[r.at-1].target.hasPlace() ||
		c.join == roleEnd || s.hasPlace() || s.all || len(s.types) == 0 {
		return nil
	}
	if slices.ContainsFunc(f.devices, func(d *device) bool { return d.Area == before[0].Area }) {
		return nil
	}
	return filter(r.devices, func(d *device) bool { return d.Area == before[0].Area && s.fits(d) && s.able(d) })
}

// usualType is what an order means when it names only a room, or nothing at all.
func (c *clause) usualType(ch Change) (usual string, implied bool) {
	switch {
	case c.has(roleHint):
		return c.value(roleHint), true
	case ch.prop == propTilt:
		return "cover", true
	case c.has(roleVague) && ch.prop != "color":
		return "", false
	case ch.act == actLock, ch.act == actUnlock:
		return "lock", true
	case ch.prop == "brightness", ch.prop == "color", ch.color != "", ch.prop == "color_temp", ch.kelvin != 0:
		return "light", true
	case ch.prop == "speed" && ch.hasLevel:
		return "fan", true
	case ch.portions > 0:
		return "feeder", true
	case ch.act == actOn, ch.act == actOff, ch.act == actToggle, ch.hasLevel && !ch.bare && ch.act == "" && ch.prop == "":
		return "light", false
	case ch.act == actOpen, ch.act == actClose:
		return "door", false
	}
	return "", false
}

// typesOfAll says what "all" and "all but the hall light" are all of.
func (c *clause) typesOfAll(s search, ch Change) []string {
	switch {
	case len(c.except) > 0 && len(c.except[len(c.except)-1].types) > 0 && c.value(roleVerb) == "generic":
		return c.except[len(c.except)-1].types
	case !s.implied && ch.SwitchesOff() && !s.hasPlace() && s.all && len(c.except) > 0:
		return []string{"device"}
	}
	return nil
}

// ability reports which devices can do it. "Everything" is only what is harmless, or comes to rest.
func ability(ch Change, s search, hint string) func(*device) bool {
	everything := slices.Contains(s.types, "device")
	covers := (ch.act == actOpen || ch.act == actClose) && !ch.generic
	known := map[*device]bool{}
	return func(d *device) bool {
		switch {
		case hint == "sprinkler" && !d.is(hint) && (d.Kind != devices.Valve || d.Essential):
			return false
		case everything && covers != (d.Kind == devices.Cover):
			return false
		case everything && d.Risk != devices.Reversible && ch.act != actLock && (!ch.SwitchesOff() || d.Off() == nil):
			return false
		}
		able, done := known[d.like]
		if !done {
			able = ch.check(d.Device) == nil
			known[d.like] = able
		}
		return able
	}
}

// find resolves a clause's target, and remembers it for "it".
func (r *reader) find(c *clause, s search) (f found, refusal *Refusal) {
	if s.usual == "sprinkler" && !slices.ContainsFunc(r.devices, func(d *device) bool { return d.is("sprinkler") }) {
		s.usual = "valve"
	}
	if len(c.except) > 0 && !s.hasPlace() {
		s.all = true
	}
	// A target that says nothing new is the one before: "it", or "the light" after "the hall is dark".
	refers := s.isEmpty() || (s.it && !s.hasPlace() && len(s.types) == 0)
	justSaid := r.at > 0 && !r.recalled && (r.clauses[r.at-1].mood == remark || r.clauses[r.at-1].mood == condition)
	repeats := (justSaid || s.it) && len(s.types) > 0 && !s.hasPlace() && !s.all &&
		len(r.about) > 0 && !slices.ContainsFunc(r.about, func(d *device) bool { return !s.fits(d) })
	if s.it && s.hasPlace() && len(s.types) == 0 && !s.implied && !s.reads { // "turn it off in the hall"
		if s.types = sharedType(r.about); s.types == nil {
			return f, &Refusal{Reason: NoTarget}
		}
	}
	switch chosen := r.answers[r.at]; {
	case chosen != nil:
		list := filter(r.byID(chosen), s.able)
		f = found{devices: list, group: len(list) > 1}
	case repeats, refers && len(r.about) > 0 && !c.meansTheRoom(r.recalled) && !c.standsAlone(s, r.about):
		f = r.recall(c, s)
	case refers && (!s.implied || s.reads || (s.usual == "lock" && c.act() != actLock)):
		return f, &Refusal{Reason: NoTarget}
	default:
		f = c.search(s)
	}
	if f.devices, refusal = r.exclude(c, f.devices); refusal != nil {
		return f, refusal
	}
	switch {
	case len(f.devices) > 0:
		r.about, r.recalled = f.devices, false
		return f, nil
	case len(f.unable) > 0:
		return f, &Refusal{Reason: Unable, Devices: plain(f.unable)}
	case len(s.said) == 0:
		return f, &Refusal{Reason: NoTarget}
	}
	return f, &Refusal{Reason: Missing, Words: spell(s.said)}
}

// sharedType is the type that all the devices are, or nil.
func sharedType(list []*device) []string {
	for _, t := range []string{"light", "fan", "covering", "door", "sprinkler", "plug", "thermostat"} {
		if len(list) > 0 && !slices.ContainsFunc(list, func(d *device) bool { return !d.is(t) }) {
			return []string{t}
		}
	}
	return nil
}

// meansTheRoom is true of "it's too dark", whose "it" is not what was spoken of earlier.
func (c *clause) meansTheRoom(recalled bool) bool { return recalled && c.has(roleFeel) }

// standsAlone is true of "lock up", and of "停止浇水" after talk of something else. Both mean the house.
func (c *clause) standsAlone(s search, before []*device) bool {
	switch {
	case s.it || s.reads || !s.anywhere:
		return false
	case c.act() == actLock:
		return c.value(roleWeak) == actUp
	}
	return !slices.ContainsFunc(before, s.able)
}

func (r *reader) recall(c *clause, s search) found {
	f := found{devices: filter(r.about, s.able), group: len(r.about) > 1}
	if f.group && !s.reads {
		// After a look at a whole room, "turn it off" is not for its pump, and never for what is essential.
		f.doubt = slices.ContainsFunc(f.devices, (*device).delicate) && !c.secures()
		f.devices = filter(f.devices, func(d *device) bool { return !d.aloof() })
	}
	// A bare "open" is too little for a door, and "it" too little for what is essential.
	bare := r.recalled && !s.it && !s.reads
	c.guess = c.guess || (bare && c.act() != actStop)
	f.doubt = f.doubt || (!s.reads && slices.ContainsFunc(f.devices, (*device).aloof))
	if bare && c.act() == actStop && r.memory.last.mood != order {
		return found{} // nothing was started
	}
	if len(f.devices) == 0 {
		f.unable = r.about
	}
	return f
}

// secures is true of "lock them" and "stop them", which start nothing.
func (c *clause) secures() bool {
	act := c.act()
	return act == actLock || act == actOff || act == actStop
}

// search tries the target with what it borrows from its neighbours, and then without.
func (c *clause) search(s search) found {
	if len(c.borrowed.types)+len(c.borrowed.terms) > 0 && (len(s.named) == 0 || s.common || len(s.places) > 0) {
		wider := s
		wider.types, wider.terms = addOnce(s.types, c.borrowed.types...), addOnce(s.terms, c.borrowed.terms...)
		if f := wider.run(); len(f.devices) > 0 || (len(c.borrowed.types) > 0 && len(s.places) > 0) {
			return f
		}
		if len(c.borrowed.terms) > 0 {
			// "The hall light and fan" may mean a fan that the hall does not have.
			f := s.run()
			f.doubt = f.doubt || (!s.reads && len(s.named) == 0 && !c.has(roleArticle))
			return f
		}
	}
	return s.run()
}

// exclude takes out whatever an exception could mean. One that means nothing may be misheard, so it declines.
func (r *reader) exclude(c *clause, list []*device) ([]*device, *Refusal) {
	if len(c.except) > 0 && len(list) == 1 && !c.target.all && !c.target.plural {
		return nil, &Refusal{Reason: Unclear}
	}
	for _, p := range slices.Concat(c.except, c.spared) {
		s := search{in: r.House, phrase: p, area: r.area}
		excepted := s.candidates()
		if p.here || p.house || (p.room && len(p.terms) == 0) {
			excepted = filter(excepted, s.isHere)
		}
		if len(excepted) == 0 {
			return nil, &Refusal{Reason: Missing, Words: spell(p.said)}
		}
		// "Except the bedroom" is that room, if there is one, and not the master bedroom too.
		excepted = prefer(excepted, func(d *device) bool { return s.locates(d) || s.namesFully(d) || d.Area == "" })
		if !p.common && len(p.places) == 0 {
			excepted = prefer(excepted, func(d *device) bool { return slices.Contains(p.named, d) })
		}
		list = filter(list, func(d *device) bool { return !slices.Contains(excepted, d) })
	}
	return list, nil
}

// findConflict declines orders that contradict each other.
func findConflict(steps []Step) *Refusal {
	type key struct {
		id      string
		delayed bool
	}
	earlier := map[key]int{}
	for i := range steps {
		step := &steps[i]
		if step.Change == nil || len(steps) == 1 {
			continue
		}
		for _, d := range step.Devices {
			k := key{d.ID, step.Delay > 0}
			if j, seen := earlier[k]; seen && !agree(d, steps[j], *step) {
				return &Refusal{Reason: Conflicting, Devices: []devices.Device{d}}
			}
			earlier[k] = i
		}
	}
	return nil
}

// agree reports whether two orders can both hold of a device. Conditions decide between theirs.
func agree(d devices.Device, a, b Step) bool {
	if len(a.If) > 0 && len(b.If) > 0 && &a.If[0] != &b.If[0] {
		return true
	}
	if a.Change.act == actToggle || b.Change.act == actToggle || a.Change.NeedsReading(d) && b.Change.NeedsReading(d) {
		return false
	}
	first, errA := a.Change.Request(d, halfway(d))
	second, errB := b.Change.Request(d, halfway(d))
	_, ok := Combine(d, first, second)
	return ok && errA == nil && errB == nil
}

// halfway is a state from which a device can go either way.
func halfway(d devices.Device) devices.State {
	state := d.Resting()
	if power := d.Kind.Power(); power != "" {
		state[power] = devices.Bool(true)
	}
	if level := levelOf(d); d.Has(level) {
		state[level] = devices.Number(50)
	}
	if d.Has(devices.Tilt) {
		state[devices.Tilt] = devices.Number(50)
	}
	return state
}

// Combine makes one request of two for the same device, unless they contradict each other.
func Combine(d devices.Device, a, b devices.Request) (devices.Request, bool) {
	if a.Action != "" || b.Action != "" {
		return a, a.Action == devices.Stop && b.Action == devices.Stop
	}
	for name, value := range a.Set {
		if other, both := b.Set[name]; both && other != value {
			return a, false
		}
	}
	both := devices.Request{Device: d.ID, Set: a.Set.With(b.Set), For: cmp.Or(a.For, b.For)}
	_, err := both.Validate(d)
	return both, err == nil && (b.For == 0 || b.For == both.For)
}
