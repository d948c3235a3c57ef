package homekit_test

import (
	"testing"

	"readback/drivers/drivertest"
	"readback/internal/lab/rig/rigtest"
)

const wired = `driver: {type: homekit, accessory: "1a:2b:3c:4d:5e:6f"`

func TestContract(t *testing.T) {
	for name, device := range map[string]string{
		"switch":      `kind: switch, ` + wired + `}`,
		"light":       `kind: light, properties: [brightness, color_temp, color], ` + wired + `, aid: 7, service: 12}`,
		"motor":       `kind: motor, properties: [speed, direction], safety: {max_on: 1h}, ` + wired + `}`,
		"valve":       `preset: irrigation_zone, ` + wired + `, timer: true}`,
		"lock":        `kind: lock, ` + wired + `}`,
		"blind":       `kind: cover, ` + wired + `, stop: true}`,
		"garage":      `preset: garage_door, ` + wired + `}`,
		"leak":        `kind: sensor, class: leak, ` + wired + `}`,
		"thermometer": `kind: sensor, class: temperature, ` + wired + `}`,
		"button":      `kind: button, ` + wired + `}`,
		"slats":       `kind: cover, properties: [tilt], ` + wired + `}`,
		"thermostat":  `kind: thermostat, ` + wired + `, heat_only: true}`,
	} {
		t.Run(name, func(t *testing.T) {
			drivertest.Run(t, func(t *testing.T) drivertest.Subject { return rigtest.Subject(t, "devices: [{id: a, "+device+"}]") })
		})
	}
}
