package grammar

import (
	"math"
	"slices"

	"readback/devices"
	"readback/internal/words"
)

// climate is what an order asks of a thermostat.
type climate struct {
	// side is heat or cool if the sentence spoke of the heating or of the AC.
	side string
	// mode is the one to set. On asks for the side's, or else for the only one that there is.
	mode string
	on   bool
	// target, if hasTarget, and step are in unit. A step down is negative.
	target, step float64
	hasTarget    bool
	unit         string
	// way is the sign of the "up" in "up to 22", which must not end lower than it began.
	way float64
	// later is true of an order that is put off, and so cannot go by a reading.
	later bool
}

func isThermostat(d *device) bool { return d.Kind == devices.Thermostat }

func hasMode(d devices.Device, mode string) bool {
	spec, _ := d.Spec(devices.HVACMode)
	return slices.Contains(spec.Choices, mode)
}

func heatsAndCools(d devices.Device) bool {
	return hasMode(d, devices.HVACHeat) && hasMode(d, devices.HVACCool)
}

// serves reports whether the device is on the side that was named. One that tells no more is taken to heat.
func (cl *climate) serves(d devices.Device) bool {
	switch cl.side {
	case devices.HVACCool:
		return hasMode(d, devices.HVACCool) || !d.Has(devices.HVACMode)
	case devices.HVACHeat:
		return hasMode(d, devices.HVACHeat) || !hasMode(d, devices.HVACCool)
	}
	return true
}

func (cl *climate) needsReading(d devices.Device) bool {
	return cl.step != 0 || (!cl.later && (cl.way != 0 || cl.endsOneSide(d)))
}

// endsOneSide is true of "turn off the AC", which must not stop the same thermostat's heating.
func (cl *climate) endsOneSide(d devices.Device) bool {
	return cl.mode == devices.HVACOff && cl.side != "" && heatsAndCools(d)
}

// leavesModeOpen reports whether "on" could be heating as well as cooling.
func (c Change) leavesModeOpen(d *device) bool {
	return c.climate != nil && c.climate.on && c.climate.side == "" && heatsAndCools(d.Device)
}

func (cl *climate) values(d devices.Device, now devices.State) (devices.State, error) {
	if !cl.serves(d) {
		return nil, errUnfit
	}
	set := devices.State{}
	switch mode := now[devices.HVACMode]; {
	case cl.endsOneSide(d) && !cl.later && mode.IsZero():
		return nil, ErrUnread
	case cl.endsOneSide(d) && !cl.later && !slices.Contains([]string{cl.side, devices.HVACAuto, devices.HVACOff}, mode.String()):
		return nil, ErrNoFurther
	case cl.mode != "":
		set[devices.HVACMode] = devices.Text(cl.mode)
	case cl.on:
		set[devices.HVACMode] = devices.Text(cl.runningMode(d))
	}
	var err error
	switch {
	case cl.step != 0:
		set[devices.Target], err = cl.stepped(d, now[devices.Target])
	case cl.hasTarget:
		set[devices.Target], err = cl.absolute(now[devices.Target])
	}
	return set, err
}

func (cl *climate) runningMode(d devices.Device) string {
	for _, mode := range []string{cl.side, devices.HVACHeat, devices.HVACCool} {
		if hasMode(d, mode) {
			return mode
		}
	}
	return devices.HVACAuto
}

func (cl *climate) absolute(from devices.Value) (devices.Value, error) {
	to := math.Round(words.ConvertDegrees(cl.target, cl.unit, words.Celsius)*100) / 100
	if !from.IsZero() && (to-from.Number())*cl.way < 0 {
		return from, ErrNoFurther
	}
	return devices.Number(to), nil
}

// stepped moves from a reading of the target, by at least one of the device's own steps.
func (cl *climate) stepped(d devices.Device, reading devices.Value) (devices.Value, error) {
	if reading.IsZero() {
		return reading, ErrUnread
	}
	spec, _ := d.Spec(devices.Target)
	from := reading.Number()
	to := from + cl.step
	if cl.unit == words.Fahrenheit { // from the whole degree that the person was told
		shown := math.Round(words.ConvertDegrees(from, words.Celsius, cl.unit))
		to = words.ConvertDegrees(shown+cl.step, cl.unit, words.Celsius)
	}
	if math.Abs(to-from) < spec.Step {
		to = from + math.Copysign(spec.Step, cl.step)
	}
	to = min(max(math.Round(to*100)/100, spec.Min), spec.Max)
	if (to-from)*cl.step <= 0 {
		return reading, ErrNoFurther
	}
	return devices.Number(to), nil
}
