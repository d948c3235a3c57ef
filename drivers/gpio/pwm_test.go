package gpio

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"periph.io/x/conn/v3/gpio"
	"periph.io/x/conn/v3/physic"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// sysfs is a directory in the shape of /sys/class/pwm, with every channel exported.
func sysfs(t *testing.T, devices ...string) host {
	h := host{pwmRoot: t.TempDir()}
	for i, device := range devices {
		chip := filepath.Join(h.pwmRoot, "pwmchip"+string(rune('0'+i)))
		for _, channel := range []string{"pwm0", "pwm1", "pwm2", "pwm3"} {
			must(t, os.MkdirAll(filepath.Join(chip, channel), 0o755))
			for _, file := range []string{"enable", "period", "duty_cycle"} {
				must(t, os.WriteFile(filepath.Join(chip, channel, file), []byte("0\n"), 0o644))
			}
		}
		must(t, os.Symlink("../../../"+device, filepath.Join(chip, "device")))
	}
	return h
}

func TestPWMOnAPi5(t *testing.T) {
	h := sysfs(t, "1f0009c000.pwm", "1f00098000.pwm") // the first one has the fan
	want := func(want string) {
		t.Helper()
		var got []string
		for _, file := range []string{"enable", "period", "duty_cycle"} {
			text, err := os.ReadFile(filepath.Join(h.pwmRoot, "pwmchip1/pwm2", file))
			must(t, err)
			got = append(got, string(text))
		}
		if strings.Join(got, " ") != want {
			t.Fatalf("the channel has %q, want %s", got, want)
		}
	}
	pin, err := h.PWM("GPIO18", gpio.High, physic.KiloHertz)
	must(t, err)
	want("1 1000000 1000000")
	must(t, pin.PWM(gpio.DutyMax/4, physic.KiloHertz))
	must(t, pin.Close())

	pin, err = h.PWM("GPIO18", gpio.Low, physic.KiloHertz)
	must(t, err)
	want("1 1000000 250000") // a restart leaves it as it is
	if duty, err := pin.Duty(); duty != gpio.DutyMax/4 || err != nil {
		t.Fatalf("it reads %s, %v", duty, err)
	}
	must(t, os.Remove(filepath.Join(h.pwmRoot, "pwmchip1/pwm2/duty_cycle")))
	if _, err := pin.Duty(); err == nil {
		t.Fatal("a failed read passed for off")
	}
	must(t, pin.Close())
}

func TestPWMTroubleComesWithItsFix(t *testing.T) {
	h := sysfs(t, "fe20c000.pwm")
	pin, err := h.PWM("GPIO12", gpio.Low, physic.KiloHertz)
	must(t, err)
	if _, err := h.PWM("GPIO18", gpio.Low, physic.KiloHertz); err == nil || !strings.Contains(err.Error(), "GPIO12 shares one with GPIO18") {
		t.Error(err)
	}
	must(t, pin.Close())
	if _, err := sysfs(t).PWM("GPIO18", gpio.Low, physic.KiloHertz); err == nil || !strings.Contains(err.Error(), "dtoverlay=pwm,pin=18,func=2") {
		t.Error(err)
	}
}

func TestPWMPolarityIsSetAndRead(t *testing.T) {
	h := sysfs(t, "fe20c000.pwm")
	polarity, cycle := filepath.Join(h.pwmRoot, "pwmchip0/pwm0/polarity"), filepath.Join(h.pwmRoot, "pwmchip0/pwm0/duty_cycle")
	must(t, os.WriteFile(polarity, []byte("inversed\n"), 0o644))
	pin, err := h.PWM("GPIO12", gpio.Low, physic.KiloHertz)
	must(t, err)
	if text, _ := os.ReadFile(polarity); string(text) != "normal" {
		t.Errorf("a channel at rest is left %s", text)
	}

	must(t, os.WriteFile(polarity, []byte("inversed\n"), 0o644)) // as one that was found running
	if duty, err := pin.Duty(); duty != gpio.DutyMax || err != nil {
		t.Errorf("a pin that is held high reads %s, %v", duty, err)
	}
	must(t, pin.Out(gpio.Low))
	if text, _ := os.ReadFile(cycle); string(text) != "1000000" {
		t.Errorf("off is an inversed duty cycle of %s", text)
	}
	must(t, pin.Close())
}
