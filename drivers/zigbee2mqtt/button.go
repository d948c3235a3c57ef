package zigbee2mqtt

import (
	"strings"
	"time"

	"readback/devices"
	"readback/drivers/internal/talk"
)

// keyAction is the one key of a press. The bridge keeps it out of its cache, so no other report repeats it.
const keyAction = "action"

// pressWords are the makers' words for the presses that drivers agree on.
var pressWords = map[string]string{
	"click": devices.PressSingle, "single_click": devices.PressSingle, "single_press": devices.PressSingle, "press": devices.PressSingle,
	"pressed": devices.PressSingle, "short_press": devices.PressSingle, "press_once": devices.PressSingle,
	"double_click": devices.PressDouble, "double_press": devices.PressDouble, "double_pressed": devices.PressDouble, "press_twice": devices.PressDouble,
	"triple_click": devices.PressTriple, "triple_press": devices.PressTriple, "tripple": devices.PressTriple,
	"long": devices.PressHold, "long_press": devices.PressHold, "held": devices.PressHold,
	"released": devices.PressRelease, "hold_release": devices.PressRelease, "hold_released": devices.PressRelease, "long_release": devices.PressRelease,
}

// lastAction is what tells a press from its replay.
type lastAction struct {
	word string
	// start is the bridge's last start since which the button has had a message.
	start time.Time
}

// receivePress takes a button's message, which is whole unless each attribute has its own topic.
func (d *Driver) receivePress(fields talk.Object, retained, whole bool) {
	o, _ := d.bridge.options(d.cfg.Topic)
	if !whole && o.output != "attribute" {
		return // the twin that the bridge makes of each action for Home Assistant
	}
	word := ""
	if value, ok := talk.Field[devices.Value](fields, d.cfg.key(keyAction)); ok && !value.IsZero() {
		word = value.String()
	}
	obs := devices.Observation{Battery: batteryOf(fields)}
	if live := d.noteAction(word, retained); live && d.isPress(word, o) {
		obs.Press, obs.Evidence = d.pressName(word), devices.Reported
	}
	d.listener.Report(obs)
}

// noteAction reports whether an action is of now. A starting bridge replays its state file unfiltered,
// so its first message counts only with an action that is known not to be the last one.
func (d *Driver) noteAction(word string, retained bool) (live bool) {
	start := d.bridge.recentStart()
	d.mu.Lock()
	defer d.mu.Unlock()
	last := d.action
	if word != "" {
		d.action.word = word
	}
	if retained {
		return false
	}
	d.action.start = start
	return !start.After(last.start) || (last.word != "" && last.word != word)
}

// isPress leaves out the actions that state_action makes of a relay's reports and answers.
func (d *Driver) isPress(word string, o options) bool {
	state, _, _ := strings.Cut(word, "_")
	ofRelay := isSet(o.StateAction) && d.bridge.node(d.cfg.Topic).actuator
	if ofRelay && (state == "on" || state == "off") {
		return false
	}
	return word != "" && word != "none"
}

// pressName keeps the model's own word where the agreed one is another of its actions.
func (d *Driver) pressName(word string) string {
	agreed := pressWords[word]
	if agreed == "" || d.bridge.node(d.cfg.Topic).features[d.cfg.key(keyAction)].offers(agreed) {
		return word
	}
	return agreed
}
