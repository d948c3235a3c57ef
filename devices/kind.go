package devices

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// Kind says what a device is, and so which properties it can have.
type Kind string

// The kinds of device.
const (
	Light     Kind = "light"
	Switch    Kind = "switch"
	Fan       Kind = "fan"
	Valve     Kind = "valve"
	Motor     Kind = "motor"
	Cover     Kind = "cover"
	Lock      Kind = "lock"
	Dispenser Kind = "dispenser"
	Sensor    Kind = "sensor"
)

// Kinds lists every kind.
func Kinds() []Kind {
	return []Kind{Light, Switch, Fan, Valve, Motor, Cover, Lock, Dispenser, Sensor}
}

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
}

// Specs lists the properties a kind can have. The first is the one that every such device has.
func (k Kind) Specs() []Spec {
	flag := func(name Property) Spec { return Spec{Name: name, Type: TypeBool, Writable: true} }
	percent := func(name Property, tolerance float64) Spec {
		return Spec{Name: name, Type: TypeNumber, Writable: true, Unit: "%", Max: 100, Tolerance: tolerance}
	}
	switch k {
	case Light:
		return []Spec{
			flag(On), percent(Brightness, 0),
			{Name: ColorTemp, Type: TypeNumber, Writable: true, Unit: "K", Min: 2000, Max: 6535, Tolerance: 2},
			{Name: Color, Type: TypeText, Writable: true, Tolerance: 12},
		}
	case Switch:
		return []Spec{flag(On)}
	case Fan:
		return []Spec{flag(On), percent(Speed, 1)}
	case Valve:
		return []Spec{flag(Open), percent(Position, 2)}
	case Motor:
		return []Spec{
			flag(On), percent(Speed, 1),
			{Name: Direction, Type: TypeText, Writable: true, Choices: []string{Forward, Reverse}},
		}
	case Cover:
		return []Spec{percent(Position, 2)}
	case Lock:
		return []Spec{flag(Locked)}
	case Dispenser:
		return []Spec{{Name: Dispensed, Type: TypeNumber, Unit: "portions"}}
	case Sensor:
		return []Spec{{Name: Measured, Type: TypeNumber}, {Name: Total, Type: TypeNumber}}
	}
	return nil
}

// Power names the property that says whether a device of this kind is running, or "" if it has none.
func (k Kind) Power() Property {
	switch k {
	case Light, Switch, Fan, Motor:
		return On
	case Valve:
		return Open
	}
	return ""
}

// Level names the property whose zero means off, or "" if the kind has none.
func (k Kind) Level() Property {
	switch k {
	case Light:
		return Brightness
	case Fan, Motor:
		return Speed
	case Valve:
		return Position
	}
	return ""
}

// Check returns v in its canonical form, or says why it is not a value of this property.
func (s Spec) Check(v Value) (Value, error) {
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
	switch {
	case want == got:
		return true
	case want.Type() != got.Type() || want.Type() == TypeBool:
		return false
	case s.Name == Color:
		a, okA := ParseColor(want.String())
		b, okB := ParseColor(got.String())
		return okA && okB && a.distance(b) <= s.Tolerance
	case s.Name == ColorTemp:
		return got.Number() > 0 && math.Abs(1e6/want.Number()-1e6/got.Number()) <= s.Tolerance
	case s.Name == Position && (want.Number() == 0 || got.Number() == 0):
		return false // nearly shut is not shut
	}
	return want.Type() == TypeNumber && math.Abs(want.Number()-got.Number()) <= s.Tolerance+0.5
}
