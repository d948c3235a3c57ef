package routine

import (
	"time"

	"go.yaml.in/yaml/v3"

	"readback/devices"
	"readback/internal/config/yamlfile"
	"readback/safety"
)

const maxSteps, maxNotify = 200, 500

// stepForm is a step's shape in a file.
type stepForm struct {
	Device string `json:"device"`
	devices.Group
	Set      devices.State      `json:"set"`
	Action   devices.Action     `json:"action"`
	Portions int                `json:"portions"`
	For      devices.Duration   `json:"for"`
	Wait     devices.Duration   `json:"wait"`
	Until    *devices.Condition `json:"until"`
	Timeout  devices.Duration   `json:"timeout"`
	Notify   string             `json:"notify"`
	Steps    []*yaml.Node       `json:"steps"`
	Together []*yaml.Node       `json:"together"`
	Fallback []*yaml.Node       `json:"fallback"`
	Optional bool               `json:"optional"`
}

// compiler turns forms into steps, and notes their mistakes.
type compiler struct {
	*yamlfile.File
	home      Home
	steps     int
	inCleanup bool
	waits     time.Duration
}

func (r *Routine) compile(f *yamlfile.File, args map[string]devices.Value) *Plan {
	c, before := &compiler{File: f, home: r.home}, f.Count()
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
		c.note(guard, plan.Guard.Validate(c.home.device))
		if Timed(*plan.Guard) {
			c.Errorf(guard, "a guard is judged on one fresh reading, so it takes no for; use a trigger or an until step")
		}
	}
	if len(steps) == 0 {
		c.Errorf(r.node, "a routine needs steps, like steps: [{device: porch_light, set: {on: false}}]")
		return plan
	}
	plan.Main = c.sequence(steps)
	plan.Main.Fallback = c.sequence(fallback)
	c.inCleanup = true
	if plan.Cleanup = c.sequence(cleanup); c.waits > LongestCleanup {
		c.Errorf(cleanup[0], "a clean-up may wait at most %s in all", devices.Duration(LongestCleanup))
	}
	return plan
}

func (c *compiler) note(at *yaml.Node, err error) {
	if err != nil {
		c.Errorf(at, "%v", err)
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
	s := &Step{Wait: form.Wait, Until: form.Until, Timeout: form.Timeout, Notify: yamlfile.Clean(form.Notify)}
	chooses := form.Device != "" || len(form.Devices) > 0 || form.Area != "" || form.Kind != ""
	writes := chooses || len(form.Set) > 0 || form.Action != "" || form.Portions != 0 || form.For != 0
	switch {
	case count(writes, s.Wait != 0, s.Until != nil, s.Notify != "", len(form.Steps) > 0, len(form.Together) > 0) != 1:
		c.Errorf(at, "a step is exactly one of: a device with set or action, wait, until, notify, steps, together")
	case (s.Until != nil) != (s.Timeout != 0):
		c.Errorf(at, "until needs a timeout, like timeout: 10m, and no other step takes one")
	case max(s.Wait, s.Timeout).Std() > longestWait:
		c.Errorf(at, "a step can wait at most 24h; use a trigger")
	case len(s.Notify) > maxNotify:
		c.Errorf(at, "notify takes at most %d bytes", maxNotify)
	case writes && (!chooses || (form.Device != "" && len(form.Devices) > 0)):
		c.Errorf(at, "say what to write with one of device, devices, or area and kind")
	case yamlfile.Child(at, "for") != nil && (form.For == 0 || form.For.Std() > longestWait):
		c.Errorf(at, "for must be above zero and at most 24h")
	case writes:
		s = c.writes(at, form)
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

// writes spells out a group. Devices named by id must all take the write; of an area or a kind, those that do are chosen.
func (c *compiler) writes(at *yaml.Node, form stepForm) *Step {
	req, group := devices.Request{Set: form.Set, Action: form.Action, Portions: form.Portions, For: form.For}, form.Group
	if form.Device != "" {
		group.Devices = []string{form.Device}
	}
	named, before, s := len(group.Devices) > 0, c.Count(), &Step{}
	for _, id := range group.Devices {
		_, err := c.home.unit(id)
		c.note(at, err)
	}
	for _, u := range c.home.Units {
		if !group.Includes(u.Device) {
			continue
		}
		w, err := newWrite(u, req)
		switch limit := u.Limits.MaxOn.Limit(); {
		case err != nil && named:
			c.Errorf(at, "%v", err)
		case err != nil:
		case c.inCleanup && (w.Move == safety.Start || req.For != 0):
			c.Errorf(at, "a clean-up also runs after a stop or a crash, so it may not start %s or use for", u.Device.ID)
		case limit > 0 && req.For.Std() > limit:
			c.Errorf(at, "for %s is above the max_on of %s, which is %s", req.For, u.Device.ID, devices.Duration(limit))
		default:
			w.Excused = !named && w.Off && u.Device.OftenUnpowered
			s.Together = append(s.Together, &Step{Write: w})
		}
	}
	if len(s.Together) == 0 && c.Count() == before {
		c.Errorf(at, "no device of this area and kind takes %s", req)
	}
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
