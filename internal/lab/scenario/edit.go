package scenario

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"readback/devices"
	"readback/internal/lab/scenario/oracle"
	"readback/reconcile"
	"readback/safety"
)

// edit is how one entry differs from the scenario's config. Steps go on calling the device by its first id.
type edit struct {
	id string
	// change is empty, or one of the oracle's circumstances of an edited config.
	change oracle.Circumstance
}

var entryChanges = map[Word]oracle.Circumstance{
	"rename": "", "restore": "", "remove": oracle.Removed, "rewire": oracle.Rewired, "tighten": oracle.Tightened, "loosen": oracle.Loosened,
}

// edit reads "lawn rename". The edit takes effect at the next reload or start.
func (n names) edit(text string) (upset, error) {
	id, words := split(text)
	if _, err := n.simulated(id); err != nil {
		return nil, err
	}
	if len(words) != 1 {
		return nil, fmt.Errorf("edit needs a device and one of %v", slices.Sorted(maps.Keys(entryChanges)))
	}
	change, err := choose("edit", Word(words[0]), entryChanges)
	if change == oracle.Removed && !Removable(n.house, id) {
		err = fmt.Errorf("other devices' rules name %s, so it cannot be removed; rewire it instead", id)
	}
	return func(r *run) error {
		entry := r.edits[id]
		if words[0] == "rename" {
			r.renames++
			entry.id = fmt.Sprint(id, "_", r.renames)
			r.record.Renamed(id, entry.id)
		} else {
			entry.change = change
		}
		r.edits[id] = entry
		return nil
	}, err
}

// Removable reports whether the config stays sound without a device, if only the trips' lists let go of it.
func Removable(house reconcile.House, id string) bool {
	named := false
	note := func(other string) string {
		named = named || other == id
		return other
	}
	for _, u := range house.Units {
		renameRules(u, note)
	}
	for _, budget := range house.Budgets {
		renameBudget(budget, note)
	}
	for _, trip := range house.Trips {
		renameCondition(trip.When, note)
	}
	return !named
}

// applyEdits puts the edits so far into the config of the next reload or start.
func (r *run) applyEdits() {
	if len(r.edits) == 0 {
		return
	}
	inForce := maps.Clone(r.edits)
	r.inForce.Store(&inForce)
	cfg := *r.unedited
	house := reconcile.House{Location: cfg.House.Location, Language: cfg.House.Language, Fahrenheit: cfg.House.Fahrenheit}
	for _, u := range cfg.House.Units {
		first := u.Device.ID
		change := inForce[first].change
		r.record.Edited(first, change)
		u = changeEntry(renameRules(u, r.id), change)
		u.Device.ID = r.id(first)
		if change != oracle.Removed {
			house.Units = append(house.Units, u)
		}
	}
	for _, budget := range cfg.House.Budgets {
		house.Budgets = append(house.Budgets, renameBudget(budget, r.id))
	}
	for _, trip := range cfg.House.Trips {
		stop := slices.DeleteFunc(slices.Clone(trip.Stop), func(id string) bool { return inForce[id].change == oracle.Removed })
		house.Trips = append(house.Trips, safety.Trip{ID: trip.ID, When: renameCondition(trip.When, r.id), Stop: each(stop, r.id)})
	}
	cfg.House = house
	r.rig.Options.Config = &cfg
}

func changeEntry(u reconcile.Unit, change oracle.Circumstance) reconcile.Unit {
	switch change {
	case oracle.Rewired:
		u.Wiring, u.Volatile, u.Device.Traits = "virtual {}", true, devices.Traits{}
		u.Verify = reconcile.Verify{Timeout: devices.Duration(time.Second)}
	case oracle.Tightened:
		u.Limits = oracle.Tighten(u.Limits)
	case oracle.Loosened:
		u.Limits.Rate, u.Limits.Budget, u.Limits.Meter, u.Limits.MinOff = safety.Rate{}, safety.Budget{}, "", 0
	}
	return u
}

func (r *run) entry(first string) edit {
	if inForce := r.inForce.Load(); inForce != nil {
		return (*inForce)[first]
	}
	return edit{}
}

// id is what the gateway now calls a device.
func (r *run) id(first string) string { return cmp.Or(r.entry(first).id, first) }

func each[T any](items []T, change func(T) T) (changed []T) {
	for _, item := range items {
		changed = append(changed, change(item))
	}
	return changed
}

func renameRules(u reconcile.Unit, rename func(string) string) reconcile.Unit {
	renameOne := func(c devices.Condition) devices.Condition { return renameCondition(c, rename) }
	u.Limits.Requires, u.Limits.Excludes = each(u.Limits.Requires, renameOne), each(u.Limits.Excludes, renameOne)
	u.Limits.Meter, u.SuppliedBy = rename(u.Limits.Meter), rename(u.SuppliedBy)
	if witness := u.Verify.Witness; witness != nil {
		u.Verify.Witness = new(renameOne(*witness))
	}
	if weight := u.Verify.Weight; weight != nil {
		u.Verify.Weight = &reconcile.Weight{Device: rename(weight.Device), PerPortion: weight.PerPortion}
	}
	return u
}

func renameBudget(b safety.SharedBudget, rename func(string) string) safety.SharedBudget {
	return safety.SharedBudget{Devices: each(b.Devices, rename), Limit: b.Limit, Meter: rename(b.Meter)}
}

func renameCondition(c devices.Condition, rename func(string) string) devices.Condition {
	renameOne := func(part devices.Condition) devices.Condition { return renameCondition(part, rename) }
	c.Device, c.Any, c.All = rename(c.Device), each(c.Any, renameOne), each(c.All, renameOne)
	return c
}
