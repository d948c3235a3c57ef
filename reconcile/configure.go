package reconcile

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"readback/devices"
	"readback/reconcile/internal/ledger"
	"readback/reconcile/internal/rules"
)

// Reconfigure takes on a new house. Devices that are unchanged, or only renamed, keep their drivers,
// state and runs. One that is gone or rewired is shut if it runs under a time limit.
// Limits, latches and debts stay with the physical thing.
func (e *Engine) Reconfigure(house House) error {
	e.configuring.Lock()
	defer e.configuring.Unlock()
	var before entries
	var present map[string]*unit
	e.view(func(s *state) { before, present = s.entries, maps.Clone(s.units) })
	next, err := e.prepareHouse(house, before, present)
	if err != nil {
		return err
	}
	e.configs.Store(&next.configs)
	var left []*unit
	e.update(func(t *tx) { left = t.adopt(next) })
	// A pin must be free before its new entry claims it.
	for _, u := range left {
		e.closeDriver(u)
	}
	e.startDrivers()
	e.update((*tx).supervise)
	return nil
}

// nextHouse is a house that is ready to be adopted: nothing can go wrong from here on.
type nextHouse struct {
	House
	succession
	rules   *rules.House
	configs map[string]*Unit
	units   map[string]*unit
}

func (e *Engine) prepareHouse(house House, before entries, present map[string]*unit) (next nextHouse, err error) {
	house.Location, house.Units = cmp.Or(house.Location, time.Local), slices.Clone(house.Units)
	next = nextHouse{House: house, configs: map[string]*Unit{}, units: map[string]*unit{}}
	if next.rules, err = compile(house); err != nil {
		return next, err
	}
	next.succession = before.follow(house.Units, e.identifyAll(house.Units))
	for i := range house.Units {
		cfg := &house.Units[i]
		u := present[next.was[cfg.Device.ID]]
		if u == nil || !u.sameDriver(cfg) {
			driver, err := e.opts.Open(cfg.Device, cfg.Wiring)
			if err != nil {
				return next, fmt.Errorf("device %s: %w", cfg.Device.ID, err)
			}
			u = newUnit(cfg, driver)
		}
		next.configs[cfg.Device.ID], next.units[cfg.Device.ID] = cfg, u
	}
	return next, nil
}

// byEarlierID finds the units that reach what they reached before, by any id that they had.
func (next nextHouse) byEarlierID(before entries) map[string]*unit {
	units := map[string]*unit{}
	for id, was := range next.was {
		units[was] = next.units[id]
		for _, former := range before[was].Former {
			units[former] = next.units[id]
		}
	}
	return units
}

func (e *Engine) identify(u Unit) string {
	if e.opts.Identify == nil {
		return ""
	}
	return e.opts.Identify(u.Device, u.Wiring)
}

func (e *Engine) identifyAll(units []Unit) []string {
	names := make([]string, len(units))
	for i, u := range units {
		names[i] = e.identify(u)
	}
	return names
}

func compile(house House) (*rules.House, error) {
	entries := make([]rules.Entry, len(house.Units))
	for i, u := range house.Units {
		entries[i] = rules.Entry{ID: u.Device.ID, Limits: u.Limits, Witness: u.Verify.Witness, SuppliedBy: u.SuppliedBy, MaxAge: u.maxAge()}
		if u.Verify.Weight != nil {
			entries[i].Scale = u.Verify.Weight.Device
		}
	}
	return rules.Compile(entries, house.Budgets, house.Trips)
}

func (u *unit) sameDriver(cfg *Unit) bool {
	a, b := u.Device, cfg.Device
	return u.Wiring == cfg.Wiring && a.Kind == b.Kind && u.described == b.Traits && reflect.DeepEqual(a.Properties, b.Properties)
}

// adopt puts the next house in force. It returns the units that it has dismissed, whose drivers must be closed.
func (t *tx) adopt(next nextHouse) (left []*unit) {
	t.location = next.Location // first, since alerts that move or end are worded in local time
	old, before := t.order, t.entries
	kept, claimed := map[*unit]bool{}, map[string]bool{}
	for id, u := range next.units {
		kept[u], claimed[next.entries[id].Actuator] = true, true
	}
	leaving := slices.DeleteFunc(slices.Clone(old), func(u *unit) bool { return kept[u] })
	for _, u := range leaving {
		t.windUp(u, next, claimed[u.name]) // under the old rules, which say what must stop first
	}
	t.moveAlerts(next.renames())
	for _, u := range old {
		u.units = nil
	}
	next.rules.KeepTimers(t.rules, next.was)
	t.language, t.fahrenheit = next.Language, next.Fahrenheit
	t.rules, t.units, t.order = next.rules, next.units, nil
	for _, cfg := range next.Units {
		t.bind(cfg.Device.ID, next, before)
	}
	for _, u := range leaving {
		if t.retire(u) {
			left = append(left, u)
		}
	}
	for _, u := range t.order {
		t.takeOverGuards(u)
	}
	t.followLatches(next.succession)
	t.setEntries(next.entries)
	t.forgetIdleActuators()
	t.notify(Notice{House: true})
	return left
}

// bind joins an entry of the next house to its actuator.
func (t *tx) bind(id string, next nextHouse, before entries) {
	u, a := next.units[id], t.actuatorFor(next.entries[id].Actuator, id)
	if next.inherits[id] {
		for _, earlier := range t.formerActuators(id, before) {
			a.ledger.Inherit(&earlier.ledger, t.now())
		}
	}
	if was := next.was[id]; was != id && was != "" && next.units[was] == nil {
		t.save(Save{Key: statePrefix + was})
	}
	renamed := u.Device.ID != id
	if u.actuator == nil { // a unit keeps its actuator for life, so it can be read without the lock
		u.actuator = a
	}
	u.configure(next.configs[id])
	u.links = next.rules.Devices[id]
	a.units = append(a.units, u)
	a.ledger.Remember(ledger.Keep{Starts: u.Limits.Rate.Window, Uses: u.links.BudgetWindow()})
	t.order = append(t.order, u)
	if renamed {
		t.saveState(u)
	}
}

// formerActuators are those that an id reached before: in the last config, or else in any earlier one.
func (s *state) formerActuators(id string, before entries) []*actuator {
	if a := s.actuators[before[id].Actuator]; a != nil {
		return []*actuator{a}
	}
	return s.orphans[id]
}

func (t *tx) setEntries(next entries) {
	if !reflect.DeepEqual(next, t.entries) {
		t.save(saveOf(entriesKey, next))
		t.changes.Sync = true
	}
	t.entries, t.currentIDs = next, next.currentIDs()
}

// followLatches keeps each hold and each latched trip on the things that it covers.
func (t *tx) followLatches(next succession) {
	t.holds.follow(next)
	for id, trip := range t.latches.trips {
		trip.reach = next.follow(trip.reach)
		if configured := t.rules.Trip(id); configured != nil {
			for u := range t.each(configured.Stop) {
				trip.reach = trip.with(u)
			}
		}
		t.latches.trips[id] = trip
	}
	t.changes.latches = t.changes.latches || len(t.holds.placed)+len(t.latches.trips) > 0
}

// startDrivers starts those not yet running. A failure is kept as the device's problem and tried again.
// Its caller holds e.configuring, or is Start.
func (e *Engine) startDrivers() {
	var due []*unit
	e.view(func(s *state) {
		for _, u := range s.order {
			if !u.started {
				due = append(due, u)
			}
		}
	})
	for _, u := range due {
		err := errors.Join(e.giveBackState(u), u.driver.Start(func(obs devices.Observation) { e.update(func(t *tx) { t.report(u, obs) }) }))
		e.update(func(t *tx) { t.noteDriverStart(u, err) })
	}
}

// giveBackState hands a kept device what was stored of it, before anything can read it.
func (e *Engine) giveBackState(u *unit) error {
	var stored devices.State
	e.view(func(*state) {
		if u.Volatile && u.Device.Kept {
			stored = u.events.verified
		}
	})
	if len(stored) == 0 {
		return nil
	}
	return u.driver.Write(e.ctx, devices.Command{Set: stored})
}

func (t *tx) noteDriverStart(u *unit, err error) {
	if err == nil {
		u.started = true
		u.outstanding.Reconnected(t.now())
		u.ledger.RetryNow()
		return
	}
	if problem := "the driver cannot start: " + err.Error(); problem != u.readings.Problem() {
		u.readings.SetAvailable(u.readings.Available(), problem)
		t.log.Error("a driver cannot start", "device", u.Device.ID, "error", err)
	}
}

func (e *Engine) closeDriver(u *unit) {
	if err := u.driver.Close(); err != nil {
		e.opts.Log.Warn("a driver did not close cleanly", "error", err)
	}
}
