package matter_test

import (
	"testing"

	"readback/drivers/drivertest"
	"readback/internal/lab/rig/rigtest"
)

const (
	server = "matter: {url: \"ws://server:5580/ws\"}\n"
	wired  = `driver: {type: matter, node: 7`
)

func TestContract(t *testing.T) {
	for name, device := range map[string]string{
		"switch":      `kind: switch, ` + wired + `}`,
		"echo":        `kind: switch, ` + wired + `, echo: true}`,
		"light":       `kind: light, properties: [brightness, color_temp, color], ` + wired + `, endpoint: 3}`,
		"fan":         `kind: fan, properties: [speed], ` + wired + `}`,
		"motor":       `kind: motor, properties: [speed, direction], safety: {max_on: 1h}, ` + wired + `}`,
		"valve":       `preset: irrigation_zone, properties: [position], ` + wired + `}`,
		"lock":        `kind: lock, ` + wired + `}`,
		"garage":      `preset: garage_door, ` + wired + `}`,
		"slats":       `kind: cover, properties: [tilt], ` + wired + `}`,
		"leak":        `kind: sensor, class: leak, ` + wired + `, sleepy: true}`,
		"thermometer": `kind: sensor, class: temperature, ` + wired + `}`,
		"button":      `kind: button, ` + wired + `}`,
		"thermostat":  `kind: thermostat, ` + wired + `}`,
	} {
		t.Run(name, func(t *testing.T) {
			drivertest.Run(t, func(t *testing.T) drivertest.Subject {
				return rigtest.Subject(t, server+"devices: [{id: a, "+device+"}]")
			})
		})
	}
}
