// Package catalog lists the drivers. For each it ties together its config, its driver and its simulator.
// A new driver is one file here, one line in types and one method in actuator.go.
package catalog

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"readback/devices"
	"readback/drivers"
	"readback/drivers/tasmota"
	"readback/drivers/zigbee2mqtt"
	"readback/simulators"
	"readback/simulators/esphomesim"
	"readback/simulators/gpiosim"
	"readback/simulators/homekitsim"
	"readback/simulators/mattersim"
	"readback/simulators/shellysim"
	"readback/simulators/zigbeesim"
)

// Wiring is the decoded driver section of one device.
type Wiring interface {
	// Describe checks the section, and completes the device's properties, actions and traits.
	Describe(d *devices.Device) error
	// Open makes the driver, without I/O.
	Open(env *Env, d devices.Device) (devices.Driver, error)
	// Simulate puts the protocol's simulator on a body. A nil stop means that there is nothing to simulate.
	Simulate(env *SimEnv, body *simulators.Body) (stop func(), err error)
	actuator(d devices.Device) Actuator
}

var types = map[string]func() Wiring{
	"esphome":     func() Wiring { return &espHomeWiring{} },
	"gpio":        func() Wiring { return &gpioWiring{} },
	"homekit":     func() Wiring { return &homeKitWiring{} },
	"matter":      func() Wiring { return &matterWiring{} },
	"mqtt":        func() Wiring { return &mqttWiring{} },
	"shelly":      func() Wiring { return &shellyWiring{} },
	"tasmota":     func() Wiring { return &tasmotaWiring{} },
	"zigbee2mqtt": func() Wiring { return &zigbeeWiring{} },
	"virtual":     func() Wiring { return &virtualWiring{} },
}

// Env is what the drivers of one gateway share.
type Env struct {
	Bus     drivers.Bus
	DataDir string
	// Sim is set when the house is simulated. No driver may then reach real hardware.
	Sim *SimEnv
	// PutsBack is set for the gateway and its stop hook, which restore the settings that an earlier life changed.
	PutsBack bool

	tasmota perTopic[tasmota.Loan]
	homeKit homeKitEnv
	espHome espHomeEnv
	matter  matterEnv
	ring    keyRing
	zigbee  perTopic[zigbee2mqtt.Bridge]
}

// SimEnv is what the simulators of one house share. It outlives restarts of the gateway.
type SimEnv struct {
	Wire simulators.Wire
	// ESPHome and Matter are the networks of those drivers.
	ESPHome esphomesim.Network
	Matter  mattersim.Server

	gpio    gpiosim.Board
	homeKit homekitsim.Network
	zigbee  perTopic[zigbeesim.Bridge]
	shelly  perTopic[shellysim.Board]
}

// Types lists the drivers' names.
func Types() []string { return slices.Sorted(maps.Keys(types)) }

// New returns an empty section for a driver, to decode into.
func New(driverType string) (Wiring, bool) {
	build, ok := types[driverType]
	if !ok {
		return nil, false
	}
	return build(), true
}

// Encode gives a section the form in which the journal keeps it with an owed shut-off.
// Released forms must stay readable, and must hold no secret.
func Encode(driverType string, wiring Wiring) (string, error) {
	data, err := json.Marshal(storedForm(wiring))
	return driverType + " " + string(data), err
}

// Decode is the reverse of Encode.
func Decode(encoded string) (Wiring, error) {
	driverType, data, _ := strings.Cut(encoded, " ")
	wiring, ok := New(driverType)
	if !ok {
		return nil, fmt.Errorf("there is no driver %q", driverType)
	}
	return wiring, json.Unmarshal([]byte(data), storedForm(wiring))
}

// storedForm is the wiring itself, unless it has more to store than its section of the config.
func storedForm(wiring Wiring) any {
	if w, hasMore := wiring.(interface{ stored() any }); hasMore {
		return w.stored()
	}
	return wiring
}

// Open makes the driver for an encoded section.
func (env *Env) Open(d devices.Device, encoded string) (devices.Driver, error) {
	wiring, err := Decode(encoded)
	if err != nil {
		return nil, err
	}
	return wiring.Open(env, d)
}

// perTopic keeps one value for each topic.
type perTopic[T any] struct {
	mu     sync.Mutex
	values map[string]*T
}

func (p *perTopic[T]) get(topic string, build func() *T) *T {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.values == nil {
		p.values = map[string]*T{}
	}
	if p.values[topic] == nil {
		p.values[topic] = build()
	}
	return p.values[topic]
}
