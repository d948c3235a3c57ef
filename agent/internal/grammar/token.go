package grammar

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// tokenize cuts text into lower-case words, numbers, marks and single Han characters.
func tokenize(text string) []string {
	runes := []rune(strings.ToLower(norm.NFKC.String(text)))
	at := func(i int) rune {
		if i < 0 || i >= len(runes) {
			return ' '
		}
		return runes[i]
	}
	tokens := make([]string, 0, len(runes)/3+1)
	for i := 0; i < len(runes); {
		r, end := runes[i], i+1
		switch {
		case isApostrophe(r) && at(i+1) == 's' && !isLetter(at(i+2)):
			tokens, i = append(tokens, "'s"), i+2
			continue
		case isLetter(r), r == '#':
			// An id or a hex colour is one token, digits and all.
			for whole := r == '#'; isLetter(at(end)) || at(end) == '_' || (whole && isDigit(at(end))) ||
				(isApostrophe(at(end)) && isLetter(at(end+1)) && (at(end+1) != 's' || isLetter(at(end+2)))); end++ {
				whole = whole || at(end) == '_'
			}
		case isDigit(r), r == '.' && isDigit(at(i+1)) && !isLetter(at(i-1)):
			for isDigit(at(end)) || (at(end) == '.' && isDigit(at(end+1))) {
				end++
			}
		case r == '-' && isDigit(at(end)) && !isLetter(at(i-1)): // a sign or a range, which must not get lost
		case unicode.IsSpace(r), isApostrophe(r), strings.ContainsRune("-\"“”「」()~*", r):
			i++
			continue
		}
		token := string(runes[i:end])
		if end-i > 2 {
			token = strings.Map(func(r rune) rune {
				if isApostrophe(r) {
					return -1
				}
				return r
			}, token)
		}
		tokens, i = append(tokens, token), end
	}
	return tokens
}

func isApostrophe(r rune) bool { return r == '\'' || r == '’' || r == '‘' || r == '`' }

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

func isHan(r rune) bool { return r >= 0x2e80 && unicode.Is(unicode.Han, r) }

// isLetter is true of scripts that put spaces between words.
func isLetter(r rune) bool { return unicode.IsLetter(r) && !isHan(r) }

func firstRune(token string) rune {
	r, _ := utf8.DecodeRuneInString(token)
	return r
}

// singular is what nouns are compared by. It need not be a real word, only the same for both forms.
func singular(word string) string {
	word = withoutAccents(word)
	switch n := len(word); {
	case n < 4 || word[n-1] != 's' || strings.HasSuffix(word, "ss"):
		return word
	case strings.HasSuffix(word, "ies") && n > 5:
		return word[:n-3] + "y"
	case strings.HasSuffix(word, "ches"), strings.HasSuffix(word, "shes"), strings.HasSuffix(word, "xes"):
		return word[:n-2]
	}
	return word[:len(word)-1]
}

// withoutAccents lets "cafe" find "Café", since keyboards and speech recognisers leave accents out.
func withoutAccents(word string) string {
	return strings.Map(func(r rune) rune {
		if '\u0300' <= r && r <= '\u036f' {
			return -1
		}
		return r
	}, norm.NFD.String(word))
}

// spell puts tokens back together, with spaces only where the script has them.
func spell(tokens []string) string {
	if len(tokens) == 1 {
		return tokens[0]
	}
	var text strings.Builder
	for i, token := range tokens {
		if i > 0 && token != "'s" && (!isHan(firstRune(token)) || !isHan(firstRune(tokens[i-1]))) {
			text.WriteByte(' ')
		}
		text.WriteString(token)
	}
	return text.String()
}

// isTypoOf reports whether typed is word with one slip. Short words get less leeway, and the first
// letter and the ending must be right, since those make other real words: night, opens, closer.
func isTypoOf(typed, word string) bool {
	if len(typed) < 4 || len(word) < 4 || typed[0] != word[0] {
		return false
	}
	same := 0
	for same < min(len(typed), len(word)) && typed[same] == word[same] {
		same++
	}
	a, b := typed[same:], word[same:]
	switch len(typed) - len(word) {
	case -1:
		return a == b[1:] && (a != "" || len(word) > 4)
	case 1:
		return a[1:] == b && (a[0] == typed[same-1] || (b != "" && len(word) > 4))
	case 0:
		swapped := len(a) > 1 && a[0] == b[1] && a[1] == b[0] && a[2:] == b[2:]
		return swapped || (len(word) > 5 && len(a) > 1 && a[1:] == b[1:])
	}
	return false
}
