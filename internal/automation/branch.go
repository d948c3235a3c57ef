package automation

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"readback/devices"
	"readback/internal/automation/routine"
	"readback/safety"
)

// branch takes neither way if the readings do not tell. A run that was suspended keeps to its choice.
func (r *run) branch(ctx context.Context, b *routine.Branch, p *progress) error {
	if !p.decided {
		switch r.m.judge(ctx, b.If) {
		case safety.Yes:
			p.chosen = b.Then
		case safety.No:
			p.chosen = b.Else
		case safety.Unsure:
			return r.undecidable(b.If)
		}
		r.change(func() { p.decided = true })
	}
	if p.chosen == nil {
		return nil
	}
	return r.step(ctx, p.chosen)
}

func (r *run) undecidable(c devices.Condition) failure {
	return failure{fmt.Sprintf("There is no fresh reading to tell whether %s", c), r.cannotTell(c)}
}

// call carries out another routine as part of this run. A guard that is false only skips it.
func (r *run) call(ctx context.Context, c *routine.Call, p *progress) error {
	if !p.decided && c.Guard != nil {
		switch r.m.judge(ctx, *c.Guard) {
		case safety.Unsure:
			return r.undecidable(*c.Guard)
		case safety.No:
			r.change(func() {
				r.Story.say(fmt.Sprintf("%s did not run: %v.", r.quote(c.Name), guardError{guard: *c.Guard}))
				r.Story.mention(r.speaker.Say("{1} was left out, since it runs only while {2}.", "{1}只在{2}时运行，所以跳过了。", c.Name, r.speaker.Condition(*c.Guard)))
			})
			return nil
		case safety.Yes:
		}
	}
	r.change(func() {
		p.decided = true
		r.oweCleanup(c.Cleanup)
	})
	err := r.step(ctx, c.Main)
	if c.Cleanup == nil || ctx.Err() != nil {
		return err
	}
	if err != nil {
		r.confirmStops(r.m.tidying, r.submitStops(c.Main))
	}
	return errors.Join(err, r.step(ctx, c.Cleanup))
}

// oweCleanup puts a called routine's clean-up before the run's own, in case the run ends within it. It needs the lock.
func (r *run) oweCleanup(cleanup *routine.Step) {
	if cleanup == nil || slices.Contains(slices.Collect(r.Cleanup.Walk(false)), cleanup) {
		return
	}
	both := &routine.Step{Steps: []*routine.Step{cleanup}}
	if r.Cleanup != nil {
		both.Steps = append(both.Steps, r.Cleanup)
	}
	r.Cleanup = both
	r.store()
}
