package automation

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/oklog/ulid/v2"

	"readback/agent"
	"readback/devices"
	"readback/internal/automation/routine"
	"readback/safety"
)

// maxRuns bounds the runs under way, delays that are due apart.
const maxRuns = 64

// Run is how one run of a routine went, or where it stands.
type Run struct {
	ID      string `json:"id"`
	Routine string `json:"routine"`
	By      string `json:"by"`
	// Trigger says what started it, unless a caller did.
	Trigger string    `json:"trigger,omitempty"`
	Began   time.Time `json:"began"`
	Ended   time.Time `json:"ended,omitzero"`
	// Outcome is scheduled while it runs, and declined if its guard did not hold.
	Outcome agent.Outcome `json:"outcome"`
	// Report is written by code, from receipts and readings.
	Report string `json:"report"`
	// Say is the report for people, in the caller's or the home's language.
	Say string `json:"say,omitempty"`
	// remarks is Say without its first sentence. It is not stored.
	remarks string
	// Writes is left out of a routine's last run. The journal has them.
	Writes []devices.Receipt `json:"writes"`
	// Readings stood against its guard, a wait or a write. A run that is done has none.
	Readings []agent.Reading `json:"readings,omitempty"`
}

// Summary is a routine as callers see it.
type Summary struct {
	ID          string                   `json:"id"`
	Name        string                   `json:"name"`
	Aliases     []string                 `json:"aliases,omitempty"`
	Description string                   `json:"description"`
	Priority    int                      `json:"priority"`
	Params      map[string]routine.Param `json:"params"`
	Running     bool                     `json:"running"`
	Suspended   bool                     `json:"suspended,omitempty"`
	// Last is the run under way, or else the latest.
	Last *Run `json:"last,omitempty"`
}

// Patience says how long a caller waits for a run.
type Patience int

// The degrees of patience.
const (
	// UntilIdle waits until the run ends, reaches a long wait or needs a person.
	UntilIdle Patience = iota
	UntilEnd
	NotAtAll
)

// Routines lists those whose every device the caller sees.
func (m *Manager) Routines(c devices.Caller) []Summary {
	m.mu.Lock()
	defer m.mu.Unlock()
	list := []Summary{}
	for _, def := range m.library.Routines {
		if !m.sees(c, def.Mentions) {
			continue
		}
		s := Summary{ID: def.ID, Name: def.Name, Aliases: def.Aliases, Description: def.Description, Priority: def.Priority, Params: def.Params}
		if s.Params == nil {
			s.Params = map[string]routine.Param{}
		}
		if r := m.running(def.ID); r != nil {
			s.Running, s.Suspended, s.Last = true, r.waitsFor != "", new(m.shown(c, r.snapshot()))
		} else if last, ok := m.last[def.ID]; ok {
			s.Last = new(m.shown(c, last))
		}
		list = append(list, s)
	}
	return list
}

// shown keeps what another caller's run learned of hidden devices out of a run.
func (m *Manager) shown(c devices.Caller, run Run) Run {
	if !c.Rights.SeesAll() && c.Name != run.By {
		run.Report, run.Say, run.Writes, run.Readings = "", "", []devices.Receipt{}, nil
	}
	return run
}

func (m *Manager) running(id string) *run {
	if i := slices.IndexFunc(m.runs, func(r *run) bool { return r.Routine == id }); i >= 0 {
		return m.runs[i]
	}
	return nil
}

// Find returns a routine whose every device the caller sees.
func (m *Manager) Find(c devices.Caller, id string) (*routine.Routine, error) {
	if def := m.Library().Routine(id); def != nil && m.sees(c, def.Mentions) {
		return def, nil
	}
	return nil, devices.Errorf(devices.ErrNotFound, "there is no routine %.70q", id)
}

// Run starts a routine with the caller's rights. It goes on if the caller stops waiting.
func (m *Manager) Run(ctx context.Context, c devices.Caller, id string, params map[string]devices.Value, patience Patience) (Run, error) {
	def, err := m.Find(c, id)
	if err != nil {
		return Run{}, err
	}
	if err := mustWrite(c); err != nil {
		return Run{}, err
	}
	r, err := m.start(c, def, params, "", m.chainOf(c))
	if err != nil {
		return Run{}, err
	}
	idle := r.idle
	if patience == UntilEnd {
		idle = nil
	}
	if patience != NotAtAll {
		r.await(ctx, idle)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	r.unattended = true
	return r.snapshot(), nil
}

func (m *Manager) start(c devices.Caller, def *routine.Routine, params map[string]devices.Value, trigger string, chain []string) (*run, error) {
	plan, err := def.Bind(params)
	if err != nil {
		return nil, err
	}
	// A person's routine is approved in advance, but it is not a person at the door.
	// An agent stays an agent, and keeps its task's mark, so that a routine gains it nothing.
	if c.IsPerson() {
		c.Role, c.Began = devices.Routine, devices.Mark{}
	}
	c = onBehalfOf(def.ID, c)
	r := m.newRun(m.newRecord(c, def.Name, plan), plan)
	r.Routine, r.Trigger, r.unattended = def.ID, trigger, trigger != ""
	r.Spoken = spoken(r.speaker, def)
	r.priority, r.patience = def.Priority, def.ResumeWithin.Std()

	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case m.work.Err() != nil:
		err = devices.Errorf(devices.ErrBusy, "%v", errShutdown)
	case r.dry():
	case m.running(def.ID) != nil:
		err = runningError{devices.Errorf(devices.ErrInvalid, "%s is already running; wait for it, or cancel it", def.ID)}
	case len(m.runs) >= maxRuns:
		err = devices.Errorf(devices.ErrBusy, "%d routines are running; try again shortly", maxRuns)
	default:
		m.runs = append(m.runs, r)
		m.chains[def.ID] = append(slices.Clone(chain), def.ID)
	}
	if err != nil {
		r.cancel(err)
		return nil, err
	}
	m.spawn(r.execute)
	return r, nil
}

// runningError refuses a second run of one routine.
type runningError struct{ error }

func (e runningError) Unwrap() error { return e.error }

func (m *Manager) newRecord(c devices.Caller, name string, plan *routine.Plan) record {
	id := ulid.Make().String()
	now, _ := m.Engine.Now()
	c.Task = cmp.Or(c.Task, id)
	return record{Run: Run{ID: id, By: c.Name, Began: now}, Name: name, Caller: c, Cleanup: plan.Cleanup}
}

// Cancel ends a routine's run, and returns once it has shut what it started and cleaned up.
func (m *Manager) Cancel(ctx context.Context, c devices.Caller, id string) (Run, error) {
	if err := mustWrite(c); err != nil {
		return Run{}, err
	}
	m.mu.Lock()
	r := m.running(id)
	m.mu.Unlock()
	// A run outlives its routine's removal from the config.
	if _, err := m.Find(c, id); err != nil && (r == nil || !c.Rights.SeesAll()) {
		return Run{}, err
	}
	switch {
	case r == nil:
		return Run{}, devices.Errorf(devices.ErrNotFound, "%s is not running", id)
	case !c.IsPerson() && !sameAgent(c, r.Caller):
		return Run{}, devices.Errorf(devices.ErrForbidden, "an agent can cancel only its own runs; it can always stop a device")
	case c.Mode == devices.ModePlan:
		return Run{}, devices.Errorf(devices.ErrForbidden, "mode plan cancels nothing")
	}
	if err := m.mayCallOff(c, r.Caller, r.calledOff()); err != nil {
		return Run{}, err
	}
	r.cancel(cancellation{c.Name})
	r.await(ctx, nil)
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.shown(c, r.snapshot()), nil
}

// calledOff lists the writes that a cancellation may leave undone. What the run starts, it also stops.
func (r *run) calledOff() (writes []*routine.Write) {
	uses := r.plan.Uses()
	for step := range r.plan.Main.Walk(false) {
		if w := step.Write; w != nil && (!w.Off || !uses[w.Device]) {
			writes = append(writes, step.Write)
		}
	}
	return writes
}

// Starts reports whether a routine may start something. One that cannot be run does not.
func (m *Manager) Starts(id string, params map[string]devices.Value) bool {
	def := m.Library().Routine(id)
	if def == nil {
		return false
	}
	plan, err := def.Bind(params)
	if err != nil {
		return false
	}
	for step := range plan.Main.Walk(true) {
		if step.Write != nil && step.Write.Move == safety.Start {
			return true
		}
	}
	return false
}

type cancellation struct{ by string }

func (c cancellation) Error() string { return c.by + " cancelled it" }
