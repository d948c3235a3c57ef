package peer

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"testing"
)

// HomeAssistantRelease is the one that is installed.
const HomeAssistantRelease = "2026.12.2"

// HomeAssistant returns a Python that has Home Assistant's core.
func HomeAssistant(t testing.TB) (python string) {
	dir := Cached(t, "homeassistant-"+HomeAssistantRelease, func(dir string) {
		Run(t, dir, "micromamba", "create", "-q", "-y", "-p", filepath.Join(dir, "env"), "--override-channels", "-c", "conda-forge", "python=3.14", "uv")
		Run(t, dir, "env/bin/uv", "pip", "install", "-q", "--python", "env/bin/python", "homeassistant=="+HomeAssistantRelease,
			"paho-mqtt==2.1.0", "aiohasupervisor==0.11.0") // what its MQTT integration imports
	})
	return filepath.Join(dir, "env", "bin", "python")
}

const homeAssistantEntries = `{"version": 1, "minor_version": 1, "key": "core.config_entries", "data": {"entries": [{
  "entry_id": "1", "version": 1, "domain": "mqtt", "title": "broker", "source": "user", "options": {},
  "data": {"broker": "%s", "port": %s}}]}}`

// HomeAssistantConfig makes a config directory whose MQTT integration uses a broker.
func HomeAssistantConfig(t testing.TB, m *Mosquitto, yaml string) (dir string) {
	dir = t.TempDir()
	host, port, _ := net.SplitHostPort(m.Address)
	for name, text := range map[string]string{".storage/core.config_entries": fmt.Sprintf(homeAssistantEntries, host, port), "configuration.yaml": yaml} {
		path := filepath.Join(dir, name)
		Must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		Must(t, os.WriteFile(path, []byte(text), 0o600))
	}
	return dir
}
