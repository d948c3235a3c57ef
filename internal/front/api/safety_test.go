package api_test

import (
	"crypto/tls"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"readback/devices"
	"readback/internal/front/api"
	. "readback/internal/lab/rig/rigtest"
	"readback/simulators"
)

func TestTheEmergencyStopAnswersQuicklyAndByDevice(t *testing.T) {
	Run(t, apiHouse+`  - {id: idle, kind: motor, driver: {type: tasmota, topic: idle}, safety: {max_on: 1h}}
  - {id: blind, kind: cover, driver: {type: tasmota, topic: blind}}`, func(t *testing.T, h *House) {
		h.Write("valve open=true", devices.Verified)
		h.Body("blind").SetFault(simulators.Offline, true)
		h.Pass(time.Minute)
		began := time.Now()
		requester(h)(h.Hub.OwnerToken, "POST /v1/estop", "", 200,
			`"stops":[{"device":"valve","status":"stopped"},{"device":"idle","status":"was_not_running"},{"device":"blind","status":"not_confirmed"}]`)
		if took := time.Since(began); took > 5*time.Second {
			t.Errorf("it took %s", took)
		}
	})
}

func TestAOneRoomTokenGetsItsOwnHistory(t *testing.T) {
	Run(t, apiHouse, func(t *testing.T, h *House) {
		do := requester(h)
		garden := field(do(h.Hub.OwnerToken, "POST /v1/tokens", `{"name": "garden", "areas": ["Garden"]}`, 200, "token"), "token")
		h.Write("valve open=true", devices.Verified)
		for range 40 {
			h.Write("lamp on=true", devices.Verified)
			h.Write("lamp on=false", devices.Verified)
		}
		for _, list := range []string{"history", "writes"} {
			do(garden, "GET /v1/"+list, "", 200, `"device":"valve"`)
			do(garden, "GET /v1/"+list+"?device=lamp", "", 200, "[]")
		}
	})
}

func TestAGuestCannotCallOffTheOwnersStop(t *testing.T) {
	Run(t, apiHouse+"routines: [{id: later, steps: [{wait: 20m}, {device: valve, set: {open: false}}]}]", func(t *testing.T, h *House) {
		do, owner := requester(h), h.Hub.OwnerToken
		guest := field(do(owner, "POST /v1/tokens", `{"name": "guest", "holder": "person", "risk": "reversible"}`, 200, "token"), "token")
		h.Write("valve open=true", devices.Verified)
		do(owner, "POST /v1/ask", `{"text": "close the valve in 2 minutes"}`, 200, "scheduled")
		do(owner, "POST /v1/routines/later/run", "", 200, "scheduled")
		do(guest, "POST /v1/triggers/"+h.Hub.Automation.Triggers(Owner)[0].ID+"/cancel", "", 403, "may not start")
		do(guest, "POST /v1/routines/later/cancel", "", 403, "may not start")
		h.Pass(3 * time.Minute)
		h.Truly("valve open=false")
	})
}

func TestAnExpiredRequestStartsNothing(t *testing.T) {
	Run(t, apiHouse+"routines: [{id: water, steps: [{device: valve, set: {open: true}}]}]", func(t *testing.T, h *House) {
		do, owner := requester(h), h.Hub.OwnerToken
		const past = `"expires": "1999-01-01T00:00:00Z"}`
		do(owner, "POST /v1/devices/valve/writes", `{"set": {"open": true}, `+past, 403, "expired")
		do(owner, "POST /v1/ask", `{"text": "open the valve", `+past, 400, "expired")
		do(owner, "POST /v1/routines/water/run", `{`+past, 400, "expired")
		h.Truly("valve open=false")
		do(owner, "POST /v1/ask", `{"text": "close the valve", `+past, 200, `"outcome":"done"`)
	})
}

func TestALinkKeepsTheSchemeOfItsRequest(t *testing.T) {
	Run(t, apiHouse, func(t *testing.T, h *House) {
		req, answer := httptest.NewRequest("POST", "/v1/links", nil), httptest.NewRecorder()
		req.TLS = &tls.ConnectionState{}
		req.Header.Set("Authorization", "Bearer "+h.Hub.OwnerToken)
		if api.New(h.Hub).ServeHTTP(answer, req); !strings.HasPrefix(field(answer, "url"), "https://") {
			t.Error(answer.Body)
		}
	})
}
