package agent

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"readback/agent/internal/grammar"
	"readback/agent/internal/menu"
	"readback/agent/internal/reply"
	"readback/devices"
)

// maxRoutines bounds the routines on a menu.
const maxRoutines = 4

// choice is the work of StylePlan: a model chooses once, and the grammar's own code carries that out.
type choice struct {
	*job
	outline *grammar.Outline
	voice   reply.Voice
	// routines follow the outline's targets on the menu.
	routines []offeredRoutine
}

type offeredRoutine struct {
	name, id string
	// named is true if the sentence has a word of its name.
	named bool
}

// askOnce is the whole work of a task in StylePlan. If it is cut short, the task passes the finish gate like any other.
func (j *job) askOnce(outline *grammar.Outline) {
	j.caller.Language = outline.Language.Code
	c := &choice{job: j, outline: outline, voice: j.agent.voice(j.task, outline.Language)}
	result, err := c.run()
	if err != nil {
		j.cancel(err)
	}
	if j.ctx.Err() != nil {
		return
	}
	j.phase, j.performed = concluded, &result
	if j.ask.Instruction != "" && (result.Outcome == Answered || result.Outcome == Declined) && j.mayNotify() {
		// A standing order that only looks would otherwise tell nobody.
		_ = j.agent.house.Notify(j.caller, result.Reply) // past the limit on notices, the task's record still has it
	}
}

func (c *choice) run() (Result, error) {
	if refusal := c.outline.Refusal; refusal != nil {
		return c.decline(*refusal), nil
	}
	offered := c.menu()
	if len(offered) == 0 {
		return c.decline(grammar.Refusal{Reason: grammar.NoTarget}), nil
	}
	goals, err := c.choose(offered)
	if err != nil {
		return Result{}, modelError{err}
	}
	if !c.agent.house.Authorized(c.caller) {
		return Result{}, errRevoked
	}
	runs := slices.IndexFunc(goals, func(g grammar.Goal) bool { return g.Verb == menu.Run })
	switch {
	case len(goals) == 0, runs >= 0 && len(goals) > 1:
		return c.decline(grammar.Refusal{Reason: grammar.Unclear}), nil
	case runs >= 0:
		return c.runRoutine(c.routines[goals[0].Target-len(c.outline.Targets)]), nil
	}
	return c.carryOut(c.outline.Plan(goals)), nil
}

func (c *choice) decline(refusal grammar.Refusal) Result {
	return c.result(Declined, c.voice.Refusal(refusal, c.agent.house.Devices(c.caller)))
}

func (c *choice) menu() (offered menu.Menu) {
	for _, target := range c.outline.Targets {
		offered = append(offered, menu.Item{Label: target.Label, Verbs: c.outline.Verbs(target)})
	}
	c.routines = c.likelyRoutines()
	for _, routine := range c.routines {
		offered = append(offered, menu.Item{Label: c.outline.Unique(routine.name + " routine"), Verbs: []grammar.Verb{{Name: menu.Run}}})
	}
	return offered
}

// likelyRoutines are those that the sentence has a word of. The others fill up the list if it names no device.
func (c *choice) likelyRoutines() []offeredRoutine {
	if c.agent.opts.Routines == nil || c.outline.Asks {
		return nil
	}
	var named, others []offeredRoutine
	ids := c.agent.opts.Routines.Names(c.caller)
	for _, name := range slices.Sorted(maps.Keys(ids)) {
		routine := offeredRoutine{name: name, id: ids[name], named: c.outline.Mentions(name)}
		if routine.named {
			named = append(named, routine)
		} else if !c.outline.NamesDevice && !c.outline.Orders {
			others = append(others, routine)
		}
	}
	var likely []offeredRoutine
	for _, routine := range slices.Concat(named, others) {
		if len(likely) < maxRoutines && !slices.ContainsFunc(likely, func(other offeredRoutine) bool { return other.id == routine.id }) {
			likely = append(likely, routine)
		}
	}
	return likely
}

// choose makes the one request.
func (c *choice) choose(offered menu.Menu) ([]grammar.Goal, error) {
	ctx, cancel := context.WithTimeout(c.ctx, c.Budget.Time.Std())
	defer cancel()
	client := c.llm.client(c.llm.Endpoint)
	client.Schema, client.MaxTokens = offered.Schema(), cmp.Or(c.llm.MaxTokens, menu.ReplyTokens)
	client.Temperature = cmp.Or(client.Temperature, new(float64))
	messages := offered.Messages(cmp.Or(c.ask.Instruction, c.ask.Text))
	c.step(stepThinking, "asking "+c.llm.Model)
	c.step(stepNote, messages[len(messages)-1].Content)
	began := time.Now()
	answer, err := client.Complete(ctx, messages, nil)
	c.usage.Turns, c.usage.Time = 1, devices.Duration(time.Since(began))
	c.charge(c.llm.Price, answer)
	if err != nil {
		return nil, err
	}
	c.step(stepModel, answer.Content)
	if answer.CutOff {
		return nil, errors.New("the model's reply was cut off at max_tokens; switch its thinking off")
	}
	return offered.Read(answer.Content)
}

func (c *choice) runRoutine(routine offeredRoutine) Result {
	if !routine.named || !c.outline.WantsRun() {
		return c.result(Declined, c.voice.Say("unsure_routine", routine.name))
	}
	if denial := c.review(c.ctx, []string{"run the routine " + label(routine.name)}); denial != "" {
		return c.result(Declined, c.voice.Sentences(c.voice.Say("not_run", routine.name, denial)))
	}
	c.checkpoint()
	return c.agent.runRoutine(c.ctx, c.task, c.voice, routine.name, routine.id)
}

func (c *choice) carryOut(plan grammar.Plan) Result {
	if c.ask.Conversation != "" { // after a model's task, the grammar goes on under the task's id
		c.agent.grammar.keep(speaker{c.caller.Name, c.id}, plan.Memory)
	}
	switch refusal := plan.Refusal; {
	case refusal == nil:
	case refusal.Reason == grammar.Unsure:
		return c.confirm(plan.Steps)
	case refusal.Reason == grammar.Choose && plan.Steps != nil:
		result := c.result(Question, c.voice.Refusal(*refusal, nil))
		result.Choices = c.voice.Choices(refusal.Devices)
		return result
	default:
		return c.decline(*refusal)
	}
	p := c.agent.perform(c.task, c.voice)
	p.send = func(ctx context.Context, requests []devices.Request) {
		_, _ = c.permit(ctx, requests) // it fails only once the job's context has ended
	}
	result := p.run(c.ctx, plan.Steps)
	if len(c.writes) > 0 {
		c.step(stepResult, receiptLines(c.writes))
	}
	return result
}

// confirm tells what a dry run of the steps would do, and asks. What could not be done anyway is declined.
func (c *choice) confirm(steps []grammar.Step) Result {
	trial := &task{id: c.id, caller: c.caller, ask: c.ask}
	trial.caller.Mode = devices.ModePlan
	dry := c.agent.perform(trial, c.voice).run(c.ctx, steps)
	if dry.Outcome != Planned {
		c.agent.grammar.keep(speaker{c.caller.Name, c.id}, grammar.Memory{})
		return c.result(Declined, dry.Reply)
	}
	result := c.result(Question, c.voice.Say("unsure", dry.Reply))
	result.Choices = c.voice.YesOrNo()
	return result
}

func (j *job) mayNotify() bool {
	return !j.caller.Rights.ReadOnly && j.caller.Mode != devices.ModePlan
}
