package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"readback/devices"
	"readback/internal/plaintext"
)

// The tools that code refers to by name.
const (
	toolList     = "list_devices"
	toolRead     = "read_device"
	toolGetWrite = "get_write"
	toolDiagnose = "diagnose"
	toolDispense = "dispense"
	toolUndo     = "undo"
	toolNotify   = "notify"
	toolStop     = "emergency_stop"
	toolAsk      = "ask_user"
	toolFinish   = "finish"
	toolVerify   = "verify"
	toolTime     = "get_time"
	toolHistory  = "get_history"
	toolAgenda   = "list_scheduled"
	toolLater    = "set_later"
	toolCancel   = "cancel_scheduled"
	toolHold     = "hold"
)

// tool is a Tool as the agent runs it. A typed write has plan, and any other tool has run.
type tool struct {
	Tool
	plan func(t *task, arguments json.RawMessage) ([]devices.Request, error)
	run  func(ctx context.Context, t *task, arguments json.RawMessage) (string, error)
}

type fields = map[string]*jsonschema.Schema

func field(kind, description string) *jsonschema.Schema {
	return &jsonschema.Schema{Type: kind, Description: description}
}

func listOf(item *jsonschema.Schema) *jsonschema.Schema {
	return &jsonschema.Schema{Type: "array", Items: item}
}

func describe(name, description string, properties fields, required ...string) Tool {
	schema := &jsonschema.Schema{Type: "object", Properties: properties, Required: required}
	for _, first := range []string{"device", "devices", "area"} { // a model that writes in this order names the device first
		if properties[first] != nil {
			schema.PropertyOrder = append(schema.PropertyOrder, first)
		}
	}
	return Tool{Name: name, Description: description, Schema: encode(schema)}
}

func (t Tool) reading() Tool {
	t.ReadOnly, t.Reversible = true, true
	return t
}

func (t Tool) harmless() Tool {
	t.Reversible = true
	return t
}

func claimsField() *jsonschema.Schema {
	return listOf(&jsonschema.Schema{
		Type: "object", Required: []string{"device", "state"},
		Properties: fields{"device": field("string", ""), "state": field("object", `like {"on":false}`)},
	})
}

// tools are those that the caller's token and mode allow, made from the devices that it sees.
func (a *Agent) tools(c devices.Caller, house []devices.Status) []tool {
	text := field("string", "")
	device := fields{"device": text}
	all := []tool{
		{run: a.listDevices, Tool: describe(toolList, "Find devices and their ids.",
			fields{"query": text, "area": text, "kind": text, "offset": field("integer", "")}).reading()},
		{run: a.readDevice, Tool: describe(toolRead, "Ask a device for its state now.", device, "device").reading()},
	}
	for _, kind := range devices.Kinds() {
		if members := writable(c, house, kind); len(members) > 0 {
			all = append(all, a.writeTool(kind, members))
		}
	}
	all = append(all,
		tool{run: a.getWrite, Tool: describe(toolGetWrite, "Look up a write or a run, or wait for it.",
			fields{"id": text, "wait": field("string", "like 30s")}, "id").reading()},
		tool{run: a.diagnose, Tool: describe(toolDiagnose, "Find out what is wrong with a device, or the house.", device).reading()},
	)
	if !c.Rights.ReadOnly {
		all = append(all, tool{run: a.undoLast, Tool: describe(toolUndo, "Take back the last reversible change.", fields{}).harmless()})
	}
	acts := !c.Rights.ReadOnly && c.Mode != devices.ModePlan
	if acts {
		all = append(all,
			tool{run: a.notify, Tool: describe(toolNotify, "Send the owner an alert.", fields{"message": text}, "message").harmless()},
			tool{run: a.emergencyStop, Tool: describe(toolStop, "Stop all valves and motors. Only in danger.", fields{})},
		)
	}
	for _, t := range a.errandTools() {
		if t.ReadOnly || acts {
			all = append(all, t)
		}
	}
	for _, extension := range a.opts.Extensions {
		for _, extra := range extension.Tools(c) {
			if extra.ReadOnly || acts {
				all = append(all, tool{Tool: extra, run: extra.runIn})
			}
		}
	}
	return all
}

// errandTools are about the past and what is to come.
func (a *Agent) errandTools() []tool {
	if a.opts.Records == nil || a.opts.Planner == nil || a.opts.Routines == nil {
		return nil
	}
	text, moment := field("string", ""), field("string", "like 2026-12-25 06:30")
	return []tool{
		{run: a.history, Tool: describe(toolHistory, "What a device did in a period, and who did it.",
			fields{"device": text, "last": field("string", "like 24h"), "from": moment, "to": text}, "device").reading()},
		{run: a.listScheduled, Tool: describe(toolAgenda, "List delays, schedules and holds.", fields{}).reading()},
		{run: a.setLater, Tool: describe(toolLater, "Set a device after a delay like 20m, or at a time.",
			fields{"device": text, "set": field("object", ""), "after": text, "at": moment, "for": text}, "device", "set")},
		{run: a.cancelScheduled, Tool: describe(toolCancel, "Cancel a delay of your own.", fields{"id": text}, "id")},
		{run: a.placeHold, Tool: describe(toolHold, "Pause devices' starts. Only a person can lift it early.",
			fields{"devices": listOf(text), "area": text, "kind": text, "until": moment, "for": text, "reason": text})},
	}
}

func (extra Tool) runIn(ctx context.Context, t *task, arguments json.RawMessage) (string, error) {
	if extra.Run != nil {
		run, err := extra.Run(ctx, t.caller, arguments)
		if err != nil {
			return "", err
		}
		return t.takeRun(run)
	}
	text, receipts, err := extra.Call(ctx, t.caller, arguments)
	t.writes = append(t.writes, receipts...)
	return plaintext.Shorten(text, maxExtensionText), err
}

// writable lists the devices of a kind that the caller can start or stop.
func writable(c devices.Caller, house []devices.Status, kind devices.Kind) (members []devices.Status) {
	if c.Rights.ReadOnly || kind.ReadOnly() {
		return nil
	}
	for _, s := range house {
		stoppable := s.Can(devices.Stop) || (s.Kind.Power() != "" && !s.Essential)
		if s.Kind == kind && (c.Rights.Covers(s.Device) || c.Rights.AskBeyond || stoppable) {
			members = append(members, s)
		}
	}
	return members
}

func writeToolName(kind devices.Kind) string {
	switch kind {
	case devices.Dispenser:
		return toolDispense
	case devices.Sensor, devices.Button:
		return toolRead
	}
	return "set_" + string(kind)
}

// writeTool takes what at least one of the devices takes, within the widest of their ranges.
func (a *Agent) writeTool(kind devices.Kind, members []devices.Status) tool {
	properties := fields{"device": field("string", ""), "devices": listOf(field("string", "")), "area": field("string", "")}
	widen := func(name devices.Property, kind string, low, high float64) {
		if old := properties[string(name)]; old != nil {
			low, high = min(low, *old.Minimum), max(high, *old.Maximum)
		}
		properties[string(name)] = &jsonschema.Schema{Type: kind, Minimum: &low, Maximum: &high}
	}
	reversible, longest, unlimited := true, devices.Duration(0), false
	for _, s := range members {
		reversible, longest, unlimited = reversible && s.Risk == devices.Reversible, max(longest, s.MaxOn), unlimited || s.MaxOn == 0
		for _, spec := range s.Properties {
			switch limit, limited := s.Ranges[spec.Name]; {
			case !spec.Writable:
			case spec.Type != devices.TypeNumber:
				properties[string(spec.Name)] = withChoices(properties[string(spec.Name)], spec)
			case limited:
				widen(spec.Name, "number", limit[0], limit[1])
			default:
				widen(spec.Name, "number", spec.Min, spec.Max)
			}
		}
		if s.Can(devices.Stop) {
			properties["stop"] = field("boolean", "")
		}
		if limit, limited := s.Ranges["portions"]; limited {
			widen("portions", "integer", limit[0], limit[1])
		} else if s.Can(devices.Dispense) {
			widen("portions", "integer", 1, devices.MaxPortions)
		}
	}
	if kind == devices.Thermostat {
		properties["for"] = field("string", "like 1h; the old target comes back then")
	}
	if kind.Power() != "" {
		properties["for"] = field("string", "like 10m")
		if !unlimited {
			properties["for"].Description = "at most " + longest.String()
		}
	}
	if color := properties[string(devices.Color)]; color != nil {
		color.Description = "CSS name or #rrggbb"
	}
	description := fmt.Sprintf("Set a %s.", kind)
	switch kind {
	case devices.Cover:
		description = "Move a blind or door; 100 is open."
	case devices.Thermostat:
		description = "Set a thermostat. The target is in °C, and says nothing of how warm the room is."
	case devices.Dispenser:
		description = "Dispense portions."
	}
	t := describe(writeToolName(kind), description, properties)
	t.Reversible = reversible
	return tool{Tool: t, plan: func(t *task, arguments json.RawMessage) ([]devices.Request, error) {
		return a.planWrites(t, kind, arguments)
	}}
}

// withChoices adds one device's choices to those of the devices before it.
func withChoices(schema *jsonschema.Schema, spec devices.Spec) *jsonschema.Schema {
	if schema == nil {
		schema = field(string(spec.Type), "")
	}
	for _, choice := range spec.Choices {
		if !slices.Contains(schema.Enum, any(choice)) {
			schema.Enum = append(schema.Enum, choice)
		}
	}
	return schema
}

func findTool(tools []tool, name string) (tool, error) {
	if i := slices.IndexFunc(tools, func(t tool) bool { return t.Name == name }); i >= 0 {
		return tools[i], nil
	}
	names := make([]string, len(tools))
	for i, t := range tools {
		names[i] = t.Name
	}
	return tool{}, fmt.Errorf("there is no tool %.40q; use one of %s", name, strings.Join(names, ", "))
}
