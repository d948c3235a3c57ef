// Package discover finds the devices on a broker, on ESPHome nodes and on a Matter server, and writes config for them.
// It only listens and asks, and sends no command.
package discover

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"readback/drivers"
	"readback/internal/clock"
	"readback/internal/transport/matterconn"
	"readback/reconcile"
)

const (
	// maxMessages and maxBytes bound what one scan keeps.
	maxMessages = 50_000
	maxBytes    = 64 << 20
	// askEvery is how often newly seen devices are asked what they are.
	askEvery = 100 * time.Millisecond
)

// Options say how to scan.
type Options struct {
	// Wait is how long devices have to answer.
	Wait time.Duration
	// HomeAssistant is the discovery prefix.
	HomeAssistant string
	// Known are the devices of the config, which are left out and whose ids are not used again.
	Known []reconcile.Unit
	Direct
}

// scan is the last message on each topic of interest.
type scan struct {
	bus drivers.Bus
	// source is where Shellies send their replies.
	source string

	mu       sync.Mutex
	messages map[string][]byte
	bytes    int
	dropped  int
	// asked has the prefixes that were sent RPC calls, in the order of the calls' ids.
	asked   []string
	replies map[int][]byte

	// settings has the Tasmotas' answers by their stat topic, and askedTasmota the announcements that were followed up.
	settings     map[string]map[string]json.RawMessage
	askedTasmota map[string]bool
	cancels      []func()

	// nodes, matterNodes and matterErr are what was asked without the broker.
	nodes       []answer
	matterNodes []matterconn.Node
	matterErr   error

	// native are the topics, and macs the addresses, of devices with a driver of their own family, which are not imported a second time.
	native, macs []string
	found        []Device
	skipped      []Skipped
}

// Scan listens for opts.Wait, and returns what it has found. The bus may be nil.
func Scan(ctx context.Context, bus drivers.Bus, opts Options) (Result, error) {
	s := &scan{
		bus: bus, source: "readback-" + strings.ToLower(rand.Text()[:10]), messages: map[string][]byte{}, replies: map[int][]byte{},
		settings: map[string]map[string]json.RawMessage{}, askedTasmota: map[string]bool{},
	}
	prefix := cmp.Or(opts.HomeAssistant, "homeassistant")
	if bus != nil {
		if err := s.listen(ctx, prefix, opts.Wait); err != nil {
			return Result{}, err
		}
	}
	s.askDirectly(ctx, opts)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.zigbee()
	s.tasmota()
	s.shellyGen2()
	s.shellyGen1()
	s.espHome(opts.Known, prefix)
	s.homeAssistant(prefix)
	s.unannouncedTasmotas(opts.Known)
	s.matter(opts)
	if s.dropped > 0 {
		s.skip(fmt.Sprint(s.dropped, " messages"), "they were too large or too many")
	}
	return s.finish(opts.Known), nil
}

func (s *scan) listen(ctx context.Context, prefix string, wait time.Duration) error {
	filters := []string{"tasmota/discovery/+/+", "tele/+/LWT", "shellies/#", prefix + "/+/+/config", prefix + "/+/+/+/config"}
	for _, levels := range []string{"+/", "+/+/", "+/+/+/"} {
		filters = append(filters, levels+"bridge/devices", levels+"online", levels+"announce", levels+"events/rpc")
	}
	for _, filter := range filters {
		s.cancels = append(s.cancels, s.bus.Subscribe(filter, s.keep))
	}
	s.cancels = append(s.cancels, s.bus.Subscribe(s.source+"/rpc", s.keepReply))
	defer func() {
		for _, cancel := range s.cancels {
			cancel()
		}
	}()
	for _, word := range []string{"announce", "update"} {
		if err := s.bus.Publish(ctx, "shellies/command", []byte(word)); err != nil {
			return err
		}
	}
	for end := time.Now().Add(wait); time.Now().Before(end); {
		if clock.Sleep(ctx, askEvery) != nil {
			return ctx.Err()
		}
		if err := errors.Join(s.askShellies(ctx), s.askTasmotas(ctx)); err != nil {
			return err
		}
	}
	return nil
}

func (s *scan) keep(m drivers.Message) {
	topic := m.Topic
	if topic == "shellies/announce" { // all of them answer on this one
		topic = "shellies/" + decode[announcement](m.Payload).ID + "/announce"
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	growth := len(m.Payload) - len(s.messages[topic])
	tooLarge := len(m.Payload) > drivers.MaxPayload && !strings.HasSuffix(topic, "/bridge/devices")
	switch {
	case len(m.Payload) == 0:
		delete(s.messages, topic)
	case tooLarge || len(s.messages) >= maxMessages || s.bytes+growth > maxBytes:
		s.dropped++
		return
	default:
		s.messages[topic] = m.Payload
	}
	s.bytes += growth
}

// topics lists those with a prefix and a suffix, in order.
func (s *scan) topics(prefix, suffix string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.messages)), func(topic string) bool {
		return !strings.HasPrefix(topic, prefix) || !strings.HasSuffix(topic, suffix)
	})
}

func (s *scan) skip(what, why string) {
	s.skipped = append(s.skipped, Skipped{plain(what), clipped(why, 3*maxText)})
}

// isNative reports whether a topic belongs to a device that a driver of its own family has taken.
func (s *scan) isNative(topic string) bool {
	return slices.ContainsFunc(s.native, func(own string) bool { return strings.HasPrefix(topic+"/", strings.TrimSuffix(own, "/")+"/") })
}

// skipParts lists, on one line, the parts of a device that got no entry.
func (s *scan) skipParts(device string, parts []string) {
	if len(parts) > 0 {
		s.skip(device, "discovery has no mapping for its "+strings.Join(slices.Compact(parts), ", "))
	}
}
