// Package zigbee2mqtt drives Zigbee devices through a Zigbee2MQTT bridge: lights, switches,
// valves, covers, locks, thermostats, buttons and sensors. See https://www.zigbee2mqtt.io/guide/usage/.
//
// The bridge echoes commands and repeats its cache in every message, so a state message proves
// nothing. The driver reads the Zigbee attribute itself, and has the result published under a
// key that it uses once. What a raw value means, it leaves to the bridge's converters, which see the same answer.
package zigbee2mqtt

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"readback/devices"
	"readback/drivers"
	"readback/drivers/internal/talk"
)

// Config is the driver's section of a device's config.
type Config struct {
	// Topic is the friendly name, and Base the bridge's base_topic.
	Topic string `json:"topic"`
	Base  string `json:"base,omitempty"`
	// Endpoint chooses a channel of a device with several, such as l2.
	Endpoint string `json:"endpoint,omitempty"`
	// Read is how evidence is had: raw, get, reports or none. Empty chooses by the bridge's settings.
	Read string `json:"read,omitempty"`
	// Sensor and Total are a sensor's keys in the state message.
	Sensor string `json:"sensor,omitempty"`
	Total  string `json:"total,omitempty"`
	// Scale is the watts in one step of a meter's raw reading. Zero takes the bridge's own reading.
	Scale float64 `json:"scale,omitempty"`
	// Invert means that a sensor's flag is the opposite of value, or that a cover's raw 0 is shut.
	Invert bool `json:"invert,omitempty"`
	// Kelvin is a lamp's warmest and coldest white.
	Kelvin []float64 `json:"kelvin,omitempty"`
	// Timer false keeps the driver from using the device's timer.
	Timer *bool `json:"timer,omitempty"`
	// Range is a thermostat's lowest and highest target, and Modes are the modes that it has.
	Range []float64 `json:"range,omitempty"`
	Modes []string  `json:"modes,omitempty"`
}

// The values of Config.Read.
const (
	readRaw     = "raw"
	readGet     = "get"
	readReports = "reports"
	readNone    = "none"
)

// Describe checks the config and says what the device can do.
func (c Config) Describe(d *devices.Device) error {
	if err := errors.Join(c.check(), talk.LimitKelvin(d, c.Kelvin)); err != nil {
		return err
	}
	if d.Kind == devices.Dispenser || d.Has(devices.Direction) || (d.Kind == devices.Valve && d.Has(devices.Position)) {
		return errors.New("this driver has no dispensers, directions or valve positions; the mqtt driver can map them")
	}
	if c.Invert && d.Kind != devices.Sensor && d.Kind != devices.Cover {
		return errors.New("invert is for sensors and covers")
	}
	if len(c.Range)+len(c.Modes) > 0 && d.Kind != devices.Thermostat {
		return errors.New("range and modes are for thermostats")
	}
	d.Traits.OneWay, d.Traits.Sleepy = c.Read == readNone, c.Read == readReports
	d.Traits.ReadTimeout = 4 * time.Second
	switch d.Kind {
	case devices.Sensor:
		return c.describeSensor(d)
	case devices.Thermostat:
		return c.describeThermostat(d)
	case devices.Button:
		if c.Read != "" && c.Read != readReports {
			return errors.New("a button cannot be asked; remove read")
		}
		d.Traits.Sleepy = true
	case devices.Cover:
		d.Actions = append(d.Actions, devices.Stop)
		if d.Has(devices.Tilt) {
			d.Traits.ReadTimeout *= 2 // the slats take questions of their own
		}
	case devices.Lock:
		d.Traits.Timeout = 15 * time.Second
	default:
		d.Traits.Timeout = 5 * time.Second
		// The bridge silently drops on_time from a command with a level.
		d.Traits.Timer = !d.Has(d.Kind.Level()) && (c.Timer == nil || *c.Timer)
	}
	return nil
}

func (c Config) describeSensor(d *devices.Device) error {
	key := c.SensorKey(*d)
	switch {
	case key == "":
		return errors.New("this sensor needs a class, or its key in the state message, like sensor: temperature")
	case c.Read == readNone || (c.Read == readRaw && key != "power"):
		return fmt.Errorf("this sensor takes read: reports or get, not %s", c.Read)
	}
	d.Traits.Sleepy = c.Read == readReports || (c.Read == "" && (key != "power" || c.Total != ""))
	if c.Total != "" {
		return d.Add(devices.Total)
	}
	if d.Has(devices.Total) {
		return errors.New("total needs its key in the state message, like total: energy")
	}
	return nil
}

func (c Config) check() error {
	errs := []error{drivers.CheckTopic("topic", c.Topic), drivers.CheckTopic("base", c.BaseTopic())}
	if strings.HasPrefix(c.Topic, "/") || strings.HasSuffix(c.Topic, "/") {
		errs = append(errs, errors.New("topic is the friendly name, which has no slash at either end"))
	}
	if name, ok := strings.CutPrefix(c.Topic, c.BaseTopic()+"/"); ok {
		errs = append(errs, fmt.Errorf("topic is the friendly name alone; try %q", name))
	}
	if c.Endpoint != "" {
		errs = append(errs, drivers.CheckTopic("endpoint", c.Endpoint))
	}
	if strings.ContainsAny(c.Endpoint, "/.") {
		errs = append(errs, errors.New("endpoint is one word, like l2"))
	}
	if !slices.Contains([]string{"", readRaw, readGet, readReports, readNone}, c.Read) {
		errs = append(errs, fmt.Errorf("read must be raw, get, reports or none, not %.40q", c.Read))
	}
	if c.Scale < 0 {
		errs = append(errs, errors.New("scale must be above 0"))
	}
	return errors.Join(errs...)
}

// BaseTopic is Base with its default.
func (c Config) BaseTopic() string { return cmp.Or(c.Base, "zigbee2mqtt") }

// SensorKey is Sensor with its default, which follows from the class.
func (c Config) SensorKey(d devices.Device) string {
	if c.Sensor != "" {
		return c.Sensor
	}
	switch d.Class {
	case "leak", "moisture":
		return "water_leak"
	case "door", "window":
		return "contact"
	case "motion":
		return "occupancy"
	}
	return d.Class
}

// Inverts reports whether a sensor's value is the opposite of its flag. The bridge's contact
// is true while shut, and a door's or a window's value is true while open.
func (c Config) Inverts(d devices.Device) bool {
	return c.Invert != (c.SensorKey(d) == "contact" && (d.Class == "door" || d.Class == "window"))
}

// key is a key of the state message, as the endpoint has it.
func (c Config) key(name string) string {
	if c.Endpoint == "" {
		return name
	}
	return name + "_" + c.Endpoint
}
