package broker

import (
	"errors"
	"log/slog"
	"net"
	"sync"
	"time"

	"readback/internal/share"

	"github.com/mochi-mqtt/server/v2/listeners"
)

const (
	// writeTimeout drops a subscriber that has stopped reading. The library
	// would otherwise hold up whoever publishes to it.
	writeTimeout   = 250 * time.Millisecond
	connectTimeout = 10 * time.Second
)

// listener tracks its sockets, because the library's Close waits for any that never said hello.
type listener struct {
	socket  net.Listener
	limit   int
	serving sync.WaitGroup

	mu     sync.Mutex
	conns  map[net.Conn]bool
	closed bool
}

func newListener(socket net.Listener) *listener {
	return &listener{socket: socket, limit: min(maxClients, share.OpenFiles()/2), conns: map[net.Conn]bool{}}
}

func (*listener) Init(*slog.Logger) error { return nil }
func (*listener) ID() string              { return "tcp" }
func (*listener) Protocol() string        { return "tcp" }
func (l *listener) Address() string       { return l.socket.Addr().String() }
func (*listener) Close(listeners.CloseFn) {}

func (l *listener) Serve(establish listeners.EstablishFn) {
	for {
		conn, err := l.socket.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			time.Sleep(100 * time.Millisecond) // out of file descriptors, most likely
			continue
		}
		l.admit(conn, establish)
	}
}

func (l *listener) admit(conn net.Conn, establish listeners.EstablishFn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed || len(l.conns) >= l.limit || conn.SetDeadline(time.Now().Add(connectTimeout)) != nil {
		_ = conn.Close()
		return
	}
	l.conns[conn] = true
	l.serving.Go(func() {
		_ = establish(l.ID(), impatient{conn}) // a client that leaves badly is its own business
		_ = conn.Close()
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.conns, conn)
	})
}

func (l *listener) shut() {
	l.mu.Lock()
	l.closed = true
	_ = l.socket.Close()
	for conn := range l.conns {
		_ = conn.Close()
	}
	l.mu.Unlock()
	l.serving.Wait()
}

type impatient struct{ net.Conn }

func (c impatient) Write(p []byte) (int, error) {
	if err := c.SetWriteDeadline(time.Now().Add(writeTimeout)); err != nil {
		return 0, err
	}
	n, err := c.Conn.Write(p)
	if err != nil {
		_ = c.Close()
	}
	return n, err
}
