package tasmotasim

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"readback/devices"
)

func (d *Device) option(number int) bool { return slices.Contains(d.SetOptions, number) }

// isRelay reports whether the body's state is the relay's.
func (d *Device) isRelay() bool {
	kind := d.body.Device.Kind
	return kind.Power() != "" || kind == devices.Lock
}

// run carries out one command. Those for another output are left to the body that hangs on it.
func (d *Device) run(word string, index int, value string) {
	number, err := strconv.ParseInt(value, 0, 32) // a leading zero means octal, as in the firmware
	isNumber := err == nil
	switch {
	case word == "status":
		d.status(value)
	case word == "state" && d.isRelay():
		d.result("State", d.stateFields(d.body.Output()))
	case word == "state":
	case word == "var" && !d.NoRules:
		d.mu.Lock()
		if value != "" {
			d.variable = value
		}
		value = d.variable
		d.mu.Unlock()
		d.result("Var", fmt.Sprintf(`"Var%d":%q`, index, value))
	case word == "poweronstate":
		d.result(word, `"PowerOnState":3`) // as it ships, and as a body reboots: in its last state
	case word == "buttonretain":
		d.result(word, fmt.Sprintf(`"ButtonRetain":%q`, d.word(d.ButtonRetain)))
	case word == "switchretain":
		d.result(word, fmt.Sprintf(`"SwitchRetain":%q`, d.word(false)))
	case word == "power":
		if index == d.Relay && !d.IFan {
			d.power(value)
		}
	case word == "pulsetime":
		if index == d.Relay && !d.IFan {
			d.setPulseTime(int(number), isNumber)
		}
	case strings.HasPrefix(word, "shutter"):
		if index == d.Shutter && d.body.Device.Kind == devices.Cover {
			d.shutter(strings.TrimPrefix(word, "shutter"), float64(number), isNumber)
		}
	case word == "fanspeed":
		if d.IFan {
			d.fanSpeed(float64(number), isNumber)
		}
	case slices.Contains([]string{"dimmer", "channel", "ct", "color", "hsbcolor"}, word):
		if len(d.body.Device.Properties) > 1 && d.isRelay() && !d.IFan {
			d.light(word, index, value)
		}
	default:
		d.result("Command", `"Command":"Unknown"`)
	}
}

func (d *Device) power(value string) {
	on := value == "1" || strings.EqualFold(value, "on") || strings.EqualFold(value, d.StateText[1])
	off := value == "0" || strings.EqualFold(value, "off") || strings.EqualFold(value, d.StateText[0])
	switch {
	case d.body.Device.OneShot():
		d.pulseRelay(on, off)
	case !d.isRelay():
	case on || off:
		acknowledged := d.body.Apply(devices.State{d.body.Device.Properties[0].Name: devices.Bool(on != d.Invert)})
		d.restartTimer()
		d.sayPower(acknowledged)
	default:
		d.sayPower(d.body.Output()) // anything else is a query
	}
}

// pulseRelay presses the door's button on the relay's rising edge only.
func (d *Device) pulseRelay(on, off bool) {
	length := d.pulseLength()
	d.mu.Lock()
	held := d.pressed && (d.released.IsZero() || time.Now().Before(d.released))
	d.pressed = on || (held && !off)
	if on {
		d.released = time.Time{}
		if length > 0 {
			d.released = time.Now().Add(length)
		}
	}
	word := d.word(d.pressed)
	d.mu.Unlock()
	if on && !held {
		d.body.Pulse()
	}
	d.result("Power", fmt.Sprintf("%q:%q", d.powerKey(), word))
}

func (d *Device) setPulseTime(value int, given bool) {
	d.mu.Lock()
	if given = given && value >= 0 && value <= 64900; given {
		d.pulseTime = value
	}
	value = d.pulseTime
	d.mu.Unlock()
	if given {
		d.restartTimer()
	}
	remaining := int(d.body.TimerLeft() * 10 / time.Second)
	if remaining > 111 {
		remaining = remaining/10 + 100
	}
	d.result("PulseTime", fmt.Sprintf(`"PulseTime%d":{"Set":%d,"Remaining":%d}`, d.Relay, value, remaining))
}

func (d *Device) shutter(verb string, position float64, given bool) {
	switch {
	case verb == "stop":
		d.body.Halt()
	case verb == "open":
		d.body.Apply(devices.State{devices.Position: devices.Number(100)})
	case verb == "close":
		d.body.Apply(devices.State{devices.Position: devices.Number(0)})
	case verb == "tilt" && given && d.body.Device.Has(devices.Tilt):
		part := min(max((position-d.FirstAngle)/(d.LastAngle-d.FirstAngle), 0), 1)
		if _, moving := d.body.Heading(); moving { // the firmware makes the present position its target
			d.body.Halt()
		}
		d.body.Apply(devices.State{devices.Tilt: devices.Number(math.Round(100 * part))})
	case verb == "position" && given && position >= 0 && position <= 100:
		d.body.Apply(devices.State{devices.Position: devices.Number(d.shutterPosition(position))})
		d.result("ShutterPosition", fmt.Sprintf(`"ShutterPosition%d":%g`, d.Shutter, position))
	}
	d.result("Shutter", d.sensorFields())
}

func (d *Device) fanSpeed(step float64, given bool) {
	acknowledged := d.body.Output()
	if given && step >= 0 && step <= 3 {
		set := devices.State{devices.On: devices.Bool(step > 0)}
		if step > 0 && d.body.Device.Has(devices.Speed) {
			set[devices.Speed] = devices.Number(math.Round(step * 100 / 3))
		}
		acknowledged = d.body.Apply(set)
	}
	d.result("FanSpeed", d.stateFields(acknowledged))
}
