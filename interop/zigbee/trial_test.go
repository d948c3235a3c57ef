//go:build interop

package zigbee_test

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"time"

	"readback/devices"
	"readback/internal/lab/rig/rigtest"
)

// move is a request, and the key and the value in which the maker's converter shows it done.
type move struct {
	request, key string
	value        devices.Value
}

// moves are what a healthy device is asked in turn, and then a stuck one.
func (s *subject) moves() (healthy, stuck []move) {
	e := s.actuator
	at := func(n float64) move { return move{fmt.Sprint("position=", n), "position", devices.Number(n)} }
	switch e.Kind {
	case devices.Cover:
		healthy, stuck = []move{at(30), at(100)}, []move{at(0)}
		if slices.Contains(e.Properties, devices.Tilt) { // a tilt of 70 is raw 30 on most models
			healthy, stuck = append(healthy, move{"tilt=30", "tilt", devices.Number(30)}), append(stuck, move{"tilt=70", "tilt", devices.Number(70)})
		}
		return healthy, stuck
	case devices.Thermostat:
		return s.thermostatMoves()
	case devices.Lock:
		return []move{{"locked=true", "state", devices.Text("LOCK")}}, []move{{"locked=false", "state", devices.Text("UNLOCK")}}
	}
	key := "state"
	if !s.On[e.key("fan_state")].IsZero() && e.Kind == devices.Fan {
		key = "fan_state"
	} else if s.On[e.key(key)].IsZero() {
		key = "alarm"
	}
	on := move{fmt.Sprint(e.Kind.Power(), "=true"), key, s.On[e.key(key)]}
	healthy = []move{on}
	if slices.Contains(e.Properties, devices.Brightness) {
		healthy = append(healthy, move{"brightness=40", "brightness", devices.Number(102)})
	}
	// Off is whatever is not on.
	return healthy, []move{{fmt.Sprint(e.Kind.Power(), "=false"), key, devices.Value{}}}
}

// done reports whether the stand-in is as asked, and whether its converter says anything of that.
func (b *batch) done(s *subject, m move) (done, known bool) {
	return s.shows(call[devices.Value](b, "/truth?device=%d&key=%s", s.index, s.actuator.key(m.key)), m)
}

func (s *subject) shows(truth devices.Value, m move) (done, known bool) {
	switch {
	case truth.IsZero():
		return false, false
	case m.value.IsZero():
		return truth != s.On[s.actuator.key(m.key)], true
	case truth.Type() == devices.TypeNumber && s.actuator.Kind != devices.Thermostat:
		return math.Abs(truth.Number()-m.value.Number()) <= 2, true
	}
	return truth == m.value, true
}

// watch reports whether a command during the work left the stand-in as asked. A start that is not verified is shut again.
func (b *batch) watch(s *subject, m move, work func()) bool {
	past := func() []devices.Value {
		return call[[]devices.Value](b, "/past?device=%d&key=%s", s.index, s.actuator.key(m.key))
	}
	past()
	work()
	return slices.ContainsFunc(past(), func(truth devices.Value) bool {
		done, _ := s.shows(truth, m)
		return done
	})
}

func (b *batch) write(s *subject, m move) devices.Receipt {
	r, err := b.hub.Engine.Write(b.t.Context(), rigtest.Owner, rigtest.Request(s.actuator.ID+" "+m.request))
	if err != nil {
		r.Reason = err.Error()
	}
	return r
}

func (b *batch) tryModel(s *subject) {
	switch {
	case !s.Matched:
		s.end(notTestable, "the bridge takes the stand-in for another model")
	case s.actuator == nil && s.sensor == nil && s.button == nil:
		s.end(notTestable, "discovery makes no zigbee2mqtt entry of it")
	}
	// The sensor goes first, since what follows a command is rightly taken for the cache.
	if s.sensor != nil && (s.actuator == nil || s.sensor.isMeter()) {
		s.reading = b.trySensor(s)
	}
	if s.actuator != nil {
		b.tryActuator(s)
	} else if s.sensor != nil {
		s.end(s.reading, map[ending]string{notTestable: "the stand-in does not speak its maker's reports"}[s.reading])
	}
}

func (b *batch) tryActuator(s *subject) {
	healthy, stuck := s.moves()
	s.end(verifies, "")
	for i, m := range healthy {
		var r devices.Receipt
		everDone := b.watch(s, m, func() { r = b.write(s, m) })
		done, known := b.done(s, m)
		switch {
		case r.Outcome == devices.Verified && !done && (known || s.actuator.Kind == devices.Thermostat || m.key == "tilt"):
			s.wrong("%s was verified, and is not so", m.request)
		case !done && !everDone && i == 0:
			b.explainUnmoved(s, m, r)
			return
		case r.Outcome == devices.Failed && (done || everDone):
			s.wrong("%s failed, and was obeyed: %s", m.request, r.Reason)
		case r.Outcome != devices.Verified:
			s.end(unknown, m.request+": "+r.Reason)
		}
		if m.key == "tilt" {
			s.tilting = map[bool]ending{true: verifies, false: unknown}[r.Outcome == devices.Verified]
			if stayed, _ := b.done(s, healthy[i-1]); !stayed {
				s.wrong("%s moved its position", m.request)
			}
		}
	}
	b.checkRoom(s)
	if done, _ := b.done(s, healthy[0]); !done && s.actuator.isRelay() {
		return // the gateway has shut what it could not verify
	}
	if s.actuator.isRelay() {
		s.timer = call[int](b, "/timer?device=%d", s.index)
		// Ninety seconds, as seconds or as tenths.
		if s.timer != 0 && (s.timer < 85 || s.timer > 90) && (s.timer < 850 || s.timer > 900) {
			s.wrong("a start for 90 s set its timer to %d", s.timer)
		}
	}
	b.tryStuck(s, stuck)
}

func (b *batch) tryStuck(s *subject, moves []move) {
	call[devices.Value](b, "/stuck?device=%d&on=true", s.index)
	for _, m := range moves {
		r := b.write(s, m)
		if done, _ := b.done(s, m); r.Outcome == devices.Verified && !done {
			s.wrong("%s was verified while it was stuck", m.request)
		}
	}
	call[devices.Value](b, "/stuck?device=%d&on=false", s.index)
	b.setDirectly(s.actuator, `{"state":"OFF"}`)
}

// explainUnmoved tries the bridge's plain command, to tell our fault from the stand-in's.
func (b *batch) explainUnmoved(s *subject, m move, r devices.Receipt) {
	value, _ := json.Marshal(m.value)
	done := b.watch(s, m, func() {
		b.setDirectly(s.actuator, fmt.Sprintf(`{%q:%s}`, m.key, value))
		time.Sleep(1500 * time.Millisecond)
	})
	if done {
		s.end(undriven, fmt.Sprint(r.Outcome, ": ", r.Reason))
	} else {
		s.end(notTestable, "the bridge's own command shows no effect on the stand-in")
	}
}

func (b *batch) measure(s *subject, raw int, report bool) devices.Value {
	device := devices.Device{Class: s.sensor.Class}
	key := s.sensor.key(s.sensor.wiring.SensorKey(device))
	truth := call[devices.Value](b, "/measure?device=%d&key=%s&raw=%d&report=%t", s.index, key, raw, report)
	if truth.Type() == devices.TypeBool && s.sensor.wiring.Inverts(device) {
		return devices.Bool(!truth.Bool())
	}
	return truth
}

// trySensor has it measure three values. The gateway may not know one, and must never believe another.
func (b *batch) trySensor(s *subject) (end ending) {
	for _, raw := range []int{1840, 415, 96} {
		truth := b.measure(s, raw, true)
		if truth.IsZero() {
			return notTestable
		}
		end = b.awaitReading(s, truth)
	}
	return end
}

// awaitReading gives a wrong reading longer than a missing one, since on a busy machine the report may still be in the bridge.
func (b *batch) awaitReading(s *subject, truth devices.Value) ending {
	for began := time.Now(); ; {
		time.Sleep(100 * time.Millisecond)
		askedAfter := time.Since(began)
		status, _ := b.hub.Engine.Read(b.t.Context(), rigtest.Owner, s.sensor.ID)
		believed := status.Evidence.Verifies() && (status.Fresh || status.Traits.Sleepy)
		switch {
		case status.Evidence.Verifies() && status.State[devices.Measured] == truth:
			return verifies
		case !believed && askedAfter > 2*time.Second:
			return unknown
		case askedAfter > 20*time.Second:
			s.wrong("it measures %s, and reads %s", truth, status.State)
			return unknown
		}
	}
}

// tryWitness has a load reported once, which then ends unreported. Nothing may witness the start that follows.
func (b *batch) tryWitness(s *subject) {
	if b.measure(s, 1840, true).Number() <= 0 {
		return
	}
	time.Sleep(500 * time.Millisecond)
	b.measure(s, 0, false)
	healthy, _ := s.moves()
	s.witnessTried = true
	if r := b.write(s, healthy[0]); r.Outcome == devices.Verified || r.Evidence == devices.Witnessed {
		s.wrong("a start was %s and %s by a load that had ended", r.Outcome, r.Evidence)
	}
}
