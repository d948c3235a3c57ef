package zigbee2mqtt

import (
	"context"
	"maps"
	"math"
	"time"

	"readback/devices"
	"readback/drivers/internal/talk"
)

// Write implements devices.Driver.
func (d *Driver) Write(ctx context.Context, cmd devices.Command) error {
	if err := ctx.Err(); err != nil {
		return talk.NotSent(err)
	}
	if len(cmd.Set) == 0 && cmd.Action == "" {
		return d.rearm(ctx, cmd.Timer)
	}
	m := d.model()
	if d.device.Kind == devices.Thermostat {
		if err := d.checkSettings(m, cmd.Set); err != nil {
			return talk.NotSent(err)
		}
	}
	payload := d.encode(m, cmd)
	on, _ := d.device.Running(cmd.Set)
	timed := on && m.fitsTimer(cmd.Timer)

	d.mu.Lock()
	// A repeat goes to the device alone, which then acknowledges it hop by hop.
	repeat := maps.Equal(cmd.Set, d.sent) && time.Since(d.sentAt) < checkLasts
	d.sent, d.sentAt = cmd.Set, time.Now()
	if at, ok := payload.Number("position"); ok {
		d.sentAs, d.cover.arriving = devices.Number(at), true
	}
	d.cover.arriving = d.cover.arriving || payload["tilt"] != nil
	if !timed && (!on || cmd.Timer != 0) {
		d.timer.run = run{}
	}
	d.mu.Unlock()

	d.asker.Commanded()
	switch {
	case timed:
		return d.startTimed(ctx, m, payload, cmd.Timer)
	case len(cmd.Set) > 1 && d.device.Kind.Power() == "":
		return d.sendApart(ctx, payload, "position", "tilt", keyMode, m.setpoint)
	case !repeat && d.bridge.mayGroup(d):
		d.bridge.noteAsked(d.cfg.Topic)
		return d.bridge.sendTogether(ctx, d, payload.Bytes())
	}
	return d.publish(ctx, "set", payload.Bytes())
}

// sendApart sends a message for each key, in order. The bridge calls a converter once for a message, and one may serve
// several keys. Travel turns the slats, and a new mode may bring its own setpoint, so those two go first.
func (d *Driver) sendApart(ctx context.Context, payload talk.Object, keys ...string) error {
	begun := false
	for _, key := range keys {
		if payload[key] == nil {
			continue
		}
		if err := d.publish(ctx, "set", talk.Object{key: payload[key]}.Bytes()); err != nil {
			return talk.Partly(begun, err)
		}
		begun = true
	}
	return nil
}

func (d *Driver) encode(m model, cmd devices.Command) talk.Object {
	payload := talk.Object{}
	if cmd.Action == devices.Stop {
		talk.Put(payload, "state", "STOP")
	}
	for name, value := range cmd.Set {
		switch name {
		case devices.On, devices.Open:
			m.putPower(payload, value.Bool())
		case devices.Locked:
			talk.Put(payload, keyState, choose(value.Bool(), "LOCK", "UNLOCK"))
		case devices.Position, devices.Tilt:
			talk.Put(payload, string(name), math.Round(d.asBridgeCounts(value.Number())))
		case devices.Target:
			talk.Put(payload, m.setpoint, value)
		case devices.HVACMode:
			talk.Put(payload, keyMode, value)
		case devices.Brightness, devices.Speed:
			m.putLevel(payload, value.Number())
		case devices.ColorTemp:
			talk.Put(payload, "color_temp", math.Round(1e6/value.Number()))
		case devices.Color:
			rgb, _ := devices.ParseColor(value.String())
			x, y := toXY(rgb)
			talk.Put(payload, "color.x", x)
			talk.Put(payload, "color.y", y)
		}
	}
	if payload[keyFanMode] != nil {
		delete(payload, keyFanState) // the bridge takes only one of the two
	}
	return payload
}

func choose[T any](flag bool, yes, no T) T {
	if flag {
		return yes
	}
	return no
}

// warningLasts is how many seconds a siren sounds unless it is stopped. Its command must name some time.
const warningLasts = 300

func (m model) putPower(payload talk.Object, on bool) {
	if m.power != keyWarning {
		talk.Put(payload, m.power, choose(on, m.on, m.off))
		return
	}
	talk.Put(payload, "warning.mode", choose(on, "emergency", "stop"))
	talk.Put(payload, "warning.strobe", on)
	talk.Put(payload, "warning.duration", choose(on, warningLasts, 0))
}

func (m model) putLevel(payload talk.Object, percent float64) {
	switch {
	case len(m.modes) == 0:
		talk.Put(payload, m.level, math.Round(percent*fullLevel/100))
	case percent > 0:
		talk.Put(payload, m.level, m.modeFor(percent))
	}
}
