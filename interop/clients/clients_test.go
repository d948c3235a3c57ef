//go:build interop

// Package clients has Home Assistant's own client libraries judge the simulated Tasmota and Shelly.
package clients

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"readback/devices"
	"readback/internal/lab/membroker"
	"readback/internal/lab/rig/rigtest"
	"readback/interop/peer"
	"readback/simulators"
	"readback/simulators/shellysim"
	"readback/simulators/tasmotasim"
)

// client is clients.py on a broker with one body.
type client struct {
	t    *testing.T
	bus  *membroker.Broker
	body *simulators.Body

	mu    sync.Mutex
	input io.Writer
	known map[string]map[string]json.RawMessage
}

func start(t *testing.T, kind devices.Kind, properties string, args ...string) *client {
	dir := peer.Cached(t, "hatasmota-0.9.2-aioshelly-13.35.0", func(dir string) {
		peer.Run(t, dir, "python3", "-m", "venv", ".")
		peer.Run(t, dir, filepath.Join(dir, "bin/pip"), "install", "-q", "hatasmota==0.9.2", "aioshelly==13.35.0")
	})
	device := devices.Device{Kind: kind, Properties: kind.Specs()[:1:1]}
	for name := range strings.FieldsSeq(properties) {
		peer.Must(t, device.Add(devices.Property(name)))
	}
	c := &client{t: t, bus: membroker.New(), body: simulators.NewBody(device, nil)}
	c.body.SetTravel(200 * time.Millisecond)
	cmd := exec.Command(filepath.Join(dir, "bin/python"), append([]string{"clients.py"}, args...)...)
	input, err := cmd.StdinPipe()
	peer.Must(t, err)
	output, err := cmd.StdoutPipe()
	peer.Must(t, err)
	c.input, cmd.Stderr = input, os.Stderr
	peer.Must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		c.body.Close()
		c.bus.Close()
	})
	c.bus.Listen("#", func(topic string, payload []byte) {
		line, _ := json.Marshal(map[string]string{"topic": topic, "payload": string(payload)})
		c.tell(string(line))
	})
	go c.follow(output)
	return c
}

func (c *client) tell(line string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	_, _ = fmt.Fprintln(c.input, line) // a client that has died fails the next wait
}

func (c *client) follow(output io.Reader) {
	for lines := bufio.NewScanner(output); lines.Scan(); {
		var line struct {
			Topic, Payload string
			Knows          map[string]map[string]json.RawMessage
		}
		if json.Unmarshal(lines.Bytes(), &line) == nil && line.Topic != "" {
			_ = c.bus.Send(line.Topic, []byte(line.Payload), false)
			continue
		}
		c.mu.Lock()
		c.known = line.Knows
		c.mu.Unlock()
	}
}

// knows waits until the client has a value, given as "entity/field=JSON".
func (c *client) knows(claim string) {
	c.t.Helper()
	place, want, _ := strings.Cut(claim, "=")
	entity, field, _ := strings.Cut(place, "/")
	peer.Eventually(c.t, "the client to know "+claim, func() bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		return string(c.known[entity][field]) == want
	})
}

// script is one call of the client's and one change by hand, with what must follow from each.
type script struct {
	kind       devices.Kind
	properties string
	// atFirst, afterCall and afterHand are for knows, and truly is the body's state after the call.
	atFirst, call, args, truly, afterCall, hand, afterHand string
}

func (c *client) play(s script) {
	c.knows(s.atFirst)
	if s.call != "" {
		c.tell(fmt.Sprintf(`{"call":%q,"args":[%s]}`, s.call, s.args))
		peer.Eventually(c.t, "the body to be "+s.truly, func() bool { return c.body.Device.Matches(rigtest.State(s.truly), c.body.Truth()) })
		c.knows(s.afterCall)
	}
	c.body.Press(rigtest.State(s.hand))
	c.knows(s.afterHand)
}

func TestHatasmotaUnderstandsTheSimulatedTasmota(t *testing.T) {
	light := func(entity, properties, attributes, truly, afterCall string) script {
		off := entity + "/state=false"
		return script{devices.Light, properties, off, entity + ".set_state", "true, " + attributes, "on=true " + truly, entity + "/" + afterCall, "on=false", off}
	}
	for name, c := range map[string]struct {
		settings tasmotasim.Settings
		script
	}{
		"relay": {
			tasmotasim.Settings{Relay: 2, FullTopic: "home/%topic%/%prefix%/", StateText: []string{"AUS", "AN"}},
			script{devices.Switch, "", "switch1/state=false", "switch1.set_state", "true", "on=true", "switch1/state=true", "on=false", "switch1/state=false"},
		},
		"colour": {
			tasmotasim.Settings{}, light("light0", "brightness color color_temp", `{"brightness":40,"color_hs":[240,100]}`, "brightness=40 color=#0000ff", "color_hs=[240.0, 100.0]"),
		},
		"channel":     {tasmotasim.Settings{Relay: 2, Light: "channel"}, light("light1", "brightness", `{"brightness":30}`, "brightness=30", "brightness=30")},
		"split rgb":   {tasmotasim.Settings{Light: "rgb"}, light("light0", "brightness color", `{"brightness":20,"color":[255,0,0]}`, "brightness=20 color=#ff0000", "brightness=20")},
		"split white": {tasmotasim.Settings{Relay: 2, Light: "white"}, light("light1", "brightness color_temp", `{"brightness":9,"color_temp":250}`, "color_temp=4000", "color_temp=250")},
		"ifan":        {tasmotasim.Settings{IFan: true}, script{devices.Fan, "speed", "fan/state=0", "fan.set_speed", "2", "on=true speed=67", "fan/state=2", "on=false", "fan/state=0"}},
		"shutter": {
			tasmotasim.Settings{Invert: true},
			script{devices.Cover, "", "cover0/position=0", "cover0.set_position", "30", "position=30", "cover0/position=30", "position=80", "cover0/position=80"},
		},
		"meter": {
			tasmotasim.Settings{Sensor: "ENERGY.Power.1", Total: "ENERGY.Total.1"},
			script{kind: devices.Sensor, properties: "total", atFirst: "ENERGY Power 1/state=0", hand: "value=840", afterHand: "ENERGY Power 1/state=840"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			client := start(t, c.kind, c.properties, "tasmota")
			c.settings.Topic, c.settings.MAC, c.settings.Name = "a", "0A1B2C3D4E5F", "Test"
			defer tasmotasim.Start(c.settings, client.body, client.bus).Stop()
			client.play(c.script)
		})
	}
}

func TestAioshellyUnderstandsTheSimulatedShelly(t *testing.T) {
	const id = "shellyplus1pm-0a1b2c3d4e5f"
	for component, s := range map[string]script{
		"switch": {devices.Switch, "", "switch:0/output=false", "switch_set", "0, true", "on=true", "switch:0/output=true", "on=false", "switch:0/output=false"},
		"cb":     {devices.Switch, "", "cb:0/output=false", "cb_set", "0, true", "on=true", "cb:0/output=true", "on=false", "cb:0/output=false"},
		"cover":  {devices.Cover, "", `cover:0/state="closed"`, "cover_set_position", "0, 30", "position=30", "cover:0/current_pos=30", "position=100", `cover:0/state="open"`},
		"pm1":    {kind: devices.Sensor, atFirst: "pm1:0/apower=0", hand: "value=840", afterHand: "pm1:0/apower=840"},
	} {
		t.Run(component, func(t *testing.T) {
			t.Parallel()
			client := start(t, s.kind, s.properties, "shelly", id)
			defer shellysim.Start(shellysim.Settings{Prefix: id, ID: id, Component: component, Sensor: "apower"}, client.body, client.bus).Stop()
			client.knows("device/supported=true")
			client.play(s)
		})
	}
}
