package reconcile

import (
	"fmt"
	"slices"
	"strings"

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

// Trips lists the trips whose devices the caller sees.
func (e *Engine) Trips(c devices.Caller) []TripStatus {
	trips := []TripStatus{}
	e.view(func(s *state) {
		for _, trip := range s.rules.Trips {
			if !s.seesTrip(c, trip.Trip) {
				continue
			}
			status := TripStatus{Trip: trip.Trip, Active: s.tripHolds(trip)}
			if latch, ok := s.latches.trips[trip.ID]; ok {
				status.Latched = &latch
			}
			trips = append(trips, status)
		}
	})
	return trips
}

func (s *state) seesTrip(c devices.Caller, trip safety.Trip) bool {
	return !slices.ContainsFunc(slices.Concat(trip.When.Devices(), trip.Stop), func(id string) bool { return !s.sees(c, id) })
}

// tripWorld also believes a retained message of a sensor that cannot be asked,
// since a leak that began while the gateway was down must still trip.
func (s *state) tripWorld() safety.World {
	world := s.world()
	world.Read = func(id string) safety.Reading {
		r, u := s.reading(id), s.units[id]
		if hint, at := u.readings.Hint(); u.cannotBeAsked() && len(hint) > 0 {
			r.State, r.Age = r.State.With(hint), s.now().Sub(at)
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
	t.latches.trips[trip.ID] = Latch{t.time.Wall(), trip.When.String()}
	t.saveLatches()
	t.raise(devices.AlertTrip, trip.ID, fmt.Sprintf("Trip %s: %s. Stopping %s until a person runs: gateway reset %s",
		trip.ID, trip.When, strings.Join(trip.Stop, ", "), trip.ID))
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
			t.cancelApprovals(u, "a trip cancelled it")
			t.cutShort(u, "a trip cancelled it")
		}
	}
}

// tripOf names a latched trip that stops the unit.
func (s *state) tripOf(u *unit) string {
	for _, id := range u.links.StoppedBy {
		if _, latched := s.latches.trips[id]; latched {
			return id
		}
	}
	return ""
}

func (t *tx) resetTrip(c devices.Caller, trip *rules.Trip) error {
	if t.some(trip.Stop, func(u *unit) bool { return !c.Rights.Covers(u.Device) }) {
		return devices.Errorf(devices.ErrForbidden, "%s may not start the devices of trip %s, and so cannot reset it", c.Name, trip.ID)
	}
	if t.tripHolds(trip) {
		return devices.Errorf(devices.ErrForbidden, "trip %s cannot be reset while %s", trip.ID, trip.When)
	}
	delete(t.latches.trips, trip.ID)
	t.saveLatches()
	t.liftAlert(devices.AlertTrip, trip.ID, c)
	return nil
}
