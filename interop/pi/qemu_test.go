//go:build slow

package pi

import (
	"bufio"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"readback/interop/peer"
)

// patience is long, since the guest is emulated.
const patience = 5 * time.Minute

// masked units would take the serial line, or only slow the boot.
var masked = []string{
	"serial-getty@ttyAMA0.service", "getty.target", "timers.target", "systemd-udev-trigger.service", "ldconfig.service",
	"systemd-hwdb-update.service", "systemd-journal-catalog-update.service", "systemd-logind.service",
}

// guest is a booted machine: a shell inside it, and its hardware as seen from outside.
type guest struct {
	t             *testing.T
	serial, qtest conversation
}

type conversation struct {
	net.Conn
	*bufio.Reader
}

func boot(t *testing.T, files map[string]string, kernelOptions string, machine ...string) *guest {
	qemu, dir := peer.Apt(t, "qemu-system-aarch64", "qemu-system-arm"), t.TempDir()
	listen := func(name string) *net.UnixListener {
		listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: filepath.Join(dir, name)})
		peer.Must(t, err)
		t.Cleanup(func() { _ = listener.Close() })
		return listener
	}
	serial, qtest := listen("serial"), listen("qtest")
	peer.Start(t, exec.Command(qemu, append(machine,
		"-accel", "tcg", "-nic", "none", "-display", "none", "-monitor", "none", "-no-reboot",
		"-serial", "unix:"+serial.Addr().String(), "-qtest", "unix:"+qtest.Addr().String(), "-qtest-log", "none",
		"-kernel", filepath.Join(debian(t), "kernel"), "-initrd", initrd(t, files),
		"-append", "console=ttyAMA0 quiet panic=-1 systemd.firstboot=0 "+kernelOptions+" systemd.mask="+strings.Join(masked, " systemd.mask="),
	)...))
	accept := func(listener *net.UnixListener) conversation {
		peer.Must(t, listener.SetDeadline(time.Now().Add(time.Minute)))
		conn, err := listener.Accept()
		peer.Must(t, err)
		return conversation{conn, bufio.NewReader(conn)}
	}
	g := &guest{t: t, serial: accept(serial), qtest: accept(qtest)}
	g.until(g.serial, regexp.MustCompile(`shell-is-up`))
	g.run("dmesg -n 1; export SYSTEMD_PAGER= SYSTEMD_COLORS=0")
	return g
}

// until reads up to a line that matches, and returns what came before it and the match.
func (g *guest) until(c conversation, end *regexp.Regexp) (before string, match []string) {
	g.t.Helper()
	peer.Must(g.t, c.SetDeadline(time.Now().Add(patience)))
	for {
		line, err := c.ReadString('\n')
		if match = end.FindStringSubmatch(line); match != nil {
			return before, match
		}
		if before += strings.TrimRight(line, "\r\n") + "\n"; err != nil {
			g.t.Fatalf("waiting for %s: %v\n%s", end, err, before)
		}
	}
}

func (g *guest) send(c conversation, format string, args ...any) {
	g.t.Helper()
	peer.Must(g.t, c.SetDeadline(time.Now().Add(patience)))
	_, err := fmt.Fprintf(c, format+"\n", args...)
	peer.Must(g.t, err)
}

// begin starts a shell command, and end waits for it.
func (g *guest) begin(command string) {
	g.send(g.serial, `{ %s; } </dev/null 2>&1; printf '\nended=%%s\n' $?`, command)
}

func (g *guest) end(wantCode int) string {
	g.t.Helper()
	out, code := g.until(g.serial, regexp.MustCompile(`^ended=(\d+)`))
	if code[1] != strconv.Itoa(wantCode) {
		g.begin("journalctl --no-pager -n 40")
		log, _ := g.until(g.serial, regexp.MustCompile(`^ended=`))
		g.t.Fatalf("exit code %s, want %d:\n%s\nthe system's log:\n%s", code[1], wantCode, out, log)
	}
	return strings.TrimSpace(out)
}

func (g *guest) run(command string) string {
	g.t.Helper()
	return g.expect(0, command)
}

func (g *guest) expect(code int, command string) string {
	g.t.Helper()
	g.begin(command)
	return g.end(code)
}

// await repeats a shell command until it succeeds.
func (g *guest) await(command string) {
	g.t.Helper()
	g.run("until " + command + "; do sleep 0.5; done")
}

// register reads the emulated hardware, without the guest's knowledge.
func (g *guest) register(address uint32) uint64 {
	g.t.Helper()
	g.send(g.qtest, "readl %#x", address)
	_, match := g.until(g.qtest, regexp.MustCompile(`^OK (0x\w+)`))
	value, err := strconv.ParseUint(match[1], 0, 64)
	peer.Must(g.t, err)
	return value
}

// step stops the test at the first failure, since each step builds on the last.
func (g *guest) step(name string, work func(t *testing.T)) {
	parent := g.t
	passed := parent.Run(name, func(t *testing.T) {
		g.t = t
		work(t)
	})
	if g.t = parent; !passed {
		parent.FailNow()
	}
}

// asMember runs what follows as a user who has no right but the service's group.
const asMember = "setpriv --reuid 1000 --regid 1000 --groups readback "

func (g *guest) install() {
	g.t.Helper()
	g.run("timeout 200 dpkg -i /proof/readback.deb || systemctl list-jobs; systemctl is-active readback")
}
