package grammar

import (
	"slices"
	"strings"

	"readback/devices"
)

// search finds the devices that one phrase means.
type search struct {
	in *House
	phrase
	// area is the speaker's room.
	area string
	// able reports whether a device can do what is asked.
	able func(*device) bool
	// usual is the type that a bare room stands for, if any.
	usual string
	// implied is true if the verb itself names that type, as "illuminate" does.
	implied bool
	// reads is true if nothing will move, so that all that fit may be taken.
	reads bool
	// anywhere is true if a bare plural means the whole house and not the speaker's room.
	anywhere bool
}

// found is the result of a search.
type found struct {
	devices []*device
	// group is true if they were not named one by one, and leftOut are those of the group that cannot do it.
	group   bool
	leftOut []*device
	// doubt is true if the person must choose among the devices, or confirm the only one.
	doubt bool
	// unable are the devices that were meant, if none of them can do it.
	unable []*device
}

func filter(list []*device, keep func(*device) bool) []*device {
	var kept []*device
	for i, d := range list {
		if keep(d) {
			if kept == nil {
				kept = make([]*device, 0, len(list)-i)
			}
			kept = append(kept, d)
		}
	}
	return kept
}

// prefer is filter, unless that leaves nothing.
func prefer(list []*device, keep func(*device) bool) []*device {
	if kept := filter(list, keep); len(kept) > 0 {
		return kept
	}
	return list
}

func isLight(d *device) bool { return d.is("light") }

var pets = []string{"cat", "dog", "fish", "pet"}

// fits reports whether every word is true of the device, and one of the nouns says what it is.
func (w wording) fits(d *device) bool {
	for _, term := range w.terms {
		anyPet := d.Kind == devices.Dispenser && slices.Contains(pets, term) &&
			(term == "pet" || !slices.ContainsFunc(d.terms, func(t string) bool { return t != "pet" && slices.Contains(pets, t) }))
		if !slices.Contains(d.terms, term) && !anyPet {
			return false
		}
	}
	if w.roomNamed && !w.namesRoomOf(d) {
		return false
	}
	is := len(w.types) == 0
	for _, t := range w.types {
		switch {
		case d.is(t):
			is = is || t != "switch" || len(w.types) == 1 // a "light switch" is not any switch
		case !slices.Contains(d.terms, t) && (t != "switch" || d.Kind.Power() != devices.On):
			return false
		}
	}
	return is
}

// namesRoomOf keeps "the back room door" from being the back door.
func (w wording) namesRoomOf(d *device) bool {
	said := func(place wording) bool {
		return slices.ContainsFunc(place.terms, func(term string) bool { return slices.Contains(w.terms, term) })
	}
	return said(d.area) || said(d.floor) || slices.ContainsFunc(d.names, func(name wording) bool { return name.room })
}

// namesFully reports whether the words leave out nothing that tells the device from others.
func (w wording) namesFully(d *device) bool {
	return slices.ContainsFunc(d.names, func(name wording) bool {
		return within(name.terms, w.terms) && (!name.room || w.room || len(w.types) > 0)
	})
}

// locates reports whether the words are the device's room or floor, and nothing else.
func (w wording) locates(d *device) bool {
	area := len(d.areaHead) > 0 && within(d.areaHead, w.terms)
	floor := len(d.floor.terms) > 0 && within(d.floor.terms, w.terms)
	if area && d.area.room && !w.room && len(w.types) == 0 {
		return false
	}
	return !slices.ContainsFunc(w.terms, func(t string) bool {
		return (!area || !slices.Contains(d.area.terms, t)) && (!floor || !slices.Contains(d.floor.terms, t))
	}) && (area || floor)
}

// candidates are all the devices that the words are true of.
func (s *search) candidates() []*device {
	list := filter(s.in.devices, func(d *device) bool { return s.fits(d) || s.isNamed(d) })
	if len(list) > 0 || len(s.types) == 0 {
		return list
	}
	near := s.wording
	near.types = slices.Clone(s.types)
	for i, t := range near.types {
		if other := s.in.lex.types[t].Near; other != "" {
			near.types[i] = other
		}
	}
	if list = filter(s.in.devices, near.fits); len(list) > 0 || len(s.terms) == 0 {
		return list
	}
	// A plain switch does not say what it switches, so its whole name may stand before "light".
	return filter(s.in.devices, func(d *device) bool {
		return d.Kind == devices.Switch && d.Class == "" && slices.Contains(near.types, "light") && slices.ContainsFunc(d.names, func(name wording) bool {
			return (len(name.terms) > 1 || name.room) && len(name.terms) == len(s.terms) && within(name.terms, s.terms) &&
				within(name.types, s.types) && !slices.Contains(name.types, "switch")
		})
	})
}

// isNamed reports whether the device's own name was said, with nothing that is untrue of it.
func (s *search) isNamed(d *device) bool {
	return slices.Contains(s.named, d) && within(s.terms, d.terms) && slices.ContainsFunc(d.names, func(name wording) bool {
		return within(s.types, name.types)
	})
}

func (s *search) isHere(d *device) bool {
	return s.area != "" && strings.EqualFold(s.area, d.Area)
}

func (s *search) run() found {
	all := s.candidates()
	if len(s.places) == 1 && len(s.terms) == 0 { // a room that is called "My room"
		s.area = s.places[0]
	}
	if s.here || (s.room && len(s.terms) == 0) {
		if s.area == "" && !s.in.isOneRoom() && (!s.maybeHouse || !s.all) {
			return s.ask(filter(all, s.isUsual))
		}
		all = filter(all, func(d *device) bool { return s.area == "" || s.isHere(d) })
	}
	named := filter(all, func(d *device) bool { return slices.Contains(s.named, d) && s.able(d) })
	switch {
	case len(named) > 0 && !s.common && !s.all && (len(s.places) == 0 || len(s.types) > 0 || !s.hasUsual(all)):
		return s.pick(prefer(named, s.isHere), true)
	case len(s.terms) == 0:
		return s.byNoun(filter(all, s.isUsual), named)
	}
	placed := filter(all, s.locates)
	if len(s.places) > 0 {
		placed = prefer(placed, func(d *device) bool { return slices.Contains(s.places, d.Area) || slices.Contains(s.places, d.Floor) })
	} else if said := " " + spell(s.said) + " "; len(placed) > 1 { // the hall, though the hallway is a synonym
		placed = prefer(placed, func(d *device) bool { return strings.Contains(said, " "+strings.ToLower(d.Area)+" ") })
	}
	if inPlace := filter(placed, s.isUsual); slices.ContainsFunc(inPlace, s.able) {
		return s.byPlace(inPlace)
	}
	if len(s.types) == 0 && len(placed) > 0 {
		all = filter(all, s.isUsual) // a room alone never means its kettle or its valve
	}
	return s.byWords(all)
}

// lacks reports whether the speaker's room was given, and has no device.
func (h *House) lacks(area string) bool {
	return area != "" && !slices.ContainsFunc(h.devices, (&search{area: area}).isHere)
}

func (h *House) isOneRoom() bool {
	return !slices.ContainsFunc(h.devices, func(d *device) bool { return !strings.EqualFold(d.Area, h.devices[0].Area) })
}

// isUsual reports whether the device is of the type that was said or implied.
func (s *search) isUsual(d *device) bool {
	return len(s.types) > 0 || d.is(s.usual)
}

func (s *search) hasUsual(list []*device) bool {
	return slices.ContainsFunc(list, func(d *device) bool { return d.is(s.usual) && s.locates(d) && s.able(d) })
}

// byNoun is for "the lights" and "the fan", with no word of which.
func (s *search) byNoun(all, named []*device) found {
	able := filter(all, s.able)
	here := filter(all, s.isHere)
	everywhere := s.all || s.house || s.here || s.room
	switch {
	case len(able) == 0:
		return found{unable: all}
	case everywhere && !s.all && !s.plural && !s.reads && len(able) > 1 && slices.ContainsFunc(able, (*device).delicate):
		return s.ask(able)
	case everywhere, s.anywhere && (s.plural || s.reads):
		return s.gather(all)
	case slices.ContainsFunc(here, s.able):
		return s.byPlace(here)
	case len(here) > 0 && s.usual != "door":
		return found{unable: here}
	case len(named) == 1 && (len(able) == 1 || named[0].delicate()):
		return s.pick(named, true)
	case s.reads:
		return s.gather(all)
	case s.area != "" && able[0].Area != "" && able[0].is("light"):
		return s.ask(able) // lights are meant where one stands
	case len(all) == 1 || (len(able) == 1 && (able[0].Kind == devices.Lock || s.usual == "cover")):
		return s.pick(able, !able[0].IsDoor() && !able[0].aloof())
	case !slices.ContainsFunc(all, func(d *device) bool { return d.delicate() || d.Area == "" || d.Area != all[0].Area }):
		return s.gather(all)
	}
	return s.ask(able)
}

// byPlace takes all that a room has, except that "the door" is not every door.
func (s *search) byPlace(list []*device) found {
	able := filter(list, s.able)
	rooms := slices.ContainsFunc(able, func(d *device) bool { return !strings.EqualFold(d.Area, able[0].Area) })
	onFloor := len(able[0].floor.terms) > 0 && within(able[0].floor.terms, s.terms)
	switch {
	case s.reads || s.all:
	case len(able) == 1 && able[0].delicate():
		return s.pick(able, !able[0].aloof() || s.namesFully(able[0]))
	case rooms && !onFloor:
		return s.ask(able) // two rooms go by this word
	case !s.plural && slices.ContainsFunc(able, (*device).delicate):
		return s.pick(prefer(able, s.namesFully), len(filter(able, s.namesFully)) == 1)
	}
	return s.gather(list)
}

// byWords is for words out of a name, as in "the desk light" for "Office desk lamp".
func (s *search) byWords(all []*device) found {
	able := filter(all, s.able)
	whole := filter(able, func(d *device) bool {
		// Without its noun, "Music room fan" is just music.
		needsNoun := (d.Kind == devices.Light || d.Kind == devices.Fan) && !d.is(s.usual)
		byClass := len(d.class.terms) > 0 && len(s.terms) == len(d.class.terms) && within(d.class.terms, s.terms)
		return (s.namesFully(d) || byClass) && (len(s.types) > 0 || (!needsNoun && (s.implied || !d.is("light"))))
	})
	switch {
	case len(able) == 0:
		return found{unable: filter(all, func(d *device) bool { return len(s.types) > 0 || s.namesFully(d) })}
	case s.all && len(s.types) > 0:
		return s.gather(all)
	case len(whole) > 0:
		return s.pick(prefer(whole, s.isHere), true)
	case len(s.types) == 0 && !s.implied && !s.reads:
		// "The water" may be the main valve, but "the TV" is not the light behind it.
		return s.ask(filter(able, func(d *device) bool { return !d.is("light") && !within(s.terms, d.area.terms) }))
	case len(s.types) == 0 && s.usual == "device" && len(filter(able, isLight)) == len(able):
		return found{} // nor does that light answer for it
	case s.reads && len(s.types) == 0 && len(able) > 1:
		return s.gather(prefer(prefer(able, s.isHere), func(d *device) bool { return d.Kind == devices.Sensor }))
	}
	able = prefer(able, s.isHere)
	if s.in.lacks(s.area) && slices.ContainsFunc(able, func(d *device) bool { return d.Area != able[0].Area }) {
		return s.pick(able, false) // a misspelt room must not make "the ceiling lights" those of every room
	}
	// "The bedroom lights" are not those of the master bedroom and the guest bedroom together.
	if len(able) > 1 && s.plural && !slices.ContainsFunc(able, func(d *device) bool { return d.delicate() || within(s.terms, d.area.terms) }) {
		return s.gather(able)
	}
	return s.pick(able, !able[0].delicate() || able[0].Kind == devices.Dispenser)
}

// pick takes the one device, or asks.
func (s *search) pick(list []*device, sure bool) found {
	if s.reads {
		return found{devices: list, group: len(list) > 1}
	}
	return found{devices: list, doubt: len(list) > 1 || !sure}
}

func (s *search) ask(list []*device) found {
	if able := filter(list, s.able); len(able) > 0 {
		return s.pick(able, false)
	}
	return found{unable: list}
}

// gather makes a group, which never moves an essential or undecided device. "The covers" are no doors.
func (s *search) gather(list []*device) found {
	f := found{group: true}
	for _, d := range list {
		passage := d.IsDoor() && slices.Equal(s.types, []string{"cover"})
		if s.able(d) && (s.reads || (!d.aloof() && !passage)) {
			f.devices = append(f.devices, d)
		} else if !d.Kind.ReadOnly() && !d.Kept {
			f.leftOut = append(f.leftOut, d)
		}
	}
	if len(f.devices) == 0 {
		return s.ask(list)
	}
	if slices.Contains(s.types, "device") || slices.Contains(s.types, "door") {
		f.leftOut = filter(f.leftOut, func(d *device) bool { return d.aloof() && s.able(d) })
	}
	return f
}
