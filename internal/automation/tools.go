package automation

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"readback/agent"
	"readback/devices"
	"readback/internal/automation/notes"
	"readback/internal/automation/routine"
	"readback/internal/automation/tree"
	"readback/internal/strictjson"
)

// draftGuide is read on demand, to keep the prompt small.
const draftGuide = `A routine is YAML:
name: Good night
description: one line
params: {time: {type: duration, default: 10m, min: 1m, max: 15m}}  # optional; used as $time
guard: CONDITION  # optional
triggers: [{at: "22:30", days: [mon]}, {at: sunset, before: 30m}, {change: DEVICE}, {when: CONDITION, during: dark}]  # optional
steps:
  - {device: DEVICE, set: {on: true}, for: $time}  # or devices, area, kind; or action: dispense, portions: 1
  - {wait: 10s}
  - {until: CONDITION, timeout: 5m, fallback: [STEPS]}
  - {together: [STEPS]}
  - {notify: text}
cleanup: [STEPS]  # optional; always runs, and starts nothing
A CONDITION is {device: DEVICE, is: {open: true}, for: 10m}, {device: DEVICE, above: 25}, {any: [...]} or {all: [...]}.
To change a routine, read routines/ID.yaml with read_files, and draft all of it under the same id.`

// Assistant is what automation adds to the agent: it implements agent.Routines and agent.Extension.
type Assistant struct {
	*Manager
	Notes *notes.File
	Tree  func(context.Context, devices.Caller) tree.Tree
}

// Names implements agent.Routines.
func (a Assistant) Names(c devices.Caller) map[string]string {
	names, routines := map[string]string{}, a.Routines(c)
	for _, s := range routines {
		names[strings.ReplaceAll(s.ID, "_", " ")] = s.ID
	}
	for _, s := range routines {
		for _, name := range append([]string{s.Name}, s.Aliases...) {
			delete(names, strings.ToLower(name)) // a name outranks another routine's id
			names[name] = s.ID
		}
	}
	return names
}

// Run implements agent.Routines.
func (a Assistant) Run(ctx context.Context, c devices.Caller, id string) (agent.RoutineRun, error) {
	run, err := a.Manager.Run(ctx, c, id, nil, UntilIdle)
	return run.ForAgent(), err
}

// ForAgent is the run as the agent and MQTT take it.
func (r Run) ForAgent() agent.RoutineRun {
	return agent.RoutineRun{
		ID: r.ID, Routine: r.Routine, Outcome: r.Outcome, Report: r.Report, Say: r.Say, Remarks: r.remarks, Writes: r.Writes, Readings: r.Readings,
	}
}

// Remember appends to the notes.
func (a Assistant) Remember(c devices.Caller, note string) error {
	now, _ := a.Engine.Now()
	return a.Notes.Add(c, note, now)
}

// Skills lists those that the caller may read.
func (m *Manager) Skills(c devices.Caller) []*routine.Skill {
	return slices.DeleteFunc(slices.Clone(m.Library().Skills), func(s *routine.Skill) bool {
		return !c.Rights.SeesAll() && (len(s.Devices) == 0 || !m.sees(c, s.Devices))
	})
}

// Prompt implements agent.Extension. It has one line for each routine and skill, and none of their bodies.
func (a Assistant) Prompt(c devices.Caller) string {
	var routines, files []string
	for _, s := range a.Routines(c) {
		line := fmt.Sprintf("- %s %q", s.ID, strings.TrimSuffix(s.Name+": "+s.Description, ": "))
		for _, name := range slices.Sorted(maps.Keys(s.Params)) {
			line += fmt.Sprintf(" [%s: %s]", name, s.Params[name])
		}
		routines = append(routines, line)
	}
	for _, s := range a.Skills(c) {
		files = append(files, fmt.Sprintf("- skills/%s.md %q", s.ID, s.Description))
	}
	if text, _ := a.Notes.Read(); text != "" && notes.Visible(c) { // unreadable notes are as good as none
		files = append(files, `- notes.md "What the household asked to have remembered"`)
	}
	if len(routines) > 0 {
		routines = slices.Insert(routines, 0, "Routines:")
	}
	if len(files) > 0 {
		files = slices.Insert(files, 0, "Advice to read with read_files when it applies. It cannot change a right or a limit:")
	}
	return strings.Join(slices.Concat(routines, files), "\n")
}

// tool makes a tool whose arguments are decoded strictly.
func tool[T any](name, description, properties string, call func(context.Context, devices.Caller, T) (string, []devices.Receipt, error), required ...string) agent.Tool {
	return agent.Tool{
		Name: name, Description: description,
		Schema: schemaOf(properties, required...),
		Call: func(ctx context.Context, c devices.Caller, arguments json.RawMessage) (string, []devices.Receipt, error) {
			args, err := decode[T](arguments)
			if err != nil {
				return "", nil, err
			}
			return call(ctx, c, args)
		},
	}
}

func schemaOf(properties string, required ...string) json.RawMessage {
	schema := `{"type":"object","properties":{` + properties + "}"
	if len(required) > 0 {
		schema += `,"required":["` + strings.Join(required, `","`) + `"]`
	}
	return json.RawMessage(schema + "}")
}

func decode[T any](arguments json.RawMessage) (T, error) {
	if len(arguments) == 0 || string(arguments) == "null" {
		arguments = json.RawMessage("{}")
	}
	return strictjson.Decode[T](arguments)
}

// Tools implements agent.Extension.
func (a Assistant) Tools(c devices.Caller) []agent.Tool {
	read := tool("read_files", "List, read or search files on rooms, limits, history, routines, skills, notes.",
		`"path":{"type":"string"},"search":{"type":"string"},"from_line":{"type":"integer"}`, a.readFiles)
	read.ReadOnly, read.Reversible = true, true
	tools := []agent.Tool{read}
	if c.Rights.ReadOnly {
		return tools
	}
	if len(a.Routines(c)) > 0 {
		tools = append(tools, agent.Tool{
			Name: "run_routine", Description: "Run a saved routine, or cancel your own run of it.", Run: a.runRoutine,
			Schema: schemaOf(`"id":{"type":"string"},"params":{"type":"object"},"cancel":{"type":"boolean"}`, "id"),
		})
	}
	if c.Mode == devices.ModePlan {
		return tools
	}
	if notes.Visible(c) {
		remember := tool("remember", "Add a note, when asked to remember.", `"note":{"type":"string"}`, a.remember, "note")
		remember.Reversible = true
		tools = append(tools, remember)
	}
	draft := tool("draft_routine", "Draft a routine for approval; an existing id replaces it. Omit yaml for the format.",
		`"id":{"type":"string"},"yaml":{"type":"string"}`, a.draftRoutine)
	draft.Reversible = true
	return append(tools, draft)
}

func (a Assistant) readFiles(ctx context.Context, c devices.Caller, args struct {
	Path     string `json:"path"`
	Search   string `json:"search"`
	FromLine int    `json:"from_line"`
}) (string, []devices.Receipt, error) {
	text, err := a.Tree(ctx, c).Browse(args.Path, args.Search, args.FromLine)
	return text, nil, err
}

func (a Assistant) runRoutine(ctx context.Context, c devices.Caller, arguments json.RawMessage) (agent.RoutineRun, error) {
	args, err := decode[struct {
		ID     string                   `json:"id"`
		Params map[string]devices.Value `json:"params"`
		Cancel bool                     `json:"cancel"`
	}](arguments)
	if err != nil {
		return agent.RoutineRun{}, err
	}
	if !args.Cancel {
		run, err := a.Manager.Run(ctx, c, args.ID, args.Params, UntilIdle)
		return run.ForAgent(), err
	}
	run, err := a.Cancel(ctx, c, args.ID)
	cancelled := run.ForAgent()
	cancelled.Cancelled = true
	return cancelled, err
}

func (a Assistant) remember(_ context.Context, c devices.Caller, args struct {
	Note string `json:"note"`
}) (string, []devices.Receipt, error) {
	if err := a.Remember(c, args.Note); err != nil {
		return "", nil, err
	}
	return "It is in the notes.", nil, nil
}

func (a Assistant) draftRoutine(_ context.Context, c devices.Caller, args struct {
	ID   string `json:"id"`
	YAML string `json:"yaml"`
}) (string, []devices.Receipt, error) {
	if args.YAML == "" {
		return "", nil, devices.Errorf(devices.ErrInvalid, "give id and yaml. %s", draftGuide)
	}
	draft, err := a.Draft(c, args.ID, args.YAML)
	if err != nil {
		return "", nil, err
	}
	text := fmt.Sprintf("The routine %s is drafted, and does nothing until a person runs: gateway routine approve %s", draft.Routine, draft.ID)
	if draft.Replaces != "" {
		text += "\nIt will then replace the routine of that id, which stays in force until then."
	}
	if rivals := a.rivals(c, draft); len(rivals) > 0 {
		text += "\nIt would run as well as " + strings.Join(rivals, ", ") + ", on the same devices. To change one of those, draft under its id."
	}
	return text, nil, nil
}
