package agent

import (
	"strings"

	"readback/agent/internal/calendar"
	"readback/agent/internal/grammar"
	"readback/agent/internal/query"
	"readback/devices"
)

// judge answers for one device, and gives the grounds.
func (q *inquiry) judge(t timeline, p calendar.Period) (query.Answer, string) {
	now, overlap := q.voice.Now, q.Intent == grammar.Was
	answer, spells := t.happened(p, overlap, now), t.within(p, overlap, now)
	opposite := newTimeline(t.Past, t.status, t.state.Opposite(), now)
	if q.Throughout {
		answer = t.unbroken(opposite, p, now)
	}
	wholly := q.Throughout || (overlap && t.state.Rests())
	if wholly && answer != query.Yes {
		if breaks := opposite.within(p, true, now); len(breaks) > 0 {
			return answer, q.wordSpell(opposite, breaks[len(breaks)-1])
		}
	}
	switch {
	case len(spells) == 0:
		return answer, q.never(t, p)
	case q.Doer == "" || answer != query.Yes:
		return answer, q.wordSpell(t, spells[len(spells)-1])
	}
	byAnswer := map[query.Answer]spell{}
	for _, s := range spells {
		byAnswer[q.byDoer(t, s)] = s
	}
	for _, answer = range []query.Answer{query.Yes, query.Unknown, query.No} {
		if _, found := byAnswer[answer]; found {
			break
		}
	}
	s, author := byAnswer[answer], ""
	if s.began != nil {
		author = q.author(t, *s.began)
	}
	if answer == query.No && !t.covers(p, now) {
		answer = query.Unknown
	}
	return answer, q.voice.Sentences(q.wordSpell(t, s), author)
}

// byDoer says whether the one who was asked about began a spell. A hand, or another token, may be the speaker's.
func (q *inquiry) byDoer(t timeline, s spell) query.Answer {
	if s.began == nil {
		return query.Unknown
	}
	by := t.By[s.began.Write]
	switch {
	case q.Doer == grammar.Gateway && s.began.Cause == devices.CauseExternal:
		return query.No
	case q.Doer == grammar.Gateway:
		return query.Yes
	case s.began.Cause == devices.CauseSafety, strings.HasPrefix(by, "routine:"):
		return query.No
	case s.began.Cause != devices.CauseExternal && by == q.task.caller.Name:
		return query.Yes
	}
	return query.Unknown
}
