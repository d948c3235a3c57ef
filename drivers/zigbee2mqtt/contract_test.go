package zigbee2mqtt_test

import (
	"testing"

	"readback/drivers/drivertest"
	"readback/internal/lab/rig/rigtest"
)

func TestContract(t *testing.T) {
	for name, device := range map[string]string{
		"switch":       `kind: switch, driver: {type: zigbee2mqtt, topic: "Büro/Desk plug"}`,
		"endpoint":     `kind: switch, driver: {type: zigbee2mqtt, topic: a, endpoint: l2, base: home/zigbee}`,
		"awkward name": `kind: switch, driver: {type: zigbee2mqtt, topic: bridge lamp}`,
		"valve":        `preset: irrigation_zone, driver: {type: zigbee2mqtt, topic: a}`,
		"light":        `kind: light, properties: [brightness, color_temp, color], driver: {type: zigbee2mqtt, topic: a}`,
		"fan":          `kind: fan, properties: [speed], driver: {type: zigbee2mqtt, topic: a}`,
		"cover":        `kind: cover, driver: {type: zigbee2mqtt, topic: a}`,
		"reversed":     `kind: cover, driver: {type: zigbee2mqtt, topic: a, invert: true}`,
		"tilt":         `kind: cover, properties: [tilt], driver: {type: zigbee2mqtt, topic: a}`,
		"thermostat":   `kind: thermostat, properties: [mode, temperature], driver: {type: zigbee2mqtt, topic: a}`,
		"button":       `kind: button, driver: {type: zigbee2mqtt, topic: a}`,
		"lock":         `kind: lock, driver: {type: zigbee2mqtt, topic: a}`,
		"meter":        `kind: sensor, class: power, driver: {type: zigbee2mqtt, topic: a}`,
		"leak":         `kind: sensor, class: leak, driver: {type: zigbee2mqtt, topic: a}`,
		"get":          `kind: light, properties: [brightness, color_temp, color], driver: {type: zigbee2mqtt, topic: a, read: get}`,
		"reports":      `kind: switch, driver: {type: zigbee2mqtt, topic: a, read: reports}`,
		"one-way":      `kind: switch, driver: {type: zigbee2mqtt, topic: a, read: none}`,
	} {
		t.Run(name, func(t *testing.T) {
			drivertest.Run(t, func(t *testing.T) drivertest.Subject { return rigtest.Subject(t, "devices: [{id: a, "+device+"}]") })
		})
	}
}
