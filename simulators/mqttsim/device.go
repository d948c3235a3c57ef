// Package mqttsim is home-made firmware for a simulated body, in the manner of ESPHome:
// it retains its state, publishes it on a change and on connecting, and keeps quiet about a
// command that changes nothing.
package mqttsim

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"sync"
	"time"

	"readback/devices"
	"readback/simulators"
)

// Settings say where the firmware listens and speaks. Nil parts are left out.
type Settings struct {
	Properties                  map[devices.Property]Point
	Read, Halt, Pulse           *Button
	Availability, Motion, Timer *Point
	// Echo publishes each command as the state, whatever came of it.
	Echo bool
	// Bridges are further wills, which stay online.
	Bridges []Point
	// Whites is the warmest and coldest white of a lamp that reports its two channels in place of a temperature.
	Whites []float64
	ZWave  *ZWave
	// Presses is where a button tells them.
	Presses Point
}

// Button is a fixed message that the firmware obeys.
type Button struct{ Topic, Payload string }

// Device is running firmware.
type Device struct {
	Settings
	body    *simulators.Body
	wire    simulators.Wire
	cancels []func()

	mu    sync.Mutex
	limit time.Duration
	hello *time.Timer
}

// Start connects the firmware.
func Start(settings Settings, body *simulators.Body, wire simulators.Wire) *Device {
	d := &Device{Settings: settings, body: body, wire: wire}
	topics := map[string]bool{}
	for _, p := range d.Properties {
		topics[p.CommandTopic] = true
	}
	for _, button := range []*Button{d.Read, d.Halt, d.Pulse} {
		if button != nil {
			topics[button.Topic] = true
		}
	}
	if d.Timer != nil {
		topics[d.Timer.CommandTopic] = true
	}
	delete(topics, "")
	for topic := range topics {
		d.cancels = append(d.cancels, wire.Listen(topic, d.receive))
	}
	if d.ZWave != nil {
		d.cancels = append(d.cancels, wire.Listen(d.ZWave.API+"/pollValue/set", d.pollValue))
	}
	for _, bridge := range d.Bridges {
		var out outbox
		out.add(bridge, bridge.say("", devices.Bool(true)))
		out.send(wire)
	}
	d.cancels = append(d.cancels, body.Watch(d.notice))
	d.hello = time.AfterFunc(100*time.Millisecond, func() { d.notice(simulators.CameOnline) })
	return d
}

// Stop disconnects the firmware without a word.
func (d *Device) Stop() {
	d.hello.Stop()
	for _, cancel := range d.cancels {
		cancel()
	}
}

func (d *Device) notice(news simulators.News) {
	switch news {
	case simulators.Clicked:
		d.click(d.body.LastClick())
	case simulators.WentOffline:
		d.will(false)
	case simulators.Rebooted, simulators.CameOnline:
		if !d.body.Has(simulators.Offline) {
			d.will(true)
			d.announce(d.body.Output())
		}
	case simulators.Changed, simulators.TimerEnded:
		d.announce(d.body.Output())
	case simulators.WentStale:
		// A retained message also reaches whoever listens now, as a live one. Only a read can undo that.
		if key := d.body.Device.Kind.Power(); key != "" && d.Read != nil {
			d.publish(d.body.Output().With(devices.State{key: devices.Bool(!d.body.Truth()[key].Bool())}))
		}
	}
}

func (d *Device) will(online bool) {
	if d.Availability != nil {
		var out outbox
		out.add(*d.Availability, d.Availability.say("", devices.Bool(online)))
		out.send(d.wire)
	}
}

func (d *Device) announce(state devices.State) {
	if d.body.Answers() {
		d.publish(state)
	}
}

func (d *Device) publish(state devices.State) {
	var out outbox
	target, moving := d.body.Heading()
	travel := "closing"
	if target > state[devices.Position].Number() {
		travel = "opening"
	}
	if d.Motion != nil && moving {
		out.add(*d.Motion, cmp.Or(d.Motion.States["true"], travel))
	} else if d.Motion != nil {
		out.add(*d.Motion, "stopped")
	}
	if d.Timer != nil {
		out.add(*d.Timer, d.Timer.say("", devices.Number(d.body.TimerLeft().Seconds())))
	}
	if d.body.Device.OneShot() {
		state = d.body.Truth() // end switches and counters see the truth
	}
	for _, spec := range slices.Backward(d.body.Device.Properties) {
		p := d.Properties[spec.Name]
		switch {
		case spec.Name == devices.Position && moving && p.States["100"] != "":
			out.add(p, travel)
		case spec.Name == devices.ColorTemp && len(d.Whites) == 2:
			d.addWhites(&out, state[spec.Name].Number())
		default:
			out.add(p, d.say(spec.Name, state))
		}
	}
	out.send(d.wire)
}

func (d *Device) receive(topic string, payload []byte) {
	is := func(b *Button) bool { return b != nil && *b == Button{topic, string(payload)} }
	switch {
	case is(d.Read):
		d.body.Receive(false, func() { d.announce(d.body.Output()) })
	case is(d.Pulse):
		d.body.Receive(true, d.body.Pulse)
	case is(d.Halt):
		d.body.Receive(true, func() {
			d.body.Halt()
			d.announce(d.body.Output())
		})
	default:
		set := devices.State{}
		for _, spec := range d.body.Device.Properties {
			if value := d.Properties[spec.Name].hear(spec, topic, payload); !value.IsZero() && spec.Writable {
				set[spec.Name] = value
			}
		}
		var timer devices.Value
		if d.Timer != nil {
			timer = d.Timer.hear(devices.Spec{Type: devices.TypeNumber}, topic, payload)
		}
		d.body.Receive(len(set) > 0, func() { d.obey(set, timer) })
	}
}

func (d *Device) obey(set devices.State, timer devices.Value) {
	device, before := d.body.Device, d.body.Output()
	acknowledged := before
	if level := set[device.Kind.Level()]; !level.IsZero() && (device.Kind == devices.Valve || d.levelSwitches()) {
		set[device.Kind.Power()] = devices.Bool(level.Number() > 0)
		if device.Kind != devices.Valve && (level.Number() == 0 || level.Number() > 100) {
			delete(set, device.Kind.Level()) // it keeps its level while it is off, and 255 takes that up again
		}
	}
	if len(set) > 0 && !device.OneShot() {
		acknowledged = d.body.Apply(set)
	}
	d.mu.Lock()
	if !timer.IsZero() {
		d.limit = time.Duration(timer.Number() * float64(time.Second))
	}
	limit := d.limit
	d.mu.Unlock()
	now := d.body.Output()
	if running, _ := device.Running(now); running && d.Timer != nil {
		d.body.SetTimer(limit)
	}
	switch {
	case d.Echo || d.ZWave != nil:
		d.announce(before.With(set))
	case d.Read != nil && device.Kind != devices.Cover && !maps.Equal(before, acknowledged):
		d.announce(acknowledged)
	case !maps.Equal(before, now) || !timer.IsZero():
		d.announce(now)
	}
}

// outbox gathers a state's messages, one for each topic.
type outbox struct {
	topics   []string
	payloads map[string]any
}

func (o *outbox) add(p Point, value any) {
	if p.StateTopic == "" {
		return
	}
	if o.payloads == nil {
		o.payloads = map[string]any{}
	}
	if o.payloads[p.StateTopic] == nil {
		o.topics = append(o.topics, p.StateTopic)
	}
	o.payloads[p.StateTopic] = nest(o.payloads[p.StateTopic], p.Path, value)
}

func (o *outbox) send(wire simulators.Wire) {
	for _, topic := range o.topics {
		payload, _ := json.Marshal(o.payloads[topic]) // it holds only what JSON can
		if word, isWord := o.payloads[topic].(string); isWord {
			payload = []byte(word)
		}
		_ = wire.Send(topic, payload, true) // a device cannot help a broker that is down
	}
}
