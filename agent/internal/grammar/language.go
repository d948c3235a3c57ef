package grammar

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"go.yaml.in/yaml/v3"

	"readback/devices"
)

//go:embed types.yaml languages/*.yaml replies/*.yaml forms/*.yaml
var files embed.FS

// Language is a file in languages/, with the one of the same name in replies/.
type Language struct {
	Code   string `yaml:"code"`
	Script string `yaml:"script"`
	// Notes is the pattern of what begins a note to keep.
	Notes string `yaml:"notes"`
	// Words maps roles, like "verb act=open", to the phrases that have them.
	Words map[string]string `yaml:"words"`
	// Numbers add up, and Multipliers multiply what stands before them.
	Numbers     map[string]float64 `yaml:"numbers"`
	Multipliers map[string]float64 `yaml:"multipliers"`
	// ShortNumbers reads a last digit as the next lower place, as in 两千七.
	ShortNumbers bool              `yaml:"short_numbers"`
	Classes      map[string]string `yaml:"classes"`
	Rules        []string          `yaml:"rules"`
	Replies      map[string]string `yaml:"-"`

	rules []rule
	forms *forms
}

// deviceType says which devices a noun like "door" means. See types.yaml.
type deviceType struct {
	Kinds   []devices.Kind `yaml:"kinds"`
	Classes []string       `yaml:"classes"`
	Named   []devices.Kind `yaml:"named"`
	Unless  []string       `yaml:"unless"`
	PartOf  string         `yaml:"part_of"`
	Near    string         `yaml:"near"`
	Carrier bool           `yaml:"carrier"`
}

// entry is what a phrase of some language means.
type entry struct {
	items    []item
	language *Language
}

// trie finds the phrases that begin at a token.
type trie[T any] struct {
	next  map[string]*trie[T]
	value *T
}

func (t *trie[T]) at(tokens []string) *trie[T] {
	for _, token := range tokens {
		if t.next[token] == nil {
			if t.next == nil {
				t.next = map[string]*trie[T]{}
			}
			t.next[token] = &trie[T]{}
		}
		t = t.next[token]
	}
	return t
}

func (t *trie[T]) step(token string) *trie[T] {
	if t == nil {
		return nil
	}
	return t.next[token]
}

// lexicon is all languages at once, since a house's names and its people's sentences mix them.
type lexicon struct {
	languages []*Language
	types     map[string]deviceType
	// nouns are found by their singular, and other phrases only as they are written.
	nouns, phrases trie[entry]
	// tokens has every token of every phrase, and spellings those that a typo may stand for, by first letter.
	tokens    map[string]bool
	spellings map[byte][]string
}

var loadLexicon = sync.OnceValue(func() *lexicon {
	lex, err := readLexicon(files)
	if err != nil {
		panic(err) // the files are built in, and the tests read them
	}
	return lex
})

func readLexicon(files fs.FS) (*lexicon, error) {
	lex := &lexicon{tokens: map[string]bool{}, spellings: map[byte][]string{}}
	if err := decode(files, "types.yaml", &lex.types); err != nil {
		return nil, err
	}
	paths, _ := fs.Glob(files, "languages/*.yaml") // the pattern is valid
	for _, path := range paths {
		language := &Language{}
		if err := decode(files, path, language); err != nil {
			return nil, err
		}
		if err := decode(files, "replies/"+language.Code+".yaml", &language.Replies); err != nil {
			return nil, err
		}
		if err := language.readForms(files); err != nil {
			return nil, err
		}
		if err := lex.add(language); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	return lex, nil
}

func decode[T any](files fs.FS, path string, into *T) error {
	data, err := fs.ReadFile(files, path)
	if err != nil {
		return err
	}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	if err := decoder.Decode(into); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func (lex *lexicon) add(l *Language) error {
	if unicode.Scripts[l.Script] == nil {
		return fmt.Errorf("unknown script %q", l.Script)
	}
	lex.languages = append(lex.languages, l)
	var clashes []error
	for _, roles := range slices.Sorted(maps.Keys(l.Words)) {
		meaning := &entry{parseItems(roles), l}
		for _, it := range meaning.items {
			if _, known := lex.types[it.value]; it.is(roleThing, roleHint) && !known {
				return fmt.Errorf("types.yaml has no type %q", it.value)
			}
		}
		for pattern := range strings.SplitSeq(l.Words[roles], ", ") {
			for _, phrase := range expand(pattern) {
				if err := lex.addPhrase(tokenize(phrase), meaning); err != nil {
					clashes = append(clashes, err)
				}
			}
		}
	}
	for _, text := range l.Rules {
		r, err := parseRule(text, l.Classes)
		if err != nil {
			return err
		}
		l.rules = append(l.rules, r)
	}
	return errors.Join(clashes...)
}

func (lex *lexicon) addPhrase(tokens []string, meaning *entry) error {
	if len(tokens) == 0 {
		return nil
	}
	for _, token := range tokens {
		if !lex.tokens[token] && len(token) > 3 && isLetter(firstRune(token)) && !only(meaning.items, roleFiller, roleChat) {
			lex.spellings[token[0]] = append(lex.spellings[token[0]], token)
		}
		lex.tokens[token] = true
	}
	var node *trie[entry]
	if only(meaning.items, roleThing, roleWord, roleRoom) {
		node = lex.nouns.at(singulars(tokens))
	} else {
		node = lex.phrases.at(tokens)
	}
	if node.value != nil && node.value != meaning {
		return fmt.Errorf("%q has two meanings; give it one, and let a rule find the other", spell(tokens))
	}
	node.value = meaning
	return nil
}

func singulars(tokens []string) []string {
	stems := make([]string, len(tokens))
	for i, token := range tokens {
		stems[i] = singular(token)
	}
	return stems
}

// parseItems reads "verb act=open".
func parseItems(text string) []item {
	var items []item
	for field := range strings.FieldsSeq(text) {
		name, value, _ := strings.Cut(field, "=")
		n, _ := strconv.ParseFloat(value, 64) // most values are no numbers
		items = append(items, item{role: role(name), value: value, n: n})
	}
	return items
}

// expand lists the phrases of a pattern like "(can|could) you (please|)".
func expand(pattern string) []string {
	before, rest, found := strings.Cut(pattern, "(")
	if !found {
		return []string{pattern}
	}
	choices, after, _ := strings.Cut(rest, ")")
	var phrases []string
	for _, tail := range expand(after) {
		for choice := range strings.SplitSeq(choices, "|") {
			phrases = append(phrases, before+choice+tail)
		}
	}
	return phrases
}

// Default is the language of replies to what has none.
func Default() *Language { return loadLexicon().fallback() }

func (lex *lexicon) fallback() *Language {
	return lex.languages[slices.IndexFunc(lex.languages, func(l *Language) bool { return l.Code == "en" })]
}

// Detect returns the language that a sentence is in.
func Detect(text string) *Language {
	_, language := (&House{lex: loadLexicon()}).segment(tokenize(text))
	return language
}

// Writes reports whether the text has a letter of the language's script.
func (l *Language) Writes(text string) bool {
	script := unicode.Scripts[l.Script]
	return strings.ContainsFunc(text, func(r rune) bool { return unicode.Is(script, r) })
}

// Say fills {1}, {2} and so on in one of the language's replies.
func (l *Language) Say(reply string, parts ...string) string {
	pairs := make([]string, 0, 2*len(parts))
	for i, part := range parts {
		pairs = append(pairs, "{"+strconv.Itoa(i+1)+"}", part)
	}
	return strings.NewReplacer(pairs...).Replace(l.Replies[reply])
}
