package esphome_test

import (
	"testing"

	"readback/drivers/drivertest"
	"readback/internal/lab/rig/rigtest"
)

const (
	key   = "AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8="
	wired = `driver: {type: esphome, host: garden.local, entity: Thing`
)

func TestContract(t *testing.T) {
	for name, device := range map[string]string{
		"switch":      `kind: switch, ` + wired + `}`,
		"encrypted":   `kind: switch, ` + wired + `, key: "` + key + `"}`,
		"optimistic":  `kind: switch, ` + wired + `, echo: true}`,
		"light":       `kind: light, properties: [brightness, color_temp, color], ` + wired + `, device: Shed, fade: 1s}`,
		"fan":         `kind: fan, properties: [speed], ` + wired + `, speeds: 3}`,
		"motor":       `kind: motor, properties: [speed, direction], safety: {max_on: 1h}, ` + wired + `}`,
		"valve":       `preset: irrigation_zone, properties: [position], ` + wired + `, timer: true}`,
		"relay valve": `preset: irrigation_zone, ` + wired + `, domain: switch, timer: true}`,
		"lock":        `kind: lock, ` + wired + `}`,
		"garage":      `preset: garage_door, ` + wired + `}`,
		"slats":       `kind: cover, properties: [tilt], ` + wired + `}`,
		"leak":        `kind: sensor, class: leak, ` + wired + `}`,
		"meter":       `kind: sensor, class: flow, ` + wired + `, total: Litres}`,
		"button":      `kind: button, ` + wired + `}`,
		"thermostat":  `kind: thermostat, ` + wired + `}`,
	} {
		t.Run(name, func(t *testing.T) {
			drivertest.Run(t, func(t *testing.T) drivertest.Subject { return rigtest.Subject(t, "devices: [{id: a, "+device+"}]") })
		})
	}
}
