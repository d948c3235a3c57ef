package reconcile

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"readback/devices"
	"readback/internal/clock"
	"readback/reconcile/internal/ledger"
	"readback/reconcile/internal/observed"
	"readback/reconcile/internal/steady"
	"readback/safety"
)

// openLeftovers returns a unit for each stored run whose actuator is no longer in the config, by its name.
func (e *Engine) openLeftovers(s stored, next nextHouse) map[string]*unit {
	leftovers, claimed := map[string]*unit{}, map[string]bool{}
	for _, entry := range next.entries {
		claimed[entry.Actuator] = true
	}
	for _, saved := range s.guards {
		if saved.Run == nil || saved.Device == nil || claimed[saved.Actuator] {
			continue
		}
		driver, err := e.opts.Open(*saved.Device, saved.Wiring)
		if err != nil {
			driver = unopenedDriver{err}
		}
		leftovers[saved.Actuator] = newUnit(&Unit{Device: *saved.Device, Wiring: saved.Wiring}, driver)
	}
	return leftovers
}

// unopenedDriver keeps the debt of a stored wiring that no driver takes, with the reason in its alert.
type unopenedDriver struct{ err error }

func (d unopenedDriver) Start(func(devices.Observation)) error        { return d.err }
func (d unopenedDriver) Write(context.Context, devices.Command) error { return d.err }
func (d unopenedDriver) Close() error                                 { return nil }
func (d unopenedDriver) Read(context.Context) (devices.Observation, error) {
	return devices.Observation{}, d.err
}

// restore takes on the stored state, adopts the house as a reload would, and owes the shut-offs that the last life left.
func (t *tx) restore(s stored, next nextHouse, leftovers map[string]*unit, journalLost string) {
	t.latches = latches{s.latches.EmergencyStop, s.latches.JournalLost, map[string]latchedTrip{}, s.latches.Halts}
	for id, latch := range s.latches.Trips {
		t.latches.trips[id] = latchedTrip{latch, s.latches.TripReach[id], s.latches.TripHalts[id]}
	}
	t.holds, t.alerts, t.entries = holds{s.latches.Holds}, alerts{standing: s.latches.Alerts}, s.entries
	for _, key := range slices.Sorted(maps.Keys(s.guards)) {
		t.restoreGuard(key, s.guards[key], leftovers)
	}
	for id, u := range next.units {
		if state, known := s.states[next.was[id]]; known && !u.forgets() {
			u.recall(state, t.time)
		}
	}
	if s.entriesUnsaved {
		t.latchUnmatched(s, next)
	}
	t.adopt(next)
	if s.entriesUnsaved {
		t.save(saveOf(entriesKey, t.entries))
	}
	for id, u := range t.units {
		if was := next.was[id]; was != id && was != "" {
			t.saveState(u)
		}
	}
	for _, alert := range t.alerts.list() {
		if alert.Device != "" && t.units[alert.Device] == nil {
			t.clearWatchAlerts(alert.Device)
		}
	}
	t.resumeRuns(s.guards)
	if journalLost != "" {
		t.latchLostJournal(journalLost)
	}
	// A new boot must be on record even if nothing happens in it.
	t.changes.clock = s.anchor.Boot != t.time.Boot()
	t.creditDowntime()
	t.cutBoostsShort()
}

func (t *tx) restoreGuard(key string, saved savedGuard, leftovers map[string]*unit) {
	a := t.actuators[saved.Actuator]
	if a == nil {
		a = t.addActuator(saved.Actuator, key, saved.ID)
		t.noteOrphan(a) // until an entry claims it
	} else {
		t.save(Save{Key: key}) // the first release kept one for each entry
	}
	a.boost = cmp.Or(a.boost, saved.Boost)
	// Of two guards of one actuator, the one with a run takes in the other.
	var other ledger.Ledger
	if a.hasRun() {
		other.Load(saved.Stored)
	} else {
		other = a.ledger
		a.ledger.Load(saved.Stored)
		a.essential = saved.Device != nil && saved.Device.Essential
	}
	if !t.time.Trusted() {
		a.ledger.ChargeMore(keepTimeEvery)
	}
	if a.key != key {
		a.ledger.Inherit(&other, t.now())
	}
	if u := leftovers[a.name]; u != nil && u.actuator == nil {
		u.actuator, u.membership = a, draining
		a.units, t.order = []*unit{u}, append(t.order, u)
		t.unlistOrphan(a)
	}
}

func (u *unit) recall(saved savedState, timeline *steady.Timeline) {
	u.events.verified, u.events.enforcer.wanted = observed.Usable(u.Device, saved.Verified), saved.Wanted
	word := saved.Word
	if word == nil {
		word = saved.Verified
	}
	u.readings.Recall(u.Device, word, timeline.FromWall(saved.Time))
}

func (t *tx) resumeRuns(guards map[string]savedGuard) {
	for _, u := range t.order {
		if !u.hasRun() || u != u.switcher() {
			continue
		}
		u.ledger.ExcuseAbsence(t.time.Anchored(), t.now())
		t.estimateLitres(u)
		if u.mustBeShut() {
			t.requireShutoff(u, "it ran under a time limit when the gateway stopped")
		}
	}
	// The rules that said what stops before a leftover have left the config with it.
	for _, saved := range guards {
		a := t.actuators[saved.Actuator]
		if a == nil || a.switcher() == nil || a.switcher().membership != draining {
			continue
		}
		for _, name := range saved.After {
			if first := t.actuators[name]; first != nil && first.hasRun() && !first.essential {
				t.requireShutoff(first.switcher(), "what it depends on has left the config")
				a.stopsAfter = append(a.stopsAfter, first)
			}
		}
	}
}

func (t *tx) latchLostJournal(why string) {
	t.latches.journalLost = why
	t.saveLatches()
	for _, u := range t.order {
		if u.Limits.MaxOn.Limit() > 0 && !u.leftAlone() {
			t.requireShutoff(u, "the journal was lost, so it may have been left running")
		}
	}
}

// recoverWrites settles what a crash left open by reading the device. Nothing is sent again.
// The units are by the ids that they had then. One that reaches something else now is not among them.
func (t *tx) recoverWrites(records []Record, units map[string]*unit) {
	for _, record := range records {
		u := units[record.Receipt.Device]
		if u != nil && record.Actuator != "" && record.Actuator != u.name {
			u = nil
		}
		w := t.track(record, u)
		if u != nil {
			w.cfg = u.Unit
		}
		close(w.decided)
		switch {
		case record.Receipt.Outcome == devices.AwaitingApproval:
			t.recoverApproval(w)
		case u == nil:
			w.Receipt.Sent = true
			t.conclude(w, devices.Unknown, "the gateway stopped during this write, and the device has left the config")
		default:
			w.Receipt.Sent, w.Receipt.Attempts = true, max(w.Receipt.Attempts, 1)
			t.expect(w)
			if w.Move != safety.Stop && u.Device.Traits.Sleepy {
				u.outstanding.SentBeforeRestart(w.Target, t.now())
			}
			if w.Move == safety.Start {
				u.ledger.WatchForLateStart(t.now().Add(u.lateWindow()))
			}
			t.spawn(func(e *Engine) {
				found := e.rereadAfterCrash(w)
				e.update(func(t *tx) { t.finishAfterCrash(w, found) })
			})
		}
	}
}

func (t *tx) recoverApproval(w *write) {
	switch {
	case t.latches.journalLost != "":
		// Its approval may be among what was lost, and a second one would repeat a dose.
		t.clearAlert(devices.AlertApproval, w.Receipt.ID)
		w.Receipt.Sent, w.Receipt.Facts = true, &devices.Facts{Case: devices.CaseLost}
		if u := w.unit; u != nil && u.Device.OneShot() {
			u.ledger.Reserve(t.now(), ledger.Claim{Counts: true, OneShot: true, Portions: w.Receipt.Portions})
			t.doubtOneShot(w)
		}
		t.conclude(w, devices.Unknown, "part of the journal was lost, so it may have been approved and carried out")
	case w.unit == nil || w.Boot != t.time.Boot():
		t.clearAlert(devices.AlertApproval, w.Receipt.ID)
		t.refuse(w, safety.Deny(safety.RuleApproval, "a reboot or a config change ended the wait; ask again"))
	default:
		t.approvals.keep(w)
	}
}

// rereadAfterCrash waits a while, since what was sent just before the crash may still be on its way.
// An answer to the last life may be on its way too, so the device must show the target twice.
func (e *Engine) rereadAfterCrash(w *write) (found finding) {
	ctx, cancel := context.WithTimeout(e.ctx, w.cfg.timeout())
	defer cancel()
	for !w.cfg.givesNoEvidence() {
		next := e.examine(ctx, w)
		var overtaken bool
		e.view(func(*state) { overtaken = w.Move != safety.Stop && w.unit.written })
		switch {
		case overtaken:
			return finding{} // what a newer write did proves nothing
		case found.holds && next.holds:
			return next
		case next.err == nil:
			found = next
		}
		if clock.Sleep(ctx, longestPause) != nil {
			break
		}
	}
	found.holds = false
	return found
}

func (t *tx) finishAfterCrash(w *write, found finding) {
	const crashed = "the gateway stopped during this write and did not send it again"
	u := w.unit
	w.Receipt.Facts = &devices.Facts{Case: devices.CaseInterrupted}
	untouched := !u.written && u.active == nil
	switch {
	case found.holds:
		if u.active != nil {
			u.active.reservation.ForgetDoubt() // the doubt is now that of the dose which is about to be sent
		} else if untouched {
			u.ledger.SetDoubt(false)
		}
		t.conclude(w, devices.Verified, crashed+"; the device shows that it took effect")
	case found.contradicts && w.Move == safety.Ordinary:
		t.conclude(w, devices.Failed, crashed+"; "+found.why)
	default:
		t.doubtOneShot(w)
		mayRun := w.Move == safety.Start && w.activates() && u.hasRun() && !u.Device.Essential
		if mayRun && untouched && !w.cfg.givesNoEvidence() {
			t.requireShutoff(u, "its start was not verified")
		}
		// Like any stop that is not verified it is owed, also where no run was known.
		if w.Move == safety.Stop && w.deactivates() && untouched && u.membership != dismissed && !u.leftAlone() {
			t.requireShutoff(u, w.Caller.Name+" asked for a stop")
		}
		t.conclude(w, devices.Unknown, crashed+"; it may have happened")
	}
}
