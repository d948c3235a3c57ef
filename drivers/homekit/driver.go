package homekit

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/brutella/hap/characteristic"

	"readback/devices"
	"readback/drivers/internal/talk"
	"readback/internal/transport/hapconn"
)

const (
	// ackWait is how long a write waits to be refused. Its answer proves nothing, and
	// some accessories give it only once they have moved.
	ackWait = 500 * time.Millisecond
	// timerSlack allows for a valve that counts from when it has opened.
	timerSlack = 5 * time.Second
)

var errNotStarted = errors.New("the driver is not running")

// Driver is one service of a paired accessory.
type Driver struct {
	cfg        Config
	device     devices.Device
	controller *Controller
	report     func(devices.Observation)
	// link is nil before Start and after Close.
	link      atomic.Pointer[link]
	timerEnds atomic.Pointer[time.Time]
	// level is the speed or brightness that was last asked for.
	level  atomic.Pointer[devices.Value]
	owners ownersDuration
}

// New makes a driver for a device that Config.Describe has accepted. It does no I/O.
func New(cfg Config, d devices.Device, controller *Controller) *Driver {
	return &Driver{cfg: cfg, device: d, controller: controller}
}

// Start implements devices.Driver. It connects in the background.
func (d *Driver) Start(report func(devices.Observation)) error {
	id, err := canonicalID(d.cfg.Accessory)
	if err == nil {
		d.report = report
		d.controller.attach(id, d)
	}
	return err
}

// Close implements devices.Driver.
func (d *Driver) Close() error {
	if l := d.link.Swap(nil); l != nil {
		d.controller.detach(l, d)
	}
	return nil
}

func (d *Driver) tell(obs devices.Observation) {
	if d.link.Load() != nil {
		obs.Time = time.Now()
		d.report(obs)
	}
}

// hear takes an event. An actuator's may only echo a write, so it just makes the gateway ask.
// A sensor's counts, as it may be over before a read.
func (d *Driver) hear(b *binding, values []hapconn.Value) {
	ids := b.ids(characteristic.PermissionEvents)
	if !slices.ContainsFunc(values, func(v hapconn.Value) bool { return slices.Contains(ids, v.ID) }) {
		return
	}
	if d.device.Kind == devices.Button {
		d.hearPresses(b, values)
		return
	}
	if obs, err := b.observe(values); err == nil && d.device.Kind == devices.Sensor {
		d.tell(obs)
	} else {
		d.tell(devices.Observation{Evidence: devices.Assumed})
	}
}

// hearPresses takes each value by itself, since an accessory may join several events in one message.
func (d *Driver) hearPresses(b *binding, values []hapconn.Value) {
	for i := range values {
		n, err := b.number(values[i:i+1], characteristic.TypeProgrammableSwitchEvent)
		if press := nth(presses, n); err == nil && press != "" {
			d.tell(devices.Observation{Press: press, Evidence: devices.Reported})
		}
	}
}

func (d *Driver) resolve(ctx context.Context) (*link, *binding, error) {
	l := d.link.Load()
	if l == nil {
		return nil, nil, errNotStarted
	}
	accessories, err := l.describe(ctx)
	if err != nil {
		return nil, nil, err
	}
	b, err := bind(d.cfg, d.device, accessories)
	return l, b, err
}

// Read implements devices.Driver.
func (d *Driver) Read(ctx context.Context) (devices.Observation, error) {
	if d.device.Kind == devices.Button {
		return devices.Observation{}, devices.ErrNoRead
	}
	l, b, err := d.resolve(ctx)
	if err != nil {
		return devices.Observation{}, err
	}
	mark := d.owners.mark()
	values, err := ask(ctx, &l.pool, func(ctx context.Context, client *hapconn.Client) ([]hapconn.Value, error) {
		return client.Read(ctx, b.ids(characteristic.PermissionRead)...)
	})
	if err != nil {
		return devices.Observation{}, err
	}
	obs, err := b.observe(values)
	d.keepDuration(ctx, l, b, values, mark)
	d.nameStep(b.levelSpec(), obs.State)
	if seconds, told := b.number(values, characteristic.TypeRemainingDuration); err == nil && told == nil && seconds > 0 {
		ends := d.timerEnds.Load()
		obs.TimerArmed = ends != nil && seconds <= (time.Until(*ends)+timerSlack).Seconds()
	}
	return obs, err
}

// nameStep is for a config that lacks the accessory's step, where 67 would not pass for 50 on a fan with
// three speeds. A step stands for a band of levels, and is shown as the one in it that was asked for.
func (d *Driver) nameStep(coarse devices.Spec, state devices.State) {
	asked, is := d.level.Load(), state[coarse.Name]
	if d.cfg.Step > 0 || asked == nil || is.IsZero() {
		return
	}
	if coarse.Matches(*asked, is) {
		state[coarse.Name] = *asked
	}
}

// Write implements devices.Driver.
func (d *Driver) Write(ctx context.Context, cmd devices.Command) error {
	l, b, err := d.resolve(ctx)
	if err != nil {
		return talk.NotSent(err)
	}
	if owners, known := d.owners.value(); cmd.Timer == devices.NoTimer && known && owners > 0 {
		cmd.Timer = time.Duration(owners) * time.Second // without a timer of the gateway's, the owner's applies
	}
	w, err := b.encode(cmd)
	if err != nil {
		return talk.NotSent(err)
	} else if len(w.values) == 0 {
		return nil
	}
	if cmd.Timer != 0 {
		defer d.owners.borrow()()
		d.timerEnds.Store(new(time.Now().Add(cmd.Timer)))
	}
	if level, set := cmd.Set[d.device.Kind.Level()]; set {
		d.level.Store(&level)
	}
	return d.send(ctx, l, w)
}

func (d *Driver) send(ctx context.Context, l *link, w *writing) error {
	lease, err := l.pool.acquire(ctx, maxForWrites)
	if err != nil {
		return talk.NotSent(err)
	}
	request := hapconn.Values{Values: w.values}
	if w.timed {
		request.Prepared = new(uint64)
		*request.Prepared, err = lease.client.Prepare(ctx)
	}
	if err = errors.Join(err, ctx.Err()); err != nil {
		lease.release()
		return talk.NotSent(err)
	}
	patience, cancel := context.WithTimeout(ctx, ackWait)
	defer cancel()
	_, err = run(patience, lease, func(ctx context.Context, client *hapconn.Client) (struct{}, error) {
		return struct{}{}, client.Write(ctx, request)
	})
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return nil
	}
	return err
}
