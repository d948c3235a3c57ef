package hub

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"readback/devices"
	"readback/internal/automation"
	"readback/internal/words"
	"readback/reconcile"
	"readback/safety"
)

const (
	noticeLasts = 12 * time.Hour
	// historyWait keeps a slow disk from holding up the cards that matter more.
	historyWait = 500 * time.Millisecond
)

// Card is one thing that needs a person, or that one should know of.
type Card struct {
	ID string `json:"id"`
	// Kind is an alert's, or broker, reload, clock, shut, draft or hold.
	Kind  string `json:"kind"`
	Tone  Tone   `json:"tone"`
	Title string `json:"title"`
	Say   string `json:"say"`
	// Detail is not the gateway's wording: an error, a person's reason or a draft's text.
	Detail string `json:"detail,omitempty"`
	// Subject is the id that its actions take: a write's, a trip's, a device's, a hold's, a draft's or an alarm's.
	Subject string    `json:"subject,omitempty"`
	Device  string    `json:"device,omitempty"`
	Time    time.Time `json:"time,omitzero"`
	Expires time.Time `json:"expires,omitzero"`
	// By and Role say who asked, for an approval.
	By   string       `json:"by,omitempty"`
	Role devices.Role `json:"role,omitempty"`
	// Actions are those that the caller may take now.
	Actions []Action `json:"actions,omitempty"`
}

// Action is approve, deny, resume, reset_trip, write_off, reset_device, acknowledge, release, restore, save or discard.
type Action string

// urgency lists the kinds of card in the order in which they are shown. Up to the first approval they are Bad.
var urgency = []string{"alarm", "trip", "estop", "interlock", "shutoff", "storage", "rival", "lockout", "approval", "shut", "broker", "draft"}

func rank(card Card) int {
	if i := slices.Index(urgency, card.Kind); i >= 0 {
		return i
	}
	if card.Tone == Quiet {
		return len(urgency) + 1
	}
	return len(urgency)
}

func onlyIf(allowed bool, actions ...Action) []Action {
	if !allowed {
		return nil
	}
	return actions
}

func newCard(kind, subject string, tone Tone, line words.Line) Card {
	return Card{ID: strings.TrimSuffix(kind+"/"+subject, "/"), Kind: kind, Subject: subject, Tone: tone, Title: line.Title, Say: line.Say}
}

func (s survey) cards(ctx context.Context) []Card {
	ctx, cancel := context.WithTimeout(ctx, historyWait)
	defer cancel()
	cards := []Card{}
	trips := s.Engine.Trips(devices.Caller{}) // of which the caller has alerts only for those that it may see
	for _, alert := range s.alerts {
		cards = append(cards, s.alertCard(ctx, alert, trips))
	}
	cards = slices.Concat(cards, s.hiddenTripCards(trips), s.troubleCards(), s.shutCards(ctx), s.planCards(), s.noticeCards(ctx))
	slices.SortStableFunc(cards, func(a, b Card) int { return cmp.Compare(rank(a), rank(b)) })
	return append([]Card{}, cards...)
}

func subjectOf(alert devices.Alert) string {
	_, subject, _ := strings.Cut(alert.ID, "/")
	return subject
}

func (s survey) alertCard(ctx context.Context, alert devices.Alert, trips []reconcile.TripStatus) Card {
	subject := subjectOf(alert)
	card := newCard(string(alert.Kind), subject, Warn, words.Line{Title: s.say.Title(alert), Say: cmp.Or(alert.Say, s.say.Alert(alert))})
	card.Device, card.Time = alert.Device, alert.Time
	if rank(card) < slices.Index(urgency, "approval") {
		card.Tone = Bad
	}
	facts := cmp.Or(alert.Facts, &devices.Facts{Over: true})
	switch alert.Kind {
	case devices.AlertAlarm:
		card.Subject, card.Actions = alert.ID, onlyIf(s.mayLift(), "acknowledge")
	case devices.AlertEStop:
		card.By, card.Actions = facts.By, onlyIf(s.administers(), "resume")
	case devices.AlertStorage:
		// Resuming would also lift an emergency stop, which has its own card.
		alone := s.Engine.Health().EmergencyStop == nil
		card.Actions = onlyIf(s.administers() && facts.Case == devices.CaseLost && alone, "resume")
	case devices.AlertLockout, devices.AlertOneShot:
		card.Actions = onlyIf(s.mayLift(alert.Device), "reset_device")
	case devices.AlertTrip:
		i := slices.IndexFunc(trips, func(trip reconcile.TripStatus) bool { return trip.ID == subject })
		card.Actions = slices.Concat(
			onlyIf(i >= 0 && facts.Over && s.mayLift(trips[i].Stop...), "reset_trip"),
			onlyIf(onlySensorsAreOwed(facts) && s.administers(), "write_off"))
	case devices.AlertApproval:
		record, _ := s.Engine.Explain(ctx, s.caller, alert.Write) // it may have been decided just now
		card.By, card.Role, card.Expires = facts.By, record.Caller.Role, record.Receipt.Expires
		card.Actions = slices.Concat(onlyIf(s.mayLift(alert.Device), "approve"), onlyIf(s.mayLift(), "deny"))
	}
	return card
}

// onlySensorsAreOwed is true of a trip whose sensors have all died, and which has shut everything, so that no debt is dropped with it.
func onlySensorsAreOwed(facts *devices.Facts) bool {
	answers := slices.ContainsFunc(facts.Readings, func(w devices.Word) bool { return !w.Old })
	unshut := slices.ContainsFunc(facts.Halts, func(h devices.Halt) bool { return !h.Confirmed })
	return !facts.Over && len(facts.Readings) > 0 && !answers && !unshut
}

// hiddenTripCards tell a caller who may not see a trip that it holds some of their devices.
func (s survey) hiddenTripCards(trips []reconcile.TripStatus) []Card {
	var held []string
	for _, trip := range trips {
		hasCard := slices.ContainsFunc(s.alerts, func(a devices.Alert) bool { return a.Kind == devices.AlertTrip && subjectOf(a) == trip.ID })
		if trip.Latched != nil && !hasCard {
			held = append(held, trip.Stop...)
		}
	}
	ids := idsWhere(s.list, func(status devices.Status) bool { return slices.Contains(held, status.ID) })
	if len(ids) == 0 {
		return nil
	}
	return []Card{newCard(string(devices.AlertTrip), "", Warn, s.say.HeldByTrip(ids))}
}

func (s survey) troubleCards() (cards []Card) {
	trouble := s.Trouble(s.caller)
	add := func(kind string, line words.Line, reason string) {
		if reason == "" {
			return
		}
		card := newCard(kind, "", Warn, line)
		card.Say += s.say.Say(".", "。")
		if s.administers() {
			card.Detail = reason
		}
		cards = append(cards, card)
	}
	add("broker", s.say.BrokerDown(), trouble.BrokerError)
	add("reload", s.say.ReloadRefused(), trouble.ReloadError)
	if !s.Engine.Health().ClockTrusted {
		cards = append(cards, newCard("clock", "", Warn, s.say.NoClock()))
	}
	return cards
}

// shutCards are for the essential devices that a trip has left off, once it is reset.
func (s survey) shutCards(ctx context.Context) (cards []Card) {
	for _, status := range s.list {
		if !status.CutOff() {
			continue
		}
		on := devices.Receipt{Device: status.ID, Set: devices.State{status.Kind.Power(): devices.Bool(true)}, Rule: safety.RuleTrip}
		if s.Engine.StillDenied(on) {
			continue
		}
		if last, _ := s.Events(ctx, s.caller, status.ID, 1); len(last) > 0 && last[0].Cause == devices.CauseSafety {
			card := newCard("shut", status.ID, Warn, s.say.StillShut(status.ID))
			card.Device, card.Actions = status.ID, onlyIf(s.mayStart(status.Device), "restore")
			cards = append(cards, card)
		}
	}
	return cards
}

// planCards are the drafts and the holds.
func (s survey) planCards() (cards []Card) {
	for _, draft := range s.Automation.Drafts(s.caller) {
		card := newCard("draft", draft.ID, Warn, s.say.Draft(draft.Routine, draft.By, draft.Replaces != ""))
		card.Detail, card.Actions = draft.YAML, onlyIf(s.administers(), "save", "discard")
		cards = append(cards, card)
	}
	whole := s.Engine.Holds(devices.Caller{})
	for _, hold := range s.Engine.Holds(s.caller) {
		i := slices.IndexFunc(whole, func(other reconcile.Hold) bool { return other.ID == hold.ID })
		card := newCard("hold", hold.ID, Quiet, s.say.Hold(hold.Devices, hold.By, hold.Until))
		card.Detail, card.Actions = hold.Reason, onlyIf(i >= 0 && s.mayLift(whole[i].Devices...), "release")
		cards = append(cards, card)
	}
	return cards
}

// noticeCards are newest first. A draft's notice is left out, since the draft has a card for as long as it waits.
func (s survey) noticeCards(ctx context.Context) (cards []Card) {
	for _, notice := range slices.Backward(s.news.notices) {
		shown, visible := s.Engine.Show(s.caller, reconcile.Notice{Alert: &notice})
		if visible && s.say.Now.Sub(notice.Time) < noticeLasts && !automation.AnnouncesDraft(notice) {
			card := s.alertCard(ctx, *shown.Alert, nil)
			card.Tone = Quiet
			cards = append(cards, card)
		}
	}
	return cards
}
