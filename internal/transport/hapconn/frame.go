package hapconn

import (
	"crypto/cipher"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"golang.org/x/crypto/chacha20poly1305"
)

// maxFrame is the most plaintext that one encrypted frame carries.
const maxFrame = 1024

var errBadFrame = errors.New("an encrypted frame is damaged")

// direction is one half of an encrypted session.
type direction struct {
	aead  cipher.AEAD
	count uint64
}

func (d *direction) nextNonce() []byte {
	nonce := binary.LittleEndian.AppendUint64(make([]byte, 4), d.count)
	d.count++
	return nonce
}

func (d *direction) seal(plain []byte) []byte {
	var frames []byte
	for chunk := range slices.Chunk(plain, maxFrame) {
		length := binary.LittleEndian.AppendUint16(nil, uint16(len(chunk)))
		frames = d.aead.Seal(append(frames, length...), d.nextNonce(), chunk, length)
	}
	return frames
}

// frameReader decrypts a stream. After one error it gives nothing more.
type frameReader struct {
	direction
	source io.Reader
	buffer [2 + maxFrame + chacha20poly1305.Overhead]byte
	plain  []byte
	err    error
}

func (r *frameReader) Read(p []byte) (int, error) {
	if len(r.plain) == 0 && r.err == nil {
		r.plain, r.err = r.next()
	}
	n := copy(p, r.plain)
	r.plain = r.plain[n:]
	return n, r.err
}

func (r *frameReader) next() ([]byte, error) {
	header := r.buffer[:2]
	if _, err := io.ReadFull(r.source, header); err != nil {
		return nil, err
	}
	length := int(binary.LittleEndian.Uint16(header))
	if length > maxFrame {
		return nil, errBadFrame
	}
	sealed := r.buffer[2 : 2+length+chacha20poly1305.Overhead]
	if _, err := io.ReadFull(r.source, sealed); err != nil {
		return nil, err
	}
	plain, err := r.aead.Open(sealed[:0], r.nextNonce(), sealed, header)
	if err != nil {
		return nil, errBadFrame
	}
	return plain, nil
}
