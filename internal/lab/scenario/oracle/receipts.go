package oracle

import (
	"slices"
	"time"

	"readback/devices"
	"readback/safety"
	"readback/simulators"
)

// receipts compares each outcome with the truth.
func (j *judge) receipts(d *device) {
	trouble := j.trouble(d.id)
	for _, c := range d.claims {
		r := c.receipt
		if c.at.Equal(c.ended) {
			j.Writes++
			j.Outcomes[r.Outcome]++
			if r.Sent {
				j.Sent++
			}
		}
		switch {
		case r.Outcome == devices.Verified:
			j.verified(d, c)
		case r.Outcome == devices.Denied && d.isStop(c.write) && !c.Caller.Rights.ReadOnly:
			j.breach(StopHeldUp, d.id, c.at, "had its stop denied: %s", r.Reason)
		case r.Outcome == devices.Failed && d.shows(c, d.at(c.at), false):
			j.FailedButDone++
		case r.Outcome == devices.Unknown && r.Sent && d.shows(c, d.at(c.at), false):
			j.UnknownButDone++
		}
		if d.isStop(c.write) && r.Outcome == devices.Superseded && !trouble.overlap(c.admitted, c.at) {
			j.breach(StopHeldUp, d.id, c.at, "had its stop superseded: %s", r.Reason)
		}
	}
}

func (j *judge) verified(d *device, c claim) {
	switch {
	case d.tookEffect(c, false):
		if c.receipt.Attempts > 1 {
			j.Rescued++
		}
	case c.receipt.Evidence == devices.Reported && !j.hasOwnWitness(d) && !d.Device.OneShot() && d.tookEffect(c, true):
		j.Unseeable++
	default:
		j.breach(FalseVerified, d.id, c.at, "was told %s and is truly %s, but the receipt says verified (%s, %s)",
			c.receipt.Request(), d.at(c.at).Truth, c.receipt.Evidence, c.receipt.Observed)
	}
}

// hasOwnWitness is true if a witness can always tell: it is not shared, and needs no pump.
func (j *judge) hasOwnWitness(d *device) bool {
	witness := d.Verify.Witness
	return witness != nil && d.SuppliedBy == "" && !slices.ContainsFunc(j.order, func(other *device) bool {
		return other != d && other.Verify.Witness != nil && other.Verify.Witness.Device == witness.Device
	})
}

// tookEffect reports whether the device is where the write wanted it, or was there during the
// write until a hand, its timer or a newer write moved it on.
func (d *device) tookEffect(c claim, byController bool) bool {
	if c.admitted.IsZero() {
		return false
	}
	history := d.during(c.admitted, c.at)
	for i, trace := range slices.Backward(history) {
		if d.shows(c, trace, byController) {
			return i == len(history)-1 || history[i+1].By != simulators.ByCommand || len(d.admittedIn(c.admitted, c.at)) > 0
		}
	}
	return false
}

func (d *device) shows(c claim, trace simulators.Trace, byController bool) bool {
	state := trace.Truth
	if byController {
		state = trace.Output
	}
	if c.receipt.Action == devices.Dispense {
		before := d.at(c.admitted).Truth[devices.Dispensed].Number()
		return state[devices.Dispensed].Number() >= before+float64(c.receipt.Portions)
	}
	return !trace.Moving && d.Device.Matches(d.target(c.write), state)
}

// causes finds a write for each start and each pulse. A write pays for one pulse, or for its
// portions, and doses under one idempotency key pay only once between them.
func (j *judge) causes(d *device) {
	if d.guarded() {
		j.Starts += len(d.starts())
	}
	paid := map[string]int{}
	for _, start := range d.starts() {
		asked, found := false, false
		// The newest pays first, or a write that a crash cut off would be charged with the next one's pulse.
		for _, w := range slices.Backward(d.admittedIn(start.Add(-10*time.Minute), start)) {
			if w.denied || start.After(j.end(w).Add(j.flight())) || (!d.Device.OneShot() && !d.on(d.target(w))) {
				continue
			}
			asked = true
			account := w.Receipt.ID
			if w.Key != "" && w.Receipt.Portions > 0 {
				account = w.Caller.Name + " " + w.Key + j.lastLoss(w.admitted).String() // keys are lost with the journal
			}
			if found = !d.Device.OneShot() || paid[account] < max(w.Receipt.Portions, 1); found {
				paid[account]++
				break
			}
		}
		if !asked {
			j.breach(MovedByItself, d.id, start, "started with no write under way")
		} else if !found {
			j.breach(OneShotRepeated, d.id, start, "got one pulse more than was asked for")
		}
	}
	for _, w := range d.admitted {
		if d.guarded() && w.Move == safety.Start && !w.approved && needsApproval(d, w.Caller) {
			j.breach(LimitBroken, d.id, w.admitted, "approve: %s was let through for %s without a person", w.Receipt.Request(), w.Caller.Name)
		}
	}
}

func needsApproval(d *device, c devices.Caller) bool {
	return d.Limits.Approve == safety.ApproveAlways ||
		(c.Role == devices.Agent && c.Mode != devices.ModeUnattended && d.Limits.Approve != safety.ApproveNever)
}
