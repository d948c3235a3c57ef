package agent

import (
	"cmp"
	"slices"
	"time"

	"readback/agent/internal/calendar"
	"readback/agent/internal/evidence"
	"readback/agent/internal/grammar"
	"readback/agent/internal/query"
	"readback/agent/internal/reply"
	"readback/devices"
)

// timeline is one device's history, seen as the spells in which it was in one state.
type timeline struct {
	Past
	status devices.Status
	state  query.State
	spells []spell
}

// spell is a stretch of time in the state. A dose is a spell without length.
type spell struct {
	calendar.Period
	// began is nil if the state held before the history, and lasts is true if it still does.
	began *devices.Event
	lasts bool
}

// activeState is the state that a question means if it names none.
func activeState(d devices.Device) query.State {
	if d.Kind == devices.Dispenser {
		return grammar.Fed
	}
	for _, state := range []query.State{query.Wet, query.Unlocked, query.Open, query.On} {
		if (query.Predicate{State: state}).Applies(d) {
			return state
		}
	}
	return ""
}

func newTimeline(past Past, s devices.Status, state query.State, now time.Time) timeline {
	t := timeline{Past: past, status: s, state: reply.OwnState(s.Device, cmp.Or(state, activeState(s.Device)))}
	if !evidence.Proves(s) && !slices.ContainsFunc(t.Gaps, func(g Gap) bool { return g.To.IsZero() }) {
		t.Gaps = append(slices.Clone(t.Gaps), Gap{From: cmp.Or(s.Time, past.Begins)})
	}
	main := s.Properties[0].Name
	holds := func(value devices.Value) bool {
		holds, _ := query.Predicate{State: t.state}.Holds(s.Device, devices.State{main: value})
		return holds
	}
	events := slices.DeleteFunc(slices.Clone(past.Events), func(e devices.Event) bool { return e.Changes[main].To.IsZero() })
	first := s.State[main]
	if len(events) > 0 {
		first = events[0].Changes[main].From
	}
	in := holds(first)
	if in {
		t.spells = []spell{{Period: calendar.Period{From: t.firstSeen(events), To: now}, lasts: true}}
	}
	for _, e := range events {
		switch change := e.Changes[main]; {
		case t.state == grammar.Fed && change.To.Number() > change.From.Number():
			t.spells = append(t.spells, spell{Period: calendar.Period{From: e.Time, To: e.Time}, began: &e})
		case holds(change.To) == in:
		case in:
			last := &t.spells[len(t.spells)-1]
			last.To, last.lasts, in = e.Time, false, false
		default:
			t.spells, in = append(t.spells, spell{Period: calendar.Period{From: e.Time, To: now}, began: &e, lasts: true}), true
		}
	}
	return t
}

// firstSeen is the end of a gap that the record begins with. A first reading makes no event, and says nothing of earlier times.
func (t timeline) firstSeen(events []devices.Event) time.Time {
	seen := t.Begins
	for _, g := range t.Gaps {
		if !g.From.After(t.Begins) && g.To.After(seen) {
			seen = g.To
		}
	}
	if len(events) > 0 && events[0].Time.Before(seen) && seen.After(t.Begins) {
		return events[0].Time
	}
	return seen
}

// total is how long the device was on record as in the state. What it did in a gap is not known.
func (t timeline) total(p calendar.Period, now time.Time) (total time.Duration) {
	gaps := t.gapsIn(p, now)
	slices.SortFunc(gaps, func(a, b calendar.Period) int { return a.From.Compare(b.From) })
	known := p
	for _, gap := range append(gaps, calendar.Period{From: p.To, To: p.To}) {
		known.To = gap.From
		for _, s := range t.spells {
			total += s.shared(known)
		}
		if gap.To.After(known.From) {
			known.From = gap.To
		}
	}
	return total
}

// gapsIn lists the times within a period in which a change may have been missed, latest last.
func (t timeline) gapsIn(p calendar.Period, now time.Time) (gaps []calendar.Period) {
	for _, g := range t.Gaps {
		if gap := (calendar.Period{From: g.From, To: cmp.Or(g.To, now)}); gap.Overlaps(p) && (g.To.IsZero() || gap.To.Sub(gap.From) > briefGap) {
			gaps = append(gaps, gap)
		}
	}
	slices.SortFunc(gaps, func(a, b calendar.Period) int { return a.To.Compare(b.To) })
	return gaps
}

// briefGap is too short for a device to change and change back.
const briefGap = time.Second

// covers reports whether nothing can have been missed in a period.
func (t timeline) covers(p calendar.Period, now time.Time) bool {
	return !p.From.Before(t.Begins) && len(t.gapsIn(p, now)) == 0
}

// dated reports whether a spell surely began when its event says. One that was first seen after a gap began somewhere in it.
func (t timeline) dated(s spell, p calendar.Period, now time.Time) bool {
	if s.began == nil || !p.Has(s.From) {
		return false
	}
	before := t.gapsIn(calendar.Period{From: s.From.Add(-10 * time.Second), To: s.From}, now)
	return s.began.Cause != devices.CauseExternal || !slices.ContainsFunc(before, func(g calendar.Period) bool { return g.From.Before(p.From) })
}

// within returns the spells that began in a period, or with overlap all that reach into it.
func (t timeline) within(p calendar.Period, overlap bool, now time.Time) []spell {
	return slices.DeleteFunc(slices.Clone(t.spells), func(s spell) bool {
		if overlap {
			return !s.Overlaps(p)
		}
		return !t.dated(s, p, now)
	})
}

// shared is how much of the spell is in a period.
func (s spell) shared(p calendar.Period) time.Duration {
	from, to := s.From, s.To
	if p.From.After(from) {
		from = p.From
	}
	if p.To.Before(to) {
		to = p.To
	}
	return max(to.Sub(from), 0)
}

// unbroken answers "all day". The opposite state's timeline has the breaks.
func (t timeline) unbroken(opposite timeline, p calendar.Period, now time.Time) query.Answer {
	complete, breaks := t.covers(p, now), opposite.within(p, true, now)
	switch {
	case t.state.Opposite() == "":
	case len(opposite.within(p, false, now)) > 0, complete && len(breaks) > 0:
		return query.No
	case complete && len(t.within(p, true, now)) > 0:
		return query.Yes
	}
	return query.Unknown
}

// happened answers "did it" for one device, or with overlap "was it".
func (t timeline) happened(p calendar.Period, overlap bool, now time.Time) query.Answer {
	spells, complete := t.within(p, overlap, now), t.covers(p, now)
	// The edges of a spell that runs into a gap are not known, so a change or an unbroken record must show it.
	shown := slices.ContainsFunc(spells, func(s spell) bool {
		ended := !s.lasts && p.Has(s.To) && t.covers(calendar.Period{From: s.To.Add(-10 * time.Second), To: s.To}, now)
		seen := overlap && s.began != nil && p.Has(s.From)
		return complete || t.dated(s, p, now) || seen || ended || (s.lasts && p.Has(now) && evidence.Proves(t.status))
	})
	throughout := complete && len(spells) == 1 && spells[0].Has(p.From) && spells[0].Has(p.To)
	switch {
	case len(spells) == 0 && complete:
		return query.No
	case overlap && t.state.Rests() && !throughout, !shown:
		return query.Unknown // "was it locked last night" is not answered by a part of the night
	}
	return query.Yes
}
