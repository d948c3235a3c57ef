package drivertest_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"readback/devices"
	"readback/internal/config"
	"readback/internal/lab/rig/rigtest"
	"readback/simulators"
)

const (
	onMQTT    = "type: mqtt, topic: key"
	onTasmota = "type: tasmota, topic: key"
	onGen2    = "type: shelly, topic: key"
	onGen1    = "type: shelly, topic: key, gen: 1"
	onHomeKit = `type: homekit, accessory: "1a:2b:3c:4d:5e:6f"`
	onPin     = "type: gpio, pin: GPIO4, active_low: true"
)

func withButton(t *testing.T, driver string, test func(h *rigtest.House)) {
	house := fmt.Sprintf(`
devices:
  - {id: key, kind: button, driver: {%s}}
  - {id: lamp, kind: light, driver: {type: tasmota, topic: lamp}}
routines:
  - {id: flip, triggers: [{press: key, action: single}], steps: [{device: lamp, toggle: true}]}
`, driver)
	t.Run(driver, func(t *testing.T) {
		rigtest.Run(t, house, func(_ *testing.T, h *rigtest.House) {
			h.Pass(time.Second)
			test(h)
		})
	})
}

func heard(h *rigtest.House, want string) {
	h.T.Helper()
	h.Pass(5 * time.Second)
	var presses []string
	for _, event := range h.Events("key") {
		presses = append(presses, event.Press)
	}
	if got := strings.Join(presses, " "); got != want {
		h.T.Fatalf("the presses are %q, want %q", got, want)
	}
}

func say(h *rigtest.House, topic, payload string) {
	h.Must(h.Bus.Send(topic, []byte(payload), false))
	h.Pass(10 * time.Millisecond)
}

func TestEachButtonTellsItsPressesOnceAndARestartRepeatsNone(t *testing.T) {
	for _, driver := range []string{onMQTT, onTasmota, onGen2, onGen1, onGen1 + ", sleepy: true", onHomeKit, onPin} {
		withButton(t, driver, func(h *rigtest.House) {
			for _, press := range []string{devices.PressDouble, devices.PressHold, devices.PressSingle} {
				h.Body("key").Click(press)
				h.Pass(3 * time.Second)
			}
			h.Crash()
			h.Pass(2 * time.Minute)
			heard(h, "double hold single")
			h.Truly("lamp on=true")
			h.Body("key").Click(devices.PressSingle)
			heard(h, "double hold single single")
			h.Truly("lamp on=false")
		})
	}
}

func TestThreeQuickPressesToggleThreeTimes(t *testing.T) {
	for _, driver := range []string{onMQTT, onTasmota, onGen2, onGen1, onHomeKit, onPin} {
		for _, lampTakes := range []time.Duration{0, 100 * time.Millisecond} {
			withButton(t, driver, func(h *rigtest.House) {
				h.Body("lamp").SetDelay(lampTakes)
				for range 3 {
					h.Body("key").Click(devices.PressSingle)
				}
				heard(h, "single single single")
				h.Truly("lamp on=true")
				if starts := h.Body("lamp").Starts(); starts != 2 {
					h.T.Fatalf("the lamp came on %d times, want 2", starts)
				}
			})
		}
	}
}

func TestAPressWhileTheLinkWasDownIsNone(t *testing.T) {
	for _, driver := range []string{onMQTT, onTasmota, onGen2, onGen1} {
		withButton(t, driver, func(h *rigtest.House) {
			h.Body("key").SetFault(simulators.Offline, true)
			h.Body("key").Click(devices.PressSingle)
			h.Pass(10 * time.Second)
			h.Body("key").Heal()
			h.Pass(time.Minute)
			h.SetLinkDown(true)
			h.Body("key").Click(devices.PressSingle)
			h.Pass(10 * time.Second)
			h.SetLinkDown(false)
			h.Pass(time.Minute)
			heard(h, "")
			h.Truly("lamp on=false")
		})
	}
}

func TestAChatteringButtonIsCutOffAndRecovers(t *testing.T) {
	withButton(t, onMQTT, func(h *rigtest.House) {
		for range 200 {
			h.Body("key").Click(devices.PressDouble)
			h.Pass(10 * time.Millisecond)
		}
		heard(h, strings.TrimSpace(strings.Repeat("double ", 50)))
		h.Alerts(string(devices.AlertNotice) + "/key")
		h.Body("key").Click(devices.PressSingle)
		h.Pass(time.Second)
		h.Truly("lamp on=true")
		h.Alerts()
	})
}

func TestAShellysSecondDeliveryAndBacklogAreNoPresses(t *testing.T) {
	withButton(t, onGen2, func(h *rigtest.House) {
		event := func(input int, name string, age time.Duration) string {
			const frame = `{"src":"x","method":"NotifyEvent","params":{"events":[{"component":"input:%d","event":%q,"ts":%d.25}]}}`
			return fmt.Sprintf(frame, input, name, time.Now().Add(-age).Unix())
		}
		double := event(0, "double_push", 0)
		say(h, "key/events/rpc", double)
		say(h, "key/events/rpc", double)
		say(h, "key/events/rpc", event(1, "single_push", 0))
		say(h, "key/online", "true")
		say(h, "key/events/rpc", event(0, "single_push", time.Minute))
		heard(h, "double")
		say(h, "key/events/rpc", event(0, "long_push", time.Hour)) // only its clock is wrong
		heard(h, "double hold")
	})
}

func TestTheFormsOfAPress(t *testing.T) {
	withButton(t, onTasmota, func(h *rigtest.House) {
		say(h, "stat/key/BUTTON1", `{"ACTION":"DOUBLE"}`)
		say(h, "stat/key/BUTTON1", `{"Button1":{"Action":"HOLD"}}`)
		say(h, "stat/key/RESULT", `{"Button1":{"Action":"CLEAR"}}`)
		say(h, "stat/key/RESULT", `{"Button2":{"Action":"SINGLE"}}`)
		say(h, "tele/key/STATE", `{"Button1":{"Action":"SINGLE"}}`)
		heard(h, "double hold release")
	})
	withButton(t, onMQTT, func(h *rigtest.House) {
		for _, payload := range []string{"PRESS", `{"event_type":"long_press"}`, `{"action":""}`, `{"battery":90}`, `{"action":`, "None", "left"} {
			say(h, "key", payload)
		}
		heard(h, "single hold left")
	})
}

func TestAPinWaitsOnlyForThePressesThatItTells(t *testing.T) {
	// The simulated finger rests on the button for 80 ms, and its contact bounces.
	for options, within := range map[string]time.Duration{"": 410, ", double: false": 110, ", double: false, hold: false": 30} {
		withButton(t, onPin+options, func(h *rigtest.House) {
			h.Body("key").Click(devices.PressSingle)
			h.Pass((within - 15) * time.Millisecond)
			h.Truly("lamp on=false")
			h.Pass(15 * time.Millisecond)
			h.Truly("lamp on=true")
			heard(h, "single")
		})
	}
}

func TestWhatADriverCannotDoIsAConfigError(t *testing.T) {
	for entry, want := range map[string]string{
		"kind: thermostat, driver: {" + onTasmota + "}":                                "has no thermostat",
		"kind: thermostat, driver: {" + onPin + "}":                                    "no thermostat",
		"kind: thermostat, properties: [mode], driver: {" + onGen1 + "}":               "has no mode",
		"kind: thermostat, driver: {" + onGen2 + ", component: switch}":                "thermostat or blutrv",
		"kind: thermostat, properties: [mode], driver: {type: mqtt, command_topic: a}": "mode needs a command_topic",
		"kind: cover, properties: [tilt], driver: {type: mqtt, command_topic: a}":      "tilt needs a command_topic",
		"kind: cover, properties: [tilt], driver: {" + onGen1 + "}":                    "has a tilt",
		"kind: cover, properties: [tilt], driver: {" + onTasmota + ", pulse: 1s}":      "only a shutter",
		"kind: cover, properties: [tilt], driver: {type: gpio, pulse_pin: GPIO4}":      "has no tilt",
		"kind: cover, driver: {" + onTasmota + ", tilt: [5]}":                          "tilt needs the angles",
		"kind: button, driver: {type: mqtt}":                                           "state_topic",
		"kind: button, driver: {" + onMQTT + ", read: {topic: a}}":                     "a button takes only",
		"kind: button, driver: {" + onMQTT + ", states: {single: a, double: A}}":       "a word of its own",
		"kind: button, driver: {" + onGen2 + ", component: switch}":                    "input or bthomedevice",
		"kind: switch, driver: {" + onPin + ", double: false}":                         "no use for double",
	} {
		_, err := config.Parse("gateway.yaml", []byte("devices: [{id: a, "+entry+"}]"), config.Options{})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", entry, err, want)
		}
	}
}
