package daemon_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"readback/agent"
	"readback/devices"
	"readback/internal/daemon/daemontest"
	"readback/internal/lab/rig/rigtest"
	"readback/internal/transport/mqttconn"
)

func TestEachFrontEndCoversEveryKind(t *testing.T) {
	yaml := "home_assistant: {discovery: true}\ndevices:\n"
	for _, kind := range devices.Kinds() {
		limits := "{}"
		if kind.Power() != "" {
			limits = "{max_on: 1m}"
		} else if kind == devices.Dispenser {
			limits = "{budget: 4 portions/24h}"
		}
		yaml += fmt.Sprintf("  - {id: my_%s, kind: %[1]s, driver: {type: virtual}, safety: %s}\n", kind, limits)
	}
	d := daemontest.Simulate(t, yaml)
	s := daemontest.Subscribe(t, mqttconn.Options{URL: d.BrokerURL}, "#")
	tools, _ := d.Hub.Agent.Tools(rigtest.Owner)
	var announced string
	for m := s.Next("#"); m.Topic != "readback/status"; m = s.Next("#") {
		announced += m.Topic + "\n"
	}
	icons, err := os.ReadFile("../front/dashboard/page/icons.js")
	if err != nil {
		t.Fatal(err)
	}
	for _, kind := range devices.Kinds() {
		id := "my_" + string(kind)
		answer, _ := d.Hub.Agent.Ask(t.Context(), rigtest.Owner, agent.Ask{Text: "status of my " + string(kind)})
		writable := !kind.ReadOnly() && kind.Specs()[0].Writable
		for front, covers := range map[string]bool{
			"the tools":     !writable || slices.ContainsFunc(tools, func(tool agent.Tool) bool { return tool.Name == "set_"+string(kind) }),
			"the grammar":   answer.Outcome == agent.Answered,
			"the dashboard": strings.Contains(string(icons), "  "+string(kind)+":"),
		} {
			if !covers {
				t.Errorf("%s lack the kind %s", front, kind)
			}
		}
		for strings.Count(announced, id+"/config") == 0 {
			announced += s.Next("homeassistant/#").Topic + "\n" // it fails here if Home Assistant lacks the kind
		}
	}
}
