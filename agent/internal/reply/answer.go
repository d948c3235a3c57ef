package reply

import (
	"errors"
	"slices"
	"strings"

	"readback/agent/internal/evidence"
	"readback/agent/internal/grammar"
	"readback/agent/internal/query"
	"readback/devices"
	"readback/internal/plaintext"
)

// Answer words a yes, a no or an unknown.
func (v Voice) Answer(answer query.Answer) string {
	if answer == query.Unknown {
		return v.Say("cannot_tell")
	}
	return v.Say(string(answer))
}

// Verdict words the answer to a yes-or-no question: the devices that decide it, and then the rest.
func (v Voice) Verdict(step grammar.Step, verdict query.Verdict, rest []devices.Status) []string {
	detail := step.Prop
	if test := step.Query.Tests[0]; test.State == query.Colored {
		detail = devices.Color
	} else if test.Property != "" && test.Property != devices.Measured {
		detail = test.Property
	}
	grounds := v.Readings(verdict.Deciding, detail)
	if len(rest) == 0 {
		grounds = v.summary(verdict.Deciding, detail)
	}
	answer := v.Answer(verdict.Answer)
	if some := "some_" + string(verdict.Answer); step.Query.Tests[0].Of == query.Any && v.Replies[some] != "" {
		answer = v.Say(some)
	}
	return slices.Concat([]string{answer}, grounds, v.others(rest, detail), v.notAsked(step))
}

func (v Voice) notAsked(step grammar.Step) []string {
	said := v.LeftOut(step.LeftOut)
	if len(step.Unchecked) > 0 {
		said = append(said, v.Say("only_locked", v.Names(step.Unchecked)))
	}
	return said
}

// Summary is Readings, with a count in place of many names if all are in one state.
func (v Voice) Summary(statuses []devices.Status) []string { return v.summary(statuses, "") }

func (v Voice) summary(statuses []devices.Status, detail devices.Property) []string {
	if state, same := v.sharedState(statuses, detail); same && len(statuses) > namedUpTo {
		return []string{v.count(len(statuses), plainDevices(statuses), state)}
	}
	return v.Readings(statuses, detail)
}

// others tells of the devices that did not decide. Of many, it names only the silent ones.
func (v Voice) others(rest []devices.Status, detail devices.Property) []string {
	if len(rest) <= namedUpTo {
		return v.Readings(rest, detail)
	}
	if state, same := v.sharedState(rest, detail); same {
		return []string{v.Say("others_are", v.counted(len(rest), plainDevices(rest)), state)}
	}
	return v.Readings(slices.DeleteFunc(slices.Clone(rest), evidence.Proves), detail)
}

func (v Voice) sharedState(statuses []devices.Status, detail devices.Property) (state string, same bool) {
	for i, s := range statuses {
		own := v.State(s.Device, s.State, detail)
		if !evidence.Proves(s) || s.Moving || (i > 0 && own != state) {
			return "", false
		}
		state = own
	}
	return state, true
}

func plainDevices(statuses []devices.Status) []devices.Device {
	list := make([]devices.Device, len(statuses))
	for i, s := range statuses {
		list[i] = s.Device
	}
	return list
}

// Which words the answer to "which" and "how many".
func (v Voice) Which(step grammar.Step, t query.Tally) []string {
	p := step.Query.Tests[0].Predicate
	state := p.State
	if p.Not {
		state = state.Opposite()
	}
	var said []string
	switch heard := plainDevices(slices.Concat(t.Yes, t.No)); {
	case len(heard) == 0:
	case len(step.Devices) == 1:
		said = v.Readings(slices.Concat(t.Yes, t.No), step.Prop)
	case len(t.Yes) == 0 && len(t.Unknown) == 0:
		said = append([]string{v.Say("none")}, v.summary(t.No, step.Prop)...)
	case len(t.Yes) == 0:
		said = v.Readings(t.No, step.Prop)
	case state.Opposite() == "":
		said = v.Readings(t.Yes, step.Prop)
	default:
		said = []string{v.Say("which", v.count(len(t.Yes), step.Devices, v.Say(string(state))), v.Names(plainDevices(t.Yes)))}
	}
	return slices.Concat(said, v.Readings(t.Unknown, ""), v.notAsked(step))
}

// Trouble words an error by its class, since its own text is for logs and scripts.
func (v Voice) Trouble(err error) string {
	switch {
	case errors.Is(err, devices.ErrForbidden):
		return v.Say("trouble_rights")
	case errors.Is(err, devices.ErrBusy):
		return v.Say("trouble_busy")
	case v.Language == grammar.Default():
		return err.Error()
	}
	return v.Say("trouble")
}

// maxQuoted keeps a long quotation from filling the reply.
const maxQuoted = 120

// Refusal says why nothing was done, and what would work.
func (v Voice) Refusal(r grammar.Refusal, house []devices.Status) string {
	if area := r.UnknownArea; area != "" {
		r.UnknownArea = ""
		return v.Say("unknown_area", plaintext.Shorten(area, maxQuoted)) + v.Say("space") + v.Refusal(r, house)
	}
	said := v.Say(string(r.Reason), plaintext.Shorten(r.Words, maxQuoted)+v.Names(r.Devices))
	switch {
	case r.Reason == grammar.Choose && len(r.Devices) == 1:
		return v.Say("confirm", v.Name(r.Devices[0]))
	case r.Reason == grammar.Choose:
		return v.Say("choose", v.List(v.labels(r.Devices), "or"))
	case r.Asked:
	case r.Reason == grammar.Unable:
		return said + v.Say("space") + v.example(r.Devices[0])
	case r.Reason == grammar.NoAction, r.Reason == grammar.Missing:
		if at := slices.IndexFunc(house, func(s devices.Status) bool { return resembles(r.Words, v.Name(s.Device)) }); at >= 0 {
			return said + v.Say("space") + v.example(house[at].Device)
		}
	}
	return said
}

// resembles reports whether the words have all of a name in them, so that a hint about it fits.
func resembles(said, name string) bool {
	return !slices.ContainsFunc(grammar.WordsOf(name), func(word string) bool { return !strings.Contains(said, word) })
}

// example suggests a sentence that the device takes.
func (v Voice) example(d devices.Device) string {
	form := "try_switch"
	switch d.Kind {
	case devices.Cover, devices.Valve:
		form = "try_cover"
	case devices.Light, devices.Lock, devices.Dispenser, devices.Sensor, devices.Thermostat, devices.Button:
		form = "try_" + string(d.Kind)
	}
	return v.Say("try", v.Say(form, v.Name(d)))
}
