package grammar

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"readback/agent/internal/calendar"
	"readback/devices"
)

// When is a time as it was said.
type When = calendar.When

// The marks stand in a sentence for the time that was taken out of it, as a delay or a duration would.
const atMark, untilMark = "\ue000", "\ue001"

// times are the times of day of one sentence.
type times struct{ at, until *When }

// apply gives an order the times whose marks are in its clause.
func (t times) apply(c *clause, step *Step) *Refusal {
	timed, bounded := c.value(roleDelay) == atMark, c.value(roleDuration) == untilMark
	if (timed && t.at == nil) || (bounded && t.until == nil) {
		return &Refusal{Reason: Unclear}
	}
	if timed {
		step.At = t.at
	}
	if bounded {
		step.Until = t.until
	}
	return nil
}

// takeTimes replaces the words of time in a normal text with marks. Ok is false if they contradict each other.
func (r *reader) takeTimes(f *forms, text string) (rest string, found times, ok bool) {
	const taken = "\ue002"
	// Each piece is cut out where it stands. What follows "until" without a break belongs to it.
	type piece struct {
		form
		groups map[string]string
	}
	var pieces []piece
	for _, form := range f.times {
		for match := form.pattern.FindStringSubmatchIndex(text); match != nil && len(pieces) < 10; match = form.pattern.FindStringSubmatchIndex(text) {
			groups := form.groups(text, match)
			text = text[:match[0]] + groups["before"] + taken + strconv.Itoa(len(pieces)) + taken + groups["after"] + text[match[1]:]
			pieces = append(pieces, piece{form, groups})
		}
	}
	var out strings.Builder
	var current *When
	for i, part := range strings.Split(text, taken) {
		n, err := strconv.Atoi(part)
		switch {
		case i%2 == 0:
			if out.WriteString(part); strings.TrimSpace(part) != "" {
				current = nil
			}
			continue
		case err != nil || n < 0 || n >= len(pieces), pieces[n].meaning == "until" && found.until != nil:
			return "", found, false
		case pieces[n].meaning == "until":
			found.until = &When{}
			current = found.until
			out.WriteString(" " + untilMark + " ")
			continue
		case current == nil && found.at == nil:
			found.at = &When{}
			out.WriteString(" " + atMark + " ")
		}
		if current == nil {
			current = found.at
		}
		if !r.addTime(current, pieces[n].meaning, pieces[n].groups) {
			return "", found, false
		}
	}
	return strings.TrimSpace(out.String()), found, true
}

// addTime reads a meaning like "day=1 part=morning". It reports false for a second day or a second hour.
func (r *reader) addTime(w *When, meaning string, groups map[string]string) bool {
	for _, it := range parseItems(meaning) {
		switch it.role {
		case "day":
			if w.Dated {
				return false
			}
			w.Dated, w.Day = true, int(it.n)
		case "weekday":
			w.Weekdays = append(w.Weekdays, time.Weekday(it.n))
		case "every":
			w.Repeats = true
		case "part":
			if w.Part != "" && w.Part != calendar.Part(it.value) && !w.Timed {
				return false
			}
			w.Part = calendar.Part(it.value)
		case "half":
			w.Half = it.value
		case "sun":
			w.Sun = it.value
		case "span", "ago":
			length := &w.Span
			if it.role == "ago" {
				length = &w.Ago
			}
			*length = seconds(it.n * max(r.numberIn(groups["n"]), 1))
			if *length == 0 {
				return false
			}
		case "not_today":
			w.NotToday = true
		case "weeks":
			w.Weeks = int(it.n)
		case "week":
			w.Week = true
		case "clock":
			if !r.addClock(w, it.n, groups) {
				return false
			}
		}
	}
	return !w.Timed || w.Sun == ""
}

func (r *reader) addClock(w *When, offset float64, groups map[string]string) bool {
	hour, minute := r.numberIn(groups["h"]), r.numberIn(groups["m"])
	whole := hour == float64(int(hour)) && minute == float64(int(minute))
	if w.Timed || !whole || min(hour, minute) < 0 || hour > lastHour || minute > 59 {
		return false
	}
	w.Timed, w.Hour, w.Minute = true, int(hour), int(minute+offset)
	w.Digital = isDigit(firstRune(groups["m"]))
	if strings.HasPrefix(groups["h"], "0") && w.Half == "" {
		w.Half = calendar.AM
	}
	return w.Hour <= 12 || w.Half != calendar.AM
}

// numberIn is 0 for no words, and -1 for words that are no number.
func (r *reader) numberIn(text string) float64 {
	tokens := tokenize(text)
	if len(tokens) == 0 {
		return 0
	}
	if n, length := r.lex.readNumber(tokens); length == len(tokens) {
		return n
	}
	return -1
}

// readTimed reads an order with a time of day. It returns false if the sentence is none.
func (r reader) readTimed(f *forms, text string) (Plan, bool) {
	rest, found, ok := r.takeTimes(f, text)
	if !ok || found == (times{}) {
		return Plan{}, false
	}
	if found.until != nil {
		rest = rewrite(f.keep, rest)
	}
	if after, first := strings.CutPrefix(rest, atMark); first {
		rest = atMark + " , " + after // so that the verb begins a clause
	}
	r.clauses, r.when = nil, found
	items, _ := r.tag(tokenize(rest))
	plan := r.read(items)
	switch {
	case plan.Refusal != nil && plan.Refusal.Reason == Unable && found.until != nil:
		return Plan{Refusal: &Refusal{Reason: NoUntil}}, true
	case plan.Refusal != nil:
		return plan, plan.Refusal.Reason != Unknown || !strings.ContainsAny(plan.Refusal.Words, atMark+untilMark)
	case !slices.ContainsFunc(plan.Steps, func(s Step) bool { return s.At != nil || s.Until != nil }):
		return Plan{}, false
	}
	for _, step := range plan.Steps {
		if reason := step.checkTimes(); reason != "" {
			return Plan{Refusal: &Refusal{Reason: reason}}, true
		}
	}
	return plan, true
}

// checkTimes says why a step's times are too loose to act on.
func (s Step) checkTimes() Reason {
	passage := slices.ContainsFunc(s.Devices, func(d devices.Device) bool { return d.IsDoor() || d.Kind == devices.Lock })
	chore := !slices.ContainsFunc(s.Devices, func(d devices.Device) bool { return d.Kind != devices.Valve && d.Kind != devices.Dispenser })
	for _, w := range []*When{s.At, s.Until} {
		switch {
		case w == nil:
		case w.IsPast(), w.Repeats && (w.Dated || w == s.Until || s.Until != nil), !w.Repeats && len(w.Weekdays) > 1:
			return Timed
		case !w.HasHour() && (passage || w.Part == "" || (w.Day == 0 && !w.Repeats && len(w.Weekdays) == 0 && w == s.At)):
			return NoHour
		case w == s.At && s.hourMayBeDegrees():
			return DegreesOrHour
		case w.Repeats && w.EitherHalf() && !w.Digital && !chore:
			return WhichHalf
		}
	}
	return ""
}

// hourMayBeDegrees is true of "put the heating on at 21".
func (s Step) hourMayBeDegrees() bool {
	const coolestRoom = 13
	if s.Change == nil || s.Change.climate == nil || !s.Change.climate.on || s.Change.climate.hasTarget {
		return false
	}
	w := s.At
	bare := !w.Digital && w.Minute == 0 && w.Half == ""
	return bare && w.Timed && w.Hour >= coolestRoom
}
