// Package redial keeps one connection to each peer for as long as a driver needs it.
// It holds no message, so nothing is sent again after a reconnect.
package redial

import (
	"context"
	"errors"
	"sync"
	"time"

	"readback/internal/clock"
)

const (
	// dialTime bounds one attempt, with its handshake.
	dialTime = 8 * time.Second
	// Attempts are leastPause apart while somebody waits, and else further and further, up to longestPause.
	leastPause   = 200 * time.Millisecond
	longestPause = 10 * time.Second
)

// ErrLeft is what a member gets that has not joined, or has left.
var ErrLeft = errors.New("the driver is not running")

// Conn is a connection that has been made.
type Conn interface {
	// Done is closed when the connection has ended.
	Done() <-chan struct{}
	Close()
}

// Pool has a link for each name that has members. The zero Pool is ready for use.
type Pool[C Conn] struct {
	mu    sync.Mutex
	links map[string]*link[C]
}

// Member is one user of a link.
type Member[C Conn] struct {
	pool *Pool[C]
	link *link[C]
	// up is called with each connection, and returns what to call when that has ended or the member leaves.
	up   func(C) (down func())
	down func()
}

type link[C Conn] struct {
	name   string
	users  int // guarded by the pool
	cancel context.CancelFunc
	ended  chan struct{}
	// wanted cuts a pause short.
	wanted chan struct{}

	// news keeps the calls to members in order.
	news    sync.Mutex
	members map[*Member[C]]bool

	mu      sync.Mutex
	conn    *C
	problem error
	// tried is closed, and replaced, after each attempt.
	tried chan struct{}
}

// Join connects in the background, unless the name has a link already.
func (p *Pool[C]) Join(name string, dial func(context.Context) (C, error), up func(C) (down func())) *Member[C] {
	m := &Member[C]{pool: p, link: p.use(name, dial), up: up}
	m.link.news.Lock()
	defer m.link.news.Unlock()
	m.link.members[m] = true
	if conn, _, _ := m.link.look(); conn != nil {
		m.down = up(*conn)
	}
	return m
}

func (p *Pool[C]) use(name string, dial func(context.Context) (C, error)) *link[C] {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.links == nil {
		p.links = map[string]*link[C]{}
	}
	if p.links[name] == nil {
		ctx, cancel := context.WithCancel(context.Background())
		p.links[name] = &link[C]{
			name: name, cancel: cancel, ended: make(chan struct{}), wanted: make(chan struct{}, 1),
			members: map[*Member[C]]bool{}, tried: make(chan struct{}),
		}
		go p.links[name].run(ctx, dial)
	}
	p.links[name].users++
	return p.links[name]
}

// Leave must be called once. The last member to leave closes the connection.
func (m *Member[C]) Leave() {
	l := m.link
	l.news.Lock()
	delete(l.members, m)
	m.hangUp()
	l.news.Unlock()

	m.pool.mu.Lock()
	l.users--
	last := l.users == 0
	if last {
		delete(m.pool.links, l.name)
	}
	m.pool.mu.Unlock()
	if last {
		l.cancel()
		<-l.ended
	}
}

func (m *Member[C]) hangUp() {
	if m.down != nil {
		m.down()
		m.down = nil
	}
}

// Conn returns the connection. Without one it waits for the end of one attempt, and says why that failed.
// A nil Member gives ErrLeft.
func (m *Member[C]) Conn(ctx context.Context) (none C, err error) {
	if m == nil {
		return none, ErrLeft
	}
	conn, tried, earlier := m.link.look()
	if conn != nil {
		return *conn, nil
	}
	select {
	case m.link.wanted <- struct{}{}:
	default:
	}
	select {
	case <-tried:
	case <-m.link.ended:
		return none, ErrLeft
	case <-ctx.Done():
		if earlier != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
			return none, earlier
		}
		return none, ctx.Err()
	}
	conn, _, err = m.link.look()
	switch {
	case conn != nil:
		return *conn, nil
	case err == nil:
		err = errors.New("the connection ended as soon as it was made")
	}
	return none, err
}

// look returns the connection if it lasts, and why the last attempt failed if it did.
func (l *link[C]) look() (conn *C, tried <-chan struct{}, problem error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.conn != nil {
		select {
		case <-(*l.conn).Done():
		default:
			conn = l.conn
		}
	}
	return conn, l.tried, l.problem
}

func (l *link[C]) noteAttempt(conn *C, problem error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	close(l.tried)
	l.conn, l.problem, l.tried = conn, problem, make(chan struct{})
}

func (l *link[C]) run(ctx context.Context, dial func(context.Context) (C, error)) {
	defer close(l.ended)
	for pause := leastPause; ; pause = min(2*pause, longestPause) {
		attempt, cancel := context.WithTimeout(ctx, dialTime)
		conn, err := dial(attempt)
		cancel()
		began := time.Now()
		if err == nil {
			l.serve(ctx, conn)
		} else {
			l.noteAttempt(nil, err)
		}
		if time.Since(began) > longestPause {
			pause = leastPause
		}
		if clock.Sleep(ctx, leastPause) != nil {
			return
		}
		select {
		case <-time.After(pause - leastPause):
		case <-l.wanted:
		case <-ctx.Done():
			return
		}
	}
}

func (l *link[C]) serve(ctx context.Context, conn C) {
	l.news.Lock()
	l.noteAttempt(&conn, nil)
	for m := range l.members {
		m.down = m.up(conn)
	}
	l.news.Unlock()
	select {
	case <-conn.Done():
	case <-ctx.Done():
	}
	conn.Close()
	l.news.Lock()
	defer l.news.Unlock()
	for m := range l.members {
		m.hangUp()
	}
}
