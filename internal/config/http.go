package config

import (
	"cmp"
	"crypto/tls"
	"errors"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strconv"

	"go.yaml.in/yaml/v3"

	"readback/internal/config/yamlfile"
)

// DefaultListen is where the HTTP API listens unless the config says otherwise.
const DefaultListen = "127.0.0.1:8470"

// HTTP configures the API.
type HTTP struct {
	Listen string `json:"listen"`
	// PublicURL is how phones reach the gateway, for links.
	PublicURL string  `json:"public_url"`
	TLS       HTTPTLS `json:"tls"`
}

// HTTPTLS names the PEM files with which the API serves HTTPS in place of HTTP.
type HTTPTLS struct {
	Cert string `json:"cert"`
	Key  string `json:"key"`
}

// On reports whether the API serves HTTPS.
func (t HTTPTLS) On() bool { return t != HTTPTLS{} }

// Load reads the files.
func (t HTTPTLS) Load() (tls.Certificate, error) {
	if t.Cert == "" || t.Key == "" {
		return tls.Certificate{}, errors.New("give both cert and key")
	}
	return tls.LoadX509KeyPair(t.Cert, t.Key)
}

func (c *Config) resolveTLS() {
	c.HTTP.TLS = HTTPTLS{c.Resolve(c.HTTP.TLS.Cert), c.Resolve(c.HTTP.TLS.Key)}
}

func (c *checker) http() {
	http := &c.cfg.HTTP
	http.Listen = cmp.Or(http.Listen, DefaultListen)
	c.listenAddress(c.at("http", "listen"), http.Listen)
	if http.PublicURL != "" {
		c.webURL(c.at("http", "public_url"), "public_url", http.PublicURL)
	}
	if c.cfg.resolveTLS(); c.opts.Simulated {
		http.TLS = HTTPTLS{}
	} else if _, err := http.TLS.Load(); err != nil && http.TLS.On() {
		c.Errorf(c.at("http", "tls"), "tls: %v", err)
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
	if h.TLS.On() {
		return "https://" + net.JoinHostPort(host, port)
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
	return LocateIn(path, data, os.Getenv), nil
}

// LocateIn is Locate for a file's contents. It also reads which other files a backup needs, and how long history is kept.
func LocateIn(path string, data []byte, getenv func(string) string) *Config {
	cfg := &Config{Path: path, Dir: filepath.Dir(path)}
	read := func(text []byte) bool {
		file := yamlfile.Skim(path, text)
		if file != nil {
			file.Env = func(name string) (string, bool) { return getenv(name), true }
			yamlfile.Decode(file, yamlfile.Child(file.Root, "data_dir"), &cfg.DataDir)
			yamlfile.Decode(file, yamlfile.Child(file.Root, "http"), &cfg.HTTP)
			yamlfile.Decode(file, yamlfile.Child(yamlfile.Child(file.Root, "mqtt"), "tls"), &cfg.MQTT.TLS)
			yamlfile.Decode(file, yamlfile.Child(file.Root, "automation_dir"), &cfg.AutomationDir)
			yamlfile.Decode(file, yamlfile.Child(file.Root, "backup"), &cfg.Backup)
			yamlfile.Decode(file, yamlfile.Child(file.Root, "journal"), &cfg.Journal)
		}
		return file != nil
	}
	if !read(data) {
		// The file is no YAML as a whole, but these sections may each still be.
		for _, section := range regexp.MustCompile(`(?m)^(data_dir|http|mqtt|automation_dir|backup|journal):.*(\n([ \t#].*|\r?$))*`).FindAll(data, 6) {
			read(section)
		}
	}
	cfg.resolveTLS()
	cfg.DataDir, cfg.HTTP.Listen = cfg.Resolve(cmp.Or(cfg.DataDir, "data")), cmp.Or(cfg.HTTP.Listen, DefaultListen)
	return cfg
}
