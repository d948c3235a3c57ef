package daemon_test

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"readback/devices"
	"readback/internal/config"
	"readback/internal/daemon"
	"readback/internal/lab/rig/rigtest"
)

func TestSimulationTouchesNothingThatTheConfigNames(t *testing.T) {
	// One socket stands for the real gateway, its broker, its alert service and its model.
	outside, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	var calls atomic.Int32
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		for conn, err := outside.Accept(); err == nil; conn, err = outside.Accept() {
			calls.Add(1)
			_ = conn.Close()
		}
	}()
	dir := t.TempDir()
	cfg, err := config.Parse(filepath.Join(dir, "gateway.yaml"), fmt.Appendf(nil, `
http: {listen: "%[1]s"}
mqtt: {url: "tcp://%[1]s"}
llm: {base_url: "http://%[1]s/v1", model: m}
alerts: [{type: webhook, url: "http://%[1]s/alert"}]
heartbeat: {url: "http://%[1]s/beat"}
devices:
  - {id: hose, preset: irrigation_zone, driver: {type: gpio, pin: GPIO17}}
  - {id: lamp, kind: light, driver: {type: tasmota, topic: lamp}}
`, outside.Addr()), config.Options{Simulated: true})
	if err != nil {
		t.Fatal(err)
	}
	d, err := daemon.Start(daemon.Options{Config: cfg, Simulate: true})
	if err != nil {
		t.Fatal(err)
	}
	for id, request := range map[string]string{"hose": "hose open=true", "lamp": "lamp on=true"} {
		receipt, err := d.Hub.Engine.Write(t.Context(), rigtest.Owner, rigtest.Request(request))
		if body, _ := d.House.Body(id); err != nil || receipt.Outcome != devices.Verified || body.Starts() != 1 {
			t.Errorf("%s: %+v, %v", request, receipt, err)
		}
	}
	if _, err := d.Hub.Engine.EmergencyStop(t.Context(), rigtest.Owner); err != nil { // raises an alert
		t.Error(err)
	}
	d.Stop()
	_ = outside.Close()
	<-closed
	files, _ := os.ReadDir(dir)
	if calls.Load() > 0 || len(files) > 0 || strings.Contains(d.URL+d.BrokerURL, outside.Addr().String()) {
		t.Errorf("%d connections, files %v, at %s and %s", calls.Load(), files, d.URL, d.BrokerURL)
	}
}
