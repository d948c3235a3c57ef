package grammar

import (
	"regexp"
	"slices"
	"strings"

	"readback/devices"
)

// House is a list of devices, indexed by the words that can mean them. It does not change once made.
type House struct {
	lex     *lexicon
	devices []*device
	// thermostats are among the devices, and fahrenheit is true if a bare "70 degrees" is in °F.
	thermostats []*device
	fahrenheit  bool
	// heedsDiscomfort is true if "I'm cold" is an order though there is no thermostat.
	heedsDiscomfort bool
	names           trie[name]
	// words has every word of every name, and spellings has them by first letter.
	words     map[string]bool
	spellings map[byte][]string
}

// wording is what a name or a noun phrase says, in terms that all languages share.
type wording struct {
	// terms tell devices apart, like "kitchen"; types say what they are, like "light".
	terms, types []string
	// room is true if it has the word "room": a music room is not the music.
	room bool
	// roomNamed is true if terms stood before that word, and so must be a room's.
	roomNamed bool
}

// name is a phrase from the config, with the devices and places that bear it.
type name struct {
	wording
	devices []*device
	// plural says, for each of them, whether the name is written in the plural.
	plural []bool
	places []string
}

type device struct {
	devices.Device
	names              []wording
	area, floor, class wording
	// areaHead are the terms of the area that people say: those before a "with" or a bracket.
	areaHead []string
	// types are what the device is, and terms all other words that may be said of it.
	types, terms []string
	// like is the first device that takes just the same requests, so that a group's are checked once.
	like *device
}

var areaDetail = regexp.MustCompile(`(?i)(?: with | - |\s*[(（,，]).*`)

// NewHouse indexes the devices.
func NewHouse(list []devices.Status) *House { return loadLexicon().index(list) }

func (lex *lexicon) index(list []devices.Status) *House {
	h := &House{lex: lex, words: map[string]bool{}, spellings: map[byte][]string{}}
	plain, wordings := &House{lex: h.lex}, map[string]wording{}
	read := func(text string) wording {
		if _, done := wordings[text]; !done {
			wordings[text] = plain.readName(tokenize(text))
		}
		return wordings[text]
	}
	var models []*device
	for _, s := range list {
		d := &device{Device: s.Device, area: read(s.Area), floor: read(s.Floor), class: read(strings.ReplaceAll(s.Class, "_", " "))}
		d.areaHead = read(areaDetail.ReplaceAllString(s.Area, "")).terms
		if s.Kind == devices.Sensor { // its class says what it measures
			for _, term := range d.class.terms {
				h.words[term] = true
			}
		}
		for _, text := range append([]string{s.Name}, s.Aliases...) {
			d.names = append(d.names, read(text))
			h.addName(text, read(text), d)
		}
		if strings.Contains(s.ID, "_") {
			h.addName(s.ID, d.names[0], d)
		}
		for _, place := range []string{s.Area, s.Floor} {
			h.addName(place, read(place), nil)
		}
		d.classify(h.lex.types)
		at := slices.IndexFunc(models, func(other *device) bool { return takesTheSame(&d.Device, &other.Device) })
		if at < 0 {
			at, models = len(models), append(models, d)
		}
		d.like, h.devices = models[at], append(h.devices, d)
	}
	h.thermostats = filter(h.devices, isThermostat)
	return h
}

// InFahrenheit returns the house as one whose people speak in °F, or in °C.
func (h *House) InFahrenheit(fahrenheit bool) *House {
	other := *h
	other.fahrenheit = fahrenheit
	return &other
}

// Indexes reports whether the house was made from just these devices.
func (h *House) Indexes(list []devices.Status) bool {
	if len(list) != len(h.devices) {
		return false
	}
	for i, d := range h.devices {
		s := &list[i]
		if d.ID != s.ID || d.Name != s.Name || d.Class != s.Class || d.Area != s.Area || d.Floor != s.Floor ||
			d.Risk != s.Risk || d.Essential != s.Essential || d.Undecided != s.Undecided || d.Kept != s.Kept || d.OftenUnpowered != s.OftenUnpowered ||
			!slices.Equal(d.Aliases, s.Aliases) || !takesTheSame(&d.Device, &s.Device) {
			return false
		}
	}
	return true
}

func takesTheSame(a, b *devices.Device) bool {
	return a.Kind == b.Kind && a.Traits == b.Traits && slices.Equal(a.Actions, b.Actions) && slices.EqualFunc(a.Properties, b.Properties, sameSpec)
}

func sameSpec(a, b devices.Spec) bool {
	return a.Name == b.Name && a.Type == b.Type && a.Writable == b.Writable && a.Min == b.Min && a.Max == b.Max && a.Unit == b.Unit &&
		a.Step == b.Step && slices.Equal(a.Choices, b.Choices)
}

// addName records the name of a device, or of a place if d is nil.
func (h *House) addName(text string, w wording, d *device) {
	tokens := tokenize(text)
	if len(tokens) == 0 {
		return
	}
	stems := singulars(tokens)
	for _, stem := range stems {
		if !h.words[stem] && isLetter(firstRune(stem)) {
			h.spellings[stem[0]] = append(h.spellings[stem[0]], stem)
		}
		h.words[stem] = true
	}
	node := h.names.at(stems)
	if node.value == nil {
		node.value = &name{wording: w}
	}
	switch n := node.value; {
	case d == nil && !slices.Contains(n.places, text):
		n.places = append(n.places, text)
	case d != nil && !slices.Contains(n.devices, d):
		n.devices, n.plural = append(n.devices, d), append(n.plural, stems[len(stems)-1] != tokens[len(tokens)-1])
	}
}

// readName reads a name with the vocabulary alone. Within a name, a verb is just a word.
func (h *House) readName(tokens []string) (w wording) {
	pieces, _ := h.segment(tokens)
	for _, p := range pieces {
		switch {
		case p.number != nil:
			w.terms = append(w.terms, formatNumber(*p.number))
		case p.entry != nil && only(p.entry.items, roleThing, roleWord, roleRoom, roleProp):
			for _, it := range p.entry.items {
				w.add(it)
			}
		case p.entry == nil || !only(p.entry.items, roleGlue, roleComma, roleEnd):
			w.terms = append(w.terms, singulars(tokens[p.from:p.to])...)
		}
	}
	return w
}

func (w *wording) add(it item) {
	switch it.role {
	case roleThing:
		w.types = addOnce(w.types, it.value)
	case roleRoom:
		w.room, w.roomNamed = true, w.roomNamed || (len(w.terms) > 0 && len(w.types) == 0 && it.value != "area")
	case roleName:
		w.terms, w.types, w.room = addOnce(w.terms, it.name.terms...), addOnce(w.types, it.name.types...), w.room || it.name.room
	default:
		w.terms = addOnce(w.terms, it.value)
	}
}

// addOnce never writes into the list's spare room, since wordings are shared.
func addOnce[T comparable](list []T, more ...T) []T {
	list = slices.Clip(list)
	for _, v := range more {
		if !slices.Contains(list, v) {
			list = append(list, v)
		}
	}
	return list
}

func within(words, list []string) bool {
	for _, word := range words {
		if !slices.Contains(list, word) {
			return false
		}
	}
	return true
}

// classify works out what the device is. Of the types in a name, only the last one counts:
// window blinds are no window.
func (d *device) classify(types map[string]deviceType) {
	var named []string
	for _, w := range d.names {
		head := ""
		for _, t := range w.types {
			if types[t].Carrier {
				named = append(named, t)
			} else {
				head = t
			}
		}
		named = append(named, head)
		d.terms = addOnce(addOnce(d.terms, w.terms...), w.types...)
	}
	for _, w := range []wording{d.area, d.floor, d.class} {
		d.terms = addOnce(addOnce(d.terms, w.terms...), w.types...)
	}
	for id, t := range types {
		excluded := slices.ContainsFunc(t.Unless, func(other string) bool { return slices.Contains(named, other) })
		byKind := slices.Contains(t.Kinds, d.Kind) && !excluded
		byName := slices.Contains(t.Named, d.Kind) && (slices.Contains(named, id) || slices.Contains(t.Classes, d.Class))
		if byKind || byName {
			d.types = addOnce(d.types, id)
			if t.PartOf != "" {
				d.types = addOnce(d.types, t.PartOf)
			}
		}
	}
}

func (d *device) is(deviceType string) bool { return slices.Contains(d.types, deviceType) }

func (d *device) detects() bool {
	spec, isSensor := d.Spec(devices.Measured)
	return isSensor && spec.Type == devices.TypeBool
}

// delicate devices are moved only when there is no doubt that they are meant.
func (d *device) delicate() bool { return d.Risk != devices.Reversible || d.aloof() }

// aloof devices are no part of "all", of a room or of a group.
func (d *device) aloof() bool { return !devices.Group{}.Includes(d.Device) }
