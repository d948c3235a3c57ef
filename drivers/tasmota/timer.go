package tasmota

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"readback/devices"
	"readback/drivers/internal/talk"
	"readback/internal/clock"
)

const (
	longestTimer = 18 * time.Hour
	ackWait      = 2 * time.Second
	// A start asks ownersAsks times for the owner's PulseTime, and waits ownersWait for each answer.
	ownersAsks = 2
	ownersWait = 120 * time.Millisecond
	// releaseWait is how long a pulse waits to hear that its relay is open.
	releaseWait = 300 * time.Millisecond
)

// encodePulseTime rounds up: 1 to 111 are tenths of a second, and from 112 it is seconds plus 100.
func encodePulseTime(d time.Duration) int {
	switch {
	case d <= 0 || d > longestTimer:
		return 0
	case d <= 11100*time.Millisecond:
		return int((d + 100*time.Millisecond - 1) / (100 * time.Millisecond))
	}
	return 100 + int((d+time.Second-1)/time.Second)
}

// setPulseTime also restarts the timer of a relay that is on, and switches nothing on.
func (d *Driver) setPulseTime(ctx context.Context, timer time.Duration) (acked <-chan struct{}, err error) {
	if err := d.askOwners(ctx); err != nil {
		return nil, err
	}
	value, ack := encodePulseTime(timer), make(chan struct{})
	d.loan.borrow(ctx, value)
	d.loan.sending.Lock()
	defer d.loan.sending.Unlock()
	d.mu.Lock()
	d.pulseTime, d.pulseAck = value, ack
	d.mu.Unlock()
	return ack, d.command(ctx, "PulseTime"+d.relay, strconv.Itoa(value))
}

// askOwners has the device tell its PulseTime before that is replaced. A late answer counts as well.
func (d *Driver) askOwners(ctx context.Context) error {
	for try := 0; try < ownersAsks && !d.loan.isOut(); try++ {
		if err := d.command(ctx, "PulseTime"+d.relay, ""); err != nil {
			return err
		}
		select {
		case <-d.loan.told:
			return nil
		case <-time.After(ownersWait):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// giveBack puts the owner's PulseTime back, unless the gateway has sent a timer or a start since the mark.
func (d *Driver) giveBack(ctx context.Context, mark int) error {
	d.loan.sending.Lock()
	defer d.loan.sending.Unlock()
	owners, due := d.loan.beginReturn(mark)
	if !due {
		return nil
	}
	d.mu.Lock()
	d.pulseTime, d.pulseAck = 0, nil
	d.mu.Unlock()
	return d.command(ctx, "PulseTime"+d.relay, strconv.Itoa(owners))
}

func (d *Driver) notePulseTime(fields talk.Object) {
	key := "PulseTime" + d.relay
	set, ok := fields.Between(key+".Set", 0, 65535)
	if old, isText := talk.Field[string](fields, key); isText { // older firmware says "700 (Active 0)"
		digits, _, _ := strings.Cut(old, " ")
		n, err := strconv.ParseUint(digits, 10, 16)
		set, ok = float64(n), err == nil
	}
	if !ok {
		return
	}
	d.loan.hear(int(set))
	switch {
	case int(set) == d.pulseTime && d.pulseAck != nil:
		close(d.pulseAck)
		d.pulseAck = nil
	case int(set) != d.pulseTime && d.pulseAck == nil:
		d.pulseAck = make(chan struct{}) // somebody else has changed it
	}
}

func (d *Driver) timerArmed() bool { return d.pulseTime > 0 && d.pulseAck == nil }

// pulses closes the relay only once the device has agreed to open it again by itself.
func (d *Driver) pulses(ctx context.Context, count int) error {
	length := cmp.Or(d.cfg.Pulse.Std(), 500*time.Millisecond)
	if err := d.confirmPulseTime(ctx, length); err != nil {
		return err
	}
	for i := range count {
		if i > 0 {
			_ = clock.Sleep(ctx, cmp.Or(d.cfg.Travel.Std(), time.Second))
		}
		if err := d.command(ctx, "Power"+d.relay, "1"); err != nil {
			return talk.Partly(i > 0, err)
		}
		d.door.Pulsed()
		_ = clock.Sleep(ctx, length)
		select {
		case <-d.released: // that was an earlier pulse's
		default:
		}
		_ = d.command(context.WithoutCancel(ctx), "Power"+d.relay, "0") // PulseTime has ended it already
	}
	d.giveBackAfterPulse(ctx)
	return nil
}

// giveBackAfterPulse leaves the pulse's length on a relay that had no PulseTime, where it is the limit.
func (d *Driver) giveBackAfterPulse(ctx context.Context) {
	if d.loan.owners() == 0 {
		return
	}
	select {
	case <-d.released:
		_ = d.giveBack(ctx, d.loan.mark()) // the next pulse tries again
	case <-time.After(releaseWait):
	case <-ctx.Done():
	}
}

func (d *Driver) confirmPulseTime(ctx context.Context, length time.Duration) error {
	for range 2 {
		acked, err := d.setPulseTime(ctx, length)
		if err != nil {
			break
		}
		select {
		case <-acked:
			return nil
		case <-time.After(ackWait):
		case <-ctx.Done():
		}
	}
	return fmt.Errorf("%w: the device did not confirm that it would end the pulse", devices.ErrNotSent)
}
