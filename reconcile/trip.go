package reconcile

import (
	"fmt"
	"slices"
	"strings"

	"readback/devices"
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
	e.mu.Lock()
	defer e.mu.Unlock()
	trips := []TripStatus{}
	for _, trip := range e.house.Trips {
		if !e.seesTrip(c, trip) {
			continue
		}
		status := TripStatus{Trip: trip, Active: e.tripWorld().Judge(trip.When, safety.AsObserved) == safety.Yes}
		if latch, ok := e.latches.Trips[trip.ID]; ok {
			status.Latched = &latch
		}
		trips = append(trips, status)
	}
	return trips
}

func (e *Engine) seesTrip(c devices.Caller, trip safety.Trip) bool {
	return !slices.ContainsFunc(slices.Concat(trip.When.Devices(), trip.Stop), func(id string) bool { return !e.sees(c, id) })
}

// tripWorld also believes a retained message of a sensor that cannot be asked,
// since a leak that began while the gateway was down must still trip.
func (e *Engine) tripWorld() safety.World {
	world := e.world()
	world.Read = func(id string) safety.Reading {
		r := e.reading(id)
		if u := e.units[id]; u != nil && u.cannotBeAsked() && len(u.hint) > 0 {
			r.State, r.Age = r.State.With(u.hint), world.Now.Sub(u.hintAt)
		}
		return r
	}
	return world
}

func (e *Engine) checkTrips() {
	for _, trip := range e.house.Trips {
		world := e.tripWorld()
		world.Track(trip.When)
		if _, latched := e.latches.Trips[trip.ID]; latched || world.Judge(trip.When, safety.AsObserved) != safety.Yes {
			continue
		}
		if e.latches.Trips == nil {
			e.latches.Trips = map[string]Latch{}
		}
		e.latches.Trips[trip.ID] = Latch{e.time.wall(), trip.When.String()}
		e.saveLatches()
		e.raise(devices.AlertTrip, trip.ID, fmt.Sprintf("Trip %s: %s. Stopping %s until a person runs: gateway reset %s",
			trip.ID, trip.When, strings.Join(trip.Stop, ", "), trip.ID))
		for _, id := range trip.Stop {
			e.stopTripped(e.units[id], "the trip "+trip.ID+" latched")
		}
	}
}

func (e *Engine) stopTripped(u *unit, reason string) {
	switch {
	case u.Device.Kind.Power() != "":
		e.owe(u, reason)
	case u.Device.Can(devices.Stop):
		u.interrupted = e.tick()
		e.stopForSafety(u, devices.Caller{Name: "safety", Role: devices.Routine}, reason)
	default:
		u.interrupted = e.tick()
		e.cancelApprovals(u, "a trip cancelled it")
		e.cutShort(u, "a trip cancelled it")
	}
}

func (e *Engine) tripOf(u *unit) string {
	for _, id := range u.stoppedBy {
		if _, latched := e.latches.Trips[id]; latched {
			return id
		}
	}
	return ""
}

func (e *Engine) resetTrip(c devices.Caller, trip safety.Trip) error {
	if slices.ContainsFunc(trip.Stop, func(id string) bool { return !c.Rights.Covers(e.units[id].Device) }) {
		return devices.Errorf(devices.ErrForbidden, "%s may not start the devices of trip %s, and so cannot reset it", c.Name, trip.ID)
	}
	if e.tripWorld().Judge(trip.When, safety.AsObserved) == safety.Yes {
		return devices.Errorf(devices.ErrForbidden, "trip %s cannot be reset while %s", trip.ID, trip.When)
	}
	delete(e.latches.Trips, trip.ID)
	e.saveLatches()
	e.clearAlertBy(devices.AlertTrip, trip.ID, c.Name)
	return nil
}
