package config

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"readback/devices"
	"readback/drivers"
	"readback/internal/transport/broker"
)

// MQTT configures the broker connection, or the embedded broker if there is no URL.
type MQTT struct {
	URL      string `json:"url"`
	Username string `json:"username"`
	Password string `json:"password"`
	Prefix   string `json:"prefix"`
	// Listen is the embedded broker's address.
	Listen string  `json:"listen"`
	TLS    MQTTTLS `json:"tls"`
	// Allow is what requests over MQTT may do: by default, reversible writes and stops.
	Allow devices.Rights `json:"allow"`
}

// MQTTTLS names PEM files: the broker's authority, and the gateway's own certificate and key.
type MQTTTLS struct {
	CA   string `json:"ca"`
	Cert string `json:"cert"`
	Key  string `json:"key"`
}

var brokerPorts = map[string]string{
	"tcp": "1883", "mqtt": "1883", "ssl": "8883", "tls": "8883", "mqtts": "8883", "ws": "80", "wss": "443",
}

func (c *checker) mqtt() {
	m := &c.cfg.MQTT
	m.Prefix = strings.TrimRight(cmp.Or(m.Prefix, "readback"), "/")
	if err := drivers.CheckTopic("prefix", m.Prefix); err != nil {
		c.Errorf(c.at("mqtt", "prefix"), "%v", err)
	}
	c.rights(&m.Allow, c.at("mqtt", "allow"))
	m.TLS = MQTTTLS{c.cfg.Resolve(m.TLS.CA), c.cfg.Resolve(m.TLS.Cert), c.cfg.Resolve(m.TLS.Key)}
	switch {
	case m.URL != "" && m.Listen != "":
		c.Errorf(c.at("mqtt", "listen"), "listen is for the embedded broker; remove it, or remove url")
	case m.URL != "":
		c.brokerURL(m)
	case m.Listen != "":
		c.listenAddress(c.at("mqtt", "listen"), m.Listen)
		if !broker.IsLoopback(m.Listen) && (m.Username == "" || m.Password == "") && !c.opts.Simulated {
			c.Errorf(c.at("mqtt", "listen"), "to listen beyond this machine the embedded broker needs credentials; add username and password")
		}
	}
	if _, err := m.TLS.Load(); err != nil && !c.opts.Simulated {
		c.Errorf(c.at("mqtt", "tls"), "tls: %v", err)
	}
}

// rights checks a capability list, which allows irreversible starts only if it says so.
func (c *checker) rights(r *devices.Rights, at *yaml.Node) {
	if r.Risk = cmp.Or(r.Risk, devices.Reversible); r.Risk != devices.Reversible && r.Risk != devices.Irreversible {
		c.Errorf(at, "risk must be reversible or irreversible, not %.40q", r.Risk)
	}
	for _, id := range slices.Concat(r.Devices, r.Also) {
		c.named(at, id)
	}
}

func (c *checker) brokerURL(m *MQTT) {
	if !strings.Contains(m.URL, "://") {
		m.URL = "tcp://" + m.URL
	}
	parsed, err := url.Parse(m.URL)
	if err != nil || brokerPorts[parsed.Scheme] == "" || parsed.Hostname() == "" {
		c.Errorf(c.at("mqtt", "url"), "url is not a broker's address; write it like tcp://host:1883 or mqtts://host:8883")
		return
	}
	// Credentials move out of the address, which is logged.
	if password, _ := parsed.User.Password(); parsed.User != nil {
		m.Username, m.Password, parsed.User = cmp.Or(m.Username, parsed.User.Username()), cmp.Or(m.Password, password), nil
	}
	parsed.Host = net.JoinHostPort(parsed.Hostname(), cmp.Or(parsed.Port(), brokerPorts[parsed.Scheme]))
	m.URL = parsed.String()
	if plain := brokerPorts[parsed.Scheme] == "1883" || parsed.Scheme == "ws"; plain && m.TLS != (MQTTTLS{}) {
		c.Errorf(c.at("mqtt", "url"), "tls is set, but this url is not encrypted; begin it with mqtts://")
	}
}

// Load reads the files. Without a CA, the system's authorities are trusted.
func (t MQTTTLS) Load() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if t.CA != "" {
		pem, err := os.ReadFile(t.CA)
		if err != nil {
			return nil, err
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("%s holds no PEM certificate", t.CA)
		}
	}
	if (t.Cert == "") != (t.Key == "") {
		return nil, errors.New("give both cert and key, or neither")
	}
	if t.Cert != "" {
		pair, err := tls.LoadX509KeyPair(t.Cert, t.Key)
		if err != nil {
			return nil, err
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// SameBroker reports whether two configs connect in the same way.
func (m MQTT) SameBroker(other MQTT) bool {
	return m.URL == other.URL && m.Username == other.Username && m.Password == other.Password &&
		m.Prefix == other.Prefix && m.Listen == other.Listen && m.TLS == other.TLS
}
