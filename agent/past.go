package agent

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"readback/agent/internal/calendar"
	"readback/agent/internal/grammar"
	"readback/agent/internal/query"
	"readback/devices"
	"readback/internal/meter"
)

// period is the stretch of the past that was asked about, which is today unless one was said.
func (q *inquiry) period() (p calendar.Period, ok bool) {
	now, when := q.voice.Now, calendar.When{Dated: true}
	if q.When != nil {
		when = *q.When
	}
	if p, ok = when.Around(now, -1); p.To.After(now) {
		p.To = now
	}
	return p, ok
}

func (q *inquiry) timelines(ctx context.Context, ids []string, since time.Time) (list []timeline, err error) {
	statuses := q.read(ctx, q.task, ids)
	q.voice.Now, _ = q.house.Now() // so that a change which that reading found is in the past
	for _, s := range statuses {
		past, err := q.opts.Records.Past(ctx, q.task.caller, s.ID, since)
		if err != nil || len(s.Properties) == 0 { // it has just left the config
			return nil, cmp.Or(err, devices.ErrNotFound)
		}
		list = append(list, newTimeline(past, s, q.State, q.voice.Now))
	}
	return list, nil
}

// past answers from the verified history.
func (q *inquiry) past(ctx context.Context) (Outcome, []string) {
	period, ok := q.period()
	if _, trusted := q.house.Now(); !trusted {
		return q.declines("no_clock")
	}
	ids, metered := deviceIDs(q.Devices), q.Intent == grammar.WaterUsed || q.Intent == grammar.PowerUsed
	if metered {
		ids = q.meters()
	}
	switch {
	case !ok:
		return q.declines("no_period")
	case len(ids) == 0:
		return q.declines("no_meter")
	}
	lines, err := q.timelines(ctx, ids, period.From)
	if err != nil {
		return Failed, q.answers(query.Unknown, q.voice.Say("no_history"))
	}
	period, _ = q.period()
	if !metered {
		lines = slices.DeleteFunc(lines, func(t timeline) bool { return t.state == "" })
	}
	switch {
	case len(lines) == 0:
		return q.declines(string(grammar.CannotTell), q.voice.Names(q.Devices))
	case q.Intent == grammar.Did || q.Intent == grammar.Was:
		return Answered, q.whether(lines, period)
	case q.Intent == grammar.WhenLast || q.Intent == grammar.Who:
		return Answered, q.latest(lines, period)
	}
	var sentences []string
	for _, t := range lines {
		sentences = append(sentences, q.figure(t, period))
	}
	if q.Intent == grammar.HowLong && q.When == nil {
		period = lastSpell(lines[0], period)
		for _, t := range lines {
			if len(t.spells) == 0 || !t.spells[len(t.spells)-1].lasts {
				sentences = append(sentences, q.voice.Readings([]devices.Status{t.status}, "")...)
			}
		}
	}
	return Answered, append(q.voice.Capped(sentences), q.gaps(lines, period)...)
}

func lastSpell(t timeline, otherwise calendar.Period) calendar.Period {
	if len(t.spells) == 0 {
		return otherwise
	}
	return t.spells[len(t.spells)-1].Period
}

func (q *inquiry) wordPeriod(p calendar.Period) string {
	switch v := q.voice; {
	case p.From.Equal(p.To):
		return v.Say("at_time", v.Time(p.From))
	case p.To.Before(v.Now):
		return v.Say("between", v.Time(p.From), v.Time(p.To))
	case p.From.Equal(calendar.On(v.Now, 0, 0)):
		return v.Say("so_far")
	default:
		return v.Say("since", v.Time(p.From))
	}
}

// gaps says where the record of a period is not whole.
func (q *inquiry) gaps(lines []timeline, p calendar.Period) (sentences []string) {
	v := q.voice
	for _, t := range lines {
		if p.From.Before(t.Begins) {
			sentences = append(sentences, v.Say("record_begins", v.Time(t.Begins)))
		}
		if gaps := t.gapsIn(p, v.Now); len(gaps) > 0 {
			sentences = append(sentences, v.Say("gap", v.Name(t.status.Device), v.Time(gaps[0].From), v.Time(gaps[len(gaps)-1].To)))
		}
	}
	slices.Sort(sentences)
	return v.Capped(slices.Compact(sentences))
}

// wordSpell says when a spell was, and how long.
func (q *inquiry) wordSpell(t timeline, s spell) string {
	v, d := q.voice, t.status.Device
	length := v.Duration(roughly(s.To.Sub(s.From)))
	switch {
	case t.state == grammar.Fed:
		return v.Say("fed_at", v.Name(d), v.Time(s.From))
	case s.lasts && t.covers(calendar.Period{From: v.Now, To: v.Now}, v.Now) && s.began == nil:
		return v.Say("spell_ever", v.Name(d), v.StateWord(d, t.state), v.Time(s.From))
	case s.lasts && t.covers(calendar.Period{From: v.Now, To: v.Now}, v.Now):
		return v.Say("spell_lasts", v.Name(d), v.StateWord(d, t.state), v.Time(s.From), length)
	case s.lasts:
		return v.Say("spell_lost", v.Name(d), v.StateWord(d, t.state), v.Time(s.From))
	case s.began == nil:
		return v.Say("spell_ended", v.Name(d), v.StateWord(d, t.state), v.Time(s.To))
	}
	return v.Say("spell", v.Name(d), v.StateWord(d, t.state), v.Time(s.From), length)
}

func (q *inquiry) never(t timeline, p calendar.Period) string {
	return q.voice.Say("no_change", q.voice.Name(t.status.Device), q.verb(t), q.wordPeriod(p))
}

// verb is the past participle of the timeline's state.
func (q *inquiry) verb(t timeline) string { return q.voice.Say("turned_" + string(t.state)) }

func (q *inquiry) whether(lines []timeline, p calendar.Period) []string {
	if begins := lines[0].Begins; q.When == nil && !q.Throughout && begins.After(p.From) {
		p.From = begins // no time was said, so the reply names the one that it can speak for
	}
	said := map[query.Answer][]string{}
	for _, t := range lines {
		answer, sentence := q.judge(t, p)
		said[answer] = append(said[answer], sentence)
	}
	answer := quantify(q.Every, len(said[query.Yes]), len(said[query.No]), len(said[query.Unknown]))
	grounds := said[answer]
	if answer != query.Yes { // "not all of them" must not sound like "none"
		grounds = append(grounds, said[query.Yes]...)
	}
	sentences := append(q.voice.Capped(grounds), q.gaps(lines, p)...)
	if q.State.Rests() { // whoever asks whether it was locked also wants to know whether it is
		sentences = append(sentences, q.voice.Summary(q.task.readings)...)
	}
	return q.answers(answer, sentences...)
}

// latest tells of the last time that any of the devices came into the state, and who did it.
func (q *inquiry) latest(lines []timeline, p calendar.Period) []string {
	v := q.voice
	if q.When == nil {
		p.From = time.Time{}
	}
	var last spell
	var of timeline
	for _, t := range lines {
		for _, s := range t.within(p, false, v.Now) {
			if !s.From.Before(last.From) {
				last, of = s, t
			}
		}
	}
	if last.began == nil {
		if q.When == nil {
			p.From = lines[0].Begins
		}
		return append([]string{v.Say("no_change", v.Names(q.Devices), q.verb(lines[0]), q.wordPeriod(p))}, q.gaps(lines, p)...)
	}
	sentences := []string{v.Say("last_change", v.Name(of.status.Device), q.verb(of), v.Time(last.From))}
	if q.Intent == grammar.Who {
		sentences = append(sentences, q.author(of, *last.began))
		if last.began.Cause == devices.CauseSafety {
			sentences = append(sentences, q.alerts(devices.AlertTrip)...)
		}
	}
	return append(sentences, q.gaps(lines, calendar.Period{From: last.From.Add(-briefGap), To: p.To})...)
}

func (q *inquiry) author(t timeline, e devices.Event) string {
	v, by := q.voice, t.By[e.Write]
	id, isRoutine := strings.CutPrefix(by, "routine:")
	switch {
	case e.Cause == devices.CauseExternal:
		return v.Say("by_hand")
	case e.Cause == devices.CauseSafety:
		return v.Say("by_gateway")
	case by == q.task.caller.Name:
		return v.Say("by_you")
	case by == "":
		return v.Say("by_unknown")
	case isRoutine:
		return v.Say("by_routine", strings.ReplaceAll(id, "_", " "))
	}
	return v.Say("by", by)
}

// figure answers how long, how often or how much for one device.
func (q *inquiry) figure(t timeline, p calendar.Period) string {
	v, d := q.voice, t.status.Device
	switch {
	case p.To.Before(t.Begins):
		return v.Say("no_record", v.Name(d), q.wordPeriod(p))
	case q.Intent == grammar.WaterUsed || q.Intent == grammar.PowerUsed:
		spec, _ := d.Spec(devices.Total)
		return v.Say("used", v.Name(d), v.Amount(meter.Counted(t.Events, p.Has), spec.Unit), q.wordPeriod(p))
	case q.Intent == grammar.HowOften:
		count := len(t.within(p, false, v.Now))
		times := v.Say("times", strconv.Itoa(count))
		if count == 1 {
			times = v.Say("once")
		}
		return v.Say("how_often", v.Name(d), q.verb(t), times, q.wordPeriod(p))
	case q.When == nil && len(t.spells) > 0:
		return q.wordSpell(t, t.spells[len(t.spells)-1])
	}
	total := t.total(p, v.Now)
	if spells := t.within(p, true, v.Now); total == 0 && len(spells) > 0 && !t.covers(p, v.Now) {
		return q.wordSpell(t, spells[len(spells)-1])
	} else if total == 0 {
		return q.never(t, p)
	}
	return v.Say("in_all", v.Name(d), v.StateWord(d, t.state), v.Duration(roughly(total)), q.wordPeriod(p))
}

// meters are those that count what was asked about. For a device, they are the ones that bear its name.
func (q *inquiry) meters() (ids []string) {
	kind := meter.Water
	if q.Intent == grammar.PowerUsed {
		kind = meter.Energy
	}
	for _, s := range q.house.Devices(q.task.caller) {
		named := slices.ContainsFunc(q.Devices, func(d devices.Device) bool { return strings.HasPrefix(s.Name, d.Name) })
		if meter.KindOf(s.Device) == kind && (named || q.concerns(s.ID)) {
			ids = append(ids, s.ID)
		}
	}
	return ids
}
