//go:build slow

package pi

import (
	"path/filepath"
	"testing"

	"readback/interop/peer"
)

// TestGuestOnAPi3 runs the Pi's own pin controller and its kernel driver, which can let go of a dead program's lines.
func TestGuestOnAPi3(t *testing.T) {
	const modes10to19, levels = 0x3f200004, 0x3f200034
	fdtput, tree := peer.Apt(t, "fdtput", "device-tree-compiler"), filepath.Join(t.TempDir(), "pi3.dtb")
	peer.Run(t, "", "cp", filepath.Join(debian(t), "pi3.dtb"), tree)
	peer.Run(t, "", fdtput, "-t", "s", tree, "/soc/serial@7e201000/bluetooth", "status", "disabled") // it has the console's UART
	peer.Run(t, "", fdtput, "-t", "s", tree, "/aliases", "serial0", "/soc/serial@7e201000")
	peer.Run(t, "", fdtput, "-t", "s", tree, "/aliases", "serial1", "/soc/serial@7e215040")
	g := boot(t, map[string]string{"gateway.yaml": `
data_dir: /var/lib/readback
devices:
  - {id: pump, preset: pump, driver: {type: gpio, pin: P1_11}}
  - {id: lamp, kind: light, driver: {type: gpio, pin: GPIO4}} # a line that the device tree leaves unnamed
`}, "-M", "raspi3b", "-dtb", tree)
	isOutput := func() bool { return g.register(modes10to19)>>21&7 == 1 }
	driven := func() bool { return isOutput() && g.register(levels)>>17&1 == 1 }
	const persist = "/sys/module/pinctrl_bcm2835/parameters/persist_gpio_outputs"

	g.step("pins are found by the chip's label", func(t *testing.T) {
		g.install()
		g.run("cat /proof/gateway.yaml >/etc/readback/gateway.yaml; systemctl restart readback")
		g.run(asMember + "gateway set lamp on=true && " + asMember + "gateway set pump on=true")
		if !driven() || g.register(levels)>>4&1 != 1 {
			t.Fatal("GPIO17 and GPIO4 are not both high")
		}
	})
	g.step("a kernel that keeps outputs driven is told of, and the hook makes up for it", func(t *testing.T) {
		g.run("echo Y >" + persist)
		contains(t, g.run(asMember+"gateway doctor"), "dtparam=strict_gpiod")
		g.run("echo '{{{' >/etc/readback/gateway.yaml; kill -9 $(systemctl show -P MainPID readback)")
		g.await("systemctl -q is-failed readback")
		if !isOutput() || driven() {
			t.Fatal("GPIO17 is not driven low")
		}
	})
	g.step("without the hook it would have stayed on", func(t *testing.T) {
		g.run("gateway serve -c /proof/gateway.yaml 2>/dev/null & until gateway set pump on=true -c /proof/gateway.yaml; do sleep 1; done")
		g.expect(137, "kill -9 $!; wait $!")
		if !driven() {
			t.Fatal("the kernel let go, so the last step proved nothing")
		}
	})
}
