// Package oracle judges a gateway by what its simulated devices truly did.
//
// It is told the config, what was done to the house, and what the gateway claimed. It never
// asks the gateway what it believes, apart from comparing that with the truth at the very end.
package oracle

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"readback/devices"
	"readback/reconcile"
	"readback/simulators"
)

// Circumstance is something that lasts for a time.
type Circumstance string

// The circumstances. Faulty and Held are about one device.
const (
	GatewayDown   Circumstance = "gateway down"
	PowerOff      Circumstance = "power off"
	BrokerDown    Circumstance = "broker down"
	LinkDown      Circumstance = "link down"
	JournalLost   Circumstance = "journal lost"
	BadNetwork    Circumstance = "bad network"
	BadDisk       Circumstance = "bad disk"
	Faulty        Circumstance = "faulty"
	Held          Circumstance = "held"
	EmergencyStop Circumstance = "emergency stop"
)

type subject struct {
	what   Circumstance
	device string
}

// write is what the gateway said of one write, and when.
type write struct {
	reconcile.Record
	// admitted is zero for a write that never got leave to send, and ended for one without an outcome.
	admitted, ended time.Time
	// approved is as it was at admission, which a crash may have kept out of the journal.
	approved bool
	// denied is its first outcome. If a crash lost that, the write may be refused again as one that waits.
	denied bool
}

// claim is a final receipt. A write has two if a power cut lost the first.
type claim struct {
	*write
	receipt devices.Receipt
	at      time.Time
}

type notice struct {
	reconcile.Notice
	at time.Time
}

type clockChange struct {
	at     time.Time
	offset time.Duration
}

// Record is everything that happened in one run. Its methods are safe for concurrent use.
type Record struct {
	house reconcile.House
	began time.Time

	mu      sync.Mutex
	last    time.Time
	devices map[string]*device
	order   []*device
	writes  map[string]*write
	// standIns are the writes made under an id while it did not reach its device.
	standIns map[string]bool
	// notices are what a subscriber got, and alerts are timed as they were raised.
	notices, alerts []notice
	spans           map[subject]spans
	resets          map[string][]time.Time
	// crashes are all ends of the gateway, losses those that took the journal with them, and
	// cleanStops the time that each clean one had.
	crashes, losses []time.Time
	cleanStops      spans
	heldUp          []time.Time
	answers         []answer
	sightings       []sighting
	firstIDs        map[string]string
	clock           []clockChange
	// lateness is the most that any message was held up.
	lateness time.Duration
}

// Watch begins to record a house.
func Watch(house reconcile.House, bodies []*simulators.Body) *Record {
	r := &Record{
		house: house, began: time.Now(), devices: map[string]*device{}, writes: map[string]*write{}, standIns: map[string]bool{},
		spans: map[subject]spans{}, resets: map[string][]time.Time{}, firstIDs: map[string]string{},
	}
	units := map[string]reconcile.Unit{}
	for _, unit := range house.Units {
		units[unit.Device.ID] = unit
	}
	for _, body := range bodies {
		d := &device{Unit: units[body.Device.ID], id: body.Device.ID}
		r.devices[d.id], r.order = d, append(r.order, d)
		body.Trace(func(trace simulators.Trace) {
			r.note(func(now time.Time) {
				trace.Time = now
				d.add(trace)
			})
		})
	}
	return r
}

// note gives each entry a time of its own, since much happens in one instant of a fake clock.
func (r *Record) note(entry func(now time.Time)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.last = later(time.Now(), r.last.Add(time.Nanosecond))
	entry(r.last)
}

// Now is a time after every entry so far.
func (r *Record) Now() (at time.Time) {
	r.note(func(now time.Time) { at = now })
	return at
}

// Set begins or ends a circumstance. The device is empty for one that concerns the whole house.
func (r *Record) Set(what Circumstance, device string, holds bool) {
	r.note(func(now time.Time) {
		all := r.spans[subject{what, device}]
		for i := range all {
			if !holds && all[i].to.After(now) {
				all[i].to = now
			}
		}
		if holds && !all.overlap(now, now) {
			r.spans[subject{what, device}] = append(all, span{now, never})
		}
	})
}

// Hold notes a hold that is being placed, and returns what takes the note back. Without a length it lasts until Released.
func (r *Record) Hold(ids []string, length time.Duration) (takeBack func()) {
	var held span
	r.note(func(now time.Time) {
		held = span{now, now.Add(length)}
		if length == 0 {
			held.to = never
		}
		for _, id := range ids {
			// One on an entry that reaches something else is not this device's.
			if !r.unconfigured(id).overlap(now, now) {
				r.spans[subject{Held, id}] = append(r.spans[subject{Held, id}], held)
			}
		}
	})
	return func() {
		r.note(func(time.Time) {
			for _, id := range ids {
				r.spans[subject{Held, id}] = slices.DeleteFunc(r.spans[subject{Held, id}], func(s span) bool { return s.from.Equal(held.from) })
			}
		})
	}
}

// Released notes that the holds on a device, by any of its ids, are lifted.
func (r *Record) Released(id string) {
	r.note(func(time.Time) { id = cmp.Or(r.firstIDs[id], id) })
	r.Set(Held, id, false)
}

// Reset notes that a person reset a trip.
func (r *Record) Reset(trip string, at time.Time) {
	r.note(func(time.Time) { r.resets[trip] = append(r.resets[trip], at) })
}

// Ended notes that the gateway's process is gone, with whatever it had not stored.
func (r *Record) Ended() { r.note(func(now time.Time) { r.crashes = append(r.crashes, now) }) }

// Lost notes that the journal has lost what it had stored. Starts must then wait for a person.
func (r *Record) Lost() {
	r.Set(JournalLost, "", true)
	r.note(func(now time.Time) { r.losses = append(r.losses, now) })
}

// CleanStop notes that the gateway begins to shut down, and how long it may take.
func (r *Record) CleanStop(wait time.Duration) {
	r.note(func(now time.Time) { r.cleanStops = append(r.cleanStops, span{now, now.Add(wait)}) })
}

// HeldUp notes that the engine stood still because its log did.
func (r *Record) HeldUp() { r.note(func(now time.Time) { r.heldUp = append(r.heldUp, now) }) }

// Late notes that messages may be held up this long.
func (r *Record) Late(by time.Duration) {
	r.note(func(time.Time) { r.lateness = max(r.lateness, by) })
}

// Clock notes what the gateway's wall clock shows now.
func (r *Record) Clock(wall time.Time) {
	r.note(func(now time.Time) { r.clock = append(r.clock, clockChange{now, wall.Sub(now)}) })
}

// Received notes what a subscriber got.
func (r *Record) Received(n reconcile.Notice) {
	r.note(func(now time.Time) { r.notices = append(r.notices, notice{n, now}) })
}

// Journal returns a journal that notes the moment of each admission and outcome.
func (r *Record) Journal(inner reconcile.Journal) reconcile.Journal { return spy{inner, r} }

type spy struct {
	reconcile.Journal
	record *Record
}

func (s spy) Append(entry reconcile.Entry) reconcile.Commit {
	for _, record := range entry.Records {
		s.record.note(func(now time.Time) { s.record.noteWrite(record, now) })
	}
	for _, n := range entry.Notices {
		if n.Alert != nil && !n.Alert.Cleared {
			s.record.note(func(now time.Time) { s.record.alerts = append(s.record.alerts, notice{n, now}) })
		}
	}
	return s.Journal.Append(entry)
}

func (r *Record) noteWrite(record reconcile.Record, now time.Time) {
	receipt := record.Receipt
	d, w := r.device(receipt.Device), r.writes[receipt.ID]
	if d == nil || (w == nil && r.standIns[receipt.ID]) {
		return // a virtual device has no truth but its own word
	}
	if w == nil && (r.unconfigured(d.id).overlap(now, now) || r.drainsStandIn(d, record)) {
		r.standIns[receipt.ID] = true
		return
	}
	// A decision that was never stored lets a write wait again, and a person approve it anew.
	if w != nil && receipt.Outcome == devices.Pending {
		if decided := later(w.admitted, w.ended); !decided.IsZero() && r.amnesia(decided).Before(now) {
			w = nil
		}
	}
	if w == nil {
		w = &write{}
		r.writes[receipt.ID] = w
	}
	w.Record = record
	switch {
	case receipt.Outcome == devices.Pending && w.admitted.IsZero():
		w.admitted, d.admitted = now, append(d.admitted, w)
		w.approved = receipt.ApprovedBy != ""
	case receipt.Outcome.Final():
		if w.ended.IsZero() {
			w.ended, w.denied = now, receipt.Outcome == devices.Denied
		}
		d.claims = append(d.claims, claim{w, receipt, now})
	}
}
