package catalog

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"readback/devices"
	"readback/drivers"
	"readback/drivers/zigbee2mqtt"
	"readback/internal/clock"
	"readback/simulators"
	"readback/simulators/zigbeesim"
)

type zigbeeWiring struct{ zigbee2mqtt.Config }

func (w *zigbeeWiring) Open(env *Env, d devices.Device) (devices.Driver, error) {
	return w.open(env, d), nil
}

func (w *zigbeeWiring) open(env *Env, d devices.Device) *zigbee2mqtt.Driver {
	bridge := env.zigbee.get(w.BaseTopic(), func() *zigbee2mqtt.Bridge { return zigbee2mqtt.NewBridge(env.Bus, w.BaseTopic()) })
	return zigbee2mqtt.New(w.Config, d, bridge)
}

func (w *zigbeeWiring) Simulate(env *SimEnv, body *simulators.Body) (func(), error) {
	bridge := env.zigbee.get(w.BaseTopic(), func() *zigbeesim.Bridge {
		return zigbeesim.NewBridge(zigbeesim.Options{Base: w.BaseTopic()}, env.Wire)
	})
	d := body.Device
	prepared := w.Read == "get" || (w.Read == "reports" && !d.Kind.ReadOnly())
	return bridge.Add(zigbeesim.Settings{
		Name: w.Topic, Endpoint: w.Endpoint, Sensor: w.SensorKey(d), Total: w.Total, Invert: w.Inverts(d), Scale: w.Scale,
		NoEcho: prepared, NoCache: prepared, Retain: d.Kind.ReadOnly(), ActionTwin: true,
		Vendor: !d.Traits.Timer && (w.Read == "reports" || w.Read == "none"),
	}.WithHabits(), body).Stop, nil
}

func (w *zigbeeWiring) topic() string {
	return strings.TrimSuffix(w.BaseTopic()+"/"+w.Topic+"/"+w.Endpoint, "/")
}

func (w *zigbeeWiring) commandFilters(devices.Device) []string {
	return []string{w.topic() + "/set/#"}
}

func (w *zigbeeWiring) advise(ctx context.Context, bus drivers.Bus, d devices.Device) (advice []Advice) {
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
			"run gateway prove " + d.ID + "; then write timer: true in its driver section, or else timer: false",
		})
	}
	return advice
}

// zigbeeEvidence says in a person's words what each way to read rests on.
var zigbeeEvidence = map[string]string{
	"raw": "its answer to a Zigbee read", "get": "its answer to /get", "reports": "its own reports",
}

func (w *zigbeeWiring) learn(ctx context.Context, env *Env, d devices.Device) (Learnt, bool) {
	driver := w.open(env, d)
	defer func() { _ = driver.Close() }() // neither this nor Start can fail
	_ = driver.Start(func(devices.Observation) {})
	_ = clock.Sleep(ctx, retainedWait)
	ctx, cancel := context.WithTimeout(ctx, max(answerWait, driver.Traits().ReadTimeout/2))
	defer cancel()
	a := driver.Abilities(ctx)
	learnt := Learnt{Traits: driver.Traits(), Evidence: zigbeeEvidence[a.Read], Timer: a.Timer}
	learnt.Traits.OneWay, learnt.Traits.Sleepy = a.Read == "none", a.Read == "reports"
	learnt.TimerInDoubt = a.Timer != "" && !a.TimerReadable && w.Timer == nil
	if a.Read == "none" && w.Read != "none" {
		learnt.EvidenceFix = "in Zigbee2MQTT, give it optimistic: false and a filtered_cache for its state, if it reports one"
	}
	if a.InvertCover && !w.Invert {
		learnt.Advice = []Advice{{
			"it has invert_cover in Zigbee2MQTT, so the bridge's position 0 is taken for open",
			"if that option makes up for a motor that runs backwards, write invert: true in its driver section; gateway prove shows which",
		}}
	}
	return learnt, a.Listed
}
