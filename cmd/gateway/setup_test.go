package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"readback/devices"
	"readback/internal/config"
	"readback/internal/daemon"
	"readback/internal/lab/simhouse"
	"readback/internal/setup/discover"
	"readback/internal/transport/broker"
	"readback/internal/transport/mqttconn"
)

// newHome is a broker that wants a password, with simulated devices, and a directory without a config.
type newHome struct {
	site
	broker, listen string
	house          *simhouse.House
}

const awkwardPassword = `it's "$5" ${HOME} \n`

func buildHome(t *testing.T) newHome {
	h := newHome{site: newSite(t)}
	t.Setenv(passwordVariable, "")
	h.must(os.Unsetenv(passwordVariable))
	running, err := broker.Start(broker.Options{Listen: "127.0.0.1:0", Username: "home", Password: awkwardPassword, Prefix: "unused"})
	h.must(err)
	t.Cleanup(func() { h.must(running.Close()) })
	wire := mqttconn.Dial(mqttconn.Options{URL: running.URL(), Username: "home", Password: awkwardPassword, Name: "test"})
	t.Cleanup(wire.Close)
	h.must(wire.AwaitFirstTry(time.Minute))
	text := "devices:\n"
	for i, name := range []string{"Porch light", "Pond pump", "Freezer", "Lawn sprinkler", "Garage opener", "Restart"} {
		topic := strings.ToLower(strings.Fields(name)[0])
		text += fmt.Sprintf("  - {id: %[1]s, kind: switch, driver: {type: tasmota, topic: %[1]s}}\n", topic)
		announcement := fmt.Appendf(nil, `{"t":%q,"dn":%q,"rl":[1]}`, topic, name)
		h.must(wire.PublishAcked(t.Context(), fmt.Sprintf("tasmota/discovery/AABBCC11223%d/config", i), announcement, true)())
	}
	cfg, err := config.Parse("", []byte(text), config.Options{})
	h.must(err)
	h.house, err = simhouse.Start(cfg.House, wire, nil)
	h.must(err)
	t.Cleanup(h.house.Close)
	port, err := net.Listen("tcp", "127.0.0.1:0")
	h.must(err)
	h.must(errors.Join(port.Close(), wire.Flush()))
	h.broker, h.listen = strings.TrimPrefix(running.URL(), "tcp://"), port.Addr().String()
	return h
}

// guide finds only the home's own broker.
func (h newHome) guide(out io.Writer, typed ...string) *guide {
	g := &guide{
		app: &app{configPath: h.path, out: out, errOut: io.Discard}, listen: h.listen, publicURL: "http://pi.invalid:8470",
		scanFlags:   scanFlags{options: discover.Options{Wait: time.Second}},
		findBrokers: func(context.Context) []string { return []string{h.broker} },
	}
	if len(typed) > 0 {
		g.in = strings.NewReader(strings.Join(typed, "\n") + "\n")
		g.person = newPerson(g.app)
	}
	return g
}

// decided has a line for each device of the config.
func (h newHome) decided() string {
	h.must(os.Unsetenv(passwordVariable))
	cfg, err := (&app{configPath: h.path}).loadConfig(config.Options{})
	h.must(err)
	if cfg.MQTT.Password != awkwardPassword || strings.Contains(h.read(h.path), "$5") {
		h.t.Errorf("the password is %q, in:\n%s", cfg.MQTT.Password, h.read(h.path))
	}
	var lines []string
	for _, u := range cfg.House.Units {
		d := u.Device
		lines = append(lines, fmt.Sprint(d.ID, " ", d.Kind, " ", d.Risk, " ", u.Limits.MaxOn.Limit(), " essential=", d.Essential, " undecided=", d.Undecided))
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

const decidedHome = `freezer switch reversible 0s essential=true undecided=false
garage_opener switch irreversible 0s essential=false undecided=true
lawn_sprinkler valve irreversible 20m0s essential=false undecided=false
pond_pump motor irreversible 1h0m0s essential=false undecided=false
porch_light switch reversible 0s essential=false undecided=false`

func TestSetupGuidesAPersonFromThePackagesPlaceholderToAVerifiedWrite(t *testing.T) {
	h := buildHome(t)
	h.write("gateway.yaml", h.read("../../packaging/gateway.yaml"))
	h.write("env", "OTHER='kept'")
	h.must(os.Chmod(h.path, 0o640))
	var out bytes.Buffer
	g := h.guide(&out, "7", "", "home", "wrong", "home", awkwardPassword,
		"switch", "y", // the freezer
		"",                                  // the garage's opener
		"sprinkler", "valve", "", "", "20m", // the lawn's
		"pump", "no", "1h",
		"skip",
	)
	var calls []string
	g.service = &service{func(_ context.Context, args ...string) error {
		if calls = append(calls, args[0]); args[0] == "enable" {
			cfg, err := config.Load(h.path, config.Options{})
			h.must(err)
			d, err := daemon.Start(daemon.Options{Config: cfg})
			h.must(err)
			t.Cleanup(d.Stop)
		}
		return nil
	}}
	if err := g.run(t.Context()); err != nil || h.decided() != decidedHome {
		t.Fatalf("%v\n%s\n%s", err, &out, h.decided())
	}
	for _, want := range []string{"no broker has that number", "is none of light", "is no time limit", "heard from 5 of 5", "Still undecided: 1", "http://pi.invalid:8470", "█"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %q in:\n%s", want, &out)
		}
	}
	if info, _ := os.Stat(h.path); info.Mode().Perm() != 0o640 || !strings.HasPrefix(h.read(config.EnvPath(h.path)), "OTHER='kept'\n") {
		t.Error("the config has lost its mode, or the env file a line")
	}
	if !slices.Equal(calls, []string{"is-active", "stop", "enable"}) {
		t.Errorf("systemctl was told %v", calls)
	}
	lawn, err := h.house.Body("lawn")
	h.must(err)
	if lawn.Truth()[devices.On].Bool() {
		t.Fatal("the set-up has opened the valve")
	}
	if h.run(0, "verified", "set", "lawn_sprinkler", "open=true"); !lawn.Truth()[devices.On].Bool() {
		t.Error("the valve is shut")
	}
}

func TestSetupByFlags(t *testing.T) {
	h := buildHome(t)
	t.Setenv(passwordVariable, awkwardPassword)
	setUp := func(code exitCode, want string, flags ...string) {
		t.Helper()
		h.run(code, want, append([]string{"setup", h.broker, "--username", "home", "--wait", "1s", "--no-start"}, flags...)...)
	}
	setUp(exitInvalid, "not both", "--own-broker")
	setUp(exitInvalid, "not an address", "--listen", "8470")
	setUp(exitInvalid, "those that do: ", "--decide", "porch_light=light")
	setUp(exitInvalid, "say how long it may run", "--decide", "pond_pump=pump")
	h.write("env", "MQTT_PASSWORD=another\n")
	setUp(exitInvalid, "has another MQTT_PASSWORD")
	h.must(os.Remove(config.EnvPath(h.path)))
	if left, _ := os.ReadDir(h.dir); len(left) > 0 {
		t.Fatalf("the mistakes have left %v", left)
	}

	setUp(0, `"config"`, "--json", "--decide", "pond_pump=pump,1h", "--decide", "freezer=switch,essential",
		"--decide", "lawn_sprinkler=Valve,20 min", "--decide", "restart=skip")
	if info, err := os.Stat(config.EnvPath(h.path)); err != nil || info.Mode().Perm() != 0o600 || h.decided() != decidedHome {
		t.Errorf("%v, %v:\n%s", info, err, h.decided())
	}
	written := h.read(h.path)
	if setUp(exitInvalid, "exists"); h.read(h.path) != written {
		t.Error("the config was overwritten")
	}
	h.write("gateway.yaml", h.read("../../packaging/gateway.yaml")+"# mine\n")
	setUp(exitInvalid, "exists")
}

func TestASetupThatIsBrokenOffLeavesAllAsItWas(t *testing.T) {
	h := buildHome(t)
	var calls []string
	g := h.guide(io.Discard, "", "home", awkwardPassword, "pump")
	g.service = &service{func(_ context.Context, args ...string) error {
		calls = append(calls, args[0])
		return nil
	}}
	err := g.run(t.Context())
	if left, _ := os.ReadDir(h.dir); !errors.Is(err, errInputEnded) || len(left) > 0 || !slices.Equal(calls, []string{"is-active", "stop", "start"}) {
		t.Errorf("got %v, with the files %v, after %v", err, left, calls)
	}
}

func TestAWrongAddressIsAskedForAgain(t *testing.T) {
	h := buildHome(t)
	g := h.guide(io.Discard, h.broker, "home", awkwardPassword)
	g.broker = h.listen // nothing listens there yet
	if err := g.findDevices(t.Context()); err != nil || len(g.found.Devices) == 0 {
		t.Errorf("found %d: %v", len(g.found.Devices), err)
	}
}

func TestAScriptIsNeverGivenABrokerByChance(t *testing.T) {
	h := buildHome(t)
	g := h.guide(io.Discard)
	g.findBrokers = func(context.Context) []string { return []string{h.broker, h.listen} }
	if err := g.run(t.Context()); err == nil || !strings.Contains(err.Error(), "name one") {
		t.Errorf("of two: %v", err)
	}
	g = h.guide(io.Discard)
	g.username = "home"
	if err := g.run(t.Context()); err == nil || !strings.Contains(err.Error(), "name the broker too") {
		t.Errorf("with a password: %v", err)
	}
}

func TestSetupWithoutABrokerMakesTheGatewayOne(t *testing.T) {
	h := buildHome(t)
	h.run(0, "Give each device this machine", "setup", "--own-broker", "--no-start")
	h.must(os.Unsetenv(passwordVariable))
	cfg, err := (&app{configPath: h.path}).loadConfig(config.Options{})
	if err != nil || cfg.HTTP.Listen != ":8470" || len(cfg.MQTT.Password) < 20 || strings.Contains(h.read(h.path), cfg.MQTT.Password) {
		t.Errorf("got %+v, %v", cfg, err)
	}
}

// sayingWriter cancels once a text has been written.
type sayingWriter struct {
	text string
	said context.CancelFunc
}

func (w sayingWriter) Write(p []byte) (int, error) {
	if bytes.Contains(p, []byte(w.text)) {
		w.said()
	}
	return len(p), nil
}

func TestWithoutAServiceSetupRunsTheGatewayItself(t *testing.T) {
	h := buildHome(t)
	t.Setenv(passwordVariable, awkwardPassword)
	ctx, interrupt := context.WithTimeout(t.Context(), time.Minute)
	defer interrupt()
	g := h.guide(sayingWriter{"until you press Ctrl-C", interrupt})
	g.broker, g.username = h.broker, "home"
	if err := g.run(ctx); err != nil || !errors.Is(ctx.Err(), context.Canceled) {
		t.Errorf("got %v, after %v", err, ctx.Err())
	}
	h.run(0, "holds secrets", "backup", "--all", filepath.Join(t.TempDir(), "all"))
}
