//go:build interop

// Package homekit_test puts the bridge before two independent controllers, and the driver before HAP-NodeJS.
// Each test runs in a network namespace of its own, so that no mDNS leaves it.
package homekit_test

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"readback/internal/client"
	"readback/interop/peer"
)

const (
	pin, wrongPIN = "314-15-926", "271-82-818"
	// The two networks have addresses that are set aside for examples.
	homeAddress, otherAddress = "192.0.2.1", "198.51.100.1"
)

// TestMain runs every test at once, as they mostly wait for installs and for mDNS.
func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "4") // the flag is the testing package's own
	m.Run()
}

func python(t *testing.T, pkg string) string {
	dir := peer.Cached(t, pkg, func(dir string) {
		peer.Run(t, dir, "python3", "-m", "venv", dir)
		peer.Run(t, dir, filepath.Join(dir, "bin", "pip"), "install", "-q", "--no-compile", pkg)
	})
	return filepath.Join(dir, "bin", "python")
}

// isolated is peer.Isolated with two networks, as on a Pi that has a cable and Wi-Fi.
func isolated(t *testing.T) bool {
	ip := peer.Apt(t, "ip", "iproute2")
	if !peer.Isolated(t) {
		return false
	}
	for name, address := range map[string]string{"home": homeAddress, "other": otherAddress} {
		peer.Run(t, "", ip, "link", "add", name+"0", "type", "veth", "peer", "name", name+"1")
		peer.Run(t, "", ip, "address", "add", address+"/24", "dev", name+"0")
		for _, end := range []string{name + "0", name + "1"} {
			peer.Run(t, "", ip, "link", "set", end, "addrgenmode", "none")
			peer.Run(t, "", ip, "link", "set", end, "up")
		}
	}
	peer.Run(t, "", ip, "route", "add", "default", "dev", "home0")
	return true
}

// gateway is the built binary with a config and a data directory.
type gateway struct {
	*peer.Process
	t      *testing.T
	config string
}

func newGateway(t *testing.T, yaml string) *gateway {
	g := &gateway{t: t, config: filepath.Join(t.TempDir(), "gateway.yaml")}
	g.configure(yaml)
	return g
}

func (g *gateway) configure(yaml string) { peer.Must(g.t, os.WriteFile(g.config, []byte(yaml), 0o600)) }

func (g *gateway) command(args ...string) *exec.Cmd {
	return exec.Command(peer.Gateway(g.t), append(args, "--config", g.config)...)
}

func (g *gateway) up() {
	g.Process = peer.Serve(g.t, g.command("serve"), &client.Client{URL: "http://127.0.0.1:8470"})
}

// run checks a command's exit code, and returns what it printed.
func (g *gateway) run(line string, code int) string {
	g.t.Helper()
	cmd := g.command(strings.Fields(line)...)
	out, _ := cmd.CombinedOutput() // the exit code tells
	if cmd.ProcessState.ExitCode() != code {
		g.t.Fatalf("gateway %s: %v, want %d\n%s", line, cmd.ProcessState, code, out)
	}
	return string(out)
}

func ask[T any](g *gateway, line string) (answer T) {
	g.t.Helper()
	peer.Must(g.t, json.Unmarshal([]byte(g.run(line+" --json", 0)), &answer))
	return answer
}
