package automation

import (
	"context"
	"maps"
	"slices"

	"readback/devices"
	"readback/internal/automation/routine"
	"readback/internal/parallel"
	"readback/safety"
)

// found is what a device was before a run first wrote to it, and what the run last made of it.
type found struct {
	Before devices.State `json:"before"`
	Set    devices.State `json:"set"`
}

// noteFound is on record before the write is sent, so that the start after a crash can put it back.
func (r *run) noteFound(ctx context.Context, w *routine.Write) error {
	s, known := r.m.lastKnown(ctx, w.Device)
	target, _ := s.Target(w.Set) // if it no longer fits, the write says so
	before, complete := stateToRestore(s, target)
	if !known || !complete {
		return r.about(w.Device, "{1} was left alone, since there is no reading to put back",
			"I left {1} alone, since I cannot tell what to put it back to.", "不知道{1}原来的状态，无法恢复，所以没有动它。")
	}
	r.change(func() {
		earlier, written := r.Found[w.Device]
		if written && s.Matches(earlier.Set, s.State) {
			before = before.With(earlier.Before)
			target = earlier.Set.With(target)
		}
		r.Found[w.Device] = found{whenOff(s.Device, before), whenOff(s.Device, target)}
		save(r.m, runKey+r.ID, r.stored(), true)
	})
	return nil
}

// stateToRestore is the part of a device's state that a write would change.
func stateToRestore(s devices.Status, target devices.State) (before devices.State, complete bool) {
	before = devices.State{}
	for name := range target {
		if name == devices.Color || name == devices.ColorTemp {
			name = colorShown(s.State)
		}
		before[name] = s.State[name]
	}
	before = whenOff(s.Device, before)
	return before, !slices.ContainsFunc(slices.Collect(maps.Values(before)), devices.Value.IsZero)
}

// colorShown says which of its two colour properties a lamp goes by.
func colorShown(state devices.State) devices.Property {
	color := state[devices.Color]
	if !state[devices.ColorTemp].IsZero() && (color.IsZero() || color == devices.Text("#ffffff")) {
		return devices.ColorTemp
	}
	return devices.Color
}

// whenOff leaves out the levels of a device that is off, which cannot be set.
func whenOff(d devices.Device, state devices.State) devices.State {
	if power := state[d.Kind.Power()]; power == devices.Bool(false) {
		return d.Off()
	}
	return state
}

// putBack leaves a device alone that somebody has changed since.
func (r *run) putBack(ctx context.Context) {
	var all map[string]found
	r.change(func() { all = maps.Clone(r.Found) })
	parallel.Map(slices.Sorted(maps.Keys(all)), func(id string) bool {
		s, known := r.m.lastKnown(ctx, id)
		w, err := r.m.Library().Home.NewWrite(devices.Request{Device: id, Set: all[id].Before})
		switch {
		case err != nil || !known || w.Move != safety.Ordinary:
			r.fail(r.about(id, "{1} could not be put back", "I could not put {1} back as it was. Check it.", "没能把{1}恢复原样，请检查。"))
		case s.Matches(all[id].Set, s.State):
			_ = r.step(ctx, &routine.Step{Write: w}) // a failure is in the story
		case !s.Matches(all[id].Before, s.State):
			r.change(func() { r.Story.say(s.Name + " was changed since, and is not put back.") })
		}
		return true
	})
}
