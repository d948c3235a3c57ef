package gpio

import (
	"cmp"
	"context"
	"errors"
	"time"

	"readback/devices"
)

func describeLatch(c *Config, d *devices.Device) error {
	if d.Has(devices.Position) {
		return errors.New("a latching valve is open or shut, and has no position")
	}
	return within("the pulse of a latching valve", c.Pulse, 10*time.Millisecond, time.Second)
}

// latch is a valve that stays where its last pulse put it.
type latch struct {
	*wiring
	bridge *bridge
	// open is what the last pulse that was read back on the line asked for. It is no value before the first.
	open devices.Value
}

func (l *latch) write(ctx context.Context, cmd devices.Command) error {
	open := cmd.Set[devices.Open]
	l.open = devices.Value{}
	if err := l.bridge.drive(ctx, open.Bool()); err != nil {
		return err
	}
	// Half a pulse would leave the valve anywhere, so nothing cuts this one short.
	time.Sleep(cmp.Or(l.cfg.Pulse.Std(), 50*time.Millisecond))
	l.open = open
	return l.bridge.stop()
}

func (l *latch) read(context.Context) (devices.Observation, error) {
	obs := devices.Observation{State: devices.State{}, Evidence: devices.Reported}
	if !l.open.IsZero() {
		obs.State[devices.Open] = l.open
	}
	return obs, l.idle()
}
