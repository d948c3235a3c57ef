package zigbee2mqtt_test

import (
	"testing"

	"readback/devices"
	"readback/simulators"
	"readback/simulators/zigbeesim"
)

const blind = `devices: [{id: a, kind: cover, properties: [tilt], driver: {type: zigbee2mqtt, topic: a}}]`

func TestATiltIsVerifiedAndLeavesThePositionAlone(t *testing.T) {
	for name, settings := range map[string]zigbeesim.Settings{
		"standard": {}, "reversed": {Invert: true}, "invert_cover": {InvertCover: true}, "battery": {Battery: true},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, blind, zigbeesim.Options{}, settings, func(m *mesh) {
				m.Write("a position=40 tilt=80", devices.Verified)
				m.truly("a", "position=40 tilt=80")
				positions := m.count(`"position"`)
				m.Write("a tilt=30", devices.Verified)
				m.truly("a", "position=40 tilt=30")
				if m.count(`"position"`) > positions {
					t.Error("a position was sent with the tilt")
				}
				m.bodies["a"].SetFault(simulators.Stuck, true)
				m.Write("a tilt=70", devices.Failed) // the echo is the very number that a standard model holds
			})
		})
	}
}
