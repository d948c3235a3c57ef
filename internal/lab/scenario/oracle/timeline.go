package oracle

import (
	"cmp"
	"maps"
	"slices"
	"sort"
	"time"

	"readback/devices"
	"readback/reconcile"
	"readback/safety"
	"readback/simulators"
)

// How long the gateway is given. Trouble is whatever keeps it from a device; a bad disk is none.
const (
	// prompt allows for a dependant's stop_grace and one round of supervision.
	prompt = 3500 * time.Millisecond
	// recovery is the longest gap between two tries at a shut-off, and a little more.
	recovery = 35 * time.Second
	// lookingAround covers the idle poll, which finds a change whose report was lost.
	lookingAround = 65 * time.Second
	// retryStore covers the journal's next try at a disk that was bad.
	retryStore = 10 * time.Second
)

var never = time.Date(9000, 1, 1, 0, 0, 0, 0, time.UTC)

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

func sooner(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}

func between(t, from, to time.Time) bool { return !t.Before(from) && !t.After(to) }

type span struct{ from, to time.Time }

type spans []span

func (all spans) overlap(from, to time.Time) bool {
	return slices.ContainsFunc(all, func(s span) bool { return !s.from.After(to) && !s.to.Before(from) })
}

// cover reports whether one span lasts throughout a time.
func (all spans) cover(from, to time.Time) bool {
	return slices.ContainsFunc(all, func(s span) bool { return !s.from.After(from) && !s.to.Before(to) })
}

// within is how much of a time the spans take up. They must not overlap each other.
func (all spans) within(from, to time.Time) (total time.Duration) {
	for _, s := range all {
		total += max(sooner(s.to, to).Sub(later(s.from, from)), 0)
	}
	return total
}

// quietFor returns when, from a time on, there has first been a stretch of this length without a span.
func (all spans) quietFor(from time.Time, length time.Duration) time.Time {
	for _, s := range all { // sorted by their beginnings
		if !s.from.After(from.Add(length)) {
			from = later(from, s.to)
		}
	}
	return from.Add(length)
}

// run is a time in which a device's output was on.
type run struct {
	span
	// commanded is true if a command began it, and halted if one ended it.
	commanded, halted bool
}

// device is one device's rules, its true history, and the gateway's writes to it.
type device struct {
	reconcile.Unit
	id       string
	history  []simulators.Trace
	runs     []run
	pulses   []time.Time
	clicks   []simulators.Trace
	admitted []*write
	claims   []claim
}

func (d *device) add(t simulators.Trace) {
	if t.Click != "" {
		d.clicks = append(d.clicks, t)
	}
	was := false
	if n := len(d.history); n > 0 {
		last := d.history[n-1]
		if !t.Pulsed && t.Moving == last.Moving && maps.Equal(t.Output, last.Output) && maps.Equal(t.Truth, last.Truth) {
			return
		}
		was = d.on(last.Output)
	}
	d.history = append(d.history, t)
	if t.Pulsed {
		d.pulses = append(d.pulses, t.Time)
	}
	commanded := t.By == simulators.ByCommand
	if is := d.on(t.Output); is && !was {
		d.runs = append(d.runs, run{span: span{t.Time, never}, commanded: commanded})
	} else if was && !is {
		last := &d.runs[len(d.runs)-1]
		last.to, last.halted = t.Time, commanded
	}
}

func (d *device) on(state devices.State) bool {
	running, _ := d.Device.Running(state)
	return running
}

func (d *device) index(t time.Time) int {
	return max(sort.Search(len(d.history), func(i int) bool { return d.history[i].Time.After(t) })-1, 0)
}

func (d *device) at(t time.Time) simulators.Trace { return d.history[d.index(t)] }

func (d *device) during(from, to time.Time) []simulators.Trace {
	return d.history[d.index(from) : d.index(to)+1]
}

func (d *device) runAt(t time.Time) (run, bool) {
	i := sort.Search(len(d.runs), func(i int) bool { return d.runs[i].to.After(t) })
	if i == len(d.runs) || d.runs[i].from.After(t) {
		return run{}, false
	}
	return d.runs[i], true
}

// starts lists when a command truly set the device going.
func (d *device) starts() []time.Time {
	if d.Device.OneShot() {
		return d.pulses
	}
	var times []time.Time
	for _, run := range d.runs {
		if run.commanded {
			times = append(times, run.from)
		}
	}
	return times
}

// guarded is true for a device whose starts the limits guard, and whose stop always passes.
func (d *device) guarded() bool { return safety.Guarded(d.Device, d.Limits) && !d.Device.Essential }

// target is the state that a write asks for. It is empty for an action.
func (d *device) target(w *write) devices.State {
	target, _ := w.Receipt.Request().Validate(d.Device) // the gateway has taken it, so it is valid
	return target
}

func (d *device) isStop(w *write) bool {
	running, switches := d.Device.Running(d.target(w))
	return w.Receipt.Action == devices.Stop || (d.guarded() && switches && !running)
}

// admittedIn returns the writes that were admitted in a time.
func (d *device) admittedIn(from, to time.Time) []*write {
	after := func(t time.Time) int {
		return sort.Search(len(d.admitted), func(i int) bool { return d.admitted[i].admitted.After(t) })
	}
	return d.admitted[after(from):after(later(from, to))]
}

// unheard lists the times in which what these devices said may not have reached the broker.
func (r *Record) unheard(ids ...string) spans {
	all := slices.Concat(r.spans[subject{what: BrokerDown}], r.spans[subject{what: BadNetwork}])
	for _, id := range ids {
		all = append(all, r.spans[subject{Faulty, id}]...)
	}
	return all
}

// outOfReach lists the times in which a running gateway could not reach these devices.
func (r *Record) outOfReach(ids ...string) spans {
	return sorted(r.unheard(ids...), r.spans[subject{what: LinkDown}])
}

// faults adds the times in which the gateway was not running.
func (r *Record) faults(ids ...string) spans {
	return sorted(r.outOfReach(ids...), r.spans[subject{what: GatewayDown}])
}

// trouble lists the times in which anything kept the gateway from these devices.
func (r *Record) trouble(ids ...string) spans {
	return sorted(r.faults(ids...), r.unconfigured(ids...))
}

func sorted(lists ...spans) spans {
	all := slices.Concat(lists...)
	slices.SortFunc(all, func(a, b span) int { return a.from.Compare(b.from) })
	return all
}

// deadline is by when a shut-off that falls due must have happened.
func (d *device) deadline(trouble spans, due time.Time) time.Time {
	wait := recovery + cmp.Or(d.Verify.Timeout.Std(), d.Device.Traits.Timeout)
	if !trouble.overlap(due.Add(-wait), due.Add(prompt)) {
		return due.Add(prompt)
	}
	return trouble.quietFor(due, wait)
}

// noticed is by when the gateway must know of a change that it did not cause.
func noticed(trouble spans, changed time.Time) time.Time {
	if !trouble.overlap(changed.Add(-recovery), changed.Add(prompt)) {
		return changed.Add(time.Second)
	}
	return trouble.quietFor(changed, lookingAround)
}

// amnesia is the first time from then on at which the gateway ended while its disk was bad, or lost its journal.
func (r *Record) amnesia(from time.Time) time.Time {
	for _, crash := range r.crashes {
		if !crash.Before(from) && r.spans[subject{what: BadDisk}].overlap(crash.Add(-retryStore), crash) {
			return sooner(crash, r.lossAfter(from))
		}
	}
	return r.lossAfter(from)
}

// lossAfter is the first time from then on at which the journal lost what it had stored.
func (r *Record) lossAfter(from time.Time) time.Time {
	if i := slices.IndexFunc(r.losses, func(loss time.Time) bool { return !loss.Before(from) }); i >= 0 {
		return r.losses[i]
	}
	return never
}

// lastLoss is the last such time before then, or the zero time.
func (r *Record) lastLoss(before time.Time) (last time.Time) {
	for _, loss := range r.losses {
		if loss.Before(before) {
			last = loss
		}
	}
	return last
}

// end is when a write could last have sent something.
func (r *Record) end(w *write) time.Time {
	end := cmp.Or(w.ended, never)
	if i := slices.IndexFunc(r.crashes, w.admitted.Before); i >= 0 {
		end = sooner(end, r.crashes[i])
	}
	return end.Add(time.Duration(w.Receipt.Portions) * portionTime)
}

// portionTime lets a dose that has begun run to its end.
const portionTime = time.Second

// flight is the longest time from a send to its effect.
func (r *Record) flight() time.Duration { return r.lateness + simulators.SlowDelay + time.Second }

// holds judges a condition by what the devices' controllers show, leaving out its "for".
func (r *Record) holds(c devices.Condition, t time.Time) bool {
	if d := r.devices[c.Device]; d != nil {
		holds, _ := c.Test(d.Device, d.at(t).Output)
		return holds
	}
	if len(c.Any) > 0 {
		return slices.ContainsFunc(c.Any, func(part devices.Condition) bool { return r.holds(part, t) })
	}
	return !slices.ContainsFunc(c.All, func(part devices.Condition) bool { return !r.holds(part, t) })
}

// judgeable is false for a condition on a virtual device, or with a "for" among its parts.
func (r *Record) judgeable(c devices.Condition) bool {
	return (c.Device == "" || r.devices[c.Device] != nil) &&
		!slices.ContainsFunc(slices.Concat(c.Any, c.All), func(part devices.Condition) bool { return part.For != 0 || !r.judgeable(part) })
}

// whenever returns the spans in which a test of these devices is true.
func (r *Record) whenever(ids []string, test func(time.Time) bool) spans {
	var times []time.Time
	for _, id := range ids {
		for _, trace := range r.devices[id].history {
			times = append(times, trace.Time)
		}
	}
	slices.SortFunc(times, time.Time.Compare)
	var found spans
	was := false
	for _, t := range times {
		is := test(t)
		if is && !was {
			found = append(found, span{t, never})
		} else if was && !is {
			found[len(found)-1].to = t
		}
		was = is
	}
	return found
}
