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

// The fake clock begins at midnight on a Saturday.
var placedHouse = "home: {timezone: UTC, latitude: 51.5, longitude: 0}\n" + demoHouse[strings.Index(demoHouse, "\ndevices:"):]

const yard = `
home: {timezone: UTC, latitude: 51.5, longitude: 0}
devices:
  - {id: lamp, name: Lamp, aliases: [台灯], kind: light, area: Hall, driver: {type: tasmota, topic: lamp}, verify: {poll: 1h}}
  - {id: tv, name: TV, kind: switch, area: Den, driver: {type: tasmota, topic: tv}, verify: {poll: 1h}}
  - {id: lawn, name: Lawn, aliases: [草坪], kind: valve, class: irrigation, driver: {type: tasmota, topic: lawn}, verify: {poll: 1h}, safety: {max_on: 30m, hours: "05:00-22:00"}}
routines:
  - {id: morning, name: Morning watering, triggers: [{at: "06:00"}], steps: [{device: lawn, set: {open: true}, for: 5m}]}
`

func (c *talk) answers(text string, answer agent.Answer, reply string) agent.Result {
	c.T.Helper()
	result := c.says(text, agent.Answered, reply)
	if result.Answer != answer {
		c.T.Errorf("%s: the answer is %q, want %q", text, result.Answer, answer)
	}
	return result
}

func (c *talk) restarts() {
	c.Crash()
	c.agent = c.Hub.Agent
}

// until lets time pass to the next time that the clocks show.
func (c *talk) until(hour, minute int) {
	now := time.Now().UTC()
	next := time.Date(now.Year(), now.Month(), now.Day(), hour, minute, 0, 0, time.UTC)
	if next.Before(now) {
		next = next.AddDate(0, 0, 1)
	}
	c.Pass(next.Sub(now))
}

func TestTheRightPropertyOfTheRightDeviceAnswers(t *testing.T) {
	const house = `
devices:
  - {id: hall, name: Hall light, kind: light, driver: {type: virtual}}
  - {id: washer, name: Washing machine, kind: switch, driver: {type: virtual}}
  - {id: contact, name: Front Door, kind: sensor, class: door, driver: {type: virtual, state: {value: false}}}
  - {id: back, name: Back door, kind: lock, driver: {type: virtual, state: {locked: true}}}
  - {id: lock, name: Front Door Lock, kind: lock, driver: {type: virtual, state: {locked: false}}}
  - {id: relay, name: Relay light, kind: light, undecided: true, driver: {type: virtual}}
`
	converse(t, house, func(c *talk) {
		c.answers("is the front door locked", agent.No, "No. Front Door Lock is unlocked.")
		c.answers("is the front door closed", agent.Yes, "Yes. Front Door is closed.")
		c.answers("is the front door closed and locked", agent.No, "No. Front Door Lock is unlocked. Front Door is closed.")
		c.answers("is the back door open", agent.Unknown, "I cannot tell. Back door is locked.")
		c.answers("is everything off and locked", agent.No, "No. Front Door Lock is unlocked.")
		if first := c.answers("are any doors unlocked?", agent.Yes, "Yes. Front Door Lock is unlocked.").Readings[0]; first.Device != "lock" {
			t.Errorf("the first reading is of %s", first.Device)
		}
		c.answers("which doors are unlocked", "", "1 of 2 is unlocked: Front Door Lock.")
		c.says("is the washing machine done", agent.Declined, `I did not understand "done"`)
		c.says("turn on all the lights", agent.Done, "Hall light is on. I left out Relay light")
		if writes := c.says("switch off any lights that are on", agent.Done, "Hall light is off.").Writes; len(writes) != 1 {
			t.Errorf("it wrote %+v", writes)
		}
	})
}

func TestThePastComesFromTheHistory(t *testing.T) {
	converse(t, placedHouse, func(c *talk) {
		c.until(0, 10)
		c.answers("did the pump run?", agent.No, "No. I have no record that Pump was switched on")
		c.says("water the garden for ten minutes", agent.Done, "")
		c.until(0, 14)
		c.answers("how long has the garden valve been open", "", "Garden valve has been open since 00:10, for 4 minutes.")
		c.answers("how much time is left", "", "Garden valve has 6 minutes left, until 00:20.")
		c.until(0, 30)
		c.answers("did the pump run?", agent.Yes, "Yes. Pump was on from 00:10, for 9 minutes 5")
		c.answers("今天浇水了吗", agent.Yes, "是的。花园阀门从00:10起开着，持续了")
		c.answers("how much water did we use today", "", "Water flow counted 1")
		c.answers("did the pump run yesterday", agent.Unknown, "I cannot tell.")
		c.Body("kitchen_light").Press(rigtest.State("on=true"))
		c.until(0, 40)
		c.answers("who turned on the kitchen light", "", "Kitchen light was last switched on at 00:30. That was done at the device")
		c.WriteAs(devices.Caller{Name: "tablet", Role: devices.Person}, "garage position=100", devices.Verified)
		c.answers("who opened the garage", "", "Garage door was last opened at 00:40. It was tablet who asked for it.")
		c.answers("how often was the garage opened today", "", "Garage door was opened once today.")
		for _, text := range []string{"did the garage open", "did the pump run", "was the kitchen light on"} {
			if reply := c.answers(text, agent.Yes, "Yes.").Reply; strings.Contains(reply, "gap") {
				t.Errorf("ordinary work left a gap: %s", reply)
			}
		}
		c.says("water the garden for two hours", agent.Failed, "")
		c.answers("why didn't that work", "", "Garden valve")
	})
}

func TestAGapInTheHistoryIsNeverANo(t *testing.T) {
	converse(t, yard, func(c *talk) {
		c.until(1, 0)
		c.answers("was the lamp on today", agent.Unknown, "I cannot tell. I have no record that Lamp was switched on today. My record only begins")
		c.until(0, 30)
		c.until(1, 0)
		c.answers("was the lamp on today", agent.No, "No.")
		c.breaks("lamp", "offline")
		c.Body("lamp").Press(rigtest.State("on=true"))
		c.until(1, 30)
		c.Body("lamp").Press(rigtest.State("on=false"))
		c.Body("lamp").Heal()
		c.until(2, 0)
		c.answers("was the lamp on today", agent.Unknown, "I cannot tell. I have no record that Lamp was switched on today. The record of Lamp has a gap between 01:00 and 01:30")
		c.answers("was the tv on today", agent.No, "No.")
		c.Write("lamp on=true", devices.Verified)
		c.Pass(time.Second)
		c.Must(c.Kill())
		c.until(3, 0)
		c.Up()
		c.agent = c.Hub.Agent
		c.until(4, 0)
		c.answers("was the tv on today", agent.Unknown, "I cannot tell. I have no record that TV was switched on today. The record of TV has a gap between 02:00 and 03:00")
		c.answers("was the tv on in the last 30 minutes", agent.No, "No.")
	})
}

func TestTimeOffTheRecordIsNotCounted(t *testing.T) {
	converse(t, yard, func(c *talk) {
		c.until(0, 30)
		c.until(0, 0)
		c.Write("lamp on=true", devices.Verified)
		c.until(1, 0)
		c.breaks("lamp", "offline")
		c.until(5, 0)
		c.Body("lamp").Heal()
		c.until(6, 0)
		c.answers("how long was the lamp on today", "", "Lamp was on for 2 hours")

		const added = "devices:\n  - {id: fan, name: Fan, kind: fan, driver: {type: virtual, state: {on: true}}}\n"
		c.Must(c.Hub.Reload(c.Config(strings.Replace(yard, "devices:\n", added, 1))))
		c.until(7, 0)
		c.answers("how long was the fan on today", "", "Fan was on for 1 hour")
		c.answers("was the fan on at 3 am", agent.Unknown, "I cannot tell.")
	})
}

func TestNeverMindWithdrawsWhatWaitsForAPerson(t *testing.T) {
	converse(t, yard, func(c *talk) {
		c.until(9, 0)
		says := func(text string, want agent.Outcome, reply string) {
			t.Helper()
			result, err := c.agent.Ask(c.T.Context(), rigtest.Assistant, agent.Ask{Text: text})
			if err != nil || result.Outcome != want || !strings.HasPrefix(result.Reply, reply) {
				t.Errorf("%s: %s: %s, %v", text, result.Outcome, result.Reply, err)
			}
		}
		says("turn on the lamp", agent.Done, "")
		for _, text := range []string{"never mind", "cancel that", "undo"} {
			says("water the lawn for five minutes", agent.AwaitingApproval, "")
			says(text, agent.Answered, "I withdrew the request for Lawn, and nothing was sent.")
			if waiting := c.Hub.Engine.Approvals(rigtest.Owner); len(waiting) > 0 {
				t.Errorf("after %q, this waits: %+v", text, waiting)
			}
		}
		c.Truly("lamp on=true")
	})
}

func TestHealth(t *testing.T) {
	converse(t, demoHouse, func(c *talk) {
		c.answers("is anything broken", agent.No, "No. I see nothing wrong.")
		c.answers("any low batteries", agent.No, "No.")
		c.breaks("porch_light", "offline")
		c.answers("which devices are offline", "", "Porch light did not answer.")
		c.answers("哪些设备离线了", "", "门廊灯没有回应。")
		c.answers("is everything ok", agent.No, "No. Porch light did not answer.")
		c.answers("is the kettle offline", agent.No, "No.")
	})
}

func TestTimesOfDay(t *testing.T) {
	converse(t, yard, func(c *talk) {
		c.until(9, 0)
		c.says("turn on the lamp at seven", agent.Scheduled, "Scheduled for 19:00, in 10 hours: Lamp to be on.")
		c.says("turn on the tv until ten", agent.Done, "TV is on for 1 hour. That is until 10:00.")
		c.says("water the lawn at 11 pm", agent.Declined, "That would be refused when the time comes. Lawn")
		c.says("water the lawn at 6 pm for an hour", agent.Declined, "That would be refused when the time comes. Lawn")
		c.says("turn on the tv at 8 am today", agent.Declined, "That time has gone by.")
		c.says("每天日落时浇草坪五分钟", agent.Scheduled, "已保存：每天日落时把草坪打开，时长5分钟。第一次是16:0")
		c.restarts()
		c.answers("what's scheduled", "", `"每天日落时浇草坪五分钟" repeats, next at 16:0`)
		c.until(18, 59)
		c.Truly("lamp on=false")
		c.Truly("tv on=false")
		c.until(19, 1)
		c.Truly("lamp on=true")
		c.restarts()
		c.until(18, 0)
		c.says("cancel the lawn timer", agent.Answered, "I cancelled")
		c.until(17, 0)
		if starts := c.Body("lawn").Starts(); starts != 5 {
			t.Errorf("the lawn started %d times, want two sunsets and three mornings", starts)
		}
	})
}

func TestSkippingAndHolding(t *testing.T) {
	converse(t, yard, func(c *talk) {
		c.until(9, 0)
		c.says("skip tomorrow's watering", agent.Answered, `I will skip "Morning watering" at 06:00 tomorrow.`)
		c.restarts()
		c.until(8, 0)
		c.answers("why did the watering not run", "", `Somebody skipped "Morning watering" at 06:00.`)
		c.says("put watering on hold until Tuesday", agent.Answered, "Lawn: paused until 00:00 on Tuesday.")
		c.says("water the lawn tomorrow at noon", agent.Declined, "That would be refused")
		c.answers("is the watering on hold", agent.Yes, "Yes. Lawn: paused")
		c.until(7, 0)
		c.answers("why didn't the lawn get watered", "", "At 06:00: ")
		c.until(6, 30)
		if starts := c.Body("lawn").Starts(); starts != 2 {
			t.Errorf("the lawn started %d times, want on Saturday and Tuesday", starts)
		}
		c.says("暂停浇水", agent.Answered, "草坪已暂停")
		c.says("undo", agent.Answered, "I lifted that hold.")
		c.answers("what is on hold", "", "Nothing")
	})
}

func TestUndoGoesFurtherBackAndTakesBackDelays(t *testing.T) {
	converse(t, yard, func(c *talk) {
		c.says("turn on the tv", agent.Done, "")
		c.says("turn on the lamp", agent.Done, "")
		c.says("turn off the lamp", agent.Done, "")
		c.says("never mind", agent.Declined, "That is done already.")
		c.says("turn off the tv in half an hour", agent.Scheduled, "")
		c.says("undo that", agent.Answered, `I cancelled "turn off the tv in half an hour".`)
		c.says("turn off the tv in ten minutes", agent.Scheduled, "")
		c.says("cancel that", agent.Answered, "I cancelled")
		c.Pass(time.Hour)
		c.Truly("tv on=true")
		c.Truly("lamp on=false")
		c.says("undo", agent.Done, "Lamp is on.")
		c.Pass(time.Second)
		c.restarts()
		c.says("undo", agent.Done, "Lamp is off.")
		c.says("undo", agent.Done, "TV is off.")
		c.says("undo", agent.Declined, "There is nothing to undo.")
	})
}

func TestAWatchTellsOnceAndSurvivesARestart(t *testing.T) {
	converse(t, demoHouse, func(c *talk) {
		told := func() (count int) {
			for _, item := range c.Feed() {
				if item.Alert != nil && item.Alert.Message == "You asked me to tell you: Garage door is closed." {
					count++
				}
			}
			return count
		}
		c.says("let me know when the garage closes", agent.Scheduled, "I will tell you the next time that Garage door is closed. Garage door is closed.")
		c.restarts()
		for round := range 2 {
			c.says("open the garage", agent.Done, "")
			if c.Pass(time.Minute); told() != round {
				t.Errorf("told %d times while it was open", told())
			}
			c.says("close the garage", agent.Done, "")
			c.Pass(time.Minute)
		}
		if told() != 1 {
			t.Errorf("told %d times", told())
		}
	})
}

func TestRequestsKeepToTheCallersRights(t *testing.T) {
	converse(t, yard, func(c *talk) {
		c.until(9, 0)
		c.says("turn on the tv every day at 8 pm", agent.Scheduled, "")
		c.says("turn on the lamp at 8 pm", agent.Scheduled, "")
		guest := devices.Caller{Name: "guest", Role: devices.Person, Rights: devices.Rights{Areas: []string{"Hall"}, ReadOnly: true}}
		for _, text := range []string{
			"what's scheduled", "did the tv come on", "cancel all timers", "cancel the lamp timer", "skip the morning watering", "undo",
			"put the lamp on hold", "let me know when the tv turns on", "turn on the lamp every day at 7 pm", "which devices are offline",
		} {
			result, err := c.agent.Ask(context.Background(), guest, agent.Ask{Text: text})
			c.Must(err)
			if strings.Contains(result.Reply, "TV") || strings.Contains(result.Reply, "every day") || strings.Contains(result.Reply, "Morning") {
				t.Errorf("%s: %s", text, result.Reply)
			}
		}
		if triggers := c.Hub.Automation.Triggers(rigtest.Owner); len(triggers) != 3 || len(c.Hub.Engine.Holds(rigtest.Owner)) > 0 {
			t.Errorf("the guest changed the plans: %+v", triggers)
		}
	})
}

func TestGoodNightInOtherWords(t *testing.T) {
	converse(t, demoHouse, func(c *talk) {
		for _, text := range []string{"goodnight", "I'm going to bed", "我要睡觉了"} {
			c.Write("porch_light on=true", devices.Verified)
			c.says(text, agent.Done, "")
			c.Truly("porch_light on=false")
		}
	})
}

func TestNextWeekIsNotThisWeek(t *testing.T) {
	converse(t, yard, func(c *talk) {
		c.says("下周日早上七点打开台灯", agent.Declined, "最多只能安排一周以内的事。")
		c.says("周日早上七点打开台灯", agent.Scheduled, "已安排在31小时后（明天07:00）把台灯打开。")
	})
}

func TestARepeatingOrderIsNeverMadeUp(t *testing.T) {
	converse(t, yard, func(c *talk) {
		c.says("turn on the lamp every day at 2 am", agent.Scheduled, "Saved for every day at 02:00: Lamp to be on.")
		c.Must(c.Kill())
		c.until(3, 0)
		c.Up()
		c.agent = c.Hub.Agent
		c.Pass(time.Minute)
		c.Truly("lamp on=false")
		c.answers("when does the lamp come on", "", `"turn on the lamp every day at 2 am" repeats, next at 02:00 tomorrow.`)
		c.says("skip the lamp tomorrow", agent.Answered, "I will skip")
		c.until(2, 30)
		c.Truly("lamp on=false")
	})
}
