package grammar

import (
	"slices"
	"strings"
)

// Routine returns the name that the sentence says, with nothing but courtesies around it or a verb like "run".
// Bare is true if there is no such verb, or if the sentence has the word "routine".
func Routine(text string, names []string) (name string, bare bool) {
	tokens, plain := tokenize(text), &House{lex: loadLexicon()}
	longest := 0
	for _, candidate := range names {
		words := tokenize(candidate)
		at := indexOf(tokens, words)
		if joined := []string{strings.Join(words, "")}; at < 0 { // "goodnight"
			words, at = joined, indexOf(tokens, joined)
		}
		if at < 0 || len(words) <= longest {
			continue
		}
		before, _ := plain.tag(slices.Clone(tokens[:at]))
		after, _ := plain.tag(slices.Clone(tokens[at+len(words):]))
		if rest := slices.Concat(before, after); asksToRun(rest) {
			name, bare, longest = candidate, !has(rest, roleVerb, roleAct) || has(rest, roleRoutine), len(words)
		}
	}
	return name, bare
}

// MeansADevice reports whether a sentence that has a routine's name and a verb is about a device all the same.
// "Turn the water back on" is no wish to run the routine "water", which "run water" is.
func MeansADevice(text, name string, refusal *Refusal) bool {
	if refusal == nil {
		return true // "turn on the porch light" is the light, even if a routine has its name
	}
	switches := slices.ContainsFunc(tokenize(text), func(word string) bool { return among(word, "on open restore 开") })
	items, _ := (&House{lex: loadLexicon()}).tag(tokenize(name))
	isThing := len(tokenize(name)) == 1 && has(items, roleThing, roleWord, roleVerb)
	return switches && (refusal.Reason == Choose || isThing)
}

func indexOf(tokens, words []string) int {
	for at := 0; at+len(words) <= len(tokens); at++ {
		if slices.Equal(tokens[at:at+len(words)], words) {
			return at
		}
	}
	return -1
}

func asksToRun(rest []item) bool {
	polite := has(rest, rolePlease)
	return !slices.ContainsFunc(rest, func(it item) bool {
		starts := it.role == roleAct && (it.value == actOn || (it.value == actOpen && has(rest, roleVerb)))
		harmless := it.is(rolePlease, roleWant, roleObject, roleComma, roleEnd, roleVerb, roleVague, roleRoutine) && (it.value != "question" || polite)
		return it.typo || (!starts && !harmless)
	})
}

// Note returns the rest of a sentence that begins with "remember that", or "".
func Note(text string) string {
	for _, l := range loadLexicon().languages {
		for _, opening := range expand(l.Notes) {
			if opening == "" || len(text) <= len(opening) || !strings.EqualFold(text[:len(opening)], opening) {
				continue
			}
			rest := text[len(opening):]
			if midWord := isLetter(firstRune(opening)) && isLetter(firstRune(rest)); !midWord && !strings.ContainsAny(rest, "?？") {
				return strings.TrimLeft(rest, " ,:，：")
			}
		}
	}
	return ""
}

// BedtimeRoutine returns the first name that is itself a way to say good night, or "".
func BedtimeRoutine(names []string) string {
	plain := &House{lex: loadLexicon()}
	for _, name := range names {
		said := strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(name), " routine"), "模式")
		if req := plain.Understand(said, "", Memory{}).Request; req != nil && req.Intent == Bedtime {
			return name
		}
	}
	return ""
}

// Mentions reports whether the sentence has a word of a routine's name that tells something.
func (o *Outline) Mentions(name string) bool {
	said := singulars(tokenize(o.text))
	return slices.ContainsFunc(singulars(tokenize(name)), func(word string) bool {
		small := isLetter(firstRune(word)) && len(word) < 3
		return !small && !among(word, "the and for good time routine mode 模 式") && slices.Contains(said, word)
	})
}

// WantsRun is false if a word may ask for a routine to be stopped or put off, or may be a "not".
func (o *Outline) WantsRun() bool {
	ends := slices.ContainsFunc(o.clauses, func(c *clause) bool { return c.endsSomething() || c.mood == condition })
	putsOff := slices.ContainsFunc(WordsOf(o.text), func(word string) bool { return among(word, "skip pause postpone delay delete change edit") })
	return !o.Hedged && !ends && !putsOff && !containsAny(o.text, "跳过 暂停 推迟 删除 修改")
}
