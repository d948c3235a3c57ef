// Package colorspace converts between sRGB and the forms in which lamps hold a colour. Brightness is no part of those.
package colorspace

import (
	"math"

	"readback/devices"
)

// ToHue gives a hue in turns, and a saturation from 0 to 1.
func ToHue(c devices.RGB) (h, s float64) {
	r, g, b := float64(c[0]), float64(c[1]), float64(c[2])
	top := max(r, g, b)
	spread := top - min(r, g, b)
	switch {
	case spread == 0:
		return 0, 0
	case top == r:
		h = 6 + (g-b)/spread
	case top == g:
		h = 2 + (b-r)/spread
	default:
		h = 4 + (r-g)/spread
	}
	return math.Mod(h, 6) / 6, spread / top
}

// FromHue is the reverse of ToHue, at full brightness.
func FromHue(h, s float64) (c devices.RGB) {
	for i := range c {
		away := math.Abs(math.Remainder(6*h-2*float64(i), 6)) // in sixths of a turn from the channel's own hue
		c[i] = toByte(1 - s*min(max(away-1, 0), 1))
	}
	return c
}

func toByte(fraction float64) uint8 { return uint8(math.Round(255 * min(max(fraction, 0), 1))) }

// ToXY gives an sRGB colour's CIE 1931 chromaticity.
func ToXY(c devices.RGB) (x, y float64) {
	var linear [3]float64
	for i, channel := range c {
		v := float64(channel) / 255
		if linear[i] = v / 12.92; v > 0.04045 {
			linear[i] = math.Pow((v+0.055)/1.055, 2.4)
		}
	}
	r, g, b := linear[0], linear[1], linear[2]
	x, y = 0.4124*r+0.3576*g+0.1805*b, 0.2126*r+0.7152*g+0.0722*b
	sum := max(x+y+0.0193*r+0.1192*g+0.9505*b, 1e-9)
	return x / sum, y / sum
}

// FromXY gives the nearest sRGB colour at full brightness.
func FromXY(x, y float64) (c devices.RGB) {
	z := 1 - x - y
	linear := [3]float64{3.2406*x - 1.5372*y - 0.4986*z, -0.9689*x + 1.8758*y + 0.0415*z, 0.0557*x - 0.2040*y + 1.0570*z}
	top := max(linear[0], linear[1], linear[2], 1e-9)
	for i, v := range linear {
		if v /= top; v > 0.0031308 {
			c[i] = toByte(1.055*math.Pow(v, 1/2.4) - 0.055)
		} else {
			c[i] = toByte(12.92 * v)
		}
	}
	return c
}
