package main

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"readback/agent"
	"readback/devices"
	"readback/internal/client"
)

const (
	// cancelWait is how long a cancelled task may take to say what it had done.
	cancelWait  = 30 * time.Second
	followEvery = 250 * time.Millisecond
	maxEvent    = 64 << 20
)

// askLive shows a task's progress at a terminal. If ctx ends, it cancels the task and still returns its result.
func (a *app) askLive(ctx context.Context, c *client.Client, ask agent.Ask) (result agent.Result, err error) {
	body, err := json.Marshal(ask)
	if err != nil {
		return result, err
	}
	stream, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	defer hangUp()
	taskID := make(chan string, 1)
	defer context.AfterFunc(ctx, func() {
		defer time.AfterFunc(cancelWait, hangUp).Stop()
		select {
		case id := <-taskID:
			_, _ = steerTask(stream, c, id, "cancel") // if this fails, hanging up cancels it too
			<-stream.Done()
		case <-stream.Done():
		}
	})()
	streaming := *c
	streaming.Header = http.Header{"Accept": {"text/event-stream"}}
	resp, err := streaming.Open(stream, http.MethodPost, "/v1/ask", body)
	if err != nil {
		return result, err
	}
	defer func() { _ = resp.Body.Close() }()
	if resp.StatusCode != http.StatusOK {
		return result, client.Refusal(resp)
	}
	lines := bufio.NewScanner(resp.Body)
	lines.Buffer(nil, maxEvent)
	for event, thinks := "", false; lines.Scan(); {
		var step agent.Step
		switch field, value, _ := strings.Cut(lines.Text(), ": "); {
		case field == "event":
			event = value
		case field == "data" && event == "result":
			return result, json.Unmarshal([]byte(value), &result)
		case field == "data" && json.Unmarshal([]byte(value), &step) == nil:
			select {
			case taskID <- step.Task:
			default:
			}
			if thinks = thinks || step.Kind == "thinking"; thinks { // the grammar is too quick to need progress
				a.printStep(step)
			}
		}
	}
	return result, errors.Join(errors.New("the gateway hung up before the task ended; see what it did with: gateway tasks"), lines.Err())
}

func (a *app) printStep(step agent.Step) {
	if isTerminal(a.errOut) && !slices.Contains([]string{"asked", "model", "outcome"}, step.Kind) {
		_, _ = fmt.Fprintln(a.errOut, plainLines("  · "+strings.ReplaceAll(step.Text, "\n", "\n    ")))
	}
}

// dialogue is "gateway ask" without a sentence.
type dialogue struct {
	*app
	gateway *client.Client
	lines   <-chan string
}

func (a *app) talk(ctx context.Context, c *client.Client, ask agent.Ask) error {
	// Ctrl-C ends one task here, so the command's own context, which it ends for good, will not do.
	ctx, stop := signal.NotifyContext(context.WithoutCancel(ctx), syscall.SIGTERM)
	defer stop()
	lines := make(chan string)
	var readErr error
	go func() {
		defer close(lines)
		in := bufio.NewScanner(a.in)
		for in.Scan() {
			select {
			case lines <- in.Text():
			case <-ctx.Done():
				return
			}
		}
		readErr = in.Err()
	}()
	d := dialogue{a, c, lines}
	ask.Conversation = cmp.Or(ask.Conversation, rand.Text())
	for {
		turn, end := signal.NotifyContext(ctx, os.Interrupt)
		text, ok := d.prompt(turn, "> ")
		interrupted := turn.Err() != nil
		var err error
		if ask.Text = text; text != "" {
			err = a.explainRefusal(c, d.take(turn, ask))
		}
		end()
		switch {
		case interrupted:
			return nil
		case !ok:
			return readErr
		case codeOf(err) == exitError && !isTerminal(a.in):
			return err
		case err != nil:
			a.printError(err)
		}
	}
}

func (d dialogue) prompt(ctx context.Context, prompt string) (line string, ok bool) {
	if isTerminal(d.in) {
		_, _ = io.WriteString(d.errOut, plainLines(prompt))
	}
	select {
	case line, ok = <-d.lines:
	case <-ctx.Done():
	}
	return strings.TrimSpace(line), ok
}

// take sees one sentence through. Only someone at a terminal is asked to approve: a pipe's next line is no consent.
func (d dialogue) take(ctx context.Context, ask agent.Ask) error {
	result, err := d.askLive(ctx, d.gateway, ask)
	if err == nil && result.Outcome == agent.AwaitingApproval && isTerminal(d.in) && !d.json {
		if result, err = d.approve(ctx, result.ID); ctx.Err() != nil {
			result, err = steerTask(context.WithoutCancel(ctx), d.gateway, result.ID, "cancel")
		}
	}
	if result.Conversation = ""; err == nil { // the next line is the answer
		err = d.showResult(result, nil)
	}
	if isExitCode(err) {
		return nil
	}
	return err
}

// approve puts a task's waiting writes to the person, and follows the task until it ends or asks a question.
func (d dialogue) approve(ctx context.Context, id string) (agent.Result, error) {
	decided := map[string]bool{}
	for shown := -1; ; {
		task, err := client.Get[agent.Task](ctx, d.gateway, "/v1/tasks/"+segment(id))
		if err != nil {
			return agent.Result{ID: id}, err
		}
		for ; shown >= 0 && shown < len(task.Steps); shown++ {
			d.printStep(task.Steps[shown])
		}
		if shown = len(task.Steps); task.Outcome != agent.Running && task.Outcome != agent.AwaitingApproval {
			return task.Result, nil
		}
		for _, r := range task.Writes {
			if r.Outcome != devices.AwaitingApproval || decided[r.ID] {
				continue
			}
			answer, _ := d.prompt(ctx, fmt.Sprintf("Set %s: %s? [y/N] ", r.Device, r.Request()))
			decided[r.ID] = true
			_, err := client.Post[devices.Receipt](ctx, d.gateway, "/v1/approvals/"+segment(r.ID), struct {
				Approve bool `json:"approve"`
			}{slices.Contains([]string{"y", "yes"}, strings.ToLower(answer))})
			if err != nil && codeOf(err) != exitInvalid { // somebody else may have decided it
				return task.Result, err
			}
		}
		select {
		case <-time.After(followEvery):
		case <-ctx.Done():
			return task.Result, ctx.Err()
		}
	}
}
