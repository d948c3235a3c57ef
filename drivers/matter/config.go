// Package matter drives Matter devices through a Matter server, which has commissioned them.
// Its evidence is a read that the server passes on to the device, or a live report, and never the server's cache.
package matter

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"time"

	"readback/devices"
	"readback/drivers/internal/talk"
	"readback/internal/transport/matterconn"
)

// Config is the driver's section of a device's config.
type Config struct {
	// Node is the device's id on the server.
	Node int `json:"node"`
	// Endpoint is the part of the device. It defaults to 1.
	Endpoint int `json:"endpoint,omitempty"`
	// Sleepy is a sensor that cannot be asked, so that its own reports are the evidence.
	Sleepy bool `json:"sleepy,omitempty"`
	// Echo says that the state only repeats the command, as it may behind a bridge.
	Echo bool `json:"echo,omitempty"`
	// TrustBridge takes a bridge's answer for that of the device behind it.
	TrustBridge bool `json:"trust_bridge,omitempty"`
	// Timer is false for a valve that must not be sent a duration.
	Timer  *bool     `json:"timer,omitempty"`
	Kelvin []float64 `json:"kelvin,omitempty"`
}

// Describe checks the config and says what the device can do.
func (c Config) Describe(d *devices.Device) error {
	if err := errors.Join(c.check(*d), talk.LimitKelvin(d, c.Kelvin)); err != nil {
		return err
	}
	d.Traits.OneWay, d.Traits.Sleepy = c.Echo, c.Sleepy
	// A server goes on trying to deliver a command for a good while, and nothing can call it back.
	d.Traits.Timeout, d.Traits.ReadTimeout, d.Traits.LateWindow = 5*time.Second, 4*time.Second, 2*time.Minute
	switch d.Kind {
	case devices.Valve:
		d.Traits.Timeout, d.Traits.Timer = 15*time.Second, c.Timer == nil || *c.Timer
	case devices.Lock:
		d.Traits.Timeout = 15 * time.Second
	case devices.Cover:
		d.Traits.Timeout, d.Actions = time.Minute, append(d.Actions, devices.Stop)
	case devices.Thermostat:
		return errors.Join(d.Add(devices.HVACMode), d.Add(devices.Temperature))
	}
	return nil
}

func (c Config) check(d devices.Device) error {
	switch {
	case c.Node < 1:
		return errors.New("node must be the device's id on the Matter server, like node: 7; gateway discover lists them")
	case c.Node >= matterconn.FirstTestNode:
		return fmt.Errorf("node %d is a test node, for which the server answers from its memory", c.Node)
	case c.Endpoint < 0 || c.Endpoint >= math.MaxUint16:
		return errors.New("endpoint is a number from 1 to 65534")
	case d.Kind == devices.Dispenser:
		return errors.New("a Matter device cannot be a dispenser")
	case d.Kind == devices.Sensor && units[d.Class] != "" && cmp.Or(d.Properties[0].Unit, units[d.Class]) != units[d.Class]:
		return fmt.Errorf("a Matter sensor tells %s in %s, and unit would only relabel that; remove it", d.Class, units[d.Class])
	case d.Has(devices.Total):
		return errors.New("a Matter sensor has no total")
	case c.Sleepy && d.Kind != devices.Sensor:
		return errors.New("sleepy is only for a sensor")
	case c.Echo && d.Kind.ReadOnly():
		return errors.New("echo is only for what takes commands")
	case c.TrustBridge && (c.Echo || c.Sleepy):
		return errors.New("with echo or sleepy it is never asked, so trust_bridge does nothing; remove one of them")
	case c.Timer != nil && d.Kind != devices.Valve:
		return errors.New("timer is only for a valve")
	}
	return nil
}
