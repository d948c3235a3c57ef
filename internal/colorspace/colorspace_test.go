package colorspace

import (
	"math"
	"math/rand/v2"
	"testing"

	"readback/devices"
)

func TestAColourSurvivesTheLampsUnits(t *testing.T) {
	spec, dice := devices.Spec{Name: devices.Color, Tolerance: 6}, rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		want := devices.RGB{uint8(dice.IntN(256)), uint8(dice.IntN(256)), uint8(1 + dice.IntN(255))}.Full()
		h, s := ToHue(want)
		x, y := ToXY(want)
		held := func(n, steps float64) float64 { return math.Round(n*steps) / steps }
		for _, got := range []devices.RGB{FromHue(held(h, 254), held(s, 254)), FromXY(held(x, 65536), held(y, 65536))} {
			if !spec.Matches(devices.Text(want.String()), devices.Text(got.String())) {
				t.Fatalf("%s comes back as %s", want, got)
			}
		}
	}
}
