package safety

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"readback/devices"
)

// Truth is what the evidence says about a condition.
type Truth int

// The order makes "all" the minimum and "any" the maximum.
const (
	No Truth = iota
	Unsure
	Yes
)

// Reading is what is known of one device.
type Reading struct {
	Device devices.Device
	// State is empty if the device has given no evidence.
	State devices.State
	Age   time.Duration
	// AgeOf, if set, gives each property's own age in place of Age.
	AgeOf func(devices.Property) time.Duration
	// MaxAge applies to conditions that state none.
	MaxAge time.Duration
	// Maybe holds states that the device is being sent to, or may have reached unseen.
	Maybe []devices.State
}

// Stance says how a device that may be in several states is judged.
type Stance int

// The stances.
const (
	// AsObserved judges only what was observed.
	AsObserved Stance = iota
	// Surely needs the condition to hold in every possible state.
	Surely
	// Possibly needs it to hold in one.
	Possibly
)

// World is what conditions are judged against.
type World struct {
	Now  time.Time
	Read func(id string) Reading
	// HeldSince has, for each condition with a "for" that holds now, when it began to. Track fills it.
	// Rules that read the devices differently must not share one.
	HeldSince map[string]time.Time
}

// Judge says whether the condition holds.
func (w World) Judge(c devices.Condition, stance Stance) Truth {
	truth := w.judgeNow(c, stance)
	if c.For == 0 || truth != Yes {
		return truth
	}
	if since, ok := w.HeldSince[TimerKey(c)]; ok && w.Now.Sub(since) >= c.For.Std() {
		return Yes
	}
	return No
}

// TimerKey is a condition's key in HeldSince. Two conditions have one key only if they always hold together.
func TimerKey(c devices.Condition) string { return c.String() + maxAges(c) }

func maxAges(c devices.Condition) (text string) {
	for _, part := range slices.Concat(c.Any, c.All) {
		text += maxAges(part)
	}
	if c.MaxAge != 0 {
		text += " " + c.Device + " within " + c.MaxAge.String()
	}
	return text
}

// Track brings HeldSince up to date for the condition and its parts.
func (w World) Track(c devices.Condition) {
	for _, part := range slices.Concat(c.Any, c.All) {
		w.Track(part)
	}
	if c.For == 0 {
		return
	}
	key := TimerKey(c)
	if w.judgeNow(c, AsObserved) != Yes {
		delete(w.HeldSince, key)
	} else if _, ok := w.HeldSince[key]; !ok {
		w.HeldSince[key] = w.Now
	}
}

func (w World) judgeNow(c devices.Condition, stance Stance) Truth {
	if c.Device != "" {
		return w.judgeDevice(c, stance)
	}
	if len(c.Any) > 0 {
		truth := No
		for _, part := range c.Any {
			truth = max(truth, w.Judge(part, stance))
		}
		return truth
	}
	truth := Yes
	for _, part := range c.All {
		truth = min(truth, w.Judge(part, stance))
	}
	return truth
}

func (w World) judgeDevice(c devices.Condition, stance Stance) Truth {
	r := w.Read(c.Device)
	truth := Unsure
	if holds, known := c.Test(r.Device, r.State); known && !r.staleFor(c) {
		truth = truthOf(holds)
	}
	for _, maybe := range r.Maybe {
		holds, known := c.Test(r.Device, r.State.With(maybe))
		switch {
		case known && stance == Surely:
			truth = min(truth, truthOf(holds))
		case known && stance == Possibly:
			truth = max(truth, truthOf(holds))
		}
	}
	return truth
}

func truthOf(holds bool) Truth {
	if holds {
		return Yes
	}
	return No
}

// oldest is the age of the oldest of these properties.
func (r Reading) oldest(names ...devices.Property) (age time.Duration) {
	if r.AgeOf == nil {
		return r.Age
	}
	for _, name := range names {
		age = max(age, r.AgeOf(name))
	}
	return age
}

func (r Reading) staleFor(c devices.Condition) bool {
	return r.oldest(c.Reads(r.Device)...) > cmp.Or(c.MaxAge.Std(), r.MaxAge)
}

// doubt names a reading that keeps the condition from being judged.
func (w World) doubt(c devices.Condition) string {
	for _, part := range slices.Concat(c.Any, c.All) {
		if why := w.doubt(part); why != "" {
			return why
		}
	}
	if c.Device == "" || w.judgeDevice(c, AsObserved) != Unsure {
		return ""
	}
	r := w.Read(c.Device)
	if _, known := c.Test(r.Device, r.State); known {
		return fmt.Sprintf("the last reading of %s is stale (%s old)", c.Device, span(r.oldest(c.Reads(r.Device)...)))
	}
	return "there is no reading of " + c.Device
}

// unread lists the devices whose readings keep the condition from being judged.
func (w World) unread(c devices.Condition) devices.Facts {
	facts := devices.Facts{Case: devices.CaseNoReading}
	for _, part := range slices.Concat(c.Any, c.All) {
		facts.Devices = append(facts.Devices, w.unread(part).Devices...)
	}
	if c.Device != "" && w.judgeDevice(c, AsObserved) == Unsure {
		facts.Devices = append(facts.Devices, c.Device)
	}
	return facts
}

// Interlocks returns the denial that the device's requires and excludes call for, or nil.
func (w World) Interlocks(l Limits) *Denial {
	for _, c := range l.Requires {
		switch w.Judge(c, Surely) {
		case No:
			return Deny(RuleRequires, "it may run only while %s; lifts when that holds", c).
				With(devices.Facts{When: &c})
		case Unsure:
			return Deny(RuleRequires, "it may run only while %s, and %s; lifts with a fresh reading", c, w.doubt(c)).
				With(w.unread(c))
		}
	}
	for _, c := range l.Excludes {
		switch w.Judge(c, Possibly) {
		case Yes:
			return Deny(RuleExcludes, "it may not run while %s; lifts when that ends", c).
				With(devices.Facts{When: &c})
		case Unsure:
			return Deny(RuleExcludes, "it may not run while %s, and %s; lifts with a fresh reading", c, w.doubt(c)).
				With(w.unread(c))
		}
	}
	return nil
}
