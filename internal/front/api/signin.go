package api

import (
	"cmp"
	"net"
	"net/http"
	"reflect"
	"strings"
	"time"

	"readback/devices"
)

// SignIn is the body of a sign-in: a token, or the code from a link.
type SignIn struct {
	Token string `json:"token,omitempty"`
	Code  string `json:"code,omitempty"`
}

// Link signs one browser in, with the rights of the token that asked for it.
type Link struct {
	// URL has the code in its fragment, which browsers do not send, so no log or link preview gets it.
	URL     string    `json:"url"`
	Expires time.Time `json:"expires"`
}

func (s *Server) signInRoutes() {
	Route(s, Spec{Pattern: "POST /v1/links", Summary: "Make a link that signs one browser in"}, func(call *Call) (Link, error) {
		code, expires := s.sessions.newLink(call.Caller)
		scheme := "http://"
		if call.TLS != nil {
			scheme = "https://"
		}
		base := cmp.Or(s.hub.Config().HTTP.PublicURL, scheme+call.Host)
		return Link{strings.TrimRight(base, "/") + "/#code=" + code, expires}, nil
	})
	s.Public(Spec{
		Pattern: "POST /session", Summary: "Trade a token or a link's code for a cookie",
		Body: reflect.TypeFor[SignIn](), Answer: reflect.TypeFor[OK](),
	}, s.fromOwnPage(s.signIn))
	s.Public(Spec{Pattern: "DELETE /session", Summary: "Sign out", Answer: reflect.TypeFor[OK]()}, s.fromOwnPage(s.signOut))
}

func (s *Server) fromOwnPage(handle func(*Call) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		call := &Call{Request: r, Writer: w}
		err := s.checkBrowser(r)
		if err == nil {
			err = handle(call)
		}
		if err != nil {
			s.fail(call, err)
		}
	})
}

func (s *Server) signIn(call *Call) error {
	body, err := Body[SignIn](call)
	if err != nil {
		return err
	}
	var caller devices.Caller
	var valid bool
	refusal := "this token is not valid"
	switch token := strings.TrimSpace(body.Token); {
	case (token == "") == (body.Code == ""):
		return devices.Errorf(devices.ErrInvalid, "give either token or code")
	case token != "":
		caller, valid = s.hub.Tokens.Authenticate(token)
	default:
		caller, valid = s.sessions.redeem(body.Code)
		refusal = "this link is used up or too old; make a new one with: gateway open"
	}
	if !valid {
		s.refuseGuess(call, body.Token+body.Code, refusal)
		return nil
	}
	secret, err := s.sessions.begin(caller)
	if err != nil {
		return err
	}
	setCookie(call, secret, int(sessionLasts.Seconds()))
	WriteJSON(call.Writer, http.StatusOK, OK{true})
	return nil
}

func (s *Server) signOut(call *Call) error {
	setCookie(call, "", -1)
	if cookie, err := call.Cookie(cookieName(call.Request)); err == nil {
		if err := s.sessions.end(call.Context(), cookie.Value); err != nil {
			s.hub.Log.Warn("a sign-out is not stored yet", "error", err)
		}
	}
	WriteJSON(call.Writer, http.StatusOK, OK{true})
	return nil
}

func setCookie(call *Call, secret string, maxAge int) {
	http.SetCookie(call.Writer, &http.Cookie{
		Name: cookieName(call.Request), Value: secret, Path: "/", MaxAge: maxAge, HttpOnly: true, SameSite: http.SameSiteStrictMode,
		// Behind a proxy, only the origin tells that the browser uses HTTPS.
		Secure: strings.HasPrefix(call.Header.Get("Origin"), "https://"),
	})
}

// cookieName has the port in it, since browsers share cookies between two gateways on one machine.
func cookieName(r *http.Request) string {
	_, port, _ := net.SplitHostPort(r.Host)
	return "readback" + port
}
