package hapconn

import (
	"bytes"
	"crypto/cipher"
	"crypto/ed25519"
	"crypto/hkdf"
	"crypto/sha512"
	"hash"
	"slices"

	"github.com/tadglines/go-pkgs/crypto/srp"
	"golang.org/x/crypto/chacha20poly1305"
)

const (
	srpUser = "Pair-Setup"
	// srpSize is the length of a number in the SRP group.
	srpSize = 384
	// maxID is more than the 36 bytes that the protocol allows, which some controllers exceed.
	maxID = 64
)

// Identity is one end's name and long-term key.
type Identity struct {
	ID  string             `json:"id"`
	Key ed25519.PrivateKey `json:"key"`
}

// NewIdentity makes a key.
func NewIdentity(id string) Identity {
	_, key, _ := ed25519.GenerateKey(nil) // the system's source cannot fail
	return Identity{id, key}
}

// Valid reports whether an identity from a file is whole.
func (i Identity) Valid() bool {
	return len(i.Key) == ed25519.PrivateKeySize && i.Key.Equal(ed25519.NewKeyFromSeed(i.Key.Seed())) && i.Peer().Valid()
}

// Peer is what the other end knows of this one.
func (i Identity) Peer() Peer { return Peer{i.ID, i.Key.Public().(ed25519.PublicKey)} }

// Peer is the other end's name and long-term public key.
type Peer struct {
	ID  string            `json:"id"`
	Key ed25519.PublicKey `json:"key"`
}

// Valid reports whether the name and the key have their proper form.
func (p Peer) Valid() bool {
	printable := !slices.ContainsFunc([]byte(p.ID), func(b byte) bool { return b < ' ' || b > '~' })
	return len(p.Key) == ed25519.PublicKeySize && p.ID != "" && len(p.ID) <= maxID && printable
}

func (p Peer) signed(signature []byte, parts ...[]byte) bool {
	return p.Valid() && ed25519.Verify(p.Key, slices.Concat(parts...), signature)
}

func derive(secret []byte, salt, info string) []byte {
	key, _ := hkdf.Key(sha512.New, secret, []byte(salt), info, chacha20poly1305.KeySize) // the length is in range
	return key
}

func newAEAD(key []byte) cipher.AEAD {
	aead, _ := chacha20poly1305.New(key) // every key comes from derive
	return aead
}

func sealTLV(key []byte, label string, t TLV) Item {
	return Item{TagEncrypted, newAEAD(key).Seal(nil, []byte("\x00\x00\x00\x00"+label), t.Encode(), nil)}
}

func openTLV(key []byte, label string, outer TLV) (TLV, error) {
	plain, err := newAEAD(key).Open(nil, []byte("\x00\x00\x00\x00"+label), outer.Get(TagEncrypted), nil)
	if err != nil {
		return nil, err
	}
	return DecodeTLV(plain)
}

// newSRP sets the library up as the protocol wants it. The peer's public value is hashed as it was sent.
func newSRP(peerPublic *[]byte) *srp.SRP {
	newHash := func() hash.Hash { return paddingHash{sha512.New(), peerPublic} }
	s, _ := srp.NewSRP("rfc5054.3072", newHash, func(salt, pin []byte) []byte { // the group is built in
		inner := sha512.Sum512(slices.Concat([]byte(srpUser+":"), pin))
		outer := sha512.Sum512(slices.Concat(salt, inner[:]))
		return outer[:]
	})
	s.SaltLength = 16
	return s
}

// paddingHash restores the leading zeros that the library strips from the group's numbers.
// Without them, about one pairing in a hundred fails as if the code were wrong.
type paddingHash struct {
	hash.Hash
	asSent *[]byte
}

func (h paddingHash) Write(p []byte) (int, error) {
	if missing := srpSize - len(p); missing > 0 && missing <= 16 && !bytes.Equal(p, *h.asSent) {
		h.Hash.Write(make([]byte, missing))
	}
	return h.Hash.Write(p)
}
