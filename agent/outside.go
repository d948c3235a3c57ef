package agent

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"strings"
	"sync"
	"time"

	"github.com/oklog/ulid/v2"

	"readback/devices"
)

// visitLasts is how long an outside model must leave the devices alone before its next call counts as new work.
const visitLasts = 10 * time.Minute

// ToolResult is what a call by an outside model came to.
type ToolResult struct {
	Text string `json:"text"`
	// Outcome is the worst of the writes, or the verdict of verify or of a read. Other calls have none.
	// For a run it is verified only if that is complete.
	Outcome  devices.Outcome   `json:"outcome,omitempty"`
	Writes   []devices.Receipt `json:"writes,omitempty"`
	Readings []Reading         `json:"readings,omitempty"`
	Details
}

// Details are what a tool found besides receipts and readings. Each tool fills in its own.
type Details struct {
	Run *RunSummary `json:"run,omitempty"`
	// LeftOut are the devices of an area that got no write, and of which the outcome says nothing.
	LeftOut   []string  `json:"left_out,omitempty"`
	Now       time.Time `json:"now,omitzero"`
	Scheduled []Due     `json:"scheduled,omitempty"`
	Holds     []Hold    `json:"holds,omitempty"`
	History   *History  `json:"history,omitempty"`
	Problems  []Problem `json:"problems,omitempty"`
	// Cut is true if a list is not whole. The text says how to get the rest.
	Cut bool `json:"cut,omitempty"`
}

// Tools describes what a model outside the gateway may Call, and gives the lines for its prompt.
func (a *Agent) Tools(c devices.Caller) (tools []Tool, prompt string) {
	c.Role = devices.Agent
	for _, t := range a.outsideTools(c) {
		t.Call, t.Run = nil, nil
		tools = append(tools, t.Tool)
	}
	return tools, a.extensionPrompt(c)
}

func (a *Agent) outsideTools(c devices.Caller) []tool {
	verify := describe(toolVerify, "Read devices again, and check claims and earlier writes against them. Call it before you say that something is done.",
		fields{"claims": claimsField(), "writes": listOf(field("string", "the id of a write or a run"))})
	clock := describe(toolTime, "The home's date, time and time zone. Every time that a tool takes or gives is in that zone.", fields{})
	return append(a.tools(c, a.house.Devices(c)), tool{Tool: verify.reading()}, tool{Tool: clock.reading(), run: a.tellTime})
}

// Call runs one tool for a model outside the gateway, always as an agent. An error says what to do instead.
func (a *Agent) Call(ctx context.Context, c devices.Caller, name string, arguments json.RawMessage) (result ToolResult, err error) {
	c.Role, c.Task = devices.Agent, ulid.Make().String()
	if arguments = bytes.TrimSpace(arguments); len(arguments) == 0 || string(arguments) == "null" {
		arguments = json.RawMessage("{}")
	}
	called, err := findTool(a.outsideTools(c), name)
	if err != nil {
		return result, err
	}
	if !called.ReadOnly {
		c.Began = a.visits.began(a.house, c)
	}
	t := &task{id: c.Task, caller: c}
	switch {
	case name == toolVerify:
		return a.verify(ctx, t, arguments)
	case called.plan != nil:
		var requests []devices.Request
		requests, err = called.plan(t, arguments)
		result.Text = receiptLines(a.write(ctx, t, requests))
	default:
		result.Text, err = called.run(ctx, t, arguments)
	}
	result.Writes, result.Readings, result.Details = append(t.writes, t.lookedUp...), t.provenReadings(), t.details
	if len(result.LeftOut) > 0 && err == nil {
		result.Text += "\nLeft as they were, since they must be named or do not take this: " + oneLine(strings.Join(result.LeftOut, ", "))
	}
	if name == toolRead && len(result.Readings) == 0 {
		result.Outcome = devices.Unknown
	}
	return t.settle(result, err)
}

// settle gives a result the outcome of all that was asked, which may be less than that of its writes.
func (t *task) settle(result ToolResult, err error) (ToolResult, error) {
	if len(result.Writes) > 0 {
		result.Outcome = devices.Worst(result.Writes)
	}
	switch run := t.run; {
	case run != nil:
		result.Outcome = runOutcome(*run)
		result.Text, err = runText(*run, result.Outcome, result.Text), nil
	case errors.Is(err, ErrLater):
		result.Text, err = "NOT DONE YET: "+result.Text, nil
		result.Outcome = worstOf(result.Outcome, devices.Pending)
	case errors.As(err, &Foreseen{}):
		result.Text, err = "NOT DONE (denied): "+oneLine(err.Error())+". Nothing is scheduled. Do not work around it; tell the person.", nil
	case err != nil && result.Outcome == devices.Verified:
		result.Outcome = devices.Unknown
	}
	return result, err
}

func worstOf(outcomes ...devices.Outcome) devices.Outcome {
	receipts := make([]devices.Receipt, len(outcomes))
	for i, outcome := range outcomes {
		receipts[i].Outcome = outcome
	}
	return devices.Worst(receipts)
}

// visits stand in for the tasks that outside models do not have. Without them
// a model could restart what a person has just stopped.
type visits struct {
	mu      sync.Mutex
	byToken map[string]visit
}

type visit struct {
	began devices.Mark
	last  time.Time
}

func (v *visits) began(house House, c devices.Caller) devices.Mark {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.byToken == nil {
		v.byToken = map[string]visit{}
	}
	maps.DeleteFunc(v.byToken, func(_ string, old visit) bool { return time.Since(old.last) >= visitLasts })
	current, ok := v.byToken[c.Token]
	if !ok {
		current.began = house.Mark()
	}
	v.byToken[c.Token] = visit{current.began, time.Now()}
	return current.began
}
