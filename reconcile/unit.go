package reconcile

import (
	"time"

	"readback/devices"
	"readback/reconcile/internal/ledger"
	"readback/reconcile/internal/observed"
	"readback/reconcile/internal/rules"
	"readback/safety"
)

// unit is a device at run time. Apart from driver, born and the channels, the engine's lock guards it.
type unit struct {
	*Unit
	links    *rules.Device
	ledger   ledger.Ledger
	readings observed.Readings
	events   eventTrail
	stops    stopMarks
	reads    readCounter
	polling  polling
	deadline deadline

	driver devices.Driver
	// sendGate orders sends, and readGate keeps one read in flight.
	sendGate, readGate chan struct{}
	// nudge wakes a write that is waiting to read again.
	nudge chan struct{}

	// key is where its ledger is stored.
	key string
	// unsaved is true while its ledger waits for the end of the update.
	unsaved    bool
	born       time.Time
	membership membership
	started    bool

	active *write
	// zoneStart is the start of this pump that its zones wait for.
	zoneStart *write
	// written is true once anything has been sent in this life.
	written bool
	// cancelArming is set while the device's own timer is being sent.
	cancelArming func()
}

// membership is a unit's place in the house: configured, then perhaps draining, then dismissed.
type membership int

const (
	configured membership = iota
	// draining has left the config. It is invisible to callers, and kept only until it is shut.
	draining
	dismissed
)

func newUnit(cfg *Unit, driver devices.Driver) *unit {
	return &unit{
		Unit: cfg, links: &rules.Device{}, readings: observed.New(cfg.Device),
		driver: driver, key: guardPrefix + cfg.Device.ID, born: time.Now(),
		sendGate: make(chan struct{}, 1), readGate: make(chan struct{}, 1), nudge: make(chan struct{}, 1),
	}
}

// tracksRuns reports whether it matters for safety that the device is on.
func (u *unit) tracksRuns() bool {
	limited := u.guarded() || u.Limits.MaxOn.Limit() > 0 || u.Limits.MinOff > 0
	linked := len(u.links.Budgets)+len(u.links.Needs)+len(u.links.StoppedBy)+len(u.links.Zones) > 0
	return u.switches() && (limited || linked)
}

func (u *unit) hasRun() bool { return !u.ledger.Idle() }

func (u *unit) seenRunning() bool {
	running, _ := u.Device.Running(u.readings.State())
	return running
}

func (u *unit) starting() bool { return u.active != nil && u.active.activates() }

func (u *unit) stopping() bool { return u.active != nil && u.active.Move == safety.Stop }
