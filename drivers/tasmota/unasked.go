package tasmota

import (
	"encoding/json"
	"strings"
	"time"

	"readback/devices"
	"readback/drivers/internal/talk"
)

// The firmware has one queue of commands with one wait, and any message that it gets cuts that wait
// short. So a device that acts by itself is believed, and left in peace until its rule has run.
const (
	// ruleGap is longer than the pause between two queued commands, which SetOption34 keeps under 256 ms.
	ruleGap = 600 * time.Millisecond
	// longestDelay is the most tenths of a second that Delay takes.
	longestDelay = 3600
)

// unasked takes a live JSON message that is no status. Name is the last level of its topic.
func (d *Driver) unasked(name string, fields talk.Object) (obs devices.Observation, understood bool) {
	if tenths, ok := fields.Between("Delay", 0, longestDelay); ok {
		return devices.Observation{Busy: time.Duration(tenths+1)*time.Second/10 + ruleGap}, true
	}
	switch {
	case d.status == "11":
		return d.unaskedOutput(name, fields)
	case d.device.Kind == devices.Sensor:
		return d.unaskedReading(name, fields)
	case d.device.OneShot():
		d.noteRelease(fields)
	}
	return d.hintOf(fields), true
}

// hintOf makes a message a reason to ask, if it is about this device.
func (d *Driver) hintOf(fields talk.Object) devices.Observation {
	if d.status == "11" {
		return talk.Hint(d.outputs(fields))
	}
	if state, _ := d.sensors(fields); len(state) > 0 || d.mentionsInput(fields) {
		return devices.Observation{State: state, Evidence: devices.Assumed}
	}
	return devices.Observation{}
}

// unaskedOutput believes a result that answers nothing of ours. Any other may be an acknowledgement.
func (d *Driver) unaskedOutput(name string, fields talk.Object) (obs devices.Observation, understood bool) {
	state := d.outputs(fields)
	_, hasPower := state[d.device.Properties[0].Name]
	switch {
	case !hasPower:
		return talk.Hint(state), !d.mentionsOutput(fields)
	case name == "STATE":
		return d.hintUnlessTold(state), true
	case d.open != nil || time.Since(d.commandedAt) < talk.AnswerLasts:
		return devices.Observation{State: state, Evidence: devices.Assumed, Busy: d.busyUnlessOurs()}, true
	}
	d.told, d.toldAt = state, time.Now()
	return devices.Observation{State: state, Evidence: devices.Reported, TimerArmed: d.timerArmed(), Busy: ruleGap}, true
}

// busyUnlessOurs gives a rule the time to announce its Delay, unless the result may be our own command's.
func (d *Driver) busyUnlessOurs() time.Duration {
	if time.Since(d.commandedAt) < time.Second {
		return 0
	}
	return ruleGap
}

// bareWord takes a relay's word on its own topic.
func (d *Driver) bareWord(name, word string) (obs devices.Observation, understood bool) {
	quoted, _ := json.Marshal(word) // a string always encodes
	fields := talk.Object{name: quoted}
	state := d.outputs(fields)
	return d.hintUnlessTold(state), len(state) > 0 || !d.mentionsOutput(fields)
}

// hintUnlessTold passes over the other forms in which the firmware repeats a result that was believed.
func (d *Driver) hintUnlessTold(state devices.State) devices.Observation {
	main := d.device.Properties[0].Name
	if time.Since(d.toldAt) < ruleGap && state[main] == d.told[main] {
		return devices.Observation{}
	}
	return talk.Hint(state)
}

// unaskedReading believes an input's change, and all that a device which cannot be asked reports.
func (d *Driver) unaskedReading(name string, fields talk.Object) (obs devices.Observation, understood bool) {
	path := d.cfg.SensorPath()
	if on, ok := d.flag(fields, path+".Action"); ok && d.device.Properties[0].Type == devices.TypeBool {
		state := devices.State{devices.Measured: devices.Bool(on != d.cfg.Invert)}
		return devices.Observation{State: state, Evidence: devices.Reported, Busy: ruleGap}, true
	}
	if !d.cfg.Sleepy || name != "SENSOR" {
		return d.hintOf(fields), true
	}
	state, _ := d.sensors(fields)
	if _, has := state[devices.Measured]; !has {
		group, _, _ := strings.Cut(path, ".")
		return obs, fields[group] == nil
	}
	return devices.Observation{State: state, Evidence: devices.Reported}, true
}

// noteRelease tells a pulse that its relay is open again.
func (d *Driver) noteRelease(fields talk.Object) {
	if on, told := d.power(fields); told && !on {
		select {
		case d.released <- struct{}{}:
		default:
		}
	}
}
