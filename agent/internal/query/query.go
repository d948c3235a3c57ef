// Package query is the typed form of a yes-or-no question, and the one evaluator that answers it.
// A query is flat data that names devices by id, so a model can fill one in as well as the grammar can.
package query

import (
	"slices"

	"readback/agent/internal/evidence"
	"readback/devices"
)

// Answer is one of three values. Yes and No need evidence that decides them.
type Answer string

// The answers.
const (
	Yes     Answer = "yes"
	No      Answer = "no"
	Unknown Answer = "unknown"
)

// Quantifier says of how many devices a test must hold.
type Quantifier string

// The quantifiers.
const (
	Any  Quantifier = "any"
	All  Quantifier = "all"
	None Quantifier = "none"
	// Whichever is for "the door" where there are several. It has an answer only if they agree.
	Whichever Quantifier = "whichever"
)

// Query holds if all of its tests do, or with Or if one does.
type Query struct {
	Tests []Test `json:"tests"`
	Or    bool   `json:"or,omitempty"`
}

// Test is a statement about some devices.
type Test struct {
	Devices []string   `json:"devices"`
	Of      Quantifier `json:"of"`
	Predicate
}

// Tally sorts a test's devices by what fresh evidence says of its predicate.
type Tally struct{ Yes, No, Unknown []devices.Status }

// Verdict is an answer with its grounds.
type Verdict struct {
	Answer Answer
	// Deciding are the devices that settle a yes or a no, or those that keep it unknown.
	Deciding []devices.Status
}

// Tally judges each device by itself. One that is missing from the readings is unknown.
func (t Test) Tally(readings map[string]devices.Status) (tally Tally) {
	for _, id := range t.Devices {
		s := readings[id]
		s.ID = id
		holds, known := t.Holds(s.Device, s.State)
		switch {
		case !known || !evidence.Proves(s) || s.Moving:
			tally.Unknown = append(tally.Unknown, s)
		case holds:
			tally.Yes = append(tally.Yes, s)
		default:
			tally.No = append(tally.No, s)
		}
	}
	return tally
}

// Evaluate answers one test from fresh readings.
func (t Test) Evaluate(readings map[string]devices.Status) Verdict {
	tally := t.Tally(readings)
	some, notAll := len(tally.Yes) > 0, len(tally.No) > 0
	switch {
	case !slices.Contains([]Quantifier{Any, All, None, Whichever}, t.Of), len(t.Devices) == 0:
		return Verdict{Answer: Unknown}
	case t.Of == Any && some:
		return Verdict{Yes, tally.Yes}
	case t.Of == None && some:
		return Verdict{No, tally.Yes}
	case t.Of == All && notAll:
		return Verdict{No, tally.No}
	case len(tally.Unknown) > 0:
		return Verdict{Unknown, tally.Unknown}
	case some && notAll:
		return Verdict{Unknown, slices.Concat(tally.Yes, tally.No)}
	case some:
		return Verdict{Yes, tally.Yes}
	case t.Of == None:
		return Verdict{Yes, tally.No}
	}
	return Verdict{No, tally.No}
}

// Evaluate answers the query from fresh readings.
func (q Query) Evaluate(readings map[string]devices.Status) Verdict {
	strongestFirst := []Answer{No, Unknown, Yes}
	if q.Or {
		slices.Reverse(strongestFirst)
	}
	grounds := map[Answer][]devices.Status{}
	for _, test := range q.Tests {
		verdict := test.Evaluate(readings)
		grounds[verdict.Answer] = append(grounds[verdict.Answer], verdict.Deciding...)
	}
	for _, answer := range strongestFirst {
		if deciding, found := grounds[answer]; found {
			return Verdict{answer, distinct(deciding)}
		}
	}
	return Verdict{Answer: Unknown}
}

func distinct(list []devices.Status) []devices.Status {
	seen := map[string]bool{}
	return slices.DeleteFunc(list, func(s devices.Status) bool {
		again := seen[s.ID]
		seen[s.ID] = true
		return again
	})
}
