package api

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"syscall"

	"readback/safety"
)

var errHungUp = errors.New("the caller hung up before this was taken")

type connKey struct{}

// WithConn is an http.Server's ConnContext. It lets the API drop a start whose caller has gone.
func WithConn(ctx context.Context, conn net.Conn) context.Context {
	return context.WithValue(ctx, connKey{}, Socket(conn))
}

// Socket is the connection beneath TLS.
func Socket(conn net.Conn) net.Conn {
	if secured, ok := conn.(*tls.Conn); ok {
		return secured.NetConn()
	}
	return conn
}

// stillThere asks the kernel. After a stall the request and the hang-up are both waiting,
// and the request's context would end only once the start is on its way.
func stillThere(ctx context.Context, move safety.Move) error {
	socket, ok := ctx.Value(connKey{}).(syscall.Conn)
	if move != safety.Start || !ok {
		return nil
	}
	var gone bool
	raw, err := socket.SyscallConn()
	if err == nil {
		err = raw.Control(func(fd uintptr) { gone = hungUp(fd) })
	}
	if gone || err != nil {
		return errHungUp
	}
	return nil
}
