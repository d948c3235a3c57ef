package reconcile

import "time"

// Clock is the machine's idea of the date. Durations never depend on it.
type Clock interface {
	// Now is the wall time, which may jump.
	Now() time.Time
	// Boot identifies this boot of the machine and says how long it has lasted.
	Boot() (id string, uptime time.Duration)
	// Synced reports whether the wall time was last set by a good source, in this boot.
	Synced() bool
}

// anchor ties the steady timeline, on which all limits are kept, to the machine's clocks.
// That timeline never jumps, and it stands still while the machine is off.
type anchor struct {
	Steady time.Time     `json:"steady"`
	Wall   time.Time     `json:"wall"`
	Boot   string        `json:"boot"`
	Uptime time.Duration `json:"uptime"`
	// Unsynced is true if Wall was not to be believed, so that no downtime can be told from it.
	Unsynced bool `json:"unsynced,omitempty"`
	// Gap is the last anchor before a reboot, kept until the clock can say how long that took.
	Gap *anchor `json:"gap,omitempty"`
}

type timeline struct {
	clock   Clock
	base    time.Time
	started time.Time
	boot    string
	uptime  time.Duration
	gap     *anchor
	// outage is the reboot before this life, once its length is known.
	outage outage
	// saved is the anchor that the journal has.
	saved anchor
}

type outage struct {
	began  time.Time
	length time.Duration
}

// smallestStep is the least jump of the wall clock that is worth a write to disk.
const smallestStep = 5 * time.Second

func resumeTimeline(clock Clock, last anchor) timeline {
	t := timeline{clock: clock, base: last.Steady, started: time.Now(), gap: last.Gap, saved: last}
	t.boot, t.uptime = clock.Boot()
	switch {
	case last.Steady.IsZero():
		t.base = clock.Now().Round(0).UTC()
	case last.Boot == t.boot:
		t.base = t.base.Add(max(t.uptime-last.Uptime, 0))
	case t.gap == nil:
		t.gap = &last
		t.base = t.base.Add(time.Microsecond) // nothing of this boot may pass for the last one's
	}
	return t
}

func (t *timeline) now() time.Time { return t.base.Add(time.Since(t.started)) }

func (t *timeline) wall() time.Time { return t.clock.Now().Round(0).UTC() }

// goodWall asks twice, since the clock may be set or synchronised at any moment.
func (t *timeline) goodWall() (wall time.Time, synced bool) {
	synced = t.clock.Synced()
	return t.wall(), synced && t.clock.Synced()
}

func (t *timeline) trusted() bool { return t.gap == nil }

// onWall says what the wall clock shows at a steady time.
func (t *timeline) onWall(steady time.Time) time.Time {
	if steady.IsZero() {
		return steady
	}
	return t.wall().Add(steady.Sub(t.now())).Round(time.Millisecond)
}

func (t *timeline) anchor() anchor {
	wall, synced := t.goodWall()
	t.saved = anchor{Steady: t.now(), Wall: wall, Boot: t.boot, Uptime: t.uptime + time.Since(t.started), Unsynced: !synced, Gap: t.gap}
	return t.saved
}

// watchClock saves a new anchor when the wall clock has stepped or has been set.
// After a power cut, the step would otherwise be taken for downtime and refill the budgets.
func (e *Engine) watchClock() {
	t := &e.time
	step := t.wall().Sub(t.saved.Wall) - t.now().Sub(t.saved.Steady)
	if step.Abs() >= smallestStep || (t.saved.Unsynced && t.clock.Synced()) {
		e.anchorIsDue, e.pending.Sync = true, true
	}
}

// creditDowntime ages everything from before a reboot, once the clock can be believed.
func (e *Engine) creditDowntime() {
	gap := e.time.gap
	if gap == nil {
		return
	}
	wall, synced := e.time.goodWall()
	if !synced {
		return
	}
	e.time.gap = nil
	downtime := max(wall.Sub(gap.Wall)-e.time.now().Sub(gap.Steady), 0)
	if gap.Unsynced {
		downtime = 0
	}
	e.time.outage = outage{gap.Steady, downtime}
	age := func(t *time.Time) {
		if !t.IsZero() && !t.After(gap.Steady) {
			*t = t.Add(-downtime)
		}
	}
	for _, u := range e.order {
		if len(u.Starts) == 0 && len(u.Uses) == 0 && u.LastStop.IsZero() {
			continue
		}
		for i := range u.Starts {
			age(&u.Starts[i])
		}
		for i := range u.Uses {
			// A run that spans the reboot keeps its length, unless it is known to have gone on.
			if use := &u.Uses[i]; !use.To.IsZero() && !use.To.After(gap.Steady) {
				age(&use.From)
				age(&use.To)
			}
		}
		age(&u.LastStop)
		e.chargeOutage(u)
		e.saveGuard(u)
	}
	for i := range e.latches.Holds {
		if hold := &e.latches.Holds[i]; !hold.Ends.IsZero() && !hold.Began.After(gap.Steady) {
			hold.Ends = hold.Ends.Add(-downtime)
		}
	}
	e.saveLatches()
}

// chargeOutage adds the downtime to a run that was found going on after it, once both are known.
func (e *Engine) chargeOutage(u *unit) {
	outage := e.time.outage
	if !u.ranThrough || outage.began.IsZero() {
		return
	}
	u.ranThrough = false
	for i, use := range u.Uses {
		if !use.From.After(outage.began) && (use.To.IsZero() || use.To.After(outage.began)) {
			u.Uses[i].From = use.From.Add(-outage.length)
			e.saveGuard(u)
		}
	}
}
