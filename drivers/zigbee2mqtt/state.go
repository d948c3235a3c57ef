package zigbee2mqtt

import (
	"encoding/json"
	"math"
	"slices"

	"readback/devices"
	"readback/drivers/internal/talk"
	"readback/internal/colorspace"
)

// fullLevel is a brightness of 100%.
const fullLevel = 254

// stateKeys lists the key in the state message of each property, in their order.
func (d *Driver) stateKeys() []string {
	m, keys := d.model(), make([]string, len(d.device.Properties))
	for i, spec := range d.device.Properties {
		key := string(spec.Name)
		switch spec.Name {
		case devices.On, devices.Open:
			key = m.power
		case devices.Speed:
			key = m.level
		case devices.Locked:
			key = "lock_state" // state shows a jammed lock as unlocked
		case devices.Target:
			key = m.setpoint
		case devices.HVACMode:
			key = keyMode
		case devices.Temperature:
			key = keyTemperature
		case devices.Measured:
			key = m.sensor
		case devices.Total:
			key = d.cfg.Total
		}
		keys[i] = d.cfg.key(key)
	}
	return keys
}

// getKeys lists what /get must name to have the state keys read.
func (d *Driver) getKeys() []string {
	if d.device.Kind == devices.Lock {
		return []string{d.cfg.key("state")}
	}
	n := d.bridge.node(d.cfg.Topic)
	return slices.DeleteFunc(d.stateKeys(), func(key string) bool {
		return d.device.Kind == devices.Thermostat && n.address != "" && !n.features[key].gettable()
	})
}

// decodeState reads the bridge's converted values. It fails if one of them makes no sense.
func (d *Driver) decodeState(fields talk.Object) (state devices.State, understood bool) {
	state, understood = devices.State{}, true
	for i, key := range d.stateKeys() {
		if key == d.cfg.key(keyIlluminance) && fields[d.cfg.key(keyLux)] != nil {
			key = d.cfg.key(keyLux)
		}
		spec := d.device.Properties[i]
		if _, present := talk.Field[json.RawMessage](fields, key); !present {
			// The bridge also writes null for what it has never heard, which is no news.
			understood = understood && (fields[key] == nil || i > 0 || !d.hasPublished(spec.Name))
			continue
		}
		if value, ok := d.decodeValue(spec, fields, key); ok {
			state[spec.Name] = value
		} else {
			state[spec.Name], understood = devices.Value{}, false
		}
	}
	// The colour form that the lamp does not show is only computed from the other.
	if mode := fields.Text(d.cfg.key("color_mode")); mode != "" {
		d.showMode(state, mode == "color_temp")
	}
	return state, understood
}

func (d *Driver) hasPublished(name devices.Property) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return !d.published[name].IsZero()
}

func (d *Driver) showMode(state devices.State, white bool) {
	if white && d.device.Has(devices.Color) {
		state[devices.Color] = devices.Text("#ffffff")
	} else if !white && d.device.Has(devices.ColorTemp) {
		state[devices.ColorTemp] = devices.Value{}
	}
}

func (d *Driver) decodeValue(spec devices.Spec, fields talk.Object, key string) (devices.Value, bool) {
	word := fields.Text(key)
	switch spec.Name {
	case devices.On, devices.Open:
		m := d.model()
		value, _ := talk.Field[devices.Value](fields, key)
		return devices.Bool(value == m.on), value == m.on || value == m.off
	case devices.Locked:
		if word == "not_fully_locked" {
			return d.halfLocked(), true
		}
		return devices.Bool(word == "locked"), word == "locked" || word == "unlocked"
	case devices.Brightness, devices.Speed:
		if m := d.model(); len(m.modes) > 0 {
			return d.speedOf(m, word), word != ""
		}
		return levelAt(fields, key)
	case devices.ColorTemp:
		return kelvinAt(fields, key)
	case devices.Color:
		x, hasX := fields.Between(key+".x", 0, 1)
		y, hasY := fields.Between(key+".y", 0, 1)
		_, isObject := talk.Parse(fields[key])
		if !hasX || !hasY {
			return devices.Value{}, isObject
		}
		return fromXY(x, y), true
	case devices.HVACMode: // a model's other modes, such as dry, are none of ours
		return choose(slices.Contains(spec.Choices, word), devices.Text(word), devices.Value{}), word != ""
	case devices.Position, devices.Tilt:
		at, ok := fields.Between(key, 0, 100)
		return devices.Number(d.asBridgeCounts(at)), ok
	}
	value, ok := talk.Field[devices.Value](fields, key)
	if spec.Type == devices.TypeBool && (word == "ON" || word == "OFF") {
		value = devices.Bool(word == "ON")
	}
	if value.Type() == devices.TypeBool {
		value = devices.Bool(value.Bool() != d.cfg.Inverts(d.device))
	}
	return value, ok && value.Type() == spec.Type
}

// halfLocked is what a jammed lock counts as: not locked, and yet no proof of an unlocking.
func (d *Driver) halfLocked() devices.Value {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.sent[devices.Locked] == devices.Bool(false) {
		return devices.Value{}
	}
	return devices.Bool(false)
}

// asBridgeCounts converts a position to or from the bridge's, where invert_cover makes 0 open.
func (d *Driver) asBridgeCounts(position float64) float64 {
	o, _ := d.bridge.options(d.cfg.Topic)
	d.mu.Lock()
	defer d.mu.Unlock()
	// If raw 0 is shut and the bridge counts as the device does, the option only makes up for a motor that runs backwards.
	if isSet(o.InvertCover) && (!d.cfg.Invert || d.cover.way != alike) {
		return 100 - position
	}
	return position
}

// speedOf is the speed that a fan's mode stands for, which is the last one sent if that falls on the same step.
// The automatic modes stand for none.
func (d *Driver) speedOf(m model, mode string) devices.Value {
	step := slices.Index(m.modes, mode)
	d.mu.Lock()
	defer d.mu.Unlock()
	switch sent := d.sent[devices.Speed]; {
	case mode == "off":
		return devices.Number(0)
	case step < 0:
		return devices.Value{}
	case sent.Number() > 0 && m.modeFor(sent.Number()) == mode:
		return sent
	}
	return devices.Number(math.Round(100 * float64(step+1) / float64(len(m.modes))))
}

func levelAt(fields talk.Object, key string) (devices.Value, bool) {
	level, ok := fields.Between(key, 0, fullLevel)
	return devices.Number(max(math.Round(level*100/fullLevel), min(level, 1))), ok
}

func kelvinAt(fields talk.Object, key string) (devices.Value, bool) {
	mireds, ok := fields.Between(key, 1, 65279)
	return devices.Number(math.Round(1e6 / max(mireds, 1))), ok
}

// toXY has the four decimals that Zigbee2MQTT keeps.
func toXY(rgb devices.RGB) (x, y float64) {
	x, y = colorspace.ToXY(rgb.Full())
	return math.Round(x*1e4) / 1e4, math.Round(y*1e4) / 1e4
}

func fromXY(x, y float64) devices.Value { return devices.Text(colorspace.FromXY(x, y).String()) }
