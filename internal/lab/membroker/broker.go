// Package membroker is an MQTT broker in memory, with weather.
package membroker

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"readback/devices"
	"readback/drivers"
	"readback/internal/transport/topics"
)

// maxQueued is where the broker in memory drops messages, as a real one does at QoS 0.
const maxQueued = 1 << 16

// Broker is a broker without sockets, so that a whole house can run on a fake clock.
// It serves as the drivers' bus and as the simulators' wire.
type Broker struct {
	router topics.Router
	done   chan struct{}

	mu       sync.Mutex
	changed  *sync.Cond
	queue    []func()
	retained map[string][]byte
	subs     []*subscription
	down     bool
	linkDown bool
	muted    bool
	weather  weather
	closed   bool
	tamper   func(drivers.Message) []time.Duration
}

type subscription struct {
	filter string
	handle func(drivers.Message)
	// ofGateway is false for a device's.
	ofGateway bool
}

// New starts a broker in memory.
func New() *Broker {
	m := &Broker{retained: map[string][]byte{}, done: make(chan struct{})}
	m.changed = sync.NewCond(&m.mu)
	go m.run()
	return m
}

func (m *Broker) run() {
	defer close(m.done)
	for {
		m.mu.Lock()
		for len(m.queue) == 0 && !m.closed {
			m.changed.Wait()
		}
		queue, closed := m.queue, m.closed
		m.queue = nil
		m.mu.Unlock()
		if closed {
			return
		}
		for _, deliver := range queue {
			deliver()
		}
	}
}

// Close stops delivery.
func (m *Broker) Close() {
	m.mu.Lock()
	m.closed = true
	m.changed.Signal()
	m.mu.Unlock()
	<-m.done
}

// SetDown starts or ends an outage, in which nothing can be published and what was on its way
// is lost. At its end everyone subscribes again, and so gets the retained messages again.
func (m *Broker) SetDown(down bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if down {
		m.weather.toDevices.late, m.weather.toGateway.late = nil, nil
	} else if m.down {
		for _, s := range m.subs {
			if !s.ofGateway || !m.linkDown {
				m.sendRetained(s)
			}
		}
	}
	m.down = down
}

// SetLinkDown cuts or mends the gateway's own connection. The devices keep theirs, so what they
// retain meanwhile comes when it is back.
func (m *Broker) SetLinkDown(down bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if down {
		m.weather.toGateway.late = nil
	}
	for _, s := range m.subs {
		if s.ofGateway && m.linkDown && !down && !m.down {
			m.sendRetained(s)
		}
	}
	m.linkDown = down
}

// Mute makes Publish fail, so that a gateway that is being killed has no last word.
func (m *Broker) Mute(muted bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.muted = muted
}

// Tamper has each message delivered once per delay that decide returns: never, late or twice.
// A nil decide delivers each at once.
func (m *Broker) Tamper(decide func(drivers.Message) []time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.tamper = decide
}

func (m *Broker) enqueue(deliver func()) {
	if len(m.queue) < maxQueued {
		m.queue = append(m.queue, deliver)
		m.changed.Signal()
	}
}

// Publish implements drivers.Bus.
func (m *Broker) Publish(ctx context.Context, topic string, payload []byte) error {
	if err := ctx.Err(); err != nil {
		return fmt.Errorf("%w: %w", devices.ErrNotSent, err)
	}
	return m.send(&m.weather.toDevices, topic, payload, false)
}

// Send publishes a message, and keeps it for later subscribers if retain is set.
func (m *Broker) Send(topic string, payload []byte, retain bool) error {
	return m.send(&m.weather.toGateway, topic, payload, retain)
}

func (m *Broker) send(way *lane, topic string, payload []byte, retain bool) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.down || ((m.muted || m.linkDown) && way == &m.weather.toDevices) {
		return fmt.Errorf("%w: the broker is not connected", devices.ErrNotSent)
	}
	if retain && len(payload) == 0 {
		delete(m.retained, topic)
	} else if retain {
		m.retained[topic] = payload
	}
	if m.linkDown {
		return nil
	}
	message := drivers.Message{Topic: topic, Payload: payload}
	deliver := func() { m.router.Deliver(message) }
	if m.tamper == nil {
		m.carry(way, topic, deliver)
		return nil
	}
	for _, delay := range m.tamper(message) {
		if delay == 0 {
			m.enqueue(deliver)
			continue
		}
		time.AfterFunc(delay, func() {
			m.mu.Lock()
			defer m.mu.Unlock()
			m.enqueue(deliver)
		})
	}
	return nil
}

// Subscribe implements drivers.Bus.
func (m *Broker) Subscribe(filter string, handle func(drivers.Message)) (cancel func()) {
	return m.subscribe(&subscription{filter, handle, true})
}

func (m *Broker) subscribe(s *subscription) (cancel func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.subs = append(m.subs, s)
	if !m.down && (!s.ofGateway || !m.linkDown) {
		m.sendRetained(s)
	}
	remove := m.router.Add(s.filter, s.handle)
	return func() {
		remove()
		m.mu.Lock()
		defer m.mu.Unlock()
		m.subs = slices.DeleteFunc(m.subs, func(other *subscription) bool { return other == s })
	}
}

func (m *Broker) sendRetained(s *subscription) {
	kept := []string{s.filter}
	if strings.ContainsAny(s.filter, "+#") {
		kept = slices.Sorted(maps.Keys(m.retained))
	}
	literal, _, _ := strings.Cut(strings.ReplaceAll(s.filter, "/#", "+"), "+")
	for _, topic := range kept {
		if payload, ok := m.retained[topic]; ok && strings.HasPrefix(topic, strings.TrimSuffix(literal, "#")) && topics.Matches(s.filter, topic) {
			m.inOrder(&m.weather.toGateway, 0, func() { s.handle(drivers.Message{Topic: topic, Payload: payload, Retained: true}) })
		}
	}
}

// Listen is Subscribe as simulators need it.
func (m *Broker) Listen(filter string, handle func(topic string, payload []byte)) (cancel func()) {
	return m.subscribe(&subscription{filter: filter, handle: func(message drivers.Message) { handle(message.Topic, message.Payload) }})
}

// Ignored implements drivers.Bus.
func (*Broker) Ignored(string) {}
