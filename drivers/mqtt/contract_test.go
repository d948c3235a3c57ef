package mqtt_test

import (
	"testing"

	"readback/drivers/drivertest"
	"readback/internal/lab/rig/rigtest"
)

func TestContract(t *testing.T) {
	for name, device := range map[string]string{
		"switch":        `kind: switch, driver: {type: mqtt, command_topic: a/command, state_topic: a/state, availability: {state_topic: a/status}}`,
		"one-way":       `kind: switch, driver: {type: mqtt, command_topic: a/command, values: {true: 1, false: 0}}`,
		"echo":          `kind: switch, driver: {type: mqtt, command_topic: a/command, state_topic: a/state, echo: true}`,
		"json":          `kind: switch, driver: {type: mqtt, command_topic: a/set, state_topic: a, key: relay.on, path: relay.on, values: {true: true, false: false}, read: {topic: a/get}}`,
		"timer":         `preset: irrigation_zone, driver: {type: mqtt, command_topic: a/set, state_topic: a, read: {topic: a/get}, timer: {command_topic: a/timer/set, state_topic: a/timer}}`,
		"light":         `kind: light, properties: [color_temp, color], driver: {type: mqtt, command_topic: a/set, state_topic: a, key: state, path: state, read: {payload: "{}"}, properties: {brightness: {range: [0, 255]}}}`,
		"motor":         `preset: pump, driver: {type: mqtt, command_topic: a/set, state_topic: a, read: {topic: a/get}, properties: {speed: {command_topic: s/set, state_topic: s}, direction: {command_topic: d/set, state_topic: d, values: {forward: FWD, reverse: REV}}}}`,
		"valve":         `preset: irrigation_zone, driver: {type: mqtt, command_topic: a/set, state_topic: a, read: {topic: a/get}, properties: {position: {command_topic: p/set, state_topic: p}}}`,
		"cover":         `kind: cover, driver: {type: mqtt, command_topic: a/set, state_topic: a, range: [255, 0], motion: {state_topic: m}, stop: {topic: m/set, payload: STOP}, read: {topic: a/get}}`,
		"door":          `preset: garage_door, driver: {type: mqtt, pulse: {topic: a/press}, state_topic: a, states: {0: closed, 100: open}, read: {topic: a/get}}`,
		"lock":          `kind: lock, driver: {type: mqtt, command_topic: a/set, state_topic: a, read: {topic: a/get}}`,
		"dispenser":     `preset: feeder, driver: {type: mqtt, pulse: {topic: a/feed, payload: PRESS}, state_topic: a/count, read: {topic: a/get}}`,
		"sensor":        `kind: sensor, class: temperature, driver: {type: mqtt, state_topic: a, path: t, scale: 0.1}`,
		"button":        `kind: button, driver: {type: mqtt, topic: a}`,
		"json button":   `kind: button, driver: {type: mqtt, state_topic: a, path: key.event, states: {single: 1S}, availability: {state_topic: a/status}}`,
		"thermostat":    `kind: thermostat, driver: {type: mqtt, topic: a}`,
		"fahrenheit":    `kind: thermostat, properties: [temperature], driver: {type: mqtt, topic: a, format: fahrenheit, read: {topic: a/get}, properties: {mode: {values: {"off": 0, heat: 1}}}}`,
		"tenths":        `kind: thermostat, driver: {type: mqtt, command_topic: a/set, state_topic: a, scale: 0.1, read: {topic: a/get}}`,
		"slats":         `kind: cover, driver: {type: mqtt, topic: a, read: {topic: a/get}, properties: {tilt: {command_topic: t/set, state_topic: t, range: [0, 180]}}}`,
		"z-wave":        `kind: switch, driver: {` + zwaveSwitch + zwavePoll + `}`,
		"z-wave dimmer": `kind: light, driver: {` + zwaveDimmer + `}`,
		"cwww":          `kind: light, properties: [color_temp], driver: {` + cwwwLamp + `, read: {payload: "{}"}}`,
	} {
		t.Run(name, func(t *testing.T) {
			drivertest.Run(t, func(t *testing.T) drivertest.Subject { return rigtest.Subject(t, "devices: [{id: a, "+device+"}]") })
		})
	}
}
