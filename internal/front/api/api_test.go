package api_test

import (
	"context"
	"encoding/json"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"readback/devices"
	"readback/internal/front/api"
	. "readback/internal/lab/rig/rigtest"
	"readback/simulators"
)

const apiHouse = `
devices:
  - {id: lamp, kind: light, area: Hall, driver: {type: tasmota, topic: lamp}}
  - {id: valve, kind: valve, area: Garden, driver: {type: tasmota, topic: valve}, safety: {max_on: 10m, rate: 1/1h}}
`

// requester returns a function that makes a request and checks its status and a part of its answer.
func requester(h *House) func(token, request, body string, status int, part string) *httptest.ResponseRecorder {
	server := api.New(h.Hub)
	server.RoutineRoutes()
	return func(token, request, body string, status int, part string) *httptest.ResponseRecorder {
		h.T.Helper()
		method, path, _ := strings.Cut(request, " ")
		ctx, cancel := context.WithTimeout(h.T.Context(), time.Minute)
		defer cancel()
		req := httptest.NewRequestWithContext(ctx, method, "http://localhost"+path, strings.NewReader(body))
		req.Header.Set("Authorization", "Bearer "+token)
		answer := httptest.NewRecorder()
		server.ServeHTTP(answer, req)
		if answer.Code != status || !strings.Contains(answer.Body.String(), part) {
			h.T.Fatalf("%s %.80s: %d %.600s\nwant %d with %s", request, body, answer.Code, answer.Body, status, part)
		}
		return answer
	}
}

func field(answer *httptest.ResponseRecorder, name string) string {
	var fields map[string]any
	_ = json.Unmarshal(answer.Body.Bytes(), &fields)
	text, _ := fields[name].(string)
	return text
}

func TestEachOutcomeHasItsStatus(t *testing.T) {
	Run(t, apiHouse, func(t *testing.T, h *House) {
		do, owner := requester(h), h.Hub.OwnerToken
		const lamp, valve = "POST /v1/devices/lamp/writes", "POST /v1/devices/valve/writes"
		do("", "GET /healthz", "", 200, "ok")
		id := field(do(owner, lamp, `{"set": {"on": true}}`, 200, `"outcome":"verified"`), "id")
		do(owner, "GET /v1/writes/"+id, "", 200, `"evidence":"reported"`)
		do(owner, "GET /v1/writes/"+id+"/story", "", 200, `"stage":"sent"`)
		do(owner, "GET /v1/writes/"+id+"/story", "", 200, `"says":["Asked by owner to switch `)
		do(owner, "GET /v1/devices/lamp?fresh=true", "", 200, `"state":{"on":true}`)
		do(owner, valve, `{"set": {"open": true}, "dry_run": true}`, 200, `"sent":false`)
		do(owner, valve, `{"set": {"open": true}, "for": "11m"}`, 403, "max_on")
		h.Truly("valve open=false")
		do(owner, valve, `{"set": {"open": true}, "for": "1m"}`, 200, "verified")
		if wait := do(owner, valve, `{"set": {"open": true}}`, 429, "rate").Header().Get("Retry-After"); wait != "3600" {
			t.Errorf("Retry-After: %s", wait)
		}
		h.Body("lamp").SetFault(simulators.Stuck, true)
		do(owner, lamp, `{"set": {"on": false}}`, 502, "failed")
		h.Body("lamp").SetFault(simulators.Mute, true)
		id = field(do(owner, lamp, `{"set": {"on": false}, "wait": false}`, 202, "pending"), "id")
		do(owner, lamp, `{"set": {"on": true}}`, 504, "unknown")
		do(owner, "GET /v1/writes/"+id+"?wait=1s", "", 200, "superseded")
		do(owner, "POST /v1/writes", `{"area": "hall", "set": {"on": false}}`, 200, `{"outcome":"unknown","writes":[`)
		do(owner, "GET /v1/writes?outcome=failed", "", 200, "it reads on=true")
	})
}

func TestBadRequestsAreNamedAndMoveNothing(t *testing.T) {
	Run(t, apiHouse, func(t *testing.T, h *House) {
		do, owner := requester(h), h.Hub.OwnerToken
		const valve = "POST /v1/devices/valve/writes"
		for body, part := range map[string]string{
			``:                                         "JSON object",
			`{"set": {"open": true}} {}`:               "goes on",
			`{"set": {"open": "yes"}}`:                 "true or false",
			`{"set": {"open": [true]}}`:                "not a boolean",
			`{"set": {"open": null}}`:                  "true or false",
			`{"set": {"open": true}, "fro": "1m"}`:     "unknown field",
			`{"set": {"open": true}, "for": 60}`:       "a duration in quotes",
			`{"set": {"open": true}, "for": "0s"}`:     "longer than",
			`{"set": {"open": true}, "for": "-1m"}`:    "not a duration",
			`{"set": {"open": true}, "mode": "sudo"}`:  "unknown mode",
			`{"set": {"open": true}, "action": "run"}`: "either set or action",
		} {
			do(owner, valve, body, 400, part)
		}
		do(owner, valve, `{"set": {"open": true}`+strings.Repeat(" ", api.MaxBody)+`}`, 413, "larger than")
		do(owner, valve, `{"set": {"open": true}, "mode": "unattended"}`, 403, "needs a token")
		do(owner, "POST /v1/devices/nope/writes", `{"set": {"open": true}}`, 404, "no device")
		do(owner, "POST /v1/writes", `{"set": {"open": true}}`, 400, "choose the group")
		do(owner, "GET /v1/nothing", "", 404, "no route")
		do(owner, "GET /v1/estop", "", 405, "POST")
		do("wrong", valve, `{"set": {"open": true}}`, 401, "token")
		if h.Body("valve").Starts() > 0 {
			t.Error("the valve opened")
		}
	})
}

func TestTokensCarryTheirRights(t *testing.T) {
	Run(t, apiHouse, func(t *testing.T, h *House) {
		do, owner := requester(h), h.Hub.OwnerToken
		bot := field(do(owner, "POST /v1/tokens", `{"name": "bot", "areas": ["Garden"], "expires": "2000-01-02T00:00:00Z"}`, 200, "agent"), "token")
		h.Crash()
		do = requester(h)
		if list := do(bot, "GET /v1/devices", "", 200, "valve"); strings.Contains(list.Body.String(), "lamp") {
			t.Error("it sees the lamp")
		}
		do(bot, "GET /v1/devices/lamp", "", 404, "no device")
		id := field(do(bot, "POST /v1/devices/valve/writes", `{"set": {"open": true}}`, 202, "awaiting_approval"), "id")
		for _, request := range []string{"POST /v1/approvals/" + id, "POST /v1/resume", "POST /v1/tokens", "GET /v1/backup", "POST /v1/trips/valve/reset"} {
			do(bot, request, `{"approve": true}`, 403, "person")
		}
		do(owner, "POST /v1/approvals/"+id, `{}`, 400, "approve")
		h.Truly("valve open=false")
		do(owner, "POST /v1/approvals/"+id, `{"approve": true}`, 200, "verified")
		do(bot, "POST /v1/estop", "", 200, "verified")
		h.Truly("valve open=false")
		if list := do(owner, "GET /v1/tokens", "", 200, "bot"); strings.Contains(list.Body.String(), bot) {
			t.Error("the secret is listed")
		}
		h.Pass(24 * time.Hour)
		do(bot, "GET /v1/devices", "", 401, "token")
	})
}

func TestEventsCatchUpAcrossARestart(t *testing.T) {
	Run(t, apiHouse, func(t *testing.T, h *House) {
		h.Write("lamp on=true", devices.Verified)
		h.Write("lamp on=false", devices.Verified)
		h.Crash()
		h.Write("lamp on=true", devices.Verified)
		stream := requester(h)(h.Hub.OwnerToken, "GET /v1/events?after=1", "", 200, "id: 3\ndata: {").Body.String()
		if strings.Count(stream, "data: ") != 2 || strings.Index(stream, "id: 2\n") > strings.Index(stream, "id: 3\n") {
			t.Error(stream)
		}
	})
}
