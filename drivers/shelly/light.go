package shelly

import (
	"math"

	"readback/devices"
	"readback/drivers/internal/talk"
)

// lightKeys is what a generation calls a light's values.
type lightKeys struct {
	level, kelvin string
	rgb           [3]string
	// whiteMode is the mode of a lamp with both colour and white while it shows white.
	whiteMode string
}

// decode adds a light's level and colour to a state. The form that is not shown gets no value.
func (k lightKeys) decode(d devices.Device, status talk.Object, state devices.State) {
	if level, ok := status.Between(k.level, 0, 100); ok && d.Has(d.Kind.Level()) {
		state[d.Kind.Level()] = devices.Number(level)
	}
	mode := status.Text("mode")
	if kelvin, ok := status.Between(k.kelvin, 1, 20000); d.Has(devices.ColorTemp) && mode != "" && mode != k.whiteMode {
		state[devices.ColorTemp] = devices.Value{}
	} else if ok && d.Has(devices.ColorTemp) {
		state[devices.ColorTemp] = devices.Number(kelvin)
	}
	if !d.Has(devices.Color) {
		return
	}
	rgb := devices.RGB{255, 255, 255}
	for i, key := range k.rgb {
		if channel, ok := status.Between(key, 0, 255); ok && mode != k.whiteMode {
			rgb[i] = uint8(math.Round(channel))
		} else if mode != k.whiteMode {
			return
		}
	}
	state[devices.Color] = devices.Text(rgb.String())
}
