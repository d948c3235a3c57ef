package automation

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"readback/agent"
	"readback/devices"
	"readback/internal/automation/routine"
	"readback/internal/clock"
	"readback/internal/words"
	"readback/safety"
)

const (
	// idleAfter is the longest wait that a caller sits through by default.
	idleAfter = 5 * time.Second
	// tidyLimit bounds the end of a run, its clean-up's waits and writes included.
	tidyLimit = routine.LongestCleanup + 3*time.Minute
)

var (
	errEmergency = errors.New("the emergency stop was pressed")
	errOverruled = errors.New("after such a stop, irreversible work needs a new request")
	errRestarted = errors.New("the gateway stopped during this run, which is not taken up again")
)

// record is what a run leaves in the journal while it lasts, so that it can be finished after a crash.
type record struct {
	Run
	Name string `json:"name"`
	// Spoken is what Say calls it, if not by Name.
	Spoken  string         `json:"spoken,omitempty"`
	Caller  devices.Caller `json:"caller"`
	Cleanup *routine.Step  `json:"cleanup,omitempty"`
	// Started has, for each device that the run may have left running, the write that stops it.
	Started map[string]devices.Request `json:"started,omitempty"`
	// Found has what restore will put back.
	Found map[string]found `json:"found,omitempty"`
	Story story            `json:"story"`
}

// run is one run of a plan. The manager's lock guards what changes in it.
type run struct {
	record
	m        *Manager
	plan     *routine.Plan
	uses     map[string]bool
	priority int
	patience time.Duration

	ctx    context.Context
	cancel context.CancelCauseFunc
	// idle closes when the run reaches a long wait, and done when it has ended.
	idle, done chan struct{}
	markIdle   func()
	// unattended is true if no caller waits to be told how it ends.
	unattended bool

	progress map[*routine.Step]*progress
	// spent are the one-shot devices whose pulse or dose was sent and not verified.
	spent map[string]bool
	// cleaning is true once only the clean-up is left.
	cleaning bool
	// again is true if a trigger has asked for a restart, and over once it is too late for that.
	again, over bool
	speaker     words.Speaker
	consent     consent
	turn
}

// progress is how far a step has come, so that a suspended run goes on where it was.
type progress struct {
	done    bool
	failure error
	waited  time.Duration
	// wrote is true if its write was verified, and blamed while its own failure counts against the run.
	wrote, blamed bool
	// chosen is the branch that it took, or the plan that it called.
	decided bool
	chosen  *routine.Step
}

func (m *Manager) newRun(rec record, plan *routine.Plan) *run {
	r := &run{
		record: rec, m: m, plan: plan, uses: plan.Uses(), idle: make(chan struct{}), done: make(chan struct{}),
		progress: map[*routine.Step]*progress{}, spent: map[string]bool{},
	}
	if r.Started == nil {
		r.Started = map[string]devices.Request{}
	}
	if r.Found == nil {
		r.Found = map[string]found{}
	}
	r.speaker, r.consent.asking = m.speaker(rec.Caller), make(chan struct{}, 1)
	r.ctx, r.cancel = context.WithCancelCause(m.work)
	r.markIdle = sync.OnceFunc(func() { close(r.idle) })
	r.halted, r.knownTrips = m.Engine.Halted(), m.latchedTrips()
	return r
}

func (r *run) dry() bool { return r.Caller.Mode == devices.ModePlan }

func (r *run) await(ctx context.Context, idle <-chan struct{}) {
	select {
	case <-r.done:
	case <-idle:
	case <-ctx.Done():
	}
}

// change runs under the lock.
func (r *run) change(edit func()) {
	r.m.mu.Lock()
	defer r.m.mu.Unlock()
	edit()
}

// store needs the lock.
func (r *run) store() {
	if !r.dry() {
		save(r.m, runKey+r.ID, r.stored(), false)
	}
}

// stored leaves out the receipts, which the journal has.
func (r *run) stored() record {
	stored := r.record
	stored.Writes = nil
	return stored
}

func (r *run) execute() {
	var watching sync.WaitGroup
	ctx, stopWatching := context.WithCancel(r.ctx)
	watching.Go(func() { r.watchTrips(ctx) })
	watching.Go(func() {
		select {
		case <-r.halted:
			r.cancel(errEmergency)
		case <-ctx.Done():
		}
	})
	err := r.work()
	stopWatching()
	watching.Wait()
	r.finish(err)
}

// work takes turns at the plan until it is through or must be given up.
func (r *run) work() error {
	for restarted := false; ; {
		if err := r.awaitTurn(); err != nil {
			return err
		}
		// The guard is not asked again at a restart: a lamp that came on because it was dark has made it bright.
		if !restarted {
			if err := r.checkGuard(); err != nil {
				return err
			}
		}
		ctx := r.takeTurn()
		if ctx == nil {
			continue
		}
		err := r.step(ctx, r.plan.Main)
		var suspended suspension
		isSuspended := errors.As(err, &suspended)
		restarted = r.beginAgain(isSuspended) && !isSuspended
		switch {
		case restarted:
			r.endTurn()
		case !isSuspended:
			return err
		default:
			if err := r.giveWay(suspended); err != nil {
				return err
			}
		}
	}
}

// guardError is a guard that is false, or that cannot be judged.
type guardError struct {
	guard  devices.Condition
	unsure bool
}

func (e guardError) Error() string {
	if e.unsure {
		return fmt.Sprintf("it runs only while %s, and there is no fresh reading to tell", e.guard)
	}
	return fmt.Sprintf("it runs only while %s, which is not so", e.guard)
}

func (r *run) checkGuard() error {
	guard := r.plan.Guard
	if guard == nil {
		return context.Cause(r.ctx)
	}
	statuses := r.m.readAll(r.ctx, guard.Devices())
	truth := r.m.judgeOn(r.ctx, *guard, statuses)
	if r.ctx.Err() == nil && truth != safety.Yes {
		r.stoppedBy(r.m.believed(statuses))
		return guardError{*guard, truth == safety.Unsure}
	}
	return context.Cause(r.ctx)
}

func (r *run) finishAfterRestart() {
	r.markIdle()
	r.change(func() { r.begun, r.unattended = true, true })
	if clock.Sleep(r.m.work, warmUp) != nil {
		close(r.done)
		return
	}
	r.finish(errRestarted)
}

// finish shuts what a run that ends early had started, cleans up and reports.
func (r *run) finish(cause error) {
	defer close(r.done)
	defer r.cancel(nil)
	ctx, cancel := context.WithTimeout(r.m.tidying, tidyLimit)
	defer cancel()
	r.change(func() { r.over = true })
	var stops []devices.Receipt
	if cause != nil {
		r.fail(r.ending(cause))
		stops = r.submitStops(nil)
	}
	r.endTurn()
	r.change(func() { r.cleaning, r.waitsFor = true, "" })
	r.settleWrites(ctx)
	r.confirmStops(ctx, stops)
	r.putBack(ctx)
	if r.begun && r.Cleanup != nil {
		_ = r.step(ctx, r.Cleanup) // each failure is in the story
	}
	r.reportOwed(ctx)
	r.conclude(cause)
}

// conclude files the run's report, and tells a person if nobody waits for it.
func (r *run) conclude(cause error) {
	r.m.mu.Lock()
	defer r.m.mu.Unlock()
	r.Ended, _ = r.m.Engine.Now()
	r.Outcome = r.outcome(cause)
	r.Report, r.Say = r.Story.report(r.heading(), r.Outcome), r.Story.plain(r.speaker, r.spokenName(), r.Outcome)
	if r.Outcome == agent.Done {
		r.Readings = nil // a fallback has made up for them
	}
	r.remarks = r.speaker.Join(r.Story.Plain...)
	r.m.runs = slices.DeleteFunc(r.m.runs, func(other *run) bool { return other == r })
	if r.dry() || r.m.tidying.Err() != nil || !r.m.Engine.Ready() {
		return // if it was cut off, its record stays for the next start
	}
	r.m.forget(runKey + r.ID)
	r.file()
	if r.Routine != "" {
		last := r.Run
		last.Writes = []devices.Receipt{}
		r.m.last[r.Routine] = last
		save(r.m, lastKey+r.Routine, last, false)
	}
	var guard guardError
	expected := errors.As(cause, &guard) && !guard.unsure && !r.begun && !r.wasSuspended
	if errors.As(cause, &cancellation{}) {
		expected = r.Story.standing() == 1
	}
	if r.unattended && r.Outcome != agent.Done && !expected {
		r.m.announce(r.Report, r.Say)
	}
}

func (r *run) outcome(cause error) agent.Outcome {
	switch {
	case !r.begun && errors.As(cause, &guardError{}):
		return agent.Declined
	case r.Story.standing() == 0 && r.dry():
		return agent.Planned
	case r.Story.standing() == 0:
		return agent.Done
	case r.Story.Achieved && !r.dry():
		return agent.Partial
	}
	return agent.Failed
}

// snapshot needs the lock.
func (r *run) snapshot() Run {
	run := r.Run
	run.Writes = append([]devices.Receipt{}, r.Writes...)
	if run.Outcome != "" {
		return run
	}
	run.Outcome = agent.Scheduled
	if slices.ContainsFunc(run.Writes, func(w devices.Receipt) bool { return w.Outcome == devices.AwaitingApproval }) {
		run.Outcome = agent.AwaitingApproval
	}
	run.Report, run.Say = r.Story.report(r.heading(), run.Outcome), r.Story.plain(r.speaker, r.spokenName(), run.Outcome)
	return run
}

// keep adds a receipt, or brings it up to date. It needs the lock.
func (r *run) keep(receipt devices.Receipt) {
	if i := slices.IndexFunc(r.Writes, func(w devices.Receipt) bool { return w.ID == receipt.ID }); i >= 0 {
		r.Writes[i] = receipt
	} else {
		r.Writes = append(r.Writes, receipt)
	}
}

// await returns a receipt once it is final, or as it stands when ctx ends.
func (m *Manager) await(ctx context.Context, c devices.Caller, receipt devices.Receipt) devices.Receipt {
	if later, err := m.Engine.Wait(ctx, c, receipt.ID); err == nil {
		return later
	}
	return receipt
}
