package reconcile

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/oklog/ulid/v2"

	"readback/devices"
	"readback/safety"
)

// links are a unit's relations to the rest of the house.
type links struct {
	// needs are read before a start and kept fresh during a run.
	needs []*unit
	// dependants have interlocks that mention this unit, or supply it.
	dependants []*unit
	// excluders may not run while this unit is in some state.
	excluders []*unit
	witness   *unit
	// witnessed are the units that this one is the witness of.
	witnessed []*unit
	supply    *unit
	zones     []*unit
	budgets   []budget
	meter     *unit
	metered   []*unit
	// stoppedBy are the trips that name this unit, and feedsTrip says that a trip reads it.
	stoppedBy []string
	feedsTrip bool
	// freshness is the shortest max_age that any condition asks of this unit.
	freshness time.Duration
}

type budget struct {
	limit   safety.Budget
	members []*unit
}

// Reconfigure takes on a new house. Unchanged devices keep their drivers, state and runs.
// A device that is gone or rewired is shut first if it runs under a time limit.
func (e *Engine) Reconfigure(house House) error {
	e.mu.Lock()
	err := e.adopt(house)
	e.unlock()
	if err == nil {
		e.startDrivers()
		e.mu.Lock()
		e.supervise()
		e.unlock()
	}
	return err
}

// adopt changes nothing unless every driver can be made.
func (e *Engine) adopt(house House) error {
	house.Location = cmp.Or(house.Location, time.Local)
	house.Units = slices.Clone(house.Units)
	units := make(map[string]*unit, len(house.Units))
	order := make([]*unit, 0, len(house.Units))
	for i := range house.Units {
		cfg := &house.Units[i]
		u := e.units[cfg.Device.ID]
		if u == nil || !u.sameHardware(cfg) {
			driver, err := e.opts.Open(cfg.Device, cfg.Wiring)
			if err != nil {
				return fmt.Errorf("device %s: %w", cfg.Device.ID, err)
			}
			u = newUnit(cfg, driver)
		}
		units[cfg.Device.ID] = u
		order = append(order, u)
	}
	configs := make(map[string]*Unit, len(order))
	for i, u := range order {
		u.Unit, u.links = &house.Units[i], links{}
		configs[u.Device.ID] = u.Unit
	}
	e.configs.Store(&configs)
	for _, old := range e.order {
		successor := units[old.Device.ID]
		if successor == old {
			continue
		}
		if successor != nil && !old.ghost {
			successor.guard = old.withoutRun(e.time.now())
			e.saveGuard(successor)
		}
		if e.retire(old) {
			order = append(order, old)
		}
	}
	e.house, e.units, e.order = house, units, order
	e.link()
	for _, u := range e.order {
		e.limitRun(u)
	}
	e.pending.Notices = append(e.pending.Notices, Notice{House: true})
	return nil
}

func (u *unit) sameHardware(cfg *Unit) bool {
	a, b := u.Device, cfg.Device
	return u.Wiring == cfg.Wiring && a.Kind == b.Kind && a.Traits == b.Traits && reflect.DeepEqual(a.Properties, b.Properties)
}

// retire takes a unit out of the house, and reports whether it stays on as a ghost to be shut.
func (e *Engine) retire(u *unit) bool {
	if u.ghost {
		return true
	}
	if u.active != nil && u.active.Move != safety.Stop {
		u.active.interrupt(devices.Unknown, "the device's config changed during this write")
	}
	e.cancelApprovals(u, "the device's config changed")
	if u.Run == nil || (!u.Run.Owed && (u.Run.Until.IsZero() || u.Device.Essential)) {
		e.dismiss(u)
		return false
	}
	e.haunt(u)
	return true
}

// haunt makes a unit a ghost: invisible to callers, and kept only until it is shut.
func (e *Engine) haunt(u *unit) {
	if e.units[u.Device.ID] == u {
		e.pending.Saves = append(e.pending.Saves, Save{Key: u.key})
	}
	u.ghost, u.links = true, links{}
	u.Unit = &Unit{Device: u.Device, Wiring: u.Wiring, Volatile: true}
	u.key = guardPrefix + u.Device.ID + "/" + ulid.Make().String()
	e.owe(u, "it was removed or rewired in the config while it ran")
	e.saveGuard(u)
}

// dismiss releases a unit that is no longer in the house.
func (e *Engine) dismiss(u *unit) {
	u.gone = true
	u.stopDeadline()
	e.clearAlert(devices.AlertSilent, u.Device.ID)
	e.clearAlert(devices.AlertBattery, u.Device.ID)
	e.spawn(func() { e.closeDriver(u) })
}

func (e *Engine) link() {
	for _, u := range e.order {
		if u.ghost {
			continue
		}
		for _, c := range slices.Concat(u.Limits.Requires, u.Limits.Excludes) {
			for _, other := range e.mentioned(c) {
				u.needs = appendOnce(u.needs, other)
				other.dependants = appendOnce(other.dependants, u)
			}
		}
		for _, c := range u.Limits.Excludes {
			for _, other := range e.mentioned(c) {
				other.excluders = appendOnce(other.excluders, u)
			}
		}
		if c := u.Verify.Witness; c != nil {
			u.witness = e.units[c.Device]
			u.witness.witnessed = append(u.witness.witnessed, u)
		}
		if u.supply = e.units[u.SuppliedBy]; u.supply != nil {
			u.supply.zones = append(u.supply.zones, u)
			u.dependants = appendOnce(u.dependants, u.supply)
		}
		if u.Limits.Budget != (safety.Budget{}) {
			e.linkBudget(safety.SharedBudget{Devices: []string{u.Device.ID}, Limit: u.Limits.Budget, Meter: u.Limits.Meter})
		}
	}
	for _, b := range e.house.Budgets {
		e.linkBudget(b)
	}
	for _, trip := range e.house.Trips {
		for _, u := range e.mentioned(trip.When) {
			u.feedsTrip = true
		}
		for _, id := range trip.Stop {
			e.units[id].stoppedBy = append(e.units[id].stoppedBy, trip.ID)
		}
	}
}

func (e *Engine) linkBudget(shared safety.SharedBudget) {
	b := budget{limit: shared.Limit}
	for _, id := range shared.Devices {
		b.members = append(b.members, e.units[id])
	}
	for _, u := range b.members {
		u.budgets = append(u.budgets, b)
		if meter := e.units[shared.Meter]; meter != nil {
			u.meter, u.needs = meter, appendOnce(u.needs, meter)
			meter.metered = appendOnce(meter.metered, u)
		}
	}
}

// mentioned returns a condition's units, and notes how fresh each must be kept.
func (e *Engine) mentioned(c devices.Condition) []*unit {
	var units []*unit
	for _, part := range slices.Concat(c.Any, c.All) {
		units = append(units, e.mentioned(part)...)
	}
	if u := e.units[c.Device]; u != nil {
		age := cmp.Or(c.MaxAge.Std(), u.maxAge())
		u.freshness = min(cmp.Or(u.freshness, age), age)
		units = append(units, u)
	}
	return units
}

func appendOnce(units []*unit, u *unit) []*unit {
	if slices.Contains(units, u) {
		return units
	}
	return append(units, u)
}

// startDrivers starts those not yet running. A failure is kept as the device's problem and tried again.
func (e *Engine) startDrivers() {
	e.mu.Lock()
	var due []*unit
	for _, u := range e.order {
		if !u.started && !u.starting {
			u.starting = true
			due = append(due, u)
		}
	}
	e.mu.Unlock()
	for _, u := range due {
		err := u.driver.Start(func(obs devices.Observation) { e.report(u, obs) })
		e.mu.Lock()
		u.started, u.starting = err == nil, false
		if err == nil {
			u.nextPursuit = time.Time{}
		} else if problem := "the driver cannot start: " + err.Error(); problem != u.problem {
			u.problem = problem
			e.opts.Log.Error("a driver cannot start", "device", u.Device.ID, "error", err)
		}
		e.mu.Unlock()
	}
}

func (e *Engine) closeDriver(u *unit) {
	if err := u.driver.Close(); err != nil {
		e.opts.Log.Warn("a driver did not close cleanly", "error", err)
	}
}
