package mqtt

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"

	"readback/devices"
	"readback/drivers/internal/talk"
)

// The formats of a target and a temperature.
const celsius, fahrenheit = "celsius", "fahrenheit"

// describeThermostat takes a config with its defaults.
func (c Config) describeThermostat(d *devices.Device) {
	if words := c.Properties[devices.HVACMode].Values; len(words) > 0 {
		talk.LimitModes(d, slices.Collect(maps.Keys(words))...)
	}
	usualStep := devices.Thermostat.Specs()[0].Step
	if c.main(*d).Format == fahrenheit && d.Properties[0].Step == usualStep {
		d.Properties[0].Step = 5.0 / 9 // 0 °C is a whole degree Fahrenheit, so each multiple is one
	}
}

func (m Mapping) encodeTarget(degrees float64) string {
	if m.Format == fahrenheit {
		degrees = math.Round(degrees*18+320) / 10
	}
	return strconv.FormatFloat(math.Round(degrees/cmp.Or(m.Scale, 1)*100)/100, 'f', -1, 64)
}

func (m Mapping) decodeDegrees(n float64) devices.Value {
	n *= cmp.Or(m.Scale, 1)
	if m.Format == fahrenheit {
		return devices.Number(talk.Celsius(n))
	}
	return devices.Number(math.Round(n*100) / 100)
}
