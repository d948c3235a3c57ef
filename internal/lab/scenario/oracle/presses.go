package oracle

import (
	"slices"
	"time"

	"readback/devices"
	"readback/simulators"
)

// presses pairs each of a button's events with a true press of its own, and each press that nothing hindered with an event.
func (j *judge) presses(d *device) {
	if d.Device.Kind != devices.Button {
		return
	}
	unpaired, trouble := slices.Clone(d.clicks), j.trouble(d.id)
	for _, n := range j.notices {
		if n.Event == nil || n.Event.Press == "" || j.device(n.Event.Device) != d {
			continue
		}
		i := slices.IndexFunc(unpaired, func(t simulators.Trace) bool {
			return t.Click == n.Event.Press && between(t.Time, n.at.Add(-pressFlight), n.at)
		})
		switch {
		case i >= 0:
			unpaired = slices.Delete(unpaired, i, i+1)
		case !j.pressMayCount(d, n.at):
			j.breach(FalseVerified, d.id, n.at, "has event %d of a %s press that nobody made", n.Event.Seq, n.Event.Press)
		}
	}
	for _, t := range unpaired {
		from, to := t.Time.Add(-recovery), t.Time.Add(pressFlight)
		if to.Before(j.now) && !trouble.overlap(from, to) && !j.lostBetween(from, to) {
			j.breach(EventLost, d.id, t.Time, "has no event of a %s press", t.Click)
		}
	}
}

// pressFlight allows for a driver that waits to tell one press from two.
const pressFlight = 3 * time.Second

// pressMayCount reports whether an event may be a true press that a bad network doubled, or that a bad disk or a fault held up.
func (j *judge) pressMayCount(d *device, at time.Time) bool {
	hindered := sorted(j.spans[subject{what: BadNetwork}], j.spans[subject{what: BadDisk}], j.spans[subject{Faulty, d.id}])
	for _, t := range d.clicks {
		if between(t.Time, at.Add(-recovery), at) && hindered.overlap(t.Time, at) {
			return true
		}
	}
	return false
}
