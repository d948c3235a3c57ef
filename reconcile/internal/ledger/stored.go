package ledger

import (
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
}

// StoredRun is a run as the journal keeps it.
type StoredRun struct {
	Since    steady.Instant `json:"since,omitzero"`
	Until    steady.Instant `json:"until,omitzero"`
	Owed     bool           `json:"owed,omitempty"`
	Reason   string         `json:"reason,omitempty"`
	Armed    bool           `json:"armed,omitempty"`
	Excused  time.Duration  `json:"excused,omitempty"`
	ForZones bool           `json:"for_zones,omitempty"`
}

// Store returns the ledger's stored form, which is good until the ledger next changes.
func (l *Ledger) Store(now steady.Instant) Stored {
	l.prune(now)
	s := Stored{
		Starts: l.starts, Uses: l.uses, LastStop: l.lastStop, LateUntil: l.lateUntil,
		Failures: l.failures, LockedOut: l.lockedOut, InDoubt: l.inDoubt, TimerSet: l.timerSet,
		MeterTotal: l.meter.total, Flow: l.meter.flow, MeteredAt: l.meter.countedAt,
	}
	if r := l.run; !l.Idle() {
		s.Run = &StoredRun{
			Since: r.since, Until: r.until, Owed: l.Owed(), Reason: r.reason,
			Armed: r.timer.Armed, Excused: r.excused, ForZones: r.forZones,
		}
	}
	return s
}

// Load takes on what an earlier life stored. Its run may have been sent, so it counts as live.
func (l *Ledger) Load(s Stored) {
	*l = Ledger{
		OnChange: l.OnChange, keep: l.keep,
		starts: slices.Clone(s.Starts), uses: slices.Clone(s.Uses), lastStop: s.LastStop, lateUntil: s.LateUntil,
		failures: s.Failures, lockedOut: s.LockedOut, inDoubt: s.InDoubt, timerSet: s.TimerSet,
		meter: meter{total: s.MeterTotal, flow: s.Flow, countedAt: s.MeteredAt},
	}
	r := s.Run
	if r == nil {
		return
	}
	l.run = run{phase: Resumed, since: r.Since, until: r.Until, excused: r.Excused, forZones: r.ForZones, timer: Timer{Armed: r.Armed}}
	if r.Owed {
		l.run.phase, l.run.before, l.run.reason = Owed, Resumed, r.Reason
	}
}

// Inherit takes on the history of the actuator that this one replaces, as if its run ended now.
func (l *Ledger) Inherit(s Stored, now steady.Instant) {
	l.Load(s)
	if !l.Idle() {
		l.End(now)
	}
	l.changed()
}
