package discover_test

import (
	"strings"
	"testing"

	"readback/drivers"
	"readback/internal/setup/discover"
)

func TestZigbeeThermostatsButtonsAndTilt(t *testing.T) {
	const (
		relay  = `{"type":"switch","features":[{"property":"state","access":7}]}`
		action = `{"type":"enum","name":"action","property":"action","access":1,"values":`
	)
	for name, c := range map[string]struct{ exposes, has, lacks string }{
		"radiator valve": {
			exposes: `{"type":"climate","features":[{"property":"occupied_heating_setpoint","access":7,"value_min":4,"value_max":35,"value_step":0.5},
				{"property":"local_temperature","access":5},{"property":"system_mode","access":7,"values":["off","heat","dry"]}]}`,
			has: "kind: thermostat|properties: [target, mode, temperature]|range: [4, 35], modes: [off, heat]", lacks: "step",
		},
		"datapoints in whole degrees": {
			exposes: `{"type":"climate","features":[{"property":"current_heating_setpoint","access":3,"value_step":1},
				{"property":"system_mode","access":3,"values":["heat"]}]}`,
			has: "cannot be asked|step: 1|properties: [target]", lacks: "modes",
		},
		"blind":  {exposes: `{"type":"cover","features":[{"property":"position","access":7},{"property":"tilt","access":7}]}`, has: "[position, tilt]", lacks: "button"},
		"remote": {exposes: action + `["on","off"]}`, has: "kind: button", lacks: "class"},
		"rocker": {exposes: relay + "," + action + `["single","double"]}`, has: "kind: switch|name: Thing button", lacks: "Thing 2"},
		"relay":  {exposes: relay + "," + action + `["on","off"]}`, has: "kind: switch", lacks: "kind: button"},
		"lock": {
			exposes: `{"type":"lock","features":[{"property":"state","access":7}]},` + action + `["unlock"]}`, has: "kind: lock", lacks: "kind: button",
		},
	} {
		list := `[{"friendly_name":"Thing","definition":{"exposes":[` + c.exposes + `]}}]`
		got := scan(t, []drivers.Message{{Topic: "zigbee2mqtt/bridge/devices", Payload: []byte(list)}}, discover.Options{}).YAML()
		parse(t, got)
		for want := range strings.SplitSeq(c.has, "|") {
			if !strings.Contains(got, want) || strings.Contains(got, c.lacks) {
				t.Errorf("%s: want %q and no %q in:\n%s", name, want, c.lacks, got)
			}
		}
	}
}
