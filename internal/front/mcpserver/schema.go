package mcpserver

import (
	"encoding/json"
	"maps"
	"reflect"

	"github.com/google/jsonschema-go/jsonschema"

	"readback/agent"
	"readback/devices"
)

// withoutWrites has the fields of the tools that give no receipts, apart from the text. Any other tool may give them.
var withoutWrites = map[string][]string{
	"list_devices": {}, "read_files": {}, "remember": {}, "notify": {}, "draft_routine": {}, "cancel_scheduled": {},
	"read_device":    {"outcome", "readings"},
	"verify":         {"outcome", "readings", "run"},
	"diagnose":       {"now", "problems", "holds", "readings", "cut"},
	"get_history":    {"history", "readings", "cut"},
	"get_time":       {"now"},
	"list_scheduled": {"now", "scheduled", "holds", "cut"},
	"hold":           {"holds"},
}

// besideWrites has the further fields of some tools that give receipts.
var besideWrites = map[string][]string{"run_routine": {"run"}, "get_write": {"run"}, "set_later": {"scheduled"}}

var descriptions = map[string]string{
	"outcome":  "Only verified means done. It covers all that the call asked for, and is absent if that was no write or check.",
	"run":      "A routine's run, with its own outcome: done, partial, failed, declined, planned, scheduled (under way) or awaiting_approval.",
	"left_out": "Devices of the area that got no write.",
	"cut":      "A list is not whole.",
}

// schemaOf describes a type as it is written, and leaves room for later fields.
func schemaOf[T any]() *jsonschema.Schema {
	text := &jsonschema.Schema{Type: "string"}
	outcome := &jsonschema.Schema{Type: "string", Enum: []any{
		devices.Verified, devices.Denied, devices.Failed, devices.Unknown, devices.AwaitingApproval, devices.Pending, devices.Superseded, devices.Planned,
	}}
	schema, err := jsonschema.For[T](&jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[devices.Duration](): text,
		reflect.TypeFor[devices.Outcome]():  outcome,
		reflect.TypeFor[devices.Value]():    {Types: []string{"boolean", "number", "string"}},
		reflect.TypeFor[devices.State]():    {Types: []string{"object", "null"}},
		reflect.TypeFor[devices.Facts]():    {Type: "object"},
	}})
	if err != nil {
		panic(err) // the types are fixed, and any test that lists the tools comes here
	}
	open(schema)
	return schema
}

func open(schema *jsonschema.Schema) {
	if schema == nil {
		return
	}
	schema.AdditionalProperties, schema.PropertyOrder = nil, nil
	open(schema.Items)
	for _, property := range schema.Properties {
		open(property)
	}
}

// resultFields has every field of a result, and receiptFields those that a single write adds at its top.
var resultFields, receiptFields = func() (all, receipt map[string]*jsonschema.Schema) {
	all = schemaOf[agent.ToolResult]().Properties
	all["writes"].Items.Required = schemaOf[compactWrite]().Required
	for name, description := range descriptions {
		all[name].Description = description
	}
	return all, schemaOf[devices.Receipt]().Properties
}()

// outputSchema holds for both forms of a tool's result, and for its errors, which may have only the text.
func outputSchema(tool string) *jsonschema.Schema {
	schema := &jsonschema.Schema{Type: "object", Required: []string{"text"}, Properties: map[string]*jsonschema.Schema{}}
	names, noWrites := withoutWrites[tool]
	if !noWrites {
		maps.Copy(schema.Properties, receiptFields)
		names = append([]string{"outcome", "writes", "readings", "left_out"}, besideWrites[tool]...)
	}
	for _, name := range append([]string{"text"}, names...) {
		schema.Properties[name] = resultFields[name]
	}
	return schema
}

// inputSchema offers the compact form where there are receipts to shorten.
func inputSchema(t agent.Tool) json.RawMessage {
	if _, noWrites := withoutWrites[t.Name]; noWrites {
		return t.Schema
	}
	var schema jsonschema.Schema
	if json.Unmarshal(t.Schema, &schema) != nil {
		return t.Schema
	}
	if schema.Properties == nil {
		schema.Properties = map[string]*jsonschema.Schema{}
	}
	schema.Properties[compactArgument] = &jsonschema.Schema{Type: "boolean", Description: "shorter receipts"}
	for _, first := range []string{"device", "devices", "area"} { // a model that writes in this order names the device first
		if schema.Properties[first] != nil {
			schema.PropertyOrder = append(schema.PropertyOrder, first)
		}
	}
	data, _ := json.Marshal(&schema) // it was just read
	return data
}
