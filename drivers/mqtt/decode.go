package mqtt

import (
	"cmp"
	"encoding/json"
	"math"
	"strings"

	"readback/devices"
	"readback/drivers"
	"readback/drivers/internal/talk"
)

// defaultGamma is ESPHome's gamma_correct as it ships.
const defaultGamma = 2.8

// decode reads the properties that a message holds. Moving is zero if the message does not say.
func (d *Driver) decode(m drivers.Message) (state devices.State, moving devices.Value, understood bool) {
	state, understood = devices.State{}, true
	for i, spec := range d.device.Properties {
		mapping := d.cfg.Properties[spec.Name]
		if mapping.StateTopic != m.Topic {
			continue
		}
		word, present := mapping.word(m.Payload)
		if !present {
			understood = understood && mapping.isAboutOthers(m.Payload, i == 0)
			continue
		}
		if d.device.Kind == devices.Valve {
			word = valveWord(word, spec.Name)
		}
		value := mapping.decode(spec, word)
		if i == 0 && d.cfg.Motion == nil && (isMoving(word) || !value.IsZero()) {
			moving = devices.Bool(isMoving(word))
		}
		switch {
		case spec.Name == devices.Open && isMoving(word):
			state[spec.Name] = devices.Bool(true) // water passes until it is shut
		case !value.IsZero() || isMoving(word):
			state[spec.Name] = value
		case spec.Name == devices.HVACMode || spec.Name == devices.Temperature:
			state[spec.Name] = devices.Value{} // a mode such as "dry", or a failed probe, says nothing against the target
		case spec.Name == devices.Color: // a lamp that shows white may leave it empty
		case i > 0 && d.cfg.switchesByLevel(d.device): // a word for the first property tells no level
		default:
			understood = false
		}
	}
	if d.device.Has(devices.ColorTemp) {
		d.decodeColorMode(m.Payload, state)
	}
	return state, moving, understood
}

// isAboutOthers reports whether a payload without the value is sound, and only says something else.
// Null in the place of the main value says that the device does not know it.
func (m Mapping) isAboutOthers(payload []byte, isMain bool) bool {
	fields, isObject := talk.Parse(payload)
	key := m.Path
	if dot := strings.LastIndexByte(key, '.'); dot >= 0 {
		fields, _ = talk.Field[talk.Object](fields, key[:dot])
		key = key[dot+1:]
	}
	return isObject && (!isMain || fields[key] == nil)
}

// valveWord takes apart Home Assistant's {"state": "opening", "position": 20}. Other words stay as they are.
func valveWord(word string, name devices.Property) string {
	fields, isObject := talk.Parse([]byte(word))
	if !isObject {
		return word
	}
	position, placed := talk.Field[json.Number](fields, "position")
	if state := fields.Text("state"); !placed || (name == devices.Open && isMoving(state)) {
		return state
	}
	return position.String()
}

// decodeColorMode is for a lamp that reports only the form that it shows, or says which one that is.
func (d *Driver) decodeColorMode(payload []byte, state devices.State) {
	fields, _ := talk.Parse(payload)
	mode := fields.Text("color_mode")
	if mode == "cwww" && state[devices.ColorTemp].IsZero() {
		state[devices.ColorTemp] = d.mixedWhite(fields)
	}
	switch {
	case mode == "" || !d.device.Has(devices.Color):
	case mode == "color_temp" || mode == "cwww":
		state[devices.Color] = devices.Text("#ffffff")
	default:
		state[devices.ColorTemp] = devices.Value{}
	}
}

// mixedWhite works back from ESPHome's cold and warm channels. It mixes them linearly in mireds,
// between the lamp's two whites, and reports them before gamma correction.
func (d *Driver) mixedWhite(fields talk.Object) devices.Value {
	cold, toldCold := fields.Between("color.c", 0, 255)
	warm, toldWarm := fields.Between("color.w", 0, 255)
	if !toldCold || !toldWarm || cold+warm == 0 {
		return devices.Value{}
	}
	if len(d.cfg.Kelvin) != 2 {
		return devices.Value{} // the same mix is another white on each lamp
	}
	gamma := cmp.Or(d.cfg.Gamma, defaultGamma)
	cold, warm = math.Pow(cold, gamma), math.Pow(warm, gamma)
	warmest, coldest := 1e6/d.cfg.Kelvin[0], 1e6/d.cfg.Kelvin[1]
	return devices.Number(math.Round(1e6 / (coldest + (warmest-coldest)*warm/(cold+warm))))
}
