package reconcile

import (
	"cmp"
	"regexp"
	"slices"

	"readback/devices"
)

func (u *unit) visibleTo(c devices.Caller) bool {
	return u.membership == configured && c.Rights.Sees(u.Device)
}

func (s *state) find(c devices.Caller, id string) (*unit, error) {
	if u := s.units[id]; u != nil && u.visibleTo(c) {
		return u, nil
	}
	return nil, devices.Errorf(devices.ErrNotFound, "there is no device %.60q", id)
}

// Sees reports whether the device exists for the caller.
func (e *Engine) Sees(c devices.Caller, id string) (sees bool) {
	if c.Rights.SeesAll() {
		return true
	}
	e.view(func(s *state) { sees = s.sees(c, id) })
	return sees
}

func (s *state) sees(c devices.Caller, id string) bool {
	u := s.units[cmp.Or(s.currentIDs[id], id)]
	return c.Rights.SeesAll() || (u != nil && c.Rights.Sees(u.Device))
}

// Show returns a notice as the caller may see it, or false if it is not for the caller.
func (e *Engine) Show(c devices.Caller, n Notice) (Notice, bool) {
	switch {
	case n.House || (c.Rights.SeesAll() && c.Language == ""):
		return n, true
	case n.Event != nil:
		return n, e.Sees(c, n.Event.Device)
	case n.Receipt != nil:
		receipt := e.redactRecord(c, Record{Receipt: *n.Receipt}).Receipt
		return Notice{Receipt: &receipt}, e.Sees(c, receipt.Device)
	case n.Alert != nil:
		// Other alerts' texts may name any device.
		alert := *n.Alert
		houseWide := alert.Kind == devices.AlertEStop || alert.Kind == devices.AlertStorage || alert.Kind == devices.AlertRival
		e.view(func(s *state) {
			houseWide = houseWide || (alert.Kind == devices.AlertTrip && s.seesTrip(c, tripOfAlert(alert)))
			alert.Message, alert.Facts = s.redact(c, alert.Message), s.visibleFacts(c, alert.Facts)
			alert.Say = s.speaker(c).Alert(alert)
		})
		return Notice{Alert: &alert}, houseWide || c.Rights.SeesAll() || (alert.Kind != devices.AlertInterlock && e.Sees(c, alert.Device))
	}
	return n, e.Sees(c, n.Status)
}

var idPattern = regexp.MustCompile(`[a-z0-9_]+`)

// redact takes the ids of devices and trips that the caller may not see out of a text.
func (s *state) redact(c devices.Caller, text string) string {
	if c.Rights.SeesAll() {
		return text
	}
	return idPattern.ReplaceAllStringFunc(text, func(word string) string {
		isDevice := s.units[cmp.Or(s.currentIDs[word], word)] != nil
		switch {
		case isDevice && s.sees(c, word):
		case s.isTrip(word) && !s.seesTrip(c, word):
			return "something else"
		case isDevice:
			return "another device"
		}
		return word
	})
}

func (e *Engine) redactRecord(c devices.Caller, record Record) Record {
	if c.Rights.SeesAll() && (c.Language == "" || record.Receipt.Outcome == devices.Verified) {
		return record
	}
	if !c.Rights.SeesAll() {
		record.Caller.Rights, record.Body = devices.Rights{}, ""
	}
	record.Steps = slices.Clone(record.Steps)
	e.view(func(s *state) {
		record.Receipt.Reason = s.redact(c, record.Receipt.Reason)
		record.Receipt.Facts = s.visibleFacts(c, record.Receipt.Facts)
		s.word(c, &record.Receipt)
		for i, step := range record.Steps {
			record.Steps[i].Detail = s.redact(c, step.Detail)
		}
	})
	return record
}
