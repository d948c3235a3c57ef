package reconcile

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"readback/devices"
	"readback/reconcile/internal/rules"
	"readback/safety"
)

// TripStatus is a trip and whether it is latched.
type TripStatus struct {
	safety.Trip
	// Latched is nil unless it has tripped.
	Latched *Latch `json:"latched"`
	// Active is true while the condition holds.
	Active bool `json:"active"`
}

// latchedTrip outlives any edit of its trip, and goes on covering what it has stopped.
type latchedTrip struct {
	Latch
	reach
	// halts are its devices that have no off, such as covers.
	halts []halt
}

// Trips lists the trips whose devices the caller sees. A latched one is listed even if it has left the config.
func (e *Engine) Trips(c devices.Caller) []TripStatus {
	trips := []TripStatus{}
	e.view(func(s *state) {
		for _, trip := range s.rules.Trips {
			trips = append(trips, TripStatus{Trip: trip.Trip, Active: s.tripHolds(trip)})
		}
		for _, id := range slices.Sorted(maps.Keys(s.latches.trips)) {
			if s.rules.Trip(id) == nil {
				trips = append(trips, TripStatus{Trip: safety.Trip{ID: id, Stop: append([]string{}, s.latches.trips[id].Devices...)}})
			}
		}
		trips = slices.DeleteFunc(trips, func(trip TripStatus) bool { return !s.seesTrip(c, trip.ID) })
		for i, trip := range trips {
			if latched, ok := s.latches.trips[trip.ID]; ok {
				trips[i].Latched = &latched.Latch
			}
		}
	})
	return trips
}

func (s *state) isTrip(id string) bool {
	_, latched := s.latches.trips[id]
	return latched || s.rules.Trip(id) != nil
}

// stoppedBy lists the devices that a trip stops, or has stopped.
func (s *state) stoppedBy(id string) []string {
	if trip := s.rules.Trip(id); trip != nil {
		return slices.Concat(trip.Stop, s.latches.trips[id].Devices)
	}
	return s.latches.trips[id].Devices
}

func (s *state) seesTrip(c devices.Caller, id string) bool {
	trip := s.rules.Trip(id)
	if trip == nil {
		return s.isTrip(id) && c.Rights.SeesAll()
	}
	return !slices.ContainsFunc(slices.Concat(trip.When.Devices(), trip.Stop), func(id string) bool { return !s.sees(c, id) })
}

// tripWorld also believes the last word of a sensor that cannot be asked, evidence or not,
// since a leak that began while nobody listened must still trip.
func (s *state) tripWorld() safety.World {
	world := s.world()
	world.Read = func(id string) safety.Reading {
		r, u := s.reading(id), s.units[id]
		if !u.cannotBeAsked() {
			return r
		}
		evidenceAge, evidence := r.AgeOf, r.State
		r.State, _ = u.readings.LastWord()
		r.AgeOf = func(name devices.Property) time.Duration {
			if evidence[name].IsZero() {
				return s.now().Sub(u.readings.HintedAt())
			}
			return evidenceAge(name)
		}
		return r
	}
	return world
}

func (s *state) tripHolds(trip *rules.Trip) bool {
	return trip.Timer.In(s.tripWorld()).Judge(trip.When, safety.AsObserved) == safety.Yes
}

func (t *tx) checkTrips() {
	for _, trip := range t.rules.Trips {
		trip.Timer.Track(t.tripWorld())
		if _, latched := t.latches.trips[trip.ID]; !latched && t.tripHolds(trip) {
			t.latchTrip(trip.Trip)
		}
	}
}

func (t *tx) latchTrip(trip safety.Trip) {
	latched := latchedTrip{Latch: Latch{t.time.Wall(), trip.When.String()}}
	for u := range t.each(trip.Stop) {
		latched.reach = latched.with(u)
		if (u.hasStop() && !u.switches()) || u.travels() {
			latched.halts = append(latched.halts, halt{Device: u.Device.ID})
		}
	}
	t.latches.trips[trip.ID] = latched
	t.saveLatches()
	t.raiseWith(devices.AlertTrip, trip.ID, fmt.Sprintf("Trip %s: %s. Stopping %s until a person runs: gateway reset %s",
		trip.ID, trip.When, strings.Join(trip.Stop, ", "), trip.ID), &devices.Facts{When: &trip.When, Devices: trip.Stop})
	reason := "the trip " + trip.ID + " latched"
	for u := range t.each(trip.Stop) {
		switch {
		case u.switches():
			t.requireShutoff(u, reason)
		case u.Device.Can(devices.Stop):
			t.interruptTasks(u)
			t.stopForSafety(u, safetyCaller, reason)
		default:
			t.interruptTasks(u)
			t.cancelApprovals(u.actuator, "a trip cancelled it")
			t.cutShort(u, "a trip cancelled it")
		}
	}
}

// tripOf names a latched trip that covers the unit.
func (s *state) tripOf(u *unit) (first string) {
	for id, latched := range s.latches.trips {
		if latched.covers(u.actuator) && (first == "" || id < first) {
			first = id
		}
	}
	return first
}

func (t *tx) resetTrip(c devices.Caller, id string, writeOff bool) error {
	if slices.ContainsFunc(t.stoppedBy(id), func(device string) bool { return !t.mayLift(c, device) }) {
		return devices.Errorf(devices.ErrForbidden, "%s may not start the devices of trip %s, and so cannot reset it", c.Name, id)
	}
	_, latched := t.latches.trips[id]
	if trip := t.rules.Trip(id); trip != nil && latched {
		if err := t.checkCauseIsOver(trip.Trip, writeOff); err != nil {
			return err
		}
	}
	delete(t.latches.trips, id)
	t.saveLatches()
	t.liftAlert(devices.AlertTrip, id, c)
	return nil
}

// causeState is where the cause of a latched trip stands.
type causeState int

const (
	causeOver causeState = iota
	causeHolds
	// causeUnheard held when it was last heard of. Silence is no news of "dry".
	causeUnheard
)

func (s *state) checkCause(trip safety.Trip) causeState {
	cause := withoutFor(trip.When)
	present, lastWords := s.world(), s.world()
	present.Read = s.presentReading
	lastWords.Read = func(id string) safety.Reading {
		word, _ := s.units[id].readings.LastWord()
		return safety.Reading{Device: s.units[id].Device, State: word}
	}
	switch {
	case present.Judge(cause, safety.AsObserved) == safety.Yes:
		return causeHolds
	case lastWords.Judge(cause, safety.AsObserved) == safety.Yes:
		return causeUnheard
	}
	return causeOver
}

// checkCauseIsOver lets writing off forget a last word that is no longer evidence.
func (t *tx) checkCauseIsOver(trip safety.Trip, writeOff bool) error {
	cause := withoutFor(trip.When)
	switch stands := t.checkCause(trip); {
	case stands == causeHolds:
		return devices.Errorf(devices.ErrForbidden, "trip %s cannot be reset while %s", trip.ID, cause)
	case stands == causeOver:
		return nil
	case !writeOff:
		return devices.Errorf(devices.ErrForbidden,
			"trip %s cannot be reset, since the last word was that %s, and nothing has been heard since. If you have seen that it is over, run: gateway reset --write-off %s",
			trip.ID, cause, trip.ID)
	}
	for u := range t.each(cause.Devices()) {
		if u.Device.Kind == devices.Sensor {
			u.readings.Forget()
			t.saveState(u)
			t.announce(u)
		}
	}
	return nil
}

func withoutFor(c devices.Condition) devices.Condition {
	c.For, c.Any, c.All = 0, slices.Clone(c.Any), slices.Clone(c.All)
	for _, parts := range [][]devices.Condition{c.Any, c.All} {
		for i, part := range parts {
			parts[i] = withoutFor(part)
		}
	}
	return c
}
