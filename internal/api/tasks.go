package api

import "readback/agent"

func (s *Server) taskRoutes() {
	Route(s, "POST /v1/ask", func(call *Call) (agent.Result, error) {
		ask, err := Body[agent.Ask](call)
		if err != nil {
			return agent.Result{}, err
		}
		return s.hub.Agent.Ask(call.Context(), call.Caller, ask)
	})
	Route(s, "POST /v1/undo", func(call *Call) (agent.Result, error) { return s.hub.Agent.Undo(call.Context(), call.Caller) })
}
