// Package virtual is a device in memory, for trying things out and for flags that routines share.
package virtual

import (
	"context"
	"fmt"
	"sync"
	"time"

	"readback/devices"
)

// Config is the driver's section of a device's config.
type Config struct {
	// State is where the device begins. The device has the properties listed.
	State devices.State `json:"state,omitempty"`
	// Keep has the gateway store the state, and give it back at the next start.
	Keep bool `json:"keep,omitempty"`
}

// Describe gives the device its properties and actions.
func (c Config) Describe(d *devices.Device) error {
	for _, name := range c.State.Properties() {
		if err := d.Add(name); err != nil {
			return err
		}
	}
	for i := range d.Properties {
		spec := &d.Properties[i]
		value, stated := c.State[spec.Name]
		if spec.Name == devices.Measured && stated {
			spec.Type = value.Type()
		}
		if spec.Name == devices.ColorTemp {
			spec.Min, spec.Max = 1000, 10000
		}
		if _, err := spec.Check(value); stated && err != nil {
			return fmt.Errorf("state: %w", err)
		}
	}
	if d.Kind == devices.Thermostat {
		if err := d.Add(devices.HVACMode); err != nil {
			return err
		}
	}
	if d.Kind == devices.Cover {
		d.Actions = append(d.Actions, devices.Stop)
	}
	d.Traits.ReportsMotion, d.Kept = true, c.Keep
	return nil
}

// Driver implements devices.Driver. Its memory is the device, so its word is evidence.
type Driver struct {
	device devices.Device
	mu     sync.Mutex
	state  devices.State
}

// New returns a device in its configured state.
func New(c Config, d devices.Device) *Driver {
	return &Driver{device: d, state: d.Resting().With(c.normalState(d))}
}

func (c Config) normalState(d devices.Device) devices.State {
	state := devices.State{}
	for name, value := range c.State {
		spec, _ := d.Spec(name)
		state[name], _ = spec.Check(value) // Describe has checked it
	}
	return state
}

// Start implements devices.Driver.
func (*Driver) Start(func(devices.Observation)) error { return nil }

// Write implements devices.Driver.
func (d *Driver) Write(ctx context.Context, cmd devices.Command) error {
	if err := ctx.Err(); err != nil {
		return fmt.Errorf("%w: %w", devices.ErrNotSent, err)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.state = d.device.After(d.state, cmd.Set)
	if cmd.Action == devices.Dispense {
		d.state[devices.Dispensed] = devices.Number(d.state[devices.Dispensed].Number() + float64(cmd.Portions))
	}
	return nil
}

// Read implements devices.Driver.
func (d *Driver) Read(ctx context.Context) (devices.Observation, error) {
	if d.device.Kind == devices.Button {
		return devices.Observation{}, devices.ErrNoRead
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	return devices.Observation{State: d.state, Evidence: devices.Reported, Time: time.Now()}, ctx.Err()
}

// Close implements devices.Driver.
func (*Driver) Close() error { return nil }
