package reconcile

import (
	"slices"

	"readback/devices"
	"readback/reconcile/internal/rules"
	"readback/safety"
)

const leftTheConfig = "it was removed or rewired in the config while it ran"

// mustBeShut reports whether the run may not outlast its entry, or the gateway.
func (u *unit) mustBeShut() bool {
	return u.ledger.Owed() || ((u.ledger.Timed() || u.Device.Undecided) && u.hasRun() && !u.leftAlone())
}

// windUp ends what goes on through an entry that is about to leave, and stops what depends on its run.
func (t *tx) windUp(u *unit, next nextHouse, claimed bool) {
	const changed = "the device's config changed"
	for _, w := range t.endWaits(func(w *write) bool { return w.unit == u }) {
		w.Receipt.Facts = &devices.Facts{Case: devices.CaseRewired}
		t.conclude(w, devices.Superseded, changed)
	}
	switch w := u.active; {
	case w == nil || w.unit != u:
	case claimed:
		u.abandonWrite(changed + " during this write") // the next entry takes over what is owed
	case w.Move != safety.Stop:
		w.interrupt(devices.Unknown, changed+" during this write")
	}
	staysOn := slices.ContainsFunc(u.units, func(twin *unit) bool { return next.units[twin.Device.ID] == twin })
	if u.membership != configured || !u.mustBeShut() || staysOn || next.makesEssential(u.actuator) {
		return
	}
	t.interruptTasks(u)
	u.ledger.RequireShutoff(leftTheConfig)
	for dependant := range t.each(u.dependants()) {
		t.superviseRun(dependant)
		if dependant.ledger.Owed() && !t.mayRun(dependant) {
			u.stopsAfter = append(u.stopsAfter, dependant.actuator)
		}
	}
}

func (next nextHouse) makesEssential(a *actuator) bool {
	return slices.ContainsFunc(next.Units, func(u Unit) bool { return u.Device.Essential && next.entries[u.Device.ID].Actuator == a.name })
}

// retire takes an entry out of the house, and reports whether it is dismissed.
// If no other entry can shut what it must, it drains first.
func (t *tx) retire(u *unit) (isDismissed bool) {
	u.links = &rules.Device{}
	if len(u.units) == 0 && u.mustBeShut() {
		t.startDrain(u)
		return false
	}
	if len(u.units) == 0 && u.hasRun() {
		u.ledger.End(t.now()) // it runs on without a limit, and nothing will watch it
	}
	t.dismiss(u)
	return true
}

// startDrain keeps a unit that has left the config until it is shut.
func (t *tx) startDrain(u *unit) {
	u.membership = draining
	u.Unit = &Unit{
		Device: u.Device, Wiring: u.Wiring, Volatile: u.Volatile,
		Limits: safety.Limits{StopGrace: u.Limits.StopGrace}, Verify: Verify{Timeout: u.Verify.Timeout},
	}
	u.units, t.order = []*unit{u}, append(t.order, u)
	u.ledger.RequireShutoff(leftTheConfig)
	t.saveLedger(u.actuator)
}

func (t *tx) endDrain(u *unit) {
	t.order = slices.DeleteFunc(slices.Clone(t.order), func(other *unit) bool { return other == u })
	u.units = nil
	t.dismiss(u)
	t.spawn(func(e *Engine) { e.closeDriver(u) })
}

func (t *tx) dismiss(u *unit) {
	u.membership = dismissed
	t.clearWatchAlerts(u.Device.ID)
	if len(u.units) == 0 {
		t.noteOrphan(u.actuator)
	}
}

// clearWatchAlerts ends the alerts that only news of the device could, once nothing listens to it.
func (t *tx) clearWatchAlerts(id string) {
	t.clearAlert(devices.AlertSilent, id)
	t.clearAlert(devices.AlertBattery, id)
}

// noteOrphan lists an actuator that no entry reaches under its last id, by which a person knows it.
func (t *tx) noteOrphan(a *actuator) {
	if !slices.Contains(t.orphans[a.lastID], a) {
		t.orphans[a.lastID] = append(t.orphans[a.lastID], a)
	}
}

func (t *tx) unlistOrphan(a *actuator) {
	if rest := slices.DeleteFunc(t.orphans[a.lastID], func(other *actuator) bool { return other == a }); len(rest) > 0 {
		t.orphans[a.lastID] = rest
	} else {
		delete(t.orphans, a.lastID)
	}
}

// takeOverGuards applies the entry's limits to what its actuator was doing. No leftover of an
// old entry may move what is essential now, or go out through an entry that has no off.
func (t *tx) takeOverGuards(u *unit) {
	a := u.actuator
	if u.membership != configured || u != a.units[0] {
		return
	}
	t.unlistOrphan(a)
	if a.lastID != u.Device.ID && t.units[a.lastID] == nil {
		t.moveAlerts(map[string]string{a.lastID: u.Device.ID})
	}
	becameEssential := u.Device.Essential && !a.essential
	a.lastID, a.essential = u.Device.ID, u.Device.Essential
	hadEnd := a.ledger.Owed() || a.ledger.Timed()
	switch {
	case a.hasRun() && a.switcher() == nil:
		t.dropRun(u, hadEnd, "{1} can no longer be switched off through its entry, so the shut-off that was due is dropped.",
			"{1}改了设置后无法再关闭，原定的关闭已取消。")
	case a.hasRun() && becameEssential:
		t.dropRun(u, hadEnd, "{1} is essential now, so the shut-off that was due is dropped. It stays as it is.",
			"{1}现在是必须常开的设备，原定的关闭已取消，它会保持现状。")
	}
	if becameEssential && a.ledger.HoldsTimer() {
		t.tellOf(u, "{1} may still hold its own timer from before, which would switch it off. "+
			"The gateway clears that where it can. It cannot on Zigbee, or with timer: false; restart such a device, and check it.",
			"{1}可能还留着之前的定时，到时会自己关闭。有些设备的定时网关清除不了，请重启它并检查。")
	}
	a.limitRun()
	if a.hasRun() {
		t.saveLedger(a) // with the entry that would now shut it
	}
}

func (t *tx) dropRun(u *unit, hadEnd bool, english, chinese string) {
	u.abandonWrite("the device's config changed during this write")
	u.ledger.End(t.now())
	u.stopsAfter = nil
	t.clearAlerts(u.actuator, runAlerts...)
	t.poll(u) // it may be on, under its new limits
	if hadEnd {
		t.tellOf(u, english, chinese)
	}
}

// Owed lists the devices whose shut-off is owed, also those that have left the config, and the undecided
// ones that run on the gateway's start. It answers after Shutdown too.
func (e *Engine) Owed() (units []Unit) {
	e.view(func(s *state) {
		for _, u := range s.order {
			owed := u.ledger.Owed() || (u.Device.Undecided && u.mustBeShut())
			if owed && u == u.switcher() {
				units = append(units, *u.Unit)
			}
		}
	})
	return units
}
