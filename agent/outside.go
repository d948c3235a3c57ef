package agent

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/oklog/ulid/v2"

	"readback/agent/internal/evidence"
	"readback/devices"
)

// visitLasts is how long an outside model must leave the devices alone before its next call counts as new work.
const visitLasts = 10 * time.Minute

// ToolResult is what a call by an outside model came to.
type ToolResult struct {
	Text string `json:"text"`
	// Outcome is the worst of the writes, or the verdict of verify or of a read. Other calls have none.
	Outcome  devices.Outcome   `json:"outcome,omitempty"`
	Writes   []devices.Receipt `json:"writes,omitempty"`
	Readings []Reading         `json:"readings,omitempty"`
}

// Tools describes what a model outside the gateway may Call, and gives the lines for its prompt.
func (a *Agent) Tools(c devices.Caller) (tools []Tool, prompt string) {
	c.Role = devices.Agent
	for _, t := range a.outsideTools(c) {
		t.Call = nil
		tools = append(tools, t.Tool)
	}
	return tools, a.extensionPrompt(c)
}

func (a *Agent) outsideTools(c devices.Caller) []tool {
	verify := describe(toolVerify, "Read devices again, and check claims and earlier writes against them. Call it before you say that something is done.",
		fields{"claims": claimsField(), "writes": listOf(field("string", "the id of a write"))})
	return append(a.tools(c, a.house.Devices(c)), tool{Tool: verify.reading()})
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
	result.Writes, result.Readings = append(t.writes, t.lookedUp...), t.provenReadings()
	if len(result.Writes) > 0 {
		result.Outcome = devices.Worst(result.Writes)
	} else if name == toolRead && len(result.Readings) == 0 {
		result.Outcome = devices.Unknown
	}
	if errors.Is(err, ErrLater) {
		result.Text, err = "NOT DONE YET: "+result.Text, nil
		result.Outcome = devices.Worst(append([]devices.Receipt{{Outcome: devices.Pending}}, result.Writes...))
	}
	return result, err
}

// verify is the finish gate for a model whose loop is not ours.
func (a *Agent) verify(ctx context.Context, t *task, arguments json.RawMessage) (ToolResult, error) {
	in, err := decode[struct {
		Claims []claim
		Writes []string
	}](arguments)
	if err == nil {
		err = resolveClaims(a.house.Devices(t.caller), in.Claims)
	}
	if n := len(in.Claims) + len(in.Writes); err != nil || n == 0 || len(in.Writes) > maxClaims ||
		slices.ContainsFunc(in.Claims, func(c claim) bool { return len(c.State) == 0 }) {
		return ToolResult{}, cmp.Or(err, errors.New(`give claims like [{"device":"lamp","state":{"on":false}}], or the ids of up to 200 writes`))
	}
	slices.Sort(in.Writes) // ids sort by time
	for _, id := range in.Writes {
		r, err := a.house.Wait(ended(ctx), t.caller, id)
		if err != nil {
			return ToolResult{}, err
		}
		t.writes = append(t.writes, r)
	}
	v := a.examine(ctx, t, in.Claims)
	var open []devices.Receipt
	var verdicts []devices.Receipt
	for _, f := range v.findings {
		outcome := map[evidence.Standing]devices.Outcome{
			evidence.Holds: devices.Verified, evidence.Undone: devices.Failed, evidence.Unconfirmed: devices.Unknown,
		}[f.Standing]
		if outcome == "" {
			outcome, open = f.Receipt.Outcome, append(open, f.Receipt)
		}
		verdicts = append(verdicts, devices.Receipt{Outcome: outcome})
	}
	for _, r := range v.refuted {
		if verdicts = append(verdicts, devices.Receipt{Outcome: devices.Failed}); r.status.Kind != "" && !evidence.Proves(r.status) {
			verdicts[len(verdicts)-1].Outcome = devices.Unknown
		}
	}
	result := ToolResult{Text: "verified: fresh readings bear out all of it.", Outcome: devices.Worst(verdicts), Readings: t.provenReadings()}
	if result.Outcome != devices.Verified {
		result.Text = "NOT VERIFIED. Do not report this as done.\n" + firstLines(append(v.mismatches(t), receiptLines(open)))
	}
	return result, nil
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
