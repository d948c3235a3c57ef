package mcpserver

import (
	"encoding/json"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"readback/agent"
	"readback/devices"
)

// compactArgument asks for the compact form. It is the server's own, so no tool gets it.
const compactArgument = "compact"

// errorOutcomes are tool errors. The other outcomes short of verified are marked in the text.
var errorOutcomes = []devices.Outcome{devices.Failed, devices.Unknown, devices.Denied}

// Structured is a tool's structured result. A single write's receipt is also at its top.
type Structured struct {
	*devices.Receipt
	Outcome  devices.Outcome   `json:"outcome,omitempty"`
	Text     string            `json:"text"`
	Writes   []devices.Receipt `json:"writes,omitempty"`
	Readings []agent.Reading   `json:"readings,omitempty"`
	agent.Details
}

// compactResult leaves to the text what that says anyway.
type compactResult struct {
	Outcome  devices.Outcome `json:"outcome,omitempty"`
	Text     string          `json:"text"`
	Writes   []compactWrite  `json:"writes,omitempty"`
	Readings []agent.Reading `json:"readings,omitempty"`
	agent.Details
}

type compactWrite struct {
	ID      string          `json:"id"`
	Device  string          `json:"device"`
	Outcome devices.Outcome `json:"outcome"`
	Already bool            `json:"already,omitempty"`
}

// takeCompact leaves arguments that it cannot read to the tool, which says what is wrong with them.
func takeCompact(arguments json.RawMessage) (rest json.RawMessage, compact bool) {
	var all map[string]json.RawMessage
	if json.Unmarshal(arguments, &all) != nil || json.Unmarshal(all[compactArgument], &compact) != nil {
		return arguments, false
	}
	delete(all, compactArgument)
	rest, _ = json.Marshal(all) // it was just read
	return rest, compact
}

func wentWrong(r agent.ToolResult) bool {
	unsettled := func(write devices.Receipt) bool { return !write.Settled() }
	onlyAlready := len(r.Writes) > 0 && !slices.ContainsFunc(r.Writes, unsettled)
	excused := onlyAlready && r.Outcome == devices.Unknown
	return slices.Contains(errorOutcomes, r.Outcome) && !excused
}

// resultOf gives every result structured content, as a tool with an output schema must.
func resultOf(r agent.ToolResult, err error, compact bool) *mcp.CallToolResult {
	if err != nil {
		r.Text = "Error: " + err.Error()
	}
	result := &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: r.Text}}, IsError: err != nil || wentWrong(r)}
	if compact {
		result.StructuredContent = compactOf(r)
		return result
	}
	structured := Structured{Outcome: r.Outcome, Text: r.Text, Writes: r.Writes, Readings: r.Readings, Details: r.Details}
	if len(r.Writes) == 1 {
		structured.Receipt = &r.Writes[0]
	}
	result.StructuredContent = structured
	return result
}

func compactOf(r agent.ToolResult) compactResult {
	compact := compactResult{Outcome: r.Outcome, Text: r.Text, Readings: r.Readings, Details: r.Details}
	for _, w := range r.Writes {
		compact.Writes = append(compact.Writes, compactWrite{w.ID, w.Device, w.Outcome, w.Already})
	}
	if r.Run != nil {
		run := *r.Run
		run.Report, compact.Run = "", &run
	}
	return compact
}
