// Package api is the HTTP front end. It only translates to and from the hub's operations.
package api

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"reflect"
	"strings"
	"time"

	"readback/devices"
	"readback/internal/hub"
	"readback/internal/strictjson"
)

// MaxBody is the largest request body.
const MaxBody = 256 << 10

const bodyTimeout = 10 * time.Second

var errTooLarge = errors.New("the body is larger than 256 KiB")

// Server routes the API. Add routes before it serves.
type Server struct {
	hub      *hub.Hub
	mux      *http.ServeMux
	routes   []Spec
	streams  streams
	sessions sessions
	guesses  guesses
}

// New returns the API of a hub.
func New(h *hub.Hub) *Server {
	s := &Server{hub: h, mux: http.NewServeMux(), sessions: sessions{hub: h}}
	s.Public(Spec{
		Pattern: "GET /healthz", Summary: "Whether the gateway takes writes",
		Answer:   reflect.TypeFor[OK](),
		Statuses: map[int]string{http.StatusServiceUnavailable: "It does not."},
	}, http.HandlerFunc(s.health))
	s.deviceRoutes()
	s.writeRoutes()
	s.safetyRoutes()
	s.adminRoutes()
	s.overviewRoutes()
	s.proofRoutes()
	s.taskRoutes()
	s.signInRoutes()
	s.openAPIRoute()
	s.Stream(Spec{
		Pattern: "GET /v1/events", Summary: "Follow verified changes",
		Sends: []string{eventStream}, Parameters: []Parameter{
			query("after", "integer", "Begin after the event with this seq."),
			query("include", "string", "More events, by name and with commas: receipt, alert, status, house."),
			header("Last-Event-ID", "Takes the place of after."),
		},
	}, s.events)
	s.mux.Handle("/v1/", s.authenticated(s.noRoute))
	return s
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'")
	w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
	s.mux.ServeHTTP(w, r)
}

// Patterns lists the routes.
func (s *Server) Patterns() (patterns []string) {
	for _, route := range s.routes {
		patterns = append(patterns, route.Pattern)
	}
	return patterns
}

// Call is one authenticated request.
type Call struct {
	*http.Request
	Writer http.ResponseWriter
	Caller devices.Caller
	// Status is that of the answer. Zero is 200.
	Status int
	// session is the secret of the cookie that signed the caller in, if one did.
	session string
}

// Public adds a route that needs no token.
func (s *Server) Public(spec Spec, handler http.Handler) {
	spec.Access = Anyone
	s.add(spec, handler)
}

func (s *Server) add(spec Spec, handler http.Handler) {
	s.routes = append(s.routes, spec)
	s.mux.Handle(spec.Pattern, handler)
}

// Stream adds a route that needs a token and writes its own answer. It returns an error only before it has begun to.
func (s *Server) Stream(spec Spec, handle func(*Call) error) {
	s.add(spec, s.authenticated(func(call *Call) error {
		if err := spec.Access.check(call.Caller); err != nil {
			return err
		}
		return handle(call)
	}))
}

// Route adds a route that needs a token and answers with JSON.
func Route[T any](s *Server, spec Spec, handle func(*Call) (T, error)) {
	spec.Answer = reflect.TypeFor[T]()
	s.Stream(spec, func(call *Call) error {
		answer, err := handle(call)
		if err == nil {
			WriteJSON(call.Writer, max(call.Status, http.StatusOK), answer)
		}
		return err
	})
}

// OK is the answer of an operation that has no other.
type OK struct {
	OK bool `json:"ok"`
}

// Failure is the answer to a request that was not taken.
type Failure struct {
	Error string `json:"error"`
}

// WriteJSON sends an answer.
func WriteJSON[T any](w http.ResponseWriter, status int, answer T) {
	data, err := json.Marshal(answer)
	if err != nil {
		status, data = http.StatusInternalServerError, []byte(`{"error":"the answer cannot be encoded"}`)
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_, _ = w.Write(append(data, '\n')) // the client has gone
}

func (s *Server) fail(call *Call, err error) {
	status := http.StatusInternalServerError
	switch {
	case errors.Is(err, devices.ErrInvalid):
		status = http.StatusBadRequest
	case errors.Is(err, devices.ErrNotFound):
		status = http.StatusNotFound
	case errors.Is(err, devices.ErrForbidden):
		status = http.StatusForbidden
	case errors.Is(err, errTooLarge):
		status = http.StatusRequestEntityTooLarge
	case errors.Is(err, devices.ErrBusy):
		status = http.StatusServiceUnavailable
		call.Writer.Header().Set("Retry-After", "1")
	case call.Context().Err() == nil:
		s.hub.Log.Error("a request failed", "route", call.Pattern, "error", err)
	}
	WriteJSON(call.Writer, status, Failure{err.Error()})
}

func (s *Server) noRoute(call *Call) error {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodDelete} {
		other := call.Clone(call.Context())
		other.Method = method
		if _, pattern := s.mux.Handler(other); strings.HasPrefix(pattern, method) {
			allowed = append(allowed, method)
		}
	}
	if len(allowed) == 0 {
		return devices.Errorf(devices.ErrNotFound, "there is no route %.100q", call.URL.Path)
	}
	call.Writer.Header().Set("Allow", strings.Join(allowed, ", "))
	WriteJSON(call.Writer, http.StatusMethodNotAllowed, Failure{"this route takes " + strings.Join(allowed, " or ")})
	return nil
}

func (s *Server) health(w http.ResponseWriter, _ *http.Request) {
	status, ready := http.StatusOK, s.hub.Engine.Ready()
	if !ready {
		status = http.StatusServiceUnavailable
	}
	WriteJSON(w, status, OK{ready})
}

// Body decodes a request's JSON body strictly.
func Body[T any](call *Call) (body T, err error) {
	control := http.NewResponseController(call.Writer)
	_ = control.SetReadDeadline(time.Now().Add(bodyTimeout)) // a test's writer has no deadlines
	data, err := io.ReadAll(io.LimitReader(call.Body, MaxBody+1))
	switch {
	case len(data) > MaxBody:
		return body, errTooLarge
	case err != nil:
		return body, devices.Errorf(devices.ErrInvalid, "the body cannot be read: %v", err)
	}
	_ = control.SetReadDeadline(time.Time{})
	return strictjson.Decode[T](data)
}

func optionalBody[T any](call *Call) (body T, err error) {
	if call.ContentLength == 0 {
		return body, nil
	}
	return Body[T](call)
}
