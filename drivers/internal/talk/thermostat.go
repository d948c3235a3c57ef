package talk

import (
	"math"
	"slices"

	"readback/devices"
)

// Celsius converts degrees Fahrenheit, to the hundredth.
func Celsius(fahrenheit float64) float64 { return math.Round((fahrenheit-32)*500/9) / 100 }

// LimitModes leaves a thermostat only the modes given, in the kind's own order.
func LimitModes(d *devices.Device, modes ...string) {
	for i, spec := range d.Properties {
		if spec.Name == devices.HVACMode {
			lacks := func(mode string) bool { return !slices.Contains(modes, mode) }
			d.Properties[i].Choices = slices.DeleteFunc(slices.Clone(spec.Choices), lacks)
		}
	}
}

// LimitTarget gives a thermostat the range that its maker states.
func LimitTarget(d *devices.Device, lowest, highest float64) {
	d.Properties[0].Min, d.Properties[0].Max = lowest, highest
}
