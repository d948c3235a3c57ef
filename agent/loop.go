package agent

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"readback/agent/internal/chat"
	"readback/devices"
	"readback/internal/plaintext"
)

const (
	// lastTurnTime is what a model gets to conclude once the task's time is up.
	lastTurnTime = 30 * time.Second
	// checkEvery is how many turns pass before a model is asked to check its progress.
	checkEvery = 6
)

// modelError is the lack of a usable reply.
type modelError struct{ error }

var errInterrupted = errors.New("a safety event came")

// loop lets the model work until it concludes, must wait for a person, or is stopped.
// However it returns, the task then passes the finish gate.
func (j *job) loop() {
	alarm, stop := j.watchSafety()
	defer stop()
	for began, before := time.Now(), j.usage.Time; j.ctx.Err() == nil && j.phase != concluded && !j.paused(); {
		turn, news := alarm.next(j.ctx)
		last := j.beginTurn(news)
		reply, err := j.think(turn, last)
		switch {
		case turn.Err() != nil: // the next turn, if there is one, hears why
		case err != nil && !last && time.Since(began) >= (j.Budget.Time-before).Std():
		case err != nil:
			j.cancel(modelError{err})
		case len(reply.Calls) == 0:
			j.stopsTalking(turn, reply, last)
		default:
			j.runCalls(turn, reply.Calls, last)
		}
		j.usage.Time = before + devices.Duration(time.Since(began))
		if last && j.phase != concluded {
			j.cancel(errors.New(j.Limit))
		}
	}
}

// beginTurn tells the model what has happened meanwhile, and whether this turn is its last.
func (j *job) beginTurn(news []string) (last bool) {
	if j.llm = j.agent.llm(); j.llm == nil {
		j.cancel(errors.New("no model is configured any more"))
		return false
	}
	if !j.agent.house.Authorized(j.caller) {
		j.cancel(errRevoked)
	}
	if len(news) > 0 {
		j.Events = append(j.Events, news...)
		j.step(stepSafety, strings.Join(news, "\n"))
		j.awaitStops(j.ctx)
		fresh := j.agent.readAll(j.ctx, j.caller, j.touched())
		j.tell("Safety stepped in: " + strings.Join(news, " ") + " Do not restart what it stopped. " +
			"Go on only if that is still right; otherwise finish and say why. Fresh readings:\n" + readingLines(fresh))
	}
	switch spent := j.Budget.spent(j.usage); {
	case j.Limit != "":
	case spent != "":
		j.Limit = spent
	case j.agent.dayIsSpent(j.llm):
		j.Limit = "the money for today is spent"
	case j.usage.Turns > 0 && j.usage.Turns%checkEvery == 0:
		j.note("Check your progress: what did the person ask, what is verified, what is left? If nothing useful is left, call finish.")
	}
	if j.Limit != "" {
		j.note("The task must end now: " + j.Limit + ". Call finish with what is true, and say what is left undone.")
	}
	j.usage.Turns++
	return j.Limit != ""
}

// think gets the model's next message, and adds it to the history.
func (j *job) think(ctx context.Context, last bool) (chat.Reply, error) {
	if ctx.Err() != nil {
		return chat.Reply{}, ctx.Err()
	}
	limit := (j.Budget.Time - j.usage.Time).Std()
	if last {
		limit = max(limit, lastTurnTime)
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	j.step(stepThinking, "asking "+j.llm.Model)
	messages, tools := j.assemble(last)
	reply, err := j.complete(ctx, j.llm.Endpoint, messages, tools)
	if errors.Is(err, chat.ErrTooLong) {
		j.Window = chat.Tokens(messages, tools) * 2 / 3
		messages, tools = j.assemble(last)
		reply, err = j.complete(ctx, j.llm.Endpoint, messages, tools)
	}
	if err != nil {
		return reply, err
	}
	if reply.Content = plaintext.Shorten(reply.Content, maxStepText); reply.Content != "" {
		j.step(stepModel, reply.Content)
	}
	j.History = append(j.History, reply.Message)
	return reply, nil
}

// stopsTalking takes a reply without a call as the model's wish to finish.
func (j *job) stopsTalking(ctx context.Context, reply chat.Reply, last bool) {
	j.Words = reply.Content
	idle := len(j.writes)+len(j.readings)+len(j.Deeds)+len(j.Records) == 0
	switch {
	case (idle || reply.CutOff) && !last && j.Repeats.Talks == 0:
		j.Repeats.Talks++
		j.note("You called no tool, so nothing was changed or read. Words do nothing. Call a tool now, or finish if there is nothing to do.")
	case reply.CutOff:
		j.cancel(errors.New("the model's reply was cut off at max_tokens"))
	default:
		if objection := j.tryToFinish(ctx, last); objection != "" {
			j.tell(objection)
		}
	}
}

// runCalls runs a reply's calls in order. Each gets a result, also one that is not run.
func (j *job) runCalls(ctx context.Context, calls []chat.Call, last bool) {
	var remarks []string
	for _, call := range calls {
		text := "Not run, since the task was paused, interrupted or ended first."
		if ctx.Err() == nil && j.phase == working {
			var err error
			if text, err = j.call(ctx, call, last); err != nil {
				text = "Error: " + err.Error()
			}
			remarks = append(remarks, j.watchRepeats(call, text, err))
		}
		j.History = append(j.History, chat.Message{Role: chat.Result, CallID: call.ID, Content: text})
	}
	if i := slices.IndexFunc(remarks, func(remark string) bool { return remark != "" }); i >= 0 {
		j.note(remarks[i])
	}
	j.save()
}

// tell adds the gateway's word to the last message, since some models take no user's message after a tool's.
func (j *job) tell(text string) {
	text = "[gateway] " + text
	if n := len(j.History) - 1; n >= 0 && j.History[n].Role != chat.Assistant {
		j.History[n].Content += "\n" + text
		return
	}
	j.History = append(j.History, chat.Message{Role: chat.User, Content: text})
}

// note is tell, for the transcript too.
func (j *job) note(text string) {
	j.step(stepNote, text)
	j.tell(text)
}

// alarm collects safety events, and ends the turn in which one comes.
type alarm struct {
	mu        sync.Mutex
	news      []string
	interrupt context.CancelCauseFunc
}

func (j *job) watchSafety() (*alarm, context.CancelFunc) {
	const maxNews = 8
	a := &alarm{interrupt: func(error) {}}
	ctx, stop := context.WithCancel(j.ctx)
	j.agent.house.WatchSafety(ctx, j.caller, func(news string) {
		a.mu.Lock()
		defer a.mu.Unlock()
		if len(a.news) < maxNews {
			a.news = append(a.news, plaintext.Shorten(news, 200))
		}
		a.interrupt(errInterrupted)
	})
	return a, stop
}

// next begins a turn, and returns what came since the last one began.
func (a *alarm) next(ctx context.Context) (turn context.Context, news []string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.interrupt(nil)
	turn, a.interrupt = context.WithCancelCause(ctx)
	news, a.news = a.news, nil
	return turn, news
}
