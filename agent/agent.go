// Package agent turns sentences into writes, and ends each task at a finish gate
// that reads the devices again. The reply is written by code, from that evidence.
package agent

import (
	"context"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/oklog/ulid/v2"

	"readback/devices"
)

// MaxText is the longest sentence, in bytes.
const MaxText = 2000

// maxLabel bounds the name of an area or a conversation.
const maxLabel = 200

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
	// Expires is when it is too late to begin. A sentence that only stops is never too late.
	Expires time.Time `json:"expires,omitzero"`
	// Spoken keeps the reply's lists short enough to say aloud.
	Spoken bool `json:"-"`
	// Budget can only tighten the configured one.
	Budget *Budget `json:"-"`
	// Instruction is that of a standing order, whose Text also tells what set it off. Nobody hears the reply to one.
	Instruction string `json:"-"`
	// Progress, if set, hears each step until Ask returns. It never hears a model's own words.
	Progress func(Step) `json:"-"`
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

// Answer is the answer to a yes-or-no question.
type Answer string

// The answers. Yes and No rest on evidence that decides them.
const (
	Yes     Answer = "yes"
	No      Answer = "no"
	Unknown Answer = "unknown"
)

// Result is a task's answer.
type Result struct {
	ID      string  `json:"id"`
	Outcome Outcome `json:"outcome"`
	// Answer is empty unless a yes or a no was asked for.
	Answer Answer `json:"answer,omitempty"`
	// Reply is written by code.
	Reply    string            `json:"reply"`
	Writes   []devices.Receipt `json:"writes"`
	Readings []Reading         `json:"readings"`
	// Records are what a model looked up besides the devices, as the gateway gave it.
	Records []Record `json:"records,omitempty"`
	// Comment is a model's own words, which nothing has verified. Question repeats them if they ask something.
	Comment  string `json:"comment,omitempty"`
	Question string `json:"question,omitempty"`
	// Choices are answers to the gateway's own question, each to be sent as the conversation's next sentence.
	Choices []string `json:"choices,omitempty"`
	// Conversation is where the answer to a model's question belongs.
	Conversation string `json:"conversation,omitempty"`
	Usage        Usage  `json:"usage,omitzero"`
	// ModelError says why the task ended for want of a reply, if it did.
	ModelError string `json:"model_error,omitempty"`
}

// Reading is what a device said when a task asked it.
type Reading struct {
	Device   string           `json:"device"`
	State    devices.State    `json:"state"`
	Evidence devices.Evidence `json:"evidence"`
}

// Record is the result of one of a model's look-ups, such as a search of the history. A long one is cut.
type Record struct {
	Tool string `json:"tool"`
	Text string `json:"text"`
}

// Options are an agent's optional parts.
type Options struct {
	Routines   Routines
	Extensions []Extension
	// LLM returns the model in force, or nil if there is none.
	LLM func() *LLM
	// Store keeps tasks across restarts. Without it they last as long as the agent.
	Store Store
	// Without Records, questions about the past and holds are declined. Without a Planner, so are the sun's
	// times, whatever repeats, watching and cancelling.
	Records Records
	Planner Planner
	// Fahrenheit reports whether sentences and replies are in °F. Without it they are in °C.
	Fahrenheit func() bool
}

// Agent answers sentences. It is safe for concurrent use.
type Agent struct {
	house   House
	opts    Options
	grammar *grammarEngine

	// life ends with Close, which then waits for the work under way.
	life    context.Context
	end     context.CancelCauseFunc
	working sync.WaitGroup

	jobs       jobs
	archive    archive
	dailySpend dailySpend
	visits     visits
	undone     undoBook
}

// New returns an agent for the house.
func New(house House, opts Options) *Agent {
	if opts.Store == nil {
		opts.Store = noStore{}
	}
	a := &Agent{house: house, opts: opts, grammar: newGrammarEngine()}
	a.archive.store, a.dailySpend.store = opts.Store, opts.Store
	a.undone.store = opts.Store
	a.life, a.end = context.WithCancelCause(context.Background())
	return a
}

// Close ends the running tasks. Those that wait for a person go on after the next Recover.
func (a *Agent) Close() {
	a.jobs.mu.Lock()
	a.end(errShutdown)
	a.jobs.mu.Unlock()
	a.working.Wait()
}

// Ask runs a sentence until it ends or waits for a person. If ctx ends first, the task is cancelled.
// An error means that it was not taken, and nothing moved.
func (a *Agent) Ask(ctx context.Context, c devices.Caller, ask Ask) (Result, error) {
	t, err := a.newTask(c, ask)
	if err != nil {
		return Result{}, err
	}
	waiting := a.jobs.asking(t.caller, ask.Conversation)
	if ask.Engine != Model {
		result, understood := a.tryGrammar(ctx, t, waiting != nil)
		// A bare name, which the grammar may take for a query, is more likely the answer that a model waits for.
		if waiting != nil && !t.replanned && (result.Outcome == Answered || result.Outcome == Question || result.Outcome == Declined) {
			understood = false
		}
		if understood || ask.Engine == Grammar || a.llm() == nil {
			if waiting != nil && understood {
				waiting.cancel(errMovedOn)
			}
			a.keep(t, result)
			return result, nil
		}
		t = &task{id: t.id, caller: t.caller, ask: t.ask, recalled: t.recalled}
	}
	if waiting != nil {
		if result, taken := waiting.answer(ctx, t.ask); taken {
			return result, nil
		}
	}
	return a.startModel(ctx, t)
}

// tryGrammar keeps the grammar from following up a sentence of its own when a model has spoken since.
func (a *Agent) tryGrammar(ctx context.Context, t *task, modelAsks bool) (Result, bool) {
	conversation := t.ask.Conversation
	defer func() { t.ask.Conversation = conversation }()
	t.modelAsks = modelAsks
	if modelAsks {
		t.ask.Conversation = ""
	} else if last := a.jobs.recall(t.caller, conversation).modelTask; last != "" {
		t.ask.Conversation = last
	}
	return a.runGrammar(ctx, t)
}

func (a *Agent) llm() *LLM {
	if a.opts.LLM == nil {
		return nil
	}
	return a.opts.LLM()
}

func (a *Agent) newTask(c devices.Caller, ask Ask) (*task, error) {
	switch ask.Text = strings.TrimSpace(ask.Text); {
	case ask.Text == "" || !utf8.ValidString(ask.Text):
		return nil, devices.Errorf(devices.ErrInvalid, "text must be a sentence in UTF-8")
	case len(ask.Text) > MaxText:
		return nil, devices.Errorf(devices.ErrInvalid, "text is longer than %d bytes", MaxText)
	case len(ask.Area) > maxLabel || len(ask.Conversation) > maxLabel:
		return nil, devices.Errorf(devices.ErrInvalid, "area and conversation take at most %d bytes", maxLabel)
	case ask.Engine == Model && a.llm() == nil:
		return nil, devices.Errorf(devices.ErrInvalid, "no model is configured; add llm to the config")
	case ask.Engine != "" && ask.Engine != Auto && ask.Engine != Grammar && ask.Engine != Model:
		return nil, devices.Errorf(devices.ErrInvalid, "unknown engine %.40q; use auto, grammar or model", ask.Engine)
	}
	if now, _ := a.house.Now(); !ask.Expires.IsZero() && !now.Before(ask.Expires) && !a.OnlyStops(c, ask) {
		return nil, devices.Errorf(devices.ErrInvalid, "the request expired at %s", ask.Expires.Format(time.RFC3339))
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
