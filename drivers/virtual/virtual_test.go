package virtual_test

import (
	"testing"

	"readback/drivers/drivertest"
	"readback/internal/lab/rig/rigtest"
)

func TestContract(t *testing.T) {
	for name, device := range map[string]string{
		"light":     `kind: light, driver: {type: virtual, state: {on: false, brightness: 50, color: red}}`,
		"motor":     `preset: pump, driver: {type: virtual, state: {speed: 10, direction: forward}}`,
		"valve":     `preset: irrigation_zone, driver: {type: virtual, state: {position: 0}}`,
		"cover":     `kind: cover, driver: {type: virtual}`,
		"dispenser": `preset: feeder, driver: {type: virtual}`,
		"sensor":    `kind: sensor, driver: {type: virtual, state: {value: true}}`,
	} {
		t.Run(name, func(t *testing.T) {
			drivertest.Run(t, func(t *testing.T) drivertest.Subject { return rigtest.Subject(t, "devices: [{id: a, "+device+"}]") })
		})
	}
}
