// Package matterconn is a client of a Matter server's WebSocket: python-matter-server, or its successor on matter.js.
package matterconn

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/gorilla/websocket"

	"readback/internal/transport/redial"
)

const (
	// maxMessage has room for the list of some hundred nodes, which comes in one piece.
	maxMessage = 32 << 20
	pingEvery  = 10 * time.Second
	// deadAfter ends a connection whose server owes the answer to a ping.
	deadAfter = 10 * time.Second
	writeTime = time.Second
)

// ErrEnded means that the connection had ended, so that nothing was sent.
var ErrEnded = errors.New("the connection to the Matter server was lost")

// URL completes a server's address, which may be a bare host.
func URL(text string) (string, error) {
	text = strings.TrimSpace(text)
	bare := !strings.Contains(text, "://")
	if bare {
		text = "ws://" + text
	}
	u, err := url.Parse(text)
	switch {
	case err != nil || u.Hostname() == "" || (u.Scheme != "ws" && u.Scheme != "wss"):
		return "", errors.New(`the Matter server's url must be like "ws://192.168.1.10:5580/ws"`)
	case u.User != nil || u.RawQuery != "":
		return "", errors.New("the Matter server's url takes no user, password or query")
	}
	if bare && u.Port() == "" {
		u.Host += ":5580"
	}
	if u.Path == "" {
		u.Path = "/ws"
	}
	return u.String(), nil
}

// Conn is one connection. It never reconnects.
type Conn struct {
	socket *websocket.Conn
	work   sync.WaitGroup
	// life is woken by each pong and each answer.
	life *redial.Life
	// writing keeps messages whole.
	writing sync.Mutex
	// telling keeps news in order, and guards the listeners.
	telling   sync.Mutex
	listeners map[uint64]map[*func(News)]bool

	mu           sync.Mutex
	pings, pongs uint64
	lastID       uint64
	calls        map[string]*Call
	// nodes holds values that are replaced and never changed, so that they can be handed out.
	nodes map[uint64]Node
}

func newConn(socket *websocket.Conn) *Conn {
	c := &Conn{socket: socket, listeners: map[uint64]map[*func(News)]bool{}, calls: map[string]*Call{}, nodes: map[uint64]Node{}}
	c.life = redial.NewLife(&c.mu)
	return c
}

// Dial connects, learns the nodes, and begins to listen.
func Dial(ctx context.Context, dial redial.Dialer, address string) (*Conn, error) {
	var stop func() bool
	dialer := websocket.Dialer{NetDialContext: func(_ context.Context, _, host string) (net.Conn, error) {
		stream, err := dial(ctx, host)
		if err == nil {
			stop = context.AfterFunc(ctx, func() { _ = stream.Close() })
		}
		return stream, err
	}}
	socket, _, err := dialer.DialContext(ctx, address, nil)
	c := newConn(socket)
	if err == nil {
		if err = c.greet(); err != nil {
			_ = socket.Close() // the greeting has the reason
		}
	}
	if stop != nil && !stop() {
		err = errors.New("it took the connection and does not answer")
	}
	if errors.Is(err, websocket.ErrBadHandshake) {
		err = errors.New("what answers there is no WebSocket; the path is usually /ws")
	}
	if err != nil {
		// It is not wrapped, since a timeout here has a cause worth telling.
		return nil, fmt.Errorf("no connection to the Matter server %s: %s", address, err.Error())
	}
	c.work.Go(c.receive)
	c.work.Go(c.keepAlive)
	return c, nil
}

func (c *Conn) greet() error {
	const id, mostBefore = "listen", 1000
	c.socket.SetReadLimit(maxMessage)
	c.socket.SetPongHandler(c.takePong)
	var info struct {
		Schema int `json:"schema_version"`
	}
	if err := c.socket.ReadJSON(&info); err != nil || info.Schema == 0 {
		return errors.New("what answers there does not greet as a Matter server")
	}
	if err := c.socket.WriteJSON(request{ID: id, Command: "start_listening"}); err != nil {
		return err
	}
	for range mostBefore {
		var m message
		if err := c.socket.ReadJSON(&m); err != nil {
			return err
		}
		if m.ID != id {
			continue
		}
		var nodes []Node
		if err := cmp.Or(m.refusal(), json.Unmarshal(m.Result, &nodes)); err != nil {
			return err
		}
		for _, node := range nodes {
			c.nodes[node.ID] = node
		}
		return nil
	}
	return errors.New("it does not list its nodes")
}

// Done is closed when the connection has ended.
func (c *Conn) Done() <-chan struct{} { return c.life.Done() }

// Close says goodbye.
func (c *Conn) Close() {
	goodbye := websocket.FormatCloseMessage(websocket.CloseNormalClosure, "")
	_ = c.socket.WriteControl(websocket.CloseMessage, goodbye, time.Now().Add(writeTime)) // it may be gone already
	c.fail(net.ErrClosed)
	c.work.Wait()
}

func (c *Conn) fail(err error) {
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		err = errors.New("it has stopped answering")
	}
	c.life.End(fmt.Errorf("%w: %.200s", ErrEnded, err.Error()))
	_ = c.socket.Close() // the first error is the reason
}

// Ping returns once the server has shown that it is working through what it is sent.
func (c *Conn) Ping(ctx context.Context) error {
	c.mu.Lock()
	c.pings++
	number := c.pings
	c.mu.Unlock()
	if err := c.socket.WriteControl(websocket.PingMessage, strconv.AppendUint(nil, number, 10), time.Now().Add(writeTime)); err != nil {
		c.fail(err)
	}
	return c.life.Await(ctx, func() bool { return c.pongs >= number })
}

func (c *Conn) takePong(payload string) error {
	number, _ := strconv.ParseUint(payload, 10, 64) // a pong may come unasked
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pongs = max(c.pongs, min(number, c.pings))
	c.life.Wake()
	return nil
}

func (c *Conn) keepAlive() {
	for {
		select {
		case <-time.After(pingEvery):
		case <-c.life.Done():
			return
		}
		ctx, cancel := context.WithTimeout(context.Background(), deadAfter)
		if c.Ping(ctx) != nil {
			c.fail(os.ErrDeadlineExceeded)
		}
		cancel()
	}
}

func (c *Conn) receive() {
	for {
		_, data, err := c.socket.ReadMessage()
		if err == nil {
			err = c.take(data)
		}
		if err != nil {
			c.fail(err)
			return
		}
	}
}

// message is an answer or an event.
type message struct {
	ID     string          `json:"message_id"`
	Result json.RawMessage `json:"result"`
	// Code is there in every refusal, and may be zero.
	Code    *int            `json:"error_code"`
	Details string          `json:"details"`
	Event   string          `json:"event"`
	Data    json.RawMessage `json:"data"`
}

// take ends the connection on what it cannot read, since that may have been news.
func (c *Conn) take(data []byte) error {
	var m message
	if err := json.Unmarshal(data, &m); err != nil {
		return fmt.Errorf("it sent a malformed message: %w", err)
	}
	if m.Event != "" {
		return c.takeEvent(m)
	}
	c.takeAnswer(m)
	return nil
}
