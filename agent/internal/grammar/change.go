package grammar

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"time"

	"readback/devices"
)

// The acts, as the language files name them.
const (
	actOn     = "on"
	actOff    = "off"
	actOpen   = "open"
	actClose  = "close"
	actLock   = "lock"
	actUnlock = "unlock"
	actToggle = "toggle"
	actStop   = "stop"
	actUp     = "up"
	actDown   = "down"
	actFeed   = "feed"
	// actLighten switches a lamp on, or brightens one that is on.
	actLighten = "lighten"
)

var acts = []string{"", actOn, actOff, actOpen, actClose, actLock, actUnlock, actToggle, actStop, actUp, actDown, actLighten}

// Change is what an order asks of each of its devices.
type Change struct {
	For time.Duration

	act, prop string
	// generic is true of a verb that means both "open" and "switch on".
	generic bool
	// nouns are the types that were said, since "open the lock" unlocks and "open the door" does not.
	nouns            []string
	level, step      float64
	hasLevel, fully  bool
	color, direction string
	kelvin           float64
	portions         int
	// bare is a level without a unit, lowest is "minimum", and nearest a white that a lamp may approximate.
	bare, lowest, nearest bool
	// climate is set if the order is for thermostats. No other order touches one.
	climate *climate
}

// Why a change gives a device no request.
var (
	errUnfit = errors.New("the device does not take this")
	// ErrNoFurther means that it is off, or already at the end of its range.
	ErrNoFurther = errors.New("there is no further to go")
	// ErrUnread means that the state does not tell where the device stands.
	ErrUnread = errors.New("the state is not known")
)

// NeedsReading reports whether the request depends on where the device stands.
func (c Change) NeedsReading(d devices.Device) bool {
	if c.climate != nil {
		return d.Kind == devices.Thermostat && c.climate.needsReading(d)
	}
	return c.act == actToggle || c.act == actLighten || c.isStep(d)
}

func (c Change) isStep(d devices.Device) bool {
	switch {
	case c.hasLevel, c.fully, c.kelvin != 0:
		return false
	case c.act == actUp, c.act == actDown:
		return d.Kind != devices.Cover || c.step != 0 || c.prop != "" // "raise the blinds" is all the way
	}
	return c.step != 0
}

// SwitchesOff reports whether the change does nothing but switch off.
func (c Change) SwitchesOff() bool {
	return c.climate == nil && c.step == 0 && !c.hasLevel && (c.act == actOff || c.act == actClose || c.act == actStop)
}

// Secures reports whether the change only switches off, shuts or locks.
func (c Change) Secures() bool { return c.SwitchesOff() || c.act == actLock }

// Request makes the write for one device. Now is a fresh reading, if NeedsReading.
func (c Change) Request(d devices.Device, now devices.State) (devices.Request, error) {
	req := devices.Request{Device: d.ID, For: devices.Duration(c.For)}
	c = c.forKind(d.Kind)
	var err error
	switch plain := !c.hasLevel && c.color == "" && c.kelvin == 0 && c.direction == "" && c.step == 0; {
	case c.climate != nil && d.Kind == devices.Thermostat:
		req.Set, err = c.climate.values(d, now)
	case c.climate != nil && c.act == "": // only on and off are also for a heater on a plug
		err = errUnfit
	case c.prop == propTilt:
		req.Set, err = c.tilted(d, now)
	case d.Kind == devices.Dispenser && plain && (c.act == actFeed || (c.act == "" && c.portions > 0)):
		req.Action, req.Portions = devices.Dispense, max(c.portions, 1)
	case c.act == actFeed, c.portions != 0, !c.suits(d):
		err = errUnfit
	case d.Kind == devices.Cover && c.act == actStop && plain:
		req.Action = devices.Stop
	default:
		req.Set, err = c.values(d, now)
	}
	if err == nil {
		_, err = req.Validate(d)
	}
	return req, err
}

// forKind settles the verbs whose meaning depends on the kind of device.
func (c Change) forKind(kind devices.Kind) Change {
	switch locks := kind == devices.Lock; {
	case c.act == "engage" && locks:
		c.act = actLock
	case c.act == "engage":
		c.act = actOn
	case c.act == "disengage" && locks:
		c.act = actUnlock
	case c.act == "disengage":
		c.act = actOff
	case c.prop == "turning" && kind == devices.Motor:
		c.act, c.prop, c.direction = actOn, "", devices.Reverse
	case c.prop == "turning" && kind == devices.Cover:
		c.prop = ""
	}
	return c
}

// check reports why the device cannot take the change, wherever it stands.
func (c Change) check(d devices.Device) error {
	var now devices.State
	if c.NeedsReading(d) {
		now = d.Resting()
	}
	if _, err := c.Request(d, now); !errors.Is(err, ErrNoFurther) {
		return err
	}
	return nil
}

// suits reports whether the verb and the property are ones of this kind of device.
func (c Change) suits(d devices.Device) bool {
	switch c.prop {
	case "", "level":
	case "color", "color_temp", "temperature":
		if d.Kind != devices.Light {
			return false
		}
	default:
		if c.prop != string(levelOf(d)) {
			return false
		}
	}
	if !slices.Contains(acts, c.act) {
		return false
	}
	opens := c.act == actOpen || c.act == actClose
	switch d.Kind {
	case devices.Lock:
		return c.act == actLock || c.act == actUnlock || (opens && slices.Contains(c.nouns, "lock"))
	case devices.Cover:
		return c.act != actOn && c.act != actOff && c.act != actLock && c.act != actUnlock
	case devices.Dispenser, devices.Sensor, devices.Button, devices.Thermostat:
		return false
	case devices.Motor, devices.Switch:
		// To an electrician, an open switch is off.
		if opens && !c.generic && (d.Kind == devices.Motor || slices.Contains(c.nouns, "switch")) {
			return false
		}
	}
	return c.act != actLock && c.act != actUnlock && (!opens || c.step == 0 || d.Kind == devices.Valve)
}

func levelOf(d devices.Device) devices.Property {
	if d.Kind == devices.Cover {
		return devices.Position
	}
	return d.Kind.Level()
}

func (c Change) values(d devices.Device, now devices.State) (devices.State, error) {
	set, level, power := devices.State{}, levelOf(d), d.Kind.Power()
	rises := c.act == actOn || c.act == actOpen || c.act == actUp
	switch {
	case c.act == actLighten && now[power].IsZero():
		return nil, ErrUnread
	case c.act == actLighten && !now[power].Bool():
		return ends(d, true), nil
	case c.act == actLighten && !d.Has(level):
		return nil, ErrNoFurther
	case c.act == actLighten:
		return c.stepped(d, now, true)
	case d.Kind == devices.Lock:
		set[devices.Locked] = devices.Bool(c.act == actLock || c.act == actClose)
		if c.hasLevel || c.step != 0 {
			return nil, errUnfit
		}
	case c.hasLevel:
		if !d.Has(level) || c.act == actToggle || (level == devices.Speed && c.bare && c.level > 0 && c.level <= highestGear) {
			return nil, errUnfit
		}
		if set[level] = devices.Number(c.level); c.lowest && level == devices.Position {
			set[level] = devices.Number(0)
		}
		if c.level > 0 && (c.act == actOff || c.act == actStop || (c.act == actClose && level != devices.Position)) {
			return nil, errUnfit
		}
	case c.isStep(d):
		if c.color != "" || c.direction != "" {
			return nil, errUnfit
		}
		return c.stepped(d, now, rises)
	case c.act == actToggle:
		from := now[cmp.Or(power, level)]
		if from.IsZero() {
			return nil, ErrUnread
		}
		set = ends(d, from.Number() == 0)
	case c.fully && d.Kind != devices.Cover && (c.act == actUp || c.act == actDown):
		if !d.Has(level) || c.prop == "color_temp" {
			return nil, errUnfit
		}
		if set[level] = devices.Number(1); rises {
			set[level] = devices.Number(100)
		}
	case c.fully && rises && d.Has(level):
		set[level] = devices.Number(100)
	case c.act != "" && (c.kelvin == 0 || (c.act != actUp && c.act != actDown)):
		set = ends(d, rises)
	}
	c.addLook(d, set)
	if c.direction != "" {
		if set[devices.Direction] = devices.Text(c.direction); len(set) == 1 {
			set[devices.On] = devices.Bool(true)
		}
	}
	return set, nil
}

// ends is a device all on or all off.
func ends(d devices.Device, on bool) devices.State {
	if d.Kind == devices.Cover {
		return devices.State{devices.Position: devices.Number(100 * devices.Bool(on).Number())}
	}
	return devices.State{d.Kind.Power(): devices.Bool(on)}
}

func (c Change) addLook(d devices.Device, set devices.State) {
	if c.color != "" {
		set[devices.Color] = devices.Text(c.color)
	}
	if kelvin := c.kelvin; kelvin != 0 {
		if spec, _ := d.Spec(devices.ColorTemp); c.nearest {
			kelvin = min(max(kelvin, spec.Min), spec.Max)
		}
		set[devices.ColorTemp] = devices.Number(kelvin)
	}
}

// kelvinPerPoint makes the usual step of a colour temperature 500 K.
const kelvinPerPoint = 25

// stepped moves from a reading. A step down never switches a lamp or a fan off, or on.
func (c Change) stepped(d devices.Device, now devices.State, up bool) (devices.State, error) {
	name, step := levelOf(d), cmp.Or(c.step, usualStep)
	if c.prop == "color_temp" {
		name, step = devices.ColorTemp, step*kelvinPerPoint
	}
	spec, ok := d.Spec(name)
	running, known := d.Running(now)
	switch from := now[name]; {
	case !ok, d.Kind == devices.Valve && c.step == 0 && c.prop == "":
		return nil, errUnfit
	case known && !running && (!up || name == devices.ColorTemp):
		return nil, ErrNoFurther
	case known && !running && name == devices.Brightness && c.step == 0:
		return devices.State{devices.On: devices.Bool(true)}, nil
	case known && !running:
		return devices.State{name: devices.Number(step)}, nil
	case from.IsZero():
		return nil, ErrUnread
	}
	if !up {
		step = -step
	}
	if name == devices.Brightness || name == devices.Speed {
		spec.Min = 1
	}
	from := now[name].Number()
	to := min(max(math.Round(from+step), spec.Min), spec.Max)
	if (to-from)*step <= 0 {
		return nil, ErrNoFurther
	}
	return devices.State{name: devices.Number(to)}, nil
}
