package gpiosim

import (
	"fmt"
	"time"

	"periph.io/x/conn/v3/pin"

	"readback/devices"
	"readback/simulators"
)

// Pin is a line by its name. The zero Pin is not wired.
type Pin struct {
	Name      string
	ActiveLow bool
}

// Wiring says which pins a body hangs on.
type Wiring struct {
	// Main is a relay, a door's button, a dispenser's motor or a sensor's contact.
	Main Pin
	// Invert means that the relay is energised while the body is off.
	Invert                bool
	PWM, Forward, Reverse Pin
	Open, Closed, Counter Pin
	Latching              bool
	// Travel is the time from end to end, or the most that a portion takes. Zero is a default.
	Travel         time.Duration
	PulsesPerLitre float64
}

// device is a body with its lines. Those that are not wired are nil.
type device struct {
	Wiring
	board                       *Board
	body                        *simulators.Body
	main, pwm, forward, reverse *line
	open, closed, counter       *line
	// timer is the one thing that will happen without a further cause.
	timer    *time.Timer
	detached bool
}

// Attach wires a body to the board, with each line as the body's state has it.
func (b *Board) Attach(w Wiring, body *simulators.Body) (detach func(), err error) {
	d := &device{Wiring: w, board: b, body: body}
	if err := d.wire(); err != nil {
		return nil, err
	}
	var follow func(simulators.News)
	switch kind := body.Device.Kind; {
	case kind == devices.Sensor:
		follow = d.sensor()
	case kind == devices.Button:
		follow = d.button()
	case kind == devices.Dispenser:
		follow = d.dispenser()
	case kind == devices.Cover:
		follow = d.cover()
	case w.Latching:
		follow = d.latchingValve()
	case kind == devices.Valve && d.forward != nil:
		follow = d.motorisedValve()
	default:
		follow = d.powered()
	}
	unwatch := body.Watch(follow)
	follow(simulators.Changed)
	return func() {
		unwatch()
		d.locked(func() {
			d.detached = true
			d.after(0, nil)
		})
	}, nil
}

func (d *device) wire() (err error) {
	d.locked(func() {
		if d.board.lines == nil {
			d.board.lines = map[string]*line{}
		}
		add := func(p Pin) *line {
			if p.Name == "" {
				return nil
			}
			if other := d.board.lines[p.Name]; other != nil {
				err = fmt.Errorf("%s is wired to %s already", p.Name, other.body.Device.ID)
				return nil
			}
			l := &line{BasicPin: pin.BasicPin{N: p.Name}, board: d.board, body: d.body, activeLow: p.ActiveLow}
			d.board.lines[p.Name] = l
			return l
		}
		d.main, d.pwm, d.forward, d.reverse = add(d.Main), add(d.PWM), add(d.Forward), add(d.Reverse)
		d.open, d.closed, d.counter = add(d.Open), add(d.Closed), add(d.Counter)
	})
	return err
}

func (d *device) locked(work func()) {
	d.board.mu.Lock()
	defer d.board.mu.Unlock()
	work()
}

// onDrive has the mechanism told whenever one of the outputs changes.
func (d *device) onDrive(momentary bool, driven func()) {
	for _, l := range []*line{d.main, d.pwm, d.forward, d.reverse} {
		if l != nil {
			l.momentary, l.driven = momentary, driven
		}
	}
}

// after replaces what will happen next. Nil is nothing. The board is locked.
func (d *device) after(wait time.Duration, next func()) {
	if d.timer != nil {
		d.timer.Stop()
	}
	if next != nil && !d.detached {
		d.timer = time.AfterFunc(wait, next)
	}
}

// heading is 1 forward, -1 in reverse, and 0 at rest or with both sides active.
func (d *device) heading() float64 { return d.forward.level() - d.reverse.level() }
