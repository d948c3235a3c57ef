package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/spf13/cobra"
)

var updateReference = flag.Bool("update", false, "write the manual's generated pages anew")

const (
	commandsPage = "../../docs/commands.md"
	keysPage     = "../../docs/config-keys.md"
	regenerate   = "go test ./cmd/gateway -run Reference -update"
)

func expectPage(t *testing.T, path, body string) {
	t.Helper()
	want := "<!-- Generated; do not edit. Run: " + regenerate + " -->\n" + body
	if *updateReference {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("%s is out of date; run: %s", path, regenerate)
	}
}

func TestTheCommandReferenceIsCurrent(t *testing.T) {
	root := (&app{}).rootCommand()
	var index, details strings.Builder
	for _, cmd := range root.Commands() {
		describeCommand(&details, cmd)
	}
	for _, group := range root.Groups() {
		fmt.Fprintf(&index, "\n| %s | |\n|---|---|\n", strings.TrimSuffix(group.Title, ":"))
		for _, cmd := range root.Commands() {
			if cmd.GroupID == group.ID && !cmd.Hidden {
				fmt.Fprintf(&index, "| [`%[1]s`](#gateway-%[1]s) | %[2]s |\n", cmd.Name(), cmd.Short)
			}
		}
	}
	expectPage(t, commandsPage, "# Commands\n\n"+
		"This page lists every command and flag, as `--help` prints them. [The command line](api.md) explains how a command\n"+
		"finds the gateway, and what its exit code means.\n"+index.String()+
		"\nEvery command takes these flags:\n\n```\n"+root.PersistentFlags().FlagUsages()+"```\n"+details.String())
}

func describeCommand(page *strings.Builder, cmd *cobra.Command) {
	if cmd.Hidden {
		return
	}
	level := "##"
	if cmd.Parent().HasParent() {
		level = "###"
	}
	text := cmd.Long
	if text == "" {
		text = cmd.Short + "."
	}
	fmt.Fprintf(page, "\n%s %s\n\n```\n%s\n\n%s\n", level, cmd.CommandPath(), cmd.UseLine(), text)
	if flags := cmd.LocalFlags().FlagUsages(); flags != "" {
		fmt.Fprintf(page, "\nFlags:\n%s", flags)
	}
	if cmd.Example != "" {
		fmt.Fprintf(page, "\nExamples:\n%s\n", cmd.Example)
	}
	page.WriteString("```\n")
	for _, sub := range cmd.Commands() {
		describeCommand(page, sub)
	}
}

// explainedIn gives the page for each section of the config, and for each driver.
var explainedIn = map[string]string{
	"alerts": "alerts.md", "automation_dir": "routines.md", "backup": "backup.md#on-a-schedule", "budgets": "safety.md#shared-budgets-and-trips",
	"data_dir": "config.md#sections", "devices": "config.md#devices", "gpio": "raspberry-pi.md#heartbeat-and-stop-button",
	"heartbeat": "alerts.md#heartbeat", "home": "config.md#sections", "home_assistant": "mqtt.md#home-assistant",
	"homekit": "homekit.md#the-bridge", "http": "config.md#sections", "journal": "operations.md#history-and-the-sd-card",
	"llm": "agent.md#settings", "matter": "matter.md", "mqtt": "mqtt.md", "orders": "routines.md#standing-orders",
	"routines": "routines.md#routines", "trips": "safety.md#shared-budgets-and-trips", "wyoming": "voice.md#settings",

	"driver: esphome": "esphome.md#options", "driver: gpio": "raspberry-pi.md#the-gpio-driver", "driver: homekit": "homekit.md#the-driver",
	"driver: matter": "matter.md#options", "driver: mqtt": "drivers.md#mqtt", "driver: shelly": "drivers.md#shelly",
	"driver: tasmota": "drivers.md#tasmota", "driver: virtual": "drivers.md", "driver: zigbee2mqtt": "zigbee.md",
}

func TestTheKeyReferenceIsCurrent(t *testing.T) {
	data, err := os.ReadFile("../../configs/gateway.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	var schema jsonschema.Schema
	if err := json.Unmarshal(data, &schema); err != nil {
		t.Fatal(err)
	}
	var page strings.Builder
	page.WriteString("# Config keys\n\n" +
		"This page lists the keys of [the config's schema](../configs/gateway.schema.json), so that you can look up a spelling\n" +
		"or a place. Each section links to the page that gives the meanings and defaults. `a.b` is the key `b` under `a`, and\n" +
		"`a[]` is an entry of the list `a`. Durations, rates and budgets count as text.\n")
	section := func(title string, rows []string) {
		if explainedIn[title] == "" {
			t.Errorf("explainedIn has no page for %s", title)
		}
		fmt.Fprintf(&page, "\n## %s\n\nSee [%[2]s](%[2]s).\n\n| Key | Takes |\n|---|---|\n%s", title, explainedIn[title], strings.Join(rows, ""))
	}
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		section(name, keyRows(name, schema.Properties[name]))
	}
	for _, driver := range schema.Properties["devices"].Items.Properties["driver"].OneOf {
		section(fmt.Sprint("driver: ", *driver.Properties["type"].Const), keyRows("driver", driver))
	}
	expectPage(t, keysPage, page.String())
}

func keyRows(path string, schema *jsonschema.Schema) []string {
	switch {
	case schema.Items != nil && len(schema.Items.Properties) > 0:
		return keyRows(path+"[]", schema.Items)
	case len(schema.Properties) == 0:
		return []string{fmt.Sprintf("| `%s` | %s |\n", path, takes(schema))}
	case schema.Properties["max_age"] != nil:
		return []string{fmt.Sprintf("| `%s` | a [condition](config.md#conditions) |\n", path)}
	}
	var rows []string
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		rows = append(rows, keyRows(path+"."+name, schema.Properties[name])...)
	}
	return rows
}

func takes(schema *jsonschema.Schema) string {
	switch {
	case schema.Const != nil:
		return fmt.Sprintf("`%v`", *schema.Const)
	case schema.Enum != nil:
		var choices []string
		for _, choice := range schema.Enum {
			choices = append(choices, fmt.Sprintf("`%v`", choice))
		}
		return strings.Join(choices, ", ")
	case schema.OneOf != nil:
		return "one of the drivers below"
	case schema.Items != nil:
		return "a list"
	case slices.Contains(schema.Types, "string"):
		return "text"
	case schema.Type == "boolean":
		return "`true` or `false`"
	case schema.Type == "number":
		return "a number"
	case schema.Type == "object":
		return "names with their values"
	}
	return "see the page above"
}
