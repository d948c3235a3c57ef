// Package observed keeps what one device has said, and whether it can be reached.
//
// Evidence is about one property at one time, and it ends:
//
//	evidence  -- a hint disagrees (if the device cannot be asked) -->  disputed, until a word agrees or replaces it
//	evidence, hint  -- a gap in listening, or a restart ----------->  old word
//
// A hint is an echo, a cached or a retained message. Neither a hint nor an old word ever becomes
// evidence. The State maps that this package returns are replaced and never changed, so they may be kept.
package observed

import (
	"maps"
	"math"
	"slices"
	"time"

	"readback/devices"
	"readback/reconcile/internal/steady"
)

// Readings is not safe for concurrent use.
type Readings struct {
	Link

	// state is the evidence without what is disputed.
	evidence, state devices.State
	marks           []mark
	grade           devices.Evidence
	moving          bool
	received        time.Time
	battery         *float64

	hint, oldWord devices.State
	// seenAt is the last evidence of the first property, wordAt the last news of any kind, and hintAt the last hint, news or not.
	seenAt, wordAt, hintAt steady.Instant
	// heard and hints count what came in, which orders it without a clock.
	heard, hints uint64
}

// mark says when one property was last observed.
type mark struct {
	name  devices.Property
	at    steady.Instant
	heard uint64
}

// New returns the readings of a device that has said nothing yet.
func New(d devices.Device) Readings {
	return Readings{Link: Link{available: d.Traits.OneWay || d.Kind == devices.Button}}
}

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
	// Main is true if it told the device's first property.
	Main bool
}

// Observe takes on evidence.
func (r *Readings) Observe(d devices.Device, obs devices.Observation, now steady.Instant) News {
	if !obs.Time.IsZero() && obs.Time.Before(r.received) {
		return News{Outdated: true}
	}
	seen, before, wasMoving := Usable(d, obs.State), r.state, r.moving
	r.evidence, r.grade, r.moving, r.received = r.evidence.With(seen), obs.Evidence, obs.Moving, obs.Time
	r.misses = 0
	r.heard++
	for name := range seen {
		r.marks = slices.DeleteFunc(r.marks, func(m mark) bool { return m.name == name })
		r.marks = append(r.marks, mark{name, now, r.heard})
	}
	r.hint, r.oldWord = without(r.hint, seen), without(r.oldWord, seen)
	r.settleDisputes(d)
	main := len(d.Properties) == 0 || !seen[d.Properties[0].Name].IsZero()
	if main {
		r.seenAt, r.wordAt = now, now
	}
	return News{Changed: !maps.Equal(before, r.state) || wasMoving != r.moving, Main: main}
}

func without(state, other devices.State) devices.State {
	if len(state) == 0 {
		return nil
	}
	rest := maps.Clone(state)
	maps.DeleteFunc(rest, func(name devices.Property, _ devices.Value) bool { return !other[name].IsZero() })
	return rest
}

// settleDisputes leaves the evidence of a device that can be asked alone, since a read settles it.
func (r *Readings) settleDisputes(d devices.Device) {
	r.state = r.evidence
	if !d.Traits.Sleepy || len(r.hint) == 0 {
		return
	}
	r.hint = maps.Clone(r.hint)
	maps.DeleteFunc(r.hint, func(name devices.Property, value devices.Value) bool { return r.evidence[name] == value })
	r.state = without(r.evidence, r.hint)
}

// Assume notes a hint, and reports whether it differs from the last word.
func (r *Readings) Assume(d devices.Device, state devices.State, now steady.Instant) (isNews bool) {
	hinted, before := Usable(d, state), r.word()
	r.hints++
	r.hint, r.hintAt = r.hint.With(hinted), now
	r.settleDisputes(d)
	isNews = !maps.Equal(before, r.word())
	if isNews || d.Traits.OneWay {
		r.wordAt = now
	}
	return isNews
}

// DropHints forgets all that is no evidence, once the device has been asked.
func (r *Readings) DropHints() { r.hint, r.oldWord, r.state = nil, nil, r.evidence }

// Lapse turns all that was known into an old word, after a gap in listening.
func (r *Readings) Lapse() {
	r.oldWord, r.hintAt = r.word(), steady.Later(r.hintAt, r.seenAt)
	r.evidence, r.state, r.hint, r.marks, r.moving = nil, nil, nil, nil, false
}

// Recall takes on the last word from before a restart.
func (r *Readings) Recall(d devices.Device, word devices.State, at steady.Instant) {
	r.oldWord, r.wordAt, r.hintAt = Usable(d, word), at, at
}

// Forget drops all that the device has said.
func (r *Readings) Forget() {
	r.Lapse()
	r.oldWord, r.wordAt = nil, steady.Instant{}
}

// State is the evidence that stands.
func (r *Readings) State() devices.State { return r.state }

// Latest is the evidence that stands, as one observation.
func (r *Readings) Latest() devices.Observation {
	return devices.Observation{State: r.state, Evidence: r.grade, Moving: r.moving}
}

// Since is the part of Latest that was observed after Heard returned a count.
func (r *Readings) Since(heard uint64) devices.Observation {
	obs := r.Latest()
	obs.State = devices.State{}
	for _, m := range r.marks {
		if value := r.state[m.name]; m.heard > heard && !value.IsZero() {
			obs.State[m.name] = value
		}
	}
	return obs
}

// Crossed reports whether an answer denies a yes or no that was observed after Heard returned a count.
// Unless the answer is known to be the older, either may be: a driver can stamp it only once it has it in hand.
func (r *Readings) Crossed(answer devices.Observation, heard uint64) bool {
	if r.heard == heard || answer.Time.Before(r.received) {
		return false
	}
	for name, value := range r.Since(heard).State {
		if other := answer.State[name]; other.Type() == devices.TypeBool && other != value {
			return true
		}
	}
	return false
}

// Age is how old the evidence of one property is. Without any it is the longest duration.
func (r *Readings) Age(name devices.Property, now steady.Instant) time.Duration {
	for _, m := range r.marks {
		if m.name == name && !r.state[name].IsZero() {
			return now.Sub(m.at)
		}
	}
	return math.MaxInt64
}

func (r *Readings) word() devices.State { return r.oldWord.With(r.SinceGap()) }

// LastWord is the latest that was heard of each property, evidence or not, and when the last news came.
func (r *Readings) LastWord() (devices.State, steady.Instant) { return r.word(), r.wordAt }

// SinceGap is LastWord without the old word.
func (r *Readings) SinceGap() devices.State { return r.evidence.With(r.hint) }

// Hint is what was assumed since the last evidence.
func (r *Readings) Hint() devices.State { return r.hint }

// HintedAt is when something that is no evidence last came, or was last evidence.
func (r *Readings) HintedAt() steady.Instant { return r.hintAt }

// Moving reports whether the device last said that it travels or fades.
func (r *Readings) Moving() bool { return r.moving }

// SeenAt is when the device last gave evidence of its first property in this life, or zero.
func (r *Readings) SeenAt() steady.Instant { return r.seenAt }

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
