package agent

import (
	"context"

	"readback/agent/internal/grammar"
	"readback/agent/internal/query"
	"readback/devices"
	"readback/internal/parallel"
)

// task is one sentence's work, whichever engine does it.
type task struct {
	id     string
	caller devices.Caller
	ask    Ask
	// writes and readings are in the order in which they were made.
	writes   []devices.Receipt
	readings []devices.Status
	// excused are devices whose silence does not spoil the task: often unpowered, and switched off in a group.
	excused map[string]bool
	// goesOn is true if a routine, a delay or a tool has more to do, and incomplete if a part was left out.
	// Neither shows in the writes, by which a task is judged again after an approval.
	goesOn, incomplete bool
	// modelAsks is true while a model waits for an answer in the conversation, and replanned once the task has cancelled, skipped or held.
	modelAsks, replanned bool
	// answer is that of a yes-or-no question.
	answer Answer
	// recalled is what the conversation had established before this sentence.
	recalled grammar.Memory
	// lookedUp are the receipts that get_write fetched, which need not be the task's own.
	lookedUp []devices.Receipt
	// details are what its tools found besides, and deed is the last tool's work in a person's words.
	details Details
	deed    string
	// run is the routine's run that the last tool began, ended or looked up.
	run *RoutineRun
}

// conclude takes in one question's answer. Several questions have one only if they agree.
func (t *task) conclude(answer query.Answer) {
	if t.answer != "" && t.answer != Answer(answer) {
		answer = query.Unknown
	}
	t.answer = Answer(answer)
}

func (t *task) excuse(id string) {
	if t.excused == nil {
		t.excused = map[string]bool{}
	}
	t.excused[id] = true
}

// write makes the requests in parallel, and adds their receipts to the task.
func (a *Agent) write(ctx context.Context, t *task, requests []devices.Request) []devices.Receipt {
	receipts := parallel.Map(requests, func(req devices.Request) devices.Receipt {
		receipt, err := a.house.Write(ctx, t.caller, req)
		if err != nil {
			return a.denial(t, req, "", err.Error())
		}
		return receipt
	})
	t.writes = append(t.writes, receipts...)
	return receipts
}

// denial is the receipt of a write that got none from the engine.
func (a *Agent) denial(t *task, req devices.Request, rule, reason string) devices.Receipt {
	now, _ := a.house.Now()
	return devices.Receipt{
		Device: req.Device, Set: req.Set, Action: req.Action, Portions: req.Portions, For: req.For, By: t.caller.Name, Task: t.id,
		Outcome: devices.Denied, Rule: rule, Reason: reason, Observed: devices.State{}, Evidence: devices.Assumed, Time: now,
	}
}

// read asks the devices in parallel, and adds what they say to the task.
func (a *Agent) read(ctx context.Context, t *task, ids []string) []devices.Status {
	statuses := a.readAll(ctx, t.caller, ids)
	t.readings = append(t.readings, statuses...)
	return statuses
}

func (a *Agent) readAll(ctx context.Context, c devices.Caller, ids []string) []devices.Status {
	return parallel.Map(ids, func(id string) devices.Status {
		status, err := a.house.Read(ctx, c, id)
		if err != nil {
			return devices.Status{Device: devices.Device{ID: id, Name: id}, Problem: err.Error()}
		}
		return status
	})
}

func byID(statuses []devices.Status) map[string]devices.Status {
	index := make(map[string]devices.Status, len(statuses))
	for _, s := range statuses {
		index[s.ID] = s
	}
	return index
}

func idsOf(statuses []devices.Status) []string {
	ids := make([]string, len(statuses))
	for i, s := range statuses {
		ids[i] = s.ID
	}
	return ids
}
