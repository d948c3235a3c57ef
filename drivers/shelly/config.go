// Package shelly drives Shelly devices over MQTT: Gen2 and later by RPC, and Gen1 by its topics.
// See https://shelly-api-docs.shelly.cloud/.
package shelly

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"readback/devices"
	"readback/drivers"
	"readback/drivers/internal/talk"
)

// Config is the driver's section of a device's config.
type Config struct {
	// Topic is the MQTT prefix. For Gen1 the id is enough.
	Topic string `json:"topic"`
	// Gen is the generation. Zero tells it from the topic.
	Gen int `json:"gen,omitempty"`
	// DeviceID is the id that answers must carry. It defaults to a topic that is an id.
	DeviceID string `json:"device_id,omitempty"`
	// Component and Channel are the two halves of a name such as switch:0.
	Component string `json:"component,omitempty"`
	Channel   int    `json:"channel,omitempty"`
	// Invert means that the relay is on while the device is off, shut or unlocked, or flips an input.
	Invert bool `json:"invert,omitempty"`
	// Sensor and Total are paths in the component's status, such as voltage. For Gen1 they are topics.
	Sensor string `json:"sensor,omitempty"`
	Total  string `json:"total,omitempty"`
	// Sleepy is for a sensor on batteries, which reports and cannot be asked.
	Sleepy bool `json:"sleepy,omitempty"`
	// Kelvin is a lamp's warmest and coldest white.
	Kelvin []float64 `json:"kelvin,omitempty"`

	// Pulse is how long the relay closes for a one-button door or for one portion.
	Pulse devices.Duration `json:"pulse,omitempty"`
	// Travel is how long such a door moves, or how long one portion takes.
	Travel devices.Duration `json:"travel,omitempty"`
	// ClosedInput and OpenInput are on at a door's ends. CounterInput counts portions.
	ClosedInput  *int `json:"closed_input,omitempty"`
	OpenInput    *int `json:"open_input,omitempty"`
	CounterInput *int `json:"counter_input,omitempty"`

	// Timer false keeps the driver from sending toggle_after.
	Timer *bool `json:"timer,omitempty"`
	// Cooling is for a thermostat whose type is cooling.
	Cooling bool `json:"cooling,omitempty"`
}

// New returns a driver for a device that cfg has described.
func New(cfg Config, d devices.Device, bus drivers.Bus) devices.Driver {
	cfg = cfg.WithDefaults(d)
	if d.Kind == devices.Button {
		return &button{cfg: cfg, bus: bus}
	}
	if cfg.Gen == 1 {
		return newGen1(cfg, d, bus)
	}
	return newGen2(cfg, d, bus)
}

// Describe checks the config and says what the device can do.
func (c Config) Describe(d *devices.Device) error {
	if err := errors.Join(c.check(), talk.LimitKelvin(d, c.Kelvin)); err != nil {
		return err
	}
	if d.Has(devices.Direction) || (d.Kind == devices.Valve && d.Has(devices.Position)) {
		return errors.New("a Shelly relay has no direction or position; use kind cover for a roller")
	}
	d.Traits.Pulsed = d.Kind == devices.Cover && (c.Pulse != 0 || c.ClosedInput != nil)
	c = c.WithDefaults(*d)
	if d.Kind == devices.Thermostat {
		return c.describeThermostat(d)
	}
	if err := c.fits(*d); err != nil {
		return err
	}
	switch {
	case d.Kind == devices.Button:
	case d.Traits.Pulsed:
		d.Traits.OneWay = c.ClosedInput == nil
	case d.Kind == devices.Cover:
		d.Traits.ReportsMotion, d.Actions = true, append(d.Actions, devices.Stop)
	case d.Kind == devices.Dispenser:
		if d.Traits.Timeout = 15 * time.Second; c.CounterInput == nil {
			d.Properties = nil
		}
	case d.Kind == devices.Sensor:
		d.Traits.Sleepy = c.Sleepy
		if c.Total != "" {
			return d.Add(devices.Total)
		}
	case c.Component == "valve":
		d.Traits.Timeout = 30 * time.Second
	default:
		hasTimer := c.Gen != 1 && c.Component != "cb" && !c.Invert
		d.Traits.Timer = hasTimer && d.Kind.Power() != "" && (c.Timer == nil || *c.Timer)
	}
	return nil
}

func (c Config) check() error {
	errs := []error{drivers.CheckTopic("topic", c.Topic)}
	for name, text := range map[string]string{"component": c.Component, "sensor": c.Sensor, "total": c.Total} {
		if text != "" {
			errs = append(errs, drivers.CheckTopic(name, text))
		}
	}
	if c.Gen < 0 || c.Gen > 9 {
		errs = append(errs, fmt.Errorf("gen must be 1, or 2 for any later one, not %d", c.Gen))
	}
	for _, index := range []*int{&c.Channel, c.ClosedInput, c.OpenInput, c.CounterInput} {
		if index != nil && (*index < 0 || *index > 299) {
			errs = append(errs, fmt.Errorf("channels and inputs count from 0 to 299, not %d", *index))
		}
	}
	if c.OpenInput != nil && c.ClosedInput == nil {
		errs = append(errs, errors.New("open_input goes with closed_input"))
	}
	if c.Pulse != 0 && (c.Pulse.Std() < 100*time.Millisecond || c.Pulse.Std() > 10*time.Second) {
		errs = append(errs, errors.New("pulse must be from 100ms to 10s"))
	}
	return errors.Join(errs...)
}

// fits checks a config with its defaults against the device.
func (c Config) fits(d devices.Device) error {
	if d.Kind == devices.Sensor {
		if c.Sensor == "" || (c.Gen != 1 && c.Component == "") {
			return errors.New("this sensor needs a class, or where to find it, like component: switch, sensor: voltage")
		}
		return nil
	}
	lights, cover := []string{"light", "cct", "rgb", "rgbw", "rgbcct"}, "cover"
	allowed := append([]string{"switch", "cb"}, lights...)
	if c.Gen == 1 {
		lights, cover = []string{"light", "white", "color"}, "roller"
		allowed = append([]string{"relay", "valve"}, lights...)
	}
	switch {
	case c.Cooling:
		return errors.New("cooling is for a thermostat")
	case d.Kind == devices.Button:
		allowed = []string{"input", "bthomedevice"}
	case d.Has(devices.Tilt) && (c.Gen == 1 || d.Traits.Pulsed):
		return errors.New("only a cover of Gen2 or later, with slat control, has a tilt")
	case c.Sleepy:
		return errors.New("sleepy is for sensors and buttons")
	case d.OneShot() && c.Gen == 1:
		return errors.New("a Gen1 relay cannot be told over MQTT to end a pulse; set its auto-off, and use the mqtt driver's pulse")
	case d.OneShot():
		allowed = allowed[:1]
	case d.Kind == devices.Cover:
		allowed = []string{cover}
	case len(d.Properties) > 1:
		allowed = lights
	}
	if !slices.Contains(allowed, c.Component) {
		return fmt.Errorf("the component of this device must be %s, not %.40q", strings.Join(allowed, " or "), c.Component)
	}
	if c.Invert && c.Component != "switch" && c.Component != "relay" {
		return errors.New("invert is for relays and inputs")
	}
	return nil
}

// WithDefaults fills in what follows from the topic and from the device.
func (c Config) WithDefaults(d devices.Device) Config {
	name := strings.ToLower(path.Base(c.Topic))
	model, isID := modelOf(name)
	if c.Gen == 0 {
		if c.Gen = 2; isGen1(model, isID, strings.HasPrefix(c.Topic, "shellies/")) {
			c.Gen = 1
		}
	}
	if c.Gen == 1 && !strings.Contains(c.Topic, "/") {
		c.Topic = "shellies/" + c.Topic
	}
	if c.Gen != 1 && isID {
		c.DeviceID = cmp.Or(c.DeviceID, name)
	}
	c.Component = strings.ToLower(c.Component)
	switch {
	case d.Kind == devices.Button:
		return c.withButtonDefaults(model)
	case d.Kind == devices.Thermostat:
		return c.withThermostatDefaults(model)
	case c.Gen == 1:
		return c.withGen1Defaults(d)
	case d.Kind == devices.Sensor:
		return c.withSensorDefaults(d)
	}
	component := "switch"
	switch {
	case d.Kind == devices.Cover && !d.Traits.Pulsed:
		component = "cover"
	case d.Has(devices.Color) && d.Has(devices.ColorTemp):
		component = "rgbcct"
	case d.Has(devices.Color):
		component = "rgb"
	case d.Has(devices.ColorTemp):
		component = "cct"
	case d.Has(d.Kind.Level()):
		component = "light"
	}
	c.Component = strings.ToLower(cmp.Or(c.Component, component))
	return c
}

// isFrom reports whether a frame's src is this device.
func (c Config) isFrom(source string) bool {
	return c.DeviceID == "" || strings.EqualFold(source, c.DeviceID)
}

// modelOf takes an id such as shellyplus1-0a1b2c apart.
func modelOf(name string) (model string, isID bool) {
	dash := strings.LastIndexByte(name, '-')
	model, isShelly := strings.CutPrefix(name[:max(dash, 0)], "shelly")
	return model, isShelly && len(name)-dash > 6 && strings.Trim(name[dash+1:], "0123456789abcdef") == ""
}

func isGen1(model string, isID, underShellies bool) bool {
	if !isID {
		return underShellies
	}
	const models = "1 1pm 1l switch switch25 4pro plug plug-s plugu1 dimmer dimmer2 bulb bulbduo vintage colorbulb rgbw2 em em3 uni gas ix3 flood ht dw dw2 trv button1"
	return slices.Contains(strings.Fields(models), model)
}

func (c Config) withSensorDefaults(d devices.Device) Config {
	isFlag := len(d.Properties) > 0 && d.Properties[0].Type == devices.TypeBool
	component := "switch"
	switch {
	case isFlag:
		component = "input"
	case d.Class == "temperature" || d.Class == "humidity" || d.Class == "illuminance":
		component = d.Class
	}
	c.Component = strings.ToLower(cmp.Or(c.Component, component))
	value, total := "apower", "aenergy.total"
	switch c.Component {
	case "input":
		if value, total = "percent", ""; isFlag {
			value = "state"
		}
	case "temperature":
		value, total = "tC", ""
	case "humidity":
		value, total = "rh", ""
	case "illuminance":
		value, total = "lux", ""
	case "flood", "smoke":
		value, total = "alarm", ""
	case "em":
		value, total = "total_act_power", ""
	case "em1":
		value, total = "act_power", ""
	}
	switch {
	case c.Sensor != "":
	case d.Class == "voltage" || d.Class == "current":
		c.Sensor = d.Class
	case value != "apower" || d.Class == "power" || d.Class == "":
		c.Sensor, c.Total = value, cmp.Or(c.Total, total)
	}
	return c
}

func (c Config) withGen1Defaults(d devices.Device) Config {
	component := "relay"
	switch {
	case d.Kind == devices.Cover:
		component = "roller"
	case d.Has(devices.Color):
		component = "color"
	case len(d.Properties) > 1 && d.Kind != devices.Sensor:
		component = "light"
	}
	c.Component = strings.ToLower(cmp.Or(c.Component, component))
	channel := fmt.Sprintf("%s/%d", c.Component, c.Channel)
	switch {
	case d.Kind != devices.Sensor || c.Sensor != "":
	case len(d.Properties) > 0 && d.Properties[0].Type == devices.TypeBool:
		c.Sensor = fmt.Sprint("input/", c.Channel)
	case c.Component == "emeter" && (d.Class == "power" || d.Class == ""):
		c.Sensor, c.Total = channel+"/power", cmp.Or(c.Total, channel+"/total") // its "energy" starts anew each minute
	case d.Class == "power" || d.Class == "":
		c.Sensor, c.Total = channel+"/power", cmp.Or(c.Total, channel+"/energy")
	case d.Class == "temperature" || d.Class == "humidity":
		c.Sensor = "sensor/" + d.Class
	}
	return c
}
