package gpio

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"periph.io/x/conn/v3/gpio"
	"periph.io/x/conn/v3/pin"
	"periph.io/x/host/v3/rpi"
)

// Pin names a line as periph does: GPIO17, 17, or P1_11 for its place on the header.
// A line elsewhere is CHIP:OFFSET, where CHIP is a label such as mcp23017 or a name such as gpiochip2.
type Pin string

// lastGPIO is the highest line that a compute module brings out.
const lastGPIO = 45

// header is the 40-pin header, from periph's host driver for the Pi.
func header() []pin.Pin {
	return []pin.Pin{
		rpi.P1_1, rpi.P1_2, rpi.P1_3, rpi.P1_4, rpi.P1_5, rpi.P1_6, rpi.P1_7, rpi.P1_8, rpi.P1_9, rpi.P1_10,
		rpi.P1_11, rpi.P1_12, rpi.P1_13, rpi.P1_14, rpi.P1_15, rpi.P1_16, rpi.P1_17, rpi.P1_18, rpi.P1_19, rpi.P1_20,
		rpi.P1_21, rpi.P1_22, rpi.P1_23, rpi.P1_24, rpi.P1_25, rpi.P1_26, rpi.P1_27, rpi.P1_28, rpi.P1_29, rpi.P1_30,
		rpi.P1_31, rpi.P1_32, rpi.P1_33, rpi.P1_34, rpi.P1_35, rpi.P1_36, rpi.P1_37, rpi.P1_38, rpi.P1_39, rpi.P1_40,
	}
}

// Canonical returns the one spelling of a pin, so that two names for it are seen to be the same.
func (p Pin) Canonical() (Pin, error) {
	name := strings.TrimSpace(string(p))
	if chip, offset, found := strings.Cut(name, ":"); found {
		n, err := strconv.ParseUint(offset, 10, 16)
		if err != nil || !regexp.MustCompile(`^[\w][\w.@ -]{0,31}$`).MatchString(chip) {
			return p, fmt.Errorf("%.40q is not CHIP:OFFSET; write it like mcp23017:3", name)
		}
		return Pin(fmt.Sprintf("%s:%d", chip, n)), nil
	}
	name = strings.ToUpper(name)
	if place, found := strings.CutPrefix(name, "P1_"); found {
		pins := header()
		n, err := strconv.Atoi(place)
		if err != nil || n < 1 || n > len(pins) {
			return p, fmt.Errorf("%.40q is not on the header, which goes from P1_1 to P1_40", name)
		}
		if _, isGPIO := pins[n-1].(gpio.PinIO); !isGPIO || !strings.HasPrefix(pins[n-1].Name(), "GPIO") {
			return p, fmt.Errorf("%s is %s, not a GPIO line", name, pins[n-1].Name())
		}
		return Pin(pins[n-1].Name()), nil
	}
	n, err := strconv.ParseUint(strings.TrimPrefix(name, "GPIO"), 10, 8)
	if err != nil || n > lastGPIO {
		return p, fmt.Errorf("there is no pin %.40q; write it like GPIO17, like P1_11 for its place on the header, or as CHIP:OFFSET", name)
	}
	return Pin(fmt.Sprintf("GPIO%d", n)), nil
}

// Number is the 17 of GPIO17. A line on another chip has none.
func (p Pin) Number() (n int, ok bool) {
	digits, found := strings.CutPrefix(string(p), "GPIO")
	n, err := strconv.Atoi(digits)
	return n, found && err == nil
}

// BootPull is where a header pin is pulled from power-on until it is claimed. Elsewhere it is gpio.PullNoChange.
func (p Pin) BootPull() gpio.Pull {
	for _, candidate := range header() {
		if line, ok := candidate.(gpio.PinIO); ok && line.Name() == string(p) {
			return line.DefaultPull()
		}
	}
	return gpio.PullNoChange
}
