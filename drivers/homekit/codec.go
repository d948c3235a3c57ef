package homekit

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/brutella/hap/characteristic"

	"readback/devices"
	"readback/internal/transport/hapconn"
)

// codec ties one property to characteristics, named by their types.
type codec struct {
	// current is read, and decode gets its values in that order.
	current []string
	decode  func(values []float64) (devices.Value, error)
	// target is written, with the values that encode gives.
	target []string
	encode func(devices.Value) ([]float64, error)
}

// plain is a codec for a value that needs no conversion, or that counts as true if it is one number.
func plain(current, target string, spec devices.Type, whenTrue int) codec {
	return codec{
		current: []string{current}, target: []string{target},
		encode: func(v devices.Value) ([]float64, error) { return []float64{v.Number()}, nil },
		decode: func(values []float64) (devices.Value, error) {
			switch n := values[0]; {
			case spec == devices.TypeNumber:
				return devices.Number(n), nil
			case n < 0 || n > float64(whenTrue) || n != math.Trunc(n):
				return devices.Value{}, fmt.Errorf("the accessory reports the state %g, which is neither on nor off", n)
			}
			return devices.Bool(values[0] == float64(whenTrue)), nil
		},
	}
}

func flag(current, target string) codec   { return plain(current, target, devices.TypeBool, 1) }
func number(current, target string) codec { return plain(current, target, devices.TypeNumber, 0) }

// codecFor picks the first way to carry a property that the service has.
func codecFor(d devices.Device, name devices.Property, s hapconn.Service) (codec, error) {
	for _, c := range codecs(d, name) {
		if !slices.ContainsFunc(slices.Concat(c.current, c.target), func(typ string) bool { return !s.Has(typ) }) {
			return c, nil
		}
	}
	return codec{}, fmt.Errorf("the accessory's service %d has nothing for %s", s.ID, name)
}

func codecs(d devices.Device, name devices.Property) []codec {
	switch name {
	case devices.On:
		// Lights and switches have no Current characteristic: On is all that they tell.
		return []codec{
			plain(characteristic.TypeCurrentFanState, characteristic.TypeActive, devices.TypeBool, characteristic.CurrentFanStateBlowingAir),
			flag(characteristic.TypeOn, characteristic.TypeOn), flag(characteristic.TypeActive, characteristic.TypeActive),
		}
	case devices.Open:
		return []codec{flag(characteristic.TypeInUse, characteristic.TypeActive)}
	case devices.Brightness:
		return []codec{number(characteristic.TypeBrightness, characteristic.TypeBrightness)}
	case devices.Speed:
		return []codec{number(characteristic.TypeRotationSpeed, characteristic.TypeRotationSpeed)}
	case devices.Position:
		return []codec{garageDoor(), number(characteristic.TypeCurrentPosition, characteristic.TypeTargetPosition)}
	case devices.Tilt:
		return []codec{
			tilt(characteristic.TypeCurrentHorizontalTiltAngle, characteristic.TypeTargetHorizontalTiltAngle),
			tilt(characteristic.TypeCurrentVerticalTiltAngle, characteristic.TypeTargetVerticalTiltAngle),
		}
	case devices.Target:
		return []codec{degrees(characteristic.TypeTargetTemperature, characteristic.TypeTargetTemperature)}
	case devices.Temperature:
		return []codec{degrees(characteristic.TypeCurrentTemperature)}
	case devices.HVACMode:
		return []codec{mode()}
	case devices.Locked:
		return []codec{lock()}
	case devices.Direction:
		return []codec{direction()}
	case devices.ColorTemp:
		return []codec{colorTemperature()}
	case devices.Color:
		return []codec{color()}
	case devices.Measured:
		if _, measured := hapconn.SensorTypes(d); measured != nil && len(d.Properties) > 0 {
			c := plain(measured.Type, "", d.Properties[0].Type, 1)
			c.target = nil
			return []codec{c}
		}
	}
	return nil
}

// tilt spreads 0 to 100 over the angles from -90 to 90.
func tilt(current, target string) codec {
	c := number(current, target)
	c.encode = func(percent devices.Value) ([]float64, error) { return []float64{percent.Number()*1.8 - 90}, nil }
	c.decode = func(angle []float64) (devices.Value, error) {
		if math.Abs(angle[0]) > 90 {
			return devices.Value{}, errors.New("the slats show no angle")
		}
		return devices.Number(math.Round((angle[0] + 90) / 1.8)), nil
	}
	return c
}

func lock() codec {
	c := flag(characteristic.TypeLockCurrentState, characteristic.TypeLockTargetState)
	c.decode = func(values []float64) (devices.Value, error) {
		switch values[0] {
		case 0, 1:
			return devices.Bool(values[0] == 1), nil
		case float64(characteristic.LockCurrentStateJammed):
			return devices.Value{}, errors.New("the lock says that it is jammed")
		}
		return devices.Value{}, errors.New("the lock does not know its state")
	}
	return c
}

// midway stands for the position of a garage door that is at neither end.
const midway = 50

func garageDoor() codec {
	return codec{
		current: []string{characteristic.TypeCurrentDoorState}, target: []string{characteristic.TypeTargetDoorState},
		decode: func(values []float64) (devices.Value, error) {
			switch values[0] {
			case float64(characteristic.CurrentDoorStateOpen):
				return devices.Number(100), nil
			case float64(characteristic.CurrentDoorStateClosed):
				return devices.Number(0), nil
			}
			return devices.Number(midway), nil
		},
		encode: func(v devices.Value) ([]float64, error) {
			if n := v.Number(); n != 0 && n != 100 {
				return nil, errors.New("a garage door opener goes only to position 0 or 100")
			}
			return []float64{1 - v.Number()/100}, nil
		},
	}
}

func direction() codec {
	c := flag(characteristic.TypeRotationDirection, characteristic.TypeRotationDirection)
	c.decode = func(values []float64) (devices.Value, error) {
		if values[0] == 0 {
			return devices.Text(devices.Forward), nil
		}
		return devices.Text(devices.Reverse), nil
	}
	c.encode = func(v devices.Value) ([]float64, error) {
		return []float64{devices.Bool(v.String() == devices.Reverse).Number()}, nil
	}
	return c
}

func colorTemperature() codec {
	c := number(characteristic.TypeColorTemperature, characteristic.TypeColorTemperature)
	c.encode = func(kelvin devices.Value) ([]float64, error) { return []float64{1e6 / kelvin.Number()}, nil }
	c.decode = func(mireds []float64) (devices.Value, error) {
		if mireds[0] <= 0 {
			return devices.Value{}, errors.New("the light shows no colour temperature")
		}
		return devices.Number(math.Round(1e6 / mireds[0])), nil
	}
	return c
}

func color() codec {
	parts := []string{characteristic.TypeHue, characteristic.TypeSaturation}
	return codec{
		current: parts, target: parts,
		decode: func(values []float64) (devices.Value, error) {
			if values[0] < 0 || values[0] > 360 || values[1] < 0 || values[1] > 100 {
				return devices.Value{}, errors.New("the light shows no colour")
			}
			return hapconn.Color(values[0], values[1]), nil
		},
		encode: func(v devices.Value) ([]float64, error) {
			hue, saturation := hapconn.HueAndSaturation(v)
			return []float64{hue, saturation}, nil
		},
	}
}
