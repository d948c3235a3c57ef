package matter

import (
	"fmt"
	"math"

	"readback/devices"
	"readback/internal/colorspace"
	mc "readback/internal/transport/matterconn"
)

// The attributes and features of Color Control.
const (
	hue, saturation, colorTimeLeft, colorX, colorY, mireds, colorMode = 0, 1, 2, 3, 4, 7, 8
	fewestMireds, mostMireds                                          = 16395, 16396
	canHue, canXY, canMireds                                          = 1, 8, 16
)

// onOffCodec is for whatever has On/Off, with its level and its colour if it has those.
func onOffCodec(e endpoint) codec {
	d, fullLevel := e.device, 254.0
	if e.has(mc.Pump) {
		fullLevel = 200
	}
	isOn, level, timeLeft := e.path(mc.OnOff, 0), e.path(mc.Level, 0), e.path(mc.Level, 1)
	paths := append(e.present(timeLeft), isOn)
	if d.Has(d.Kind.Level()) {
		paths = append(paths, e.present(level)...)
	}
	return codec{
		paths: append(paths, colorPaths(e)...),
		writable: offered(map[devices.Property]bool{
			d.Kind.Level(): e.has(mc.Level), devices.Color: e.can(mc.Color, canHue|canXY), devices.ColorTemp: e.can(mc.Color, canMireds),
		}),
		decode: func(v mc.Values) (devices.Observation, error) {
			on, err := need(v, isOn, "state")
			state := readColor(e, v).With(devices.State{d.Kind.Power(): devices.Bool(on != 0), d.Kind.Level(): percent(v, level, fullLevel)})
			if on == 0 && d.Kind == devices.Valve {
				state[devices.Position] = devices.Number(0)
			}
			dimming, _ := v.Number(timeLeft)
			turning, _ := v.Number(e.path(mc.Color, colorTimeLeft))
			return devices.Observation{State: state, Moving: on != 0 && dimming+turning > 0}, err
		},
		encode: func(cmd devices.Command) ([]mc.Command, error) {
			if !cmd.Set[d.Kind.Power()].Bool() {
				return []mc.Command{e.command(mc.OnOff, "Off", nil)}, nil
			}
			start := e.command(mc.OnOff, "On", nil)
			if to := cmd.Set[d.Kind.Level()]; !to.IsZero() {
				start = e.command(mc.Level, "MoveToLevelWithOnOff", atOnce(mc.Fields{"level": whole(to.Number() * fullLevel / 100)}))
			}
			commands, err := colorCommands(e, cmd.Set)
			return append(commands, start), err
		},
	}
}

// atOnce has a change made without a fade, and also while the lamp is off.
func atOnce(fields mc.Fields) mc.Fields {
	fields["transitionTime"], fields["optionsMask"], fields["optionsOverride"] = 0, 1, 1
	return fields
}

func colorPaths(e endpoint) []mc.Path {
	var attributes []uint32
	if e.device.Has(devices.Color) {
		attributes = append(attributes, hue, saturation, colorX, colorY)
	}
	if e.device.Has(devices.ColorTemp) {
		attributes = append(attributes, mireds)
	}
	if len(attributes) == 0 {
		return nil
	}
	var paths []mc.Path
	for _, attribute := range append(attributes, colorMode, colorTimeLeft) {
		paths = append(paths, e.path(mc.Color, attribute))
	}
	return e.present(paths...)
}

// readColor takes only the attributes of the present mode, since the others keep old values.
func readColor(e endpoint, v mc.Values) devices.State {
	const byHue, byXY, byMireds = 0, 1, 2
	pair := func(first, second uint32, full float64) (a, b float64, ok bool) {
		a, hasFirst := v.Number(e.path(mc.Color, first))
		b, hasSecond := v.Number(e.path(mc.Color, second))
		return a / full, b / full, hasFirst && hasSecond
	}
	mode, told := v.Number(e.path(mc.Color, colorMode))
	if h, s, ok := pair(hue, saturation, 254); told && ok && mode == byHue {
		return devices.State{devices.Color: devices.Text(colorspace.FromHue(h, s).String())}
	}
	if x, y, ok := pair(colorX, colorY, 65536); ok && y > 0 && mode == byXY {
		return devices.State{devices.Color: devices.Text(colorspace.FromXY(x, y).String())}
	}
	if n, _ := v.Number(e.path(mc.Color, mireds)); n >= 1 && mode == byMireds {
		return devices.State{devices.ColorTemp: devices.Number(math.Round(1e6 / n))}
	}
	return nil
}

func colorCommands(e endpoint, set devices.State) ([]mc.Command, error) {
	one := func(name string, fields mc.Fields) ([]mc.Command, error) {
		return []mc.Command{e.command(mc.Color, name, atOnce(fields))}, nil
	}
	rgb, isColor := devices.ParseColor(set[devices.Color].String())
	switch {
	case isColor && e.can(mc.Color, canHue):
		h, s := colorspace.ToHue(rgb)
		return one("MoveToHueAndSaturation", mc.Fields{"hue": whole(254 * h), "saturation": whole(254 * s)})
	case isColor:
		x, y := colorspace.ToXY(rgb)
		return one("MoveToColor", mc.Fields{"colorX": whole(65536 * x), "colorY": whole(65536 * y)})
	case set[devices.ColorTemp].IsZero():
		return nil, nil
	}
	const slack = 2
	to, fewest, most := 1e6/set[devices.ColorTemp].Number(), e.cached(e.path(mc.Color, fewestMireds)), e.cached(e.path(mc.Color, mostMireds))
	if most > 0 && (to < fewest-slack || to > most+slack) {
		return nil, fmt.Errorf("the lamp's whites go from %.0f to %.0f K", 1e6/most, 1e6/max(fewest, 1))
	}
	return one("MoveToColorTemperature", mc.Fields{"colorTemperatureMireds": whole(to)})
}
