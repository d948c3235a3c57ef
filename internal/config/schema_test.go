package config

import (
	"bytes"
	"encoding"
	"encoding/json"
	"flag"
	"os"
	"reflect"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"readback/devices"
	"readback/internal/catalog"
)

var updateSchema = flag.Bool("update", false, "write the config's JSON Schema anew")

type object = map[string]any

// schemaOf describes a type as the decoder reads it. A struct that contains itself is left open the second time.
func schemaOf(t reflect.Type, within map[reflect.Type]bool) object {
	_, isText := reflect.New(t).Interface().(encoding.TextUnmarshaler)
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[yaml.Node]() || t == reflect.TypeFor[devices.Value]() || within[t]:
		return object{}
	case t == reflect.TypeFor[devices.Kind]():
		return object{"enum": devices.Kinds()}
	case kind == reflect.Pointer:
		return schemaOf(t.Elem(), within)
	case isText || kind == reflect.String:
		return object{"type": []string{"string", "number"}}
	case kind == reflect.Bool:
		return object{"type": "boolean"}
	case kind == reflect.Map:
		return object{"type": "object"}
	case kind == reflect.Slice || kind == reflect.Array:
		item := schemaOf(t.Elem(), within)
		if t.Elem().Kind() == reflect.Struct {
			return object{"type": []string{"array", "object"}, "items": item}
		}
		return object{"items": item}
	case kind != reflect.Struct:
		return object{"type": "number"}
	}
	within[t] = true
	defer delete(within, t)
	properties := object{}
	for _, field := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			properties[name] = schemaOf(field.Type, within)
		}
	}
	return object{"type": "object", "properties": properties}
}

func TestTheSchemaIsCurrent(t *testing.T) {
	of := func(t reflect.Type) object { return schemaOf(t, map[reflect.Type]bool{}) }
	var drivers []object
	for _, name := range catalog.Types() {
		wiring, _ := catalog.New(name)
		driver := of(reflect.TypeOf(wiring))
		driver["properties"].(object)["type"], driver["required"] = object{"const": name}, []string{"type"}
		drivers = append(drivers, driver)
	}
	device := of(reflect.TypeFor[deviceEntry]())
	device["required"] = []string{"id", "driver"}
	device["properties"].(object)["driver"] = object{"oneOf": drivers}
	device["properties"].(object)["preset"] = object{"enum": Presets()}
	schema := of(reflect.TypeFor[document]())
	schema["properties"].(object)["devices"] = object{"type": "array", "items": device}
	schema["$schema"], schema["required"] = "https://json-schema.org/draft/2020-12/schema", []string{"devices"}
	schema["description"] = "Readback's config, for completion in an editor. The check that counts is: gateway check"
	want, err := json.Marshal(schema)
	if err != nil {
		t.Fatal(err)
	}
	const path = "../../configs/gateway.schema.json"
	if *updateSchema {
		if err := os.WriteFile(path, append(want, '\n'), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(path); err != nil || !bytes.Equal(bytes.TrimSpace(got), want) {
		t.Errorf("%s is out of date; run: go test ./internal/config -run Schema -update", path)
	}
}
