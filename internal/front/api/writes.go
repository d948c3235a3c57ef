package api

import (
	"context"
	"net/http"
	"reflect"
	"strconv"
	"time"

	"readback/devices"
	"readback/internal/store/journal"
	"readback/reconcile"
	"readback/safety"
)

// longestWait bounds ?wait= on a receipt.
const longestWait = 5 * time.Minute

// Write is the body of a write.
type Write struct {
	Set      devices.State  `json:"set,omitempty"`
	Action   devices.Action `json:"action,omitempty"`
	Portions *int           `json:"portions,omitempty"`
	// For is a pointer, so that "0s" is an error and not a run for as long as is allowed.
	For    *devices.Duration `json:"for,omitempty"`
	DryRun bool              `json:"dry_run,omitempty"`
	Wait   *bool             `json:"wait,omitempty"`
	Mode   devices.Mode      `json:"mode,omitempty"`
	// DeviceTimer sets the device's own timer shorter than For, to see that it works.
	DeviceTimer devices.Duration `json:"device_timer,omitempty"`
	// Expires is when it is too late to begin. A stop is never too late.
	Expires time.Time `json:"expires,omitzero"`
}

// GroupWrite is the body of a write to a group.
type GroupWrite struct {
	Write
	devices.Group
}

// Receipts is the answer to a write to several devices.
type Receipts struct {
	Outcome devices.Outcome   `json:"outcome"`
	Writes  []devices.Receipt `json:"writes"`
	// Stops and Storage go with an emergency stop. Storage says why a restart would lift it, if it would.
	Stops   []Stop `json:"stops,omitempty"`
	Storage string `json:"storage,omitempty"`
	// Say sums it up for people.
	Say string `json:"say,omitempty"`
}

// Story is a write's receipt with its steps.
type Story struct {
	Receipt devices.Receipt  `json:"receipt"`
	Role    devices.Role     `json:"role"`
	Via     string           `json:"via,omitempty"`
	Move    safety.Move      `json:"move"`
	Steps   []reconcile.Step `json:"steps"`
	// Says has a plain sentence for each of Steps, in the caller's language.
	Says []string `json:"says"`
}

// Request is what the body asks of a device. A dose is one portion unless it says otherwise.
func (w Write) Request(device, key string) (devices.Request, error) {
	req := devices.Request{Device: device, Set: w.Set, Action: w.Action, DryRun: w.DryRun, Key: key, DeviceTimer: w.DeviceTimer}
	if w.Portions != nil {
		req.Portions = *w.Portions
	} else if w.Action == devices.Dispense {
		req.Portions = 1
	}
	if w.For != nil {
		if req.For = *w.For; req.For == 0 {
			return req, devices.Errorf(devices.ErrInvalid, "for must be longer than 0s")
		}
	}
	return req, nil
}

func (s *Server) writeRoutes() {
	Route(s, Spec{
		Pattern: "POST /v1/devices/{id}/writes", Summary: "Write to a device, and read it back",
		Body: reflect.TypeFor[Write](), Parameters: []Parameter{keyParameter}, Statuses: outcomeStatuses,
	}, s.write)
	Route(s, Spec{
		Pattern: "POST /v1/writes", Summary: "Write to a group",
		Body: reflect.TypeFor[GroupWrite](), Parameters: []Parameter{keyParameter},
	}, s.writeGroup)
	Route(s, Spec{
		Pattern: "GET /v1/writes", Summary: "Receipts, newest first",
		Parameters: []Parameter{
			deviceParameter, query("outcome", "string", "Only this outcome."), query("by", "string", "Only this caller."),
			query("since", "string", "An RFC 3339 time."), query("before", "string", "A write's id, for the next page."), limitParameter,
		},
	}, s.listWrites)
	Route(s, Spec{
		Pattern: "GET /v1/writes/{id}", Summary: "One receipt",
		Parameters: []Parameter{query("wait", "string", "How long to wait for a final outcome, up to 5m.")},
	}, s.receipt)
	Route(s, Spec{Pattern: "GET /v1/writes/{id}/story", Summary: "What was asked, checked, sent and read back"}, func(call *Call) (Story, error) {
		record, err := s.hub.Engine.Explain(call.Context(), call.Caller, call.PathValue("id"))
		return Story{record.Receipt, record.Caller.Role, record.Caller.Via, record.Move, record.Steps, s.hub.WordSteps(call.Caller, record)}, err
	})
}

// prepare applies a body's mode to the caller, and returns its request and how long to wait for it.
func (s *Server) prepare(call *Call, body Write) (ctx context.Context, req devices.Request, err error) {
	if call.Caller, err = call.Caller.InMode(body.Mode); err != nil {
		return nil, req, err
	}
	req, err = body.Request(call.PathValue("id"), call.Header.Get("Idempotency-Key"))
	return waiting(s.hub.Unexpired(call.Context(), body.Expires), body.Wait), req, err
}

// waiting returns a context that has ended if the caller does not want to wait. The write goes on all the same.
func waiting(ctx context.Context, wait *bool) context.Context {
	if wait == nil || *wait {
		return ctx
	}
	ended, cancel := context.WithCancel(ctx)
	cancel()
	return ended
}

func (s *Server) write(call *Call) (devices.Receipt, error) {
	body, err := Body[Write](call)
	if err != nil {
		return devices.Receipt{}, err
	}
	ctx, req, err := s.prepare(call, body)
	if err != nil {
		return devices.Receipt{}, err
	}
	return call.answerWith(s.hub.Engine.Write(ctx, call.Caller, req))
}

func (s *Server) writeGroup(call *Call) (Receipts, error) {
	body, err := Body[GroupWrite](call)
	if err != nil {
		return Receipts{}, err
	}
	ctx, req, err := s.prepare(call, body.Write)
	if err != nil {
		return Receipts{}, err
	}
	receipts, err := s.hub.Engine.WriteGroup(ctx, call.Caller, body.Group, req)
	return Receipts{Outcome: devices.Worst(receipts), Writes: receipts, Say: s.hub.Speaker(call.Caller).Receipts(receipts)}, err
}

var outcomeStatuses = map[int]string{
	http.StatusAccepted:        "It is under way, or waits for a person.",
	http.StatusForbidden:       "Denied: nothing was sent.",
	http.StatusConflict:        "Superseded by a newer write.",
	http.StatusTooManyRequests: "Denied until Retry-After has passed.",
	http.StatusBadGateway:      "Failed: fresh evidence contradicts it.",
	http.StatusGatewayTimeout:  "Unknown: it may have happened.",
}

// answerWith gives the answer the status of a receipt's outcome.
func (call *Call) answerWith(r devices.Receipt, err error) (devices.Receipt, error) {
	switch r.Outcome {
	case devices.Denied:
		call.Status = http.StatusForbidden
		if r.Rule == safety.RuleRate || r.Rule == safety.RuleMinOff || (r.Rule == safety.RuleBudget && r.RetryAfter > 0) {
			call.Status = http.StatusTooManyRequests
		}
		if r.RetryAfter > 0 {
			call.Writer.Header().Set("Retry-After", strconv.Itoa(int(r.RetryAfter.Std().Seconds())))
		}
	case devices.Failed:
		call.Status = http.StatusBadGateway
	case devices.Unknown:
		call.Status = http.StatusGatewayTimeout
	case devices.AwaitingApproval, devices.Pending:
		call.Status = http.StatusAccepted
	case devices.Superseded:
		call.Status = http.StatusConflict
	}
	return r, err
}

func (s *Server) receipt(call *Call) (devices.Receipt, error) {
	var wait time.Duration
	if text := call.FormValue("wait"); text != "" {
		var err error
		if wait, err = devices.ParseDuration(text); err != nil || wait > longestWait {
			return devices.Receipt{}, devices.Errorf(devices.ErrInvalid, "wait must be a duration of at most 5m")
		}
	}
	ctx, cancel := context.WithTimeout(call.Context(), wait)
	defer cancel()
	return s.hub.Engine.Wait(ctx, call.Caller, call.PathValue("id"))
}

func (s *Server) listWrites(call *Call) ([]devices.Receipt, error) {
	limit, err := call.Limit()
	if err != nil {
		return nil, err
	}
	filter := journal.Filter{
		Outcome: devices.Outcome(call.FormValue("outcome")),
		By:      call.FormValue("by"), Before: call.FormValue("before"), Limit: limit,
	}
	if since := call.FormValue("since"); since != "" {
		if filter.Since, err = time.Parse(time.RFC3339, since); err != nil {
			return nil, devices.Errorf(devices.ErrInvalid, "since must be a time like 2026-01-31T08:00:00Z")
		}
	}
	return s.hub.Writes(call.Context(), call.Caller, call.FormValue("device"), filter)
}
