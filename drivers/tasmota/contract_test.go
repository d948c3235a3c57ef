package tasmota_test

import (
	"testing"

	"readback/drivers/drivertest"
	"readback/internal/lab/rig/rigtest"
)

func TestContract(t *testing.T) {
	for name, device := range map[string]string{
		"relay":         `kind: switch, driver: {type: tasmota, topic: a}`,
		"no fence":      `kind: switch, driver: {type: tasmota, topic: a, fence: false}`,
		"renamed":       `kind: switch, driver: {type: tasmota, topic: a, relay: 3, full_topic: "home/%topic%/%prefix%", prefixes: [c, s, t], state_text: [AUS, AN]}`,
		"valve":         `preset: irrigation_zone, driver: {type: tasmota, topic: a}`,
		"lock":          `kind: lock, driver: {type: tasmota, topic: a, invert: true}`,
		"light":         `kind: light, properties: [brightness, color_temp, color], driver: {type: tasmota, topic: a}`,
		"fan":           `kind: fan, properties: [speed], driver: {type: tasmota, topic: a}`,
		"shutter":       `kind: cover, driver: {type: tasmota, topic: a, shutter: 2, invert: true}`,
		"door":          `preset: garage_door, driver: {type: tasmota, topic: a, closed_switch: 1, open_switch: 2}`,
		"dispenser":     `preset: feeder, driver: {type: tasmota, topic: a, counter: 1}`,
		"meter":         `kind: sensor, class: power, driver: {type: tasmota, topic: a}`,
		"input":         `kind: sensor, class: leak, driver: {type: tasmota, topic: a, sensor: Switch1}`,
		"channel":       `kind: light, properties: [brightness], driver: {type: tasmota, topic: a, relay: 3, light: channel}`,
		"split rgb":     `kind: light, properties: [brightness, color], driver: {type: tasmota, topic: a, light: rgb}`,
		"split white":   `kind: light, properties: [brightness, color_temp], driver: {type: tasmota, topic: a, relay: 2, light: white}`,
		"ifan":          `kind: fan, properties: [speed], driver: {type: tasmota, topic: a, ifan: true}`,
		"second meter":  `kind: sensor, class: power, driver: {type: tasmota, topic: a, sensor: ENERGY.Power.1, total: ENERGY.Total.1}`,
		"deep sleep":    `kind: sensor, class: temperature, driver: {type: tasmota, topic: a, sensor: DS18B20.Temperature, sleepy: true}`,
		"button":        `kind: button, driver: {type: tasmota, topic: a, button: 2}`,
		"slats":         `kind: cover, properties: [tilt], driver: {type: tasmota, topic: a}`,
		"quarter slats": `kind: cover, driver: {type: tasmota, topic: a, tilt: [90, 0]}`,
	} {
		t.Run(name, func(t *testing.T) {
			drivertest.Run(t, func(t *testing.T) drivertest.Subject { return rigtest.Subject(t, "devices: [{id: a, "+device+"}]") })
		})
	}
}
