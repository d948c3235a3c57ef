package reconcile

import (
	"time"

	"readback/devices"
	"readback/internal/clock"
	"readback/reconcile/internal/steady"
)

// A stop passes every guard, so it must never start anything. On some covers the word for stop also
// moves one that stands still. Those get it only while they may be moving.

// stillAfter is how long after a new position a cover without reports of motion may be travelling on.
const stillAfter = 5 * time.Second

// travel is what is known of a cover's movement, beside its own word.
type travel struct {
	// until is when the last movement that was sent or seen must be over.
	until steady.Instant
	// haltOwedUntil is set while a stop waits for a cover that was out of reach.
	haltOwedUntil steady.Instant
	// isBack is true once that cover has been heard of again.
	isBack bool
}

// haltOwedFor bounds that wait. Whatever moves a cover later than this is somebody's new wish.
const haltOwedFor = 10 * time.Minute

func (tr *travel) lastsUntil(end steady.Instant) { tr.until = steady.Later(tr.until, end) }

func (s *state) mayBeMoving(u *unit) bool {
	return u.readings.Moving() || s.now().Before(u.travel.until)
}

// notePosition takes a change of position as travel, unless it ends at an end or the cover tells its motion.
func (t *tx) notePosition(u *unit, before, now devices.Value) {
	switch {
	case !u.Device.Traits.StopMayStart || before.IsZero() || now.IsZero() || before == now:
	case now.Number() == 0 || now.Number() == 100 || u.Device.Traits.ReportsMotion:
		if u.active == nil {
			u.travel = travel{}
		}
	default:
		u.travel.lastsUntil(t.now().Add(stillAfter))
	}
}

// oweHalt follows a stop that cannot have reached its cover. A command that waited in it may yet set it moving.
func (t *tx) oweHalt(w *write) {
	u := w.unit
	if w.Receipt.Action == devices.Stop && w.Receipt.Outcome == devices.Unknown && !u.readings.Available() {
		u.travel.haltOwedUntil, u.travel.isBack = t.now().Add(haltOwedFor), false
	}
}

// pursueHalt sends the owed stop when the cover is back. One whose stop may start it must first seem to move, and soon.
func (t *tx) pursueHalt(u *unit) {
	tr := &u.travel
	if !t.now().Before(tr.haltOwedUntil) || !u.readings.Available() || u.active != nil {
		return
	}
	if !tr.isBack {
		tr.haltOwedUntil, tr.isBack = t.now().Add(stillAfter), true
	}
	if !u.Device.Traits.StopMayStart || t.mayBeMoving(u) {
		tr.haltOwedUntil = steady.Instant{}
		t.stopForSafety(u, safetyCaller, "an earlier stop could not reach it")
	}
}

func (w *write) haltsWithCare() bool {
	return w.Receipt.Action == devices.Stop && w.cfg.Device.Traits.StopMayStart
}

// spareRestingCover returns a result, in place of the stop, if nothing suggests that the cover moves.
func (e *Engine) spareRestingCover(w *write) *result {
	const reason = "it is at rest, so no stop was sent, which could have set it moving"
	moves := func() (is bool) {
		e.view(func(s *state) { is = s.mayBeMoving(w.unit) })
		return is
	}
	if !w.haltsWithCare() || moves() {
		return nil
	}
	// A hand may have started it unseen, which a reading or two would show.
	obs, err := e.readBriefly(w.ctx, w.unit)
	if err == nil && !moves() && !w.cfg.Device.Traits.ReportsMotion && clock.Sleep(w.ctx, haltGap) == nil {
		obs, err = e.readBriefly(w.ctx, w.unit)
	}
	switch {
	case moves():
		return nil
	case err != nil:
		return &result{outcome: devices.Unknown, already: w.cfg.cannotBeAsked(), reason: "nothing says that it moves, so no stop was sent, which could have set it moving"}
	}
	e.update(func(*tx) { w.Receipt.Observed, w.Receipt.Evidence = obs.State, obs.Evidence })
	return &result{outcome: devices.Verified, reason: reason}
}
