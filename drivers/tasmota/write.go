package tasmota

import (
	"cmp"
	"context"
	"fmt"
	"math"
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
)

type command struct{ name, payload string }

// Write implements devices.Driver.
func (d *Driver) Write(ctx context.Context, cmd devices.Command) error {
	if d.device.OneShot() {
		return d.pulses(ctx, max(cmd.Portions, 1))
	}
	// The timer goes first, so that the relay is never on without it.
	if cmd.Timer != 0 {
		if _, err := d.setPulseTime(ctx, cmd.Timer); err != nil {
			return talk.NotSent(err)
		}
	}
	commands := d.commands(cmd)
	for i, c := range commands {
		if i > 0 && i == len(commands)-1 && talk.NeedsReadying(d.device, cmd.Set) {
			if err := talk.CheckReady(ctx, d.device, d, cmd.Set); err != nil {
				return talk.Partly(true, err)
			}
		}
		if err := d.command(ctx, c.name, c.payload); err != nil {
			return talk.Partly(i > 0, err)
		}
	}
	return nil
}

func whole(n float64) string { return strconv.Itoa(int(math.Round(n))) }

func (d *Driver) commands(cmd devices.Command) []command {
	set := cmd.Set
	if d.device.Kind == devices.Cover {
		shutter := strconv.Itoa(cmp.Or(d.cfg.Shutter, 1))
		if cmd.Action == devices.Stop {
			return []command{{"ShutterStop" + shutter, ""}}
		}
		return []command{{"ShutterPosition" + shutter, whole(d.shutterScale(set[devices.Position].Number()))}}
	}
	var list []command
	level := set[d.device.Kind.Level()]
	if rgb, ok := devices.ParseColor(set[devices.Color].String()); ok {
		list = append(list, command{"Color", strings.ToUpper(rgb.Full().String())})
		d.mu.Lock()
		level = cmp.Or(level, d.dimmer) // Color has just set the dimmer to 100
		d.mu.Unlock()
	}
	if kelvin := set[devices.ColorTemp]; !kelvin.IsZero() {
		list = append(list, command{"CT", whole(1e6 / kelvin.Number())})
	}
	if level.Number() > 0 {
		list = append(list, command{"Dimmer", whole(level.Number())})
	}
	// Digits work whatever StateText says, and SetOption20 may keep a level from switching on.
	if on := set[d.device.Properties[0].Name]; !on.IsZero() {
		list = append(list, command{"Power" + d.relay, whole(devices.Bool(on.Bool() != d.cfg.Invert).Number())})
	}
	return list
}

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
	value, ack := encodePulseTime(timer), make(chan struct{})
	d.mu.Lock()
	d.pulseTime, d.pulseAck = value, ack
	d.mu.Unlock()
	return ack, d.command(ctx, "PulseTime"+d.relay, strconv.Itoa(value))
}

func (d *Driver) notePulseTime(fields talk.Object) {
	key := "PulseTime" + d.relay
	set, ok := fields.Number(key + ".Set")
	if old, isText := talk.Field[string](fields, key); isText { // older firmware says "700 (Active 0)"
		digits, _, _ := strings.Cut(old, " ")
		n, err := strconv.Atoi(digits)
		set, ok = float64(n), err == nil
	}
	switch {
	case ok && int(set) == d.pulseTime && d.pulseAck != nil:
		close(d.pulseAck)
		d.pulseAck = nil
	case ok && int(set) != d.pulseTime && d.pulseAck == nil:
		d.pulseAck = make(chan struct{}) // somebody else has changed it
	}
}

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
		_ = d.command(context.WithoutCancel(ctx), "Power"+d.relay, "0") // PulseTime has ended it already
	}
	return nil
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
