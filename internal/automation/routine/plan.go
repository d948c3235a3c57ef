package routine

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"readback/devices"
	"readback/reconcile"
	"readback/safety"
)

// LongestCleanup bounds the waits in a clean-up.
const LongestCleanup = 2 * time.Minute

// Plan is a routine with its parameters filled in and its groups spelled out.
type Plan struct {
	Guard *devices.Condition
	// Main is the steps, with the routine's own fallback.
	Main    *Step
	Cleanup *Step
	// size counts its steps as they are written.
	size int
}

// Step is one of a write, a wait, a message, a choice, another routine, or several steps. Clean-ups are stored in this form.
type Step struct {
	Write   *Write             `json:"write,omitempty"`
	Wait    devices.Duration   `json:"wait,omitempty"`
	Until   *devices.Condition `json:"until,omitempty"`
	Timeout devices.Duration   `json:"timeout,omitempty"`
	Notify  string             `json:"notify,omitempty"`
	// Message says what goes with the text in Notify.
	Message
	Branch *Branch `json:"branch,omitempty"`
	// Call is another routine. A clean-up has none.
	Call     *Call   `json:"-"`
	Steps    []*Step `json:"steps,omitempty"`
	Together []*Step `json:"together,omitempty"`
	// Fallback runs if the step fails. The routine goes on if that works, or if the step is Optional.
	Fallback *Step `json:"fallback,omitempty"`
	Optional bool  `json:"optional,omitempty"`
	// KeepGoing lets Steps go on past a failure, which still counts.
	KeepGoing bool `json:"keep_going,omitempty"`
	// Whole marks a routine's own steps, which have failed even if their fallback works.
	Whole bool `json:"-"`
}

// Message is what a notice or an alarm says besides its text.
type Message struct {
	Alarm bool `json:"alarm,omitempty"`
	// Show lists the devices whose readings it gives.
	Show []string `json:"show,omitempty"`
	// OnlyOpen leaves out those that are surely shut, locked or off. If all are, nothing is sent.
	OnlyOpen bool `json:"only_open,omitempty"`
}

// Branch is a choice by a fresh reading. Else may be nil.
type Branch struct {
	If   devices.Condition `json:"if"`
	Then *Step             `json:"then"`
	Else *Step             `json:"else,omitempty"`
}

// Call is another routine's plan, carried out as part of this run.
type Call struct {
	Name string
	*Plan
}

// Volume ends a run once a meter has counted some litres.
type Volume struct {
	Meter  string  `json:"meter"`
	Litres float64 `json:"litres"`
}

// Write is a request with what it means for safety.
type Write struct {
	devices.Request
	Move safety.Move `json:"move"`
	// Off is true if it switches off, closes a valve or halts.
	Off bool `json:"off,omitempty"`
	// Supply is the pump that starts and stops with the device.
	Supply string `json:"supply,omitempty"`
	// Excused is true if silence is no failure: the device is often unpowered, and switched off in a group.
	Excused bool `json:"excused,omitempty"`
	// Restore is true if the end of the run puts back what the write found.
	Restore bool    `json:"restore,omitempty"`
	Volume  *Volume `json:"volume,omitempty"`
}

// NewWrite checks a request against its device.
func (h Home) NewWrite(req devices.Request) (*Write, error) {
	u, err := h.unit(req.Device)
	if err != nil {
		return nil, err
	}
	return newWrite(u, req)
}

func newWrite(u reconcile.Unit, req devices.Request) (*Write, error) {
	req.Device = u.Device.ID
	target, err := req.Validate(u.Device)
	if err != nil {
		return nil, err
	}
	running, switches := u.Device.Running(target)
	return &Write{
		Request: req, Move: safety.Classify(u.Device, u.Limits, req.Action, target),
		Off: req.Action == devices.Stop || (switches && !running), Supply: u.SuppliedBy,
	}, nil
}

// Walk visits the step and those within it, and their fallbacks too if asked.
func (s *Step) Walk(fallbacks bool) iter.Seq[*Step] {
	return func(yield func(*Step) bool) { s.walk(fallbacks, yield) }
}

func (s *Step) walk(fallbacks bool, yield func(*Step) bool) bool {
	if s == nil {
		return true
	}
	if !yield(s) {
		return false
	}
	for _, child := range s.parts() {
		if !child.walk(fallbacks, yield) {
			return false
		}
	}
	return !fallbacks || s.Fallback.walk(fallbacks, yield)
}

// parts are the steps directly within, apart from the fallback. Some may be nil.
func (s *Step) parts() []*Step {
	switch {
	case s.Branch != nil:
		return []*Step{s.Branch.Then, s.Branch.Else}
	case s.Call != nil:
		return []*Step{s.Call.Main, s.Call.Cleanup}
	}
	return slices.Concat(s.Steps, s.Together)
}

// Uses says for each device that the plan may move, pumps included, whether it does more than switch it off.
func (p *Plan) Uses() map[string]bool {
	uses := map[string]bool{}
	for s := range p.all() {
		if w := s.Write; w != nil {
			for _, id := range []string{w.Device, cmp.Or(w.Supply, w.Device)} {
				uses[id] = uses[id] || !w.Off || w.Restore
			}
		}
	}
	return uses
}

func (p *Plan) all() iter.Seq[*Step] {
	return (&Step{Steps: []*Step{p.Main, p.Cleanup}}).Walk(true)
}

func (p *Plan) mentions() (ids []string) {
	if p.Guard != nil {
		ids = p.Guard.Devices()
	}
	for s := range p.all() {
		ids = append(ids, s.mentions()...)
	}
	return ids
}

func (s *Step) mentions() []string {
	switch {
	case s.Write != nil && s.Write.Volume != nil:
		return []string{s.Write.Device, s.Write.Volume.Meter}
	case s.Write != nil:
		return []string{s.Write.Device}
	case s.Until != nil:
		return s.Until.Devices()
	case s.Branch != nil:
		return s.Branch.If.Devices()
	case s.Call != nil && s.Call.Guard != nil:
		return s.Call.Guard.Devices()
	}
	return s.Show
}

// Timed reports whether any part of a condition has a "for".
func Timed(c devices.Condition) bool {
	return c.For != 0 || slices.ContainsFunc(slices.Concat(c.Any, c.All), Timed)
}

// TimedParts lists the outermost parts of a condition that have a "for".
func TimedParts(c devices.Condition) (parts []devices.Condition) {
	if c.For != 0 {
		return []devices.Condition{c}
	}
	for _, part := range slices.Concat(c.Any, c.All) {
		parts = append(parts, TimedParts(part)...)
	}
	return parts
}
