package gpio_test

import (
	"strings"
	"testing"

	"readback/internal/config"
)

func TestMistakesAreNamed(t *testing.T) {
	const relay = "kind: switch, driver: {type: gpio, pin: GPIO17}"
	for text, want := range map[string]string{
		"kind: switch, driver: {type: gpio}":                                             "needs a pin",
		"kind: switch, driver: {type: gpio, pin: GPOI17}":                                `there is no pin "GPOI17"`,
		"kind: switch, driver: {type: gpio, pin: GPIO99}":                                `there is no pin "GPIO99"`,
		"kind: switch, driver: {type: gpio, pin: P1_6}":                                  "P1_6 is GROUND",
		"kind: switch, driver: {type: gpio, pin: P1_41}":                                 "not on the header",
		"kind: light, driver: {type: gpio, pwm_pin: 'pwmchip0/../..:1'}":                 "is not CHIP:OFFSET",
		"kind: switch, driver: {type: gpio, pin: GPIO17, pulse: 1s}":                     "has no use for pulse",
		"kind: light, properties: [brightness], driver: {type: gpio, pin: GPIO17}":       "need pwm_pin",
		"kind: light, driver: {type: gpio, pwm_pin: GPIO17}":                             "GPIO17 has no PWM",
		"kind: light, driver: {type: gpio, pwm_pin: GPIO18, active_low: true}":           "use pwm_inverted",
		"preset: pump, driver: {type: gpio, forward_pin: GPIO5}":                         "go together",
		"preset: pump, driver: {type: gpio, forward_pin: GPIO5, reverse_pin: P1_29}":     "are both GPIO5",
		"preset: garage_door, driver: {type: gpio, pin: GPIO5}":                          "needs pulse_pin",
		"preset: garage_door, driver: {type: gpio, pulse_pin: GPIO5, pulse: 1m}":         "pulse must be from",
		"preset: garage_door, driver: {type: gpio, " + bridge + ", travel: 20s}":         "needs closed_pin and open_pin",
		"kind: cover, driver: {type: gpio, " + bridge + "}":                              "needs travel",
		"preset: feeder, driver: {type: gpio, pin: GPIO5}":                               "needs counter_pin, or else pulse",
		"kind: sensor, class: flow, driver: {type: gpio, pin: GPIO5}":                    "needs pulses_per_litre",
		"kind: sensor, class: flow, driver: {type: gpio, pin: 5, pulses_per_litre: -1}":  "must be from 0.01",
		"kind: sensor, class: leak, driver: {type: gpio, pin: GPIO5, pull: sideways}":    "pull must be",
		relay + "},\n{id: b, kind: light, driver: {type: gpio, pin: P1_11}":              "GPIO17 is already used by a on line 1",
		relay + "}]\ngpio: {heartbeat: {pin: 17}}\n#":                                    "GPIO17 is already used by a",
		relay + "}]\ngpio: {heartbeat: {pin: GPIO4}, emergency_stop: {pin: P1_7}}\n#":    "already used by gpio.heartbeat",
		relay + "}]\ngpio: {emergency_stop: {normally_closed: true}}\n#":                 "emergency_stop needs a pin",
		relay + "}]\ngpio: {heartbeat: {pin: GPIO4, every: 1ms}, emergency_stop: {}}\n#": "every must be from",
	} {
		_, err := config.Parse("gateway.yaml", []byte("devices: [{id: a, "+text+"}]"), config.Options{})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot %v, want %q", text, err, want)
		}
	}
}
