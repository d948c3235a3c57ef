package rules

import (
	"slices"
	"time"

	"readback/devices"
	"readback/safety"
)

// Timer knows how long each part of one rule that has a "for" has held. The zero Timer has no such part.
type Timer struct {
	rule      devices.Condition
	heldSince map[string]time.Time
}

func newTimer(rule devices.Condition) Timer {
	if len(timedParts(rule)) == 0 {
		return Timer{}
	}
	return Timer{rule, map[string]time.Time{}}
}

// timedParts lists the parts of a condition that have a "for".
func timedParts(c devices.Condition) (parts []devices.Condition) {
	if c.For != 0 {
		parts = append(parts, c)
	}
	for _, part := range slices.Concat(c.Any, c.All) {
		parts = append(parts, timedParts(part)...)
	}
	return parts
}

// Counts reports whether the rule has a "for", which needs an unbroken record of its devices.
func (t Timer) Counts() bool { return t.heldSince != nil }

// In returns the world as this rule sees it.
func (t Timer) In(world safety.World) safety.World {
	world.HeldSince = t.heldSince
	return world
}

// Track starts the count of each part that has begun to hold, and ends that of each that has ceased to.
func (t Timer) Track(world safety.World) {
	if t.Counts() {
		t.In(world).Track(t.rule)
	}
}

func (t Timer) continueFrom(old Timer, was map[string]string) {
	for _, part := range timedParts(t.rule) {
		if since, held := old.heldSince[safety.TimerKey(renamed(part, was))]; held {
			t.heldSince[safety.TimerKey(part)] = since
		}
	}
}

func renamed(c devices.Condition, ids map[string]string) devices.Condition {
	c.Device, c.Any, c.All = ids[c.Device], slices.Clone(c.Any), slices.Clone(c.All)
	for _, parts := range [][]devices.Condition{c.Any, c.All} {
		for i, part := range parts {
			parts[i] = renamed(part, ids)
		}
	}
	return c
}
