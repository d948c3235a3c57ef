package main

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"readback/internal/daemon/daemontest"
	"readback/simulators"
)

// expectCLI runs a command line, and checks its exit code and a part of what it prints.
func expectCLI(t *testing.T, code int, part string, args ...string) string {
	t.Helper()
	var out bytes.Buffer
	if got := run(t.Context(), args, strings.NewReader(""), &out, &out); got != code || !strings.Contains(out.String(), part) {
		t.Fatalf("gateway %s: exit code %d\n%s\nwant %d with %q", strings.Join(args, " "), got, &out, code, part)
	}
	return out.String()
}

func TestTheDemoSaysOnlyWhatIsTrue(t *testing.T) {
	t.Parallel()
	const say = "turn off the kitchen light"
	expectCLI(t, 0, "the simulator's truth: brightness=100 on=false", "demo", "--say", say)
	expectCLI(t, 4, "the simulator's truth: brightness=100 on=true", "demo", "--say", say, "--fault", "kitchen_light=reverts")
	expectCLI(t, 2, "there is no fault", "demo", "--say", say, "--fault", "kitchen_light=grumpy")
}

func TestClientCommandsAndTheirExitCodes(t *testing.T) {
	d := daemontest.Simulate(t, `devices:
  - {id: lamp, kind: light, area: 客厅, driver: {type: virtual}}
  - {id: stuck, kind: light, driver: {type: tasmota, topic: s}, verify: {timeout: 1500ms}}
  - {id: dead, kind: light, driver: {type: tasmota, topic: d}, verify: {timeout: 50ms}}
  - {id: valve, preset: irrigation_zone, driver: {type: virtual}}
  - {id: feeder, preset: feeder, driver: {type: virtual}}`)
	for id, fault := range map[string]simulators.Fault{"stuck": simulators.Stuck, "dead": simulators.Offline} {
		body, _ := d.House.Body(id)
		body.SetFault(fault, true)
	}
	t.Setenv("READBACK_URL", d.URL)
	t.Setenv("READBACK_TOKEN", d.Hub.OwnerToken)
	id := regexp.MustCompile(`[0-9A-Z]{26}`).FindString

	write := id(expectCLI(t, 0, `"outcome": "verified"`, "set", "lamp", "on=YES", "--json"))
	expectCLI(t, 0, "attempt 1", "why", write)
	expectCLI(t, 0, write, "log", "lamp")
	expectCLI(t, 0, "on=true", "get", "lamp")
	expectCLI(t, 0, "lamp    light      客厅  on=true", "devices")
	expectCLI(t, 0, "dispensed=2", "set", "feeder", "portions=2")
	expectCLI(t, 2, "no device", "set", "../estop", "on=true")
	expectCLI(t, 2, "unknown flag", "set", "--fro", "1m")
	expectCLI(t, 3, "max_on", "set", "valve", "open=true", "--for", "2 hours")
	expectCLI(t, 4, "it reads on=false", "set", "stuck", "on=true")
	expectCLI(t, 5, "may have happened", "set", "dead", "on=true")
	expectCLI(t, 5, "dead", "get", "dead")
	expectCLI(t, 0, "on=true", "__complete", "set", "lamp", "")

	hold := id(expectCLI(t, 0, "no starts of valve", "hold", "valve", "--until", "friday"))
	expectCLI(t, 3, "hold", "set", "valve", "open=true")
	expectCLI(t, 0, "lifted", "hold", "release", hold)

	secret := regexp.MustCompile(`rb_\w+`).FindString(expectCLI(t, 0, "agent", "token", "create", "bot"))
	t.Setenv("READBACK_TOKEN", secret)
	waiting := id(expectCLI(t, 6, "gateway approve", "set", "valve", "open=true"))
	expectCLI(t, 3, "person", "approve", waiting)
	t.Setenv("READBACK_TOKEN", d.Hub.OwnerToken)
	expectCLI(t, 0, waiting, "approvals")
	expectCLI(t, 0, "verified", "approve", waiting)
	expectCLI(t, 0, "verified: valve open=false", "estop")
	expectCLI(t, 0, "emergency stop is on", "status")
	expectCLI(t, 0, "allowed again", "resume")

	backup := filepath.Join(t.TempDir(), "copy.db")
	expectCLI(t, 0, "Saved", "backup", backup)
	expectCLI(t, 1, "exists", "backup", backup)
}

func TestCheckExitsWithTwoAndNamesTheLine(t *testing.T) {
	path := filepath.Join(t.TempDir(), "house.yaml")
	if err := os.WriteFile(path, []byte("devices:\n  - {id: v, kind: valve, driver: {type: virtual}}\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	expectCLI(t, 2, "house.yaml:2: v is an irreversible valve", "check", "--config", path)
	expectCLI(t, 2, `"line": 2`, "check", path, "--json")
	expectCLI(t, 2, "there is no config", "check", path+".missing")
}

func TestTheDemosOwnAdviceShowsAFailure(t *testing.T) {
	t.Parallel()
	var typed strings.Builder
	for _, line := range regexp.MustCompile(`(?m)^  (\S+( \S+)*)`).FindAllStringSubmatch(demoHelp, -1) {
		typed.WriteString(line[1] + "\n")
	}
	var out bytes.Buffer
	code := run(t.Context(), []string{"demo", "--listen", "127.0.0.1:0"}, strings.NewReader(typed.String()), &out, io.Discard)
	if code != 0 || !strings.Contains(out.String(), "Kitchen light is still off. I tried 3 times; check its wall switch.") {
		t.Errorf("exit code %d after\n%s\n%s", code, &typed, &out)
	}
}
