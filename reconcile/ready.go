package reconcile

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"readback/devices"
	"readback/internal/clock"
	"readback/safety"
)

const defaultReverse = time.Second

// getReady does what must precede the send. It returns a result if nothing is to be sent.
// A stop waits for its dependants alone, and never for the disk.
func (e *Engine) getReady(w *write) *result {
	e.awaitDependants(w)
	if w.Move == safety.Stop {
		return e.spareRestingCover(w)
	}
	if w.cfg.Device.OneShot() {
		if res := e.lookBeforePulse(w); res != nil {
			return res
		}
	}
	if res := e.awaitIntent(w); res != nil {
		return res
	}
	return e.pauseBeforeReversing(w)
}

// awaitDependants lets a pump stop before its zone closes, for at most the pump's stop_grace.
func (e *Engine) awaitDependants(w *write) {
	if w.activates() {
		return
	}
	e.awaitFirstWords(w)
	var stops []*write
	e.updateFor(w.Move, func(t *tx) { stops = t.stopsBefore(w.unit) })
	for _, stop := range stops {
		grace := stop.cfg.Limits.Grace()
		select {
		case <-stop.confirmed:
		case <-stop.done:
		case <-time.After(grace - time.Since(stop.graceFrom)):
		case <-w.ctx.Done():
		}
		e.update(func(t *tx) { t.noteDependant(w, stop.unit) })
	}
}

// awaitFirstWords lets the dependants of a running device say whether they run too. It waits only
// within their stop_grace of the gateway's start, when the first device to speak may be the zone.
func (e *Engine) awaitFirstWords(w *write) {
	for w.cause == devices.CauseSafety {
		var unheard bool
		e.view(func(s *state) { unheard = w.unit.ledger.Live() && s.some(w.unit.dependants(), (*unit).isYetToSpeak) })
		if !unheard || clock.Sleep(w.ctx, firstPause) != nil {
			return
		}
	}
}

func (u *unit) isYetToSpeak() bool {
	unheard := len(u.readings.SinceGap()) == 0 && !u.Device.Traits.OneWay
	return unheard && !u.hasRun() && u.active == nil && time.Since(u.born) < u.Limits.Grace()
}

func (s *state) stopsBefore(u *unit) (stops []*write) {
	for dependant := range s.each(u.dependants()) {
		if dependant.stopping() && !s.mayRun(dependant) {
			stops = append(stops, dependant.active)
		}
	}
	for _, first := range u.stopsAfter {
		if first.stopping() && !slices.Contains(stops, first.active) {
			stops = append(stops, first.active)
		}
	}
	return stops
}

func (t *tx) noteDependant(w *write, dependant *unit) {
	d := dependant.Device
	unseen := dependant.ledger.Live() && len(dependant.readings.State()) == 0
	stillRuns := dependant.hasRun() && (dependant.seenRunning() || unseen)
	if !stillRuns || w.ctx.Err() != nil {
		t.step(w, StageWaited, d.ID+" was stopped first")
		return
	}
	t.step(w, StageWaited, d.ID+" did not confirm its stop in time")
	if !w.unit.ledger.Live() && t.some(slices.Concat(dependant.links.Zones, dependant.links.Needs), (*unit).closesAfterRun) {
		return // the zone that did run raises the alert, under its own name
	}
	t.raise(devices.AlertInterlock, d.ID, fmt.Sprintf(
		"%s did not confirm its stop before %s was shut. It may be running against it.", d.Name, w.cfg.Device.Name))
}

func (u *unit) closesAfterRun() bool { return u.ledger.Live() && u.stopping() }

// awaitIntent waits for the intent to be stored. Only a guarded start depends on it.
func (e *Engine) awaitIntent(w *write) *result {
	var commit Commit
	var plan safety.Write
	e.view(func(*state) {
		commit, plan = w.commit, safety.Write{Device: w.cfg.Device, Caller: w.Caller, Target: w.Target, Move: w.Move}
	})
	if !w.needsSync() {
		awaitCommit(w.ctx, commit, intentWait)
		return nil
	}
	err := waitFor(w.ctx, commit, syncWait)
	if err == nil || w.ctx.Err() != nil {
		return nil
	}
	if _, denial := safety.Check(plan, safety.Situation{StorageFault: storageReason(err)}); denial != nil {
		return denied(denial)
	}
	return nil
}

// lookBeforePulse reads a one-shot device afresh, and works out what would prove the pulse.
func (e *Engine) lookBeforePulse(w *write) *result {
	d := w.cfg.Device
	var obs devices.Observation
	if !d.Traits.OneWay {
		var err error
		if obs, err = e.current(w.ctx, w.unit); err != nil {
			return denied(safety.Deny(safety.RuleFreshRead, "a pulse needs a fresh reading, and %v; lifts when it answers", err))
		}
	}
	if weight := w.cfg.Verify.Weight; weight != nil {
		before, err := e.weigh(weight, func(scale *unit) (devices.Observation, error) { return e.current(w.ctx, scale) })
		if err != nil {
			return denied(safety.Deny(safety.RuleFreshRead, "a dose needs a fresh reading of %s; lifts when it answers", weight.Device).
				With(*blame(devices.CaseNoReading, weight.Device)))
		}
		w.weightBefore = &before
	}
	if denial := unfitForPulse(d, obs); denial != nil {
		return denied(denial)
	}
	if d.Kind != devices.Dispenser && !d.Traits.OneWay && d.Matches(w.Target, obs.State) {
		if e.examine(w.ctx, w).holds {
			return &result{outcome: devices.Verified, reason: "it is already there, so no pulse was sent"}
		}
		return denied(safety.Deny(safety.RuleFreshRead, "its readings disagree about where it is; lifts when they agree"))
	}
	e.update(func(t *tx) {
		if d.Has(devices.Dispensed) {
			total := obs.State[devices.Dispensed].Number() + float64(w.Receipt.Portions)
			w.Target = devices.State{devices.Dispensed: devices.Number(total)}
		}
		t.step(w, StageRead, "before the pulse: "+cmp.Or(obs.State.String(), "nothing to read"))
		t.journal(w)
		t.changes.Sync = true
	})
	return nil
}

func unfitForPulse(d devices.Device, obs devices.Observation) *safety.Denial {
	at := obs.State[devices.Position]
	atAnEnd := at == devices.Number(0) || at == devices.Number(100)
	switch {
	case obs.Moving:
		return safety.Deny(safety.RuleMoving, "it is moving, and a pulse now could stop or reverse it; lifts when it stands still")
	case d.Kind == devices.Cover && !d.Traits.OneWay && !atAnEnd:
		return safety.Deny(safety.RulePosition, "it is at neither end, so a pulse could move it either way; lifts once it is moved by hand")
	case d.Has(devices.Dispensed) && obs.State[devices.Dispensed].IsZero():
		return safety.Deny(safety.RuleFreshRead, "a dose needs a fresh reading of the counter; lifts when it answers")
	}
	return nil
}

// pauseBeforeReversing stops a motor that turns the other way, and lets it run down.
func (e *Engine) pauseBeforeReversing(w *write) *result {
	u, want := w.unit, w.Target[devices.Direction]
	if want.IsZero() {
		return nil
	}
	pause := cmp.Or(w.cfg.Limits.ReversePause.Std(), defaultReverse)
	var reverses, turning, rested bool
	e.view(func(s *state) {
		reverses = want != u.readings.State()[devices.Direction] || u.readings.Missing()
		turning = u.ledger.Live() || u.readings.Missing()
		rested = !turning && s.now().Sub(u.ledger.LastStop()) >= pause
	})
	if !reverses || rested {
		return nil
	}
	if turning && !e.stopBeforeReversing(w) {
		e.update(func(t *tx) {
			if w.ctx.Err() == nil {
				t.requireShutoff(u, "it did not confirm its stop before reversing")
			}
		})
		return &result{outcome: devices.Unknown, reason: "it did not confirm its stop, so it was not reversed"}
	}
	_ = clock.Sleep(w.ctx, pause) // the send notices a write that has ended
	e.update(func(t *tx) {
		t.step(w, StageWaited, "stood still for "+devices.Duration(pause).String()+" before reversing")
	})
	return nil
}

func (e *Engine) stopBeforeReversing(w *write) (stopped bool) {
	d := w.cfg.Device
	err := e.deliver(w.ctx, w.unit, safety.Stop, func(*tx) (devices.Command, bool) { return devices.Command{Set: d.Off()}, true })
	if err != nil || d.Traits.OneWay {
		return err == nil
	}
	obs, err := e.current(w.ctx, w.unit)
	return err == nil && d.Matches(d.Off(), obs.State)
}
