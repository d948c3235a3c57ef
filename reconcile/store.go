package reconcile

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"readback/devices"
	"readback/reconcile/internal/ledger"
	"readback/reconcile/internal/steady"
)

// Keys in the journal. Users have these on disk, so they must not change.
const (
	keyPrefix   = "engine/"
	anchorKey   = keyPrefix + "clock"
	latchesKey  = keyPrefix + "latches"
	guardPrefix = keyPrefix + "guard/"
	statePrefix = keyPrefix + "state/"
)

// How long a write waits for the disk.
const (
	syncWait    = 2 * time.Second
	intentWait  = 100 * time.Millisecond
	outcomeWait = 500 * time.Millisecond
)

type savedLatches struct {
	EmergencyStop *Latch           `json:"emergency_stop,omitempty"`
	JournalLost   string           `json:"journal_lost,omitempty"`
	Trips         map[string]Latch `json:"trips,omitempty"`
	Holds         []placedHold     `json:"holds,omitempty"`
	Alerts        []devices.Alert  `json:"alerts,omitempty"`
}

type savedGuard struct {
	ledger.Stored
	// Device and Wiring are kept with a run, so that it can be shut whatever the config says later.
	Device *devices.Device `json:"device,omitempty"`
	Wiring string          `json:"wiring,omitempty"`
}

type savedState struct {
	Verified devices.State `json:"verified"`
	Wanted   devices.State `json:"wanted,omitempty"`
}

// stored is what the last life left in the journal.
type stored struct {
	anchor     steady.Anchor
	latches    savedLatches
	guards     map[string]savedGuard
	states     map[string]savedState
	unfinished []Record
}

func load(journal Journal) (stored, error) {
	s := stored{guards: map[string]savedGuard{}, states: map[string]savedState{}}
	saved, err := journal.Saved(keyPrefix)
	if err != nil {
		return s, fmt.Errorf("reading the journal: %w", err)
	}
	for key, value := range saved {
		switch {
		case key == anchorKey:
			err = json.Unmarshal(value, &s.anchor)
		case key == latchesKey:
			err = json.Unmarshal(value, &s.latches)
		case strings.HasPrefix(key, guardPrefix):
			var guard savedGuard
			err = json.Unmarshal(value, &guard)
			s.guards[key] = guard
		case strings.HasPrefix(key, statePrefix):
			var state savedState
			err = json.Unmarshal(value, &state)
			s.states[strings.TrimPrefix(key, statePrefix)] = state
		}
		if err != nil {
			return s, fmt.Errorf("reading %s from the journal: %w", key, err)
		}
	}
	s.unfinished, err = journal.Unfinished()
	return s, err
}

// changes is one update's journal entry in the making.
type changes struct {
	Entry
	// ledgers, latches and clock are encoded once, at the end of the update.
	ledgers []*unit
	latches bool
	clock   bool
	// writes wait for this entry.
	writes []*write
}

// commit hands the update's changes to the journal.
func (t *tx) commit(journal Journal) Commit {
	c := &t.changes
	if c.clock || c.latches || len(c.ledgers) > 0 {
		t.save(saveOf(anchorKey, t.time.NewAnchor()))
	}
	for _, u := range c.ledgers {
		u.unsaved = false
		t.save(t.ledgerSave(u))
		c.Sync = (u.tracksRuns() && u.ledger.NeedsSync()) || c.Sync
	}
	if c.latches {
		l := t.latches
		t.save(saveOf(latchesKey, savedLatches{l.emergencyStop, l.journalLost, l.trips, t.holds.placed, t.alerts.standing}))
	}
	var commit Commit
	if len(c.Records)+len(c.Notices)+len(c.Saves) > 0 {
		commit = journal.Append(c.Entry)
	}
	for _, w := range c.writes {
		w.commit = commit
	}
	*c = changes{}
	return commit
}

func saveOf[T any](key string, value T) Save {
	data, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("%s cannot be encoded: %v", key, err)) // values are checked when they come in
	}
	return Save{key, data}
}

func (t *tx) ledgerSave(u *unit) Save {
	if u.membership == dismissed {
		return Save{Key: u.key}
	}
	saved := savedGuard{Stored: u.ledger.Store(t.now())}
	if u.hasRun() {
		saved.Device, saved.Wiring = &u.Device, u.Wiring
	}
	return saveOf(u.key, saved)
}

func (t *tx) save(save Save) { t.changes.Saves = append(t.changes.Saves, save) }

func (t *tx) notify(notice Notice) { t.changes.Notices = append(t.changes.Notices, notice) }

// saveLedger is called by the ledger itself whenever it changes.
func (t *tx) saveLedger(u *unit) {
	if !u.unsaved && u.membership != dismissed {
		u.unsaved = true
		t.changes.ledgers = append(t.changes.ledgers, u)
	}
}

// saveLatches is synced: a latch that a power cut lifted would be no latch.
func (t *tx) saveLatches() {
	t.changes.latches, t.changes.Sync = true, true
	t.notify(Notice{House: true})
}

func (t *tx) saveClock() { t.changes.clock, t.changes.Sync = true, true }

func (t *tx) saveState(u *unit) {
	if !u.Volatile {
		t.save(saveOf(statePrefix+u.Device.ID, savedState{u.events.verified, u.events.enforcer.wanted}))
	}
}

// announce tells subscribers that the unit's status may have changed.
func (t *tx) announce(u *unit) { t.announceIf(u, true) }

func (t *tx) announceIf(u *unit, changed bool) {
	if changed && u.membership != draining {
		t.notify(Notice{Status: u.Device.ID})
	}
}

var errClosed = errors.New("the gateway has stopped")

func waitFor(ctx context.Context, commit Commit, limit time.Duration) error {
	if commit == nil {
		return errClosed
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	return commit.Wait(ctx)
}

// awaitCommit reports whether the entry was stored in time.
func awaitCommit(ctx context.Context, commit Commit, limit time.Duration) bool {
	return waitFor(ctx, commit, limit) == nil
}
