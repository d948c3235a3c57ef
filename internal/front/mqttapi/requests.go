package mqttapi

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"readback/agent"
	"readback/devices"
	"readback/drivers"
	"readback/internal/front/api"
	"readback/internal/store/journal"
	"readback/internal/strictjson"
	"readback/reconcile"
)

const (
	// maxRunning bounds the requests on one topic, so that a dead device delays only itself.
	maxRunning      = 64
	maxRunningInAll = 1024
	rememberedIDs   = 256
	seenPrefix      = "mqtt-seen/"
)

// envelope is what any request may carry besides its body.
type envelope struct {
	ID      devices.Value `json:"id,omitzero"`
	Expires time.Time     `json:"expires,omitzero"`
}

// reply answers a request on the topic "replies". A write's answer is its receipt, unless it was not taken.
type reply struct {
	// ID is the request's own, or else the task's.
	ID    devices.Value `json:"id,omitzero"`
	Task  string        `json:"task,omitempty"`
	Topic string        `json:"topic"`
	Error string        `json:"error,omitempty"`
	*agent.Result
}

// requests is the state of the incoming side.
type requests struct {
	mu      sync.Mutex
	stopped bool
	// running counts by pool.
	running map[string]int
	total   int
	// seen has the latest ids of requests other than writes, whose ids the journal keeps as keys.
	seen []string
	// asked has the devices whose state must go out even if it has not changed.
	asked map[string]bool
}

func (f *Front) listen() error {
	seen, err := journal.Load[[]string](f.hub.Journal, seenPrefix)
	f.requests = requests{running: map[string]int{}, seen: seen["ids"], asked: map[string]bool{}}
	for filter, handle := range map[string]func(drivers.Message) error{
		"devices/+/set": f.set, "homeassistant/+/set": f.setLight, "devices/+/get": f.get,
		"ask": f.ask, "routines/+/run": f.runRoutine, "estop": f.estop,
	} {
		f.conn.Subscribe(f.prefix+filter, func(m drivers.Message) {
			switch {
			case m.Retained:
				f.refuse(m, envelope{}, devices.Errorf(devices.ErrInvalid, "a retained request is never carried out; clear it from the broker"))
			case len(m.Payload) > api.MaxBody:
				f.refuse(m, envelope{}, devices.Errorf(devices.ErrInvalid, "the request is larger than %d KiB", api.MaxBody>>10))
			default:
				f.refuse(m, envelopeOf(m), handle(m))
			}
		})
	}
	f.conn.Subscribe(f.hub.Config().HomeAssistant.Prefix+"/status", func(m drivers.Message) {
		if string(m.Payload) == "online" && f.hub.Config().HomeAssistant.Discovery {
			f.askResync()
		}
	})
	return err
}

// caller is a person's command that can approve nothing, with the rights that the config gives MQTT.
func (f *Front) caller() devices.Caller {
	return devices.Caller{Name: "mqtt", Role: devices.Remote, Via: "mqtt", Rights: f.hub.Config().MQTT.Allow}
}

// subject is the id in a topic like devices/ID/set.
func (f *Front) subject(m drivers.Message) string {
	return strings.Split(strings.TrimPrefix(m.Topic, f.prefix), "/")[1]
}

// envelopeOf finds the id even of a request that is otherwise wrong.
func envelopeOf(m drivers.Message) (e envelope) {
	_ = json.Unmarshal(m.Payload, &e)
	return e
}

func (f *Front) checkEnvelope(e envelope) error {
	if len(e.ID.String()) > reconcile.MaxKeyLength {
		return devices.Errorf(devices.ErrInvalid, "id is longer than %d bytes", reconcile.MaxKeyLength)
	}
	return f.hub.CheckExpiry(e.Expires)
}

func (f *Front) refuse(m drivers.Message, e envelope, err error) {
	if err != nil {
		f.hub.Log.Debug("an MQTT request was refused", "topic", m.Topic, "error", err)
		f.reply(reply{ID: e.ID, Topic: m.Topic, Error: err.Error()})
	}
}

// reply does not wait for the broker, since it may be called while a message is being handled.
func (f *Front) reply(r reply) { f.conn.PublishAcked(f.ctx, f.prefix+"replies", encode(r), false) }

func (f *Front) answer(m drivers.Message, e envelope, result agent.Result) {
	id := e.ID
	if id.IsZero() && result.ID != "" {
		id = devices.Text(result.ID)
	}
	f.reply(reply{ID: id, Task: result.ID, Topic: m.Topic, Result: &result})
}

// stopPool is the room that is kept for sentences which only stop. Any other request's pool is its topic.
const stopPool = ""

// once runs a request in the background, unless it has expired, is a duplicate or is one too many.
func (f *Front) once(m drivers.Message, e envelope, pool string, work func() error) error {
	if err := f.checkEnvelope(e); err != nil {
		return err
	}
	r := &f.requests
	r.mu.Lock()
	defer r.mu.Unlock()
	id := m.Topic + " " + e.ID.String()
	if r.stopped || slices.Contains(r.seen, id) {
		return nil
	}
	if r.running[pool] >= maxRunning || (pool != stopPool && r.total >= maxRunningInAll) {
		return devices.Errorf(devices.ErrBusy, "too many requests are under way; try again shortly")
	}
	var stored reconcile.Commit
	if !e.ID.IsZero() {
		r.seen = append(r.seen[max(len(r.seen)-rememberedIDs+1, 0):], id)
		stored = f.hub.Journal.Append(reconcile.Entry{Saves: []reconcile.Save{{Key: seenPrefix + "ids", Value: encode(r.seen)}}})
	}
	r.running[pool]++
	r.total++
	f.wg.Go(func() {
		if stored != nil {
			_ = stored.Wait(f.ctx) // with broken storage, starts are denied anyway
		}
		f.refuse(m, e, work())
		r.mu.Lock()
		defer r.mu.Unlock()
		r.total--
		r.running[pool]--
		if r.running[pool] == 0 {
			delete(r.running, pool)
		}
	})
	return nil
}

func (f *Front) isFull(pool string) bool {
	f.requests.mu.Lock()
	defer f.requests.mu.Unlock()
	return f.requests.running[pool] >= maxRunning || f.requests.total >= maxRunningInAll
}

func (f *Front) get(m drivers.Message) (err error) {
	var e envelope
	if len(bytes.TrimSpace(m.Payload)) > 0 {
		if e, err = strictjson.Decode[envelope](m.Payload); err != nil {
			return err
		}
	}
	return f.once(m, e, m.Topic, func() error {
		status, err := f.hub.Engine.Read(f.ctx, f.caller(), f.subject(m))
		if err == nil && !status.Available {
			err = errors.New(cmp.Or(status.Problem, "the device is unavailable"))
		}
		if err != nil {
			return err
		}
		f.requests.mu.Lock()
		f.requests.asked[status.ID] = true
		f.requests.mu.Unlock()
		// Through the feed, so that it cannot overtake a newer state.
		f.hub.Journal.Append(reconcile.Entry{Notices: []reconcile.Notice{{Status: status.ID}}})
		return nil
	})
}

func (f *Front) wasAsked(id string) bool {
	f.requests.mu.Lock()
	defer f.requests.mu.Unlock()
	asked := f.requests.asked[id]
	delete(f.requests.asked, id)
	return asked
}

func (f *Front) ask(m drivers.Message) error {
	body, err := strictjson.Decode[struct {
		ID devices.Value `json:"id"`
		agent.Ask
	}](m.Payload)
	if err != nil {
		return err
	}
	e := envelope{body.ID, body.Expires}
	pool := m.Topic
	if f.isFull(pool) && f.hub.Agent.OnlyStops(f.caller(), body.Ask) {
		pool = stopPool
	}
	return f.once(m, e, pool, func() error {
		result, err := f.hub.Agent.Ask(f.hub.Unexpired(f.ctx, body.Expires), f.caller(), body.Ask)
		if err == nil {
			f.answer(m, e, result)
		}
		return err
	})
}

func (f *Front) runRoutine(m drivers.Message) error {
	if len(m.Payload) == 0 {
		return nil // somebody is clearing a retained request
	}
	body, err := strictjson.Decode[struct {
		envelope
		Params map[string]devices.Value `json:"params"`
	}](m.Payload)
	if err != nil {
		return err
	}
	return f.once(m, body.envelope, m.Topic, func() error {
		run, err := f.hub.RunRoutine(f.ctx, f.caller(), f.subject(m), body.Params)
		if err == nil {
			f.answer(m, body.envelope, agent.Result{Outcome: run.Outcome, Reply: cmp.Or(run.Say, run.Report), Writes: run.Writes, Readings: []agent.Reading{}})
		}
		return err
	})
}

// estop takes any payload but an empty one, which is how a retained message is cleared.
func (f *Front) estop(m drivers.Message) error {
	if len(m.Payload) == 0 {
		return nil
	}
	ended, cancel := context.WithCancel(f.ctx)
	cancel() // each stop's receipt is published when it is known
	f.spawn(func() {
		_, err := f.hub.Engine.EmergencyStop(ended, f.caller())
		f.refuse(m, envelopeOf(m), err)
	})
	return nil
}

func (f *Front) spawn(work func()) {
	f.requests.mu.Lock()
	defer f.requests.mu.Unlock()
	if !f.requests.stopped {
		f.wg.Go(work)
	}
}
