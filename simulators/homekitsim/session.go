package homekitsim

import (
	"bufio"
	"bytes"
	"crypto/cipher"
	"crypto/ecdh"
	"crypto/ed25519"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha512"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"sync"

	"golang.org/x/crypto/chacha20poly1305"
)

const (
	maxBody   = 1 << 20
	maxOutbox = 256
	// frameSize is odd and small, so that messages always span frames.
	frameSize = 251
)

// session is one controller's connection.
type session struct {
	host   *host
	conn   net.Conn
	outbox chan []byte
	done   chan struct{}
	end    func()

	mu sync.Mutex
	// told has, for each subscription, the value that was last sent.
	told     map[*characteristic]float64
	prepared int64
}

func startSession(h *host, conn net.Conn) *session {
	s := &session{host: h, conn: conn, outbox: make(chan []byte, maxOutbox), done: make(chan struct{}), told: map[*characteristic]float64{}}
	s.end = sync.OnceFunc(func() {
		close(s.done)
		_ = conn.Close() // a pipe always closes
	})
	go func() {
		defer s.end()
		if secret, err := s.verify(); err == nil {
			go s.transmit(cipherFor(secret, "Control-Salt", "Control-Read-Encryption-Key"))
			s.serve(bufio.NewReader(&decrypter{source: conn, aead: cipherFor(secret, "Control-Salt", "Control-Write-Encryption-Key")}))
		}
	}()
	return s
}

func (s *session) ended() bool {
	select {
	case <-s.done:
		return true
	default:
		return false
	}
}

func (s *session) send(message []byte) {
	select {
	case s.outbox <- message:
	default:
		s.end()
	}
}

func cipherFor(secret []byte, salt, info string) cipher.AEAD {
	// Neither can fail with a key of this size.
	key, _ := hkdf.Key(sha512.New, secret, []byte(salt), info, 32)
	aead, _ := chacha20poly1305.New(key)
	return aead
}

func counted(n uint64) []byte   { return binary.LittleEndian.AppendUint64([]byte{0, 0, 0, 0}, n) }
func named(label string) []byte { return append([]byte{0, 0, 0, 0}, label...) }

func (s *session) transmit(aead cipher.AEAD) {
	for count := uint64(0); ; {
		select {
		case <-s.done:
			return
		case message := <-s.outbox:
			for part := range slices.Chunk(message, frameSize) {
				length := []byte{byte(len(part)), 0}
				if _, err := s.conn.Write(slices.Concat(length, aead.Seal(nil, counted(count), part, length))); err != nil {
					return
				}
				count++
			}
		}
	}
}

type decrypter struct {
	source io.Reader
	aead   cipher.AEAD
	count  uint64
	plain  bytes.Buffer
}

func (d *decrypter) Read(p []byte) (int, error) {
	if d.plain.Len() == 0 {
		var length uint16
		if err := binary.Read(d.source, binary.LittleEndian, &length); err != nil {
			return 0, err
		}
		sealed := make([]byte, int(length)+d.aead.Overhead())
		if _, err := io.ReadFull(d.source, sealed); err != nil {
			return 0, err
		}
		plain, err := d.aead.Open(nil, counted(d.count), sealed, binary.LittleEndian.AppendUint16(nil, length))
		if err != nil || length > 1024 {
			return 0, errors.New("bad frame")
		}
		d.count++
		d.plain.Write(plain)
	}
	return d.plain.Read(p)
}

func nextRequest(in *bufio.Reader) (*http.Request, []byte, error) {
	request, err := http.ReadRequest(in)
	if err != nil {
		return nil, nil, err
	}
	body, err := io.ReadAll(io.LimitReader(request.Body, maxBody))
	return request, body, err
}

// The tags of pair-verify. None of its values is long enough to need fragments.
const tagID, tagKey, tagSealed, tagState, tagSignature = 1, 3, 5, 6, 10

func item(tag byte, value ...byte) []byte { return append([]byte{tag, byte(len(value))}, value...) }

func valueOf(message []byte, tag byte) []byte {
	for len(message) >= 2 && len(message) >= 2+int(message[1]) {
		end := 2 + int(message[1])
		if message[0] == tag {
			return message[2:end]
		}
		message = message[end:]
	}
	return nil
}

// verify runs pair-verify and returns the session's secret.
func (s *session) verify() ([]byte, error) {
	in, keys := bufio.NewReader(s.conn), s.host.keys
	answer := func(body []byte) error {
		_, err := fmt.Fprintf(s.conn, "HTTP/1.1 200 OK\r\nContent-Type: application/pairing+tlv8\r\nContent-Length: %d\r\n\r\n%s", len(body), body)
		return err
	}
	request, m1, err := nextRequest(in)
	if err != nil || request.URL.Path != "/pair-verify" {
		return nil, errors.New("not pair-verify")
	}
	theirs, err := ecdh.X25519().NewPublicKey(valueOf(m1, tagKey))
	if err != nil {
		return nil, err
	}
	private, _ := ecdh.X25519().GenerateKey(rand.Reader) // the system's source cannot fail
	secret, err := private.ECDH(theirs)
	if err != nil {
		return nil, err
	}
	ours, id := private.PublicKey().Bytes(), []byte(keys.AccessoryID)
	aead := cipherFor(secret, "Pair-Verify-Encrypt-Salt", "Pair-Verify-Encrypt-Info")
	proof := slices.Concat(item(tagID, id...), item(tagSignature, ed25519.Sign(s.host.privateKey, slices.Concat(ours, id, theirs.Bytes()))...))
	// Some accessories leave the state out of this answer.
	if err := answer(slices.Concat(item(tagKey, ours...), item(tagSealed, aead.Seal(nil, named("PV-Msg02"), proof, nil)...))); err != nil {
		return nil, err
	}
	_, m3, err := nextRequest(in)
	if err != nil {
		return nil, err
	}
	proof, err = aead.Open(nil, named("PV-Msg03"), valueOf(m3, tagSealed), nil)
	signed := slices.Concat(theirs.Bytes(), []byte(keys.ControllerID), ours)
	if err != nil || !ed25519.Verify(keys.ControllerKey.Public().(ed25519.PublicKey), signed, valueOf(proof, tagSignature)) {
		return nil, errors.New("not the paired controller")
	}
	return secret, answer(item(tagState, 4))
}
