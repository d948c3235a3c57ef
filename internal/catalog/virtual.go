package catalog

import (
	"readback/devices"
	"readback/drivers/virtual"
	"readback/simulators"
)

type virtualWiring struct{ virtual.Config }

func (w *virtualWiring) Open(_ *Env, d devices.Device) (devices.Driver, error) {
	return virtual.New(w.Config, d), nil
}

// Simulate has nothing to do: a virtual device is its own truth.
func (*virtualWiring) Simulate(*SimEnv, *simulators.Body) (func(), error) { return nil, nil }
