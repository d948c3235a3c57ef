package hapconn

import (
	"math"

	"readback/devices"
	"readback/internal/colorspace"
)

// Color is the colour, at full brightness, with a hue in degrees and a saturation in percent.
func Color(hue, saturation float64) devices.Value {
	return devices.Text(colorspace.FromHue(hue/360, saturation/100).String())
}

// HueAndSaturation is the reverse of Color, in whole numbers.
func HueAndSaturation(color devices.Value) (hue, saturation float64) {
	rgb, _ := devices.ParseColor(color.String()) // no colour reads as white
	turns, fraction := colorspace.ToHue(rgb)
	return math.Mod(math.Round(360*turns), 360), math.Round(100 * fraction)
}
