package gpio

import (
	"context"
	"errors"
	"math"
	"sync"
	"time"

	"readback/devices"
	"readback/drivers/internal/talk"
)

const (
	// overrun is how much longer than its travel time a motor may be driven towards an end.
	overrun = 1.25
	// nearlyOpen is the highest estimate that no tolerance takes for 100.
	nearlyOpen = 97
)

func describeTravel(c *Config, d *devices.Device) error {
	switch {
	case c.OpenPin != "" && c.ClosedPin == "":
		return errOpenPinAlone
	case d.IsDoor() && c.OpenPin == "":
		return errors.New("a door that the gateway drives itself needs closed_pin and open_pin")
	case d.Kind == devices.Cover:
		d.Actions = append(d.Actions, devices.Stop)
	}
	d.Traits.ReportsMotion = true
	d.Traits.Timeout = time.Duration(overrun*float64(c.Travel)) + c.DeadTime.Std() + 3*time.Second
	return nil
}

// traveller is a cover or valve that a motor moves between two ends. Between them, and at
// an end without a switch, its position is worked out from the time for which it was driven.
type traveller struct {
	*wiring
	bridge *bridge
	target float64

	// mu guards position against the job. It is no value until the device has been at an end.
	mu       sync.Mutex
	position devices.Value
	// since and speed, in percent per second, describe the travel under way.
	since time.Time
	speed float64
}

func (t *traveller) write(ctx context.Context, cmd devices.Command) error {
	target := 100 * cmd.Set[devices.Open].Number()
	if position := cmd.Set[devices.Position]; !position.IsZero() {
		target = position.Number()
	}
	if target > nearlyOpen {
		target = 100
	}
	if cmd.Action != devices.Stop && t.busy() && target == t.target {
		return nil
	}
	if t.halt(); cmd.Action == devices.Stop {
		return t.bridge.stop()
	}
	from, _, err := t.locate()
	toEnd := target == 0 || target == 100
	forward := target == 100 || (!toEnd && target > from.Number())
	end := t.end(forward)
	arrived := end.active
	switch {
	case err != nil && target == 0 && t.device.Kind == devices.Valve:
		arrived = func() (bool, error) { return false, nil } // a broken switch must not keep a valve open
	case err != nil:
		return err
	case !toEnd && from.IsZero():
		return talk.NotSent(errors.New("its position is not known yet; send it to 0 or 100 first"))
	case from == devices.Number(target) && (!toEnd || end != nil):
		return nil
	}
	limit := time.Duration(overrun * float64(t.cfg.Travel))
	if !toEnd {
		limit = time.Duration(math.Abs(target-from.Number()) / 100 * float64(t.cfg.Travel))
	}
	if err := t.bridge.drive(ctx, forward); err != nil {
		return err
	}
	t.target = target
	t.depart(forward)
	t.begin(func(ctx context.Context) {
		began := time.Now()
		t.await(ctx, limit, arrived)
		_ = t.bridge.stop() // idle tells of a side that stayed active
		t.arrive(target, toEnd && time.Since(began) >= limit, end != nil)
	})
	return nil
}

func (t *traveller) depart(forward bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.since, t.speed = time.Now(), 100/t.cfg.Travel.Std().Seconds(); !forward {
		t.speed = -t.speed
	}
}

// arrive ends the estimate. A full run proves the end only where no switch could have.
func (t *traveller) arrive(target float64, fullRun, hasSwitch bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case fullRun && hasSwitch:
		t.position = devices.Number(between)
	case fullRun:
		t.position = devices.Number(target)
	default:
		t.position = t.estimate()
	}
	t.speed = 0
}

func (t *traveller) estimate() devices.Value {
	if t.position.IsZero() || t.speed == 0 {
		return t.position
	}
	return devices.Number(min(max(t.position.Number()+t.speed*time.Since(t.since).Seconds(), 1), nearlyOpen))
}

// locate returns the position, and whether an end switch vouches for it.
func (t *traveller) locate() (at devices.Value, witnessed bool, err error) {
	closed, open, err := t.ends()
	if err != nil {
		return at, false, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	at = t.estimate()
	switch {
	case closed:
		at = devices.Number(0)
	case open:
		at = devices.Number(100)
	case t.cfg.ClosedPin != "" && at == devices.Number(0), t.cfg.OpenPin != "" && at == devices.Number(100):
		at = devices.Number(between) // it was moved by hand
	}
	if t.speed == 0 {
		t.position = at
	}
	return at, closed || open, nil
}

func (t *traveller) read(context.Context) (devices.Observation, error) {
	moving := t.busy()
	at, witnessed, err := t.locate()
	if err = errors.Join(err, t.idle()); err != nil {
		return devices.Observation{}, err
	}
	obs := devices.Observation{State: devices.State{}, Evidence: devices.Reported, Moving: moving}
	if witnessed {
		obs.Evidence = devices.Witnessed
	}
	if at.IsZero() && t.cfg.ClosedPin != "" {
		at = devices.Number(between)
	}
	if !at.IsZero() && t.device.Has(devices.Position) {
		obs.State[devices.Position] = devices.Number(math.Round(at.Number()))
	}
	if !at.IsZero() && t.device.Has(devices.Open) {
		obs.State[devices.Open] = devices.Bool(at.Number() > 0)
	}
	return obs, nil
}
