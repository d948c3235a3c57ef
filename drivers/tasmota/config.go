// Package tasmota drives Tasmota firmware over MQTT: relays, lights, shutters, meters,
// buttons, one-button doors and dispensers. See https://tasmota.github.io/docs/Commands/.
package tasmota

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
	Topic string `json:"topic"`
	// FullTopic, Prefixes and StateText repeat the firmware's settings where they were changed.
	FullTopic string   `json:"full_topic,omitempty"`
	Prefixes  []string `json:"prefixes,omitempty"`
	StateText []string `json:"state_text,omitempty"`
	// Relay and Shutter choose among several, counting from 1.
	Relay   int `json:"relay,omitempty"`
	Shutter int `json:"shutter,omitempty"`
	// Invert means that the relay is on while the device is off, shut or unlocked,
	// or that the shutter has ShutterInvert set.
	Invert bool `json:"invert,omitempty"`
	// Sensor and Total are paths in the sensor status, such as ENERGY.Power or Switch1.
	Sensor string `json:"sensor,omitempty"`
	Total  string `json:"total,omitempty"`

	// Pulse is how long the relay closes for a one-button door or for one portion.
	Pulse devices.Duration `json:"pulse,omitempty"`
	// Travel is how long such a door moves, or how long one portion takes.
	Travel devices.Duration `json:"travel,omitempty"`
	// ClosedSwitch and OpenSwitch are the inputs that read ON at a door's ends.
	ClosedSwitch int `json:"closed_switch,omitempty"`
	OpenSwitch   int `json:"open_switch,omitempty"`
	// Counter is the input that counts a dispenser's portions.
	Counter int `json:"counter,omitempty"`

	// Fence false keeps the driver off Var16, which it otherwise uses to tell its own answers from others.
	Fence *bool `json:"fence,omitempty"`
	// Timer false keeps the driver off PulseTime.
	Timer *bool `json:"timer,omitempty"`

	// Light is channel for one channel under SetOption68, and rgb or white for a half of a split lamp.
	Light string `json:"light,omitempty"`
	// Kelvin is a lamp's warmest and coldest white.
	Kelvin []float64 `json:"kelvin,omitempty"`
	// IFan is the fan of a Sonoff iFan, which has three speeds.
	IFan bool `json:"ifan,omitempty"`
	// Sleepy is for a sensor in deep sleep, which reports when it wakes and cannot be asked.
	Sleepy bool `json:"sleepy,omitempty"`
	// Button chooses among several, counting from 1. The firmware needs SetOption73 1.
	Button int `json:"button,omitempty"`
	// Tilt is the degrees of a shutter's slats for a tilt of 0 and of 100.
	Tilt []float64 `json:"tilt,omitempty"`
}

// The values of Config.Light.
const lightChannel, lightRGB, lightWhite = "channel", "rgb", "white"

const iFanSpeeds = 3

// Describe checks the config and says what the device can do.
func (c Config) Describe(d *devices.Device) error {
	if err := errors.Join(c.check(), c.fits(*d), talk.LimitKelvin(d, c.Kelvin)); err != nil {
		return err
	}
	if d.Has(devices.Direction) || (d.Kind == devices.Valve && d.Has(devices.Position)) {
		return errors.New("a Tasmota relay has no direction or position; use kind cover for a shutter")
	}
	d.Traits.Pulsed = d.Kind == devices.Cover && (c.Pulse != 0 || c.ClosedSwitch != 0 || c.OpenSwitch != 0)
	if err := c.describeTilt(d); err != nil {
		return err
	}
	switch d.Kind {
	case devices.Button:
	case devices.Cover:
		d.Traits.OneWay = d.Traits.Pulsed && c.ClosedSwitch == 0
		if !d.Traits.Pulsed {
			d.Traits.ReportsMotion, d.Actions = true, append(d.Actions, devices.Stop)
		}
	case devices.Dispenser:
		if c.Counter == 0 {
			d.Properties = nil
		}
		d.Traits.Timeout = 15 * time.Second
	case devices.Sensor:
		d.Traits.Sleepy = c.Sleepy
		if strings.HasPrefix(strings.ToLower(c.Sensor), "switch") {
			d.Properties[0].Type = devices.TypeBool
		}
		if c.Sensor == "" && d.Properties[0].Type == devices.TypeBool {
			return errors.New("this sensor is on or off, so it needs an input, such as sensor: Switch1")
		}
		if c.Sensor == "" {
			d.Properties[0].Unit = cmp.Or(d.Properties[0].Unit, "W")
		}
		if c.TotalPath() != "" {
			return d.Add(devices.Total)
		}
	default:
		if c.IFan {
			talk.SetStep(d, devices.Speed, 100.0/iFanSpeeds)
			return nil // PulseTime belongs to a relay, and the fan has three
		}
		d.Traits.Timer = d.Kind.Power() != "" && !c.Invert && (c.Timer == nil || *c.Timer)
	}
	return nil
}

func (c Config) fits(d devices.Device) error {
	switch {
	case d.Kind == devices.Thermostat:
		return errors.New("the tasmota driver has no thermostat; map the topics of the firmware's own with the mqtt driver")
	case c.Button != 0 && d.Kind != devices.Button:
		return errors.New("button is for kind button")
	case d.Kind == devices.Button && c.Relay != 0:
		return errors.New("a button is chosen with button, not relay")
	case !slices.Contains([]string{"", lightChannel, lightRGB, lightWhite}, c.Light):
		return fmt.Errorf("light must be channel, rgb or white, not %.40q", c.Light)
	case c.Light != "" && c.Light != lightRGB && d.Has(devices.Color):
		return fmt.Errorf("light: %s has no color", c.Light)
	case c.Light != "" && c.Light != lightWhite && d.Has(devices.ColorTemp):
		return fmt.Errorf("light: %s has no color_temp", c.Light)
	case c.IFan && (d.Kind.Level() != devices.Speed || c.Invert):
		return errors.New("ifan is for kind fan, and takes no invert")
	case c.Sleepy && d.Kind != devices.Sensor:
		return errors.New("sleepy is for sensors")
	}
	return nil
}

func (c Config) check() error {
	errs := []error{drivers.CheckTopic("topic", c.Topic)}
	if c.FullTopic != "" {
		errs = append(errs, drivers.CheckTopic("full_topic", c.FullTopic))
		if !strings.Contains(c.FullTopic, "%prefix%") || strings.Contains(c.Base(0), "%") {
			errs = append(errs, errors.New("full_topic needs %prefix% and may have %topic%; write out any other token"))
		}
	}
	if len(c.Prefixes) != 0 && len(c.Prefixes) != 3 {
		return errors.New("prefixes needs three words, like [cmnd, stat, tele]")
	}
	for _, prefix := range c.Prefixes {
		errs = append(errs, drivers.CheckTopic("a prefix", prefix))
	}
	if len(c.StateText) != 0 && (len(c.StateText) != 2 || c.StateText[0] == c.StateText[1]) {
		errs = append(errs, errors.New("state_text needs the word for off, then the word for on"))
	}
	for _, index := range []int{c.Relay, c.Shutter, c.ClosedSwitch, c.OpenSwitch, c.Counter, c.Button} {
		if index < 0 || index > 32 {
			errs = append(errs, fmt.Errorf("relays, shutters and inputs count from 1 to 32, not %d", index))
		}
	}
	if c.OpenSwitch != 0 && c.ClosedSwitch == 0 {
		errs = append(errs, errors.New("open_switch goes with closed_switch"))
	}
	if c.Pulse != 0 && (c.Pulse.Std() < 100*time.Millisecond || c.Pulse.Std() > 10*time.Second) {
		errs = append(errs, errors.New("pulse must be from 100ms to 10s"))
	}
	return errors.Join(errs...)
}

// The prefixes, in the firmware's order.
const (
	Cmnd = iota
	Stat
	Tele
)

// Base is the topic under one of the three prefixes, ending in a slash.
func (c Config) Base(prefix int) string {
	prefixes := c.Prefixes
	if len(prefixes) != 3 {
		prefixes = []string{"cmnd", "stat", "tele"}
	}
	full := strings.TrimSuffix(cmp.Or(c.FullTopic, "%prefix%/%topic%"), "/") + "/"
	return strings.NewReplacer("%prefix%", prefixes[prefix], "%topic%", c.Topic).Replace(full)
}

// SensorPath is Sensor with its default, a meter's power.
func (c Config) SensorPath() string { return cmp.Or(c.Sensor, "ENERGY.Power") }

// TotalPath is Total with its default, which only a meter has.
func (c Config) TotalPath() string {
	if c.Sensor == "" {
		return cmp.Or(c.Total, "ENERGY.Total")
	}
	return c.Total
}
