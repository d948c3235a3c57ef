package tasmota

import (
	"cmp"
	"context"
	"encoding/json"
	"strconv"
	"strings"
	"sync"
	"time"

	"readback/devices"
	"readback/drivers"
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

	mu      sync.Mutex
	cancels []func()
	report  func(devices.Observation)
	reads
	// pulseTime is the last PulseTime sent, and pulseAck closes when the device repeats it.
	pulseTime int
	pulseAck  chan struct{}
	dimmer    devices.Value
	// wasShut and leftAt tell for how long a one-button door is taken to be moving.
	wasShut bool
	leftAt  time.Time
}

// New returns a driver for a device that cfg has described.
func New(cfg Config, d devices.Device, bus drivers.Bus) *Driver {
	driver := &Driver{
		cfg: cfg, device: d, bus: bus, cmnd: cfg.Base(Cmnd), readGate: make(chan struct{}, 1),
		relay: strconv.Itoa(cmp.Or(cfg.Relay, 1)), status: "11",
	}
	if d.Kind == devices.Cover || d.Kind == devices.Sensor || d.Kind == devices.Dispenser {
		driver.status = "10"
	}
	return driver
}

// Start implements devices.Driver.
func (d *Driver) Start(report func(devices.Observation)) error {
	d.mu.Lock()
	d.report = report
	d.mu.Unlock()
	cancels := []func(){d.bus.Subscribe(d.cfg.Base(Stat)+"+", d.receive)}
	if d.cfg.Base(Tele) != d.cfg.Base(Stat) {
		cancels = append(cancels, d.bus.Subscribe(d.cfg.Base(Tele)+"+", d.receive))
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.cancels = cancels
	return nil
}

// Close implements devices.Driver.
func (d *Driver) Close() error {
	d.mu.Lock()
	cancels := d.cancels
	d.cancels, d.report = nil, nil
	d.mu.Unlock()
	for _, cancel := range cancels {
		cancel()
	}
	return nil
}

func (d *Driver) command(ctx context.Context, name, payload string) error {
	return d.bus.Publish(ctx, d.cmnd+name, []byte(payload))
}

func (d *Driver) receive(m drivers.Message) {
	if len(m.Payload) > drivers.MaxPayload {
		d.bus.Ignored(m.Topic)
		return
	}
	d.mu.Lock()
	obs, understood := d.interpret(m.Topic[strings.LastIndexByte(m.Topic, '/')+1:], m)
	report := d.report
	d.mu.Unlock()
	if !understood {
		d.bus.Ignored(m.Topic)
	} else if report != nil && (obs.Link != "" || obs.Evidence != "") {
		obs.Time = time.Now()
		report(obs)
	}
}

// interpret returns what is worth reporting. A command's reply, a query's and a button
// press all look alike, so each is only a reason to ask.
func (d *Driver) interpret(name string, m drivers.Message) (obs devices.Observation, understood bool) {
	isJSON := len(m.Payload) > 0 && m.Payload[0] == '{'
	switch {
	case len(m.Payload) == 0:
		return obs, true
	case name == "LWT":
		return d.link(m), true
	case !isJSON && strings.HasPrefix(name, "POWER") && d.status != "11":
		return obs, true // the relay of a shutter, a door or a dispenser is not its state
	case !isJSON && strings.HasPrefix(name, "POWER"):
		word, _ := json.Marshal(string(m.Payload)) // a string always encodes
		return hint(d.outputs(object{name: word})), true
	case strings.HasPrefix(name, "STATUS") && name != "STATUS"+d.status:
		return obs, true
	}
	var fields object
	if json.Unmarshal(m.Payload, &fields) != nil {
		return obs, !isJSON && name != "RESULT" && !strings.HasPrefix(name, "STATUS")
	}
	if name == "STATUS"+d.status {
		answer, ok := d.decodeStatus(fields)
		if ok && m.Retained {
			return hint(answer.State), true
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
		return hint(d.outputs(fields)), true
	}
	if state, _ := d.sensors(fields); len(state) > 0 || d.mentionsInput(fields) {
		return devices.Observation{State: state, Evidence: devices.Assumed}, true
	}
	return obs, true
}

func hint(state devices.State) devices.Observation {
	if len(state) == 0 {
		return devices.Observation{}
	}
	return devices.Observation{State: state, Evidence: devices.Assumed}
}

func (d *Driver) link(m drivers.Message) devices.Observation {
	switch word := string(m.Payload); {
	case strings.EqualFold(word, "offline"):
		return devices.Observation{Link: devices.Offline}
	case m.Retained:
		return devices.Observation{Link: devices.Online}
	}
	// It may have other firmware now. The open questions stay, since some may have reached it after it connected.
	d.fenced, d.probes = false, 0
	return devices.Observation{Link: devices.Rebooted}
}
