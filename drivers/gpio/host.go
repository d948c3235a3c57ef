package gpio

import (
	"errors"
	"fmt"
	"io/fs"

	"readback/drivers"
)

// Host returns this machine's own pins: lines through the GPIO character device, and PWM through sysfs.
//
// It does not run periph's host.Init. That maps registers where it can, so that a pin outlives the kernel's
// own clean-up; it closes descriptor 0 where /dev/gpiochip4 is a link; and its first Out(High) drives low first.
func Host() drivers.Board { return host{pwmRoot: pwmRoot} }

const pwmRoot = "/sys/class/pwm"

type host struct{ pwmRoot string }

// withPermissionFix adds what to do, if the error is one of permission.
func withPermissionFix(err error) error {
	if errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("%w; add the gateway's user to the group gpio (sudo adduser USER gpio), then log in or start the service again", err)
	}
	return err
}

// Inspect says why this machine would not hand out the pin, and how to change that. It claims nothing.
// A line that a gateway holds counts as fine.
func (u Use) Inspect() error {
	if u.Role == Modulated {
		return host{pwmRoot: pwmRoot}.inspectPWM(u.Pin)
	}
	return inspectLine(u.Pin)
}
