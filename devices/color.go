package devices

import (
	"encoding/hex"
	"fmt"
	"math"
	"strings"
)

// RGB is a colour's red, green and blue.
type RGB [3]uint8

// ParseColor reads a CSS colour name or #rrggbb.
func ParseColor(text string) (RGB, bool) {
	text = strings.ToLower(strings.ReplaceAll(text, " ", ""))
	if rgb, ok := cssColors[text]; ok {
		return RGB{uint8(rgb >> 16), uint8(rgb >> 8), uint8(rgb)}, true
	}
	digits, ok := strings.CutPrefix(text, "#")
	raw, err := hex.DecodeString(digits)
	if !ok || err != nil || len(raw) != 3 {
		return RGB{}, false
	}
	return RGB(raw), true
}

func (c RGB) String() string { return fmt.Sprintf("#%02x%02x%02x", c[0], c[1], c[2]) }

// Full scales a colour to full brightness, since lamps keep brightness apart from colour.
func (c RGB) Full() RGB {
	top := float64(max(c[0], c[1], c[2]))
	if top == 0 {
		return c
	}
	for i := range c {
		c[i] = uint8(math.Round(float64(c[i]) * 255 / top))
	}
	return c
}

func (c RGB) distance(other RGB) float64 {
	a, b := c.Full(), other.Full()
	var worst float64
	for i := range a {
		worst = max(worst, math.Abs(float64(a[i])-float64(b[i])))
	}
	return worst
}
