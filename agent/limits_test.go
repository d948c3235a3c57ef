package agent_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"readback/agent"
	"readback/devices"
	"readback/internal/lab/rig/rigtest"
)

const family = `
home: {timezone: UTC, latitude: 51.5, longitude: 0}
devices:
  - {id: light, name: Kitchen light, kind: light, area: Kitchen, aliases: [厨房灯], driver: {type: tasmota, topic: light}, properties: [on, brightness]}
  - {id: porch, name: Porch light, kind: light, area: Porch, driver: {type: tasmota, topic: porch}}
  - {id: tv, name: TV, kind: switch, area: Den, aliases: [电视], driver: {type: tasmota, topic: tv}}
  - {id: fan, name: Bedroom fan, kind: fan, area: Bedroom, aliases: [风扇], driver: {type: tasmota, topic: fan}}
  - {id: temp, name: Bedroom temperature, kind: sensor, area: Bedroom, class: temperature, driver: {type: tasmota, topic: temp}}
  - {id: front, name: Front door, kind: lock, area: Porch, aliases: [前门], driver: {type: tasmota, topic: front}}
  - {id: back, name: Back door, kind: lock, area: Kitchen, aliases: [后门], driver: {type: tasmota, topic: back}}
  - {id: window, name: Den window, kind: sensor, class: window, driver: {type: tasmota, topic: window, sensor: Switch1}}
  - {id: leak, name: Leak sensor, kind: sensor, class: leak, driver: {type: tasmota, topic: leak, sensor: Switch1}}
  - {id: feeder, name: Cat feeder, preset: feeder, driver: {type: tasmota, topic: feeder, counter: 1, pulse: 200ms}}
  - {id: garage, name: Garage door, aliases: [车库门], preset: garage_door, driver: {type: tasmota, topic: garage, closed_switch: 1, open_switch: 2, travel: 2s}}
  - {id: flow, name: Water flow, kind: sensor, class: flow, driver: {type: tasmota, topic: flow, sensor: Flow.Rate, total: Flow.Total}}
  - {id: main, name: Main water, aliases: [总水阀], preset: main_shutoff, driver: {type: tasmota, topic: main}}
trips:
  - {id: leak_trip, when: {device: leak, is: {value: true}}, stop: [main]}
routines:
  - {id: good_night, name: Good night, aliases: [晚安], steps: [{device: tv, set: {on: false}}]}
`

func (c *talk) mentions(result agent.Result, part string) {
	c.T.Helper()
	if !strings.Contains(result.Reply, part) {
		c.T.Errorf("%s: %q lacks %q", c.ask.Text, result.Reply, part)
	}
}

func TestNowIsNeverPutOff(t *testing.T) {
	converse(t, family, func(c *talk) {
		for _, text := range []string{
			"lock the back door now and the front door at 11pm", "turn on the kitchen light now and the porch light at 9",
			"turn off the tv at 9 pm and the fan right away", "lock the back door straight away and the front door at 11pm", "turn off the tv now at 9pm",
			"现在关电视，晚上九点关风扇", "电视马上关，风扇晚上九点关",
		} {
			c.says(text, agent.Declined, "")
		}
		c.says("keep the fan off until 10", agent.Declined, `I changed nothing. "Until"`)
		c.says("周一到周五早上七点开电视", agent.Scheduled, "已保存")
	})
}

func TestAQuestionByItsMarkOnlyReads(t *testing.T) {
	converse(t, family, func(c *talk) {
		c.says("turn on the tv and the kitchen light", agent.Done, "")
		for _, text := range []string{
			"电视关了？", "厨房灯关掉了？", "厨房灯关了啊？", "你把厨房灯关了？", "灯都关了？", "车库门关了？", "总水阀关了？", "后门锁了？",
			"电视关啦？", "电视关了吧？", "电视关了，厨房灯也关了?",
		} {
			c.says(text, agent.Answered, "")
		}
		c.says("你给猫喂了两份？", agent.Declined, "")
		c.says("半小时后关电视", agent.Scheduled, "")
		c.says("定时取消了？", agent.Declined, "")
		c.Truly("tv on=true")
		c.says("能把电视关了吗？", agent.Done, "")
		c.says("isn't the back door locked", agent.Declined, "I cannot answer that")
		if reply := c.says("did Mia turn on the tv", agent.Declined, "").Reply; strings.Contains(reply, "Try") {
			t.Error(reply)
		}
	})
}

func TestALatchIsSomethingWrong(t *testing.T) {
	converse(t, family, func(c *talk) {
		c.Write("main open=true", devices.Verified)
		c.Body("leak").Press(rigtest.State("value=true"))
		c.Pass(time.Minute)
		c.Body("leak").Press(rigtest.State("value=false"))
		c.Pass(time.Minute)
		c.answers("is everything ok", agent.No, "No.")
		c.answers("家里一切正常吗", agent.No, "")
		c.answers("was there a leak today", agent.Yes, "Yes. Leak sensor was wet")
		c.answers("今天漏水了吗", agent.Yes, "")
		c.answers("is the tv ok", agent.Yes, "Yes. I see nothing wrong with TV.")
		c.mentions(c.answers("why is the main water off", "", "Main water"), "Leak sensor")
	})
	converse(t, family, func(c *talk) {
		c.answers("is the emergency stop on", agent.No, "No.")
		c.says("emergency stop", agent.Done, "")
		c.answers("is anything wrong", agent.Yes, "Yes.")
		c.answers("急停开着吗", agent.Yes, "")
	})
}

func TestThePastKeepsItsQuantifierAndItsPerson(t *testing.T) {
	converse(t, family, func(c *talk) {
		c.says("lock up", agent.Done, "")
		c.until(23, 0)
		c.until(0, 10)
		c.Body("back").Press(rigtest.State("locked=false"))
		c.Body("light").Press(rigtest.State("on=true"))
		c.says("turn on the tv", agent.Done, "")
		c.until(0, 20)
		c.says("lock the back door and turn off the tv", agent.Done, "")
		c.until(0, 30)
		for text, want := range map[string]agent.Answer{
			"were both doors unlocked today": agent.No, "have both doors been unlocked": agent.No, "were the doors unlocked today": agent.No,
			"were any doors unlocked today": agent.Yes, "was either door unlocked today": agent.Yes, "were the lights left on today": agent.Yes,
			"were both lights left on today": agent.No,
			"was the tv on 15 minutes ago":   agent.Yes, "was the tv on an hour ago": agent.No, "十五分钟前电视开着吗": agent.Yes,
			"has the back door been locked all day": agent.No, "has the front door been locked all day": agent.Yes, "电视一直开着吗": agent.No,
			"was there a leak today": agent.No, "has there been a leak": agent.No, "今天漏水了吗": agent.No, "卧室超过二十五度了吗": agent.No,
			"did you unlock the back door": agent.No, "did I unlock the back door": agent.Unknown, "did anyone unlock the back door": agent.Yes,
			"你今天开过厨房灯吗": agent.No, "did you turn on the tv": agent.Yes, "did I turn on the tv": agent.Yes,
		} {
			c.answers(text, want, "")
		}
		c.mentions(c.answers("厨房灯是你开的吗", "", ""), "00:10")
		c.answers("was the back door locked today", agent.Unknown, "I cannot tell. Back door was unlocked from 00:10")
		c.answers("were all the doors locked at 00:15", agent.No, "No. Back door was unlocked from 00:10")
		c.mentions(c.answers("how long has the tv been on", "", ""), "TV is off.")
		c.answers("which doors were unlocked today", "", "Back door was unlocked from 00:10")
		c.answers("was the fan on today", agent.No, "")
		c.answers("and the tv?", agent.Yes, "Yes. TV was on from 00:10")
	})
}

func TestARestrictedCallerGetsNoAssuranceAboutTheHouse(t *testing.T) {
	converse(t, family, func(c *talk) {
		c.says("lock the front door", agent.Done, "")
		guest := devices.Caller{Name: "guest", Role: devices.Person, Rights: devices.Rights{Areas: []string{"Porch"}}}
		for text, want := range map[string]agent.Answer{
			"is the house locked up": agent.Unknown, "are all the doors locked": agent.Unknown, "are any lights on in the house": agent.Unknown,
			"门都锁了吗": agent.Unknown, "is everything ok": agent.Unknown, "is anything offline": agent.Unknown,
			"is the front door locked": agent.Yes, "are any lights on in the porch": agent.No,
		} {
			result, err := c.agent.Ask(context.Background(), guest, agent.Ask{Text: text})
			c.Must(err)
			warns := strings.Contains(result.Reply, "have access") || strings.Contains(result.Reply, "有权")
			if result.Answer != want || warns != (want == agent.Unknown) {
				t.Errorf("%s: %s: %s", text, result.Answer, result.Reply)
			}
		}
	})
}

func TestAnAnswerClaimsNoMoreThanWasChecked(t *testing.T) {
	converse(t, family, func(c *talk) {
		c.until(9, 0)
		c.says("lock up", agent.Done, "")
		c.answers("is the house secure", agent.Yes, "Yes.")
		c.mentions(c.answers("are any doors open", agent.No, "No."), "could not check")
		c.says("open the garage door", agent.Done, "")
		c.answers("is the house secure", agent.No, "No. Garage door is open.")
		c.answers("is the house locked up", agent.No, "No. Garage door is open.")
		c.answers("门窗都关了吗", agent.No, "不是。车库门")
		c.answers("is everything secure", agent.No, "No. Garage door is open.")
		c.says("kitchen light to 40%", agent.Done, "")
		c.answers("is the kitchen dark", agent.Unknown, "I cannot tell. Kitchen light is on at 40%.")
		c.answers("is the front door battery low", agent.Unknown, "I cannot tell. Front door reports no battery")
		c.answers("how much water did we use yesterday", "", "I have no record of Water flow")
		if reply := c.answers("how warm is the bedroom", "", "").Reply; strings.Contains(reply, "in all") {
			t.Error(reply)
		}
		c.says("turn on the tv at 7pm", agent.Scheduled, "")
		c.says("turn on the fan at 11pm", agent.Scheduled, "")
		c.says("cancel all timers except the tv", agent.Declined, "I could not match that")
		c.says("cancel the 11pm timer", agent.Answered, `I cancelled "turn on the fan at 11pm".`)
		c.answers("is there a timer on the tv", "", `"turn on the tv at 7pm"`)
		if reply := c.says("我要睡觉了", agent.Done, "晚安：").Reply; strings.Contains(reply, "。。") {
			t.Error(reply)
		}
		c.says("we're going to bed, turn off the lights in the kitchen", agent.Done, "")
		c.breaks("porch", "offline")
		c.answers("is the front door offline", agent.No, "No. Front door: online.")
		c.answers("电视离线了吗", agent.No, "不是。电视在线。")
		c.answers("are both lights offline", agent.No, "No.")
	})
}

func TestARunThatFellIntoAnOutageSaysSo(t *testing.T) {
	converse(t, yard, func(c *talk) {
		c.until(5, 0)
		c.Write("lamp on=true", devices.Verified)
		c.Pass(time.Second)
		c.Must(c.Kill())
		c.until(9, 0)
		c.Up()
		c.agent = c.Hub.Agent
		c.Pass(time.Minute)
		c.answers("will the lawn be watered tomorrow", "", `"Morning watering" repeats, next at 06:00 tomorrow`)
		c.answers("why didn't the sprinkler run", "", `"Morning watering" was due at 06:00, but I was not running`)
	})
}

func TestASensorCalledLeakDoesNotSpeakForTheOthers(t *testing.T) {
	for class, questions := range map[string][]string{"leak": {"is there a leak", "any leak?", "漏水了吗"}, "smoke": {"is there smoke"}, "motion": {"is there any motion"}} {
		house := strings.ReplaceAll(`devices:
  - {id: CLASS, aliases: [漏水], kind: sensor, class: CLASS, area: Shed, driver: {type: tasmota, topic: a, sensor: Switch1}}
  - {id: other, kind: sensor, class: CLASS, area: Cellar, driver: {type: tasmota, topic: b, sensor: Switch1}}
`, "CLASS", class)
		converse(t, house, func(c *talk) {
			c.Body("other").Press(rigtest.State("value=true"))
			for _, question := range questions {
				c.answers(question, agent.Yes, "")
			}
		})
	}
}
