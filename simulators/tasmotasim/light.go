package tasmotasim

import (
	"fmt"
	"maps"
	"math"
	"strconv"
	"strings"

	"readback/devices"
)

// levelKey is what the firmware calls this light's level.
func (d *Device) levelKey() string {
	switch d.Light {
	case "channel":
		return fmt.Sprint("Channel", d.Relay)
	case "rgb":
		return "Dimmer1"
	case "white":
		return "Dimmer2"
	}
	return "Dimmer"
}

func (d *Device) light(word string, index int, value string) {
	set := d.lightSetting(word, index, value)
	maps.DeleteFunc(set, func(name devices.Property, _ devices.Value) bool { return !d.body.Device.Has(name) })
	if len(set) == 0 && d.Light != "" {
		return // it is for another light of this device
	}
	if len(set) > 0 && set[devices.On].IsZero() && !d.option(20) {
		set[devices.On] = devices.Bool(true)
	}
	acknowledged := d.body.Apply(set)
	changesMode := !set[devices.Color].IsZero() || !set[devices.ColorTemp].IsZero()
	if changesMode && d.body.Device.Matches(set, d.body.Output()) {
		d.mu.Lock()
		d.white = word == "ct"
		d.mu.Unlock()
	}
	d.restartTimer()
	d.result(word, d.stateFields(acknowledged))
}

// lightSetting is what a command asks of this light. It is empty for a query, or for another light's command.
func (d *Device) lightSetting(word string, index int, value string) devices.State {
	level := d.body.Device.Kind.Level()
	parsed, err := strconv.ParseUint(value, 0, 16)
	number, isNumber := float64(parsed), err == nil
	isLevel := (word == "dimmer" && d.Light == "") || strings.EqualFold(fmt.Sprint(word, index), d.levelKey())
	var red, green, blue float64
	switch {
	case isLevel && isNumber && number == 0:
		return devices.State{devices.On: devices.Bool(false)}
	case isLevel && isNumber && number <= 100:
		return devices.State{level: devices.Number(number)}
	case word == "ct" && number >= 153 && number <= 500:
		return devices.State{devices.ColorTemp: devices.Number(math.Round(1e6 / number))}
	case word == "hsbcolor" && isNumber && index <= 2:
		return d.withHueOrSaturation(index, number)
	case word == "color" && d.body.Device.Has(devices.Color) && scanColor(value, &red, &green, &blue):
		top := max(red, green, blue)
		set := devices.State{devices.Color: hexColor(red/top, green/top, blue/top)}
		if index == 1 { // the brightest channel becomes the dimmer, which Color2 keeps
			set[level] = devices.Number(math.Round(top * 100 / 255))
		}
		return set
	}
	return nil
}

// withHueOrSaturation is HsbColor1 and HsbColor2. White has no hue, so the firmware's own is kept apart.
func (d *Device) withHueOrSaturation(index int, number float64) devices.State {
	var red, green, blue float64
	if !scanColor(d.body.Output()[devices.Color].String(), &red, &green, &blue) {
		return nil
	}
	hue, saturation := hueAndSaturation(red, green, blue)
	d.mu.Lock()
	defer d.mu.Unlock()
	if saturation == 0 {
		hue = d.hue
	}
	if index == 1 {
		hue = math.Mod(number, 360)
	} else {
		saturation = min(number, 100)
	}
	d.hue = hue
	channel := func(peak float64) float64 {
		away := math.Abs(math.Mod(hue-peak+540, 360) - 180)
		return 1 - saturation/100*min(max(away/60-1, 0), 1)
	}
	return devices.State{devices.Color: hexColor(channel(0), channel(120), channel(240))}
}

// hexColor takes channels from 0 to 1.
func hexColor(red, green, blue float64) devices.Value {
	full := func(channel float64) int { return int(math.Round(channel * 255)) }
	return devices.Text(fmt.Sprintf("#%02x%02x%02x", full(red), full(green), full(blue)))
}

// scanColor reads hex or decimal channels.
func scanColor(text string, red, green, blue *float64) bool {
	form := "%02x%02x%02x"
	if strings.Contains(text, ",") {
		form = "%d,%d,%d"
	}
	var r, g, b uint8
	_, err := fmt.Sscanf(strings.TrimPrefix(text, "#"), form, &r, &g, &b)
	*red, *green, *blue = float64(r), float64(g), float64(b)
	return err == nil && r|g|b != 0
}
