package mqtt

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"readback/devices"
	"readback/drivers"
	"readback/drivers/internal/talk"
	"readback/internal/clock"
)

// Driver implements devices.Driver.
type Driver struct {
	cfg      Config
	device   devices.Device
	bus      drivers.Bus
	listener talk.Listener
	asker    *talk.Asker
	door     talk.Door
	zwave    zwaveCalls
	// echoes is true if the state topics may only repeat a command.
	echoes bool

	mu     sync.Mutex
	moving bool
	// timerEnds is when the last timer should run out, and armed is true once the device has agreed.
	timerEnds time.Time
	armed     bool
}

// New returns a driver for a device that cfg has described.
func New(cfg Config, d devices.Device, bus drivers.Bus) *Driver {
	cfg = cfg.WithDefaults(d)
	reported := slices.DeleteFunc(talk.Names(d), func(name devices.Property) bool { return cfg.Properties[name].StateTopic == "" })
	return &Driver{
		cfg: cfg, device: d, bus: bus, asker: talk.NewAsker(reported), door: talk.Door{Travel: cfg.Travel.Std()},
		echoes: cfg.Echo || cfg.onZWave(d),
	}
}

// Start implements devices.Driver.
func (d *Driver) Start(report func(devices.Observation)) error {
	d.listener.Open(report)
	if d.device.Kind == devices.Button {
		d.listener.Listen(d.bus, d.cfg.StateTopic, d.receivePress)
	}
	topics := map[string]bool{}
	for _, m := range d.cfg.Properties {
		topics[m.StateTopic] = true
	}
	for _, m := range []*Mapping{d.cfg.Motion, d.cfg.Timer} {
		if m != nil {
			topics[m.StateTopic] = true
		}
	}
	delete(topics, "")
	for _, topic := range slices.Sorted(maps.Keys(topics)) {
		d.listener.Listen(d.bus, topic, d.receive)
	}
	if d.cfg.ZWave != nil {
		d.listener.Listen(d.bus, d.cfg.ZWave.API+"/pollValue", d.zwave.receive)
	}
	d.listenToWills()
	return nil
}

// Close implements devices.Driver.
func (d *Driver) Close() error { return d.listener.Close() }

// wordOn returns a mapping's word, if the message has it.
func wordOn(m drivers.Message, mapping *Mapping) (string, bool) {
	if mapping == nil || mapping.StateTopic != m.Topic {
		return "", false
	}
	return mapping.word(m.Payload)
}

func (d *Driver) receive(m drivers.Message) (understood bool) {
	state, moving, understood := d.decode(m)
	if word, ok := wordOn(m, d.cfg.Motion); ok {
		moving = devices.Bool(isMoving(word) || strings.EqualFold(word, d.cfg.Motion.States["true"]))
		understood = understood || d.cfg.Motion.Path == d.cfg.main(d.device).Path
	}
	if d.cfg.ZWave != nil && !d.zwave.isNews(state) {
		return understood
	}
	if m.Retained || d.echoes {
		d.listener.Report(talk.Hint(talk.Known(state)))
		return understood
	}
	d.mu.Lock()
	changed := !moving.IsZero() && moving.Bool() != d.moving
	d.moving = d.moving != changed
	if word, ok := wordOn(m, d.cfg.Timer); ok {
		left := d.cfg.Timer.decode(devices.Spec{Type: devices.TypeNumber}, word).Number()
		d.armed = left > 0 && left <= time.Until(d.timerEnds).Seconds()+timerSlack
	}
	d.mu.Unlock()

	switch {
	case d.cfg.Read == nil && (len(state) > 0 || changed):
		d.listener.Report(d.observe(talk.Known(state)))
	case d.cfg.Read != nil && (d.asker.Hear(state) || changed):
		d.listener.Report(devices.Observation{State: talk.Known(state), Evidence: devices.Assumed})
	}
	return understood
}

// timerSlack is the seconds allowed for rounding and for the time that messages travel.
const timerSlack = 3

func (d *Driver) observe(state devices.State) devices.Observation {
	d.mu.Lock()
	defer d.mu.Unlock()
	obs := devices.Observation{State: state, Evidence: devices.Reported, Time: time.Now(), Moving: d.moving, TimerArmed: d.armed}
	if at := state[devices.Position]; d.device.Traits.Pulsed && d.cfg.Read != nil && d.cfg.Motion == nil && !at.IsZero() {
		obs.Moving = obs.Moving || d.door.Judge(at.Number() == 0, false).Moving
	}
	return obs
}

// Read implements devices.Driver.
func (d *Driver) Read(ctx context.Context) (devices.Observation, error) {
	if d.cfg.ZWave != nil {
		return d.readZWave(ctx)
	}
	if d.cfg.Read == nil || d.echoes || d.device.Traits.OneWay {
		return devices.Observation{}, devices.ErrNoRead
	}
	state, err := d.asker.Read(ctx, func(ctx context.Context) error { return d.send(ctx, *d.cfg.Read) })
	if err != nil {
		return devices.Observation{}, err
	}
	return d.observe(state), nil
}

func (d *Driver) send(ctx context.Context, m Message) error {
	return d.bus.Publish(ctx, m.Topic, []byte(m.Payload))
}

// Write implements devices.Driver.
func (d *Driver) Write(ctx context.Context, cmd devices.Command) error {
	messages, err := d.encode(cmd)
	if err != nil {
		return err
	}
	if cmd.Timer != 0 && d.cfg.Timer != nil {
		d.mu.Lock()
		d.timerEnds, d.armed = time.Now().Add(cmd.Timer), false
		d.mu.Unlock()
	}
	for i, m := range messages {
		if i > 0 && d.device.OneShot() {
			_ = clock.Sleep(ctx, cmp.Or(d.cfg.Travel.Std(), time.Second))
		}
		if i > 0 && i == len(messages)-1 && d.switchesOnly(m) && talk.NeedsReadying(d.device, cmd.Set) {
			if err := talk.CheckReady(ctx, d.device, d, cmd.Set); err != nil {
				return talk.Partly(true, err)
			}
		}
		d.asker.Commanded()
		if err := d.send(ctx, m); err != nil {
			return talk.Partly(i > 0, err)
		}
		d.door.Pulsed()
	}
	return nil
}

// switchesOnly reports whether a message is a bare "on" or "off", with no setting joined to it.
func (d *Driver) switchesOnly(m Message) bool {
	fields, _ := talk.Parse([]byte(m.Payload))
	return m.Topic == d.cfg.Properties[d.device.Properties[0].Name].CommandTopic && len(fields) <= 1
}

// encode lists a command's messages. The timer goes first and "on" last, so that the
// device never runs without its timer, or at an old speed or direction.
func (d *Driver) encode(cmd devices.Command) ([]Message, error) {
	switch {
	case d.device.OneShot():
		return slices.Repeat([]Message{*d.cfg.Pulse}, max(cmd.Portions, 1)), nil
	case cmd.Action == devices.Stop && (d.cfg.Stop == nil || d.cfg.StopMoves(d.device)):
		return nil, fmt.Errorf("%w: it has no stop that only stops", devices.ErrNotSent)
	case cmd.Action == devices.Stop:
		return []Message{*d.cfg.Stop}, nil
	}
	var out outbox
	if cmd.Timer != 0 && d.cfg.Timer != nil {
		seconds := max(cmd.Timer+time.Second-1, 0) / time.Second
		word, err := d.cfg.Timer.encode(devices.Spec{Name: "timer"}, devices.Number(float64(seconds)))
		if err != nil {
			return nil, err
		}
		out.add(*d.cfg.Timer, word)
	}
	// "Open" after a position would open it all the way, and so would "on" where a level is the switch.
	kind := d.device.Kind
	levelSuffices := !cmd.Set[kind.Level()].IsZero() && (kind == devices.Valve || d.cfg.switchesByLevel(d.device))
	for _, spec := range slices.Backward(d.device.Properties) {
		value := cmd.Set[spec.Name]
		if value.IsZero() || (spec.Name == kind.Power() && levelSuffices) {
			continue
		}
		word, err := d.cfg.Properties[spec.Name].encode(spec, value)
		if err != nil {
			return nil, err
		}
		out.add(d.cfg.Properties[spec.Name], word)
	}
	return out, nil
}

// outbox joins the values that go as JSON to one topic.
type outbox []Message

func (o *outbox) add(m Mapping, word string) {
	if m.Key == "" {
		*o = append(*o, Message{m.CommandTopic, word})
		return
	}
	fields := talk.Object{}
	*o = slices.DeleteFunc(*o, func(earlier Message) bool {
		joined, isJSON := talk.Parse([]byte(earlier.Payload))
		if isJSON && earlier.Topic == m.CommandTopic {
			fields = joined
		}
		return isJSON && earlier.Topic == m.CommandTopic
	})
	if m.Format == "rgb" {
		talk.Put(fields, m.Key, json.RawMessage(word))
	} else {
		fields.PutWord(m.Key, word)
	}
	*o = append(*o, Message{m.CommandTopic, string(fields.Bytes())})
}
