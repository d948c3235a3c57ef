package api

import (
	"strconv"

	"readback/devices"
	"readback/internal/hub"
	"readback/internal/parallel"
)

func (s *Server) deviceRoutes() {
	Route(s, Spec{Pattern: "GET /v1/devices", Summary: "List the devices", Parameters: []Parameter{freshParameter}}, s.listDevices)
	Route(s, Spec{Pattern: "GET /v1/devices/{id}", Summary: "One device", Parameters: []Parameter{freshParameter}}, func(call *Call) (devices.Status, error) {
		fresh, err := call.Flag("fresh")
		switch {
		case err != nil:
			return devices.Status{}, err
		case fresh:
			return s.hub.Engine.Read(call.Context(), call.Caller, call.PathValue("id"))
		}
		return s.hub.Engine.Device(call.Caller, call.PathValue("id"))
	})
	Route(s, Spec{
		Pattern: "GET /v1/history", Summary: "Verified changes, newest first",
		Parameters: []Parameter{deviceParameter, limitParameter},
	}, func(call *Call) ([]devices.Event, error) {
		limit, err := call.Limit()
		if err != nil {
			return nil, err
		}
		return s.hub.Events(call.Context(), call.Caller, call.FormValue("device"), limit)
	})
}

func (s *Server) listDevices(call *Call) ([]devices.Status, error) {
	fresh, err := call.Flag("fresh")
	list := s.hub.Engine.Devices(call.Caller)
	if !fresh {
		return list, err
	}
	return parallel.Map(list, func(known devices.Status) devices.Status {
		if status, err := s.hub.Engine.Read(call.Context(), call.Caller, known.ID); err == nil {
			return status
		}
		return known
	}), nil
}

// Flag reads a boolean from the query.
func (call *Call) Flag(name string) (bool, error) {
	text := call.URL.Query().Get(name)
	value, err := strconv.ParseBool(text)
	if err != nil && text != "" {
		return false, devices.Errorf(devices.ErrInvalid, "%s must be true or false", name)
	}
	return value, nil
}

// Limit reads the size of a page from the query.
func (call *Call) Limit() (int, error) { return call.count("limit", 50, hub.MaxPage) }
