package agent

import (
	"slices"
	"strconv"
	"strings"

	"readback/agent/internal/grammar"
	"readback/devices"
)

// reply says what the evidence shows, and nothing more, in the language of the task's sentence.
func reply(t *task, findings []finding) string {
	v := voice{grammar.Detect(t.ask.Text)}
	// Of each device, only the last reading counts, and none that a write has overtaken.
	told := map[string]bool{}
	for _, f := range findings {
		told[f.receipt.Device] = f.receipt.Sent || f.standing == holds || told[f.receipt.Device]
	}
	var latest []devices.Status
	for _, s := range slices.Backward(t.readings) {
		if !told[s.ID] {
			told[s.ID], latest = true, append(latest, s)
		}
	}
	slices.Reverse(latest)
	sentences := slices.Concat(v.findings(t, findings), v.readings(latest, ""))
	if len(sentences) == 0 {
		return v.sentences(v.Say("nothing"))
	}
	return v.sentences(sentences...)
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

// namedUpTo is the largest number of successes that are named one by one. Failures are always named.
const namedUpTo = 3

// findings words the writes: "58 of 60 are off; Porch and Attic did not answer".
func (v voice) findings(t *task, findings []finding) []string {
	// Writes with one goal are counted together, and the state that they were found in stays with each.
	var goals []string
	byGoal := map[string][]finding{}
	for _, f := range findings {
		if f.status.ID == "" {
			f.status.ID = f.receipt.Device
		}
		goal := v.goal(f.status.Device, f.receipt.Request())
		if byGoal[goal] == nil {
			goals = append(goals, goal)
		}
		byGoal[goal] = append(byGoal[goal], f)
	}
	var sentences []string
	for _, goal := range goals {
		group := byGoal[goal]
		counted := len(group) > namedUpTo && group[0].receipt.Action != devices.Dispense
		var said buckets[saying]
		held := 0
		for _, f := range group {
			if counted && f.standing == holds && !ranOut(f) {
				held++
			} else {
				said.add(v.saying(f, t.excused[f.receipt.Device]), f.status.Device)
			}
		}
		var parts []string
		if held > 0 {
			parts = append(parts, v.count(held, len(group), goal))
		}
		sentences = append(sentences, v.clauses(append(parts, v.sayings(said)...)))
	}
	return sentences
}

// ranOut is true of a timed run that was over by the time of the finish gate.
func ranOut(f finding) bool {
	running, known := f.status.Running(f.status.State)
	return f.receipt.For != 0 && known && !running
}

func (v voice) count(n, of int, state string) string {
	switch n {
	case of:
		return v.Say("all_are", strconv.Itoa(of), state)
	case 1:
		return v.Say("count_is", "1", strconv.Itoa(of), state)
	}
	return v.Say("count_are", strconv.Itoa(n), strconv.Itoa(of), state)
}

func (v voice) sayings(said buckets[saying]) []string {
	var parts []string
	for _, key := range said.keys {
		list, reply := said.devices[key], key.reply
		name := v.name(list[0])
		blinds := list[0].Kind == devices.Cover && v.Writes(name) && strings.HasSuffix(name, "s")
		if plural := reply + "_plural"; (len(list) > 1 || blinds) && v.Replies[plural] != "" {
			reply = plural
		}
		parts = append(parts, v.Say(reply, v.names(list), key.detail))
	}
	return parts
}

func (v voice) saying(f finding, excused bool) saying {
	r, d := f.receipt, f.status.Device
	now := v.state(d, f.status.State, r.Set.Properties()...)
	switch portions := v.portions(r.Portions); {
	case f.standing == holds && r.Action == devices.Dispense:
		return saying{"did_dispense", portions}
	case f.standing == holds && r.Action == devices.Stop:
		return saying{"is", v.Say("detail", v.Say("stopped"), now)}
	case f.standing == holds && ranOut(f):
		return saying{"ran", v.duration(r.For.Std())}
	case f.standing == holds && r.For != 0 && !proves(f.status):
		return saying{reply: "unconfirmed"}
	case f.standing == holds:
		return saying{"is", v.timed(now, r.For)}
	case f.standing == already:
		return saying{"already", now}
	case f.standing == undone && f.status.Moving:
		return saying{"undone", v.Say("moving", now)}
	case f.standing == undone:
		return saying{"undone", now}
	case f.standing == unconfirmed:
		return saying{reply: "unconfirmed"}
	case r.Outcome == devices.Planned && r.Action == devices.Dispense:
		return saying{"planned_dispense", portions}
	case r.Outcome == devices.Planned:
		return saying{"planned", v.goal(d, r.Request())}
	case r.Outcome == devices.AwaitingApproval:
		return saying{reply: "awaiting"}
	case r.Outcome == devices.Denied:
		return saying{"denied", r.Reason}
	case r.Outcome == devices.Failed:
		return saying{"failed", r.Reason}
	case r.Outcome == devices.Superseded:
		return saying{reply: "superseded"}
	case r.Outcome == devices.Pending:
		return saying{reply: "pending"}
	case d.Traits.OneWay:
		return saying{reply: "unverifiable"}
	case excused:
		return saying{reply: "silent_excused"}
	case len(r.Observed) > 0:
		return saying{"unknown", r.Reason}
	case r.Sent && d.Risk != devices.Reversible:
		return saying{reply: "silent_risky"}
	}
	return saying{reply: "silent"}
}

// readings words what the devices said, with one of their details if that is asked for.
func (v voice) readings(statuses []devices.Status, detail devices.Property) []string {
	var said buckets[saying]
	for _, s := range statuses {
		switch state := v.state(s.Device, s.State, detail); {
		case proves(s) && s.Moving:
			said.add(saying{"is", v.Say("moving", state)}, s.Device)
		case proves(s):
			said.add(saying{"is", state}, s.Device)
		case s.Traits.OneWay:
			said.add(saying{reply: "unverifiable"}, s.Device)
		case s.Fresh && s.Problem != "":
			said.add(saying{"unknown", s.Problem}, s.Device)
		default:
			said.add(saying{reply: "silent"}, s.Device)
		}
	}
	return v.sayings(said)
}

func (v voice) leftOut(list []devices.Device) []string {
	var said buckets[saying]
	for _, d := range list {
		if d.Essential {
			said.add(saying{reply: "left_essential"}, d)
		} else {
			said.add(saying{reply: "left_unable"}, d)
		}
	}
	return v.sayings(said)
}
