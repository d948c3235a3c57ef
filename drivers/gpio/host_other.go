//go:build !linux

package gpio

import (
	"errors"
	"time"

	"periph.io/x/conn/v3/gpio"

	"readback/drivers"
)

var errNotLinux = errors.New("GPIO needs Linux; to try this config here, run: gateway serve --simulate")

func (host) Output(string, gpio.Level, bool) (drivers.Output, error) { return nil, errNotLinux }

func (host) Input(string, gpio.Pull, func()) (drivers.Input, error) { return nil, errNotLinux }

func (host) Counter(string, gpio.Pull, time.Duration) (drivers.Counter, error) {
	return nil, errNotLinux
}

func inspectLine(Pin) error { return errNotLinux }
