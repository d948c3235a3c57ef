package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"readback/agent/internal/calendar"
	"readback/agent/internal/evidence"
	"readback/agent/internal/grammar"
	"readback/agent/internal/query"
	"readback/devices"
	"readback/internal/meter"
)

// History is what one device verifiably did in a period.
type History struct {
	Device string    `json:"device"`
	From   time.Time `json:"from"`
	To     time.Time `json:"to"`
	// Complete is true if nothing can have been missed. Otherwise the figures hold only for what is on record.
	Complete bool `json:"complete"`
	// Begins is when the record does, if that is within the period or after it.
	Begins time.Time `json:"begins,omitzero"`
	Gaps   []Gap     `json:"gaps,omitempty"`
	// State is the device's active one, such as open. Was says whether it was so at any time,
	// Times how often it became so, and Total for how long, without the gaps.
	State string           `json:"state,omitempty"`
	Was   Answer           `json:"was,omitempty"`
	Times int              `json:"times,omitempty"`
	Total devices.Duration `json:"total,omitempty"`
	// Start is the state as the period began, if the record since then is whole.
	Start devices.State `json:"start,omitempty"`
	// Least and Most are the extremes on record of what a sensor or a thermostat measures. A peak of under 30 s may be missing.
	Least *float64 `json:"least,omitempty"`
	Most  *float64 `json:"most,omitempty"`
	// Counted is what a meter's total rose by.
	Counted float64 `json:"counted,omitempty"`
	// Changes are the latest ones, newest first, and More counts the period's others.
	Changes []PastChange `json:"changes,omitempty"`
	More    int          `json:"more,omitempty"`
}

// PastChange is one verified change, or one press.
type PastChange struct {
	Time  time.Time     `json:"time"`
	To    devices.State `json:"to,omitempty"`
	Press string        `json:"press,omitempty"`
	Cause devices.Cause `json:"cause"`
	By    string        `json:"by,omitempty"`
}

// maxChanges is how many changes a result spells out.
const maxChanges = 20

func (a *Agent) history(ctx context.Context, t *task, arguments json.RawMessage) (string, error) {
	in, err := decode[struct{ Device, Last, From, To string }](arguments)
	if err != nil {
		return "", err
	}
	s, err := findDevice(a.house.Devices(t.caller), in.Device)
	if err != nil {
		return "", err
	}
	s = a.read(ctx, t, []string{s.ID})[0] // first, so that a change which it finds is in the period
	period, err := a.readPeriod(in.Last, in.From, in.To)
	if err != nil {
		return "", err
	}
	past, err := a.opts.Records.Past(ctx, t.caller, s.ID, period.From)
	if err != nil {
		return "", fmt.Errorf("the history cannot be read: %w", err)
	}
	now, _ := a.house.Now()
	line := timeline{Past: past, status: s}
	if len(s.Properties) > 0 { // a button has none
		line = newTimeline(past, s, "", now)
	}
	h := line.history(period, now)
	t.details.History, t.details.Cut = &h, h.More > 0
	return strings.Join(slices.Concat(a.historyLines(h, s), []string{"Now " + readingLines([]devices.Status{s})}), "\n"), nil
}

// readPeriod is the last day, unless the arguments say otherwise. A date as its end includes that day.
func (a *Agent) readPeriod(last, from, to string) (p calendar.Period, err error) {
	now, trusted := a.house.Now()
	if !trusted {
		return p, errNoClock
	}
	length, err := devices.ParseDuration(cmp.Or(last, "24h"))
	if err != nil {
		return p, err
	}
	p.To = now
	if to != "" {
		if p.To, err = a.readMoment(to, -1); err != nil {
			return p, err
		}
	}
	if len(to) == len(time.DateOnly) {
		p.To = p.To.AddDate(0, 0, 1)
	}
	p.From = p.To.Add(-length)
	if from != "" {
		p.From, err = a.readMoment(from, -1)
	}
	if p.To.After(now) {
		p.To = now
	}
	switch {
	case err != nil:
	case last != "" && from != "":
		err = errors.New("give last or from, not both")
	case !p.From.Before(p.To):
		err = fmt.Errorf("the period must begin before it ends, and in the past; it is %s", a.stamp(now))
	}
	return p, err
}

// history judges a period as the grammar's questions do.
func (t timeline) history(p calendar.Period, now time.Time) History {
	h := History{Device: t.status.ID, From: p.From, To: p.To, Complete: t.covers(p, now), Counted: meter.Counted(t.Events, p.Has)}
	if p.From.Before(t.Begins) {
		h.Begins = t.Begins.In(now.Location())
	}
	gaps := t.gapsIn(p, now)
	for _, gap := range gaps[max(len(gaps)-maxChanges, 0):] {
		h.Gaps = append(h.Gaps, Gap{From: gap.From.In(now.Location()), To: gap.To.In(now.Location())})
	}
	if t.state != "" {
		h.State, h.Was, h.Times = string(t.state), Answer(t.happened(p, true, now)), len(t.within(p, false, now))
		if t.state == query.Unlocked {
			h.State = "unlocked"
		}
		h.Total = devices.Duration(t.total(p, now).Round(time.Second))
	}
	if t.covers(calendar.Period{From: p.From, To: now}, now) {
		h.Start = t.stateAt(p.From)
	}
	if values := t.measured(p, h.Start, now); len(values) > 0 {
		h.Least, h.Most = new(slices.Min(values)), new(slices.Max(values))
	}
	for _, e := range slices.Backward(t.Events) {
		switch {
		case !p.Has(e.Time):
		case len(h.Changes) == maxChanges:
			h.More++
		default:
			change := PastChange{Time: e.Time.In(now.Location()), To: devices.State{}, Press: e.Press, Cause: e.Cause, By: t.By[e.Write]}
			for name, c := range e.Changes {
				change.To[name] = c.To
			}
			h.Changes = append(h.Changes, change)
		}
	}
	return h
}

// stateAt undoes the changes since a time.
func (t timeline) stateAt(at time.Time) devices.State {
	state := maps.Clone(t.status.State)
	for _, e := range slices.Backward(t.Events) {
		for name, change := range e.Changes {
			if e.Time.After(at) {
				state = state.With(devices.State{name: change.From})
			}
		}
	}
	maps.DeleteFunc(state, func(_ devices.Property, value devices.Value) bool { return value.IsZero() })
	return state
}

// measured lists the numbers that the device measured in a period.
func (t timeline) measured(p calendar.Period, start devices.State, now time.Time) (numbers []float64) {
	name := devices.Measured
	if t.status.Kind == devices.Thermostat {
		name = devices.Temperature
	}
	values := []devices.Value{start[name]}
	for _, e := range t.Events {
		if p.Has(e.Time) {
			values = append(values, e.Changes[name].To)
		}
		if p.Has(e.Time) && !p.From.After(t.Begins) { // the first reading of all is in no event's To
			values = append(values, e.Changes[name].From)
		}
	}
	if evidence.Proves(t.status) && now.Sub(p.To) < briefGap {
		values = append(values, t.status.State[name])
	}
	for _, value := range values {
		if value.Type() == devices.TypeNumber {
			numbers = append(numbers, value.Number())
		}
	}
	return numbers
}

func (a *Agent) historyLines(h History, s devices.Status) []string {
	lines := []string{fmt.Sprintf("%s from %s to %s:", h.Device, a.stamp(h.From), a.stamp(h.To))}
	if !h.Begins.IsZero() {
		lines = append(lines, "INCOMPLETE: the record only reaches back to "+a.stamp(h.Begins)+"; nothing is known of before.")
	}
	if n := len(h.Gaps); n > 0 {
		lines = append(lines, fmt.Sprintf("INCOMPLETE: the record has gaps between %s and %s, in which changes may have been missed.",
			a.stamp(h.Gaps[0].From), a.stamp(h.Gaps[n-1].To)))
	}
	switch {
	case h.State == string(grammar.Fed):
		lines = append(lines, fmt.Sprintf("Doses on record: %d.", h.Times))
	case h.State != "":
		lines = append(lines, fmt.Sprintf("Was it %s? %s. Times on record that it became so: %d, for %s in all.", h.State, h.Was, h.Times, h.Total))
	}
	if len(h.Start) > 0 {
		lines = append(lines, "It began as "+stateText(h.Start)+".")
	}
	if h.Least != nil {
		lines = append(lines, fmt.Sprintf("Of its readings on record, the least is %g and the most %g%s.", *h.Least, *h.Most, unitOf(s)),
			"A reading is recorded at most every 30 s, so a briefer peak may be missing.")
	}
	if spec, metered := s.Spec(devices.Total); metered {
		lines = append(lines, fmt.Sprintf("Its total rose by %g %s on record.", h.Counted, label(spec.Unit)))
	}
	if len(h.Changes) == 0 {
		return append(lines, "No change is on record.")
	}
	for _, c := range h.Changes {
		lines = append(lines, a.stamp(c.Time)+": "+c.String())
	}
	if h.More > 0 {
		lines = append(lines, fmt.Sprintf("CUT: %d earlier changes are not listed, though the figures count them. Ask again with an earlier \"to\".", h.More))
	}
	return lines
}

func (c PastChange) String() string {
	switch {
	case c.Press != "":
		return "pressed " + label(c.Press)
	case c.Cause == devices.CauseExternal:
		return stateText(c.To) + ", not through the gateway"
	case c.Cause == devices.CauseSafety:
		return stateText(c.To) + ", by a time limit or a safety rule"
	}
	return stateText(c.To) + ", asked by " + cmp.Or(c.By, "somebody who is no longer on record")
}
