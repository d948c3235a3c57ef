//go:build slow

// Package pi proves the release builds under emulation. Run it by make prove-binaries and make prove-pi.
package pi

import (
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"readback/interop/peer"
)

func dist(t *testing.T, name string) string { return filepath.Join(peer.Root(t), "dist", name) }

func contains(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Fatalf("no %q in:\n%s", want, text)
		}
	}
}

// sayInDemo runs the main job far from the checkout: a write that holds, and one that a device does not carry out.
func sayInDemo(t *testing.T, gateway ...string) {
	t.Helper()
	say := append(gateway[1:len(gateway):len(gateway)], "demo", "--listen", "127.0.0.1:0", "--json", "--say", "turn off the living room light")
	contains(t, decided(t, gateway[0], say...), `"outcome": "done"`, `"outcome": "verified"`)
	contains(t, decided(t, gateway[0], append(say, "--fault", "living_room_light=stuck")...), `"outcome": "failed"`, "it reads on=true")
}

// decided runs the demo again if it ends unknown, as it rightly does when emulation on a busy machine outlasts a write's timeout.
func decided(t *testing.T, program string, args ...string) string {
	const exitUnknown = 5
	for try := 1; ; try++ {
		demo := exec.Command(program, args...)
		demo.Dir = t.TempDir()
		out, err := demo.CombinedOutput()
		if demo.ProcessState.ExitCode() != exitUnknown || try == 5 {
			return string(out)
		}
		t.Log("trying again after", err)
	}
}

func TestBinaries(t *testing.T) {
	peer.Run(t, dist(t, ""), "sha256sum", "--check", "SHA256SUMS")
	for _, board := range []struct{ name, deb, qemu, cpu string }{
		{"Pi Zero", "armhf", "qemu-arm", "arm1176"},
		{"Pi 2", "armhf", "qemu-arm", "cortex-a7"},
		{"Pi 3", "arm64", "qemu-aarch64", "cortex-a53"},
		{"Pi 4", "arm64", "qemu-aarch64", "cortex-a72"},
		{"Pi 5", "arm64", "qemu-aarch64", "cortex-a76"},
		{"PC", "amd64", "qemu-x86_64", "qemu64"},
	} {
		t.Run(board.name, func(t *testing.T) {
			root := t.TempDir()
			peer.Run(t, "", "dpkg-deb", "--extract", dist(t, "readback_"+board.deb+".deb"), root)
			gateway := filepath.Join(root, "usr/bin/gateway")
			binary, err := elf.Open(gateway)
			peer.Must(t, err)
			if binary.Section(".interp") != nil {
				t.Error("it is not static")
			}
			peer.Must(t, binary.Close())
			sayInDemo(t, peer.Apt(t, board.qemu, "qemu-user"), "-cpu", board.cpu, gateway)
		})
	}
}

func TestUnit(t *testing.T) {
	analyze := peer.Apt(t, "systemd-analyze", "systemd")
	unit, err := os.ReadFile(filepath.Join(peer.Root(t), "packaging/readback.service"))
	peer.Must(t, err)
	path := filepath.Join(t.TempDir(), "readback.service")
	peer.Must(t, os.WriteFile(path, []byte(strings.ReplaceAll(string(unit), "/usr/bin/gateway", dist(t, "gateway-linux-amd64"))), 0o644))
	peer.Run(t, "", analyze, "verify", "--recursive-errors=no", path)
	report := strings.TrimSpace(peer.Run(t, "", analyze, "security", "--offline=true", "--threshold=30", path))
	t.Log(report[strings.LastIndexByte(report, '\n')+1:])
}

// TestSource builds what is committed, as a newcomer would, and runs it with the source gone.
func TestSource(t *testing.T) {
	bin, clone := t.TempDir(), t.TempDir()
	t.Setenv("GOBIN", bin)
	peer.Run(t, "", "git", "clone", "--quiet", "--depth", "1", "file://"+peer.Root(t), clone)
	peer.Run(t, clone, "go", "install", "./cmd/gateway")
	peer.Must(t, os.RemoveAll(clone))
	sayInDemo(t, filepath.Join(bin, "gateway"))
}

func TestSourceNeedsCgo(t *testing.T) {
	t.Setenv("GOBIN", t.TempDir())
	t.Setenv("CGO_ENABLED", "0")
	install := exec.Command("go", "install", "./cmd/gateway")
	install.Dir = peer.Root(t)
	out, err := install.CombinedOutput()
	if err == nil {
		t.Fatal("it builds without cgo")
	}
	contains(t, string(out), "Readback needs cgo")
}
