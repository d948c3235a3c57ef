package discover

import (
	"encoding/json"
	"strings"

	"go.yaml.in/yaml/v3"
)

// YAML is the devices section of a config.
func (r Result) YAML() string {
	var out strings.Builder
	out.WriteString("devices:")
	if len(r.Devices) == 0 {
		out.WriteString(" []\n")
	}
	for _, d := range r.Devices {
		out.WriteString("\n" + d.yaml())
	}
	if len(r.Skipped) > 0 {
		out.WriteString("\n# Left out:\n")
	}
	for _, s := range r.Skipped {
		out.WriteString("#   " + s.What + ": " + s.Why + "\n")
	}
	return out.String()
}

func (d Device) yaml() string {
	var out strings.Builder
	for _, remark := range []string{d.Model, d.Note} {
		if remark != "" {
			out.WriteString("  # " + remark + "\n")
		}
	}
	if d.Decide != "" {
		out.WriteString("  # DECIDE: " + strings.NewReplacer(". If", ".\n  # If", ". Either", ".\n  # Either").Replace(d.Decide) + "\n")
	}
	// JSON is YAML, and keeps the order of the fields. Neither step can fail on an Entry.
	data, _ := json.Marshal(d.Entry)
	var document yaml.Node
	if yaml.Unmarshal(data, &document) != nil {
		return ""
	}
	entry := document.Content[0]
	restyle(entry)
	entry.Style = 0
	text, _ := yaml.Marshal(entry)
	indent := "  - "
	for line := range strings.Lines(string(text)) {
		out.WriteString(indent + line)
		indent = "    "
	}
	return out.String()
}

// restyle drops the quotes that YAML does not need.
func restyle(node *yaml.Node) {
	if node.Kind == yaml.ScalarNode && !strings.ContainsAny(node.Value, "\n\r") {
		node.Style = 0
	}
	for _, child := range node.Content {
		restyle(child)
	}
}
