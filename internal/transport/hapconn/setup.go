package hapconn

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"slices"

	"github.com/tadglines/go-pkgs/crypto/srp"
)

// side names the keys with which one end introduces itself at the end of pair-setup.
type side struct{ label, role string }

var controllerSide, accessorySide = side{"PS-Msg05", "Controller"}, side{"PS-Msg06", "Accessory"}

func (s side) keys(secret []byte) (encrypt, sign []byte) {
	return derive(secret, "Pair-Setup-Encrypt-Salt", "Pair-Setup-Encrypt-Info"),
		derive(secret, "Pair-Setup-"+s.role+"-Sign-Salt", "Pair-Setup-"+s.role+"-Sign-Info")
}

func (s side) introduce(secret []byte, self Identity) Item {
	encrypt, sign := s.keys(secret)
	id, public := []byte(self.ID), []byte(self.Peer().Key)
	signature := ed25519.Sign(self.Key, slices.Concat(sign, id, public))
	return sealTLV(encrypt, s.label, TLV{{TagIdentifier, id}, {TagPublicKey, public}, {TagSignature, signature}})
}

func (s side) meet(secret []byte, message TLV) (Peer, bool) {
	encrypt, sign := s.keys(secret)
	inner, err := openTLV(encrypt, s.label, message)
	peer := Peer{string(inner.Get(TagIdentifier)), inner.Get(TagPublicKey)}
	return peer, err == nil && peer.signed(inner.Get(TagSignature), sign, []byte(peer.ID), peer.Key)
}

// Pair runs pair-setup as a controller, and returns the accessory.
func (c *Conn) Pair(ctx context.Context, self Identity, pin PIN) (Peer, error) {
	defer context.AfterFunc(ctx, func() { _ = c.Close() })()
	const path = "/pair-setup"
	m2, err := c.exchange(path, TLV{Byte(TagState, 1), Byte(TagMethod, MethodSetup)})
	if err != nil {
		return Peer{}, err
	}
	theirs := m2.Get(TagPublicKey)
	var session *srp.ClientSession
	// Peers disagree about a public value with a leading zero, so none is sent.
	for session == nil || len(session.GetA()) != srpSize {
		session = newSRP(&theirs).NewClientSession([]byte(srpUser), []byte(pin))
	}
	secret, err := session.ComputeKey(m2.Get(TagSalt), theirs)
	if err != nil {
		return Peer{}, fmt.Errorf("the accessory's key is not valid: %w", err)
	}
	m4, err := c.exchange(path, TLV{Byte(TagState, 3), {TagPublicKey, session.GetA()}, {TagProof, session.ComputeAuthenticator()}})
	if err != nil {
		return Peer{}, err
	}
	if !session.VerifyServerAuthenticator(m4.Get(TagProof)) {
		return Peer{}, errors.New("the accessory did not prove that it knows the code")
	}
	m6, err := c.exchange(path, TLV{Byte(TagState, 5), controllerSide.introduce(secret, self)})
	if err != nil {
		return Peer{}, err
	}
	accessory, ok := accessorySide.meet(secret, m6)
	if !ok {
		return Peer{}, errors.New("the accessory's signature is not valid")
	}
	return accessory, nil
}

// Setup is an accessory's side of one pair-setup. Its steps work only in order, and once.
type Setup struct {
	session *srp.ServerSession
	theirs  []byte
	// secret is set only once the controller has proved that it knows the code.
	secret []byte
}

// Begin answers M1.
func (s *Setup) Begin(pin PIN) TLV {
	*s = Setup{}
	params := newSRP(&s.theirs)
	var salt, verifier []byte
	// Peers disagree about values with a leading zero, so none is sent.
	for s.session == nil || len(s.session.GetB()) != srpSize || salt[0] == 0 {
		salt, verifier, _ = params.ComputeVerifier([]byte(pin)) // the system's source cannot fail
		s.session = params.NewServerSession([]byte(srpUser), salt, verifier)
	}
	return TLV{Byte(TagState, 2), {TagPublicKey, s.session.GetB()}, {TagSalt, salt}}
}

// Prove answers M3.
func (s *Setup) Prove(m3 TLV) (TLV, error) {
	session, proof := s.session, m3.Get(TagProof)
	*s = Setup{theirs: m3.Get(TagPublicKey)}
	if session == nil || len(s.theirs) > srpSize {
		return nil, ErrAuthentication
	}
	secret, err := session.ComputeKey(s.theirs)
	if err != nil || !session.VerifyClientAuthenticator(proof) {
		return nil, ErrAuthentication
	}
	s.secret = secret
	return TLV{Byte(TagState, 4), {TagProof, session.ComputeAuthenticator(proof)}}, nil
}

// Finish answers M5, and returns the controller, which must be stored before the answer is sent.
func (s *Setup) Finish(m5 TLV, self Identity) (Peer, TLV, error) {
	secret := s.secret
	*s = Setup{}
	if secret == nil {
		return Peer{}, nil, ErrAuthentication
	}
	controller, ok := controllerSide.meet(secret, m5)
	if !ok {
		return Peer{}, nil, ErrAuthentication
	}
	return controller, TLV{Byte(TagState, 6), accessorySide.introduce(secret, self)}, nil
}
