//go:build interop

// Package mcp tests the built gateway with the official TypeScript SDK's client.
package mcp

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"readback/internal/client"
	"readback/internal/front/api"
	"readback/interop/peer"
	"readback/simulators"
)

const house = `
home: {trust_clock: true}
http: {listen: %q}
devices:
  - {id: http_lamp, kind: light, driver: {type: tasmota, topic: one}, verify: {timeout: 20s}}
  - {id: stdio_lamp, kind: light, driver: {type: tasmota, topic: two}, verify: {timeout: 20s}}
  - {id: stuck_lamp, kind: light, driver: {type: tasmota, topic: three}, verify: {timeout: 3s}}
  - {id: valve, kind: valve, driver: {type: tasmota, topic: four}, safety: {max_on: 30m}}
  - {id: spare, kind: valve, driver: {type: tasmota, topic: five}, safety: {max_on: 30m}}
routines:
  - {id: vain, steps: [{device: http_lamp, set: {on: true}}, {until: {device: stuck_lamp, is: {on: true}}, timeout: 100ms}]}
`

func TestTheTypeScriptClient(t *testing.T) {
	node, npm := peer.Apt(t, "node", "nodejs"), peer.Apt(t, "npm", "npm")
	manifest, err := os.ReadFile("package.json")
	peer.Must(t, err)
	sdk := peer.Cached(t, fmt.Sprintf("mcp-sdk-%.4x", sha256.Sum256(manifest)), func(dir string) {
		peer.Must(t, os.WriteFile(filepath.Join(dir, "package.json"), manifest, 0o600))
		peer.Run(t, dir, npm, "install", "--omit=dev", "--no-audit", "--no-fund", "--ignore-scripts")
	})
	dir, address, binary := t.TempDir(), peer.FreeAddress(t), peer.Gateway(t)
	script, err := os.ReadFile("client.mjs")
	peer.Must(t, err)
	peer.Must(t, os.WriteFile(filepath.Join(dir, "client.mjs"), script, 0o600))
	peer.Must(t, os.Symlink(filepath.Join(sdk, "node_modules"), filepath.Join(dir, "node_modules")))
	peer.Must(t, os.WriteFile(filepath.Join(dir, "gateway.yaml"), fmt.Appendf(nil, house, address), 0o600))

	owner := &client.Client{URL: "http://" + address, Token: "the-owners-token-for-this-test"}
	t.Setenv("READBACK_URL", owner.URL)
	t.Setenv("READBACK_TOKEN", owner.Token)
	t.Setenv("XDG_CONFIG_HOME", dir)
	gateway := peer.Serve(t, exec.Command(binary, "serve", "--simulate", "--config", filepath.Join(dir, "gateway.yaml")), owner)
	defer gateway.Stop(os.Interrupt)
	_, err = client.Post[api.Truth](t.Context(), owner, "/v1/sim/devices/stuck_lamp", api.Meddle{Fault: simulators.Stuck})
	peer.Must(t, err)

	// The second stdio run must find the token of the first.
	for _, run := range [][2]string{{"http", "owner"}, {"stdio", "mcp"}, {"stdio", "mcp"}} {
		if by := strings.TrimSpace(peer.Run(t, dir, node, "client.mjs", run[0], binary)); by != run[1] {
			t.Errorf("over %s the write was by %q, want %s", run[0], by, run[1])
		}
	}
	bodies, err := client.Get[[]api.Truth](t.Context(), owner, "/v1/sim/devices")
	peer.Must(t, err)
	truth := map[string]string{}
	for _, body := range bodies {
		truth[body.Device] = body.Truth.String()
	}
	if want := map[string]string{"http_lamp": "on=true", "stdio_lamp": "on=true", "stuck_lamp": "on=false", "valve": "open=false", "spare": "open=false"}; !maps.Equal(truth, want) {
		t.Errorf("the devices are truly %v, want %v", truth, want)
	}
}
