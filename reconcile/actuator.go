package reconcile

import (
	"fmt"
	"slices"

	"github.com/oklog/ulid/v2"

	"readback/devices"
	"readback/reconcile/internal/ledger"
	"readback/safety"
)

// actuator is the physical thing behind an entry of the config. Every guard hangs on it, so no edit of
// the entry lifts one, and entries that reach the same thing share them. A sensor has one too, which stays empty.
type actuator struct {
	// name is from Options.Identify, and key is where the ledger is stored.
	name, key string
	// units are the entries that reach it, or one that is draining, or none.
	units []*unit
	// lastID is the id of the entry that reached it last.
	lastID    string
	essential bool

	ledger ledger.Ledger
	// boost is nil unless a thermostat's old target is owed.
	boost *boost
	// unsaved is true while the ledger waits for the end of the update.
	unsaved  bool
	deadline deadline
	stops    stopMarks
	// stopsAfter are the dependants that it had when it began to drain.
	stopsAfter []*actuator
	// timerOwner is the entry whose driver last sent the device's own timer, and so can tell whether it is armed.
	timerOwner *unit

	active *write
	// sendGate orders sends.
	sendGate chan struct{}
	posts    postQueue
}

// actuatorFor returns the actuator with a name, which is made if it is new.
func (t *tx) actuatorFor(name, id string) *actuator {
	if a := t.actuators[name]; a != nil {
		return a
	}
	key := guardPrefix + id
	if t.guardKeys[key] {
		key += "/" + ulid.Make().String()
	}
	return t.addActuator(name, key, id)
}

func (t *tx) addActuator(name, key, id string) *actuator {
	a := &actuator{name: name, key: key, lastID: id, sendGate: make(chan struct{}, 1)}
	a.ledger.OnChange = func() { t.saveLedger(a) }
	t.actuators[name], t.guardKeys[key] = a, true
	return a
}

// forgetIdleActuators drops those that have left the config and have nothing left to remember.
func (t *tx) forgetIdleActuators() {
	for name, a := range t.actuators {
		if len(a.units) > 0 || a.unsaved || !a.ledger.Blank(t.now()) {
			continue
		}
		if a.boost != nil {
			t.clearAlerts(a, devices.AlertShutOff)
			t.tell(fmt.Sprintf("%s left the config during a boost, so its target may stay at %s °C.", a.lastID, a.boost.To), "")
		}
		a.ledger.OnChange = nil
		t.unlistOrphan(a)
		delete(t.actuators, name)
		delete(t.guardKeys, a.key)
		t.save(Save{Key: a.key})
	}
}

func (a *actuator) hasRun() bool { return !a.ledger.Idle() }

func (a *actuator) starting() bool { return a.active != nil && a.active.activates() }

func (a *actuator) stopping() bool { return a.active != nil && a.active.Move == safety.Stop }

// switcher is the entry through which the actuator is shut, or nil if none can.
func (a *actuator) switcher() *unit {
	if i := slices.IndexFunc(a.units, (*unit).switches); i >= 0 {
		return a.units[i]
	}
	return nil
}

// limitRun holds the run to the max_on of each entry.
func (a *actuator) limitRun() {
	for _, u := range a.units {
		a.ledger.Limit(u.Limits.MaxOn.Limit())
	}
}

// dependants are the ids of those that must stop before it does.
func (a *actuator) dependants() (ids []string) {
	for _, u := range a.units {
		ids = append(ids, u.links.Dependants...)
	}
	return ids
}

// abandonWrite ends the write under way, and keeps it from drawing any consequence for the run.
func (a *actuator) abandonWrite(reason string) {
	if a.active != nil {
		a.active.interrupt(devices.Unknown, reason)
		a.active = nil
	}
}

// clearAlerts ends the alerts of these kinds under every id that reaches the actuator.
func (t *tx) clearAlerts(a *actuator, kinds ...devices.AlertKind) {
	for _, kind := range kinds {
		t.clearAlert(kind, a.lastID)
		for _, u := range a.units {
			t.clearAlert(kind, u.Device.ID)
		}
	}
}

// distinct returns one unit for each actuator that the compiled rules name.
func (s *state) distinct(ids []string) (units []*unit) {
	for u := range s.each(ids) {
		if !slices.ContainsFunc(units, func(other *unit) bool { return other.actuator == u.actuator }) {
			units = append(units, u)
		}
	}
	return units
}
