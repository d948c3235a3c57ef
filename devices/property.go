package devices

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// Property names one readable or writable aspect of a device.
type Property string

// The properties. Kind.Specs says which kind has which.
const (
	On         Property = "on"
	Brightness Property = "brightness"
	ColorTemp  Property = "color_temp"
	Color      Property = "color"
	Speed      Property = "speed"
	Direction  Property = "direction"
	Open       Property = "open"
	Position   Property = "position"
	Locked     Property = "locked"
	Dispensed  Property = "dispensed"
	Measured   Property = "value"
	Total      Property = "total"

	Tilt        Property = "tilt"
	Target      Property = "target"
	HVACMode    Property = "mode"
	Temperature Property = "temperature"
)

// The values of HVACMode.
const (
	HVACOff  = "off"
	HVACHeat = "heat"
	HVACCool = "cool"
	HVACAuto = "auto"
)

// The values of Direction.
const (
	Forward = "forward"
	Reverse = "reverse"
)

// Spec describes a property of one device.
type Spec struct {
	Name     Property `json:"name"`
	Type     Type     `json:"type"`
	Writable bool     `json:"writable"`
	Unit     string   `json:"unit,omitempty"`
	// Min and Max bound a number, unless both are zero.
	Min     float64  `json:"min,omitempty"`
	Max     float64  `json:"max,omitempty"`
	Choices []string `json:"choices,omitempty"`
	// Tolerance is in the device's own unit: mireds for color_temp, steps of 255 for color.
	Tolerance float64 `json:"tolerance,omitempty"`
	// Step is the distance between the device's own levels, where that is coarse: 33.3 for three speeds.
	Step float64 `json:"step,omitempty"`
}

// Steps returns the device's own level that is nearest to n. Only zero is level zero. Step must be set.
func (s Spec) Steps(n float64) float64 {
	const slack = 1e-6 // half of 100 in thirds is 1.5, and not just under it
	if n <= 0 {
		return 0
	}
	return max(1, min(math.Round(n/s.Step+slack), math.Floor(s.Max/s.Step+0.05)))
}

// Check returns v in its canonical form, or says why it is not a value of this property.
func (s Spec) Check(v Value) (Value, error) {
	v = s.asMeant(v)
	if v.Type() != s.Type {
		return v, fmt.Errorf("%s must be %s, not %.40q", s.Name, s.expects(), v.String())
	}
	switch {
	case s.Name == Color:
		rgb, ok := ParseColor(v.String())
		if !ok {
			return v, fmt.Errorf("color must be %s, not %.40q", s.expects(), v.String())
		}
		return Text(rgb.String()), nil
	case len(s.Choices) > 0 && !slices.Contains(s.Choices, v.String()):
		return v, fmt.Errorf("%s must be %s, not %.40q", s.Name, s.expects(), v.String())
	case s.Type == TypeNumber:
		n := v.Number()
		if math.IsNaN(n) || math.IsInf(n, 0) || (s.Min != s.Max && (n < s.Min || n > s.Max)) {
			return v, fmt.Errorf("%s must be %s, not %.40s", s.Name, s.expects(), v)
		}
	}
	return v, nil
}

// asMeant undoes what YAML and the command line make of the word "off".
func (s Spec) asMeant(v Value) Value {
	if s.Name == HVACMode && v == Bool(false) {
		return Text(HVACOff)
	}
	return v
}

// nearest is the setpoint that the device can hold.
func (s Spec) nearest(n float64) float64 {
	if s.Step == 0 {
		return n
	}
	return math.Round(math.Round(n/s.Step)*s.Step*100) / 100
}

func (s Spec) expects() string {
	switch {
	case s.Name == Color:
		return "a CSS colour name or #rrggbb"
	case len(s.Choices) > 0:
		return strings.Join(s.Choices, " or ")
	case s.Type == TypeBool:
		return "true or false"
	case s.Min != s.Max:
		return fmt.Sprintf("a number from %g to %g", s.Min, s.Max)
	}
	return "a " + string(s.Type)
}

// Matches reports whether the observed value is the wanted one, within the tolerance.
func (s Spec) Matches(want, got Value) bool {
	want = s.asMeant(want)
	switch {
	case want == got:
		return true
	case want.Type() != got.Type() || want.Type() == TypeBool:
		return false
	case s.Name == Color:
		a, okA := ParseColor(want.String())
		b, okB := ParseColor(got.String())
		return okA && okB && a.distance(b) <= s.Tolerance
	case s.Name == Target: // the device may hold what was asked, or that to its own step
		return min(math.Abs(want.Number()-got.Number()), math.Abs(s.nearest(want.Number())-got.Number())) <= s.Tolerance
	case s.Name == Temperature:
		return math.Abs(want.Number()-got.Number()) < 0.05
	case s.Name == ColorTemp:
		return got.Number() > 0 && math.Abs(1e6/want.Number()-1e6/got.Number()) <= s.Tolerance
	case s.Name == Position && (want.Number() == 0 || got.Number() == 0):
		return false // nearly shut is not shut
	case s.Step > 0 && want.Type() == TypeNumber:
		return s.Steps(want.Number()) == s.Steps(got.Number())
	}
	return want.Type() == TypeNumber && math.Abs(want.Number()-got.Number()) <= s.Tolerance+0.5
}
