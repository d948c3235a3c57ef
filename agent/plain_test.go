package agent_test

import (
	"context"
	"regexp"
	"testing"
	"time"

	"readback/agent"
	"readback/internal/lab/rig/rigtest"
)

func TestChineseRepliesHaveNoEnglishAndNoneHasMachineText(t *testing.T) {
	machine, english := regexp.MustCompile(`[=_{]|\dT\d|\d[hms]\b|%!`), regexp.MustCompile(`[A-Za-z]`)
	sentences := [][2]string{
		{"turn on all the lights", "打开所有的灯"}, {"are all the lights on", "灯都开着吗"}, {"which lights are on", "哪些灯开着"},
		{"are any doors unlocked", "有门没锁吗"}, {"water the garden for two hours", "花园阀门开两小时"}, {"why didn't that work", "刚才为什么失败了"},
		{"water the garden for 5 minutes", "花园阀门开五分钟"}, {"how much time is left", "还剩多久"}, {"how long has the pump been on", "水泵开了多久了"},
		{"who turned on the pump", "谁打开了水泵"}, {"when was the garage last opened", "车库门上次是什么时候开的"}, {"has the cat been fed", "猫喂了吗"},
		{"how often did the fan come on today", "风扇今天开了几次"}, {"is anything broken", "有什么设备坏了吗"},
		{"lock the front door every night at 11", "每晚十一点锁上前门"}, {"turn on the fan at 7pm", "晚上七点开风扇"}, {"what's scheduled", "有哪些定时"},
		{"cancel the timer", "取消定时"}, {"cancel all timers", "取消所有定时"}, {"pause the watering until Friday", "暂停浇水到周五"},
		{"water the garden tomorrow at 8 am", "明天早上八点打开花园阀门"}, {"resume watering", "恢复浇水"},
		{"let me know when the front door unlocks", "前门解锁了告诉我"}, {"never mind", "算了"}, {"im cold", "我有点冷"}, {"open all the covers", "百叶窗开一半"},
	}
	for language := range 2 {
		converse(t, placedHouse, func(c *talk) {
			c.breaks("porch_light", "offline")
			for _, pair := range sentences {
				c.Pass(10 * time.Second)
				result, err := c.agent.Ask(context.Background(), rigtest.Owner, agent.Ask{Text: pair[language]})
				c.Must(err)
				t.Logf("%s: %s: %s", pair[language], result.Outcome, result.Reply)
				if result.Reply == "" || machine.MatchString(result.Reply) || (language == 1 && english.MatchString(result.Reply)) {
					t.Errorf("%s: %s", pair[language], result.Reply)
				}
			}
		})
	}
}
