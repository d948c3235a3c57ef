package oracle

import (
	"slices"
	"time"

	"readback/internal/catalog"
	"readback/reconcile"
	"readback/safety"
)

// The circumstances of an edited config. Each is about one device, and they exclude each other.
const (
	// Removed and Rewired leave the device itself out of the gateway's reach.
	Removed Circumstance = "removed"
	Rewired Circumstance = "rewired"
	// Tightened has the limits that Tighten gives. Loosened has no rate, rest or budget of its own.
	Tightened Circumstance = "tightened"
	Loosened  Circumstance = "loosened"
)

// Tighten halves max_on and the rate.
func Tighten(l safety.Limits) safety.Limits {
	if l.MaxOn.Limit() > 0 {
		l.MaxOn /= 2
	}
	l.Rate.Count = (l.Rate.Count + 1) / 2
	return l
}

// Renamed notes another id for a device. No id is used for two.
func (r *Record) Renamed(first, id string) {
	r.note(func(time.Time) { r.firstIDs[id] = first })
}

// Edited notes the change to a device's entry that is about to come into force, which is empty for none.
func (r *Record) Edited(device string, change Circumstance) {
	for _, what := range []Circumstance{Removed, Rewired, Tightened, Loosened} {
		r.Set(what, device, what == change)
	}
}

// device finds a device by any id that it has had.
func (r *Record) device(id string) *device {
	if first, renamed := r.firstIDs[id]; renamed {
		id = first
	}
	return r.devices[id]
}

// unconfigured lists the times in which any of these devices was out of the config.
func (r *Record) unconfigured(ids ...string) (all spans) {
	for _, id := range ids {
		all = slices.Concat(all, r.spans[subject{Removed, id}], r.spans[subject{Rewired, id}])
	}
	return all
}

// edits checks that a run ends when its device leaves the config, and that tighter limits apply at once.
func (j *judge) edits(d *device) {
	if !d.guarded() || d.Limits.MaxOn.Limit() == 0 {
		return
	}
	for _, out := range j.unconfigured(d.id) {
		run, running := d.runAt(out.from)
		if by := d.deadline(j.faults(d.id), out.from); running && run.commanded && j.amnesia(run.from).After(by) {
			j.mustEnd(d, run, by, "leaving the config")
		}
	}
	tight := Tighten(d.Limits).MaxOn.Limit()
	for _, span := range j.spans[subject{Tightened, d.id}] {
		for _, run := range d.runs {
			by := d.deadline(j.trouble(d.id), later(run.from.Add(tight), span.from))
			if run.commanded && by.Before(span.to) {
				j.mustEnd(d, run, by, "a tighter max_on")
			}
		}
	}
}

// rateAt is the rate in force throughout a time, which is zero if for some of it there was none.
func (j *judge) rateAt(d *device, from, to time.Time) safety.Rate {
	if j.spans[subject{Loosened, d.id}].overlap(from, to) {
		return safety.Rate{}
	}
	if j.spans[subject{Tightened, d.id}].cover(from, to) {
		return Tighten(d.Limits).Rate
	}
	return d.Limits.Rate
}

// drainsStandIn reports whether a write is the shut-off of what the id reached while it was rewired.
func (r *Record) drainsStandIn(d *device, record reconcile.Record) bool {
	wasRewired := len(r.spans[subject{Rewired, d.id}]) > 0
	return wasRewired && record.Caller.Name == "safety" && record.Actuator != catalog.Identify(d.Device, d.Wiring)
}

// rewired reports whether any of the ids has reached a stand-in for a while, whose state a rule then takes for the device's.
func (j *judge) rewired(ids []string, at time.Time) bool {
	return slices.ContainsFunc(ids, func(id string) bool { return j.spans[subject{Rewired, id}].cover(at.Add(-time.Millisecond), at) })
}
