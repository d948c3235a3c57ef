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
	s, belief := r.m.lastKnown(ctx, w.Device)
	s.State = withoutBoost(s)    // this write ends the boost, which must not come back for good
	target, _ := s.Target(w.Set) // if it no longer fits, the write says so
	before, complete := stateToRestore(s, target)
	if belief == unknown || !complete {
		return r.about(w.Device, "{1} was left alone, since there is no reading to put back",
			"I left {1} alone, since I cannot tell what to put it back to.", "不知道{1}原来的状态，无法恢复，所以没有动它。")
	}
	if belief == hearsay {
		r.doubt(r.about(w.Device, "{1} cannot be asked, so what is put back is only its last word",
			"I cannot ask {1}, so I go by its last word to put it back.", "无法询问{1}，只能按它最后一次报告的状态恢复。"))
	}
	r.change(func() {
		earlier, written := r.Found[w.Device]
		if owed := r.m.putBacks[w.Device]; !written && owed != nil {
			earlier, written = owed.found, true
		}
		r.m.dropPutBack(w.Device)
		if written && s.Matches(earlier.Set, s.State) {
			before = before.With(earlier.Before)
			target = earlier.Set.With(target)
		}
		r.Found[w.Device] = found{whenOff(s.Device, before), whenOff(s.Device, target)}
		save(r.m, runKey+r.ID, r.stored(), true)
	})
	return nil
}

// withoutBoost is the state that a device will have once its boost is over.
func withoutBoost(s devices.Status) devices.State {
	if s.Restores.IsZero() {
		return s.State
	}
	return s.State.With(devices.State{devices.Target: s.Restores})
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

// remedy is what putting a device back takes.
type remedy int

const (
	// isBack needs a certain reading: on hearsay the write is sent.
	isBack remedy = iota
	// changedSince leaves the device to whoever changed it.
	changedSince
	askLater
	sendBack
)

func (f found) remedy(s devices.Status, belief certainty) remedy {
	state := withoutBoost(s)
	back := s.Matches(f.Before, state)
	switch {
	case belief == unknown:
		return askLater
	case back && belief == certain:
		return isBack
	case back || s.Matches(f.Set, state):
		return sendBack
	}
	return changedSince
}

// putBack leaves a device alone that somebody has changed since. What it cannot put back now stays owed.
func (r *run) putBack(ctx context.Context) {
	var all map[string]found
	r.change(func() { all = maps.Clone(r.Found) })
	parallel.Map(slices.Sorted(maps.Keys(all)), func(id string) bool {
		r.putOneBack(ctx, id, all[id])
		return true
	})
}

func (r *run) putOneBack(ctx context.Context, id string, f found) {
	s, belief := r.m.lastKnown(ctx, id)
	switch f.remedy(s, belief) {
	case isBack:
	case changedSince:
		if belief == hearsay {
			r.doubt(r.about(id, "{1} cannot be asked, and is not put back, since its last word shows another change",
				"I cannot ask {1}. It seems to have been changed, so I did not put it back.", "无法询问{1}。它似乎被改动过，所以没有恢复。"))
			return
		}
		r.change(func() { r.Story.say(r.quote(s.Name) + " was changed since, and is not put back.") })
	case askLater:
		r.owePutBack(id, f)
	case sendBack:
		// A one-way device never confirms, so more tries would only fight whoever uses it.
		if settled := r.writeBack(ctx, s, f.Before); !settled && !s.Traits.OneWay {
			r.owePutBack(id, f)
		}
	}
}

// writeBack keeps a boost that was laid over the run's own target going, on top of the old one.
func (r *run) writeBack(ctx context.Context, s devices.Status, before devices.State) (settled bool) {
	requests := []devices.Request{{Device: s.ID, Set: before}}
	now, _ := r.m.Engine.Now()
	if left := s.Until.Sub(now); !s.Restores.IsZero() && !before[devices.Target].IsZero() && left > slack {
		requests = append(requests, devices.Request{Device: s.ID, Set: devices.State{devices.Target: s.State[devices.Target]}, For: devices.Duration(left)})
	}
	for i, req := range requests {
		w, err := r.m.Library().Home.NewWrite(req)
		if err != nil || w.Move != safety.Ordinary || r.step(ctx, &routine.Step{Write: w}) != nil {
			return i > 0
		}
	}
	return true
}
