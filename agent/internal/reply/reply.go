// Package reply words what the evidence shows, and nothing more, in the language of the sentence.
package reply

import (
	"slices"
	"strconv"
	"strings"

	"readback/agent/internal/evidence"
	"readback/devices"
)

// Report tells of the writes, and of the readings that they have not overtaken.
func (v Voice) Report(findings []evidence.Finding, readings []devices.Status) string {
	// Of each device, only the last reading counts, and none that a write has overtaken.
	told := map[string]bool{}
	for _, f := range findings {
		told[f.Receipt.Device] = f.Receipt.Sent || f.Standing == evidence.Holds || told[f.Receipt.Device]
	}
	var latest []devices.Status
	for _, s := range slices.Backward(readings) {
		if !told[s.ID] {
			told[s.ID], latest = true, append(latest, s)
		}
	}
	slices.Reverse(latest)
	sentences := slices.Concat(v.Findings(findings), v.Readings(latest, ""))
	if len(sentences) == 0 {
		return v.Sentences(v.Say("nothing"))
	}
	return v.Sentences(sentences...)
}

// buckets gathers the devices of which the same is said, in the order of first mention.
type buckets[K comparable] struct {
	keys    []K
	devices map[K][]devices.Device
}

func (b *buckets[K]) add(key K, d devices.Device) {
	if b.devices == nil {
		b.devices = map[K][]devices.Device{}
	}
	if b.devices[key] == nil {
		b.keys = append(b.keys, key)
	}
	b.devices[key] = append(b.devices[key], d)
}

// saying is a reply's key with what follows the names in it.
type saying struct{ reply, detail string }

// whole is the reply of a saying whose detail is complete sentences.
const whole = ""

// namedUpTo is the largest number of successes that are named one by one. Failures are always named.
const namedUpTo = 3

// Findings words the writes: "58 of 60 are off; Porch and Attic did not answer".
func (v Voice) Findings(findings []evidence.Finding) []string {
	// Writes with one goal are counted together, and the state that they were found in stays with each.
	var goals []string
	byGoal := map[string][]evidence.Finding{}
	for _, f := range findings {
		if f.Status.ID == "" {
			f.Status.ID = f.Receipt.Device
		}
		goal := v.goal(f.Status.Device, f.Receipt.Request())
		if byGoal[goal] == nil {
			goals = append(goals, goal)
		}
		byGoal[goal] = append(byGoal[goal], f)
	}
	var sentences []string
	for _, goal := range goals {
		group := byGoal[goal]
		boosts := group[0].Status.Kind == devices.Thermostat && group[0].Receipt.For != 0 // each goes back to its own
		counted := len(group) > namedUpTo && group[0].Receipt.Action != devices.Dispense && !boosts
		var said buckets[saying]
		held, all := 0, make([]devices.Device, len(group))
		for i, f := range group {
			all[i] = f.Status.Device
			if counted && f.Standing == evidence.Holds && !ranOut(f) {
				held++
			} else {
				said.add(v.saying(f), f.Status.Device)
			}
		}
		var parts []string
		if held > 0 {
			parts = append(parts, v.count(held, all, v.reached(group[0])))
		}
		sentences = append(sentences, v.Clauses(append(parts, v.sayings(said)...)))
	}
	return sentences
}

// ranOut is true of a timed run that was over by the time of the finish gate.
func ranOut(f evidence.Finding) bool {
	running, known := f.Status.Running(f.Status.State)
	return f.Receipt.For != 0 && known && !running
}

// reached words the state that a write asked for.
func (v Voice) reached(f evidence.Finding) string {
	return v.goal(f.Status.Device, f.Receipt.Request())
}

func (v Voice) count(n int, of []devices.Device, state string) string {
	switch all := v.counted(len(of), of); n {
	case len(of):
		return v.Say("all_are", all, state)
	case 1:
		return v.Say("count_is", v.Say("counted", "1"), all, state)
	default:
		return v.Say("count_are", v.Say("counted", strconv.Itoa(n)), all, state)
	}
}

// counted is a number of devices, with their noun if the language wants one and they are of one kind.
func (v Voice) counted(n int, list []devices.Device) string {
	form := "counted_" + string(list[0].Kind)
	if v.Replies[form] == "" || slices.ContainsFunc(list, func(d devices.Device) bool { return d.Kind != list[0].Kind }) {
		form = "counted"
	}
	return v.Say(form, strconv.Itoa(n))
}

func (v Voice) sayings(said buckets[saying]) []string {
	var parts []string
	for _, key := range said.keys {
		list, reply := said.devices[key], key.reply
		if reply == whole {
			parts = append(parts, strings.TrimRight(key.detail, ".。"))
			continue
		}
		name := v.Name(list[0])
		blinds := list[0].Kind == devices.Cover && v.Writes(name) && strings.HasSuffix(name, "s")
		if plural := reply + "_plural"; (len(list) > 1 || blinds) && v.Replies[plural] != "" {
			reply = plural
		}
		parts = append(parts, v.Say(reply, v.Names(list), key.detail))
	}
	return parts
}

func (v Voice) saying(f evidence.Finding) saying {
	r, d := f.Receipt, f.Status.Device
	now := v.State(d, f.Status.State, r.Set.Properties()...)
	switch portions := v.portions(r.Portions); {
	case f.Standing == evidence.Holds && r.Action == devices.Dispense:
		return saying{"did_dispense", portions}
	case f.Standing == evidence.Holds && r.Action == devices.Stop:
		return saying{"is", v.Say("detail", v.Say("stopped"), now)}
	case f.Standing == evidence.Holds && ranOut(f):
		return saying{"ran", v.Duration(r.For.Std())}
	case f.Standing == evidence.Holds && r.For != 0 && !evidence.Proves(f.Status):
		return saying{reply: "unconfirmed"}
	case f.Standing == evidence.Holds && d.Kind == devices.Thermostat && !r.Until.IsZero():
		return saying{"is", v.boosted(f, now)}
	case f.Standing == evidence.Holds:
		return saying{"is", v.timed(now, r.For)}
	case f.Standing == evidence.Already:
		return saying{"already", now}
	case f.Standing == evidence.Undone && f.Status.Moving:
		return saying{"undone", v.Say("moving", now)}
	case f.Standing == evidence.Undone:
		return saying{"undone", now}
	case f.Standing == evidence.Unconfirmed:
		return saying{reply: "unconfirmed"}
	case r.Outcome == devices.Planned && r.Action == devices.Dispense:
		return saying{"planned_dispense", portions}
	case r.Outcome == devices.Planned:
		return saying{"planned", v.wishing().goal(d, r.Request())}
	case r.Outcome == devices.AwaitingApproval:
		return saying{reply: "awaiting"}
	case r.Outcome == devices.Denied, r.Outcome == devices.Failed:
		return saying{whole, v.Receipt(r)}
	case r.Outcome == devices.Superseded:
		return saying{reply: "superseded"}
	case r.Outcome == devices.Pending:
		return saying{reply: "pending"}
	case d.Traits.OneWay:
		return saying{reply: "unverifiable"}
	case f.Excused:
		return saying{reply: "silent_excused"}
	case len(r.Observed) > 0, r.Facts != nil && r.Facts.Case != "": // more is known than that it was silent
		return saying{whole, v.Receipt(r)}
	case r.Sent && d.Risk != devices.Reversible:
		return saying{reply: "silent_risky"}
	}
	return saying{reply: "silent"}
}

// Readings words what the devices said, with one of their details if that is asked for.
func (v Voice) Readings(statuses []devices.Status, detail devices.Property) []string {
	var said buckets[saying]
	for _, s := range statuses {
		switch state := v.State(s.Device, s.State, detail); {
		case s.Kind == devices.Button:
			said.add(saying{"is", state}, s.Device)
		case evidence.Proves(s) && s.Moving:
			said.add(saying{"is", v.Say("moving", state)}, s.Device)
		case evidence.Proves(s):
			said.add(saying{"is", state}, s.Device)
		case s.Traits.OneWay:
			said.add(saying{reply: "unverifiable"}, s.Device)
		case s.Fresh && s.Problem != "":
			said.add(saying{reply: "garbled"}, s.Device)
		default:
			said.add(saying{reply: "silent"}, s.Device)
		}
	}
	return v.sayings(said)
}

// LeftOut says why devices were not part of a group.
func (v Voice) LeftOut(list []devices.Device) []string {
	var said buckets[saying]
	for _, d := range list {
		switch {
		case d.Essential:
			said.add(saying{reply: "left_essential"}, d)
		case d.Undecided:
			said.add(saying{reply: "left_undecided"}, d)
		case d.IsDoor():
			said.add(saying{reply: "left_door"}, d)
		default:
			said.add(saying{reply: "left_unable"}, d)
		}
	}
	return v.sayings(said)
}
