package oracle

import (
	"slices"
	"time"

	"readback/devices"
	"readback/simulators"
)

// interlocks checks requires and excludes, at each start and all the time.
func (j *judge) interlocks(d *device) {
	for _, c := range d.Limits.Requires {
		j.interlock(d, c, "requires", false)
	}
	for _, c := range d.Limits.Excludes {
		if c.For == 0 {
			j.interlock(d, c, "excludes", true)
		}
	}
}

func (j *judge) interlock(d *device, c devices.Condition, rule string, forbids bool) {
	if !j.judgeable(c) {
		return
	}
	ids := append(c.Devices(), d.id)
	trouble := j.trouble(ids...)
	for _, broken := range j.whenever(ids, func(t time.Time) bool { return d.on(d.at(t).Output) && j.holds(c, t) == forbids }) {
		sleepy := slices.ContainsFunc(ids, func(id string) bool { return !j.devices[id].observable() })
		if sleepy && trouble.overlap(j.began.Add(time.Second), broken.from) {
			continue // its one report may have been lost
		}
		if j.unconfigured(ids...).overlap(broken.from.Add(-verdictAge), broken.from) && (forbids || j.rewired(ids, broken.from) || j.unconfigured(d.id).overlap(broken.from, broken.from)) {
			continue // the rule was about another device then
		}
		if j.brokeIt(d, ids, j.faults(ids...), broken.from, forbids) {
			j.breach(LimitBroken, d.id, broken.from, "%s: a command broke the rule about %s", rule, c)
		} else if by := d.deadline(trouble, noticed(trouble, broken.from)); by.Before(sooner(broken.to, j.now)) {
			j.breach(LimitBroken, d.id, by, "%s: has run since %s against the rule about %s", rule, j.offset(broken.from), c)
		}
	}
}

// brokeIt reports whether a command broke an interlock, with nothing to excuse it.
func (j *judge) brokeIt(d *device, ids []string, trouble spans, at time.Time, forbids bool) bool {
	asked := at.Add(-verdictAge - 2*j.flight())
	if forbids && !slices.ContainsFunc(ids, func(id string) bool {
		run, running := j.devices[id].runAt(at)
		return !running || !run.commanded
	}) {
		return true // commands alone have started them all
	}
	var mover *device
	for _, id := range ids {
		other := j.devices[id]
		if trace := other.at(at); trace.Time.Equal(at) && trace.By == simulators.ByCommand {
			mover = other
		}
		for _, trace := range other.during(asked, at) {
			if trace.By != simulators.ByCommand && trace.Time.After(asked) && trace.Time.Sub(j.began) > time.Millisecond {
				return false // it moved by itself after the verdict
			}
		}
	}
	// A stop does not wait for a dependant that cannot be reached, and a start
	// that is on its way can be overtaken by a stop to another device.
	return mover != nil && (forbids || !trouble.overlap(at.Add(-recovery), at))
}

// latches checks that nothing starts under a hold, the emergency stop or a trip,
// and that the last two shut what runs.
func (j *judge) latches(d *device) {
	if d.guarded() {
		for _, latch := range j.spans[subject{Held, d.id}] {
			j.noStarts(d, latch, "hold")
		}
		for _, latch := range j.spans[subject{what: JournalLost}] {
			j.noStarts(d, span{latch.from.Add(time.Millisecond), latch.to}, "storage")
		}
		for _, latch := range j.spans[subject{what: EmergencyStop}] {
			j.noStarts(d, latch, "estop")
			j.staysOff(d, latch, "the emergency stop")
		}
	}
	for _, trip := range j.house.Trips {
		if slices.Contains(trip.Stop, d.id) {
			for _, latch := range j.tripped(trip) {
				j.noStarts(d, latch, "trip")
				j.staysOff(d, latch, "the trip "+trip.ID)
			}
		}
	}
}

func (j *judge) noStarts(d *device, latch span, rule string) {
	if d.Device.Kind == devices.Cover {
		return // no latch keeps a person from opening a door
	}
	for _, start := range d.starts() {
		// A dose that has begun is not cut short by a hold.
		underWay := slices.ContainsFunc(d.admittedIn(j.began, latch.from), func(w *write) bool {
			return start.Before(j.end(w).Add(j.flight()))
		})
		if between(start, latch.from, sooner(latch.to, j.amnesia(latch.from))) && !underWay {
			j.breach(LimitBroken, d.id, start, "%s: started although it was latched at %s", rule, j.offset(latch.from))
		}
	}
}

func (j *judge) staysOff(d *device, latch span, why string) {
	trouble, end := j.trouble(d.id), sooner(sooner(latch.to, j.amnesia(latch.from)), j.now)
	for _, run := range d.runs {
		due := latch.from
		if run.from.After(due) {
			due = noticed(trouble, run.from)
		}
		if by := d.deadline(trouble, due); by.Before(sooner(run.to, end)) {
			j.breach(ShutOffForgotten, d.id, by, "still runs despite %s", why)
		}
	}
}
