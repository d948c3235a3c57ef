package talk

import (
	"errors"

	"readback/devices"
)

// LimitKelvin narrows color_temp to a lamp's range, so that a value it would clamp is refused.
func LimitKelvin(d *devices.Device, kelvin []float64) error {
	if len(kelvin) == 0 {
		return nil
	}
	if len(kelvin) != 2 || kelvin[0] < 1000 || kelvin[0] >= kelvin[1] || kelvin[1] > 20000 {
		return errors.New("kelvin needs the lamp's warmest and coldest white, like [2200, 6500]")
	}
	for i, spec := range d.Properties {
		if spec.Name == devices.ColorTemp {
			d.Properties[i].Min, d.Properties[i].Max = kelvin[0], kelvin[1]
			return nil
		}
	}
	return errors.New("kelvin goes with properties: [color_temp]")
}

// SetStep gives a property the distance between the device's own levels.
func SetStep(d *devices.Device, name devices.Property, step float64) {
	for i, spec := range d.Properties {
		if spec.Name == name {
			d.Properties[i].Step = step
		}
	}
}
