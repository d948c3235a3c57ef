package api_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"mime"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"readback/internal/client"
	"readback/internal/daemon/daemontest"
)

const describedHouse = `
devices:
  - {id: lamp, kind: light, area: Hall, properties: [on, brightness], driver: {type: tasmota, topic: lamp}}
  - {id: stuck, kind: light, driver: {type: tasmota, topic: stuck}, verify: {timeout: 300ms}}
  - {id: leak, kind: sensor, class: leak, driver: {type: tasmota, topic: leak, sensor: Switch1}}
  - {id: meter, kind: sensor, class: flow, driver: {type: tasmota, topic: meter, sensor: Flow.Rate, total: Flow.Total}}
  - {id: heating, kind: thermostat, driver: {type: virtual}}
  - id: valve
    kind: valve
    driver: {type: tasmota, topic: valve}
    safety: {max_on: 10m, rate: 1/1h, budget: 1h/24h}
trips:
  - {id: flood, when: {any: [{device: leak, is: {value: true}}]}, stop: [valve]}
homekit: {listen: "127.0.0.1:0"}
wyoming: {listen: "127.0.0.1:0", from: [127.0.0.1]}
routines:
  - id: glow
    params: {level: {type: number, default: 20, min: 1, max: 100}}
    triggers: [{when: {device: leak, is: {value: true}}}, {at: "06:30"}]
    steps: [{device: lamp, set: {brightness: $level}}, {wait: 1h}]
`

// described holds a running gateway to the description that it serves.
type described struct {
	t      *testing.T
	client *client.Client
	doc    struct {
		Paths      map[string]map[string]describedRoute
		Components struct{ Schemas map[string]*jsonschema.Schema }
	}
	// all has every schema as a property, since resolving each by itself is slow.
	all *jsonschema.Resolved
	// routes finds a request's pattern, and tried has those that have been called.
	routes *http.ServeMux
	tried  map[string]bool
}

type describedRoute struct {
	Summary     string
	Parameters  []struct{ Name, In string }
	RequestBody describedBody
	Responses   map[string]describedBody
}

type describedBody struct {
	Content map[string]struct{ Schema *jsonschema.Schema }
}

func (d *described) must(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
}

func describe(t *testing.T, c *client.Client) *described {
	d := &described{t: t, client: c, routes: http.NewServeMux(), tried: map[string]bool{}}
	var text bytes.Buffer
	d.must(c.Download(t.Context(), "/openapi.json", &text))
	d.must(json.Unmarshal(bytes.ReplaceAll(text.Bytes(), []byte("#/components/schemas/"), []byte("#/$defs/")), &d.doc))
	// The description leaves room for new fields. This test does not, so that it finds those which are left out.
	for _, schema := range d.doc.Components.Schemas {
		schema.AdditionalProperties = &jsonschema.Schema{Not: &jsonschema.Schema{}}
	}
	all := &jsonschema.Schema{Properties: map[string]*jsonschema.Schema{}, Defs: d.doc.Components.Schemas}
	for path, methods := range d.doc.Paths {
		for method, route := range methods {
			d.routes.Handle(strings.ToUpper(method)+" "+path, http.NotFoundHandler())
			for _, body := range append(slices.Collect(maps.Values(route.Responses)), route.RequestBody) {
				if schema := body.Content["application/json"].Schema; schema != nil {
					all.Properties[schemaKey(schema)] = schema
				}
			}
		}
	}
	all.AdditionalProperties = &jsonschema.Schema{Not: &jsonschema.Schema{}}
	var err error
	d.all, err = all.Resolve(nil)
	d.must(err)
	return d
}

func schemaKey(schema *jsonschema.Schema) string { return fmt.Sprintf("%p", schema) }

func (d *described) validate(schema *jsonschema.Schema, data []byte) error {
	var value any
	d.must(json.Unmarshal(data, &value))
	return d.all.Validate(map[string]any{schemaKey(schema): value})
}

// try makes a request, holds it and its answer to the description, and returns a text field of the answer by its name.
func (d *described) try(request, body string, status int) (field func(name string) string) {
	d.t.Helper()
	method, target, _ := strings.Cut(request, " ")
	resp, err := d.client.Open(d.t.Context(), method, target, []byte(body))
	d.must(err)
	defer func() { _ = resp.Body.Close() }()
	_, pattern := d.routes.Handler(resp.Request)
	route, known := d.doc.Paths[strings.TrimPrefix(pattern, method+" ")][strings.ToLower(method)]
	if !known {
		d.t.Fatalf("%s is not described", request)
	}
	for name := range resp.Request.URL.Query() {
		if !slices.Contains(route.Parameters, struct{ Name, In string }{name, "query"}) {
			d.t.Errorf("%s: %s is not described", request, name)
		}
	}
	mediaType, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type"))
	var data []byte
	if mediaType == "application/json" {
		data, err = io.ReadAll(resp.Body)
		d.must(err)
	}
	response, listed := route.Responses[strconv.Itoa(status)]
	if !listed {
		response = route.Responses["default"]
	}
	content, known := response.Content[mediaType]
	if resp.StatusCode != status || !known {
		d.t.Fatalf("%s: %d as %s: %s; want %d as described", request, resp.StatusCode, mediaType, data, status)
	}
	if data != nil {
		if err := d.validate(content.Schema, data); err != nil {
			d.t.Errorf("%s: %v\n%s", request, err, data)
		}
	}
	if body != "" {
		misshapen := status == 400 && bytes.Contains(data, []byte("the body"))
		if err := d.validate(route.RequestBody.Content["application/json"].Schema, []byte(body)); (err != nil) != misshapen {
			d.t.Errorf("%s %s gets %s, and of its body the description says: %v", request, body, data, err)
		}
	}
	d.tried[pattern] = true
	return func(name string) string {
		var fields map[string]json.RawMessage
		d.must(json.Unmarshal(data, &fields))
		return strings.Trim(string(fields[name]), `"`)
	}
}

func TestOpenAPIDescribesTheRealAnswers(t *testing.T) {
	gateway := daemontest.Simulate(t, describedHouse)
	d := describe(t, &client.Client{URL: gateway.URL, Token: gateway.Hub.OwnerToken})
	// Each list is fetched while it is empty, and again when it is full.
	lists := func() {
		for list := range strings.FieldsSeq("status devices history writes approvals alerts trips holds tokens sim/devices tasks routines triggers drafts tree homekit proofs overview usage callers") {
			d.try("GET /v1/"+list, "", 200)
		}
	}
	lists()
	d.tryWrites()
	d.tryTasks()
	d.tryRoutines()
	d.tryAdministration()
	d.try("POST /v1/devices/valve/proof", `{"checks": [{"name": "move", "result": "passed", "detail": "it moved"}]}`, 200)
	waiting := d.try("POST /v1/devices/valve/writes", `{"set": {"open": true}, "for": "1m", "mode": "ask"}`, 202)("id")
	hold := d.try("POST /v1/holds", `{"devices": ["valve"], "for": "1h", "reason": "rain"}`, 200)("id")
	lists()
	d.try("DELETE /v1/holds/"+hold, "", 200)
	d.try("POST /v1/approvals/"+waiting, `{}`, 400)
	d.try("POST /v1/approvals/"+waiting, `{"approve": true}`, 200)
	d.try("GET /v1/devices/valve?fresh=true", "", 200)
	d.try("POST /v1/devices/valve/writes", `{"set": {"open": true}}`, 429)
	d.try("POST /v1/trips/flood/reset", "", 200)
	d.try("POST /v1/devices/valve/reset", "", 200)
	d.try("POST /v1/estop", "", 200)
	lists()
	d.try("POST /v1/resume", "", 200)
	d.try("POST /v1/alarms/acknowledge", "", 200)

	for _, pattern := range gateway.API.Patterns() {
		method, path, _ := strings.Cut(pattern, " ")
		route, known := d.doc.Paths[path][strings.ToLower(method)]
		if (known || strings.HasPrefix(path, "/v1/")) && (route.Summary == "" || !d.tried[pattern]) {
			t.Errorf("%s needs a Summary, and a request in this test", pattern)
		}
	}
}

func (d *described) tryWrites() {
	const lamp, stuck = "POST /v1/devices/lamp/writes", "POST /v1/devices/stuck/writes"
	id := d.try(lamp, `{"set": {"brightness": 40}, "for": "1h"}`, 200)("id")
	d.try("GET /v1/writes/"+id+"?wait=1s", "", 200)
	d.try("GET /v1/writes/"+id+"/story", "", 200)
	d.try("GET /v1/writes/nothing", "", 404)
	d.try("GET /v1/writes?device=lamp&outcome=verified&by=owner&limit=1&since=2020-01-01T00:00:00Z&before="+id, "", 200)
	d.try(lamp, `{"set": {"on": false}, "dry_run": true}`, 200)
	d.try(lamp, `{"set": {"on": false}, "fro": "1m"}`, 400)
	d.try(lamp, `{"set": {"on": false}, "mode": "unattended"}`, 403)
	d.try("POST /v1/devices/valve/writes", `{"set": {"open": true}, "for": "11m"}`, 403)
	d.try("POST /v1/writes", `{"area": "Hall", "set": {"on": false}}`, 200)
	d.try("POST /v1/sim/devices/stuck", `{"fault": "offline"}`, 200)
	d.try(stuck, `{"set": {"on": true}}`, 504)
	d.try("GET /v1/events?after=0&include=receipt", "", 200)
}

func (d *described) tryTasks() {
	d.try("POST /v1/ask", `{"text": "turn on the lamp"}`, 200)
	d.try("POST /v1/ask", `{"text": "is the lamp on?", "engine": "grammar"}`, 200)
	d.try("POST /v1/ask", `{"text": "sing"}`, 200)
	d.try("POST /v1/undo", "", 200)
	for _, action := range []string{"run", "cancel"} {
		plan := d.try("POST /v1/ask", `{"text": "turn on the lamp", "mode": "plan"}`, 200)("id")
		d.try("POST /v1/tasks/"+plan+"/"+action, "", 200)
		d.try("GET /v1/tasks/"+plan, "", 200)
	}
}

func (d *described) tryRoutines() {
	d.try("POST /v1/routines/glow/run", `{"params": {"level": 30}, "wait": false}`, 200)
	d.try("GET /v1/routines", "", 200)
	d.try("POST /v1/routines/glow/cancel", "", 200)
	d.try("POST /v1/triggers/glow.1/cancel", "", 200)
	d.try("POST /v1/triggers/glow.1/resume", "", 200)
	d.try("POST /v1/triggers/glow.2/skip", `{"due": "2020-01-01T06:30:00Z"}`, 400)
	d.try("POST /v1/triggers/glow.2/unskip", `{"due": "2020-01-01T06:30:00Z"}`, 400)
	draft := d.try("POST /v1/drafts", `{"id": "dark", "yaml": "steps: [{device: lamp, set: {on: false}}]"}`, 200)("id")
	d.try("GET /v1/drafts", "", 200)
	d.try("POST /v1/drafts/"+draft, `{"approve": true}`, 200)
	d.try("POST /v1/routines/dark/run", "", 200)
	d.try("DELETE /v1/routines/dark", "", 200)
}

func (d *described) tryAdministration() {
	d.try("GET /v1/devices/heating/climate?hours=1", "", 200)
	d.try("GET /v1/usage?days=2&device=meter", "", 200)
	d.try("GET /healthz", "", 200)
	d.try("GET /metrics", "", 200)
	d.try("GET /v1/backup", "", 200)
	d.try("GET /v1/backup/all", "", 400) // a simulation has none
	d.try("GET /v1/voice", "", 200)
	d.try("POST /v1/homekit/code", "", 200)
	d.try("POST /v1/homekit/reset", "", 200)
	// A simulation stays off the network, so these can only be refused.
	d.try("POST /v1/homekit/discover", "", 400)
	d.try("POST /v1/homekit/pair", `{"accessory": "11:22:33:44:55:66", "pin": "031-45-154"}`, 400)
	d.try("POST /v1/homekit/unpair", `{"accessory": "11:22:33:44:55:66", "forget": true}`, 400)
	d.try("POST /v1/links", "", 200)
	token := d.try("POST /v1/tokens", `{"name": "guest", "areas": ["Hall"], "expires": "2999-01-01T00:00:00Z"}`, 200)("token")
	d.try("POST /session", `{"token": "`+token+`"}`, 200)
	d.try("DELETE /session", "", 200)
	d.try("DELETE /v1/tokens/guest", "", 200)
	d.try("POST /session", `{"token": "`+token+`"}`, 401)
}
