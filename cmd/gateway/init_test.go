package main

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"readback/internal/config"
	"readback/internal/transport/broker"
	"readback/internal/transport/mqttconn"
)

const brokerPassword = `p"ss: #word`

// brokerWithALamp starts a broker that wants a password.
func brokerWithALamp(t *testing.T) (url string) {
	b, err := broker.Start(broker.Options{Listen: "127.0.0.1:0", Username: "home", Password: brokerPassword, Prefix: "readback"})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = b.Close() })
	conn := mqttconn.Dial(mqttconn.Options{URL: b.URL(), Username: "home", Password: brokerPassword, Name: "lamp"})
	defer conn.Close()
	if err = conn.AwaitFirstTry(brokerWait); err == nil {
		err = conn.PublishAcked(t.Context(), "tasmota/discovery/AABBCC112233/config", []byte(`{"t":"porch","dn":"Porch light","rl":[2]}`), true)()
	}
	if err != nil {
		t.Fatal(err)
	}
	return b.URL()
}

func TestInitWritesAWorkingConfigOnce(t *testing.T) {
	url := brokerWithALamp(t)
	t.Chdir(t.TempDir())
	t.Setenv(passwordVariable, "wrong")
	expectCLI(t, 1, "no connection to the broker", "init", url, "--username", "home")
	expectCLI(t, 2, "not a broker's address", "init", "http://"+strings.TrimPrefix(url, "tcp://"))

	t.Setenv(passwordVariable, brokerPassword)
	expectCLI(t, 0, "Devices found: 1", "init", url, "--username", "home", "--lan", "--wait", "1s")
	written, _ := os.ReadFile("gateway.yaml")
	cfg, err := config.Load("gateway.yaml", config.Options{})
	if err != nil || cfg.HTTP.Listen != ":8470" || cfg.House.Units[0].Device.Area != "Porch" || bytes.Contains(written, []byte("#word")) {
		t.Fatalf("%v in:\n%s", err, written)
	}
	expectCLI(t, 2, "exists", "init", url)
	if now, _ := os.ReadFile("gateway.yaml"); !bytes.Equal(now, written) {
		t.Fatal("the config was overwritten")
	}
	expectCLI(t, 0, "already there, as porch_light", "discover", "--config", "gateway.yaml", "--wait", "1s")
}

func TestInitWithoutABroker(t *testing.T) {
	path := filepath.Join(t.TempDir(), "house.yaml")
	expectCLI(t, 0, "Wrote", "init", "--config", path, "--lan")
	cfg, err := config.Load(path, config.Options{})
	if info, _ := os.Stat(path); err != nil || cfg.MQTT.Listen != ":1883" || len(cfg.MQTT.Password) < 20 || info.Mode().Perm() != 0o600 {
		t.Fatalf("got %+v, %v", cfg, err)
	}
	expectCLI(t, 2, "name one", "discover", "--config", path+".missing")
}

func TestInitAsksForWhatIsOpen(t *testing.T) {
	t.Setenv(passwordVariable, "set")
	var s setup
	a := &app{in: strings.NewReader("broker.invalid\nhome\nYes\n"), out: &bytes.Buffer{}}
	if err := a.interview(&s); err != nil || s.broker != "broker.invalid" || s.username != "home" || !s.lan {
		t.Fatalf("got %+v, %v", s, err)
	}
	if a.interview(&setup{}) == nil {
		t.Fatal("the end of the input was taken for an answer")
	}
}

func TestDiscoverAddsADeviceToAConfigThatHasRoutines(t *testing.T) {
	url := brokerWithALamp(t)
	t.Chdir(t.TempDir())
	t.Setenv(passwordVariable, brokerPassword)
	const toy = "devices:\n  - {id: toy, kind: light, driver: {type: virtual, state: {on: false}}} # mine\n"
	broker := "# The broker\nmqtt: {url: " + url + ", username: home, password: \"${MQTT_PASSWORD}\"}\n"
	if err := errors.Join(os.WriteFile("real.yaml", []byte(toy+broker), 0o640), os.Symlink("real.yaml", "gateway.yaml"), os.Mkdir("routines", 0o700),
		os.WriteFile("routines/night.yaml", []byte("steps: [{device: toy, set: {on: false}}]\n"), 0o600)); err != nil {
		t.Fatal(err)
	}
	expectCLI(t, 0, "id: porch_light", "discover", url, "--username", "home", "--wait", "1s")
	expectCLI(t, 2, "no new device has the id", "discover", "--add", "porch_light", "nothing", "--wait", "1s")
	expectCLI(t, 0, "Added porch_light", "discover", "--add", "porch_light", "--wait", "1s")
	expectCLI(t, 0, "Nothing new", "discover", "--add", "--wait", "1s")

	written, _ := os.ReadFile("real.yaml")
	info, _ := os.Stat("real.yaml")
	cfg, err := config.Load("gateway.yaml", config.Options{})
	if err != nil || len(cfg.House.Units) != 2 || info.Mode().Perm() != 0o640 {
		t.Fatalf("%v, with mode %s:\n%s", err, info.Mode(), written)
	}
	if !bytes.HasPrefix(written, []byte(toy)) || !bytes.HasSuffix(written, []byte(broker)) {
		t.Fatalf("what was there has changed:\n%s", written)
	}
}
