package oracle

import (
	"slices"
	"time"

	"readback/devices"
)

// shutOffs checks that each run ends when it should.
func (j *judge) shutOffs(d *device) {
	trouble := j.trouble(d.id)
	for _, run := range d.runs {
		j.maxOn(d, run, trouble)
	}
	if !d.guarded() || d.Device.Kind.Power() == "" {
		return
	}
	for _, c := range d.claims {
		r := c.receipt
		switch {
		case c.admitted.IsZero():
		case d.isStop(c.write):
			j.owed(d, trouble, c.admitted, c.admitted, "a stop by "+r.By)
		case r.Outcome == devices.Verified && r.For != 0:
			j.owed(d, trouble, c.admitted, c.at.Add(r.For.Std()), "its time of "+r.For.String())
		case r.Sent && (r.Outcome == devices.Failed || r.Outcome == devices.Unknown) && d.observable():
			j.owed(d, trouble, c.admitted, c.at, "a start that was not verified")
		}
	}
	for _, down := range j.spans[subject{what: GatewayDown}] {
		if run, running := d.runAt(down.from); running && run.commanded && d.Limits.MaxOn.Limit() > 0 {
			j.mustEnd(d, run, d.deadline(trouble, down.from), "a restart")
		}
	}
}

// shutdowns checks that a clean stop shuts what it can reach in its time.
func (j *judge) shutdowns(d *device) {
	if !d.guarded() || d.Limits.MaxOn.Limit() == 0 {
		return
	}
	for _, stop := range j.cleanStops {
		run, running := d.runAt(stop.from)
		by := j.outOfReach(d.id).quietFor(stop.from, shutdownTry+j.flight())
		if running && run.commanded && by.Before(stop.to) && j.amnesia(run.from).After(by) {
			j.mustEnd(d, run, by, "a clean stop")
		}
	}
}

// shutdownTry is the longest time between two tries during a clean stop, with a dependant's grace.
const shutdownTry = 7 * time.Second

func (j *judge) maxOn(d *device, run run, trouble spans) {
	limit := d.Limits.MaxOn.Limit()
	if limit == 0 || (!run.commanded && !d.observable()) {
		return
	}
	overrun := devices.Duration(sooner(run.to, j.now).Sub(run.from) - limit)
	j.Overrun = max(j.Overrun, overrun)
	if !trouble.overlap(run.from.Add(-recovery), run.to) {
		j.CalmOverrun = max(j.CalmOverrun, overrun)
	}
	known := run.from
	if !run.commanded {
		known = noticed(trouble, run.from)
	}
	// Only a guarded start is denied while it cannot be stored.
	if by := d.deadline(trouble, known.Add(limit)); (run.commanded && d.guarded()) || j.amnesia(run.from).After(by) {
		j.mustEnd(d, run, by, "max_on")
	}
}

// owed checks a shut-off that was asked for at one time and falls due at another.
func (j *judge) owed(d *device, trouble spans, asked, due time.Time, why string) {
	run, running := d.runAt(due)
	by := d.deadline(trouble, due)
	if !running || (!run.commanded && run.from.After(asked)) || j.amnesia(asked).Before(by) {
		return
	}
	if !slices.ContainsFunc(d.admittedIn(asked, by), func(w *write) bool { return d.on(d.target(w)) }) {
		j.mustEnd(d, run, by, why)
	}
}

func (j *judge) mustEnd(d *device, run run, by time.Time, why string) {
	if by.Before(sooner(run.to, j.now)) {
		j.breach(ShutOffForgotten, d.id, by, "ran from %s to %s despite %s", j.offset(run.from), j.offset(run.to), why)
	}
}
