package mattersim

import (
	"cmp"
	"maps"
	"time"

	"readback/devices"
)

// apply passes on the values that the body has.
func (e *endpoint) apply(set devices.State) bool {
	d := e.body.Device
	maps.DeleteFunc(set, func(name devices.Property, _ devices.Value) bool { return !d.Has(name) })
	e.mu.Lock()
	if e.Optimistic {
		e.echoed = d.After(e.echoed, set)
	}
	e.mu.Unlock()
	e.body.Apply(set)
	return true
}

func (e *endpoint) setColoured(is bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.coloured = is
}

// invoke carries out a command such as "6 On", and reports whether the device takes it.
func (e *endpoint) invoke(command string, fields map[string]float64, timed bool) bool {
	yes, no := devices.Bool(true), devices.Bool(false)
	heeded := e.body.Output()[devices.On].Bool() || int(fields["optionsMask"])&int(fields["optionsOverride"])&1 != 0
	switch command {
	case "6 On":
		return e.apply(devices.State{devices.On: yes})
	case "6 Off":
		return e.apply(devices.State{devices.On: no})
	case "8 MoveToLevelWithOnOff":
		return e.apply(devices.State{devices.On: devices.Bool(fields["level"] > 1), devices.Brightness: rounded(fields["level"] / 2.54)})
	case "768 MoveToHueAndSaturation":
		e.setColoured(true)
		return !heeded || e.apply(devices.State{devices.Color: devices.Text(colorAt(fields["hue"], fields["saturation"]).String())})
	case "768 MoveToColorTemperature":
		e.setColoured(false)
		return !heeded || e.apply(devices.State{devices.ColorTemp: rounded(1e6 / min(max(fields["colorTemperatureMireds"], 153), 500))})
	case "129 Open":
		e.body.SetTimer(time.Duration(fields["openDuration"]) * time.Second)
		return e.apply(devices.State{devices.Open: yes, devices.Position: devices.Number(cmp.Or(fields["targetLevel"], 100))})
	case "129 Close":
		return e.apply(devices.State{devices.Open: no})
	case "257 LockDoor", "257 UnlockDoor":
		return timed && e.apply(devices.State{devices.Locked: devices.Bool(command == "257 LockDoor")})
	case "258 GoToLiftPercentage":
		return e.apply(devices.State{devices.Position: rounded(100 - fields["liftPercent100thsValue"]/100)})
	case "258 GoToTiltPercentage":
		return e.apply(devices.State{devices.Tilt: rounded(100 - fields["tiltPercent100thsValue"]/100)})
	case "258 StopMotion":
		e.body.Halt()
		return true
	}
	return false
}

// write sets an attribute such as 513/18, and reports whether it can be written.
func (e *endpoint) write(attribute string, value float64) bool {
	switch attribute {
	case "514/2":
		if value == 0 {
			return e.apply(devices.State{devices.On: devices.Bool(false)})
		}
		return e.apply(devices.State{devices.On: devices.Bool(true), devices.Speed: devices.Number(value)})
	case "514/11":
		return e.apply(devices.State{devices.Direction: devices.Text(map[bool]string{false: devices.Forward, true: devices.Reverse}[value == 1])})
	case "513/17", "513/18":
		return e.apply(devices.State{devices.Target: devices.Number(value / 100)})
	case "513/28":
		for name, number := range systemModes {
			if number == value {
				return e.apply(devices.State{devices.HVACMode: devices.Text(name)})
			}
		}
	}
	return false
}
