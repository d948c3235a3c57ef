package shelly_test

import (
	"testing"

	"readback/drivers/drivertest"
	"readback/internal/lab/rig/rigtest"
)

func TestContract(t *testing.T) {
	for name, device := range map[string]string{
		"pump":           `preset: pump, driver: {type: shelly, topic: shellyplus1pm-0a1b2c}`,
		"prefix":         `kind: switch, driver: {type: shelly, topic: home/cellar/relay, channel: 1}`,
		"lock":           `kind: lock, driver: {type: shelly, topic: a, invert: true}`,
		"dimmer":         `kind: light, properties: [brightness], driver: {type: shelly, topic: a}`,
		"white":          `kind: light, properties: [brightness, color_temp], driver: {type: shelly, topic: a}`,
		"bulb":           `kind: light, properties: [brightness, color_temp, color], driver: {type: shelly, topic: a}`,
		"strip":          `kind: light, properties: [brightness, color], driver: {type: shelly, topic: a}`,
		"cover":          `kind: cover, driver: {type: shelly, topic: a}`,
		"door":           `preset: garage_door, driver: {type: shelly, topic: a, closed_input: 0, open_input: 100}`,
		"dispenser":      `preset: feeder, driver: {type: shelly, topic: a, counter_input: 2}`,
		"meter":          `kind: sensor, class: power, driver: {type: shelly, topic: a}`,
		"input":          `kind: sensor, class: leak, driver: {type: shelly, topic: a}`,
		"flood":          `kind: sensor, class: leak, driver: {type: shelly, topic: a, component: flood, sleepy: true}`,
		"gen1 relay":     `kind: switch, driver: {type: shelly, topic: shelly1-0A1B2C}`,
		"gen1 valve":     `preset: main_shutoff, essential: false, driver: {type: shelly, topic: shellies/gas, component: valve}`,
		"gen1 white":     `kind: light, properties: [brightness, color_temp], driver: {type: shelly, topic: a, gen: 1}`,
		"gen1 bulb":      `kind: light, properties: [brightness, color_temp, color], driver: {type: shelly, topic: a, gen: 1}`,
		"gen1 roller":    `kind: cover, driver: {type: shelly, topic: a, gen: 1}`,
		"gen1 meter":     `kind: sensor, class: power, driver: {type: shelly, topic: a, gen: 1}`,
		"gen1 input":     `kind: sensor, class: door, driver: {type: shelly, topic: a, gen: 1}`,
		"gen1 3em":       `kind: sensor, class: power, driver: {type: shelly, topic: shellyem3-0A1B2C, component: emeter, channel: 2}`,
		"gen1 gas":       `kind: sensor, class: gas, driver: {type: shelly, topic: shellygas-0A1B2C, sensor: sensor/gas}`,
		"breaker":        `kind: switch, driver: {type: shelly, topic: a, component: cb}`,
		"button":         `kind: button, driver: {type: shelly, topic: shellyplusi4-0a1b2c, channel: 2}`,
		"gen1 button":    `kind: button, driver: {type: shelly, topic: shellyix3-0A1B2C}`,
		"battery button": `kind: button, driver: {type: shelly, topic: shellybutton1-0A1B2C}`,
		"slats":          `kind: cover, properties: [tilt], driver: {type: shelly, topic: a}`,
		"thermostat":     `kind: thermostat, driver: {type: shelly, topic: a}`,
		"cooler":         `kind: thermostat, driver: {type: shelly, topic: a, cooling: true}`,
		"blu trv":        `kind: thermostat, driver: {type: shelly, topic: shellyblugwg3-0a1b2c}`,
		"gen1 trv":       `kind: thermostat, driver: {type: shelly, topic: shellytrv-0A1B2C}`,
	} {
		t.Run(name, func(t *testing.T) {
			drivertest.Run(t, func(t *testing.T) drivertest.Subject { return rigtest.Subject(t, "devices: [{id: a, "+device+"}]") })
		})
	}
}
