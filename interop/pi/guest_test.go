//go:build slow

package pi

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"readback/interop/peer"
)

// The eight lines of the virt board's PL061, which the device tree names like a Pi's.
const (
	valve = iota
	pump
	flow
	doorButton
	doorClosed
	doorOpen
	freezer
	stopButton
)

var lineNames = []string{"GPIO17", "GPIO27", "GPIO22", "GPIO23", "GPIO24", "GPIO25", "GPIO5", "GPIO6"}

const house = `
data_dir: /var/lib/readback
gpio: {emergency_stop: {pin: GPIO6}}
devices:
  - {id: valve, kind: valve, driver: {type: gpio, pin: GPIO17, active_low: true}, safety: {max_on: 30m}}
  - {id: pump, kind: motor, driver: {type: gpio, pin: GPIO27}, safety: {max_on: 1h, requires: [{device: valve, is: {open: true}}]}}
  - {id: flow, name: "${METER}", kind: sensor, class: flow, driver: {type: gpio, pin: GPIO22, pulses_per_litre: 10, window: 500ms}}
  - {id: garage, preset: garage_door, verify: {timeout: 20s},
     driver: {type: gpio, pulse_pin: GPIO23, active_low: true, closed_pin: GPIO24, open_pin: GPIO25}}
  - {id: freezer, kind: switch, essential: true, driver: {type: gpio, pin: GPIO5}}
`

const pl061Levels, pl061Directions, pl061Pending = 0x90303fc, 0x9030400, 0x9030414

// board is a guest whose pins the test watches and drives.
type board struct {
	*guest
	device, trace string
	// resetTrace is how much of the trace the board's own reset wrote.
	resetTrace int
}

func bootVirt(t *testing.T, files map[string]string) *board {
	qemu, dir := peer.Apt(t, "qemu-system-aarch64", "qemu-system-arm"), t.TempDir()
	fdtput, tree := peer.Apt(t, "fdtput", "device-tree-compiler"), filepath.Join(dir, "virt.dtb")
	machine := []string{"-M", "virt", "-cpu", "cortex-a53", "-m", "1024", "-nic", "none", "-display", "none"}
	peer.Run(t, "", qemu, append(machine, "-machine", "dumpdtb="+tree)...)
	peer.Run(t, "", fdtput, append([]string{"-t", "s", tree, "/pl061@9030000", "gpio-line-names"}, lineNames...)...)
	peer.Run(t, "", fdtput, "-r", tree, "/gpio-keys") // the power button has one of the lines

	monitor := exec.Command(qemu, append(machine, "-S", "-monitor", "stdio")...)
	monitor.Stdin = strings.NewReader("info qom-tree\nquit\n")
	objects, err := monitor.Output()
	peer.Must(t, err)
	device := regexp.MustCompile(`(/device\[\d+\]) \(pl061\)`).FindSubmatch(objects)
	if device == nil {
		t.Fatalf("no PL061 in:\n%s", objects)
	}
	b := &board{device: "/machine/unattached" + string(device[1]), trace: filepath.Join(dir, "trace")}
	b.guest = boot(t, files, "systemd.unit=multi-user.target", append(machine[:6], "-dtb", tree, "-trace", "pl061_set_output", "-D", b.trace)...)
	trace, err := os.ReadFile(b.trace)
	peer.Must(t, err)
	b.resetTrace = len(trace)
	for _, pulledUp := range []int{valve, doorButton, doorOpen, stopButton} {
		b.drive(pulledUp, 1)
	}
	return b
}

// drive plays what is wired to an input.
func (b *board) drive(line, level int) {
	b.send(b.qtest, "set_irq_in %s unnamed-gpio-in %d %d", b.device, line, level)
	b.until(b.qtest, regexp.MustCompile(`^OK`))
}

func (b *board) drives(line, level int) bool {
	return b.register(pl061Directions)>>line&1 == 1 && int(b.register(pl061Levels)>>line&1) == level
}

func (b *board) want(line, level int) {
	b.t.Helper()
	if !b.drives(line, level) {
		b.t.Fatalf("%s is not driven to %d", lineNames[line], level)
	}
}

// changes lists every change of an output since the boot, however short, as "line=level".
func (b *board) changes(lines ...int) string {
	trace, err := os.ReadFile(b.trace)
	peer.Must(b.t, err)
	var changes []string
	for _, change := range regexp.MustCompile(`setting output (\d) to (\d)`).FindAllStringSubmatch(string(trace[b.resetTrace:]), -1) {
		for _, line := range lines {
			if change[1] == fmt.Sprint(line) {
				changes = append(changes, lineNames[line]+"="+change[2])
			}
		}
	}
	return strings.Join(changes, " ")
}

func (b *board) wantChanges(want string, lines ...int) {
	b.t.Helper()
	if got := b.changes(lines...); got != want {
		b.t.Fatalf("the changes are %q, want %q", got, want)
	}
}

func (b *board) water() {
	b.t.Helper()
	b.run(asMember + "gateway set valve open=true && " + asMember + "gateway set pump on=true")
	b.want(valve, 0)
	b.want(pump, 1)
}

func (b *board) wantSafe() {
	b.t.Helper()
	b.want(valve, 1)
	b.want(pump, 0)
	b.wantChanges("GPIO5=1", freezer)
	b.wantChanges("GPIO23=1 GPIO23=0 GPIO23=1 GPIO23=0 GPIO23=1", doorButton) // the two pulses that were asked for
	if changes := b.changes(valve, pump); !strings.HasSuffix(changes, "GPIO27=0 GPIO17=1") {
		b.t.Fatalf("the pump did not stop before its valve: %s", changes)
	}
}

func TestGuest(t *testing.T) {
	t.Parallel()
	b := bootVirt(t, map[string]string{"proof/gateway.yaml": house})
	b.step("the package installs and starts a service that moves nothing", func(t *testing.T) {
		b.install()
		contains(t, b.run("stat -c %U /proc/$(systemctl show -P MainPID readback); systemctl is-enabled readback"), "readback\nenabled")
		b.wantChanges("", valve, pump, doorButton, freezer)
		contains(t, b.run(asMember+"gateway demo --listen 127.0.0.1:0 --json --say 'turn off the living room light'"), `"outcome": "verified"`)
	})
	b.step("active-low lines never glitch at a start", func(t *testing.T) {
		b.run(`cat /proof/gateway.yaml >/etc/readback/gateway.yaml; echo "METER='Water meter'" >>/etc/readback/env`)
		b.run("systemctl restart readback && systemctl restart readback")
		contains(t, b.run(asMember+"gateway check && "+asMember+"gateway get garage --json"), `"position": 0`)
		b.wantChanges("GPIO17=1 GPIO23=1", valve, pump, doorButton, freezer)
	})
	b.step("outputs follow writes, and reading leaves them alone", func(t *testing.T) {
		contains(t, b.run(asMember+"gateway set freezer on=true --json"), `"evidence": "reported"`)
		b.run(asMember + "gateway get freezer")
		b.want(freezer, 1)
	})
	b.step("edges are counted", func(t *testing.T) {
		for range 25 {
			b.drive(flow, 1)
			b.drive(flow, 0)
			peer.Eventually(t, "the kernel to take the edge", func() bool { return b.register(pl061Pending)>>flow&1 == 0 })
			time.Sleep(50 * time.Millisecond)
		}
		contains(t, b.run(asMember+"gateway get flow --json"), `"total": 2.5`)
	})
	b.step("a door is verified by its end switch, and fails without it", func(t *testing.T) {
		b.begin(asMember + "gateway set garage position=100 --json")
		peer.Eventually(t, "a pulse", func() bool { return b.changes(doorButton) == "GPIO23=1 GPIO23=0 GPIO23=1" })
		b.drive(doorClosed, 1)
		time.Sleep(2 * time.Second)
		b.drive(doorOpen, 0)
		contains(t, b.end(0), `"outcome": "verified"`, `"evidence": "witnessed"`)
		contains(t, b.expect(4, asMember+"gateway set garage position=0"), "it reads position=100")
	})
	b.step("the button stops the house", func(t *testing.T) {
		b.water()
		b.drive(stopButton, 0)
		peer.Eventually(t, "the valve to shut", func() bool { return b.drives(valve, 1) })
		b.wantSafe()
		b.drive(stopButton, 1)
		b.expect(3, asMember+"gateway set valve open=true")
		b.run(asMember + "gateway resume")
	})
	b.step("the doctor and the sandbox", func(t *testing.T) {
		report := b.run(asMember + "gateway doctor")
		t.Log(report)
		contains(t, report, "gpio=17=op,dh,pu", "garage: its writes are witnessed")
		b.run("grep -qa $(cat /proc/sys/kernel/random/boot_id) /var/lib/readback/journal.db*")
		b.run("systemctl reload readback")
	})
	b.step("the stop hook leaves a living daemon's outputs alone", func(t *testing.T) {
		b.water()
		b.expect(3, "gateway stop-outputs")
		b.want(pump, 1)
	})
	b.step("the watchdog ends a frozen daemon", func(t *testing.T) {
		contains(t, b.run("systemctl show -p NRestarts readback"), "NRestarts=0") // it was fed until now
		b.run("kill -STOP $(systemctl show -P MainPID readback)")
		b.await(`[ "$(systemctl show -P NRestarts readback)" = 1 ] && systemctl -q is-active readback`)
		b.wantSafe()
	})
	b.step("installing again keeps config and data", func(t *testing.T) {
		before := b.run("cat /etc/readback/* /var/lib/readback/token | sha256sum")
		b.install()
		contains(t, b.run("cat /etc/readback/* /var/lib/readback/token | sha256sum"), before)
		contains(t, b.run(asMember+"gateway log"), "freezer")
		b.wantSafe()
	})
	b.step("after kill -9 the stop hook makes it safe, with config and journal broken", func(t *testing.T) {
		b.water()
		b.run("echo '{{{' >/etc/readback/gateway.yaml; for f in /var/lib/readback/journal.db*; do rm $f; echo junk >$f; done")
		killed := time.Now()
		b.run("kill -9 $(systemctl show -P MainPID readback)")
		peer.Eventually(t, "the valve to shut", func() bool { return b.drives(valve, 1) })
		t.Logf("shut %.1f s after the kill", time.Since(killed).Seconds())
		b.await("systemctl -q is-failed readback") // no daemon can start on this config, so it was the hook
		b.wantSafe()
		t.Log(b.run("journalctl --no-pager -o cat -u readback -n 12"))
	})
	b.step("missing permission and a busy line come with their fix", func(t *testing.T) {
		b.run("cat /proof/gateway.yaml >/etc/readback/gateway.yaml")
		contains(t, b.expect(1, asMember+"gateway doctor"), "permission denied", "adduser USER gpio")
		b.run("cd /sys/class/gpio && cat gpiochip*/base >export; cd /")
		contains(t, b.expect(1, "gateway doctor"), `GPIO17 is busy: "sysfs" holds it`)
	})
	b.step("removing keeps the data", func(t *testing.T) {
		b.run("dpkg --purge readback >/dev/null 2>&1 && test ! -e /usr/bin/gateway && test -s /var/lib/readback/token")
	})
}
