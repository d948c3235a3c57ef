package mcpserver_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"readback/devices"
	"readback/internal/front/api"
	"readback/internal/front/mcpserver"
	"readback/internal/lab/rig/rigtest"
	"readback/internal/store/tokens"
	"readback/simulators"
)

const house = `
devices:
  - {id: lamp, kind: light, area: Hall, driver: {type: tasmota, topic: lamp}}
  - {id: porch, kind: light, area: Porch, often_unpowered: true, driver: {type: tasmota, topic: porch}}
  - {id: valve, kind: valve, driver: {type: tasmota, topic: valve}, safety: {max_on: 30m}}
  - {id: mains, preset: main_shutoff, driver: {type: tasmota, topic: mains}}
`

type gateway struct {
	*rigtest.House
	server *api.Server
	token  string
}

func run(t *testing.T, test func(t *testing.T, g gateway)) {
	runIn(t, house, test)
}

func runIn(t *testing.T, yaml string, test func(t *testing.T, g gateway)) {
	rigtest.Run(t, yaml, func(t *testing.T, h *rigtest.House) {
		server := api.New(h.Hub)
		mcpserver.Mount(server, h.Hub, "test")
		test(t, gateway{h, server, h.Hub.OwnerToken})
	})
}

func (g gateway) as(token tokens.Token) gateway {
	_, secret, err := g.Hub.Tokens.Create(context.Background(), rigtest.Owner, token)
	g.Must(err)
	g.token = secret
	return g
}

func (g gateway) post(method, params string) *httptest.ResponseRecorder {
	req := httptest.NewRequest(http.MethodPost, "/mcp", strings.NewReader(fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`, method, params)))
	req.Header = http.Header{"Authorization": {"Bearer " + g.token}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	w := httptest.NewRecorder()
	g.server.ServeHTTP(w, req)
	return w
}

// RoundTrip lets the SDK's client reach the gateway without a socket.
func (g gateway) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Header.Set("Authorization", "Bearer "+g.token)
	w := httptest.NewRecorder()
	g.server.ServeHTTP(w, req)
	return w.Result(), nil
}

// exchange calls a tool through the official client, and holds the result to the tool's output schema.
func (g gateway) exchange(endpoint, name, arguments string) (result *mcp.CallToolResult, structured []byte) {
	g.T.Helper()
	ctx := g.T.Context()
	transport := &mcp.StreamableClientTransport{Endpoint: "http://gateway.invalid" + endpoint, HTTPClient: &http.Client{Transport: g}, DisableStandaloneSSE: true}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(ctx, transport, nil)
	g.Must(err)
	defer func() { g.Must(session.Close()) }()
	result, err = session.CallTool(ctx, &mcp.CallToolParams{Name: name, Arguments: json.RawMessage(arguments)})
	g.Must(err)
	structured, err = json.Marshal(result.StructuredContent)
	g.Must(err)
	list, err := session.ListTools(ctx, nil)
	g.Must(err)
	for _, tool := range list.Tools {
		if tool.Name == name {
			g.conforms(tool, structured)
		}
	}
	return result, structured
}

// conforms also refuses a field that the schema does not declare, which a client would let pass.
func (g gateway) conforms(tool *mcp.Tool, structured []byte) {
	g.T.Helper()
	data, err := json.Marshal(tool.OutputSchema)
	g.Must(err)
	var schema jsonschema.Schema
	g.Must(json.Unmarshal(data, &schema))
	schema.AdditionalProperties = &jsonschema.Schema{Not: &jsonschema.Schema{}}
	resolved, err := schema.Resolve(nil)
	g.Must(err)
	var value any
	g.Must(json.Unmarshal(structured, &value))
	if err := resolved.Validate(value); err != nil {
		g.T.Fatalf("%s: %v\n%s", tool.Name, err, structured)
	}
}

// call checks a tool's outcome, and that it is an error and marked if it should be.
func (g gateway) call(name, arguments string, want devices.Outcome, isError bool) (s mcpserver.Structured) {
	g.T.Helper()
	r, structured := g.exchange("/mcp", name, arguments)
	g.Must(json.Unmarshal(structured, &s))
	marked := strings.HasPrefix(s.Text, "NOT ") == (want != "" && want != devices.Verified)
	same := len(r.Content) == 1 && r.Content[0].(*mcp.TextContent).Text == s.Text
	if s.Outcome != want || r.IsError != isError || !same || (name != "read_device" && !marked) {
		g.T.Fatalf("%s %s: want %q and error %v, got error %v and %s", name, arguments, want, isError, r.IsError, structured)
	}
	g.T.Logf("%s %s\n%s", name, arguments, s.Text)
	return s
}

// says checks that a text has each phrase, or lacks one that begins with "!".
func (g gateway) says(text string, phrases ...string) {
	g.T.Helper()
	for _, phrase := range phrases {
		if absent, lacks := strings.CutPrefix(phrase, "!"); strings.Contains(text, absent) == lacks {
			g.T.Errorf("want %q of: %s", phrase, text)
		}
	}
}

func TestOnlyVerifiedPassesForDone(t *testing.T) {
	run(t, func(t *testing.T, g gateway) {
		write := g.call("set_light", `{"device":"lamp","on":true}`, devices.Verified, false)
		g.Truly("lamp on=true")
		claims := `{"claims":[{"device":"lamp","state":{"on":true}}]}`
		g.call("verify", claims, devices.Verified, false)
		g.Body("lamp").Press(rigtest.State("on=false"))
		g.call("verify", claims, devices.Failed, true)
		g.call("verify", fmt.Sprintf(`{"writes":[%q]}`, write.ID), devices.Failed, true)
		g.call("verify", `{}`, "", true)
		g.Body("lamp").SetFault(simulators.Stuck, true)
		g.call("set_light", `{"area":"all","on":true}`, devices.Failed, true)
		g.Truly("porch on=true")
		g.Body("lamp").SetFault(simulators.Mute, true)
		g.call("set_light", `{"device":"lamp","on":true}`, devices.Unknown, true)
		g.call("read_device", `{"device":"lamp"}`, devices.Unknown, true)
		g.call("verify", claims, devices.Unknown, true)
		g.call("set_valve", `{"device":"valve","open":true,"for":"2h"}`, devices.Denied, true)
		for _, bad := range []string{`{"device":"attic","on":true}`, `{"device":"porch","on":3}`, `null`, `[]`, `{"devices":["porch","valve"],"on":false}`} {
			g.call("set_light", bad, "", true)
		}
		g.Truly("porch on=true")
		g.call("undo", `{}`, devices.Unknown, true)
	})
}

func TestEvenTheOwnersTokenIsAnAgentHere(t *testing.T) {
	run(t, func(t *testing.T, g gateway) {
		write := g.call("set_valve", `{"device":"valve","open":true}`, devices.AwaitingApproval, false)
		g.Truly("valve open=false")
		time.AfterFunc(5*time.Second, func() { _, _ = g.Hub.Engine.Approve(context.Background(), rigtest.Owner, write.ID, true) })
		g.call("get_write", fmt.Sprintf(`{"id":%q,"wait":"30s"}`, write.ID), devices.Verified, false)
		g.Truly("valve open=true")
		g.Write("mains open=true", devices.Verified)
		g.call("set_valve", `{"area":"all","open":false}`, devices.Verified, false)
		g.Truly("valve open=false")
		g.Truly("mains open=true")
	})
}

func TestAClientCannotRestartWhatAPersonStopped(t *testing.T) {
	run(t, func(t *testing.T, g gateway) {
		g = g.as(tokens.Token{Name: "night", Mode: devices.ModeUnattended})
		g.call("set_valve", `{"device":"valve","open":true}`, devices.Verified, false)
		g.Write("valve open=false", devices.Verified)
		g.call("set_valve", `{"device":"valve","open":true}`, devices.AwaitingApproval, false)
		g.Truly("valve open=false")
	})
}

func TestATokenSeesOnlyItsOwnToolsAndFiles(t *testing.T) {
	run(t, func(t *testing.T, g gateway) {
		guest := g.as(tokens.Token{Name: "guest", Rights: devices.Rights{Areas: []string{"Hall"}, ReadOnly: true}})
		for _, c := range []struct{ method, params, secret string }{
			{"tools/list", `{}`, "set_light"}, {"resources/list", `{}`, "porch"},
			{"tools/call", `{"name":"list_devices"}`, "porch"},
		} {
			all, few := strings.ToLower(g.post(c.method, c.params).Body.String()), strings.ToLower(guest.post(c.method, c.params).Body.String())
			if !strings.Contains(all, c.secret) || strings.Contains(few, c.secret) || !strings.Contains(few, `"result"`) {
				t.Errorf("%s: only the owner should see %s:\n%s\n%s", c.method, c.secret, all, few)
			}
		}
		guest.call("set_light", `{"device":"lamp","on":true}`, "", true)
		g.Truly("lamp on=false")
		if body := g.post("resources/read", `{"uri":"readback:///../gateway.yaml"}`).Body.String(); !strings.Contains(body, `"error"`) {
			t.Errorf("a path outside the tree was read: %s", body)
		}
		if g.token = "wrong"; g.post("tools/list", `{}`).Code != http.StatusUnauthorized {
			t.Error("a wrong token was taken")
		}
	})
}
