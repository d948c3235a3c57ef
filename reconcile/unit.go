package reconcile

import (
	"time"

	"readback/devices"
	"readback/reconcile/internal/observed"
	"readback/reconcile/internal/rules"
)

// unit is an entry of the config at run time. Apart from actuator, driver, born and the channels, the engine's lock guards it.
type unit struct {
	*Unit
	*actuator
	links    *rules.Device
	readings observed.Readings
	// outstanding is kept only for a device that cannot be asked.
	outstanding observed.Outstanding
	travel      travel
	events      eventTrail
	reads       readCounter
	polling     polling
	presses     presses

	driver devices.Driver
	// described are the traits that the driver was opened with, and learnt those that it has reported since.
	described devices.Traits
	learnt    *devices.Traits
	// readGate keeps one read in flight.
	readGate chan struct{}
	// nudge wakes a write that is waiting to read again.
	nudge chan struct{}

	born       time.Time
	membership membership
	started    bool

	// zoneStart is the start of this pump that its zones wait for.
	zoneStart *write
	// alarmed is true while the sensor's last evidence was of danger.
	alarmed bool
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
		driver: driver, described: cfg.Device.Traits, born: time.Now(),
		readGate: make(chan struct{}, 1), nudge: make(chan struct{}, 1),
	}
}

// configure takes on a config, with what the driver has learnt. Writes under way share the old one, so it is copied.
func (u *unit) configure(cfg *Unit) {
	if u.learnt != nil {
		own := *cfg
		traits := &own.Device.Traits
		traits.Timer, traits.Timeout, traits.ReadTimeout = u.learnt.Timer, u.learnt.Timeout, u.learnt.ReadTimeout
		cfg = &own
	}
	u.Unit = cfg
}

// tracksRuns reports whether it matters for safety that the device is on.
func (u *unit) tracksRuns() bool {
	limited := u.guarded() || u.Device.Undecided || u.Limits.MaxOn.Limit() > 0 || u.Limits.MinOff > 0
	linked := len(u.links.Budgets)+len(u.links.Needs)+len(u.links.StoppedBy)+len(u.links.Zones) > 0
	return u.switches() && (limited || linked)
}

func (u *unit) seenRunning() bool {
	running, _ := u.Device.Running(u.readings.State())
	return running
}

// lastSaidRunning is seenRunning by the device's last word, evidence or not.
func (u *unit) lastSaidRunning() bool {
	word, _ := u.readings.LastWord()
	running, _ := u.Device.Running(word)
	return running
}
