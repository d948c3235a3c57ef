package tasmota

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strconv"
	"time"

	"readback/devices"
	"readback/drivers/internal/talk"
)

type command struct{ name, payload string }

// Write implements devices.Driver.
func (d *Driver) Write(ctx context.Context, cmd devices.Command) error {
	if d.device.OneShot() {
		return d.pulses(ctx, max(cmd.Portions, 1))
	}
	if cmd.Timer == devices.NoTimer { // without a timer of the gateway's, the owner's applies
		if err := d.giveBack(ctx, d.loan.mark()); err != nil {
			return talk.NotSent(err)
		}
	}
	if starts, _ := d.device.Running(cmd.Set); starts {
		d.loan.beginStart()
		defer d.loan.endStart()
	}
	// The timer goes first, so that the relay is never on without it.
	if cmd.Timer > 0 {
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
		d.mu.Lock()
		d.commandedAt = time.Now()
		d.mu.Unlock()
		if err := d.command(ctx, c.name, c.payload); err != nil {
			return talk.Partly(i > 0, err)
		}
	}
	return nil
}

func whole(n float64) string { return strconv.Itoa(int(math.Round(n))) }

func (d *Driver) commands(cmd devices.Command) []command {
	set := cmd.Set
	switch {
	case cmd.Action == devices.Stop:
		return []command{{"ShutterStop" + d.shutter(), ""}}
	case len(set) == 0:
		return nil
	case d.device.Kind == devices.Cover:
		return d.shutterCommands(set)
	case d.cfg.IFan:
		return []command{{"FanSpeed", whole(d.fanSpeed(set))}}
	}
	// Each of these may switch a lamp on, so its level goes first.
	var list []command
	if level := set[d.device.Kind.Level()].Number(); level > 0 {
		list = append(list, command{d.dimmerKey(), whole(level)})
	}
	if rgb, ok := devices.ParseColor(set[devices.Color].String()); ok {
		list = append(list, d.colorCommand(rgb.Full()))
	}
	if kelvin := set[devices.ColorTemp]; !kelvin.IsZero() {
		list = append(list, command{"CT", whole(1e6 / kelvin.Number())})
	}
	// Digits work whatever StateText says, and SetOption20 may keep a level from switching on.
	if on := set[d.device.Properties[0].Name]; !on.IsZero() {
		list = append(list, command{"Power" + d.relay, whole(devices.Bool(on.Bool() != d.cfg.Invert).Number())})
	}
	return list
}

func (d *Driver) shutter() string { return strconv.Itoa(cmp.Or(d.cfg.Shutter, 1)) }

// colorCommand keeps the lamp's level, which plain Color would take from the colour.
func (d *Driver) colorCommand(rgb devices.RGB) command {
	payload := fmt.Sprintf("%d,%d,%d", rgb[0], rgb[1], rgb[2])
	if d.cfg.Light == lightRGB {
		payload += "=" // leaves the white channels as they are
	}
	return command{"Color2", payload}
}

// fanSpeed is an iFan's step. It has no plain "on", so that takes the last one seen, or the lowest.
func (d *Driver) fanSpeed(set devices.State) float64 {
	if !set[devices.On].Bool() {
		return 0
	}
	if spec, has := d.device.Spec(devices.Speed); has && !set[devices.Speed].IsZero() {
		return spec.Steps(set[devices.Speed].Number())
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	return max(d.lastFanSpeed, 1)
}
