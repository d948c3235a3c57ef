// Package steady is the timeline on which every limit is kept.
//
// It never jumps, whatever happens to the wall clock, and it stands still while the machine is off.
//
//	first start, or restart in one boot  ->  trusted
//	restart after a reboot               ->  untrusted  -- the clock is synchronised -->  trusted
//
// On the way back to trusted, EndOutage says once how long the machine was off. The owners of
// older instants then move them back by that much.
package steady

import "time"

// smallestStep is the least jump of the wall clock that is worth a write to disk.
const smallestStep = 5 * time.Second

// Clock is the machine's idea of the date and of its boot.
type Clock interface {
	Now() time.Time
	Boot() (id string, uptime time.Duration)
	Synced() bool
}

// Anchor ties the timeline to the machine's clocks. It is stored as it is.
type Anchor struct {
	Steady Instant       `json:"steady"`
	Wall   time.Time     `json:"wall"`
	Boot   string        `json:"boot"`
	Uptime time.Duration `json:"uptime"`
	// Unsynced is true if Wall was not to be believed, so that no downtime can be told from it.
	Unsynced bool `json:"unsynced,omitempty"`
	// Gap is the last anchor before a reboot, kept until the clock can say how long that took.
	Gap *Anchor `json:"gap,omitempty"`
}

// Outage is a time in which the machine was off.
type Outage struct {
	Began  Instant
	Length time.Duration
}

// Precedes reports whether the instant is from before the outage.
func (o Outage) Precedes(i Instant) bool { return !i.IsZero() && !i.After(o.Began) }

// Age moves an instant from before the outage back by its length.
func (o Outage) Age(i Instant) Instant {
	if o.Precedes(i) {
		return i.Add(-o.Length)
	}
	return i
}

// Timeline is the steady time of one life of the gateway. It is not safe for concurrent use.
type Timeline struct {
	clock   Clock
	base    Instant
	started time.Time
	boot    string
	uptime  time.Duration
	gap     *Anchor
	outage  Outage
	stored  Anchor
}

// Resume goes on from the last stored anchor, which is zero at a first start.
func Resume(clock Clock, last Anchor) *Timeline {
	t := &Timeline{clock: clock, base: last.Steady, started: time.Now(), gap: last.Gap, stored: last}
	t.boot, t.uptime = clock.Boot()
	switch {
	case last.Steady.IsZero():
		t.base = Instant{t.Wall()}
	case last.Boot == t.boot:
		t.base = t.base.Add(max(t.uptime-last.Uptime, 0))
	case t.gap == nil:
		t.gap = &last
		t.base = t.base.Add(time.Microsecond) // nothing of this boot may pass for the last one's
	}
	return t
}

// Now is the present instant.
func (t *Timeline) Now() Instant { return t.base.Add(time.Since(t.started)) }

// Wall is the date, which may jump.
func (t *Timeline) Wall() time.Time { return t.clock.Now().Round(0).UTC() }

// Boot identifies this boot of the machine.
func (t *Timeline) Boot() string { return t.boot }

// Trusted is false from a reboot until its length is known.
func (t *Timeline) Trusted() bool { return t.gap == nil }

// OnWall says what the wall clock shows at an instant.
func (t *Timeline) OnWall(i Instant) time.Time {
	if i.IsZero() {
		return time.Time{}
	}
	return t.Wall().Add(i.Sub(t.Now())).Round(time.Millisecond)
}

// FromWall is the instant at which the wall clock showed a time, but never one in the future.
func (t *Timeline) FromWall(wall time.Time) Instant {
	if wall.IsZero() {
		return Instant{}
	}
	return t.Now().Add(min(wall.Sub(t.Wall()), 0))
}

// goodWall asks twice, since the clock may be set or synchronised at any moment.
func (t *Timeline) goodWall() (wall time.Time, synced bool) {
	synced = t.clock.Synced()
	return t.Wall(), synced && t.clock.Synced()
}

// NewAnchor returns the present anchor, which the caller must store.
func (t *Timeline) NewAnchor() Anchor {
	wall, synced := t.goodWall()
	uptime := t.uptime + time.Since(t.started)
	t.stored = Anchor{Steady: t.Now(), Wall: wall, Boot: t.boot, Uptime: uptime, Unsynced: !synced, Gap: t.gap}
	return t.stored
}

// Anchored is the instant of the last anchor.
func (t *Timeline) Anchored() Instant { return t.stored.Steady }

// Stepped reports whether the wall clock has jumped, or has been synchronised, since the last anchor.
// Without a new one, a power cut would have the jump taken for downtime, which refills budgets.
func (t *Timeline) Stepped() bool {
	step := t.Wall().Sub(t.stored.Wall) - t.Now().Sub(t.stored.Steady)
	return step.Abs() >= smallestStep || (t.stored.Unsynced && t.clock.Synced())
}

// EndOutage reports true once after a reboot, as soon as the clock can be believed.
func (t *Timeline) EndOutage() bool {
	gap := t.gap
	if gap == nil {
		return false
	}
	wall, synced := t.goodWall()
	if !synced {
		return false
	}
	t.gap = nil
	t.outage = Outage{Began: gap.Steady}
	if !gap.Unsynced {
		t.outage.Length = max(wall.Sub(gap.Wall)-t.Now().Sub(gap.Steady), 0)
	}
	return true
}

// Outage is the reboot before this life. It is zero until EndOutage has reported it.
func (t *Timeline) Outage() Outage { return t.outage }
