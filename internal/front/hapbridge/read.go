package hapbridge

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/brutella/hap/accessory"

	"readback/devices"
	"readback/internal/transport/hapconn"
)

func (b *Bridge) accessories() response {
	b.mu.Lock()
	defer b.mu.Unlock()
	var list struct {
		Accessories []*accessory.A `json:"accessories"`
	}
	for _, t := range b.tiles {
		b.refresh(t)
		list.Accessories = append(list.Accessories, t.A)
	}
	return jsonResponse(http.StatusOK, list)
}

// reading is a value with the details that a read can ask for.
type reading struct {
	hapconn.Value
	Type        string        `json:"type,omitempty"`
	Permissions []string      `json:"perms,omitempty"`
	Format      string        `json:"format,omitempty"`
	Unit        string        `json:"unit,omitempty"`
	Min         devices.Value `json:"minValue,omitzero"`
	Max         devices.Value `json:"maxValue,omitzero"`
	Step        devices.Value `json:"minStep,omitzero"`
}

// read answers from what the gateway knows, so that one dead device cannot stall the Home app.
func (s *session) read(rawQuery string) response {
	query, err := url.ParseQuery(rawQuery)
	ids, ok := parseIDs(query.Get("id"))
	if err != nil || !ok {
		return failure(http.StatusBadRequest, hapconn.InvalidValue)
	}
	s.bridge.mu.Lock()
	defer s.bridge.mu.Unlock()
	var answer struct {
		Readings []reading `json:"characteristics"`
	}
	statuses := make([]hapconn.Status, len(ids))
	for i, id := range ids {
		r := reading{Value: hapconn.Value{ID: id}}
		if p := s.bridge.points[id]; p == nil {
			statuses[i] = hapconn.NotFound
		} else if s.bridge.refresh(p.tile); p.readable() != hapconn.OK {
			statuses[i] = p.readable()
		} else {
			r = s.reading(p, query)
		}
		answer.Readings = append(answer.Readings, r)
	}
	if allOK(statuses) {
		return jsonResponse(http.StatusOK, answer)
	}
	for i := range statuses {
		answer.Readings[i].Status = &statuses[i]
	}
	return jsonResponse(http.StatusMultiStatus, answer)
}

func allOK(statuses []hapconn.Status) bool {
	return !slices.ContainsFunc(statuses, func(status hapconn.Status) bool { return status != hapconn.OK })
}

func (s *session) reading(p *point, query url.Values) reading {
	asked := func(name string) bool { return query.Get(name) == "1" || query.Get(name) == "true" }
	r := reading{Value: hapconn.Value{ID: p.id, Value: p.current()}}
	if asked("type") {
		r.Type = p.Type
	}
	if asked("perms") {
		r.Permissions = p.Permissions
	}
	if asked("ev") {
		r.Events = devices.Bool(s.subscribed[p.id])
	}
	if asked("meta") {
		r.Format, r.Unit, r.Min, r.Max, r.Step = p.Format, p.Unit, fromModel(p.MinVal), fromModel(p.MaxVal), fromModel(p.StepVal)
	}
	return r
}

func parseIDs(list string) (ids []hapconn.ID, ok bool) {
	for name := range strings.SplitSeq(list, ",") {
		left, right, _ := strings.Cut(name, ".")
		aid, errAID := strconv.ParseUint(left, 10, 64)
		iid, errIID := strconv.ParseUint(right, 10, 64)
		if errAID != nil || errIID != nil {
			return nil, false
		}
		ids = append(ids, hapconn.ID{Accessory: aid, Instance: iid})
	}
	return ids, true
}
