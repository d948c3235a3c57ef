package catalog_test

import (
	"fmt"
	"testing"

	"readback/internal/catalog"
	"readback/internal/config"
)

// Guards are stored under these names, so none may change.
func TestEachActuatorKeepsItsName(t *testing.T) {
	for entry, want := range map[string]string{
		"switch, driver: {type: tasmota, topic: a}":                                           "mqtt cmnd/a/POWER1",
		"lock, driver: {type: tasmota, topic: a, relay: 1, invert: true, fence: false}":       "mqtt cmnd/a/POWER1",
		"switch, driver: {type: mqtt, command_topic: cmnd/a/POWER}":                           "mqtt cmnd/a/POWER1",
		"switch, driver: {type: tasmota, topic: a, relay: 2}":                                 "mqtt cmnd/a/POWER2",
		"cover, driver: {type: tasmota, topic: a}":                                            "mqtt cmnd/a/ShutterPosition1",
		"switch, driver: {type: zigbee2mqtt, topic: A, endpoint: l2}":                         "mqtt zigbee2mqtt/A/l2/set state",
		"switch, driver: {type: shelly, topic: shellyplus1-0a1b2c}":                           "mqtt shellyplus1-0a1b2c/command/switch:0",
		"switch, driver: {type: shelly, topic: shelly1-0A1B2C}":                               "mqtt shellies/shelly1-0A1B2C/relay/0/command",
		`switch, driver: {type: mqtt, command_topic: b, values: {true: R1ON, false: R1OFF}}`:  "mqtt b  r1off r1on",
		"switch, driver: {type: gpio, pin: P1_11, active_low: true}":                          "gpio GPIO17",
		`switch, driver: {type: homekit, accessory: "1a:2b:3c:4d:5e:6f"}`:                     "homekit 1A2B3C4D5E6F 1 switch",
		`switch, driver: {type: homekit, accessory: "1A:2B:3C:4D:5E:6F", aid: 2, service: 9}`: "homekit 1A2B3C4D5E6F 2 9",
		"switch, driver: {type: virtual}":                                                     "",
		"sensor, driver: {type: tasmota, topic: a}":                                           "",
	} {
		cfg, err := config.Parse("gateway.yaml", fmt.Appendf(nil, "devices: [{id: it, kind: %s}]", entry), config.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if unit := cfg.House.Units[0]; catalog.Identify(unit.Device, unit.Wiring) != want {
			t.Errorf("%s is %q", entry, catalog.Identify(unit.Device, unit.Wiring))
		}
	}
}
