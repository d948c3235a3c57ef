package ledger

import (
	"cmp"
	"slices"
	"time"

	"readback/reconcile/internal/steady"
	"readback/safety"
)

// Stored is a ledger as the journal keeps it. Users have this on disk, so fields may only be added.
type Stored struct {
	Starts     []time.Time    `json:"starts,omitempty"`
	Uses       []safety.Use   `json:"uses,omitempty"`
	LastStop   steady.Instant `json:"last_stop,omitzero"`
	Run        *StoredRun     `json:"run,omitempty"`
	LateUntil  steady.Instant `json:"late_until,omitzero"`
	Failures   int            `json:"failures,omitempty"`
	LockedOut  bool           `json:"locked_out,omitempty"`
	InDoubt    bool           `json:"in_doubt,omitempty"`
	TimerSet   bool           `json:"timer_set,omitempty"`
	MeterTotal *float64       `json:"meter_total,omitempty"`
	Flow       float64        `json:"flow,omitempty"`
	MeteredAt  steady.Instant `json:"metered_at,omitzero"`
	Unanswered bool           `json:"unanswered,omitempty"`
	Keep       Keep           `json:"keep,omitzero"`
}

// StoredRun is a run as the journal keeps it.
type StoredRun struct {
	Since     steady.Instant `json:"since,omitzero"`
	Until     steady.Instant `json:"until,omitzero"`
	Owed      bool           `json:"owed,omitempty"`
	Reason    string         `json:"reason,omitempty"`
	Armed     bool           `json:"armed,omitempty"`
	Excused   time.Duration  `json:"excused,omitempty"`
	ForZones  bool           `json:"for_zones,omitempty"`
	Commanded bool           `json:"commanded,omitempty"`
}

// Store returns the ledger's stored form, which is good until the ledger next changes.
func (l *Ledger) Store(now steady.Instant) Stored {
	l.prune(now)
	s := Stored{
		Starts: l.starts, Uses: l.uses, LastStop: l.lastStop, LateUntil: l.lateUntil,
		Failures: l.failures, LockedOut: l.lockedOut, InDoubt: l.inDoubt, TimerSet: l.timerSet,
		MeterTotal: l.meter.total, Flow: l.meter.flow, MeteredAt: l.meter.countedAt, Unanswered: l.unanswered, Keep: l.keep,
	}
	if r := l.run; !l.Idle() {
		s.Run = &StoredRun{
			Since: r.since, Until: r.until, Owed: l.Owed(), Reason: r.reason,
			Armed: r.timer.Armed, Excused: r.excused, ForZones: r.forZones, Commanded: r.commanded,
		}
	}
	return s
}

// Load takes on what an earlier life stored. Its run may have been sent, so it counts as live.
func (l *Ledger) Load(s Stored) {
	*l = Ledger{
		OnChange: l.OnChange, keep: s.Keep, unanswered: s.Unanswered,
		starts: slices.Clone(s.Starts), uses: slices.Clone(s.Uses), lastStop: s.LastStop, lateUntil: s.LateUntil,
		failures: s.Failures, lockedOut: s.LockedOut, inDoubt: s.InDoubt, timerSet: s.TimerSet,
		meter: meter{total: s.MeterTotal, flow: s.Flow, countedAt: s.MeteredAt},
	}
	r := s.Run
	if r == nil {
		return
	}
	l.run = run{phase: Resumed, since: r.Since, until: r.Until, excused: r.Excused, forZones: r.ForZones, timer: Timer{Armed: r.Armed}}
	l.run.commanded = r.Commanded
	if r.Owed {
		l.run.phase, l.run.before, l.run.reason = Owed, Resumed, r.Reason
	}
}

// Inherit adds the history and the latches of another actuator, which this one may really be.
// The other's run stays its own, and counts here as if it ended now. Inheriting twice adds nothing.
func (l *Ledger) Inherit(other *Ledger, now steady.Instant) {
	if other == l {
		return
	}
	l.Remember(other.keep)
	l.starts = slices.Concat(l.starts, other.starts)
	slices.SortFunc(l.starts, time.Time.Compare)
	l.starts = slices.CompactFunc(l.starts, time.Time.Equal)
	l.inheritUses(other.uses, now)
	l.lastStop = steady.Later(l.lastStop, other.lastStop)
	if other.Live() {
		l.lastStop = now
	}
	l.lateUntil, l.failures = steady.Later(l.lateUntil, other.lateUntil), max(l.failures, other.failures)
	l.lockedOut, l.inDoubt, l.timerSet = l.lockedOut || other.lockedOut, l.inDoubt || other.inDoubt, l.timerSet || other.timerSet
	l.changed()
}

func (l *Ledger) inheritUses(uses []safety.Use, now steady.Instant) {
	for _, use := range uses {
		if use.To.IsZero() {
			use.To = now.Time()
		}
		if !slices.ContainsFunc(l.uses, func(own safety.Use) bool { return own.From.Equal(use.From) }) {
			l.uses = append(l.uses, use)
		}
	}
	// By their ends, with the open one last.
	slices.SortStableFunc(l.uses, func(a, b safety.Use) int { return cmp.Or(a.To, farFuture).Compare(cmp.Or(b.To, farFuture)) })
}

var farFuture = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)
