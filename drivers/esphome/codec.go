package esphome

import (
	"errors"
	"fmt"
	"math"
	"strconv"

	"readback/devices"
	"readback/drivers/internal/talk"
	"readback/internal/transport/espconn"
)

// codec translates for one entity. The field numbers are those of ESPHome's api.proto.
type codec struct {
	// writable are the properties that it has besides its kind's first.
	writable []devices.Property
	decode   func(state espconn.Message) (devices.Observation, error)
	// encode is nil for what takes no command. Last is the entity's last state, or nil.
	encode func(cmd devices.Command, last espconn.Message) (*espconn.Request, error)
}

// The minor versions of the API that brought a change.
const (
	coverPositionsSince = 1
	fanLevelsSince      = 4
	colorModesSince     = 6
	coverStopSince      = 8
)

func codecFor(c Config, d devices.Device, e *espconn.Entity, minor uint32) codec {
	switch power := d.Kind.Power(); e.Domain {
	case espconn.Switch:
		return switchCodec(e, power)
	case espconn.Light:
		return lightCodec(e, minor, c.Fade.Std())
	case espconn.Fan:
		return fanCodec(e, minor)
	case espconn.Valve:
		return valveCodec(e, power)
	case espconn.Cover:
		return coverCodec(e, minor)
	case espconn.Lock:
		return lockCodec(e)
	case espconn.Climate:
		return climateCodec(e)
	}
	return codec{decode: func(m espconn.Message) (devices.Observation, error) {
		value, err := sample(d, devices.Measured, e, m)
		return devices.Observation{State: devices.State{devices.Measured: value}}, err
	}}
}

// offered lists the properties whose flags are true.
func offered(flags map[devices.Property]bool) (names []devices.Property) {
	for name, has := range flags {
		if has {
			names = append(names, name)
		}
	}
	return names
}

// percent is zero only for a fraction of zero, since nearly shut is not shut. It is no value outside 0 to 1.
func percent(fraction float64) devices.Value {
	switch {
	case fraction == 0:
		return devices.Number(0)
	case fraction > 0 && fraction <= 1.005:
		return devices.Number(max(1, math.Round(100*fraction)))
	}
	return devices.Value{}
}

func switchCodec(e *espconn.Entity, power devices.Property) codec {
	const state = 2
	return codec{
		decode: func(m espconn.Message) (devices.Observation, error) {
			return devices.Observation{State: devices.State{power: devices.Bool(m.Bool(state))}}, nil
		},
		encode: func(cmd devices.Command, _ espconn.Message) (*espconn.Request, error) {
			return e.Command().Bool(state, cmd.Set[power].Bool()), nil
		},
	}
}

// fanSpeeds is how many speeds a fan has.
func fanSpeeds(e *espconn.Entity, minor uint32) float64 {
	const speedCount = 8
	if minor < fanLevelsSince {
		return 3
	}
	return float64(max(e.Info.Uint(speedCount), 1))
}

func fanCodec(e *espconn.Entity, minor uint32) codec {
	const hasSpeed, hasDirection = 6, 7
	const isOn, legacySpeed, direction, level = 2, 4, 5, 6
	const setOn, setLegacySpeed, setDirection, setLevel = 2, 4, 8, 10
	speeds, legacy := fanSpeeds(e, minor), minor < fanLevelsSince
	return codec{
		writable: offered(map[devices.Property]bool{devices.Speed: e.Info.Bool(hasSpeed), devices.Direction: e.Info.Bool(hasDirection)}),
		decode: func(m espconn.Message) (devices.Observation, error) {
			state, step := devices.State{devices.On: devices.Bool(m.Bool(isOn))}, m.Uint(level)
			if legacy {
				step = m.Uint(legacySpeed) + 1
			}
			if e.Info.Bool(hasSpeed) {
				state[devices.Speed] = percent(float64(step) / speeds)
			}
			if e.Info.Bool(hasDirection) {
				state[devices.Direction] = devices.Text(map[bool]string{false: devices.Forward, true: devices.Reverse}[m.Bool(direction)])
			}
			return devices.Observation{State: talk.Known(state)}, nil
		},
		encode: func(cmd devices.Command, _ espconn.Message) (*espconn.Request, error) {
			r := e.Command().Has(setOn).Bool(setOn+1, cmd.Set[devices.On].Bool())
			step := uint32(devices.Spec{Max: 100, Step: 100 / speeds}.Steps(cmd.Set[devices.Speed].Number()))
			if step > 0 && legacy {
				r.Has(setLegacySpeed).Uint(setLegacySpeed+1, step-1)
			} else if step > 0 {
				r.Has(setLevel).Uint(setLevel+1, step)
			}
			if way := cmd.Set[devices.Direction]; !way.IsZero() {
				r.Has(setDirection).Bool(setDirection+1, way.String() == devices.Reverse)
			}
			return r, nil
		},
	}
}

var errNoPosition = errors.New("the entity does not know its position")

func valveCodec(e *espconn.Entity, power devices.Property) codec {
	const hasPosition, position, operation, setPosition, opening = 10, 2, 3, 2, 1
	return codec{
		writable: offered(map[devices.Property]bool{devices.Position: e.Info.Bool(hasPosition)}),
		decode: func(m espconn.Message) (devices.Observation, error) {
			at, moving := percent(m.Float(position)), m.Bool(operation)
			if at.IsZero() {
				return devices.Observation{}, errNoPosition
			}
			// One that is opening lets water through, whatever position it last published.
			state := devices.State{power: devices.Bool(at.Number() > 0 || m.Uint(operation) == opening), devices.Position: at}
			return devices.Observation{State: state, Moving: moving}, nil
		},
		encode: func(cmd devices.Command, _ espconn.Message) (*espconn.Request, error) {
			to := cmd.Set[power].Number()
			if at := cmd.Set[devices.Position]; !at.IsZero() {
				to = at.Number() / 100
			}
			return e.Command().Has(setPosition).Float(setPosition+1, to), nil
		},
	}
}

const coverHasPosition, coverHasTilt, coverHasStop = 6, 7, 12

func coverCodec(e *espconn.Entity, minor uint32) codec {
	const legacyClosed, position, tilt, operation = 2, 3, 4, 5
	return codec{
		writable: offered(map[devices.Property]bool{devices.Tilt: e.Info.Bool(coverHasTilt)}),
		decode: func(m espconn.Message) (devices.Observation, error) {
			state := devices.State{devices.Position: percent(m.Float(position))}
			if minor < coverPositionsSince {
				state[devices.Position] = percent(devices.Bool(!m.Bool(legacyClosed)).Number())
			}
			if state[devices.Position].IsZero() {
				return devices.Observation{}, errNoPosition
			}
			if e.Info.Bool(coverHasTilt) {
				state[devices.Tilt] = percent(m.Float(tilt))
			}
			return devices.Observation{State: talk.Known(state), Moving: m.Bool(operation)}, nil
		},
		encode: func(cmd devices.Command, _ espconn.Message) (*espconn.Request, error) {
			return coverCommand(e, minor, cmd)
		},
	}
}

func coverCommand(e *espconn.Entity, minor uint32, cmd devices.Command) (*espconn.Request, error) {
	const setLegacy, setPosition, setTilt, stop = 2, 4, 6, 8
	const legacyOpen, legacyClose, legacyStop = 0, 1, 2
	position, tilt, halts := cmd.Set[devices.Position], cmd.Set[devices.Tilt], cmd.Action == devices.Stop
	r, legacy := e.Command(), minor < coverPositionsSince
	switch at := position.Number(); {
	case halts && legacy:
		return r.Has(setLegacy).Uint(setLegacy+1, legacyStop), nil
	case halts && minor >= coverStopSince && !e.Info.Bool(coverHasStop):
		return nil, errors.New("the cover has no stop; write stop: false in its driver section")
	case halts:
		return r.Has(stop), nil
	case at != 0 && at != 100 && !e.Info.Bool(coverHasPosition):
		return nil, errors.New("the cover only opens and closes, so its position is 0 or 100")
	case legacy:
		return r.Has(setLegacy).Uint(setLegacy+1, map[float64]uint32{100: legacyOpen, 0: legacyClose}[at]), nil
	}
	if !position.IsZero() {
		r.Has(setPosition).Float(setPosition+1, position.Number()/100)
	}
	if !tilt.IsZero() {
		r.Has(setTilt).Float(setTilt+1, tilt.Number()/100)
	}
	return r, nil
}

func lockCodec(e *espconn.Entity) codec {
	const state, command = 2, 2
	const locked, unlocked, jammed, locking, unlocking, opening, open = 1, 2, 3, 4, 5, 6, 7
	return codec{
		decode: func(m espconn.Message) (devices.Observation, error) {
			switch is := m.Uint(state); is {
			case locked, unlocked, open:
				return devices.Observation{State: devices.State{devices.Locked: devices.Bool(is == locked)}}, nil
			case locking, unlocking, opening:
				return devices.Observation{State: devices.State{devices.Locked: devices.Bool(false)}, Moving: true}, nil
			case jammed:
				return devices.Observation{}, devices.ErrJammed
			}
			return devices.Observation{}, errNoState
		},
		encode: func(cmd devices.Command, _ espconn.Message) (*espconn.Request, error) {
			return e.Command().Bool(command, cmd.Set[devices.Locked].Bool()), nil // 0 unlocks and 1 locks; 2 would pull the latch
		},
	}
}

// conversions turn a sensor's own unit into that of its entry.
var conversions = map[[2]string]func(float64) float64{
	{"°F", "°C"}:      talk.Celsius,
	{"°C", "°F"}:      func(n float64) float64 { return n*9/5 + 32 },
	{"kW", "W"}:       func(n float64) float64 { return n * 1000 },
	{"Wh", "kWh"}:     func(n float64) float64 { return n / 1000 },
	{"m³", "L"}:       func(n float64) float64 { return n * 1000 },
	{"L/h", "L/min"}:  func(n float64) float64 { return n / 60 },
	{"m³/h", "L/min"}: func(n float64) float64 { return n * 1000 / 60 },
}

// sample reads a sensor of either domain as one property.
func sample(d devices.Device, name devices.Property, e *espconn.Entity, m espconn.Message) (devices.Value, error) {
	const state, unit = 2, 6
	spec, _ := d.Spec(name)
	switch isFlag := e.Domain == espconn.BinarySensor; {
	case isFlag && spec.Type == devices.TypeBool:
		return devices.Bool(m.Bool(state)), nil
	case isFlag:
		return devices.Number(devices.Bool(m.Bool(state)).Number()), nil
	case spec.Type == devices.TypeBool:
		return devices.Value{}, fmt.Errorf("the entity %.60q has a number, and not two states; give its entry a unit", e.Name)
	}
	n := shortest(m.Float(state))
	if math.IsNaN(n) || math.IsInf(n, 0) || e.Missing(m) {
		return devices.Value{}, errNoState
	}
	if convert := conversions[[2]string{e.Info.Text(unit), spec.Unit}]; convert != nil {
		n = convert(n)
	}
	return devices.Number(n), nil
}

// shortest drops the digits that a number gains from having been sent in 32 bits.
func shortest(n float64) float64 {
	short, _ := strconv.ParseFloat(strconv.FormatFloat(n, 'g', -1, 32), 64) // it reads all that it writes
	return short
}
