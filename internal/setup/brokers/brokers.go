// Package brokers looks for an MQTT broker in the few places where a home has one. It sweeps no addresses.
package brokers

import (
	"context"
	"net"
	"slices"
	"strings"
	"time"

	"readback/internal/transport/mdns"
)

const (
	wait = 1500 * time.Millisecond
	// maxAnnounced bounds how many of the announced brokers are tried.
	maxAnnounced = 8
)

// Search says where to look.
type Search struct {
	// Usual are addresses to try, whether or not they announce themselves.
	Usual []string
	// Group is where mDNS questions go.
	Group string
}

// Home looks on this machine, on Home Assistant's, and for those that announce themselves.
var Home = Search{Usual: []string{"127.0.0.1:1883", "homeassistant.local:1883"}, Group: mdns.Group}

// Find lists the addresses that take a connection. It sends them nothing.
func (s Search) Find(ctx context.Context) (found []string) {
	announced, _ := mdns.Browse(ctx, s.Group, "_mqtt._tcp.local", wait) // without a network, this machine's may still be there
	for _, address := range slices.Concat(s.Usual, announced[:min(len(announced), maxAnnounced)]) {
		if address, ok := s.resolve(ctx, address); ok && !slices.Contains(found, address) && listens(ctx, address) {
			found = append(found, address)
		}
	}
	return found
}

// resolve puts a number in place of a .local name, which a static binary cannot look up when it connects.
func (s Search) resolve(ctx context.Context, address string) (string, bool) {
	host, port, err := net.SplitHostPort(address)
	if err != nil || !strings.HasSuffix(host, ".local") {
		return address, net.ParseIP(host) != nil
	}
	ip, err := mdns.LookUp(ctx, s.Group, host)
	return net.JoinHostPort(ip.String(), port), err == nil
}

func listens(ctx context.Context, address string) bool {
	conn, err := (&net.Dialer{Timeout: wait}).DialContext(ctx, "tcp", address)
	return err == nil && conn.Close() == nil
}
