package automation

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"readback/devices"
	"readback/internal/automation/routine"
	"readback/internal/clock"
	"readback/safety"
)

const (
	// yieldWait is how long an urgent run waits for lesser ones to send their stops.
	yieldWait = 3 * time.Second
	// lookAgain is how often a suspended run looks whether its way is clear.
	lookAgain = 200 * time.Millisecond
)

// turn is a run's standing among the others.
type turn struct {
	// begun is true once the guard has held. Only then does the run suspend others, or clean up.
	begun, wasSuspended bool
	// waitsFor names what keeps the run suspended.
	waitsFor string
	// suspend ends the present turn, and yielded closes once that has sent its stops. Both are nil between turns.
	suspend context.CancelCauseFunc
	yielded chan struct{}

	halted <-chan struct{}
	// knownTrips had latched before the run began. It may well be the answer to one.
	knownTrips map[string]time.Time
}

// suspension ends a turn.
type suspension struct{ by string }

func (s suspension) Error() string { return "it gave way to " + s.by }

func shares(a, b map[string]bool) bool {
	for id := range a {
		if _, ok := b[id]; ok {
			return true
		}
	}
	return false
}

// ranks reports whether the run takes part in priorities. A delay is a caller's own write, only later.
func (r *run) ranks() bool { return r.Routine != "" && !r.dry() }

// moreUrgent returns a run of higher priority that uses one of the devices. It needs the lock.
func (r *run) moreUrgent(ids map[string]bool) *run {
	for _, other := range r.m.runs {
		if r.ranks() && other.ranks() && other.begun && other.priority > r.priority && shares(ids, other.uses) {
			return other
		}
	}
	return nil
}

func (m *Manager) latchedTrips() map[string]time.Time {
	latched := map[string]time.Time{}
	for _, trip := range m.Engine.Trips(gateway) {
		if trip.Latched != nil {
			latched[trip.ID] = trip.Latched.Time
		}
	}
	return latched
}

// newTrip names a trip that has latched during the run and stops something that the run starts.
func (r *run) newTrip() string {
	for _, trip := range r.m.Engine.Trips(gateway) {
		if !r.ranks() || trip.Latched == nil || r.knownTrips[trip.ID].Equal(trip.Latched.Time) {
			continue
		}
		if slices.ContainsFunc(trip.Stop, func(id string) bool { return r.uses[id] }) {
			if !r.m.sees(r.Caller, trip.When.Devices()) {
				return "a trip"
			}
			return "the trip " + trip.ID
		}
	}
	return ""
}

// obstacle names what the run must give way to, if anything. It needs the lock.
func (r *run) obstacle() string {
	if urgent := r.moreUrgent(r.uses); urgent != nil {
		return urgent.title(r.Caller)
	}
	return r.newTrip()
}

// title names the run to another's caller, who may not see its devices.
func (r *run) title(to devices.Caller) string {
	if !to.Rights.SeesAll() {
		return "a more urgent routine"
	}
	if to.IsAgent() {
		return strconv.Quote(r.Name)
	}
	return r.Name
}

func (r *run) noteTrips() {
	r.m.mu.Lock()
	defer r.m.mu.Unlock()
	select {
	case <-r.halted:
		r.cancel(errEmergency)
	default:
	}
	if trip := r.newTrip(); trip != "" && r.suspend != nil {
		r.suspend(suspension{trip})
	}
}

func (r *run) watchTrips(ctx context.Context) {
	for cursor := r.m.Journal.Head(); ctx.Err() == nil; r.m.news(ctx, &cursor, tick) {
		r.noteTrips()
	}
}

// awaitTurn returns once nothing more urgent is in the way.
func (r *run) awaitTurn() error {
	for since := time.Now(); ; {
		var obstacle string
		r.change(func() {
			if obstacle = r.obstacle(); obstacle != "" && obstacle != r.waitsFor {
				r.wasSuspended = true
				r.Story.say("It was suspended for " + obstacle + ".")
			}
			r.waitsFor = obstacle
		})
		switch {
		case obstacle == "":
			return nil
		case r.hasIrreversibleWork():
			return givingUp(suspension{obstacle})
		case time.Since(since) >= r.patience:
			return fmt.Errorf("%w, and could not resume within %s", suspension{obstacle}, span(r.patience))
		}
		r.markIdle()
		if err := clock.Sleep(r.ctx, lookAgain); err != nil {
			return err
		}
	}
}

func givingUp(s suspension) error {
	return fmt.Errorf("%w, and its irreversible work needs a new request", s)
}

// takeTurn suspends lesser runs and returns the turn's context, or nil if something more urgent has come.
func (r *run) takeTurn() context.Context {
	var ctx context.Context
	var lesser []chan struct{}
	r.change(func() {
		if r.obstacle() != "" {
			return
		}
		if r.begun && r.wasSuspended {
			r.Story.say("It resumed.")
		}
		ctx, r.suspend = context.WithCancelCause(r.ctx)
		r.begun, r.yielded = true, make(chan struct{})
		for _, other := range r.m.runs {
			if r.ranks() && other.ranks() && other.suspend != nil && other.priority < r.priority && shares(r.uses, other.uses) {
				other.suspend(suspension{r.title(other.Caller)})
				lesser = append(lesser, other.yielded)
			}
		}
	})
	if ctx == nil {
		return nil
	}
	wait, cancel := context.WithTimeout(ctx, yieldWait)
	defer cancel()
	for _, yielded := range lesser {
		select {
		case <-yielded:
		case <-wait.Done():
		}
	}
	// The mark comes after their stops, which would otherwise bar this run's starts.
	r.change(func() {
		if r.Caller.Began == (devices.Mark{}) {
			r.Caller.Began = r.m.Engine.Mark()
		}
		r.store()
	})
	return ctx
}

func (r *run) endTurn() {
	r.change(func() {
		if r.suspend != nil {
			r.suspend(nil)
			close(r.yielded)
		}
		r.suspend, r.yielded = nil, nil
	})
}

// giveWay leaves the run's devices safe. It returns an error if the run cannot be resumed.
func (r *run) giveWay(to suspension) error {
	r.change(func() { r.wasSuspended = true })
	if r.hasIrreversibleWork() {
		return givingUp(to)
	}
	stops := r.submitStops(nil)
	r.endTurn()
	r.change(func() {
		r.waitsFor = to.by
		r.Story.say("It was suspended for " + to.by + ".")
	})
	r.confirmStops(r.m.tidying, stops)
	return nil
}

// hasIrreversibleWork reports whether a start is still to come, or still running.
func (r *run) hasIrreversibleWork() bool {
	r.m.mu.Lock()
	defer r.m.mu.Unlock()
	passed := map[*routine.Step]bool{} // the ways that a branch did not take
	for s := range r.plan.Main.Walk(false) {
		if p := r.progress[s]; s.Branch != nil && p != nil && p.decided {
			for other := range s.Walk(false) {
				passed[other] = true
			}
			for taken := range p.chosen.Walk(false) {
				delete(passed, taken)
			}
		}
		if s.Write == nil || s.Write.Move != safety.Start || passed[s] {
			continue
		}
		_, running := r.Started[s.Write.Device]
		if p := r.progress[s]; running || p == nil || (!p.done && p.failure == nil) {
			return true
		}
	}
	return false
}
