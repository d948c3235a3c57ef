package routine

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"readback/internal/config/yamlfile"
)

// Skill is advice in Markdown. Its description is in the model's prompt, and its text is read on demand.
type Skill struct {
	ID          string `json:"-"`
	Description string `json:"description"`
	// Devices are what it is about. A caller who sees only some devices is shown it if they include these.
	Devices []string `json:"devices"`
	// Name is in the front matter that other agents' skills have. It is not used.
	Name string `json:"name"`
	Text string `json:"-"`
}

var skillID = regexp.MustCompile(`^[\p{L}\p{N}_-]+$`)

func parseSkill(path, id string, data []byte, home Home) (*Skill, error) {
	problem := func(format string, args ...any) error {
		return yamlfile.Problems{{File: path, Line: 1, Message: fmt.Sprintf(format, args...)}}
	}
	s := &Skill{ID: id, Text: strings.ReplaceAll(strings.TrimPrefix(string(data), "\ufeff"), "\r\n", "\n")}
	switch {
	case !skillID.MatchString(id) || utf8.RuneCountInString(id) > 64:
		return nil, problem("a skill's file needs a name of letters, digits, - and _")
	case len(data) > MaxFile:
		return nil, problem("the file is larger than %d KiB; split it", MaxFile>>10)
	case !utf8.Valid(data):
		return nil, problem("this is not UTF-8 text; save the file with the encoding UTF-8")
	}
	body := s.Text
	if strings.HasPrefix(body, "---\n") {
		front, rest, closed := strings.Cut(body, "\n---")
		if !closed {
			return nil, problem("the front matter has no closing ---")
		}
		if err := s.decodeFront(path, front, home); err != nil {
			return nil, err
		}
		body = rest
	}
	first, _, _ := strings.Cut(strings.TrimSpace(body), "\n")
	s.Description = yamlfile.Clean(cmp.Or(s.Description, strings.TrimLeft(first, "# ")))
	if s.Description == "" || len(s.Description) > maxLine {
		return nil, problem("a skill needs a description of at most %d bytes: its first line, or description in its front matter", maxLine)
	}
	return s, nil
}

func (s *Skill) decodeFront(path, front string, home Home) error {
	file, err := yamlfile.Parse(path, []byte(front))
	if err != nil {
		return err
	}
	yamlfile.Decode(file, file.Root, s)
	for _, id := range s.Devices {
		if _, err := home.device(id); err != nil {
			file.Errorf(yamlfile.At(file.Root, "devices"), "%v", err)
		}
	}
	return file.Err()
}
