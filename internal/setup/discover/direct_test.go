package discover_test

import (
	"context"
	"net"
	"strings"
	"testing"

	"readback/drivers"
	"readback/internal/config"
	"readback/internal/lab/membroker"
	"readback/internal/lab/rig/rigtest"
	"readback/internal/setup/discover"
	"readback/simulators"
	"readback/simulators/esphomesim"
	"readback/simulators/mattersim"
)

const (
	gardenKey = "AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8="
	matterURL = "ws://server:5580/ws"
	// built says what the simulated devices are. An id that begins with m is a Matter node's.
	built = `devices:
  - {id: lamp, name: Desk lamp, kind: light, properties: [brightness, color_temp], driver: {type: virtual}}
  - {id: pump, name: Pump, kind: switch, driver: {type: virtual}}
  - {id: tap, name: Tap, kind: valve, safety: {max_on: 1h}, driver: {type: virtual}}
  - {id: leak, name: Leak, kind: sensor, class: door, driver: {type: virtual}}
  - {id: m1, name: Freezer, kind: switch, driver: {type: virtual}}
  - {id: m2, name: Blind, kind: cover, properties: [tilt], driver: {type: virtual}}
  - {id: m3, name: Cellar, kind: sensor, class: leak, driver: {type: virtual}}
  - {id: m4, name: Porch, kind: light, driver: {type: virtual}}
`
)

// scanDirectly scans an encrypted node and a Matter server, whose last device is behind a bridge.
func scanDirectly(t *testing.T, known string, messages []drivers.Message, nodes ...discover.Node) (result discover.Result) {
	rigtest.RunStopped(t, built, func(t *testing.T, h *rigtest.House) {
		env, key := h.House.Env, make([]byte, 32)
		for i := range key {
			key[i] = byte(i)
		}
		for i, u := range h.Options.Config.House.Units {
			if body := simulators.NewBody(u.Device, nil); u.Device.ID[0] == 'm' {
				defer env.Matter.Add(mattersim.Settings{Node: i, Name: u.Device.Name, Bridged: u.Device.ID == "m4"}, body)()
			} else {
				defer env.ESPHome.Add(esphomesim.Settings{Address: "garden.local:6053", Key: key, Name: u.Device.Name}, body)()
			}
		}
		bus := membroker.New()
		defer bus.Close()
		for _, m := range messages {
			h.Must(bus.Send(m.Topic, m.Payload, true))
		}
		dial := func(ctx context.Context, address string) (net.Conn, error) {
			if address == "server:5580" {
				return env.Matter.Dial(ctx, address)
			}
			return env.ESPHome.Dial(ctx, address)
		}
		cfg := h.Config("matter: {url: " + matterURL + "}\n" + known)
		var err error
		result, err = discover.Scan(t.Context(), bus, discover.Options{
			Wait: 1, Known: cfg.House.Units, Direct: discover.Direct{Nodes: nodes, Keys: cfg.Keys, Matter: matterURL, Dial: dial},
		})
		h.Must(err)
	})
	return result
}

func has(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if absent, isAbsent := strings.CutPrefix(want, "!"); strings.Contains(text, absent) == isAbsent {
			t.Errorf("%s is wrong in:\n%s", want, text)
		}
	}
}

func TestNodesAreImportedUnderTheRulesForRisk(t *testing.T) {
	t.Setenv("GARDEN_KEY", gardenKey)
	found := scanDirectly(t, "devices: []", nil, discover.Node{Host: "garden.local", Key: gardenKey, Variable: "GARDEN_KEY"}, discover.Node{Host: "gone.local"})
	has(t, found.YAML(), "${GARDEN_KEY}", "!"+gardenKey, "color_temp", "tilt", "class: leak", "class: door", "behind a bridge", "node: 7, endpoint: 1, echo: true", "gone.local: no connection")
	cfg, err := config.Parse("", []byte("matter: {url: "+matterURL+"}\n"+found.YAML()), config.Options{})
	if err != nil || len(cfg.House.Units) != 8 {
		t.Fatalf("%v in:\n%s", err, found.YAML())
	}
	for _, u := range cfg.House.Units {
		id := strings.TrimPrefix(u.Device.ID, "simulated_")
		if u.Device.Undecided != (id == "pump" || id == "tap" || id == "freezer") {
			t.Errorf("%s: undecided is %v", id, u.Device.Undecided)
		}
	}
	if again := scanDirectly(t, found.YAML(), nil); len(again.Devices) > 0 || again.Known() != 8 {
		t.Errorf("a second scan gives:\n%s", again.YAML())
	}
	has(t, scanDirectly(t, "devices: []", nil, discover.Node{Host: "garden.local"}).YAML(), "garden.local=VARIABLE")
}

func TestWhatIsAlsoOnTheBrokerIsImportedOnce(t *testing.T) {
	announced := []drivers.Message{{
		Topic:   "homeassistant/switch/garden/pump/config",
		Payload: []byte(`{"name":"Pump","stat_t":"own/switch/pump/state","cmd_t":"own/switch/pump/command","dev":{"ids":"020000000001","name":"Garden"}}`),
	}}
	garden := discover.Node{Host: "garden.local", Key: gardenKey}
	has(t, scanDirectly(t, "devices: []", announced, garden).YAML(), "entity: Pump", "!type: mqtt")
	has(t, scanDirectly(t, `devices:
  - {id: well, kind: motor, safety: {max_on: 1h}, driver: {type: mqtt, command_topic: own/switch/pump/command, state_topic: own/switch/pump/state}}
  - {id: lamp, kind: switch, driver: {type: esphome, host: "GARDEN.local:6053", key: "`+gardenKey+`", entity: desk_lamp}}
  - {id: porch, kind: light, driver: {type: zigbee2mqtt, topic: Porch}}
  - {id: cellar, kind: sensor, class: leak, driver: {type: matter, node: 6, sleepy: true}}
`, announced, garden).YAML(), "already there, as well", "already there, as lamp", "already there, as cellar", "!entity: Pump", "!node: 7", "key: sha256-", "!"+gardenKey)
}
