package esphome

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"readback/devices"
	"readback/drivers/internal/talk"
	"readback/internal/transport/espconn"
)

// climateModes is in the order of ESPHome's numbers. Fan only and dry have no name here.
var climateModes = []string{devices.HVACOff, devices.HVACAuto, devices.HVACCool, devices.HVACHeat, "", "", devices.HVACAuto}

// The fields of a climate's state.
const climateMode, climateCurrent, climateTarget, climateLow, climateHigh = 2, 3, 4, 5, 6

// The units of temperature, besides Celsius.
const inFahrenheit, inKelvin = 1, 2

// climate is a thermostat's description.
type climate struct {
	entity             *espconn.Entity
	modes              []uint32
	measures, twoPoint bool
	unit               uint32
}

func climateCodec(e *espconn.Entity) codec {
	const legacyMeasures, legacyTwoPoint, modes, features, unit = 5, 6, 7, 27, 28
	const measures, twoPoint = 1, 2 | 4
	c := climate{
		entity: e, modes: e.Info.Uints(modes), unit: e.Info.Uint(unit),
		measures: e.Info.Bool(legacyMeasures) || e.Info.Uint(features)&measures != 0,
		twoPoint: e.Info.Bool(legacyTwoPoint) || e.Info.Uint(features)&twoPoint != 0,
	}
	return codec{writable: []devices.Property{devices.HVACMode}, decode: c.decode, encode: c.encode}
}

func modeOf(state espconn.Message) string {
	if n := state.Uint(climateMode); n < uint32(len(climateModes)) {
		return climateModes[n]
	}
	return ""
}

// targetField is where a mode has its one target, or zero if it has two.
func (c climate) targetField(mode string) espconn.Field {
	offers := func(mode string) bool { return slices.Contains(c.modes, uint32(slices.Index(climateModes, mode))) }
	heats, cools := offers(devices.HVACHeat), offers(devices.HVACCool)
	switch {
	case !c.twoPoint:
		return climateTarget
	case mode == devices.HVACCool, cools && !heats:
		return climateHigh
	case mode == devices.HVACAuto && cools == heats:
		return 0
	}
	return climateLow
}

func (c climate) celsius(n float64) devices.Value {
	switch {
	case math.IsNaN(n) || math.IsInf(n, 0):
		return devices.Value{}
	case c.unit == inFahrenheit:
		n = talk.Celsius(n)
	case c.unit == inKelvin:
		n -= 273.15
	}
	return devices.Number(math.Round(n*100) / 100)
}

func (c climate) own(celsius float64) float64 {
	switch c.unit {
	case inFahrenheit:
		return celsius*9/5 + 32
	case inKelvin:
		return celsius + 273.15
	}
	return celsius
}

func (c climate) decode(m espconn.Message) (devices.Observation, error) {
	state, mode := devices.State{}, modeOf(m)
	if mode != "" {
		state[devices.HVACMode] = devices.Text(mode)
	}
	if field := c.targetField(mode); field != 0 {
		state[devices.Target] = c.celsius(m.Float(field))
	}
	if c.measures {
		state[devices.Temperature] = c.celsius(m.Float(climateCurrent))
	}
	return devices.Observation{State: talk.Known(state)}, nil
}

func (c climate) encode(cmd devices.Command, last espconn.Message) (*espconn.Request, error) {
	const setMode = 2
	setTarget := map[espconn.Field]espconn.Field{climateTarget: 4, climateLow: 6, climateHigh: 8}
	r, mode := c.entity.Command(), modeOf(last)
	if wanted := cmd.Set[devices.HVACMode]; !wanted.IsZero() {
		mode = wanted.String()
		i := slices.IndexFunc(c.modes, func(n uint32) bool { return n < uint32(len(climateModes)) && climateModes[n] == mode })
		if i < 0 {
			return nil, fmt.Errorf("the thermostat has no mode %s", mode)
		}
		r.Has(setMode).Uint(setMode+1, c.modes[i])
	}
	target, flag := cmd.Set[devices.Target], setTarget[c.targetField(mode)]
	switch {
	case target.IsZero():
		return r, nil
	case flag == 0:
		return nil, errors.New("in auto this thermostat has two targets; set its mode to heat or cool")
	}
	return r.Has(flag).Float(flag+1, c.own(target.Number())), nil
}
