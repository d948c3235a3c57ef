package agent_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"readback/agent"
	"readback/configs"
	"readback/devices"
	"readback/internal/lab/rig/rigtest"
	"readback/simulators"
)

// talk is one conversation with an agent, in a simulated house.
type talk struct {
	*rigtest.House
	agent *agent.Agent
	ask   agent.Ask
}

func converse(t *testing.T, config string, test func(c *talk)) {
	t.Helper()
	rigtest.Run(t, config, func(_ *testing.T, h *rigtest.House) {
		test(&talk{h, h.Hub.Agent, agent.Ask{Conversation: "test"}})
	})
}

// says checks a sentence's outcome, and how its reply begins.
func (c *talk) says(text string, outcome agent.Outcome, reply string) agent.Result {
	c.T.Helper()
	c.ask.Text = text
	result, err := c.agent.Ask(context.Background(), rigtest.Owner, c.ask)
	c.Must(err)
	if result.Outcome != outcome || !strings.HasPrefix(result.Reply, reply) {
		c.T.Errorf("%s:\n got %s: %s\nwant %s: %s", text, result.Outcome, result.Reply, outcome, reply)
	}
	if writes := len(result.Writes) > 0; writes && (outcome == agent.Answered || outcome == agent.Declined || outcome == agent.Question) {
		c.T.Errorf("%s wrote: %+v", text, result.Writes)
	}
	return result
}

func (c *talk) breaks(id, fault string) {
	c.T.Helper()
	c.Body(id).SetFault(simulators.Fault(fault), true)
	c.Pass(time.Second)
}

var demoHouse = string(configs.Demo)

func TestWhatANewcomerSaysInTheDemo(t *testing.T) {
	converse(t, demoHouse, func(c *talk) {
		c.says("turn on the kitchen light", agent.Done, "Kitchen light is on at 100%.")
		c.says("dim it a bit", agent.Done, "Kitchen light is on at 90%.")
		c.Truly("kitchen_light brightness=90")
		c.says("make the living room blue", agent.Done, "Living room light is on at 100%, blue.")
		c.says("帮我把客厅灯调暗一点", agent.Done, "客厅灯开着（90%）。")
		c.says("which lights are on?", agent.Answered, "2 of 4 are on: Kitchen light and Living room light.")
		c.says("is the front door locked?", agent.Answered, "Yes. Front door is locked.")
		c.says("车库门开着吗", agent.Answered, "不是。车库门关了。")
		c.says("is there a leak?", agent.Answered, "No. Leak sensor is dry.")
		c.says("what's the water flow", agent.Answered, "Water flow is at 0 L/min")
		c.says("how much power is the kettle using", agent.Answered, "Kettle power is at 0 W")
		c.says("boil the kettle", agent.Done, "Kettle is on")
		c.says("feed the cat", agent.Done, "Cat feeder dispensed 1 portion")
		c.Truly("feeder dispensed=1")
		c.says("feed the cat ten portions", agent.Failed, "Cat feeder gives 1 to 2 portions at a time.")
		c.Truly("feeder dispensed=1")
		c.says("open the blinds", agent.Done, "Blinds are open.")
		c.says("water the garden for ten minutes", agent.Done, "Garden valve is open for 10 minutes.")
		c.Truly("garden_valve open=true")
		c.Pass(11 * time.Minute)
		c.Truly("garden_valve open=false")
		c.says("打开花园阀门十分钟", agent.Done, "花园阀门开着，时长10分钟。")
		c.says("turn off everything", agent.Done, "All 7 are off. Garden valve is closed. I left out Main water (essential).")
		c.Truly("main_water open=true")
		c.Truly("garden_valve open=false")
	})
}

func TestEachKindHasItsOwnVerbs(t *testing.T) {
	converse(t, demoHouse, func(c *talk) {
		c.says("turn off the front door", agent.Declined, `Front door cannot do that, so I changed nothing. Try "lock Front door" or "unlock Front door".`)
		c.says("lock our front door", agent.Done, "Front door is locked.")
		c.Truly("front_door locked=true")
		c.says("close the garage", agent.Done, "Garage door is closed.")
		c.Pass(time.Minute)
		c.Truly("garage position=0")
	})
}

func TestLockingUpNeedsNoObject(t *testing.T) {
	converse(t, demoHouse, func(c *talk) {
		c.says("unlock the front door", agent.Done, "Front door is unlocked.")
		c.says("turn off the kitchen and porch lights, then lock up", agent.Done, "")
		c.Truly("front_door locked=true")
	})
}

func TestAnAnswerWithoutAQuestionIsNotUnderstood(t *testing.T) {
	converse(t, demoHouse, func(c *talk) {
		for _, text := range []string{"both", "all", "all of them"} {
			c.says(text, agent.Declined, "I did not understand that")
		}
	})
}

func TestAnUnknownAreaIsNamedAndWidensNothing(t *testing.T) {
	const house = `
devices:
  - {id: bed, name: Big ceiling light, kind: light, area: Bedroom, driver: {type: virtual}}
  - {id: hall, name: Small ceiling light, kind: light, area: Hall, driver: {type: virtual}}
`
	converse(t, house, func(c *talk) {
		c.ask.Area = "Bedrom"
		c.says("turn on the ceiling lights", agent.Question, `I know no area "Bedrom". Which one`)
		c.says("turn on the lights", agent.Question, `I know no area "Bedrom". Which one`)
		c.says("turn on the lights in here", agent.Declined, `I know no area "Bedrom".`)
		c.says("开灯", agent.Question, "没有找到名为“Bedrom”的区域。")
		c.says("turn off the hall light", agent.Done, "Small ceiling light is off.")
		c.ask.Area = "bedroom"
		c.says("turn on the ceiling lights", agent.Done, "Big ceiling light is on.")
	})
}

func TestTheReplyFollowsTheEvidence(t *testing.T) {
	converse(t, demoHouse, func(c *talk) {
		c.breaks("porch_light", "offline")
		c.says("turn on the porch light", agent.Failed, "Porch light did not answer.")
		c.says("is the porch light on", agent.Failed, "I cannot tell. Porch light did not answer.")
		c.says("are all the lights off", agent.Answered, "I cannot tell. Porch light did not answer. Kitchen light, Living room light and Bedroom light are off.")
		c.says("toggle the porch light", agent.Failed, "I could not read where Porch light stands")
		c.says("if the porch light is off, turn on the fan", agent.Failed, "Porch light did not answer. I could not check the condition")
		c.says("turn on the porch light, then turn on the fan", agent.Failed, "Porch light did not answer. I did not go on to the rest.")
		c.Truly("bedroom_fan on=false")
		c.breaks("kitchen_light", "reverts")
		c.says("turn on the kitchen light and the fan", agent.Partial, "Kitchen light is still off.")
	})
}

func TestAGroupIsCountedExactly(t *testing.T) {
	config := "devices:\n"
	for i := range 60 {
		name := map[int]string{7: "Porch", 8: "Attic"}[i]
		config += fmt.Sprintf("  - {id: l%d, name: %q, kind: light, often_unpowered: %v, driver: {type: tasmota, topic: l%[1]d}}\n", i, name, i == 8)
	}
	converse(t, config, func(c *talk) {
		c.says("all lights on", agent.Done, "All 60 are on.")
		c.breaks("l8", "offline")
		c.says("all lights off", agent.Done, "59 of 60 are off; Attic did not answer (often unpowered).")
		c.says("turn off attic", agent.Failed, "Attic did not answer.")
		c.breaks("l7", "offline")
		began := time.Now()
		c.says("all lights on", agent.Partial, "58 of 60 are on; Porch and Attic did not answer.")
		both := time.Since(began)
		c.says("turn on porch", agent.Failed, "Porch did not answer.")
		if one := time.Since(began) - both; both > one*3/2 {
			t.Errorf("two silent lights took %s, and one %s", both, one)
		}
		c.says("打开所有的灯", agent.Partial, "60盏灯里有58个开着；Porch和Attic没有回应。")
	})
}

func TestConditionsAndStepsRestOnAFreshReading(t *testing.T) {
	converse(t, demoHouse, func(c *talk) {
		const sentence = "if the living room is too bright dim it, and check the bedroom"
		c.says("dim the living room", agent.Answered, "Living room light is off, so I left it.")
		c.Write("living_room_light brightness=60", devices.Verified)
		c.says(sentence, agent.Done, "Living room light is on at 40%. Bedroom light and Bedroom fan are off.")
		c.says(sentence, agent.Answered, "Living room light is on at 40%. The condition does not hold")
		c.Truly("living_room_light brightness=40")
		c.says("turn on the bedroom light and dim it", agent.Done, "Bedroom light is on at 80%.")
	})
}

func TestUndo(t *testing.T) {
	converse(t, demoHouse, func(c *talk) {
		c.says("undo", agent.Declined, "There is nothing to undo.")
		c.says("set the kitchen light to 30%", agent.Done, "")
		c.says("set the kitchen light to 80% and turn on the fan", agent.Done, "")
		c.says("is the fan on", agent.Answered, "Yes.")
		c.says("撤销", agent.Done, "厨房灯开着（30%）。风扇关了。")
		c.Truly("kitchen_light on=true brightness=30")
		c.Truly("bedroom_fan on=false")
		c.says("turn off the kitchen light and unlock the front door", agent.Done, "")
		c.says("undo that", agent.Declined, "For safety, I never move Front door")
		c.Truly("kitchen_light on=false")
	})
}

func TestMemoryIsOneConversationsAndFades(t *testing.T) {
	converse(t, demoHouse, func(c *talk) {
		c.says("turn on the light", agent.Question, "Which one: Kitchen light, Living room light, Bedroom light or Porch light?")
		c.ask.Conversation = "another"
		c.says("the porch", agent.Declined, "")
		c.ask.Conversation = "test"
		c.says("the porch", agent.Done, "Porch light is on.")
		c.says("turn off the water", agent.Question, "Do you mean Main water?")
		c.Pass(6 * time.Minute)
		c.says("yes", agent.Declined, "")
		c.Truly("main_water open=true")
		c.ask.Conversation = ""
		c.says("turn off the porch light", agent.Done, "")
		c.says("turn it on", agent.Declined, "")
	})
}

func TestEmergencyStopBySentence(t *testing.T) {
	converse(t, demoHouse, func(c *talk) {
		c.says("water the garden", agent.Done, "")
		c.ask.Mode = devices.ModePlan
		c.says("stop everything", agent.Planned, "Plan:")
		c.Truly("garden_valve open=true")
		c.ask.Mode = ""
		c.says("急停", agent.Done, "已急停")
		c.Truly("garden_valve open=false")
		c.Truly("main_water open=true")
		c.says("water the garden", agent.Failed, "The emergency stop is on, so Garden valve stays as it is.")
	})
}

// diary is routines that only remember what they were asked.
type diary struct {
	asked []string
	full  bool
}

func (*diary) Names(devices.Caller) map[string]string {
	return map[string]string{"Good night": "night", "Porch light": "porch"}
}

func (d *diary) Run(_ context.Context, _ devices.Caller, id string) (agent.RoutineRun, error) {
	d.asked = append(d.asked, "run "+id)
	return agent.RoutineRun{Outcome: agent.Scheduled, Report: "It is running."}, nil
}

func (d *diary) Delay(_ devices.Caller, after time.Duration, _ string, writes []devices.Request) (string, time.Time, error) {
	if d.full {
		return "", time.Time{}, errors.New("too many are waiting")
	}
	d.asked = append(d.asked, fmt.Sprint(after, " ", writes[0].Device, " ", writes))
	return "id", time.Now().Add(after), nil
}

func (d *diary) Remember(_ devices.Caller, note string) error {
	d.asked = append(d.asked, note)
	return nil
}

func TestRoutinesDelaysAndNotes(t *testing.T) {
	converse(t, demoHouse, func(c *talk) {
		c.agent = agent.New(c.Hub.ForAgent(), agent.Options{})
		c.says("turn the fan on in 20 minutes", agent.Declined, "I cannot put things off")
		d := &diary{}
		c.agent = agent.New(c.Hub.ForAgent(), agent.Options{Routines: d})
		c.says("二十分钟后开风扇", agent.Scheduled, "已安排在20分钟后")
		c.says("good night", agent.Scheduled, "It is running.")
		c.says("turn on the porch light", agent.Done, "Porch light is on.")
		c.says("remember that the cat is on a diet", agent.Answered, "I noted that.")
		c.ask.Mode = devices.ModePlan
		c.says("turn the fan on in an hour", agent.Planned, "Plan: in 1 hour, Bedroom fan to be on.")
		c.says("remember that it is Friday", agent.Planned, "")
		c.ask.Mode, d.full = "", true
		c.says("turn on the fan and turn it off in an hour", agent.Declined, "I could not schedule that: too many")
		c.Truly("bedroom_fan on=false")
		if got, want := strings.Join(d.asked, "; "), "20m0s bedroom_fan [on=true]; run night; the cat is on a diet"; got != want {
			t.Errorf("the routines were asked: %s\nwant: %s", got, want)
		}
	})
}

// overloaded is a house that takes no write far enough to give it a receipt.
type overloaded struct{ agent.House }

func (overloaded) Write(context.Context, devices.Caller, devices.Request) (devices.Receipt, error) {
	return devices.Receipt{}, devices.Errorf(devices.ErrBusy, "too many writes")
}

func TestAWriteThatIsNotTakenHasItsTaskAndTime(t *testing.T) {
	converse(t, demoHouse, func(c *talk) {
		c.agent = agent.New(overloaded{c.Hub.ForAgent()}, agent.Options{})
		result := c.says("turn on the porch light", agent.Failed, "I could not take the request for Porch light just now")
		now, _ := c.Hub.Engine.Now()
		if r := result.Writes[0]; r.Outcome != devices.Denied || r.Task != result.ID || !r.Time.Equal(now) {
			t.Errorf("got %s in task %q at %s, want denied in %q at %s", r.Outcome, r.Task, r.Time, result.ID, now)
		}
	})
}
