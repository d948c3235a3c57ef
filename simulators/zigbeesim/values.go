package zigbeesim

import (
	"cmp"
	"fmt"
	"math"

	"readback/devices"
)

func (d *Device) showsColor() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.colored
}

func pick[T any](flag bool, yes, no T) T {
	if flag {
		return yes
	}
	return no
}

// converted is a state as the bridge's converters publish it.
func (d *Device) converted(state devices.State) message {
	fields := message{}
	for name, value := range state {
		switch name {
		case devices.On, devices.Open:
			fields["state"] = pick(value.Bool(), "ON", "OFF")
		case devices.Locked:
			fields["state"], fields["lock_state"] = pick(value.Bool(), "LOCK", "UNLOCK"), pick(value.Bool(), "locked", "unlocked")
		case devices.Position:
			fields["position"], fields["state"] = mirror(value.Number(), d.InvertCover), pick(value.Number() > 0, "OPEN", "CLOSE")
		case devices.Tilt:
			fields["tilt"] = mirror(value.Number(), d.InvertCover)
		case devices.Target:
			fields[d.setpointKey()] = value
		case devices.HVACMode:
			fields["system_mode"] = value
		case devices.Temperature:
			fields["local_temperature"] = value
		case devices.Brightness, devices.Speed:
			fields["brightness"] = math.Round(value.Number() * 2.54)
		case devices.ColorTemp:
			fields["color_temp"], fields["color_mode"] = math.Round(1e6/value.Number()), pick(d.showsColor(), "xy", "color_temp")
		case devices.Color:
			x, y := chromaticity(value.String())
			fields["color"], fields["color_mode"] = message{"x": x, "y": y}, pick(d.showsColor(), "xy", "color_temp")
		case devices.Measured:
			fields[d.Sensor] = pick(value.Type() == devices.TypeBool, devices.Bool(value.Bool() != d.Invert), value)
			fields["battery"] = cmp.Or[any](fields["battery"], 90)
		case devices.Total:
			fields[d.Total] = value
		}
	}
	return d.inOwnWords(fields)
}

// attributes are a cluster's raw values.
func (d *Device) attributes(cluster string) message {
	device, state := d.body.Device, d.body.Output()
	fields := d.converted(state)
	switch {
	case d.Vendor:
	case d.Analog || d.FanModes:
		return d.otherAttributes(cluster, state)
	case cluster == "haElectricalMeasurement" && d.ShiftsDivisor:
		divisor := pick(state[devices.Measured].Number() > 1000, 1.0, 10)
		return message{"activePower": math.Round(state[devices.Measured].Number() * divisor), "acPowerDivisor": divisor}
	case cluster == "genOnOff" && device.Kind.Power() != "":
		return message{"onOff": state[device.Kind.Power()].Number(), "onTime": pick[any](d.NoOnTime, nil, int(d.body.TimerLeft()/d.tick()))}
	case cluster == "genLevelCtrl":
		return message{"currentLevel": fields["brightness"]}
	case cluster == "lightingColorCtrl":
		values := message{"colorTemperature": fields["color_temp"], "colorMode": pick(d.showsColor(), 1, 2)}
		if device.Has(devices.Color) {
			x, y := chromaticity(state[devices.Color].String())
			values["currentX"], values["currentY"] = math.Round(x*65535), math.Round(y*65535)
		}
		return values
	case cluster == "closuresDoorLock" && device.Kind == devices.Lock:
		return message{"lockState": pick(state[devices.Locked].Bool(), 1, 2)}
	case cluster == "closuresWindowCovering" && device.Kind == devices.Cover:
		return message{
			"currentPositionLiftPercentage": mirror(state[devices.Position].Number(), !d.Invert),
			"currentPositionTiltPercentage": pick[any](device.Has(devices.Tilt), mirror(state[devices.Tilt].Number(), !d.Invert), nil),
		}
	case cluster == "hvacThermostat" && device.Kind == devices.Thermostat:
		return thermostatAttributes(state)
	case cluster == "haElectricalMeasurement" && d.Sensor == "power":
		return message{"activePower": math.Round(state[devices.Measured].Number() / cmp.Or(d.Scale, 0.1))}
	}
	return nil
}

// exposes is the device's entry in its definition.
func (d *Device) exposes() message {
	device := d.body.Device
	feature := func(name, typ string, access int) message {
		return message{"name": name, "property": d.suffixed(name), "type": typ, "access": pick(d.Vendor, access&3, access), "endpoint": d.Endpoint}
	}
	if device.Kind == devices.Sensor {
		return feature(d.Sensor, pick(device.Properties[0].Type == devices.TypeBool, "binary", "numeric"), pick(d.Sensor == "power", 5, 1))
	}
	features := []message{feature("state", "binary", pick(device.Kind == devices.Cover, 3, 7))}
	for _, spec := range device.Properties {
		switch spec.Name {
		case devices.Brightness, devices.Speed:
			features = append(features, feature("brightness", "numeric", 7))
		case devices.ColorTemp, devices.Position, devices.Tilt:
			features = append(features, feature(string(spec.Name), "numeric", 7))
		case devices.Color:
			features = append(features, feature("color", "composite", 7))
			features[len(features)-1]["name"] = "color_xy"
		}
	}
	listed := device.Kind == devices.Light || device.Kind == devices.Cover || device.Kind == devices.Lock
	return message{"type": pick(listed, device.Kind, devices.Switch), "endpoint": d.Endpoint, "features": features}
}

// primaries are the X, Y and Z of sRGB's red, green and blue.
var primaries = [3][3]float64{{0.41246, 0.21267, 0.01933}, {0.35758, 0.71515, 0.11919}, {0.18044, 0.07218, 0.95030}}

func chromaticity(hex string) (x, y float64) {
	var channels [3]int
	_, _ = fmt.Sscanf(hex, "#%02x%02x%02x", &channels[0], &channels[1], &channels[2]) // a body's colour has this form
	var z float64
	for i, channel := range channels {
		v := float64(channel) / 255
		v = pick(v <= 0.04045, v/12.92, math.Pow((v+0.055)/1.055, 2.4))
		x, y, z = x+v*primaries[i][0], y+v*primaries[i][1], z+v*primaries[i][2]
	}
	sum := max(x+y+z, 1e-9)
	return x / sum, y / sum
}

// shownAs finds the mix of the primaries for a chromaticity, by Cramer's rule.
func shownAs(x, y float64) string {
	var mix [3]float64
	for i := range mix {
		m := primaries
		m[i] = [3]float64{x, y, 1 - x - y}
		mix[i] = max(0, m[0][0]*(m[1][1]*m[2][2]-m[1][2]*m[2][1])-m[0][1]*(m[1][0]*m[2][2]-m[1][2]*m[2][0])+m[0][2]*(m[1][0]*m[2][1]-m[1][1]*m[2][0]))
	}
	hex := "#"
	for _, part := range mix {
		v := part / max(mix[0], mix[1], mix[2], 1e-9)
		hex += fmt.Sprintf("%02x", int(math.Round(255*pick(v <= 0.0031308, v*12.92, 1.055*math.Pow(v, 1/2.4)-0.055))))
	}
	return hex
}
