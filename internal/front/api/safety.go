package api

import (
	"reflect"
	"slices"

	"readback/devices"
	"readback/reconcile"
	"readback/safety"
)

// Decision is the body of an approval.
type Decision struct {
	Approve *bool `json:"approve"`
	// Wait is false to get an approved write's receipt before its outcome.
	Wait *bool `json:"wait,omitempty"`
}

// Stop says what the emergency stop has come to for one device.
type Stop struct {
	Device string     `json:"device"`
	Status StopStatus `json:"status"`
}

// StopStatus is stopped, was_not_running, not_confirmed or undecided.
type StopStatus string

// The statuses of a Stop. The gateway goes on with one that is not confirmed.
const (
	Stopped       StopStatus = "stopped"
	WasNotRunning StopStatus = "was_not_running"
	NotConfirmed  StopStatus = "not_confirmed"
	// Undecided is left alone, since the gateway did not start it. It has no receipt.
	Undecided StopStatus = "undecided"
)

// ResetRequest is the optional body of a reset.
type ResetRequest struct {
	// WriteOff also drops a shut-off that is owed, and a trip's sensor's last word.
	WriteOff bool `json:"write_off,omitempty"`
}

// Acknowledgement chooses the alarms that a person has seen.
type Acknowledgement struct {
	// ID is an alarm's or its sensor's. Without one, it is for every alarm.
	ID string `json:"id,omitempty"`
}

func (s *Server) acknowledge(call *Call) ([]devices.Alert, error) {
	req, err := optionalBody[Acknowledgement](call)
	if err != nil {
		return nil, err
	}
	return s.hub.Engine.Acknowledge(call.Caller, req.ID)
}

func (s *Server) safetyRoutes() {
	Route(s, Spec{Pattern: "GET /v1/approvals", Summary: "The writes that wait for a person"}, func(call *Call) ([]devices.Receipt, error) { return s.hub.Engine.Approvals(call.Caller), nil })
	Route(s, Spec{
		Pattern: "POST /v1/approvals/{id}", Summary: "Approve or deny a write",
		Body: reflect.TypeFor[Decision](), Needs: []string{"approve"}, Statuses: outcomeStatuses,
	}, s.approve)
	// The emergency stop reads no body, so that no mistake in one can hold it up.
	Route(s, Spec{Pattern: "POST /v1/estop", Summary: "Stop everything, and deny starts"}, s.emergencyStop)
	Route(s, Spec{Pattern: "POST /v1/resume", Summary: "Lift the emergency stop"}, func(call *Call) (OK, error) { return OK{true}, s.hub.Engine.Resume(call.Caller) })
	Route(s, Spec{Pattern: "GET /v1/alerts", Summary: "The standing alerts"}, func(call *Call) ([]devices.Alert, error) { return s.hub.Engine.Alerts(call.Caller), nil })
	Route(s, Spec{
		Pattern: "POST /v1/alarms/acknowledge", Summary: "Acknowledge alarms, so that they are no longer repeated",
		Body: reflect.TypeFor[Acknowledgement](), BodyOptional: true,
	}, s.acknowledge)
	Route(s, Spec{Pattern: "GET /v1/trips", Summary: "List the trips"}, func(call *Call) ([]reconcile.TripStatus, error) { return s.hub.Engine.Trips(call.Caller), nil })
	Route(s, Spec{
		Pattern: "POST /v1/trips/{id}/reset", Summary: "Reset a trip",
		Body: reflect.TypeFor[ResetRequest](), BodyOptional: true,
	}, s.reset)
	Route(s, Spec{
		Pattern: "POST /v1/devices/{id}/reset", Summary: "Lift a device's lockout",
		Body: reflect.TypeFor[ResetRequest](), BodyOptional: true,
	}, s.reset)
	Route(s, Spec{Pattern: "GET /v1/holds", Summary: "List the holds"}, func(call *Call) ([]reconcile.Hold, error) { return s.hub.Engine.Holds(call.Caller), nil })
	Route(s, Spec{
		Pattern: "POST /v1/holds", Summary: "Pause a group's starts",
		Body: reflect.TypeFor[reconcile.HoldRequest](),
	}, func(call *Call) (reconcile.Hold, error) {
		req, err := Body[reconcile.HoldRequest](call)
		if err != nil {
			return reconcile.Hold{}, err
		}
		return s.hub.Engine.Hold(call.Caller, req)
	})
	Route(s, Spec{Pattern: "DELETE /v1/holds/{id}", Summary: "Release a hold"}, func(call *Call) (OK, error) { return OK{true}, s.hub.Engine.Release(call.Caller, call.PathValue("id")) })
}

func (s *Server) emergencyStop(call *Call) (Receipts, error) {
	receipts, err := s.hub.Engine.EmergencyStop(call.Context(), call.Caller)
	answer := Receipts{Outcome: devices.Worst(receipts), Writes: receipts}
	for _, r := range receipts {
		answer.Stops = append(answer.Stops, Stop{r.Device, stopStatus(r)})
	}
	for _, d := range s.hub.Engine.Devices(call.Caller) {
		stopped := slices.ContainsFunc(receipts, func(r devices.Receipt) bool { return r.Device == d.ID })
		if err == nil && d.Undecided && !d.Kind.ReadOnly() && !stopped {
			answer.Stops = append(answer.Stops, Stop{d.ID, Undecided})
		}
	}
	for _, alert := range s.hub.Engine.Alerts(call.Caller) {
		if alert.Kind == devices.AlertEStop {
			answer.Say = alert.Say
		}
	}
	if fault := s.hub.Journal.Fault(); fault != nil {
		answer.Storage = fault.Error()
	}
	return answer, err
}

func stopStatus(r devices.Receipt) StopStatus {
	switch {
	case r.Already, r.WasIdle && r.Outcome != devices.Failed:
		return WasNotRunning
	case r.Outcome == devices.Verified:
		return Stopped
	}
	return NotConfirmed
}

func (s *Server) reset(call *Call) (OK, error) {
	body, _ := optionalBody[ResetRequest](call) // any other body asks for a plain reset
	if body.WriteOff {
		return OK{true}, s.hub.Engine.WriteOff(call.Caller, call.PathValue("id"))
	}
	return OK{true}, s.hub.Engine.Reset(call.Caller, call.PathValue("id"))
}

func (s *Server) approve(call *Call) (devices.Receipt, error) {
	decision, err := Body[Decision](call)
	if err == nil && decision.Approve == nil {
		err = devices.Errorf(devices.ErrInvalid, `the body must be {"approve": true} or {"approve": false}`)
	}
	if err == nil && *decision.Approve {
		err = stillThere(call.Context(), safety.Start)
	}
	if err != nil {
		return devices.Receipt{}, err
	}
	return call.answerWith(s.hub.Engine.Approve(waiting(call.Context(), decision.Wait), call.Caller, call.PathValue("id"), *decision.Approve))
}
