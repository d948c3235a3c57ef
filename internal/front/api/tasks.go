package api

import (
	"bytes"
	"net/http"
	"reflect"
	"strings"
	"time"

	"readback/agent"
)

func (s *Server) taskRoutes() {
	s.Stream(Spec{
		Pattern: "POST /v1/ask", Summary: "Carry out a sentence",
		Body: reflect.TypeFor[agent.Ask](), Needs: []string{"text"},
		Answer: reflect.TypeFor[agent.Result](), Sends: []string{eventStream},
	}, s.ask)
	Route(s, Spec{Pattern: "POST /v1/undo", Summary: "Take back the caller's last reversible writes"}, func(call *Call) (agent.Result, error) { return s.hub.Agent.Undo(call.Context(), call.Caller) })
	Route(s, Spec{Pattern: "GET /v1/tasks", Summary: "Tasks, newest first", Parameters: []Parameter{limitParameter}}, func(call *Call) ([]agent.Task, error) {
		limit, err := call.Limit()
		if err != nil {
			return nil, err
		}
		return s.hub.Agent.Tasks(call.Caller, limit)
	})
	Route(s, Spec{Pattern: "GET /v1/tasks/{id}", Summary: "One task, with its steps"}, func(call *Call) (agent.Task, error) { return s.hub.Agent.Task(call.Caller, call.PathValue("id")) })
	Route(s, Spec{Pattern: "POST /v1/tasks/{id}/run", Summary: "Carry out a planned task"}, func(call *Call) (agent.Result, error) {
		return s.hub.Agent.Run(call.Context(), call.Caller, call.PathValue("id"))
	})
	Route(s, Spec{Pattern: "POST /v1/tasks/{id}/cancel", Summary: "Cancel a task"}, func(call *Call) (agent.Result, error) {
		return s.hub.Agent.Cancel(call.Context(), call.Caller, call.PathValue("id"))
	})
}

// ask answers with the result, or with a stream of steps that ends in it.
// The stream begins with its first event, so that a sentence which is not taken gets a plain error.
func (s *Server) ask(call *Call) error {
	ask, err := Body[agent.Ask](call)
	if err != nil {
		return err
	}
	streams := strings.Contains(call.Header.Get("Accept"), "text/event-stream")
	if streams {
		ask.Progress = func(step agent.Step) { sendEvent(call, "step", step) }
	}
	result, err := s.hub.Agent.Ask(s.hub.Unexpired(call.Context(), ask.Expires), call.Caller, ask)
	switch {
	case err != nil:
	case streams:
		sendEvent(call, "result", result)
	default:
		WriteJSON(call.Writer, http.StatusOK, result)
	}
	return err
}

func sendEvent[T any](call *Call, name string, data T) {
	call.Writer.Header().Set("Content-Type", "text/event-stream")
	call.Writer.Header().Set("Cache-Control", "no-store")
	control := http.NewResponseController(call.Writer)
	_ = control.SetWriteDeadline(time.Now().Add(streamTimeout)) // a test's writer has no deadlines
	var event bytes.Buffer
	writeEvent(&event, "event: "+name, data)
	_, _ = event.WriteTo(call.Writer) // a client that has gone ends the request's context, and so the task
	_ = control.Flush()
	_ = control.SetWriteDeadline(time.Time{})
}
