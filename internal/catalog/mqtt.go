package catalog

import (
	"readback/devices"
	"readback/drivers/mqtt"
	"readback/simulators"
	"readback/simulators/mqttsim"
)

type mqttWiring struct{ mqtt.Config }

func (w *mqttWiring) Open(env *Env, d devices.Device) (devices.Driver, error) {
	return mqtt.New(w.Config, d, env.Bus), nil
}

func (w *mqttWiring) Simulate(env *SimEnv, body *simulators.Body) (func(), error) {
	c := w.WithDefaults(body.Device)
	points := map[devices.Property]mqttsim.Point{}
	for name, mapping := range c.Properties {
		points[name] = mqttsim.Point(mapping)
	}
	return mqttsim.Start(mqttsim.Settings{
		Properties: points, Echo: c.Echo,
		Read: (*mqttsim.Button)(c.Read), Halt: (*mqttsim.Button)(c.Stop), Pulse: (*mqttsim.Button)(c.Pulse),
		Availability: (*mqttsim.Point)(c.Availability), Motion: (*mqttsim.Point)(c.Motion), Timer: (*mqttsim.Point)(c.Timer),
	}, body, env.Wire).Stop, nil
}
