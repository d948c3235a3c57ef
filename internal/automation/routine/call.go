package routine

import (
	"errors"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"readback/devices"
	"readback/internal/config/yamlfile"
)

// call takes in another routine's plan, whose steps count as this one's.
func (c *compiler) call(at *yaml.Node, id string, params map[string]devices.Value) *Call {
	callee := c.callees[id]
	switch {
	case c.inCleanup:
		c.Errorf(at, "a clean-up cannot run another routine")
		return nil
	case callee == nil:
		c.calls = append(c.calls, at)
		return nil
	}
	plan, err := callee.Bind(params)
	if err != nil {
		c.Errorf(at, "%v", err)
		return nil
	}
	before := c.steps
	if c.steps += plan.size; before <= maxSteps && c.steps > maxSteps {
		c.Errorf(at, "a routine can have at most %d steps, with those of the routines that it runs", maxSteps)
	}
	return &Call{callee.Name, plan}
}

// Link ties each routine to those that it runs. One that names no routine, or
// that comes back to itself, is taken out, as are those that run it.
func (l *Library) Link() (problems yamlfile.Problems) {
	broken := map[*Routine]bool{}
	var link func(r *Routine, path []string)
	link = func(r *Routine, path []string) {
		if len(r.calls) == 0 || broken[r] {
			return
		}
		f, callees := &yamlfile.File{Name: r.file}, map[string]*Routine{}
		path = append(slices.Clip(path), r.ID)
		for _, at := range r.calls {
			callee := l.Routine(at.Value)
			switch start := slices.Index(path, at.Value); {
			case start >= 0:
				f.Errorf(at, "these routines run each other in a circle: %s, then %s", strings.Join(path[start:], ", then "), at.Value)
			case callee == nil:
				f.Errorf(at, "there is no routine %.70q; %s", at.Value, yamlfile.Suggest(at.Value, l.idsBut(r)))
			default:
				link(callee, path)
				callees[at.Value], broken[r] = callee, broken[r] || broken[callee]
			}
		}
		if f.Count() == 0 && !broken[r] {
			r.callees, r.calls = callees, nil
			r.checkPlans(f, 0)
		}
		var found yamlfile.Problems
		if errors.As(f.Err(), &found) {
			problems, broken[r] = append(problems, found...), true
		}
	}
	for _, r := range l.Routines {
		link(r, nil)
	}
	l.Routines = slices.DeleteFunc(l.Routines, func(r *Routine) bool { return broken[r] })
	return problems
}

func (l *Library) idsBut(own *Routine) (ids []string) {
	for _, r := range l.Routines {
		if r != own {
			ids = append(ids, r.ID)
		}
	}
	return ids
}
