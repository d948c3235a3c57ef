package gpio

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"readback/devices"
	"readback/drivers/internal/talk"
)

func describePower(c *Config, d *devices.Device) error {
	bridged, level := c.ForwardPin != "" || c.ReversePin != "", d.Kind.Level()
	switch {
	case c.Pin == "" && c.PWMPin == "" && !bridged:
		return errors.New("it needs a pin, like pin: GPIO17")
	case bridged && (d.Kind != devices.Motor || c.ForwardPin == "" || c.ReversePin == "" || c.Pin != ""):
		return errors.New("forward_pin and reverse_pin go together, in place of pin, on a motor, valve or cover")
	case !bridged && (c.OpenPin != "" || c.ClosedPin != "" || c.DeadTime != 0):
		return errors.New("end switches and dead_time go with forward_pin and reverse_pin; to check a relay by a switch, make the switch a sensor and name it under verify.witness")
	case c.OpenPin == "" && c.ClosedPin == "" && (c.SwitchesActiveHigh || c.Pull != "" || c.Debounce != 0):
		return errors.New("switches_active_high, pull and debounce go with an input")
	case c.PWMPin == "" && (c.Frequency != 0 || c.PWMInverted):
		return errors.New("frequency and pwm_inverted go with pwm_pin")
	case c.PWMPin != "" && (level == "" || d.Kind == devices.Valve):
		return errors.New("pwm_pin sets the brightness of a light or the speed of a fan or motor")
	case c.ActiveLow && c.Pin == "" && !bridged:
		return errors.New("active_low does not apply to pwm_pin; use pwm_inverted")
	case c.Invert && (bridged || c.PWMPin != ""):
		return errors.New("invert goes only with a plain relay")
	}
	for _, spec := range d.Properties[1:] {
		if (spec.Name != level || c.PWMPin == "") && (spec.Name != devices.Direction || !bridged) {
			return fmt.Errorf("these pins cannot set %s; brightness and speed need pwm_pin, and direction and position need forward_pin and reverse_pin", spec.Name)
		}
	}
	d.Traits.Poll = time.Second // an output raises no edge when another program drives it
	var errs []error
	if c.PWMPin != "" {
		errs = append(errs, d.Add(level))
	}
	if bridged {
		errs = append(errs, d.Add(devices.Direction))
	}
	return errors.Join(errs...)
}

// power is a device that is on while its outputs are active: a relay, a PWM channel or a bridge,
// or a PWM channel with one of the others.
type power struct {
	*wiring
	bridge *bridge
	// level and reversed are what a plain "on" returns to.
	level    float64
	reversed bool
}

func (p *power) property() devices.Property { return p.device.Properties[0].Name }

func (p *power) write(ctx context.Context, cmd devices.Command) error {
	if !cmd.Set[p.property()].Bool() {
		return p.switchOff()
	}
	level, reversed := p.level, p.reversed
	if value := cmd.Set[p.device.Kind.Level()]; !value.IsZero() {
		level = value.Number()
	}
	if value := cmd.Set[devices.Direction]; !value.IsZero() {
		reversed = value.String() == devices.Reverse
	}
	if atEnd, err := p.end(!reversed).active(); err != nil {
		return talk.NotSent(err)
	} else if atEnd {
		return talk.NotSent(errors.New("it stands at the end switch for that direction"))
	}
	if reversed != p.reversed {
		p.halt()
	}
	p.level, p.reversed = level, reversed
	if pwm := p.outputs[p.cfg.PWMPin]; pwm != nil {
		if err := pwm.setPercent(level); err != nil {
			return err
		}
	}
	if relay := p.outputs[p.cfg.Pin]; relay != nil {
		return relay.set(!p.cfg.Invert)
	}
	if p.bridge == nil || p.busy() {
		return nil
	}
	if err := p.bridge.drive(ctx, !reversed); err != nil || len(p.inputs) == 0 {
		return err
	}
	p.begin(func(ctx context.Context) {
		p.await(ctx, math.MaxInt64, p.end(!reversed).active) // max_on bounds it
		_ = p.bridge.stop()                                  // a read tells of a side that stayed active
	})
	return nil
}

// switchOff tries every output, whatever the others do.
func (p *power) switchOff() error {
	p.halt()
	var errs []error
	if relay := p.outputs[p.cfg.Pin]; relay != nil {
		errs = append(errs, relay.set(p.cfg.Invert))
	}
	if p.bridge != nil {
		errs = append(errs, p.bridge.stop())
	}
	if pwm := p.outputs[p.cfg.PWMPin]; pwm != nil {
		errs = append(errs, pwm.setPercent(0))
	}
	return errors.Join(errs...)
}

func (p *power) read(context.Context) (devices.Observation, error) {
	on, state := true, devices.State{}
	if relay := p.outputs[p.cfg.Pin]; relay != nil {
		energised, err := relay.active()
		if err != nil {
			return devices.Observation{}, err
		}
		on = energised != p.cfg.Invert
	}
	if p.bridge != nil {
		forward, reverse, err := p.bridge.read()
		if err != nil {
			return devices.Observation{}, err
		}
		if on = forward || reverse; on {
			p.reversed, state[devices.Direction] = reverse, devices.Text(devices.Forward)
		}
		if reverse {
			state[devices.Direction] = devices.Text(devices.Reverse)
		}
	}
	if pwm := p.outputs[p.cfg.PWMPin]; pwm != nil {
		percent, err := pwm.percent()
		if err != nil {
			return devices.Observation{}, err
		}
		if on = on && percent > 0; on {
			p.level = max(math.Round(percent), 1)
			state[p.device.Kind.Level()] = devices.Number(p.level)
		}
	}
	state[p.property()] = devices.Bool(on)
	return devices.Observation{State: state, Evidence: devices.Reported}, nil
}
