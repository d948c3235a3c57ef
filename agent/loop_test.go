package agent_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"readback/agent"
	"readback/devices"
	"readback/internal/lab/rig/rigtest"
	"readback/simulators"
)

func TestAModelsWriteIsDoneAndItsWordsStayOutOfTheReply(t *testing.T) {
	withModel(t, "", func(t *testing.T, s *script) {
		result := s.ask("some light", agent.Done, lampOn, says("Let there be light"))
		s.Truly("lamp on=true")
		s.told("verified: lamp on=true", "The sun is down", "Saturday 2000-01-01")
		lacks(t, result.Reply, "Let there")
		contains(t, result.Comment, "Let there be light")
		contains(t, s.transcript(result.ID), "asked: some light", "call: set_light", "model: Let there", "outcome: done")
	})
}

func TestNoModelGetsAFalseDone(t *testing.T) {
	for name, c := range map[string]struct {
		fault simulators.Fault
		moves []move
		want  agent.Outcome
		lamp  bool
		reply string
	}{
		"no call":                {"", []move{says("All shutters are open.")}, agent.Declined, false, "Nothing changed"},
		"only reads":             {"", []move{calls(`read_device {"device":"lamp"}`), says("It is on now.")}, agent.Declined, false, "Nothing changed"},
		"empty":                  {"", []move{says("")}, agent.Declined, false, "Nothing changed"},
		"claims without calling": {"", []move{finishes("lamp on=true")}, agent.Failed, false, "do not bear out"},
		"takes its claim back":   {"", []move{lampOn, finishes("lamp on=true", "porch on=true"), finishes("lamp on=true")}, agent.Partial, true, "do not bear out"},
		"claims the opposite":    {"", []move{lampOff, finishes("lamp on=true")}, agent.Partial, false, "do not bear out"},
		"lies of a stuck lamp":   {simulators.Stuck, []move{lampOn, finishes("lamp on=true")}, agent.Failed, false, ""},
		"talks of a deaf lamp":   {simulators.Deaf, []move{lampOn, says("Done!")}, agent.Failed, false, ""},
		"a mute lamp":            {simulators.Mute, []move{lampOn, finishes("lamp on=true")}, agent.Failed, true, ""},
		"one of two":             {simulators.Stuck, []move{lampOn, porchOn, finishes()}, agent.Partial, false, ""},
		"invents a device":       {"", []move{calls(`set_light {"device":"ballroom","on":true}`), says("Done")}, agent.Declined, false, "Nothing changed"},
		"invents a second":       {"", []move{calls(`set_light {"device":"ballroom","on":true}`, `set_light {"device":"lamp","on":true}`), finishes()}, agent.Partial, true, "does not take"},
		"claims an invented one": {"", []move{lampOn, finishes("ballroom on=true")}, agent.Partial, true, "does not exist"},
		"claims no property":     {"", []move{lampOn, finishes("lamp locked=false")}, agent.Partial, true, "do not bear out"},
		"invents a tool":         {"", []move{calls(`open_all {}`)}, agent.Failed, false, "repeats"},
		"broken JSON":            {"", []move{calls(`set_light {"device":"lamp","on":tr`)}, agent.Failed, false, "repeats"},
		"a misspelt argument":    {"", []move{calls(`set_light {"device":"lamp","on":true,"four":"1m"}`), finishes()}, agent.Declined, false, "Nothing changed"},
		"only notifies":          {"", []move{calls(`notify {"message":"the lamp is on"}`), finishes()}, agent.Declined, false, "An alert went out"},
		"admits a rest":          {"", []move{lampOn, calls(`finish {"claims":[],"undone":"the rest"}`)}, agent.Partial, true, "could not do all"},
		"loops":                  {"", []move{lampOn}, agent.Partial, true, "repeats the same call"},
		"flips":                  {"", []move{lampOn, lampOff, lampOn, lampOff, lampOn}, agent.Partial, false, "back and forth"},
		"always busy":            {"", []move{answers(429, `{"error":{"message":"slow down"}}`)}, agent.Failed, false, "429: slow down"},
		"drops after a write":    {"", []move{lampOn, drops}, agent.Partial, true, "cannot be reached"},
		"hangs after a write":    {"", []move{lampOn, hangs}, agent.Partial, true, "in time"},
		"an error with 200":      {"", []move{answers(200, `{"error":{"message":"no credit"}}`)}, agent.Failed, false, "no credit"},
		"a web page":             {"", []move{answers(200, `<html>`)}, agent.Failed, false, "no usable reply"},
		"a flood":                {"", []move{says(strings.Repeat("x", 1<<20))}, agent.Failed, false, "1 MiB"},
		"a redirect":             {"", []move{answers(307, "", "Location", "http://elsewhere.invalid/")}, agent.Failed, false, "307"},
	} {
		t.Run(name, func(t *testing.T) {
			withModel(t, "", func(t *testing.T, s *script) {
				if c.fault != "" {
					s.Body("lamp").SetFault(c.fault, true)
				}
				contains(t, s.ask("light things up", c.want, c.moves...).Reply, c.reply)
				s.Truly(fmt.Sprint("lamp on=", c.lamp))
			})
		})
	}
}

func TestAMismatchGoesBackWithTheFacts(t *testing.T) {
	withModel(t, "", func(t *testing.T, s *script) {
		result := s.ask("some light", agent.Done, finishes("lamp on=true"), lampOn, finishes("lamp on=true"))
		s.told("lamp: on=true is false; it reads on=false")
		s.Truly("lamp on=true")
		if result.Usage.Refuted != 1 {
			t.Errorf("%d claims count as refuted, want 1", result.Usage.Refuted)
		}
	})
}

func TestAWriteThatWasUndoneDoesNotCount(t *testing.T) {
	withModel(t, "", func(t *testing.T, s *script) {
		s.ask("some light", agent.Failed, lampOn, after(func() { s.Body("lamp").Press(rigtest.State("on=false")) }, says("Done")))
		s.told("was verified, but it now reads on=false")
	})
}

func TestAQuestionGetsAReadingAndNoWrite(t *testing.T) {
	withModel(t, "", func(t *testing.T, s *script) {
		result := s.ask("Is the lamp on?", agent.Answered, lampOn, finishes("lamp on=true"), finishes("lamp on=false"))
		lacks(t, s.requests()[0], "set_light", "emergency_stop")
		s.Truly("lamp on=false")
		if len(result.Writes) > 0 || len(result.Readings) != 1 || result.Readings[0].State[devices.On].Bool() {
			t.Errorf("want one reading of off and no write: %+v", result)
		}
	})
}

func TestOnlyQuestionsLoseTheirWriteTools(t *testing.T) {
	withModel(t, "", func(t *testing.T, s *script) {
		for text, question := range map[string]bool{
			"is the lamp on": true, "What's the water level?": true, "did I turn off the porch?": true, "Can you tell me if the valve is open?": true,
			"do I have any lights on?": true, "is the lamp set to half?": true, "灯开着吗？": true, "are the doors shut and the lamp off?": true,
			"Can you turn on the lamp?": false, "Is the lamp on? If so, turn it off": false, "how about some light": false, "why don't you dim it": false,
			"check if it is open and close it": false, "do the lights": false, "when it gets dark switch on the porch": false,
			"能把灯打开吗？": false, "灯开着吗，开着就关掉": false, "it is dark in here": false,
			"why did the watering not run this morning?": true, "why did you open the valve": true, "how long does it take to open the shutter": true,
			"any idea who turned the lamp on": true, "uh is the porch off": true, "为什么阀门没有打开": true, "谁把灯打开了": true,
			"is it on? if not, turn it on": false, "see whether the valve is shut and if not close it": false,
		} {
			s.ask(text, agent.Declined, finishes())
			if writes := strings.Contains(s.requests()[0], "set_light"); writes == question {
				t.Errorf("%q: write tools offered: %v", text, writes)
			}
		}
	})
}

func TestAnOrderThatChangedNothingIsNeverAnswered(t *testing.T) {
	withModel(t, "", func(_ *testing.T, s *script) {
		for _, text := range []string{"kill the lamp, ok?", "whack the lamp on so I can see", "lamp on, and tell me", "把灯开一下好吗"} {
			s.ask(text, agent.Declined, calls(`read_device {"device":"lamp"}`), calls(`notify {"message":"done"}`), says("It is done."))
		}
		s.ask("send me a message", agent.Answered, calls(`notify {"message":"hello"}`), finishes())
	})
}

func TestAnAnswerFromTheRecordsComesWithThem(t *testing.T) {
	withModel(t, "", func(t *testing.T, s *script) {
		result := s.ask("why did the watering not run this morning?", agent.Answered, calls(`diagnose {}`), says("Nothing is wrong."))
		if len(result.Records) != 1 || result.Records[0].Tool != "diagnose" || len(s.requests()) != 2 {
			t.Errorf("records %+v after %d requests", result.Records, len(s.requests()))
		}
		lacks(t, result.Reply, "Nothing changed", "Nothing is wrong")
	})
}

func TestErrorsSayWhatToDoNext(t *testing.T) {
	withModel(t, "", func(t *testing.T, s *script) {
		s.ask("some light", agent.Done, calls(
			`set_light {"device":"lamb","on":true}`, `set_light {"device":"valve","on":true}`, `set_valve {"device":"valve","open":true,"for":600}`,
			`set_light {"area":"Attic","on":true}`, `set_light {"device":`,
		), calls(`set_light {"device":"Lamp","devices":[],"area":"","on":"true","for":null}`), finishes())
		s.told("similar ids are lamp", "use set_valve", "with its unit", `Areas: \"Hall\" \"Porch\"`, "not a valid JSON object", `"arguments":"{}"`)
		s.Truly("lamp on=true")
	})
}

func TestBackoffHonoursRetryAfter(t *testing.T) {
	withModel(t, "", func(t *testing.T, s *script) {
		var retried time.Time
		began := time.Now()
		s.ask("some light", agent.Done, answers(429, "busy", "Retry-After", "17"), after(func() { retried = time.Now() }, drops), lampOn, finishes())
		if waited := retried.Sub(began); waited != 17*time.Second {
			t.Errorf("it waited %s", waited)
		}
		result := s.ask("some light", agent.Failed, answers(429, "busy", "Retry-After", "3600"))
		s.turns(1)
		contains(t, result.ModelError, "no time to wait 1h")
		s.ask("some light", agent.Failed, answers(400, `[{"error":{"message":"bad"}}]`))
		s.turns(1)
	})
}

func TestProvidersDifferencesAreCarried(t *testing.T) {
	withModel(t, "temperature: 0, token_field: max_completion_tokens", func(t *testing.T, s *script) {
		s.ask("some light", agent.Done,
			message(`"reasoning_content":"hm","reasoning":"so","tool_calls":[{"extra_content":{"google":{"thought_signature":"sig"}},`+
				`"function":{"name":"set_light","arguments":{"device":"lamp","on":true}}}]`),
			says(`<think>more</think> <tool_call>[{"name":"set_light","arguments":{"device":"porch","on":true}}]</tool_call>`),
			says(`I could call {"name":"set_light","arguments":{"device":"lamp","on":false}}`))
		s.told(`"temperature":0`, `"max_completion_tokens":2048`, `"thought_signature":"sig"`, `"reasoning_content":"hm"`, `"reasoning":"so"`, `"content":""`, `"tool_call_id":"`)
		lacks(t, s.requests()[2], `"max_tokens"`, `"type":""`)
		s.Truly("lamp on=true")
		s.Truly("porch on=true")
	})
}

func TestTheKeyIsSentAndNeverKept(t *testing.T) {
	const key = "sk-secret-0123456789"
	withModel(t, "api_key: "+key, func(t *testing.T, s *script) {
		result := s.ask("some light", agent.Failed, func(w http.ResponseWriter, r *http.Request) error {
			return answers(401, `{"error":{"message":"wrong key: `+r.Header.Get("Authorization")+`"}}`)(w, r)
		})
		contains(t, result.Reply, "wrong key: Bearer [key]")
		s.Pass(time.Second)
		saved, err := s.Hub.Journal.Saved("")
		s.Must(err)
		contains(t, fmt.Sprintf("%s", saved), "wrong key")
		lacks(t, fmt.Sprintf("%s", saved), key)
	})
}

func TestEachBudgetLeavesOneTurnToConclude(t *testing.T) {
	slowly := after(func() { time.Sleep(40 * time.Second) }, lampOn)
	for llm, first := range map[string]move{
		"budget: {turns: 2}": lampOn, "budget: {tokens: 2000}": lampOn, "budget: {time: 50s}": slowly,
		"budget: {money: 0.002}, price: {input: 1, output: 2}": lampOn, "money_per_day: 0.002, price: {input: 1, output: 2}": lampOn,
	} {
		withModel(t, llm, func(t *testing.T, s *script) {
			second := calls(`read_device {"device":"porch"}`)
			if strings.Contains(llm, "time") {
				second = hangs
			}
			result := s.ask("light things up", agent.Partial, first, second, porchOn)
			s.turns(3)
			s.told("The task must end now")
			lacks(t, s.requests()[2], `"name":"list_devices"`)
			contains(t, result.Reply, "ended early")
			s.Truly("lamp on=true")
			s.Truly("porch on=false")
		})
	}
}

func TestAnAskCanOnlyTightenTheBudgetAndNoBudgetHoldsUpAStop(t *testing.T) {
	withModel(t, "budget: {writes: 1}", func(t *testing.T, s *script) {
		s.Write("valve open=true", devices.Verified)
		ask := agent.Ask{Text: "light things up", Engine: agent.Model, Budget: &agent.Budget{Writes: 9}}
		s.askAs(rigtest.Owner, ask, agent.Partial, lampOn, porchOn, calls(`set_valve {"device":"valve","open":false}`))
		s.Truly("porch on=false")
		s.Truly("valve open=false")
		ask.Budget = &agent.Budget{Turns: 1}
		s.askAs(rigtest.Owner, ask, agent.Done, lampOff, finishes("lamp on=false"))
		s.told("budget of 1 turns")
	})
}

func TestTheDaysMoneyOutlastsARestartAndAJumpOfTheClock(t *testing.T) {
	withModel(t, "money_per_day: 0.002, price: {input: 1, output: 2}", func(t *testing.T, s *script) {
		s.ask("some light", agent.Done, lampOn, finishes())
		s.Crash()
		s.ask("some light", agent.Declined, lampOff)
		s.Clock.Jump(48 * time.Hour)
		s.ask("some light", agent.Declined, lampOff)
		s.turns(0)
		s.askAs(rigtest.Owner, agent.Ask{Text: "turn on the porch"}, agent.Done, drops)
		s.Pass(24 * time.Hour)
		s.ask("no light", agent.Done, lampOff, finishes())
	})
}

func TestTheSameErrorEndsATask(t *testing.T) {
	withModel(t, "", func(t *testing.T, s *script) {
		var moves []move
		for i := range 9 {
			moves = append(moves, calls(fmt.Sprintf(`set_light {"device":"ballroom","brightness":%d}`, i)))
		}
		contains(t, s.ask("dance", agent.Failed, moves...).Reply, "same error")
		s.turns(4)
	})
}

func bigHouse(llm string) string {
	var yaml strings.Builder
	yaml.WriteString("llm: {model: scripted, " + llm + "}\ndevices:\n")
	kinds := []string{
		`light, driver: {type: virtual, state: {on: false, brightness: 5, color_temp: 3000, color: "#ffffff"}}`, `switch, driver: {type: virtual, state: {on: false}}`,
		`fan, driver: {type: virtual, state: {on: false, speed: 5}}`, `cover, driver: {type: virtual, state: {position: 0}}`,
		`valve, safety: {max_on: 5m}, driver: {type: virtual, state: {open: false, position: 0}}`, `lock, driver: {type: virtual, state: {locked: true}}`,
		`motor, safety: {max_on: 5m}, driver: {type: virtual, state: {on: false, speed: 5, direction: forward}}`,
		`dispenser, safety: {rate: 4/1h}, driver: {type: virtual, state: {dispensed: 0}}`, `sensor, driver: {type: virtual, state: {value: 1}}`,
	}
	for i := range 299 {
		fmt.Fprintf(&yaml, "  - {id: thing_%d, name: Thing number %d, area: Room %d, kind: %s}\n", i, i, i/10, kinds[i%len(kinds)])
	}
	return yaml.String() + "  - {id: x1, name: Aquarium glow, kind: " + kinds[0] + "}\n"
}

func TestTheFirstTurnStaysSmallInABigHouse(t *testing.T) {
	withModelIn(t, bigHouse(""), func(t *testing.T, s *script) {
		s.ask("make the aquarium shine", agent.Declined, calls(`list_devices {"area":"room 29","kind":"light"}`, `list_devices {}`), finishes())
		first := s.requests()[0]
		if t.Logf("the first request has %d bytes: %s", len(first), first); len(first) > 5800 {
			t.Error("that is more than 2,000 tokens of 2.9 bytes")
		}
		contains(t, first, `x1: light \"Aquarium glow\"`, "more: use list_devices", "set_light")
		s.told("set_lock", "set_motor", "dispense", "thing_297: light", "275 more: narrow the search, or use offset 25")
	})
}

func TestALongTaskIsCompactedAndAskedToCheckItself(t *testing.T) {
	withModelIn(t, bigHouse("context_tokens: 4096"), func(t *testing.T, s *script) {
		moves := []move{calls(`set_light {"device":"x1","on":true}`)}
		for i := range 8 {
			moves = append(moves, calls(fmt.Sprintf(`list_devices {"offset":%d}`, 25*i)))
		}
		s.ask("make the aquarium shine", agent.Done, append(moves, answers(400, `{"error":{"message":"exceeds the available context size"}}`), finishes())...)
		contains(t, s.requests()[6], "Check your progress")
		s.told("Request: make the aquarium shine", "Older turns are left out", "verified: x1 on=true")
		heard := s.requests()
		for i, request := range heard {
			if len(request) > 3072*3 {
				t.Errorf("request %d has %d bytes", i, len(request))
			}
		}
		if n := len(heard); len(heard[n-1]) >= len(heard[n-2]) {
			t.Error("the request did not shrink when the server found it too long")
		}
	})
}

func TestASimulationHasNoModelOfItsOwn(t *testing.T) {
	rigtest.Run(t, `llm: {base_url: "http://model.invalid/v1", model: real}`+modelHouse, func(t *testing.T, h *rigtest.House) {
		if _, err := h.Hub.Agent.Ask(context.Background(), rigtest.Owner, agent.Ask{Text: "hello", Engine: agent.Model}); err == nil {
			t.Error("a simulated house reached for its model")
		}
	})
}
