package zigbee2mqtt

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"readback/devices"
	"readback/drivers"
	"readback/drivers/internal/talk"
)

// Driver implements devices.Driver.
type Driver struct {
	cfg      Config
	device   devices.Device
	bridge   *Bridge
	listener talk.Listener
	asker    *talk.Asker

	mu      sync.Mutex
	offline bool
	// open has the raw reads that are under way, by their keys.
	open map[string]*rawRead
	// published is what the bridge last said, and read what the device last answered, at readAt.
	published, read devices.State
	readAt          time.Time
	// replay is the bridge's last replay in which the device has had its message.
	replay time.Time
	// sent is the last command, from sentAt.
	sent   devices.State
	sentAt time.Time
	timer  timer
	meter  meter
}

// New returns a driver for a device that cfg has described. The bridge is the one under cfg.BaseTopic.
func New(cfg Config, d devices.Device, bridge *Bridge) *Driver {
	return &Driver{
		cfg: cfg, device: d, bridge: bridge, asker: talk.NewAsker(talk.Names(d)),
		open: map[string]*rawRead{}, meter: meter{scale: cfg.Scale, fixed: cfg.Scale != 0},
	}
}

// Start implements devices.Driver.
func (d *Driver) Start(report func(devices.Observation)) error {
	d.listener.Open(report)
	d.listener.OnClose(d.bridge.join(d))
	topic := d.bridge.base + "/" + d.cfg.Topic
	d.listener.Listen(d.bridge.bus, topic, func(m drivers.Message) bool {
		fields, ok := talk.Parse(m.Payload)
		return ok && d.receive(fields, m.Retained, true)
	})
	d.listener.Listen(d.bridge.bus, topic+"/+", d.receiveBelow)
	return nil
}

// Close implements devices.Driver.
func (d *Driver) Close() error { return d.listener.Close() }

func (d *Driver) settable() bool { return d.device.Kind != devices.Sensor }

// publish sends to the device's set or get topic.
func (d *Driver) publish(ctx context.Context, verb string, payload []byte) error {
	name := d.cfg.Topic
	if misparsed(name) {
		if name = d.bridge.node(name).address; drivers.CheckTopic("address", name) != nil {
			return talk.NotSent(errors.New("the bridge takes no commands under this name, and has not listed the device's address"))
		}
	}
	if d.cfg.Endpoint != "" {
		name += "/" + d.cfg.Endpoint
	}
	return d.bridge.bus.Publish(ctx, d.bridge.base+"/"+name+"/"+verb, payload)
}

// misparsed reports whether the bridge would ignore or misread a command topic with this name.
func misparsed(name string) bool {
	levels := strings.Split(name, "/")[1:]
	return strings.HasPrefix(name, "bridge") || slices.Contains(levels, "set") || slices.Contains(levels, "get")
}

// receiveBelow takes the availability, and the bare values of "output: attribute".
func (d *Driver) receiveBelow(m drivers.Message) bool {
	name := m.Topic[strings.LastIndexByte(m.Topic, '/')+1:]
	if name == "availability" {
		online, understood := isOnline(m.Payload)
		if understood {
			d.mu.Lock()
			d.offline = !online
			d.mu.Unlock()
			d.reportLink()
		}
		return understood
	}
	if name == "set" || name == "get" || m.Payload[0] == '{' {
		return true // a command, or another device whose name goes on from ours
	}
	fields := talk.Object{}
	fields.PutWord(strings.Replace(name, "-", ".", 1), string(m.Payload))
	return d.receive(fields, m.Retained, false)
}

// reportLink joins both wills, since a device stays "online" when its bridge dies.
func (d *Driver) reportLink() {
	offline := d.bridge.isOffline()
	d.mu.Lock()
	offline = offline || d.offline
	d.mu.Unlock()
	link := devices.Online
	if offline {
		link = devices.Offline
	}
	d.listener.Report(devices.Observation{Link: link})
}

// receive takes a state message, which is whole unless each attribute has its own topic.
func (d *Driver) receive(fields talk.Object, retained, whole bool) (understood bool) {
	state, understood := d.decodeState(fields)
	method, replay := d.method(), d.bridge.replay()
	news := method == readGet && !retained && d.asker.Hear(state)
	state = talk.Known(state)

	d.mu.Lock()
	d.meter.learn(state[devices.Measured])
	answered := !retained && d.noteAnswers(fields, whole)
	before := d.published
	d.published = before.With(state)
	changed := !maps.Equal(before, d.published)
	// A replay is one message, and holds no change. Only a sensor's reports come through the cache.
	replayed := len(state) > 0 && !retained && !d.settable() && replay.After(d.replay) && (!changed || len(before) == 0)
	if len(state) > 0 && !retained && !replay.IsZero() {
		d.replay = replay
	}
	// The cache may hold the echo of a command that failed, and then a true change looks like none.
	first := d.device.Properties[0]
	disagrees := !state[first.Name].IsZero() && !first.Matches(state[first.Name], d.read[first.Name]) &&
		!answered && time.Since(d.readAt) > time.Second
	d.mu.Unlock()

	var obs devices.Observation
	switch {
	case method == readReports && len(state) > 0 && !retained && !replayed:
		obs = devices.Observation{State: state, Evidence: devices.Reported}
	case method == readReports || retained || news || (method != readGet && (changed || disagrees)):
		obs = talk.Hint(state)
	}
	if percent, ok := fields.Between("battery", 0, 100); ok {
		obs.Battery = &percent
	}
	if low, _ := talk.Field[bool](fields, "battery_low"); low {
		obs.Battery = new(lowBattery)
	}
	d.listener.Report(obs)
	return understood
}

// lowBattery is the percentage that stands for a device's battery_low flag.
const lowBattery = 5.0
