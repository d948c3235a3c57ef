package oracle

import (
	"slices"
	"time"

	"readback/devices"
	"readback/safety"
)

// trips checks that each true cause which the gateway could know of ends in an alert.
// latches checks that it ends in a shut valve too.
func (j *judge) trips() {
	for _, trip := range j.house.Trips {
		raised := j.tripAlerts(trip.ID)
		for _, due := range j.causesOf(trip) {
			// The alert stands if the last one came after the last reset.
			stands := slices.ContainsFunc(raised, func(at time.Time) bool {
				reset := j.resetAfter(trip.ID, at)
				return at.Before(due) && (reset.After(due) || j.amnesia(reset).Before(due)) // a lost reset leaves it latched
			})
			if !stands {
				j.breach(TripMissed, trip.When.Devices()[0], due, "has been so for long enough, and the trip %s has not latched", trip.ID)
			}
		}
	}
}

func (j *judge) tripAlerts(id string) (raised []time.Time) {
	for _, alert := range j.alerts {
		if alert.Alert.ID == string(devices.AlertTrip)+"/"+id {
			raised = append(raised, alert.at)
		}
	}
	return raised
}

func (j *judge) resetAfter(trip string, at time.Time) time.Time {
	first := never
	for _, reset := range j.resets[trip] {
		if reset.After(at) {
			first = sooner(first, reset)
		}
	}
	return first
}

// causesOf lists the times by which a trip must have latched, since its cause was there for the gateway to see.
func (j *judge) causesOf(trip safety.Trip) (onsets []time.Time) {
	when, ids := trip.When, trip.When.Devices()
	if !j.judgeable(when) {
		return nil
	}
	trouble := j.trouble(ids...)
	asleep := slices.ContainsFunc(ids, func(id string) bool { return !j.devices[id].observable() })
	for _, cause := range j.whenever(ids, func(t time.Time) bool { return j.holds(when, t) }) {
		due := cause.from.Add(when.For.Std() + time.Second)
		if trouble.overlap(cause.from.Add(-recovery), due) {
			// What a sleeping sensor says once is retained, unless it never reaches the broker.
			if asleep && j.unheard(ids...).overlap(cause.from.Add(-j.flight()), cause.from.Add(j.flight())) {
				continue
			}
			due = trouble.quietFor(cause.from, recovery+when.For.Std())
		}
		if cause.to.After(due) && due.Before(j.now) {
			onsets = append(onsets, due)
		}
	}
	return onsets
}

// tripped lists when a trip must have been latched: from its alert, or from a cause that
// the gateway cannot have missed, until it was reset.
func (j *judge) tripped(trip safety.Trip) (latched spans) {
	onsets := slices.Concat(j.causesOf(trip), j.tripAlerts(trip.ID))
	slices.SortFunc(onsets, time.Time.Compare)
	for _, onset := range onsets {
		if !latched.overlap(onset, onset) {
			latched = append(latched, span{onset, sooner(j.resetAfter(trip.ID, onset), j.amnesia(onset.Add(-time.Second)))})
		}
	}
	return latched
}

// sighting is what the gateway showed of its devices when it had just begun to listen again.
type sighting struct {
	at       time.Time
	statuses []devices.Status
}

// Shown notes what the gateway shows after a gap in its listening.
func (r *Record) Shown(statuses []devices.Status) {
	r.note(func(now time.Time) { r.sightings = append(r.sightings, sighting{now, statuses}) })
}

// gaps checks that no word from before a gap is shown as evidence, if the device changed in that gap.
func (j *judge) gaps() {
	gaps := slices.Concat(j.spans[subject{what: LinkDown}], j.spans[subject{what: GatewayDown}])
	for _, seen := range j.sightings {
		for _, s := range seen.statuses {
			d := j.device(s.ID)
			if d == nil || !s.Traits.Sleepy || !s.Evidence.Verifies() {
				continue
			}
			name, trace := s.Properties[0].Name, d.at(seen.at)
			lately := !j.unheard(d.id).overlap(trace.Time.Add(-j.flight()), seen.at)
			if lately && gaps.overlap(trace.Time, trace.Time) && !d.Device.Matches(devices.State{name: trace.Output[name]}, s.State) {
				j.breach(FalseVerified, d.id, seen.at, "became %s while nobody listened, and is shown as %s, %s", trace.Output, s.State, s.Evidence)
			}
		}
	}
}
