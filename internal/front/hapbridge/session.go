package hapbridge

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"readback/internal/transport/hapconn"
)

const (
	maxSessions = 64
	maxRequest  = 128 << 10
	// maxQueued is where a slow controller's events shrink to the latest value of each characteristic.
	maxQueued = 4096
)

// session is one connection of a controller.
type session struct {
	bridge *Bridge
	conn   *hapconn.Conn
	// turn is held from a request to the end of its response, and for an event, so that they never mix.
	turn chan struct{}
	wake chan struct{}

	// These belong to whoever has the turn.
	setup       hapconn.Setup
	identity    hapconn.Identity
	handshake   *hapconn.Handshake
	prepared    timedWrite
	afterAnswer func()

	// These change only under the bridge's lock.
	controller hapconn.Peer
	subscribed map[hapconn.ID]bool
	events     []hapconn.Value
}

type response struct {
	status      int
	contentType string
	body        []byte
}

func jsonResponse[T any](status int, body T) response {
	data, err := json.Marshal(body)
	if err != nil {
		return failure(http.StatusInternalServerError, hapconn.NoResources)
	}
	return response{status, hapconn.TypeJSON, data}
}

type outcome struct {
	Status hapconn.Status `json:"status"`
}

func failure(status int, code hapconn.Status) response { return jsonResponse(status, outcome{code}) }

func (b *Bridge) accept() {
	for b.ctx.Err() == nil {
		raw, err := b.listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			b.rest()
			continue
		}
		s := &session{
			bridge: b, conn: hapconn.NewConn(raw), subscribed: map[hapconn.ID]bool{},
			turn: make(chan struct{}, 1), wake: make(chan struct{}, 1),
		}
		if b.admit(s) {
			b.work.Go(s.serve)
		} else {
			s.close()
		}
	}
}

// admit makes room at the cost of the oldest stranger, so that strangers cannot lock the home out.
func (b *Bridge) admit(s *session) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.sessions) >= maxSessions {
		i := slices.IndexFunc(b.sessions, func(other *session) bool { return !other.controller.Valid() })
		if i < 0 {
			return false
		}
		b.sessions[i].close()
		b.sessions = slices.Delete(b.sessions, i, i+1)
	}
	b.sessions = append(b.sessions, s)
	return true
}

func (s *session) close() { _ = s.conn.Close() } // nothing is buffered

func (s *session) serve() {
	b := s.bridge
	ctx, cancel := context.WithCancel(b.ctx)
	defer cancel()
	context.AfterFunc(ctx, s.close)
	b.work.Go(func() { s.sendEvents(ctx) })
	// A stranger has as long as a person needs to type the code.
	for err := s.conn.SetReadDeadline(time.Now().Add(PairingWindow)); err == nil; {
		var request hapconn.Message
		if request, err = s.conn.Receive(maxRequest); err == nil {
			err = s.answer(request)
		}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.sessions = slices.DeleteFunc(b.sessions, func(other *session) bool { return other == s })
}

func (s *session) answer(request hapconn.Message) error {
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	s.bridge.rearrange()
	r := s.route(request)
	err := s.conn.Respond(r.status, r.contentType, r.body)
	if after := s.afterAnswer; after != nil {
		s.afterAnswer = nil
		after()
	}
	return err
}

func (s *session) route(request hapconn.Message) response {
	path, query, _ := strings.Cut(request.Start[1], "?")
	route, stranger := request.Start[0]+" "+path, !s.controller.Valid()
	switch {
	case stranger && route == "POST /pair-setup":
		return s.pairingStep(request.Body, s.pairSetup)
	case stranger && route == "POST /pair-verify":
		return s.pairingStep(request.Body, s.pairVerify)
	case route == "POST /identify" && !s.bridge.paired():
		return response{status: http.StatusNoContent}
	case route == "POST /identify":
		return failure(http.StatusBadRequest, hapconn.NoPrivileges)
	case !s.authorized():
		return failure(hapconn.StatusUnverified, hapconn.NoPrivileges)
	}
	switch route {
	case "GET /accessories":
		return s.bridge.accessories()
	case "GET /characteristics":
		return s.read(query)
	case "PUT /characteristics":
		return s.write(request.Body)
	case "PUT /prepare":
		return s.prepare(request.Body)
	case "POST /pairings":
		return s.pairingStep(request.Body, s.pairings)
	}
	return failure(http.StatusNotFound, hapconn.NotFound)
}

func (s *session) authorized() bool {
	return s.controller.Valid() && s.controller.Key.Equal(s.bridge.store.get().pairing(s.controller.ID).Key)
}

func (s *session) secure(handshake *hapconn.Handshake, controller hapconn.Peer) {
	handshake.Encrypt(s.conn)
	_ = s.conn.SetReadDeadline(time.Time{}) // a closed connection fails its next read
	s.bridge.mu.Lock()
	defer s.bridge.mu.Unlock()
	s.controller = controller
}

// queue never waits for the controller. The bridge's lock must be held.
func (s *session) queue(event hapconn.Value) {
	if !s.subscribed[event.ID] {
		return
	}
	if s.events = append(s.events, event); len(s.events) > maxQueued {
		s.events = latest(s.events)
	}
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

func latest(events []hapconn.Value) []hapconn.Value {
	last := map[hapconn.ID]int{}
	for i, event := range events {
		last[event.ID] = i
	}
	var kept []hapconn.Value
	for i, event := range events {
		if last[event.ID] == i {
			kept = append(kept, event)
		}
	}
	return kept
}

func (s *session) sendEvents(ctx context.Context) {
	for {
		select {
		case <-s.wake:
		case <-ctx.Done():
			return
		}
		s.turn <- struct{}{}
		s.bridge.mu.Lock()
		events := s.events
		s.events = nil
		s.bridge.mu.Unlock()
		for len(events) > 0 {
			n := distinctPrefix(events)
			if s.conn.Event(jsonResponse(http.StatusOK, hapconn.Values{Values: events[:n]}).body) != nil {
				s.close()
				break
			}
			events = events[n:]
		}
		<-s.turn
	}
}

// distinctPrefix is how many events fit one message, which names each characteristic once.
func distinctPrefix(events []hapconn.Value) int {
	seen := map[hapconn.ID]bool{}
	for i, event := range events {
		if seen[event.ID] {
			return i
		}
		seen[event.ID] = true
	}
	return len(events)
}
