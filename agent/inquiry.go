package agent

import (
	"context"
	"slices"
	"strconv"

	"readback/agent/internal/evidence"
	"readback/agent/internal/grammar"
	"readback/agent/internal/query"
	"readback/agent/internal/reply"
	"readback/devices"
)

// lowBattery is the charge in percent at which the gateway raises its alert.
const lowBattery = 15

// inquiry answers a request from what the gateway knows, or changes its plans. It moves no device.
type inquiry struct {
	*Agent
	grammar.Request
	task  *task
	voice reply.Voice
}

// run returns understood as false if a model may do better.
func (q *inquiry) run(ctx context.Context) (result Result, understood bool) {
	outcome, sentences := Declined, []string{q.voice.Say("no_records")}
	switch q.Intent {
	case grammar.Bedtime:
		return q.task.result(Declined, q.voice.Say("no_bedtime")), false
	case grammar.Offline, grammar.Online, grammar.Batteries, grammar.Broken, grammar.Healthy, grammar.LockedOut:
		outcome, sentences = Answered, q.health(ctx)
	case grammar.Stopped:
		outcome, sentences = Answered, q.stopped()
	default:
		if q.opts.Records != nil && q.opts.Planner != nil {
			outcome, sentences = q.consult(ctx)
		}
	}
	if outcome == Answered && q.Intent.Asks() && q.partial() {
		sentences = append(sentences, q.voice.Say("only_seen"))
	}
	// A model may know a reason that the records do not show.
	return q.task.result(outcome, q.voice.Sentences(sentences...)), outcome != Declined || q.Intent != grammar.WhyNot
}

func (q *inquiry) consult(ctx context.Context) (Outcome, []string) {
	switch q.Intent {
	case grammar.OnHold:
		return Answered, q.onHold()
	case grammar.TimeLeft:
		return Answered, q.timeLeft()
	case grammar.Agenda:
		return q.agenda()
	case grammar.Cancel, grammar.CancelAll:
		return q.cancel()
	case grammar.TakeBack:
		return q.neverMind(ctx)
	case grammar.Skip:
		return q.skip()
	case grammar.Hold:
		return q.hold()
	case grammar.Release:
		return q.release()
	case grammar.Watch:
		return q.watch(ctx)
	case grammar.WhyNot:
		return q.whyNot(ctx)
	}
	if slices.ContainsFunc(q.Devices, func(d devices.Device) bool { return d.Kind == devices.Button }) {
		return q.presses(ctx)
	}
	return q.past(ctx)
}

func (q *inquiry) declines(reply string, parts ...string) (Outcome, []string) {
	return Declined, []string{q.voice.Say(reply, parts...)}
}

// concerns reports whether the request is about one of the devices. One that names none is about all.
func (q *inquiry) concerns(ids ...string) bool {
	return len(q.Devices) == 0 || slices.ContainsFunc(q.Devices, func(d devices.Device) bool { return slices.Contains(ids, d.ID) })
}

// partial reports whether the request may be about devices that the caller cannot see.
func (q *inquiry) partial() bool {
	return q.Intent != grammar.Stopped && q.Reach.Exceeds(q.task.caller.Rights)
}

// touches reports whether an alert bears on the request. One that names no device bears on all.
func (q *inquiry) touches(alert devices.Alert) bool {
	if q.Everything {
		return true
	}
	if alert.Device != "" {
		return q.concerns(alert.Device)
	}
	if alert.Facts == nil || len(alert.Facts.Devices) == 0 {
		return true
	}
	return q.concerns(alert.Facts.Devices...) || (alert.Facts.When != nil && q.concerns(alert.Facts.When.Device))
}

// alerts words the standing alerts of a kind that bear on the request.
func (q *inquiry) alerts(kind devices.AlertKind) (sentences []string) {
	for _, alert := range q.house.Alerts(q.task.caller) {
		if alert.Kind == kind && q.touches(alert) {
			sentences = append(sentences, q.voice.Alert(alert))
		}
	}
	return sentences
}

func (q *inquiry) stopped() []string {
	if said := q.alerts(devices.AlertEStop); len(said) > 0 {
		return q.answers(query.Yes, said...)
	}
	return q.answers(query.No, q.voice.Say("no_emergency"))
}

// scope is the devices that the request is about, as last seen.
func (q *inquiry) scope() []devices.Status {
	return slices.DeleteFunc(q.house.Devices(q.task.caller), func(s devices.Status) bool { return !q.concerns(s.ID) })
}

// answers puts a yes or a no before the sentences, if one was asked for.
func (q *inquiry) answers(answer query.Answer, sentences ...string) []string {
	if !q.Whether {
		return sentences
	}
	ofAll := q.Every || q.Intent == grammar.Online || q.Intent == grammar.Healthy
	if q.partial() && ofAll == (answer == query.Yes) {
		answer = query.Unknown // a hidden device could change it
	}
	q.task.conclude(answer)
	return append([]string{q.voice.Answer(answer)}, sentences...)
}

// quantify answers for any of the devices or for every one, from how many do, do not, and cannot tell.
func quantify(every bool, yes, no, unknown int) query.Answer {
	switch {
	case every && no > 0, !every && yes+unknown == 0:
		return query.No
	case unknown > 0 && (every || yes == 0):
		return query.Unknown
	}
	return query.Yes
}

// health asks every device in question afresh.
func (q *inquiry) health(ctx context.Context) []string {
	v, statuses := q.voice, q.read(ctx, q.task, idsOf(q.scope()))
	var found, doubts []string
	var well []devices.Device
	for _, s := range statuses {
		switch trouble, known := q.ailment(s); {
		case trouble != "":
			found = append(found, trouble)
		case q.Intent == grammar.Batteries && s.Battery == nil && !q.Reach.Open:
			doubts = append(doubts, v.Say("no_battery", v.Name(s.Device)))
		case !known:
			doubts = append(doubts, v.Readings([]devices.Status{s}, "")...)
		default:
			well = append(well, s.Device)
		}
	}
	ailing := len(found)
	if q.Intent == grammar.Broken || q.Intent == grammar.Healthy {
		found = append(found, q.standingTroubles(ctx)...)
	}
	if q.Intent == grammar.LockedOut {
		found = append(found, q.alerts(devices.AlertTrip)...)
	}
	answer := quantify(false, len(found), 0, len(doubts))
	switch {
	case q.Intent == grammar.Online, q.Intent == grammar.Healthy:
		answer = quantify(true, 0, len(found), len(doubts))
		if q.Intent == grammar.Online && !q.Every && ailing > 0 && ailing < len(statuses) {
			answer = query.Unknown // it may have meant any
		}
	case q.Every:
		answer = quantify(true, ailing, len(statuses)-ailing-len(doubts), len(doubts))
	}
	switch {
	case len(found) > 0:
	case len(q.Devices) == 0 || q.Everything:
		found = []string{v.Say("none_" + string(q.Intent))}
	case len(well) > 0:
		found = []string{v.Say("well_"+string(q.Intent), v.Names(well))}
	}
	return q.answers(answer, v.Capped(slices.Concat(found, doubts))...)
}

// ailment words what is wrong with a device, of the kind that was asked about.
func (q *inquiry) ailment(s devices.Status) (trouble string, known bool) {
	v, anything := q.voice, q.Intent == grammar.Broken || q.Intent == grammar.Healthy
	offline := !s.Traits.OneWay && !s.Fresh && (!s.Traits.Sleepy || !s.Available)
	if s.Kind == devices.Button { // it has no state to answer with
		offline = !s.Available
	}
	wet, _ := query.Predicate{State: query.Wet}.Holds(s.Device, s.State)
	wet = wet && s.Class == "leak"
	low := s.Battery != nil && *s.Battery <= lowBattery
	switch {
	case s.LockedOut && (anything || q.Intent == grammar.LockedOut):
		return v.Say("locked_out", v.Name(s.Device)), true
	case offline && (anything || q.Intent == grammar.Offline || q.Intent == grammar.Online):
		return v.Say("silent", v.Name(s.Device)), true
	case low && (anything || q.Intent == grammar.Batteries):
		return v.Say("battery_low", v.Name(s.Device), strconv.Itoa(int(*s.Battery))), true
	case (wet || s.CutOff()) && anything:
		return v.Clauses(v.Readings([]devices.Status{s}, "")), true
	case q.Intent == grammar.Batteries:
		return "", evidence.Proves(s) || s.Kind == devices.Button || (s.Battery == nil && !s.Traits.Sleepy)
	}
	return "", q.Intent == grammar.LockedOut || !s.Traits.OneWay
}

// standingTroubles are the alerts, and each device's latest write if that failed.
func (q *inquiry) standingTroubles(ctx context.Context) (sentences []string) {
	told := []devices.AlertKind{devices.AlertApproval, devices.AlertNotice, devices.AlertBattery, devices.AlertLockout}
	for _, alert := range q.house.Alerts(q.task.caller) {
		if !slices.Contains(told, alert.Kind) && q.touches(alert) {
			sentences = append(sentences, q.voice.Alert(alert))
		}
	}
	for _, s := range q.scope() {
		history, _ := q.house.History(ctx, q.task.caller, s.ID, 1) // a journal that cannot be read has an alert
		for _, r := range history {
			if target, _ := s.Target(r.Set); r.Outcome == devices.Failed && (r.Action != "" || !s.Matches(target, s.State)) {
				sentences = append(sentences, q.voice.Say("last_try", q.voice.Time(r.Time), q.voice.Receipt(r)))
			}
		}
	}
	return sentences
}

func (q *inquiry) onHold() []string {
	sentences, held := q.holds()
	answer := quantify(q.Every, held, len(q.scope())-held, 0)
	if held == 0 {
		sentences = []string{q.voice.Say("none_on_hold")}
	}
	return q.answers(answer, sentences...)
}

// holds words the holds on the request's devices, and counts the devices that they pause.
func (q *inquiry) holds() (sentences []string, count int) {
	held := map[string]bool{}
	for _, hold := range q.opts.Records.Holds(q.task.caller) {
		hold.Devices = slices.DeleteFunc(slices.Clone(hold.Devices), func(id string) bool { return !q.concerns(id) })
		for _, id := range hold.Devices {
			held[id] = true
		}
		if len(hold.Devices) > 0 {
			sentences = append(sentences, q.wordHold(hold))
		}
	}
	return sentences, len(held)
}

func (q *inquiry) wordHold(hold Hold) string {
	v := q.voice
	text := v.Say("held", v.NamesOf(hold.Devices))
	if !hold.Until.IsZero() {
		text = v.Say("held_until", v.NamesOf(hold.Devices), v.Time(hold.Until))
	}
	if hold.Reason != "" {
		text = v.Say("because", text, hold.Reason)
	}
	return text
}
