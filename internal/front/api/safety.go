package api

import (
	"readback/devices"
	"readback/reconcile"
)

// Decision is the body of an approval.
type Decision struct {
	Approve *bool `json:"approve"`
}

func (s *Server) safetyRoutes() {
	Route(s, "GET /v1/approvals", func(call *Call) ([]devices.Receipt, error) { return s.hub.Approvals(call.Caller), nil })
	Route(s, "POST /v1/approvals/{id}", s.approve)
	// The emergency stop reads no body, so that no mistake in one can hold it up.
	Route(s, "POST /v1/estop", func(call *Call) (Receipts, error) {
		receipts, err := s.hub.EmergencyStop(call.Context(), call.Caller)
		return Receipts{devices.Worst(receipts), receipts}, err
	})
	Route(s, "POST /v1/resume", func(call *Call) (OK, error) { return OK{true}, s.hub.Resume(call.Caller) })
	Route(s, "GET /v1/alerts", func(call *Call) ([]devices.Alert, error) { return s.hub.Alerts(call.Caller), nil })
	Route(s, "GET /v1/trips", func(call *Call) ([]reconcile.TripStatus, error) { return s.hub.Trips(call.Caller), nil })
	reset := func(call *Call) (OK, error) { return OK{true}, s.hub.Reset(call.Caller, call.PathValue("id")) }
	Route(s, "POST /v1/trips/{id}/reset", reset)
	Route(s, "POST /v1/devices/{id}/reset", reset)
	Route(s, "GET /v1/holds", func(call *Call) ([]reconcile.Hold, error) { return s.hub.Holds(call.Caller), nil })
	Route(s, "POST /v1/holds", func(call *Call) (reconcile.Hold, error) {
		req, err := Body[reconcile.HoldRequest](call)
		if err != nil {
			return reconcile.Hold{}, err
		}
		return s.hub.Hold(call.Caller, req)
	})
	Route(s, "DELETE /v1/holds/{id}", func(call *Call) (OK, error) { return OK{true}, s.hub.Release(call.Caller, call.PathValue("id")) })
}

func (s *Server) approve(call *Call) (devices.Receipt, error) {
	decision, err := Body[Decision](call)
	if err == nil && decision.Approve == nil {
		err = devices.Errorf(devices.ErrInvalid, `the body must be {"approve": true} or {"approve": false}`)
	}
	if err != nil {
		return devices.Receipt{}, err
	}
	return call.answerWith(s.hub.Approve(call.Context(), call.Caller, call.PathValue("id"), *decision.Approve))
}
