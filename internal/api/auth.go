package api

import (
	"net/http"
	"strings"
)

func (s *Server) authenticated(handle func(*Call) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		caller, ok := s.hub.Tokens.Authenticate(strings.TrimSpace(secret))
		if !ok || !strings.EqualFold(scheme, "Bearer") {
			w.Header().Set("WWW-Authenticate", "Bearer")
			WriteJSON(w, http.StatusUnauthorized, Failure{"this needs a valid token, as Authorization: Bearer TOKEN"})
			return
		}
		caller.Via = "http"
		call := &Call{Request: r, Writer: w, Caller: caller}
		if err := handle(call); err != nil {
			s.fail(call, err)
		}
	})
}
