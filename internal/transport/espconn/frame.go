package espconn

import (
	"bufio"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/flynn/noise"
)

// The first byte of a frame.
const plainMark, noiseMark = 0, 1

// maxFrame is what a Noise frame can hold. The firmware's own limit is half of it.
const maxFrame = math.MaxUint16

// Why a node cannot be talked to.
var (
	ErrNeedsKey = errors.New("the node is encrypted, and needs the key under api.encryption in its YAML")
	ErrNoKey    = errors.New("the node is not encrypted, and a key was given; remove it, or add api.encryption to its YAML")
	ErrWrongKey = errors.New("the node refused the encryption key; compare it with api.encryption.key in its YAML")
	errForeign  = errors.New("what answers there does not speak ESPHome's API")
)

// ParseKey reads a key as ESPHome's YAML has it. Its error does not quote it.
func ParseKey(text string) ([]byte, error) {
	key, err := base64.StdEncoding.DecodeString(strings.TrimSpace(text))
	if err != nil || len(key) != 32 {
		return nil, errors.New("key must be the 44 characters of api.encryption.key in the node's YAML")
	}
	return key, nil
}

// framer puts messages into a stream, and takes them out. Without ciphers it is plain.
type framer struct {
	in         *bufio.Reader
	seal, open *noise.CipherState
}

func (f *framer) append(out []byte, r *Request) ([]byte, error) {
	if f.seal == nil {
		out = binary.AppendUvarint(append(out, plainMark), uint64(len(r.body)))
		return append(binary.AppendUvarint(out, uint64(r.kind)), r.body...), nil
	}
	header := binary.BigEndian.AppendUint16(binary.BigEndian.AppendUint16(nil, r.kind), uint16(len(r.body)))
	sealed, err := f.seal.Encrypt(nil, nil, append(header, r.body...))
	return appendNoiseFrame(out, sealed), err
}

func appendNoiseFrame(out, body []byte) []byte {
	return append(binary.BigEndian.AppendUint16(append(out, noiseMark), uint16(len(body))), body...)
}

func (f *framer) next() (kind uint16, body []byte, err error) {
	if f.open == nil {
		return f.nextPlain()
	}
	body, err = f.noiseFrame()
	if err != nil {
		return 0, nil, err
	}
	body, err = f.open.Decrypt(body[:0], nil, body)
	if err != nil || len(body) < 4 {
		return 0, nil, errors.New("a message from the node could not be decrypted")
	}
	return binary.BigEndian.Uint16(body), body[4:], nil
}

func (f *framer) expect(mark byte, ifOther error) error {
	got, err := f.in.ReadByte()
	switch {
	case err != nil || got == mark:
		return err
	case got == plainMark || got == noiseMark:
		return ifOther
	}
	return errForeign
}

func (f *framer) nextPlain() (uint16, []byte, error) {
	if err := f.expect(plainMark, ErrNeedsKey); err != nil {
		return 0, nil, err
	}
	size, err := binary.ReadUvarint(f.in)
	if err != nil {
		return 0, nil, err
	}
	kind, err := binary.ReadUvarint(f.in)
	if err != nil {
		return 0, nil, err
	}
	if size > maxFrame || kind > math.MaxUint16 {
		return 0, nil, fmt.Errorf("the node announced a message of type %d with %d bytes, which is too large", kind, size)
	}
	body := make([]byte, size)
	_, err = io.ReadFull(f.in, body)
	return uint16(kind), body, err
}

func (f *framer) noiseFrame() ([]byte, error) {
	if err := f.expect(noiseMark, ErrNoKey); err != nil {
		return nil, err
	}
	var size [2]byte
	if _, err := io.ReadFull(f.in, size[:]); err != nil {
		return nil, err
	}
	body := make([]byte, binary.BigEndian.Uint16(size[:]))
	_, err := io.ReadFull(f.in, body)
	return body, err
}

// encrypt carries out the handshake Noise_NNpsk0_25519_ChaChaPoly_SHA256.
func (f *framer) encrypt(out io.Writer, key []byte) error {
	handshake, err := noise.NewHandshakeState(noise.Config{
		CipherSuite: noise.NewCipherSuite(noise.DH25519, noise.CipherChaChaPoly, noise.HashSHA256),
		Pattern:     noise.HandshakeNN, Initiator: true, PresharedKey: key,
		Prologue: []byte("NoiseAPIInit\x00\x00"), // with the length of our empty hello
	})
	if err != nil {
		return err
	}
	first, _, _, err := handshake.WriteMessage([]byte{0}, nil)
	if err != nil {
		return err
	}
	if _, err := out.Write(appendNoiseFrame(appendNoiseFrame(nil, nil), first)); err != nil {
		return err
	}
	if _, err := f.noiseFrame(); err != nil { // its name, which comes again under the key
		return err
	}
	reply, err := f.noiseFrame()
	switch {
	case isHangUp(err):
		return ErrWrongKey // the hang-up may overtake the reason
	case err != nil:
		return err
	case len(reply) == 0:
		return errForeign
	case reply[0] != 0 && !strings.Contains(string(reply), "MAC failure"):
		return fmt.Errorf("the node refused the encrypted handshake: %.60q", reply[1:])
	case reply[0] != 0:
		return ErrWrongKey
	}
	if _, f.seal, f.open, err = handshake.ReadMessage(nil, reply[1:]); err != nil {
		return ErrWrongKey
	}
	return nil
}
