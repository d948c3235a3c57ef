package reconcile

import (
	"cmp"
	"slices"

	"readback/devices"
	"readback/internal/words"
	"readback/safety"
)

// speaker words things for a caller: in its language or else the home's, and with only what it may see.
func (s *state) speaker(c devices.Caller) words.Speaker {
	return words.Speaker{Language: cmp.Or(c.Language, s.language), Fahrenheit: s.fahrenheit, Now: s.localTime(), Device: func(id string) devices.Device {
		if u := s.units[cmp.Or(s.currentIDs[id], id)]; u != nil && c.Rights.Sees(u.Device) {
			return u.Device
		}
		if i := slices.IndexFunc(s.order, func(u *unit) bool { return u.Device.ID == id }); i >= 0 && c.Rights.SeesAll() {
			return s.order[i].Device // it is draining
		}
		return devices.Device{}
	}}
}

// word gives a receipt its plain sentence. One that went well needs none.
func (s *state) word(c devices.Caller, r *devices.Receipt) {
	r.Say = ""
	if r.Outcome != devices.Verified && r.Outcome != devices.Pending {
		r.Say = s.speaker(c).Receipt(*r)
	}
}

// visibleFacts puts a question mark for the devices that the caller may not see.
func (s *state) visibleFacts(c devices.Caller, facts *devices.Facts) *devices.Facts {
	if facts == nil || c.Rights.SeesAll() {
		return facts
	}
	shown := *facts
	hidden := func(id string) bool { return !s.sees(c, id) }
	shown.Devices = slices.Clone(facts.Devices)
	for i, id := range shown.Devices {
		if hidden(id) {
			shown.Devices[i] = "?"
		}
	}
	shown.Covers = slices.DeleteFunc(slices.Clone(facts.Covers), func(req devices.Request) bool { return hidden(req.Device) })
	if shown.Supply != "" && hidden(shown.Supply) {
		shown.Supply = "?"
	}
	if shown.When != nil && slices.ContainsFunc(shown.When.Devices(), hidden) {
		shown.When = nil
	}
	shown.Halts = slices.DeleteFunc(slices.Clone(facts.Halts), func(h devices.Halt) bool { return hidden(h.Device) })
	shown.Readings = slices.DeleteFunc(slices.Clone(facts.Readings), func(w devices.Word) bool { return hidden(w.Device) })
	shown.Moves = slices.Clone(facts.Moves)
	for i, move := range shown.Moves {
		if hidden(move.Device) {
			shown.Moves[i].Device = "?"
		}
	}
	if o := facts.Obstacle; o != nil {
		shown.Obstacle = &devices.Obstacle{Rule: o.Rule, RetryAfter: o.RetryAfter, Facts: s.visibleFacts(c, o.Facts)}
	}
	return &shown
}

// blame is the facts of a result that another device has caused.
func blame(reason devices.Case, id string) *devices.Facts {
	return &devices.Facts{Case: reason, Devices: []string{id}}
}

// explain adds to a denial the facts that only the engine has. It leaves no denial without facts.
func (s *state) explain(denial *safety.Denial, u *unit) {
	denial.Facts = cmp.Or(denial.Facts, &devices.Facts{})
	switch trip := s.rules.Trip(s.tripOf(u)); {
	case denial.Rule == safety.RuleTrip && trip != nil:
		denial.Facts.When = &trip.When
	case denial.Rule == safety.RuleStorage:
		denial.Facts = s.storageFacts()
	}
}

func (s *state) storageFacts() *devices.Facts {
	if s.latches.journalLost != "" {
		return &devices.Facts{Case: devices.CaseLost}
	}
	return &devices.Facts{}
}
