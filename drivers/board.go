package drivers

import (
	"time"

	"periph.io/x/conn/v3/gpio"
	"periph.io/x/conn/v3/physic"
)

// Board hands out pins, each to one holder at a time. Closing a pin gives it back.
type Board interface {
	// Output claims a line and gives it its idle level in the same step, so that it never glitches.
	// With keep, a line that is already driven stays at the level it has.
	Output(name string, idle gpio.Level, keep bool) (Output, error)
	// PWM claims a pulse-width channel. One that is not yet running starts at the idle level.
	PWM(name string, idle gpio.Level, frequency physic.Frequency) (Output, error)
	// Input claims a line and calls edge whenever its level may have changed.
	Input(name string, pull gpio.Pull, edge func()) (Input, error)
	// Counter claims a line and counts the pulses on it that last at least as long as debounce.
	Counter(name string, pull gpio.Pull, debounce time.Duration) (Counter, error)
}

// Output is periph's output pin, with a way to read it back. Periph's own Read would make it an input.
type Output interface {
	gpio.PinOut
	// Duty is the share of the time that the pin is high: 0 or gpio.DutyMax for a plain line.
	Duty() (gpio.Duty, error)
	Close() error
}

// Input is a line that is read. Unlike periph's input pin, it tells a failed read from a low level.
type Input interface {
	Level() (gpio.Level, error)
	Close() error
}

// Counter is a line whose pulses are counted.
type Counter interface {
	// Count is the number of pulses since the line was claimed.
	Count() (uint64, error)
	Close() error
}
