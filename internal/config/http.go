package config

import (
	"cmp"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strconv"

	"go.yaml.in/yaml/v3"

	"readback/internal/yamlfile"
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

// LocalURL is where the API answers on this machine.
func (h HTTP) LocalURL() string {
	host, port, _ := net.SplitHostPort(h.Listen)
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return "http://" + net.JoinHostPort(host, port)
}

// Locate reads only where a config's daemon is and keeps its data. It overlooks mistakes,
// so that a half-edited config does not keep a person from the emergency stop.
func Locate(path string) (*Config, error) {
	data, err := yamlfile.ReadAll(path)
	if err != nil {
		return nil, err
	}
	cfg := &Config{Path: path, Dir: filepath.Dir(path)}
	if file, err := yamlfile.Parse(path, data); err == nil {
		file.Env = func(name string) (string, bool) { return os.Getenv(name), true }
		yamlfile.Decode(file, yamlfile.Child(file.Root, "data_dir"), &cfg.DataDir)
		yamlfile.Decode(file, yamlfile.Child(file.Root, "http"), &cfg.HTTP)
	}
	cfg.DataDir, cfg.HTTP.Listen = cfg.Resolve(cmp.Or(cfg.DataDir, "data")), cmp.Or(cfg.HTTP.Listen, DefaultListen)
	return cfg, nil
}
