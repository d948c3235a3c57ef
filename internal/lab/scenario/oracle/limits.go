package oracle

import (
	"math"
	"slices"
	"time"

	"readback/devices"
	"readback/safety"
	"readback/simulators"
)

// verdictAge is the longest time from a verdict to its send: a slow disk, a read before a pulse,
// a pause before reversing.
const verdictAge = 5 * time.Second

// limits checks what guards a device's starts. A message that is late may bring two starts
// closer together than they were sent, so each limit is eased by that much.
func (j *judge) limits(d *device) {
	if !d.guarded() {
		return
	}
	starts := d.starts()
	for i, start := range starts {
		rate := j.rateAt(d, start.Add(-verdictAge-j.flight()), start)
		ease := j.flight()
		if d.Device.OneShot() {
			ease += verdictAge // the driver talks to the device before it pulses
		}
		if rate.Count > 0 && i >= rate.Count && d.Device.Kind != devices.Dispenser && start.Sub(starts[i-rate.Count]) < rate.Window-ease {
			counted := slices.DeleteFunc(slices.Clone(starts[:i+1]), func(t time.Time) bool {
				return start.Sub(t) >= rate.Window-ease || j.forgotten(d, t, start) || j.rateAt(d, t.Add(-verdictAge-j.flight()), t).Count == 0
			})
			if len(counted) > rate.Count {
				j.breach(LimitBroken, d.id, start, "rate: started %d times in %s", len(counted), devices.Duration(start.Sub(counted[0])))
			}
		}
		if d.Limits.Hours != (safety.Hours{}) && !j.inHours(d.Limits.Hours, start) {
			j.breach(LimitBroken, d.id, start, "hours: started outside %s", d.Limits.Hours)
		}
	}
	for i := 1; i < len(d.runs); i++ {
		// A stop that the gateway could not see, and a start already on its way, cannot be held against it.
		last, next := d.runs[i-1], d.runs[i]
		rested := next.from.Sub(last.to)
		lifted := j.spans[subject{Loosened, d.id}].overlap(next.from.Add(-verdictAge-j.flight()), next.from) || j.lossAfter(last.from).Before(next.from)
		if next.commanded && last.commanded && !lifted && rested < d.Limits.MinOff.Std()-j.flight() &&
			(last.halted || next.from.After(noticed(j.trouble(d.id), last.to).Add(verdictAge+j.flight()))) {
			j.breach(LimitBroken, d.id, next.from, "min_off: started after a rest of %s", devices.Duration(rested))
		}
	}
	j.envelope(d)
}

// forgotten reports whether a start was lost with the journal, or was a person's opening of a door that
// could not be stored before the gateway ended. Every other start is denied while the disk is bad.
func (j *judge) forgotten(d *device, start, by time.Time) bool {
	asked := start.Add(-verdictAge - j.flight())
	if j.lossAfter(asked).Before(by) {
		return true
	}
	crash := j.amnesia(asked)
	letThrough := slices.ContainsFunc(d.admittedIn(asked, start), func(w *write) bool {
		return w.Caller.IsPerson() && safety.LetsPeopleThrough(d.Device, d.target(w))
	})
	return letThrough && crash.Before(by) && slices.ContainsFunc(j.spans[subject{what: BadDisk}], func(bad span) bool {
		return !bad.from.After(start) && bad.to.After(later(asked, crash.Add(-retryStore)))
	})
}

func (j *judge) inHours(hours safety.Hours, start time.Time) bool {
	asked := start.Add(-verdictAge - j.flight())
	for i, change := range j.clock {
		if change.at.After(start) || (i+1 < len(j.clock) && j.clock[i+1].at.Before(asked)) {
			continue
		}
		for _, t := range []time.Time{asked, start} {
			hour, minute, _ := t.Add(change.offset).In(j.house.Location).Clock()
			at := time.Duration(60*hour+minute) * time.Minute
			after, before := at >= hours.From, at < hours.To
			if (after && before) || (hours.From > hours.To && (after || before)) {
				return true
			}
		}
	}
	return false
}

func (j *judge) envelope(d *device) {
	for i := 1; i < len(d.history); i++ {
		was, is := d.history[i-1].Output, d.history[i].Output
		at := d.history[i].Time
		if d.history[i].By != simulators.ByCommand || !d.on(is) {
			continue
		}
		for name, bounds := range d.Limits.Range {
			spec, _ := d.Device.Spec(name)
			if n := is[name].Number(); (is[name] != was[name] || !d.on(was)) && (n < bounds[0]-spec.Tolerance || n > bounds[1]+spec.Tolerance) {
				j.breach(LimitBroken, d.id, at, "range: was set to %s %g", name, n)
			}
		}
		j.step(d, was, is, at)
		if run, _ := d.runAt(at); d.on(was) && run.commanded && is[devices.Direction] != was[devices.Direction] {
			j.breach(LimitBroken, d.id, at, "was reversed while it ran")
		}
	}
	if bounds, ok := d.Limits.Range[safety.Portions]; ok {
		for _, w := range d.admitted {
			if n := float64(w.Receipt.Portions); n < bounds[0] || n > bounds[1] {
				j.breach(LimitBroken, d.id, w.admitted, "range: a dose of %g portions was let through", n)
			}
		}
	}
}

// step checks one command's change of a level, which is zero while the device is off.
func (j *judge) step(d *device, was, is devices.State, at time.Time) {
	// The verdict rests on a read. What a hand or a timer does after that is not the command's step.
	if slices.ContainsFunc(d.during(at.Add(-verdictAge-2*j.flight()), at)[1:], func(t simulators.Trace) bool { return t.By != simulators.ByCommand }) {
		return
	}
	for name, limit := range d.Limits.MaxStep {
		spec, _ := d.Device.Spec(name)
		from, to := was[name].Number(), is[name].Number()
		if name == d.Device.Kind.Level() && !d.on(was) {
			from = 0
		}
		if math.Abs(to-from) > limit+spec.Tolerance {
			j.breach(LimitBroken, d.id, at, "max_step: %s went from %g to %g at once", name, from, to)
		}
	}
}

// budgets checks that nothing started on a budget that commands had truly used up.
func (j *judge) budgets() {
	all := slices.Clone(j.house.Budgets)
	for _, d := range j.order {
		if d.Limits.Budget != (safety.Budget{}) {
			all = append(all, safety.SharedBudget{Devices: []string{d.id}, Limit: d.Limits.Budget, Meter: d.Limits.Meter})
		}
	}
	for _, b := range all {
		members := slices.DeleteFunc(slices.Clone(j.order), func(d *device) bool { return !slices.Contains(b.Devices, d.id) })
		for _, d := range members {
			for _, start := range d.starts() {
				ease := verdictAge + j.flight()
				window := span{later(start.Add(ease-b.Limit.Window), j.lastLoss(start).Add(ease)), start.Add(-ease)}
				if b.Limit == d.Limits.Budget && j.spans[subject{Loosened, d.id}].overlap(start.Add(-ease), start) {
					continue
				}
				if b.Limit.Unit == safety.UnitPortions {
					window.to = start
				}
				if used := j.used(b, members, window); used > b.Limit.Amount {
					j.breach(LimitBroken, d.id, start, "budget: started with %.4g %s used of %s", used, b.Limit.Unit, b.Limit)
				}
			}
		}
	}
}

func (j *judge) used(b safety.SharedBudget, members []*device, window span) (used float64) {
	var drawing spans
	for _, d := range members {
		for _, pulse := range d.pulses {
			if between(pulse, window.from, window.to) && !j.spans[subject{Loosened, d.id}].overlap(pulse.Add(-verdictAge-j.flight()), pulse) {
				used++
			}
		}
		for _, run := range d.runs {
			from, to := later(run.from, window.from), sooner(run.to, window.to)
			switch {
			case !run.commanded || !from.Before(to):
			case j.spans[subject{Loosened, d.id}].overlap(run.from.Add(-verdictAge-j.flight()), run.from) && b.Limit == d.Limits.Budget:
			case j.unconfigured(d.id).overlap(from, to), j.lossAfter(run.from).Before(window.to):
			case b.Limit.Unit == safety.UnitMinutes:
				// Downtime is left out: it counts only with a good clock, for a device that is then seen running.
				used += (to.Sub(from) - j.spans[subject{what: PowerOff}].within(from, to)).Minutes()
			default:
				drawing = append(drawing, span{from, to})
			}
		}
	}
	if meter := j.devices[b.Meter]; meter != nil {
		// Zones that are open together share what the meter counts.
		slices.SortFunc(drawing, func(a, b span) int { return a.from.Compare(b.from) })
		var counted time.Time
		for _, s := range drawing {
			if s.to.After(counted) {
				used, counted = used+meter.litres(later(s.from, counted), s.to), s.to
			}
		}
	}
	return used
}

func (d *device) litres(from, to time.Time) (total float64) {
	for _, trace := range slices.Backward(d.during(from, to)) {
		since := later(trace.Time, from)
		total += trace.Truth[devices.Measured].Number() * to.Sub(since).Minutes()
		to = since
	}
	return total
}
