// Package menu puts one sentence to a small model as a choice among a few things, and reads the choice back.
//
// Such a model reads and writes only some tokens a second. So all that is the same for every sentence
// comes first, where its server can cache it, and the schema spells out what the prompt then need not.
package menu

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"readback/agent/internal/chat"
	"readback/agent/internal/grammar"
	"readback/devices"
)

// Run is the verb of a routine.
const Run = "run"

const (
	maxSteps = 6
	// ReplyTokens has room for that many steps with long names.
	ReplyTokens = 300
)

// Item is a device, a group or a routine, with what may be done to it.
type Item struct {
	Label string
	Verbs []grammar.Verb
}

// Menu is what a model may choose from. A Goal's Target is an index into it.
type Menu []Item

// ErrOffMenu means that the server did not hold the model to the schema.
var ErrOffMenu = errors.New("the model's reply is no plan; its server must support response_format with a JSON schema")

// Messages is the whole request but for the schema.
func (m Menu) Messages(sentence string) []chat.Message {
	labels := make([]string, len(m))
	for i, item := range m {
		labels[i] = item.Label
	}
	messages := []chat.Message{{Role: chat.System, Content: instruction}}
	for _, e := range examples {
		messages = append(messages, request(e.labels, e.sentence), chat.Message{Role: chat.Assistant, Content: e.reply})
	}
	return append(messages, request(labels, sentence))
}

// request quotes every name and the sentence, so that each stays one piece of data.
func request(labels []string, sentence string) chat.Message {
	quoted := make([]string, len(labels))
	for i, label := range labels {
		quoted[i] = strconv.Quote(label)
	}
	return chat.Message{Role: chat.User, Content: "Devices: " + strings.Join(quoted, ", ") + "\nSentence: " + strconv.Quote(sentence)}
}

// Schema allows only the menu's labels, each with its own verbs and ranges.
func (m Menu) Schema() json.RawMessage {
	var steps []*jsonschema.Schema
	for _, item := range m {
		var plain []string
		for _, verb := range item.Verbs {
			if verb.Takes == "" {
				plain = append(plain, verb.Name)
			} else {
				steps = append(steps, object(field{"device", oneOf(item.Label)}, field{"do", oneOf(verb.Name)}, field{"to", valueOf(verb)}))
			}
		}
		steps = append(steps, object(field{"device", oneOf(item.Label)}, field{"do", oneOf(plain...)}))
	}
	list := &jsonschema.Schema{Type: "array", Items: &jsonschema.Schema{AnyOf: steps}, MaxItems: jsonschema.Ptr(maxSteps)}
	data, _ := json.Marshal(object(field{"steps", list})) // it holds only strings and finite numbers
	return data
}

type field struct {
	name   string
	schema *jsonschema.Schema
}

// object requires each field, in the order in which a model is to write them.
func object(fields ...field) *jsonschema.Schema {
	s := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}, AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}}}
	for _, f := range fields {
		s.Properties[f.name] = f.schema
		s.Required = append(s.Required, f.name)
	}
	s.PropertyOrder = s.Required
	return s
}

func oneOf(choices ...string) *jsonschema.Schema {
	s := &jsonschema.Schema{Type: "string"}
	for _, choice := range choices {
		s.Enum = append(s.Enum, choice)
	}
	return s
}

func valueOf(verb grammar.Verb) *jsonschema.Schema {
	switch {
	case verb.Takes == devices.TypeText:
		return oneOf(verb.Choices...)
	case verb.Whole:
		return &jsonschema.Schema{Type: "integer", Minimum: &verb.Min, Maximum: &verb.Max}
	}
	return &jsonschema.Schema{Type: "number", Minimum: &verb.Min, Maximum: &verb.Max}
}

type step struct {
	Device string        `json:"device"`
	Do     string        `json:"do"`
	To     devices.Value `json:"to"`
}

// Read checks a reply against the menu, since a server may ignore the schema. No goals means nothing to do.
func (m Menu) Read(reply string) ([]grammar.Goal, error) {
	var plan struct {
		Steps *[]step `json:"steps"`
	}
	if json.Unmarshal([]byte(reply), &plan) != nil || plan.Steps == nil || len(*plan.Steps) > maxSteps {
		return nil, ErrOffMenu
	}
	var goals []grammar.Goal
	for _, s := range *plan.Steps {
		goal, err := m.goal(s)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(goals, goal) {
			goals = append(goals, goal)
		}
	}
	return goals, nil
}

func (m Menu) goal(s step) (grammar.Goal, error) {
	at := slices.IndexFunc(m, func(item Item) bool { return item.Label == s.Device })
	if at < 0 {
		return grammar.Goal{}, ErrOffMenu
	}
	for _, verb := range m[at].Verbs {
		switch {
		case verb.Name != s.Do:
		case verb.Takes == "":
			return grammar.Goal{Target: at, Verb: s.Do}, nil
		case verb.Accepts(s.To):
			return grammar.Goal{Target: at, Verb: s.Do, Value: s.To}, nil
		default:
			return grammar.Goal{}, fmt.Errorf("the model chose a %s that the device does not take", verb.Name)
		}
	}
	return grammar.Goal{}, ErrOffMenu
}
