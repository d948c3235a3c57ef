package mqttconn

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/url"
	"runtime"
	"sync"
	"time"

	paho "github.com/eclipse/paho.mqtt.golang"
	"golang.org/x/net/proxy"

	"readback/internal/transport/broker"
)

// maxUnwritten is where Write waits, as it would for the kernel's own buffer.
const maxUnwritten = 32 << 10

func openSocket(address *url.URL, o paho.ClientOptions) (net.Conn, error) {
	if address.Scheme == "ws" || address.Scheme == "wss" {
		return paho.NewWebsocket(address.String(), o.TLSConfig, o.ConnectTimeout, o.HTTPHeaders, o.WebsocketOptions)
	}
	ctx, cancel := context.WithTimeout(context.Background(), o.ConnectTimeout)
	defer cancel()
	dial := proxy.Dial // follows ALL_PROXY and NO_PROXY
	if broker.IsLoopback(address.Host) {
		dial = o.Dialer.DialContext
	}
	conn, err := dial(ctx, "tcp", address.Host)
	if err == nil && address.Scheme != "tcp" && address.Scheme != "mqtt" {
		conn, err = secure(ctx, conn, address.Hostname(), o.TLSConfig)
	}
	if err != nil {
		return nil, err
	}
	return newSocket(conn), nil
}

func secure(ctx context.Context, conn net.Conn, host string, config *tls.Config) (net.Conn, error) {
	if config = config.Clone(); config == nil {
		config = &tls.Config{}
	}
	config.ServerName = cmp.Or(config.ServerName, host)
	secured := tls.Client(conn, config)
	if err := secured.HandshakeContext(ctx); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return secured, nil
}

// socket lets packets share system calls. Paho makes three to read one, and one to write it.
// What is unwritten when the connection ends is dropped with it.
type socket struct {
	net.Conn
	reader  *bufio.Reader
	drained chan struct{}

	mu        sync.Mutex
	changed   sync.Cond
	unwritten []byte
	err       error
}

func newSocket(conn net.Conn) *socket {
	s := &socket{Conn: conn, reader: bufio.NewReaderSize(conn, 16<<10), drained: make(chan struct{})}
	s.changed.L = &s.mu
	go s.drain()
	return s
}

func (s *socket) Read(p []byte) (int, error) { return s.reader.Read(p) }

func (s *socket) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.err == nil && len(s.unwritten) >= maxUnwritten {
		s.changed.Wait()
	}
	if s.err != nil {
		return 0, s.err
	}
	s.unwritten = append(s.unwritten, p...)
	s.changed.Broadcast()
	return len(p), nil
}

// SetWriteDeadline does nothing, since drain sets its own.
func (s *socket) SetWriteDeadline(time.Time) error { return nil }

func (s *socket) drain() {
	defer close(s.drained)
	var data []byte
	for {
		s.mu.Lock()
		for s.err == nil && len(s.unwritten) == 0 {
			s.changed.Wait()
		}
		data, s.unwritten = s.unwritten, data[:0]
		s.changed.Broadcast()
		s.mu.Unlock()
		if len(data) == 0 {
			return
		}
		_ = s.Conn.SetWriteDeadline(time.Now().Add(ioTimeout)) // if it is closed, Write says so
		if _, err := s.Conn.Write(data); err != nil {
			s.end(errors.Join(err, s.Conn.Close()))
			return
		}
		runtime.Gosched() // under load, others fill the next write meanwhile
	}
}

func (s *socket) end(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err == nil {
		s.err = err
	}
	s.changed.Broadcast()
}

// Close gives the last packets a moment to leave.
func (s *socket) Close() error {
	s.end(net.ErrClosed)
	select {
	case <-s.drained:
	case <-time.After(goodbyeWait):
	}
	return s.Conn.Close()
}
