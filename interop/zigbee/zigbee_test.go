//go:build interop

// Package zigbee_test checks the driver against the real Zigbee2MQTT, its Zigbee stack and its converters.
package zigbee_test

import (
	"context"
	"fmt"
	"io"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"readback/devices"
	"readback/drivers"
	"readback/internal/client"
	"readback/internal/lab/rig/rigtest"
	"readback/internal/transport/broker"
	"readback/internal/transport/mqttconn"
	"readback/interop/peer"
)

const version = "2.14.1"

func newMesh() *mesh {
	lamp := func() []values {
		return []values{{"onOff": 0, "level": 254, "mireds": 370, "mode": 2, "x": 20000, "y": 20000}}
	}
	return &mesh{nodes: []*node{
		{name: "Office/Desk lamp", maker: "innr", model: "RB 285 C", endpoints: lamp()},
		{name: "Hall/Left", maker: "innr", model: "RB 285 C", endpoints: lamp(), grouped: true},
		{name: "Hall/Right", maker: "innr", model: "RB 285 C", endpoints: lamp(), grouped: true},
		{name: "Garden/Lawn", maker: "SONOFF", model: "SWV", endpoints: []values{{"onOff": 0, "onTime": 0}}},
		{name: "Double switch", maker: "_TZ3000_unlisted", model: "TS0002", endpoints: []values{{"onOff": 0}, {"onOff": 0}}},
		{name: "Blind", maker: "IKEA of Sweden", model: "FYRTUR block-out roller blind", endpoints: []values{{"lift": 100}}},
		{name: "Lock", maker: "Yale", model: "YRD226 TSDB", endpoints: []values{{"lock": 1}}},
		{name: "Plug", maker: "IKEA of Sweden", model: "INSPELNING Smart plug", endpoints: []values{{"onOff": 1, "power": 415}}},
		{name: "Cellar/Leak", maker: "SONOFF", model: "SNZB-05P", endpoints: []values{{}}},
		{name: "Prepared", maker: "SONOFF", model: "01MINIZB", endpoints: []values{{"onOff": 0}}, options: "optimistic: false, filtered_cache: [state]"},
		{name: "Hidden", maker: "SONOFF", model: "01MINIZB", endpoints: []values{{"onOff": 0}}, options: "optimistic: false"},
	}}
}

type house struct {
	*mesh
	t       *testing.T
	conn    *mqttconn.Conn
	gateway *client.Client
	// unasked takes frames that devices send by themselves.
	unasked io.Writer
	data    string
}

func startBridge(t *testing.T) (h *house, brokerURL string) {
	script := peer.Node(t, "zigbee2mqtt@"+version)
	b, err := broker.Start(broker.Options{Listen: "127.0.0.1:0", Prefix: "unused"})
	peer.Must(t, err)
	t.Cleanup(func() { _ = b.Close() })
	h = &house{mesh: newMesh(), t: t, conn: mqttconn.Dial(mqttconn.Options{URL: b.URL(), Name: "test"}), data: t.TempDir()}
	t.Cleanup(h.conn.Close)
	radio := httptest.NewServer(h.mesh)
	t.Cleanup(radio.Close)
	peer.Must(t, os.WriteFile(filepath.Join(h.data, "database.db"), []byte(h.database()), 0o600))
	peer.Must(t, os.WriteFile(filepath.Join(h.data, "configuration.yaml"), []byte(h.configuration(b.URL())), 0o600))

	cmd := script("bridge.cjs", radio.URL)
	cmd.Env = append(cmd.Env, "ZIGBEE2MQTT_DATA="+h.data)
	h.unasked, err = cmd.StdinPipe()
	peer.Must(t, err)
	bridge := peer.Start(t, cmd)
	peer.Eventually(t, "the bridge", func() bool { return strings.Contains(bridge.Output(), "Zigbee2MQTT started") })
	return h, b.URL()
}

// startGateway runs the gateway on the config that init writes, with its own port and the valve decided, which lets it have a timer.
func (h *house) startGateway(brokerURL string) {
	t, dir, listen := h.t, h.t.TempDir(), peer.FreeAddress(h.t)
	peer.Run(t, dir, peer.Gateway(t), "init", brokerURL)
	path := filepath.Join(dir, "gateway.yaml")
	text, err := os.ReadFile(path)
	peer.Must(t, err)
	edits := strings.NewReplacer("127.0.0.1:8470", listen, "    undecided: true\n", "")
	peer.Must(t, os.WriteFile(path, []byte(edits.Replace(string(text))), 0o600))
	h.gateway = &client.Client{URL: "http://" + listen, Token: "a-token-for-this-test-only"}
	cmd := exec.Command(peer.Gateway(t), "serve", "--config", path)
	cmd.Env = append(os.Environ(), "READBACK_TOKEN="+h.gateway.Token)
	peer.Serve(t, cmd, h.gateway)
	peer.Eventually(t, "a first reading", func() bool { return h.status("office_desk_lamp").Fresh })
}

func (h *house) status(id string) devices.Status {
	status, _ := client.Get[devices.Status](context.Background(), h.gateway, "/v1/devices/"+id+"?fresh=true")
	return status
}

func (h *house) write(request string, want devices.Outcome) {
	h.t.Helper()
	req := rigtest.Request(request)
	body := struct {
		Set devices.State    `json:"set"`
		For devices.Duration `json:"for,omitempty"`
	}{req.Set, req.For}
	r, err := client.Post[devices.Receipt](context.Background(), h.gateway, "/v1/devices/"+req.Device+"/writes", body)
	if r.Outcome != want {
		h.t.Errorf("%s: %s (%s; %v), want %s", request, r.Outcome, r.Reason, err, want)
	}
}

func (h *house) truly(name string, endpoint int, want values) {
	h.t.Helper()
	h.with(name, func(n *node) {
		for key, value := range want {
			if got := n.endpoints[endpoint-1][key]; got != value {
				h.t.Errorf("%s of %s is truly %d, want %d", key, name, got, value)
			}
		}
	})
}

func TestTheRealBridge(t *testing.T) {
	h, brokerURL := startBridge(t)
	h.startGateway(brokerURL)
	everyKind(h)
	// These use different devices, and each waits out a timeout or two.
	var all sync.WaitGroup
	for name, check := range map[string]func(*house){
		"an echo does not verify": echo, "a group is sent once": group, "sensors report": sensors, "other bridge settings": otherSettings,
	} {
		all.Go(func() {
			t.Run(name, func(t *testing.T) {
				own := *h
				own.t = t
				check(&own)
			})
		})
	}
	all.Wait()
}

func everyKind(h *house) {
	h.write("office_desk_lamp brightness=40 color_temp=4000", devices.Verified)
	h.truly("Office/Desk lamp", 1, values{"onOff": 1, "level": 102, "mireds": 250})
	h.write("office_desk_lamp color=blue", devices.Verified)
	h.truly("Office/Desk lamp", 1, values{"mode": 1, "x": 9830, "y": 3932})
	h.write("double_switch_2 on=true", devices.Verified)
	h.truly("Double switch", 1, values{"onOff": 0})
	h.truly("Double switch", 2, values{"onOff": 1})
	h.write("blind position=70", devices.Verified)
	h.truly("Blind", 1, values{"lift": 30})
	h.write("lock locked=false", devices.Verified)
	h.truly("Lock", 1, values{"lock": 2})
	// This model counts on_time in seconds, and its converter makes up for that.
	h.write("garden_lawn open=true for=90s", devices.Verified)
	h.truly("Garden/Lawn", 1, values{"onOff": 1, "onTime": 90})
	h.write("garden_lawn open=false", devices.Verified)
	h.truly("Garden/Lawn", 1, values{"onOff": 0})
}

func echo(h *house) {
	var echoed, cachedKey atomic.Bool
	defer h.conn.Subscribe("zigbee2mqtt/Double switch", func(m drivers.Message) {
		echoed.Store(echoed.Load() || strings.Contains(string(m.Payload), `"state_l1":"ON"`))
		cachedKey.Store(cachedKey.Load() || strings.Count(string(m.Payload), "action_rb") > 1)
	})()
	peer.Must(h.t, h.conn.Flush())
	h.with("Double switch", func(n *node) { n.stuck = true })
	h.write("double_switch_1 on=true", devices.Failed)
	h.truly("Double switch", 1, values{"onOff": 0})
	if !echoed.Load() || cachedKey.Load() {
		h.t.Errorf("the bridge said ON of the stuck switch: %t, want true; it cached a read's key: %t, want false", echoed.Load(), cachedKey.Load())
	}
	// The cache says that the lamp is on, and the lamp is gone.
	h.write("office_desk_lamp on=true", devices.Verified)
	h.with("Office/Desk lamp", func(n *node) { n.dead = true })
	h.write("office_desk_lamp on=true", devices.Unknown)
}

func group(h *house) {
	type answer struct{ Writes []devices.Receipt }
	send := func(on bool) (outcomes string) {
		body := struct {
			Area string        `json:"area"`
			Set  devices.State `json:"set"`
		}{"Hall", devices.State{devices.On: devices.Bool(on)}}
		a, err := client.Post[answer](context.Background(), h.gateway, "/v1/writes", body)
		peer.Must(h.t, err)
		for _, r := range a.Writes {
			outcomes += string(r.Outcome) + " "
		}
		return outcomes
	}
	// A loaded machine can keep the two writes too far apart, and then each goes by itself.
	for on, tries, broadcasts := true, 0, 0; broadcasts == 0 || on; on, tries = !on, tries+1 {
		if outcomes := send(on); outcomes != "verified verified " || tries > 20 {
			h.t.Fatalf("try %d: %s with %d broadcasts", tries, outcomes, broadcasts)
		}
		h.with("Hall/Left", func(*node) { broadcasts = h.broadcasts })
	}
	h.with("Hall/Right", func(n *node) { n.stuck = true })
	if outcomes := send(false); outcomes != "verified failed " {
		h.t.Errorf("with one member stuck: %s", outcomes)
	}
	h.truly("Hall/Left", 1, values{"onOff": 0})
	h.truly("Hall/Right", 1, values{"onOff": 1})
}

func sensors(h *house) {
	if watts := h.status("plug_power").State[devices.Measured]; watts != devices.Number(41.5) {
		h.t.Errorf("the meter reads %s W, want 41.5", watts)
	}
	for _, wet := range []int{0, 1} {
		_, err := fmt.Fprintf(h.unasked, `{"address":%q,"cluster":"ssIasZone","command":"statusChangeNotification",`+
			`"payload":{"zonestatus":%d,"extendedstatus":0,"zoneID":0,"delay":0}}`+"\n", address(h.index("Cellar/Leak")), wet)
		peer.Must(h.t, err)
		peer.Eventually(h.t, "the leak sensor", func() bool {
			status := h.status("cellar_leak")
			return status.State[devices.Measured] == devices.Bool(wet == 1) && status.Evidence == devices.Reported
		})
	}
}

func otherSettings(h *house) {
	h.write("prepared on=true", devices.Verified)
	h.truly("Prepared", 1, values{"onOff": 1})
	h.with("Prepared", func(n *node) { n.stuck = true })
	h.write("prepared on=false", devices.Failed)
	// Without echoes a raw read has no way out, and the cache spoils /get.
	h.write("hidden on=true", devices.Unknown)
	h.truly("Hidden", 1, values{"onOff": 1})
}
