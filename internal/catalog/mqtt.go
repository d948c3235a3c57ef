package catalog

import (
	"context"
	"maps"
	"slices"

	"readback/devices"
	"readback/drivers"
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
	var bridges []mqttsim.Point
	for _, will := range c.DependsOn {
		bridges = append(bridges, mqttsim.Point(will))
	}
	var whites []float64
	if c.Gamma != 0 { // only a lamp with two white channels has a use for it
		whites = c.Kelvin
	}
	return mqttsim.Start(mqttsim.Settings{
		Presses: mqttsim.Point(c.Mapping), Properties: points, Echo: c.Echo, Bridges: bridges, Whites: whites, ZWave: (*mqttsim.ZWave)(c.ZWave),
		Read: (*mqttsim.Button)(c.Read), Halt: (*mqttsim.Button)(c.Stop), Pulse: (*mqttsim.Button)(c.Pulse),
		Availability: (*mqttsim.Point)(c.Availability), Motion: (*mqttsim.Point)(c.Motion), Timer: (*mqttsim.Point)(c.Timer),
	}, body, env.Wire).Stop, nil
}

func (w *mqttWiring) commandFilters(d devices.Device) []string {
	c := w.WithDefaults(d)
	topics := map[string]bool{}
	for _, mapping := range c.Properties {
		topics[mapping.CommandTopic] = true
	}
	for _, message := range []*mqtt.Message{c.Stop, c.Pulse} {
		if message != nil {
			topics[message.Topic] = true
		}
	}
	delete(topics, "")
	return slices.Sorted(maps.Keys(topics))
}

// advise has nothing to ask: such firmware has no common way to tell its settings.
func (w *mqttWiring) advise(_ context.Context, _ drivers.Bus, d devices.Device) []Advice {
	if w.StopMoves(d) {
		return []Advice{{"its stop message also opens or closes it, so it is never sent", "remove stop from its driver, or give it one that only stops"}}
	}
	return nil
}
