//go:build interop

package zigbee_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"readback/devices"
	"readback/drivers/zigbee2mqtt"
	"readback/internal/config"
	"readback/internal/hub"
	"readback/internal/setup/discover"
	"readback/internal/transport/broker"
	"readback/internal/transport/mqttconn"
	"readback/interop/peer"
)

// atOnce is how many models are tried at a time. Most of them only wait for a timeout.
const atOnce = 84

// batch is one bridge with a stand-in for each of its models.
type batch struct {
	t        *testing.T
	conn     *mqttconn.Conn
	standIns string
	subjects []*subject
	hub      *hub.Hub
}

// subject is one model definition. One actuator, one sensor and one button of it stand for the rest.
type subject struct {
	Name             string
	Matched, Battery bool
	Settable         []string
	On               map[string]devices.Value

	index                    int
	actuator, sensor, button *entry
	result
}

// entry is what the census keeps of a discovered entry. Its limits are the census's own.
type entry struct {
	ID         string             `json:"id"`
	Kind       devices.Kind       `json:"kind"`
	Class      string             `json:"class,omitempty"`
	Unit       string             `json:"unit,omitempty"`
	Step       float64            `json:"step,omitempty"`
	Properties []devices.Property `json:"properties,omitempty"`
	Driver     json.RawMessage    `json:"driver"`
	Safety     json.RawMessage    `json:"safety,omitempty"`
	Verify     json.RawMessage    `json:"verify,omitempty"`
	wiring     zigbee2mqtt.Config
}

func startBatch(t *testing.T, step int, named []string, first, size int) *batch {
	script := peer.Node(t, "zigbee2mqtt@"+version)
	server, err := broker.Start(broker.Options{Listen: "127.0.0.1:0", Prefix: "unused"})
	peer.Must(t, err)
	t.Cleanup(func() { _ = server.Close() })
	b := &batch{t: t, conn: mqttconn.Dial(mqttconn.Options{URL: server.URL(), Name: "census"}), standIns: peer.FreeAddress(t)}
	t.Cleanup(b.conn.Close)
	_, port, _ := net.SplitHostPort(b.standIns)
	cmd := script("census.cjs", strings.Replace(server.URL(), "tcp", "mqtt", 1), port,
		strconv.Itoa(step), strings.Join(named, ","), strconv.Itoa(first), strconv.Itoa(size))
	cmd.Env = append(cmd.Env, "ZIGBEE2MQTT_DATA="+t.TempDir())
	peer.Start(t, cmd)
	peer.AwaitPort(t, b.standIns)
	b.subjects = call[[]*subject](b, "/models")
	for i, s := range b.subjects {
		s.index = i
	}
	b.discover()
	return b
}

func call[T any](b *batch, format string, args ...any) (value T) {
	response, err := http.Get("http://" + b.standIns + fmt.Sprintf(format, args...))
	if err == nil {
		defer func() { _ = response.Body.Close() }()
		err = json.NewDecoder(response.Body).Decode(&value)
	}
	if err != nil {
		b.t.Errorf("the stand-ins, asked %s: %v", fmt.Sprintf(format, args...), err)
	}
	return value
}

func (b *batch) discover() {
	var found discover.Result
	peer.Eventually(b.t, "the device list", func() bool {
		var err error
		found, err = discover.Scan(b.t.Context(), b.conn, discover.Options{Wait: time.Second})
		peer.Must(b.t, err)
		return len(found.Devices) > 0 || len(b.subjects) == 0
	})
	for _, d := range found.Devices {
		e := &entry{Kind: d.Kind, Class: d.Class, Unit: d.Unit, Step: d.Step, Properties: d.Properties, Driver: d.Driver}
		peer.Must(b.t, json.Unmarshal(d.Driver, &e.wiring))
		if e.wiring.Topic == "" {
			continue // discovery has left it to another driver
		}
		index, err := strconv.Atoi(strings.TrimPrefix(e.wiring.Topic, "m"))
		peer.Must(b.t, err)
		switch s := b.subjects[index]; {
		case !s.Matched:
		case e.Kind == devices.Button:
			e.ID = e.wiring.Topic + "_button"
			s.button = cmp.Or(s.button, e)
		case e.Kind != devices.Sensor && (s.actuator == nil || (e.Kind == devices.Thermostat && s.actuator.Kind != e.Kind)):
			s.actuator, e.ID = e, e.wiring.Topic
		case e.Kind == devices.Sensor && (s.sensor == nil || (e.isMeter() && !s.sensor.isMeter())):
			s.sensor, e.ID = e, e.wiring.Topic+"_sensor"
		}
	}
}

func (e *entry) isMeter() bool { return e != nil && (e.Class == "power" || e.Class == "flow") }

func (e *entry) isRelay() bool {
	return e != nil && e.Kind.Power() != "" && e.Kind != devices.Light && e.Kind != devices.Fan
}

// key is a key of the bridge's message for this entry.
func (e *entry) key(name string) string { return strings.TrimSuffix(name+"_"+e.wiring.Endpoint, "_") }

// configure gives an actuator short waits, and a relay a time limit, so that each of its starts is timed.
func (e *entry) configure(witness *entry) {
	verify := `{"late": "1s"`
	if e.Kind != devices.Light {
		verify += `, "timeout": "4s"`
	}
	if witness != nil {
		verify += fmt.Sprintf(`, "witness": {"device": %q, "above": 0.001}`, witness.ID)
	}
	e.Verify = json.RawMessage(verify + "}")
	if e.isRelay() {
		e.Safety = json.RawMessage(`{"max_on": "90s", "rate": "20/1m"}`)
	} else if e.Kind == devices.Lock {
		e.Safety = json.RawMessage(`{"rate": "20/1m"}`)
	}
}

// try runs a gateway on some subjects' entries, and a trial on each subject.
func (b *batch) try(subjects []*subject, witnessed bool, trial func(*subject)) {
	if len(subjects) == 0 {
		return
	}
	entries := []*entry{}
	for _, s := range subjects {
		if s.sensor != nil {
			entries = append(entries, s.sensor)
		}
		if s.actuator != nil {
			s.actuator.configure(map[bool]*entry{true: s.sensor}[witnessed])
			entries = append(entries, s.actuator)
		}
	}
	b.startGateway(entries)
	each(subjects, trial)
	peer.Must(b.t, b.hub.Kill())
}

func (b *batch) startGateway(entries []*entry) {
	list, err := json.Marshal(entries)
	peer.Must(b.t, err)
	dir := b.t.TempDir()
	peer.Must(b.t, os.Chmod(dir, 0o700))
	cfg, err := config.Parse(filepath.Join(dir, "gateway.yaml"), fmt.Appendf(nil, "data_dir: %q\ndevices: %s", dir, list), config.Options{})
	peer.Must(b.t, err)
	b.hub, err = hub.Start(hub.Options{Config: cfg, Bus: b.conn})
	peer.Must(b.t, err)
	peer.Must(b.t, b.conn.Flush())
	time.Sleep(2 * time.Second) // for the device list and the first round of reads
}

func each(subjects []*subject, trial func(*subject)) {
	slots := make(chan struct{}, atOnce)
	var all sync.WaitGroup
	for _, s := range subjects {
		slots <- struct{}{}
		all.Go(func() {
			defer func() { <-slots }()
			trial(s)
		})
	}
	all.Wait()
}

func (b *batch) setDirectly(e *entry, payload string) {
	topic := strings.TrimSuffix("zigbee2mqtt/"+e.wiring.Topic+"/"+e.wiring.Endpoint, "/") + "/set"
	if err := b.conn.Publish(context.Background(), topic, []byte(payload)); err != nil {
		b.t.Error(err)
	}
}
