package api

import (
	"cmp"
	"reflect"
	"time"

	"readback/devices"
	"readback/internal/automation"
	"readback/internal/automation/tree"
	"readback/safety"
)

// RunRequest is the optional body of a routine's run.
type RunRequest struct {
	Params map[string]devices.Value `json:"params,omitempty"`
	// Wait is true to wait for the end and false to wait for nothing.
	// Without it, the answer comes when the run ends, reaches a long wait or needs a person.
	Wait *bool        `json:"wait,omitempty"`
	Mode devices.Mode `json:"mode,omitempty"`
	// Expires is when it is too late to begin a routine that starts something.
	Expires time.Time `json:"expires,omitzero"`
}

// DraftRequest is a routine for a person to approve.
type DraftRequest struct {
	ID   string `json:"id"`
	YAML string `json:"yaml"`
}

// SkipRequest names the run to leave out or bring back, so that a repeat of it cannot reach a second one.
type SkipRequest struct {
	Due time.Time `json:"due"`
}

// RoutineRoutes adds routines, triggers, drafts and the tree.
func (s *Server) RoutineRoutes() {
	m := s.hub.Automation
	Route(s, Spec{Pattern: "GET /v1/routines", Summary: "List the routines"}, func(call *Call) ([]automation.Summary, error) { return m.Routines(call.Caller), nil })
	Route(s, Spec{
		Pattern: "POST /v1/routines/{id}/run", Summary: "Run a routine",
		Body: reflect.TypeFor[RunRequest](), BodyOptional: true,
	}, s.runRoutine)
	Route(s, Spec{Pattern: "POST /v1/routines/{id}/cancel", Summary: "Cancel a routine's run"}, func(call *Call) (automation.Run, error) {
		return m.Cancel(call.Context(), call.Caller, call.PathValue("id"))
	})
	Route(s, Spec{Pattern: "DELETE /v1/routines/{id}", Summary: "Delete a routine that was saved from a draft"}, func(call *Call) (OK, error) { return OK{true}, m.Remove(call.Caller, call.PathValue("id")) })

	Route(s, Spec{Pattern: "GET /v1/triggers", Summary: "List the triggers and delays"}, func(call *Call) ([]automation.Trigger, error) { return m.Triggers(call.Caller), nil })
	Route(s, Spec{Pattern: "POST /v1/triggers/{id}/cancel", Summary: "Switch a trigger off, or cancel a delay"}, func(call *Call) (OK, error) { return OK{true}, m.CancelTrigger(call.Caller, call.PathValue("id")) })
	Route(s, Spec{Pattern: "POST /v1/triggers/{id}/resume", Summary: "Switch a trigger back on"}, func(call *Call) (OK, error) { return OK{true}, m.ResumeTrigger(call.Caller, call.PathValue("id")) })
	Route(s, Spec{
		Pattern: "POST /v1/triggers/{id}/skip", Summary: "Leave out a schedule's next run",
		Body: reflect.TypeFor[SkipRequest](), Needs: []string{"due"},
	}, changeRun(m.SkipNext))
	Route(s, Spec{
		Pattern: "POST /v1/triggers/{id}/unskip", Summary: "Bring back a skipped run that is still to come",
		Body: reflect.TypeFor[SkipRequest](), Needs: []string{"due"},
	}, changeRun(m.Unskip))

	Route(s, Spec{Pattern: "GET /v1/drafts", Summary: "The routines that wait for a person"}, func(call *Call) ([]automation.Draft, error) { return m.Drafts(call.Caller), nil })
	Route(s, Spec{
		Pattern: "POST /v1/drafts", Summary: "Draft a routine",
		Body: reflect.TypeFor[DraftRequest](), Needs: []string{"id", "yaml"},
	}, func(call *Call) (automation.Draft, error) {
		req, err := Body[DraftRequest](call)
		if err != nil {
			return automation.Draft{}, err
		}
		return m.Draft(call.Caller, req.ID, req.YAML)
	})
	Route(s, Spec{
		Pattern: "POST /v1/drafts/{id}", Summary: "Approve or deny a draft",
		Body: reflect.TypeFor[Decision](), Needs: []string{"approve"},
	}, s.decideDraft)

	Route(s, Spec{Pattern: "GET /v1/tree", Summary: "The house as plain text, by file name"}, func(call *Call) (tree.Tree, error) { return s.hub.Files(call.Context(), call.Caller), nil })
}

// changeRun handles a request about one run of a schedule.
func changeRun(change func(c devices.Caller, id string, due time.Time) error) func(*Call) (OK, error) {
	return func(call *Call) (OK, error) {
		req, err := Body[SkipRequest](call)
		if err != nil {
			return OK{}, err
		}
		return OK{true}, change(call.Caller, call.PathValue("id"), req.Due)
	}
}

func (s *Server) runRoutine(call *Call) (automation.Run, error) {
	req, err := optionalBody[RunRequest](call)
	caller := call.Caller
	if err == nil {
		caller, err = caller.InMode(req.Mode)
	}
	if err == nil && s.hub.Automation.Starts(call.PathValue("id"), req.Params) {
		err = cmp.Or(stillThere(call.Context(), safety.Start), s.hub.CheckExpiry(req.Expires))
	}
	if err != nil {
		return automation.Run{}, err
	}
	patience := automation.UntilIdle
	if req.Wait != nil && *req.Wait {
		patience = automation.UntilEnd
	} else if req.Wait != nil {
		patience = automation.NotAtAll
	}
	return s.hub.Automation.Run(call.Context(), caller, call.PathValue("id"), req.Params, patience)
}

func (s *Server) decideDraft(call *Call) (OK, error) {
	decision, err := Body[Decision](call)
	if err == nil && decision.Approve == nil {
		err = devices.Errorf(devices.ErrInvalid, `the body must be {"approve": true} or {"approve": false}`)
	}
	if err != nil {
		return OK{}, err
	}
	return OK{true}, s.hub.Automation.Decide(call.Caller, call.PathValue("id"), *decision.Approve)
}
