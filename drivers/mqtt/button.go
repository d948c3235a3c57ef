package mqtt

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"readback/devices"
	"readback/drivers"
	"readback/drivers/internal/talk"
)

// usualPresses has our word for those that firmware commonly sends.
var usualPresses = map[string]string{
	"press": devices.PressSingle, "pressed": devices.PressSingle, "click": devices.PressSingle,
	"short": devices.PressSingle, "short_press": devices.PressSingle, "single_press": devices.PressSingle,
	"double_press": devices.PressDouble, "double_click": devices.PressDouble,
	"triple_press": devices.PressTriple, "triple_click": devices.PressTriple,
	"long": devices.PressHold, "long_press": devices.PressHold, "held": devices.PressHold,
	"released": devices.PressRelease,
}

// checkButton takes a config with its defaults.
func (c Config) checkButton() error {
	errs := []error{drivers.CheckTopic("state_topic", c.StateTopic)}
	for _, will := range c.wills() {
		errs = append(errs, drivers.CheckTopic("the state_topic of availability or depends_on", will.StateTopic))
	}
	words := map[string]bool{}
	for _, press := range slices.Sorted(maps.Keys(c.States)) {
		word := strings.ToLower(c.States[press])
		if word == "" || words[word] {
			errs = append(errs, fmt.Errorf("states needs a word of its own for the press %.40q", press))
		}
		words[word] = true
	}
	c.Topic, c.StateTopic, c.Path, c.States = "", "", "", nil
	c.Availability, c.DependsOn, c.Properties = nil, nil, nil
	if !reflect.DeepEqual(c, Config{}) {
		errs = append(errs, errors.New("a button takes only topic or state_topic, path, states, availability and depends_on"))
	}
	return errors.Join(errs...)
}

func (d *Driver) receivePress(m drivers.Message) (understood bool) {
	fields, isObject := talk.Parse(m.Payload)
	word, _ := d.cfg.word(m.Payload)
	switch {
	case d.cfg.Path != "" && !isObject:
		return false
	case d.cfg.Path == "" && isObject:
		word = cmp.Or(fields.Text("event_type"), fields.Text("action"))
	case strings.ContainsAny(word, "{["):
		return false
	}
	d.listener.Report(talk.Press(d.cfg.press(word), m))
	return true
}

// press is empty for a word that is none. Where states lists words, the rest belong to other buttons.
func (m Mapping) press(word string) string {
	for press, state := range m.States {
		if strings.EqualFold(word, state) {
			return press
		}
	}
	word = strings.ToLower(word)
	if len(m.States) > 0 || word == "null" || word == "none" {
		return ""
	}
	return cmp.Or(usualPresses[word], word)
}
