package reconcile

import (
	"context"
	"fmt"
	"math"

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

// witnessID names the sensor that proves a write: a scale, a witness or none.
func (u *Unit) witnessID() string {
	switch {
	case u.Verify.Weight != nil:
		return u.Verify.Weight.Device
	case u.Verify.Witness != nil:
		return u.Verify.Witness.Device
	}
	return ""
}

func (s *state) witnessOf(u *unit) *unit { return s.units[u.links.Witness] }

func (s *state) testimony(u *unit) testimony { return s.testimonyOn(u, u.readings.State()) }

func (s *state) testimonyOn(u *unit, own devices.State) testimony {
	witness := s.witnessOf(u)
	if witness == nil || len(own) == 0 {
		return cannotTell
	}
	raised := u.Device.Kind == devices.Cover && own[devices.Position].Number() > 0
	running, _ := u.Device.Running(own)
	active := running || own[devices.Locked].Bool() || raised
	sees, known := u.Verify.Witness.Test(witness.Device, witness.readings.State())
	stale := s.world().Judge(*u.Verify.Witness, safety.AsObserved) == safety.Unsure
	othersRun := s.some(witness.links.Witnessed, func(other *unit) bool {
		return other.actuator != u.actuator && (other.seenRunning() || other.ledger.Live() || other.starting())
	})
	switch pump := s.supplyOf(u); {
	case !known || (stale && !witness.readings.Available()):
		return silent
	case sees && othersRun:
		return cannotTell // the flow may be theirs
	case !sees && pump != nil && !pump.delivers():
		return cannotTell // nothing flows without the pump, open or shut
	case active != sees:
		return objects // an objection stands until the witness takes it back
	case stale:
		return silent
	}
	return agrees
}

// evidenceOf grades the unit's present state.
func (s *state) evidenceOf(u *unit) devices.Evidence {
	switch s.testimony(u) {
	case agrees:
		return devices.Witnessed
	case objects:
		return devices.Assumed
	}
	return u.readings.Latest().Evidence
}

// askWitness completes a finding in which the device itself shows the target.
func (e *Engine) askWitness(ctx context.Context, w *write, found *finding) {
	if w.cfg.Verify.Weight != nil {
		e.askScale(ctx, w, found)
		return
	}
	var witness *unit
	e.view(func(s *state) { witness = s.witnessOf(w.unit) })
	if witness == nil || w.Receipt.Action == devices.Stop {
		found.holds = true
		return
	}
	obs, err := e.evidenceSince(ctx, witness, w.witnessHeard)
	e.update(func(t *tx) {
		said := fmt.Sprintf("its witness %s reads %s", witness.Device.ID, obs.State)
		var tells bool // a meter's total, say, is no word on its rate
		if condition := w.unit.Verify.Witness; condition != nil {
			_, tells = condition.Test(witness.Device, obs.State)
		}
		switch testimony := t.testimony(w.unit); {
		case err != nil || !tells || testimony == silent:
			said = "its witness " + witness.Device.ID + " has no fresh reading"
			found.why = said
		case testimony == objects:
			found.contradicts, found.why = true, fmt.Sprintf("it reports %s, but %s", only(w.Receipt.Observed, w.Target), said)
		case testimony == agrees:
			found.holds, w.Receipt.Evidence = true, devices.Witnessed
		default:
			found.holds, said = true, said+", which cannot tell"
		}
		t.step(w, StageWitness, said)
	})
	if w.witnessSpoke && ctx.Err() != nil {
		found.err = err // only the write's time ran out, so the last finding stands
	}
	w.witnessSpoke = w.witnessSpoke || err == nil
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
	e.update(func(t *tx) {
		if found.holds {
			w.Receipt.Evidence = devices.Witnessed
		}
		t.step(w, StageWitness, found.why)
	})
}

func (e *Engine) weigh(weight *Weight, read func(scale *unit) (devices.Observation, error)) (float64, error) {
	var scale *unit
	e.view(func(s *state) { scale = s.units[weight.Device] })
	if scale == nil {
		return 0, errNoAnswer
	}
	obs, err := read(scale)
	if err == nil && obs.State[devices.Measured].Type() != devices.TypeNumber {
		err = errNoAnswer
	}
	return obs.State[devices.Measured].Number(), err
}
