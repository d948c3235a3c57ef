package reconcile

import (
	"slices"
	"strings"
)

// upgrade fills in what the first release did not store. It kept guards by id, so they
// are taken to belong to whatever that id reaches now, unless a run says otherwise.
func (e *Engine) upgrade(s *stored, house House) {
	if s.entries == nil {
		s.entries, s.entriesUnsaved = entries{}.follow(house.Units, e.identifyAll(house.Units)).entries, true
	}
	for key, saved := range s.guards {
		if saved.Actuator != "" {
			continue
		}
		id, _, wasDraining := strings.Cut(strings.TrimPrefix(key, guardPrefix), "/")
		reached, configured := s.entries[id]
		switch {
		case saved.Device != nil:
			u := Unit{Device: *saved.Device, Wiring: saved.Wiring}
			reached = entryOf(u, e.identify(u))
		case !configured:
			reached = entry{Actuator: "entry " + id}
		}
		if !wasDraining && s.entriesUnsaved {
			s.entries[id] = reached
		}
		saved.Actuator, saved.ID = reached.Actuator, id
		s.guards[key] = saved
	}
}

// latchUnmatched denies starts if the config was edited in the same step as the upgrade, so that
// a guard which was kept by id may now be another id's. It must precede adopt.
func (t *tx) latchUnmatched(s stored, next nextHouse) {
	var gone []string
	for id := range s.latches.Trips {
		if next.rules.Trip(id) == nil {
			gone = append(gone, id)
		}
	}
	isNew := func(u Unit) bool {
		_, known := s.states[u.Device.ID]
		return u.guarded() && !known
	}
	if slices.ContainsFunc(next.Units, isNew) {
		gone = append(gone, t.guardedIDsNotIn(next)...)
	}
	if len(gone) > 0 {
		slices.Sort(gone)
		t.latches.journalLost = "the upgrade cannot tell whose the limits and latches of " + strings.Join(slices.Compact(gone), ", ") +
			" are, since the config no longer has those ids; if they were renamed, start once with the old ids"
		t.saveLatches()
	}
}

func (t *tx) guardedIDsNotIn(next nextHouse) (ids []string) {
	for _, h := range t.holds.placed {
		ids = append(ids, h.Devices...)
	}
	for _, a := range t.actuators {
		if a.name == "entry "+a.lastID && !a.ledger.Blank(t.now()) {
			ids = append(ids, a.lastID)
		}
	}
	return slices.DeleteFunc(ids, func(id string) bool { return next.units[id] != nil })
}
