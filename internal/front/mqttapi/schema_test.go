package mqttapi_test

import (
	"encoding/json"
	"errors"
	"os"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"readback/devices"
	"readback/internal/lab/rig/rigtest"
	"readback/simulators"
)

// conforms also fails on a field that the schema leaves out.
func conforms(t *testing.T, name string, value any) {
	t.Helper()
	var schema jsonschema.Schema
	var decoded map[string]any
	text, err := os.ReadFile("../../../docs/schemas/" + name + ".json")
	data, _ := json.Marshal(value)
	if err := errors.Join(err, json.Unmarshal(text, &schema), json.Unmarshal(data, &decoded)); err != nil {
		t.Fatal(err)
	}
	schema.AdditionalProperties = &jsonschema.Schema{Not: &jsonschema.Schema{}}
	resolved, err := schema.Resolve(nil)
	if err == nil {
		err = resolved.Validate(decoded)
	}
	if err != nil {
		t.Errorf("%s: %v", data, err)
	}
}

func TestEventsAndReceiptsMatchTheirSchemas(t *testing.T) {
	rigtest.Run(t, house, func(t *testing.T, h *rigtest.House) {
		h.Write("valve open=true for=1m", devices.Verified)
		h.Write("feeder portions=9", devices.Denied)
		h.WriteAs(rigtest.Assistant, "feeder portions=1", devices.AwaitingApproval)
		h.Body("lamp").SetFault(simulators.Mute, true)
		h.Write("lamp brightness=5", devices.Unknown)
		checked := 0
		for _, item := range h.Feed() {
			if item.Event != nil {
				conforms(t, "event", item.Event)
				checked++
			} else if item.Receipt != nil {
				conforms(t, "receipt", item.Receipt)
				checked++
			}
		}
		if checked != 5 {
			t.Errorf("%d were checked", checked)
		}
	})
}
