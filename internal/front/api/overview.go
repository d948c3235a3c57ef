package api

import (
	"strconv"

	"readback/devices"
	"readback/internal/hub"
)

func (s *Server) overviewRoutes() {
	Route(s, Spec{Pattern: "GET /v1/overview", Summary: "What is wrong, waiting, running or to come, in plain words"}, func(call *Call) (hub.Overview, error) {
		return s.hub.Overview(call.Context(), call.Caller), nil
	})
	Route(s, Spec{
		Pattern: "GET /v1/usage", Summary: "Water and energy, by meter and day",
		Parameters: []Parameter{deviceParameter, query("days", "integer", "From 1 to 31. The default is 7.")},
	}, func(call *Call) ([]hub.Usage, error) {
		days, err := call.count("days", 7, hub.MaxUsageDays)
		if err != nil {
			return nil, err
		}
		return s.hub.Usage(call.Context(), call.Caller, call.FormValue("device"), days)
	})
	Route(s, Spec{
		Pattern: "GET /v1/devices/{id}/climate", Summary: "A thermostat's room temperature against its target",
		Parameters: []Parameter{query("hours", "integer", "From 1 to 168. The default is 24.")},
	}, func(call *Call) (hub.Climate, error) {
		hours, err := call.count("hours", 24, hub.MaxClimateHours)
		if err != nil {
			return hub.Climate{}, err
		}
		return s.hub.Climate(call.Context(), call.Caller, call.PathValue("id"), hours)
	})
	Route(s, Spec{Pattern: "GET /v1/callers", Summary: "The names in the history of writes"}, func(call *Call) ([]string, error) {
		return s.hub.Callers(call.Context(), call.Caller)
	})
}

// count reads a whole number of at least 1 from the query.
func (call *Call) count(name string, fallback, most int) (int, error) {
	text := call.URL.Query().Get(name)
	if text == "" {
		return fallback, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 || n > most {
		return 0, devices.Errorf(devices.ErrInvalid, "%s must be from 1 to %d", name, most)
	}
	return n, nil
}
