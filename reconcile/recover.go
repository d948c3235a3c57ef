package reconcile

import (
	"context"
	"maps"
	"slices"
	"strings"

	"readback/devices"
	"readback/safety"
)

// restore takes on the stored state, and owes the shut-offs that the last life left.
func (e *Engine) restore(s stored) {
	e.latches = s.latches
	for id, state := range s.states {
		if u := e.units[id]; u != nil && !u.Volatile {
			u.verified, u.wanted = state.Verified, state.Wanted
		}
	}
	for _, key := range slices.Sorted(maps.Keys(s.guards)) {
		e.restoreGuard(key, s.guards[key])
	}
	if e.opts.JournalLost != "" {
		e.latches.JournalLost = e.opts.JournalLost
		e.saveLatches()
		for _, u := range e.order {
			if u.Limits.MaxOn.Limit() > 0 && !u.Device.Essential {
				e.owe(u, "the journal was lost, so it may have been left running")
			}
		}
	}
	// A new boot must be on record even if nothing happens in it.
	e.anchorIsDue = s.anchor.Boot != e.time.boot
	e.creditDowntime()
}

func (e *Engine) restoreGuard(key string, saved savedGuard) {
	id, _, wasGhost := strings.Cut(strings.TrimPrefix(key, guardPrefix), "/")
	u, run := e.units[id], saved.Run
	if u != nil && !wasGhost && (run == nil || saved.Wiring == u.Wiring) {
		u.guard = saved.guard
		if run != nil {
			e.resumeRun(u)
		}
		return
	}
	if u != nil && !wasGhost {
		u.guard = saved.withoutRun(e.time.now())
		e.saveGuard(u)
	}
	if run == nil || saved.Device == nil || (!run.Owed && (run.Until.IsZero() || saved.Device.Essential)) {
		return
	}
	driver, err := e.opts.Open(*saved.Device, saved.Wiring)
	if err != nil {
		e.raise(devices.AlertShutOff, id, id+" was left running and can no longer be reached: "+err.Error())
		return
	}
	ghost := newUnit(&Unit{Device: *saved.Device, Wiring: saved.Wiring}, driver)
	ghost.guard = saved.guard
	e.order = append(e.order, ghost)
	e.pending.Saves = append(e.pending.Saves, Save{Key: key})
	e.haunt(ghost)
}

func (e *Engine) resumeRun(u *unit) {
	u.Run.live, u.Run.resumed = true, true
	e.limitRun(u)
	if run, now := u.Run, e.time.now(); run.Armed && !run.Until.IsZero() {
		run.Excused += max(min(now.Sub(run.Until), now.Sub(e.time.saved.Steady)), 0)
	}
	e.estimateLitres(u)
	if u.Run.Owed || (!u.Run.Until.IsZero() && !u.Device.Essential) {
		e.owe(u, "it ran under a time limit when the gateway stopped")
	}
}

// recoverWrites settles what a crash left open by reading the device. Nothing is sent again.
func (e *Engine) recoverWrites(records []Record) {
	for _, record := range records {
		w := e.track(record, e.units[record.Receipt.Device])
		waiting := record.Receipt.Outcome == devices.AwaitingApproval
		switch {
		case waiting && (w.unit == nil || record.Boot != e.time.boot):
			e.clearAlert(devices.AlertApproval, w.Receipt.ID)
			e.refuse(w, &safety.Denial{Rule: "approval", Reason: "approval: a reboot or a config change ended the wait; ask again"})
		case waiting:
			e.approvals = append(e.approvals, w)
		case w.unit == nil:
			w.Receipt.Sent = true
			e.conclude(w, devices.Unknown, "the gateway stopped during this write, and the device has left the config")
		default:
			w.Receipt.Sent, w.Receipt.Attempts = true, max(w.Receipt.Attempts, 1)
			w.cfg = w.unit.Unit
			e.expect(w)
			if w.Move == safety.Start {
				e.watchForLateStart(w.unit)
			}
			e.spawn(func() { e.settleByReading(w) })
		}
	}
}

func (e *Engine) settleByReading(w *write) {
	const crashed = "the gateway stopped during this write and did not send it again"
	ctx, cancel := context.WithTimeout(e.ctx, w.cfg.timeout())
	defer cancel()
	// What was sent just before the crash may still be on its way. What a newer write did proves nothing.
	// An answer to the last life may be on its way too, so the device must show the target twice.
	var found finding
	for confirmed := w.cfg.givesNoEvidence(); !confirmed; {
		next := e.examine(ctx, w)
		if e.overtaken(w) {
			found = finding{}
			break
		}
		if confirmed = found.holds && next.holds; next.err == nil {
			found = next
		}
		if !confirmed && !sleep(ctx, longestPause) {
			found.holds = false
			break
		}
	}
	e.mu.Lock()
	defer e.unlock()
	switch {
	case found.holds:
		if next := w.unit.active; next != nil {
			next.reservation.inDoubt = false // the doubt is now that of the dose which is about to be sent
		} else if !w.unit.written {
			w.unit.InDoubt = false
			e.saveGuard(w.unit)
		}
		e.conclude(w, devices.Verified, crashed+"; the device shows that it took effect")
	case found.contradicts && w.Move == safety.Ordinary:
		e.conclude(w, devices.Failed, crashed+"; "+found.why)
	default:
		e.doubtOneShot(w)
		if w.Move == safety.Start && w.activates() && w.unit.Run != nil && !w.unit.written && w.unit.active == nil && !w.cfg.givesNoEvidence() {
			e.owe(w.unit, "its start was not verified")
		}
		e.conclude(w, devices.Unknown, crashed+"; it may have happened")
	}
}

func (e *Engine) overtaken(w *write) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return w.Move != safety.Stop && w.unit.written
}
