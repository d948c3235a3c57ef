package gpio

import (
	"cmp"
	"context"
	"errors"
	"time"

	"readback/devices"
	"readback/drivers/internal/talk"
	"readback/internal/clock"
)

const (
	// between stands for any position that is at neither end switch, where nothing tells more.
	between = 50
	// startDelay is how long an opener may take to move the door off its switch.
	startDelay = 2 * time.Second
)

var errOpenPinAlone = errors.New("open_pin goes with closed_pin")

func describeDoor(c *Config, d *devices.Device) error {
	if c.OpenPin != "" && c.ClosedPin == "" {
		return errOpenPinAlone
	}
	d.Traits.Pulsed, d.Traits.OneWay = true, c.ClosedPin == ""
	d.Traits.Timeout = c.doorTravel() + 2*startDelay
	return nil
}

func (c *Config) doorTravel() time.Duration { return cmp.Or(c.Travel.Std(), 20*time.Second) }

// door is an opener with one button.
type door struct {
	*wiring
	// at is the end at which the door was last seen, or between. It is no value before the first read.
	at devices.Value
	// pressedAt is the last pulse that has yet to show, and leftAt is when a travel began.
	pressedAt, leftAt time.Time
}

func (d *door) write(context.Context, devices.Command) error {
	if d.busy() {
		return talk.NotSent(errors.New("the last pulse has not ended"))
	}
	button := d.outputs[d.cfg.PulsePin]
	err := button.confirm(true)
	d.pressedAt, d.leftAt = time.Now(), time.Now()
	// Also after an error, since the line may be active all the same.
	d.begin(func(ctx context.Context) { _ = clock.Sleep(ctx, cmp.Or(d.cfg.Pulse.Std(), 500*time.Millisecond)) }, button)
	return err
}

func (d *door) read(context.Context) (devices.Observation, error) {
	closed, open, err := d.ends()
	if err = errors.Join(err, d.idle()); err != nil {
		return devices.Observation{}, err
	}
	obs, at := devices.Observation{Evidence: devices.Witnessed}, devices.Number(between)
	if closed {
		at = devices.Number(0)
	} else if open {
		at = devices.Number(100)
	}
	if at != d.at && !d.at.IsZero() {
		d.pressedAt, d.leftAt = time.Time{}, time.Now()
	}
	d.at = at
	obs.Moving = d.busy() || time.Since(d.pressedAt) < startDelay
	if !closed && !open {
		obs.Evidence, obs.Moving = devices.Reported, time.Since(d.leftAt) < d.cfg.doorTravel()
		if d.cfg.OpenPin == "" && !obs.Moving {
			at = devices.Number(100) // one switch tells only shut from not shut
		}
	}
	obs.State = devices.State{devices.Position: at}
	return obs, nil
}
