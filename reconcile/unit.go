package reconcile

import (
	"context"
	"slices"
	"time"

	"readback/devices"
	"readback/safety"
)

// unit is a device at run time. Apart from driver and the channels, the engine's lock guards it.
// Its times are on the steady timeline, and its State maps are replaced, never changed.
type unit struct {
	*Unit
	links
	guard
	belief

	driver devices.Driver
	// sendGate orders sends, and readGate keeps one read in flight.
	sendGate, readGate chan struct{}
	// nudge wakes a write that is waiting to read again.
	nudge chan struct{}

	key               string
	born              time.Time
	started, starting bool
	ghost, gone       bool

	active *write
	// unread are the writes that may have landed since the last reading. Only max_step needs them.
	unread []*write
	// written is true once anything has been sent since the start.
	written bool
	// stoppedAt is the last stop's place among the arrivals. It cancels what came before and is not yet admitted.
	stoppedAt uint64
	// forZones is the start that its zones wait for.
	forZones *write
	// interrupted is the tick of the last stop that ends tasks' right to start the device.
	// A task's own stop is kept apart, since it does not bind that task.
	interrupted uint64
	ownStop     ownStop
	expected    expectation
	enforced    []time.Time

	deadline     *time.Timer
	nextPursuit  time.Time
	pursuits     int
	arming       bool
	cancelArming context.CancelFunc
	meterUntil   time.Time
	// ranThrough is true if it was on before a restart and after, until its budgets have been charged for that.
	ranThrough bool

	polling, pollAgain, pollDue bool
	cancelPoll                  context.CancelFunc
	polledAt                    time.Time
}

// guard is what the safety limits remember of a device, across restarts.
type guard struct {
	Starts   []time.Time  `json:"starts,omitempty"`
	Uses     []safety.Use `json:"uses,omitempty"`
	LastStop time.Time    `json:"last_stop,omitzero"`
	Run      *run         `json:"run,omitempty"`
	// LateUntil is how long a start that was not verified may still land.
	LateUntil time.Time `json:"late_until,omitzero"`
	Failures  int       `json:"failures,omitempty"`
	LockedOut bool      `json:"locked_out,omitempty"`
	InDoubt   bool      `json:"in_doubt,omitempty"`
	// TimerSet is true while the device may hold a timer of ours.
	TimerSet   bool     `json:"timer_set,omitempty"`
	MeterTotal *float64 `json:"meter_total,omitempty"`
	// Flow is its highest known draw in litres a minute, and MeteredAt when its litres were last counted.
	Flow      float64   `json:"flow,omitempty"`
	MeteredAt time.Time `json:"metered_at,omitzero"`
}

// belief is what the device has said.
type belief struct {
	// state holds only evidence that can verify, and hint what was assumed since.
	state, hint devices.State
	evidence    devices.Evidence
	seenAt      time.Time
	hintAt      time.Time
	received    time.Time
	moving      bool
	battery     *float64
	// verified is the state that the last event left, and wanted what enforce restores.
	verified, wanted devices.State
	eventAt          time.Time

	available bool
	problem   string
	misses    int
	// heard, hints and reads count what came in, which orders it without a clock.
	heard, hints, reads uint64
	lastRead            finishedRead
}

type ownStop struct {
	by   devices.Mark
	tick uint64
}

func newUnit(cfg *Unit, driver devices.Driver) *unit {
	return &unit{
		Unit: cfg, driver: driver, key: guardPrefix + cfg.Device.ID, born: time.Now(),
		sendGate: make(chan struct{}, 1), readGate: make(chan struct{}, 1), nudge: make(chan struct{}, 1),
		belief: belief{available: cfg.Device.Traits.OneWay},
	}
}

// withoutRun is the history that a rewired device inherits.
func (g guard) withoutRun(now time.Time) guard {
	g.Starts, g.Uses = slices.Clone(g.Starts), slices.Clone(g.Uses)
	if g.Run != nil {
		g.Run, g.LastStop = nil, now
		g.closeUse(now)
	}
	return g
}

func (g *guard) closeUse(at time.Time) {
	if n := len(g.Uses); n > 0 && g.Uses[n-1].To.IsZero() {
		g.Uses[n-1].To = at
	}
}

// tracksRuns reports whether it matters for safety that the device is on.
func (u *unit) tracksRuns() bool {
	l := u.Limits
	return u.Device.Kind.Power() != "" && (u.guarded() || l.MaxOn.Limit() > 0 || l.MinOff > 0 ||
		len(u.budgets) > 0 || len(u.needs) > 0 || len(u.stoppedBy) > 0 || len(u.zones) > 0)
}

func (u *unit) seenRunning() bool {
	running, _ := u.Device.Running(u.state)
	return running
}

func (u *unit) stopping() bool { return u.active != nil && u.active.Move == safety.Stop }

// interruptedSince reports whether work that began at the mark has lost its right to start the unit.
func (e *Engine) interruptedSince(u *unit, mark devices.Mark) bool {
	if mark == (devices.Mark{}) {
		return false
	}
	return mark.Life != e.life || max(u.interrupted, e.haltTick) > mark.Tick ||
		(u.ownStop.tick > mark.Tick && u.ownStop.by != mark) ||
		(u.supply != nil && e.interruptedSince(u.supply, mark))
}

func (e *Engine) noteStop(u *unit, by devices.Mark) {
	if by == (devices.Mark{}) {
		u.interrupted = e.tick()
		return
	}
	if u.ownStop.by != by {
		u.interrupted = max(u.interrupted, u.ownStop.tick)
	}
	u.ownStop = ownStop{by, e.tick()}
}
