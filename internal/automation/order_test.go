package automation_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"readback/agent"
	"readback/devices"
	. "readback/internal/lab/rig/rigtest"
	"readback/internal/store/tokens"
)

// script is a model that makes the same calls in each task, and then finishes.
type script struct {
	calls      []string
	down, hang atomic.Bool

	mu sync.Mutex
	// wakes has each task's first request, and results what the tools answered.
	wakes, results []string
}

func (s *script) RoundTrip(req *http.Request) (*http.Response, error) {
	var body struct {
		Messages []struct{ Role, Content string }
	}
	if err := json.NewDecoder(req.Body).Decode(&body); err != nil || s.down.Load() {
		return nil, errors.Join(err, errors.New("connection refused"))
	}
	turn, last := 0, body.Messages[len(body.Messages)-1].Content
	for _, message := range body.Messages {
		if message.Role == "assistant" {
			turn++
		}
	}
	s.mu.Lock()
	if turn == 0 {
		s.wakes = append(s.wakes, last)
	} else {
		s.results = append(s.results, last)
	}
	s.mu.Unlock()
	if s.hang.Load() {
		<-req.Context().Done()
		return nil, req.Context().Err()
	}
	call := `finish {"claims":[]}`
	if turn < len(s.calls) {
		call = s.calls[turn]
	}
	name, arguments, _ := strings.Cut(call, " ")
	reply := fmt.Sprintf(`{"choices":[{"finish_reason":"tool_calls","message":{"role":"assistant","tool_calls":[
		{"id":"c%d","type":"function","function":{"name":%q,"arguments":%q}}]}}],"usage":{"prompt_tokens":100,"completion_tokens":10}}`, turn, name, arguments)
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(strings.NewReader(reply))}, nil
}

// woke checks the number of wake-ups, and what the last was told.
func (s *script) woke(t *testing.T, want int, phrases ...string) {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.wakes) != want {
		t.Fatalf("the model woke %d times, want %d: %q", len(s.wakes), want, s.wakes)
	}
	if want > 0 {
		contains(t, s.wakes[want-1], phrases...)
	}
}

func watching(fields string) string {
	return small + "orders: [{id: watch, instruction: Keep an eye on it., token: watchman, " + fields + "}]\n"
}

func withModel(t *testing.T, house string, token tokens.Token, calls []string, test func(*testing.T, *House, *script)) {
	t.Helper()
	RunStopped(t, house, func(t *testing.T, h *House) {
		model := &script{calls: calls}
		h.Options.ModelTransport = model
		h.Up()
		token.Name = "watchman"
		_, _, err := h.Hub.Tokens.Create(ctx, Owner, token)
		h.Must(err)
		test(t, h, model)
	})
}

func burst(h *House, events int) {
	for range events {
		h.Body("door").Press(devices.State{devices.Measured: devices.Bool(!h.Body("door").Truth()[devices.Measured].Bool())})
		h.Pass(55 * time.Millisecond)
	}
}

func TestAThousandEventsWakeTheModelOnceAndNoneIsLost(t *testing.T) {
	read := []string{`read_files {"path":"history/events.txt","search":"door","from_line":1000}`}
	withModel(t, watching("triggers: [{change: door}]"), tokens.Token{}, read, func(t *testing.T, h *House, model *script) {
		h.Pass(15 * time.Minute)
		model.woke(t, 0)
		burst(h, 1000)
		h.Pass(15 * time.Minute)
		if n := len(h.Events("door")); n != 1000 {
			t.Fatalf("the burst made %d events", n)
		}
		model.woke(t, 1, "Keep an eye on it.", "door changed: 1000×, seq 1-1000")
		contains(t, model.results[0], "seq 1 door value: false -> true")
		h.Crash()
		h.Pass(15 * time.Minute)
		model.woke(t, 1)
	})
}

func TestAnOrderMissesNoEventAcrossARestart(t *testing.T) {
	for _, c := range []struct{ trigger, want string }{
		{"{change: door}", "door changed: 10×, seq 1-10"},
		{"{when: {device: door, is: {value: true}}}", "door is value=true: 5×, seq 1-9"},
	} {
		withModel(t, watching("triggers: ["+c.trigger+"]"), tokens.Token{}, nil, func(t *testing.T, h *House, model *script) {
			burst(h, 4)
			h.Crash()
			burst(h, 5)
			h.Must(h.Stop())
			burst(h, 1)
			h.Up()
			h.Pass(time.Minute)
			model.woke(t, 1, c.want)
		})
	}
}

func TestAWakeUpThatACrashCutOffIsRepeatedAndMayStartNothing(t *testing.T) {
	feed := []string{`dispense {"device":"feeder","portions":1}`}
	withModel(t, watching("triggers: [{change: door}]"), tokens.Token{Mode: devices.ModeUnattended}, feed, func(t *testing.T, h *House, model *script) {
		burst(h, 1)
		h.Pass(time.Minute)
		h.Truly("feeder dispensed=1")

		model.hang.Store(true)
		burst(h, 2)
		h.Pass(5 * time.Second)
		burst(h, 1)
		model.hang.Store(false)
		h.Crash()
		h.Pass(time.Minute)
		model.woke(t, 3, "door changed: 3×")
		h.Truly("feeder dispensed=1")
		if len(h.Hub.Engine.Approvals(Owner)) != 1 {
			t.Fatal("the dose does not wait for a person")
		}
	})
}

func TestAnOrdersOwnWritesDoNotWakeIt(t *testing.T) {
	house := watching("triggers: [{change: [door, lamp, fan]}]") + "routines: [{id: air, steps: [{device: fan, set: {on: true}}]}]"
	calls := []string{`set_light {"device":"lamp","on":true,"for":"1m"}`, `run_routine {"id":"air"}`}
	withModel(t, house, tokens.Token{}, calls, func(t *testing.T, h *House, model *script) {
		burst(h, 1)
		h.Pass(10 * time.Minute)
		started(h, "lamp", 1)
		h.Truly("lamp on=false")
		h.Truly("fan on=true")
		model.woke(t, 1)
		told(h, 0, "")
		h.Crash()
		h.Pass(time.Minute)
		model.woke(t, 1)
		h.Write("fan on=false", devices.Verified)
		h.Pass(10 * time.Second)
		model.woke(t, 2, "fan changed: 1×")
	})
}

func TestAnOrderAndARoutineInACircleAreStopped(t *testing.T) {
	house := watching("triggers: [{when: {device: lamp, is: {on: false}}}]") +
		"routines: [{id: dark, triggers: [{when: {device: lamp, is: {on: true}}}], steps: [{wait: 1m}, {device: lamp, set: {on: false}}]}]"
	withModel(t, house, tokens.Token{}, []string{`set_light {"device":"lamp","on":true}`}, func(t *testing.T, h *House, model *script) {
		press(h, "lamp on=true")
		h.Pass(20 * time.Minute)
		model.woke(t, 1)
		told(h, 1, "dark, then watch, then dark")
	})
}

func TestAnOrderKeepsToItsBudgetAndKeepsItsEvents(t *testing.T) {
	house := watching("triggers: [{change: door}], budget: {wakes: 1/1h, turns: 1}")
	reads := []string{`read_device {"device":"door"}`, `read_device {"device":"lamp"}`, `read_device {"device":"fan"}`, `read_device {"device":"leak"}`}
	withModel(t, house, tokens.Token{}, reads, func(t *testing.T, h *House, model *script) {
		for range 4 {
			burst(h, 1)
			h.Pass(5 * time.Minute)
		}
		if model.woke(t, 1); len(model.results) != 1 {
			t.Fatalf("it took %d more turns, and may take only the last one to conclude", len(model.results))
		}
		told(h, 1, "has used its 1/1h wake-ups")
		h.Crash()
		h.Clock.Jump(2 * time.Hour)
		h.Pass(35 * time.Minute)
		model.woke(t, 1)
		h.Pass(6 * time.Minute)
		model.woke(t, 2, "door changed: 3×")
	})
}

func TestEventsWaitForAModelThatIsDown(t *testing.T) {
	withModel(t, watching("triggers: [{change: door}], budget: {wakes: 1/24h}"), tokens.Token{}, nil, func(t *testing.T, h *House, model *script) {
		model.down.Store(true)
		burst(h, 2)
		h.Pass(10 * time.Minute)
		burst(h, 1)
		told(h, 1, "cannot be carried out")
		model.down.Store(false)
		h.Pass(15 * time.Minute)
		model.woke(t, 1, "door changed: 3×")
	})
}

func TestAnOrderHasOnlyItsTokensRights(t *testing.T) {
	open := []string{`set_valve {"device":"valve","open":true}`}
	for _, c := range []struct {
		mode   string
		token  tokens.Token
		wakes  int
		notice string
	}{
		{"unattended", tokens.Token{}, 0, "needs a token that grants it"},
		{"auto", tokens.Token{Holder: devices.Person}, 0, "an order needs an agent's"},
		{"auto", tokens.Token{Rights: devices.Rights{Areas: []string{"Garden"}}}, 0, "does not see every device"},
		{"unattended", tokens.Token{Mode: devices.ModeUnattended, Rights: devices.Rights{Risk: devices.Reversible}}, 1, "ended as failed"},
		{"plan", tokens.Token{Mode: devices.ModeUnattended}, 1, "ended as planned"},
	} {
		withModel(t, watching("triggers: [{change: door}], mode: "+c.mode), c.token, open, func(t *testing.T, h *House, model *script) {
			burst(h, 1)
			h.Pass(5 * time.Minute)
			model.woke(t, c.wakes)
			told(h, 1, c.notice)
			started(h, "valve", 0)
		})
	}
}

func TestTheGarageWatch(t *testing.T) {
	calls := []string{`read_device {"device":"garage_motion"}`, `notify {"message":"The garage is open and nobody is there."}`}
	withModel(t, cottage(t), tokens.Token{Rights: devices.Rights{Risk: devices.Reversible}}, calls, func(t *testing.T, h *House, model *script) {
		h.Write("garage position=100", devices.Verified)
		h.Pass(9 * time.Minute)
		model.woke(t, 0)
		h.Pass(12 * time.Minute)
		model.woke(t, 1, "Check whether anyone is there", "garage is above 0 for 10m: 1×")
		told(h, 1, "nobody is there")
	})
}

func TestAModelsTaskIsNotDoneIfItsRoutineIsNot(t *testing.T) {
	house := small + `routines:
  - {id: slow, steps: [{device: lamp, set: {on: true}}, {wait: 1m}]}
  - {id: vain, steps: [{device: lamp, set: {on: true}}, {until: {device: door, is: {value: true}}, timeout: 1s}]}`
	for call, want := range map[string]agent.Outcome{
		`run_routine {"id":"slow"}`:                                   agent.Scheduled,
		`run_routine {"id":"vain"}`:                                   agent.Partial,
		`set_later {"device":"fan","set":{"on":false},"after":"20m"}`: agent.Scheduled,
	} {
		withModel(t, house, tokens.Token{}, []string{call}, func(t *testing.T, h *House, _ *script) {
			result, err := h.Hub.Agent.Ask(ctx, Owner, agent.Ask{Text: "do it", Engine: agent.Model})
			if err != nil || result.Outcome != want {
				t.Errorf("%s: %s (%s), %v; want %s", call, result.Outcome, result.Reply, err, want)
			}
		})
	}
}

func TestSentencesRunRoutinesPutWritesOffAndTakeNotes(t *testing.T) {
	Run(t, cottage(t), func(t *testing.T, h *House) {
		say := func(text string, want agent.Outcome) {
			t.Helper()
			if result, err := h.Hub.Agent.Ask(ctx, Owner, agent.Ask{Text: text}); err != nil || result.Outcome != want {
				t.Fatalf("%s: %+v, %v", text, result, err)
			}
		}
		for _, sentence := range []string{"turn the fan off in 20 minutes", "二十分钟后关风扇"} {
			h.Write("fan on=true", devices.Verified)
			say(sentence, agent.Scheduled)
			downFor(h, time.Minute)
			h.Pass(18*time.Minute + 55*time.Second)
			h.Truly("fan on=true")
			h.Pass(10 * time.Second)
			h.Truly("fan on=false")
		}
		for _, sentence := range []string{"good night", "晚安"} {
			h.Write("porch_light on=true", devices.Verified)
			say(sentence, agent.Done)
			h.Truly("porch_light on=false")
		}
		say("water the zones in turn", agent.Scheduled)
		h.Truly("zone_lawn open=true")
		say("Remember that the roses are by the shed", agent.Answered)
		contains(t, h.Hub.Files(ctx, Owner)["notes.md"], "(owner): the roses are by the shed")
	})
}
