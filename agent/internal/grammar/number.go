package grammar

import "strconv"

// maxNumerals bounds the words of one number.
const maxNumerals = 8

// readNumber reads the number that the tokens begin with, in digits or in words. Length is 0 if there is none.
func (lex *lexicon) readNumber(tokens []string) (n float64, length int) {
	if r := firstRune(tokens[0]); isDigit(r) || r == '.' {
		if n, err := strconv.ParseFloat(tokens[0], 64); err == nil {
			return n, 1
		}
	}
	for _, l := range lex.languages {
		if n, length = l.readNumber(tokens[:min(len(tokens), maxNumerals)]); length > 0 {
			break
		}
	}
	return n, length
}

func (l *Language) readNumber(tokens []string) (n float64, length int) {
	var total, pending, place float64
	digits := 0 // numerals since the last multiplier
	for _, token := range tokens {
		if m, ok := l.Multipliers[token]; ok && (place == 0 || m < place) {
			total, pending, place, digits = total+max(pending, 1)*m, 0, m, 0
		} else if v, ok := l.Numbers[token]; ok && (digits == 0 || (pending == 0 && place > 0) || (digits == 1 && pending >= 20 && v < 10)) {
			pending, digits = pending+v, digits+1
		} else {
			break
		}
		length++
	}
	if l.ShortNumbers && digits == 1 && place >= 100 {
		pending *= place / 10
	}
	return total + pending, length
}

// joinDurations makes one item of "ten minutes", "half an hour", "一个半小时" or "an hour and 15 minutes".
func joinDurations(items []item) []item {
	out := items[:0]
	ends := func(roles ...role) bool {
		if len(out) < len(roles) {
			return false
		}
		for i, r := range roles {
			if out[len(out)-len(roles)+i].role != r {
				return false
			}
		}
		return true
	}
	back := func(n int) item { return out[len(out)-n] }
	join := func(count int, seconds float64) {
		joined := item{role: roleDuration, n: seconds}
		var words []string
		for _, it := range out[len(out)-count:] {
			words, joined.typo = append(words, it.text), joined.typo || it.typo
		}
		if len(words[0]) < 100 {
			joined.text = spell(words)
		}
		out = append(out[:len(out)-count], joined)
	}
	for _, it := range items {
		switch out = append(out, it); {
		case ends(roleNumber, roleAnd, roleHalf, roleUnit):
			join(4, (back(4).n+0.5)*it.n)
		case ends(roleNumber, roleHalf, roleUnit):
			join(3, (back(3).n+0.5)*it.n)
		case ends(roleNumber, roleUnit):
			join(2, back(2).n*it.n)
		case ends(roleHalf, roleUnit), ends(roleHalf, roleDuration):
			join(2, it.n/2)
		}
		// Only a smaller part continues a duration: "for 5 minutes and 10 minutes later" has two.
		switch {
		case ends(roleDuration, roleDuration) && isPartOf(back(1).n, back(2).n):
			join(2, back(2).n+back(1).n)
		case ends(roleDuration, roleAnd, roleDuration) && isPartOf(back(1).n, back(3).n):
			join(3, back(3).n+back(1).n)
		}
	}
	return out
}

func isPartOf(small, large float64) bool {
	return (large >= 3600 && small < 3600) || (large >= 60 && small < 60)
}
