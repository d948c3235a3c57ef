package shelly

import (
	"cmp"
	"context"
	"math"
	"time"

	"readback/devices"
	"readback/drivers/internal/talk"
	"readback/internal/clock"
)

// Write implements devices.Driver.
func (d *gen2) Write(ctx context.Context, cmd devices.Command) error {
	switch {
	case d.device.OneShot():
		return d.pulses(ctx, max(cmd.Portions, 1))
	case d.device.Kind == devices.Cover:
		return d.move(ctx, cmd)
	case d.device.Kind == devices.Thermostat:
		return d.setThermostat(ctx, cmd.Set)
	case len(cmd.Set) == 0:
		return d.rearm(ctx, cmd.Timer)
	}
	return d.send(ctx, method(d.cfg.Component, "Set"), d.setParams(cmd))
}

func (d *gen2) setParams(cmd devices.Command) params {
	on := cmd.Set[d.device.Properties[0].Name].Bool()
	if d.cfg.Component == "cb" {
		return params{ID: d.cfg.Channel, Output: &on}
	}
	p := params{
		ID: d.cfg.Channel, On: new(on != d.cfg.Invert),
		Brightness: math.Round(cmd.Set[d.device.Kind.Level()].Number()), Kelvin: math.Round(cmd.Set[devices.ColorTemp].Number()),
	}
	if rgb, ok := devices.ParseColor(cmd.Set[devices.Color].String()); ok {
		p.RGB = []int{int(rgb[0]), int(rgb[1]), int(rgb[2])}
	}
	if d.cfg.Component == "rgbcct" && p.RGB != nil {
		p.Mode = "rgb"
	} else if d.cfg.Component == "rgbcct" && p.Kelvin != 0 {
		p.Mode = "cct"
	}
	// toggle_after flips the output, so with "off" it would switch on later.
	if on && cmd.Timer > 0 && d.device.Traits.Timer {
		p.ToggleAfter = math.Ceil(cmd.Timer.Seconds()*10) / 10
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.timer, d.timerEnds = p.ToggleAfter, time.Now().Add(max(cmd.Timer, 0))
	return p
}

func (d *gen2) move(ctx context.Context, cmd devices.Command) error {
	verb, p := "Stop", params{ID: d.cfg.Channel}
	position, tilt := cmd.Set[devices.Position], cmd.Set[devices.Tilt]
	switch at := math.Round(position.Number()); {
	case cmd.Action == devices.Stop:
	case !tilt.IsZero():
		verb, p.Slats = "GoToPosition", new(math.Round(tilt.Number()))
		if !position.IsZero() {
			p.Position = &at
		}
	case position.IsZero():
		return nil // there is no timer to set
	case at == 0: // the ends need no calibration
		verb = "Close"
	case at == 100:
		verb = "Open"
	default:
		verb, p.Position = "GoToPosition", &at
	}
	return d.send(ctx, "Cover."+verb, p)
}

// undoWait is how long the reply to a repeated "on" is watched.
const undoWait = 10 * time.Second

// rearm sets or clears the timer of a running device. That takes another "on", so it goes only
// to a device that has just said it is on, and is undone if the device went off in between.
func (d *gen2) rearm(ctx context.Context, after time.Duration) error {
	began := time.Now()
	d.mu.Lock()
	oldEnd, timed := d.timerEnds, d.timer > 0
	d.mu.Unlock()
	counting := began.Before(oldEnd)
	if !d.device.Traits.Timer || (after <= 0 && !counting) {
		return nil
	}
	obs, err := d.Read(ctx)
	left := after - time.Since(began)
	if on, _ := d.device.Running(obs.State); !on || (after > 0 && left <= 0) || (timed && talk.TooLateToRearm(oldEnd, time.Since(began))) {
		return talk.NotSent(err)
	}
	set := method(d.cfg.Component, "Set")
	payload, replies, end := d.begin(set, d.setParams(devices.Command{Set: devices.State{d.device.Kind.Power(): devices.Bool(true)}, Timer: left}))
	defer end()
	if err := d.bus.Publish(ctx, d.cfg.Topic+"/rpc", payload); err != nil {
		return err
	}
	select {
	case r := <-replies:
		if wasOn, told := talk.Field[bool](r.Result, "was_on"); told && !wasOn {
			return d.send(context.WithoutCancel(ctx), set, d.setParams(devices.Command{Set: d.device.Off()}))
		}
	case <-time.After(undoWait):
	case <-ctx.Done():
	}
	return nil
}

// pulses has the device end each pulse by itself, since "on" and its timer are one command.
func (d *gen2) pulses(ctx context.Context, count int) error {
	length := cmp.Or(d.cfg.Pulse.Std(), 500*time.Millisecond)
	for i := range count {
		if i > 0 {
			_ = clock.Sleep(ctx, cmp.Or(d.cfg.Travel.Std(), time.Second))
		}
		if err := d.send(ctx, "Switch.Set", params{ID: d.cfg.Channel, On: new(!d.cfg.Invert), ToggleAfter: length.Seconds()}); err != nil {
			return talk.Partly(i > 0, err)
		}
		d.door.Pulsed()
		_ = clock.Sleep(ctx, length)
	}
	return nil
}
