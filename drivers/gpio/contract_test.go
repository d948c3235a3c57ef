package gpio_test

import (
	"context"
	"testing"

	"readback/devices"
	"readback/drivers/drivertest"
	"readback/internal/lab/rig/rigtest"
)

const (
	bridge   = "forward_pin: GPIO5, reverse_pin: GPIO6"
	switches = "closed_pin: GPIO24, open_pin: GPIO25"
)

func subject(t *testing.T, device string) drivertest.Subject {
	s := rigtest.Subject(t, "devices: [{id: a, "+device+"}]")
	s.Wired = true
	return s
}

func TestContract(t *testing.T) {
	for name, device := range map[string]string{
		"relay":           `kind: switch, driver: {type: gpio, pin: GPIO17}`,
		"active low":      `preset: irrigation_zone, driver: {type: gpio, pin: P1_11, active_low: true}`,
		"strike":          `kind: lock, driver: {type: gpio, pin: 17, invert: true}`,
		"dimmer":          `kind: light, driver: {type: gpio, pwm_pin: GPIO18}`,
		"fan":             `kind: fan, driver: {type: gpio, pin: GPIO17, active_low: true, pwm_pin: GPIO18, pwm_inverted: true}`,
		"motor":           `preset: pump, driver: {type: gpio, ` + bridge + `, pwm_pin: GPIO12}`,
		"blind":           `kind: cover, driver: {type: gpio, ` + bridge + `, ` + switches + `, travel: 10s}`,
		"motorised valve": `preset: irrigation_zone, properties: [position], driver: {type: gpio, ` + bridge + `, ` + switches + `, travel: 8s}`,
		"door":            `preset: garage_door, driver: {type: gpio, pulse_pin: GPIO23, active_low: true, ` + switches + `}`,
		"door, 1 switch":  `preset: garage_door, driver: {type: gpio, pulse_pin: GPIO23, closed_pin: GPIO24}`,
		"blind door":      `preset: garage_door, unverified: true, driver: {type: gpio, pulse_pin: GPIO23}`,
		"feeder":          `preset: feeder, driver: {type: gpio, pin: GPIO5, counter_pin: GPIO6}`,
		"timed feeder":    `preset: feeder, unverified: true, driver: {type: gpio, pin: GPIO5, pulse: 1s}`,
		"input":           `kind: sensor, class: leak, driver: {type: gpio, pin: GPIO4, active_low: true}`,
		"meter":           `kind: sensor, class: flow, driver: {type: gpio, pin: GPIO22, pulses_per_litre: 450}`,
		"button":          `kind: button, driver: {type: gpio, pin: GPIO4, active_low: true}`,
		"quick button":    `kind: button, driver: {type: gpio, pin: GPIO4, double: false, hold: false}`,
	} {
		t.Run(name, func(t *testing.T) {
			drivertest.Run(t, func(t *testing.T) drivertest.Subject { return subject(t, device) })
		})
	}
}

// shutOnce is a valve without a switch, which has no state to read before it has been shut once.
type shutOnce struct{ devices.Driver }

func (d shutOnce) Start(report func(devices.Observation)) error {
	if err := d.Driver.Start(report); err != nil {
		return err
	}
	return d.Write(context.Background(), devices.Command{Set: rigtest.State("open=false")})
}

func TestContractOfValvesWithoutSwitches(t *testing.T) {
	for name, wiring := range map[string]string{"latching": "latching: true", "motorised": "travel: 300ms"} {
		t.Run(name, func(t *testing.T) {
			drivertest.Run(t, func(t *testing.T) drivertest.Subject {
				s := subject(t, "preset: irrigation_zone, driver: {type: gpio, "+bridge+", "+wiring+"}")
				s.Driver = shutOnce{s.Driver}
				return s
			})
		})
	}
}
