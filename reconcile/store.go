package reconcile

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"readback/devices"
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

type savedGuard struct {
	guard
	// Device and Wiring are kept with a run, so that it can be shut whatever the config says later.
	Device *devices.Device `json:"device,omitempty"`
	Wiring string          `json:"wiring,omitempty"`
}

type savedState struct {
	Verified devices.State `json:"verified"`
	Wanted   devices.State `json:"wanted,omitempty"`
}

type stored struct {
	anchor     anchor
	latches    latches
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
			var g savedGuard
			err = json.Unmarshal(value, &g)
			s.guards[key] = g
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

// unlock releases the engine's lock and hands all that changed under it to the journal as one entry.
func (e *Engine) unlock() Commit {
	defer e.mu.Unlock()
	if len(e.dirty) > 0 || e.dirtyLatch || e.anchorIsDue {
		e.pending.Saves = append(e.pending.Saves, saveOf(anchorKey, e.time.anchor()))
	}
	for u := range e.dirty {
		e.pending.Saves = append(e.pending.Saves, e.guardSave(u))
		e.syncShutOff(u)
	}
	if e.dirtyLatch {
		e.pending.Saves = append(e.pending.Saves, saveOf(latchesKey, e.latches))
	}
	entry, late := e.pending, e.pendingCommit
	e.pending, e.pendingCommit, e.dirtyLatch, e.anchorIsDue = Entry{}, nil, false, false
	clear(e.dirty)
	if e.ctx.Err() != nil || len(entry.Records)+len(entry.Notices)+len(entry.Saves) == 0 {
		return nil
	}
	commit := e.opts.Journal.Append(entry)
	if late != nil {
		late.commit = commit
	}
	return commit
}

// syncShutOff makes a run survive a power cut from the moment that it has an end to pursue.
func (e *Engine) syncShutOff(u *unit) {
	if run := u.Run; run != nil && u.tracksRuns() {
		ends := run.Owed || !run.Until.IsZero()
		e.pending.Sync = e.pending.Sync || (ends && !run.synced)
		run.synced = ends
	}
}

func saveOf[T any](key string, value T) Save {
	data, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("%s cannot be encoded: %v", key, err)) // values are checked when they come in
	}
	return Save{key, data}
}

func (e *Engine) guardSave(u *unit) Save {
	if u.ghost && u.Run == nil {
		return Save{Key: u.key}
	}
	now := e.time.now()
	u.Starts = slices.DeleteFunc(u.Starts, func(t time.Time) bool { return now.Sub(t) > u.Limits.Rate.Window })
	var window time.Duration
	for _, b := range u.budgets {
		window = max(window, b.limit.Window)
	}
	for len(u.Uses) > 0 && !u.Uses[0].To.IsZero() && now.Sub(u.Uses[0].To) > window {
		u.Uses = u.Uses[1:]
	}
	saved := savedGuard{guard: u.guard}
	if u.Run != nil {
		saved.Device, saved.Wiring = &u.Device, u.Wiring
	}
	return saveOf(u.key, saved)
}

func (e *Engine) saveGuard(u *unit) {
	if !u.gone || u.ghost {
		e.dirty[u] = true
	}
}

// saveLatches is synced: a latch that a power cut lifted would be no latch.
func (e *Engine) saveLatches() {
	e.dirtyLatch, e.pending.Sync = true, true
	e.pending.Notices = append(e.pending.Notices, Notice{House: true})
}

func (e *Engine) saveState(u *unit) {
	if !u.Volatile {
		e.pending.Saves = append(e.pending.Saves, saveOf(statePrefix+u.Device.ID, savedState{u.verified, u.wanted}))
	}
}

func (e *Engine) announce(u *unit) {
	if !u.ghost {
		e.pending.Notices = append(e.pending.Notices, Notice{Status: u.Device.ID})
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
