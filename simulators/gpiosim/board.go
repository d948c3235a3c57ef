// Package gpiosim is a board of simulated pins, with bodies wired to them. As on a Raspberry Pi,
// an output keeps its level when it is given back. Nothing runs while nothing moves.
//
// A body's faults act like this. Jammed is a welded relay or a blocked motor: the line obeys and the
// mechanism does not. Stuck, Deaf and Reverts are a line that does not follow. Mute fails reads,
// and Offline fails writes too. The other faults need a network, and do nothing here.
package gpiosim

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"periph.io/x/conn/v3/gpio"
	"periph.io/x/conn/v3/physic"
	"periph.io/x/conn/v3/pin"

	"readback/drivers"
	"readback/simulators"
)

// A contact that changes goes back and forth this often before it rests.
const (
	bounces    = 4
	bounceTime = time.Millisecond
)

var errIO = errors.New("input/output error")

// Board implements drivers.Board. The zero Board has nothing wired to it.
type Board struct {
	// mu guards the lines and the mechanisms. It is never held while a body is changed.
	mu    sync.Mutex
	lines map[string]*line
}

// line is one pin with whatever is wired to it.
type line struct {
	pin.BasicPin
	board     *Board
	body      *simulators.Body
	activeLow bool
	claimed   bool

	// drive is how active an output is, from 0 to 1, and driven tells the mechanism of a change.
	drive  float64
	driven func()
	// momentary lines can always be released, so that a fault does not also hold a button down.
	momentary bool

	closed    bool
	changedAt time.Time
	edge      func()
	// pulses is how many a meter has made in all, and base how many it had when it was claimed.
	pulses func() uint64
	base   uint64
}

func (b *Board) claim(name string, prepare func(*line) bool) (*line, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	l := b.lines[name]
	switch {
	case l == nil:
		return nil, fmt.Errorf("%s: nothing is wired to this simulated pin", name)
	case l.claimed:
		return nil, fmt.Errorf("%s is busy", name)
	case !prepare(l):
		return nil, fmt.Errorf("%s is wired for another use", name)
	}
	l.claimed = true
	return l, nil
}

// Output implements drivers.Board. A line that is active counts as driven.
func (b *Board) Output(name string, idle gpio.Level, keep bool) (drivers.Output, error) {
	l, err := b.claim(name, func(l *line) bool {
		keep = keep && l.drive > 0
		return l.driven != nil
	})
	if err != nil {
		return nil, err
	}
	if !keep {
		_ = l.Out(idle) // a fault shows at the next read
	}
	return l, nil
}

// PWM implements drivers.Board.
func (b *Board) PWM(name string, idle gpio.Level, _ physic.Frequency) (drivers.Output, error) {
	return b.Output(name, idle, true)
}

// Input implements drivers.Board.
func (b *Board) Input(name string, _ gpio.Pull, edge func()) (drivers.Input, error) {
	l, err := b.claim(name, func(l *line) bool {
		l.edge = edge
		return l.driven == nil
	})
	if err != nil {
		return nil, err
	}
	return l, nil
}

// Counter implements drivers.Board.
func (b *Board) Counter(name string, _ gpio.Pull, _ time.Duration) (drivers.Counter, error) {
	l, err := b.claim(name, func(l *line) bool {
		if l.pulses != nil {
			l.base = l.pulses()
		}
		return l.pulses != nil
	})
	if err != nil {
		return nil, err
	}
	return l, nil
}

func (l *line) Close() error {
	l.board.mu.Lock()
	defer l.board.mu.Unlock()
	l.claimed, l.edge = false, nil
	return nil
}

func (l *line) Out(level gpio.Level) error {
	if level {
		return l.PWM(gpio.DutyMax, 0)
	}
	return l.PWM(0, 0)
}

func (l *line) PWM(duty gpio.Duty, _ physic.Frequency) error {
	drive := float64(duty) / float64(gpio.DutyMax)
	if l.activeLow {
		drive = 1 - drive
	}
	if drive > 0 || !l.momentary {
		if l.body.Has(simulators.Offline) {
			return errIO
		}
		if l.body.Has(simulators.Stuck) || l.body.Has(simulators.Deaf) || l.body.Has(simulators.Reverts) {
			return nil
		}
	}
	l.board.mu.Lock()
	changed := l.drive != drive
	l.drive = drive
	l.board.mu.Unlock()
	if changed {
		l.driven()
	}
	return nil
}

// level is how active an output is. A pin that is not wired is not active.
func (l *line) level() float64 {
	if l == nil {
		return 0
	}
	l.board.mu.Lock()
	defer l.board.mu.Unlock()
	return l.drive
}

func (l *line) Duty() (gpio.Duty, error) {
	if !l.body.Answers() {
		return 0, errIO
	}
	high := l.level()
	if l.activeLow {
		high = 1 - high
	}
	return gpio.Duty(high * float64(gpio.DutyMax)), nil
}

func (l *line) Level() (gpio.Level, error) {
	if !l.body.Answers() {
		return gpio.Low, errIO
	}
	l.board.mu.Lock()
	defer l.board.mu.Unlock()
	step := time.Since(l.changedAt) / bounceTime
	bouncedBack := step < bounces && step%2 == 1
	return gpio.Level(l.closed != bouncedBack != l.activeLow), nil
}

func (l *line) Count() (uint64, error) {
	if !l.body.Answers() {
		return 0, errIO
	}
	l.board.mu.Lock()
	defer l.board.mu.Unlock()
	return max(l.pulses(), l.base) - l.base, nil
}

// contact opens or closes a switch, with bounce. The board is locked.
func (l *line) contact(closed bool) {
	if l == nil || l.closed == closed {
		return
	}
	if l.closed = closed; l.edge == nil {
		return
	}
	l.changedAt = time.Now()
	for step := range bounces + 1 {
		time.AfterFunc(time.Duration(step)*bounceTime, l.edge)
	}
}
