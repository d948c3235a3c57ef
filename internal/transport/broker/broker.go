// Package broker is the MQTT broker that the gateway runs when none is configured.
package broker

import (
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"log/slog"
	"net"
	"slices"
	"strings"
	"time"

	mochi "github.com/mochi-mqtt/server/v2"
	"github.com/mochi-mqtt/server/v2/packets"
)

// Limits of the embedded broker.
const (
	maxPacket  = 4 << 20
	maxClients = 2_000
	maxQueued  = 8_192
	readyWait  = 3 * time.Second
)

// gatewayUser is the name under which the gateway's own connections sign in.
const gatewayUser = "$readback"

// Options configure the broker.
type Options struct {
	Listen string
	// Username and Password are required of every other client, if set.
	Username, Password string
	// Prefix is the part of the topic tree in which only the gateway publishes, apart from requests.
	Prefix string
	// Ready, if set, holds other clients back until it closes, so that the gateway hears their first words.
	Ready <-chan struct{}
}

// Broker is a running broker.
type Broker struct {
	server   *mochi.Server
	listener *listener
	secret   string
}

// IsLoopback reports whether a listen address can be reached only from this machine.
func IsLoopback(address string) bool {
	host, _, err := net.SplitHostPort(address)
	return err == nil && (host == "localhost" || net.ParseIP(host).IsLoopback())
}

// Start listens and serves in the background.
func Start(opts Options) (*Broker, error) {
	if !IsLoopback(opts.Listen) && (opts.Username == "" || opts.Password == "") {
		return nil, errors.New("the embedded broker needs a username and a password to listen beyond loopback")
	}
	socket, err := net.Listen("tcp", opts.Listen)
	if err != nil {
		return nil, err
	}
	limits := mochi.NewDefaultServerCapabilities()
	limits.MaximumPacketSize, limits.MaximumClients, limits.MaximumClientWritesPending = maxPacket, maxClients, maxQueued
	limits.MaximumMessageExpiryInterval = 0 // retained state must not expire
	limits.MaximumSessionExpiryInterval = 24 * 60 * 60
	b := &Broker{
		server:   mochi.New(&mochi.Options{Capabilities: limits, Logger: slog.New(slog.DiscardHandler)}),
		listener: newListener(socket), secret: rand.Text(),
	}
	err = errors.Join(
		b.server.AddHook(&access{opts: opts, secret: b.secret}, nil),
		b.server.AddHook(&absentees{server: b.server}, nil),
		b.server.AddListener(b.listener),
	)
	if err == nil {
		err = b.server.Serve()
	}
	if err != nil {
		return nil, errors.Join(err, socket.Close())
	}
	return b, nil
}

// URL is where clients on this machine connect.
func (b *Broker) URL() string {
	host, port, _ := net.SplitHostPort(b.listener.Address())
	if net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return "tcp://" + net.JoinHostPort(host, port)
}

// Credentials are those of the gateway's own connections. They last as long as the broker.
func (b *Broker) Credentials() (username, password string) { return gatewayUser, b.secret }

// Close drops every client.
func (b *Broker) Close() error {
	b.listener.shut()
	return b.server.Close()
}

// access denies by default, which the library's own ledger does not.
type access struct {
	mochi.HookBase
	opts   Options
	secret string
}

func (*access) ID() string { return "access" }

func (*access) Provides(event byte) bool {
	return event == mochi.OnConnectAuthenticate || event == mochi.OnACLCheck
}

func (a *access) OnConnectAuthenticate(client *mochi.Client, pk packets.Packet) bool {
	equal := func(got []byte, want string) bool { return subtle.ConstantTimeCompare(got, []byte(want)) == 1 }
	if string(pk.Connect.Username) == gatewayUser {
		return equal(pk.Connect.Password, a.secret)
	}
	if a.opts.Ready != nil {
		select {
		case <-a.opts.Ready:
		case <-time.After(readyWait):
		}
	}
	// A will is published without passing the access check.
	if pk.Connect.WillFlag && !a.OnACLCheck(client, pk.Connect.WillTopic, true) {
		return false
	}
	return a.opts.Password == "" || (equal(pk.Connect.Username, a.opts.Username) && equal(pk.Connect.Password, a.opts.Password))
}

// OnACLCheck keeps other clients from forging the gateway's events.
func (a *access) OnACLCheck(client *mochi.Client, topic string, write bool) bool {
	rest, ours := strings.CutPrefix(topic, a.opts.Prefix+"/")
	if !write || !ours || string(client.Properties.Username) == gatewayUser {
		return true
	}
	levels := strings.Split(rest, "/")
	published := []string{"status", "events", "writes", "alerts", "tools", "replies"}
	if (levels[0] == "devices" || levels[0] == "homeassistant") && len(levels) > 2 {
		return levels[2] != "state" && levels[2] != "availability"
	}
	return !slices.Contains(published, levels[0])
}
