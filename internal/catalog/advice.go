package catalog

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"readback/devices"
	"readback/drivers"
	"readback/drivers/mqtt"
	"readback/drivers/tasmota"
	"readback/drivers/zigbee2mqtt"
)

const (
	// retainedWait is how long the broker has to hand over what it has retained.
	retainedWait = 500 * time.Millisecond
	answerWait   = 2 * time.Second
)

// Advice is a risk in a device's own settings, and how to remove it.
type Advice struct{ Problem, Fix string }

// adviser is a wiring that can look into its device's settings.
type adviser interface {
	// commandFilters cover the topics on which the device obeys.
	commandFilters(d devices.Device) []string
	advise(ctx context.Context, bus drivers.Bus, d devices.Device) []Advice
}

// Advise asks a device about its settings, such as retained commands and its state after a power cut.
// It moves nothing.
func (env *Env) Advise(ctx context.Context, d devices.Device, encoded string) []Advice {
	wiring, err := Decode(encoded)
	a, ok := wiring.(adviser)
	if err != nil || !ok || d.Kind == devices.Sensor {
		return nil
	}
	var advice []Advice
	for _, topic := range retained(ctx, env.Bus, a.commandFilters(d)) {
		advice = append(advice, Advice{
			fmt.Sprintf("a command is retained on %.200q, and runs again whenever the device reconnects", topic),
			"clear it with an empty retained message on that topic while the device is offline, and switch off retain in whatever sent it",
		})
	}
	return append(advice, a.advise(ctx, env.Bus, d)...)
}

func retained(ctx context.Context, bus drivers.Bus, filters []string) []string {
	const most = 20
	var mu sync.Mutex
	topics := map[string]bool{}
	for _, filter := range filters {
		defer bus.Subscribe(filter, func(m drivers.Message) {
			mu.Lock()
			defer mu.Unlock()
			if m.Retained && len(m.Payload) > 0 && len(topics) < most {
				topics[m.Topic] = true
			}
		})()
	}
	select {
	case <-time.After(retainedWait):
	case <-ctx.Done():
	}
	mu.Lock()
	defer mu.Unlock()
	return slices.Sorted(maps.Keys(topics))
}

// ask sends a question, and returns the first live JSON message that is an answer.
func ask[T any](ctx context.Context, bus drivers.Bus, question drivers.Message, filter string, isAnswer func(T) bool) (answer T, ok bool) {
	answers := make(chan T, 1)
	defer bus.Subscribe(filter, func(m drivers.Message) {
		var value T
		if !m.Retained && len(m.Payload) <= drivers.MaxPayload && json.Unmarshal(m.Payload, &value) == nil && isAnswer(value) {
			select {
			case answers <- value:
			default:
			}
		}
	})()
	if bus.Publish(ctx, question.Topic, question.Payload) == nil {
		select {
		case answer = <-answers:
			return answer, true
		case <-time.After(answerWait):
		case <-ctx.Done():
		}
	}
	return answer, false
}

// powerOn is what a device does when its power returns.
type powerOn string

const (
	powerOnUnknown powerOn = ""
	staysOff       powerOn = "stays off"
	startsUp       powerOn = "switches on"
	resumes        powerOn = "can switch on again by itself"
)

// minds reports whether it matters what a device does after a power cut.
func minds(d devices.Device) bool {
	return d.OneShot() || (d.Kind.Power() != "" && (d.Risk == devices.Irreversible || d.Essential))
}

// judge advises on a relay's power-on state. Set says how to change it, with %s for off or on.
func (p powerOn) judge(d devices.Device, inverted bool, set, off, on string) []Advice {
	if inverted {
		p = map[powerOn]powerOn{staysOff: startsUp, startsUp: staysOff, resumes: resumes}[p]
		off, on = on, off
	}
	switch {
	case p == powerOnUnknown && !d.Essential:
		return []Advice{{"it did not say what it does after a power cut", "make sure that it stays off: " + fmt.Sprintf(set, off)}}
	case d.Essential && p == staysOff:
		return []Advice{{"it is essential, and after a power cut it stays off", fmt.Sprintf(set, on)}}
	case !d.Essential && p != staysOff:
		return []Advice{{"after a power cut it " + string(p) + ", past every safety check", fmt.Sprintf(set, off)}}
	}
	return nil
}

func (w *tasmotaWiring) commandFilters(devices.Device) []string {
	group := w.Config
	group.Topic = "tasmotas"
	if w.Base(tasmota.Cmnd) == w.Base(tasmota.Stat) || w.Base(tasmota.Cmnd) == w.Base(tasmota.Tele) {
		return nil // its own retained messages could not be told from commands
	}
	return []string{w.Base(tasmota.Cmnd) + "+", group.Base(tasmota.Cmnd) + "+"}
}

func (w *tasmotaWiring) advise(ctx context.Context, bus drivers.Bus, d devices.Device) []Advice {
	if !minds(d) {
		return nil
	}
	query := func(command string) string {
		question := drivers.Message{Topic: w.Base(tasmota.Cmnd) + command}
		answer, _ := ask(ctx, bus, question, w.Base(tasmota.Stat)+"+", func(fields map[string]devices.Value) bool { return !fields[command].IsZero() })
		return answer[command].String()
	}
	state := map[string]powerOn{"0": staysOff, "1": startsUp, "2": resumes, "3": resumes, "4": startsUp, "5": resumes}[query("PowerOnState")]
	advice := state.judge(d, w.Invert, "in its console, enter: Backlog PowerOnState %s; SetOption0 0", "0", "1")
	on := "ON"
	if len(w.StateText) == 2 {
		on = w.StateText[1]
	}
	if state != powerOnUnknown && (query("ButtonRetain") == on || query("SwitchRetain") == on) {
		advice = append(advice, Advice{"its button or switch leaves retained commands", "in its console, enter: Backlog ButtonRetain 0; SwitchRetain 0"})
	}
	return advice
}

func (w *shellyWiring) commandFilters(d devices.Device) []string {
	c := w.WithDefaults(d)
	if c.Gen == 1 {
		channel := fmt.Sprintf("%s/%s/%d", c.Topic, c.Component, c.Channel)
		return []string{channel + "/command/#", channel + "/set"}
	}
	return []string{c.Topic + "/rpc", fmt.Sprintf("%s/command/%s:%d", c.Topic, c.Component, c.Channel)}
}

func (w *shellyWiring) advise(ctx context.Context, bus drivers.Bus, d devices.Device) []Advice {
	c := w.WithDefaults(d)
	if !minds(d) || (c.Component != "switch" && c.Component != "relay") {
		return nil
	}
	type reply struct {
		Result struct {
			InitialState string `json:"initial_state"`
			AutoOn       bool   `json:"auto_on"`
		}
	}
	var answer reply
	if c.Gen != 1 { // Gen1 tells its settings over HTTP only
		source := "readback-" + strings.ToLower(rand.Text()[:10])
		call := fmt.Appendf(nil, `{"id":1,"src":%q,"method":"Switch.GetConfig","params":{"id":%d}}`, source, c.Channel)
		answer, _ = ask(ctx, bus, drivers.Message{Topic: c.Topic + "/rpc", Payload: call}, source+"/rpc", func(reply) bool { return true })
	}
	state := map[string]powerOn{"off": staysOff, "on": startsUp, "restore_last": resumes, "match_input": resumes}[answer.Result.InitialState]
	advice := state.judge(d, c.Invert, "in its settings, set the state after power-on to %s", "off", "on")
	if answer.Result.AutoOn && !d.Essential && !c.Invert {
		advice = append(advice, Advice{"its auto-on timer starts it again after each stop", "switch off auto-on in its timer settings"})
	}
	return advice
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
func (*mqttWiring) advise(context.Context, drivers.Bus, devices.Device) []Advice { return nil }
