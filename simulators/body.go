// Package simulators has devices that know their own truth. A Body is the physical thing, with
// its faults; the packages beneath put firmware on it that speaks a real protocol.
// They share no parsing or encoding with the drivers, or one mistake would pass both.
package simulators

import (
	"maps"
	"slices"
	"sync"
	"time"

	"readback/devices"
)

// Wire is a simulated device's connection to an MQTT broker.
type Wire interface {
	Send(topic string, payload []byte, retain bool) error
	Listen(filter string, handle func(topic string, payload []byte)) (cancel func())
}

// News is something that happened to a body.
type News string

// The kinds of news.
const (
	// Commanded is a change that the firmware caused, and so knows of.
	Commanded News = "commanded"
	// Changed is one that it did not: a wall switch, a sensor, the end of a travel.
	Changed     News = "changed"
	TimerEnded  News = "timer_ended"
	Rebooted    News = "rebooted"
	WentOffline News = "went_offline"
	CameOnline  News = "came_online"
	WentStale   News = "went_stale"
	// Clicked is one press of a button, which LastClick names.
	Clicked News = "clicked"
)

// Moment is a body's true state from a time on.
type Moment struct {
	Time  time.Time
	State devices.State
}

// maxHistory bounds what a body remembers. Watch sees everything.
const maxHistory = 4096

// Body is one physical device. Its methods are safe for concurrent use.
type Body struct {
	Device devices.Device

	mu sync.Mutex
	// output is what the controller believes, and truth what the mechanism does.
	output, truth devices.State
	acknowledged  devices.State
	history       []Moment
	starts        int
	pulses        int
	watchers      []*func(News)
	tracers       []func(Trace)
	closed        bool

	faults          map[Fault]bool
	commands, reads int
	delay           time.Duration
	inbox           []delayed

	timer     *time.Timer
	timerEnds time.Time
	travel    time.Duration
	motion    *motion
	opened    bool
	meteredAt time.Time
	room      *room
	// clicking is the press that is being traced, and lastClick the latest.
	clicking, lastClick string
}

// NewBody returns a healthy body at rest, with the values in initial laid over that.
func NewBody(d devices.Device, initial devices.State) *Body {
	state := d.Resting().With(initial)
	if d.Kind == devices.Dispenser && !d.Has(devices.Dispensed) {
		state[devices.Dispensed] = devices.Number(0) // it counts, though nobody can read it
	}
	b := &Body{
		Device: d, output: state, truth: state, faults: map[Fault]bool{},
		history: []Moment{{time.Now(), state}}, travel: 4 * time.Second, meteredAt: time.Now(),
		opened: state[devices.Position].Number() > 0,
	}
	if d.Has(devices.Temperature) {
		b.startRoom()
	}
	return b
}

// Close stops the body's timers.
func (b *Body) Close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.closed = true
	b.setTimer(0)
	b.halt()
	if b.room != nil {
		b.room.tick.Stop()
	}
}

// Watch calls notify after everything that happens, without a lock held.
func (b *Body) Watch(notify func(News)) (cancel func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.watchers = append(slices.Clip(b.watchers), &notify)
	return func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.watchers = slices.DeleteFunc(slices.Clone(b.watchers), func(w *func(News)) bool { return w == &notify })
	}
}

// change runs work under the lock, and then tells the watchers what it returned.
func (b *Body) change(by Mover, work func() News) {
	b.mu.Lock()
	b.advance()
	pulses := b.pulses
	news, watchers := work(), b.watchers
	b.trace(by, b.pulses > pulses)
	b.clicking = ""
	closed := b.closed
	b.mu.Unlock()
	if news == "" || closed {
		return
	}
	for _, notify := range watchers {
		(*notify)(news)
	}
}

func (b *Body) setTruth(state devices.State) {
	if maps.Equal(state, b.truth) {
		return
	}
	was, _ := b.Device.Running(b.truth)
	if is, _ := b.Device.Running(state); is && !was {
		b.starts++
	}
	b.truth = state
	b.history = append(b.history[max(len(b.history)-maxHistory, 0):], Moment{time.Now(), state})
}

func (b *Body) setOutput(set devices.State) {
	b.output = b.Device.After(b.output, set)
	if !b.faults[Jammed] {
		b.setTruth(b.output)
	}
	if running, _ := b.Device.Running(b.output); !running {
		b.setTimer(0)
	}
}

// Truth is what the device really does. Tests judge by this.
func (b *Body) Truth() devices.State {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.advance()
	return b.truth
}

// Output is what the device's controller believes.
func (b *Body) Output() devices.State {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.advance()
	return b.output
}

// History lists the latest true states, oldest first.
func (b *Body) History() []Moment {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.history)
}

// Forget drops the history, apart from the present state.
func (b *Body) Forget() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.history = slices.Clone(b.history[len(b.history)-1:])
}

// Starts counts how often the device truly went from off to on.
func (b *Body) Starts() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.starts
}

// Pulses counts the presses and portions that reached the device, whether or not they moved it.
func (b *Body) Pulses() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.pulses
}

// Apply carries out a command as far as the faults let it, and returns the state to acknowledge.
func (b *Body) Apply(set devices.State) (acknowledged devices.State) {
	b.change(ByCommand, func() News {
		defer func() { b.acknowledged = acknowledged }()
		acknowledged = b.output
		if b.faults[Stuck] {
			return ""
		}
		acknowledged = b.Device.After(b.output, set)
		switch {
		case b.faults[Reverts]:
			return ""
		case b.Device.Kind == devices.Cover:
			b.moveCover(set)
		default:
			b.setOutput(set)
		}
		return Commanded
	})
	return acknowledged
}

// Press changes the device from outside, as a wall switch or the weather does.
// It moves a jammed mechanism too, and a cover at once.
func (b *Body) Press(set devices.State) {
	b.change(ByHand, func() News {
		before := b.output
		b.halt()
		b.setOutput(set)
		b.setTruth(b.Device.After(b.truth, set))
		b.opened = b.truth[devices.Position].Number() > 0
		if maps.Equal(before, b.output) {
			return Commanded
		}
		return Changed
	})
}

// SetTimer has the device switch itself off after a time. Zero cancels that.
func (b *Body) SetTimer(after time.Duration) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.setTimer(after)
}

// TimerLeft is zero if no timer runs.
func (b *Body) TimerLeft() time.Duration {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.timer == nil {
		return 0
	}
	return time.Until(b.timerEnds)
}

func (b *Body) setTimer(after time.Duration) {
	if b.timer != nil {
		b.timer.Stop()
		b.timer = nil
	}
	if after <= 0 || b.closed {
		return
	}
	var timer *time.Timer
	timer = time.AfterFunc(after, func() {
		b.change(ByTimer, func() News {
			if b.timer != timer {
				return ""
			}
			b.timer = nil
			if running, _ := b.Device.Running(b.output); !running || b.faults[Stuck] {
				return ""
			}
			b.setOutput(b.Device.Off())
			return TimerEnded
		})
	})
	b.timer, b.timerEnds = timer, time.Now().Add(after)
}
