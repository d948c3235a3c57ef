package matterconn

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"
)

const (
	// maxReads bounds the reads that await an answer. Commands are not held to it, since one may be a stop.
	maxReads = 2048
	// forgetAfter is when a command without an answer is given up. A server gives up on a node well before that.
	forgetAfter = 2 * time.Minute
	// overdueAfter is when a node that has not answered a command is in doubt.
	overdueAfter = time.Second
	// timedWindow is how long a device may accept a timed command after it has agreed to take one, in milliseconds.
	timedWindow = 5000
)

// ErrNotPassedOn means that the server has refused a request without sending it to the device.
var ErrNotPassedOn = errors.New("the Matter server refused")

type request struct {
	ID      string    `json:"message_id"`
	Command string    `json:"command"`
	Args    arguments `json:"args,omitzero"`
}

type arguments struct {
	Node     uint64          `json:"node_id"`
	Endpoint uint16          `json:"endpoint_id,omitempty"`
	Cluster  Cluster         `json:"cluster_id,omitempty"`
	Name     string          `json:"command_name,omitempty"`
	Payload  Fields          `json:"payload,omitzero"`
	Timed    int             `json:"timed_request_timeout_ms,omitempty"`
	Paths    json.RawMessage `json:"attribute_path,omitempty"`
	Value    *int            `json:"value,omitempty"`
}

// Fields are a command's arguments, under the names that the specification gives them.
type Fields map[string]int

// Command is a cluster's command or, without a Name, a write of Value to the attribute at Path.
type Command struct {
	Path   Path
	Name   string
	Fields Fields
	Value  int
	// Timed has the device agree to the command first, and refuse it if it then comes late. Locks take no other.
	Timed bool
}

// Call is a request that has been sent.
type Call struct {
	conn      *Conn
	id        string
	node      uint64
	isCommand bool
	sent      time.Time
	// answer is guarded by the connection's lock.
	answer *message
}

func (m message) refusal() error {
	const notReady, notExists, invalidArguments, invalidCommand = 3, 5, 8, 9
	switch {
	case m.Code == nil:
		return nil
	case *m.Code == notReady:
		return fmt.Errorf("%w, since it cannot reach the node: %.200q", ErrNotPassedOn, m.Details)
	case slices.Contains([]int{notExists, invalidArguments, invalidCommand}, *m.Code):
		return fmt.Errorf("%w: %.200q", ErrNotPassedOn, m.Details)
	}
	return fmt.Errorf("the Matter server says: %.200q", m.Details)
}

func (c *Conn) call(command string, args arguments) (*Call, error) {
	c.writing.Lock()
	defer c.writing.Unlock()
	if err := c.life.Err(); err != nil {
		return nil, err
	}
	call := &Call{conn: c, node: args.Node, isCommand: command != "read_attribute", sent: time.Now()}
	c.mu.Lock()
	maps.DeleteFunc(c.calls, func(_ string, old *Call) bool { return time.Since(old.sent) > forgetAfter })
	full := !call.isCommand && len(c.calls) >= maxReads
	if !full {
		c.lastID++
		call.id = strconv.FormatUint(c.lastID, 10)
		c.calls[call.id] = call
	}
	c.mu.Unlock()
	if full {
		return nil, errors.New("the Matter server has too many questions unanswered")
	}
	err := errors.Join(c.socket.SetWriteDeadline(time.Now().Add(writeTime)), c.socket.WriteJSON(request{call.id, command, args}))
	if err != nil {
		c.fail(err)
	}
	return call, err
}

func (c *Conn) takeAnswer(m message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if call := c.calls[m.ID]; call != nil {
		call.answer = &m
		delete(c.calls, m.ID)
		c.life.Wake()
	}
}

func (call *Call) result(ctx context.Context) (json.RawMessage, error) {
	if err := call.conn.life.Await(ctx, func() bool { return call.answer != nil }); err != nil {
		return nil, err
	}
	return call.answer.Result, call.answer.refusal()
}

// Read has the server ask the device. A path that did not come back is not in the result.
func (c *Conn) Read(ctx context.Context, node uint64, paths []Path) (Values, error) {
	list, _ := json.Marshal(paths) // a path always encodes
	call, err := c.call("read_attribute", arguments{Node: node, Paths: list})
	if err != nil {
		return nil, err
	}
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.calls, call.id)
	}()
	result, err := call.result(ctx)
	var values Values
	if err == nil && json.Unmarshal(result, &values) != nil {
		err = errors.New("the Matter server's answer has no attributes")
	}
	return values, err
}

// Send sends a command once. An error that wraps ErrEnded means that it did not.
func (c *Conn) Send(node uint64, cmd Command) (*Call, error) {
	if cmd.Name == "" {
		path, _ := json.Marshal(cmd.Path) // a path always encodes
		return c.call("write_attribute", arguments{Node: node, Paths: path, Value: &cmd.Value})
	}
	args := arguments{Node: node, Endpoint: cmd.Path.Endpoint, Cluster: cmd.Path.Cluster, Name: cmd.Name, Payload: Fields{}}
	maps.Copy(args.Payload, cmd.Fields)
	if cmd.Timed {
		args.Timed = timedWindow
	}
	return c.call("device_command", args)
}

// Wait returns once the device has acknowledged the command, which proves nothing, or says why it has not.
func (call *Call) Wait(ctx context.Context) error {
	result, err := call.result(ctx)
	if errors.Is(err, ErrEnded) {
		return errors.New(err.Error()) // the command had left by then
	}
	var written []struct{ Status int }
	if err == nil && json.Unmarshal(result, &written) == nil && len(written) > 0 && written[0].Status != 0 {
		return fmt.Errorf("the device refused the value, with Matter's status %d", written[0].Status)
	}
	return err
}

// AwaitTurn waits until a node has no command that is overdue, or with strict, none at all that is unanswered.
// A server queues a node's commands, so one sent meanwhile could land at any later time.
func (c *Conn) AwaitTurn(ctx context.Context, node uint64, strict bool) error {
	return c.life.Await(ctx, func() bool {
		for _, call := range c.calls {
			age := time.Since(call.sent)
			blocks := age < forgetAfter && (strict || age > overdueAfter)
			if call.node == node && call.isCommand && blocks {
				return false
			}
		}
		return true
	})
}
