package catalog

import (
	"readback/devices"
	"readback/drivers/zigbee2mqtt"
	"readback/simulators"
	"readback/simulators/zigbeesim"
)

type zigbeeWiring struct{ zigbee2mqtt.Config }

func (w *zigbeeWiring) Open(env *Env, d devices.Device) (devices.Driver, error) {
	bridge := env.zigbee.get(w.BaseTopic(), func() *zigbee2mqtt.Bridge { return zigbee2mqtt.NewBridge(env.Bus, w.BaseTopic()) })
	return zigbee2mqtt.New(w.Config, d, bridge), nil
}

func (w *zigbeeWiring) Simulate(env *SimEnv, body *simulators.Body) (func(), error) {
	bridge := env.zigbee.get(w.BaseTopic(), func() *zigbeesim.Bridge {
		return zigbeesim.NewBridge(zigbeesim.Options{Base: w.BaseTopic()}, env.Wire)
	})
	d := body.Device
	prepared := w.Read == "get" || (w.Read == "reports" && d.Kind != devices.Sensor)
	return bridge.Add(zigbeesim.Settings{
		Name: w.Topic, Endpoint: w.Endpoint, Sensor: w.SensorKey(d), Total: w.Total, Invert: w.Inverts(d), Scale: w.Scale,
		NoEcho: prepared, NoCache: prepared, Retain: d.Kind == devices.Sensor, Vendor: w.Read == "reports" || w.Read == "none",
	}, body).Stop, nil
}
