package gpio

import (
	"context"
	"time"

	"readback/devices"
	"readback/drivers/internal/talk"
)

const (
	// doubleGap is the longest pause within a double press, and so the delay of a single one.
	doubleGap = 300 * time.Millisecond
	holdTime  = 800 * time.Millisecond
)

func describeButton(*Config, *devices.Device) error { return nil }

// button has no state to read.
type button struct{}

func (button) write(context.Context, devices.Command) error { return talk.NotSent(errReadOnly) }

func (button) read(context.Context) (devices.Observation, error) {
	return devices.Observation{}, devices.ErrNoRead
}

// gesture tells presses apart by the times at which a contact closes and opens.
type gesture struct {
	double, hold bool
	// down is true while a press that has no name yet is held, and first once a short one waits for a second.
	down, first bool
}

// moved returns the press that is now certain, if any, and how long until waiting would decide one.
func (g *gesture) moved(closed bool) (press string, wait time.Duration) {
	wasDown := g.down
	g.down = false
	switch {
	case closed && g.first:
		g.first = false
		return devices.PressDouble, 0
	case closed && !g.double && !g.hold:
		return devices.PressSingle, 0
	case closed && g.hold:
		g.down = true
		return "", holdTime
	case closed:
		g.down = true
	case wasDown && g.double:
		g.first = true
		return "", doubleGap
	case wasDown:
		return devices.PressSingle, 0
	}
	return "", 0
}

func (g *gesture) waited() string {
	press := devices.PressSingle
	if g.down {
		press = devices.PressHold
	}
	g.down, g.first = false, false
	return press
}

// awaitRest lets a gesture pass that may have begun before the pin was claimed, lest half a double press count as a single one.
func (w *wiring) awaitRest(in *input) {
	for {
		select {
		case <-w.ctx.Done():
			return
		case <-w.changed:
		case <-time.After(doubleGap):
			if closed, _ := in.active(); !closed {
				return
			}
		}
	}
}

// reportPresses makes no press of a contact that was closed when it was claimed.
func (w *wiring) reportPresses(report func(devices.Observation)) {
	g := gesture{double: w.cfg.Double == nil || *w.cfg.Double, hold: w.cfg.Hold == nil || *w.cfg.Hold}
	in := w.inputs[w.cfg.Pin]
	_ = in.settle(w.ctx) // a line that fails shows below
	if g.double {
		w.awaitRest(in)
	}
	was, _ := in.active()
	var decided <-chan time.Time
	for {
		var press string
		select {
		case <-w.ctx.Done():
			return
		case <-decided:
			press = g.waited()
		case <-w.changed:
			closed, err := in.active()
			if err != nil {
				g.down, g.first, decided = false, false, nil
			}
			if err != nil || closed == was {
				continue
			}
			var wait time.Duration
			press, wait = g.moved(closed)
			was, decided = closed, nil
			if wait > 0 {
				decided = time.After(wait)
			}
		}
		if press != "" {
			report(devices.Observation{Press: press, Evidence: devices.Reported, Time: time.Now()})
		}
	}
}
