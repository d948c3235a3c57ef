package catalog

import (
	"context"
	"fmt"
	"sync"

	"readback/devices"
	"readback/drivers/matter"
	"readback/internal/transport/redial"
	"readback/simulators"
	"readback/simulators/mattersim"
)

type matterWiring struct {
	matter.Config
	// url comes from the config's matter section. It is stored with the rest, for an owed shut-off and the stop hook.
	url string
}

type matterEnv struct {
	once    sync.Once
	servers *matter.Servers
}

// SetMatterServer gives a section its server, and reports whether it is one that needs a server.
func SetMatterServer(wiring Wiring, url string) bool {
	w, isMatter := wiring.(*matterWiring)
	if isMatter {
		w.url = url
	}
	return isMatter
}

// Matter returns an encoded section's settings, if it is one of the matter driver.
func Matter(encoded string) (*matter.Config, bool) {
	wiring, err := Decode(encoded)
	if w, ok := wiring.(*matterWiring); ok && err == nil {
		return &w.Config, true
	}
	return nil, false
}

// stored is what Encode and Decode see.
func (w *matterWiring) stored() any {
	return &struct {
		*matter.Config
		URL *string `json:"url"`
	}{&w.Config, &w.url}
}

func (w *matterWiring) Open(env *Env, d devices.Device) (devices.Driver, error) {
	env.matter.once.Do(func() {
		env.matter.servers = &matter.Servers{Dial: redial.TCP}
		if env.Sim != nil {
			env.matter.servers.Dial = env.Sim.Matter.Dial
		}
	})
	if env.Sim != nil {
		return matter.New(w.Config, d, "ws://simulated/ws", env.matter.servers), nil
	}
	return matter.New(w.Config, d, w.url, env.matter.servers), nil
}

func (w *matterWiring) Simulate(env *SimEnv, body *simulators.Body) (func(), error) {
	return env.Matter.Add(mattersim.Settings{Node: w.Node, Endpoint: w.Endpoint, Name: body.Device.Name, Optimistic: w.Echo}, body), nil
}

// actuator leaves out the server's address, which may change while its nodes stay.
func (w *matterWiring) actuator(d devices.Device) Actuator {
	name := fmt.Sprintf("matter %d/%d", w.Node, max(w.Endpoint, 1))
	if d.Kind == devices.Thermostat { // an air conditioner has its fan and its switch on the same endpoint
		name += " thermostat"
	}
	return Actuator{Name: name}
}

func (w *matterWiring) learn(ctx context.Context, env *Env, d devices.Device) (Learnt, bool) {
	learnt, _ := tryOut(ctx, env, w, d)
	learnt.Evidence, learnt.EvidenceFix = "its answer to a Matter read", "remove echo, if the device tells its own state; behind a bridge, see docs/matter.md"
	if w.TrustBridge {
		learnt.Evidence = "its bridge's answer, which trust_bridge vouches for"
	}
	if learnt.Traits.Timer {
		learnt.Timer = "openDuration"
	}
	return learnt, true
}
