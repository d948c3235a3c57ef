package mqttapi

import "readback/devices"

// schema is as much of JSON Schema as a device needs.
type schema struct {
	Type       string            `json:"type"`
	Unit       string            `json:"x-unit,omitempty"`
	Minimum    *float64          `json:"minimum,omitempty"`
	Maximum    *float64          `json:"maximum,omitempty"`
	Enum       []string          `json:"enum,omitempty"`
	Properties map[string]schema `json:"properties,omitempty"`
	Additional *bool             `json:"additionalProperties,omitempty"`
}

// tool says what can be read of a device, and what a write's "set" may hold.
type tool struct {
	Name    string           `json:"name"`
	Kind    devices.Kind     `json:"kind"`
	Risk    devices.Risk     `json:"risk"`
	Read    schema           `json:"read"`
	Write   *schema          `json:"write,omitempty"`
	Actions []devices.Action `json:"actions,omitempty"`
}

func toolsOf(statuses []devices.Status) map[string]tool {
	tools := make(map[string]tool, len(statuses))
	for _, s := range statuses {
		read := schema{Type: "object", Properties: map[string]schema{}}
		write := schema{Type: "object", Properties: map[string]schema{}, Additional: new(false)}
		for _, spec := range s.Properties {
			property := schema{Type: string(spec.Type), Unit: spec.Unit, Enum: spec.Choices}
			if spec.Min != spec.Max {
				property.Minimum, property.Maximum = &spec.Min, &spec.Max
			}
			read.Properties[string(spec.Name)] = property
			if spec.Writable {
				write.Properties[string(spec.Name)] = property
			}
		}
		t := tool{Name: s.Name, Kind: s.Kind, Risk: s.Risk, Read: read, Actions: s.Actions}
		if len(write.Properties) > 0 {
			t.Write = &write
		}
		tools[s.ID] = t
	}
	return tools
}
