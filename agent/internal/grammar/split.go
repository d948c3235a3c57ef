package grammar

import "slices"

// span is the items of one clause.
type span struct {
	items  []item
	except [][]item
	// join is what stands before it, or "" if it runs on from the last one or is the first.
	join                      role
	conditional, questionMark bool
	// or is true if that join is "or".
	or bool
	// alone is true if the sentence has no other clause.
	alone bool
}

// splitter cuts a sentence at its conjunctions and marks, and where a new verb begins.
type splitter struct {
	spans []span
	open  span
	// What the open span has so far.
	acts, names, asks bool
	unclear           string
}

// maxClauses bounds a sentence, and maxWords each of its clauses.
const (
	maxClauses = 16
	maxWords   = 48
)

func split(items []item) ([]span, *Refusal) {
	var s splitter
	for i := 0; i < len(items); i++ {
		switch it := items[i]; {
		case it.divides():
			s.open.questionMark = it.value == "question"
			s.cut(it.role)
			s.open.or = s.open.or || it.value == "or"
		case it.role == roleIf:
			s.cut(roleComma)
			s.open.conditional = true
		case it.role == roleExcept:
			i += s.takeExceptions(it, items[i+1:])
		default:
			complete := s.acts && (s.names || s.open.conditional || has(s.open.items, roleFeel))
			if it.is(roleVerb, roleObject, roleCheck) && complete && !s.asks {
				s.cut("")
			}
			s.open.items = append(s.open.items, it)
			s.acts = s.acts || it.is(roleAct, roleFeel) || it.isValue() || (s.open.conditional && it.is(roleState))
			s.names = s.names || it.isNoun() || it.role == roleIt
			s.asks = s.asks || it.is(roleAsk, roleCheck)
		}
		if len(s.spans) > maxClauses || len(s.open.items) > maxWords || len(s.open.except) > maxClauses {
			return nil, &Refusal{Reason: TooLong}
		}
	}
	if s.cut(""); s.open.conditional || s.open.or {
		return nil, &Refusal{Reason: Unclear}
	}
	if last := len(s.spans) - 1; last >= 0 && (s.open.join == roleAnd || s.open.join == roleThen) {
		s.spans[last].items = append(s.spans[last].items, item{role: roleGuess}) // it was cut short
	}
	spans, unclear := mergeAsides(s.spans)
	if unclear != "" || s.unclear != "" {
		return nil, &Refusal{Reason: Unknown, Words: unclear + s.unclear}
	}
	if len(spans) == 1 {
		spans[0].alone = true
	}
	return spans, nil
}

// joinStrength decides between neighbouring joins, as in ", and then".
var joinStrength = map[role]int{roleComma: 1, roleEnd: 2, roleAnd: 3, roleThen: 4}

func (s *splitter) cut(join role) {
	if len(s.open.items) == 0 && len(s.open.except) == 0 {
		if joinStrength[join] > joinStrength[s.open.join] {
			s.open.join = join
		}
		return
	}
	s.spans = append(s.spans, s.open)
	s.open, s.acts, s.names, s.asks = span{join: join}, false, false, false
}

// takeExceptions takes the list of nouns after "except", and returns its length.
func (s *splitter) takeExceptions(except item, rest []item) (taken int) {
	for {
		end := taken
		for end < len(rest) && end-taken < maxWords && (rest[end].isNoun() || rest[end].role == roleNumber) {
			end++
		}
		if end == taken {
			s.unclear = except.text
			return taken
		}
		s.open.except = append(s.open.except, rest[taken:end])
		if end < len(rest) && rest[end].role == roleExceptEnd {
			return end + 1
		}
		next := end
		for next < len(rest) && rest[next].is(roleAnd, roleComma) {
			next++
		}
		if next == end || len(s.open.except) > maxClauses || !s.continuesList(rest[next:], rest[next-1].role == roleAnd) {
			return end
		}
		taken = next
	}
}

// continuesList tells "except the hall and the porch" from "except the hall, and the fan on".
func (s *splitter) continuesList(rest []item, afterAnd bool) bool {
	for i, it := range rest[:min(len(rest), maxWords)] {
		if !it.isNoun() && it.role != roleNumber {
			return i > 0 && (it.divides() || it.is(roleExceptEnd, rolePlease) || (afterAnd && !s.acts))
		}
	}
	return len(rest) > 0
}

// mergeAsides puts a part that a comma set off, like "in the kitchen" or "please", back into its clause.
func mergeAsides(spans []span) (merged []span, unclear string) {
	for i := 0; i < len(spans); i++ {
		s, last := spans[i], len(merged)-1
		fitsLast := last >= 0 && s.join != roleAnd && s.join != roleThen && s.isAsideOf(merged[last])
		fitsNext := i+1 < len(spans) && spans[i+1].join != roleAnd && s.isAsideOf(spans[i+1])
		switch {
		case fitsLast && fitsNext && !only(s.items, rolePlease, roleWant, roleAgain, roleGuess):
			return nil, s.items[0].text // it could belong to either
		case fitsLast && len(s.items) == 0 && fitsNext:
			return nil, s.except[0][0].text
		case fitsLast:
			merged[last].items, merged[last].except = slices.Concat(merged[last].items, s.items), slices.Concat(merged[last].except, s.except)
			merged[last].questionMark = merged[last].questionMark || s.questionMark
		case fitsNext:
			next := &spans[i+1]
			next.items, next.except, next.join = slices.Concat(s.items, next.items), slices.Concat(s.except, next.except), s.join
		default:
			merged = append(merged, s)
		}
	}
	return merged, ""
}

func (s span) isAsideOf(other span) bool {
	isPlace := func(it item) bool {
		return it.is(roleWord, roleRoom, roleHere, roleHouse) || (it.role == roleName && len(it.name.terms) > 0)
	}
	for _, it := range s.items {
		switch {
		case it.role == roleName && len(it.name.places) == 0, it.role == roleWord && it.name != nil && len(it.name.places) == 0:
			return false
		case isPlace(it):
			if slices.ContainsFunc(other.items, isPlace) {
				return false
			}
		case it.is(rolePlease, roleWant, roleAgain, roleGuess, roleAsked, roleCheck, roleLeft):
		case other.conditional, !it.isValue() && !it.is(roleAll, roleDuration, roleDelay, roleAmount, roleTo, roleProp, roleFully):
			return false
		}
	}
	return !s.conditional
}
