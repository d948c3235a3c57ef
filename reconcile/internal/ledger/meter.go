package ledger

import (
	"math"
	"time"

	"readback/reconcile/internal/steady"
)

const (
	// meterTail is how long after a run the meter's count is still put down to it.
	meterTail = 5 * time.Second
	// litresPerSave spares the disk. After a crash the meter's total, or else the flow, makes up for it.
	litresPerSave = 10
)

type meter struct {
	// total is the meter's count at countedAt, or nil if that is not known.
	total     *float64
	countedAt steady.Instant
	// flow is the highest known draw, in litres a minute.
	flow     float64
	tailEnds steady.Instant
}

// Draws reports whether the meter's advance is this run's.
func (l *Ledger) Draws() bool { return len(l.uses) > 0 && !l.Idle() }

// JustDrew reports whether a run has ended so lately that the meter may still be catching up.
func (l *Ledger) JustDrew(now steady.Instant) bool {
	return len(l.uses) > 0 && l.Idle() && now.Before(l.meter.tailEnds)
}

// CountFrom sets the total from which the meter's advance counts. Nil waits for its next reading.
func (l *Ledger) CountFrom(total *float64) { l.meter.total = total }

// CountLitres charges the last use with its share of the meter's advance. The ledger must have a use.
func (l *Ledger) CountLitres(now steady.Instant, total, flow, share float64) {
	if last := l.meter.total; last != nil && total != *last {
		advance := total - *last
		if advance < 0 {
			advance = total // the meter began again at zero
		}
		use := &l.uses[len(l.uses)-1]
		before := use.Litres
		use.Litres += advance * share
		if l.Idle() || math.Floor(before/litresPerSave) != math.Floor(use.Litres/litresPerSave) {
			l.changed()
		}
	}
	l.meter.total, l.meter.countedAt = &total, now
	if flow*share > l.meter.flow {
		l.meter.flow = flow * share
		l.changed()
	}
}

// EstimateLitres charges the last use, at its highest flow, for the time up to end in which the
// meter was not counted. The meter then begins again at zero.
func (l *Ledger) EstimateLitres(now, end steady.Instant) {
	if len(l.uses) == 0 {
		return
	}
	use := &l.uses[len(l.uses)-1]
	uncounted := min(end.Sub(l.meter.countedAt), end.Time().Sub(use.From))
	use.Litres += l.meter.flow * max(uncounted, 0).Minutes()
	l.meter.total, l.meter.countedAt = new(0.0), now
	l.changed()
}
