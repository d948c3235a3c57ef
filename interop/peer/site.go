package peer

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"readback/devices"
	"readback/internal/client"
	"readback/internal/config"
	"readback/internal/lab/simhouse"
	"readback/internal/transport/mqttconn"
	"readback/simulators"
)

// Site is the built gateway and a simulated house, which meet only on a real broker.
type Site struct {
	*Process
	Client *client.Client
	House  *simhouse.House
	// Broker connects as the gateway does, and Wire is the house's connection.
	Broker mqttconn.Options
	Wire   *mqttconn.Conn
	Config string

	t    testing.TB
	head string
}

// NewSite writes a config and starts its house. Up starts the gateway.
func NewSite(t testing.TB, m *Mosquitto, prefix, yaml string) *Site {
	t.Helper()
	address := FreeAddress(t)
	s := &Site{t: t, Config: filepath.Join(t.TempDir(), "gateway.yaml"), Client: &client.Client{URL: "http://" + address, Token: "interop"}}
	s.head = fmt.Sprintf("http: {listen: %q}\nmqtt:\n  url: %s\n  prefix: %s\n  allow: {risk: irreversible}\n", address, m.URL, prefix)
	if m.CA != "" {
		s.head += fmt.Sprintf("  username: %s\n  password: %s\n  tls: {ca: %q}\n", MosquittoUser, MosquittoPassword, m.CA)
	}
	s.Rewrite(yaml)
	cfg, err := config.Load(s.Config, config.Options{})
	Must(t, err)
	s.Broker = mqttconn.Options{URL: m.URL, Username: cfg.MQTT.Username, Password: cfg.MQTT.Password}
	s.Broker.TLS, err = cfg.MQTT.TLS.Load()
	Must(t, err)
	s.Wire = mqttconn.Dial(s.Broker)
	t.Cleanup(s.Wire.Close)
	// A device says only once that it is online. The broker may also be down on purpose.
	_ = s.Wire.AwaitFirstTry(time.Minute)
	s.House, err = simhouse.Start(cfg.House, s.Wire, nil)
	Must(t, err)
	t.Cleanup(s.House.Close)
	return s
}

// Rewrite replaces what the config says after its connections.
func (s *Site) Rewrite(yaml string) { Must(s.t, os.WriteFile(s.Config, []byte(s.head+yaml), 0o600)) }

// Command is the gateway with this site's config and token.
func (s *Site) Command(args ...string) *exec.Cmd {
	cmd := exec.Command(Gateway(s.t), append(args, "--config", s.Config)...)
	cmd.Env = append(os.Environ(), "READBACK_TOKEN="+s.Client.Token)
	return cmd
}

// Up starts the gateway and waits until it is ready.
func (s *Site) Up() {
	s.t.Helper()
	s.Process = Serve(s.t, s.Command("serve"), s.Client)
}

// AwaitDevice waits until the gateway has read a device just now.
func (s *Site) AwaitDevice(id string) {
	s.t.Helper()
	Eventually(s.t, id, func() bool {
		status, err := client.Get[devices.Status](s.t.Context(), s.Client, "/v1/devices/"+id+"?fresh=true")
		return err == nil && status.Fresh
	})
}

// Body is a simulated device.
func (s *Site) Body(id string) *simulators.Body {
	body, err := s.House.Body(id)
	Must(s.t, err)
	return body
}

// AwaitTruth waits until a device truly is in a state, written like "on=true".
func (s *Site) AwaitTruth(id, state string) {
	s.t.Helper()
	Eventually(s.t, id+" to be "+state, func() bool { return s.Body(id).Truth().String() == state })
}
