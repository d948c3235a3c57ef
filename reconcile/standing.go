package reconcile

import (
	"slices"
	"strings"

	"readback/devices"
)

// An alert is raised once, and what it tells of goes on changing. Whoever lists the alerts therefore gets
// their facts as they are now. Nothing in this file decides or sends anything.

// halt is what an emergency stop or a trip found a device doing. It is stored with the latches.
type halt struct {
	Device     string `json:"device"`
	WasIdle    bool   `json:"was_idle,omitempty"`
	WasRunning bool   `json:"was_running,omitempty"`
	// Verified is kept only for a cover, whose state cannot show that it has stopped.
	Verified bool `json:"verified,omitempty"`
}

func indexOfHalt(halts []halt, id string) int {
	return slices.IndexFunc(halts, func(h halt) bool { return h.Device == id })
}

// noteHalt keeps what an earlier press of the same emergency stop found running.
func (t *tx) noteHalt(u *unit, wasIdle bool) {
	found := halt{Device: u.Device.ID, WasIdle: wasIdle, WasRunning: u.runsOrMoves()}
	i := indexOfHalt(t.latches.halts, u.Device.ID)
	if i < 0 {
		t.latches.halts = append(t.latches.halts, found)
		return
	}
	earlier := t.latches.halts[i]
	found.WasIdle, found.WasRunning = found.WasIdle && earlier.WasIdle, found.WasRunning || earlier.WasRunning
	t.latches.halts[i] = found
}

// noteRunUnderStop tells the emergency stop of a device that has been found running since it was pressed.
func (t *tx) noteRunUnderStop(u *unit) {
	if i := indexOfHalt(t.latches.halts, u.Device.ID); i >= 0 {
		t.latches.halts[i], t.changes.latches = halt{Device: u.Device.ID, WasRunning: true}, true
	}
}

// runsOrMoves goes by the last word, since nothing is to be called at rest against it.
func (u *unit) runsOrMoves() bool { return u.lastSaidRunning() || u.readings.Moving() }

// noteCoverStop takes in a verified stop, from whomever.
func (t *tx) noteCoverStop(w *write) {
	if w.Receipt.Action != devices.Stop || w.Receipt.Outcome != devices.Verified {
		return
	}
	lists := [][]halt{t.latches.halts}
	for _, trip := range t.latches.trips {
		lists = append(lists, trip.halts)
	}
	for _, halts := range lists {
		if i := indexOfHalt(halts, w.Receipt.Device); i >= 0 {
			halts[i].Verified, t.changes.latches = true, true
		}
	}
}

func (u *unit) hasStop() bool { return u.switches() || u.Device.Can(devices.Stop) }

// travels reports whether a door or a dose that cannot be stopped is on its way.
func (u *unit) travels() bool {
	sent := u.active != nil && u.active.Receipt.Sent && u.Device.Kind != devices.Lock
	return !u.hasStop() && !u.Device.Traits.EndsDoses && (sent || u.readings.Moving())
}

// haltFacts leaves out a device that has left the config, whose shut-off has an alert of its own.
func (s *state) haltFacts(halts []halt) (facts []devices.Halt) {
	for _, h := range halts {
		u := s.units[h.Device]
		if renamed := s.currentIDs[h.Device]; renamed != "" {
			u = s.units[renamed]
		}
		if u == nil {
			continue
		}
		fact := devices.Halt{Device: u.Device.ID, WasIdle: h.WasIdle, WasRunning: h.WasRunning, Runs: u.runsOrMoves()}
		switch {
		case u.switches():
			fact.Confirmed, fact.Runs = s.provenOff(u), fact.Runs || s.testimony(u) == objects
		case u.hasStop():
			fact.Confirmed = h.Verified || (u.active == nil && u.Device.Traits.ReportsMotion && s.seenStill(u))
		default:
			fact.NoStop, fact.Runs = true, u.travels()
		}
		facts = append(facts, fact)
	}
	return facts
}

func (s *state) provenOff(u *unit) bool {
	status := s.status(u)
	running, known := u.Device.Running(status.State)
	settled := !u.hasRun() && u.active == nil && !u.readings.Missing()
	return settled && known && !running && status.Evidence.Verifies()
}

func (s *state) seenStill(u *unit) bool {
	return u.readings.Available() && !u.readings.Missing() && !u.readings.Moving() && s.evidenceOf(u).Verifies()
}

// presentFacts brings the facts of a standing alert up to date.
func (s *state) presentFacts(alert devices.Alert) *devices.Facts {
	facts := *alert.Facts
	switch alert.Kind {
	case devices.AlertEStop:
		facts.Halts = s.haltFacts(s.latches.halts)
	case devices.AlertTrip:
		s.addTripFacts(&facts, tripOfAlert(alert))
	case devices.AlertApproval:
		if w := s.approvals.find(alert.Write); w != nil {
			facts.Moves, facts.Obstacle = s.preview(w)
		}
	}
	return &facts
}

func tripOfAlert(alert devices.Alert) string {
	return strings.TrimPrefix(alert.ID, string(devices.AlertTrip)+"/")
}

func (s *state) addTripFacts(facts *devices.Facts, id string) {
	latched := s.latches.trips[id]
	halts := slices.Clone(latched.halts)
	for _, device := range latched.Devices {
		if u := s.units[device]; u != nil && u.switches() {
			halts = append(halts, halt{Device: device})
		}
	}
	facts.Halts, facts.Over = s.haltFacts(halts), true
	trip := s.rules.Trip(id)
	if trip == nil {
		return
	}
	facts.Over = s.checkCause(trip.Trip) == causeOver
	for u := range s.each(trip.When.Devices()) {
		word, _ := u.readings.LastWord()
		facts.Readings = append(facts.Readings, devices.Word{Device: u.Device.ID, State: word, Old: !u.readings.Available()})
	}
}
