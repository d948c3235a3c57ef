package daemon_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"readback/devices"
	"readback/internal/config"
	"readback/internal/daemon"
	"readback/internal/daemon/daemontest"
	"readback/internal/lab/rig/rigtest"
	"readback/internal/transport/broker"
	"readback/internal/transport/mqttconn"
)

// ownBroker outlasts the gateways of a test, as an owner's would.
func ownBroker(t *testing.T) (url string, s *daemontest.Subscriber) {
	b, err := broker.Start(broker.Options{Listen: "127.0.0.1:0"})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = b.Close() })
	return b.URL(), daemontest.Subscribe(t, mqttconn.Options{URL: b.URL()}, "#")
}

func serve(t *testing.T, dir, url string) *daemon.Daemon {
	t.Helper()
	cfg, err := config.Parse(filepath.Join(dir, "gateway.yaml"), fmt.Appendf(nil, `
http: {listen: "127.0.0.1:0"}
mqtt: {url: %q}
devices:
  - {id: main, kind: valve, essential: true, driver: {type: virtual, state: {open: true}}, safety: {max_on: none}}
  - {id: tap, kind: valve, driver: {type: virtual}, safety: {max_on: 1m}}
  - {id: leak, kind: sensor, class: leak, driver: {type: zigbee2mqtt, topic: Leak}}
trips: [{id: flood, when: {device: leak, is: {value: true}}, stop: [main]}]`, url), config.Options{})
	if err != nil {
		t.Fatal(err)
	}
	d, err := daemon.Start(daemon.Options{Config: cfg})
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func awaitAlert(s *daemontest.Subscriber, kind devices.AlertKind) {
	for daemontest.Next[devices.Alert](s, "readback/alerts").Kind != kind {
	}
}

func TestALeakThatIsToldOnceDuringARestartTrips(t *testing.T) {
	url, s := ownBroker(t)
	dir := t.TempDir()
	serve(t, dir, url).Stop()
	for _, word := range []string{"true", "false"} {
		if err := s.PublishAcked(t.Context(), "zigbee2mqtt/Leak", []byte(`{"water_leak": `+word+`}`), false)(); err != nil {
			t.Fatal(err)
		}
	}
	d := serve(t, dir, url)
	defer d.Stop()
	awaitAlert(s, devices.AlertTrip)
	if leak, _ := d.Hub.Engine.Device(rigtest.Owner, "leak"); leak.Evidence != devices.Assumed {
		t.Errorf("an old report counts as %s", leak.Evidence)
	}
}

func TestTwoGatewaysOnOnePrefixDenyStarts(t *testing.T) {
	url, s := ownBroker(t)
	both := []*daemon.Daemon{serve(t, t.TempDir(), url), serve(t, t.TempDir(), url)}
	for _, d := range both {
		defer d.Stop()
		awaitAlert(s, devices.AlertRival)
	}
	for _, d := range both {
		if r, _ := d.Hub.Engine.Write(t.Context(), rigtest.Owner, rigtest.Request("tap open=true")); r.Outcome != devices.Denied || !strings.Contains(r.Reason, "another gateway") {
			t.Errorf("%+v", r)
		}
	}
}
