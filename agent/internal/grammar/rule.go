package grammar

import (
	"fmt"
	"slices"
	"strings"
)

// rule rewrites items by their neighbours, as in "noun [act=on] glue noun => weak=on".
// What stands in brackets is replaced. See docs/language.md.
type rule struct {
	before, middle, after []element
	// starts and ends tie the pattern to the edges of a clause.
	starts, ends bool
	output       []item
}

// element matches an item with one of the roles, and its value if one is given.
type element struct {
	choices  []item
	optional bool
}

func (e element) matches(it *item) bool {
	for i := range e.choices {
		if c := &e.choices[i]; c.role == it.role && (c.value == "" || c.value == it.value) {
			return true
		}
	}
	return false
}

func parseRule(text string, classes map[string]string) (r rule, err error) {
	pattern, output, arrow := strings.Cut(text, "=>")
	pattern, r.starts = strings.CutPrefix(strings.TrimSpace(pattern), "^")
	pattern, r.ends = strings.CutSuffix(pattern, "$")
	before, rest, opens := strings.Cut(pattern, "[")
	middle, after, closes := strings.Cut(rest, "]")
	elements := func(text string) (list []element) {
		for field := range strings.FieldsSeq(text) {
			var e element
			field, e.optional = strings.CutSuffix(field, "?")
			for choice := range strings.SplitSeq(field, "|") {
				if members, isClass := classes[choice]; isClass {
					choice = members
				}
				e.choices = append(e.choices, parseItems(choice)...)
			}
			list = append(list, e)
		}
		return list
	}
	r.before, r.middle, r.after, r.output = elements(before), elements(middle), elements(after), parseItems(output)
	if !arrow || !opens || !closes || len(r.middle) == 0 || r.middle[0].optional {
		return r, fmt.Errorf("the rule %q must read like: before [replaced] after => replacement", text)
	}
	slices.Reverse(r.before)
	return r, nil
}

// apply makes one pass from left to right, so the time is linear in the sentence.
func (r *rule) apply(items []item) []item {
	var out []item
	copied := 0
	for i := 0; i < len(items); i++ {
		end, ok := r.match(items, i)
		if !ok {
			continue
		}
		out = append(append(out, items[copied:i]...), r.replace(items[i:end])...)
		copied, i = end, end-1
	}
	if copied == 0 {
		return items
	}
	return append(out, items[copied:]...)
}

func (r *rule) match(items []item, at int) (end int, ok bool) {
	if !r.middle[0].matches(&items[at]) {
		return 0, false
	}
	end, ok = walk(r.middle, items, at, 1)
	right, okAfter := walk(r.after, items, end, 1)
	left, okBefore := walk(r.before, items, at-1, -1)
	starts := left < 0 || items[left].divides() || items[left].is(rolePlease, roleWant)
	ends := right == len(items) || items[right].divides() || items[right].is(rolePlease)
	return end, ok && okBefore && okAfter && (starts || !r.starts) && (ends || !r.ends)
}

func walk(elements []element, items []item, at, step int) (next int, ok bool) {
	for _, e := range elements {
		if at >= 0 && at < len(items) && e.matches(&items[at]) {
			at += step
		} else if !e.optional {
			return at, false
		}
	}
	return at, true
}

// replace gives "role=*" the value of the first matched item that has a number, or else of the first.
func (r *rule) replace(matched []item) []item {
	source := matched[max(0, slices.IndexFunc(matched, func(it item) bool { return it.is(roleNumber, roleValue, roleDuration) }))]
	var words []string
	for _, it := range matched {
		words = append(words, it.text)
	}
	text := spell(slices.Compact(words))
	out := slices.Clone(r.output)
	for i := range out {
		if out[i].value == "*" {
			out[i].value, out[i].n, out[i].plural = source.value, source.n, source.plural
		}
		out[i].text, out[i].typo = text, slices.ContainsFunc(matched, func(it item) bool { return it.typo })
	}
	return out
}
