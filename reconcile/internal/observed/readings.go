// Package observed keeps what one device has said, and whether it can be reached.
//
// Evidence and hints are kept apart: a hint is an echo, a cached or a retained message, and never
// becomes evidence. The State maps that this package returns are replaced and never changed, so
// they may be kept.
package observed

import (
	"maps"
	"math"
	"time"

	"readback/devices"
	"readback/reconcile/internal/steady"
)

// missesUntilUnavailable lets one lost read pass.
const missesUntilUnavailable = 2

// Readings is not safe for concurrent use.
type Readings struct {
	state    devices.State
	grade    devices.Evidence
	moving   bool
	seenAt   steady.Instant
	received time.Time
	battery  *float64

	hint   devices.State
	hintAt steady.Instant
	// heard and hints count what came in, which orders it without a clock.
	heard, hints uint64

	available bool
	problem   string
	misses    int
}

// New returns the readings of a device that has said nothing yet.
func New(d devices.Device) Readings { return Readings{available: d.Traits.OneWay} }

// Usable drops what a faulty driver or device might slip in: foreign properties, wrong types, NaN.
func Usable(d devices.Device, state devices.State) devices.State {
	kept := make(devices.State, len(state))
	for name, value := range state {
		spec, ok := d.Spec(name)
		if ok && spec.Type == value.Type() && isFinite(value.Number()) {
			kept[name] = value
		}
	}
	return kept
}

func isFinite(n float64) bool { return !math.IsNaN(n) && !math.IsInf(n, 0) }

// News is what an observation brought.
type News struct {
	// Outdated is true if a later observation was here first. Nothing was taken on.
	Outdated bool
	Changed  bool
	// Main is true if it told the device's first property, or a meter's total.
	Main bool
}

// Observe takes on evidence.
func (r *Readings) Observe(d devices.Device, obs devices.Observation, now steady.Instant) News {
	if !obs.Time.IsZero() && obs.Time.Before(r.received) {
		return News{Outdated: true}
	}
	seen := Usable(d, obs.State)
	state := r.state.With(seen)
	news := News{
		Changed: !maps.Equal(state, r.state) || obs.Moving != r.moving,
		Main:    len(d.Properties) == 0 || !seen[d.Properties[0].Name].IsZero() || !seen[devices.Total].IsZero(),
	}
	r.state, r.grade, r.moving, r.received = state, obs.Evidence, obs.Moving, obs.Time
	r.misses = 0
	if news.Main {
		r.seenAt = now
		r.heard++
	}
	if d.Traits.Sleepy || d.Traits.OneWay {
		r.hint = nil
	}
	return news
}

// Assume notes a hint.
func (r *Readings) Assume(d devices.Device, state devices.State, now steady.Instant) {
	r.hints++
	r.hint, r.hintAt = r.hint.With(Usable(d, state)), now
}

// DropHint forgets the hints, once the device has been asked.
func (r *Readings) DropHint() { r.hint = nil }

// State is the evidence so far.
func (r *Readings) State() devices.State { return r.state }

// Latest is the evidence as one observation.
func (r *Readings) Latest() devices.Observation {
	return devices.Observation{State: r.state, Evidence: r.grade, Moving: r.moving}
}

// Moving reports whether the device last said that it travels or fades.
func (r *Readings) Moving() bool { return r.moving }

// SeenAt is when the device last gave evidence. It is zero if it never has.
func (r *Readings) SeenAt() steady.Instant { return r.seenAt }

// Age is how old the evidence is.
func (r *Readings) Age(now steady.Instant) time.Duration {
	if r.seenAt.IsZero() {
		return math.MaxInt64
	}
	return now.Sub(r.seenAt)
}

// Hint is what was assumed since the last evidence, and when.
func (r *Readings) Hint() (devices.State, steady.Instant) { return r.hint, r.hintAt }

// Heard counts the evidence so far.
func (r *Readings) Heard() uint64 { return r.heard }

// Hints counts the hints so far.
func (r *Readings) Hints() uint64 { return r.hints }

// Battery is the charge in percent, or nil.
func (r *Readings) Battery() *float64 { return r.battery }

// SetBattery takes a charge, and reports whether there was one.
func (r *Readings) SetBattery(percent *float64) bool {
	if percent == nil || !isFinite(*percent) {
		return false
	}
	r.battery = percent
	return true
}

// Available reports whether the device is taken to be within reach.
func (r *Readings) Available() bool { return r.available }

// Problem says what last went wrong in reaching the device.
func (r *Readings) Problem() string { return r.problem }

// Missing reports whether the device failed to answer when it was last asked, or is offline.
func (r *Readings) Missing() bool { return r.misses > 0 }

// MissedOnce reports whether one read, and only one, has gone unanswered.
func (r *Readings) MissedOnce() bool { return r.misses == 1 }

// Silent reports whether more than one read has gone unanswered, or the device is offline.
func (r *Readings) Silent() bool { return r.misses >= missesUntilUnavailable }

// SetAvailable reports whether that is a change.
func (r *Readings) SetAvailable(available bool, problem string) (changed bool) {
	changed = r.available != available
	r.available, r.problem = available, problem
	return changed
}

// Miss counts a read without an answer, and reports whether the device has become unavailable by it.
func (r *Readings) Miss(problem string) (changed bool) {
	r.misses++
	return r.SetAvailable(r.available && !r.Silent(), problem)
}

// Lose takes the device as out of reach at once, and reports whether that is a change.
func (r *Readings) Lose(problem string) (changed bool) {
	r.misses = missesUntilUnavailable
	return r.SetAvailable(false, problem)
}
