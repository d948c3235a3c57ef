// Package wyoming makes the gateway a conversation agent for Home Assistant, by the Wyoming protocol.
//
// The protocol has no authentication, so only listed addresses may connect, and every speaker is an agent.
//
// A stop is never refused for want of room. A few sentences at a time have a seat: they may go to a model, and keep
// their connection. Any further one still meets the grammar, which is all that a stop needs. When the connections are
// used up, the oldest without a seat gives way to the new one; what it has sent to a device goes on.
package wyoming

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"readback/internal/clock"
	"readback/internal/hub"
	"readback/internal/transport/hapconn"
)

const (
	maxConnections, maxSeats = 64, 16
	// maxEvents bounds one connection. Home Assistant sends one on each.
	maxEvents = 100
	// frameWait bounds the reading of one event, and the writing of one.
	frameWait = 15 * time.Second
	// lingerWait is how long the rest of a bad frame is read, so that the close does not reset the connection.
	lingerWait  = time.Second
	acceptPause = 100 * time.Millisecond
)

// Server answers one listener. Its methods are safe for concurrent use.
type Server struct {
	hub      *hub.Hub
	listener net.Listener
	info     []byte
	ctx      context.Context
	stop     context.CancelFunc
	work     sync.WaitGroup

	heard heard
	turns turns

	// mu guards connections, which are oldest first, and their seats.
	mu          sync.Mutex
	connections []*connection
}

type connection struct {
	net.Conn
	peer netip.Addr
	end  context.CancelFunc
	// interrupt cancels its sentence. It is nil unless that has a seat.
	interrupt context.CancelFunc
}

// Start serves a listener, which it then owns. Who may connect is read from the config in force each time.
func Start(h *hub.Hub, listener net.Listener, version string) *Server {
	s := &Server{hub: h, listener: listener, info: info(version)}
	s.ctx, s.stop = context.WithCancel(context.Background())
	s.work.Go(s.accept)
	return s
}

// Stop closes everything, and waits for the sentences under way to give up.
func (s *Server) Stop() {
	s.stop()
	_ = s.listener.Close() // nothing more can be done about it
	s.work.Wait()
}

func (s *Server) accept() {
	for s.ctx.Err() == nil {
		conn, err := s.listener.Accept()
		if err != nil { // such as too many open files, which passes
			_ = clock.Sleep(s.ctx, acceptPause)
			continue
		}
		from, _ := netip.ParseAddrPort(conn.RemoteAddr().String()) // no network has the zero address
		c := &connection{Conn: conn, peer: from.Addr().Unmap().WithZone("")}
		if !s.allows(c.peer) {
			_ = conn.Close()
			s.noteRefused(c.peer)
			continue
		}
		ctx := s.admit(c)
		s.work.Go(func() { s.serve(ctx, c) })
	}
}

func (s *Server) allows(peer netip.Addr) bool {
	section := s.hub.Config().Wyoming
	return section != nil && section.Allows(peer)
}

// admit returns the connection's context, whose end closes it.
func (s *Server) admit(c *connection) (ctx context.Context) {
	ctx, c.end = context.WithCancel(s.ctx)
	context.AfterFunc(ctx, func() { _ = c.Close() })
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.connections) >= maxConnections {
		oldest := slices.IndexFunc(s.connections, func(other *connection) bool { return other.interrupt == nil }) // there are fewer seats
		s.connections[oldest].end()
		s.connections = slices.Delete(s.connections, oldest, oldest+1)
	}
	s.connections = append(s.connections, c)
	return ctx
}

func (s *Server) release(c *connection) {
	c.end()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.connections = slices.DeleteFunc(s.connections, func(other *connection) bool { return other == c })
}

// takeSeat reports whether one was free.
func (s *Server) takeSeat(c *connection, interrupt context.CancelFunc) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	taken := 0
	for _, other := range s.connections {
		if other.interrupt != nil {
			taken++
		}
	}
	if taken < maxSeats {
		c.interrupt = interrupt
	}
	return taken < maxSeats
}

func (s *Server) leaveSeat(c *connection) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c.interrupt = nil
}

func (s *Server) serve(ctx context.Context, c *connection) {
	defer s.release(c)
	defer func() {
		if cause := recover(); cause != nil {
			s.hub.Log.Error("a spoken request failed", "panic", cause, "stack", string(debug.Stack()))
		}
	}()
	frames := newDecoder(c)
	for range maxEvents {
		_ = c.SetReadDeadline(time.Now().Add(frameWait)) // on a closed connection, the read fails too
		e, err := frames.next()
		if errors.Is(err, errMalformed) {
			c.refuse(err)
		}
		if err != nil || !s.allows(c.peer) { // a reload may have taken it off the list
			return
		}
		if reply := s.respond(ctx, c, e); reply != nil && c.send(reply) != nil {
			return
		}
	}
}

// respond is nil for an event that the gateway has no use for, as the protocol asks.
func (s *Server) respond(ctx context.Context, c *connection, e event) []byte {
	switch e.Type {
	case "describe":
		return s.info
	case "ping":
		return encode("pong", said{Text: e.Data.Text})
	case "transcript":
		return s.hear(ctx, c, e.Data).frame()
	}
	return nil
}

func (c *connection) send(frame []byte) error {
	_ = c.SetWriteDeadline(time.Now().Add(frameWait)) // on a closed connection, the write fails too
	_, err := c.Write(frame)
	return err
}

// refuse says why the connection ends, and lets the peer read that. Each step may fail, since the peer may be gone.
func (c *connection) refuse(why error) {
	_ = c.send(encode("error", said{Text: why.Error()}))
	if tcp, ok := c.Conn.(*net.TCPConn); ok {
		_ = tcp.CloseWrite()
	}
	_ = c.SetReadDeadline(time.Now().Add(lingerWait))
	_, _ = io.Copy(io.Discard, c)
}

// Announce makes the service known over mDNS until it stops, unless it listens only on loopback.
func (s *Server) Announce(address *net.TCPAddr) {
	if address.IP.IsLoopback() {
		return
	}
	cfg := s.hub.Config()
	host, _ := os.Hostname() // the data directory still tells two gateways on one machine apart
	// Home Assistant knows the service again by this name, so it must outlast a restart.
	suffix := fmt.Sprintf("%.3X", sha256.Sum256([]byte(host+"\n"+cfg.DataDir)))
	announcement := hapconn.Announcement{
		Type: "_wyoming._tcp", Name: "Readback-" + suffix, Host: "readback-voice-" + suffix, Address: address, Interfaces: cfg.Wyoming.Interfaces,
		Text: func() map[string]string { return nil }, Log: s.hub.Log,
	}
	s.work.Go(func() { announcement.Run(s.ctx) })
}
