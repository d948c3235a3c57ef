package automation

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"readback/agent"
	"readback/devices"
)

// A report keeps its first lines of each sort, so that success never crowds out failure.
const maxGoodLines, maxBadLines = 16, 16

// story is what a run has to report, in order.
type story struct {
	Lines    []string `json:"lines,omitempty"`
	Others   int      `json:"others,omitempty"`
	Failures int      `json:"failures,omitempty"`
	// Forgiven counts the failures that a step's own fallback has made good.
	Forgiven int `json:"forgiven,omitempty"`
	// Plain is what people must know of it: what went wrong, and what was left.
	Plain []string `json:"plain,omitempty"`
	// confirmed is what went well, in plain words. Only a run that is done tells of it.
	confirmed []string
	// Achieved is true once a write of the plan itself, and not of its clean-up, was verified.
	Achieved bool `json:"achieved,omitempty"`
}

func (s *story) say(line string) {
	if s.Others++; s.Others <= maxGoodLines {
		s.Lines = append(s.Lines, line)
	}
}

// failure is a line for the story, without its full stop, and the same in plain words.
type failure struct{ line, say string }

func (f failure) Error() string { return f.line }

// failureOf gives any other error a line, and no plain words.
func failureOf(err error) failure {
	if f, ok := errors.AsType[failure](err); ok {
		return f
	}
	return failure{line: err.Error()}
}

func (s *story) fail(f failure) {
	if s.Failures++; s.Failures <= maxBadLines {
		s.Lines = append(s.Lines, f.line+".")
	}
	s.mention(f.say)
}

// mention adds a plain sentence, once.
func (s *story) mention(say string) {
	if len(s.Plain) < maxBadLines && !slices.Contains(s.Plain, say) {
		s.Plain = append(s.Plain, say)
	}
}

// standing counts the failures that decide the outcome.
func (s *story) standing() int { return s.Failures - s.Forgiven }

func (r *run) fail(f failure) {
	r.change(func() {
		r.Story.fail(f)
		r.store()
	})
}

// doubt tells of something that is no failure, and that nobody should take for sure.
func (r *run) doubt(f failure) {
	r.change(func() {
		r.Story.say(f.line + ".")
		r.Story.mention(f.say)
	})
}

// stoppedBy notes the readings that stand against a step or a guard.
func (r *run) stoppedBy(readings []agent.Reading) {
	r.change(func() { r.Readings = append(r.Readings, readings[:min(len(readings), maxBadLines-len(r.Readings))]...) })
}

func (s *story) report(name string, outcome agent.Outcome) string {
	headline := map[agent.Outcome]string{
		agent.Done: "is done", agent.Partial: "was only partly done", agent.Failed: "failed", agent.Declined: "did not run",
		agent.Planned: "was only planned", agent.Scheduled: "is running", agent.AwaitingApproval: "waits for a person's approval",
	}[outcome]
	text := strings.Join(append([]string{name + " " + headline + "."}, s.Lines...), " ")
	if more := s.Failures - maxBadLines; more > 0 {
		text += fmt.Sprintf(" %d more steps failed.", more)
	}
	if more := s.Others - maxGoodLines; more > 0 {
		text += fmt.Sprintf(" %d more lines are left out.", more)
	}
	return text
}

// describe says what became of a write, without a full stop.
func describe(name string, r devices.Receipt) string {
	if r.Already {
		return fmt.Sprintf("%s last said %s already, and has not confirmed it anew", name, r.Request())
	}
	switch r.Outcome {
	case devices.Verified:
		return fmt.Sprintf("%s confirmed %s", name, r.Request())
	case devices.Planned:
		return fmt.Sprintf("%s would get %s", name, r.Request())
	case devices.Denied:
		return fmt.Sprintf("%s was denied %s: %s", name, r.Request(), why(r))
	case devices.Failed:
		return fmt.Sprintf("%s failed to take %s: %s", name, r.Request(), why(r))
	}
	return fmt.Sprintf("%s has not confirmed %s: %s", name, r.Request(), why(r))
}

func why(r devices.Receipt) string { return cmp.Or(r.Reason, "it is still under way") }

// name is a device's name for the report.
func (r *run) name(id string) string {
	s, _ := r.m.Engine.Device(gateway, id) // a device that has left the config goes by its id
	return r.quote(cmp.Or(s.Name, id))
}

// quote marks a name as data, in a report that a model reads.
func (r *run) quote(name string) string {
	if r.Caller.IsAgent() {
		return strconv.Quote(name)
	}
	return name
}

// heading is what the report calls the run. A delay's has quoted its sentence already.
func (r *run) heading() string {
	if r.Routine == "" {
		return r.Name
	}
	return r.quote(r.Name)
}
