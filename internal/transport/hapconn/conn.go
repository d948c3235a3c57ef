// Package hapconn is the connection layer of the HomeKit Accessory Protocol over IP, for both ends:
// pairing, encrypted sessions, messages and mDNS. The bridge and the homekit driver share it.
package hapconn

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"strconv"
	"strings"
	"time"
)

// The content types.
const (
	TypeJSON = "application/hap+json"
	TypeTLV  = "application/pairing+tlv8"
)

// StatusUnverified is the protocol's HTTP status for a request without a session.
const StatusUnverified = 470

const (
	// maxLine holds a read of every characteristic of a full bridge.
	maxLine     = 32 << 10
	maxHeaders  = 32
	sendTimeout = 10 * time.Second
)

var errBadMessage = errors.New("the message is not valid HomeKit")

// Message is a request, a response or an event.
type Message struct {
	// Start is the first line: method, target and protocol, or protocol, status and reason.
	Start [3]string
	Body  []byte
}

// Conn carries whole messages. One goroutine may receive while one other sends.
// It is not net/http, which reads ahead and so cannot begin to decrypt between two requests.
type Conn struct {
	net.Conn
	in  *bufio.Reader
	out *direction
}

// NewConn begins in plaintext.
func NewConn(raw net.Conn) *Conn { return &Conn{Conn: raw, in: bufio.NewReaderSize(raw, maxFrame)} }

// encrypt also covers bytes that have come in but are not yet read.
func (c *Conn) encrypt(readKey, writeKey []byte) {
	c.in = bufio.NewReaderSize(&frameReader{direction: direction{aead: newAEAD(readKey)}, source: c.in}, maxFrame)
	c.out = &direction{aead: newAEAD(writeKey)}
}

// Request sends a request.
func (c *Conn) Request(method, target, contentType string, body []byte) error {
	return c.send(method+" "+target+" HTTP/1.1\r\nHost: accessory", contentType, body)
}

// Respond sends a response.
func (c *Conn) Respond(status int, contentType string, body []byte) error {
	start := fmt.Sprintf("HTTP/1.1 %d %s", status, http.StatusText(status))
	if status == StatusUnverified {
		start += "Connection Authorization Required"
	}
	return c.send(start, contentType, body)
}

// Event sends news of changed values.
func (c *Conn) Event(body []byte) error { return c.send("EVENT/1.0 200 OK", TypeJSON, body) }

func (c *Conn) send(start, contentType string, body []byte) error {
	data := []byte(start + "\r\n")
	if len(body) > 0 {
		data = fmt.Appendf(data, "Content-Type: %s\r\nContent-Length: %d\r\n", contentType, len(body))
	}
	data = append(append(data, "\r\n"...), body...)
	if c.out != nil {
		data = c.out.seal(data)
	}
	if err := c.SetWriteDeadline(time.Now().Add(sendTimeout)); err != nil {
		return err
	}
	_, err := c.Write(data)
	return err
}

// Receive reads the next message. After an error the connection is of no more use.
func (c *Conn) Receive(maxBody int) (Message, error) { return readMessage(c.in, maxBody) }

func readMessage(in *bufio.Reader, maxBody int) (m Message, err error) {
	line, err := readLine(in)
	if err != nil {
		return m, err
	}
	if copy(m.Start[:], strings.SplitN(line, " ", 3)) < 2 {
		return m, errBadMessage
	}
	length, chunked, err := readHeaders(in)
	if err != nil {
		return m, err
	}
	body := io.LimitReader(in, int64(length))
	if chunked {
		body = io.LimitReader(httputil.NewChunkedReader(in), int64(maxBody)+1)
	}
	if length <= maxBody {
		m.Body, err = io.ReadAll(body)
	}
	switch {
	case err != nil:
	case max(length, len(m.Body)) > maxBody:
		err = fmt.Errorf("the message is longer than %d bytes", maxBody)
	case chunked:
		_, _, err = readHeaders(in) // the trailer
	case len(m.Body) < length:
		err = io.ErrUnexpectedEOF
	}
	return m, err
}

func readHeaders(in *bufio.Reader) (length int, chunked bool, err error) {
	for range maxHeaders {
		line, err := readLine(in)
		if err != nil || line == "" {
			return length, chunked, err
		}
		name, value, _ := strings.Cut(strings.ToLower(line), ":")
		switch value = strings.TrimSpace(value); name {
		case "content-length":
			if length, err = strconv.Atoi(value); err != nil || length < 0 {
				return 0, false, errBadMessage
			}
		case "transfer-encoding":
			chunked = value == "chunked"
		}
	}
	return 0, false, errBadMessage
}

func readLine(in *bufio.Reader) (string, error) {
	var line []byte
	for len(line) <= maxLine {
		part, more, err := in.ReadLine()
		if line = append(line, part...); err != nil || !more {
			return string(line), err
		}
	}
	return "", errBadMessage
}
