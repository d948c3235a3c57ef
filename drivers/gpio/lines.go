package gpio

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"sync"
	"time"

	"periph.io/x/conn/v3/gpio"
	"periph.io/x/conn/v3/physic"

	"readback/drivers"
)

func (w *wiring) claim(board drivers.Board, use Use) (err error) {
	name, idle := string(use.Pin), gpio.Level(use.ActiveLow)
	switch {
	case w.cfg.PulsesPerLitre != 0:
		if w.counter, err = board.Counter(name, w.cfg.pull(gpio.High), w.cfg.Debounce.Std()); err == nil {
			w.claimed = append(w.claimed, w.counter)
		}
	case use.Role == Sensed:
		in := &input{use: use, debounce: w.cfg.debounce(), settled: func() { signal(w.switched); signal(w.changed) }}
		if err = in.claim(board, w.cfg.pull(idle)); err == nil {
			w.inputs[use.Pin], w.claimed = in, append(w.claimed, in)
		}
	default:
		out := &output{use: use, frequency: physic.Frequency(cmp.Or(w.cfg.Frequency, 1000)) * physic.Hertz}
		if use.Role == Modulated {
			out.line, err = board.PWM(name, idle, out.frequency)
		} else {
			out.line, err = board.Output(name, idle, use.Role == Held)
		}
		if err == nil {
			w.outputs[use.Pin], w.claimed = out, append(w.claimed, out.line)
		}
	}
	return err
}

func (c *Config) pull(inactive gpio.Level) gpio.Pull {
	switch {
	case c.Pull == "none":
		return gpio.Float
	case c.Pull == "up", c.Pull == "" && inactive == gpio.High:
		return gpio.PullUp
	}
	return gpio.PullDown
}

// output speaks of active and inactive, whichever levels those are.
type output struct {
	use       Use
	line      drivers.Output
	frequency physic.Frequency
}

func (o *output) set(active bool) error {
	if err := o.line.Out(gpio.Level(active != o.use.ActiveLow)); err != nil {
		return fmt.Errorf("setting %s: %w", o.use.Pin, err)
	}
	return nil
}

func (o *output) setPercent(percent float64) error {
	duty := gpio.Duty(math.Round(percent / 100 * float64(gpio.DutyMax)))
	if o.use.ActiveLow {
		duty = gpio.DutyMax - duty
	}
	if err := o.line.PWM(duty, o.frequency); err != nil {
		return fmt.Errorf("setting %s: %w", o.use.Pin, err)
	}
	return nil
}

// percent is the share of the time that the pin is active.
func (o *output) percent() (float64, error) {
	duty, err := o.line.Duty()
	if err != nil {
		return 0, fmt.Errorf("reading %s: %w", o.use.Pin, err)
	}
	if o.use.ActiveLow {
		duty = gpio.DutyMax - duty
	}
	return 100 * float64(duty) / float64(gpio.DutyMax), nil
}

func (o *output) active() (bool, error) {
	percent, err := o.percent()
	return percent > 0, err
}

// confirm sets the line and reads it back.
func (o *output) confirm(active bool) error {
	if err := o.set(active); err != nil {
		return err
	}
	is, err := o.active()
	if err == nil && is != active {
		err = fmt.Errorf("%s does not follow what is written to it; look for a short", o.use.Pin)
	}
	return err
}

// insistOff is for the end of a pulse, which one failed call must not prevent.
func (o *output) insistOff() (err error) {
	for range 3 {
		if err = o.confirm(false); err == nil {
			break
		}
	}
	return err
}

// longestBounce is how long a read waits for a contact to come to rest, beyond its debounce time.
const longestBounce = time.Second

// input is a contact whose level counts once it has stood for the debounce time.
type input struct {
	use      Use
	debounce time.Duration
	settled  func()

	mu     sync.Mutex
	line   drivers.Input
	stable bool
	// closings counts how often it became active.
	closings int
	// bouncing is not nil while the level is in doubt, and closes when it no longer is.
	bouncing chan struct{}
	timer    *time.Timer
	lastEdge time.Time
}

func (in *input) claim(board drivers.Board, pull gpio.Pull) error {
	line, err := board.Input(string(in.use.Pin), pull, in.edge)
	if err != nil {
		return err
	}
	in.mu.Lock()
	in.line = line
	if in.stable, err = in.raw(); err == nil {
		in.doubt() // the pull has only just been applied
	}
	in.mu.Unlock()
	if err != nil {
		_ = in.Close() // the first error is the cause
	}
	return err
}

func (in *input) raw() (bool, error) {
	if in.line == nil {
		return false, errClosed
	}
	level, err := in.line.Level()
	if err != nil {
		return false, fmt.Errorf("reading %s: %w", in.use.Pin, err)
	}
	return bool(level) != in.use.ActiveLow, nil
}

func (in *input) edge() {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.line != nil {
		in.doubt()
	}
}

func (in *input) doubt() {
	in.lastEdge = time.Now()
	if in.bouncing == nil {
		in.bouncing, in.timer = make(chan struct{}), time.AfterFunc(in.debounce, in.decide)
	}
}

func (in *input) decide() {
	in.mu.Lock()
	defer in.mu.Unlock()
	if wait := in.debounce - time.Since(in.lastEdge); wait > 0 && in.line != nil {
		in.timer.Reset(wait)
		return
	}
	active, err := in.raw()
	changed := err != nil || active != in.stable
	if err == nil && changed {
		if in.stable = active; active {
			in.closings++
		}
	}
	close(in.bouncing)
	if in.bouncing = nil; changed {
		in.settled()
	}
}

// sample reads the line, and returns its debounced state and how often it has closed.
func (in *input) sample() (active bool, closings int, err error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	now, err := in.raw()
	if err == nil && now != in.stable && in.bouncing == nil {
		in.doubt() // its edge is late, or was lost
	}
	return in.stable, in.closings, err
}

// active is false for a switch that is not wired.
func (in *input) active() (bool, error) {
	if in == nil {
		return false, nil
	}
	active, _, err := in.sample()
	return active, err
}

// settle returns once the debounced state is that of the line now.
func (in *input) settle(ctx context.Context) error {
	if _, err := in.active(); err != nil {
		return err
	}
	in.mu.Lock()
	bouncing := in.bouncing
	in.mu.Unlock()
	if bouncing == nil {
		return nil
	}
	select {
	case <-bouncing:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(in.debounce + longestBounce):
		return fmt.Errorf("%s does not come to rest; check its wiring and its pull", in.use.Pin)
	}
}

func (in *input) Close() error {
	in.mu.Lock()
	line := in.line
	in.line = nil
	if in.bouncing != nil && in.timer.Stop() {
		close(in.bouncing)
		in.bouncing = nil
	}
	in.mu.Unlock()
	return line.Close()
}

// ends reads the end switches.
func (w *wiring) ends() (closed, open bool, err error) {
	if closed, err = w.inputs[w.cfg.ClosedPin].active(); err == nil {
		open, err = w.inputs[w.cfg.OpenPin].active()
	}
	if closed && open {
		err = fmt.Errorf("both end switches, %s and %s, are active; check their wiring and switches_active_high", w.cfg.ClosedPin, w.cfg.OpenPin)
	}
	return closed, open, err
}
