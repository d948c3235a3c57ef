// Package agent turns sentences into writes, and ends each task at a finish gate
// that reads the devices again. The reply is written by code, from that evidence.
package agent

import (
	"context"
	"strings"
	"unicode/utf8"

	"github.com/oklog/ulid/v2"

	"readback/devices"
)

// MaxText is the longest sentence, in bytes.
const MaxText = 2000

// Engine chooses who understands a sentence.
type Engine string

// The engines. The zero Engine is Auto: the grammar, and a model for what it declines.
const (
	Auto    Engine = "auto"
	Grammar Engine = "grammar"
	Model   Engine = "model"
)

// Ask is a sentence with its setting.
type Ask struct {
	Text string `json:"text"`
	// Area is the room that the speaker is in.
	Area string       `json:"area,omitempty"`
	Mode devices.Mode `json:"mode,omitempty"`
	// Conversation ties follow-ups to what came before.
	Conversation string `json:"conversation,omitempty"`
	Engine       Engine `json:"engine,omitempty"`
	// Budget can only tighten the configured one.
	Budget *Budget `json:"-"`
}

// Outcome is how a task ended, or where it stands.
type Outcome string

// The outcomes of a task.
const (
	// Done means that it wrote, and every write holds.
	Done Outcome = "done"
	// Answered means that it only read.
	Answered         Outcome = "answered"
	Partial          Outcome = "partial"
	Failed           Outcome = "failed"
	AwaitingApproval Outcome = "awaiting_approval"
	Planned          Outcome = "planned"
	Scheduled        Outcome = "scheduled"
	// Question means that the person must choose.
	Question Outcome = "question"
	// Declined means that there was nothing to do, or that it was not understood.
	Declined Outcome = "declined"
)

// Result is a task's answer.
type Result struct {
	ID      string  `json:"id"`
	Outcome Outcome `json:"outcome"`
	// Reply is written by code.
	Reply    string            `json:"reply"`
	Writes   []devices.Receipt `json:"writes"`
	Readings []Reading         `json:"readings"`
}

// Reading is what a device said when a task asked it.
type Reading struct {
	Device   string           `json:"device"`
	State    devices.State    `json:"state"`
	Evidence devices.Evidence `json:"evidence"`
}

// Options are an agent's optional parts.
type Options struct {
	Routines   Routines
	Extensions []Extension
}

// Agent answers sentences. It is safe for concurrent use.
type Agent struct {
	house   House
	opts    Options
	grammar *grammarEngine
}

// New returns an agent for the house.
func New(house House, opts Options) *Agent {
	return &Agent{house: house, opts: opts, grammar: newGrammarEngine()}
}

// Ask runs a sentence to its end. An error means that it was not taken, and nothing moved.
func (a *Agent) Ask(ctx context.Context, c devices.Caller, ask Ask) (Result, error) {
	t, err := a.newTask(c, ask)
	if err != nil {
		return Result{}, err
	}
	result, _ := a.runGrammar(ctx, t)
	return result, nil
}

func (a *Agent) newTask(c devices.Caller, ask Ask) (*task, error) {
	switch ask.Text = strings.TrimSpace(ask.Text); {
	case ask.Text == "" || !utf8.ValidString(ask.Text):
		return nil, devices.Errorf(devices.ErrInvalid, "text must be a sentence in UTF-8")
	case len(ask.Text) > MaxText:
		return nil, devices.Errorf(devices.ErrInvalid, "text is longer than %d bytes", MaxText)
	case ask.Engine == Model:
		return nil, devices.Errorf(devices.ErrInvalid, "no model is configured")
	case ask.Engine != "" && ask.Engine != Auto && ask.Engine != Grammar:
		return nil, devices.Errorf(devices.ErrInvalid, "unknown engine %.40q; use auto, grammar or model", ask.Engine)
	}
	c, err := c.InMode(ask.Mode)
	if err != nil {
		return nil, err
	}
	c.Task = ulid.Make().String()
	if c.Began == (devices.Mark{}) {
		c.Began = a.house.Mark()
	}
	return &task{id: c.Task, caller: c, ask: ask}, nil
}
