package zigbee2mqtt

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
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
	// contrary is true while the bridge makes the opposite of the device's answers.
	contrary atomic.Bool

	mu      sync.Mutex
	offline bool
	// open has the raw reads that are under way, by their keys.
	open map[string]*rawRead
	// published is what the bridge last said, and read what the device last answered, at readAt.
	published, read devices.State
	readAt          time.Time
	// endedAt is when the last read ended, well or not.
	endedAt time.Time
	// hinted is true if there is a sign of change since the last read.
	hinted bool
	// conversions weighs the messages that answered no read.
	conversions int
	last        lastMessage
	// sentAs is the last position that was sent, as the bridge counts it.
	sentAs devices.Value
	// sent is the last command, from sentAt.
	sent         devices.State
	sentAt       time.Time
	timer        timer
	source       source
	cover, slats coverCounts
	action       lastAction
	meter        meterReading
	// traits are those that the gateway was last told.
	traits devices.Traits
}

// New returns a driver for a device that cfg has described. The bridge is the one under cfg.BaseTopic.
func New(cfg Config, d devices.Device, bridge *Bridge) *Driver {
	return &Driver{
		cfg: cfg, device: d, bridge: bridge, asker: talk.NewAsker(talk.Names(d)),
		open: map[string]*rawRead{}, traits: d.Traits,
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
	d.reportTraits()
	return nil
}

// Close implements devices.Driver.
func (d *Driver) Close() error { return d.listener.Close() }

func (d *Driver) settable() bool { return !d.device.Kind.ReadOnly() }

// publish sends to the device's set or get topic.
func (d *Driver) publish(ctx context.Context, verb string, payload []byte) error {
	return d.publishAt(ctx, d.cfg.Endpoint, verb, payload)
}

func (d *Driver) publishAt(ctx context.Context, endpoint, verb string, payload []byte) error {
	name := d.cfg.Topic
	d.bridge.noteAsked(name)
	if misparsed(name) {
		if name = d.bridge.node(name).address; drivers.CheckTopic("address", name) != nil {
			return talk.NotSent(errors.New("the bridge takes no commands under this name, and has not listed the device's address"))
		}
	}
	if endpoint != "" {
		name += "/" + endpoint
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
	if name == "set" || name == "get" {
		d.bridge.noteAsked(d.cfg.Topic)
		return true
	}
	o, _ := d.bridge.options(d.cfg.Topic)
	if strings.HasPrefix(name, keyPrefix) && (m.Retained || isSet(o.Retain)) {
		d.clearRetained(m.Topic)
	}
	if m.Payload[0] == '{' || o.output == "attribute_and_json" {
		return true // another device whose name goes on from ours, or a copy of the whole message
	}
	fields := talk.Object{}
	fields.PutWord(strings.Replace(name, "-", ".", 1), string(m.Payload))
	return d.receive(fields, m.Retained, false)
}

// retainer is a bus that can also publish retained, as the gateway's connections can.
type retainer interface {
	Send(topic string, payload []byte, retain bool) error
}

// clearRetained removes the topic of a read's key, of which each read would otherwise leave one more.
func (d *Driver) clearRetained(topic string) {
	if bus, ok := d.bridge.bus.(retainer); ok {
		// A handler must not block. What is not cleared now comes again with the next connection.
		go func() { _ = bus.Send(topic, nil, true) }()
	}
}

// reportLink joins both wills, since a device stays "online" when its bridge dies.
func (d *Driver) reportLink() {
	offline := d.bridge.isOffline()
	d.mu.Lock()
	offline = offline || d.offline
	d.hinted = true
	d.mu.Unlock()
	link := devices.Online
	if offline {
		link = devices.Offline
	}
	d.listener.Report(devices.Observation{Link: link})
}
