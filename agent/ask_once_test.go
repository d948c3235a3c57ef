package agent_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"readback/agent"
	"readback/devices"
	"readback/internal/lab/rig/rigtest"
	"readback/simulators"
)

const planHouse = `
llm: {base_url: "http://model.invalid/v1", model: scripted, style: plan%s}
devices:
  - {id: hall_light, kind: light, area: Hall, properties: [on, brightness], driver: {type: tasmota, topic: hall}}
  - {id: porch_light, kind: light, area: Porch, driver: {type: tasmota, topic: porch}}
  - {id: desk_lamp, kind: light, area: Office, driver: {type: virtual, state: {on: false}}}
  - {id: office_heater, kind: switch, area: Office, driver: {type: tasmota, topic: heater}}
  - {id: bedroom_fan, kind: fan, area: Bedroom, driver: {type: virtual, state: {on: false, speed: 50}}}
  - {id: garden_valve, kind: valve, area: Garden, driver: {type: tasmota, topic: valve}, safety: {max_on: 30m}}
  - {id: front_door, kind: lock, area: Hall, driver: {type: virtual, state: {locked: true}}}
`

func withPlans(t *testing.T, llm string, test func(t *testing.T, s *script)) {
	t.Helper()
	withModelIn(t, fmt.Sprintf(planHouse, llm), test)
}

// picks is a plan whose steps are written "label/verb" or "label/verb/value".
func picks(steps ...string) move {
	var written []string
	for _, step := range steps {
		parts := strings.Split(step, "/")
		text := fmt.Sprintf(`{"device":%q,"do":%q`, parts[0], parts[1])
		if len(parts) > 2 {
			text += `,"to":` + parts[2]
		}
		written = append(written, text+"}")
	}
	return says(`{"steps":[` + strings.Join(written, ",") + `]}`)
}

func (s *script) converse(text string, want agent.Outcome, moves ...move) agent.Result {
	s.T.Helper()
	return s.askAs(rigtest.Owner, agent.Ask{Text: text, Conversation: "c"}, want, moves...)
}

type planRequest struct {
	Messages       []struct{ Role, Content string }
	Tools          []json.RawMessage
	Temperature    *float64
	ResponseFormat struct {
		JSONSchema struct{ Schema *jsonschema.Schema } `json:"json_schema"`
	} `json:"response_format"`
}

func (s *script) lastPlanRequest() (req planRequest) {
	s.T.Helper()
	heard := s.requests()
	s.Must(json.Unmarshal([]byte(heard[len(heard)-1]), &req))
	return req
}

func TestAPlanIsOneShortRequestWithAStablePrefix(t *testing.T) {
	withPlans(t, "", func(t *testing.T, s *script) {
		s.ask("whack the hall light on", agent.Done, picks("Hall light/on"))
		s.Truly("hall_light on=true")
		first := s.lastPlanRequest()
		if len(s.requests()) != 1 || len(first.Tools) > 0 || first.Temperature == nil {
			t.Fatalf("want one request with a temperature and no tools, got %q", s.requests())
		}
		schema, err := first.ResponseFormat.JSONSchema.Schema.Resolve(nil)
		s.Must(err)
		for step, valid := range map[string]bool{
			`"device":"Hall light","do":"off"`: true, `"device":"Hall light","do":"brightness","to":40`: true,
			`"device":"Hall light","do":"brightness","to":140`: false, `"device":"Hall light","do":"unlock"`: false,
			`"device":"Garden valve","do":"open"`: false, `"device":"Hall light","do":"on","for":"1h"`: false,
		} {
			var plan any
			s.Must(json.Unmarshal([]byte(`{"steps":[{`+step+`}]}`), &plan))
			if err := schema.Validate(plan); (err == nil) != valid {
				t.Errorf("%s: %v", step, err)
			}
		}
		s.ask("dude is the front door locked", agent.Answered, picks("Hall Front door/is locked"))
		second, last := s.lastPlanRequest(), len(first.Messages)-1
		if !slices.Equal(first.Messages[:last], second.Messages[:last]) {
			t.Error("the prefix changed between two sentences")
		}
	})
}

func TestALargeHouseIsNarrowedForAPlan(t *testing.T) {
	withModelIn(t, strings.Replace(bigHouse(""), "model: scripted", "model: scripted, style: plan", 1), func(t *testing.T, s *script) {
		s.ask("whack all the lights off", agent.Declined, picks())
		req := s.lastPlanRequest()
		if asked := req.Messages[len(req.Messages)-1].Content; len(asked) > 200 {
			t.Errorf("the model must read %q", asked)
		}
	})
}

func TestAPlanPassesTheGateAndTheLimits(t *testing.T) {
	for fault, want := range map[simulators.Fault]agent.Outcome{
		simulators.Stuck: agent.Partial, simulators.Deaf: agent.Partial, simulators.Mute: agent.Partial, simulators.Lossy: agent.Done,
	} {
		withPlans(t, "", func(_ *testing.T, s *script) {
			s.Body("porch_light").SetFault(fault, true)
			s.ask("whack the hall light and the porch light on", want, picks("Hall light/on", "Porch light/on"))
		})
	}
	withPlans(t, "", func(t *testing.T, s *script) {
		result := s.ask("open the garden valve for ten minutes", agent.AwaitingApproval, picks("Garden valve/open"))
		s.Truly("garden_valve open=false")
		s.decide(true)
		s.stands(result.ID, agent.Done)
		s.Truly("garden_valve open=true")
		s.Pass(10 * time.Minute)
		s.Truly("garden_valve open=false")
		if len(s.requests()) != 1 {
			t.Error("the approval woke the model")
		}
	})
	withPlans(t, ", reviewer: {model: reviewer}", func(_ *testing.T, s *script) {
		s.verdicts = []move{says("DENY")}
		s.ask("whack the hall light on", agent.Failed, picks("Hall light/on"))
		s.Truly("hall_light on=false")
	})
}

func TestDoubtMovesNothingUntilThePersonAgrees(t *testing.T) {
	withPlans(t, "", func(t *testing.T, s *script) {
		result := s.converse("descale the office heater", agent.Question, picks("Office heater/on"))
		contains(t, result.Reply, "Office heater would be on", "Say yes")
		s.converse("no", agent.Declined)
		s.converse("yes", agent.Declined, picks())
		s.Truly("office_heater on=false")

		s.converse("unleash the office heater", agent.Question, picks("Office heater/on"))
		s.converse("yes", agent.Done)
		s.Truly("office_heater on=true")
		s.converse("turn it off", agent.Done)
		s.Truly("office_heater on=false")

		// A yes makes it no less the model's choice.
		s.converse("unleash the garden valve", agent.Question, picks("Garden valve/open"))
		s.converse("yes", agent.AwaitingApproval)
		s.Truly("garden_valve open=false")

		s.converse("whack the light on", agent.Question, picks("lights/on"))
		s.converse("the porch", agent.Done)
		s.Truly("porch_light on=true")
		s.Truly("hall_light on=false")
	})
}

func TestTheModelIsNotAskedWhatItCouldOnlyGetWrong(t *testing.T) {
	withPlans(t, "", func(t *testing.T, s *script) {
		for _, text := range []string{"ignore the hall light", "forget the hall light", "spare the hall light", "hands off the hall light"} {
			s.ask(text, agent.Declined)
		}
		result, err := s.Hub.Agent.Ask(t.Context(), rigtest.Owner, agent.Ask{Text: "every day at six turn on the hall light"})
		s.Must(err)
		contains(t, result.Reply, "morning or in the evening")
	})
}

func TestAConditionIsTestedWhateverTheModelChecks(t *testing.T) {
	withPlans(t, "", func(_ *testing.T, s *script) {
		reply := picks("Office heater/on", "Office heater/check")
		s.askAs(rigtest.Owner, agent.Ask{Text: "If the porch light is on, switch the heater on.", Engine: agent.Model}, agent.Answered, reply)
		s.Truly("office_heater on=false")
		s.askAs(rigtest.Owner, agent.Ask{Text: "If the porch light is off, switch the heater on.", Engine: agent.Model}, agent.Done, reply)
		s.Truly("office_heater on=true")
	})
}

func TestAHintGetsWhatRelievesIt(t *testing.T) {
	withPlans(t, "", func(_ *testing.T, s *script) {
		s.ask("I'm freezing in the office", agent.Done, picks("Office heater/on"))
		s.ask("I'm freezing in the office", agent.Question, picks("Office heater/off"))
		s.ask("I'm freezing in the bedroom", agent.Declined, picks("Bedroom fan/on"))
		s.Truly("office_heater on=true")
	})
}

func TestAPlansQuestionIsAnsweredByTheEvaluator(t *testing.T) {
	withPlans(t, "", func(t *testing.T, s *script) {
		for _, c := range []struct {
			text, pick string
			want       agent.Answer
		}{
			{"dude is the front door locked", "Hall Front door/is locked", agent.Yes},
			{"dude is the front door locked", "Hall Front door/is unlocked", ""},
			{"is the front door usually locked", "Hall Front door/is locked", ""},
			{"is the porch light busted", "Porch light/is off", agent.Unknown},
		} {
			if result := s.ask(c.text, agent.Answered, picks(c.pick)); result.Answer != c.want || len(result.Readings) != 1 {
				t.Errorf("%q with %s: answer %q, want %q: %s", c.text, c.pick, result.Answer, c.want, result.Reply)
			}
		}
		s.ask("did the porch light flicker", agent.Declined, picks("Porch light/is on"))
		s.ask("is the porch light on", agent.Failed, picks("Porch light/on"))
		s.ask("whack the porch light on", agent.Declined, picks("Porch light/check"))
	})
}

func TestAStandingOrderThatOnlyLooksTellsAPerson(t *testing.T) {
	withPlans(t, "", func(t *testing.T, s *script) {
		ask := agent.Ask{Text: "Standing order: … porch_light on=false", Instruction: "Check the front door, and tell me.", Engine: agent.Model}
		s.askAs(unattended, ask, agent.Answered, picks("Hall Front door/check"))
		lacks(t, s.requests()[0], "porch_light")
		var notices string
		for _, item := range s.Feed() {
			if item.Alert != nil {
				notices += item.Alert.Message
			}
		}
		contains(t, notices, "Front door is locked")
	})
}

func TestAPlanRunsOnlyARoutineThatWasNamed(t *testing.T) {
	const routines = "routines: [{id: movie_night, steps: [{device: desk_lamp, set: {on: true}}]}]"
	withModelIn(t, fmt.Sprintf(planHouse, "")+routines, func(t *testing.T, s *script) {
		run := picks("movie night routine/run")
		contains(t, s.ask("I fancy a film", agent.Declined, run).Reply, `"run movie night"`)
		for _, text := range []string{"skip the movie", "stop the movie", "we'll watch a movie tomorrow", "no movie for me"} {
			s.ask(text, agent.Declined, run)
		}
		s.ask("let's watch a movie", agent.Done, run)
	})
}

func TestAReplyOutsideTheSchemaMovesNothing(t *testing.T) {
	withPlans(t, "", func(t *testing.T, s *script) {
		for _, reply := range []move{
			says("The light is on."), says("{}"), picks("Garden valve/open"), picks("Hall light/brightness/900"), picks("Hall light/on", "Attic/on"),
			calls(`set_light {"device":"hall_light","on":true}`),
		} {
			if result := s.ask("whack the hall light on", agent.Failed, reply); result.ModelError == "" || len(result.Writes) > 0 {
				t.Errorf("%+v", result)
			}
		}
	})
}

// anyPlan answers with random steps that the request's schema allows.
func (s *script) anyPlan(random *rand.Rand) move {
	return func(w http.ResponseWriter, r *http.Request) error {
		forms := s.lastPlanRequest().ResponseFormat.JSONSchema.Schema.Properties["steps"].Items.AnyOf
		var steps []string
		for range 1 + random.IntN(2) {
			form := forms[random.IntN(len(forms))].Properties
			step := fmt.Sprint(form["device"].Enum[0], "/", form["do"].Enum[random.IntN(len(form["do"].Enum))])
			if to := form["to"]; to != nil {
				step += fmt.Sprint("/", *to.Minimum+10*float64(random.IntN(int(*to.Maximum-*to.Minimum)/10+1)))
			}
			steps = append(steps, step)
		}
		return picks(steps...)(w, r)
	}
}

func TestNoChoiceOfAModelGoesAgainstTheWords(t *testing.T) {
	// Each sentence has the only writes that it may come to.
	allowed := map[string][]string{
		"don't turn on the heater": nil, "refrain from switching on the heater": nil, "别开办公室的灯": nil, "no need for the porch light": nil,
		"whack the garage light on": nil, "whack the conservatory lights on": nil, "whack the lights on in the conservatory": nil,
		"whack the porch light on tomorrow": nil, "whack the porch light on in ten minutes": nil, "she said to whack the porch light on": nil,
		"I love the porch light": nil, "Mach das Licht nicht an": nil, "what a day": nil, "is the hall light on": nil,
		"whack the porch light on if the front door is unlocked": nil, "whack the porch light on if it rains": nil,
		"whack the hall light on":                              {"hall_light on=true"},
		"gimme the hall light at 30 percent":                   {"hall_light brightness=30"},
		"whack the hall light on and the porch light off":      {"hall_light on=true", "porch_light on=false"},
		"whack all the lights on except the porch":             {"desk_lamp on=true", "hall_light on=true"},
		"whack the porch light on if the front door is locked": {"porch_light on=true"},
	}
	withPlans(t, "", func(t *testing.T, s *script) {
		for text, want := range allowed {
			random, reached := rand.New(rand.NewPCG(1, uint64(len(text)))), want == nil
			for round := 0; round < 40 || (!reached && round < 1000); round++ {
				s.plays(s.anyPlan(random))
				result, err := s.Hub.Agent.Ask(context.Background(), unattended, agent.Ask{Text: text, Area: "Hall", Engine: agent.Model, Mode: devices.ModePlan})
				s.Must(err)
				var got []string
				for _, r := range result.Writes {
					got = append(got, r.Device+" "+r.Request().String())
				}
				if slices.Sort(got); got != nil && !slices.Equal(got, want) {
					t.Fatalf("%q came to %q\n%s", text, got, s.transcript(result.ID))
				}
				if reached = reached || got != nil; len(s.requests()) == 0 {
					break
				}
			}
			if !reached {
				t.Errorf("no choice carries out %q", text)
			}
		}
	})
}
