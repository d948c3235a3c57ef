package tasmotasim

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"readback/devices"
)

func (d *Device) status(number string) {
	now := time.Now().Format("2006-01-02T15:04:05")
	switch {
	case number == "11" && d.isRelay():
		d.say(1, "STATUS11", fmt.Sprintf(`{"StatusSTS":{"Time":%q,%s,"Wifi":{"RSSI":72}}}`, now, d.stateFields(d.body.Output())))
	case number == "10" && !d.isRelay():
		fields := strings.TrimSuffix(fmt.Sprintf(`"Time":%q,%s`, now, d.sensorFields()), ",")
		d.say(1, "STATUS10", `{"StatusSNS":{`+fields+`}}`)
	}
}

func (d *Device) word(on bool) string {
	if on {
		return d.StateText[1]
	}
	return d.StateText[0]
}

func (d *Device) powerKey() string {
	if d.Relay == 1 && !d.option(26) && d.Light == "" {
		return "POWER"
	}
	return fmt.Sprint("POWER", d.Relay)
}

func (d *Device) powerWord(state devices.State) string {
	return d.word(state[d.body.Device.Properties[0].Name].Bool() != d.Invert)
}

func (d *Device) sayPower(state devices.State) {
	d.result(d.powerKey(), fmt.Sprintf("%q:%q", d.powerKey(), d.powerWord(state)))
	if !d.option(90) {
		d.say(1, d.powerKey(), d.powerWord(state))
	}
}

func (d *Device) stateFields(state devices.State) string {
	if d.IFan {
		step := max(math.Round(state[devices.Speed].Number()*3/100), 1)
		return fmt.Sprintf(`"FanSpeed":%g`, step*state[devices.On].Number())
	}
	fields := fmt.Sprintf("%q:%q", d.powerKey(), d.powerWord(state))
	dimmer := 100.0
	if level := state[d.body.Device.Kind.Level()]; !level.IsZero() {
		dimmer = level.Number()
		fields += fmt.Sprintf(`,%q:%g`, d.levelKey(), dimmer)
	}
	kelvin := state[devices.ColorTemp]
	if !kelvin.IsZero() {
		fields += fmt.Sprintf(`,"CT":%.0f`, 1e6/kelvin.Number())
	}
	var red, green, blue float64
	if !scanColor(state[devices.Color].String(), &red, &green, &blue) {
		return fields
	}
	channels := []float64{red, green, blue}
	if !kelvin.IsZero() {
		channels = append(channels, 0, 0)
		d.mu.Lock()
		if d.white {
			channels = []float64{0, 0, 0, 127, 128}
		}
		d.mu.Unlock()
	}
	form, separator := "%02X", ""
	if d.option(17) {
		form, separator = "%d", ","
	}
	var parts []string
	for _, channel := range channels {
		parts = append(parts, fmt.Sprintf(form, int(math.Round(channel*dimmer/100))))
	}
	hue, saturation := hueAndSaturation(red, green, blue)
	return fields + fmt.Sprintf(`,"Color":%q,"HSBColor":"%.0f,%.0f,%g"`, strings.Join(parts, separator), hue, saturation, dimmer)
}

func hueAndSaturation(red, green, blue float64) (hue, saturation float64) {
	top := max(red, green, blue)
	spread := top - min(red, green, blue)
	switch {
	case spread == 0:
	case top == red:
		hue = math.Mod((green-blue)/spread+6, 6)
	case top == green:
		hue = (blue-red)/spread + 2
	default:
		hue = (red-green)/spread + 4
	}
	return hue * 60, spread / top * 100
}

func (d *Device) shutterPosition(position float64) float64 {
	if d.Invert {
		return 100 - position
	}
	return position
}

// sensorFields are what the inputs see. End switches and counters see the truth.
func (d *Device) sensorFields() string {
	output, truth := d.body.Output(), d.body.Truth()
	var fields []string
	switch device := d.body.Device; {
	case device.Traits.Pulsed:
		for _, end := range [][2]int{{d.ClosedSwitch, 0}, {d.OpenSwitch, 100}} {
			if end[0] != 0 {
				fields = append(fields, fmt.Sprintf(`"Switch%d":%q`, end[0], d.word(truth[devices.Position].Number() == float64(end[1]))))
			}
		}
	case device.Kind == devices.Cover:
		at, direction := output[devices.Position].Number(), 0
		target, moving := d.body.Heading()
		if moving {
			direction = int(math.Copysign(1, target-at))
		}
		angle := 0
		if device.Has(devices.Tilt) {
			angle = int(math.Round(d.FirstAngle + (d.LastAngle-d.FirstAngle)*output[devices.Tilt].Number()/100))
		}
		fields = append(fields, fmt.Sprintf(`"Shutter%d":{"Position":%g,"Direction":%d,"Target":%g,"Tilt":%d}`,
			d.Shutter, d.shutterPosition(at), direction, d.shutterPosition(target), angle))
	case device.Kind == devices.Dispenser:
		if d.Counter != 0 {
			fields = append(fields, fmt.Sprintf(`"COUNTER":{"C%d":%s}`, d.Counter, truth[devices.Dispensed]))
		}
	default:
		fields = append(fields, d.measurement(output))
	}
	return strings.Join(fields, ",")
}

func (d *Device) measurement(state devices.State) string {
	value := state[devices.Measured].String()
	if state[devices.Measured].Type() == devices.TypeBool {
		value = fmt.Sprintf("%q", d.word(state[devices.Measured].Bool() != d.Invert))
	}
	if state[devices.Total].IsZero() {
		return nest(d.Sensor, value)
	}
	total := fmt.Sprintf("%.3f", state[devices.Total].Number())
	group, first, _ := strings.Cut(d.Sensor, ".")
	if second, together := strings.CutPrefix(d.Total, group+"."); together {
		return fmt.Sprintf("%q:{%s,%s}", group, nest(first, value), nest(second, total))
	}
	return nest(d.Sensor, value) + "," + nest(d.Total, total)
}

func nest(path, value string) string {
	if key, rest, deeper := strings.Cut(path, "."); deeper {
		if channel, err := strconv.Atoi(rest); err == nil { // the channels before it are idle
			return fmt.Sprintf("%q:[%s%s]", key, strings.Repeat("0,", min(max(channel, 0), 8)), value)
		}
		return fmt.Sprintf("%q:{%s}", key, nest(rest, value))
	}
	return fmt.Sprintf("%q:%s", path, value)
}
