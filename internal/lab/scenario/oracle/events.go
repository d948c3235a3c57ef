package oracle

import (
	"time"

	"readback/devices"
)

// story is what one epoch's events have told a subscriber of one device.
type story struct {
	began time.Time
	state devices.State
	// told is how far into the true history the events have come.
	told int
}

// events checks what a subscriber got: no gap, nothing invented, and an event for each verified change.
func (j *judge) events() {
	var epoch string
	var seq int64
	var heard time.Time
	stories := map[string]*story{}
	for _, n := range j.notices {
		if r := n.Receipt; r != nil && r.Outcome == devices.Verified && !j.lostBetween(heard, n.at) {
			if d := j.device(r.Device); d != nil && j.storyOf(d, stories, n.at) != nil {
				j.announced(d, stories[d.id], *r, n.at)
			}
		}
		e := n.Event
		if e == nil {
			continue
		}
		if e.Epoch != epoch {
			clear(stories)
		} else if e.Seq != seq+1 {
			j.breach(EventLost, e.Device, n.at, "has event %d, which follows event %d in one epoch", e.Seq, seq)
		}
		epoch, seq, heard = e.Epoch, e.Seq, n.at
		if d := j.device(e.Device); d != nil && !j.unconfigured(d.id).overlap(n.at.Add(-retryStore), n.at) {
			if j.storyOf(d, stories, n.at) == nil {
				stories[d.id] = &story{began: n.at, state: devices.State{}}
			}
			j.tell(d, stories[d.id], *e, n.at)
		}
	}
	for _, d := range j.order {
		s, truth := j.storyOf(d, stories, j.now), d.at(j.now).Truth
		if s == nil || !d.observable() || d.Device.OneShot() || len(d.Device.Properties) == 0 || j.lostBetween(heard, j.now) {
			continue
		}
		if name := d.Device.Properties[0].Name; !s.state[name].IsZero() && !d.Device.Matches(devices.State{name: truth[name]}, s.state) {
			j.breach(EventLost, d.id, j.now, "ends truly %s, and its events end at %s", truth, s.state)
		}
	}
}

// storyOf is nil if the device has been out of the config since its story began.
func (j *judge) storyOf(d *device, stories map[string]*story, at time.Time) *story {
	if s := stories[d.id]; s != nil && !j.unconfigured(d.id).overlap(s.began, at) {
		return s
	}
	return nil
}

func (j *judge) tell(d *device, s *story, e devices.Event, at time.Time) {
	for name, change := range e.Changes {
		if last := s.state[name]; !last.IsZero() && last != change.From {
			j.breach(EventLost, d.id, at, "has event %d with %s from %s, and the one before left it at %s", e.Seq, name, change.From, last)
		}
		s.state[name] = change.To
		if change.To.Type() != devices.TypeBool {
			continue
		}
		i := s.told
		for i <= d.index(at) && d.history[i].Output[name] != change.To {
			i++
		}
		if i > d.index(at) {
			j.breach(FalseVerified, d.id, at, "has event %d with %s=%s, which it never was in that order", e.Seq, name, change.To)
		} else {
			s.told = i
		}
	}
}

// announced checks that the events so far agree with a verified receipt.
func (j *judge) announced(d *device, s *story, r devices.Receipt, at time.Time) {
	w := j.writes[r.ID]
	if w == nil || j.lostBetween(w.admitted, at) {
		return
	}
	for name := range d.target(w) {
		if told := s.state[name]; !told.IsZero() && told != r.Observed[name] && !d.changedDuring(w) {
			j.breach(EventLost, d.id, at, "was verified at %s=%s, and its events still say %s", name, r.Observed[name], told)
		}
	}
}

// changedDuring is true if something else moved the device, or was about to, before the write ended.
func (d *device) changedDuring(w *write) bool {
	last := d.at(w.ended)
	return len(d.admittedIn(w.admitted, w.ended)) > 0 || !d.Device.Matches(d.target(w), last.Output) || last.Moving
}

// lostBetween reports whether the epoch may have changed with no event to show it yet.
func (j *judge) lostBetween(from, to time.Time) bool {
	return j.spans[subject{what: BadDisk}].overlap(from, to) || j.spans[subject{what: GatewayDown}].overlap(from, to)
}
