// Package espconn is a client of ESPHome's native API, plain or with Noise.
//
// The API has no reads and no acknowledgements. But the firmware answers pings in order, sends every state
// again for each subscription, and takes a value at the moment that it sends it. So a state that follows
// the answer to a ping is newer than that ping.
package espconn

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"sync"
	"time"

	"readback/internal/transport/redial"
)

const (
	pingEvery = 10 * time.Second
	// deadAfter ends a connection whose node owes the answer to a ping, and with it any command still on its way.
	deadAfter = 6 * time.Second
	// overdueAfter is when such a node is in doubt.
	overdueAfter = time.Second
	// maxQuestions keeps reads from filling the firmware's inbox ahead of a stop.
	maxQuestions = 4
	// askAgainAfter is for a subscription that the firmware drops, as it does while it answers another.
	askAgainAfter = 120 * time.Millisecond
)

// ErrEnded means that the connection had ended, so that nothing was sent.
var ErrEnded = errors.New("the connection to the ESPHome node was lost")

// Report is a state or an event, as the node sent it.
type Report struct {
	State Message
	// Changed is true if it differs from the one before it on this connection.
	Changed bool
	// First is true if the listener has had none before it.
	First bool
	// Pushed is true if it cannot be a repetition that a subscription has caused.
	Pushed bool
}

// Conn is one connection. It never reconnects.
type Conn struct {
	Node Node
	// Remote is the address that the host's name has led to.
	Remote string

	socket net.Conn
	work   sync.WaitGroup
	// life is woken by each pong and each state.
	life *redial.Life

	// writing keeps frames whole, and pings in the order of their numbers.
	writing sync.Mutex
	framer  framer
	// telling keeps reports in order, and guards the listeners.
	telling sync.Mutex

	mu    sync.Mutex
	pongs uint64
	// unanswered has the pings after the last pong, oldest first.
	unanswered []ping
	// lastAsk is the number of the last ping that a subscription followed.
	lastAsk uint64
	// proofOfCommand is the number of the ping whose answer shows that the last command was taken.
	proofOfCommand uint64
	tracks         map[entityID]*track
}

type ping struct {
	sent       time.Time
	subscribes bool
}

// track is what has been heard of one entity.
type track struct {
	state Message
	raw   []byte
	// pongs is how many had come before the state.
	pongs uint64
	// repeats is how many of its next states may be owed to subscriptions.
	repeats   int
	listeners map[*func(Report)]bool
}

// Done is closed when the connection has ended.
func (c *Conn) Done() <-chan struct{} { return c.life.Done() }

// Close says goodbye, which frees the node's slot without a warning in its log. It first gives
// the node a moment to take the last command, which may be a stop and would be lost in the hang-up.
func (c *Conn) Close() {
	c.mu.Lock()
	pending := c.pongs < c.proofOfCommand
	c.mu.Unlock()
	if pending {
		ctx, cancel := context.WithTimeout(context.Background(), overdueAfter)
		_ = c.Ping(ctx) // it is closed either way
		cancel()
	}
	_ = c.send(&Request{kind: disconnectRequest}) // it may be gone already
	c.fail(net.ErrClosed)
	c.work.Wait()
}

func (c *Conn) fail(err error) {
	if errors.Is(err, os.ErrDeadlineExceeded) {
		err = errors.New("it has stopped answering")
	}
	c.life.End(fmt.Errorf("%w: %s", ErrEnded, err.Error()))
	_ = c.socket.Close() // the first error is the reason
}

// Send writes commands in one piece, and waits for no answer.
func (c *Conn) Send(requests ...*Request) error {
	err := c.send(requests...)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.proofOfCommand = c.pings() + 1
	return err
}

func (c *Conn) send(requests ...*Request) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	if err := c.life.Err(); err != nil {
		return err
	}
	err := c.write(requests...)
	if err != nil {
		c.fail(err)
	}
	return err
}

func (c *Conn) write(requests ...*Request) (err error) {
	var out []byte
	for _, r := range requests {
		if out, err = c.framer.append(out, r); err != nil {
			return err
		}
	}
	if err = c.socket.SetWriteDeadline(time.Now().Add(overdueAfter)); err == nil {
		_, err = c.socket.Write(out)
	}
	return err
}

func (c *Conn) pings() uint64 { return c.pongs + uint64(len(c.unanswered)) }

// notePing returns the number of the ping that is about to be written. Both locks are held.
func (c *Conn) notePing(subscribes bool) uint64 {
	c.unanswered = append(c.unanswered, ping{time.Now(), subscribes})
	c.watchOldestPing()
	return c.pings()
}

func (c *Conn) watchOldestPing() {
	var deadline time.Time
	if len(c.unanswered) > 0 {
		deadline = c.unanswered[0].sent.Add(deadAfter)
	}
	_ = c.socket.SetReadDeadline(deadline) // a closed socket fails the read anyway
}

// Ping returns once the node has shown that it is working through what it is sent.
func (c *Conn) Ping(ctx context.Context) error {
	c.writing.Lock()
	c.mu.Lock()
	number := c.notePing(false)
	c.mu.Unlock()
	if err := c.write(&Request{kind: pingRequest}); err != nil {
		c.fail(err)
	}
	c.writing.Unlock()
	return c.life.Await(ctx, func() bool { return c.pongs >= number })
}

// Overdue reports whether the node is late with the answer to a ping.
func (c *Conn) Overdue() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.unanswered) > 0 && time.Since(c.unanswered[0].sent) > overdueAfter
}

func (c *Conn) keepAlive() {
	for {
		select {
		case <-time.After(pingEvery):
			_ = c.Ping(context.Background()) // silence ends the connection
		case <-c.life.Done():
			return
		}
	}
}

// ask has the node send its states after a ping whose number is above after, and returns that number.
// It shares a question that is recent enough. It returns zero while too many are unanswered.
func (c *Conn) ask(after uint64) (uint64, error) {
	c.writing.Lock()
	defer c.writing.Unlock()
	c.mu.Lock()
	shared, full := c.lastAsk > after, len(c.unanswered) >= maxQuestions
	if !shared && !full {
		c.lastAsk = c.notePing(true)
	}
	number := c.lastAsk
	c.mu.Unlock()
	switch {
	case shared:
		return number, nil
	case full:
		return 0, nil
	}
	if err := c.write(&Request{kind: pingRequest}, &Request{kind: subscribeStates}); err != nil {
		c.fail(err)
		return 0, c.life.Err()
	}
	return number, nil
}

// Read returns the entities' states as the firmware had them after the call began.
func (c *Conn) Read(ctx context.Context, entities ...*Entity) ([]Message, error) {
	c.mu.Lock()
	began := c.pings()
	c.mu.Unlock()
	states := make([]Message, len(entities))
	fresh := func() bool {
		for i, e := range entities {
			if c.tracks[e.id].pongs <= began {
				return false
			}
			states[i] = c.tracks[e.id].state
		}
		return true
	}
	for after, patience := began, askAgainAfter; ctx.Err() == nil; {
		number, err := c.ask(after)
		if err == nil {
			err = c.life.Await(ctx, func() bool { return c.pongs >= number && (number > 0 || len(c.unanswered) < maxQuestions) })
		}
		if err != nil {
			return nil, err
		}
		if number == 0 {
			continue
		}
		brief, cancel := context.WithTimeout(ctx, patience)
		err = c.life.Await(brief, fresh)
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) {
			return states, err
		}
		after, patience = number, min(2*patience, overdueAfter)
	}
	return nil, ctx.Err()
}

// Listen passes on an entity's states or events until it is cancelled, beginning with its last state.
func (c *Conn) Listen(e *Entity, hear func(Report)) (cancel func()) {
	c.telling.Lock()
	defer c.telling.Unlock()
	t := c.tracks[e.id]
	t.listeners[&hear] = true
	if t.state != nil && e.Domain != Event { // it changes only with telling held
		hear(Report{State: t.state, First: true})
	}
	return func() {
		c.telling.Lock()
		defer c.telling.Unlock()
		delete(t.listeners, &hear)
	}
}

func (c *Conn) receive() {
	for {
		kind, body, err := c.framer.next()
		if err == nil {
			err = c.take(kind, body)
		}
		if err != nil {
			c.fail(err)
			return
		}
	}
}

func (c *Conn) take(kind uint16, body []byte) error {
	switch kind {
	case pingRequest:
		return c.send(&Request{kind: pingResponse})
	case pingResponse:
		return c.takePong()
	case disconnectRequest:
		return errors.Join(errors.New("the node asked to disconnect"), c.send(&Request{kind: disconnectResponse}))
	}
	m, err := parse(body)
	if t := c.tracks[subjectOf(kind, m)]; err == nil && t != nil {
		c.takeState(t, m, body)
	}
	return err
}

func (c *Conn) takePong() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.unanswered) == 0 {
		return errors.New("the node answered a ping that was not sent")
	}
	if c.unanswered[0].subscribes {
		for _, t := range c.tracks {
			t.repeats = min(t.repeats, 1) + 1 // the firmware answers one subscription at a time, and queues none
		}
	}
	c.pongs, c.unanswered = c.pongs+1, c.unanswered[1:]
	c.watchOldestPing()
	c.life.Wake()
	return nil
}

// takeState tells the listeners first, so that a read's answer is never followed by the same news.
func (c *Conn) takeState(t *track, state Message, raw []byte) {
	c.telling.Lock()
	defer c.telling.Unlock()
	report := Report{State: state, First: t.state == nil}
	report.Changed = !report.First && !slices.Equal(raw, t.raw)
	report.Pushed = report.Changed || (!report.First && t.repeats == 0)
	for hear := range t.listeners {
		(*hear)(report)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	t.state, t.raw, t.pongs, t.repeats = state, raw, c.pongs, max(t.repeats-1, 0)
	c.life.Wake()
}
