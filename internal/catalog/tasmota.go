package catalog

import (
	"readback/devices"
	"readback/drivers/tasmota"
	"readback/simulators"
	"readback/simulators/tasmotasim"
)

type tasmotaWiring struct{ tasmota.Config }

func (w *tasmotaWiring) Open(env *Env, d devices.Device) (devices.Driver, error) {
	return tasmota.New(w.Config, d, env.Bus), nil
}

func (w *tasmotaWiring) Simulate(env *SimEnv, body *simulators.Body) (func(), error) {
	return tasmotasim.Start(tasmotasim.Settings{
		Topic: w.Topic, FullTopic: w.FullTopic, Prefixes: w.Prefixes, StateText: w.StateText,
		Relay: w.Relay, Shutter: w.Shutter, Invert: w.Invert, Sensor: w.SensorPath(), Total: w.TotalPath(),
		ClosedSwitch: w.ClosedSwitch, OpenSwitch: w.OpenSwitch, Counter: w.Counter,
	}, body, env.Wire).Stop, nil
}
