package tasmota

import (
	"math"
	"strconv"
	"strings"

	"readback/devices"
	"readback/drivers/internal/talk"
)

func (d *Driver) flag(o talk.Object, path string) (on, ok bool) {
	word := o.Text(path)
	words := d.cfg.StateText
	if len(words) != 2 {
		words = []string{"OFF", "ON"}
	}
	on = strings.EqualFold(word, words[1])
	return on, on || strings.EqualFold(word, words[0])
}

func (d *Driver) decodeStatus(fields talk.Object) (devices.Observation, bool) {
	obs := devices.Observation{Evidence: devices.Reported}
	if d.status == "11" {
		status, _ := talk.Field[talk.Object](fields, "StatusSTS")
		obs.State = d.outputs(status)
		return obs, !obs.State[d.device.Properties[0].Name].IsZero()
	}
	status, ok := talk.Field[talk.Object](fields, "StatusSNS")
	obs.State, obs.Moving = d.sensors(status)
	if len(d.device.Properties) == 0 {
		return obs, ok
	}
	if d.device.Traits.Pulsed && len(obs.State) > 0 {
		at := obs.State[devices.Position].Number()
		obs = d.door.Judge(at == 0, at == 100)
	} else if d.device.Kind == devices.Dispenser {
		obs.Evidence = devices.Witnessed
	}
	return obs, !obs.State[d.device.Properties[0].Name].IsZero()
}

// powerKey is the relay's key in a message. A device with one relay may leave out its number.
func (d *Driver) powerKey(o talk.Object) string {
	if d.relay == "1" && o["POWER1"] == nil {
		return "POWER"
	}
	return "POWER" + d.relay
}

func (d *Driver) power(o talk.Object) (on, told bool) { return d.flag(o, d.powerKey(o)) }

func (d *Driver) mentionsOutput(o talk.Object) bool {
	if d.cfg.IFan {
		return o["FanSpeed"] != nil
	}
	return o[d.powerKey(o)] != nil
}

// dimmerKey names the light's level, in commands and in reports.
func (d *Driver) dimmerKey() string {
	switch d.cfg.Light {
	case lightChannel:
		return "Channel" + d.relay
	case lightRGB:
		return "Dimmer1"
	case lightWhite:
		return "Dimmer2"
	}
	return "Dimmer"
}

// iFan reads the fan of an iFan, which tells no speed while it is off.
func (d *Driver) iFan(o talk.Object) devices.State {
	step, ok := o.Between("FanSpeed", 0, iFanSpeeds)
	if !ok {
		return nil
	}
	state := devices.State{devices.On: devices.Bool(step > 0)}
	if step > 0 {
		d.lastFanSpeed = step
	}
	if step > 0 && d.device.Has(devices.Speed) {
		state[devices.Speed] = devices.Number(math.Round(100 * step / iFanSpeeds))
	}
	return state
}

// outputs reads a relay, a light or a fan.
func (d *Driver) outputs(o talk.Object) devices.State {
	if d.cfg.IFan {
		return d.iFan(o)
	}
	state := devices.State{}
	if on, ok := d.power(o); ok {
		state[d.device.Properties[0].Name] = devices.Bool(on != d.cfg.Invert)
	}
	if len(d.device.Properties) == 1 {
		return state
	}
	if level, ok := o.Between(d.dimmerKey(), 0, 100); ok && d.device.Has(d.device.Kind.Level()) {
		state[d.device.Kind.Level()] = devices.Number(level)
	}
	// A lamp with both keeps its last CT while it shows a colour, and the other way round.
	channels := colorChannels(o)
	linked := len(channels) == 5 && d.cfg.Light == ""
	white := linked && channels[0]+channels[1]+channels[2] == 0 && channels[3]+channels[4] > 0
	colored := linked && channels[0]+channels[1]+channels[2] > 0 && channels[3]+channels[4] == 0
	if mireds, ok := o.Number("CT"); ok && mireds > 0 && d.device.Has(devices.ColorTemp) && !colored {
		state[devices.ColorTemp] = devices.Number(math.Round(1e6 / mireds))
	}
	if rgb, ok := color(o, channels); d.device.Has(devices.Color) && (ok || white) {
		if white {
			rgb = devices.RGB{255, 255, 255}
		}
		state[devices.Color] = devices.Text(rgb.String())
	}
	return state
}

// colorChannels reads Color in hex, or in decimal as SetOption17 has it.
func colorChannels(o talk.Object) []float64 {
	text := o.Text("Color")
	if strings.Contains(text, ",") {
		return numbers(text)
	}
	var channels []float64
	for ; len(text) >= 2 && len(channels) < 5; text = text[2:] {
		n, err := strconv.ParseUint(text[:2], 16, 8)
		if err != nil {
			return nil
		}
		channels = append(channels, float64(n))
	}
	return channels
}

func numbers(text string) []float64 {
	var list []float64
	for part := range strings.SplitSeq(text, ",") {
		n, err := strconv.ParseUint(strings.TrimSpace(part), 10, 16)
		if err != nil || n > 360 || len(list) == 5 {
			return nil
		}
		list = append(list, float64(n))
	}
	return list
}

// color prefers hue and saturation, because Color is scaled by the dimmer and coarse when dim.
func color(o talk.Object, channels []float64) (devices.RGB, bool) {
	var rgb devices.RGB
	text := o.Text("HSBColor")
	if hsb := numbers(text); len(hsb) == 3 && hsb[1] <= 100 {
		for i, n := range []float64{5, 3, 1} {
			k := math.Mod(n+hsb[0]/60, 6)
			rgb[i] = uint8(math.Round(255 * (1 - hsb[1]/100*max(0, min(k, 4-k, 1)))))
		}
		return rgb, true
	}
	if len(channels) < 3 {
		return rgb, false
	}
	for i := range rgb {
		rgb[i] = uint8(min(channels[i], 255))
	}
	return rgb.Full(), rgb != devices.RGB{}
}

// sensors reads a shutter, a door's end switches, a counter or a sensor.
func (d *Driver) sensors(o talk.Object) (state devices.State, moving bool) {
	state = devices.State{}
	switch {
	case d.device.Traits.Pulsed:
		if at, ok := d.doorPosition(o); ok {
			state[devices.Position] = devices.Number(at)
		}
	case d.device.Kind == devices.Cover:
		name := "Shutter" + d.shutter()
		at, ok := o.Number(name + ".Position")
		direction, told := o.Number(name + ".Direction")
		if ok && told && at >= 0 && at <= 100 {
			state[devices.Position], moving = devices.Number(d.shutterScale(at)), direction != 0
			d.decodeTilt(o, state)
		}
	case d.device.Kind == devices.Dispenser:
		if count, ok := o.Number("COUNTER.C" + strconv.Itoa(d.cfg.Counter)); ok {
			state[devices.Dispensed] = devices.Number(count)
		}
	case d.device.Properties[0].Type == devices.TypeBool:
		if on, ok := d.flag(o, d.cfg.SensorPath()); ok {
			state[devices.Measured] = devices.Bool(on != d.cfg.Invert)
		}
	default:
		if value, ok := o.Number(d.cfg.SensorPath()); ok {
			state[devices.Measured] = devices.Number(value)
		}
		if total, ok := o.Number(d.cfg.TotalPath()); ok && d.device.Has(devices.Total) {
			state[devices.Total] = devices.Number(total)
		}
	}
	return state, moving
}

func (d *Driver) shutterScale(position float64) float64 {
	if d.cfg.Invert {
		return 100 - position
	}
	return position
}

// mentionsInput spots a detached switch's {"Switch1":{"Action":"ON"}}.
func (d *Driver) mentionsInput(o talk.Object) bool {
	for _, key := range []string{d.cfg.Sensor, "Switch" + strconv.Itoa(d.cfg.ClosedSwitch), "Switch" + strconv.Itoa(d.cfg.OpenSwitch)} {
		if o[key] != nil {
			return true
		}
	}
	return false
}

// between is the position of a door that is at neither end.
const between = 50

func (d *Driver) doorPosition(o talk.Object) (float64, bool) {
	shut, ok := d.flag(o, "Switch"+strconv.Itoa(d.cfg.ClosedSwitch))
	open, told := !shut, true
	if d.cfg.OpenSwitch != 0 {
		open, told = d.flag(o, "Switch"+strconv.Itoa(d.cfg.OpenSwitch))
	}
	switch {
	case shut == open:
		return between, ok && told
	case shut:
		return 0, ok && told
	}
	return 100, ok && told
}
