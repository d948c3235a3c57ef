package api

import (
	"net/http"
	"reflect"

	"github.com/google/jsonschema-go/jsonschema"

	"readback/agent"
	"readback/internal/store/tokens"
	"readback/reconcile"
)

// routeNote is what the OpenAPI description cannot learn from a route's registration.
type routeNote struct {
	summary    string
	public     bool
	parameters []parameter
	// body is the request's type, and needs names the fields that it must have.
	body         reflect.Type
	needs        []string
	bodyOptional bool
	// answer and sends give the JSON type and the other media types of a route that writes its own answer.
	answer reflect.Type
	sends  []string
	// statuses are those besides 200 that come with the answer, and not with an error.
	statuses map[int]string
}

func query(name, jsonType, description string) parameter {
	return parameter{Name: name, In: "query", Description: description, Schema: &jsonschema.Schema{Type: jsonType}}
}

func header(name, description string) parameter {
	return parameter{Name: name, In: "header", Description: description, Schema: &jsonschema.Schema{Type: "string"}}
}

// routeNotes has an entry for each route. A test fails on a route without one.
func routeNotes() map[string]routeNote {
	var (
		fresh    = query("fresh", "boolean", "Ask the device now.")
		limit    = query("limit", "integer", "From 1 to 1000. The default is 50.")
		device   = query("device", "string", "Only this device.")
		key      = header("Idempotency-Key", "A repeat with the same key returns the first receipt.")
		events   = []string{"text/event-stream"}
		ok       = reflect.TypeFor[OK]()
		decision = reflect.TypeFor[Decision]()
		// The daemon adds the HomeKit routes, and has their body's type.
		accessory = reflect.TypeFor[struct {
			Accessory string `json:"accessory"`
			PIN       string `json:"pin"`
			Forget    bool   `json:"forget"`
		}]()
		outcomes = map[int]string{
			http.StatusAccepted:        "It is under way, or waits for a person.",
			http.StatusForbidden:       "Denied: nothing was sent.",
			http.StatusConflict:        "Superseded by a newer write.",
			http.StatusTooManyRequests: "Denied until Retry-After has passed.",
			http.StatusBadGateway:      "Failed: fresh evidence contradicts it.",
			http.StatusGatewayTimeout:  "Unknown: it may have happened.",
		}
	)
	return map[string]routeNote{
		"GET /healthz": {
			summary: "Whether the gateway takes writes", public: true, answer: ok,
			statuses: map[int]string{http.StatusServiceUnavailable: "It does not."},
		},
		"GET /metrics":   {summary: "Metrics for Prometheus", sends: []string{"text/plain"}},
		"GET /v1/status": {summary: "The house as a whole, and who is asking"},
		"GET /v1/backup": {summary: "A consistent copy of the journal", sends: []string{"application/vnd.sqlite3"}},

		"GET /v1/devices":      {summary: "List the devices", parameters: []parameter{fresh}},
		"GET /v1/devices/{id}": {summary: "One device", parameters: []parameter{fresh}},
		"GET /v1/history":      {summary: "Verified changes, newest first", parameters: []parameter{device, limit}},
		"GET /v1/events": {summary: "Follow verified changes", sends: events, parameters: []parameter{
			query("after", "integer", "Begin after the event with this seq."),
			query("include", "string", "More events, by name and with commas: receipt, alert, status, house."),
			header("Last-Event-ID", "Takes the place of after."),
		}},

		"POST /v1/devices/{id}/writes": {
			summary: "Write to a device, and read it back", body: reflect.TypeFor[Write](), parameters: []parameter{key}, statuses: outcomes,
		},
		"POST /v1/writes": {summary: "Write to a group", body: reflect.TypeFor[GroupWrite](), parameters: []parameter{key}},
		"GET /v1/writes": {summary: "Receipts, newest first", parameters: []parameter{
			device, query("outcome", "string", "Only this outcome."), query("by", "string", "Only this caller."),
			query("since", "string", "An RFC 3339 time."), query("before", "string", "A write's id, for the next page."), limit,
		}},
		"GET /v1/writes/{id}": {
			summary: "One receipt", parameters: []parameter{query("wait", "string", "How long to wait for a final outcome, up to 5m.")},
		},
		"GET /v1/writes/{id}/story": {summary: "What was asked, checked, sent and read back"},

		"GET /v1/approvals":           {summary: "The writes that wait for a person"},
		"POST /v1/approvals/{id}":     {summary: "Approve or deny a write", body: decision, needs: []string{"approve"}, statuses: outcomes},
		"POST /v1/estop":              {summary: "Stop everything, and deny starts"},
		"POST /v1/resume":             {summary: "Lift the emergency stop"},
		"GET /v1/alerts":              {summary: "The standing alerts"},
		"GET /v1/trips":               {summary: "List the trips"},
		"POST /v1/trips/{id}/reset":   {summary: "Reset a trip"},
		"POST /v1/devices/{id}/reset": {summary: "Lift a device's lockout"},
		"GET /v1/holds":               {summary: "List the holds"},
		"POST /v1/holds":              {summary: "Pause a group's starts", body: reflect.TypeFor[reconcile.HoldRequest]()},
		"DELETE /v1/holds/{id}":       {summary: "Release a hold"},

		"POST /v1/ask": {
			summary: "Carry out a sentence", body: reflect.TypeFor[agent.Ask](), needs: []string{"text"},
			answer: reflect.TypeFor[agent.Result](), sends: events,
		},
		"POST /v1/undo":              {summary: "Take back the caller's last reversible writes"},
		"GET /v1/tasks":              {summary: "Tasks, newest first", parameters: []parameter{limit}},
		"GET /v1/tasks/{id}":         {summary: "One task, with its steps"},
		"POST /v1/tasks/{id}/run":    {summary: "Carry out a planned task"},
		"POST /v1/tasks/{id}/cancel": {summary: "Cancel a task"},

		"GET /v1/routines":              {summary: "List the routines"},
		"POST /v1/routines/{id}/run":    {summary: "Run a routine", body: reflect.TypeFor[RunRequest](), bodyOptional: true},
		"POST /v1/routines/{id}/cancel": {summary: "Cancel a routine's run"},
		"DELETE /v1/routines/{id}":      {summary: "Delete a routine that was saved from a draft"},
		"GET /v1/triggers":              {summary: "List the triggers and delays"},
		"POST /v1/triggers/{id}/cancel": {summary: "Switch a trigger off, or cancel a delay"},
		"POST /v1/triggers/{id}/resume": {summary: "Switch a trigger back on"},
		"GET /v1/drafts":                {summary: "The routines that wait for a person"},
		"POST /v1/drafts":               {summary: "Draft a routine", body: reflect.TypeFor[DraftRequest](), needs: []string{"id", "yaml"}},
		"POST /v1/drafts/{id}":          {summary: "Approve or deny a draft", body: decision, needs: []string{"approve"}},
		"GET /v1/tree":                  {summary: "The house as plain text, by file name"},

		"GET /v1/homekit":           {summary: "The state of the HomeKit bridge"},
		"POST /v1/homekit/code":     {summary: "Open the bridge for pairing, and get its code"},
		"POST /v1/homekit/reset":    {summary: "Forget the bridge's pairings"},
		"POST /v1/homekit/discover": {summary: "Find HomeKit accessories"},
		"POST /v1/homekit/pair":     {summary: "Pair with an accessory", body: accessory, needs: []string{"accessory", "pin"}},
		"POST /v1/homekit/unpair":   {summary: "Unpair an accessory", body: accessory, needs: []string{"accessory"}},

		"GET /v1/tokens":           {summary: "List the tokens"},
		"POST /v1/tokens":          {summary: "Make a token", body: reflect.TypeFor[tokens.Token](), needs: []string{"name"}},
		"DELETE /v1/tokens/{name}": {summary: "Revoke a token, and end its sign-ins"},
		"POST /v1/links":           {summary: "Make a link that signs one browser in"},
		"POST /session":            {summary: "Trade a token or a link's code for a cookie", public: true, body: reflect.TypeFor[SignIn](), answer: ok},
		"DELETE /session":          {summary: "Sign out", public: true, answer: ok},

		"GET /v1/sim/devices":       {summary: "The simulated devices as they really are"},
		"POST /v1/sim/devices/{id}": {summary: "Give a simulated device a fault, or move it by hand", body: reflect.TypeFor[Meddle]()},
	}
}
