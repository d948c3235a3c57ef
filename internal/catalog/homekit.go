package catalog

import (
	"context"
	"net"
	"path/filepath"
	"sync"

	"readback/devices"
	"readback/drivers/homekit"
	"readback/simulators"
	"readback/simulators/homekitsim"
)

type homeKitWiring struct{ homekit.Config }

type homeKitEnv struct {
	once       sync.Once
	controller *homekit.Controller
}

// Accessories is what front ends may do with HomeKit accessories. None of it moves one.
type Accessories interface {
	Discover(ctx context.Context) ([]FoundAccessory, error)
	Pair(ctx context.Context, idOrAddress, code string) ([]OfferedDevice, error)
	Unpair(ctx context.Context, id string, forget bool) error
}

// The results of Accessories.
type (
	FoundAccessory = homekit.Found
	OfferedDevice  = homekit.Offer
)

// HomeKit holds the gateway's pairings.
func (env *Env) HomeKit() Accessories { return env.homeKitController() }

func (env *Env) homeKitController() *homekit.Controller {
	env.homeKit.once.Do(func() {
		if env.Sim == nil {
			env.homeKit.controller = homekit.NewController(filepath.Join(env.DataDir, "homekit", "accessories"))
			return
		}
		env.homeKit.controller = homekit.NewSimulatedController(func(id string) (net.Conn, homekit.Keys, error) {
			conn, keys, err := env.Sim.homeKit.Dial(id)
			return conn, homekit.Keys(keys), err
		})
	})
	return env.homeKit.controller
}

// IsOnAccessory reports whether an encoded section belongs to the HomeKit accessory with this id.
func IsOnAccessory(encoded, id string) bool {
	wiring, _ := Decode(encoded) // what cannot be decoded is on none
	w, isHomeKit := wiring.(*homeKitWiring)
	return isHomeKit && w.IsOn(id)
}

func (w *homeKitWiring) Open(env *Env, d devices.Device) (devices.Driver, error) {
	return homekit.New(w.Config, d, env.homeKitController()), nil
}

func (w *homeKitWiring) Simulate(env *SimEnv, body *simulators.Body) (func(), error) {
	return env.homeKit.Add(homekitsim.Settings{Accessory: w.Accessory, AID: w.AID, Service: w.Service, Step: w.Step}, body), nil
}
