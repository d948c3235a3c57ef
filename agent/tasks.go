package agent

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"readback/agent/internal/grammar"
	"readback/devices"
	"readback/internal/plaintext"
)

const (
	maxRunning, maxOpen = 8, 200

	maxConversations, recalledTasks = 256, 4
	conversationLasts               = 30 * time.Minute
)

// jobs are the tasks that run or wait, and what was lately said.
type jobs struct {
	mu            sync.Mutex
	open          map[string]*job
	conversations map[conversationKey]conversation
	// planning guards taken, the plans that are being run, so that none runs twice.
	planning sync.Mutex
	taken    []string
}

type conversationKey struct{ name, token, id string }

// conversation is what a model is told of earlier tasks.
type conversation struct {
	lines []string
	// modelTask is the latest task that a model took.
	modelTask string
	heard     time.Time
}

func (js *jobs) recall(c devices.Caller, id string) conversation {
	js.mu.Lock()
	defer js.mu.Unlock()
	if found := js.conversations[conversationKey{c.Name, c.Token, id}]; time.Since(found.heard) < conversationLasts {
		return found
	}
	return conversation{}
}

func (js *jobs) remember(r record, id string) {
	if id == "" {
		return
	}
	talk := js.recall(r.Caller, id)
	line := fmt.Sprintf("%q -> %s: %q", plaintext.Shorten(r.Text, 200), r.Outcome, plaintext.Shorten(r.Reply, 240))
	talk.lines = append(slices.Clone(talk.lines[max(len(talk.lines)+1-recalledTasks, 0):]), line)
	if talk.heard = time.Now(); r.Engine == Model {
		talk.modelTask = r.ID
	}
	js.mu.Lock()
	defer js.mu.Unlock()
	if js.conversations == nil {
		js.conversations = map[conversationKey]conversation{}
	}
	js.conversations[conversationKey{r.Caller.Name, r.Caller.Token, id}] = talk
	if len(js.conversations) > maxConversations {
		delete(js.conversations, slices.MinFunc(slices.Collect(maps.Keys(js.conversations)), func(a, b conversationKey) int {
			return js.conversations[a].heard.Compare(js.conversations[b].heard)
		}))
	}
}

// asking finds the task that waits for an answer in a conversation.
func (js *jobs) asking(c devices.Caller, conversation string) *job {
	js.mu.Lock()
	defer js.mu.Unlock()
	for _, j := range js.open {
		if r := j.shown; r.Question != "" && r.Conversation == conversation && r.Caller.Name == c.Name && r.Caller.Token == c.Token {
			return j
		}
	}
	return nil
}

func (js *jobs) find(id string) (*job, record) {
	js.mu.Lock()
	defer js.mu.Unlock()
	if j := js.open[id]; j != nil {
		return j, j.shown
	}
	return nil, record{}
}

// Tasks lists the tasks that the caller may see, newest first and without their steps.
func (a *Agent) Tasks(c devices.Caller, limit int) ([]Task, error) {
	open := map[string]record{}
	a.jobs.mu.Lock()
	for id, j := range a.jobs.open {
		open[id] = j.shown
	}
	a.jobs.mu.Unlock()
	all, err := a.archive.all()
	maps.Copy(all, open)
	tasks := []Task{}
	for _, id := range slices.Backward(slices.Sorted(maps.Keys(all))) {
		if r := all[id]; r.isFor(c) && len(tasks) < limit {
			r.Steps = nil
			tasks = append(tasks, r.Task)
		}
	}
	return tasks, err
}

// Task returns one task with its transcript.
func (a *Agent) Task(c devices.Caller, id string) (Task, error) {
	_, r, err := a.lookUp(c, id)
	return r.Task, err
}

// lookUp returns the job too, unless the task has ended.
func (a *Agent) lookUp(c devices.Caller, id string) (*job, record, error) {
	j, r := a.jobs.find(id)
	if j == nil {
		all, err := a.archive.all()
		if err != nil {
			return nil, record{}, err
		}
		r = all[id]
	}
	if r.ID == "" || !r.isFor(c) {
		return nil, record{}, devices.Errorf(devices.ErrNotFound, "there is no task %.40q", id)
	}
	return j, r, nil
}

// Cancel ends a task that runs or waits, withdraws its approvals and drops its plan. What it did stays done.
func (a *Agent) Cancel(ctx context.Context, c devices.Caller, id string) (Result, error) {
	a.jobs.planning.Lock()
	j, r, err := a.lookUp(c, id)
	if err == nil && j == nil && r.Outcome == Planned && !slices.Contains(a.jobs.taken, id) {
		r.Outcome, r.Reply = Declined, grammar.Detect(r.Text).Say("plan_cancelled")
		a.archive.add(r, false)
	}
	a.jobs.planning.Unlock()
	if j == nil {
		return r.Result, err
	}
	j.cancel(errCancelled)
	select {
	case <-j.ended:
		return j.judged, nil
	case <-ctx.Done():
		return Result{}, ctx.Err()
	}
}

// keep files a task that the grammar took, and follows it if it waits for a person.
func (a *Agent) keep(t *task, result Result) {
	j := a.newJob(t, Grammar)
	j.step(stepAsked, t.ask.Text)
	if len(result.Writes) > 0 {
		j.step(stepResult, receiptLines(result.Writes))
	}
	j.step(stepOutcome, string(result.Outcome)+": "+result.Reply)
	j.judged, j.phase, j.progress = result, concluded, nil
	a.jobs.remember(j.record(), t.ask.Conversation)
	if result.Outcome != AwaitingApproval || a.admit(j) != nil {
		a.archive.add(j.record(), false)
		return
	}
	j.ask.Conversation = "" // it is remembered already
	j.publish()
	go j.live(j.save)
}

// Recover takes up the tasks that the last process left. One that waited waits on.
// One that was running is only judged, since nothing may move by itself at a start.
func (a *Agent) Recover() error {
	next, err := load[int](a.opts.Store, nextKey)
	if err != nil {
		return err
	}
	a.archive.next = next[nextKey]
	saved, err := load[checkpoint](a.opts.Store, openPrefix)
	for _, c := range saved {
		j := a.restore(c)
		if a.admit(j) == nil {
			go j.live(j.recover)
		}
	}
	return err
}

// recover finds the writes that were made after the last checkpoint.
func (j *job) recover() {
	if j.judged.Outcome != Running {
		return
	}
	j.cancel(errRestarted)
	recent, _ := j.agent.house.Recent(j.agent.life, j.caller, undoReach) // without them, the checkpoint's writes are still reported
	for _, r := range slices.Backward(recent) {
		if r.Task == j.id && !r.DryRun && !slices.ContainsFunc(j.writes, func(known devices.Receipt) bool { return known.ID == r.ID }) {
			j.writes = append(j.writes, r)
		}
	}
}

func (a *Agent) startModel(ctx context.Context, t *task) (Result, error) {
	t.caller.Role, t.caller.Language = devices.Agent, grammar.Detect(t.ask.Text).Code
	j := a.newJob(t, Model)
	if j.llm == nil || a.dayIsSpent(j.llm) {
		j.step(stepAsked, t.ask.Text)
		j.judged = t.result(Declined, grammar.Detect(t.ask.Text).Say("model_spent"))
		j.step(stepOutcome, string(Declined)+": "+j.judged.Reply)
		a.archive.add(j.record(), false)
		return j.judged, nil
	}
	j.Budget, j.Earlier = j.llm.Budget.withDefaults().within(t.ask.Budget), a.jobs.recall(t.caller, t.ask.Conversation).lines
	house := a.house.Devices(t.caller)
	outline := a.indexed(house).Outline(cmp.Or(t.ask.Instruction, t.ask.Text), t.ask.Area, t.recalled, byID(house))
	j.OnlyReads = grammar.IsQuestion(t.ask.Text) || (outline.Asks && strings.HasSuffix(t.ask.Text, "?"))
	j.Orders = outline.Orders
	if err := a.admit(j); err != nil {
		return Result{}, err
	}
	j.step(stepAsked, t.ask.Text)
	if j.llm.Style == StylePlan {
		return j.attend(ctx, func() { j.askOnce(outline) }), nil
	}
	return j.attend(ctx, j.loop), nil
}

// admit registers a job, whose live must then be called.
func (a *Agent) admit(j *job) error {
	a.jobs.mu.Lock()
	defer a.jobs.mu.Unlock()
	running := 0
	for _, other := range a.jobs.open {
		if other.shown.Outcome == Running {
			running++
		}
	}
	switch {
	case a.life.Err() != nil:
		return devices.Errorf(devices.ErrBusy, "the gateway is shutting down")
	case len(a.jobs.open) >= maxOpen || (running >= maxRunning && j.judged.Outcome == ""):
		return devices.Errorf(devices.ErrBusy, "too many tasks are under way; try again shortly, or cancel one")
	case a.jobs.open == nil:
		a.jobs.open = map[string]*job{}
	}
	j.ctx, j.cancel = context.WithCancelCause(a.life)
	if j.judged.Outcome == "" {
		j.judged = j.result(Running, "")
	}
	j.halted = a.house.Halted()
	a.jobs.open[j.id], j.shown = j, j.record()
	a.working.Add(1)
	return nil
}
