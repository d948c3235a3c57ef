package homekit

import (
	"errors"
	"math"
	"slices"

	"github.com/brutella/hap/characteristic"

	"readback/devices"
	"readback/drivers/internal/talk"
)

// modes and presses are in the order of HomeKit's numbers.
var (
	modes   = []string{devices.HVACOff, devices.HVACHeat, devices.HVACCool, devices.HVACAuto}
	presses = []string{devices.PressSingle, devices.PressDouble, devices.PressHold}
)

// describeThermostat adds what every Thermostat service has.
func (c Config) describeThermostat(d *devices.Device) error {
	err := errors.Join(d.Add(devices.HVACMode), d.Add(devices.Temperature))
	if c.HeatOnly {
		talk.LimitModes(d, devices.HVACOff, devices.HVACHeat)
	}
	return err
}

// degrees drops the noise of an accessory that keeps 32 bits.
func degrees(current string, target ...string) codec {
	c := number(current, "")
	c.target = target
	c.decode = func(values []float64) (devices.Value, error) {
		return devices.Number(math.Round(values[0]*100) / 100), nil
	}
	return c
}

// mode reads the setting. The Current state only says whether it is heating at this moment.
func mode() codec {
	c := number(characteristic.TypeTargetHeatingCoolingState, characteristic.TypeTargetHeatingCoolingState)
	c.encode = func(v devices.Value) ([]float64, error) {
		return []float64{float64(slices.Index(modes, v.String()))}, nil
	}
	c.decode = func(values []float64) (devices.Value, error) {
		if name := nth(modes, values[0]); name != "" {
			return devices.Text(name), nil
		}
		return devices.Value{}, errors.New("the thermostat shows no mode")
	}
	return c
}

// nth is empty for a number that has no name.
func nth(names []string, n float64) string {
	if n < 0 || n >= float64(len(names)) || n != math.Trunc(n) {
		return ""
	}
	return names[int(n)]
}
