package hapbridge

import (
	"context"
	"crypto/ed25519"
	"crypto/hkdf"
	"crypto/sha512"
	"errors"
	"slices"
	"testing"
	"time"

	"golang.org/x/crypto/chacha20poly1305"

	"readback/internal/transport/hapconn"
)

const small = "homekit: {pin: 314-15-926}\ndevices: [{id: plug, kind: switch, driver: {type: tasmota, topic: plug}}]"

func wantError(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func (h *home) plain(conn *hapconn.Conn, method, target string, body []byte) hapconn.Message {
	h.T.Helper()
	h.Must(conn.Request(method, target, hapconn.TypeTLV, body))
	answer, err := conn.Receive(1 << 20)
	h.Must(err)
	return answer
}

func TestPairingIsOpenForALimitedTimeAndAttempts(t *testing.T) {
	runUnpaired(t, small, func(t *testing.T, h *home) {
		h.Pass(PairingWindow)
		wantError(t, h.pair(testPIN), hapconn.ErrUnavailable)
		_, err := h.bridge.OpenPairing()
		h.Must(err)
		for range PairingAttempts {
			wantError(t, h.pair("271-82-818"), hapconn.ErrAuthentication)
		}
		wantError(t, h.pair(testPIN), hapconn.ErrMaxTries)
		_, err = h.bridge.OpenPairing()
		h.Must(err)
		h.Must(h.pair(testPIN))
		h.phone().tap("plug", on, 1, hapconn.OK)
		wantError(t, h.pair(testPIN), hapconn.ErrUnavailable)
		if info, err := h.bridge.OpenPairing(); err == nil || info.PIN != "" || h.bridge.text()["sf"] != "0" {
			t.Fatalf("a paired bridge offers to pair: %+v, %v", info, h.bridge.text())
		}
	})
}

// The library's server takes the last step of pair-setup, under an empty key, though no code was proved.
func TestTheLastStepOfPairingNeedsTheCode(t *testing.T) {
	step := func(n byte, items ...hapconn.Item) []byte {
		return append(hapconn.TLV{hapconn.Byte(hapconn.TagState, n)}, items...).Encode()
	}
	runUnpaired(t, small, func(t *testing.T, h *home) {
		signKey, _ := hkdf.Key(sha512.New, nil, []byte("Pair-Setup-Controller-Sign-Salt"), "Pair-Setup-Controller-Sign-Info", 32)
		fromNothing, _ := hkdf.Key(sha512.New, nil, []byte("Pair-Setup-Encrypt-Salt"), "Pair-Setup-Encrypt-Info", 32)
		id, public := []byte(h.owner.ID), []byte(h.owner.Peer().Key)
		introduction := hapconn.TLV{
			{Tag: hapconn.TagIdentifier, Value: id}, {Tag: hapconn.TagPublicKey, Value: public},
			{Tag: hapconn.TagSignature, Value: ed25519.Sign(h.owner.Key, slices.Concat(signKey, id, public))},
		}
		wrongProof := step(3, hapconn.Item{Tag: hapconn.TagPublicKey, Value: []byte{0}}, hapconn.Item{Tag: hapconn.TagProof, Value: make([]byte, 64)})
		for _, key := range [][]byte{make([]byte, 32), fromNothing} {
			aead, _ := chacha20poly1305.New(key)
			last := step(5, hapconn.Item{Tag: hapconn.TagEncrypted, Value: aead.Seal(nil, []byte("\x00\x00\x00\x00PS-Msg05"), introduction.Encode(), nil)})
			for _, before := range [][][]byte{nil, {step(1)}, {step(1), wrongProof}} {
				conn := hapconn.NewConn(h.dial())
				for _, message := range before {
					h.plain(conn, "POST", "/pair-setup", message)
				}
				answer, _ := hapconn.DecodeTLV(h.plain(conn, "POST", "/pair-setup", last).Body)
				if answer.Number(hapconn.TagError) != int(hapconn.ErrAuthentication) || h.bridge.paired() {
					t.Fatalf("after %d steps the answer is %v", len(before), answer)
				}
			}
		}
	})
}

// HAP-NodeJS 1.2.0 gives the same for these values.
func TestTheQRCodeAndItsHash(t *testing.T) {
	runUnpaired(t, "homekit: {pin: 031-45-154}\ndevices: [{id: a, kind: switch, driver: {type: virtual}}]", func(t *testing.T, h *home) {
		h.Must(h.bridge.store.update(func(s *saved) error { s.SetupID, s.Identity.ID = "AB3Z", "1A:2B:3C:4D:5E:6F"; return nil }))
		if info, err := h.bridge.OpenPairing(); err != nil || info.URI != "X-HM://0023ISYWYAB3Z" || h.bridge.text()["sh"] != "3k5e1A==" {
			t.Fatalf("got %+v, %v, %v", info, h.bridge.text(), err)
		}
	})
}

func TestStrangersGetNothing(t *testing.T) {
	run(t, small, func(t *testing.T, h *home, p *phone) {
		conn := hapconn.NewConn(h.dial())
		write := jsonResponse(0, hapconn.Values{Values: []hapconn.Value{p.value("plug", on, 1)}}).body
		for _, route := range [][2]string{
			{"GET", "/accessories"}, {"GET", "/characteristics?id=2.18725"}, {"PUT", "/characteristics"}, {"PUT", "/prepare"}, {"POST", "/pairings"}, {"POST", "/identify"},
		} {
			if answer := h.plain(conn, route[0], route[1], write); answer.Start[1][0] != '4' || string(answer.Body) != `{"status":-70401}` {
				t.Errorf("%v: %v %s", route, answer.Start, answer.Body)
			}
		}
		h.plain(conn, "POST", "/pair-verify", hapconn.TLV{hapconn.Byte(hapconn.TagState, 3)}.Encode())
		if answer := h.plain(conn, "GET", "/accessories", nil); answer.Start[1] != "470" {
			t.Errorf("half a pair-verify opened a session: %v", answer.Start)
		}
		for _, name := range []string{"stranger", h.owner.ID} {
			_, err := h.connect(hapconn.NewIdentity(name), nil)
			wantError(t, err, hapconn.ErrAuthentication)
		}
		for range 2 * maxSessions {
			h.dial()
		}
		p.shows("plug", on, 0)
		h.phone().shows("plug", on, 0)
		h.Truly("plug on=false")
	})
}

func TestMembersComeAndGo(t *testing.T) {
	ctx := context.Background()
	run(t, small, func(t *testing.T, h *home, p *phone) {
		guest := hapconn.NewIdentity("guest")
		named := func(id string) hapconn.Item { return hapconn.Item{Tag: hapconn.TagIdentifier, Value: []byte(id)} }
		add := func(id string, key []byte) error {
			_, err := p.Pairings(ctx, hapconn.MethodAddPairing, named(id), hapconn.Item{Tag: hapconn.TagPublicKey, Value: key}, hapconn.Byte(hapconn.TagPermissions, 0))
			return err
		}
		wantError(t, add("guest", []byte("short")), hapconn.ErrUnknown)
		wantError(t, add("owner", guest.Peer().Key), hapconn.ErrUnknown)
		h.Must(add("guest", guest.Peer().Key))
		if list, err := p.Pairings(ctx, hapconn.MethodListPairings); err != nil || len(list) != 8 {
			t.Fatalf("got %v, %v", list, err)
		}
		visitor, err := h.connect(guest, nil)
		h.Must(err)
		_, err = visitor.Pairings(ctx, hapconn.MethodRemovePairing, named("owner"))
		wantError(t, err, hapconn.ErrAuthentication)

		_, err = p.Pairings(ctx, hapconn.MethodRemovePairing, named("owner"))
		h.Must(err)
		<-visitor.Done()
		<-p.Done()
		h.Must(h.pair(testPIN))
	})
}

func TestResetTakesANewIdentityAndCode(t *testing.T) {
	run(t, "homekit: {}\ndevices: [{id: a, kind: switch, driver: {type: virtual}}]", func(t *testing.T, h *home, p *phone) {
		oldPIN, old := h.bridge.pin(), h.peer
		h.Must(h.bridge.Reset())
		<-p.Done()
		if _, err := h.connect(h.owner, nil); err == nil {
			t.Fatal("the old pairing still works")
		}
		wantError(t, h.pair(h.bridge.pin()), hapconn.ErrUnavailable)
		info, err := h.bridge.OpenPairing()
		h.Must(err)
		h.Must(h.pair(info.PIN))
		if info.PIN == oldPIN || h.peer.ID == old.ID || info.Until != time.Now().Add(PairingWindow) {
			t.Fatalf("got %+v", info)
		}
	})
}

// The library's server never answers an ordinary write to a characteristic that takes timed ones.
func TestTimedAndOrdinaryWritesAreBothAnswered(t *testing.T) {
	ctx := context.Background()
	run(t, house, func(t *testing.T, h *home, p *phone) {
		unlock := func(after time.Duration) (hapconn.Values, error) {
			id, err := p.Prepare(ctx)
			h.Must(err)
			h.Pass(after)
			request := hapconn.Values{Values: []hapconn.Value{p.value("lock", lockTarget, 0)}, Prepared: &id}
			return request, p.Write(ctx, request)
		}
		_, err := unlock(3 * time.Second)
		wantError(t, err, hapconn.InvalidValue)
		h.Truly("lock locked=true")
		request, err := unlock(time.Second)
		h.Must(err)
		h.Truly("lock locked=false")
		p.tap("lock", lockTarget, 1, hapconn.OK)
		wantError(t, p.Write(ctx, request), hapconn.InvalidValue)
		h.Truly("lock locked=true")
		p.heard("lock", lockState, 0, 1)
	})
}
