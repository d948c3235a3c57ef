// Package esphome drives the entities of ESPHome nodes through their native API, on one connection for each node.
package esphome

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"readback/devices"
	"readback/drivers/internal/talk"
	"readback/internal/transport/espconn"
)

// Config is the driver's section of a device's config.
type Config struct {
	// Host is the node's address or name, with a port if that is not 6053.
	Host string `json:"host"`
	// Key stands for the node's encryption key, which Nodes looks up. It is empty for a node without one.
	Key string `json:"key,omitempty"`
	// Entity is the entity's name. Device and Domain choose among several of that name.
	Entity string `json:"entity"`
	Device string `json:"device,omitempty"`
	Domain string `json:"domain,omitempty"`
	// Echo says that the state only repeats the command, as that of an optimistic template does.
	Echo bool `json:"echo,omitempty"`
	// Timer is true if the node must have a timer for the entity, and false if that is to be left alone.
	Timer *bool `json:"timer,omitempty"`
	// Stop is true if a cover's stop does nothing while it is at rest, and false if it has none.
	Stop *bool `json:"stop,omitempty"`
	// Fade is how long a light takes to change. Without it there is no fade.
	Fade   devices.Duration `json:"fade,omitempty"`
	Kelvin []float64        `json:"kelvin,omitempty"`
	// Speeds is a fan's speed_count.
	Speeds int `json:"speeds,omitempty"`
	// Total names the sensor that has a meter's total.
	Total string `json:"total,omitempty"`
}

// domains has, for each kind, the domains whose entities can be one. The first that has the name is taken.
var domains = map[devices.Kind][]espconn.Domain{
	devices.Light:      {espconn.Light, espconn.Switch},
	devices.Switch:     {espconn.Switch, espconn.Valve, espconn.Fan, espconn.Light},
	devices.Fan:        {espconn.Fan, espconn.Switch},
	devices.Motor:      {espconn.Fan, espconn.Switch},
	devices.Valve:      {espconn.Valve, espconn.Switch},
	devices.Cover:      {espconn.Cover},
	devices.Lock:       {espconn.Lock},
	devices.Thermostat: {espconn.Climate},
	devices.Sensor:     {espconn.Sensor, espconn.BinarySensor},
	devices.Button:     {espconn.Event, espconn.BinarySensor},
}

const (
	// motorTime is how long a write to a valve or a lock may take.
	motorTime   = 15 * time.Second
	longestFade = 10 * time.Second
	// switchTime is how long any other may take.
	switchTime = 3 * time.Second
)

// Describe checks the config and says what the device can do.
func (c Config) Describe(d *devices.Device) error {
	if err := errors.Join(c.checkTarget(*d), c.checkOptions(*d), talk.LimitKelvin(d, c.Kelvin)); err != nil {
		return err
	}
	d.Traits.OneWay, d.Traits.Timer = c.Echo, c.Timer != nil && *c.Timer
	if c.Speeds > 0 {
		talk.SetStep(d, devices.Speed, 100/float64(c.Speeds))
	}
	switch d.Kind {
	case devices.Light:
		d.Traits.Timeout = switchTime + c.Fade.Std()
	case devices.Valve, devices.Lock:
		d.Traits.Timeout = motorTime
	case devices.Cover:
		if c.Stop == nil || *c.Stop {
			d.Actions = append(d.Actions, devices.Stop)
		}
		d.Traits.StopMayStart = c.Stop == nil // it runs the owner's stop_action, which may press a door's one button
	case devices.Thermostat:
		return errors.Join(d.Add(devices.HVACMode), d.Add(devices.Temperature))
	case devices.Sensor:
		// Asked, the firmware repeats its last sample, however old. Only one that it sends by itself is new.
		d.Traits.Sleepy = d.Properties[0].Type == devices.TypeNumber
		if c.Total != "" {
			return d.Add(devices.Total)
		}
	}
	return nil
}

func (c Config) checkTarget(d devices.Device) error {
	_, err := espconn.Address(c.Host)
	fitting := domains[d.Kind]
	switch {
	case err != nil:
		return err
	case strings.TrimSpace(c.Entity) == "":
		return errors.New("entity must be the entity's name in the node's YAML, like entity: Garden tap")
	case fitting == nil:
		return fmt.Errorf("ESPHome has no entity that could be a %s", d.Kind)
	case c.Domain != "" && !slices.Contains(fitting, espconn.Domain(c.Domain)):
		return fmt.Errorf("the domain of a %s is one of %v, not %.40q", d.Kind, fitting, c.Domain)
	}
	return nil
}

func (c Config) checkOptions(d devices.Device) error {
	isMeter := d.Kind == devices.Sensor && d.Properties[0].Type == devices.TypeNumber
	for _, rule := range []struct {
		broken bool
		text   string
	}{
		{c.Echo && d.Kind.ReadOnly(), "echo is only for what takes commands"},
		{c.Timer != nil && d.Off() == nil, "timer is only for what can be on or open"},
		{c.Stop != nil && d.Kind != devices.Cover, "stop is only for a cover"},
		{c.Fade != 0 && d.Kind != devices.Light, "fade is only for a light"},
		{c.Fade < 0 || c.Fade.Std() > longestFade, "fade is at most 10s"},
		{c.Speeds != 0 && !d.Has(devices.Speed), "speeds goes with properties: [speed]"},
		{c.Speeds < 0 || c.Speeds > 100, "speeds is a count from 1 to 100"},
		{c.Total != "" && !isMeter, "total is only for a sensor with a number"},
		{c.Total == "" && d.Has(devices.Total), "total must name the sensor that has the total"},
	} {
		if rule.broken {
			return errors.New(rule.text)
		}
	}
	return nil
}
