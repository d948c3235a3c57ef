// Package mattersim is a Matter server with simulated bodies as its devices. It speaks the WebSocket API of
// python-matter-server, over connections in memory.
package mattersim

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"slices"
	"sync"

	"github.com/gorilla/websocket"

	"readback/simulators"
)

// maxOutbox is where the server gives up on a client.
const maxOutbox = 4096

// Settings place one body on a node.
type Settings struct {
	Node, Endpoint int
	// Name is its label.
	Name string
	// Bridged endpoints stay on their node while their body is offline, and answer from memory.
	Bridged bool
	// Optimistic ones repeat their last command.
	Optimistic bool
}

// Server has nodes and clients. The zero Server has none of either.
type Server struct {
	// mu makes taking a value and sending it one step.
	mu      sync.Mutex
	nodes   map[int]*node
	clients map[*client]bool
	down    bool
}

type node struct {
	id        int
	endpoints []*endpoint
	// cache is what the server last heard, and available what it last said.
	cache     attributes
	available bool
	events    int
}

// attributes has values by paths such as 1/6/0.
type attributes map[string]json.RawMessage

type client struct {
	conn      net.Conn
	outbox    chan []byte
	listening bool
}

// Add gives a node one more body, and returns what takes it off again.
func (s *Server) Add(settings Settings, body *simulators.Body) (stop func()) {
	e := newEndpoint(settings, body)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.nodes == nil {
		s.nodes = map[int]*node{}
	}
	if s.nodes[e.Node] == nil {
		s.nodes[e.Node] = &node{id: e.Node, cache: attributes{"0/40/5": encode(e.Name)}, available: true}
	}
	n := s.nodes[e.Node]
	n.endpoints = append(n.endpoints, e)
	maps.Copy(n.cache, e.attributes())
	s.announce("node_updated", n.describe())
	unwatch := body.Watch(func(news simulators.News) { s.notice(n, e, news) })
	return func() {
		unwatch()
		s.mu.Lock()
		defer s.mu.Unlock()
		if n.endpoints = slices.DeleteFunc(n.endpoints, func(other *endpoint) bool { return other == e }); len(n.endpoints) == 0 {
			delete(s.nodes, n.id)
			s.announce("node_removed", encode(n.id))
		}
	}
}

// SetDown stops the server, or starts it again.
func (s *Server) SetDown(down bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.down = down
	for c := range s.clients {
		_ = c.conn.Close() // a pipe always closes
	}
}

func encode[T any](value T) json.RawMessage {
	data, _ := json.Marshal(value) // only plain values come here
	return data
}

func (n *node) describe() json.RawMessage {
	return fmt.Appendf(nil, `{"node_id":%d,"available":%t,"attributes":%s}`, n.id, n.available, encode(n.cache))
}

func (c *client) send(message []byte) {
	select {
	case c.outbox <- message:
	default:
		_ = c.conn.Close() // a pipe always closes
	}
}

func (s *Server) announce(event string, data json.RawMessage) {
	for c := range s.clients {
		if c.listening {
			c.send(fmt.Appendf(nil, `{"event":%q,"data":%s}`, event, data))
		}
	}
}

// notice passes on what a device reports. A node is away only with all of its bodies, so that a fault stays with its device.
func (s *Server) notice(n *node, e *endpoint, news simulators.News) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if e.body.Answers() || e.Bridged {
		s.refresh(n, e.attributes())
	}
	available := slices.ContainsFunc(n.endpoints, func(e *endpoint) bool { return e.Bridged || !e.body.Has(simulators.Offline) })
	if available != n.available {
		n.available = available
		s.announce("node_updated", n.describe())
	}
	if news != simulators.Clicked || !e.body.Answers() {
		return
	}
	for _, event := range switchEvents(e.body.LastClick()) {
		n.events++
		s.announce("node_event", fmt.Appendf(nil, `{"node_id":%d,"endpoint_id":%d,"cluster_id":59,"event_number":%d,%s}`, n.id, e.Endpoint, n.events, event))
	}
}

func (s *Server) refresh(n *node, heard attributes) {
	for _, path := range slices.Sorted(maps.Keys(heard)) {
		if !slices.Equal(n.cache[path], heard[path]) {
			n.cache[path] = heard[path]
			s.announce("attribute_updated", fmt.Appendf(nil, `[%d,%q,%s]`, n.id, path, heard[path]))
		}
	}
}

// Dial connects to the server, whatever the address.
func (s *Server) Dial(context.Context, string) (net.Conn, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.down {
		return nil, errors.New("connection refused")
	}
	near, far := net.Pipe()
	c := &client{conn: far, outbox: make(chan []byte, maxOutbox)}
	if s.clients == nil {
		s.clients = map[*client]bool{}
	}
	s.clients[c] = true
	go s.serve(c)
	return near, nil
}

// hijacker hands a connection to the WebSocket library without an HTTP server.
type hijacker struct {
	http.ResponseWriter
	conn net.Conn
}

func (h hijacker) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	return h.conn, bufio.NewReadWriter(bufio.NewReader(h.conn), bufio.NewWriter(h.conn)), nil
}

func (s *Server) serve(c *client) {
	ended := make(chan struct{})
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.clients, c)
		close(ended)
		_ = c.conn.Close() // a pipe always closes
	}()
	greeting, err := http.ReadRequest(bufio.NewReader(c.conn))
	if err != nil {
		return
	}
	upgrader := websocket.Upgrader{Error: func(http.ResponseWriter, *http.Request, int, error) {}}
	socket, err := upgrader.Upgrade(hijacker{conn: c.conn}, greeting, nil)
	if err != nil {
		return
	}
	socket.SetReadLimit(1 << 16)
	c.send([]byte(`{"fabric_id":1,"schema_version":11,"min_supported_schema_version":9,"sdk_version":"simulated"}`))
	go func() {
		for {
			select {
			case message := <-c.outbox:
				_ = socket.WriteMessage(websocket.TextMessage, message) // the reader notices the end
			case <-ended:
				return
			}
		}
	}()
	for {
		r := &request{client: c}
		if socket.ReadJSON(r) != nil {
			return
		}
		s.handle(r)
	}
}
