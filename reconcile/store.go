package reconcile

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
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
	entriesKey  = keyPrefix + "entries"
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
	EmergencyStop *Latch            `json:"emergency_stop,omitempty"`
	JournalLost   string            `json:"journal_lost,omitempty"`
	Trips         map[string]Latch  `json:"trips,omitempty"`
	TripReach     map[string]reach  `json:"trip_reach,omitempty"`
	Holds         []placedHold      `json:"holds,omitempty"`
	Alerts        []devices.Alert   `json:"alerts,omitempty"`
	Halts         []halt            `json:"halts,omitempty"`
	TripHalts     map[string][]halt `json:"trip_halts,omitempty"`
}

type savedGuard struct {
	ledger.Stored
	// Actuator and ID are its name and its last id. The first release stored neither, and had the id in the key.
	Actuator string `json:"actuator,omitempty"`
	ID       string `json:"id,omitempty"`
	// Device and Wiring are kept with a run, so that it can be shut whatever the config says later.
	Device *devices.Device `json:"device,omitempty"`
	Wiring string          `json:"wiring,omitempty"`
	Boost  *boost          `json:"boost,omitempty"`
	// After names the actuators that stop before it does.
	After []string `json:"after,omitempty"`
}

type savedState struct {
	Verified devices.State `json:"verified"`
	Wanted   devices.State `json:"wanted,omitempty"`
	// Word is the device's last word if that differs from Verified, and Time is when it came.
	Word devices.State `json:"word,omitzero"`
	Time time.Time     `json:"time,omitzero"`
}

// stored is what the last life left in the journal.
type stored struct {
	anchor  steady.Anchor
	latches savedLatches
	entries entries
	// entriesUnsaved is true if the journal had none.
	entriesUnsaved bool
	guards         map[string]savedGuard
	states         map[string]savedState
	unfinished     []Record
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
		case key == entriesKey:
			err = json.Unmarshal(value, &s.entries)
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
	ledgers []*actuator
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
	for _, a := range c.ledgers {
		a.unsaved = false
		t.save(saveOf(a.key, t.guardOf(a)))
		if slices.ContainsFunc(a.units, (*unit).tracksRuns) && a.ledger.NeedsSync() {
			c.Sync = true
		}
	}
	if c.latches {
		t.save(saveOf(latchesKey, t.savedLatches()))
	}
	if c.Sync {
		t.syncedAt, t.unsyncedSince = t.time.Anchored(), steady.Instant{}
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
	return Save{Key: key, Value: data}
}

func (t *tx) guardOf(a *actuator) savedGuard {
	saved := savedGuard{Stored: a.ledger.Store(t.now()), Actuator: a.name, ID: a.lastID, Boost: a.boost}
	u := a.switcher()
	if u == nil || !a.hasRun() {
		return saved
	}
	saved.Device, saved.Wiring = &u.Device, u.Wiring
	for _, first := range a.stopsAfter {
		saved.After = append(saved.After, first.name)
	}
	for dependant := range t.each(a.dependants()) {
		if !slices.Contains(u.links.Excluders, dependant.Device.ID) { // one that excludes it does not need it
			saved.After = append(saved.After, dependant.name)
		}
	}
	return saved
}

func (s *state) savedLatches() savedLatches {
	saved := savedLatches{
		EmergencyStop: s.latches.emergencyStop, JournalLost: s.latches.journalLost,
		Trips: map[string]Latch{}, TripReach: map[string]reach{}, Holds: s.holds.placed, Alerts: s.alerts.standing,
		Halts: s.latches.halts, TripHalts: map[string][]halt{},
	}
	for id, trip := range s.latches.trips {
		saved.Trips[id], saved.TripReach[id], saved.TripHalts[id] = trip.Latch, trip.reach, trip.halts
	}
	return saved
}

func (t *tx) save(save Save) { t.changes.Saves = append(t.changes.Saves, save) }

func (t *tx) notify(notice Notice) { t.changes.Notices = append(t.changes.Notices, notice) }

// saveLedger is called by the ledger itself whenever it changes.
func (t *tx) saveLedger(a *actuator) {
	if !a.unsaved {
		a.unsaved = true
		t.changes.ledgers = append(t.changes.ledgers, a)
	}
}

// saveLatches is synced: a latch that a power cut lifted would be no latch.
func (t *tx) saveLatches() {
	t.changes.latches, t.changes.Sync = true, true
	t.notify(Notice{House: true})
}

func (t *tx) saveClock() { t.changes.clock, t.changes.Sync = true, true }

func (t *tx) saveState(u *unit) {
	if u.forgets() || u.membership != configured {
		return
	}
	word, at := u.readings.LastWord()
	saved := savedState{Verified: u.events.verified, Wanted: u.events.enforcer.wanted, Time: t.time.OnWall(at)}
	if !maps.Equal(word, saved.Verified) {
		saved.Word = word
	}
	u.events.savedAt = t.now()
	t.changes.Sync = t.changes.Sync || u.Device.Kept // the journal is the only place where it exists
	save := saveOf(statePrefix+u.Device.ID, saved)
	save.Lazy = u.measures()
	t.save(save)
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
