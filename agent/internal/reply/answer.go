package reply

import (
	"slices"

	"readback/agent/internal/evidence"
	"readback/agent/internal/grammar"
	"readback/devices"
	"readback/internal/plaintext"
)

// Answer words the readings that a question asked for.
func (v Voice) Answer(step grammar.Step, statuses []devices.Status) []string {
	if step.Test == nil {
		return v.Readings(statuses, step.Prop)
	}
	t := evidence.Judge(*step.Test, statuses)
	var sentences []string
	switch holds, known := t.Verdict(step.Test.Every); {
	case step.Lists:
	case !known:
		sentences = append(sentences, v.Say("cannot_tell"))
	case holds:
		sentences = append(sentences, v.Say("yes"))
	default:
		sentences = append(sentences, v.Say("no"))
	}
	if len(statuses) == 1 || (len(statuses) <= namedUpTo && !step.Lists) {
		return append(sentences, v.Readings(statuses, step.Prop)...)
	}
	count := v.count(len(t.Yes), len(statuses), v.Say(step.Test.State))
	if step.Test.Every && !step.Lists {
		return slices.Concat(sentences, []string{count}, v.Readings(slices.Concat(t.No, t.Unknown), ""))
	}
	var which []devices.Device
	for _, s := range t.Yes {
		which = append(which, s.Device)
	}
	if len(which) > 0 {
		count = v.Say("which", count, v.Names(which))
	}
	return slices.Concat(sentences, []string{count}, v.Readings(t.Unknown, ""))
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
	case r.Reason == grammar.Unable:
		return said + v.Say("space") + v.example(r.Devices[0])
	case len(house) > 0 && slices.Contains([]grammar.Reason{grammar.Unclear, grammar.Unknown, grammar.Missing, grammar.NoTarget}, r.Reason):
		at := slices.IndexFunc(house, func(s devices.Status) bool { return s.Kind == devices.Light && !s.Essential })
		return said + v.Say("space") + v.example(house[max(at, 0)].Device)
	}
	return said
}

// example suggests a sentence that the device takes.
func (v Voice) example(d devices.Device) string {
	form := "try_switch"
	switch d.Kind {
	case devices.Cover, devices.Valve:
		form = "try_cover"
	case devices.Light, devices.Lock, devices.Dispenser, devices.Sensor:
		form = "try_" + string(d.Kind)
	}
	return v.Say("try", v.Say(form, v.Name(d)))
}
