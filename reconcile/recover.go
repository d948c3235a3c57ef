package reconcile

import (
	"context"
	"maps"
	"slices"
	"strings"

	"readback/devices"
	"readback/internal/clock"
	"readback/safety"
)

// leftover is a stored run whose wiring is no longer in the config, with a driver to shut it or the reason that there is none.
type leftover struct {
	unit *unit
	err  error
}

// ownerOf is the id that a stored guard belongs to. That of a unit that was draining belongs to none.
func ownerOf(key string) string {
	if id := strings.TrimPrefix(key, guardPrefix); !strings.Contains(id, "/") {
		return id
	}
	return ""
}

// openLeftovers returns the leftovers by their keys.
func (e *Engine) openLeftovers(s stored, next nextHouse) map[string]leftover {
	leftovers := map[string]leftover{}
	for key, saved := range s.guards {
		run, owner := saved.Run, next.configs[ownerOf(key)]
		if run == nil || saved.Device == nil || (owner != nil && owner.Wiring == saved.Wiring) {
			continue
		}
		if run.Owed || (!run.Until.IsZero() && !saved.Device.Essential) {
			driver, err := e.opts.Open(*saved.Device, saved.Wiring)
			leftovers[key] = leftover{newUnit(&Unit{Device: *saved.Device, Wiring: saved.Wiring}, driver), err}
		}
	}
	return leftovers
}

// restore takes on the stored state, and owes the shut-offs that the last life left.
func (t *tx) restore(s stored, leftovers map[string]leftover, journalLost string) {
	t.latches = latches{s.latches.EmergencyStop, s.latches.JournalLost, map[string]Latch{}}
	maps.Copy(t.latches.trips, s.latches.Trips)
	t.holds, t.alerts = holds{s.latches.Holds}, alerts{s.latches.Alerts}
	for id, state := range s.states {
		if u := t.units[id]; u != nil && !u.Volatile {
			u.events.verified, u.events.enforcer.wanted = state.Verified, state.Wanted
		}
	}
	for _, key := range slices.Sorted(maps.Keys(s.guards)) {
		t.restoreGuard(key, s.guards[key])
		if left, ok := leftovers[key]; ok {
			t.drainLeftover(key, left, s.guards[key])
		}
	}
	if journalLost != "" {
		t.latchLostJournal(journalLost)
	}
	// A new boot must be on record even if nothing happens in it.
	t.changes.clock = s.anchor.Boot != t.time.Boot()
	t.creditDowntime()
}

func (t *tx) restoreGuard(key string, saved savedGuard) {
	switch u := t.units[ownerOf(key)]; {
	case u == nil:
	case saved.Run == nil:
		u.ledger.Load(saved.Stored)
	case saved.Wiring == u.Wiring:
		u.ledger.Load(saved.Stored)
		t.resumeRun(u)
	default:
		u.ledger.Inherit(saved.Stored, t.now())
	}
}

func (t *tx) drainLeftover(key string, left leftover, saved savedGuard) {
	if id := left.unit.Device.ID; left.err != nil {
		t.raise(devices.AlertShutOff, id, id+" was left running and can no longer be reached: "+left.err.Error())
		return
	}
	left.unit.ledger.Load(saved.Stored)
	t.save(Save{Key: key})
	t.startDrain(left.unit)
}

func (t *tx) resumeRun(u *unit) {
	u.ledger.Limit(u.Limits.MaxOn.Limit())
	u.ledger.ExcuseAbsence(t.time.Anchored(), t.now())
	t.estimateLitres(u)
	t.saveLedger(u)
	if u.ledger.Owed() || (u.ledger.Timed() && !u.Device.Essential) {
		t.requireShutoff(u, "it ran under a time limit when the gateway stopped")
	}
}

func (t *tx) latchLostJournal(why string) {
	t.latches.journalLost = why
	t.saveLatches()
	for _, u := range t.order {
		if u.Limits.MaxOn.Limit() > 0 && !u.Device.Essential {
			t.requireShutoff(u, "the journal was lost, so it may have been left running")
		}
	}
}

// recoverWrites settles what a crash left open by reading the device. Nothing is sent again.
func (t *tx) recoverWrites(records []Record) {
	for _, record := range records {
		u := t.units[record.Receipt.Device]
		w := t.track(record, u)
		close(w.decided)
		switch {
		case record.Receipt.Outcome == devices.AwaitingApproval:
			t.recoverApproval(w)
		case u == nil:
			w.Receipt.Sent = true
			t.conclude(w, devices.Unknown, "the gateway stopped during this write, and the device has left the config")
		default:
			w.Receipt.Sent, w.Receipt.Attempts, w.cfg = true, max(w.Receipt.Attempts, 1), u.Unit
			t.expect(w)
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
	if w.unit == nil || w.Boot != t.time.Boot() || !t.approvals.add(w) {
		t.clearAlert(devices.AlertApproval, w.Receipt.ID)
		t.refuse(w, safety.Deny(safety.RuleApproval, "a reboot or a config change ended the wait; ask again"))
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
		mayRun := w.Move == safety.Start && w.activates() && u.hasRun()
		if mayRun && untouched && !w.cfg.givesNoEvidence() {
			t.requireShutoff(u, "its start was not verified")
		}
		t.conclude(w, devices.Unknown, crashed+"; it may have happened")
	}
}
