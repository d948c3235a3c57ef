package api_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"readback/internal/front/api"
	. "readback/internal/lab/rig/rigtest"
)

// visitor is a browser with its cookie.
type visitor struct {
	h      *House
	server *api.Server
	host   string
	cookie *http.Cookie
}

func newVisitor(h *House) *visitor {
	return &visitor{h: h, server: api.New(h.Hub), host: "192.168.1.9:8470"}
}

// do takes headers like "Origin: null".
func (v *visitor) do(request, body string, status int, headers ...string) *httptest.ResponseRecorder {
	v.h.T.Helper()
	method, path, _ := strings.Cut(request, " ")
	ctx, cancel := context.WithTimeout(v.h.T.Context(), time.Hour)
	defer cancel()
	req := httptest.NewRequestWithContext(ctx, method, "http://"+v.host+path, strings.NewReader(body))
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		req.Header.Set(name, value)
	}
	if v.cookie != nil {
		req.AddCookie(v.cookie)
	}
	answer := httptest.NewRecorder()
	v.server.ServeHTTP(answer, req)
	if answer.Code != status {
		v.h.T.Fatalf("%s at %s with %q: %d %s; want %d", request, v.host, headers, answer.Code, answer.Body, status)
	}
	return answer
}

func (v *visitor) asOwner() string { return "Authorization: Bearer " + v.h.Hub.OwnerToken }

func (v *visitor) signIn(with, secret string, headers ...string) {
	v.h.T.Helper()
	v.cookie = v.do("POST /session", fmt.Sprintf(`{%q: %q}`, with, secret), 200, headers...).Result().Cookies()[0]
}

func (v *visitor) newCode(authorization string) string {
	_, code, _ := strings.Cut(field(v.do("POST /v1/links", "", 200, authorization), "url"), "/#code=")
	return code
}

const (
	openValve = `{"set": {"open": true}}`
	toValve   = "POST /v1/devices/valve/writes"
)

func TestACookieHasItsTokensRightsAndEndsWithIt(t *testing.T) {
	Run(t, apiHouse, func(t *testing.T, h *House) {
		v := newVisitor(h)
		guest := field(v.do("POST /v1/tokens", `{"name": "guest", "holder": "person", "areas": ["Hall"]}`, 200, v.asOwner()), "token")
		v.do("GET /v1/devices", "", 401)
		v.signIn("code", v.newCode("Authorization: Bearer "+guest))
		if c := v.cookie; !c.HttpOnly || c.SameSite != http.SameSiteStrictMode || c.Secure || strings.Contains(c.Value, guest) {
			t.Errorf("the cookie is %v", c)
		}
		v.do("POST /v1/devices/lamp/writes", `{"set": {"on": true}}`, 200)
		h.Truly("lamp on=true")
		v.do(toValve, openValve, 404)
		v.do("GET /v1/status", "", 401, "Authorization: Bearer "+v.cookie.Value)

		h.Crash()
		v.server = api.New(h.Hub)
		v.do("GET /v1/status", "", 200)
		unused := v.newCode("Authorization: Bearer " + guest)
		time.AfterFunc(time.Minute, func() { h.Must(h.Hub.Tokens.Revoke(t.Context(), Owner, "guest")) })
		began := time.Now()
		v.do("GET /v1/events", "", 200)
		if lasted := time.Since(began); lasted < time.Minute || lasted > time.Minute+5*time.Second {
			t.Errorf("the stream lasted %s", lasted)
		}
		v.do("GET /v1/status", "", 401)
		v.do("POST /session", `{"code": "`+unused+`"}`, 401)
	})
}

func TestALinkWorksOnceAndNotForLong(t *testing.T) {
	Run(t, apiHouse, func(t *testing.T, h *House) {
		v := newVisitor(h)
		first, second := v.newCode(v.asOwner()), v.newCode(v.asOwner())
		h.Pass(9 * time.Minute)
		v.signIn("code", first)
		v.do("POST /session", `{"code": "`+first+`"}`, 401)
		h.Pass(time.Minute)
		v.do("POST /session", `{"code": "`+second+`"}`, 401)
		v.do("POST /session", `{}`, 400)
		h.Clock.Jump(91 * 24 * time.Hour)
		v.do("GET /v1/status", "", 401)
	})
}

func TestSigningOutEndsTheCookieForGood(t *testing.T) {
	Run(t, apiHouse, func(t *testing.T, h *House) {
		v := newVisitor(h)
		v.signIn("token", h.Hub.OwnerToken)
		v.do("DELETE /session", "", 200)
		v.do("GET /v1/status", "", 401)
		h.Crash()
		v.server = api.New(h.Hub)
		v.do("GET /v1/status", "", 401)
	})
}

func TestOneTokensSignInsDoNotCrowdOutAnothers(t *testing.T) {
	Run(t, apiHouse, func(t *testing.T, h *House) {
		v := newVisitor(h)
		guest := field(v.do("POST /v1/tokens", `{"name": "guest"}`, 200, v.asOwner()), "token")
		first, others := *v, *v
		v.signIn("token", h.Hub.OwnerToken)
		first.signIn("token", guest)
		for range 32 {
			h.Pass(time.Second)
			others.signIn("token", guest)
		}
		first.do("GET /v1/status", "", 401)
		others.do("GET /v1/status", "", 200)
		v.do("GET /v1/status", "", 200)
	})
}

func TestSigningInAndStoppingNeedNoDisk(t *testing.T) {
	Run(t, apiHouse, func(t *testing.T, h *House) {
		h.Write("valve open=true", "verified")
		h.SetDisk(func(bool) error { return errors.New("no space left") })
		v := newVisitor(h)
		v.signIn("code", v.newCode(v.asOwner()))
		v.do("POST /v1/estop", "", 200)
		h.Truly("valve open=false")
		h.SetDisk(nil)
	})
}

func TestOtherSitesCannotUseTheCookie(t *testing.T) {
	Run(t, "http: {public_url: 'https://home.example.org'}"+apiHouse, func(t *testing.T, h *House) {
		v := newVisitor(h)
		v.signIn("token", h.Hub.OwnerToken)
		for _, header := range []string{
			"Origin: http://other.example", "Origin: http://192.168.1.9:8080", "Origin: null", "Origin: http://home.example.org",
			"Sec-Fetch-Site: cross-site", "Sec-Fetch-Site: same-site",
		} {
			v.do(toValve, openValve, 403, header)
			v.do("GET /v1/devices", "", 403, header)
			v.do("POST /session", `{"token": "`+h.Hub.OwnerToken+`"}`, 403, header)
			v.do("DELETE /session", "", 403, header)
			v.do("GET /v1/devices", "", 200, header, v.asOwner())
		}
		if h.Body("valve").Starts() > 0 {
			t.Error("the valve opened")
		}
		for _, header := range []string{"Origin: http://192.168.1.9:8470", "Origin: https://home.example.org", "Sec-Fetch-Site: same-origin", "Authorization: Basic cHJveHk6eA=="} {
			v.do("GET /v1/devices", "", 200, header)
		}
		if v.signIn("token", h.Hub.OwnerToken, "Origin: https://home.example.org"); !v.cookie.Secure {
			t.Error("a cookie from HTTPS is not Secure")
		}
	})
}

func TestOnlyTheGatewaysOwnNamesServeABrowser(t *testing.T) {
	Run(t, "http: {public_url: 'https://home.example.org/house'}"+apiHouse, func(t *testing.T, h *House) {
		machine, err := os.Hostname()
		h.Must(err)
		short, _, _ := strings.Cut(machine, ".")
		v := newVisitor(h)
		for _, v.host = range []string{"10.0.0.2", "[::1]:8470", "[fd00::2]", "localhost:8470", machine, short + ".local.:8470", "HOME.example.org"} {
			v.signIn("token", h.Hub.OwnerToken)
			v.do("GET /v1/status", "", 200)
			v.do("GET /openapi.json", "", 200)
		}
		for _, v.host = range []string{"other.example", short + ".other.example", "localhost.other.example", "home.example.org.other.example"} {
			v.do("GET /v1/status", "", 403)
			v.do("GET /openapi.json", "", 403)
			v.do("POST /session", `{"token": "`+h.Hub.OwnerToken+`"}`, 403)
			v.do("GET /v1/status", "", 200, v.asOwner())
			v.do("GET /healthz", "", 200)
		}
		if link := field(v.do("POST /v1/links", "", 200, v.asOwner()), "url"); !strings.HasPrefix(link, "https://home.example.org/house/#code=") {
			t.Errorf("the link is %s", link)
		}
	})
}

func TestGuessingIsSlowedAndAStopIsNot(t *testing.T) {
	Run(t, apiHouse, func(t *testing.T, h *House) {
		h.Write("valve open=true", "verified")
		v := newVisitor(h)
		for i := range 30 {
			v.do("GET /v1/status", "", 401, fmt.Sprint("Authorization: Bearer guess", i%10))
		}
		began := time.Now()
		v.do("GET /v1/status", "", 429, "Authorization: Bearer another")
		if wait := v.do("POST /session", `{"token": "one more"}`, 429).Header().Get("Retry-After"); wait == "" || time.Since(began) != 2*time.Second {
			t.Errorf("two guesses took %s, with Retry-After %q", time.Since(began), wait)
		}
		began = time.Now()
		v.signIn("token", h.Hub.OwnerToken)
		v.do("GET /v1/status", "", 200)
		v.do("POST /v1/estop", "", 200, v.asOwner())
		if h.Truly("valve open=false"); time.Since(began) > 100*time.Millisecond {
			t.Errorf("the stop took %s", time.Since(began))
		}
		h.Pass(time.Minute)
		v.do("GET /v1/status", "", 401, "Authorization: Bearer later")
	})
}

func TestAStreamOfHiddenNewsStillKeepsAlive(t *testing.T) {
	Run(t, apiHouse, func(t *testing.T, h *House) {
		v := newVisitor(h)
		v.signIn("token", field(v.do("POST /v1/tokens", `{"name": "guest", "areas": ["Garden"]}`, 200, v.asOwner()), "token"))
		go func() {
			for i := range 21 {
				h.Write(fmt.Sprint("lamp on=", i%2 == 0), "verified")
				time.Sleep(time.Second)
			}
			h.Must(h.Hub.Tokens.Revoke(t.Context(), Owner, "guest"))
		}()
		if stream := v.do("GET /v1/events?include=status,receipt", "", 200).Body.String(); stream != ": connected\n\n"+strings.Repeat(": keep-alive\n\n", 4) {
			t.Errorf("the stream is %q", stream)
		}
	})
}
