package main

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"readback/devices"
	"readback/internal/client"
	"readback/internal/config"
	"readback/internal/daemon"
	"readback/internal/lab/simhouse"
	"readback/internal/transport/broker"
	"readback/internal/transport/mqttconn"
)

// site is a directory with a config, and a daemon that is not a simulation.
type site struct {
	t    *testing.T
	dir  string
	path string
}

func newSite(t *testing.T) site {
	for _, name := range []string{"READBACK_URL", "READBACK_TOKEN", "NOTIFY_SOCKET", "EXIT_CODE"} {
		t.Setenv(name, "")
	}
	dir := t.TempDir()
	return site{t, dir, filepath.Join(dir, "gateway.yaml")}
}

func (s site) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s site) write(name, text string) {
	s.must(os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o600))
}

func (s site) start(yaml string) *daemon.Daemon {
	s.write("gateway.yaml", yaml)
	cfg, err := config.Load(s.path, config.Options{})
	s.must(err)
	d, err := daemon.Start(daemon.Options{Config: cfg})
	s.must(err)
	return d
}

func (s site) run(wantCode exitCode, wantText string, args ...string) {
	s.t.Helper()
	var out bytes.Buffer
	code := run(s.t.Context(), append(args, "--config", s.path), nil, &out, &out)
	if code != int(wantCode) || !strings.Contains(out.String(), wantText) {
		s.t.Fatalf("%v ended with %d, want %d and %q:\n%s", args, code, wantCode, wantText, &out)
	}
}

func (s site) newCertificate(validFrom time.Time) {
	public, private, err := ed25519.GenerateKey(nil)
	s.must(err)
	template := &x509.Certificate{DNSNames: []string{"pi.example"}, NotBefore: validFrom, NotAfter: validFrom.Add(time.Hour)}
	cert, certErr := x509.CreateCertificate(rand.Reader, template, template, public, private)
	key, keyErr := x509.MarshalPKCS8PrivateKey(private)
	s.must(errors.Join(certErr, keyErr))
	s.write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert})))
	s.write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	s.must(os.Chtimes(filepath.Join(s.dir, "cert.pem"), validFrom, validFrom))
}

func TestHTTPSWithARenewalAndAHalfEditedConfig(t *testing.T) {
	s := newSite(t)
	s.newCertificate(time.Now().Add(-time.Minute))
	const yaml = "data_dir: kept\nhttp:\n  listen: %s\n\n  tls: {cert: cert.pem, key: key.pem}\nmqtt: {listen: '127.0.0.1:0'}\n" +
		"devices: [{id: lamp, kind: light, driver: {type: virtual}}]\n"
	d := s.start(fmt.Sprintf(yaml, "127.0.0.1:0"))
	defer d.Stop()
	s.write("gateway.yaml", fmt.Sprintf(yaml, strings.TrimPrefix(d.URL, "https://"))+"  - {oops")
	s.run(exitOK, "verified", "set", "lamp", "on=true")
	s.run(exitInvalid, "Bad Request: the gateway speaks only HTTPS", "get", "lamp", "--url", strings.Replace(d.URL, "https", "http", 1))

	old, err := (&app{configPath: s.path}).client()
	s.must(err)
	s.newCertificate(time.Now())
	s.run(exitOK, "on=true", "get", "lamp")
	if _, err := client.Get[devices.Status](t.Context(), old, "/v1/devices/lamp"); err == nil || !strings.Contains(err.Error(), "does not have the certificate") {
		t.Errorf("a server with another certificate gave %v", err)
	}
	s.write("key.pem", "half a key")
	s.run(exitOK, "on=true", "get", "lamp")
}

func TestSystemdIsToldAndMetricsNeedAToken(t *testing.T) {
	s := newSite(t)
	socket, err := net.ListenUnixgram("unixgram", &net.UnixAddr{Name: filepath.Join(s.dir, "n")})
	s.must(err)
	defer func() { _ = socket.Close() }()
	t.Setenv("NOTIFY_SOCKET", socket.LocalAddr().String())
	t.Setenv("WATCHDOG_USEC", "150000")
	t.Setenv("WATCHDOG_PID", "")
	heard := make(chan string, 4096)
	go func() {
		for message := make([]byte, 64); ; {
			n, err := socket.Read(message)
			if err != nil {
				return
			}
			heard <- string(message[:n])
		}
	}()
	d := s.start("http: {listen: '127.0.0.1:0'}\nmqtt: {listen: '127.0.0.1:0'}\ndevices: []")
	if first, second := <-heard, <-heard; first != "READY=1" || second != "WATCHDOG=1" {
		t.Errorf("systemd heard %s, then %s", first, second)
	}
	var page bytes.Buffer
	s.must((&client.Client{URL: d.URL, Token: d.Hub.OwnerToken}).Download(t.Context(), "/metrics", &page))
	if err := (&client.Client{URL: d.URL}).Download(t.Context(), "/metrics", &page); err == nil || !strings.Contains(page.String(), "readback_storage_ok 1") {
		t.Errorf("without a token: %v; with one:\n%s", err, &page)
	}
	d.Stop()
	for <-heard != "STOPPING=1" {
	}
}

func TestTheStopHookReachesAnMQTTValveWithoutConfigOrJournal(t *testing.T) {
	s := newSite(t)
	server, err := broker.Start(broker.Options{Listen: "127.0.0.1:0", Username: "me", Password: "secret", Prefix: "readback"})
	s.must(err)
	defer func() { _ = server.Close() }()
	d := s.start(fmt.Sprintf(`
http: {listen: "127.0.0.1:0"}
mqtt: {url: %q, username: me, password: secret}
devices: [{id: zone, kind: valve, safety: {max_on: none}, driver: {type: tasmota, topic: zone}}]`, server.URL()))
	wire := mqttconn.Dial(mqttconn.Options{URL: server.URL(), Username: "me", Password: "secret", Name: "simulators"})
	defer wire.Close()
	s.must(wire.AwaitFirstTry(time.Minute))
	house, err := simhouse.Start(d.Hub.Config().House, wire, map[string]devices.State{"zone": {devices.Open: devices.Bool(true)}})
	s.must(errors.Join(err, wire.Flush()))
	defer house.Close()
	isOpen := func() bool { return house.Bodies()[0].Truth()[devices.Open].Bool() }

	s.run(exitDenied, "a gateway is running", "stop-outputs")
	if d.Stop(); !isOpen() {
		t.Fatal("it was shut too early to prove anything")
	}
	s.write("gateway.yaml", "data_dir: {{{")
	s.write("data/journal.db", "junk")
	s.run(exitOK, "it reads open=false", "stop-outputs")
	if isOpen() {
		t.Fatal("it is still open")
	}
	s.must(os.RemoveAll(filepath.Join(s.dir, "data")))
	s.run(exitInvalid, "nothing was stopped", "stop-outputs")
}

func TestTheServiceEnvironmentYieldsToTheShell(t *testing.T) {
	t.Setenv("READBACK_TEST_SET", "shell")
	t.Cleanup(func() { _ = os.Unsetenv("READBACK_TEST_NEW") })
	adoptEnv("# READBACK_TEST_NEW=comment\nREADBACK_TEST_SET=file\nREADBACK_TEST_NEW = 'a=b #c'\r\n")
	if got := os.Getenv("READBACK_TEST_SET") + " " + os.Getenv("READBACK_TEST_NEW"); got != "shell a=b #c" {
		t.Error(got)
	}
}
