package api

import (
	"net/http"
	"strings"

	"golang.org/x/text/language"

	"readback/devices"
	"readback/internal/words"
	"readback/reconcile"
	"readback/safety"
)

// authenticated lets a valid bearer token through before any guard, so that nothing can hold up a stop.
// The guards are for what a browser sends by itself, which a bearer token never is.
func (s *Server) authenticated(handle func(*Call) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx := reconcile.WhileWanted(r.Context(), func(move safety.Move) error { return stillThere(r.Context(), move) })
		call := &Call{Request: r.WithContext(ctx), Writer: w}
		if !s.identify(call) {
			return
		}
		call.Caller.Language = languageOf(r)
		if err := handle(call); err != nil {
			s.fail(call, err)
		}
	})
}

// languageOf is empty unless the caller asks for a language that the gateway speaks.
func languageOf(r *http.Request) string {
	wanted, _, _ := language.ParseAcceptLanguage(r.Header.Get("Accept-Language")) // a faulty header asks for none
	for _, tag := range wanted {
		if base, _ := tag.Base(); base.String() == words.English || base.String() == words.Chinese {
			return base.String()
		}
	}
	return ""
}

// identify fills in the caller, or else answers the request.
func (s *Server) identify(call *Call) (ok bool) {
	const needsToken = "this needs a valid token, as Authorization: Bearer TOKEN"
	// A proxy may add an Authorization of another scheme, beside the cookie.
	if scheme, secret, _ := strings.Cut(call.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		secret = strings.TrimSpace(secret)
		if call.Caller, ok = s.hub.Tokens.Authenticate(secret); !ok {
			s.refuseGuess(call, secret, needsToken)
		}
		call.Caller.Via = "http"
		return ok
	}
	cookie, err := call.Cookie(cookieName(call.Request))
	if err != nil || !strings.HasPrefix(call.URL.Path, "/v1/") {
		unauthorized(call.Writer, needsToken)
		return false
	}
	if err := s.checkBrowser(call.Request); err != nil {
		s.fail(call, err)
		return false
	}
	if call.Caller, ok = s.sessions.caller(cookie.Value); !ok {
		s.refuseGuess(call, cookie.Value, "this sign-in has ended; sign in again")
	}
	call.Caller.Via, call.session = "dashboard", cookie.Value
	return ok
}

// stillSignedIn reports whether a long call's token, and its cookie if it came with one, still hold.
func (s *Server) stillSignedIn(call *Call) (ok bool) {
	if call.session != "" {
		_, ok = s.sessions.caller(call.session)
	} else {
		_, ok = s.hub.Tokens.Authorize(call.Caller)
	}
	return ok
}

func unauthorized(w http.ResponseWriter, message string) {
	w.Header().Set("WWW-Authenticate", "Bearer")
	WriteJSON(w, http.StatusUnauthorized, Failure{message})
}

func forbidden(format string, args ...any) error {
	return devices.Errorf(devices.ErrForbidden, format, args...)
}
