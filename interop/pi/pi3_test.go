//go:build slow

package pi

import (
	"path/filepath"
	"testing"

	"readback/interop/peer"
)

// TestGuestOnAPi3 runs the Pi's own pin controller and its kernel driver, set to keep a dead program's lines driven.
func TestGuestOnAPi3(t *testing.T) {
	const modes10to19, levels = 0x3f200004, 0x3f200034
	fdtput, tree := peer.Apt(t, "fdtput", "device-tree-compiler"), filepath.Join(t.TempDir(), "pi3.dtb")
	peer.Run(t, "", "cp", filepath.Join(debian(t), "pi3.dtb"), tree)
	peer.Run(t, "", fdtput, "-t", "s", tree, "/soc/serial@7e201000/bluetooth", "status", "disabled") // it has the console's UART
	peer.Run(t, "", fdtput, "-t", "s", tree, "/aliases", "serial0", "/soc/serial@7e201000")
	peer.Run(t, "", fdtput, "-t", "s", tree, "/aliases", "serial1", "/soc/serial@7e215040")
	// This board is slow to emulate, so it boots to the shell and nothing else.
	g := boot(t, map[string]string{
		"etc/systemd/system/shell.service.d/alone.conf": "[Unit]\nDefaultDependencies=no\n",
		"proof/gateway.yaml": `
devices:
  - {id: pump, preset: pump, driver: {type: gpio, pin: P1_11}, verify: {timeout: 30s}}
  - {id: lamp, kind: light, driver: {type: gpio, pin: GPIO4}} # a line that the device tree leaves unnamed
`}, "systemd.unit=shell.service pinctrl_bcm2835.persist_gpio_outputs=y", "-M", "raspi3b", "-dtb", tree)
	isOutput := func() bool { return g.register(modes10to19)>>21&7 == 1 }
	driven := func() bool { return isOutput() && g.register(levels)>>17&1 == 1 }
	startPump := func() {
		g.run("gateway serve 2>log & until grep -q ready log; do sleep 1; done; gateway set pump on=true")
		if !driven() {
			g.t.Fatal("GPIO17 is not high")
		}
	}

	g.step("pins are found by the chip's label", func(t *testing.T) {
		g.run("cd /proof && dpkg-deb -x readback.deb . && PATH=$PATH:/proof/usr/bin")
		startPump()
		if g.run("gateway set lamp on=true"); g.register(levels)>>4&1 != 1 {
			t.Fatal("GPIO4 is not high")
		}
	})
	g.step("a kernel that keeps outputs driven is told of, and the hook makes up for it", func(t *testing.T) {
		contains(t, g.run("gateway doctor"), "dtparam=strict_gpiod")
		if g.expect(137, "kill -9 $!; wait $!"); !driven() {
			t.Fatal("the kernel let go, so the hook has nothing to prove")
		}
		if g.run("gateway stop-outputs"); !isOutput() || driven() {
			t.Fatal("GPIO17 is not driven low")
		}
	})
}
