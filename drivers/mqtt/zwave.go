package mqtt

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"sync"
	"time"

	"readback/devices"
	"readback/drivers"
	"readback/drivers/internal/talk"
)

// ZWave names a value for Z-Wave JS UI's pollValue, which asks the node itself. Its state topics prove
// nothing: once a node has acknowledged a command, they carry the value that was asked for.
type ZWave struct {
	// API is the topic of the gateway's calls, such as zwave/_CLIENTS/ZWAVE_GATEWAY-zwave-js-ui/api.
	API          string `json:"api"`
	Node         int    `json:"node"`
	CommandClass int    `json:"command_class"`
	Endpoint     int    `json:"endpoint,omitempty"`
	Property     string `json:"property"`
}

const (
	// Radio time is scarce, and locks run on batteries. Changes come unasked in any case.
	zwavePoll        = 30 * time.Minute
	zwaveReadTimeout = 5 * time.Second
	zwaveTimeout     = 12 * time.Second
	zwaveReask       = 2 * time.Second
)

var zwaveCommand = regexp.MustCompile(`/target(Value|Mode|State)/set$`)

// onZWave also knows such a node by its topic, in a config that does not name its value.
func (c Config) onZWave(d devices.Device) bool {
	return c.ZWave != nil || zwaveCommand.MatchString(c.main(d).CommandTopic)
}

func (z *ZWave) check(c Config, d devices.Device) error {
	switch {
	case z == nil:
		return nil
	case z.Node < 1 || z.CommandClass < 1 || z.Property == "":
		return errors.New("zwave needs the value to poll, like node: 4, command_class: 37, property: currentValue")
	case c.Read != nil || c.Echo || c.Timer != nil:
		return errors.New("zwave goes without read, echo and timer")
	case c.main(d).StateTopic == "":
		return errors.New("zwave needs the value's state_topic")
	}
	return drivers.CheckTopic("zwave's api", z.API)
}

// zwaveCalls matches answers to calls. Each answer repeats its call, and so our token, as its origin.
type zwaveCalls struct {
	mu      sync.Mutex
	waiting map[string]chan talk.Object
	// last is the latest state that was read or heard.
	last devices.State
}

func (z *zwaveCalls) begin() (token string, answer <-chan talk.Object, end func()) {
	z.mu.Lock()
	defer z.mu.Unlock()
	if z.waiting == nil {
		z.waiting = map[string]chan talk.Object{}
	}
	token = rand.Text()[:12]
	z.waiting[token] = make(chan talk.Object, 1)
	return token, z.waiting[token], func() {
		z.mu.Lock()
		defer z.mu.Unlock()
		delete(z.waiting, token)
	}
}

// receive shares its topic with every other node's answers, so none of them is this device's fault.
func (z *zwaveCalls) receive(m drivers.Message) bool {
	fields, _ := talk.Parse(m.Payload)
	z.mu.Lock()
	defer z.mu.Unlock()
	select {
	case z.waiting[fields.Text("origin.token")] <- fields:
	default:
	}
	return true
}

// isNews keeps a poll, which also publishes the value, from being the reason for the next.
func (z *zwaveCalls) isNews(state devices.State) (news bool) {
	z.mu.Lock()
	defer z.mu.Unlock()
	for name, value := range state {
		news = news || z.last[name] != value
	}
	z.last = z.last.With(state)
	return news
}

func (d *Driver) readZWave(ctx context.Context) (devices.Observation, error) {
	z := d.cfg.ZWave
	token, answer, end := d.zwave.begin()
	defer end()
	property, _ := json.Marshal(z.Property) // a string always encodes
	call := fmt.Sprintf(`{"args":[{"nodeId":%d,"commandClass":%d,"endpoint":%d,"property":%s}],"token":%q}`,
		z.Node, z.CommandClass, z.Endpoint, property, token)
	for {
		if err := d.send(ctx, Message{z.API + "/pollValue/set", call}); err != nil {
			return devices.Observation{}, err
		}
		select {
		case fields := <-answer:
			return d.decodePolled(fields)
		case <-time.After(zwaveReask):
		case <-ctx.Done():
			return devices.Observation{}, ctx.Err()
		}
	}
}

// decodePolled reads the result as if it had come on the first property's state topic.
func (d *Driver) decodePolled(fields talk.Object) (devices.Observation, error) {
	result, told := talk.Field[devices.Value](fields, "result")
	if succeeded, _ := talk.Field[bool](fields, "success"); !succeeded || !told {
		return devices.Observation{}, fmt.Errorf("the node did not answer; Z-Wave JS UI says %.100q", fields.Text("message"))
	}
	main := d.cfg.main(d.device)
	m := drivers.Message{Topic: main.StateTopic, Payload: []byte(result.String())}
	if main.Path != "" {
		wrapped := talk.Object{}
		talk.Put(wrapped, main.Path, result)
		m.Payload = wrapped.Bytes()
	}
	state, _, _ := d.decode(m)
	if state[d.device.Properties[0].Name].IsZero() {
		return devices.Observation{}, fmt.Errorf("the node says %.40q, which the config gives no meaning", result.String())
	}
	d.zwave.isNews(state)
	return d.observe(talk.Known(state)), nil
}
