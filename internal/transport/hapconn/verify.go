package hapconn

import (
	"crypto/ecdh"
	"crypto/ed25519"
	"crypto/rand"
	"errors"
	"slices"
)

var errImpostor = errors.New("what answers at this address is not the paired accessory")

// Handshake is one pair-verify: both ends prove their long-term keys, and agree on a session's.
type Handshake struct{ ours, theirs, secret []byte }

func newSessionKey() *ecdh.PrivateKey {
	key, _ := ecdh.X25519().GenerateKey(rand.Reader) // the system's source cannot fail
	return key
}

func agree(key *ecdh.PrivateKey, theirs []byte) (*Handshake, error) {
	public, err := ecdh.X25519().NewPublicKey(theirs)
	if err != nil {
		return nil, err
	}
	secret, err := key.ECDH(public)
	return &Handshake{key.PublicKey().Bytes(), theirs, secret}, err
}

func (h *Handshake) key() []byte {
	return derive(h.secret, "Pair-Verify-Encrypt-Salt", "Pair-Verify-Encrypt-Info")
}

func (h *Handshake) sessionKeys() (toAccessory, toController []byte) {
	return derive(h.secret, "Control-Salt", "Control-Write-Encryption-Key"), derive(h.secret, "Control-Salt", "Control-Read-Encryption-Key")
}

func (h *Handshake) prove(label string, self Identity) Item {
	signature := ed25519.Sign(self.Key, slices.Concat(h.ours, []byte(self.ID), h.theirs))
	return sealTLV(h.key(), label, TLV{{TagIdentifier, []byte(self.ID)}, {TagSignature, signature}})
}

func (h *Handshake) check(label string, message TLV, find func(id string) Peer) (Peer, bool) {
	inner, err := openTLV(h.key(), label, message)
	id := inner.Get(TagIdentifier)
	peer := find(string(id))
	return peer, err == nil && peer.signed(inner.Get(TagSignature), h.theirs, id, h.ours)
}

// verify is the controller's side.
func (c *Conn) verify(self Identity, accessory Peer) error {
	const path = "/pair-verify"
	key := newSessionKey()
	m2, err := c.exchange(path, TLV{Byte(TagState, 1), {TagPublicKey, key.PublicKey().Bytes()}})
	if err != nil {
		return err
	}
	h, err := agree(key, m2.Get(TagPublicKey))
	if err != nil {
		return errImpostor
	}
	if _, ok := h.check("PV-Msg02", m2, func(string) Peer { return accessory }); !ok {
		return errImpostor
	}
	if _, err := c.exchange(path, TLV{Byte(TagState, 3), h.prove("PV-Msg03", self)}); err != nil {
		return err
	}
	toAccessory, toController := h.sessionKeys()
	c.encrypt(toController, toAccessory)
	return nil
}

// BeginHandshake answers M1 as an accessory.
func BeginHandshake(m1 TLV, self Identity) (*Handshake, TLV, error) {
	h, err := agree(newSessionKey(), m1.Get(TagPublicKey))
	if err != nil {
		return nil, nil, ErrAuthentication
	}
	return h, TLV{Byte(TagState, 2), {TagPublicKey, h.ours}, h.prove("PV-Msg02", self)}, nil
}

// Finish checks M3 and returns the controller. Find returns the zero Peer for a stranger.
func (h *Handshake) Finish(m3 TLV, find func(id string) Peer) (Peer, error) {
	if h != nil {
		if controller, ok := h.check("PV-Msg03", m3, find); ok {
			return controller, nil
		}
	}
	return Peer{}, ErrAuthentication
}

// Encrypt secures the accessory's end, once it has sent M4.
func (h *Handshake) Encrypt(c *Conn) { c.encrypt(h.sessionKeys()) }
