//go:build slow

package bench

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"readback/devices"
	"readback/drivers"
	"readback/internal/client"
	"readback/internal/front/api"
	"readback/internal/transport/mqttconn"
	"readback/interop/peer"
	"readback/simulators"
	"readback/simulators/tasmotasim"
)

const nodeRed = "node-red@4.1.1"

// flow sends the command and the read, and answers the HTTP request with the status. It keeps no journal.
const flow = `[
 {"id": "tab", "type": "tab"},
 {"id": "broker", "type": "mqtt-broker", "broker": "%s", "port": "%s", "cleansession": true, "autoConnect": true, "protocolVersion": "4"},
 {"id": "in", "z": "tab", "type": "http in", "url": "/set", "method": "post", "wires": [["send"]]},
 {"id": "send", "z": "tab", "type": "function", "outputs": 1, "wires": [["out"]], "func":
  "flow.set('open', msg); return [[{topic: 'cmnd/red/Power1', payload: msg.payload.on ? '1' : '0'}, {topic: 'cmnd/red/Status', payload: '11'}]];"},
 {"id": "out", "z": "tab", "type": "mqtt out", "broker": "broker", "qos": "0", "topic": "", "wires": []},
 {"id": "status", "z": "tab", "type": "mqtt in", "broker": "broker", "topic": "stat/red/STATUS11", "qos": "0", "datatype": "json", "wires": [["check"]]},
 {"id": "check", "z": "tab", "type": "function", "outputs": 1, "wires": [["reply"]], "func":
  "const open = flow.get('open'); open.payload = {ok: (msg.payload.StatusSTS.POWER === 'ON') === open.payload.on}; return open;"},
 {"id": "reply", "z": "tab", "type": "http response", "wires": []}
]`

// startNodeRed returns the running flow, and how long it took until it listened.
func startNodeRed(b *testing.B, m *peer.Mosquitto) (*peer.Process, *client.Client, float64) {
	installed := peer.Cached(b, nodeRed, func(dir string) {
		peer.Run(b, dir, "npm", "install", "--prefix", dir, "--no-audit", "--no-fund", "--ignore-scripts", nodeRed)
	})
	dir, address := b.TempDir(), peer.FreeAddress(b)
	host, port, _ := net.SplitHostPort(m.Address)
	must(b, os.WriteFile(filepath.Join(dir, "flows.json"), fmt.Appendf(nil, flow, host, port), 0o600))
	// Without this Node would wait to fill a packet, and be slow for no fault of its own.
	settings := `const net = require('net'), connect = net.createConnection;
		net.createConnection = net.connect = (...args) => connect(...args).setNoDelay(true);
		module.exports = {uiHost: '127.0.0.1', flowFile: 'flows.json', telemetry: {enabled: false, updateNotification: false}}`
	must(b, os.WriteFile(filepath.Join(dir, "settings.js"), []byte(settings), 0o600))
	_, port, _ = net.SplitHostPort(address)
	began := time.Now()
	process := peer.Start(b, exec.Command("node", filepath.Join(installed, "node_modules/node-red/red.js"), "-u", dir, "-p", port))
	peer.AwaitPort(b, address)
	took := millisSince(began)
	time.Sleep(2 * time.Second)
	return process, &client.Client{URL: "http://" + address, HTTP: keepAlive}, took
}

// unmanaged is a light that the gateway does not know, for the baselines.
func unmanaged(b *testing.B, s *peer.Site, topic string) *simulators.Body {
	body := simulators.NewBody(s.Body("l0").Device, nil)
	b.Cleanup(tasmotasim.Start(tasmotasim.Settings{Topic: topic}, body, s.Wire).Stop)
	must(b, s.Wire.Flush())
	return body
}

// bare returns the MQTT exchange alone: command and read sent together, and the read sent after the acknowledgement.
func bare(b *testing.B, s *peer.Site) (together, inTurn func(bool)) {
	conn := mqttconn.Dial(s.Broker)
	b.Cleanup(conn.Close)
	replies := make(chan string, 8)
	for _, topic := range []string{"stat/bare/RESULT", "stat/bare/STATUS11"} {
		conn.Subscribe(topic, func(m drivers.Message) { replies <- m.Topic })
	}
	must(b, conn.AwaitFirstTry(time.Minute))
	must(b, conn.Flush())
	command := func(on bool) {
		must(b, conn.Publish(b.Context(), "cmnd/bare/Power1", fmt.Append(nil, devices.Bool(on).Number())))
	}
	read := func() {
		must(b, conn.Publish(b.Context(), "cmnd/bare/Status", []byte("11")))
		for <-replies != "stat/bare/STATUS11" {
		}
	}
	return func(on bool) { command(on); read() }, func(on bool) { command(on); <-replies; read() }
}

func BenchmarkOneWrite(b *testing.B) {
	m, s := running(b, 100)
	bodies := []*simulators.Body{s.Body("l0"), unmanaged(b, s, "bare"), unmanaged(b, s, "red")}
	together, inTurn := bare(b, s)
	_, red, _ := startNodeRed(b, m)
	viaFlow := func(on bool) {
		if answer, err := client.Post[api.OK](b.Context(), red, "/set", json.RawMessage(fmt.Sprintf(`{"on": %v}`, on))); !answer.OK {
			b.Fatal("the flow did not verify: ", err)
		}
	}
	light := func(on bool) { verified(b, s, "l0", "on", on) }
	t := medians(1000, light, inTurn, together, viaFlow, func(bool) { verified(b, s, "valve", "open", true) })
	report("instant device: gateway %.0f µs = %.2f x bare in turn (%.0f µs), %.2f x bare together (%.0f µs), %.2f x Node-RED (%.0f µs)",
		t[0], t[0]/t[1], t[1], t[0]/t[2], t[2], t[0]/t[3], t[3])
	report("synced, irreversible write: %.0f µs = %.2f x the light's", t[4], t[4]/t[0])
	for _, body := range bodies {
		body.SetDelay(20 * time.Millisecond)
	}
	t = medians(100, light, inTurn, together)
	report("20 ms device: gateway %.0f µs = %.3f x bare in turn, %.3f x bare together", t[0], t[0]/t[1], t[0]/t[2])
}

func BenchmarkEverythingOff(b *testing.B) {
	_, s := running(b, 200)
	for _, body := range s.House.Bodies() {
		body.SetDelay(50 * time.Millisecond)
	}
	t := medians(20, func(on bool) { verified(b, s, "l0", "on", !on) }, func(on bool) {
		body := json.RawMessage(fmt.Sprintf(`{"kind": "light", "set": {"on": %v}}`, on))
		if answer, err := client.Post[api.Receipts](b.Context(), s.Client, "/v1/writes", body); answer.Outcome != devices.Verified {
			b.Fatal(answer.Outcome, err)
		}
	})
	report("200 lights of 50 ms: %.0f ms = %.2f x one light", t[1]/1000, t[1]/t[0])
}

func BenchmarkDeadNeighbours(b *testing.B) {
	_, s := running(b, 100)
	light := func(on bool) { verified(b, s, "l0", "on", on) }
	neighbour := func(n int) string { return fmt.Sprint("l", 90+n) }
	setDead := func(dead bool) {
		for n := range 10 {
			s.Body(neighbour(n)).SetFault(simulators.Mute, dead)
		}
	}
	var ratios []float64
	for range 7 { // in turns, since the machine's own speed drifts
		healthy := medians(300, light)[0]
		setDead(true)
		stop := load(10, func(worker, round int) { set(b, s, neighbour(worker), "on", round%2 == 0) })
		ratios = append(ratios, medians(300, light)[0]/healthy)
		stop()
		setDead(false)
	}
	report("with 10%% of devices dead and being written to: %.2f x the healthy house's latency", quantile(ratios, 0.5))
}
