package zigbee2mqtt

import (
	"math"
	"slices"
	"time"

	"readback/devices"
)

// Keys of the state message, without an endpoint.
const (
	keyState       = "state"
	keyFanState    = "fan_state"
	keyFanMode     = "fan_mode"
	keyAlarm       = "alarm"
	keyWarning     = "warning"
	keyIlluminance = "illuminance"
	// keyLux is where a 1.x bridge has the lux. Its illuminance is the raw logarithm.
	keyLux       = "illuminance_lux"
	keyOnTime    = "on_time"
	keyCountdown = "countdown"
)

// model is how one entry's device is spoken to, by what the bridge lists of it.
// A device that is not listed is taken to be a standard one.
type model struct {
	// power, level and sensor are keys, and on and off the values of power.
	power, level, sensor string
	on, off              devices.Value
	// setpoint is the key of a thermostat's target.
	setpoint string
	// ownSetpoint is true if the target is not in the standard attribute.
	ownSetpoint bool
	// modes are a fan's steps, slowest first.
	modes []string
	// gettable is true if /get reaches the first property.
	gettable bool
	battery  bool
	// timer is the key of the device's own timer, or "" if it has none. Longest is the most that it takes.
	timer   string
	longest time.Duration
}

func (d *Driver) model() model {
	n := d.bridge.node(d.cfg.Topic)
	feature := func(key string) expose { return n.features[d.cfg.key(key)] }
	m := model{power: keyState, level: "brightness", sensor: d.cfg.SensorKey(d.device), battery: n.battery}
	if m.sensor == keyIlluminance && feature(keyLux).Property != "" {
		m.sensor = keyLux
	}
	if d.device.Kind.Power() != "" {
		m.findSwitch(d.device.Kind, feature)
	}
	main := feature(m.power)
	m.on, m.off = valueOf(main.On, devices.Text("ON")), valueOf(main.Off, devices.Text("OFF"))
	switch d.device.Kind {
	case devices.Sensor:
		main = feature(m.sensor)
	case devices.Cover:
		main = feature("position")
	case devices.Thermostat:
		m.setpoint = choose(feature(keyVendorSetpoint).settable() && !feature(keySetpoint).settable(), keyVendorSetpoint, keySetpoint)
		m.ownSetpoint = m.setpoint == keyVendorSetpoint || slices.Contains(ownSetpoint, n.model)
		main = feature(m.setpoint)
	}
	m.gettable = main.Property == "" || main.gettable()
	if d.device.Traits.Timer && !d.contrary.Load() {
		m.findTimer(n, feature(keyCountdown))
	}
	if d.device.Traits.Timer && m.timer == "" && isSet(d.cfg.Timer) {
		m.timer, m.longest = keyOnTime, longestOnTime // the owner has seen it work
	}
	return m
}

// findSwitch finds the keys of a fan or a siren. A ceiling fan's state is its lamp's.
func (m *model) findSwitch(kind devices.Kind, feature func(string) expose) {
	mode, stateless := feature(keyFanMode), !feature(keyState).settable()
	switch {
	case mode.settable() && (kind == devices.Fan || stateless):
		m.power, m.level = keyFanState, keyFanMode
		for _, raw := range mode.Values {
			word := valueOf(raw, devices.Value{}).String()
			if !slices.Contains([]string{"off", "on", "auto", "smart"}, word) {
				m.modes = append(m.modes, word)
			}
		}
	case kind == devices.Fan && feature("speed").Max == fullLevel:
		m.level = "speed"
	case stateless && feature(keyAlarm).settable() && feature(keyAlarm).Type == "binary":
		m.power = keyAlarm
	case stateless && feature(keyWarning).settable():
		m.power = keyWarning
	}
}

// ignoreTimedOn are the models that are known to take no notice of the timed command, which their list does not show.
// Others are found out at their first start.
var ignoreTimedOn = []string{"ZBMINIR2"}

// findTimer takes only a timer that can be read back. A vendor's countdown cannot, and flips the output whichever way it stands.
func (m *model) findTimer(n node, countdown expose) {
	switch {
	case !m.gettable || !m.plain() || slices.Contains(ignoreTimedOn, n.model):
	case countdown.Property == "":
		m.timer, m.longest = keyOnTime, longestOnTime
	case countdown.gettable() && countdown.Unit == "s":
		m.timer, m.longest = keyCountdown, time.Duration(min(countdown.Max, math.MaxUint16-1))*time.Second
	}
}

// plain reports whether the device takes the words that a group does.
func (m model) plain() bool {
	return m.power == keyState && m.level == "brightness" && m.on == devices.Text("ON")
}

// standard reports whether the state is in a cluster of the Zigbee specification.
func (m model) standard() bool {
	return m.gettable && m.power != keyAlarm && !m.ownSetpoint
}

func (m model) modeFor(percent float64) string {
	step := int(math.Round(percent * float64(len(m.modes)) / 100))
	return m.modes[min(max(step, 1), len(m.modes))-1]
}

// batteryWait lets a battery device wake for each of a read's questions.
const batteryWait = (mostAsks + 1) * batteryReask

// Traits are the described ones, corrected by what the bridge has listed so far.
func (d *Driver) Traits() devices.Traits {
	m, traits := d.model(), d.device.Traits
	traits.Timer = m.timer != ""
	answersLate := m.standard() || (d.device.Kind == devices.Thermostat && d.method() != "")
	if m.battery && d.settable() && answersLate {
		traits.ReadTimeout = batteryWait
		if traits.Timeout != 0 {
			traits.Timeout = max(traits.Timeout, batteryWait)
		}
		if d.device.Has(devices.Tilt) { // the slats take questions of their own
			traits.ReadTimeout, traits.Timeout = 2*batteryWait, 4*batteryWait
		}
	}
	return traits
}

// reportTraits tells the gateway where the device is not as the config alone made it seem.
// Two calls may overtake each other, so each looks again after its report, and the last word is the present one.
func (d *Driver) reportTraits() {
	for outdated := false; ; outdated = true {
		traits := d.Traits()
		d.mu.Lock()
		changed := traits != d.traits
		d.traits = traits
		d.mu.Unlock()
		if changed || outdated {
			d.listener.Report(devices.Observation{Traits: &traits})
		}
		if d.Traits() == traits {
			return
		}
	}
}
