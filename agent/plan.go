package agent

import (
	"context"
	"slices"
	"time"

	"readback/devices"
)

const planLasts = time.Hour

// Run carries out a planned task, once. Every check is made anew, and a model's plan stays an agent's.
func (a *Agent) Run(ctx context.Context, c devices.Caller, id string) (Result, error) {
	r, err := a.takePlan(c, id)
	if err != nil {
		return Result{}, err
	}
	defer a.releasePlan(id)
	if c.Task, c.Began = id, r.Caller.Began; !r.Caller.IsPerson() {
		c.Role = devices.Agent
	}
	if r.Engine == Grammar {
		return a.sayAgain(ctx, c, r)
	}
	j := a.newJob(&task{id: id, caller: c, ask: Ask{Text: r.Text}, writes: r.Writes}, Model)
	j.began, j.transcript, j.usage, j.incomplete = r.Time, slices.Clone(r.Steps), r.Usage, r.Incomplete
	if err := a.admit(j); err != nil {
		return Result{}, err
	}
	return j.attend(ctx, j.runPlan), nil
}

// takePlan reserves a plan for the caller, until releasePlan.
func (a *Agent) takePlan(c devices.Caller, id string) (record, error) {
	a.jobs.planning.Lock()
	defer a.jobs.planning.Unlock()
	_, r, err := a.lookUp(c, id)
	now, _ := a.house.Now()
	switch {
	case err != nil:
		return r, err
	case r.Outcome != Planned || slices.Contains(a.jobs.taken, id):
		return r, devices.Errorf(devices.ErrInvalid, "only a planned task can be run, and only once")
	case r.Abridged || now.Sub(r.Time).Abs() > planLasts:
		return r, devices.Errorf(devices.ErrInvalid, "this plan is older than an hour, or has more than %d writes; ask again", maxKept)
	case c.Mode == devices.ModePlan || c.Rights.ReadOnly:
		return r, devices.Errorf(devices.ErrForbidden, "%s may not write, and so cannot run a plan", c.Name)
	}
	a.jobs.taken = append(a.jobs.taken, id)
	return r, nil
}

func (a *Agent) releasePlan(id string) {
	a.jobs.planning.Lock()
	defer a.jobs.planning.Unlock()
	a.jobs.taken = slices.DeleteFunc(a.jobs.taken, func(other string) bool { return other == id })
}

// sayAgain runs the grammar's plan from its sentence, since the receipts show no waits, conditions or delays.
// The sentence must still come to the same writes.
func (a *Agent) sayAgain(ctx context.Context, c devices.Caller, plan record) (Result, error) {
	alone := Ask{Text: plan.Text, Area: plan.Ask.Area}
	asks := []Ask{alone}
	if len(plan.Writes) > 0 { // a follow-up needs its conversation, which may have moved on
		asks = append(asks, plan.Ask)
	}
	for _, ask := range asks {
		trial := &task{id: plan.ID, caller: c, ask: ask}
		trial.caller.Mode = devices.ModePlan
		if again, _ := a.tryGrammar(ctx, trial, false); again.Outcome != Planned || !slices.Equal(requestsOf(again.Writes), requestsOf(plan.Writes)) {
			continue
		}
		// The plan is spent before anything moves, in case of a crash.
		plan.Outcome, plan.Reply = Failed, "The plan was started, and its end is not recorded. The log has its writes."
		a.archive.add(plan, false)
		t := &task{id: plan.ID, caller: c, ask: ask}
		result, _ := a.tryGrammar(ctx, t, false)
		a.keep(t, result)
		return result, nil
	}
	return Result{}, devices.Errorf(devices.ErrInvalid, "the sentence no longer comes to the same plan; ask again")
}

func requestsOf(receipts []devices.Receipt) (requests []string) {
	for _, r := range receipts {
		requests = append(requests, r.Device+" "+r.Request().String())
	}
	slices.Sort(requests)
	return requests
}

// runPlan makes a model's writes. It keeps their order where it can matter: for guarded writes, and for two to one device.
func (j *job) runPlan() {
	plan, house := j.writes, j.house()
	j.writes = slices.DeleteFunc(slices.Clone(plan), func(r devices.Receipt) bool { return r.Outcome == devices.Planned })
	j.step(stepNote, j.caller.Name+" runs the plan")
	j.checkpoint()
	var batch []devices.Request
	send := func() {
		if len(batch) > 0 && j.ctx.Err() == nil {
			j.step(stepResult, receiptLines(j.agent.write(j.ctx, j.task, batch)))
		}
		batch = nil
	}
	for _, r := range plan {
		if r.Outcome != devices.Planned {
			continue
		}
		start, stop := j.agent.house.Guarded(house[r.Device].Device, r.Request())
		if start || (!stop && slices.ContainsFunc(batch, func(req devices.Request) bool { return req.Device == r.Device })) {
			send()
		}
		if batch = append(batch, r.Request()); start || stop {
			send()
		}
	}
	send()
	if j.ctx.Err() == nil {
		j.phase = concluded
	}
}
