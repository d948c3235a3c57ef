package devices

import (
	"slices"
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
	// A Thermostat's verified target says nothing about how warm its room is.
	Thermostat Kind = "thermostat"
	// A Button has presses, and no state.
	Button Kind = "button"
)

// kindInfo is all that the core knows of a kind.
type kindInfo struct {
	kind Kind
	// specs are the properties that it can have. Every such device has the first, if there is one.
	specs []Spec
	// power says whether it runs, and level is the property whose zero means off.
	power, level Property
	risk         Risk
}

// kinds is the table of kinds. A new kind also needs its drivers, its words and a control in each
// front end; a test of the daemon names the front ends that lack it.
var kinds = []kindInfo{
	{Light, []Spec{flag(On), percent(Brightness, 0), colorTemp, color}, On, Brightness, Reversible},
	{Switch, []Spec{flag(On)}, On, "", Reversible},
	{Fan, []Spec{flag(On), percent(Speed, 1)}, On, Speed, Reversible},
	{Valve, []Spec{flag(Open), percent(Position, 2)}, Open, Position, Irreversible},
	{Motor, []Spec{flag(On), percent(Speed, 1), direction}, On, Speed, Irreversible},
	{Cover, []Spec{percent(Position, 2), percent(Tilt, 2)}, "", "", Reversible},
	{Lock, []Spec{flag(Locked)}, "", "", Irreversible},
	{Dispenser, []Spec{{Name: Dispensed, Type: TypeNumber, Unit: "portions"}}, "", "", Irreversible},
	{Sensor, []Spec{{Name: Measured, Type: TypeNumber}, {Name: Total, Type: TypeNumber}}, "", "", Reversible},
	{Thermostat, []Spec{target, mode, temperature}, "", "", Reversible},
	{Button, nil, "", "", Reversible},
}

var (
	colorTemp = Spec{Name: ColorTemp, Type: TypeNumber, Writable: true, Unit: "K", Min: 2000, Max: 6535, Tolerance: 2}
	color     = Spec{Name: Color, Type: TypeText, Writable: true, Tolerance: 12}
	direction = Spec{Name: Direction, Type: TypeText, Writable: true, Choices: []string{Forward, Reverse}}

	target      = Spec{Name: Target, Type: TypeNumber, Writable: true, Unit: "°C", Min: 4, Max: 40, Tolerance: 0.05, Step: 0.5}
	mode        = Spec{Name: HVACMode, Type: TypeText, Writable: true, Choices: []string{HVACOff, HVACHeat, HVACCool, HVACAuto}}
	temperature = Spec{Name: Temperature, Type: TypeNumber, Unit: "°C"}
)

func flag(name Property) Spec { return Spec{Name: name, Type: TypeBool, Writable: true} }

func percent(name Property, tolerance float64) Spec {
	return Spec{Name: name, Type: TypeNumber, Writable: true, Unit: "%", Max: 100, Tolerance: tolerance}
}

// unknownKind has no property.
var unknownKind = kindInfo{risk: Reversible}

func (k Kind) info() *kindInfo {
	for i := range kinds {
		if kinds[i].kind == k {
			return &kinds[i]
		}
	}
	return &unknownKind
}

// Kinds lists every kind.
func Kinds() []Kind {
	all := make([]Kind, len(kinds))
	for i, info := range kinds {
		all[i] = info.kind
	}
	return all
}

// Specs lists the properties a kind can have. The first is the one that every such device has.
func (k Kind) Specs() []Spec { return slices.Clone(k.info().specs) }

// Power names the property that says whether a device of this kind is running, or "" if it has none.
func (k Kind) Power() Property { return k.info().power }

// Level names the property whose zero means off, or "" if the kind has none.
func (k Kind) Level() Property { return k.info().level }

// ReadOnly reports whether nothing is ever written to a device of this kind.
func (k Kind) ReadOnly() bool { return k == Sensor || k == Button }
