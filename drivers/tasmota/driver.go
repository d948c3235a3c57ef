package tasmota

import (
	"cmp"
	"context"
	"encoding/json"
	"strconv"
	"strings"
	"sync"

	"readback/devices"
	"readback/drivers"
	"readback/drivers/internal/talk"
)

// Driver implements devices.Driver.
type Driver struct {
	cfg    Config
	device devices.Device
	bus    drivers.Bus
	// relay is the index in commands, and status the number of the Status that holds the state.
	relay, status string
	cmnd          string
	readGate      chan struct{}
	listener      talk.Listener
	door          talk.Door

	mu sync.Mutex
	reads
	// pulseTime is the last PulseTime sent, and pulseAck closes when the device repeats it.
	pulseTime int
	pulseAck  chan struct{}
	dimmer    devices.Value
}

// New returns a driver for a device that cfg has described.
func New(cfg Config, d devices.Device, bus drivers.Bus) *Driver {
	driver := &Driver{
		cfg: cfg, device: d, bus: bus, cmnd: cfg.Base(Cmnd), readGate: make(chan struct{}, 1),
		relay: strconv.Itoa(cmp.Or(cfg.Relay, 1)), status: "11",
		door: talk.Door{Travel: cfg.Travel.Std(), SeesOpen: cfg.OpenSwitch != 0},
	}
	if d.Kind == devices.Cover || d.Kind == devices.Sensor || d.Kind == devices.Dispenser {
		driver.status = "10"
	}
	return driver
}

// Start implements devices.Driver.
func (d *Driver) Start(report func(devices.Observation)) error {
	d.listener.Open(report)
	d.listener.Listen(d.bus, d.cfg.Base(Stat)+"+", d.receive)
	if d.cfg.Base(Tele) != d.cfg.Base(Stat) {
		d.listener.Listen(d.bus, d.cfg.Base(Tele)+"+", d.receive)
	}
	return nil
}

// Close implements devices.Driver.
func (d *Driver) Close() error { return d.listener.Close() }

func (d *Driver) command(ctx context.Context, name, payload string) error {
	return d.bus.Publish(ctx, d.cmnd+name, []byte(payload))
}

func (d *Driver) receive(m drivers.Message) bool {
	d.mu.Lock()
	obs, understood := d.interpret(m.Topic[strings.LastIndexByte(m.Topic, '/')+1:], m)
	d.mu.Unlock()
	d.listener.Report(obs)
	return understood
}

// interpret returns what is worth reporting. A command's reply, a query's and a button
// press all look alike, so each is only a reason to ask.
func (d *Driver) interpret(name string, m drivers.Message) (obs devices.Observation, understood bool) {
	isJSON := m.Payload[0] == '{'
	switch {
	case name == "LWT":
		return d.link(m), true
	case !isJSON && strings.HasPrefix(name, "POWER") && d.status != "11":
		return obs, true // the relay of a shutter, a door or a dispenser is not its state
	case !isJSON && strings.HasPrefix(name, "POWER"):
		word, _ := json.Marshal(string(m.Payload)) // a string always encodes
		return talk.Hint(d.outputs(talk.Object{name: word})), true
	case strings.HasPrefix(name, "STATUS") && name != "STATUS"+d.status:
		return obs, true
	}
	fields, ok := talk.Parse(m.Payload)
	if !ok {
		return obs, !isJSON && name != "RESULT" && !strings.HasPrefix(name, "STATUS")
	}
	if name == "STATUS"+d.status {
		answer, ok := d.decodeStatus(fields)
		if ok && m.Retained {
			return talk.Hint(answer.State), true
		}
		if ok {
			d.answer(answer, string(m.Payload))
		}
		return obs, ok
	}
	if !m.Retained {
		d.noteFence(fields)
		d.notePulseTime(fields)
	}
	if d.status == "11" {
		return talk.Hint(d.outputs(fields)), true
	}
	if state, _ := d.sensors(fields); len(state) > 0 || d.mentionsInput(fields) {
		return devices.Observation{State: state, Evidence: devices.Assumed}, true
	}
	return obs, true
}

func (d *Driver) link(m drivers.Message) devices.Observation {
	obs := talk.Link(!strings.EqualFold(string(m.Payload), "offline"), m)
	if obs.Link == devices.Rebooted {
		// It may have other firmware now. The open questions stay, since some may have reached it after it connected.
		d.fenced, d.probes = false, 0
	}
	return obs
}
