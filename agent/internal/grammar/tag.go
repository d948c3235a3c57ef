package grammar

import (
	"math"
	"slices"
	"strconv"

	"readback/devices"
)

// piece is a stretch of tokens: a phrase, a name, both, a number, or one unknown token.
type piece struct {
	from, to int
	entry    *entry
	name     *name
	number   *float64
}

// A cut costs less the fewer pieces it has, and much more for each token that it leaves unknown.
const (
	pieceCost   = 2
	unknownCost = 7
)

// segment finds the cheapest way to cut tokens into pieces, and the language that most of them speak for.
func (h *House) segment(tokens []string) ([]piece, *Language) {
	stems := singulars(tokens)
	cost, last := make([]int, len(tokens)+1), make([]piece, len(tokens)+1)
	for i := range tokens {
		cost[i+1] = math.MaxInt
	}
	offer := func(p piece, price int) {
		if total := cost[p.from] + price; total < cost[p.to] {
			cost[p.to], last[p.to] = total, p
		}
	}
	for i := range tokens {
		phrases, nouns, names := &h.lex.phrases, &h.lex.nouns, &h.names
		for j := i; j < len(tokens) && (phrases != nil || nouns != nil || names != nil); j++ {
			phrases, nouns, names = phrases.step(tokens[j]), nouns.step(stems[j]), names.step(stems[j])
			p := piece{from: i, to: j + 1}
			if names != nil {
				p.name = names.value
			}
			if phrases != nil && phrases.value != nil {
				p.entry = phrases.value
			} else if nouns != nil {
				p.entry = nouns.value
			}
			if p.name != nil {
				offer(p, pieceCost-1)
			} else if p.entry != nil {
				offer(p, pieceCost)
			}
		}
		if n, length := h.lex.readNumber(tokens[i:]); length > 0 {
			offer(piece{from: i, to: i + length, number: &n}, pieceCost)
		}
		offer(piece{from: i, to: i + 1}, unknownCost)
	}
	var pieces []piece
	for at := len(tokens); at > 0; at = last[at].from {
		pieces = append(pieces, last[at])
	}
	slices.Reverse(pieces)
	return pieces, h.lex.languageOf(tokens, pieces)
}

// languageOf lets verbs count for more than nouns, since names may be in another language.
func (lex *lexicon) languageOf(tokens []string, pieces []piece) *Language {
	best, most := lex.fallback(), 0
	for _, l := range lex.languages {
		votes := 0
		for _, p := range pieces {
			switch own := l.Writes(tokens[p.from]); {
			case own && p.entry != nil && p.entry.language == l && has(p.entry.items, roleVerb, roleAct, roleAsk, roleAsked, roleIs, roleState):
				votes += 8
			case own && (p.entry == nil || p.entry.language == l):
				votes++
			}
		}
		if votes > most {
			best, most = l, votes
		}
	}
	return best
}

// tag turns a sentence into items, and applies its language's rules.
func (h *House) tag(tokens []string) ([]item, *Language) {
	typos := h.correct(tokens)
	pieces, language := h.segment(tokens)
	items := make([]item, 0, len(pieces)+4)
	for _, p := range pieces {
		first := len(items)
		token := tokens[p.from]
		inName := p.name != nil || (p.to == p.from+1 && h.words[singular(token)])
		switch {
		case token == atMark:
			items = append(items, item{role: roleDelay, value: atMark, n: 1})
		case token == untilMark:
			items = append(items, item{role: roleDuration, value: untilMark, n: 1})
		case p.entry != nil && p.name != nil && only(p.entry.items, roleHouse): // a room that is called "Flat"
			items = append(items, item{role: roleName, name: p.name})
		case p.entry != nil && (!inName || !has(p.entry.items, roleSpare)):
			items = append(items, p.entry.items...)
			if only(p.entry.items, roleThing, roleWord, roleRoom) {
				items[first].name = p.name
			}
		case p.name != nil:
			items = append(items, item{role: roleName, name: p.name})
		case p.number != nil:
			items = append(items, item{role: roleNumber, n: *p.number, value: formatNumber(*p.number)})
		case h.words[singular(token)]:
			items = append(items, item{role: roleWord, value: singular(token), stray: true})
		case isColor(token): // "make salmon" is not about the lights
			items = append(items, item{role: roleColor, value: token}, item{role: roleVague})
		default:
			items = append(items, item{role: roleUnknown, value: singular(token)})
		}
		text, final := spell(tokens[p.from:p.to]), tokens[p.to-1]
		for i := first; i < len(items); i++ {
			items[i].text, items[i].plural, items[i].typo = text, singular(final) != withoutAccents(final), slices.Contains(typos[p.from:p.to], true)
		}
	}
	if !has(items, roleIf, roleAsk, roleAsked) {
		items = without(h.heedDiscomfort(items), roleReason)
	}
	if items = joinDurations(joinDegrees(without(items, roleFiller, roleSpare))); !has(items, roleDuration, roleDelay) {
		items = without(items, roleNow)
	}
	for i := 1; i < len(items); i++ {
		// Where a name has the word, "the blue lamp" says which lamp.
		if last := &items[i-1]; last.role == roleColor && items[i].is(roleThing, roleWord) && h.words[last.text] {
			last.role = roleWord
		}
		items[i-1].apart = items[i].is(roleGlue)
		items[i].indefinite = items[i-1].role == roleGlue && items[i-1].value == "a"
	}
	for i := range language.rules {
		items = language.rules[i].apply(items)
	}
	return dropFlagNouns(without(items, roleGlue)), language
}

// dropFlagNouns takes the "mode" out of "away mode", where Away is a kept flag.
func dropFlagNouns(items []item) []item {
	for i := len(items) - 1; i > 0; i-- {
		n := items[i-1].name
		if items[i].role == roleRoutine && n != nil && len(n.devices) == 1 && n.devices[0].Kept {
			items = slices.Delete(items, i, i+1)
		}
	}
	return items
}

func isColor(word string) bool {
	_, ok := devices.ParseColor(word)
	return ok
}

func formatNumber(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }

// maxTypos is how many slips one sentence may have.
const maxTypos = 2

// correct replaces each unknown word that is one slip away from just one known word, and marks it.
func (h *House) correct(tokens []string) []bool {
	typos, tries := make([]bool, len(tokens)), 0
	for i, token := range tokens {
		stem := singular(token)
		if len(token) < 4 || !isLetter(firstRune(token)) || h.lex.tokens[token] || h.lex.tokens[stem] || h.words[stem] || isColor(token) {
			continue
		}
		if _, length := h.lex.readNumber(tokens[i : i+1]); length > 0 {
			continue
		}
		if tries++; tries > maxTypos {
			break
		}
		var found []string
		for _, word := range slices.Concat(h.lex.spellings[token[0]], h.spellings[token[0]]) {
			if isTypoOf(token, word) {
				found = append(found, word)
			} else if stem != token && singular(word) == word && isTypoOf(stem, word) {
				found = append(found, word+"s")
			}
		}
		if stems := singulars(found); len(slices.Compact(stems)) == 1 {
			tokens[i], typos[i] = found[0], true
		}
	}
	return typos
}
