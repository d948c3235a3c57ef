package reconcile

import (
	"context"
	"fmt"
	"math"
	"slices"

	"readback/devices"
	"readback/safety"
)

// testimony is what a witness says of its device's reported state.
type testimony int

const (
	cannotTell testimony = iota
	agrees
	objects
	silent
)

func (e *Engine) testimony(u *unit) testimony {
	if u.witness == nil || len(u.state) == 0 {
		return cannotTell
	}
	active := u.seenRunning() || u.state[devices.Locked].Bool() ||
		(u.Device.Kind == devices.Cover && u.state[devices.Position].Number() > 0)
	sees, known := u.Verify.Witness.Test(u.witness.Device, u.witness.state)
	stale := e.world().Judge(*u.Verify.Witness, safety.AsObserved) == safety.Unsure
	othersRun := slices.ContainsFunc(u.witness.witnessed, func(other *unit) bool {
		return other != u && (other.seenRunning() || (other.Run != nil && other.Run.live) ||
			(other.active != nil && other.active.activates()))
	})
	switch {
	case !known || (stale && !u.witness.available):
		return silent
	case sees && othersRun:
		return cannotTell // the flow may be theirs
	case !sees && u.supply != nil && !u.supply.delivers():
		return cannotTell // nothing flows without the pump, open or shut
	case active != sees:
		return objects // an objection stands until the witness takes it back
	case stale:
		return silent
	}
	return agrees
}

// evidenceOf grades the unit's present state.
func (e *Engine) evidenceOf(u *unit) devices.Evidence {
	switch e.testimony(u) {
	case agrees:
		return devices.Witnessed
	case objects:
		return devices.Assumed
	}
	return u.evidence
}

// askWitness completes a finding in which the device itself shows the target.
func (e *Engine) askWitness(ctx context.Context, w *write, found *finding) {
	if w.cfg.Verify.Weight != nil {
		e.askScale(ctx, w, found)
		return
	}
	e.mu.Lock()
	witness := w.unit.witness
	e.mu.Unlock()
	if witness == nil || w.Receipt.Action == devices.Stop {
		found.holds = true
		return
	}
	obs, err := e.evidenceSince(ctx, witness, w.witnessHeard)

	e.mu.Lock()
	defer e.mu.Unlock()
	said := fmt.Sprintf("its witness %s reads %s", witness.Device.ID, obs.State)
	switch testimony := e.testimony(w.unit); {
	case err != nil || testimony == silent:
		found.why = "its witness " + witness.Device.ID + " has no fresh reading"
		if err != nil && ctx.Err() != nil && w.witnessSpoke {
			found.err = err // only the write's time ran out, so the last finding stands
		}
		said = found.why
	case testimony == objects:
		found.contradicts, found.why = true, fmt.Sprintf("it reports %s, but %s", only(w.Receipt.Observed, w.Target), said)
	case testimony == agrees:
		found.holds, w.Receipt.Evidence = true, devices.Witnessed
	default:
		found.holds, said = true, said+", which cannot tell"
	}
	w.witnessSpoke = w.witnessSpoke || err == nil
	e.step(w, StageWitness, said)
}

// askScale accepts a dose whose weight is within half a portion of what was asked.
func (e *Engine) askScale(ctx context.Context, w *write, found *finding) {
	weight := w.cfg.Verify.Weight
	now, err := e.weigh(weight, func(scale *unit) (devices.Observation, error) { return e.evidenceSince(ctx, scale, w.witnessHeard) })
	if err != nil || w.weightBefore == nil {
		found.why = "the scale " + weight.Device + " has no reading to compare"
		if ctx.Err() != nil {
			found.err = err
		}
		return
	}
	change := math.Abs(now - *w.weightBefore)
	want := weight.PerPortion * float64(w.Receipt.Portions)
	found.why = fmt.Sprintf("the scale %s changed by %g, and the dose weighs %g", weight.Device, change, want)
	found.holds = math.Abs(change-want) <= weight.PerPortion/2
	found.contradicts = !found.holds

	e.mu.Lock()
	defer e.mu.Unlock()
	if found.holds {
		w.Receipt.Evidence = devices.Witnessed
	}
	e.step(w, StageWitness, found.why)
}

func (e *Engine) weigh(weight *Weight, read func(scale *unit) (devices.Observation, error)) (float64, error) {
	e.mu.Lock()
	scale := e.units[weight.Device]
	e.mu.Unlock()
	if scale == nil {
		return 0, errNoAnswer
	}
	obs, err := read(scale)
	if err == nil && obs.State[devices.Measured].Type() != devices.TypeNumber {
		err = errNoAnswer
	}
	return obs.State[devices.Measured].Number(), err
}
