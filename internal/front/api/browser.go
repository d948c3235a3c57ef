package api

import (
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"
)

// localDomains follow a machine's name on home networks. No stranger can answer for a name in them.
var localDomains = []string{"", "local", "lan", "home", "home.arpa", "internal", "localdomain", "fritz.box"}

// Page adds a route that needs no token, and answers only under one of the gateway's own names.
func (s *Server) Page(pattern string, handler http.Handler) {
	s.Public(Spec{Pattern: pattern}, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := s.checkHost(r); err != nil {
			WriteJSON(w, http.StatusForbidden, Failure{err.Error()})
			return
		}
		handler.ServeHTTP(w, r)
	}))
}

// checkHost stops DNS rebinding, in which a stranger's name is pointed at the gateway's address.
func (s *Server) checkHost(r *http.Request) error {
	name := hostOf(r.Host)
	if _, err := netip.ParseAddr(name); err == nil || name == "localhost" {
		return nil
	}
	if name != "" && (name == hostOf(s.publicURL().Host) || name == hostOf(s.hub.Config().HTTP.Listen) || isMachine(name)) {
		return nil
	}
	return forbidden("the gateway does not go by the name %.100q; use its address, or set http.public_url", name)
}

func isMachine(name string) bool {
	machine, err := os.Hostname()
	machine = strings.ToLower(machine)
	short, _, _ := strings.Cut(machine, ".")
	first, domain, _ := strings.Cut(name, ".")
	return err == nil && (name == machine || (first == short && slices.Contains(localDomains, domain)))
}

func hostOf(address string) string {
	if host, _, err := net.SplitHostPort(address); err == nil {
		address = host
	}
	return strings.ToLower(strings.TrimSuffix(strings.Trim(address, "[]"), "."))
}

// checkBrowser refuses what another site, or another port of this machine, has made a browser send.
func (s *Server) checkBrowser(r *http.Request) error {
	if err := s.checkHost(r); err != nil {
		return err
	}
	// Browsers send Sec-Fetch-Site only over HTTPS and to localhost. Origin comes with every write.
	site, origin := r.Header.Get("Sec-Fetch-Site"), r.Header.Get("Origin")
	if site == "same-origin" || site == "none" || (site == "" && (origin == "" || s.isOwnOrigin(r, origin))) {
		return nil
	}
	return forbidden("a request from another site cannot use the dashboard's sign-in")
}

func (s *Server) isOwnOrigin(r *http.Request, origin string) bool {
	from, err := url.Parse(origin)
	if err != nil || from.Host == "" {
		return false
	}
	public := s.publicURL()
	return strings.EqualFold(from.Host, r.Host) || (from.Scheme == public.Scheme && strings.EqualFold(from.Host, public.Host))
}

// publicURL is empty unless the config has one.
func (s *Server) publicURL() url.URL {
	if public, err := url.Parse(s.hub.Config().HTTP.PublicURL); err == nil {
		return *public
	}
	return url.URL{}
}
