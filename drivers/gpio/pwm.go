package gpio

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
	"periph.io/x/conn/v3/gpio"
	"periph.io/x/conn/v3/physic"
	"periph.io/x/conn/v3/pin"

	"readback/drivers"
)

// pwmBlocks are the PWM controllers that reach the header, by the end of their device's name,
// with the channel behind each pin.
var pwmBlocks = []struct {
	device   string
	channels map[Pin]int
}{
	{"20c000.pwm", map[Pin]int{"GPIO12": 0, "GPIO13": 1, "GPIO18": 0, "GPIO19": 1}}, // Pi Zero to 4
	{"98000.pwm", map[Pin]int{"GPIO12": 0, "GPIO13": 1, "GPIO18": 2, "GPIO19": 3}},  // Pi 5
}

// udevWait is how long udev may take to hand a newly exported channel to the group.
const udevWait = time.Second

func checkPWMPin(p Pin) error {
	if _, ok := pwmBlocks[0].channels[p]; !ok && !strings.HasPrefix(string(p), "pwmchip") {
		return fmt.Errorf("pwm_pin: %s has no PWM; use GPIO12, GPIO13, GPIO18 or GPIO19, or name a channel like pwmchip1:0", p)
	}
	return nil
}

func (h host) findPWM(p Pin) (chip string, channel int, err error) {
	if name, digits, found := strings.Cut(string(p), ":"); found {
		channel, _ = strconv.Atoi(digits) // Canonical has checked it
		chip = filepath.Join(h.pwmRoot, name)
		if count, err := readNumber(filepath.Join(chip, "npwm")); err != nil || int64(channel) >= count {
			return "", 0, fmt.Errorf("%s: there is no such channel; look in %s for those that exist", p, h.pwmRoot)
		}
		return chip, channel, nil
	}
	chips, _ := filepath.Glob(filepath.Join(h.pwmRoot, "pwmchip*")) // the pattern is valid
	for _, chip := range chips {
		device, _ := os.Readlink(filepath.Join(chip, "device")) // a chip without one is not the header's
		for _, block := range pwmBlocks {
			if strings.HasSuffix(device, block.device) {
				return chip, block.channels[p], nil
			}
		}
	}
	n, _ := p.Number()
	function := 4
	if n >= 18 {
		function = 2
	}
	return "", 0, fmt.Errorf("%s: PWM is not switched on; add dtoverlay=pwm,pin=%d,func=%d to config.txt and reboot", p, n, function)
}

func (h host) inspectPWM(p Pin) error {
	chip, _, err := h.findPWM(p)
	if err != nil {
		return err
	}
	if err := unix.Access(filepath.Join(chip, "export"), unix.W_OK); err != nil {
		return fmt.Errorf("%s: %s: %w", p, chip, withPermissionFix(err))
	}
	return nil
}

// pwm is an exported channel. The kernel keeps it running when it is closed.
type pwm struct {
	pin.BasicPin
	// dir is locked, since sysfs itself would let two holders share a channel.
	dir       *os.File
	frequency physic.Frequency
}

func (h host) PWM(name string, idle gpio.Level, frequency physic.Frequency) (drivers.Output, error) {
	chip, channel, err := h.findPWM(Pin(name))
	if err != nil {
		return nil, err
	}
	p := &pwm{BasicPin: pin.BasicPin{N: name}, frequency: frequency}
	if p.dir, err = export(chip, channel); err != nil {
		return nil, fmt.Errorf("%s: %w", name, withPermissionFix(err))
	}
	if unix.Flock(int(p.dir.Fd()), unix.LOCK_EX|unix.LOCK_NB) != nil {
		err = errors.New("its PWM channel is busy; before the Pi 5, GPIO12 shares one with GPIO18 and GPIO13 with GPIO19, so use one of each pair")
	} else {
		err = p.takeOver(idle)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", name, withPermissionFix(err)), p.Close())
	}
	return p, nil
}

// takeOver leaves a running channel as it is, and starts any other at the idle level.
// Only a channel at rest lets its polarity be changed.
func (p *pwm) takeOver(idle gpio.Level) error {
	enabled, err := p.get("enable")
	if err != nil || enabled != 0 {
		return err
	}
	if inversed, _ := p.inversed(); inversed {
		// The kernel refuses any change while the period is zero, and some controllers have one polarity only.
		// Where this fails, PWM and Duty count the other way round.
		_ = writeNumber(filepath.Join(p.dir.Name(), "period"), p.frequency.Period().Nanoseconds())
		_ = writeText(filepath.Join(p.dir.Name(), "polarity"), "normal")
	}
	return p.Out(idle)
}

// inversed reports whether the duty cycle is the time that the pin is low.
func (p *pwm) inversed() (bool, error) {
	text, err := os.ReadFile(filepath.Join(p.dir.Name(), "polarity"))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return strings.TrimSpace(string(text)) == "inversed", err
}

func export(chip string, channel int) (*os.File, error) {
	dir := filepath.Join(chip, "pwm"+strconv.Itoa(channel))
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		if err := writeNumber(filepath.Join(chip, "export"), int64(channel)); err != nil {
			return nil, err
		}
		for began := time.Now(); unix.Access(filepath.Join(dir, "enable"), unix.W_OK) != nil && time.Since(began) < udevWait; {
			time.Sleep(20 * time.Millisecond)
		}
	}
	return os.Open(dir)
}

func (p *pwm) Out(level gpio.Level) error {
	if level {
		return p.PWM(gpio.DutyMax, p.frequency)
	}
	return p.PWM(0, p.frequency)
}

func (p *pwm) PWM(duty gpio.Duty, frequency physic.Frequency) error {
	inversed, err := p.inversed()
	if err != nil {
		return err
	}
	if inversed {
		duty = gpio.DutyMax - duty
	}
	period := frequency.Period().Nanoseconds()
	type setting struct {
		file  string
		value int64
	}
	steps := []setting{{"period", period}, {"duty_cycle", int64(math.Round(float64(period) * float64(duty) / float64(gpio.DutyMax)))}, {"enable", 1}}
	// The kernel refuses a period that is shorter than the duty cycle in force.
	if high, err := p.get("duty_cycle"); err == nil && high > period {
		steps[0], steps[1] = steps[1], steps[0]
	}
	for _, step := range steps {
		if err := writeNumber(filepath.Join(p.dir.Name(), step.file), step.value); err != nil {
			return err
		}
	}
	return nil
}

func (p *pwm) Duty() (gpio.Duty, error) {
	enabled, err1 := p.get("enable")
	period, err2 := p.get("period")
	high, err3 := p.get("duty_cycle")
	inversed, err4 := p.inversed()
	if err := errors.Join(err1, err2, err3, err4); err != nil {
		return 0, err
	}
	if enabled == 0 || period == 0 { // at rest it holds its inactive level
		high, period = 0, 1
	}
	if inversed {
		high = period - high
	}
	return gpio.Duty(math.Round(float64(high) / float64(period) * float64(gpio.DutyMax))), nil
}

func (p *pwm) Close() error { return p.dir.Close() }

func (p *pwm) get(file string) (int64, error) { return readNumber(filepath.Join(p.dir.Name(), file)) }

func readNumber(path string) (int64, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64)
}

func writeNumber(path string, n int64) error { return writeText(path, strconv.FormatInt(n, 10)) }

func writeText(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_TRUNC, 0)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}
