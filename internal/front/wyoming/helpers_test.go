package wyoming_test

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"readback/internal/front/wyoming"
	"readback/internal/lab/rig/rigtest"
)

const house = `
wyoming: {from: [192.0.2.10, "2001:db8::/64"], rooms: {assist_satellite.hall: Hall, f00d: Porch}}
devices:
  - {id: hall_light, aliases: [门厅灯], kind: light, area: Hall, driver: {type: tasmota, topic: hall}}
  - {id: porch_light, aliases: [门廊灯], kind: light, area: Porch, driver: {type: tasmota, topic: porch}}
  - {id: valve, name: Garden valve, aliases: [花园阀门], kind: valve, driver: {type: tasmota, topic: valve}, safety: {max_on: 30m}}
  - {id: pump, kind: motor, class: pump, driver: {type: tasmota, topic: pump}, safety: {max_on: 30m}}
`

const homeAssistant = "192.0.2.10"

// pipes is a listener without a socket, so that it runs on the fake clock.
type pipes struct {
	conns  chan net.Conn
	closed chan struct{}
}

func (p pipes) Accept() (net.Conn, error) {
	select {
	case conn := <-p.conns:
		return conn, nil
	case <-p.closed:
		return nil, net.ErrClosed
	}
}

func (p pipes) Close() error { close(p.closed); return nil }
func (pipes) Addr() net.Addr { return &net.TCPAddr{} }

type peerConn struct {
	net.Conn
	from string
}

func (c peerConn) RemoteAddr() net.Addr { return &net.TCPAddr{IP: net.ParseIP(c.from), Port: 1} }

// model answers each request with its next tool call. With none left, it never answers.
type model chan string

func (m model) RoundTrip(r *http.Request) (*http.Response, error) {
	select {
	case call := <-m:
		name, arguments, _ := strings.Cut(call, " ")
		w := httptest.NewRecorder()
		_, _ = fmt.Fprintf(w, `{"choices":[{"message":{"role":"assistant","tool_calls":[{"id":"1","type":"function","function":{"name":%q,"arguments":%q}}]}}]}`, name, arguments)
		return w.Result(), nil
	case <-r.Context().Done():
		return nil, r.Context().Err()
	}
}

type home struct {
	*rigtest.House
	server *wyoming.Server
	pipes  pipes
	// context goes with each sentence.
	context string
}

func run(t *testing.T, yaml string, m model, test func(t *testing.T, h home)) {
	rigtest.RunStopped(t, yaml, func(t *testing.T, h *rigtest.House) {
		if m != nil {
			h.Options.ModelTransport = m.inBubble()
		}
		h.Up()
		p := pipes{make(chan net.Conn), make(chan struct{})}
		server := wyoming.Start(h.Hub, p, "test")
		defer server.Stop()
		test(t, home{h, server, p, `"conversation_id":"one"`})
	})
}

// inBubble copies the calls to a channel that the fake clock knows.
func (m model) inBubble() model {
	own := make(model, len(m))
	for len(m) > 0 {
		own <- <-m
	}
	return own
}

func playing(calls ...string) model {
	m := make(model, len(calls))
	for _, call := range calls {
		m <- call
	}
	return m
}

func (h home) with(context string) home {
	h.context = context
	return h
}

func (h home) dial(from string) net.Conn {
	client, server := net.Pipe()
	h.pipes.conns <- peerConn{server, from}
	return client
}

// begin sends a sentence as Home Assistant does, with its data after the header.
func (h home) begin(text string) net.Conn {
	h.T.Helper()
	conn, data := h.dial(homeAssistant), fmt.Sprintf(`{"text":%q,"context":{%s}}`, text, h.context)
	_, err := fmt.Fprintf(conn, "{\"type\":\"transcript\",\"data_length\":%d}\n%s", len(data), data)
	h.Must(err)
	return conn
}

// The ways in which a sentence is answered.
const handled, notHandled, asks = "handled", "not-handled", "handled, and asks"

// reply checks how a sentence was answered, that this can be said aloud, and that it has each phrase, or lacks one that begins with "!".
func (h home) reply(conn net.Conn, want string, phrases ...string) {
	h.T.Helper()
	var e struct {
		Type string
		Data struct {
			Text     string
			Continue bool `json:"continue_conversation"`
		}
	}
	h.Must(json.NewDecoder(conn).Decode(&e))
	h.Must(conn.Close())
	if e.Data.Continue {
		e.Type += ", and asks"
	}
	text := e.Data.Text
	h.T.Logf("%s: %s", e.Type, text)
	if e.Type != want || text == "" || len(text) > 300 || regexp.MustCompile(`[_=/]|[0-9A-Z]{20}`).MatchString(text) {
		h.T.Errorf("got %s, want %s: %s", e.Type, want, text)
	}
	for _, phrase := range phrases {
		if absent, lacks := strings.CutPrefix(phrase, "!"); strings.Contains(text, absent) == lacks {
			h.T.Errorf("want %q of: %s", phrase, text)
		}
	}
}

func (h home) say(text, want string, phrases ...string) {
	h.T.Helper()
	h.reply(h.begin(text), want, phrases...)
}
