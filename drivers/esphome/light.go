package esphome

import (
	"fmt"
	"math"
	"slices"
	"time"

	"readback/devices"
	"readback/drivers/internal/talk"
	"readback/internal/transport/espconn"
)

// A colour mode is a set of these.
const (
	canDim      = 2
	canWhite    = 4
	canMireds   = 8
	canColdWarm = 16
	canRGB      = 32
	canTune     = canMireds | canColdWarm
)

// lamp is a light's description.
type lamp struct {
	entity *espconn.Entity
	// modes has the plainest first. Legacy firmware has no modes, and is given one with all that it can do.
	modes  []uint32
	legacy bool
	fade   time.Duration
}

func lightCodec(e *espconn.Entity, minor uint32, fade time.Duration) codec {
	const modes = 12
	l := lamp{entity: e, modes: slices.Sorted(slices.Values(e.Info.Uints(modes))), legacy: minor < colorModesSince, fade: fade}
	if l.legacy {
		l.modes = []uint32{0}
		for flag, ability := range map[espconn.Field]uint32{5: canDim, 6: canRGB, 7: canWhite, 8: canMireds} {
			if e.Info.Bool(flag) {
				l.modes[0] |= ability
			}
		}
	}
	return codec{decode: l.decode, encode: l.encode, writable: offered(map[devices.Property]bool{
		devices.Brightness: l.modeWith(canDim) != 0, devices.ColorTemp: l.modeWith(canTune) != 0, devices.Color: l.modeWith(canRGB) != 0,
	})}
}

func (l lamp) modeWith(ability uint32) uint32 {
	for _, mode := range l.modes {
		if mode&ability != 0 {
			return mode
		}
	}
	return 0
}

func (l lamp) decode(m espconn.Message) (devices.Observation, error) {
	const isOn, brightness, red, mireds, colorBrightness, colorMode = 2, 3, 4, 8, 10, 11
	state, mode := devices.State{devices.On: devices.Bool(m.Bool(isOn))}, m.Uint(colorMode)
	coloured := mode&canRGB != 0 && m.Float(colorBrightness) > 0
	if l.legacy {
		mode = l.modes[0]
		coloured = mode&canRGB != 0
	}
	if l.modeWith(canDim) != 0 {
		state[devices.Brightness] = percent(m.Float(brightness))
	}
	if coloured {
		var rgb devices.RGB
		for i := range rgb {
			rgb[i] = uint8(math.Round(255 * min(max(m.Float(red+espconn.Field(i)), 0), 1)))
		}
		state[devices.Color] = devices.Text(rgb.String())
	}
	if white := mode&canTune != 0 && (l.legacy || !coloured); white && m.Float(mireds) >= 1 {
		state[devices.ColorTemp] = devices.Number(math.Round(1e6 / m.Float(mireds)))
	}
	return devices.Observation{State: talk.Known(state)}, nil
}

// The flags of a light's command. Each value follows its flag.
const (
	setLightOn, setBrightness, setRGB, setWhite, setMireds, setFade = 2, 4, 6, 10, 12, 14
	setColorBrightness, setColorMode, setCold, setWarm              = 20, 22, 24, 26
)

func (l lamp) encode(cmd devices.Command, _ espconn.Message) (*espconn.Request, error) {
	// The firmware reports a fade's target from its start, so the length must be ours to know.
	r := l.entity.Command().Has(setFade).Uint(setFade+1, uint32(l.fade.Milliseconds()))
	r.Has(setLightOn).Bool(setLightOn+1, cmd.Set[devices.On].Bool())
	if level := cmd.Set[devices.Brightness]; !level.IsZero() {
		r.Has(setBrightness).Float(setBrightness+1, level.Number()/100)
	}
	if rgb, ok := devices.ParseColor(cmd.Set[devices.Color].String()); ok {
		l.setColor(r, rgb.Full())
	}
	if kelvin := cmd.Set[devices.ColorTemp]; !kelvin.IsZero() {
		return r, l.setWhite(r, 1e6/kelvin.Number())
	}
	return r, nil
}

// setColor puts the white channels out, which would pale it.
func (l lamp) setColor(r *espconn.Request, rgb devices.RGB) {
	mode := l.modeWith(canRGB)
	r.Has(setRGB)
	for i, channel := range rgb {
		r.Float(setRGB+1+espconn.Field(i), float64(channel)/255)
	}
	if !l.legacy {
		r.Has(setColorMode).Uint(setColorMode+1, mode).Has(setColorBrightness).Float(setColorBrightness+1, 1)
	}
	if mode&canWhite != 0 {
		r.Has(setWhite)
	}
	if mode&canColdWarm != 0 {
		r.Has(setCold).Has(setWarm)
	}
}

func (l lamp) setWhite(r *espconn.Request, mireds float64) error {
	const fewestMireds, mostMireds, slack = 9, 10, 2
	fewest, most := l.entity.Info.Float(fewestMireds), l.entity.Info.Float(mostMireds)
	if fewest > 0 && (mireds < fewest-slack || mireds > most+slack) {
		return fmt.Errorf("the lamp's whites go from %.0f to %.0f K", 1e6/most, 1e6/fewest)
	}
	mode := l.modeWith(canTune)
	r.Has(setMireds).Float(setMireds+1, mireds)
	if !l.legacy {
		r.Has(setColorMode).Uint(setColorMode+1, mode)
	}
	if mode&canRGB != 0 && !l.legacy {
		r.Has(setColorBrightness)
	}
	if mode&canWhite != 0 {
		r.Has(setWhite).Float(setWhite+1, 1)
	}
	return nil
}
