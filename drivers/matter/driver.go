package matter

import (
	"context"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"readback/devices"
	mc "readback/internal/transport/matterconn"
	"readback/internal/transport/redial"
)

const (
	// boltTime is how long a lock may be neither locked nor unlocked before it counts as jammed.
	boltTime = 5 * time.Second
	// restFor is how long a dozing device is spared routine reads after one that it has answered.
	restFor = 30 * time.Minute
	// timerSlack allows for a valve that counts from when it has opened.
	timerSlack = 5 * time.Second
)

// Servers holds the connections that drivers share.
type Servers struct {
	// Dial opens a stream to a host and port.
	Dial func(ctx context.Context, address string) (net.Conn, error)

	pool redial.Pool[*mc.Conn]
}

type driver struct {
	cfg     Config
	device  devices.Device
	url     string
	servers *Servers
	report  func(devices.Observation)
	// member is nil before Start and after Close.
	member  atomic.Pointer[redial.Member[*mc.Conn]]
	closing atomic.Bool

	mu sync.Mutex
	// answered is the time of the last read, or zero if there has been news since.
	answered time.Time
	// unboltedSince is when a lock was first seen between its two states.
	unboltedSince time.Time
	// timer is the duration that the valve was last given, at timerSent.
	timer     time.Duration
	timerSent time.Time
	// speed is the one last asked for.
	speed devices.Value
}

// New makes a driver for a device that Config.Describe has accepted, on the server at a URL. It does no I/O.
func New(cfg Config, d devices.Device, url string, servers *Servers) devices.Driver {
	return &driver{cfg: cfg, device: d, url: url, servers: servers}
}

func (d *driver) Start(report func(devices.Observation)) error {
	d.report = report
	servers, url := d.servers, d.url
	dial := func(ctx context.Context) (*mc.Conn, error) { return mc.Dial(ctx, servers.Dial, url) }
	d.member.Store(servers.pool.Join(url, dial, d.connected))
	return nil
}

func (d *driver) Close() error {
	d.closing.Store(true)
	if member := d.member.Swap(nil); member != nil {
		member.Leave()
	}
	return nil
}

func (d *driver) resolve(ctx context.Context) (*mc.Conn, *binding, error) {
	conn, err := d.member.Load().Conn(ctx)
	if err != nil {
		return nil, nil, err
	}
	node, known := conn.Node(uint64(d.cfg.Node))
	if !known {
		return nil, nil, fmt.Errorf("the Matter server has no node %d; gateway discover lists those that it has", d.cfg.Node)
	}
	b, err := bind(d.cfg, d.device, node)
	return conn, b, err
}

func (d *driver) Read(ctx context.Context) (obs devices.Observation, err error) {
	conn, b, err := d.resolve(ctx)
	if err != nil {
		return obs, err
	}
	cannotBeAsked := d.device.Traits.Sleepy || d.device.Traits.OneWay || b.decode == nil
	if cannotBeAsked || (devices.AtRest(ctx) && d.mayRest(b)) {
		return obs, devices.ErrNoRead
	}
	values, err := conn.Read(ctx, b.node.ID, b.paths)
	if err != nil {
		return obs, err
	}
	if obs, err = d.observe(b, values); err == nil && b.isBridged() && !d.cfg.TrustBridge {
		return devices.Observation{}, d.doubtBridge()
	}
	obs.Time = time.Now()
	d.mu.Lock()
	defer d.mu.Unlock()
	if err == nil {
		d.answered = obs.Time
	}
	// A valve may keep showing the whole duration, since its countdown is not reported.
	left, _ := values.Number(b.path(mc.Valve, remainingDuration))
	inTime := left <= (d.timer-time.Since(d.timerSent)+timerSlack).Seconds() || whole(left) == timerSeconds(d.timer)
	obs.TimerArmed = d.timer > 0 && left > 0 && inTime
	return obs, err
}

// doubtBridge says why a bridge's answer is none. Nothing on the wire shows whether it has asked the device.
func (d *driver) doubtBridge() error {
	option := "echo"
	if d.device.Kind == devices.Sensor {
		option = "sleepy"
	}
	return fmt.Errorf("it is behind a bridge, which may answer from memory; write %s: true in its driver section, or see trust_bridge in docs/matter.md", option)
}

// mayRest is true for a device on a battery, whose reports the server follows anyway.
func (d *driver) mayRest(b *binding) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return b.dozes() && b.node.Available && !d.answered.IsZero() && time.Since(d.answered) < restFor
}

// observe adds what takes a memory: how long a bolt has been on its way, and which speed a fan's step stands for.
func (d *driver) observe(b *binding, values mc.Values) (devices.Observation, error) {
	obs, err := b.observe(values)
	d.mu.Lock()
	defer d.mu.Unlock()
	if is := obs.State[devices.Speed]; !is.IsZero() && !d.speed.IsZero() && sameStep(b.endpoint, d.speed.Number(), is.Number()) {
		obs.State[devices.Speed] = d.speed
	}
	switch {
	case err != nil:
	case d.device.Kind != devices.Lock || !obs.Moving:
		d.unboltedSince = time.Time{}
	case d.unboltedSince.IsZero():
		d.unboltedSince = time.Now()
	case time.Since(d.unboltedSince) > boltTime:
		err = fmt.Errorf("%w: neither locked nor unlocked", devices.ErrJammed)
	}
	return obs, err
}
