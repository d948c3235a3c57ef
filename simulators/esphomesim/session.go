package esphomesim

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/flynn/noise"

	"readback/simulators"
)

const (
	maxOutbox   = 4096
	maxMessage  = 8192
	sampleEvery = time.Second
)

// session is one client's connection.
type session struct {
	node   *node
	parts  []*part
	conn   net.Conn
	outbox chan []byte
	closed chan struct{}
	once   sync.Once
	// broken is true once something was lost. A stream has no gaps, so nothing gets out after that.
	broken, subscribed atomic.Bool
	opener             *noise.CipherState

	// mu makes taking a value and sending it one step.
	mu     sync.Mutex
	sealer *noise.CipherState
	told   map[*entity][]byte
}

func (s *session) close() {
	s.once.Do(func() {
		s.node.mu.Lock()
		s.node.sessions = slices.DeleteFunc(s.node.sessions, func(other *session) bool { return other == s })
		s.node.mu.Unlock()
		close(s.closed)
		_ = s.conn.Close() // a pipe always closes
	})
}

func (s *session) serve() {
	defer s.close()
	in := bufio.NewReader(s.conn)
	if !s.admit(in) {
		return
	}
	go s.transmit()
	for {
		kind, body, err := s.read(in)
		if err != nil {
			return
		}
		if !s.node.some(isOnline) {
			s.broken.Store(true)
		} else if !s.handle(kind, decode(body)) {
			return
		}
	}
}

// transmit also takes each sensor's samples, which the firmware sends whether or not they differ.
func (s *session) transmit() {
	sensors := slices.DeleteFunc(slices.Clone(s.parts), func(p *part) bool { return !p.main.sampled || p.Quiet })
	var samples <-chan time.Time
	if len(sensors) > 0 {
		samples = time.Tick(sampleEvery)
	}
	for {
		select {
		case frame := <-s.outbox:
			_, _ = s.conn.Write(frame) // the reader notices the end
		case <-samples:
			for _, p := range sensors {
				s.publish(p, true)
			}
		case <-s.closed:
			return
		}
	}
}

// admit checks that the client agrees on encryption, and shakes hands if there is any.
func (s *session) admit(in *bufio.Reader) bool {
	first, err := in.Peek(1)
	encrypted := s.node.key != nil
	switch {
	case err != nil:
		return false
	case !encrypted && first[0] != 0:
		_, _ = io.WriteString(s.conn, "\x00Bad indicator byte") // it is hung up on either way
		return false
	case !encrypted:
		return true
	case first[0] != 1:
		_, _ = s.conn.Write(noiseFrame([]byte("\x01Bad indicator byte")))
		return false
	}
	hello, _ := readNoiseFrame(in) // a broken stream fails the handshake
	offer, _ := readNoiseFrame(in)
	handshake, err := noise.NewHandshakeState(noise.Config{
		CipherSuite: noise.NewCipherSuite(noise.DH25519, noise.CipherChaChaPoly, noise.HashSHA256), Pattern: noise.HandshakeNN,
		PresharedKey: s.node.key, Prologue: append([]byte("NoiseAPIInit"), noiseFrame(hello)[1:]...),
	})
	if err != nil || len(offer) == 0 {
		return false
	}
	reply := []byte("\x01Handshake MAC failure")
	if _, _, _, err = handshake.ReadMessage(nil, offer[1:]); err == nil {
		s.mu.Lock()
		reply, s.opener, s.sealer, err = handshake.WriteMessage([]byte{0}, nil)
		s.mu.Unlock()
	}
	_, _ = s.conn.Write(append(noiseFrame([]byte("\x01simulated\x00020000000001\x00")), noiseFrame(reply)...))
	return err == nil
}

func noiseFrame(body []byte) []byte {
	return append([]byte{1, byte(len(body) >> 8), byte(len(body))}, body...)
}

func readNoiseFrame(in io.Reader) ([]byte, error) {
	header, err := readExactly(in, 3)
	if err != nil {
		return nil, err
	}
	return readExactly(in, uint64(header[1])<<8|uint64(header[2]))
}

func readExactly(in io.Reader, size uint64) ([]byte, error) {
	if size > maxMessage {
		return nil, errors.New("bad packet")
	}
	data := make([]byte, size)
	_, err := io.ReadFull(in, data)
	return data, err
}

func (s *session) read(in *bufio.Reader) (kind uint64, body []byte, err error) {
	if s.opener != nil {
		if body, err = readNoiseFrame(in); err == nil {
			body, err = s.opener.Decrypt(nil, nil, body)
		}
		if err != nil || len(body) < 4 {
			return 0, nil, errors.New("bad packet")
		}
		return uint64(body[0])<<8 | uint64(body[1]), body[4:], nil
	}
	var header [3]uint64 // a zero, the size and the type
	for i := range header {
		if header[i], err = binary.ReadUvarint(in); err != nil {
			return 0, nil, err
		}
	}
	body, err = readExactly(in, header[1])
	return header[2], body, err
}

// handle reports whether the session goes on.
func (s *session) handle(kind uint64, fields record) bool {
	switch kind {
	case 1:
		s.send(message{kind: 2}.number(1, 1).number(2, 14).text(4, "simulated"))
	case 5:
		return false
	case 7:
		s.ping()
	case 9:
		s.send(describeNode(s.parts))
	case 11:
		for _, p := range s.parts {
			for _, e := range p.entities {
				s.send(e.listing())
			}
		}
		s.send(message{kind: 19})
	case 20:
		s.subscribed.Store(true)
		for _, p := range s.parts {
			p.body.Receive(false, func() { s.publish(p, true) })
		}
	default:
		s.command(kind, fields)
	}
	return true
}

func (s *session) command(kind uint64, fields record) {
	for _, p := range s.parts {
		for _, e := range p.entities {
			if e.isMeant(kind, fields) {
				p.body.Receive(true, func() {
					e.obey(fields)
					s.publish(p, false)
				})
			}
		}
	}
}

// ping answers once each body has worked through all that came before. A lossy body drops one question in
// three, and a stream drops none, so each gets three copies.
func (s *session) ping() {
	var waiting atomic.Int64
	passed := func() {
		if waiting.Add(-1) == 0 {
			s.send(message{kind: 8})
		}
	}
	waiting.Add(1)
	defer passed()
	for _, p := range s.parts {
		if !isOnline(p.body) {
			continue
		}
		waiting.Add(1)
		first := sync.OnceFunc(passed)
		for range 3 {
			p.body.Receive(false, first)
		}
	}
}

// publish sends the states of a part that have changed, or all of them.
func (s *session) publish(p *part, all bool) {
	if !s.subscribed.Load() {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.told == nil {
		s.told = map[*entity][]byte{}
	}
	for _, e := range p.entities {
		if e.state == nil {
			continue
		}
		m := e.current()
		if (all || !bytes.Equal(m.body, s.told[e])) && s.passes(p) {
			s.told[e] = m.body
			s.enqueue(m)
		}
	}
}

func (s *session) push(p *part, m message) {
	if s.subscribed.Load() && s.passes(p) {
		s.send(m)
	}
}

// passes reports whether a part's messages get out.
func (s *session) passes(p *part) bool {
	if !s.node.some((*simulators.Body).Answers) {
		s.broken.Store(true)
	}
	return p.body.Answers()
}

func (s *session) send(m message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.enqueue(m)
}

func (s *session) enqueue(m message) {
	if !s.node.some((*simulators.Body).Answers) {
		s.broken.Store(true)
	}
	if s.broken.Load() {
		return
	}
	frame := append(binary.AppendUvarint(binary.AppendUvarint([]byte{0}, uint64(len(m.body))), m.kind), m.body...)
	if s.sealer != nil {
		plain := append([]byte{byte(m.kind >> 8), byte(m.kind), byte(len(m.body) >> 8), byte(len(m.body))}, m.body...)
		sealed, _ := s.sealer.Encrypt(nil, nil, plain) // it fails only after 2^64 messages
		frame = noiseFrame(sealed)
	}
	select {
	case s.outbox <- frame:
	default:
		s.close()
	}
}
