package gpio

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"readback/internal/clock"
)

const (
	motorDeadTime = 100 * time.Millisecond
	// travelDeadTime is what the makers of mains-powered blind motors ask for.
	travelDeadTime = 500 * time.Millisecond
)

// bridge is two outputs that must never be active together.
type bridge struct {
	forward, reverse *output
	deadTime         time.Duration

	mu sync.Mutex
	// last is the side that was driven last, and offSince when it was released.
	// After a start either side may have been, so last is nil.
	last     *output
	offSince time.Time
}

// newBridge returns nil for a device without one.
func newBridge(w *wiring, deadTime time.Duration) *bridge {
	if w.cfg.ForwardPin == "" {
		return nil
	}
	return &bridge{
		forward: w.outputs[w.cfg.ForwardPin], reverse: w.outputs[w.cfg.ReversePin],
		deadTime: cmp.Or(w.cfg.DeadTime.Std(), deadTime), offSince: time.Now(),
	}
}

// drive activates one side, once the other has read as inactive for the dead time.
func (b *bridge) drive(ctx context.Context, forward bool) error {
	side, other := b.forward, b.reverse
	if !forward {
		side, other = other, side
	}
	if err := b.release(other); err != nil {
		return err
	}
	b.mu.Lock()
	wait := b.deadTime - time.Since(b.offSince)
	if b.last == side {
		wait = 0
	}
	b.mu.Unlock()
	if clock.Sleep(ctx, wait) != nil {
		return ctx.Err()
	}
	b.mu.Lock()
	b.last = side
	b.mu.Unlock()
	if err := side.confirm(true); err != nil {
		return errors.Join(err, b.release(side))
	}
	return nil
}

func (b *bridge) release(side *output) error {
	was, err := side.active()
	defer func() {
		if was || err != nil {
			b.mu.Lock()
			defer b.mu.Unlock()
			b.offSince = time.Now()
		}
	}()
	return side.insistOff()
}

func (b *bridge) stop() error { return errors.Join(b.release(b.forward), b.release(b.reverse)) }

func (b *bridge) read() (forward, reverse bool, err error) {
	if forward, err = b.forward.active(); err == nil {
		reverse, err = b.reverse.active()
	}
	if forward && reverse {
		err = fmt.Errorf("%s and %s are both active; check the wiring and active_low", b.forward.use.Pin, b.reverse.use.Pin)
	}
	return forward, reverse, err
}

// end is the switch that a bridge runs into, or nil.
func (w *wiring) end(forward bool) *input {
	if forward {
		return w.inputs[w.cfg.OpenPin]
	}
	return w.inputs[w.cfg.ClosedPin]
}
