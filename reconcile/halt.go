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
}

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
