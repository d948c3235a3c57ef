package doctor_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"
	"time"

	"readback/drivers/gpio"
	"readback/internal/config"
	"readback/internal/lab/simhouse"
	"readback/internal/setup/doctor"
	"readback/internal/transport/broker"
	"readback/internal/transport/mqttconn"
)

const (
	persist = "sys/module/pinctrl_bcm2835/parameters/persist_gpio_outputs"
	board   = "sys/firmware/devicetree/base/compatible"
)

func patient(t *testing.T, yaml string, files map[string]string) doctor.Patient {
	root := fstest.MapFS{board: {Data: []byte("raspberrypi,4-model-b\x00brcm,bcm2711")}}
	for name, text := range files {
		root[name] = &fstest.MapFile{Data: []byte(text)}
	}
	p := doctor.Patient{GatewayError: errors.New("no token"), Machine: doctor.Machine{
		Root: root, ClockSynced: func() bool { return true },
		Disk:       func(string) (uint64, error) { return 1 << 30, nil },
		InspectPin: func(gpio.Use) error { return nil },
		Networks: func() ([]doctor.Network, error) {
			return []doctor.Network{
				{Name: "eth0", Addresses: []string{"192.0.2.2"}, Multicast: true},
				{Name: "docker0", Addresses: []string{"198.51.100.1"}, Multicast: true},
				{Name: "tun0", Addresses: []string{"203.0.113.1"}},
			}, nil
		},
	}}
	p.Config, p.ConfigError = config.Parse(filepath.Join(t.TempDir(), "gateway.yaml"), []byte(yaml), config.Options{})
	return p
}

// examine checks that the report has each text, or lacks it if it begins with "!".
func examine(t *testing.T, p doctor.Patient, wanted ...string) {
	t.Helper()
	report, text := doctor.Examine(t.Context(), p), "\n"
	for _, f := range report.Findings {
		text += fmt.Sprintf("%s %s: %s => %s\n", f.Level, f.Subject, f.Message, f.Fix)
		if (f.Level == doctor.Warn || f.Level == doctor.Fail) && f.Fix == "" {
			t.Errorf("%q has no fix", f.Message)
		}
	}
	if report.OK == strings.Contains(text, "\nfail ") {
		t.Errorf("OK is %v for:%s", report.OK, text)
	}
	for _, want := range wanted {
		if part, lacks := strings.CutPrefix(want, "!"); strings.Contains(text, part) == lacks {
			t.Errorf("want %q in:%s", want, text)
		}
	}
}

func TestPins(t *testing.T) {
	const house = `
devices:
  - {id: low17, preset: irrigation_zone, driver: {type: gpio, pin: GPIO17, active_low: true}}
  - {id: low5, kind: light, driver: {type: gpio, pin: GPIO5, active_low: true}}
  - {id: high6, kind: light, driver: {type: gpio, pin: GPIO6}}
  - {id: high2, kind: light, driver: {type: gpio, pin: GPIO2}}
  - {id: freezer, kind: switch, essential: true, driver: {type: gpio, pin: GPIO27}}
  - {id: drip, preset: irrigation_zone, driver: {type: gpio, forward_pin: 20, reverse_pin: 21, latching: true}}
  - {id: gate, preset: garage_door, unverified: true, driver: {type: gpio, pulse_pin: GPIO23}}
`
	examine(t, patient(t, house, map[string]string{persist: "Y\n", "boot/firmware/config.txt": "#gpio=17=op,dh\n[pi5]\ngpio=17=op,dh\n"}),
		"warn low17: GPIO17 is pulled down", "add gpio=17=op,dh,pu to /boot/firmware/config.txt", "!GPIO5 is pulled",
		"warn high6: GPIO6 is pulled up", "soldered", "dtparam=strict_gpiod", "!relay drops", "!fail",
		"warn gate: it gives no evidence", "warn drip: with the gateway dead only the stop hook", "note low17: it shuts when the Pi loses power")
	examine(t, patient(t, house, map[string]string{persist: "N\n", "boot/config.txt": "gpio=6,16-18=op,dh\n"}),
		"note low17: GPIO17 is pulled down", "warn high6", "ok gpio: the kernel lets go", "warn freezer: it is essential")
	examine(t, patient(t, house, map[string]string{persist: "N\n", board: "raspberrypi,5-model-b\x00brcm,bcm2712"}), "does not say whether")
	examine(t, patient(t, house, map[string]string{persist: "N\n", board: "linux,dummy-virt"}), "does not say whether")
	examine(t, patient(t, house+"  - {id: fan, kind: fan, driver: {type: gpio, pwm_pin: GPIO18}}", map[string]string{persist: "N\n"}), "PWM and other chips may run on")

	p := patient(t, house, nil)
	p.Machine.InspectPin = func(u gpio.Use) error { return fmt.Errorf("%s is busy; stop that program", u.Pin) }
	examine(t, p, "fail low17: GPIO17 is busy => stop that program", "!nothing stands")
}

func TestTheMachine(t *testing.T) {
	examine(t, patient(t, "devices: [{id: a, kind: lihgt}]", nil), "fail config:", `unknown kind "lihgt"`, "ok clock")
	p := patient(t, "devices: []\nhomekit: {}", nil)
	examine(t, p, "ok disk", "warn homekit: the bridge is announced on eth0, docker0,", "note network: tun0", "note model: none")
	p.Machine.ClockSynced = func() bool { return false }
	p.Machine.Disk = func(string) (uint64, error) { return 5 << 20, nil }
	examine(t, p, "warn clock", "5 MiB free, and starts are denied")
	p.Machine.Disk = func(string) (uint64, error) { return 1 << 30, syscall.EROFS }
	examine(t, p, "fail disk", "read-only")
	examine(t, patient(t, "devices: []\nhomekit: {interfaces: [eth0]}", nil), "ok homekit: the bridge is announced on eth0 ")
	examine(t, patient(t, "devices: []\nhomekit: {interfaces: [wlan0]}", nil), "fail homekit")
}

func TestTheModel(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer right-key" {
			w.WriteHeader(http.StatusUnauthorized)
		} else if r.URL.Path == "/v1/models" {
			_, _ = w.Write([]byte(`{"data": [{"id": "qwen3:latest"}]}`))
		} else {
			http.NotFound(w, r)
		}
	}))
	with := func(path, model, key string) doctor.Patient {
		return patient(t, fmt.Sprintf("devices: []\nllm: {base_url: %q, model: %s, api_key: %s}", server.URL+path, model, key), nil)
	}
	examine(t, with("/v1", "qwen3", "right-key"), "ok model", "!right-key")
	examine(t, with("/v1", "llama", "right-key"), "does not list llama", "one of: qwen3:latest")
	examine(t, with("/v1", "qwen3", "wrong-key"), "refuses the key", "!wrong-key")
	examine(t, with("", "qwen3", "right-key"), "gives no list")
	server.Close()
	examine(t, with("/secret-path", "qwen3", "right-key"), "fail model", "!secret-path")
}

func TestDevicesAreAskedWithoutTheGatewayAndNotMoved(t *testing.T) {
	server, err := broker.Start(broker.Options{Listen: "127.0.0.1:0", Username: "me", Password: "right", Prefix: "readback"})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = server.Close() }()
	with := func(password string) doctor.Patient {
		return patient(t, fmt.Sprintf(`
mqtt: {url: %q, username: me, password: %s}
devices: [{id: zone, preset: irrigation_zone, driver: {type: tasmota, topic: zone}}]`, server.URL(), password), nil)
	}
	p, wire := with("right"), mqttconn.Dial(mqttconn.Options{URL: server.URL(), Username: "me", Password: "right", Name: "simulators"})
	defer wire.Close()
	err = wire.AwaitFirstTry(time.Minute)
	house, houseErr := simhouse.Start(p.Config.House, wire, nil)
	if err = errors.Join(err, houseErr, wire.Flush()); err != nil {
		t.Fatal(err)
	}
	defer house.Close()
	examine(t, p, "ok broker", "ok zone: it reads open=false", "note zone: its writes are only reported", "its own timer shuts it")
	if history := house.Bodies()[0].History(); len(history) != 1 {
		t.Errorf("it moved: %v", history)
	}
	examine(t, with("hunter2"), "fail broker", "!hunter2")
}

func TestACopiedEntryIsFound(t *testing.T) {
	examine(t, patient(t, `devices:
  - {id: lawn, preset: irrigation_zone, driver: {type: tasmota, topic: garden}}
  - {id: beds, preset: irrigation_zone, driver: {type: tasmota, topic: garden, relay: 2}}
  - {id: power, kind: sensor, driver: {type: tasmota, topic: garden}}
  - {id: lamp, kind: light, driver: {type: tasmota, topic: garden}}
  - {id: fan, kind: fan, driver: {type: zigbee2mqtt, topic: ceiling}}
  - {id: bulb, kind: light, driver: {type: zigbee2mqtt, topic: ceiling}}
  - {id: toy, kind: light, driver: {type: virtual}}
  - {id: toy2, kind: light, driver: {type: virtual}}`, nil),
		"warn lamp: it has the same driver section as lawn", "!beds: it has the same", "!power: it has the same", "!bulb: it has the same", "!toy2: it has the same")
}
