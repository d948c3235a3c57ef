// Package devices defines what the rest of Readback talks about: kinds, typed properties,
// observations, requests, receipts, events and the contract that every driver keeps.
package devices

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Risk says whether a write can be taken back.
type Risk string

// The risks.
const (
	Reversible   Risk = "reversible"
	Irreversible Risk = "irreversible"
)

// Action is a write that does not set a property.
type Action string

// The actions that callers can request.
const (
	Stop     Action = "stop"
	Dispense Action = "dispense"
)

// Device describes one device. It is data: nothing is found out by type assertion.
type Device struct {
	ID         string   `json:"id"`
	Name       string   `json:"name"`
	Aliases    []string `json:"aliases,omitempty"`
	Kind       Kind     `json:"kind"`
	Class      string   `json:"class,omitempty"`
	Area       string   `json:"area,omitempty"`
	Floor      string   `json:"floor,omitempty"`
	Risk       Risk     `json:"risk"`
	Properties []Spec   `json:"properties"`
	Actions    []Action `json:"actions,omitempty"`
	// Namesake is true if another device has its name, so that sentences add its area.
	Namesake bool `json:"namesake,omitempty"`
	// Essential devices are left alone by the emergency stop, shutdown, lockouts and "all".
	Essential bool `json:"essential,omitempty"`
	// Undecided devices may be a pump, a door or a freezer, and no person has said which. They are left
	// out of groups, an agent's write waits for a person, and only what the gateway has started is stopped.
	Undecided bool `json:"undecided,omitempty"`
	// Kept devices exist only in the gateway, and hold their state across restarts. They are left out of groups.
	Kept bool `json:"kept,omitempty"`
	// OftenUnpowered devices do not spoil "everything off" by being unreachable.
	OftenUnpowered bool `json:"often_unpowered,omitempty"`
	// Unverified is the owner's word that this irreversible device can give no evidence.
	Unverified bool   `json:"unverified,omitempty"`
	Traits     Traits `json:"traits"`
}

// Traits are what a driver declares about how a device behaves.
type Traits struct {
	// OneWay devices give no evidence, so no write to them is ever verified.
	OneWay bool `json:"one_way,omitempty"`
	// Sleepy devices cannot be asked; their own live reports are the evidence.
	Sleepy bool `json:"sleepy,omitempty"`
	// Pulsed devices, such as one-button doors, act on a pulse that must never be repeated.
	Pulsed bool `json:"pulsed,omitempty"`
	// Timer means the device can switch itself off when Command.Timer runs out.
	Timer bool `json:"timer,omitempty"`
	// ReportsMotion means Observation.Moving can be trusted.
	ReportsMotion bool `json:"reports_motion,omitempty"`
	// StopMayStart means that a cover's stop is not known to do nothing at rest.
	StopMayStart bool `json:"-"`
	// CountsAnew means a meter's total begins at zero with each start of the gateway.
	CountsAnew bool `json:"-"`
	// EndsDoses means a dispenser's driver takes the action Stop as the end of the dose under way.
	EndsDoses bool `json:"-"`
	// Timeout is the default for a whole write, ReadTimeout for one read, and
	// LateWindow is how long a sent command may still land. Zero means the default.
	Timeout     time.Duration `json:"-"`
	ReadTimeout time.Duration `json:"-"`
	LateWindow  time.Duration `json:"-"`
	// Poll is how often an idle device is read, unless the config says. Zero means the default.
	Poll time.Duration `json:"-"`
}

// Spec returns the device's description of a property.
func (d Device) Spec(name Property) (Spec, bool) {
	for _, spec := range d.Properties {
		if spec.Name == name {
			return spec, true
		}
	}
	return Spec{}, false
}

// Has reports whether the device has the property.
func (d Device) Has(name Property) bool {
	_, ok := d.Spec(name)
	return ok
}

// Can reports whether the device takes the action.
func (d Device) Can(action Action) bool { return slices.Contains(d.Actions, action) }

// Add gives the device a property of its kind, if it does not have it yet.
func (d *Device) Add(name Property) error {
	var names []string
	for _, spec := range d.Kind.Specs() {
		if spec.Name == name {
			if !d.Has(name) {
				d.Properties = append(d.Properties, spec)
			}
			return nil
		}
		names = append(names, string(spec.Name))
	}
	if len(names) == 0 {
		return fmt.Errorf("a %s has no properties", d.Kind)
	}
	return fmt.Errorf("a %s has no property %.40q; it can have %s", d.Kind, name, strings.Join(names, ", "))
}

// IsDoor reports whether the device is a cover that people or cars pass through.
func (d Device) IsDoor() bool {
	return d.Kind == Cover && (d.Class == "garage" || d.Class == "gate" || d.Class == "door")
}

// DefaultRisk is the risk of a device whose config states none.
func (d Device) DefaultRisk() Risk {
	if d.IsDoor() {
		return Irreversible
	}
	return d.Kind.info().risk
}

// OneShot reports whether sending a write twice would act twice.
func (d Device) OneShot() bool { return d.Traits.Pulsed || d.Kind == Dispenser }

// Off is the state in which the device does not run, or nil for a kind without one.
func (d Device) Off() State {
	if power := d.Kind.Power(); power != "" {
		return State{power: Bool(false)}
	}
	return nil
}

// Running reports whether the state has the device on or open, and whether the state tells at all.
func (d Device) Running(s State) (running, known bool) {
	value, known := s[d.Kind.Power()]
	return value.Bool(), known
}

// Matches reports whether every wanted value was observed, within its tolerance.
func (d Device) Matches(want, got State) bool {
	for name, value := range want {
		if spec, _ := d.Spec(name); !spec.Matches(value, got[name]) {
			return false
		}
	}
	return true
}

// Target checks a requested set of values and returns the state that would prove it.
// A level above zero or a colour implies on, and a level of zero is plain off.
// A thermostat's target is rounded to its step.
func (d Device) Target(set State) (State, error) {
	target := make(State, len(set)+1)
	for _, name := range set.Properties() {
		spec, ok := d.Spec(name)
		if !ok || !spec.Writable {
			return nil, fmt.Errorf("%s has no writable property %.40q; %s", d.ID, name, d.writableHint())
		}
		value, err := spec.Check(set[name])
		if err != nil {
			return nil, err
		}
		if name == Target {
			value = Number(min(max(spec.nearest(value.Number()), spec.Min), spec.Max))
		}
		target[name] = value
	}
	if target[Color] == Text("#000000") {
		return nil, errors.New("a light cannot shine black; switch it off instead")
	}
	if !target[Color].IsZero() && !target[ColorTemp].IsZero() {
		return nil, errors.New("set color or color_temp, not both")
	}
	power := d.Kind.Power()
	if power == "" {
		return target, nil
	}
	level, hasLevel := target[d.Kind.Level()]
	implied := Bool(!hasLevel || level.Number() > 0)
	if !implied.Bool() {
		delete(target, d.Kind.Level())
	} else if hasLevel && level.Number() < 1 {
		return nil, fmt.Errorf("%s must be 0 or at least 1, not %s", d.Kind.Level(), level)
	}
	stated, isStated := target[power]
	switch {
	case !isStated && len(target) == 1 && !target[Direction].IsZero():
		return nil, errors.New("direction goes with on=true or a speed")
	case !isStated:
		target[power] = implied
	case hasLevel && stated != implied:
		return nil, fmt.Errorf("%s contradicts itself", set)
	}
	if !target[power].Bool() && len(target) > 1 {
		return nil, fmt.Errorf("%s switches off and sets another value; send them apart", set)
	}
	return target, nil
}

func (d Device) writableHint() string {
	var names []string
	for _, spec := range d.Properties {
		if spec.Writable {
			names = append(names, string(spec.Name))
		}
	}
	for _, action := range d.Actions {
		names = append(names, "the action "+string(action))
	}
	if len(names) == 0 {
		return "it is read-only"
	}
	return "it takes " + strings.Join(names, ", ")
}

// Resting is a state for a device that exists only in memory: off, shut and locked.
func (d Device) Resting() State {
	state := State{}
	for _, spec := range d.Properties {
		switch {
		case spec.Type == TypeBool:
			state[spec.Name] = Bool(spec.Name == Locked)
		case spec.Name == Color:
			state[Color] = Text("#ffffff")
		case spec.Name == Direction:
			state[Direction] = Text(Forward)
		case spec.Name == HVACMode:
			state[HVACMode] = Text(spec.Choices[min(1, len(spec.Choices)-1)]) // the first after off
		case spec.Name == Target || spec.Name == Temperature:
			state[spec.Name] = Number(18)
		case spec.Name == ColorTemp:
			state[ColorTemp] = Number(min(max(3000, spec.Min), spec.Max))
		case spec.Name == Brightness || spec.Name == Speed:
			state[spec.Name] = Number(100)
		default:
			state[spec.Name] = Number(0)
		}
	}
	return state
}

// After is the state that an ideal device has once it has taken the values in set.
func (d Device) After(state, set State) State {
	state = state.With(set)
	if open, moves := set[Open]; moves && d.Has(Position) && set[Position].IsZero() {
		state[Position] = Number(100 * open.Number())
	}
	return state
}
