// Package yamlfile reads YAML files as people write them. It reports every mistake at once, each
// with its line and a suggested fix, and it is lenient where the meaning is plain.
//
// Fields are named by their json tags, so that one set of tags serves the config and the API.
package yamlfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
)

// MaxSize is the largest file that is read.
const MaxSize = 8 << 20

// Problem is one mistake in a file.
type Problem struct {
	File    string `json:"file"`
	Line    int    `json:"line,omitempty"`
	Message string `json:"message"`
}

func (p Problem) String() string {
	if p.Line == 0 {
		return p.File + ": " + p.Message
	}
	return fmt.Sprintf("%s:%d: %s", p.File, p.Line, p.Message)
}

// Problems is every mistake that was found, one per line.
type Problems []Problem

func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = p.String()
	}
	return strings.Join(lines, "\n")
}

// File is a parsed file, and the mistakes found in it so far.
type File struct {
	Name string
	Root *yaml.Node
	// Env looks up ${NAME}. Nil leaves such text as it is.
	Env      func(name string) (string, bool)
	problems Problems
	// size is in bytes, and visits counts the values that were decoded.
	size, visits int
}

// ReadAll reads a file of at most MaxSize bytes.
func ReadAll(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(file, MaxSize+1))
	if len(data) > MaxSize {
		err = fmt.Errorf("%s is larger than %d MiB", path, MaxSize>>20)
	}
	return data, errors.Join(err, file.Close())
}

var errorLine = regexp.MustCompile(`^(?:yaml: )?(?:line (\d+): )?`)

// Parse checks a file's encoding and syntax. Its error is a Problems.
func Parse(name string, data []byte) (*File, error) {
	text, problem := toText(data)
	if problem.Message != "" {
		problem.File = name
		return nil, Problems{problem}
	}
	documents, err := parseDocuments(text)
	if err != nil {
		return nil, Problems{syntaxProblem(name, text, err)}
	}
	switch len(documents) {
	case 0:
		return nil, Problems{{File: name, Message: "the file is empty"}}
	case 1:
		return &File{Name: name, Root: documents[0], size: len(data)}, nil
	}
	return nil, Problems{{name, documents[1].Line, "a second YAML document begins here; remove the --- above it"}}
}

// Skim is Parse for those who cannot wait to learn what is wrong. It returns nil where Parse fails.
func Skim(name string, data []byte) *File {
	text, _ := toText(data) // then it is empty
	if documents, err := parseDocuments(text); err == nil && len(documents) == 1 {
		return &File{Name: name, Root: documents[0], size: len(data)}
	}
	return nil
}

func parseDocuments(text string) ([]*yaml.Node, error) {
	var documents []*yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, err
		}
		if len(document.Content) > 0 && !isNull(document.Content[0]) {
			documents = append(documents, document.Content[0])
		}
	}
}

// faultyLine finds the first line with which the text has this error. The library names the line
// before the enclosing block, which for a badly indented device is the top of the whole list.
func faultyLine(lines []string, fault error) int {
	return 1 + sort.Search(len(lines)-1, func(last int) bool {
		_, err := parseDocuments(strings.Join(lines[:last+1], "\n"))
		return err != nil && err.Error() == fault.Error()
	})
}

func syntaxProblem(name, text string, err error) Problem {
	found := errorLine.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(found[1])
	message := "not valid YAML: " + strings.TrimPrefix(err.Error(), found[0])
	lines := strings.Split(text, "\n")
	if fence := slices.IndexFunc(lines, func(l string) bool { return strings.HasPrefix(l, "```") }); fence >= 0 {
		return Problem{name, fence + 1, "this is Markdown's ``` around the YAML; remove those lines"}
	}
	if strings.Contains(message, "did not find expected '-'") || strings.Contains(message, "did not find expected key") {
		line = faultyLine(lines, err)
	}
	for i := max(line-1, 0); i < min(line+2, len(lines)); i++ {
		switch {
		case strings.HasPrefix(strings.TrimLeft(lines[i], " "), "\t"):
			return Problem{name, i + 1, "this line is indented with a tab; YAML needs spaces"}
		case strings.ContainsAny(lines[i], "：，"):
			return Problem{name, i + 1, message + "; write the full-width ： and ， as : and ,"}
		case strings.Contains(lines[i], "“${") || strings.Contains(lines[i], "‘${"):
			return Problem{name, i + 1, message + `; write the curly quotes as plain ones: "`}
		case strings.Contains(lines[i], "${") && strings.ContainsAny(strings.Split(lines[i], "${")[0], "{["):
			return Problem{name, i + 1, message + `; inside { } or [ ], put "${NAME}" in quotes`}
		}
	}
	return Problem{name, line, message + "; check the indentation, brackets and quotes near here"}
}

var invisibles = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\ufeff", "", "\u200b", "", "\u00a0", " ", "\x1a", "")

func toText(data []byte) (string, Problem) {
	littleEndian := bytes.HasPrefix(data, []byte{0xff, 0xfe}) || (len(data) > 1 && data[0] != 0 && data[1] == 0)
	if littleEndian || bytes.HasPrefix(data, []byte{0xfe, 0xff}) || (len(data) > 1 && data[0] == 0 && data[1] != 0) {
		order := unicode.BigEndian
		if littleEndian {
			order = unicode.LittleEndian
		}
		decoded, err := unicode.UTF16(order, unicode.UseBOM).NewDecoder().Bytes(data)
		if err != nil || bytes.ContainsRune(decoded, utf8.RuneError) {
			return "", Problem{Message: "the file is damaged UTF-16; save it as UTF-8"}
		}
		data = decoded
	}
	for i, line := range bytes.Split(data, []byte("\n")) {
		if !utf8.Valid(line) || bytes.ContainsRune(line, 0) {
			return "", Problem{Line: i + 1, Message: "this line is not UTF-8 text; save the file with the encoding UTF-8"}
		}
	}
	return invisibles.Replace(string(data)), Problem{}
}

// Errorf notes a mistake at a node, which may be nil.
func (f *File) Errorf(at *yaml.Node, format string, args ...any) {
	line := 0
	if at != nil {
		line = at.Line
	}
	for message := range strings.SplitSeq(fmt.Sprintf(format, args...), "\n") {
		f.problems = append(f.problems, Problem{f.Name, line, message})
	}
}

// Merge adds mistakes that were found elsewhere, as in a file that goes with this one.
func (f *File) Merge(problems Problems) { f.problems = append(f.problems, problems...) }

// Count is the number of mistakes so far.
func (f *File) Count() int { return len(f.problems) }

// Err returns the mistakes as a Problems in the order of their files and lines, or nil.
func (f *File) Err() error {
	if len(f.problems) == 0 {
		return nil
	}
	ownFirst := func(p Problem) string {
		if p.File == f.Name {
			return ""
		}
		return p.File
	}
	slices.SortStableFunc(f.problems, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(ownFirst(a), ownFirst(b)), cmp.Compare(a.Line, b.Line))
	})
	return slices.Compact(f.problems)
}

// Suggest proposes the choice nearest to a wrong word, or lists a few.
func Suggest[T ~string](word string, choices []T) string {
	var best T
	names := make([]string, len(choices))
	least := max(len(word)/3, 1) + 2
	for i, choice := range choices {
		names[i] = string(choice)
		if distance := levenshtein.ComputeDistance(normal(word), normal(names[i])); distance < least {
			best, least = choice, distance
		}
	}
	switch {
	case best != "":
		return fmt.Sprintf("did you mean %q?", best)
	case len(names) == 0:
		return "remove it"
	case len(names) > 24:
		return "check the spelling"
	}
	return "choose from " + strings.Join(names, ", ")
}

var separators = strings.NewReplacer("-", "_", " ", "_")

func normal(key string) string { return separators.Replace(strings.ToLower(strings.TrimSpace(key))) }
