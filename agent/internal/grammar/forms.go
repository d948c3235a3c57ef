package grammar

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"regexp"
	"strings"
)

// forms is a language's file in forms/: the set phrases around a request, and the ways to say a time.
// They match a sentence as normal spells it. The words that name devices still go through the grammar.
type forms struct {
	// courtesies are taken off both ends of a sentence.
	courtesies []form
	// requests are whole sentences, times are parts of one, and rewrites lead to words that the grammar has.
	requests, times, rewrites []form
	// keep is the verb of "keep it on until ten", with what an order would have in its place.
	keep []form
	// questions spell out a question that only its mark tells from an order, and doers find whom a question asks about.
	questions, doers []form
}

// form is a line like "meaning <= regular expression".
type form struct {
	meaning string
	pattern *regexp.Regexp
}

// formsFile is forms as it is written, one to a line. A pattern may use a macro as {name}.
type formsFile struct{ Macros, Courtesies, Keep, Questions, Doers, Requests, Times, Rewrites string }

// readForms lets a language do without the file.
func (l *Language) readForms(files fs.FS) error {
	var file formsFile
	err := decode(files, "forms/"+l.Code+".yaml", &file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var macros []string
	for name, text := range formLines(file.Macros) {
		macros = append(macros, "{"+name+"}", "(?:"+text+")")
	}
	compile := func(frame, lines string) (list []form) {
		for meaning, text := range formLines(lines) {
			pattern, invalid := regexp.Compile(fmt.Sprintf(frame, strings.NewReplacer(macros...).Replace(text)))
			err, list = errors.Join(err, invalid), append(list, form{meaning, pattern})
		}
		return list
	}
	l.forms = &forms{
		courtesies: compile("%s", file.Courtesies), keep: compile("%s", file.Keep),
		questions: compile("%s", file.Questions), doers: compile("%s", file.Doers),
		requests: compile("^(?:%s)$", file.Requests), times: compile("%s", file.Times), rewrites: compile("%s", file.Rewrites),
	}
	return err
}

func formLines(lines string) iter.Seq2[string, string] {
	return func(yield func(meaning, text string) bool) {
		for line := range strings.Lines(lines) {
			meaning, text, found := strings.Cut(line, "<= ")
			if found && !yield(strings.TrimSpace(meaning), strings.TrimSpace(text)) {
				return
			}
		}
	}
}

// rewrite puts each form's meaning in place of what it matches.
func rewrite(list []form, text string) string {
	for _, f := range list {
		text = normal(f.pattern.ReplaceAllString(text, " "+f.meaning+" "))
	}
	return text
}

// normal spells a sentence in lower case, with one space between words and none beside a Han character.
func normal(text string) string {
	var out strings.Builder
	tokens := tokenize(text)
	for i, token := range tokens {
		if i > 0 && token != "'s" && !isHan(firstRune(token)) && !isHan(firstRune(tokens[i-1])) {
			out.WriteByte(' ')
		}
		out.WriteString(token)
	}
	return out.String()
}

// groups returns what a match's named groups caught. Of several with one name, all are joined.
func (f form) groups(text string, match []int) map[string]string {
	caught := map[string]string{}
	for i, name := range f.pattern.SubexpNames() {
		if name != "" && match[2*i] >= 0 {
			caught[name] = strings.TrimSpace(caught[name] + " " + text[match[2*i]:match[2*i+1]])
		}
	}
	return caught
}
