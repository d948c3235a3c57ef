package redial

import (
	"context"
	"net"
	"strings"

	"readback/internal/transport/mdns"
)

// Dialer opens a stream to a host and port.
type Dialer func(ctx context.Context, address string) (net.Conn, error)

// TCP is the Dialer of a real house. Closing its connection, or the death of the process, throws away
// what has not yet left, so that the kernel does not deliver a command once the network is back.
func TCP(ctx context.Context, address string) (net.Conn, error) {
	// A static binary has no resolver for such names.
	if host, port, _ := net.SplitHostPort(address); strings.HasSuffix(host, ".local") {
		if ip, err := mdns.LookUp(ctx, mdns.Group, host); err == nil {
			address = net.JoinHostPort(ip.String(), port)
		}
	}
	conn, err := (&net.Dialer{}).DialContext(ctx, "tcp", address)
	if tcp, ok := conn.(*net.TCPConn); ok {
		_ = tcp.SetLinger(0) // it fails only on a socket that is closed
	}
	return conn, err
}
