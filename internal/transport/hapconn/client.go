package hapconn

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"
)

const (
	// maxAnswer holds the description of a full bridge.
	maxAnswer = 4 << 20
	// timedWriteWindow is how long an accessory waits for a write that was announced.
	timedWriteWindow = 2500 * time.Millisecond
)

// exchange is one step of pairing, before the connection is encrypted.
func (c *Conn) exchange(path string, request TLV) (TLV, error) {
	if err := c.Request(http.MethodPost, path, TypeTLV, request.Encode()); err != nil {
		return nil, err
	}
	response, err := c.Receive(maxTLV)
	if err != nil {
		return nil, err
	}
	return pairingAnswer(request, response)
}

func pairingAnswer(request TLV, response Message) (TLV, error) {
	answer, err := DecodeTLV(response.Body)
	switch refusal := answer.Number(TagError); {
	case refusal > 0:
		return nil, Refusal(refusal)
	case response.Start[1] != "200":
		return nil, fmt.Errorf("the accessory answered with HTTP status %.8q", response.Start[1])
	case answer.Get(TagState) == nil: // some leave it out, and an iPhone lets them
	case err == nil && answer.Number(TagState) != request.Number(TagState)+1:
		return nil, errors.New("the accessory answered out of turn")
	}
	return answer, err
}

// Client is a controller's encrypted session. It carries one request at a time, and its caller sees to that.
// A request whose context ends closes the session, so that no late answer can pass for a later one.
type Client struct {
	conn    *Conn
	waiting atomic.Bool
	answers chan Message
	done    chan struct{}
	// err is set before done is closed.
	err error
}

// Connect runs pair-verify. It owns raw, also if it fails. Events go to notify, which may be nil.
func Connect(ctx context.Context, raw net.Conn, self Identity, accessory Peer, notify func([]Value)) (*Client, error) {
	c := &Client{conn: NewConn(raw), answers: make(chan Message, 1), done: make(chan struct{})}
	stop := context.AfterFunc(ctx, c.Close)
	err := c.conn.verify(self, accessory)
	if !stop() {
		err = ctx.Err()
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	go func() {
		c.err = c.receive(notify)
		c.Close()
		close(c.done)
	}()
	return c, nil
}

func (c *Client) receive(notify func([]Value)) error {
	for {
		message, err := c.conn.Receive(maxAnswer)
		switch {
		case err != nil:
			return fmt.Errorf("the connection to the accessory ended: %w", err)
		case strings.HasPrefix(message.Start[0], "EVENT/"):
			var event Values
			if json.Unmarshal(withoutTrailingCommas(message.Body), &event) == nil && notify != nil {
				notify(event.Values)
			}
		case c.waiting.Swap(false):
			c.answers <- message
		default:
			return errors.New("the accessory answered without being asked")
		}
	}
}

// Close ends the session.
func (c *Client) Close() { _ = c.conn.Close() } // nothing is buffered

// Done is closed once the session has ended, and no more events come.
func (c *Client) Done() <-chan struct{} { return c.done }

// Do sends a request and returns the response.
func (c *Client) Do(ctx context.Context, method, target, contentType string, body []byte) (Message, error) {
	defer context.AfterFunc(ctx, c.Close)()
	c.waiting.Store(true)
	if err := c.conn.Request(method, target, contentType, body); err != nil {
		c.Close()
	}
	select {
	case answer := <-c.answers:
		return answer, nil
	case <-c.done:
	}
	select {
	case answer := <-c.answers:
		return answer, nil
	default:
	}
	if ctx.Err() != nil {
		return Message{}, ctx.Err()
	}
	return Message{}, c.err
}

// withoutTrailingCommas mends the JSON of accessories that end a list or an object with a comma.
func withoutTrailingCommas(body []byte) []byte {
	mended := bytes.Clone(body)
	comma, inString := -1, false
	for i := 0; i < len(body); i++ {
		switch c := body[i]; {
		case inString && c == '\\':
			i++
		case c == '"':
			comma, inString = -1, !inString
		case inString || c <= ' ':
		case c == ',':
			comma = i
		case comma >= 0 && (c == ']' || c == '}'):
			mended[comma], comma = ' ', -1
		default:
			comma = -1
		}
	}
	return mended
}

// document has the parts of any JSON answer.
type document struct {
	Accessories []Accessory `json:"accessories"`
	Values      []Value     `json:"characteristics"`
	Status      Status      `json:"status"`
}

func (c *Client) call(ctx context.Context, method, target string, body []byte) (doc document, err error) {
	response, err := c.Do(ctx, method, target, TypeJSON, body)
	switch {
	case err != nil:
	case len(response.Body) > 0 && json.Unmarshal(withoutTrailingCommas(response.Body), &doc) != nil:
		err = errors.New("the accessory's answer is not valid JSON")
	case doc.Status != OK:
		err = doc.Status
	case !strings.HasPrefix(response.Start[1], "2") && !failsAny(doc.Values):
		err = fmt.Errorf("the accessory answered with HTTP status %.8q", response.Start[1])
	}
	return doc, err
}

// Accessories fetches the accessory's description, with types in their short form.
func (c *Client) Accessories(ctx context.Context) ([]Accessory, error) {
	doc, err := c.call(ctx, http.MethodGet, "/accessories", nil)
	for _, accessory := range doc.Accessories {
		accessory.shortenTypes()
	}
	return doc.Accessories, err
}

// Read returns characteristics, each with a value or a status.
func (c *Client) Read(ctx context.Context, ids ...ID) ([]Value, error) {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = fmt.Sprintf("%d.%d", id.Accessory, id.Instance)
	}
	doc, err := c.call(ctx, http.MethodGet, "/characteristics?id="+strings.Join(names, ","), nil)
	return doc.Values, err
}

// Write sets values or subscribes to them. A refusal of any of them comes back as its Status.
func (c *Client) Write(ctx context.Context, values Values) error {
	body, err := json.Marshal(values)
	if err != nil {
		return err
	}
	doc, err := c.call(ctx, http.MethodPut, "/characteristics", body)
	for _, value := range doc.Values {
		if value.Failure() != OK {
			return value.Failure()
		}
	}
	return err
}

// Prepare announces a timed write, and returns the number that it must carry.
func (c *Client) Prepare(ctx context.Context) (uint64, error) {
	id := uint64(time.Now().UnixMilli())
	_, err := c.call(ctx, http.MethodPut, "/prepare", fmt.Appendf(nil, `{"ttl":%d,"pid":%d}`, timedWriteWindow.Milliseconds(), id))
	return id, err
}

// Pairings adds, removes or lists pairings.
func (c *Client) Pairings(ctx context.Context, method byte, items ...Item) (TLV, error) {
	request := append(TLV{Byte(TagState, 1), Byte(TagMethod, method)}, items...)
	response, err := c.Do(ctx, http.MethodPost, "/pairings", TypeTLV, request.Encode())
	if err != nil {
		return nil, err
	}
	return pairingAnswer(request, response)
}
