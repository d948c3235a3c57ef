package mattersim

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
)

// giveUpAfter is how long the server tries to reach a node.
const giveUpAfter = 10 * time.Second

// The server's error codes.
const unknownError, nodeNotReady, invalidCommand = 0, 3, 9

type request struct {
	ID      string `json:"message_id"`
	Command string `json:"command"`
	Args    struct {
		Node     int                `json:"node_id"`
		Endpoint int                `json:"endpoint_id"`
		Cluster  int                `json:"cluster_id"`
		Name     string             `json:"command_name"`
		Payload  map[string]float64 `json:"payload"`
		Timed    int                `json:"timed_request_timeout_ms"`
		Path     json.RawMessage    `json:"attribute_path"`
		Value    float64            `json:"value"`
	} `json:"args"`

	client   *client
	answered sync.Once
}

func (r *request) answer(result json.RawMessage) {
	r.answered.Do(func() { r.client.send(fmt.Appendf(nil, `{"message_id":%s,"result":%s}`, encode(r.ID), result)) })
}

func (r *request) refuse(code int, details string) {
	r.answered.Do(func() {
		r.client.send(fmt.Appendf(nil, `{"message_id":%s,"error_code":%d,"details":%s}`, encode(r.ID), code, encode(details)))
	})
}

// paths takes one path, or a list of them.
func (r *request) paths() []string {
	paths := make([]string, 1)
	if json.Unmarshal(r.Args.Path, &paths[0]) != nil && json.Unmarshal(r.Args.Path, &paths) != nil {
		return nil
	}
	return paths
}

func (s *Server) handle(r *request) {
	n, meant := s.route(r)
	if len(meant) == 0 {
		return
	}
	timeout := time.AfterFunc(giveUpAfter, func() { r.refuse(unknownError, "CHIP Error 0x00000032: Timeout") })
	e := meant[0]
	if r.Command == "read_attribute" {
		read := func() {
			if e.body.Answers() || e.Bridged {
				timeout.Stop()
				s.read(n, r, meant)
			}
		}
		if e.Bridged {
			read()
		} else {
			e.body.Receive(false, read)
		}
		return
	}
	e.body.Receive(true, func() {
		result, known := e.carryOut(r)
		switch {
		case !e.body.Answers():
			return
		case known:
			r.answer(result)
		default:
			r.refuse(unknownError, "InteractionModelError: UnsupportedCommand (0x81)")
		}
		timeout.Stop()
	})
}

// route answers what the server can answer itself, and else returns the endpoints that a request is for.
func (s *Server) route(r *request) (*node, []*endpoint) {
	s.mu.Lock()
	defer s.mu.Unlock()
	n := s.nodes[r.Args.Node]
	switch {
	case r.Command == "start_listening":
		nodes := []json.RawMessage{}
		for _, id := range slices.Sorted(maps.Keys(s.nodes)) {
			nodes = append(nodes, s.nodes[id].describe())
		}
		r.client.listening = true
		r.answer(encode(nodes))
	case !slices.Contains([]string{"read_attribute", "write_attribute", "device_command"}, r.Command):
		r.refuse(invalidCommand, "Invalid command")
	case n == nil || !n.available:
		r.refuse(nodeNotReady, fmt.Sprintf("Node %d is not (yet) available.", r.Args.Node))
	default:
		meant := slices.DeleteFunc(slices.Clone(n.endpoints), func(e *endpoint) bool { return !e.isMeant(r) })
		if len(meant) == 0 {
			r.refuse(unknownError, "InteractionModelError: UnsupportedEndpoint (0x7f)")
		}
		return n, meant
	}
	return nil, nil
}

// isMeant goes by the cluster too, since a plug and its meter are two bodies on one endpoint.
func (e *endpoint) isMeant(r *request) bool {
	if r.Command == "device_command" {
		return r.Args.Endpoint == e.Endpoint && e.attributes()[fmt.Sprintf("%d/%d/65532", e.Endpoint, r.Args.Cluster)] != nil
	}
	own := e.attributes()
	return slices.ContainsFunc(r.paths(), func(path string) bool { return own[path] != nil })
}

// read leaves out the paths that the device does not have, as the newer server does.
func (s *Server) read(n *node, r *request, meant []*endpoint) {
	s.mu.Lock()
	defer s.mu.Unlock()
	values := attributes{}
	for _, e := range meant {
		maps.Copy(values, e.attributes())
	}
	maps.DeleteFunc(values, func(path string, _ json.RawMessage) bool { return !slices.Contains(r.paths(), path) })
	s.refresh(n, values)
	r.answer(encode(values))
}

func (e *endpoint) carryOut(r *request) (result json.RawMessage, known bool) {
	a := r.Args
	if r.Command == "write_attribute" {
		_, attribute, _ := strings.Cut(r.paths()[0], "/")
		return json.RawMessage(`[{"Status":0}]`), e.write(attribute, a.Value)
	}
	return json.RawMessage("null"), e.invoke(fmt.Sprint(a.Cluster, " ", a.Name), a.Payload, a.Timed > 0)
}
