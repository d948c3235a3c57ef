package esphome

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"readback/devices"
	"readback/drivers/internal/talk"
	"readback/internal/transport/espconn"
	"readback/internal/transport/redial"
)

// The fields of the number that is a timer, in its description, and in its state and command.
const timerMost, timerSeconds = 7, 2

type driver struct {
	cfg    Config
	device devices.Device
	nodes  *Nodes
	report func(devices.Observation)
	// member is nil before Start and after Close.
	member  atomic.Pointer[redial.Member[*espconn.Conn]]
	closing atomic.Bool

	mu sync.Mutex
	// last is the entity's last state, which is no evidence.
	last espconn.Message
	// timer is the seconds that the node's timer was last given, and speed the one last asked for.
	timer    float32
	speed    devices.Value
	fadeEnds time.Time
}

// New makes a driver for a device that Config.Describe has accepted. It does no I/O.
func New(cfg Config, d devices.Device, nodes *Nodes) devices.Driver {
	return &driver{cfg: cfg, device: d, nodes: nodes}
}

func (d *driver) Start(report func(devices.Observation)) error {
	d.report = report
	member, err := d.nodes.join(d)
	d.member.Store(member)
	return err
}

func (d *driver) Close() error {
	d.closing.Store(true)
	if member := d.member.Swap(nil); member != nil {
		member.Leave()
	}
	d.nodes.release(d)
	return nil
}

func (d *driver) resolve(ctx context.Context) (*binding, error) {
	conn, err := d.member.Load().Conn(ctx)
	if err != nil {
		return nil, err
	}
	return bind(d.cfg, d.device, conn)
}

func (d *driver) Read(ctx context.Context) (obs devices.Observation, err error) {
	b, err := d.resolve(ctx)
	if err != nil {
		return obs, err
	}
	if d.device.Traits.Sleepy || d.device.Traits.OneWay {
		return obs, devices.ErrNoRead
	}
	entities := []*espconn.Entity{b.entity}
	if b.timer != nil {
		entities = append(entities, b.timer)
	}
	d.mu.Lock()
	fading := time.Now().Before(d.fadeEnds)
	d.mu.Unlock()
	states, err := b.conn.Read(ctx, entities...)
	if err != nil {
		return obs, err
	}
	obs, err = d.observe(b, states[0])
	obs.Time, obs.Moving = time.Now(), obs.Moving || fading
	d.mu.Lock()
	defer d.mu.Unlock()
	obs.TimerArmed = b.timer != nil && d.timer > 0 && float32(states[1].Float(timerSeconds)) == d.timer
	return obs, err
}

// observe is also for a config that lacks a fan's speeds, where 67 would not pass for 50 on a fan with three.
// A step stands for a band of speeds, and is shown as the one in it that was asked for.
func (d *driver) observe(b *binding, state espconn.Message) (devices.Observation, error) {
	obs, err := b.observe(d.device, state)
	d.mu.Lock()
	defer d.mu.Unlock()
	if is := obs.State[devices.Speed]; d.cfg.Speeds == 0 && !is.IsZero() {
		if coarse := (devices.Spec{Max: 100, Step: 100 / fanSpeeds(b.entity, b.conn.Node.Minor)}); coarse.Matches(d.speed, is) {
			obs.State[devices.Speed] = d.speed
		}
	}
	return obs, err
}

func (d *driver) Write(ctx context.Context, cmd devices.Command) error {
	b, err := d.resolve(ctx)
	if err != nil {
		return talk.NotSent(err)
	}
	requests, err := d.encode(b, cmd)
	if err != nil {
		return talk.Unfit(err)
	}
	if mayStart(d.device, cmd) {
		err = d.checkStart(ctx, b)
	}
	if err == nil {
		err = ctx.Err()
	}
	if err != nil || len(requests) == 0 {
		return talk.NotSent(err)
	}
	err = b.conn.Send(requests...)
	if errors.Is(err, espconn.ErrEnded) {
		return talk.NotSent(err)
	}
	d.noteSent(cmd)
	return err
}

// mayStart is false for a stop and for a timer alone, which go out whatever is in doubt.
func mayStart(d devices.Device, cmd devices.Command) bool {
	running, switches := d.Running(cmd.Set)
	return len(cmd.Set) > 0 && (running || !switches)
}

// checkStart keeps a command from waiting in the socket of frozen firmware, which would obey it when it thaws.
// Where that is harmless, only a node that is already in doubt costs the round trip.
func (d *driver) checkStart(ctx context.Context, b *binding) error {
	d.nodes.claim(d, b)
	if err := d.nodes.checkClaim(d); err != nil {
		return err
	}
	if isRisky(d.device) || b.conn.Overdue() {
		if err := b.conn.Ping(ctx); err != nil {
			return fmt.Errorf("the ESPHome node does not answer: %w", err)
		}
	}
	return nil
}

// encode puts the timer first, so that nothing runs without it.
func (d *driver) encode(b *binding, cmd devices.Command) (requests []*espconn.Request, err error) {
	if b.timer != nil && cmd.Timer != 0 {
		seconds := max(cmd.Timer, 0).Seconds()
		if seconds > b.timer.Info.Float(timerMost) {
			seconds = 0 // an earlier timer must not cut this run short; the gateway finds that it is not armed
		}
		requests = append(requests, b.timer.Command().Float(timerSeconds, seconds))
	}
	if len(cmd.Set) == 0 && cmd.Action == "" {
		return requests, nil
	}
	if b.encode == nil {
		return nil, errors.New("the entity takes no commands")
	}
	for name := range cmd.Set {
		if name != d.device.Kind.Specs()[0].Name && !slices.Contains(b.writable, name) {
			return nil, fmt.Errorf("the %s %.60q has no %s; remove that from its properties", b.entity.Domain, b.entity.Name, name)
		}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	command, err := b.encode(cmd, d.last)
	return append(requests, command), err
}

func (d *driver) noteSent(cmd devices.Command) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if cmd.Timer != 0 {
		d.timer = float32(cmd.Timer.Seconds())
	}
	if speed := cmd.Set[devices.Speed]; !speed.IsZero() {
		d.speed = speed
	}
	if d.cfg.Fade > 0 && len(cmd.Set) > 0 {
		const onItsWay = 200 * time.Millisecond
		d.fadeEnds = time.Now().Add(d.cfg.Fade.Std() + onItsWay)
	}
}
