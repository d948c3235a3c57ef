package agent

import (
	"context"
	"errors"
	"slices"
	"time"

	"readback/agent/internal/chat"
	"readback/agent/internal/grammar"
	"readback/devices"
	"readback/internal/plaintext"
)

// Why a task was cut short. Each completes "The task ended early: ".
var (
	errCancelled  = errors.New("it was cancelled")
	errMovedOn    = errors.New("another command came in place of an answer")
	errShutdown   = errors.New("the gateway is shutting down")
	errRestarted  = errors.New("the gateway restarted")
	errHalted     = errors.New("the emergency stop was pressed")
	errRevoked    = errors.New("its token is no longer valid")
	errNoAnswer   = errors.New("nobody answered its question")
	errNoApproval = errors.New("it was not approved")
)

// The kinds of Step.
const (
	stepAsked    = "asked"
	stepThinking = "thinking"
	stepModel    = "model"
	stepCall     = "call"
	stepResult   = "result"
	stepReview   = "review"
	stepGate     = "gate"
	stepSafety   = "safety"
	stepNote     = "note"
	stepOutcome  = "outcome"
)

const (
	questionLasts  = 10 * time.Minute
	checkpointWait = 500 * time.Millisecond
	// settleWait is how long the end of a task waits for writes that are still under way.
	settleWait  = 5 * time.Second
	maxStepText = 2000
)

// phase is where a job's work stands.
//
//	working -- the model asks --> asking -- the answer --> working
//	working -- the work comes to its own end --> concluded
//
// In any phase the job also waits while one of its writes awaits approval, and its context may cut it short.
type phase int

const (
	working phase = iota
	asking
	concluded
)

// job is a task that runs or waits. It belongs to the goroutine of live; others see only shown.
type job struct {
	*task
	memory
	agent  *Agent
	llm    *LLM
	engine Engine
	began  time.Time

	phase      phase
	transcript []Step
	usage      Usage
	// judged is the finish gate's last result. Its outcome is Running while there has been work since.
	judged Result
	// performed is the result of a plan that has just passed the gate by itself, until judge takes it.
	performed *Result

	ctx    context.Context
	cancel context.CancelCauseFunc
	halted <-chan struct{}
	// progress and waiter are whoever attends the job just now.
	progress func(Step)
	waiter   chan<- Result
	answers  chan answer
	ended    chan struct{}
	// shown is guarded by the lock of the agent's jobs.
	shown record
}

// memory is what the model's loop needs to go on after a pause.
type memory struct {
	Budget  Budget         `json:"budget"`
	Earlier []string       `json:"earlier,omitempty"`
	History []chat.Message `json:"history,omitempty"`
	// Compacted is true once turns have been dropped from the history, and Window then may be below the configured one.
	Compacted bool `json:"compacted,omitempty"`
	Window    int  `json:"window,omitempty"`
	// OnlyReads is true for a question, and Orders if a clause is plainly an order.
	OnlyReads bool `json:"only_reads,omitempty"`
	Orders    bool `json:"orders,omitempty"`
	// Records are the last few look-ups that were not of a device.
	Records []Record `json:"records,omitempty"`
	Claims  []claim  `json:"claims,omitempty"`
	// Rejected is the turn of a write that was not taken, until a later turn's is.
	Rejected int `json:"rejected,omitempty"`
	// Acts are the calls, other than typed writes, that changed something. Deeds tell of those that have no receipts.
	Acts  []string `json:"acts,omitempty"`
	Deeds []string `json:"deeds,omitempty"`
	// Limit says why the model was made to conclude.
	Limit string `json:"limit,omitempty"`
	// Words are the model's last.
	Words string `json:"words,omitempty"`
	// Answers are the person's, to the model's questions.
	Answers []string `json:"answers,omitempty"`
	// Events are the safety events that interrupted the task.
	Events []string `json:"events,omitempty"`
	// Objection is what the gate last told the model.
	Objection string         `json:"objection,omitempty"`
	Repeats   repeatDetector `json:"ruts"`
}

type answer struct {
	Ask
	waiter chan<- Result
}

func (a *Agent) newJob(t *task, engine Engine) *job {
	now, _ := a.house.Now()
	return &job{
		task: t, agent: a, llm: a.llm(), progress: t.ask.Progress, answers: make(chan answer), ended: make(chan struct{}),
		engine: engine, began: now,
	}
}

// attend starts the job, and returns when it ends or pauses.
func (j *job) attend(ctx context.Context, work func()) Result {
	result := make(chan Result, 1)
	j.waiter = result
	go j.live(work)
	return j.await(ctx, result)
}

// answer is attend for a job that waits for an answer.
func (j *job) answer(ctx context.Context, ask Ask) (_ Result, taken bool) {
	result := make(chan Result, 1)
	select {
	case j.answers <- answer{ask, result}:
		return j.await(ctx, result), true
	case <-j.ctx.Done():
	case <-ctx.Done():
	case <-time.After(settleWait): // another answer came first
	}
	return Result{}, false
}

func (j *job) await(ctx context.Context, result <-chan Result) Result {
	defer context.AfterFunc(ctx, func() { j.cancel(errCancelled) })()
	return <-result
}

// live is the whole life of a job: work, and more work after each pause.
func (j *job) live(work func()) {
	defer j.agent.working.Done()
	defer close(j.ended)
	defer j.cancel(nil)
	go func() {
		select {
		case <-j.halted:
			j.cancel(errHalted)
		case <-j.ctx.Done():
		}
	}()
	for work(); j.paused(); {
		if j.judged.Outcome == Running {
			j.judge()
			j.checkpoint()
			j.report()
		}
		j.waitForPerson()
		if errors.Is(context.Cause(j.ctx), errShutdown) && j.judged.Outcome != Running {
			return // the checkpoint stays, for the next process
		}
		if j.ctx.Err() == nil && j.phase != concluded {
			j.checkpoint()
			j.loop()
		}
	}
	for _, r := range j.awaited() {
		j.agent.house.Withdraw(j.caller, r.ID)
	}
	if j.phase == asking {
		j.phase = working
	}
	j.judge()
	j.agent.archive.add(j.record(), true)
	j.agent.jobs.remember(j.record(), j.ask.Conversation)
	j.agent.jobs.mu.Lock()
	delete(j.agent.jobs.open, j.id)
	j.agent.jobs.mu.Unlock()
	j.report()
}

func (j *job) paused() bool { return j.ctx.Err() == nil && (j.phase == asking || len(j.awaited()) > 0) }

func (j *job) awaited() []devices.Receipt {
	return slices.DeleteFunc(slices.Clone(j.writes), func(r devices.Receipt) bool { return r.Outcome != devices.AwaitingApproval })
}

// report answers whoever attends.
func (j *job) report() {
	if j.waiter != nil {
		j.waiter <- j.judged
	}
	j.waiter, j.progress = nil, nil
}

// waitForPerson sets the job running again, or cancels it. Only a person's yes or answer wakes a model.
func (j *job) waitForPerson() {
	if j.phase == asking {
		j.waitForAnswer()
		return
	}
	var decided []devices.Receipt
	for i, r := range j.writes {
		if r.Outcome != devices.AwaitingApproval {
			continue
		}
		final, err := j.agent.house.Wait(j.ctx, j.caller, r.ID)
		if err == nil && !final.Outcome.Final() { // only an engine that has closed ends the wait by itself
			j.cancel(errShutdown)
		}
		if j.ctx.Err() != nil {
			return
		}
		if err != nil {
			final = r
			final.Outcome, final.Reason = devices.Unknown, "its record cannot be read"
		}
		j.writes[i], decided = final, append(decided, final)
	}
	j.judged.Outcome = Running
	j.step(stepResult, receiptLines(decided))
	if j.phase != concluded && !slices.ContainsFunc(decided, func(r devices.Receipt) bool { return r.ApprovedBy != "" }) {
		j.cancel(errNoApproval)
	}
	j.tell("A person has decided. Do not repeat these; go on with what is left.\n" + receiptLines(decided))
}

func (j *job) waitForAnswer() {
	now, _ := j.agent.house.Now()
	select {
	case a := <-j.answers:
		j.waiter, j.progress = a.waiter, a.Progress
		j.phase, j.Words = working, ""
		j.judged.Outcome, j.judged.Question = Running, ""
		if stricter, err := j.caller.InMode(a.Mode); err == nil {
			j.caller = stricter
		}
		j.OnlyReads = j.OnlyReads && !grammar.Commands(a.Text)
		j.History = append(j.History, chat.Message{Role: chat.User, Content: a.Text})
		j.Answers = append(j.Answers, a.Text)
		j.step(stepAsked, a.Text)
	case <-time.After(min(questionLasts, questionLasts-now.Sub(j.transcript[len(j.transcript)-1].Time))):
		j.cancel(errNoAnswer)
	case <-j.ctx.Done():
	}
}

// step adds a line to the transcript.
func (j *job) step(kind, text string) {
	now, _ := j.agent.house.Now()
	step := Step{j.id, now, kind, plaintext.Shorten(text, maxStepText)}
	if len(j.transcript) < maxKept || kind == stepOutcome {
		j.transcript = append(j.transcript, step)
	}
	if j.ctx != nil && kind != stepOutcome {
		j.publish()
	}
	if j.progress != nil && kind != stepModel {
		j.progress(step)
	}
}

func (j *job) house() map[string]devices.Status { return byID(j.agent.house.Devices(j.caller)) }
