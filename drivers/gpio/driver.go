package gpio

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"readback/devices"
	"readback/drivers"
	"readback/drivers/internal/talk"
)

// mechanism is what one layout does with its pins. The driver calls it one method at a time.
type mechanism interface {
	write(ctx context.Context, cmd devices.Command) error
	read(ctx context.Context) (devices.Observation, error)
}

// Driver implements devices.Driver.
type Driver struct {
	cfg    Config
	device devices.Device
	board  drivers.Board

	mu sync.Mutex
	// live is nil unless the pins are claimed.
	live *wiring
}

// New returns a driver for a device that cfg has described. It claims no pin before Start.
func New(cfg Config, d devices.Device, board drivers.Board) *Driver {
	return &Driver{cfg: cfg, device: d, board: board}
}

// wiring is a device's claimed pins, and the work that is under way on them.
type wiring struct {
	cfg       Config
	device    devices.Device
	mechanism mechanism
	outputs   map[Pin]*output
	inputs    map[Pin]*input
	counter   drivers.Counter
	claimed   []io.Closer

	// turn admits one write, or one read of outputs, at a time.
	turn chan struct{}
	// changed wakes the goroutine that reports, and switched the job that watches the switches.
	changed, switched chan struct{}
	ctx               context.Context
	cancel            context.CancelFunc
	running           sync.WaitGroup
	job               *job
}

// Start implements devices.Driver. If one pin cannot be had, it keeps none.
func (d *Driver) Start(report func(devices.Observation)) error {
	w := &wiring{
		cfg: d.cfg, device: d.device, outputs: map[Pin]*output{}, inputs: map[Pin]*input{},
		turn: make(chan struct{}, 1), changed: make(chan struct{}, 1), switched: make(chan struct{}, 1),
	}
	for _, use := range d.cfg.Uses(d.device.Kind) {
		if err := w.claim(d.board, use); err != nil {
			return errors.Join(err, w.release())
		}
	}
	w.ctx, w.cancel = context.WithCancel(context.Background())
	w.mechanism = w.build()
	watch := w.reportChanges
	if d.device.Kind == devices.Button {
		watch = w.reportPresses
	}
	w.running.Go(func() { watch(report) })
	d.mu.Lock()
	defer d.mu.Unlock()
	d.live = w
	return nil
}

func (w *wiring) build() mechanism {
	switch w.cfg.layout(w.device.Kind) {
	case &doorLayout:
		return &door{wiring: w}
	case &travelLayout:
		return &traveller{wiring: w, bridge: newBridge(w, travelDeadTime)}
	case &latchLayout:
		return &latch{wiring: w, bridge: newBridge(w, motorDeadTime)}
	case &dispenserLayout:
		return &dispenser{w}
	case &contactLayout:
		return contact{w}
	case &buttonLayout:
		return button{}
	case &meterLayout:
		return meter{w}
	}
	return &power{wiring: w, bridge: newBridge(w, motorDeadTime), level: 100}
}

func (w *wiring) reportChanges(report func(devices.Observation)) {
	for {
		select {
		case <-w.ctx.Done():
			return
		case <-w.changed:
		}
		obs, err := w.read(w.ctx)
		if err != nil {
			obs = devices.Observation{Evidence: devices.Assumed} // the gateway asks, and gets the error
		}
		if w.ctx.Err() == nil {
			report(obs)
		}
	}
}

var errClosed = errors.New("the pins are not claimed")

func (d *Driver) wiring() *wiring {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.live
}

// take waits for the turn. The caller gives it back.
func (w *wiring) take(ctx context.Context) error {
	select {
	case w.turn <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	case <-w.ctx.Done():
		return errClosed
	}
	err := ctx.Err()
	if w.ctx.Err() != nil {
		err = errClosed
	}
	if err != nil {
		<-w.turn
	}
	return err
}

// Write implements devices.Driver.
func (d *Driver) Write(ctx context.Context, cmd devices.Command) error {
	w := d.wiring()
	if w == nil {
		return talk.NotSent(errClosed)
	}
	if len(cmd.Set) == 0 && cmd.Action == "" {
		return nil // a pin has no timer to set
	}
	if err := w.take(ctx); err != nil {
		return talk.NotSent(err)
	}
	defer func() { <-w.turn }()
	return w.mechanism.write(ctx, cmd)
}

// Read implements devices.Driver.
func (d *Driver) Read(ctx context.Context) (devices.Observation, error) {
	w := d.wiring()
	if w == nil {
		return devices.Observation{}, errClosed
	}
	return w.read(ctx)
}

func (w *wiring) read(ctx context.Context) (devices.Observation, error) {
	if w.device.Traits.OneWay || w.device.Kind == devices.Button {
		return devices.Observation{}, devices.ErrNoRead
	}
	// Waiting for a bouncing switch comes before taking the turn, so that it never holds up a stop.
	for _, in := range w.inputs {
		if err := in.settle(ctx); err != nil {
			return devices.Observation{}, err
		}
	}
	if len(w.outputs) > 0 {
		if err := w.take(ctx); err != nil {
			return devices.Observation{}, err
		}
		defer func() { <-w.turn }()
	}
	obs, err := w.mechanism.read(ctx)
	if err != nil {
		return devices.Observation{}, err
	}
	obs.Time = time.Now()
	return obs, nil
}

// Close implements devices.Driver. It ends a pulse or a travel, since nobody would be left to end it.
func (d *Driver) Close() error {
	d.mu.Lock()
	w := d.live
	d.live = nil
	d.mu.Unlock()
	if w == nil {
		return nil
	}
	w.cancel()
	w.turn <- struct{}{}
	w.running.Wait()
	return w.release()
}

func (w *wiring) release() error {
	var errs []error
	for _, pin := range slices.Backward(w.claimed) {
		errs = append(errs, pin.Close())
	}
	return errors.Join(errs...)
}

func signal(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}
