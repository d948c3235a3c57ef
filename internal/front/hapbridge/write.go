package hapbridge

import (
	"encoding/json"
	"net/http"
	"sync"
	"time"

	"readback/internal/transport/hapconn"
)

// timedWrite is a controller's announcement of a write that is void if it comes late.
type timedWrite struct {
	id    uint64
	until time.Time
}

func (s *session) prepare(body []byte) response {
	var request struct {
		Millis uint32 `json:"ttl"`
		ID     uint64 `json:"pid"`
	}
	if json.Unmarshal(body, &request) != nil || request.Millis == 0 {
		return failure(http.StatusBadRequest, hapconn.InvalidValue)
	}
	s.prepared = timedWrite{request.ID, time.Now().Add(time.Duration(request.Millis) * time.Millisecond)}
	return jsonResponse(http.StatusOK, outcome{hapconn.OK})
}

// write makes one tap of each accessory's values, and carries the taps out in parallel.
func (s *session) write(body []byte) response {
	var request hapconn.Values
	if json.Unmarshal(body, &request) != nil || len(request.Values) == 0 {
		return failure(http.StatusBadRequest, hapconn.InvalidValue)
	}
	statuses := make([]hapconn.Status, len(request.Values))
	var all sync.WaitGroup
	for _, tap := range s.sort(request, statuses) {
		all.Go(func() {
			status := s.bridge.carryOut(tap)
			for _, i := range tap.indexes {
				statuses[i] = status
			}
		})
	}
	all.Wait()
	if allOK(statuses) {
		return response{status: http.StatusNoContent}
	}
	for i, value := range request.Values {
		request.Values[i] = hapconn.Value{ID: value.ID, Status: &statuses[i]}
	}
	return jsonResponse(http.StatusMultiStatus, hapconn.Values{Values: request.Values})
}

// sort takes subscriptions, refuses what is wrong, and gathers the rest by accessory.
func (s *session) sort(request hapconn.Values, statuses []hapconn.Status) map[*tile]*tap {
	late := false
	if request.Prepared != nil {
		late = *request.Prepared != s.prepared.id || time.Now().After(s.prepared.until)
		s.prepared = timedWrite{}
	}
	s.bridge.mu.Lock()
	defer s.bridge.mu.Unlock()
	taps := map[*tile]*tap{}
	for i, value := range request.Values {
		p := s.bridge.points[value.ID]
		switch {
		case p == nil:
			statuses[i] = hapconn.NotFound
		case late, value.Events.IsZero() && value.Value.IsZero():
			statuses[i] = hapconn.InvalidValue
		case !value.Events.IsZero() && !p.IsObservable():
			statuses[i] = hapconn.NoEvents
		case !value.Events.IsZero():
			s.subscribed[p.id] = value.Events.Number() != 0
		}
		switch {
		case statuses[i] != hapconn.OK || value.Value.IsZero():
		case !p.IsWritable():
			statuses[i] = hapconn.ReadOnly
		default:
			if taps[p.tile] == nil {
				s.bridge.refresh(p.tile)
				taps[p.tile] = newTap(p.tile)
			}
			statuses[i] = taps[p.tile].add(i, p, value.Value)
		}
	}
	return taps
}
