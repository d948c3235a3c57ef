package espconn

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
	"syscall"

	"readback/internal/transport/redial"
)

const (
	defaultPort = "6053"
	// maxListed bounds the bytes in which a node describes itself, each message counting for at least leastListed.
	maxListed, leastListed = 1 << 20, 256
)

var hostName = regexp.MustCompile(`^[a-z0-9_]([a-z0-9_.-]{0,251}[a-z0-9_])?$`)

// Address gives every spelling of a host, with or without a port, one form.
func Address(host string) (string, error) {
	name, port, err := net.SplitHostPort(strings.TrimSpace(host))
	if err != nil {
		name, port = strings.Trim(host, " []"), defaultPort
	}
	number, err := strconv.ParseUint(port, 10, 16)
	if ip, notIP := netip.ParseAddr(name); notIP == nil {
		name = ip.Unmap().String()
	} else if name = strings.ToLower(strings.TrimSuffix(name, ".")); !hostName.MatchString(name) {
		err = notIP
	}
	if err != nil || number == 0 {
		return "", errors.New("host must be the node's address or name, like 192.168.1.40, garden.local or garden.local:6053")
	}
	return net.JoinHostPort(name, strconv.FormatUint(number, 10)), nil
}

// Dial connects, learns what the node has, and subscribes to its states. A nil key means no encryption.
func Dial(ctx context.Context, dial redial.Dialer, address string, key []byte) (*Conn, error) {
	socket, err := dial(ctx, address)
	if err != nil {
		// It is not wrapped, since a timeout here has a cause worth telling.
		return nil, fmt.Errorf("no connection to the ESPHome node %s: %s", address, err.Error())
	}
	c := &Conn{
		Remote: socket.RemoteAddr().String(), socket: socket, framer: framer{in: bufio.NewReaderSize(socket, 1024)},
		tracks: map[entityID]*track{},
	}
	c.life = redial.NewLife(&c.mu)
	stop := context.AfterFunc(ctx, func() { _ = socket.Close() })
	err = c.greet(key)
	if !stop() {
		err = errors.New("the node took the connection and does not answer; it may be frozen, or need a key")
	}
	if err != nil {
		_ = socket.Close() // the greeting has the reason
		if isHangUp(err) {
			err = errors.New("the node hung up at once; its connections may all be in use (api.max_connections), or it differs on having a key")
		}
		return nil, fmt.Errorf("ESPHome at %s: %w", address, err)
	}
	for _, e := range c.Node.Entities {
		c.tracks[e.id] = &track{listeners: map[*func(Report)]bool{}}
	}
	c.work.Go(c.receive)
	c.work.Go(c.keepAlive)
	if _, err := c.ask(0); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func isHangUp(err error) bool {
	for _, sign := range []error{io.EOF, io.ErrUnexpectedEOF, io.ErrClosedPipe, syscall.ECONNRESET, syscall.EPIPE} {
		if errors.Is(err, sign) {
			return true
		}
	}
	return false
}

func (c *Conn) greet(key []byte) error {
	if key != nil {
		if err := c.framer.encrypt(c.socket, key); err != nil {
			return err
		}
	}
	// Firmware before 2026.1 wants a password, if only an empty one. Later firmware ignores that message.
	hello := (&Request{kind: helloRequest}).text(1, "Readback").Uint(2, 1).Uint(3, 14)
	if err := c.write(hello, &Request{kind: authRequest}, &Request{kind: infoRequest}); err != nil {
		return err
	}
	for listed := 0; listed < maxListed; {
		kind, body, err := c.framer.next()
		if err != nil {
			return err
		}
		listed += max(len(body), leastListed)
		m, err := parse(body)
		if err == nil {
			err = c.learn(kind, m)
		}
		if err != nil || kind == listDone {
			return err
		}
	}
	return errors.New("the node lists too many entities")
}

func (c *Conn) learn(kind uint16, m Message) error {
	switch kind {
	case helloResponse:
		if c.Node.Minor = m.Uint(2); m.Uint(1) != 1 {
			return fmt.Errorf("the node speaks version %d of the API, and only version 1 is known", m.Uint(1))
		}
	case authResponse:
		if m.Bool(1) {
			return errors.New("the node has an API password, which ESPHome has given up; replace it with api.encryption")
		}
	case disconnectRequest:
		return errors.New("the node asked to disconnect; it may be restarting, or not be set up yet")
	case infoResponse:
		c.Node.describe(m)
		return c.write(&Request{kind: listRequest})
	default:
		c.Node.add(kind, m)
	}
	return nil
}
