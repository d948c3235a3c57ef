package query

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"readback/devices"
	"readback/internal/words"
)

// State is what a predicate says of a device.
type State string

// The states.
const (
	On       State = "on"
	Off      State = "off"
	Open     State = "open"
	Closed   State = "close"
	Locked   State = "lock"
	Unlocked State = "unlock"
	Wet      State = "wet"
	Dry      State = "dry"
	Bright   State = "bright"
	Dark     State = "dark"
	// Above, Below and At compare with the predicate's Number, and Colored with its Color.
	Above   State = "above"
	Below   State = "below"
	At      State = "at"
	Colored State = "color"
	// InMode is a thermostat in just the predicate's Mode.
	InMode State = "mode"
)

var opposites = map[State]State{On: Off, Off: On, Open: Closed, Closed: Open, Locked: Unlocked, Unlocked: Locked, Wet: Dry, Dry: Wet}

// Opposite is empty for a state that has none.
func (s State) Opposite() State { return opposites[s] }

// Rests reports whether the state is one that a house is left in.
func (s State) Rests() bool { return s == Off || s == Closed || s == Locked }

// Predicate is a statement about one device.
type Predicate struct {
	State State `json:"state"`
	Not   bool  `json:"not,omitempty"`
	// Property is what Number is compared with. It defaults to the device's level or measurement.
	Property devices.Property `json:"property,omitempty"`
	Number   float64          `json:"number,omitempty"`
	Color    string           `json:"color,omitempty"`
	// Unit is that of Number where it is compared with a temperature. It defaults to the device's own.
	Unit string `json:"unit,omitempty"`
	// Mode narrows a thermostat's On and Off to heating or cooling, and is what InMode asks for.
	Mode string `json:"mode,omitempty"`
}

// brightLevel is the brightness above which a lamp makes a room "too bright", and up to which it leaves it "dark".
const brightLevel = 50

// statesOf lists what can be said of the properties that are asked about only by name.
var statesOf = map[devices.Property][]State{
	devices.HVACMode: {On, Off, InMode},
	devices.Tilt:     {Open, Closed, Above, Below, At},
}

// Applies reports whether the device can tell. One property never answers for another.
func (p Predicate) Applies(d devices.Device) bool {
	if len(d.Properties) == 0 {
		return false
	}
	if p.Property == devices.HVACMode || p.Property == devices.Tilt {
		return d.Has(p.Property) && slices.Contains(statesOf[p.Property], p.State)
	}
	twoState := d.Kind == devices.Sensor && d.Properties[0].Type == devices.TypeBool
	switch p.State {
	case On, Off:
		return d.Kind.Power() != "" || twoState
	case Open, Closed:
		return d.Kind.Power() != "" || d.Kind == devices.Cover || (twoState && IsContact(d))
	case Locked, Unlocked:
		return d.Kind == devices.Lock
	case Wet, Dry:
		return twoState && slices.Contains([]string{"leak", "moisture", "rain"}, d.Class)
	case Bright, Dark:
		return d.Kind == devices.Light || d.Kind == devices.Switch
	case Above, Below, At:
		return d.Has(p.compared(d)) && !twoState
	case Colored:
		return d.Has(devices.Color)
	}
	return false
}

// IsContact reports whether a two-state sensor tells open from closed, by its class or else by its name.
func IsContact(d devices.Device) bool {
	name := strings.ToLower(d.Name)
	for _, ending := range []string{" sensor", " contact", "传感器"} {
		name = strings.TrimSuffix(name, ending)
	}
	return slices.ContainsFunc([]string{"door", "window", "gate", "garage", "garage_door", "contact", "opening", "门", "窗", "窗户", "门磁"}, func(word string) bool {
		return d.Class == word || (d.Class == "" && strings.HasSuffix(name, word))
	})
}

func (p Predicate) compared(d devices.Device) devices.Property {
	switch d.Kind {
	case devices.Sensor:
		return cmp.Or(p.Property, devices.Measured)
	case devices.Cover:
		return cmp.Or(p.Property, devices.Position)
	case devices.Thermostat:
		if p.Property == devices.Measured {
			return devices.Temperature
		}
	}
	return cmp.Or(p.Property, d.Kind.Level())
}

// Holds applies the predicate to one state. Known is false if the state does not tell.
func (p Predicate) Holds(d devices.Device, s devices.State) (holds, known bool) {
	if !p.Applies(d) {
		return false, false
	}
	main := s[p.main(d)]
	if main.IsZero() {
		return false, false
	}
	active := main.Number() > 0
	if p.Property == devices.HVACMode {
		active = p.runsIn(d, main.String())
	}
	switch p.State {
	case InMode:
		holds, known = main.String() == p.Mode, true
	case Above, Below, At:
		holds, known = p.compare(d, s)
	case Colored:
		spec, _ := d.Spec(devices.Color)
		holds = active && spec.Matches(devices.Text(p.Color), s[devices.Color])
		known = !active || !s[devices.Color].IsZero()
	case Bright, Dark:
		dims := active && d.Has(devices.Brightness)
		bright := active && (!dims || s[devices.Brightness].Number() > brightLevel)
		holds, known = bright == (p.State == Bright), !dims || !s[devices.Brightness].IsZero()
	default:
		holds, known = active == slices.Contains([]State{On, Open, Locked, Wet}, p.State), true
	}
	return holds != p.Not, known
}

// main is the property without which a state says nothing.
func (p Predicate) main(d devices.Device) devices.Property {
	if d.Kind == devices.Thermostat || p.Property == devices.Tilt {
		return p.compared(d)
	}
	return d.Properties[0].Name
}

// runsIn reports whether a mode counts as on: the heating is not on while a thermostat cools.
func (p Predicate) runsIn(d devices.Device, mode string) bool {
	if mode == devices.HVACAuto && p.Mode == devices.HVACCool {
		spec, _ := d.Spec(devices.HVACMode)
		return slices.Contains(spec.Choices, devices.HVACCool)
	}
	return mode != devices.HVACOff && (p.Mode == "" || mode == p.Mode || mode == devices.HVACAuto)
}

// compareDegrees takes a target in °F as the whole degree that a reply names.
func (p Predicate) compareDegrees(spec devices.Spec, n float64) bool {
	n = math.Round(words.ConvertDegrees(n, spec.Unit, p.Unit)*100) / 100
	if spec.Name == devices.Target && p.Unit == words.Fahrenheit {
		n = math.Round(n)
	}
	switch p.State {
	case Above:
		return n > p.Number
	case Below:
		return n < p.Number
	}
	return n == p.Number || (spec.Name != devices.Target && math.Round(n) == p.Number)
}

// compare takes the level of a device that is off as zero.
func (p Predicate) compare(d devices.Device, s devices.State) (holds, known bool) {
	name := p.compared(d)
	value := s[name]
	if spec, _ := d.Spec(name); words.IsDegrees(spec.Unit) {
		return p.compareDegrees(spec, value.Number()), value.Type() == devices.TypeNumber
	}
	if running, tells := d.Running(s); tells && !running && name != devices.ColorTemp {
		value = devices.Number(0)
	}
	switch n := value.Number(); p.State {
	case Above:
		holds = n > p.Number
	case Below:
		holds = n < p.Number
	default:
		spec, _ := d.Spec(name)
		holds = spec.Matches(devices.Number(p.Number), devices.Number(math.Round(n)))
	}
	return holds, value.Type() == devices.TypeNumber
}
