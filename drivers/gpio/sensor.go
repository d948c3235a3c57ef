package gpio

import (
	"cmp"
	"context"
	"errors"
	"math"
	"time"

	"readback/devices"
	"readback/drivers/internal/talk"
	"readback/internal/clock"
)

var errReadOnly = errors.New("an input takes no command")

func describeContact(_ *Config, d *devices.Device) error {
	if d.Properties[0].Unit != "" || d.Has(devices.Total) {
		return errors.New("a pin reads only true or false; a flow meter needs pulses_per_litre")
	}
	d.Properties[0].Type = devices.TypeBool
	return nil
}

// contact is a sensor that is true while its pin is active.
type contact struct{ *wiring }

func (contact) write(context.Context, devices.Command) error { return talk.NotSent(errReadOnly) }

func (c contact) read(context.Context) (devices.Observation, error) {
	active, err := c.inputs[c.cfg.Pin].active()
	return devices.Observation{State: devices.State{devices.Measured: devices.Bool(active)}, Evidence: devices.Reported}, err
}

func describeMeter(c *Config, d *devices.Device) error {
	if d.Class != "flow" || d.Properties[0].Unit != "L/min" {
		return errors.New("pulses_per_litre goes with class: flow, which is in L/min")
	}
	d.Traits.ReadTimeout, d.Traits.CountsAnew = c.window()+2*time.Second, true
	return d.Add(devices.Total)
}

// window is by default long enough for two pulses at one litre a minute.
func (c *Config) window() time.Duration {
	return cmp.Or(c.Window.Std(), min(max(time.Duration(2*float64(time.Minute)/c.PulsesPerLitre), 500*time.Millisecond), time.Minute))
}

// meter counts a flow meter's pulses. It works out the rate only when asked, from pulses that come after the asking.
type meter struct{ *wiring }

func (meter) write(context.Context, devices.Command) error { return talk.NotSent(errReadOnly) }

func (m meter) read(ctx context.Context) (devices.Observation, error) {
	before, err := m.counter.Count()
	if err != nil {
		return devices.Observation{}, err
	}
	began := time.Now()
	if clock.Sleep(ctx, m.cfg.window()) != nil {
		return devices.Observation{}, ctx.Err()
	}
	after, err := m.counter.Count()
	rate := float64(after-before) / m.cfg.PulsesPerLitre / time.Since(began).Minutes()
	return devices.Observation{Evidence: devices.Reported, State: devices.State{
		devices.Measured: devices.Number(math.Round(rate*100) / 100),
		devices.Total:    devices.Number(math.Round(float64(after)/m.cfg.PulsesPerLitre*1000) / 1000),
	}}, err
}
