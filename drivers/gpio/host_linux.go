package gpio

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/warthog618/go-gpiocdev"
	"periph.io/x/conn/v3/gpio"
	"periph.io/x/conn/v3/physic"
	"periph.io/x/conn/v3/pin"

	"readback/drivers"
)

// consumer is the name that gpioinfo shows on a claimed line.
const consumer = "readback"

// headerChips are the labels of the chip behind the header on Pi Zero to 3, Pi 4 and Pi 5.
// Chip numbers change between kernels, and not every device tree names every line.
var headerChips = []string{"pinctrl-bcm2835", "pinctrl-bcm2711", "pinctrl-rp1"}

// withLine finds a pin's chip and offset.
func withLine(p Pin, use func(chip *gpiocdev.Chip, info gpiocdev.LineInfo) error) error {
	var chips []*gpiocdev.Chip
	var unopened error
	for _, name := range gpiocdev.Chips() {
		chip, err := gpiocdev.NewChip(name, gpiocdev.WithConsumer(consumer))
		if err != nil {
			unopened = err
			continue
		}
		defer func() { _ = chip.Close() }() // a claimed line has a descriptor of its own
		chips = append(chips, chip)
	}
	chip, offset := locate(chips, p)
	switch {
	case chip == nil && unopened != nil:
		return fmt.Errorf("%s: %w", p, withPermissionFix(unopened))
	case len(chips) == 0:
		return fmt.Errorf("%s: this machine has no GPIO chip (/dev/gpiochip*); run on the Pi, pass the chip into the container, or try the config with: gateway serve --simulate", p)
	case chip == nil:
		var labels []string
		for _, chip := range chips {
			labels = append(labels, fmt.Sprintf("%s (%s, %d lines)", chip.Label, chip.Name, chip.Lines()))
		}
		return fmt.Errorf("%s: no GPIO chip has this line; write it as CHIP:OFFSET with one of %s", p, strings.Join(labels, ", "))
	}
	info, err := chip.LineInfo(offset)
	if err != nil {
		return fmt.Errorf("%s: %w; the GPIO interface needs Linux 5.10 or later", p, err)
	}
	return use(chip, info)
}

func locate(chips []*gpiocdev.Chip, p Pin) (*gpiocdev.Chip, int) {
	label, digits, elsewhere := strings.Cut(string(p), ":")
	offset, _ := p.Number()
	if elsewhere {
		offset, _ = strconv.Atoi(digits) // Canonical has checked it
	}
	for _, chip := range chips {
		named := strings.EqualFold(chip.Label, label) || chip.Name == label
		if (named || (!elsewhere && slices.Contains(headerChips, chip.Label))) && offset < chip.Lines() {
			return chip, offset
		}
	}
	for _, chip := range chips {
		if offset, err := chip.FindLine(string(p)); err == nil {
			return chip, offset
		}
	}
	return nil, 0
}

func busyError(p Pin, holder string) error {
	if holder == consumer {
		return fmt.Errorf("%s is busy: a gateway holds it already; stop the other gateway, or give this device another pin", p)
	}
	return fmt.Errorf("%s is busy: %q holds it; stop that program, remove its overlay from config.txt, or choose another pin", p, holder)
}

func inspectLine(p Pin) error {
	return withLine(p, func(_ *gpiocdev.Chip, info gpiocdev.LineInfo) error {
		if info.Used && info.Consumer != consumer {
			return busyError(p, info.Consumer)
		}
		return nil
	})
}

// line is a claimed line of the character device.
type line struct {
	pin.BasicPin
	claim *gpiocdev.Line
}

func request(name string, options func(gpiocdev.LineInfo) []gpiocdev.LineReqOption) (*line, error) {
	l := &line{BasicPin: pin.BasicPin{N: name}}
	err := withLine(Pin(name), func(chip *gpiocdev.Chip, info gpiocdev.LineInfo) (err error) {
		if l.claim, err = chip.RequestLine(info.Offset, options(info)...); errors.Is(err, syscall.EBUSY) {
			return busyError(Pin(name), info.Consumer)
		} else if err != nil {
			return fmt.Errorf("claiming %s: %w", name, err)
		}
		return nil
	})
	return l, err
}

func bit(level gpio.Level) int {
	if level {
		return 1
	}
	return 0
}

func (host) Output(name string, idle gpio.Level, keep bool) (drivers.Output, error) {
	l, err := request(name, func(info gpiocdev.LineInfo) []gpiocdev.LineReqOption {
		if keep = keep && info.Config.Direction == gpiocdev.LineDirectionOutput; keep {
			return []gpiocdev.LineReqOption{gpiocdev.AsIs}
		}
		return []gpiocdev.LineReqOption{gpiocdev.AsOutput(bit(idle))}
	})
	if err != nil {
		return nil, err
	}
	if keep {
		level, err := l.claim.Value()
		if err == nil {
			err = l.claim.Reconfigure(gpiocdev.AsOutput(level))
		}
		if err != nil {
			return nil, errors.Join(fmt.Errorf("taking over %s: %w", name, err), l.Close())
		}
	}
	return l, nil
}

func (l *line) Out(level gpio.Level) error { return l.claim.SetValue(bit(level)) }

func (l *line) PWM(gpio.Duty, physic.Frequency) error {
	return fmt.Errorf("%s is a plain line; name it as pwm_pin", l.N)
}

func (l *line) Level() (gpio.Level, error) {
	value, err := l.claim.Value()
	return value != 0, err
}

func (l *line) Duty() (gpio.Duty, error) {
	value, err := l.claim.Value()
	return gpio.Duty(value) * gpio.DutyMax, err
}

func (l *line) Close() error { return l.claim.Close() }

func bias(pull gpio.Pull) gpiocdev.LineBias {
	switch pull {
	case gpio.PullUp:
		return gpiocdev.WithPullUp
	case gpio.PullDown:
		return gpiocdev.WithPullDown
	}
	return gpiocdev.WithBiasDisabled
}

func (host) Input(name string, pull gpio.Pull, edge func()) (drivers.Input, error) {
	l, err := request(name, func(gpiocdev.LineInfo) []gpiocdev.LineReqOption {
		handler := gpiocdev.WithEventHandler(func(gpiocdev.LineEvent) { edge() })
		return []gpiocdev.LineReqOption{gpiocdev.AsInput, bias(pull), gpiocdev.WithBothEdges, handler}
	})
	if err != nil {
		return nil, err
	}
	return l, nil
}

// counter counts by the kernel's own numbering of edges, so that events lost in a full queue still count.
type counter struct {
	*line
	mu    sync.Mutex
	count uint64
	seqno uint32
}

func (host) Counter(name string, pull gpio.Pull, debounce time.Duration) (drivers.Counter, error) {
	c := &counter{}
	handler := gpiocdev.WithEventHandler(func(event gpiocdev.LineEvent) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.count, c.seqno = c.count+uint64(event.LineSeqno-c.seqno), event.LineSeqno
	})
	var err error
	if c.line, err = request(name, func(gpiocdev.LineInfo) []gpiocdev.LineReqOption {
		options := []gpiocdev.LineReqOption{gpiocdev.AsInput, bias(pull), gpiocdev.WithFallingEdge, handler}
		if debounce > 0 {
			options = append(options, gpiocdev.WithDebounce(debounce))
		}
		return options
	}); err != nil {
		return nil, err
	}
	return c, nil
}

func (c *counter) Count() (uint64, error) {
	// A chip that has gone sends no edges either, which must not pass for no flow.
	if _, err := c.Level(); err != nil {
		return 0, fmt.Errorf("reading %s: %w", c.N, err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.count, nil
}
