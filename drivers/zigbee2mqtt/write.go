package zigbee2mqtt

import (
	"context"
	"errors"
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
	payload := d.encode(cmd)
	on, _ := d.device.Running(cmd.Set)
	timed := on && d.device.Traits.Timer && fitsTimer(cmd.Timer)

	d.mu.Lock()
	// A repeat goes to the device alone, which then acknowledges it hop by hop.
	repeat := maps.Equal(cmd.Set, d.sent) && time.Since(d.sentAt) < checkLasts
	d.sent, d.sentAt = cmd.Set, time.Now()
	if timed {
		d.timer = timer{ends: time.Now().Add(cmd.Timer)}
		talk.Put(payload, "on_time", max(math.Ceil(cmd.Timer.Seconds()*10)/10, 1)) // some models round to seconds, and 0 is no limit
	} else if !on || cmd.Timer != 0 {
		d.timer = timer{}
	}
	d.mu.Unlock()

	d.asker.Commanded()
	if !timed && !repeat && d.bridge.mayGroup(d) {
		return d.bridge.sendTogether(ctx, d, payload.Bytes())
	}
	return d.publish(ctx, "set", payload.Bytes())
}

func (d *Driver) encode(cmd devices.Command) talk.Object {
	payload := talk.Object{}
	choose := func(value devices.Value, yes, no string) {
		if !value.Bool() {
			yes = no
		}
		talk.Put(payload, "state", yes)
	}
	if cmd.Action == devices.Stop {
		talk.Put(payload, "state", "STOP")
	}
	for name, value := range cmd.Set {
		switch name {
		case devices.On, devices.Open:
			choose(value, "ON", "OFF")
		case devices.Locked:
			choose(value, "LOCK", "UNLOCK")
		case devices.Position:
			talk.Put(payload, "position", math.Round(d.asBridgeCounts(value.Number())))
		case devices.Brightness, devices.Speed:
			talk.Put(payload, "brightness", math.Round(value.Number()*fullLevel/100))
		case devices.ColorTemp:
			talk.Put(payload, "color_temp", math.Round(1e6/value.Number()))
		case devices.Color:
			rgb, _ := devices.ParseColor(value.String())
			x, y := toXY(rgb)
			talk.Put(payload, "color.x", x)
			talk.Put(payload, "color.y", y)
		}
	}
	return payload
}

const (
	// longestTimer is 0xFFFE tenths of a second.
	longestTimer = 65534 * 100 * time.Millisecond
	// timerSlack allows for the time that the command and the answer travel.
	timerSlack = 3 * time.Second
)

func fitsTimer(d time.Duration) bool { return d > 0 && d <= longestTimer }

// timer is what the driver knows of the on_time that it last sent.
type timer struct {
	ends time.Time
	// armed is true once the device counts down in step. Lost is true if it is known not to count.
	armed, lost bool
}

// noteOnTime judges the device's countdown, which is in tenths of a second. A device that takes
// those for seconds falls behind, and so loses the confirmation.
func (d *Driver) noteOnTime(on bool, values talk.Object) {
	tenths, told := values.Between("onTime", 0, math.MaxUint16)
	d.mu.Lock()
	defer d.mu.Unlock()
	if !on {
		d.timer.armed, d.timer.lost = false, true
	} else if told {
		left := time.Duration(tenths) * 100 * time.Millisecond
		d.timer.armed, d.timer.lost = left > 0 && left <= time.Until(d.timer.ends)+timerSlack, left == 0
	}
}

func (d *Driver) noteTimerLost() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.timer.armed, d.timer.lost = false, true
}

// rearm sets the timer of a running device. That takes another "on", so it is sent only
// if it can help, and only to a device that has just said it is on.
func (d *Driver) rearm(ctx context.Context, after time.Duration) error {
	began := time.Now()
	ends := began.Add(after)
	d.mu.Lock()
	old := d.timer
	d.mu.Unlock()
	needless := !old.lost && ends.Sub(old.ends).Abs() < time.Second
	if needless || !fitsTimer(after) || !d.device.Traits.Timer {
		return nil
	}
	obs, err := d.Read(ctx)
	if errors.Is(err, devices.ErrNoRead) {
		return nil
	}
	if on, _ := d.device.Running(obs.State); !on || time.Until(ends) <= 0 || (!old.lost && talk.TooLateToRearm(old.ends, time.Since(began))) {
		return talk.NotSent(err)
	}
	return d.Write(ctx, devices.Command{Set: devices.State{d.device.Kind.Power(): devices.Bool(true)}, Timer: time.Until(ends)})
}
