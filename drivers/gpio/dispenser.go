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

// portionGap is the rest between two portions that are not counted.
const portionGap = 500 * time.Millisecond

func describeDispenser(c *Config, d *devices.Device) error {
	d.Traits.Timeout, d.Traits.EndsDoses = 30*time.Second, true
	switch {
	case c.CounterPin != "" && c.Pulse != 0:
		return errors.New("with counter_pin the motor runs until the portion is counted; bound that with travel, not pulse")
	case c.CounterPin == "" && (c.Pulse == 0 || c.Travel != 0):
		return errors.New("a dispenser needs counter_pin, or else pulse for how long one portion runs")
	case c.CounterPin == "":
		d.Properties = nil
	}
	return nil
}

// dispenser runs its motor until a switch has counted the portions, or else for a time for each.
type dispenser struct{ *wiring }

func (d *dispenser) write(ctx context.Context, cmd devices.Command) error {
	if cmd.Action == devices.Stop {
		d.halt()
		return d.idle()
	}
	if d.busy() {
		return talk.NotSent(errors.New("the last dose has not ended"))
	}
	motor, dose := d.outputs[d.cfg.Pin], d.timePortions
	if counter := d.inputs[d.cfg.CounterPin]; counter != nil {
		err := counter.settle(ctx)
		_, before, readErr := counter.sample()
		if err = errors.Join(err, readErr); err != nil {
			return talk.NotSent(err)
		}
		dose = func(ctx context.Context, portions int) { d.countPortions(ctx, counter, before, portions) }
	}
	if err := motor.confirm(true); err != nil {
		return errors.Join(err, motor.insistOff())
	}
	d.begin(func(ctx context.Context) { dose(ctx, cmd.Portions) }, motor)
	return nil
}

// countPortions gives up at the first portion that is late, so a jam or a dead switch cannot empty the hopper.
func (d *dispenser) countPortions(ctx context.Context, counter *input, before, portions int) {
	for n := 1; n <= portions; n++ {
		counted := func() (bool, error) {
			_, count, err := counter.sample()
			return count >= before+n, err
		}
		if !d.await(ctx, cmp.Or(d.cfg.Travel.Std(), 5*time.Second), counted) {
			return
		}
	}
}

func (d *dispenser) timePortions(ctx context.Context, portions int) {
	motor := d.outputs[d.cfg.Pin]
	for n := 1; clock.Sleep(ctx, d.cfg.Pulse.Std()) == nil && n < portions; n++ {
		if motor.insistOff() != nil || clock.Sleep(ctx, portionGap) != nil || motor.confirm(true) != nil {
			return
		}
	}
}

func (d *dispenser) read(context.Context) (devices.Observation, error) {
	obs := devices.Observation{Evidence: devices.Reported, Moving: d.busy()}
	if counter := d.inputs[d.cfg.CounterPin]; counter != nil {
		_, count, err := counter.sample()
		if err != nil {
			return obs, err
		}
		obs.State, obs.Evidence = devices.State{devices.Dispensed: devices.Number(float64(count))}, devices.Witnessed
	}
	return obs, d.idle()
}
