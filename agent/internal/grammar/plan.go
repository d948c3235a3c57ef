// Package grammar understands everyday sentences about a house without a model. It either accounts
// for every word or declines. Words and their order are data: see languages/ and docs/language.md.
//
// A sentence is cut into tokens, tagged with roles, rewritten by its language's rules, split into
// clauses, linked, and resolved against the house. The result is a Plan; nothing here touches a device.
package grammar

import (
	"slices"
	"time"

	"readback/agent/internal/query"
	"readback/devices"
)

// Plan is what a sentence asks for. With a Refusal, none of it is carried out.
type Plan struct {
	Language *Language
	Refusal  *Refusal
	// Undo and EmergencyStop are whole sentences, and have no steps.
	Undo, EmergencyStop bool
	Steps               []Step
	// Request is a sentence about the past, the house's health or what is to come. It has no steps either.
	Request *Request
	// Proposed is true if a model chose the steps, which makes them an agent's.
	Proposed bool
	// Memory is for the next sentence of the conversation.
	Memory Memory
}

// Step is one order or one question.
type Step struct {
	Devices []devices.Device
	// Group is true if the devices were not named one by one.
	Group bool
	// LeftOut are the group's essential devices, and those that cannot do it.
	LeftOut []devices.Device

	// Change is nil for a question.
	Change *Change
	// If must all hold, before the sentence moves anything, for the change to be made.
	If []query.Test
	// Only confines the change to the devices of which it holds: "the lights that are on".
	Only  *query.Predicate
	Delay time.Duration
	// At and Until are times of day. With At, Delay only marks the step as a later one.
	At, Until *When
	// Then is true if the steps before it must have worked.
	Then bool

	// Query is what a question asks, if it is more than the devices' states.
	Query *query.Query
	// Lists is true of "which" and "how many", which get no yes or no.
	Lists bool
	// Prop is the property that a question is about, if any.
	Prop devices.Property
	// Reach says how far a question goes, and Unchecked are its doors that have only a lock.
	Reach     Reach
	Unchecked []devices.Device
}

// Reason says why a sentence is not carried out. Each is also the key of a reply.
type Reason string

// The reasons.
const (
	Unclear     Reason = "unclear"
	Unknown     Reason = "unknown_word"
	Negated     Reason = "negated"
	Reported    Reason = "reported"
	Timed       Reason = "timed"
	NoAction    Reason = "no_action"
	NoTarget    Reason = "no_target"
	Missing     Reason = "missing"
	Unable      Reason = "unable"
	Conflicting Reason = "conflicting"
	TooLong     Reason = "too_long"
	Cancelled   Reason = "cancelled"
	// Unanswerable is a question that is declined, and NoUntil is "off until ten".
	Unanswerable Reason = "unanswerable"
	NoUntil      Reason = "no_until"
	// CannotTell is a question about a state that the device does not have.
	CannotTell Reason = "no_such_state"
	// NoHour is a day without a time, and WhichHalf an hour that may be in the morning or the evening.
	NoHour    Reason = "no_hour"
	WhichHalf Reason = "which_half"
	// DegreesOrHour is a number that may be a target or a time of day.
	DegreesOrHour Reason = "degrees_or_hour"
	// WhichUnit, WhichNumber and ByOrTo are numbers that read two ways. WhichWay is "turn up the AC",
	// and WhichMode is "turn on the thermostat" where that can both heat and cool.
	WhichUnit   Reason = "which_unit"
	WhichNumber Reason = "which_number"
	ByOrTo      Reason = "by_or_to"
	WhichWay    Reason = "which_way"
	WhichMode   Reason = "which_mode"
	// Choose is a question to the person: which of the devices, or whether the only one.
	Choose Reason = "choose"
	// Unsure is a question too: whether a model's steps, which the Plan then has, are what was meant.
	Unsure Reason = "unsure"
)

// Refusal is why nothing is done, with the words or the devices at fault.
type Refusal struct {
	Reason  Reason
	Words   string
	Devices []devices.Device
	// UnknownArea is the speaker's room, if it has no device and so could not help to find one.
	UnknownArea string
	// Asked is true if the sentence was a question.
	Asked bool
}

// ReadsTwoWays reports whether every word was understood, and only the speaker can say which of two things was meant.
func (r Refusal) ReadsTwoWays() bool {
	return slices.Contains([]Reason{NoHour, WhichHalf, DegreesOrHour, WhichUnit, WhichNumber, ByOrTo, WhichWay, WhichMode}, r.Reason)
}

// advisesOrder reports whether the reply may tell how to put an order, which is no help with a question.
func (r Refusal) advisesOrder() bool {
	return slices.Contains([]Reason{Negated, Reported, NoAction, Unable}, r.Reason)
}

// Memory is what a conversation has established. The zero Memory is a new conversation.
type Memory struct {
	// about are the devices that "it" means, and last is the clause that "and the bedroom" repeats.
	about []string
	last  *clause
	open  *openQuestion
	// request is the last sentence, if that was a question about the records.
	request *Request
}

// openQuestion is a sentence that waits for the person to choose.
type openQuestion struct {
	text, area string
	// answers has the chosen devices by clause, and clause is the one now in doubt.
	answers map[int][]string
	clause  int
	choices []string
	// proposed are a model's steps, and clause is then the index of one. Without choices, they wait for a yes.
	proposed []Step
}

// Understand plans a sentence that is said in an area, which may be empty.
func (h *House) Understand(text, area string, memory Memory) Plan {
	items, language := h.tag(tokenize(text))
	r := reader{House: h, text: text, area: h.findArea(area), memory: memory}
	r.memory.open = nil
	if memory.open != nil {
		if plan, answered := r.answer(slices.Clone(items), memory.open); answered {
			plan.Language = language
			return plan
		}
	}
	plan := r.understandAsked(items, language)
	if plan.Refusal != nil && IsQuestion(text) {
		plan.Refusal.Asked = true
		if plan.Refusal.advisesOrder() {
			plan.Refusal = &Refusal{Reason: Unanswerable}
		}
	}
	plan.Language = language
	return plan
}

// findArea returns the house's own spelling of a room that may be given in another language.
func (h *House) findArea(area string) string {
	if !h.lacks(area) {
		return area
	}
	w := (&House{lex: h.lex}).readName(tokenize(area))
	for _, d := range h.devices {
		if len(w.terms) > 0 && slices.Equal(w.terms, d.area.terms) {
			return d.Area
		}
	}
	return area
}

func (h *House) byID(ids []string) []*device {
	wanted := make(map[string]bool, len(ids))
	for _, id := range ids {
		wanted[id] = true
	}
	return filter(h.devices, func(d *device) bool { return wanted[d.ID] })
}

func idsOf(list []*device) []string {
	ids := make([]string, len(list))
	for i, d := range list {
		ids[i] = d.ID
	}
	return ids
}

func plain(list []*device) []devices.Device {
	out := make([]devices.Device, len(list))
	for i, d := range list {
		out[i] = d.Device
	}
	return out
}
