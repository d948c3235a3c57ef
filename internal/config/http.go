package config

import (
	"cmp"
	"net"
	"net/url"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// DefaultListen is where the HTTP API listens unless the config says otherwise.
const DefaultListen = "127.0.0.1:8470"

// HTTP configures the API.
type HTTP struct {
	Listen string `json:"listen"`
	// PublicURL is how phones reach the gateway, for links.
	PublicURL string `json:"public_url"`
}

func (c *checker) http() {
	http := &c.cfg.HTTP
	http.Listen = cmp.Or(http.Listen, DefaultListen)
	c.listenAddress(c.at("http", "listen"), http.Listen)
	if http.PublicURL != "" {
		c.webURL(c.at("http", "public_url"), "public_url", http.PublicURL)
	}
}

func (c *checker) listenAddress(at *yaml.Node, address string) {
	_, port, err := net.SplitHostPort(address)
	if _, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil {
		c.Errorf(at, `listen %.60q is not an address; write it like "127.0.0.1:8470", or ":8470" for every network`, address)
	}
}

// webURL does not repeat the address, which may hold a secret.
func (c *checker) webURL(at *yaml.Node, name, address string) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || (parsed.Scheme != "http" && parsed.Scheme != "https") {
		c.Errorf(at, "%s must begin with http:// or https:// and a host", name)
	}
}
