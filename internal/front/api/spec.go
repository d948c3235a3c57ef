package api

import (
	"reflect"

	"github.com/google/jsonschema-go/jsonschema"

	"readback/devices"
	"readback/internal/store/tokens"
)

// Spec declares a route: where it is, who may call it, and what the OpenAPI description says of it.
type Spec struct {
	Pattern string
	Access  Access
	// Summary is empty for what the description leaves out, such as a page.
	Summary    string
	Parameters []Parameter
	// Body is the request's type, and Needs names the fields that it must have.
	Body         reflect.Type
	Needs        []string
	BodyOptional bool
	// Answer and Sends give the JSON type and the other media types of a route that writes its own answer.
	Answer reflect.Type
	Sends  []string
	// Statuses are those besides 200 that come with the answer, and not with an error.
	Statuses map[int]string
}

// Access is who may call a route. Rights to devices are the engine's to check, on every way in.
type Access int

// The kinds of access.
const (
	AnyToken Access = iota
	// Anyone needs no token. Public sets it.
	Anyone
	// SeesAll needs a token from which no device is hidden.
	SeesAll
	// Unrestricted needs a token without restrictions, and Owner a person's such token.
	Unrestricted
	Owner
)

func (a Access) check(c devices.Caller) error {
	switch {
	case a == SeesAll && !c.Rights.SeesAll():
		return forbidden("this covers every device, so it needs a token that sees them all")
	case a == Unrestricted && !c.Rights.Full():
		return forbidden("this needs a token without restrictions")
	case a == Owner:
		return tokens.MustAdminister(c)
	}
	return nil
}

const eventStream = "text/event-stream"

// The parameters that several routes take.
var (
	freshParameter  = query("fresh", "boolean", "Ask the device now.")
	limitParameter  = query("limit", "integer", "From 1 to 1000. The default is 50.")
	deviceParameter = query("device", "string", "Only this device.")
	keyParameter    = header("Idempotency-Key", "A repeat with the same key returns the first receipt.")
)

func query(name, jsonType, description string) Parameter {
	return Parameter{Name: name, In: "query", Description: description, Schema: &jsonschema.Schema{Type: jsonType}}
}

func header(name, description string) Parameter {
	return Parameter{Name: name, In: "header", Description: description, Schema: &jsonschema.Schema{Type: "string"}}
}
