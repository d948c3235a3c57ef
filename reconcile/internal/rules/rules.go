// Package rules compiles a house's limits into what the engine needs at run time: who depends on
// whom, and so who stops first, and a timer for each rule that has a "for".
//
// A compiled House does not change, apart from its timers. Each timer belongs to one rule, and goes with it.
package rules

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"readback/devices"
	"readback/safety"
)

// Entry is one device's part of the config.
type Entry struct {
	ID      string
	Limits  safety.Limits
	Witness *devices.Condition
	// Scale is the sensor that weighs its doses, and SuppliedBy its pump.
	Scale, SuppliedBy string
	// MaxAge is the oldest evidence of it that counts for a condition which states no max_age.
	MaxAge time.Duration
}

// Device is one device's relations to the rest of the house, by id. The zero Device has none.
type Device struct {
	// Needs are read before a start, and kept fresh during a run.
	Needs []string
	// Dependants have interlocks that mention this device, or supply it. They stop before it does.
	Dependants []string
	// Excluders may not run while this device is in some state.
	Excluders []string
	// Witness proves this device, and Witnessed are those that this one proves.
	Witness   string
	Witnessed []string
	// Supply is this zone's pump, and Zones are this pump's zones.
	Supply string
	Zones  []string
	// Meter measures this device's litres, and Metered are those that this one measures.
	Meter   string
	Metered []string
	Budgets []safety.SharedBudget
	// StoppedBy are the trips that stop this device, and FeedsTrip is true if a trip reads it.
	StoppedBy []string
	FeedsTrip bool
	// Freshness is the shortest max_age that any condition asks of this device.
	Freshness time.Duration
	// Interlocks times this device's requires and excludes.
	Interlocks Timer
}

// Trip is a trip with its timer.
type Trip struct {
	safety.Trip
	Timer Timer
}

// House is a compiled config.
type House struct {
	Devices map[string]*Device
	Trips   []*Trip
}

type compiler struct {
	House
	maxAge map[string]time.Duration
	err    error
}

// Compile links the entries. It fails if a rule names a device that is not among them.
func Compile(entries []Entry, budgets []safety.SharedBudget, trips []safety.Trip) (*House, error) {
	c := &compiler{House: House{Devices: make(map[string]*Device, len(entries))}, maxAge: map[string]time.Duration{}}
	for _, entry := range entries {
		if c.Devices[entry.ID] != nil {
			return nil, fmt.Errorf("two devices have the id %q", entry.ID)
		}
		c.Devices[entry.ID], c.maxAge[entry.ID] = &Device{}, entry.MaxAge
	}
	for _, entry := range entries {
		c.linkEntry(entry)
	}
	for _, budget := range budgets {
		c.linkBudget(budget)
	}
	for _, trip := range trips {
		c.linkTrip(trip)
	}
	return &c.House, c.err
}

func (c *compiler) device(id string) *Device {
	if d := c.Devices[id]; d != nil {
		return d
	}
	c.err = cmp.Or(c.err, fmt.Errorf("a rule names the device %q, which is not in the house", id))
	return &Device{}
}

func (c *compiler) linkEntry(entry Entry) {
	id, d, limits := entry.ID, c.Devices[entry.ID], entry.Limits
	interlocks := devices.Condition{All: limits.Requires, Any: limits.Excludes}
	d.Interlocks = newTimer(interlocks)
	for _, other := range c.watch(interlocks) {
		add(&d.Needs, other)
		add(&c.device(other).Dependants, id)
	}
	for _, other := range (devices.Condition{All: limits.Excludes}).Devices() {
		add(&c.device(other).Excluders, id)
	}
	if entry.Witness != nil {
		d.Witness = entry.Witness.Device
		add(&c.device(d.Witness).Witnessed, id)
	}
	if entry.Scale != "" {
		c.device(entry.Scale)
	}
	if entry.SuppliedBy != "" {
		d.Supply = entry.SuppliedBy
		add(&c.device(d.Supply).Zones, id)
		add(&d.Dependants, d.Supply)
	}
	if limits.Budget != (safety.Budget{}) {
		c.linkBudget(safety.SharedBudget{Devices: []string{id}, Limit: limits.Budget, Meter: limits.Meter})
	}
}

func (c *compiler) linkBudget(budget safety.SharedBudget) {
	if budget.Limit.Unit == safety.UnitLitres && budget.Meter == "" {
		c.err = cmp.Or(c.err, fmt.Errorf("the budget of %s has no meter", budget.Limit))
	}
	for _, id := range budget.Devices {
		d := c.device(id)
		d.Budgets = append(d.Budgets, budget)
		if budget.Meter != "" {
			d.Meter = budget.Meter
			add(&d.Needs, d.Meter)
			add(&c.device(d.Meter).Metered, id)
		}
	}
}

func (c *compiler) linkTrip(trip safety.Trip) {
	c.Trips = append(c.Trips, &Trip{trip, newTimer(trip.When)})
	for _, id := range c.watch(trip.When) {
		c.device(id).FeedsTrip = true
	}
	for _, id := range trip.Stop {
		add(&c.device(id).StoppedBy, trip.ID)
	}
}

// watch returns a condition's devices, and notes how fresh each must be kept.
func (c *compiler) watch(condition devices.Condition) (ids []string) {
	for _, part := range slices.Concat(condition.Any, condition.All) {
		ids = append(ids, c.watch(part)...)
	}
	if id := condition.Device; id != "" {
		d, age := c.device(id), cmp.Or(condition.MaxAge.Std(), c.maxAge[id])
		d.Freshness = min(cmp.Or(d.Freshness, age), age)
		ids = append(ids, id)
	}
	return ids
}

func add(ids *[]string, id string) {
	if !slices.Contains(*ids, id) {
		*ids = append(*ids, id)
	}
}

// Trip returns the trip with this id, or nil.
func (h *House) Trip(id string) *Trip {
	if i := slices.IndexFunc(h.Trips, func(t *Trip) bool { return t.ID == id }); i >= 0 {
		return h.Trips[i]
	}
	return nil
}

// KeepTimers lets the rules that were in the old house too go on counting.
// Was has each device's id in the old house, unless it is new or reaches something else now.
func (h *House) KeepTimers(old *House, was map[string]string) {
	for id, d := range h.Devices {
		if before := old.Devices[was[id]]; before != nil {
			d.Interlocks.continueFrom(before.Interlocks, was)
		}
	}
	for _, trip := range h.Trips {
		if before := old.Trip(trip.ID); before != nil {
			trip.Timer.continueFrom(before.Timer, was)
		}
	}
}

// BudgetWindow is the longest window of the device's budgets.
func (d *Device) BudgetWindow() (window time.Duration) {
	for _, budget := range d.Budgets {
		window = max(window, budget.Limit.Window)
	}
	return window
}
