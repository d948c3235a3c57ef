package catalog

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync/atomic"

	"readback/devices"
	"readback/drivers"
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
		NoEcho: prepared, NoCache: prepared, Retain: d.Kind == devices.Sensor, Vendor: !d.Traits.Timer && (w.Read == "reports" || w.Read == "none"),
	}, body).Stop, nil
}

func (w *zigbeeWiring) topic() string {
	return strings.TrimSuffix(w.BaseTopic()+"/"+w.Topic+"/"+w.Endpoint, "/")
}

func (w *zigbeeWiring) commandFilters(devices.Device) []string {
	return []string{w.topic() + "/set/#"}
}

func (w *zigbeeWiring) advise(ctx context.Context, bus drivers.Bus, d devices.Device) (advice []Advice) {
	if d.Kind == devices.Cover {
		return w.adviseCover(ctx, bus, d)
	}
	if !minds(d) {
		return nil
	}
	key := strings.TrimSuffix("power_on_behavior_"+w.Endpoint, "_")
	word := func(fields map[string]json.RawMessage) string {
		return strings.Trim(cmp.Or(string(fields[key]), string(fields["power_on_behavior"])), `"`)
	}
	question := drivers.Message{Topic: w.topic() + "/get", Payload: []byte(`{"power_on_behavior":""}`)}
	answer, _ := ask(ctx, bus, question, w.BaseTopic()+"/"+w.Topic, func(fields map[string]json.RawMessage) bool { return word(fields) != "" })
	state := map[string]powerOn{"off": staysOff, "on": startsUp, "previous": resumes, "toggle": resumes}[word(answer)]
	advice = state.judge(d, false, "in Zigbee2MQTT, set its power_on_behavior to %s, if it has one", "off", "on")
	if d.Traits.Timer && w.Timer == nil && !d.Essential {
		advice = append(advice, Advice{
			"Zigbee timers depend on the model: some ignore on_time, and some run ten times too long",
			"start it for a minute, end the gateway with kill -9 and watch it shut; then write timer: true in its driver section, or else timer: false",
		})
	}
	return advice
}

// adviseCover compares the driver's raw position with the bridge's, which knows the reversed models.
func (w *zigbeeWiring) adviseCover(ctx context.Context, bus drivers.Bus, d devices.Device) []Advice {
	driver := zigbee2mqtt.New(w.Config, d, zigbee2mqtt.NewBridge(bus, w.BaseTopic()))
	var published atomic.Value
	defer func() { _ = driver.Close() }() // neither this nor Start can fail
	_ = driver.Start(func(obs devices.Observation) {
		if at := obs.State[devices.Position]; !at.IsZero() {
			published.Store(at)
		}
	})
	ctx, cancel := context.WithTimeout(ctx, answerWait)
	defer cancel()
	obs, err := driver.Read(ctx)
	<-ctx.Done() // by then the bridge has published its own reading of the same answer
	raw, last := obs.State[devices.Position].Number(), published.Load()
	if err != nil || last != devices.Number(100-raw) || raw == 50 {
		return nil
	}
	return []Advice{{
		fmt.Sprintf("it reads %g, and Zigbee2MQTT says %s: this model counts the other way round", raw, last),
		fmt.Sprintf("write invert: %t in its driver section", !w.Invert),
	}}
}
