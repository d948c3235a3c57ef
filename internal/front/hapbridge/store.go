package hapbridge

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"maps"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"readback/internal/transport/hapconn"
	"readback/reconcile"
)

// bridgeID is the accessory id of the bridge itself.
const bridgeID = 1

// saved is all that Apple Home relies on to stay the same.
type saved struct {
	Identity hapconn.Identity `json:"identity"`
	PIN      hapconn.PIN      `json:"pin"`
	SetupID  string           `json:"setup_id"`
	Pairings []pairing        `json:"pairings"`
	// Slots are kept for devices that have left the config too, so that no id is ever given twice.
	Slots map[string]slot `json:"accessories"`
	// ConfigNumber rises when Layout changes, which makes controllers fetch the accessories again.
	ConfigNumber int    `json:"config_number"`
	Layout       string `json:"layout"`
}

type pairing struct {
	hapconn.Peer
	Admin bool `json:"admin"`
}

type slot struct {
	ID uint64 `json:"aid"`
	// Wiring is a hash by which a device is known again after its id was changed.
	Wiring string `json:"wiring"`
	// Seconds is how long a tap opens a valve, if a person has chosen that.
	Seconds *float64 `json:"seconds,omitempty"`
}

// store is read without a lock, so that a slow disk holds up no tap.
type store struct {
	path    string
	saving  sync.Mutex
	current atomic.Pointer[saved]
}

// openStore makes a new identity only if there is no file at all: any other would cost people their rooms.
func openStore(path string) (*store, error) {
	s := &store{path: path}
	state, err := hapconn.Load[saved](path)
	if errors.Is(err, fs.ErrNotExist) {
		state.renew()
		err = hapconn.Save(path, state)
	}
	if err == nil && !state.valid() {
		err = hapconn.Damaged(path)
	}
	s.current.Store(&state)
	return s, err
}

func (s *store) get() *saved { return s.current.Load() }

// update takes effect only once it is on disk.
func (s *store) update(change func(*saved) error) error {
	s.saving.Lock()
	defer s.saving.Unlock()
	next := *s.get()
	next.Pairings, next.Slots = slices.Clone(next.Pairings), maps.Clone(next.Slots)
	err := change(&next)
	if err == nil {
		err = hapconn.Save(s.path, next)
	}
	if err == nil {
		s.current.Store(&next)
	}
	return err
}

// renew makes this a bridge that no controller has seen.
func (s *saved) renew() {
	id := make(net.HardwareAddr, 6)
	_, _ = rand.Read(id) // the system's source cannot fail
	s.Identity, s.PIN, s.SetupID = hapconn.NewIdentity(strings.ToUpper(id.String())), hapconn.NewPIN(), rand.Text()[:4]
	s.Pairings = nil
	if s.Slots == nil {
		s.Slots = map[string]slot{}
	}
}

func (s *saved) valid() bool {
	taken := map[uint64]bool{0: true, bridgeID: true}
	for _, slot := range s.Slots {
		if taken[slot.ID] {
			return false
		}
		taken[slot.ID] = true
	}
	_, err := hapconn.ParsePIN(string(s.PIN))
	return err == nil && s.Identity.Valid() && len(s.SetupID) == 4 && s.Slots != nil &&
		!slices.ContainsFunc(s.Pairings, func(p pairing) bool { return !p.Valid() })
}

func (s *saved) pairing(id string) pairing {
	for _, p := range s.Pairings {
		if p.ID == id {
			return p
		}
	}
	return pairing{}
}

// slotsFor returns the slots with one for each shown device.
func (s *saved) slotsFor(shown, all []reconcile.Unit) map[string]slot {
	slots, highest := maps.Clone(s.Slots), uint64(bridgeID)
	for _, slot := range slots {
		highest = max(highest, slot.ID)
	}
	gone := maps.Clone(slots)
	for _, unit := range all {
		delete(gone, unit.Device.ID)
	}
	for _, unit := range shown {
		wiring := fingerprint([]byte(string(unit.Device.Kind) + " " + unit.Wiring))
		own, known := slots[unit.Device.ID]
		// Virtual devices are all wired alike, so their wiring says nothing.
		if former := onlyWith(wiring, gone); !known && former != "" && !unit.Volatile {
			own = gone[former]
			delete(gone, former)
			delete(slots, former)
		} else if !known {
			highest++
			own.ID = highest
		}
		own.Wiring = wiring
		slots[unit.Device.ID] = own
	}
	return slots
}

func onlyWith(wiring string, slots map[string]slot) (device string) {
	for id, slot := range slots {
		if slot.Wiring == wiring && device != "" {
			return ""
		} else if slot.Wiring == wiring {
			device = id
		}
	}
	return device
}

func fingerprint(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:12])
}

func (s *saved) listPairings() (list hapconn.TLV) {
	for i, p := range s.Pairings {
		if i > 0 {
			list = append(list, hapconn.Item{Tag: hapconn.TagSeparator})
		}
		list = append(list, hapconn.Item{Tag: hapconn.TagIdentifier, Value: []byte(p.ID)},
			hapconn.Item{Tag: hapconn.TagPublicKey, Value: p.Key}, hapconn.Byte(hapconn.TagPermissions, byte(flag(p.Admin))))
	}
	return list
}

func (s *saved) addPairing(added pairing) error {
	switch i := slices.IndexFunc(s.Pairings, func(p pairing) bool { return p.ID == added.ID }); {
	case !added.Valid(), i >= 0 && !s.Pairings[i].Key.Equal(added.Key):
		return hapconn.ErrUnknown
	case i >= 0:
		s.Pairings[i] = added
	case len(s.Pairings) >= maxPairings:
		return hapconn.ErrMaxPeers
	default:
		s.Pairings = append(s.Pairings, added)
	}
	s.endWithoutAdmin()
	return nil
}

func (s *saved) removePairing(id string) {
	s.Pairings = slices.DeleteFunc(s.Pairings, func(p pairing) bool { return p.ID == id })
	s.endWithoutAdmin()
}

// endWithoutAdmin removes members whom nobody could remove any more.
func (s *saved) endWithoutAdmin() {
	if !slices.ContainsFunc(s.Pairings, func(p pairing) bool { return p.Admin }) {
		s.Pairings = nil
	}
}
