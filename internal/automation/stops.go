package automation

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"readback/devices"
	"readback/internal/automation/routine"
	"readback/internal/clock"
)

// submitStops sends the stop of whatever the run started within a step, or of all, and does not wait.
func (r *run) submitStops(within *routine.Step) (stops []devices.Receipt) {
	var started map[string]devices.Request
	r.change(func() { started = maps.Clone(r.Started) })
	if within != nil {
		uses := (&routine.Plan{Main: within}).Uses()
		maps.DeleteFunc(started, func(id string, _ devices.Request) bool { return !uses[id] })
	}
	// Taking back its own start needs nobody's approval.
	c := r.Caller
	c.Mode = ""
	for _, id := range slices.Sorted(maps.Keys(started)) {
		receipt, err := r.m.Engine.Submit(c, started[id])
		if err != nil {
			r.fail(failure{fmt.Sprintf("%s could not be told to stop: %v", id, err), r.mayStillRun(id)})
			continue
		}
		stops = append(stops, receipt)
	}
	return stops
}

func (r *run) confirmStops(ctx context.Context, stops []devices.Receipt) {
	for _, receipt := range stops {
		receipt = r.m.await(ctx, r.Caller, receipt)
		name := r.name(receipt.Device)
		r.change(func() {
			r.keep(receipt)
			switch {
			case receipt.Already:
				delete(r.Started, receipt.Device)
				r.Story.say(describe(name, receipt) + ".")
			case receipt.Outcome == devices.Verified:
				delete(r.Started, receipt.Device)
				r.Story.say(name + " was stopped, and confirmed it.")
			default:
				r.Story.fail(failure{fmt.Sprintf("%s has not confirmed its stop: %s", name, why(receipt)), r.mayStillRun(receipt.Device)})
			}
			r.store()
		})
	}
}

// settleWrites learns what became of the writes that the run was cut off from.
func (r *run) settleWrites(ctx context.Context) {
	var writes []devices.Receipt
	r.change(func() { writes = slices.Clone(r.Writes) })
	for _, receipt := range writes {
		if !receipt.Outcome.Final() {
			receipt = r.m.await(ctx, r.Caller, receipt)
			r.change(func() {
				r.keep(receipt)
				r.Story.say(describe(r.name(receipt.Device), receipt) + ".")
			})
		}
	}
}

// reportOwed names what a run leaves with a shut-off that is not yet verified, such as a zone's pump.
func (r *run) reportOwed(ctx context.Context) {
	if !r.begun || r.dry() {
		return
	}
	owed := func(id string) bool {
		s, _ := r.m.Engine.Device(r.Caller, id) // a hidden pump is not the caller's to hear of
		running, wanted := s.Running(s.Wanted)
		return wanted && !running
	}
	ids := slices.Sorted(maps.Keys(r.uses))
	for began := time.Now(); slices.ContainsFunc(ids, owed) && time.Since(began) < idleAfter; {
		if clock.Sleep(ctx, 100*time.Millisecond) != nil {
			break
		}
	}
	for _, id := range ids {
		if owed(id) {
			r.fail(failure{r.name(id) + " may still be running; the gateway keeps trying to stop it", r.mayStillRun(id)})
		}
	}
}
