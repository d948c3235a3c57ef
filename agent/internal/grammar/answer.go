package grammar

import (
	"maps"
	"slices"
)

var ordinals = []string{"first", "second", "third", "fourth"}

// answer takes a sentence as the answer to "which one?", if it is one, and plans the question's sentence again.
func (r *reader) answer(items []item, open *openQuestion) (plan Plan, answered bool) {
	doubts := slices.ContainsFunc(items, func(it item) bool { return it.typo || it.value == "question" })
	items = without(items, rolePlease, roleWant, roleComma, roleEnd, roleIt)
	choices := r.byID(open.choices)
	var chosen []*device
	switch {
	case len(items) == 0:
		return plan, false
	case only(items, roleNo):
		return Plan{Refusal: &Refusal{Reason: Cancelled}}, true
	case open.proposed != nil && len(open.choices) == 0:
		if doubts || !only(items, roleYes) {
			return plan, false
		}
		return r.confirmed(open.proposed), true
	case only(items, roleYes) && len(choices) == 1, has(items, roleAll) && only(items, roleYes, roleAll, roleHouse), only(items, roleHouse):
		chosen = choices
		if len(choices) > 1 {
			chosen = filter(choices, func(d *device) bool { return !d.aloof() })
		}
	case only(items, roleYes, roleThing, roleWord, roleName, roleRoom, roleNumber, roleAnd, roleAll):
		if chosen = choose(without(items, roleYes), choices); chosen == nil {
			return plan, false
		}
	default:
		return plan, false
	}
	several := len(chosen) > 1 && !has(items, roleAll, roleAnd, roleHouse)
	if len(chosen) == 0 || (slices.ContainsFunc(chosen, (*device).delicate) && (doubts || several)) {
		plan.Refusal, plan.Memory = &Refusal{Reason: Choose, Devices: plain(choices)}, r.memory
		plan.Memory.open = open
		return plan, len(choices) > 0
	}
	if open.proposed != nil {
		steps := slices.Clone(open.proposed)
		steps[open.clause].Devices, steps[open.clause].Group = plain(chosen), len(chosen) > 1
		return r.confirmed(steps), true
	}
	r.text, r.area, r.answers = open.text, open.area, map[int][]string{}
	maps.Copy(r.answers, open.answers)
	r.answers[open.clause] = idsOf(chosen)
	return r.understand(r.tag(tokenize(open.text))), true
}

// confirmed is a model's plan that the person has agreed to. The config may have changed meanwhile.
func (r *reader) confirmed(steps []Step) Plan {
	for _, step := range steps {
		if len(r.byID(deviceIDs(step.Devices))) != len(step.Devices) {
			return Plan{Refusal: &Refusal{Reason: NoTarget}}
		}
	}
	return Plan{Steps: steps, Proposed: true, Memory: memoryOf(steps)}
}

// choose returns the choices that the words mean, or nil if a part of them means none.
func choose(items []item, choices []*device) (chosen []*device) {
	if len(items) == 0 || len(items) > maxWords {
		return nil
	}
	var p phrase
	for i, it := range items {
		if it.role != roleAnd {
			p.take(it)
		}
		if it.role != roleAnd && i < len(items)-1 {
			continue
		}
		meant := prefer(filter(choices, p.fits), func(d *device) bool { return p.locates(d) || p.namesFully(d) })
		meant = prefer(meant, func(d *device) bool { return slices.Contains(p.named, d) && len(p.places) == 0 })
		if len(meant) == 0 && len(p.terms) == 1 {
			if n := slices.Index(ordinals, p.terms[0]); n >= 0 && n < len(choices) {
				meant = choices[n : n+1]
			}
		}
		if len(meant) == 0 || p.isEmpty() {
			return nil
		}
		chosen, p = addOnce(chosen, meant...), phrase{}
	}
	return chosen
}
