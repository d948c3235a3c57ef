package doctor

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	pins "periph.io/x/conn/v3/gpio"

	"readback/drivers/gpio"
	"readback/internal/config"
)

func (e *exam) pins() []Finding {
	uses := e.Config.Pins()
	if len(uses) == 0 {
		return nil
	}
	var findings []Finding
	bootFile, bootConfig := e.bootConfig()
	for _, use := range uses {
		// This user's permissions say nothing of a running gateway's, whose devices tell their own trouble.
		if err := e.Machine.InspectPin(use.Use); err != nil && (e.running == nil || !errors.Is(err, fs.ErrPermission)) {
			problem, fix, _ := strings.Cut(err.Error(), "; ")
			findings = append(findings, Finding{Fail, use.Owner(), problem, fix})
		}
	}
	if len(findings) == 0 {
		findings = append(findings, Finding{OK, "gpio", fmt.Sprintf("nothing stands in the way of the %d pins", len(uses)), ""})
	}
	for _, use := range uses {
		if use.Role != gpio.Sensed && use.Device.ID != "" {
			findings = append(findings, bootLevel(use, bootFile, bootConfig)...)
		}
	}
	return append(findings, e.afterCrash(uses, bootFile)...)
}

func (e *exam) bootConfig() (path, text string) {
	for _, path := range []string{"boot/firmware/config.txt", "boot/config.txt"} {
		if data, err := fs.ReadFile(e.Machine.Root, path); err == nil {
			return "/" + path, string(data)
		}
	}
	return "config.txt", ""
}

// bootLevel tells of an output that its power-on pull makes active.
func bootLevel(use config.PinUse, bootFile, bootConfig string) []Finding {
	wrongPull, towards, resistorTo, safe, setting := pins.PullUp, "up", "ground", "dl", "op,dl,pd"
	if use.ActiveLow {
		wrongPull, towards, resistorTo, safe, setting = pins.PullDown, "down", "3.3 V", "dh", "op,dh,pu"
	}
	if use.Pin.BootPull() != wrongPull {
		return nil
	}
	n, _ := use.Pin.Number()
	problem := fmt.Sprintf("%s is pulled %s from power-on, which can switch it on", use.Pin, towards)
	fix := fmt.Sprintf("fit 4.7 kΩ from %s to %s", use.Pin, resistorTo)
	switch {
	case n == 2 || n == 3:
		return []Finding{{Warn, use.Owner(), problem, "move it to a pin from GPIO9 to GPIO27, as this pull-up is soldered to the board"}}
	case bootDrive(bootConfig, n) == safe:
		return []Finding{{Note, use.Owner(), problem + " for the seconds until " + bootFile + " takes effect", fix + ", unless its board has one"}}
	case use.Role != gpio.Modulated:
		fix += fmt.Sprintf(", and add gpio=%d=%s to %s", n, setting, bootFile)
	}
	return []Finding{{Warn, use.Owner(), problem, fix}}
}

// bootDrive returns "dh" or "dl" if config.txt makes the pin an output. Only lines that hold for every model count.
func bootDrive(bootConfig string, pin int) string {
	drive, output, everyModel := "", false, true
	for line := range strings.Lines(bootConfig) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "[") {
			everyModel = line == "[all]"
		}
		fields := strings.Split(line, "=")
		if len(fields) != 3 || fields[0] != "gpio" || !everyModel || !listsPin(fields[1], pin) {
			continue
		}
		for setting := range strings.SplitSeq(fields[2], ",") {
			switch setting = strings.TrimSpace(setting); setting {
			case "dh", "dl":
				drive = setting
			case "op", "ip":
				output = setting == "op"
			}
		}
	}
	if !output {
		return ""
	}
	return drive
}

// listsPin reads a list like 3,7-9.
func listsPin(list string, pin int) bool {
	return slices.ContainsFunc(strings.Split(list, ","), func(span string) bool {
		first, last, isRange := strings.Cut(strings.TrimSpace(span), "-")
		if !isRange {
			last = first
		}
		from, fromErr := strconv.Atoi(first)
		to, toErr := strconv.Atoi(last)
		return fromErr == nil && toErr == nil && from <= pin && pin <= to
	})
}

// persistence is Y if the kernel keeps a dead program's outputs driven, N if it lets go, and empty if it does not say.
func (e *exam) persistence() string {
	// A kernel for many boards has each one's setting, so only that of this board's own controller counts.
	module := "pinctrl_bcm2835"
	switch board, _ := fs.ReadFile(e.Machine.Root, "sys/firmware/devicetree/base/compatible"); {
	case strings.Contains(string(board), "brcm,bcm2712"):
		module = "pinctrl_rp1"
	case !strings.Contains(string(board), "raspberrypi,"):
		return ""
	}
	value, _ := fs.ReadFile(e.Machine.Root, "sys/module/"+module+"/parameters/persist_gpio_outputs") // missing is unknown
	return strings.TrimSpace(string(value))
}

func (e *exam) afterCrash(uses []config.PinUse, bootFile string) []Finding {
	if !slices.ContainsFunc(uses, func(u config.PinUse) bool { return u.Role != gpio.Sensed }) {
		return nil
	}
	persistence := e.persistence()
	if persistence == "N" && slices.ContainsFunc(uses, outlastsACrash) {
		return append(essentialRelays(uses), Finding{Warn, "gpio", "the kernel lets go of header lines when the gateway dies, but PWM and other chips may run on",
			"run the gateway as the packaged service, whose stop hook ends them"})
	}
	switch persistence {
	case "Y":
		return []Finding{{Warn, "gpio", "the kernel keeps outputs driven after a crash, until the stop hook has run", "add dtparam=strict_gpiod to " + bootFile + " and reboot"}}
	case "":
		return []Finding{{Warn, "gpio", "the kernel does not say whether it keeps outputs driven after a crash, so assume that it does",
			"run the gateway as the packaged service, whose stop hook releases them, and fit a watchdog relay on gpio.heartbeat"}}
	}
	return append(essentialRelays(uses), Finding{OK, "gpio", "the kernel lets go of outputs when the gateway dies", ""})
}

func outlastsACrash(use config.PinUse) bool {
	_, onHeader := use.Pin.Number()
	return use.Role == gpio.Modulated || (use.Role != gpio.Sensed && !onHeader)
}

func essentialRelays(uses []config.PinUse) (findings []Finding) {
	for _, use := range uses {
		if use.Role == gpio.Held && use.Device.Essential {
			findings = append(findings, Finding{Warn, use.Owner(), "it is essential, and its relay drops whenever the gateway stops",
				"unless you have already, wire it to run with the relay at rest and set invert: true"})
		}
	}
	return findings
}
