package oracle

import (
	"slices"
	"time"

	"readback/devices"
	"readback/simulators"
)

// boosts checks that a thermostat's old target comes back, and never in place of one that a hand has set.
func (j *judge) boosts(d *device) {
	if d.Device.Kind != devices.Thermostat || !d.observable() {
		return
	}
	trouble := j.trouble(d.id)
	for _, c := range d.claims {
		r := c.receipt
		if r.Outcome == devices.Verified && r.For != 0 && !c.admitted.IsZero() {
			j.boostEnds(d, c, trouble)
		}
	}
	for _, w := range d.admitted {
		// The gateway reads before it writes, so only a hand within that moment can go unnoticed.
		from := w.admitted.Add(-recovery - j.flight())
		if w.Receipt.By != "safety" || trouble.overlap(from, w.admitted) {
			continue
		}
		hand, isLatest := d.lastSetBy(simulators.ByHand, w.admitted)
		if isLatest && hand.Time.Before(w.admitted.Add(-j.flight())) && !d.boostedTo(hand.Output[devices.Target]) {
			j.breach(MovedByItself, d.id, w.admitted, "had its target put back, although a hand had set %s", hand.Output)
		}
	}
}

func (j *judge) boostEnds(d *device, c claim, trouble spans) {
	by := d.deadline(trouble, c.at.Add(c.receipt.For.Std())).Add(recovery)
	set := d.target(c.write)[devices.Target]
	touched := func(t simulators.Trace) bool { return t.By == simulators.ByHand }
	asked := func(w *write) bool { return w != c.write && w.Receipt.By != "safety" }
	// An earlier write that is still on its way, or an earlier boost, changes what the old target is.
	earlier := c.admitted.Add(-5 * time.Minute)
	switch {
	case by.After(j.now) || j.amnesia(c.admitted).Before(by) || j.unconfigured(d.id).overlap(c.admitted, by):
	case slices.ContainsFunc(d.admittedIn(c.admitted, by), asked) || slices.ContainsFunc(d.during(c.admitted, by)[1:], touched):
	case slices.ContainsFunc(d.during(earlier, c.admitted), func(t simulators.Trace) bool { return t.Output[devices.Target] == set }):
	case d.at(by).Output[devices.Target] == set:
		j.breach(ShutOffForgotten, d.id, by, "is still at %s, although its boost of %s is over", set, c.receipt.For)
	}
}

// lastSetBy returns the latest change of the target before a time, and whether that mover made it.
func (d *device) lastSetBy(by simulators.Mover, before time.Time) (simulators.Trace, bool) {
	for i := d.index(before); i > 0; i-- {
		if t := d.history[i]; t.Output[devices.Target] != d.history[i-1].Output[devices.Target] {
			return t, t.By == by
		}
	}
	return simulators.Trace{}, false
}

// boostedTo reports whether any boost has asked for the target, so that a hand's could be taken for it.
func (d *device) boostedTo(target devices.Value) bool {
	return slices.ContainsFunc(d.admitted, func(w *write) bool { return w.Receipt.For != 0 && d.target(w)[devices.Target] == target })
}
