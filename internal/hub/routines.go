package hub

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"readback/agent"
	"readback/devices"
	"readback/internal/automation"
	"readback/internal/automation/notes"
	"readback/internal/automation/tree"
	"readback/internal/store/journal"
	"readback/safety"
)

// treeWrites is how many receipts the tree shows. Of events it shows MaxPage.
const treeWrites = 200

type routineParts struct {
	// Automation runs routines, delays and standing orders.
	Automation *automation.Manager
	Notes      *notes.File

	recent  *recent
	gaps    *gapLog
	endGaps context.CancelFunc
}

// openRoutines returns what routines add to the agent. Nothing runs before startRoutines.
func (h *Hub) openRoutines() (agent.Options, error) {
	dir := h.Config().DataDir
	h.Notes = &notes.File{Path: filepath.Join(dir, notes.FileName)}
	h.Automation = automation.Open(automation.Options{
		Engine: h.Engine, Journal: h.Journal, Tokens: h.Tokens, Clock: h.opts.Clock, DataDir: dir, Log: h.Log,
		Language:   func() string { return h.Config().House.Language },
		Fahrenheit: h.fahrenheit,
		Wake: func(ctx context.Context, c devices.Caller, ask agent.Ask) (agent.Result, error) {
			return h.Agent.Ask(ctx, c, ask)
		},
	})
	assistant := automation.Assistant{Manager: h.Automation, Notes: h.Notes, Tree: h.Files}
	now, _ := h.Engine.Now()
	h.gaps = openGaps(h.Journal, now)
	var listening context.Context
	listening, h.endGaps = context.WithCancel(context.Background())
	go h.gaps.follow(listening, h.Engine)
	h.recent = newRecent(h.Journal, h.opts.Clock.Now)
	if err := h.recent.recall(listening); err != nil {
		h.Log.Warn("the last writes cannot be read, so the dashboard lacks their notes", "error", err)
	}
	go h.recent.follow(listening)
	return agent.Options{
		Routines: assistant, Planner: h.Automation, Records: records{h}, Extensions: []agent.Extension{assistant}, Fahrenheit: h.fahrenheit,
	}, nil
}

func (h *Hub) fahrenheit() bool { return h.Config().House.Fahrenheit }

func (h *Hub) startRoutines() { h.Automation.Start(h.Config().Library) }

func (h *Hub) reloadRoutines() { h.Automation.Reload(h.Config().Library) }

// stopRoutines may be called before startRoutines.
func (h *Hub) stopRoutines(ctx context.Context) {
	if h.Automation != nil {
		h.endGaps()
		now, _ := h.Engine.Now()
		h.gaps.set(wholeHouse, true, now)
		h.Automation.Stop(ctx)
	}
}

// RunRoutine runs a routine with the caller's rights. It returns when the run ends,
// reaches a long wait or needs a person, or when ctx ends; the run goes on.
func (h *Hub) RunRoutine(ctx context.Context, c devices.Caller, id string, params map[string]devices.Value) (agent.RoutineRun, error) {
	run, err := h.Automation.Run(ctx, c, id, params, automation.UntilIdle)
	return run.ForAgent(), err
}

// Files is Tree as a map. It asks no device.
func (h *Hub) Files(ctx context.Context, c devices.Caller) tree.Tree {
	house := tree.House{
		Devices: h.Engine.Devices(c), Limits: map[string]safety.Limits{}, Trips: h.Engine.Trips(c), Holds: h.Engine.Holds(c),
		Health: h.Engine.Health(), Alerts: h.Engine.Alerts(c), Skills: h.Automation.Skills(c),
	}
	house.Now, _ = h.Engine.Now()
	hidden := func(id string) bool { return !h.Engine.Sees(c, id) }
	for _, u := range h.Config().House.Units {
		if c.Rights.Sees(u.Device) {
			house.Limits[u.Device.ID] = u.Limits
		}
	}
	for _, budget := range h.Config().House.Budgets {
		if !slices.ContainsFunc(budget.Devices, hidden) {
			house.Budgets = append(house.Budgets, budget)
		}
	}
	var eventsErr, writesErr error
	house.Events, eventsErr = h.Events(ctx, c, "", MaxPage)
	house.Writes, writesErr = h.Writes(ctx, c, "", journal.Filter{Limit: treeWrites})
	house.MoreEvents, house.MoreWrites = len(house.Events) == MaxPage, len(house.Writes) == treeWrites
	if err := errors.Join(eventsErr, writesErr); err != nil {
		house.HistoryProblem = err.Error()
	}
	h.addAutomation(&house, c)
	return tree.Build(house)
}

func (h *Hub) addAutomation(house *tree.House, c devices.Caller) {
	library := h.Automation.Library()
	for _, r := range library.Routines {
		if _, err := h.Automation.Find(c, r.ID); err == nil {
			house.Routines = append(house.Routines, r)
		}
	}
	for _, o := range library.Orders {
		if o.VisibleTo(c) {
			house.Orders = append(house.Orders, o)
		}
	}
	for _, t := range h.Automation.Triggers(c) {
		line := fmt.Sprintf("%s (%s) %s: %q", t.ID, t.Kind, t.When, t.Does)
		if t.Cancelled {
			line += "; cancelled"
		} else if !t.Next.IsZero() {
			line += "; next at " + t.Next.Format(time.RFC3339)
		}
		house.Triggers = append(house.Triggers, line)
	}
	if notes.Visible(c) {
		var err error
		if house.Notes, err = h.Notes.Read(); err != nil {
			house.Notes = "The notes cannot be read.\n"
			h.Log.Error("the notes cannot be read", "error", err)
		}
	}
}
