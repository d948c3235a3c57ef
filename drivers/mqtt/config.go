// Package mqtt drives any device whose topics and payloads the config spells out,
// such as ESPHome and home-made firmware.
package mqtt

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"readback/devices"
	"readback/drivers"
	"readback/drivers/internal/talk"
)

// Config is the driver's section of a device's config.
type Config struct {
	// Mapping is that of the device's first property. The others default to its topics.
	Mapping
	Properties map[devices.Property]Mapping `json:"properties,omitempty"`

	// Read makes the device publish its state.
	Read *Message `json:"read,omitempty"`
	// Stop halts a cover, and Pulse presses a door's button or gives one portion.
	Stop  *Message `json:"stop,omitempty"`
	Pulse *Message `json:"pulse,omitempty"`
	// Travel is how long a door moves after a pulse, or how long one portion takes.
	Travel devices.Duration `json:"travel,omitempty"`
	// Availability is true while the device is online, and Motion while it moves.
	Availability *Mapping `json:"availability,omitempty"`
	Motion       *Mapping `json:"motion,omitempty"`
	// Timer takes the seconds after which the device switches itself off, and reports what is left.
	Timer *Mapping `json:"timer,omitempty"`
	// Echo means that the state only repeats the last command.
	Echo bool `json:"echo,omitempty"`
	// Kelvin is a lamp's warmest and coldest white.
	Kelvin []float64 `json:"kelvin,omitempty"`
	// Gamma is the gamma_correct of an ESPHome lamp with cold and warm channels, if it is not 2.8.
	Gamma float64 `json:"gamma,omitempty"`
	// DependsOn has further wills, such as a bridge's. The device is offline while any of them says so.
	DependsOn []Mapping `json:"depends_on,omitempty"`
	// ZWave reads a node behind Z-Wave JS UI.
	ZWave *ZWave `json:"zwave,omitempty"`
	// Topic is short for that state topic, with commands on TOPIC/set. A thermostat then speaks JSON.
	Topic string `json:"topic,omitempty"`
}

// Message is a fixed message. Its topic defaults to the command topic.
type Message struct {
	Topic   string `json:"topic,omitempty"`
	Payload string `json:"payload,omitempty"`
}

// Mapping says how one value travels.
type Mapping struct {
	CommandTopic string `json:"command_topic,omitempty"`
	StateTopic   string `json:"state_topic,omitempty"`
	// Key is the value's place in a JSON command, and Path in a JSON state. Without one, the payload is bare.
	Key  string `json:"key,omitempty"`
	Path string `json:"path,omitempty"`
	// Values has the word to send for a value, and States the word that reports it.
	Values map[string]string `json:"values,omitempty"`
	States map[string]string `json:"states,omitempty"`
	// Range is the device's numbers for 0 and 100%. Scale multiplies any other number that it reports.
	Range []float64 `json:"range,omitempty"`
	Scale float64   `json:"scale,omitempty"`
	// Format is mireds or kelvin for color_temp, rgb, csv or hex for color, and celsius or fahrenheit for a thermostat.
	Format string `json:"format,omitempty"`
}

// WithDefaults returns the config with a full mapping in Properties for each of the device's
// properties, and with every default word and topic filled in.
func (c Config) WithDefaults(d devices.Device) Config {
	c = c.withTopic(d.Kind)
	given := c.Properties
	c.Properties = map[devices.Property]Mapping{}
	for i, spec := range d.Properties {
		m, isGiven := given[spec.Name]
		if i == 0 && !isGiven {
			m = c.Mapping
		}
		if i > 0 && m.CommandTopic == "" && c.Key != "" {
			m.Key = cmp.Or(m.Key, string(spec.Name))
		}
		if i > 0 && m.StateTopic == "" && c.Path != "" {
			m.Path = cmp.Or(m.Path, string(spec.Name))
		}
		if spec.Name == devices.Temperature {
			m.Format = cmp.Or(m.Format, c.main(d).Format)
		}
		m.CommandTopic, m.StateTopic = cmp.Or(m.CommandTopic, c.CommandTopic), cmp.Or(m.StateTopic, c.StateTopic)
		c.Properties[spec.Name] = m.withWords(spec)
	}
	for _, message := range []**Message{&c.Read, &c.Stop, &c.Pulse} {
		if *message != nil {
			*message = &Message{cmp.Or((*message).Topic, c.CommandTopic), (*message).Payload}
		}
	}
	if c.Availability != nil {
		c.Availability = new(*c.Availability)
		c.Availability.States = overlay(words("online", "offline"), c.Availability.States)
	}
	c.DependsOn = slices.Clone(c.DependsOn)
	for i, will := range c.DependsOn {
		c.DependsOn[i].States = overlay(words("online", "offline"), will.States)
	}
	return c
}

func (c Config) withTopic(kind devices.Kind) Config {
	if c.Topic == "" {
		return c
	}
	if kind == devices.Thermostat && c.StateTopic == "" {
		c.Path = cmp.Or(c.Path, string(devices.Target))
	}
	if kind == devices.Thermostat && c.CommandTopic == "" {
		c.Key = cmp.Or(c.Key, string(devices.Target))
	}
	if !kind.ReadOnly() {
		c.CommandTopic = cmp.Or(c.CommandTopic, c.Topic+"/set")
	}
	c.StateTopic = cmp.Or(c.StateTopic, c.Topic)
	return c
}

// main is the mapping of the device's first property, in a config with its defaults.
func (c Config) main(d devices.Device) Mapping {
	if len(d.Properties) == 0 {
		return Mapping{}
	}
	return c.Properties[d.Properties[0].Name]
}

// switchesByLevel reports whether one number is both the device's level and its switch.
func (c Config) switchesByLevel(d devices.Device) bool {
	main := c.main(d)
	level, has := c.Properties[d.Kind.Level()]
	_, _, numeric := main.ends()
	return has && numeric && [2]string{level.CommandTopic, level.Key} == [2]string{main.CommandTopic, main.Key}
}

func words(yes, no string) map[string]string { return map[string]string{"true": yes, "false": no} }

func overlay(defaults, given map[string]string) map[string]string {
	defaults = maps.Clone(defaults)
	maps.Copy(defaults, given)
	return defaults
}

func (m Mapping) withWords(spec devices.Spec) Mapping {
	values, states := words("ON", "OFF"), words("ON", "OFF")
	switch {
	case spec.Name == devices.ColorTemp:
		m.Format = cmp.Or(m.Format, "mireds")
	case spec.Name == devices.Color && m.Key == "" && m.Path == "":
		m.Format = cmp.Or(m.Format, "csv")
	case spec.Name == devices.Color:
		m.Format = cmp.Or(m.Format, "rgb")
	case spec.Name == devices.Open:
		values, states = words("OPEN", "CLOSE"), words("open", "closed")
	case spec.Name == devices.Locked:
		values, states = words("LOCK", "UNLOCK"), words("LOCKED", "UNLOCKED")
	}
	if spec.Type == devices.TypeBool {
		m.Values, m.States = overlay(values, m.Values), overlay(overlay(states, m.Values), m.States)
	} else if m.States == nil {
		m.States = m.Values
	}
	return m
}

// Describe checks the config and says what the device can do.
func (c Config) Describe(d *devices.Device) error {
	for _, name := range slices.Sorted(maps.Keys(c.Properties)) {
		if err := d.Add(name); err != nil {
			return err
		}
	}
	if d.Kind == devices.Sensor && c.States["true"] != "" {
		d.Properties[0].Type = devices.TypeBool
	}
	d.Traits.Pulsed = d.Kind == devices.Cover && c.Pulse != nil
	c = c.WithDefaults(*d)
	if d.Kind == devices.Button {
		return c.checkButton()
	}
	if err := errors.Join(c.check(*d), c.checkApart(*d), talk.LimitKelvin(d, c.Kelvin)); err != nil {
		return err
	}
	if d.Kind == devices.Thermostat {
		c.describeThermostat(d)
	}
	c.describeEvidence(d)
	for _, name := range []devices.Property{devices.Brightness, devices.Speed} {
		talk.SetStep(d, name, c.Properties[name].step())
	}
	d.Traits.Timer, d.Traits.ReportsMotion = c.Timer != nil, c.Motion != nil
	if c.Stop != nil && !c.StopMoves(*d) {
		d.Actions, d.Traits.StopMayStart = append(d.Actions, devices.Stop), true
	}
	if d.Risk == devices.Irreversible && d.Kind.Power() != "" && len(d.Properties) > 1 {
		d.Traits.Timeout = max(d.Traits.Timeout, 6*time.Second) // a start reads it twice
	}
	if d.Kind == devices.Dispenser {
		if d.Traits.Timeout = 15 * time.Second; d.Traits.OneWay {
			d.Properties = nil
		}
	}
	return nil
}

func (c Config) describeEvidence(d *devices.Device) {
	d.Traits.OneWay = c.Echo || c.main(*d).StateTopic == ""
	switch {
	case c.ZWave != nil:
		d.Traits.Poll, d.Traits.ReadTimeout = zwavePoll, zwaveReadTimeout
		if d.Kind != devices.Cover {
			d.Traits.Timeout = zwaveTimeout
		}
	case c.onZWave(*d) && (d.Risk != devices.Irreversible || d.Unverified):
		d.Traits.OneWay = true // an irreversible one keeps its config valid, and only never gives evidence
	default:
		d.Traits.Sleepy = !d.Traits.OneWay && (c.Read == nil || c.onZWave(*d))
	}
}

func (c Config) check(d devices.Device) error {
	errs := []error{c.ZWave.check(c, d)}
	fail := func(when bool, problem string) {
		if when {
			errs = append(errs, errors.New(problem))
		}
	}
	bare := map[string]bool{}
	for _, spec := range d.Properties {
		m := c.Properties[spec.Name]
		if err := m.check(spec, spec.Writable && !d.OneShot(), !spec.Writable && d.Kind == devices.Sensor); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", spec.Name, err))
		}
		sharesNumber := spec.Name == d.Kind.Level() && c.switchesByLevel(d)
		if m.StateTopic != "" && m.Path == "" && !sharesNumber {
			fail(bare[m.StateTopic], fmt.Sprintf("%s needs a state_topic or a path of its own", spec.Name))
			bare[m.StateTopic] = true
		}
		fail(c.Read != nil && c.Read.Topic == m.CommandTopic && m.Key == "" && slices.Contains(slices.Collect(maps.Values(m.Values)), c.Read.Payload),
			"read must not be a command: it is sent at any time")
	}
	for name, message := range map[string]*Message{"read": c.Read, "stop": c.Stop, "pulse": c.Pulse} {
		if message != nil {
			errs = append(errs, drivers.CheckTopic(name+"'s topic", message.Topic))
		}
	}
	for name, m := range map[string]*Mapping{"availability": c.Availability, "motion": c.Motion} {
		if m != nil {
			errs = append(errs, drivers.CheckTopic(name+"'s state_topic", m.StateTopic))
		}
	}
	for _, will := range c.DependsOn {
		errs = append(errs, drivers.CheckTopic("depends_on's state_topic", will.StateTopic))
	}
	if c.Timer != nil {
		if err := c.Timer.check(devices.Spec{Type: devices.TypeNumber}, true, true); err != nil {
			errs = append(errs, fmt.Errorf("timer: %w", err))
		}
	}
	fail(c.hearsItself(), "a state_topic must differ from each topic that is sent to, or a command would verify itself")
	fail(c.Read != nil && c.Stop != nil && *c.Read == *c.Stop, "read must not be a command: it is sent at any time")
	fail(c.Read != nil && c.Pulse != nil && *c.Read == *c.Pulse, "read must not be a command: it is sent at any time")
	fail(c.Read != nil && c.Properties[d.Properties[0].Name].StateTopic == "", "read needs a state_topic for its answer")
	fail(c.Timer != nil && d.Kind.Power() == "", "timer is for a device that can be on or open")
	fail(c.Stop != nil && (d.Kind != devices.Cover || c.Pulse != nil), "stop is for a cover with a stop command of its own")
	fail(c.Pulse != nil && !d.OneShot(), "pulse is for a one-button door or a dispenser")
	fail(c.Pulse == nil && d.Kind == devices.Dispenser, "a dispenser needs the message for one portion, like pulse: {topic: feeder/feed, payload: PRESS}")
	fail(c.Gamma < 0 || c.Gamma > 10, "gamma must be above 0 and at most 10")
	fail(c.Echo && d.Kind == devices.Sensor, "a sensor has no command to echo")
	return errors.Join(errs...)
}

// checkApart refuses a tilt that the device would take for a position, and a mode that it would take for a target.
func (c Config) checkApart(d devices.Device) error {
	main := c.main(d)
	for _, name := range []devices.Property{devices.Tilt, devices.HVACMode} {
		m, has := c.Properties[name]
		if has && m.CommandTopic == main.CommandTopic && m.Key == main.Key {
			return fmt.Errorf("%s needs a command_topic or a key of its own, under properties", name)
		}
	}
	if d.Has(devices.Tilt) && d.Traits.Pulsed {
		return errors.New("a one-button door has no tilt")
	}
	return nil
}

func (c Config) hearsItself() bool {
	mappings := slices.Collect(maps.Values(c.Properties))
	if c.Timer != nil {
		mappings = append(mappings, *c.Timer)
	}
	sent := map[string]bool{}
	for _, m := range mappings {
		sent[m.CommandTopic] = true
	}
	for _, message := range []*Message{c.Read, c.Stop, c.Pulse} {
		if message != nil {
			sent[message.Topic] = true
		}
	}
	return slices.ContainsFunc(mappings, func(m Mapping) bool { return m.StateTopic != "" && sent[m.StateTopic] })
}

func (m Mapping) check(spec devices.Spec, needsCommand, needsState bool) error {
	var errs []error
	if needsCommand || m.CommandTopic != "" {
		errs = append(errs, drivers.CheckTopic("command_topic", m.CommandTopic))
	}
	if needsState || m.StateTopic != "" {
		errs = append(errs, drivers.CheckTopic("state_topic", m.StateTopic))
	}
	if len(m.Range) != 0 && (len(m.Range) != 2 || m.Range[0] == m.Range[1] || spec.Unit != "%") {
		errs = append(errs, errors.New("range is for a percentage, and needs the device's numbers for 0 and 100, like [0, 255]"))
	}
	formats := map[devices.Property][]string{
		devices.ColorTemp: {"mireds", "kelvin"}, devices.Color: {"rgb", "csv", "hex"},
		devices.Target: {celsius, fahrenheit}, devices.Temperature: {celsius, fahrenheit},
	}[spec.Name]
	if m.Format != "" && !slices.Contains(formats, m.Format) {
		errs = append(errs, fmt.Errorf("format is mireds or kelvin for color_temp, rgb, csv or hex for color, and celsius or fahrenheit for a thermostat, not %.40q", m.Format))
	}
	for _, table := range []map[string]string{m.Values, m.States} {
		seen := map[string]bool{}
		for _, text := range slices.Sorted(maps.Keys(table)) {
			if _, err := spec.Check(parseValue(spec.Type, text)); err != nil {
				errs = append(errs, fmt.Errorf("values and states are listed by value, like {true: ON}; %.40q is none", text))
			}
			if word := strings.ToLower(table[text]); seen[word] {
				return fmt.Errorf("the word %.40q stands for two values; a toggle cannot be sent safely", table[text])
			}
			seen[strings.ToLower(table[text])] = true
		}
	}
	return errors.Join(errs...)
}
