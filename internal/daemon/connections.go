package daemon

import (
	"net"
	"net/http"
	"slices"
	"sync"

	"readback/internal/front/api"
	"readback/internal/share"
)

const maxConnections = 2048

// connections keeps room for a new one, which may carry a stop, by closing an old one.
type connections struct {
	limit int

	mu sync.Mutex
	// idle and busy are oldest first. One that has not yet sent a request is idle.
	idle, busy []net.Conn
}

// newConnections leaves half of the process's files to the broker, and a quarter to the rest.
func newConnections() *connections {
	return &connections{limit: min(maxConnections, share.OpenFiles()/4)}
}

// track is an http.Server's ConnState.
func (c *connections) track(conn net.Conn, state http.ConnState) {
	c.mu.Lock()
	defer c.mu.Unlock()
	isThis := func(other net.Conn) bool { return other == conn }
	count := len(c.idle) + len(c.busy)
	c.idle, c.busy = slices.DeleteFunc(c.idle, isThis), slices.DeleteFunc(c.busy, isThis)
	known := len(c.idle)+len(c.busy) < count
	switch {
	case state == http.StateNew:
		c.idle = append(c.idle, conn)
		c.makeRoom()
	case known && state == http.StateIdle:
		c.idle = append(c.idle, conn)
	case known && state == http.StateActive:
		c.busy = append(c.busy, conn)
	}
}

// makeRoom spares the newest idle ones, whose requests may be on their way.
func (c *connections) makeRoom() {
	if len(c.idle)+len(c.busy) <= c.limit {
		return
	}
	from := &c.busy
	if len(c.idle) > c.limit/4 {
		from = &c.idle
	}
	_ = api.Socket((*from)[0]).Close() // closing TLS itself could wait for the client
	*from = (*from)[1:]
}
