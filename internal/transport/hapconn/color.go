package hapconn

import (
	"math"

	"readback/devices"
)

// Color is the colour, at full brightness, with a hue in degrees and a saturation in percent.
func Color(hue, saturation float64) devices.Value {
	var rgb devices.RGB
	for i, offset := range []float64{5, 3, 1} {
		sector := math.Mod(offset+hue/60, 6)
		rgb[i] = uint8(math.Round(255 * (1 - saturation/100*max(0, min(sector, 4-sector, 1)))))
	}
	return devices.Text(rgb.String())
}

// HueAndSaturation is the reverse of Color, in whole numbers.
func HueAndSaturation(color devices.Value) (hue, saturation float64) {
	rgb, _ := devices.ParseColor(color.String()) // no colour reads as white
	r, g, b := float64(rgb[0]), float64(rgb[1]), float64(rgb[2])
	top := max(r, g, b)
	spread := top - min(r, g, b)
	switch {
	case spread == 0:
		return 0, 0
	case top == r:
		hue = (g - b) / spread
	case top == g:
		hue = (b-r)/spread + 2
	default:
		hue = (r-g)/spread + 4
	}
	return math.Mod(math.Round(hue*60)+360, 360), math.Round(100 * spread / top)
}
