// Package client talks to a running gateway's HTTP API.
package client

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
)

const maxAnswer = 64 << 20

// Client is a gateway's address with a token.
type Client struct {
	URL, Token string
	// HTTP is nil for the default client.
	HTTP *http.Client
	// Header goes with every request.
	Header http.Header
}

// WithToken returns a client that reaches the same gateway in the same way, as another caller.
func (c *Client) WithToken(token string) *Client {
	other := *c
	other.Token = token
	return &other
}

// Transport carries the client's requests, and knows which certificate to trust.
func (c *Client) Transport() http.RoundTripper {
	return cmp.Or(cmp.Or(c.HTTP, http.DefaultClient).Transport, http.DefaultTransport)
}

// Error is a request that the gateway did not take.
type Error struct {
	Status  int
	Message string
}

func (e *Error) Error() string { return e.Message }

// Open sends a request and returns the answer, whatever its status.
func (c *Client) Open(ctx context.Context, method, path string, body []byte) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, strings.TrimRight(c.URL, "/")+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if c.Header != nil {
		req.Header = c.Header.Clone()
	}
	req.Header.Set("Authorization", "Bearer "+c.Token)
	if body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	resp, err := cmp.Or(c.HTTP, http.DefaultClient).Do(req)
	var failure *url.Error
	if errors.As(err, &failure) && ctx.Err() == nil {
		err = fmt.Errorf("no answer from the gateway at %s (is it running?): %w", c.URL, failure.Err)
	}
	return resp, err
}

// Get fetches a path.
func Get[T any](ctx context.Context, c *Client, path string) (T, error) {
	return call[T](ctx, c, http.MethodGet, path, nil)
}

// Delete deletes a path.
func Delete[T any](ctx context.Context, c *Client, path string) (T, error) {
	return call[T](ctx, c, http.MethodDelete, path, nil)
}

// Post sends a body. A receipt is an answer whatever its status, and no error.
func Post[T, B any](ctx context.Context, c *Client, path string, body B) (answer T, err error) {
	data, err := json.Marshal(body)
	if err != nil {
		return answer, err
	}
	return call[T](ctx, c, http.MethodPost, path, data)
}

func call[T any](ctx context.Context, c *Client, method, path string, body []byte) (answer T, err error) {
	resp, err := c.Open(ctx, method, path, body)
	if err != nil {
		return answer, err
	}
	defer func() { _ = resp.Body.Close() }()
	data, err := readAnswer(resp)
	if err == nil && json.Unmarshal(data, &answer) != nil {
		err = fmt.Errorf("%s did not answer like a gateway", c.URL)
	}
	return answer, err
}

func readAnswer(resp *http.Response) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(resp.Body, maxAnswer))
	if err != nil || resp.StatusCode < http.StatusBadRequest {
		return data, err
	}
	var failure struct{ Error, Outcome string }
	if json.Unmarshal(data, &failure) == nil && failure.Outcome != "" {
		return data, nil
	}
	if bytes.Contains(data, []byte("HTTP request to an HTTPS server")) { // net/http's words
		failure.Error = resp.Status + ": the gateway speaks only HTTPS; begin its address with https://"
	}
	return nil, &Error{resp.StatusCode, cmp.Or(failure.Error, resp.Status)}
}

// Refusal is the error in an answer whose status is not 200.
func Refusal(resp *http.Response) error {
	_, err := readAnswer(resp)
	return cmp.Or[error](err, &Error{resp.StatusCode, resp.Status})
}

// Download copies a path's answer to a writer.
func (c *Client) Download(ctx context.Context, path string, to io.Writer) error {
	return c.read(ctx, path, func(body io.Reader) error {
		_, err := io.Copy(to, body)
		return err
	})
}

// Stream calls each for every server-sent event, until the stream or ctx ends.
func (c *Client) Stream(ctx context.Context, path string, each func(name string, data []byte)) error {
	return c.read(ctx, path, func(body io.Reader) error {
		lines := bufio.NewScanner(body)
		lines.Buffer(nil, 1<<20)
		for name := ""; lines.Scan(); {
			switch field, value, _ := strings.Cut(lines.Text(), ": "); field {
			case "event":
				name = value
			case "data":
				each(name, []byte(value))
				name = ""
			}
		}
		return lines.Err()
	})
}

func (c *Client) read(ctx context.Context, path string, use func(io.Reader) error) error {
	resp, err := c.Open(ctx, http.MethodGet, path, nil)
	if err != nil {
		return err
	}
	defer func() { _ = resp.Body.Close() }()
	if resp.StatusCode != http.StatusOK {
		return Refusal(resp)
	}
	return use(resp.Body)
}
