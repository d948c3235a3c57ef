// Package mqttconn is an MQTT connection that heals itself and never queues or replays a message.
//
// Paho's own reconnect would resend what was published during an outage, however old.
// So each connection gets a new client with a clean session, and the loop is ours.
package mqttconn

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	paho "github.com/eclipse/paho.mqtt.golang"

	"readback/devices"
	"readback/drivers"
	"readback/internal/transport/topics"
)

const (
	ioTimeout    = 5 * time.Second
	keepAlive    = 10 * time.Second
	goodbyeWait  = 100 * time.Millisecond
	firstRetry   = 100 * time.Millisecond
	longestRetry = 2 * time.Second
	// maxPacket allows for a large Zigbee2MQTT device list.
	maxPacket       = 16 << 20
	filtersPerBatch = 500
)

var errDown = fmt.Errorf("%w: the broker is not connected", devices.ErrNotSent)

// Options say where and how to connect.
type Options struct {
	URL                string
	Username, Password string
	TLS                *tls.Config
	// Name tells this connection from the gateway's others, in logs and in its client id.
	Name string
	// WillTopic gets a retained "offline" if the connection dies.
	WillTopic string
	// OnChange is called after each connect, once subscribed, and after each loss.
	OnChange func(connected bool)
	Log      *slog.Logger
}

// Conn implements drivers.Bus and simulators.Wire.
type Conn struct {
	opts Options
	// id stays the same, so that a new connection ends a half-open one before its will can come late.
	id     string
	router topics.Router
	// kept takes the messages of a connection whose session the broker keeps. It is nil for any other.
	kept func(drivers.Message)
	// delivering keeps messages one at a time, also those from a CatchUp.
	delivering sync.Mutex
	ignored    ignored
	cancel     context.CancelFunc
	done       chan struct{}
	tried      chan struct{}
	wake       chan struct{}

	// subscribing keeps a publish behind the subscriptions made before it.
	subscribing sync.Mutex
	mu          sync.Mutex
	client      paho.Client
	problem     error
	filters     map[string]int
	unsent      map[string]bool
	// sessions counts the connections that have begun or ended.
	sessions atomic.Int64
}

// Dial connects in the background, and keeps connecting until Close.
func Dial(opts Options) *Conn {
	return dial(opts, "readback-"+opts.Name+"-"+strings.ToLower(rand.Text()[:6]), nil)
}

func dial(opts Options, id string, kept func(drivers.Message)) *Conn {
	if opts.Log == nil {
		opts.Log = slog.New(slog.DiscardHandler)
	}
	ctx, cancel := context.WithCancel(context.Background())
	c := &Conn{
		id: id, kept: kept, opts: opts, cancel: cancel, problem: errDown, filters: map[string]int{}, unsent: map[string]bool{},
		done: make(chan struct{}), tried: make(chan struct{}), wake: make(chan struct{}, 1),
	}
	go c.run(ctx)
	return c
}

// AwaitFirstTry waits until the first attempt to connect is over, and returns Problem.
func (c *Conn) AwaitFirstTry(limit time.Duration) error {
	select {
	case <-c.tried:
	case <-time.After(limit):
	}
	return c.Problem()
}

// Problem is nil while connected.
func (c *Conn) Problem() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.problem
}

// Close disconnects, without the will.
func (c *Conn) Close() {
	c.cancel()
	<-c.done
}

func (c *Conn) run(ctx context.Context) {
	defer close(c.done)
	firstTry := sync.OnceFunc(func() { close(c.tried) })
	var logged string
	for wait := firstRetry; ctx.Err() == nil; wait = min(2*wait, longestRetry) {
		began := time.Now()
		err := c.session(ctx, func() { firstTry(); logged = "" })
		if c.setClient(nil, err) && ctx.Err() == nil && c.opts.OnChange != nil {
			c.opts.OnChange(false)
		}
		if firstTry(); ctx.Err() != nil {
			return
		}
		if err.Error() != logged {
			logged = err.Error()
			c.opts.Log.Warn("no connection to the broker; trying on", "connection", c.opts.Name, "error", err)
		}
		if time.Since(began) > 2*ioTimeout {
			wait = firstRetry
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
}

// session is one connection, from its start to the error that ends it.
func (c *Conn) session(ctx context.Context, connected func()) error {
	lost := make(chan error, 1)
	options := paho.NewClientOptions().AddBroker(c.opts.URL).
		SetClientID(c.id).
		SetUsername(c.opts.Username).SetPassword(c.opts.Password).SetTLSConfig(c.opts.TLS).
		SetProtocolVersion(4).SetCleanSession(c.kept == nil).SetAutoReconnect(false).SetConnectRetry(false).
		SetKeepAlive(keepAlive).SetPingTimeout(ioTimeout).SetConnectTimeout(ioTimeout).SetWriteTimeout(ioTimeout).
		SetMaxIncomingPacketSize(maxPacket).SetCustomOpenConnectionFn(openSocket).
		SetLogger(slog.New(slog.DiscardHandler)). // the default formats a line for every packet, and drops it
		SetConnectionLostHandler(func(_ paho.Client, err error) { lost <- err }).
		SetDefaultPublishHandler(func(_ paho.Client, m paho.Message) {
			c.deliver(drivers.Message{Topic: m.Topic(), Payload: m.Payload(), Retained: m.Retained()})
		})
	if c.opts.WillTopic != "" {
		options.SetWill(c.opts.WillTopic, "offline", 1, true)
	}
	client := paho.NewClient(options)
	defer client.Disconnect(uint(goodbyeWait.Milliseconds()))
	if err := await(ctx, client.Connect()); err != nil {
		return err
	}
	c.setClient(client, nil)
	c.subscribeUnsent()
	connected()
	if c.opts.OnChange != nil {
		c.opts.OnChange(true)
	}
	for {
		select {
		case <-c.wake:
			c.subscribeUnsent()
		case err := <-lost:
			return fmt.Errorf("the connection was lost: %w", err)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (c *Conn) deliver(m drivers.Message) {
	if c.kept != nil {
		c.kept(m)
		return
	}
	c.delivering.Lock()
	defer c.delivering.Unlock()
	c.router.Deliver(m)
}

// setClient reports whether there was a connection before.
func (c *Conn) setClient(client paho.Client, problem error) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	had := c.client != nil
	c.client, c.problem = client, problem
	c.sessions.Add(1)
	for filter := range c.filters {
		c.unsent[filter] = true
	}
	return had
}

func await(ctx context.Context, token paho.Token) error {
	select {
	case <-token.Done():
		return token.Error()
	default:
	}
	ctx, cancel := context.WithTimeout(ctx, 2*ioTimeout)
	defer cancel()
	select {
	case <-token.Done():
		return token.Error()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Subscribe implements drivers.Bus.
func (c *Conn) Subscribe(filter string, handle func(drivers.Message)) (cancel func()) {
	remove := c.router.Add(filter, handle)
	c.mu.Lock()
	c.filters[filter]++
	c.unsent[filter] = true // also if it is known, so that the newcomer gets retained messages
	c.mu.Unlock()
	select {
	case c.wake <- struct{}{}:
	default:
	}
	return sync.OnceFunc(func() {
		remove()
		c.subscribing.Lock()
		defer c.subscribing.Unlock()
		c.mu.Lock()
		c.filters[filter]--
		client, last := c.client, c.filters[filter] == 0
		if last {
			delete(c.filters, filter)
			delete(c.unsent, filter)
		}
		c.mu.Unlock()
		if last && client != nil {
			client.Unsubscribe(filter)
		}
	})
}

// subscribeUnsent hands new filters to the broker, and returns the client if there is one.
func (c *Conn) subscribeUnsent() paho.Client {
	c.subscribing.Lock()
	defer c.subscribing.Unlock()
	c.mu.Lock()
	client := c.client
	var filters []string
	if client != nil && len(c.unsent) > 0 {
		filters = slices.Collect(maps.Keys(c.unsent))
		clear(c.unsent)
	}
	c.mu.Unlock()
	var level byte
	if c.kept != nil {
		level = 1 // a broker keeps only those
	}
	for batch := range slices.Chunk(filters, filtersPerBatch) {
		qos := make(map[string]byte, len(batch))
		for _, filter := range batch {
			qos[filter] = level
		}
		go c.logRefusals(client.SubscribeMultiple(qos, nil))
	}
	return client
}

func (c *Conn) logRefusals(token paho.Token) {
	subscription, ok := token.(*paho.SubscribeToken)
	if !ok || !token.WaitTimeout(ioTimeout) {
		return
	}
	for filter, code := range subscription.Result() {
		if code == 0x80 {
			c.opts.Log.Error("the broker refused a subscription; check its access rules", "filter", filter)
		}
	}
}

// Publish implements drivers.Bus.
func (c *Conn) Publish(ctx context.Context, topic string, payload []byte) error {
	_, err := c.start(ctx, topic, payload, 0, false)
	return err
}

// PublishAcked sends at QoS 1. The message has reached the broker once acked returns nil.
func (c *Conn) PublishAcked(ctx context.Context, topic string, payload []byte, retain bool) (acked func() error) {
	token, err := c.start(ctx, topic, payload, 1, retain)
	if err != nil {
		return func() error { return err }
	}
	return func() error { return await(ctx, token) }
}

func (c *Conn) start(ctx context.Context, topic string, payload []byte, qos byte, retain bool) (paho.Token, error) {
	client := c.subscribeUnsent()
	switch {
	case ctx.Err() != nil:
		return nil, fmt.Errorf("%w: %w", devices.ErrNotSent, ctx.Err())
	case client == nil || !client.IsConnectionOpen():
		return nil, errDown
	}
	token := client.Publish(topic, qos, retain, payload)
	select {
	case <-token.Done():
		if errors.Is(token.Error(), paho.ErrNotConnected) {
			return nil, errDown
		}
		return token, token.Error()
	default:
		return token, nil
	}
}

// Send implements simulators.Wire.
func (c *Conn) Send(topic string, payload []byte, retain bool) error {
	_, err := c.start(context.Background(), topic, payload, 0, retain)
	return err
}

// Listen implements simulators.Wire.
func (c *Conn) Listen(filter string, handle func(topic string, payload []byte)) (cancel func()) {
	return c.Subscribe(filter, func(m drivers.Message) { handle(m.Topic, m.Payload) })
}

// Flush waits until the broker has taken everything sent and subscribed so far.
func (c *Conn) Flush() error {
	client := c.subscribeUnsent()
	if client == nil {
		return errDown
	}
	// A broker answers in order, and unsubscribing from nothing does nothing.
	return await(context.Background(), client.Unsubscribe("readback-flush"))
}
