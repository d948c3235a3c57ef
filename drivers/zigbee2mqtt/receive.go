package zigbee2mqtt

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"time"

	"readback/devices"
	"readback/drivers/internal/talk"
)

const (
	// lowBattery is the percentage that stands for a device's battery_low flag.
	lowBattery = 5.0
	// wholeConversion is the weight of a message that answers no read. Where each attribute has its own
	// topic, an answer brings the cached value along too, so one such message weighs half.
	wholeConversion = 2
)

// lastMessage is what the next message is compared with, to tell news from the cache.
type lastMessage struct {
	// fields is nil until a whole message has come.
	fields talk.Object
	// main is the first property as the bridge last had it, and tilt a cover's. Both go as the bridge counts.
	main, tilt devices.Value
	epoch      int
	// replay is the bridge's last replay in which the device has had its message.
	replay time.Time
}

// message is a state message, which is whole unless each attribute has its own topic.
type message struct {
	circumstances
	fields          talk.Object
	retained, whole bool
	// state is what it says, and before what the bridge had said until then.
	state, before devices.State
	last          lastMessage
	answers       bool
}

func (d *Driver) receive(fields talk.Object, retained, whole bool) (understood bool) {
	if d.device.Kind == devices.Button {
		d.receivePress(fields, retained, whole)
		return true
	}
	state, understood := d.decodeState(fields)
	method := d.method()
	news := method == readGet && !retained && understood && d.asker.Hear(state)
	m := message{circumstances: d.bridge.circumstances(d.cfg.Topic), fields: fields, retained: retained, whole: whole, state: state}
	suspect := d.note(&m, understood)

	var obs devices.Observation
	switch {
	case retained || news:
		obs = talk.Hint(m.state)
	case method == readReports:
		obs = d.judgeReport(m)
	case d.isAction(m):
		power := d.device.Kind.Power()
		obs = devices.Observation{State: devices.State{power: m.state[power]}, Evidence: devices.Reported}
	case method != readGet && suspect:
		obs = talk.Hint(m.state)
	case d.device.Has(devices.Temperature):
		obs = m.roomReport()
	}
	if obs.Evidence == devices.Assumed {
		d.mu.Lock()
		d.hinted = true
		d.mu.Unlock()
	}
	obs.Battery = batteryOf(fields)
	d.listener.Report(obs)
	return understood
}

func batteryOf(fields talk.Object) *float64 {
	if low, _ := talk.Field[bool](fields, "battery_low"); low {
		return new(lowBattery)
	}
	if percent, ok := fields.Between("battery", 0, 100); ok {
		return &percent
	}
	return nil
}

// note takes on a message and completes it. It reports whether the device may have changed.
func (d *Driver) note(m *message, understood bool) (suspect bool) {
	first := d.device.Properties[0]
	main, told := m.state[first.Name]
	if first.Name == devices.Position && !main.IsZero() {
		main = devices.Number(d.asBridgeCounts(main.Number()))
	}
	tilt, tilted := m.state[devices.Tilt]
	if !tilt.IsZero() {
		tilt = devices.Number(d.asBridgeCounts(tilt.Number()))
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	m.before, m.last = d.published, d.last
	if tilted {
		d.last.tilt = tilt
	}
	if !understood && !told {
		m.state[first.Name], told = devices.Value{}, true
	}
	d.published = talk.Known(m.before.With(m.state))
	m.state = talk.Known(m.state)
	if told {
		d.last.main = main
	}
	if m.whole {
		d.last.fields = m.fields
	}
	if m.whole || told {
		d.last.epoch = m.epoch
	}
	if !m.retained {
		m.answers = d.noteAnswers(m.fields, m.whole)
		if (told || m.whole) && !m.answers {
			d.conversions += choose(m.whole, wholeConversion, 1)
		}
		if len(m.state) > 0 && !m.replay.IsZero() {
			d.last.replay = m.replay
		}
	}
	// The cache may hold the echo of a command that failed, and then a true change looks like none.
	disagrees := !main.IsZero() && !first.Matches(m.state[first.Name], d.read[first.Name])
	unasked := !m.answers && len(d.open) == 0 && time.Since(d.endedAt) > time.Second
	for _, name := range []devices.Property{devices.Tilt, devices.HVACMode} {
		spec, _ := d.device.Spec(name)
		said, read := m.state[name], d.read[name]
		disagrees = disagrees || (!said.IsZero() && !read.IsZero() && !spec.Matches(said, read))
	}
	return !maps.Equal(withoutRoom(m.before), withoutRoom(d.published)) || (disagrees && unasked)
}

// withoutRoom leaves out the temperature, which changes all day and is no reason to wake a radiator valve.
func withoutRoom(state devices.State) devices.State {
	return talk.Known(state.With(devices.State{devices.Temperature: {}}))
}

// isAction reports whether the message is the device's own word on being on, which state_action marks. No echo has that mark.
func (d *Driver) isAction(m message) bool {
	on := m.state[d.device.Kind.Power()]
	return !on.IsZero() && d.readsPublishActions() && m.fields.Text("action") == d.cfg.key(choose(on.Bool(), "on", "off"))
}

// judgeReport takes from a live message what the device has just said, and leaves what the cache repeats.
func (d *Driver) judgeReport(m message) devices.Observation {
	o, _ := d.bridge.options(d.cfg.Topic)
	n, keys := d.bridge.node(d.cfg.Topic), d.stateKeys()
	said := devices.State{}
	for i, spec := range d.device.Properties {
		value := m.state[spec.Name]
		if !value.IsZero() && (d.settable() || o.fresh(keys[i:i+1], false) || m.says(spec, keys[i], n)) {
			said[spec.Name] = value
		}
	}
	switch {
	case len(said) > 0:
		return devices.Observation{State: said, Evidence: devices.Reported}
	case maps.Equal(m.before, m.before.With(m.state)):
		return devices.Observation{}
	}
	return talk.Hint(m.state)
}

// says reports whether a sensor's value is its word of now, though the bridge caches it.
func (m message) says(spec devices.Spec, key string, n node) bool {
	was, flag := m.before[spec.Name], spec.Type == devices.TypeBool
	if was.IsZero() && m.replay.After(m.last.replay) {
		return false
	}
	// Only a report changes the cache. After a gap in listening it may be an old one, which is still a flag's last word.
	compared := !was.IsZero() || m.last.fields != nil
	unbroken := m.epoch == m.last.epoch
	if compared && was != m.state[spec.Name] && (flag || unbroken) {
		return true
	}
	switch {
	case m.answers || m.provoked || (m.replay.After(m.last.replay) && was == m.state[spec.Name]):
		return false
	case flag:
		return true // a sensor that is heard at all would have reported a change
	case n.actuator:
		return false
	case was != m.state[spec.Name]:
		return true
	}
	// A steady climate must not look like a dead sensor. What can witness a write needs more than this.
	witnesses := slices.ContainsFunc([]string{"power", "flow", "current", "energy"},
		func(word string) bool { return strings.Contains(key, word) })
	return !witnesses && m.repeatsAll()
}

// repeatsAll reports whether no other value's change explains the message.
func (m message) repeatsAll() bool {
	for key, raw := range m.fields {
		everyFrame := key == "linkquality" || key == "last_seen" || key == "elapsed"
		if m.whole && !everyFrame && !bytes.Equal(raw, m.last.fields[key]) {
			return false
		}
	}
	return true
}
