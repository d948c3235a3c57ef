// Package gpio drives what is wired to the Pi's own pins: relays, dimmers, motors, valves, doors,
// dispensers, buttons, switches and flow meters.
package gpio

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"readback/devices"
)

// Config is the driver's section of a device's config. Which keys a device takes depends on its kind.
type Config struct {
	// Pin is a relay, a dispenser's motor, or a sensor's input.
	Pin Pin `json:"pin,omitempty"`
	// PulsePin presses the button of a one-button door.
	PulsePin Pin `json:"pulse_pin,omitempty"`
	// ForwardPin and ReversePin are the two sides of an H-bridge or a pair of relays. Forward opens.
	ForwardPin Pin `json:"forward_pin,omitempty"`
	ReversePin Pin `json:"reverse_pin,omitempty"`
	// ActiveLow means that the pins above are active at the low level.
	ActiveLow bool `json:"active_low,omitempty"`
	// Invert means that the relay is energised while the device is off, shut or unlocked.
	Invert bool `json:"invert,omitempty"`

	// PWMPin sets brightness or speed, at Frequency hertz.
	PWMPin      Pin  `json:"pwm_pin,omitempty"`
	Frequency   int  `json:"frequency,omitempty"`
	PWMInverted bool `json:"pwm_inverted,omitempty"`

	// OpenPin and ClosedPin are the end switches that forward and reverse run into.
	OpenPin   Pin `json:"open_pin,omitempty"`
	ClosedPin Pin `json:"closed_pin,omitempty"`
	// CounterPin is active once for each portion.
	CounterPin Pin `json:"counter_pin,omitempty"`
	// SwitchesActiveHigh means that these three go high when active. By default they close to ground.
	SwitchesActiveHigh bool `json:"switches_active_high,omitempty"`
	// Pull is up, down or none. By default an input is pulled to its inactive level.
	Pull     string           `json:"pull,omitempty"`
	Debounce devices.Duration `json:"debounce,omitempty"`

	// Latching valves take a pulse to open and a reversed one to close.
	Latching bool `json:"latching,omitempty"`
	// Pulse is how long a button, a latching coil or one uncounted portion is driven.
	Pulse devices.Duration `json:"pulse,omitempty"`
	// Travel is the time from end to end, or the longest that one counted portion may take.
	Travel devices.Duration `json:"travel,omitempty"`
	// DeadTime is how long both sides of a bridge are off before it reverses.
	DeadTime devices.Duration `json:"dead_time,omitempty"`

	// PulsesPerLitre makes a sensor a flow meter, which measures its rate over Window.
	PulsesPerLitre float64          `json:"pulses_per_litre,omitempty"`
	Window         devices.Duration `json:"window,omitempty"`

	// Double and Hold, when false, keep a button from waiting to tell such a press from a single one.
	Double *bool `json:"double,omitempty"`
	Hold   *bool `json:"hold,omitempty"`
}

// Role is what a pin does for its device.
type Role int

// The roles.
const (
	// Held outputs stay active for as long as the device is on.
	Held Role = iota
	// Momentary outputs are active only while the driver times or watches them.
	Momentary
	// Modulated outputs are PWM channels.
	Modulated
	// Sensed pins are inputs.
	Sensed
)

// Use is one pin of a device, under its key in the config.
type Use struct {
	Key       string
	Pin       Pin
	Role      Role
	ActiveLow bool
}

type pinKey struct {
	key string
	pin *Pin
}

func (c *Config) pinKeys() []pinKey {
	return slices.DeleteFunc([]pinKey{
		{"pin", &c.Pin}, {"pulse_pin", &c.PulsePin}, {"forward_pin", &c.ForwardPin}, {"reverse_pin", &c.ReversePin},
		{"pwm_pin", &c.PWMPin}, {"open_pin", &c.OpenPin}, {"closed_pin", &c.ClosedPin}, {"counter_pin", &c.CounterPin},
	}, func(k pinKey) bool { return *k.pin == "" })
}

// Uses lists the pins of a device of this kind.
func (c *Config) Uses(kind devices.Kind) []Use {
	var uses []Use
	for _, k := range c.pinKeys() {
		use := Use{Key: k.key, Pin: *k.pin, Role: Momentary, ActiveLow: c.ActiveLow}
		switch {
		case k.pin == &c.PWMPin:
			use.Role, use.ActiveLow = Modulated, c.PWMInverted
		case k.pin == &c.OpenPin || k.pin == &c.ClosedPin || k.pin == &c.CounterPin:
			use.Role, use.ActiveLow = Sensed, !c.SwitchesActiveHigh
		case kind.ReadOnly():
			use.Role = Sensed
		case c.layout(kind) == &powerLayout && c.OpenPin == "" && c.ClosedPin == "":
			use.Role = Held
		}
		uses = append(uses, use)
	}
	return uses
}

// layout is one way of wiring a device.
type layout struct {
	name         string
	needs, takes string
	describe     func(*Config, *devices.Device) error
}

const switchKeys = " switches_active_high pull debounce"

var (
	powerLayout = layout{"a switched device", "",
		"pin active_low invert pwm_pin frequency pwm_inverted forward_pin reverse_pin dead_time open_pin closed_pin" + switchKeys, describePower}
	doorLayout = layout{"a one-button door", "pulse_pin",
		"active_low pulse travel open_pin closed_pin" + switchKeys, describeDoor}
	travelLayout = layout{"a motorised valve or cover", "forward_pin reverse_pin travel",
		"active_low dead_time open_pin closed_pin" + switchKeys, describeTravel}
	latchLayout     = layout{"a latching valve", "forward_pin reverse_pin", "latching active_low pulse dead_time", describeLatch}
	dispenserLayout = layout{"a dispenser", "pin", "active_low pulse travel counter_pin" + switchKeys, describeDispenser}
	contactLayout   = layout{"an input", "pin", "active_low pull debounce", describeContact}
	buttonLayout    = layout{"a button", "pin", "active_low pull debounce double hold", describeButton}
	meterLayout     = layout{"a flow meter", "pin pulses_per_litre", "window pull debounce", describeMeter}
)

func (c *Config) layout(kind devices.Kind) *layout {
	bridged := c.ForwardPin != "" || c.ReversePin != ""
	switch {
	case kind == devices.Sensor && c.PulsesPerLitre != 0:
		return &meterLayout
	case kind == devices.Sensor:
		return &contactLayout
	case kind == devices.Button:
		return &buttonLayout
	case kind == devices.Dispenser:
		return &dispenserLayout
	case kind == devices.Valve && c.Latching:
		return &latchLayout
	case bridged && (kind == devices.Valve || kind == devices.Cover):
		return &travelLayout
	case kind == devices.Cover:
		return &doorLayout
	}
	return &powerLayout
}

// Describe checks the config, gives each pin its one spelling, and says what the device can do.
func (c *Config) Describe(d *devices.Device) error {
	switch {
	case d.Kind == devices.Thermostat:
		return errors.New("a pin is no thermostat; make the heater's relay a switch, and work it from a routine")
	case d.Has(devices.Tilt):
		return errors.New("a cover on pins has no tilt")
	}
	l := c.layout(d.Kind)
	if err := errors.Join(c.checkPins(), c.checkKeys(l), c.checkRanges()); err != nil {
		return err
	}
	return l.describe(c, d)
}

func (c *Config) checkPins() error {
	var errs []error
	keys := map[Pin]string{}
	for _, k := range c.pinKeys() {
		pin, err := k.pin.Canonical()
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", k.key, err))
		} else if other, taken := keys[pin]; taken {
			errs = append(errs, fmt.Errorf("%s and %s are both %s; give each its own pin", other, k.key, pin))
		} else if k.pin == &c.PWMPin {
			errs = append(errs, checkPWMPin(pin))
		}
		*k.pin, keys[pin] = pin, k.key
	}
	return errors.Join(errs...)
}

// checkKeys refuses a key that would do nothing, since its writer expects something of it.
func (c *Config) checkKeys(l *layout) error {
	var given []string
	for _, k := range c.pinKeys() {
		given = append(given, k.key)
	}
	for key, isSet := range map[string]bool{
		"active_low": c.ActiveLow, "invert": c.Invert, "frequency": c.Frequency != 0, "pwm_inverted": c.PWMInverted,
		"switches_active_high": c.SwitchesActiveHigh, "pull": c.Pull != "", "debounce": c.Debounce != 0,
		"latching": c.Latching, "pulse": c.Pulse != 0, "travel": c.Travel != 0, "dead_time": c.DeadTime != 0,
		"pulses_per_litre": c.PulsesPerLitre != 0, "window": c.Window != 0, "double": c.Double != nil, "hold": c.Hold != nil,
	} {
		if isSet {
			given = append(given, key)
		}
	}
	var errs []error
	for key := range strings.FieldsSeq(l.needs) {
		if !slices.Contains(given, key) {
			errs = append(errs, fmt.Errorf("%s needs %s", l.name, key))
		}
	}
	allowed := strings.Fields(l.needs + " " + l.takes)
	for _, key := range slices.Sorted(slices.Values(given)) {
		if !slices.Contains(allowed, key) {
			errs = append(errs, fmt.Errorf("%s has no use for %s; it takes %s", l.name, key, strings.Join(allowed, ", ")))
		}
	}
	return errors.Join(errs...)
}

func (c *Config) checkRanges() error {
	errs := []error{
		within("debounce", c.Debounce, time.Millisecond, 500*time.Millisecond),
		within("pulse", c.Pulse, 10*time.Millisecond, 10*time.Second),
		within("travel", c.Travel, 100*time.Millisecond, 10*time.Minute),
		within("dead_time", c.DeadTime, time.Millisecond, 5*time.Second),
		within("window", c.Window, 100*time.Millisecond, time.Minute),
	}
	if !slices.Contains([]string{"", "up", "down", "none"}, c.Pull) {
		errs = append(errs, fmt.Errorf("pull must be up, down or none, not %.20q", c.Pull))
	}
	if c.Frequency < 0 || c.Frequency > 100_000 {
		errs = append(errs, errors.New("frequency must be from 1 to 100000, in hertz"))
	}
	if n := c.PulsesPerLitre; n != 0 && !(n >= 0.01 && n <= 100_000) {
		errs = append(errs, errors.New("pulses_per_litre must be from 0.01 to 100000"))
	}
	return errors.Join(errs...)
}

func within(key string, value devices.Duration, least, most time.Duration) error {
	if value != 0 && (value.Std() < least || value.Std() > most) {
		return fmt.Errorf("%s must be from %s to %s", key, devices.Duration(least), devices.Duration(most))
	}
	return nil
}

func (c *Config) debounce() time.Duration { return cmp.Or(c.Debounce.Std(), 20*time.Millisecond) }
