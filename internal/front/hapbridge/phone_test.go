package hapbridge

import (
	"context"
	"errors"
	"net"
	"slices"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/brutella/hap/characteristic"

	"readback/devices"
	"readback/internal/lab/rig/rigtest"
	"readback/internal/transport/hapconn"
)

const testPIN = "314-15-926"

const house = `
homekit: {pin: 314-15-926, also: [valve, garage, lock, feeder, pump, main, gate]}
devices:
  - {id: lamp, kind: light, properties: [brightness, color_temp, color], driver: {type: tasmota, topic: lamp}}
  - {id: plug, kind: switch, driver: {type: tasmota, topic: plug}}
  - {id: fan, kind: fan, properties: [speed], driver: {type: tasmota, topic: fan}}
  - {id: valve, preset: irrigation_zone, safety: {max_on: 20m, rate: 2/1h}, driver: {type: tasmota, topic: valve}}
  - {id: main, preset: main_shutoff, driver: {type: tasmota, topic: main}}
  - {id: hidden, preset: irrigation_zone, driver: {type: tasmota, topic: hidden}}
  - {id: pump, preset: pump, driver: {type: tasmota, topic: pump}}
  - {id: blind, kind: cover, driver: {type: tasmota, topic: blind}}
  - {id: garage, preset: garage_door, driver: {type: tasmota, topic: garage, closed_switch: 1, open_switch: 2}}
  - {id: gate, kind: cover, class: gate, safety: {approve: always}, driver: {type: tasmota, topic: gate}}
  - {id: lock, kind: lock, driver: {type: tasmota, topic: lock}}
  - {id: feeder, preset: feeder, driver: {type: tasmota, topic: feeder, counter: 1}}
  - {id: leak, kind: sensor, class: leak, driver: {type: tasmota, topic: leak, sensor: Switch1}}
  - {id: outside, kind: sensor, class: temperature, driver: {type: virtual, state: {value: -7.5}}}
  - {id: power, kind: sensor, class: power, driver: {type: tasmota, topic: power}}
`

const (
	on, brightness, fault = characteristic.TypeOn, characteristic.TypeBrightness, characteristic.TypeStatusFault
	active, inUse         = characteristic.TypeActive, characteristic.TypeInUse
	duration, remaining   = characteristic.TypeSetDuration, characteristic.TypeRemainingDuration
	doorTarget, doorState = characteristic.TypeTargetDoorState, characteristic.TypeCurrentDoorState
	lockTarget, lockState = characteristic.TypeLockTargetState, characteristic.TypeLockCurrentState
)

// pipes is a listener without a socket.
type pipes struct {
	conns chan net.Conn
	done  chan struct{}
}

func (p pipes) Addr() net.Addr { return &net.TCPAddr{} }
func (p pipes) Close() error   { close(p.done); return nil }

func (p pipes) Accept() (net.Conn, error) {
	select {
	case conn := <-p.conns:
		return conn, nil
	case <-p.done:
		return nil, net.ErrClosed
	}
}

func newPipes() pipes { return pipes{make(chan net.Conn), make(chan struct{})} }

// home is a simulated house with its bridge.
type home struct {
	*rigtest.House
	bridge *Bridge
	pipes  pipes
	owner  hapconn.Identity
	peer   hapconn.Peer
}

func runUnpaired(t *testing.T, yaml string, test func(*testing.T, *home)) {
	t.Helper()
	rigtest.Run(t, yaml, func(t *testing.T, house *rigtest.House) {
		h := &home{House: house, owner: hapconn.NewIdentity("owner")}
		h.start()
		defer func() { h.bridge.Stop() }()
		test(t, h)
	})
}

// run skips the arithmetic of pair-setup, which has tests of its own.
func run(t *testing.T, yaml string, test func(*testing.T, *home, *phone)) {
	t.Helper()
	runUnpaired(t, yaml, func(t *testing.T, h *home) {
		identity := h.bridge.store.get().Identity
		h.Must(h.bridge.addFirstPairing(h.owner.Peer(), identity))
		h.peer = identity.Peer()
		test(t, h, h.phone())
	})
}

func (h *home) start() {
	var err error
	h.pipes = newPipes()
	h.bridge, err = Start(h.Hub, h.pipes)
	h.Must(err)
}

func (h *home) restart(yaml string) {
	h.bridge.Stop()
	h.Options.Config = h.Config(yaml)
	h.Crash()
	h.start()
}

func (h *home) dial() net.Conn {
	near, far := net.Pipe()
	h.pipes.conns <- far
	return near
}

func (h *home) pair(pin hapconn.PIN) (err error) {
	conn := hapconn.NewConn(h.dial())
	defer func() { _ = conn.Close() }()
	peer, err := conn.Pair(context.Background(), h.owner, pin)
	if err == nil {
		h.peer = peer
	}
	return err
}

func (h *home) connect(as hapconn.Identity, notify func([]hapconn.Value)) (*hapconn.Client, error) {
	return hapconn.Connect(context.Background(), h.dial(), as, h.peer, notify)
}

// phone is a controller that subscribes to everything.
type phone struct {
	*hapconn.Client
	t           *testing.T
	accessories map[string]hapconn.Accessory
	mu          sync.Mutex
	events      map[hapconn.ID][]float64
}

func (h *home) phone() *phone {
	h.T.Helper()
	p := &phone{t: h.T, accessories: map[string]hapconn.Accessory{}, events: map[hapconn.ID][]float64{}}
	var err error
	p.Client, err = h.connect(h.owner, func(values []hapconn.Value) {
		p.mu.Lock()
		defer p.mu.Unlock()
		for _, v := range values {
			p.events[v.ID] = append(p.events[v.ID], v.Value.Number())
		}
	})
	h.Must(err)
	accessories, err := p.Accessories(context.Background())
	h.Must(err)
	var all hapconn.Values
	for _, a := range accessories[1:] {
		serial, _ := a.Services[0].Find(characteristic.TypeSerialNumber)
		p.accessories[serial.Value.String()] = a
		for _, c := range a.Services[1].Characteristics {
			if slices.Contains(c.Permissions, "ev") {
				all.Values = append(all.Values, hapconn.Value{ID: hapconn.ID{Accessory: a.ID, Instance: c.ID}, Events: devices.Bool(true)})
			}
		}
	}
	h.Must(p.Write(context.Background(), all))
	return p
}

func (p *phone) id(device, typ string) hapconn.ID {
	p.t.Helper()
	a := p.accessories[device]
	if len(a.Services) < 2 || !a.Services[1].Has(typ) {
		p.t.Fatalf("%s has no characteristic %s", device, typ)
	}
	c, _ := a.Services[1].Find(typ)
	return hapconn.ID{Accessory: a.ID, Instance: c.ID}
}

func (p *phone) value(device, typ string, n float64) hapconn.Value {
	p.t.Helper()
	return hapconn.Value{ID: p.id(device, typ), Value: devices.Number(n)}
}

func (p *phone) tap(device, typ string, n float64, want hapconn.Status) {
	p.t.Helper()
	p.scene(want, p.value(device, typ, n))
}

func (p *phone) scene(want hapconn.Status, values ...hapconn.Value) {
	p.t.Helper()
	err := p.Write(context.Background(), hapconn.Values{Values: values})
	if (want == hapconn.OK && err != nil) || (want != hapconn.OK && !errors.Is(err, want)) {
		p.t.Fatalf("writing %v: got %v, want status %d", values, err, int(want))
	}
}

func (p *phone) read(device, typ string) hapconn.Value {
	p.t.Helper()
	synctest.Wait()
	values, err := p.Read(context.Background(), p.id(device, typ))
	if err != nil {
		p.t.Fatal(err)
	}
	return values[0]
}

func (p *phone) shows(device, typ string, want float64) {
	p.t.Helper()
	if got := p.read(device, typ); got.Failure() != hapconn.OK || got.Value.Number() != want {
		p.t.Fatalf("%s %s reads %s with status %d, want %g", device, typ, got.Value, int(got.Failure()), want)
	}
}

// heard checks the events since it was last called, without repeats.
func (p *phone) heard(device, typ string, want ...float64) {
	p.t.Helper()
	synctest.Wait()
	id := p.id(device, typ)
	p.mu.Lock()
	defer p.mu.Unlock()
	if got := slices.Compact(p.events[id]); !slices.Equal(got, want) {
		p.t.Fatalf("the events of %s %s are %v, want %v", device, typ, got, want)
	}
	delete(p.events, id)
}
