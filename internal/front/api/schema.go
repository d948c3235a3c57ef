package api

import (
	"encoding"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"readback/agent"
	"readback/devices"
)

// schemas describes Go types as encoding/json writes them. It does what jsonschema.For does not:
// it names each struct once, so that generated clients share types and a condition can contain itself.
type schemas struct {
	named map[string]*jsonschema.Schema
	// input describes a request's body, in which a missing field is no mistake and an unknown one is.
	input bool
}

// specialSchema describes the types whose Go form says too little.
func specialSchema(t reflect.Type) *jsonschema.Schema {
	switch t {
	case reflect.TypeFor[time.Time]():
		return &jsonschema.Schema{Type: "string", Format: "date-time"}
	case reflect.TypeFor[devices.Duration]():
		return &jsonschema.Schema{Type: "string", Description: "A duration, like 90s, 10m or 1h30m."}
	case reflect.TypeFor[devices.Value]():
		return &jsonschema.Schema{Types: []string{"boolean", "number", "string"}}
	case reflect.TypeFor[devices.Kind]():
		return enum(devices.Kinds()...)
	case reflect.TypeFor[devices.Evidence]():
		return enum(devices.Assumed, devices.Reported, devices.Witnessed)
	case reflect.TypeFor[devices.Mode]():
		return enum(devices.ModePlan, devices.ModeAsk, devices.ModeAuto, devices.ModeUnattended)
	case reflect.TypeFor[devices.Outcome]():
		return enum(devices.Verified, devices.Denied, devices.Failed, devices.Unknown,
			devices.AwaitingApproval, devices.Pending, devices.Superseded, devices.Planned)
	case reflect.TypeFor[agent.Engine]():
		return enum(agent.Auto, agent.Grammar, agent.Model)
	}
	if t.Kind() != reflect.Pointer && t.Implements(reflect.TypeFor[encoding.TextMarshaler]()) {
		return &jsonschema.Schema{Type: "string"}
	}
	return nil
}

func enum[T ~string](values ...T) *jsonschema.Schema {
	schema := &jsonschema.Schema{Type: "string"}
	for _, value := range values {
		schema.Enum = append(schema.Enum, string(value))
	}
	return schema
}

func (s schemas) of(t reflect.Type) *jsonschema.Schema {
	if special := specialSchema(t); special != nil {
		return special
	}
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.Pointer:
		return s.of(t.Elem())
	case t.Kind() == reflect.Struct:
		return s.reference(t)
	case t.Kind() == reflect.Map:
		return &jsonschema.Schema{Type: "object", AdditionalProperties: s.of(t.Elem())}
	case t.Kind() == reflect.Slice || t.Kind() == reflect.Array:
		return &jsonschema.Schema{Type: "array", Items: s.of(t.Elem())}
	case t.Kind() == reflect.String:
		return &jsonschema.Schema{Type: "string"}
	case t.Kind() == reflect.Bool:
		return &jsonschema.Schema{Type: "boolean"}
	case zero.CanInt() || zero.CanUint():
		return &jsonschema.Schema{Type: "integer"}
	case zero.CanFloat():
		return &jsonschema.Schema{Type: "number"}
	}
	return &jsonschema.Schema{}
}

func (s schemas) reference(t reflect.Type) *jsonschema.Schema {
	object := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}}
	name := t.String()
	if s.input {
		name += ".Input"
		object.AdditionalProperties = &jsonschema.Schema{Not: &jsonschema.Schema{}}
	}
	if t.Name() == "" {
		s.addFields(object, t)
		return object
	}
	if s.named[name] == nil {
		s.named[name] = object
		s.addFields(object, t)
	}
	return &jsonschema.Schema{Ref: "#/components/schemas/" + name}
}

func (s schemas) addFields(object *jsonschema.Schema, t reflect.Type) {
	for _, field := range reflect.VisibleFields(t) {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" || name == "-" || !field.IsExported() {
			continue // an embedded struct, whose fields follow it
		}
		schema, optional := s.of(field.Type), s.input || strings.Contains(options, "omit")
		if field.Type.Kind() == reflect.Pointer && !optional {
			schema = &jsonschema.Schema{AnyOf: []*jsonschema.Schema{schema, {Type: "null"}}}
		}
		if object.Properties[name] = schema; !optional && !slices.Contains(object.Required, name) {
			object.Required = append(object.Required, name)
		}
	}
}
