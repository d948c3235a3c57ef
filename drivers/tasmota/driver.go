package tasmota

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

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
	loan          *Loan
	// released is signalled when the relay of a door or a dispenser says that it is open.
	released chan struct{}

	mu sync.Mutex
	reads
	// pulseTime is the last PulseTime sent, and pulseAck closes when the device repeats it.
	pulseTime int
	pulseAck  chan struct{}
	// commandedAt is when the last command left. Told is the last result that was believed.
	commandedAt, toldAt time.Time
	told                devices.State
	lastFanSpeed        float64
	// receivedAt is the time of the message in hand. No two are equal, so that an answer
	// cannot pass for newer than the report behind it, however coarse the clock is.
	receivedAt time.Time
}

// New returns a driver for a device that cfg has described.
func New(cfg Config, d devices.Device, bus drivers.Bus) *Driver {
	return NewWithLoan(cfg, d, bus, NewLoan(nil))
}

// NewWithLoan is New for a relay whose PulseTime must be put back also after a reload or a restart.
func NewWithLoan(cfg Config, d devices.Device, bus drivers.Bus, loan *Loan) *Driver {
	driver := &Driver{
		loan: loan, released: make(chan struct{}, 1),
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
	d.loan.load()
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
	d.receivedAt = slices.MaxFunc([]time.Time{time.Now(), d.receivedAt.Add(time.Nanosecond)}, time.Time.Compare)
	obs, understood := d.interpret(m.Topic[strings.LastIndexByte(m.Topic, '/')+1:], m)
	obs.Time = d.receivedAt
	d.mu.Unlock()
	d.listener.Report(obs)
	return understood
}

// interpret returns what is worth reporting.
func (d *Driver) interpret(name string, m drivers.Message) (obs devices.Observation, understood bool) {
	isJSON := m.Payload[0] == '{'
	switch {
	case name == "LWT" && d.cfg.Sleepy:
		return obs, true // it is offline whenever it sleeps
	case name == "LWT":
		return d.link(m), true
	case d.device.Kind == devices.Button:
		return d.press(name, m), true
	case !isJSON && strings.HasPrefix(name, "POWER") && d.status != "11":
		return obs, true // the relay of a shutter, a door or a dispenser is not its state
	case !isJSON && strings.HasPrefix(name, "POWER"):
		return d.bareWord(name, string(m.Payload))
	case strings.HasPrefix(name, "STATUS") && name != "STATUS"+d.status:
		return obs, true
	}
	fields, ok := talk.Parse(m.Payload)
	switch {
	case !ok:
		holdsState := name == "RESULT" || name == "SENSOR" || strings.HasPrefix(name, "STATUS")
		return obs, !isJSON && !holdsState
	case name == "STATUS"+d.status:
		return d.takeStatus(fields, m)
	case m.Retained:
		return d.hintOf(fields), true
	}
	d.noteFence(fields)
	d.notePulseTime(fields)
	return d.unasked(name, fields)
}

func (d *Driver) takeStatus(fields talk.Object, m drivers.Message) (obs devices.Observation, understood bool) {
	answer, ok := d.decodeStatus(fields)
	if ok && m.Retained {
		return talk.Hint(answer.State), true
	}
	if ok {
		d.answer(answer, string(m.Payload))
	}
	return obs, ok
}

func (d *Driver) link(m drivers.Message) devices.Observation {
	obs := talk.Link(!strings.EqualFold(string(m.Payload), "offline"), m)
	if obs.Link == devices.Rebooted {
		// It may have other firmware now. The open questions stay, since some may have reached it after it connected.
		d.fenced, d.probes = false, 0
	}
	return obs
}
