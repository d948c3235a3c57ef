package reply

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"readback/agent/internal/calendar"
	"readback/agent/internal/grammar"
	"readback/agent/internal/query"
	"readback/devices"
	"readback/internal/words"
)

// Voice words things in one language.
type Voice struct {
	*grammar.Language
	// Fahrenheit turns what is in °C into °F.
	Fahrenheit bool
	// Brief cuts lists sooner, for a reply that is spoken.
	Brief bool
	// Now is in the home's time zone, and Device finds a device by its id.
	Now    time.Time
	Device func(id string) devices.Device
	// wishes is true while states are worded as what is wanted.
	wishes bool
}

// Say is the language's, which may have another word for a state that is only wanted.
func (v Voice) Say(reply string, parts ...string) string {
	if wanted := "wanted_" + reply; v.wishes && v.Replies[wanted] != "" {
		reply = wanted
	}
	return v.Language.Say(reply, parts...)
}

func (v Voice) wishing() Voice {
	v.wishes = true
	return v
}

func (v Voice) speaker() words.Speaker {
	return words.Speaker{Language: v.Code, Fahrenheit: v.Fahrenheit, Now: v.Now, Device: v.Device}
}

// Receipt says in whole sentences why a write did not work.
func (v Voice) Receipt(r devices.Receipt) string {
	// These are the agent's own denials, of writes that never reached the engine.
	if own := "denied_" + cmp.Or(r.Rule, "busy"); r.ID == "" && r.Facts == nil && v.Replies[own] != "" {
		return v.Say(own, v.Name(v.Device(r.Device)))
	}
	return v.speaker().Receipt(r)
}

// Alert says in whole sentences what an alert is about.
func (v Voice) Alert(a devices.Alert) string { return v.speaker().Alert(a) }

// Time words a moment, past or to come, with its day unless that is today.
func (v Voice) Time(t time.Time) string {
	t = t.In(v.Now.Location())
	clock := t.Format("15:04")
	switch days := int(math.Round(calendar.On(t, 0, 0).Sub(calendar.On(v.Now, 0, 0)).Hours() / 24)); {
	case days == 0:
		return v.Say("today", clock)
	case days == 1:
		return v.Say("tomorrow", clock)
	case days == -1:
		return v.Say("yesterday", clock)
	case days > 1 && days < 7:
		return v.Say("on_day", v.Say(t.Weekday().String()), clock)
	}
	return v.Say("on_day", t.Format(v.Say("date_layout")), clock)
}

// maxListed is how many of a list are spelled out. The result's receipts and readings have them all.
func (v Voice) maxListed() int {
	if v.Brief {
		return 3
	}
	return 12
}

// Sentences ends each one, and joins them.
func (v Voice) Sentences(sentences ...string) string {
	var ended []string
	for _, sentence := range sentences {
		if sentence != "" {
			ended = append(ended, v.Say("sentence", strings.TrimRight(sentence, ".。")))
		}
	}
	return strings.Join(ended, v.Say("space"))
}

// Clauses joins the parts of one sentence.
func (v Voice) Clauses(parts []string) string {
	return strings.Join(parts, v.Say("semicolon", "", ""))
}

// List joins items with commas, and the last with "and" or "or".
func (v Voice) List(items []string, last string) string {
	maxListed := v.maxListed()
	if len(items) > maxListed+1 {
		items = append(slices.Clone(items[:maxListed]), v.Say("more", strconv.Itoa(len(items)-maxListed)))
	}
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return v.Say(last, strings.Join(items[:len(items)-1], v.Say("comma", "", "")), items[len(items)-1])
}

// Name prefers a name or alias in the language's script.
func (v Voice) Name(d devices.Device) string {
	if at := slices.IndexFunc(d.Aliases, v.Writes); at >= 0 && !v.Writes(d.Name) {
		return d.Aliases[at]
	}
	return cmp.Or(words.FullName(d), d.ID)
}

// labels are the devices' names, with the room where two are alike.
func (v Voice) labels(list []devices.Device) []string {
	labels, count := make([]string, len(list)), map[string]int{}
	for i, d := range list {
		labels[i] = v.Name(d)
		count[labels[i]]++
	}
	for i, d := range list {
		if count[labels[i]] > 1 {
			labels[i] += " (" + cmp.Or(d.Area, strconv.Itoa(i+1)) + ")"
		}
	}
	return labels
}

// Names lists devices.
func (v Voice) Names(list []devices.Device) string { return v.List(v.labels(list), "and") }

// Duration spells out a length of time.
func (v Voice) Duration(d time.Duration) string { return v.speaker().Duration(d) }

func figure(n float64) string { return strconv.FormatFloat(math.Round(n*1000)/1000, 'f', -1, 64) }

// State words a state, with those of its details that are asked for.
func (v Voice) State(d devices.Device, s devices.State, details ...devices.Property) string {
	either := func(p devices.Property, yes, no string) string {
		if s[p].Bool() {
			return v.Say(yes)
		}
		return v.Say(no)
	}
	position, level := s[devices.Position], s[d.Kind.Level()]
	switch {
	case d.Kind == devices.Button:
		return v.Say("stateless")
	case d.Kind == devices.Thermostat:
		return v.thermostat(d, s, details)
	case d.Kind == devices.Cover && slices.Contains(details, devices.Tilt):
		return v.slats(d, s, details)
	case len(d.Properties) == 0 || s[d.Properties[0].Name].IsZero():
		return v.Say("unread")
	case d.Kind == devices.Sensor:
		return v.measurement(d, s)
	case d.Kind == devices.Dispenser:
		return v.Say("dispensed", s[devices.Dispensed].String())
	case d.Kind == devices.Lock:
		return either(devices.Locked, "lock", "unlock")
	case position.Number() > 0 && position.Number() < 100 && (d.Kind == devices.Cover || s[devices.Open].Bool()):
		return v.Say("part_open", figure(position.Number()))
	case d.Kind == devices.Cover && position.Number() == 0:
		return v.Say("close")
	case d.Kind == devices.Cover:
		return v.Say("open")
	case d.Kind == devices.Valve:
		return either(devices.Open, "open", "close")
	case !s[devices.On].Bool():
		return v.Say("off")
	}
	text := v.Say("on")
	if !level.IsZero() {
		text = v.Say("on_at", figure(level.Number()))
	}
	for _, name := range details {
		switch value := s[name]; {
		case value.IsZero():
		case name == devices.Color:
			text = v.Say("detail", text, v.color(value.String()))
		case name == devices.ColorTemp:
			text = v.Say("detail", text, figure(math.Round(value.Number()))+" K")
		case name == devices.Direction && (value.String() == devices.Forward || value.String() == devices.Reverse):
			text = v.Say("detail", text, v.Say(value.String()))
		}
	}
	return text
}

var plainColors = []string{"white", "red", "orange", "yellow", "green", "cyan", "blue", "purple", "pink"}

func (v Voice) color(hex string) string {
	rgb, _ := devices.ParseColor(hex)
	for _, name := range plainColors {
		if plain, _ := devices.ParseColor(name); plain.Full() == rgb.Full() {
			return v.Say(name)
		}
	}
	return hex
}

func (v Voice) measurement(d devices.Device, s devices.State) string {
	value := s[devices.Measured]
	if value.Type() == devices.TypeBool {
		either := [2]string{"clear", "detecting"}
		switch {
		case query.Predicate{State: query.Wet}.Applies(d):
			either = [2]string{"dry", "wet"}
		case query.IsContact(d):
			either = [2]string{"close", "open"}
		}
		return v.Say(either[int(value.Number())])
	}
	withUnit := func(name devices.Property) string {
		if s[name].Type() == devices.TypeText {
			return s[name].String()
		}
		return v.spoken(d, name, s[name])
	}
	if spec, _ := d.Spec(devices.Total); s[devices.Total].IsZero() || spec.Unit == "" { // without a unit, a total means nothing
		return v.Say("at", withUnit(devices.Measured))
	}
	return v.Say("at", v.Say("total", withUnit(devices.Measured), withUnit(devices.Total)))
}

// Wish words a request that has not been carried out.
func (v Voice) Wish(d devices.Device, req devices.Request) string {
	if req.Action == devices.Dispense {
		return v.Say("to_dispense", v.Name(d), v.portions(req.Portions))
	}
	return v.Say("to_be", v.Name(d), v.wishing().goal(d, req))
}

// goal words what a request asks for.
func (v Voice) goal(d devices.Device, req devices.Request) string {
	if req.Action == devices.Stop {
		return v.Say("stopped")
	}
	target, _ := d.Target(req.Set) // without one, the state reads as unknown
	return v.timed(v.State(d, target, target.Properties()...), req.For)
}

func (v Voice) timed(state string, runFor devices.Duration) string {
	if runFor == 0 {
		return state
	}
	return v.Say("for", state, v.Duration(runFor.Std()))
}

func (v Voice) portions(count int) string {
	if count == 1 {
		return v.Say("portion")
	}
	return v.Say("portions", strconv.Itoa(count))
}

// Recurrence words a time like "06:30", sunrise or sunset, on some days or on all.
func (v Voice) Recurrence(at string, days []time.Weekday) string {
	if v.Replies[at] != "" {
		at = v.Say(at)
	}
	names := []string{v.Say("day")}
	if len(days) > 0 {
		names = nil
	}
	for _, day := range days {
		names = append(names, v.Say(day.String()))
	}
	return v.Say("every", v.List(names, "and"), at)
}

// NamesOf lists devices by their ids.
func (v Voice) NamesOf(ids []string) string {
	list := make([]devices.Device, len(ids))
	for i, id := range ids {
		list[i] = v.Device(id)
	}
	return v.Names(list)
}

// Capped keeps the first of many sentences, and counts the rest.
func (v Voice) Capped(sentences []string) []string {
	maxListed := v.maxListed()
	if len(sentences) <= maxListed {
		return sentences
	}
	return append(sentences[:maxListed:maxListed], v.Say("more", strconv.Itoa(len(sentences)-maxListed)))
}

// Amount words a figure with its unit.
func (v Voice) Amount(n float64, unit string) string {
	if v.Replies["unit_"+unit] != "" {
		return v.Say("unit_"+unit, figure(n))
	}
	return strings.TrimSpace(figure(n) + " " + unit)
}

// Either lists devices of which one is meant.
func (v Voice) Either(list []devices.Device) string { return v.List(v.labels(list), "either") }

// StateWord is the device's own word for a state: a valve is open where a lamp is on.
func (v Voice) StateWord(d devices.Device, state query.State) string {
	return v.Say(string(OwnState(d, state)))
}

// OwnState is the state as it is said of this kind of device.
func OwnState(d devices.Device, state query.State) query.State {
	switch switched := d.Kind.Power() == devices.On; {
	case switched && state == query.Open:
		return query.On
	case switched && state == query.Closed:
		return query.Off
	case d.Kind == devices.Valve && state == query.On:
		return query.Open
	case d.Kind == devices.Valve && state == query.Off:
		return query.Closed
	}
	return state
}

// Aside adds a detail that exists only in English, and so is left out of any other language's reply.
func (v Voice) Aside(english string) string {
	if v.Language != grammar.Default() {
		return ""
	}
	return ": " + english
}
