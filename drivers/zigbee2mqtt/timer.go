package zigbee2mqtt

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"readback/devices"
	"readback/drivers/internal/talk"
	"readback/internal/clock"
)

const (
	// longestOnTime is 0xFFFE tenths of a second.
	longestOnTime = 65534 * 100 * time.Millisecond
	// timerSlack allows for the time that the command and the answer travel.
	timerSlack = 3 * time.Second
	// obeysWithin is how long a relay may take to show a start.
	obeysWithin = 400 * time.Millisecond
)

var (
	onTimeQuery = query{Cluster: "genOnOff", Attributes: []string{"onTime"}, optional: true}
	onOffQuery  = query{Cluster: "genOnOff", Attributes: []string{"onOff"}}
)

// timer is what the driver knows of the device's own timer.
type timer struct {
	run
	// readable is true once the device has told its countdown, and works once that has run.
	readable, works bool
	// suspect is true if the last timed start was seen to do nothing.
	suspect bool
}

// run is the time that was last sent.
type run struct {
	ends time.Time
	// armed is true once the device counts down in step. Lost is true if it is known not to count.
	armed, lost bool
	// ran is true once the device was seen on.
	ran bool
	// rearms counts the times that it was sent again since the start, or since a reboot.
	rearms int
}

func (m model) fitsTimer(d time.Duration) bool { return m.timer != "" && d > 0 && d <= m.longest }

// withTimer puts the timer last. Some converters take keys in order, and give up at the first that they lack.
func (m model) withTimer(payload talk.Object, after time.Duration) []byte {
	seconds := max(math.Ceil(after.Seconds()*10)/10, 1) // some models round to seconds, and 0 is no limit
	if m.timer == keyCountdown {
		seconds = math.Ceil(seconds)
	}
	return fmt.Appendf(bytes.TrimSuffix(payload.Bytes(), []byte("}")), ",%q:%g}", m.timer, seconds)
}

// startTimed switches on for a time. Some firmware takes no notice of the timed command, and nothing in
// the bridge's list says so. A device that shows signs of that gets a plain "on" as a part of the same start.
func (d *Driver) startTimed(ctx context.Context, m model, payload talk.Object, after time.Duration) error {
	d.mu.Lock()
	known := d.timer
	d.timer.run = run{ends: time.Now().Add(after)}
	d.mu.Unlock()
	untried := m.timer == keyOnTime && !known.works
	if untried && known.suspect {
		if err := d.publish(ctx, "set", payload.Bytes()); err != nil {
			return err
		}
		return talk.Partly(true, d.publish(ctx, "set", m.withTimer(payload, after)))
	}
	if err := d.publish(ctx, "set", m.withTimer(payload, after)); err != nil {
		return err
	}
	if untried && !known.readable && !m.battery && d.method() == readRaw && d.ignoredTimedOn(ctx, after) {
		d.mu.Lock()
		d.timer.rearms++ // another try would be as futile
		d.mu.Unlock()
		return talk.Partly(true, d.publish(ctx, "set", payload.Bytes()))
	}
	return nil
}

// ignoredTimedOn reports whether the device stays off, and lacks the countdown that goes with the timed command.
func (d *Driver) ignoredTimedOn(ctx context.Context, after time.Duration) bool {
	// Later than this, "off" may be the timer's own work.
	ctx, cancel := context.WithTimeout(ctx, min(after*3/4, 4*obeysWithin))
	defer cancel()
	for _, wait := range []time.Duration{0, obeysWithin} {
		if clock.Sleep(ctx, wait) != nil {
			return false
		}
		a, err := d.ask(ctx, onTimeQuery, onOffQuery)
		if err != nil || a.values["onTime"] != nil || d.decodeRaw(a.values)[d.device.Kind.Power()] != devices.Bool(false) {
			return false
		}
	}
	return ctx.Err() == nil
}

// noteOnTime judges the device's countdown. One that takes on_time's tenths for seconds falls behind,
// and so loses the confirmation.
func (d *Driver) noteOnTime(on bool, values talk.Object) {
	ticks, told := values.Between("onTime", 0, math.MaxUint16)
	left := time.Duration(ticks) * choose(d.model().timer == keyCountdown, time.Second, time.Second/10)
	d.mu.Lock()
	defer d.mu.Unlock()
	t := &d.timer
	t.readable, t.ran = t.readable || told, t.ran || on
	if time.Now().Before(t.ends) {
		t.suspect = !t.ran || (t.suspect && !t.works)
	}
	if !on {
		t.armed, t.lost = false, true
	} else if told {
		t.armed, t.lost = left > 0 && left <= time.Until(t.ends)+timerSlack, left == 0
		t.works = t.works || t.armed
	}
}

func (d *Driver) noteTimerLost() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.timer.armed, d.timer.lost, d.timer.rearms = false, true, 0
	d.hinted = true
}

// rearm sets the timer of a running device. That takes another "on", so it is sent only
// if it can help, and only to a device that has just said it is on.
func (d *Driver) rearm(ctx context.Context, after time.Duration) error {
	began, m := time.Now(), d.model()
	ends := began.Add(after)
	d.mu.Lock()
	old := d.timer
	d.mu.Unlock()
	sameEnd := ends.Sub(old.ends).Abs() < time.Second
	futile := !old.works && old.rearms > 0
	if (sameEnd && (!old.lost || futile)) || !m.fitsTimer(after) {
		return nil
	}
	obs, err := d.Read(ctx)
	if errors.Is(err, devices.ErrNoRead) {
		return nil
	}
	on, _ := d.device.Running(obs.State)
	tooLate := time.Until(ends) <= 0 || (!old.lost && talk.TooLateToRearm(old.ends, time.Since(began)))
	if !on || tooLate || ctx.Err() != nil {
		return talk.NotSent(cmp.Or(err, ctx.Err()))
	}
	payload := talk.Object{}
	m.putPower(payload, true)
	d.mu.Lock()
	d.timer.run = run{ends: ends, ran: true, rearms: old.rearms + 1}
	d.sentAt = time.Now()
	d.mu.Unlock()
	d.asker.Commanded()
	return d.publish(ctx, "set", m.withTimer(payload, time.Until(ends)))
}
