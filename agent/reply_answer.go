package agent

import (
	"slices"

	"readback/agent/internal/grammar"
	"readback/devices"
	"readback/internal/plaintext"
)

// tally sorts devices by what fresh evidence says of a test.
type tally struct{ yes, no, unknown []devices.Status }

func judge(test grammar.Test, statuses []devices.Status) (t tally) {
	for _, s := range statuses {
		if !proves(s) || s.Moving {
			t.unknown = append(t.unknown, s)
			continue
		}
		switch holds, known := test.Holds(s.Device, s.State); {
		case !known:
			t.unknown = append(t.unknown, s)
		case holds:
			t.yes = append(t.yes, s)
		default:
			t.no = append(t.no, s)
		}
	}
	return t
}

// verdict is known only if the devices that did not tell could not change it.
func (t tally) verdict(every bool) (holds, known bool) {
	if every {
		return len(t.no)+len(t.unknown) == 0, len(t.no) > 0 || len(t.unknown) == 0
	}
	return len(t.yes) > 0, len(t.yes) > 0 || len(t.unknown) == 0
}

// answer words the readings that a question asked for.
func (v voice) answer(step grammar.Step, statuses []devices.Status) []string {
	if step.Test == nil {
		return v.readings(statuses, step.Prop)
	}
	t := judge(*step.Test, statuses)
	var sentences []string
	switch holds, known := t.verdict(step.Test.Every); {
	case step.Lists:
	case !known:
		sentences = append(sentences, v.Say("cannot_tell"))
	case holds:
		sentences = append(sentences, v.Say("yes"))
	default:
		sentences = append(sentences, v.Say("no"))
	}
	if len(statuses) == 1 || (len(statuses) <= namedUpTo && !step.Lists) {
		return append(sentences, v.readings(statuses, step.Prop)...)
	}
	count := v.count(len(t.yes), len(statuses), v.Say(step.Test.State))
	if step.Test.Every && !step.Lists {
		return slices.Concat(sentences, []string{count}, v.readings(slices.Concat(t.no, t.unknown), ""))
	}
	var which []devices.Device
	for _, s := range t.yes {
		which = append(which, s.Device)
	}
	if len(which) > 0 {
		count = v.Say("which", count, v.names(which))
	}
	return slices.Concat(sentences, []string{count}, v.readings(t.unknown, ""))
}

// maxQuoted keeps a long quotation from filling the reply.
const maxQuoted = 120

// refusal says why nothing was done, and what would work.
func (v voice) refusal(r grammar.Refusal, house []devices.Status) string {
	if area := r.UnknownArea; area != "" {
		r.UnknownArea = ""
		return v.Say("unknown_area", plaintext.Shorten(area, maxQuoted)) + v.Say("space") + v.refusal(r, house)
	}
	said := v.Say(string(r.Reason), plaintext.Shorten(r.Words, maxQuoted)+v.names(r.Devices))
	switch {
	case r.Reason == grammar.Choose && len(r.Devices) == 1:
		return v.Say("confirm", v.name(r.Devices[0]))
	case r.Reason == grammar.Choose:
		return v.Say("choose", v.list(v.labels(r.Devices), "or"))
	case r.Reason == grammar.Unable:
		return said + v.Say("space") + v.example(r.Devices[0])
	case len(house) > 0 && slices.Contains([]grammar.Reason{grammar.Unclear, grammar.Unknown, grammar.Missing, grammar.NoTarget}, r.Reason):
		at := slices.IndexFunc(house, func(s devices.Status) bool { return s.Kind == devices.Light && !s.Essential })
		return said + v.Say("space") + v.example(house[max(at, 0)].Device)
	}
	return said
}

// example suggests a sentence that the device takes.
func (v voice) example(d devices.Device) string {
	form := "try_switch"
	switch d.Kind {
	case devices.Cover, devices.Valve:
		form = "try_cover"
	case devices.Light, devices.Lock, devices.Dispenser, devices.Sensor:
		form = "try_" + string(d.Kind)
	}
	return v.Say("try", v.Say(form, v.name(d)))
}
