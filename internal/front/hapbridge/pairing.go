package hapbridge

import (
	"cmp"
	"errors"
	"net/http"
	"time"

	"readback/devices"
	"readback/internal/transport/hapconn"
)

const (
	// PairingWindow and PairingAttempts bound the guessing of the code.
	PairingWindow   = 10 * time.Minute
	PairingAttempts = 5
	maxPairings     = 128
)

// window is the time in which the code is taken.
type window struct {
	until    time.Time
	attempts int
}

func (w window) refusal() error {
	switch {
	case !time.Now().Before(w.until):
		return hapconn.ErrUnavailable
	case w.attempts >= PairingAttempts:
		return hapconn.ErrMaxTries
	}
	return nil
}

func (b *Bridge) openWindow() time.Time {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.window = window{until: time.Now().Add(PairingWindow)}
	return b.window.until
}

func (b *Bridge) paired() bool { return len(b.store.get().Pairings) > 0 }

func (b *Bridge) pin() hapconn.PIN {
	return cmp.Or(hapconn.PIN(b.section.Load().PIN), b.store.get().PIN)
}

// Info is the state of the bridge.
type Info struct {
	Name        string `json:"name"`
	ID          string `json:"id"`
	Address     string `json:"address"`
	Accessories int    `json:"accessories"`
	Pairings    int    `json:"pairings"`
	// PIN, URI and Until are set only in the answer that opens pairing.
	PIN   hapconn.PIN `json:"pin,omitempty"`
	URI   string      `json:"uri,omitempty"`
	Until time.Time   `json:"until,omitzero"`
}

// Info holds no secret.
func (b *Bridge) Info() Info {
	b.rearrange()
	b.mu.Lock()
	defer b.mu.Unlock()
	state := b.store.get()
	return Info{
		Name: b.section.Load().Name, ID: state.Identity.ID, Address: b.listener.Addr().String(),
		Accessories: len(b.byDevice), Pairings: len(state.Pairings),
	}
}

// OpenPairing lets one home pair, for a limited time and number of attempts, and returns the code.
func (b *Bridge) OpenPairing() (Info, error) {
	info := b.Info()
	if info.Pairings > 0 {
		return info, devices.Errorf(devices.ErrInvalid, "the bridge is paired already; invite others in the Home app, or start over with: gateway homekit reset")
	}
	info.PIN, info.URI, info.Until = b.pin(), setupURI(b.pin(), b.store.get().SetupID), b.openWindow()
	return info, nil
}

// Reset forgets every pairing and takes a new identity and code. Pairing stays shut until OpenPairing.
func (b *Bridge) Reset() error {
	if err := b.store.update(func(s *saved) error { s.renew(); return nil }); err != nil {
		return err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.window = window{}
	b.tiles[0].Info.SerialNumber.SetValue(b.store.get().Identity.ID)
	for _, s := range b.sessions {
		s.close()
	}
	b.reannounce()
	return nil
}

// mayPair says whether pairing is open, and uses up attempts if it is.
func (b *Bridge) mayPair(attempts int) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.paired() {
		return hapconn.ErrUnavailable
	}
	err := b.window.refusal()
	if err == nil {
		b.window.attempts += attempts
	}
	return err
}

func (s *session) pairSetup(request hapconn.TLV) (hapconn.TLV, error) {
	b := s.bridge
	switch request.Number(hapconn.TagState) {
	case 1:
		if err := b.mayPair(0); err != nil {
			return nil, err
		}
		s.identity = b.store.get().Identity
		return s.setup.Begin(b.pin()), nil
	case 3:
		if err := b.mayPair(1); err != nil {
			return nil, err
		}
		answer, err := s.setup.Prove(request)
		if err != nil {
			b.hub.Log.Warn("HomeKit pairing was tried with a wrong code", "from", s.conn.RemoteAddr())
		}
		return answer, err
	case 5:
		controller, answer, err := s.setup.Finish(request, s.identity)
		if err != nil {
			return nil, err
		}
		return answer, b.addFirstPairing(controller, s.identity)
	}
	return nil, hapconn.ErrUnknown
}

func (b *Bridge) addFirstPairing(controller hapconn.Peer, with hapconn.Identity) error {
	err := b.store.update(func(s *saved) error {
		if len(s.Pairings) > 0 || s.Identity.ID != with.ID {
			return hapconn.ErrUnavailable // another home or a reset came first
		}
		s.Pairings = []pairing{{controller, true}}
		return nil
	})
	if err == nil {
		b.hub.Log.Info("the HomeKit bridge is paired")
		b.reannounce()
	}
	return err
}

func (s *session) pairVerify(request hapconn.TLV) (answer hapconn.TLV, err error) {
	state, handshake := s.bridge.store.get(), s.handshake
	s.handshake = nil
	if request.Number(hapconn.TagState) == 1 {
		s.handshake, answer, err = hapconn.BeginHandshake(request, state.Identity)
		return answer, err
	}
	controller, err := handshake.Finish(request, func(id string) hapconn.Peer { return state.pairing(id).Peer })
	if err != nil {
		return nil, err
	}
	s.afterAnswer = func() { s.secure(handshake, controller) }
	return hapconn.TLV{hapconn.Byte(hapconn.TagState, 4)}, nil
}

// pairings lets a home's admin add and remove its other members.
func (s *session) pairings(request hapconn.TLV) (answer hapconn.TLV, err error) {
	b := s.bridge
	if !b.store.get().pairing(s.controller.ID).Admin {
		return nil, hapconn.ErrAuthentication
	}
	answer = hapconn.TLV{hapconn.Byte(hapconn.TagState, 2)}
	peer := hapconn.Peer{ID: string(request.Get(hapconn.TagIdentifier)), Key: request.Get(hapconn.TagPublicKey)}
	switch request.Number(hapconn.TagMethod) {
	case hapconn.MethodListPairings:
		return append(answer, b.store.get().listPairings()...), nil
	case hapconn.MethodAddPairing:
		added := pairing{peer, request.Number(hapconn.TagPermissions) == 1}
		err = b.store.update(func(s *saved) error { return s.addPairing(added) })
	case hapconn.MethodRemovePairing:
		err = b.store.update(func(s *saved) error { s.removePairing(peer.ID); return nil })
	default:
		return nil, hapconn.ErrUnknown
	}
	s.afterAnswer = b.dropUnpaired
	return answer, err
}

func (b *Bridge) dropUnpaired() {
	if !b.paired() {
		b.hub.Log.Info("the HomeKit bridge was removed from its home")
		b.openWindow()
		b.reannounce()
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, s := range b.sessions {
		if s.controller.Valid() && !s.authorized() {
			s.close()
		}
	}
}

// pairingStep turns a step's result into a response.
func (s *session) pairingStep(body []byte, step func(hapconn.TLV) (hapconn.TLV, error)) response {
	request, err := hapconn.DecodeTLV(body)
	if err != nil {
		return response{http.StatusBadRequest, hapconn.TypeTLV, hapconn.ErrUnknown.Answer(nil).Encode()}
	}
	answer, err := step(request)
	if refusal := hapconn.ErrUnknown; err != nil {
		if !errors.As(err, &refusal) {
			s.bridge.hub.Log.Error("a HomeKit pairing cannot be stored", "error", err)
		}
		answer = refusal.Answer(request)
	}
	return response{http.StatusOK, hapconn.TypeTLV, answer.Encode()}
}
