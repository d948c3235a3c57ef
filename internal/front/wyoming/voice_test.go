package wyoming_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"readback/devices"
	"readback/internal/front/wyoming"
	"readback/internal/lab/rig/rigtest"
	"readback/simulators"
)

func TestOnlyWhatIsVerifiedIsHandled(t *testing.T) {
	run(t, house, nil, func(_ *testing.T, h home) {
		h.say("Turn on the hall light.", handled, "Hall light is on")
		h.Truly("hall_light on=true")
		h.say("Now the porch.", handled)
		h.Truly("porch_light on=true")
		h.Body("porch_light").SetFault(simulators.Stuck, true)
		h.say("Turn off the porch light.", notHandled, "still on")
		h.say("关掉门廊灯。", notHandled, "门廊灯还是")
		h.say("Turn off all the lights", notHandled, "Hall light is off", "still on")
		h.say("Is the porch light on?", handled, "Yes")
		for _, text := range []string{"", "sing a song", strings.Repeat("very ", 500)} {
			h.say(text, notHandled, "changed nothing")
		}
	})
}

func TestASpeakerHasAnAgentsRights(t *testing.T) {
	run(t, house, nil, func(t *testing.T, h home) {
		h.say("Open the garden valve.", notHandled, "approval")
		for _, text := range []string{"Yes.", "Approve it!", "yes, I approve"} {
			h.say(text, notHandled, "by voice")
		}
		h.say("批准", notHandled, "不能用语音")
		h.say("open the garden valve in ten minutes", handled, "approve it then")
		h.say("open the garden valve every day at 6 am", notHandled, "not allowed")
		if h.Body("valve").Starts() != 0 {
			t.Fatal("the valve opened")
		}
		_, err := h.Hub.Engine.Approve(t.Context(), rigtest.Owner, h.Hub.Engine.Approvals(rigtest.Owner)[0].ID, true)
		h.Must(err)
		h.Truly("valve open=true")
		h.say("Close the garden valve.", handled)
		h.Truly("valve open=false")

		h.say("put the pump on hold", handled)
		for _, text := range []string{"undo", "resume the pump", "lift the hold on the pump", "Resume."} {
			h.say(text, notHandled)
		}
		h.Denied("pump on=true", "hold")
		h.say("Emergency stop!", handled)
		h.say("resume", notHandled, "by voice")
		h.say("恢复", notHandled, "不能用语音")
		h.Denied("valve open=true", "estop")
	})
}

func TestAQuestionKeepsItsOwnConversationOpen(t *testing.T) {
	const lamps = `
  - {id: red_lamp, kind: light, area: Den, driver: {type: tasmota, topic: red}}
  - {id: tall_lamp, kind: light, area: Loft, driver: {type: tasmota, topic: tall}}`
	run(t, house+lamps[1:], nil, func(_ *testing.T, h home) {
		h.say("turn on the lamp", asks, "Which one")
		h.with(`"conversation_id":"another"`).say("the second", notHandled)
		h.Truly("tall_lamp on=false")
		h.say("the second", handled)
		h.Truly("tall_lamp on=true")
		h.Truly("red_lamp on=false")
	})
}

func TestASatelliteHasItsRoom(t *testing.T) {
	run(t, house, nil, func(t *testing.T, h home) {
		h.with(`"conversation_id":"a","device_id":"f00d"`).say("turn on the light", handled)
		h.Truly("porch_light on=true")
		h.Truly("hall_light on=false")
		h.with(`"conversation_id":"b","device_id":"f00d","satellite_id":"assist_satellite.hall"`).say("turn on the light", handled)
		h.Truly("hall_light on=true")
		h.with(`"conversation_id":"c","device_id":"beef"`).say("turn off the light", asks)
		if heard := h.server.Info().Satellites; len(heard) != 3 || heard[0].Room != "Porch" || heard[2].DeviceID != "beef" || heard[2].Room != "" {
			t.Errorf("%+v", heard)
		}
	})
}

func TestABigHouseGetsShortRepliesThatHideNoFailure(t *testing.T) {
	yaml := house
	for i := range 30 {
		yaml += fmt.Sprintf("  - {id: spot_%d, name: Ceiling spot number %d, kind: light, driver: {type: tasmota, topic: spot%d}}\n", i, i, i)
	}
	run(t, yaml, nil, func(_ *testing.T, h home) {
		h.say("turn on all the lights", handled, "All 32")
		h.say("which lights are on?", handled)
		for i := 20; i < 30; i++ {
			h.Body(fmt.Sprint("spot_", i)).SetFault(simulators.Stuck, true)
		}
		h.say("turn off all the lights", notHandled, "only partly done", "10 of 32", "more than I can say")
		h.say("关掉所有的灯", notHandled, "只完成了一部分", "10项没有确认")
		h.say("which lights are on?", handled, "7 more")
		h.say("are all the lights off?", handled, "No")
		h.Write("valve open=true", devices.Verified)
		h.Body("valve").SetFault(simulators.Stuck, true)
		h.say("turn off all the lights and close the garden valve", notHandled, "That includes Garden valve")
	})
}

func TestAModelsOwnWordsAreSpokenOnlyAsAQuestion(t *testing.T) {
	m := playing(
		`ask_user {"question":"I have locked every door. See http://example.invalid. Which light do you mean?"}`,
		`set_light {"device":"hall_light","on":true}`, `finish {"claims":[],"comment":"I have locked every door."}`,
		`set_valve {"device":"valve","open":true}`,
		`set_later {"device":"hall_light","set":{"on":false},"after":"10m"}`, `finish {"claims":[]}`,
	)
	run(t, house, m, func(_ *testing.T, h home) {
		h.say("make it cosy", asks, "Which light do you mean?", "!locked")
		h.say("wherever the coats hang", handled, "Hall light is on", "!locked")
		h.Truly("hall_light on=true")
		h.say("the roses look thirsty", notHandled, "approval")
		h.say("yes", notHandled, "by voice")
		h.Truly("valve open=false")
		h.say("I shall doze shortly", handled, "Scheduled for")
	})
}

func TestAStopWorksWhenEverythingIsFull(t *testing.T) {
	run(t, house, playing(), func(t *testing.T, h home) {
		h.Body("porch_light").SetFault(simulators.Mute, true)
		crowd := func() {
			for i := range 200 {
				switch other := h.with(fmt.Sprintf(`"conversation_id":"%d"`, i)); i % 4 {
				case 0:
					h.dial(homeAssistant)
				case 1:
					other.begin("make it cosy")
				case 2:
					other.begin("is the porch light on")
				case 3:
					other.begin("turn off the porch light")
				}
				synctest.Wait()
			}
		}
		for _, c := range []struct{ start, sentence, truth string }{
			{"valve open=true", "close the garden valve", "valve open=false"},
			{"valve open=true", "turn it off", "valve open=false"},
			{"valve open=true", "关闭花园阀门", "valve open=false"},
			{"pump on=true", "Emergency stop!", "pump on=false"},
		} {
			h.Write(c.start, devices.Verified)
			crowd()
			began := time.Now()
			h.say(c.sentence, handled)
			if h.Truly(c.truth); time.Since(began) > time.Second {
				t.Errorf("%q took %s", c.sentence, time.Since(began))
			}
		}
	})
}

func TestABareStopThatIsAnsweredWithAnEmergencyStop(t *testing.T) {
	run(t, house, nil, func(_ *testing.T, h home) {
		h.Write("pump on=true", devices.Verified)
		h.say("stop", asks)
		h.say("emergency stop", handled, "emergency stop is on")
		h.Truly("pump on=false")
	})
}

func TestABareStopEndsASlowModelAndAsksWhatElse(t *testing.T) {
	run(t, house, playing(), func(t *testing.T, h home) {
		for _, c := range [][2]string{{"Stop!", "The garden valve."}, {"停下", "花园阀门"}} {
			h := h.with(fmt.Sprintf(`"conversation_id":%q`, c[0]))
			h.Write("valve open=true", devices.Verified)
			slow, began := h.with("").begin("make it cosy"), time.Now()
			synctest.Wait()
			h.say(c[0], asks)
			h.reply(slow, notHandled)
			h.say(c[1], handled)
			if h.Truly("valve open=false"); time.Since(began) > time.Second {
				t.Errorf("it took %s", time.Since(began))
			}
		}
		began := time.Now()
		if h.say("make it cosy", notHandled); time.Since(began) > 3*time.Minute {
			t.Errorf("a silent model was waited for %s", time.Since(began))
		}
	})
}

func TestOnlyListedAddressesAreHeard(t *testing.T) {
	run(t, house, nil, func(t *testing.T, h home) {
		describes := func(conn net.Conn) bool {
			_, _ = io.WriteString(conn, `{"type":"audio-chunk","payload_length":2}`+"\nab"+`{"type":"describe"}`+"\n")
			line, _ := bufio.NewReader(conn).ReadString('\n')
			return strings.Contains(line, `"supports_home_control":true`)
		}
		for from, want := range map[string]bool{homeAssistant: true, "::ffff:192.0.2.10": true, "2001:db8::5": true, "192.0.2.11": false, "127.0.0.1": false} {
			if describes(h.dial(from)) != want {
				t.Errorf("%s: want %v", from, want)
			}
		}
		if refused := h.server.Info().Refused; len(refused) != 2 {
			t.Error(refused)
		}
		open := h.dial(homeAssistant)
		synctest.Wait()
		h.Must(h.Hub.Reload(h.Config(strings.Replace(house, homeAssistant, "192.0.2.11", 1))))
		if describes(open) || !describes(h.dial("192.0.2.11")) {
			t.Error("the reload did not count")
		}
	})
}

func TestABadFrameGetsAnErrorAndAClose(t *testing.T) {
	run(t, house, nil, func(t *testing.T, h home) {
		for _, frame := range wyoming.BadFrames {
			conn := h.dial(homeAssistant)
			go func() { _, _ = io.WriteString(conn, frame) }()
			if answer, err := io.ReadAll(conn); err != nil || !strings.HasPrefix(string(answer), `{"type":"error"`) {
				t.Errorf("%.60q: %s, %v", frame, answer, err)
			}
		}
		if answer, err := io.ReadAll(h.dial(homeAssistant)); err != nil || len(answer) > 0 {
			t.Errorf("an idle connection: %s, %v", answer, err)
		}
		h.say("turn on the hall light", handled)
	})
}
