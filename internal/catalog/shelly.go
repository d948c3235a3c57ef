package catalog

import (
	"cmp"

	"readback/devices"
	"readback/drivers/shelly"
	"readback/simulators"
	"readback/simulators/shellysim"
)

type shellyWiring struct{ shelly.Config }

func (w *shellyWiring) Open(env *Env, d devices.Device) (devices.Driver, error) {
	return shelly.New(w.Config, d, env.Bus), nil
}

func (w *shellyWiring) Simulate(env *SimEnv, body *simulators.Body) (func(), error) {
	c := w.WithDefaults(body.Device)
	return shellysim.Start(shellysim.Settings{
		Prefix: c.Topic, ID: cmp.Or(c.DeviceID, "shellyplus1-5151ab"), Gen1: c.Gen == 1, Component: c.Component, Channel: c.Channel,
		Invert: c.Invert, Sensor: c.Sensor, Total: c.Total, Sleepy: c.Sleepy,
		ClosedInput: c.ClosedInput, OpenInput: c.OpenInput, CounterInput: c.CounterInput,
		Board: env.shelly.get(c.Topic, func() *shellysim.Board { return &shellysim.Board{} }),
	}, body, env.Wire).Stop, nil
}
