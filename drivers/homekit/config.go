// Package homekit drives HomeKit accessories over IP, as their controller.
// It verifies by an accessory's Current characteristics, and reads a Target only where a thermostat has nothing else.
package homekit

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"readback/devices"
	"readback/drivers/internal/talk"
	"readback/internal/transport/hapconn"
)

// Config is the driver's section of a device's config. It holds no key.
type Config struct {
	// Accessory is the id of a paired accessory or bridge, such as 1A:2B:3C:4D:5E:6F.
	Accessory string `json:"accessory"`
	// AID chooses among a bridge's accessories. It defaults to 1.
	AID int `json:"aid,omitempty"`
	// Service is the instance id that chooses among several services of one type.
	Service int `json:"service,omitempty"`
	// Stop says that a cover can be halted, by Hold Position.
	Stop bool `json:"stop,omitempty"`
	// Timer says that a valve shuts itself after its Set Duration.
	Timer bool `json:"timer,omitempty"`
	// Step is the percent between a fan's speeds or a lamp's levels, where it is more than 1.
	Step int `json:"step,omitempty"`
	// HeatOnly is a thermostat without the modes cool and auto.
	HeatOnly bool `json:"heat_only,omitempty"`
}

// Describe checks the config and says what the device can do.
func (c Config) Describe(d *devices.Device) error {
	if _, err := canonicalID(c.Accessory); err != nil {
		return err
	}
	_, measured := hapconn.SensorTypes(*d)
	switch {
	case c.AID < 0 || c.Service < 0:
		return errors.New("aid and service count from 1")
	case d.Kind == devices.Dispenser:
		return errors.New("HomeKit has no service for a dispenser")
	case d.Kind == devices.Valve && d.Has(devices.Position):
		return errors.New("a HomeKit valve has no position")
	case d.IsDoor() && d.Has(devices.Tilt):
		return errors.New("a HomeKit door has no tilt")
	case d.Kind == devices.Sensor && (measured == nil || d.Has(devices.Total)):
		return errors.New("a HomeKit sensor has no total or unit, and needs a class: temperature, humidity, illuminance, leak, smoke, motion, occupancy or contact")
	case c.Step < 0 || c.Step > 100:
		return errors.New("step is a percentage from 1 to 100")
	case c.Stop && d.Kind != devices.Cover:
		return errors.New("stop is only for a cover")
	case c.Timer && d.Kind != devices.Valve:
		return errors.New("timer is only for a valve")
	case c.HeatOnly && d.Kind != devices.Thermostat:
		return errors.New("heat_only is only for a thermostat")
	}
	talk.SetStep(d, d.Kind.Level(), float64(c.Step))
	if c.Stop {
		d.Actions = append(d.Actions, devices.Stop)
	}
	// A small chip takes a second or two to begin a session, and a motor longer to finish.
	d.Traits.Timer, d.Traits.ReadTimeout = c.Timer, 4*time.Second
	switch d.Kind {
	case devices.Cover:
	case devices.Thermostat: // often a radiator valve, which a bridge reaches when it next wakes
		d.Traits.Timeout, d.Traits.LateWindow = 30*time.Second, 5*time.Minute
		return c.describeThermostat(d)
	case devices.Valve, devices.Lock:
		d.Traits.Timeout = 15 * time.Second
	default:
		d.Traits.Timeout = 5 * time.Second
	}
	return nil
}

// IsOn reports whether the device belongs to the accessory with this id, however either is spelled.
func (c Config) IsOn(accessory string) bool {
	own, err := canonicalID(c.Accessory)
	other, _ := canonicalID(accessory) // what is no id matches none
	return err == nil && own == other
}

func (c Config) aid() uint64 { return uint64(cmp.Or(c.AID, 1)) }

func canonicalID(id string) (string, error) {
	parsed, err := net.ParseMAC(strings.TrimSpace(id))
	if err != nil || len(parsed) != 6 {
		return "", fmt.Errorf(`accessory %.40q is not an id like "1A:2B:3C:4D:5E:6F"; gateway homekit discover lists them`, id)
	}
	return strings.ToUpper(parsed.String()), nil
}
