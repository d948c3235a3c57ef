package automation

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"readback/devices"
	"readback/internal/automation/routine"
	"readback/internal/clock"
	"readback/safety"
)

// rereadEvery is how often a step that waits for a condition asks the devices.
const rereadEvery = 5 * time.Second

// errStepFailed stands for a failure that is already in the story.
var errStepFailed = errors.New("a step failed")

// step carries out a step, or what a suspension left of it. It returns
// errStepFailed, or the cause of the context's end, or nil.
func (r *run) step(ctx context.Context, s *routine.Step) error {
	var p *progress
	r.change(func() {
		if r.progress[s] == nil {
			r.progress[s] = &progress{}
		}
		p = r.progress[s]
	})
	if p.done || ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if p.failure == nil {
		err := r.attempt(ctx, s, p)
		if err != nil {
			r.noteTrips() // a trip that broke the step must not be taken for the step's own failure
		}
		if err == nil || ctx.Err() != nil {
			p.done = err == nil
			return context.Cause(ctx)
		}
		p.failure = errStepFailed
		if !errors.Is(err, errStepFailed) {
			p.blamed = true
			r.fail(failureOf(err))
		}
	}
	return r.recover(ctx, s, p)
}

// recover shuts what a failed step had started, and tries its fallback.
func (r *run) recover(ctx context.Context, s *routine.Step, p *progress) error {
	if s.Fallback == nil && !s.Optional {
		return p.failure
	}
	own := *s
	own.Fallback = nil
	r.confirmStops(r.m.tidying, r.submitStops(&own))
	if s.Fallback != nil {
		err := r.step(ctx, s.Fallback)
		if err != nil && (!s.Optional || ctx.Err() != nil) {
			return err
		}
		if err == nil && !s.Whole {
			r.forgive(s)
		}
	}
	if s.Whole {
		return p.failure // a routine's own fallback ends it
	}
	p.done = true
	return nil
}

// forgive takes a step's failures off the run's account, if its fallback has verified a write.
func (r *run) forgive(failed *routine.Step) {
	r.m.mu.Lock()
	defer r.m.mu.Unlock()
	inFallback, wrote := map[*routine.Step]bool{}, false
	for s := range failed.Fallback.Walk(true) {
		inFallback[s], wrote = true, wrote || (r.progress[s] != nil && r.progress[s].wrote)
	}
	for s := range failed.Walk(true) {
		if p := r.progress[s]; wrote && !inFallback[s] && p != nil && p.blamed {
			p.blamed = false
			r.Story.Forgiven++
			r.Story.mention(r.speaker.Say("Its fallback worked.", "备用步骤已经成功。"))
		}
	}
}

func (r *run) attempt(ctx context.Context, s *routine.Step, p *progress) error {
	switch {
	case s.Write != nil:
		return r.write(ctx, s.Write, p)
	case len(s.Together) > 0:
		return r.together(ctx, s.Together)
	case len(s.Steps) > 0:
		return r.sequence(ctx, s)
	case s.Branch != nil:
		return r.branch(ctx, s.Branch, p)
	case s.Call != nil:
		return r.call(ctx, s.Call, p)
	case r.dry():
		r.change(func() { r.Story.say(wouldDo(s)) })
		return nil
	case s.Notify != "":
		return r.notify(ctx, s)
	}
	began := time.Now()
	defer func() { p.waited += time.Since(began) }()
	if s.Until != nil {
		return r.until(ctx, *s.Until, s.Timeout.Std()-p.waited)
	}
	r.idleFor(s.Wait.Std() - p.waited)
	return clock.Sleep(ctx, s.Wait.Std()-p.waited)
}

func wouldDo(s *routine.Step) string {
	switch {
	case s.Notify != "":
		return "It would send a notice."
	case s.Until != nil:
		return fmt.Sprintf("It would wait up to %s until %s.", s.Timeout, s.Until)
	}
	return fmt.Sprintf("It would wait %s.", s.Wait)
}

func (r *run) idleFor(wait time.Duration) {
	if wait > idleAfter {
		r.markIdle()
	}
}

// sequence stops at the first failure, unless it is to keep going. A clean-up and a dry run go through every step.
func (r *run) sequence(ctx context.Context, all *routine.Step) (last error) {
	goesOn := all.KeepGoing || r.cleaning || r.dry()
	for _, s := range all.Steps {
		err := r.step(ctx, s)
		if err == nil {
			continue
		}
		if last = err; !goesOn {
			break
		}
		if ctx.Err() == nil && !r.cleaning {
			r.confirmStops(r.m.tidying, r.submitStops(s)) // what failed must not run on beside the next step
		}
	}
	return last
}

// together lets every branch finish, so that one dead lamp does not keep the others on.
func (r *run) together(ctx context.Context, steps []*routine.Step) error {
	errs := make([]error, len(steps))
	var branches sync.WaitGroup
	for i, s := range steps {
		branches.Go(func() { errs[i] = r.step(ctx, s) })
	}
	branches.Wait()
	return errors.Join(errs...)
}

func (r *run) until(ctx context.Context, c devices.Condition, timeout time.Duration) error {
	began, held, cursor := time.Now(), map[string]time.Time{}, r.m.Journal.Head()
	var statuses map[string]devices.Status
	var readAt time.Time
	for {
		if time.Since(readAt) >= rereadEvery {
			statuses, readAt = r.m.readAll(ctx, c.Devices()), time.Now()
		}
		for id, asked := range statuses {
			s, _ := r.m.Engine.Device(gateway, id) // one that has left the config has no reading
			s.Fresh = asked.Fresh && s.Available
			statuses[id] = s
		}
		world := r.m.world(statuses, held)
		world.Track(c)
		left := timeout - time.Since(began)
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case world.Judge(c, safety.AsObserved) == safety.Yes:
			return nil
		case left <= 0:
			r.stoppedBy(r.m.believed(statuses))
			return failure{fmt.Sprintf("It waited in vain until %s", c), r.speaker.Say("I waited in vain until {1}.", "一直没有等到{1}。", r.speaker.Condition(c))}
		}
		r.idleFor(time.Since(began))
		r.m.news(ctx, &cursor, min(left, tick))
	}
}
