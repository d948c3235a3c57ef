package routine

import (
	"slices"
	"time"

	"go.yaml.in/yaml/v3"

	"readback/devices"
	"readback/internal/config/yamlfile"
)

const maxSteps = 200

// longestPast bounds how far back a guard or an if looks.
const longestPast = 31 * 24 * time.Hour

// stepForm is a step's shape in a file.
type stepForm struct {
	writeForm
	messageForm
	Wait    devices.Duration   `json:"wait"`
	Until   *devices.Condition `json:"until"`
	Timeout devices.Duration   `json:"timeout"`

	If   *devices.Condition       `json:"if"`
	Then []*yaml.Node             `json:"then"`
	Else []*yaml.Node             `json:"else"`
	Run  string                   `json:"run"`
	With map[string]devices.Value `json:"with"`

	Steps     []*yaml.Node `json:"steps"`
	KeepGoing bool         `json:"keep_going"`
	Together  []*yaml.Node `json:"together"`
	Fallback  []*yaml.Node `json:"fallback"`
	Optional  bool         `json:"optional"`
}

// mistake says what is wrong with the keys that the step combines, if anything is.
func (f stepForm) mistake() string {
	speaks := f.Notify != "" || f.Alarm != ""
	switch {
	case count(f.writes(), f.Wait != 0, f.Until != nil, f.Notify != "", f.Alarm != "", f.If != nil, f.Run != "", len(f.Steps) > 0, len(f.Together) > 0) != 1:
		return "a step is exactly one of: a device with set or action, wait, until, notify, alarm, if, run, steps, together"
	case (f.Until != nil) != (f.Timeout != 0):
		return "until needs a timeout, like timeout: 10m, and no other step takes one"
	case max(f.Wait, f.Timeout).Std() > longestWait:
		return "a step can wait at most 24h; use a trigger"
	case (f.If != nil) != (len(f.Then)+len(f.Else) > 0):
		return "if goes with then or else, each a list of steps"
	case len(f.With) > 0 && f.Run == "":
		return "with gives the parameters of run"
	case f.KeepGoing && len(f.Steps) == 0:
		return "keep_going goes with steps; for one step, use optional"
	case !speaks && (len(f.Show) > 0 || f.Only != ""):
		return "show and only go with notify or alarm"
	}
	return ""
}

// compiler turns forms into steps, and notes their mistakes.
type compiler struct {
	*yamlfile.File
	home Home
	// callees are the routines that steps may run. Before they are linked, calls lists what the steps ask for.
	callees   map[string]*Routine
	calls     []*yaml.Node
	steps     int
	inCleanup bool
	waits     time.Duration
}

func (r *Routine) compile(f *yamlfile.File, args map[string]devices.Value) *Plan {
	return r.compileWith(&compiler{File: f, home: r.home, callees: r.callees}, args)
}

func (r *Routine) compileWith(c *compiler, args map[string]devices.Value) *Plan {
	f, before := c.File, c.Count()
	part := func(key string) *yaml.Node { return substitute(f, yamlfile.Child(r.node, key), args) }
	list := func(key string) (nodes []*yaml.Node) {
		yamlfile.Decode(f, part(key), &nodes)
		return nodes
	}
	guard, steps, fallback, cleanup := part("guard"), list("steps"), list("fallback"), list("cleanup")
	plan := &Plan{}
	if f.Count() > before {
		return plan
	}
	if yamlfile.Decode(f, guard, &plan.Guard); guard != nil && plan.Guard == nil {
		c.Errorf(guard, "a guard needs a condition; fill it in or remove it")
	} else if guard != nil && f.Count() == before {
		c.condition(guard, *plan.Guard)
	}
	if len(steps) == 0 {
		c.Errorf(r.node, "a routine needs steps, like steps: [{device: porch_light, set: {on: false}}]")
		return plan
	}
	plan.Main = c.sequence(steps)
	plan.Main.Fallback, plan.Main.KeepGoing, plan.Main.Whole = c.sequence(fallback), r.KeepGoing, true
	c.inCleanup = true
	plan.Cleanup = c.sequence(cleanup)
	for s := range plan.Cleanup.Walk(true) {
		s.KeepGoing = true
	}
	if c.waits > LongestCleanup {
		c.Errorf(cleanup[0], "a clean-up may wait at most %s in all", devices.Duration(LongestCleanup))
	}
	plan.size = c.steps
	return plan
}

func (c *compiler) note(at *yaml.Node, err error) {
	if err != nil {
		c.Errorf(at, "%v", err)
	}
}

// condition checks one that is judged at one moment. Its "for" looks back into the history.
func (c *compiler) condition(at *yaml.Node, cond devices.Condition) {
	c.note(at, cond.Validate(c.home.device))
	for _, part := range TimedParts(cond) {
		switch {
		case slices.ContainsFunc(slices.Concat(part.Any, part.All), Timed):
			c.Errorf(at, "a condition with for cannot have another for within it here")
		case part.For.Std() > longestPast:
			c.Errorf(at, "for can look back at most 31 days")
		}
	}
}

func (c *compiler) sequence(nodes []*yaml.Node) *Step {
	if len(nodes) == 0 {
		return nil
	}
	return &Step{Steps: c.each(nodes)}
}

func (c *compiler) each(nodes []*yaml.Node) (steps []*Step) {
	for _, node := range nodes {
		if c.steps++; c.steps == maxSteps+1 {
			c.Errorf(node, "a routine can have at most %d steps", maxSteps)
		}
		if c.steps <= maxSteps && node != nil {
			steps = append(steps, c.step(node))
		}
	}
	return steps
}

func (c *compiler) step(at *yaml.Node) *Step {
	var form stepForm
	before := c.Count()
	if yamlfile.Decode(c.File, at, &form); c.Count() > before {
		return &Step{}
	}
	if mistake := form.mistake(); mistake != "" {
		c.Errorf(at, "%s", mistake)
		return &Step{}
	}
	s := &Step{Wait: form.Wait, Until: form.Until, Timeout: form.Timeout, KeepGoing: form.KeepGoing}
	switch {
	case form.writes():
		s = c.write(at, form.writeForm)
	case form.Notify != "" || form.Alarm != "":
		s = c.message(at, form.messageForm)
	case form.If != nil:
		c.condition(yamlfile.At(at, "if"), *form.If)
		s.Branch = &Branch{*form.If, c.sequence(form.Then), c.sequence(form.Else)}
	case form.Run != "":
		s.Call = c.call(yamlfile.At(at, "run"), form.Run, form.With)
	case s.Until != nil:
		c.note(yamlfile.At(at, "until"), s.Until.Validate(c.home.device))
	default:
		s.Steps, s.Together = c.each(form.Steps), c.each(form.Together)
	}
	if c.inCleanup {
		c.waits += (s.Wait + s.Timeout).Std()
	}
	s.Fallback, s.Optional = c.sequence(form.Fallback), form.Optional
	return s
}

func count(facts ...bool) (n int) {
	for _, fact := range facts {
		if fact {
			n++
		}
	}
	return n
}
