package reconcile

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/oklog/ulid/v2"

	"readback/devices"
	"readback/reconcile/internal/ledger"
	"readback/reconcile/internal/rules"
	"readback/safety"
)

// Reconfigure takes on a new house. Unchanged devices keep their drivers, state and runs.
// A device that is gone or rewired is shut first if it runs under a time limit.
func (e *Engine) Reconfigure(house House) error {
	e.configuring.Lock()
	defer e.configuring.Unlock()
	next, err := e.prepareHouse(house)
	if err != nil {
		return err
	}
	e.configs.Store(&next.configs)
	e.update(func(t *tx) { t.adopt(next) })
	e.startDrivers()
	e.update((*tx).supervise)
	return nil
}

// nextHouse is a house that is ready to be adopted: nothing can go wrong from here on.
type nextHouse struct {
	House
	rules   *rules.House
	configs map[string]*Unit
	units   map[string]*unit
}

func (e *Engine) prepareHouse(house House) (next nextHouse, err error) {
	house.Location, house.Units = cmp.Or(house.Location, time.Local), slices.Clone(house.Units)
	next = nextHouse{House: house, configs: map[string]*Unit{}, units: map[string]*unit{}}
	if next.rules, err = compile(house); err != nil {
		return next, err
	}
	var present map[string]*unit
	e.view(func(s *state) { present = maps.Clone(s.units) })
	for i := range house.Units {
		cfg := &house.Units[i]
		u := present[cfg.Device.ID]
		if u == nil || !u.sameHardware(cfg) {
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

func (u *Unit) sameHardware(cfg *Unit) bool {
	a, b := u.Device, cfg.Device
	return u.Wiring == cfg.Wiring && a.Kind == b.Kind && a.Traits == b.Traits && reflect.DeepEqual(a.Properties, b.Properties)
}

func (t *tx) adopt(next nextHouse) {
	old := t.order
	next.rules.KeepTimers(t.rules)
	t.location, t.rules, t.units, t.order = next.Location, next.rules, next.units, nil
	for _, cfg := range next.Units {
		id := cfg.Device.ID
		u := next.units[id]
		u.Unit, u.links = next.configs[id], next.rules.Devices[id]
		u.ledger.SetKeep(ledger.Keep{Starts: u.Limits.Rate.Window, Uses: u.links.BudgetWindow()})
		t.enlist(u)
		u.ledger.Limit(u.Limits.MaxOn.Limit())
	}
	for _, u := range old {
		switch successor := t.units[u.Device.ID]; {
		case u.membership == draining:
			t.order = append(t.order, u)
		case successor == nil:
			t.retire(u)
		case successor != u:
			successor.ledger.Inherit(u.ledger.Store(t.now()), t.now())
			t.retire(u)
		}
	}
	t.notify(Notice{House: true})
}

func (t *tx) enlist(u *unit) {
	u.ledger.OnChange = func() { t.saveLedger(u) }
	t.order = append(t.order, u)
}

// retire takes a unit out of the house. One that runs under a time limit is drained first.
func (t *tx) retire(u *unit) {
	u.links = &rules.Device{}
	if u.active != nil && u.active.Move != safety.Stop {
		u.active.interrupt(devices.Unknown, "the device's config changed during this write")
	}
	t.cancelApprovals(u, "the device's config changed")
	if !u.ledger.Owed() && (!u.ledger.Timed() || u.Device.Essential) {
		t.dismiss(u)
		return
	}
	t.save(Save{Key: u.key})
	t.startDrain(u)
}

// startDrain keeps a unit that has left the config until it is shut.
func (t *tx) startDrain(u *unit) {
	u.membership = draining
	u.Unit = &Unit{Device: u.Device, Wiring: u.Wiring, Volatile: true}
	u.key = guardPrefix + u.Device.ID + "/" + ulid.Make().String()
	t.enlist(u)
	t.saveLedger(u)
	t.requireShutoff(u, "it was removed or rewired in the config while it ran")
}

func (t *tx) endDrain(u *unit) {
	t.order = slices.DeleteFunc(slices.Clone(t.order), func(other *unit) bool { return other == u })
	t.dismiss(u)
}

// dismiss releases a unit that is no longer in the house.
func (t *tx) dismiss(u *unit) {
	u.membership = dismissed
	u.deadline.stop()
	t.clearAlert(devices.AlertSilent, u.Device.ID)
	t.clearAlert(devices.AlertBattery, u.Device.ID)
	t.spawn(func(e *Engine) { e.closeDriver(u) })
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
		err := u.driver.Start(func(obs devices.Observation) { e.update(func(t *tx) { t.report(u, obs) }) })
		e.update(func(t *tx) { t.noteDriverStart(u, err) })
	}
}

func (t *tx) noteDriverStart(u *unit, err error) {
	if err == nil {
		u.started = true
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
