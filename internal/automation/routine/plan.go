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
}

// Step is one of a write, a wait, a message, or several steps.
type Step struct {
	Write    *Write             `json:"write,omitempty"`
	Wait     devices.Duration   `json:"wait,omitempty"`
	Until    *devices.Condition `json:"until,omitempty"`
	Timeout  devices.Duration   `json:"timeout,omitempty"`
	Notify   string             `json:"notify,omitempty"`
	Steps    []*Step            `json:"steps,omitempty"`
	Together []*Step            `json:"together,omitempty"`
	// Fallback runs if the step fails. The routine goes on if that works, or if the step is Optional.
	Fallback *Step `json:"fallback,omitempty"`
	Optional bool  `json:"optional,omitempty"`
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
	for _, child := range slices.Concat(s.Steps, s.Together) {
		if !child.walk(fallbacks, yield) {
			return false
		}
	}
	return !fallbacks || s.Fallback.walk(fallbacks, yield)
}

// Uses says for each device that the plan may move, pumps included, whether it does more than switch it off.
func (p *Plan) Uses() map[string]bool {
	uses := map[string]bool{}
	for s := range p.all() {
		if w := s.Write; w != nil {
			for _, id := range []string{w.Device, cmp.Or(w.Supply, w.Device)} {
				uses[id] = uses[id] || !w.Off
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
		if s.Write != nil {
			ids = append(ids, s.Write.Device)
		} else if s.Until != nil {
			ids = append(ids, s.Until.Devices()...)
		}
	}
	return ids
}

// Timed reports whether any part of a condition has a "for".
func Timed(c devices.Condition) bool {
	return c.For != 0 || slices.ContainsFunc(slices.Concat(c.Any, c.All), Timed)
}
