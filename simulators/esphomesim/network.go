// Package esphomesim is ESPHome firmware on simulated bodies. It speaks the native API, plain or with Noise,
// over connections in memory.
package esphomesim

import (
	"context"
	"errors"
	"net"
	"slices"
	"sync"

	"readback/simulators"
)

// maxClients is the firmware's default on an ESP8266.
const maxClients = 4

// Settings place one body on a node.
type Settings struct {
	// Address and Key, which is nil without encryption, are those of the node. Its first body decides the key.
	Address string
	Key     []byte
	// Name is the entity's, and Device that of its sub-device. An empty Domain is the usual one for the kind.
	Name, Device, Domain string
	// Timer adds the number that switches it off, and Total a sensor of this name for a meter's total.
	Timer bool
	Total string
	// Optimistic entities repeat their last command. Assumed ones do too, and say so.
	Optimistic, Assumed bool
	// Quiet sensors send a sample only when it differs, as with a delta filter.
	Quiet bool
	// Speeds is a fan's count of them, or zero for 100.
	Speeds int
}

// Network holds nodes by their address. The zero Network is empty.
type Network struct {
	mu    sync.Mutex
	nodes map[string]*node
}

type node struct {
	key []byte

	mu       sync.Mutex
	parts    []*part
	sessions []*session
}

// Add gives a node one more body, and returns what takes it off again.
func (n *Network) Add(s Settings, body *simulators.Body) (stop func()) {
	n.mu.Lock()
	if n.nodes == nil {
		n.nodes = map[string]*node{}
	}
	if n.nodes[s.Address] == nil {
		n.nodes[s.Address] = &node{key: s.Key}
	}
	host := n.nodes[s.Address]
	n.mu.Unlock()

	p := newPart(s, body)
	host.mu.Lock()
	host.parts = append(host.parts, p)
	host.mu.Unlock()
	host.restart()
	unwatch := body.Watch(func(news simulators.News) { host.notice(p, news) })
	return func() {
		unwatch()
		host.mu.Lock()
		host.parts = slices.DeleteFunc(slices.Clone(host.parts), func(other *part) bool { return other == p })
		host.mu.Unlock()
		host.restart()
	}
}

// Dial connects to a node. One that is full takes the connection and closes it, as the firmware does.
func (n *Network) Dial(_ context.Context, address string) (net.Conn, error) {
	n.mu.Lock()
	host := n.nodes[address]
	n.mu.Unlock()
	if host == nil || !host.some(isOnline) {
		return nil, errors.New("no route to host")
	}
	near, far := net.Pipe()
	host.mu.Lock()
	defer host.mu.Unlock()
	if len(host.sessions) >= maxClients {
		return near, far.Close()
	}
	s := &session{node: host, parts: host.parts, conn: far, outbox: make(chan []byte, maxOutbox), closed: make(chan struct{})}
	host.sessions = append(host.sessions, s)
	go s.serve()
	return addressed{near, address}, nil
}

// addressed is a connection that knows where it leads.
type addressed struct {
	net.Conn
	address string
}

func (a addressed) RemoteAddr() net.Addr { return &net.UnixAddr{Name: a.address, Net: "simulated"} }

func isOnline(body *simulators.Body) bool { return !body.Has(simulators.Offline) }

// some reports whether a body passes a test. A node fails only with all of its bodies, so that a fault stays with its device.
func (n *node) some(test func(*simulators.Body) bool) bool {
	n.mu.Lock()
	parts := n.parts
	n.mu.Unlock()
	return slices.ContainsFunc(parts, func(p *part) bool { return test(p.body) })
}

func (n *node) clients() []*session {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.sessions)
}

func (n *node) restart() {
	for _, s := range n.clients() {
		s.close()
	}
}

func (n *node) notice(p *part, news simulators.News) {
	for _, s := range n.clients() {
		switch {
		case news == simulators.Rebooted, s.broken.Load() && p.body.Answers():
			s.close()
		case news == simulators.Clicked:
			s.push(p, p.main.event(p.body.LastClick()))
		default:
			s.publish(p, false)
		}
	}
}
