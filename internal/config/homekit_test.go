package config

import (
	"strings"
	"testing"
)

func TestHomeKitSection(t *testing.T) {
	const devices = `
devices:
  - {id: lamp, area: Hall, kind: light, driver: {type: virtual}}
  - {id: fan, kind: fan, driver: {type: virtual}}
  - {id: garage, preset: garage_door, driver: {type: virtual}}
  - {id: power, kind: sensor, class: power, driver: {type: virtual}}`
	for section, want := range map[string]string{
		"{}":                              "shows lamp fan.",
		"{interfaces: [absent0]}":         "shows lamp fan.",
		"{also: [garage], except: [fan]}": "shows lamp garage.",
		"{areas: [hall], also: [garage]}": "shows lamp garage.",
		"{devices: [fan], pin: 03145154}": "shows fan.",
		"{devices: [garage]}":             "list it under also",
		"{devices: [power]}":              "no tile",
		"{also: [garge]}":                 `no device "garge"`,
		"{areas: [Attic]}":                "no device is in the area",
		"{pin: 1234}":                     "eight digits",
		"{pin: 111-11-111}":               "too easy",
		"{listen: 51826}":                 "not an address",
	} {
		got := "shows"
		if cfg, err := Parse("gateway.yaml", []byte("homekit: "+section+devices), Options{}); err != nil {
			got = err.Error()
		} else {
			for _, unit := range cfg.House.Units {
				if cfg.HomeKit.Shows(unit.Device) {
					got += " " + unit.Device.ID
				}
			}
		}
		if !strings.Contains(got+".", want) {
			t.Errorf("%s: got %q, want %q", section, got, want)
		}
	}
}
