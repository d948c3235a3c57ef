package reply

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"readback/agent/internal/grammar"
	"readback/devices"
)

// Voice words things in one language.
type Voice struct{ *grammar.Language }

// maxListed is how many of a list are spelled out. The result's receipts and readings have them all.
const maxListed = 12

// Sentences ends each one, and joins them.
func (v Voice) Sentences(sentences ...string) string {
	ended := make([]string, len(sentences))
	for i, sentence := range sentences {
		ended[i] = v.Say("sentence", strings.TrimSuffix(sentence, "."))
	}
	return strings.Join(ended, v.Say("space"))
}

// Clauses joins the parts of one sentence.
func (v Voice) Clauses(parts []string) string {
	return strings.Join(parts, v.Say("semicolon", "", ""))
}

// List joins items with commas, and the last with "and" or "or".
func (v Voice) List(items []string, last string) string {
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
	return cmp.Or(d.Name, d.ID)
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
			labels[i] += " (" + cmp.Or(d.Area, d.ID) + ")"
		}
	}
	return labels
}

// Names lists devices.
func (v Voice) Names(list []devices.Device) string { return v.List(v.labels(list), "and") }

// Duration spells out a length of time.
func (v Voice) Duration(d time.Duration) string {
	var parts []string
	for _, unit := range []struct {
		name string
		n    float64
	}{{"hours", math.Floor(d.Hours())}, {"minutes", math.Floor((d % time.Hour).Minutes())}, {"seconds", (d % time.Minute).Seconds()}} {
		if unit.n > 0 {
			parts = append(parts, v.Say(unit.name, figure(unit.n)))
		}
	}
	return strings.Join(parts, v.Say("space"))
}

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
		words := [2]string{"clear", "detecting"}
		switch d.Class {
		case "leak", "moisture", "rain":
			words = [2]string{"dry", "wet"}
		case "door", "window":
			words = [2]string{"close", "open"}
		}
		return v.Say(words[int(value.Number())])
	}
	withUnit := func(name devices.Property) string {
		spec, _ := d.Spec(name)
		if s[name].Type() == devices.TypeText {
			return s[name].String()
		}
		return strings.TrimSpace(figure(s[name].Number()) + " " + spec.Unit)
	}
	if s[devices.Total].IsZero() {
		return v.Say("at", withUnit(devices.Measured))
	}
	return v.Say("at", v.Say("total", withUnit(devices.Measured), withUnit(devices.Total)))
}

// Wish words a request that has not been carried out.
func (v Voice) Wish(d devices.Device, req devices.Request) string {
	if req.Action == devices.Dispense {
		return v.Say("to_dispense", v.Name(d), v.portions(req.Portions))
	}
	return v.Say("to_be", v.Name(d), v.goal(d, req))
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
