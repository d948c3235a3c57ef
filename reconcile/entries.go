package reconcile

import (
	"maps"
	"slices"
)

// maxFormerIDs bounds the renames of one entry that its history follows.
const maxFormerIDs = 16

// entry is what is remembered of one id in the config, so that the next config can be compared with it.
// It is stored as it is.
type entry struct {
	Actuator string `json:"actuator"`
	// Wiring is kept only where Options.Identify gives no name. A rename is then told by it.
	Wiring    string `json:"wiring,omitempty"`
	Anonymous bool   `json:"anonymous,omitempty"`
	// Former are its earlier ids, oldest first.
	Former []string `json:"former,omitempty"`
}

// entries are one config's, by id.
type entries map[string]entry

// succession is how a new config follows from the one before.
type succession struct {
	entries entries
	// was has the earlier id of each entry that reaches what it reached before.
	was map[string]string
	// inherits has the entries that reach something which was not in the config. Such an entry may be a
	// replacement or a new address, so it also takes on the guards that its id had.
	inherits map[string]bool
}

// follow matches a config's units with the entries before. Names has what Options.Identify says of each unit.
func (before entries) follow(units []Unit, names []string) succession {
	next := succession{entries{}, map[string]string{}, map[string]bool{}}
	// Those that keep their id come first, so that none is taken for another's rename.
	vacant := maps.Clone(before)
	for i, u := range units {
		id := u.Device.ID
		next.entries[id] = entryOf(u, names[i])
		if old, known := before[id]; known && old.mark() == next.entries[id].mark() {
			next.entries[id], next.was[id] = old, id
			delete(vacant, id)
		}
	}
	renamable, configured := map[entryMark][]string{}, map[string]bool{}
	for _, id := range slices.Sorted(maps.Keys(vacant)) {
		renamable[vacant[id].mark()] = append(renamable[vacant[id].mark()], id)
	}
	for _, old := range before {
		configured[old.Actuator] = true
	}
	for _, u := range units {
		id, e := u.Device.ID, next.entries[u.Device.ID]
		if next.was[id] != "" {
			continue
		}
		if ids := renamable[e.mark()]; len(ids) > 0 {
			renamable[e.mark()] = ids[1:]
			next.entries[id], next.was[id] = before[ids[0]].renamedFrom(ids[0]), ids[0]
			continue
		}
		for e.Anonymous && configured[e.Actuator] { // a renamed entry has taken this name along
			e.Actuator += "+"
		}
		e.Former = before[id].Former
		next.entries[id], next.inherits[id] = e, !configured[e.Actuator]
	}
	next.entries.dropReusedIDs()
	return next
}

func entryOf(u Unit, name string) entry {
	if name == "" {
		return entry{Actuator: "entry " + u.Device.ID + " " + u.Wiring, Wiring: string(u.Device.Kind) + " " + u.Wiring, Anonymous: true}
	}
	return entry{Actuator: name}
}

// entryMark is equal for two entries that reach the same thing, as far as that can be told.
type entryMark struct{ actuator, wiring string }

func (e entry) mark() entryMark {
	if e.Anonymous {
		return entryMark{wiring: e.Wiring}
	}
	return entryMark{actuator: e.Actuator}
}

func (e entry) renamedFrom(id string) entry {
	e.Former = append(slices.Clone(e.Former[max(len(e.Former)+1-maxFormerIDs, 0):]), id)
	return e
}

// dropReusedIDs leaves an id to whoever has it now.
func (all entries) dropReusedIDs() {
	inUse := func(id string) bool { return all[id].Actuator != "" }
	for id, e := range all {
		if slices.ContainsFunc(e.Former, inUse) {
			e.Former = slices.DeleteFunc(slices.Clone(e.Former), inUse)
			all[id] = e
		}
	}
}

// currentIDs maps each former id to the present one.
func (all entries) currentIDs() map[string]string {
	current := map[string]string{}
	for id, e := range all {
		for _, former := range e.Former {
			current[former] = id
		}
	}
	return current
}

// renames maps each id that has changed to the new one.
func (next succession) renames() map[string]string {
	renames := map[string]string{}
	for id, was := range next.was {
		if was != id {
			renames[was] = id
		}
	}
	return renames
}

// follow brings a hold's or a trip's reach up to date with a new config. It only ever grows.
func (next succession) follow(r reach) reach {
	actuators := slices.Clone(r.Actuators)
	for _, id := range r.Devices {
		if e, known := next.entries[id]; known && (next.inherits[id] || len(r.Actuators) == 0) && !slices.Contains(actuators, e.Actuator) {
			actuators = append(actuators, e.Actuator)
		}
	}
	var ids []string
	current := next.entries.currentIDs()
	for _, id := range r.Devices {
		if renamed := current[id]; renamed != "" {
			id = renamed
		}
		// An id that has left the config stays listed, since the latch still waits for its device.
		if e, known := next.entries[id]; !known || slices.Contains(actuators, e.Actuator) {
			ids = append(ids, id)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(next.entries)) {
		if slices.Contains(actuators, next.entries[id].Actuator) && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	if len(ids) == 0 {
		ids = r.Devices
	}
	return reach{ids, actuators}
}

// reach is what a hold or a latched trip covers. It is stored as it is.
type reach struct {
	// Devices are for people to read, and Actuators are what counts.
	Devices   []string `json:"devices"`
	Actuators []string `json:"actuators"`
}

func (r reach) covers(a *actuator) bool { return slices.Contains(r.Actuators, a.name) }

func (r reach) with(u *unit) reach {
	if !r.covers(u.actuator) {
		r.Actuators = append(slices.Clip(r.Actuators), u.name)
	}
	if !slices.Contains(r.Devices, u.Device.ID) {
		r.Devices = append(slices.Clip(r.Devices), u.Device.ID)
	}
	return r
}

// FormerIDs lists the ids that a device had before it was renamed. Its earlier history is under those.
func (e *Engine) FormerIDs(id string) (ids []string) {
	e.view(func(s *state) { ids = slices.Clone(s.entries[id].Former) })
	return ids
}
