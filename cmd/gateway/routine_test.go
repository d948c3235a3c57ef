package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"readback/internal/automation"
	"readback/internal/client"
	"readback/internal/daemon/daemontest"
	"readback/internal/front/api"
)

func TestRoutineCommands(t *testing.T) {
	d := daemontest.Simulate(t, `
devices: [{id: lamp, kind: light, area: 客厅, driver: {type: virtual, state: {on: false, brightness: 50}}}]
routines:
  - id: dim
    name: Dim it
    params: {level: {type: number, default: 10, max: 40}}
    triggers: [{at: "07:00", days: [sun]}]
    steps: [{device: lamp, set: {brightness: $level}}]
  - {id: linger, guard: {device: lamp, is: {on: true}}, steps: [{wait: 1h}]}`)
	t.Setenv("READBACK_URL", d.URL)
	t.Setenv("READBACK_TOKEN", d.Hub.OwnerToken)
	id := regexp.MustCompile(`[0-9A-Z]{26}`).FindString

	expectCLI(t, 0, "would have Lamp on at 10%", "routine", "run", "dim", "--mode", "plan")
	expectCLI(t, 3, "did not run", "routine", "run", "linger")
	expectCLI(t, 2, "up to 40", "routine", "run", "dim", "level=41")
	expectCLI(t, 2, "no routine", "routine", "run", "../estop")
	expectCLI(t, 0, "Lamp is on at 30%", "routine", "run", "dim it", "level=30%", "--wait")
	expectCLI(t, 0, "is running", "routine", "run", "linger")
	expectCLI(t, 0, "running", "routine")
	expectCLI(t, 0, "Owner cancelled it", "routine", "cancel", "linger")
	expectCLI(t, 2, "not running", "routine", "cancel", "linger")
	expectCLI(t, 0, "Dim it is done", "routine", "show", "dim")

	expectCLI(t, 0, "", "ask", "turn the lamp off in 20 minutes")
	expectCLI(t, 0, "cancelled", "routine", "cancel", id(expectCLI(t, 0, "delay", "routine", "triggers")))
	expectCLI(t, 0, "cancelled", "routine", "cancel", "dim.1")
	expectCLI(t, 0, `"cancelled": true`, "routine", "triggers", "--json")
	expectCLI(t, 0, "is on", "routine", "resume", "dim.1")

	owner := &client.Client{URL: d.URL, Token: d.Hub.OwnerToken}
	if _, err := client.Post[automation.Draft](t.Context(), owner, "/v1/drafts", api.DraftRequest{ID: "dark", YAML: "steps: [{kind: light, set: {on: false}}]"}); err != nil {
		t.Fatal(err)
	}
	expectCLI(t, 2, "no routine", "routine", "run", "dark")
	expectCLI(t, 0, "in force", "routine", "approve", id(expectCLI(t, 0, "| steps:", "routine", "drafts")))
	expectCLI(t, 0, "Lamp is off", "routine", "run", "dark")
	expectCLI(t, 0, "removed", "routine", "remove", "dark")
	expectCLI(t, 2, "part of the config", "routine", "remove", "dim")

	dir := filepath.Join(t.TempDir(), "house")
	expectCLI(t, 0, "Wrote", "export", dir)
	if room, err := os.ReadFile(filepath.Join(dir, "rooms", "客厅.md")); err != nil || !strings.Contains(string(room), "brightness=30 on=false") {
		t.Fatalf("%s, %v", room, err)
	}
}
