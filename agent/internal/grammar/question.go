package grammar

import (
	"cmp"
	"slices"

	"readback/devices"
)

// Test is a statement about devices that a fresh reading settles.
type Test struct {
	Devices []devices.Device
	// Every is true if it must hold of all of them, and false if one is enough.
	Every bool
	// State is on, off, open, close, lock, unlock, wet, dry, bright, dark, above or below.
	State string

	limit float64
	prop  devices.Property
}

// brightLevel is the brightness above which a lamp makes a room "too bright", and up to which it leaves it "dark".
const brightLevel = 50

// Holds applies the test to one device. Known is false if the state does not tell.
func (t Test) Holds(d devices.Device, s devices.State) (holds, known bool) {
	main := s[d.Properties[0].Name]
	active := main.Number() > 0
	switch t.State {
	case "above", "below":
		value := s[cmp.Or(t.prop, numberOf(d))]
		n := value.Number()
		if running, tells := d.Running(s); tells && !running && t.prop != devices.ColorTemp {
			n = 0
		}
		return (t.State == "above" && n > t.limit) || (t.State == "below" && n < t.limit), value.Type() == devices.TypeNumber
	case "bright", "dark":
		bright := active && (!d.Has(devices.Brightness) || s[devices.Brightness].Number() > brightLevel)
		return bright == (t.State == "bright"), !main.IsZero() && (!active || !d.Has(devices.Brightness) || !s[devices.Brightness].IsZero())
	case actOpen, actClose:
		if d.Kind == devices.Lock {
			active = !active
		}
	}
	return active == slices.Contains([]string{actOn, actOpen, actLock, "wet"}, t.State), !main.IsZero()
}

func numberOf(d devices.Device) devices.Property {
	if d.Kind == devices.Sensor {
		return devices.Measured
	}
	return levelOf(d)
}

// applies reports whether the state is one that the device can be in.
func (t Test) applies(d *device) bool {
	twoState := d.Kind == devices.Sensor && d.Properties[0].Type == devices.TypeBool
	switch t.State {
	case actOn, actOff:
		return d.Kind.Power() != "" || twoState
	case actOpen, actClose:
		return d.Kind.Power() != "" || d.Kind == devices.Cover || (twoState && (d.is("door") || d.is("window") || d.is("gate") || d.Class == "contact"))
	case actLock, actUnlock:
		return d.Kind == devices.Lock
	case "wet", "dry":
		return twoState && (d.Class == "leak" || d.Class == "moisture" || d.Class == "rain")
	case "bright", "dark":
		return d.is("light")
	case "above", "below":
		return d.Has(cmp.Or(t.prop, numberOf(d.Device))) && !twoState
	}
	return false
}

// test reads what a clause says of its devices, or nil if that is nothing that a reading can settle.
func (c *clause) test() *Test {
	t := &Test{Every: c.value(roleAsk) != "any" && (c.target.all || c.target.plural || c.mood == condition)}
	switch feel := c.value(roleFeel); {
	case c.has(roleCompare) && c.has(roleValue, rolePercent) && len(c.states) == 0:
		t.State, t.limit = c.value(roleCompare), c.slots[roleValue].n+c.slots[rolePercent].n
		if prop := devices.Property(c.value(roleProp)); prop == devices.ColorTemp {
			t.prop = prop
		}
	case c.has(roleCompare) || c.has(valueRoles...) || len(c.states) > 1 || (feel != "" && len(c.states) > 0):
		return nil
	case feel != "":
		t.State, t.Every = "bright", feel == "dark"
		if t.Every {
			t.State = "dark"
		}
	case len(c.states) == 1:
		t.State = c.states[0]
	default:
		return nil
	}
	return t
}

// question resolves a question, a condition or a remark. None of them moves anything.
func (r *reader) question(c *clause) (Step, *Refusal) {
	// Small talk around a whole name does no harm, unless an order hangs on the answer.
	precise := len(c.target.named) > 0 || (len(c.target.terms) > 0 && len(c.target.types) > 0)
	tolerant := c.mood == question && precise && !c.loose && len(c.unknown) <= maxSmallTalk && !slices.ContainsFunc(r.clauses, func(c *clause) bool { return c.mood == order })
	switch {
	case len(c.unknown) > 0 && !tolerant, c.unclear != "" && c.mood != question:
		return Step{}, c.refuseWords()
	case c.has(roleDuration, roleDelay):
		return Step{}, &Refusal{Reason: Timed, Words: c.slots[roleDuration].text + c.slots[roleDelay].text}
	}
	test, asks := c.test(), c.value(roleAsk)
	if c.mood == condition && (test == nil || !c.has(roleIs, roleState, roleFeel, roleCompare)) {
		return Step{}, &Refusal{Reason: Unclear}
	}
	s := search{in: r.House, phrase: c.target, area: r.area, reads: true, usual: "device", anywhere: asks == "list" || asks == "any"}
	s.able = func(*device) bool { return true }
	if c.has(roleFeel) || c.value(roleProp) == "brightness" || c.value(roleProp) == "color" {
		s.usual = "light"
	}
	if s.isEmpty() && !s.it && test != nil && asks != "" && asks != "whether" {
		s.types, s.anywhere = []string{"device"}, true // "what is on?"
	}
	if s.isEmpty() && !s.it && c.value(roleProp) == "state" && len(r.about) == 0 {
		s.types, s.all = []string{"device"}, true
	}
	f, refusal := r.findAsked(c, s, test)
	if tolerant && len(s.named) > 0 && !s.common && (refusal != nil || len(f.devices) > 1) {
		s.phrase = phrase{}
		for _, it := range c.items {
			if it.isNoun() && !it.stray && it.role != roleUnknown {
				s.take(it)
			}
		}
		f, refusal = r.findAsked(c, s, test)
	}
	if refusal != nil {
		return Step{}, refusal
	}
	step := Step{Group: f.group, Lists: asks == "list" || (asks == "what" && f.group), Prop: devices.Property(c.value(roleProp))}
	switch {
	case test != nil && !slices.ContainsFunc(f.devices, func(d *device) bool { return !test.applies(d) }):
		test.Devices = plain(f.devices)
		step.Test = test
	case c.mood == condition:
		return Step{}, &Refusal{Reason: Unable, Devices: plain(f.devices)}
	}
	if c.mood == condition && len(f.devices) > 1 && !c.has(roleFeel) && !s.all && !s.plural && asks != "any" {
		return Step{}, &Refusal{Reason: Choose, Devices: plain(f.devices)}
	}
	if asks == "what" && !f.group {
		step.Test = nil
	}
	step.Devices = plain(f.devices)
	r.passDoubt(c, s, f)
	return step, nil
}

// maxSmallTalk is how many unknown words a question may have.
const maxSmallTalk = 4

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
func (r *reader) findAsked(c *clause, s search, test *Test) (found, *Refusal) {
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
	if test != nil {
		narrow := s
		narrow.able = test.applies
		if test.State == actOpen || test.State == actClose {
			narrow.able = func(d *device) bool { return test.applies(d) && (d.Kind.Power() != devices.On || c.opensAnything()) }
		}
		// A named lock is not "open", but it is still what was asked about.
		if f, refusal := r.find(c, narrow); refusal == nil && (len(s.named) == 0 || slices.Contains(s.named, f.devices[0]) || s.common) {
			return f, nil
		}
	}
	return r.find(c, s)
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
