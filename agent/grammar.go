package agent

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"readback/agent/internal/evidence"
	"readback/agent/internal/grammar"
	"readback/agent/internal/reply"
	"readback/devices"
)

// The bounds of what the grammar keeps.
const (
	// keptHouses is how many callers' views of the house stay indexed.
	keptHouses        = 4
	keptConversations = 256
	// memorySpan is how long "it" and an open question keep their meaning.
	memorySpan = 5 * time.Minute
)

// grammarEngine keeps what outlasts a sentence: the indexed house, and each conversation's memory.
type grammarEngine struct {
	mu       sync.Mutex
	houses   []*grammar.House
	memories map[speaker]recollection
}

type speaker struct{ caller, conversation string }

type recollection struct {
	grammar.Memory
	time time.Time
}

func newGrammarEngine() *grammarEngine {
	return &grammarEngine{memories: map[speaker]recollection{}}
}

func (g *grammarEngine) index(list []devices.Status) *grammar.House {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, house := range g.houses {
		if house.Indexes(list) {
			return house
		}
	}
	g.houses = slices.Insert(g.houses[:min(len(g.houses), keptHouses-1)], 0, grammar.NewHouse(list))
	return g.houses[0]
}

// recall takes a conversation's memory out, so that two answers at once cannot both confirm one question.
func (g *grammarEngine) recall(who speaker) grammar.Memory {
	g.mu.Lock()
	defer g.mu.Unlock()
	kept := g.memories[who]
	if delete(g.memories, who); time.Since(kept.time) > memorySpan {
		return grammar.Memory{}
	}
	return kept.Memory
}

// keep stores nothing outside a conversation, where one caller's sentences may be several people's.
func (g *grammarEngine) keep(who speaker, memory grammar.Memory) {
	if who.conversation == "" {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if delete(g.memories, who); len(g.memories) >= keptConversations {
		delete(g.memories, slices.MinFunc(slices.Collect(maps.Keys(g.memories)), func(a, b speaker) int {
			return g.memories[a].time.Compare(g.memories[b].time)
		}))
	}
	g.memories[who] = recollection{memory, time.Now()}
}

// runGrammar carries out a sentence that it understands as a whole, or asks which device it means.
// Otherwise nothing moves, understood is false, and the result declines.
func (a *Agent) runGrammar(ctx context.Context, t *task) (result Result, understood bool) {
	who, house := speaker{t.caller.Name, t.ask.Conversation}, a.house.Devices(t.caller)
	t.recalled = a.grammar.recall(who)
	plan := a.indexed(house).Understand(t.ask.Text, t.ask.Area, t.recalled)
	v := a.voice(t, plan.Language)
	t.caller.Language = plan.Language.Code
	if plan.Proposed {
		t.caller.Role = devices.Agent
	}
	if plan.EmergencyStop {
		return a.pressEmergencyStop(ctx, t, v), true
	}
	if result, taken := a.useRoutines(ctx, t, v, plan); taken {
		return result, true
	}
	delays := slices.ContainsFunc(plan.Steps, func(s grammar.Step) bool { return s.Delay > 0 })
	switch {
	case plan.Undo:
		return a.concludeUndo(ctx, t), true
	case plan.Request != nil:
		a.grammar.keep(who, plan.Memory)
		return (&inquiry{Agent: a, task: t, voice: v, Request: *plan.Request}).run(ctx)
	case delays && a.opts.Routines == nil:
		return t.result(Declined, v.Say("no_delay")), false
	}
	a.grammar.keep(who, plan.Memory)
	switch refusal := plan.Refusal; {
	case refusal == nil:
		return a.perform(t, v).run(ctx, plan.Steps), true
	case refusal.Reason == grammar.Choose:
		result = t.result(Question, v.Refusal(*refusal, house))
		result.Choices = v.Choices(refusal.Devices)
		return result, true
	default:
		llm := a.llm()
		wouldGuess := refusal.ReadsTwoWays() && llm != nil && llm.Style == StylePlan // a model that is asked once cannot ask back
		return t.result(Declined, v.Refusal(*refusal, house)), refusal.Reason == grammar.Cancelled || wouldGuess
	}
}

func (a *Agent) indexed(house []devices.Status) *grammar.House {
	return a.grammar.index(house).InFahrenheit(a.fahrenheit())
}

func (a *Agent) fahrenheit() bool { return a.opts.Fahrenheit != nil && a.opts.Fahrenheit() }

// voice speaks a language, in the home's time zone and of the devices that the task's caller sees.
func (a *Agent) voice(t *task, language *grammar.Language) reply.Voice {
	now, _ := a.house.Now()
	house := sync.OnceValue(func() map[string]devices.Status { return byID(a.house.Devices(t.caller)) })
	return reply.Voice{Language: language, Fahrenheit: a.fahrenheit(), Brief: t.ask.Spoken, Now: now, Device: func(id string) devices.Device { return house()[id].Device }}
}

func (a *Agent) pressEmergencyStop(ctx context.Context, t *task, v reply.Voice) Result {
	if t.caller.Mode == devices.ModePlan {
		return t.result(Planned, v.Sentences(v.Say("would_stop")))
	}
	receipts, err := a.house.EmergencyStop(ctx, t.caller)
	if err != nil {
		return t.result(Declined, v.Sentences(v.Say("not_stopped", v.Trouble(err))))
	}
	t.writes = append(t.writes, receipts...)
	findings, outcome := a.gate(ctx, t), Done // with nothing to stop, the latch is all there is to do
	if len(findings) > 0 {
		outcome = t.outcomeOf(findings)
	}
	return t.result(outcome, v.Sentences(append([]string{v.Say("emergency")}, v.Findings(findings)...)...))
}

// useRoutines runs a routine that the sentence names, or keeps a note.
func (a *Agent) useRoutines(ctx context.Context, t *task, v reply.Voice, plan grammar.Plan) (result Result, taken bool) {
	routines := a.opts.Routines
	if routines == nil {
		return result, false
	}
	if note := grammar.Note(t.ask.Text); note != "" {
		if t.caller.Mode == devices.ModePlan {
			return t.result(Planned, v.Sentences(v.Say("would_note"))), true
		}
		if err := routines.Remember(t.caller, note); err != nil {
			return t.result(Declined, v.Sentences(v.Say("not_noted", v.Trouble(err)))), true
		}
		return t.result(Answered, v.Sentences(v.Say("noted"))), true
	}
	names := routines.Names(t.caller)
	name, bare := grammar.Routine(t.ask.Text, slices.Sorted(maps.Keys(names)))
	if name == "" && plan.Request != nil && plan.Request.Intent == grammar.Bedtime {
		name, bare = grammar.BedtimeRoutine(slices.Sorted(maps.Keys(names))), true
	}
	if name == "" || (!bare && grammar.MeansADevice(t.ask.Text, name, plan.Refusal)) {
		return result, false
	}
	return a.runRoutine(ctx, t, v, spokenName(v, names, name), names[name]), true
}

// spokenName prefers a name of the same routine in the language's script.
func spokenName(v reply.Voice, names map[string]string, name string) string {
	for _, other := range slices.Sorted(maps.Keys(names)) {
		if names[other] == names[name] && !v.Writes(name) && v.Writes(other) {
			return other
		}
	}
	return name
}

func (a *Agent) runRoutine(ctx context.Context, t *task, v reply.Voice, name, id string) Result {
	c := t.caller
	c.Language = v.Code
	run, err := a.opts.Routines.Run(ctx, c, id)
	if err != nil {
		return t.result(Declined, v.Sentences(v.Say("not_run", name, v.Trouble(err))))
	}
	t.writes, t.goesOn = append(t.writes, run.Writes...), run.Outcome == AwaitingApproval
	if len(run.Writes) == 0 || run.Outcome != Done {
		return t.result(run.Outcome, cmp.Or(run.Say, run.Report))
	}
	// In a run that is done, a fallback has made up for any write that failed.
	findings := slices.DeleteFunc(a.gate(ctx, t), func(f evidence.Finding) bool { return !f.Receipt.Settled() && run.Remarks != "" })
	return t.result(t.outcomeOf(findings), v.Sentences(v.Say("which", name, v.Clauses(v.Findings(findings))), run.Remarks))
}

// OnlyStops reports whether the grammar takes a sentence as nothing but stops. It moves nothing.
func (a *Agent) OnlyStops(c devices.Caller, ask Ask) bool {
	if len(ask.Text) > MaxText || ask.Engine == Model {
		return false
	}
	plan := a.indexed(a.house.Devices(c)).Understand(ask.Text, ask.Area, grammar.Memory{})
	doesMore := func(s grammar.Step) bool { return s.Change == nil || !s.Change.SwitchesOff() || s.At != nil }
	return plan.EmergencyStop || (plan.Refusal == nil && len(plan.Steps) > 0 && !slices.ContainsFunc(plan.Steps, doesMore))
}
