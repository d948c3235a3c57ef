package homekit

import (
	"context"
	"sync"

	"github.com/brutella/hap/characteristic"

	"readback/internal/transport/hapconn"
)

// ownersDuration is a valve's Set Duration as its owner had it. The gateway borrows that setting as a
// timer, and puts it back once a read shows the valve shut.
type ownersDuration struct {
	// writing is held while Set Duration is written, so that the owner's never follows a newer timer.
	writing sync.Mutex

	mu              sync.Mutex
	seconds         float64
	known, borrowed bool
	// ran is true once the valve was seen in use under the latest timer.
	ran bool
	// timers counts the beginnings and ends of writes with a timer.
	timers int
}

// borrow must enclose each write with a timer.
func (o *ownersDuration) borrow() (done func()) {
	o.writing.Lock()
	count := func() {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.borrowed, o.ran = true, false
		o.timers++
	}
	count()
	return func() {
		count()
		o.writing.Unlock()
	}
}

// mark names this moment for see.
func (o *ownersDuration) mark() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.timers
}

func (o *ownersDuration) value() (seconds float64, known bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.seconds, o.known
}

// valveRead is what one read told of a valve.
type valveRead struct {
	seconds       float64
	active, inUse bool
}

// see takes a read that began at the mark, and reports whether the owner's Set Duration must be put back.
func (o *ownersDuration) see(read valveRead, mark int) (due bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	switch {
	case o.timers != mark:
		return false
	case !o.borrowed:
		o.seconds, o.known = read.seconds, true
	case o.known && read.seconds == o.seconds:
		o.borrowed = false
	}
	o.ran = o.ran || read.inUse
	// An active valve that has not run may be about to open. One that has may stay active after its timer.
	isOver := !read.inUse && (!read.active || o.ran)
	return o.borrowed && o.known && isOver
}

// keepDuration learns the owner's Set Duration from a read, or puts it back on a valve that is shut.
func (d *Driver) keepDuration(ctx context.Context, l *link, b *binding, values []hapconn.Value, mark int) {
	seconds, err := b.number(values, characteristic.TypeSetDuration)
	if err != nil || !d.owners.writing.TryLock() {
		return
	}
	defer d.owners.writing.Unlock()
	inUse, err := b.number(values, characteristic.TypeInUse)
	active, activeErr := b.number(values, characteristic.TypeActive)
	if err != nil || !d.owners.see(valveRead{seconds, active != 0 || activeErr != nil, inUse != 0}, mark) {
		return
	}
	owners, _ := d.owners.value()
	w := &writing{binding: b}
	if w.set(characteristic.TypeSetDuration, owners) == nil {
		_ = d.send(ctx, l, w) // the next read tries again
	}
}
