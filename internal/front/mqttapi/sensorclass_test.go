package mqttapi

import (
	"strings"
	"testing"

	"readback/devices"
)

func TestSensorsHaveTheClassesThatStatisticsNeed(t *testing.T) {
	for _, c := range [][3]string{{"power", "W", "power"}, {"flow", "L/min", "volume_flow_rate"}, {"temperature", "°F", "temperature"}, {"power", "hp", ""}} {
		var e entity
		meter := devices.Device{Kind: devices.Sensor, Class: c[0], Properties: []devices.Spec{{Name: devices.Measured, Type: devices.TypeNumber, Unit: c[1]}}}
		if (&Front{}).describe(&e, meter); e.DeviceClass != c[2] || e.StateClass != "measurement" {
			t.Errorf("%s in %s is announced as %s", c[0], c[1], encode(e))
		}
	}
	if total := string(encode(entity{}.total("kWh"))); !strings.Contains(total, `"device_class":"energy","state_class":"total_increasing"`) {
		t.Errorf("a total is announced as %s", total)
	}
}
