// Package daemontest helps tests that talk to a gateway over loopback.
package daemontest

import (
	"encoding/json"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"readback/drivers"
	"readback/internal/config"
	"readback/internal/daemon"
	"readback/internal/transport/mqttconn"
	"readback/internal/transport/topics"
)

// patience is far longer than anything takes, so that a busy machine fails no test.
const patience = time.Minute

// Simulate runs a config's house in simulation, on free ports, until the test ends.
func Simulate(t testing.TB, yaml string) *daemon.Daemon {
	t.Helper()
	cfg, err := config.Parse(filepath.Join(t.TempDir(), "gateway.yaml"), []byte(yaml), config.Options{Simulated: true})
	if err != nil {
		t.Fatal(err)
	}
	cfg.HTTP.Listen = "127.0.0.1:0"
	d, err := daemon.Start(daemon.Options{Config: cfg, Simulate: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(d.Stop)
	return d
}

// Subscriber is an MQTT client that keeps every message.
type Subscriber struct {
	*mqttconn.Conn
	t testing.TB

	mu       sync.Mutex
	messages []drivers.Message
	taken    map[int]bool
	news     chan struct{}
}

// Subscribe connects and listens to a filter until the test ends.
func Subscribe(t testing.TB, opts mqttconn.Options, filter string) *Subscriber {
	t.Helper()
	s := &Subscriber{Conn: mqttconn.Dial(opts), t: t, taken: map[int]bool{}, news: make(chan struct{}, 1)}
	t.Cleanup(s.Close)
	s.Subscribe(filter, func(m drivers.Message) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.messages = append(s.messages, m)
		select {
		case s.news <- struct{}{}:
		default:
		}
	})
	if err := s.AwaitFirstTry(patience); err != nil {
		t.Fatal(err)
	}
	if err := s.Flush(); err != nil {
		t.Fatal(err)
	}
	return s
}

// Say publishes a message.
func (s *Subscriber) Say(topic, payload string) {
	s.t.Helper()
	if err := s.Send(topic, []byte(payload), false); err != nil {
		s.t.Fatal(err)
	}
}

// Next waits for the first message on a filter that no earlier call has returned.
func (s *Subscriber) Next(filter string) drivers.Message {
	s.t.Helper()
	for deadline := time.After(patience); ; {
		s.mu.Lock()
		for i, m := range s.messages {
			if !s.taken[i] && topics.Matches(filter, m.Topic) {
				s.taken[i] = true
				s.mu.Unlock()
				return m
			}
		}
		s.mu.Unlock()
		select {
		case <-s.news:
		case <-deadline:
			s.t.Fatalf("nothing came on %s", filter)
		}
	}
}

// Await skips messages on a filter until one has the payload.
func (s *Subscriber) Await(filter, payload string) {
	s.t.Helper()
	for string(s.Next(filter).Payload) != payload {
	}
}

// Next decodes the next message on a filter.
func Next[T any](s *Subscriber, filter string) (value T) {
	s.t.Helper()
	if m := s.Next(filter); json.Unmarshal(m.Payload, &value) != nil {
		s.t.Fatalf("%s: cannot decode %s", m.Topic, m.Payload)
	}
	return value
}
