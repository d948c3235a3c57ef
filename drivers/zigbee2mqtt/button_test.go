package zigbee2mqtt_test

import (
	"strings"
	"testing"
	"time"

	"readback/devices"
	"readback/simulators/zigbeesim"
)

const button = `devices: [{id: a, kind: button, driver: {type: zigbee2mqtt, topic: a}}]`

func (m *mesh) pressed(want string) {
	m.T.Helper()
	m.Pass(time.Second)
	var presses []string
	for _, event := range m.Events("a") {
		presses = append(presses, event.Press)
	}
	if got := strings.Join(presses, " "); got != want {
		m.T.Errorf("the presses are %q, want %q", got, want)
	}
}

func TestEachPressCountsOnce(t *testing.T) {
	for name, options := range map[string]zigbeesim.Options{"json": {}, "attribute": {AttributeOutput: true}} {
		for _, settings := range []zigbeesim.Settings{{}, {Retain: true}, {ActionTwin: true}} {
			t.Run(name, func(t *testing.T) {
				run(t, button, options, settings, func(m *mesh) {
					for _, press := range []string{"single", "single", "single", devices.PressHold, "brightness_move_up"} {
						m.bodies["a"].Click(press)
					}
					const all = "single single single hold brightness_move_up"
					m.pressed(all)
					m.bridge.Restart()
					m.pressed(all)
					m.bodies["a"].Click("brightness_move_up")
					m.Pass(time.Second)
					m.Crash()
					m.Pass(time.Hour)
					m.pressed(all + " brightness_move_up")
					if sent := m.count("zigbee2mqtt"); sent > 0 {
						t.Errorf("the button was sent %d messages", sent)
					}
				})
			})
		}
	}
}

func TestWhatOnlyLooksLikeAPressIsNone(t *testing.T) {
	run(t, button, zigbeesim.Options{}, zigbeesim.Settings{}, func(m *mesh) {
		say := func(topic, payload string) {
			m.Must(m.Bus.Send("zigbee2mqtt/"+topic, []byte(payload), false))
			m.Pass(time.Second)
		}
		for _, payload := range []string{`{"action":""}`, `{"action":null}`, `{"action":{}}`, `{"battery":80}`, `{"action_l2":"single"}`, `single`} {
			say("a", payload)
		}
		say("a/action", "single")
		for range 2 { // a state file that holds an action
			say("bridge/state", "online")
			say("a", `{"action":"single","battery":80}`)
		}
		m.pressed("")
		say("bridge/state", "online")
		say("a", `{"action":"double"}`)
		m.pressed("double")

		say("bridge/info", `{"config":{"device_options":{"state_action":true}}}`)
		say("bridge/devices", `[{"friendly_name":"a","definition":{"exposes":[{"type":"switch"},{"property":"action","values":["hold","long"]}]}}]`)
		say("a", `{"action":"on_l1","state_l1":"ON"}`)
		say("a", `{"action":"long"}`)
		m.pressed("double long")
	})
}
