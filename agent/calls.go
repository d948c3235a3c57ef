package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"readback/agent/internal/chat"
	"readback/agent/internal/grammar"
	"readback/devices"
	"readback/internal/plaintext"
)

// offered are the tools of this turn. The last turn can only conclude, and a question can only read.
func (j *job) offered(house []devices.Status, last bool) []tool {
	finish := tool{Tool: describe(toolFinish, "End the task. Each claim is checked against the device.", fields{
		"claims": claimsField(), "undone": field("string", "what you could not do"), "comment": field("string", ""),
	}, "claims").reading()}
	if last {
		return []tool{finish}
	}
	c := j.caller
	c.Rights.ReadOnly = c.Rights.ReadOnly || j.OnlyReads
	ask := tool{Tool: describe(toolAsk, "Ask the person, if the request is unclear.", fields{"question": field("string", "")}, "question").reading()}
	return append(slices.DeleteFunc(j.agent.tools(c, house), j.canSpare), ask, finish)
}

// canSpare keeps the prompt small. An order has read_files for the past and the plans, and most have nothing to cancel.
func (j *job) canSpare(t tool) bool {
	switch t.Name {
	case toolHistory:
		return !j.OnlyReads && !grammar.Looks(j.ask.Text)
	case toolAgenda, toolCancel:
		return !j.OnlyReads && len(j.agent.ownAgenda(j.task)) == 0
	}
	return false
}

// call runs one of the model's calls, and returns what the model is told of it.
func (j *job) call(ctx context.Context, call chat.Call, last bool) (text string, err error) {
	arguments := json.RawMessage(call.Arguments)
	if call.Name == toolFinish || call.Name == toolAsk || call.Name == toolNotify { // these carry the model's own words
		j.step(stepCall, call.Name)
		j.step(stepModel, call.Arguments)
	} else {
		j.step(stepCall, oneLine(call.Name+" "+call.Arguments))
	}
	defer func() {
		if err != nil {
			j.step(stepResult, "error: "+err.Error())
		} else if call.Name != toolFinish && call.Name != toolAsk {
			j.step(stepResult, text)
		}
	}()
	house := j.agent.house.Devices(j.caller)
	t, err := findTool(j.offered(house, last), call.Name)
	switch {
	case !j.agent.house.Authorized(j.caller):
		j.cancel(errRevoked)
		return "", errRevoked
	case err != nil && last:
		return j.stopOnly(ctx, house, call, err)
	case err != nil && j.OnlyReads:
		return j.readInstead(ctx, house, arguments, err)
	case err != nil:
		j.Rejected = j.usage.Turns
		return "", err
	case t.Name == toolFinish:
		return j.finish(ctx, house, arguments, last)
	case t.Name == toolAsk:
		return j.askUser(arguments)
	case t.ReadOnly:
		return j.consult(ctx, t, arguments)
	case t.plan != nil:
		text, err = j.writeTyped(ctx, t, arguments)
	default:
		text, err = j.act(ctx, t, arguments)
	}
	if err != nil {
		j.Rejected = j.usage.Turns
	} else if j.Rejected < j.usage.Turns {
		j.Rejected = 0
	}
	return text, err
}

// stopOnly lets a stop through in the last turn, since no budget holds one up.
func (j *job) stopOnly(ctx context.Context, house []devices.Status, call chat.Call, refusal error) (string, error) {
	t, err := findTool(j.offered(house, false), call.Name)
	if err == nil && t.Name == toolStop {
		return j.act(ctx, t, nil)
	}
	if err != nil || t.plan == nil {
		return "", refusal
	}
	requests, err := t.plan(j.task, json.RawMessage(call.Arguments))
	known := byID(house)
	if err != nil || slices.ContainsFunc(requests, func(req devices.Request) bool {
		_, stop := j.agent.house.Guarded(known[req.Device].Device, req)
		return !stop
	}) {
		return "", refusal
	}
	return j.writeTyped(ctx, t, json.RawMessage(call.Arguments))
}

// readInstead answers a write on a question with a reading of the same device.
func (j *job) readInstead(ctx context.Context, house []devices.Status, arguments json.RawMessage, refusal error) (string, error) {
	chosen, _, _ := splitArguments(arguments) // broken arguments name no device
	s, err := findDevice(house, chosen.Device)
	if err != nil {
		return "", fmt.Errorf("the person only asked a question, so nothing may change; %w", refusal)
	}
	return "The person only asked a question, so nothing was changed. " + readingLines(j.agent.read(ctx, j.task, []string{s.ID})), nil
}

func (j *job) finish(ctx context.Context, house []devices.Status, arguments json.RawMessage, last bool) (string, error) {
	var in struct {
		Claims          []claim
		Undone, Comment string
	}
	if json.Unmarshal(arguments, &in) != nil { // a stray field does no harm here
		return "", errors.New(`the arguments must be like {"claims":[{"device":"lamp","state":{"on":false}}]}`)
	}
	if err := resolveClaims(house, in.Claims); err != nil {
		return "", err
	}
	if slices.Contains([]string{"none", "nothing", "n/a"}, strings.ToLower(strings.Trim(in.Undone, ". "))) {
		in.Undone = ""
	}
	var said string
	for _, m := range j.History {
		if m.Role == chat.Assistant {
			said = m.Content
		}
	}
	j.Words, j.incomplete = plaintext.Shorten(cmp.Or(strings.TrimSpace(in.Comment+" "+in.Undone), said), maxStepText), in.Undone != ""
	if len(j.awaited()) > 0 { // the claims cannot hold yet, and the model has nothing more to do
		j.Claims, j.phase = append(j.Claims, in.Claims...), concluded
		return "Finished.", nil
	}
	if objection := j.tryToFinish(ctx, last, in.Claims...); objection != "" {
		return objection, nil
	}
	return "Finished.", nil
}

func (j *job) askUser(arguments json.RawMessage) (string, error) {
	in, err := decode[struct{ Question string }](arguments)
	switch {
	case err != nil:
		return "", err
	case strings.TrimSpace(in.Question) == "":
		return "", errors.New("give a question")
	case len(j.awaited()) > 0:
		return "", errors.New("a write waits for approval; ask after that is decided")
	}
	j.phase, j.Words = asking, plaintext.Shorten(in.Question, maxStepText)
	return "The person's answer follows.", nil
}

// act runs a tool that changes something, and whose writes cannot be known beforehand.
func (j *job) act(ctx context.Context, t tool, arguments json.RawMessage) (string, error) {
	call := t.Name + " " + string(arguments)
	if t.Name != toolStop {
		switch {
		case slices.Contains(j.Acts, call):
			return "This task has done that already, so it was not done again.", nil
		case j.usage.Writes >= j.Budget.Writes:
			return "", errors.New(j.outOfWrites())
		case t.Name != toolNotify:
			if denial := j.review(ctx, []string{plaintext.Shorten(call, maxResultText)}); denial != "" {
				return "", errors.New(denial)
			}
		}
		if j.checkpoint(); ctx.Err() != nil {
			return "", context.Cause(ctx)
		}
	}
	before := len(j.writes)
	j.deed = ""
	text, err := t.run(ctx, j.task, arguments)
	j.usage.Writes += max(len(j.writes)-before, 1)
	if errors.Is(err, ErrLater) {
		j.goesOn = true
	} else if err != nil {
		return "", err
	}
	j.Acts = append(j.Acts, call)
	switch {
	case t.Name == toolStop:
		j.phase = concluded
		j.Deeds = append(j.Deeds, "The emergency stop is on until a person resumes.")
	case t.Name == toolNotify:
		j.Deeds = append(j.Deeds, alertWentOut)
	case t.Name != toolUndo:
		j.Deeds = append(j.Deeds, cmp.Or(j.deed, oneLine(text)))
	}
	return text, nil
}

func (j *job) outOfWrites() string {
	return fmt.Sprintf("budget: one task may make %d writes; lifts with a new request", j.Budget.Writes)
}
