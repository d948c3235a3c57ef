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
	// timers counts the beginnings and ends of writes with a timer.
	timers int
}

// borrow must enclose each write with a timer.
func (o *ownersDuration) borrow() (done func()) {
	o.writing.Lock()
	count := func() {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.borrowed = true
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

// see takes the Set Duration from a read that began at the mark, and reports whether the owner's must be put back.
func (o *ownersDuration) see(seconds float64, mark int) (due bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	switch {
	case o.timers != mark:
		return false
	case !o.borrowed:
		o.seconds, o.known = seconds, true
	case o.known && seconds == o.seconds:
		o.borrowed = false
	}
	return o.borrowed && o.known
}

// keepDuration learns the owner's Set Duration from a read, or puts it back on a valve that is shut.
func (d *Driver) keepDuration(ctx context.Context, l *link, b *binding, values []hapconn.Value, mark int) {
	seconds, err := b.number(values, characteristic.TypeSetDuration)
	if err != nil || !d.owners.writing.TryLock() {
		return
	}
	defer d.owners.writing.Unlock()
	isZero := func(typ string) bool {
		n, err := b.number(values, typ)
		return err == nil && n == 0
	}
	isShut := isZero(characteristic.TypeInUse) && isZero(characteristic.TypeActive) // an active one may be about to open
	if !d.owners.see(seconds, mark) || !isShut {
		return
	}
	owners, _ := d.owners.value()
	w := &writing{binding: b}
	if w.set(characteristic.TypeSetDuration, owners) == nil {
		_ = d.send(ctx, l, w) // the next read tries again
	}
}
