// Package homekitsim has simulated HomeKit accessories that are already paired. They speak the real
// protocol, encryption included, over in-memory pipes, so they need no socket and run on a fake clock.
package homekitsim

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"

	"readback/devices"
	"readback/simulators"
)

// maxSessions is the least that the protocol demands of an accessory.
const maxSessions = 8

// firstFreeID is above the instance ids that a config names.
const firstFreeID = 1 << 30

// Keys are what a controller holds after pairing.
type Keys struct {
	AccessoryID   string
	AccessoryKey  ed25519.PublicKey
	ControllerID  string
	ControllerKey ed25519.PrivateKey
}

// Settings say where a body appears. Bodies with the same Accessory are behind one bridge.
type Settings struct {
	Accessory string
	// AID defaults to 1, and Service to a free instance id.
	AID, Service int
	// Step is the minStep of a speed or a brightness.
	Step int
}

// Network is the accessories of one house. The zero Network is empty and ready.
type Network struct {
	mu    sync.Mutex
	hosts map[string]*host
}

// host is what has an address: an accessory or a bridge.
type host struct {
	keys       Keys
	privateKey ed25519.PrivateKey

	mu       sync.Mutex
	services []*service
	sessions []*session
	lastID   int
}

func hostKey(id string) string {
	if parsed, err := net.ParseMAC(strings.TrimSpace(id)); err == nil {
		id = parsed.String()
	}
	return strings.ToUpper(id)
}

// Add puts firmware on a body.
func (n *Network) Add(settings Settings, body *simulators.Body) (stop func()) {
	h := n.host(hostKey(settings.Accessory))
	h.mu.Lock()
	s := newService(body, settings, func() int { h.lastID++; return h.lastID })
	h.services = append(slices.Clip(h.services), s)
	h.mu.Unlock()
	unwatch := body.Watch(func(news simulators.News) { h.happened(s, news) })
	return func() {
		unwatch()
		h.mu.Lock()
		h.services = slices.DeleteFunc(slices.Clone(h.services), func(other *service) bool { return other == s })
		h.mu.Unlock()
		h.hangUp()
	}
}

func (n *Network) host(id string) *host {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.hosts == nil {
		n.hosts = map[string]*host{}
	}
	if n.hosts[id] == nil {
		// The system's source of randomness cannot fail.
		public, private, _ := ed25519.GenerateKey(nil)
		_, controller, _ := ed25519.GenerateKey(nil)
		n.hosts[id] = &host{keys: Keys{id, public, "simulated-controller", controller}, privateKey: private, lastID: firstFreeID}
	}
	return n.hosts[id]
}

// Dial connects to an accessory, and returns the keys of its pairing.
func (n *Network) Dial(id string) (net.Conn, Keys, error) {
	n.mu.Lock()
	h := n.hosts[hostKey(id)]
	n.mu.Unlock()
	if h == nil || !h.reachable() {
		return nil, Keys{}, fmt.Errorf("no route to %s", id)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.sessions = slices.DeleteFunc(h.sessions, (*session).ended)
	if len(h.sessions) >= maxSessions {
		return nil, Keys{}, errors.New("the accessory has no session left")
	}
	near, far := net.Pipe()
	h.sessions = append(h.sessions, startSession(h, far))
	return near, h.keys, nil
}

func (h *host) snapshot() ([]*service, []*session) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.services, slices.Clone(h.sessions)
}

// reachable is false once every device of the host is offline. Until then it answers for those that are.
func (h *host) reachable() bool {
	services, _ := h.snapshot()
	return slices.ContainsFunc(services, func(s *service) bool { return !s.body.Has(simulators.Offline) })
}

func (h *host) hangUp() {
	_, sessions := h.snapshot()
	for _, s := range sessions {
		s.end()
	}
}

func (h *host) happened(s *service, news simulators.News) {
	if news == simulators.Rebooted || !h.reachable() {
		h.hangUp()
		return
	}
	if !s.body.Answers() {
		return
	}
	_, sessions := h.snapshot()
	for _, session := range sessions {
		if news == simulators.Clicked && s.body.Device.Kind == devices.Button {
			session.click(s)
		}
		session.notify(s)
	}
}
