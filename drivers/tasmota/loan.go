package tasmota

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"readback/drivers/internal/talk"
)

const (
	// maxOurs bounds the values that a loan knows as the gateway's own.
	maxOurs = 16
	// saveWait is how long a start waits for a slow disk.
	saveWait = 200 * time.Millisecond
)

// Store keeps a few bytes across restarts. Save(nil) forgets them. Either may fail without a word,
// since no device may depend on the disk.
type Store interface {
	Load() []byte
	Save(data []byte)
}

// Loan is one relay's PulseTime, a stored setting of its owner's that the gateway borrows as a timer.
// All drivers that reach the relay share one.
//
// It is out from before the first value is sent until the device repeats the owner's again.
// While it is out it is stored, or the next gateway would take what it finds for the owner's.
type Loan struct {
	store Store
	// sending is held while PulseTime is sent, so that a return never follows a newer timer.
	sending sync.Mutex
	// saving puts the saves in order, and loaded guards the one load.
	saving sync.Mutex
	loaded sync.Once

	mu sync.Mutex
	terms
	out, returning bool
	// told is closed once Owners is known.
	told chan struct{}
	// changedAt is when the device's value last changed by the gateway's hand.
	changedAt time.Time
	// version counts the values and starts that were sent, and starting the starts under way.
	version, starting int
}

// terms are what is stored of a loan.
type terms struct {
	Owners int   `json:"owners"`
	Ours   []int `json:"ours"`
}

// NewLoan returns a loan that is kept in a store, or only in memory if that is nil.
func NewLoan(store Store) *Loan { return &Loan{store: store, told: make(chan struct{})} }

// load takes up a loan that an earlier gateway left out.
func (l *Loan) load() {
	l.loaded.Do(func() {
		var stored terms
		if l.store == nil || json.Unmarshal(l.store.Load(), &stored) != nil {
			return
		}
		l.mu.Lock()
		defer l.mu.Unlock()
		l.terms, l.out = stored, true
		l.markKnown()
	})
}

// save stores the loan as it stands, in the background.
func (l *Loan) save() <-chan struct{} {
	done := make(chan struct{})
	go func() {
		defer close(done)
		if l.store != nil {
			l.saving.Lock()
			defer l.saving.Unlock()
			l.store.Save(l.encode())
		}
	}()
	return done
}

func (l *Loan) encode() []byte {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.out {
		return nil
	}
	data, _ := json.Marshal(l.terms) // it holds only numbers
	return data
}

func (l *Loan) markKnown() {
	select {
	case <-l.told:
	default:
		close(l.told)
	}
}

// isOut reports whether the device may hold a value of the gateway's.
func (l *Loan) isOut() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.out
}

// borrow must precede each value that is sent.
func (l *Loan) borrow(ctx context.Context, value int) {
	l.mu.Lock()
	first := !l.out
	if first && time.Since(l.changedAt) > talk.AnswerLasts {
		l.Ours = nil // no answer that names one of them is still on its way
	}
	l.Ours = append(l.Ours[max(len(l.Ours)-maxOurs+1, 0):], value)
	l.out, l.returning, l.changedAt = true, false, time.Now()
	l.version++
	l.mu.Unlock()
	saved := l.save()
	if !first {
		return
	}
	select {
	case <-saved:
	case <-time.After(saveWait):
	case <-ctx.Done():
	}
}

// beginStart and endStart enclose a start, during which "off" does not mean that the run is over.
func (l *Loan) beginStart() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.starting++
	l.version++
}

func (l *Loan) endStart() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.starting--
	l.version++
}

// mark names this moment for beginReturn.
func (l *Loan) mark() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.version
}

// beginReturn gives the value to put back, unless nothing is out or a timer or a start was sent since the mark.
func (l *Loan) beginReturn(mark int) (owners int, due bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	due = l.out && l.version == mark && l.starting == 0
	l.returning = l.returning || due
	return l.Owners, due
}

// owners is the owner's value, or 0 if the device has never told it.
func (l *Loan) owners() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.Owners
}

// hear takes the device's word on its PulseTime. Any value that the gateway did not send is the owner's.
func (l *Loan) hear(value int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	isLate := l.out || time.Since(l.changedAt) < talk.AnswerLasts
	switch {
	case l.returning && value == l.Owners:
		l.out, l.returning, l.changedAt = false, false, time.Now()
		l.save()
	case isLate && slices.Contains(l.Ours, value):
	default:
		if l.out && value != l.Owners {
			l.save() // it takes the lock, and so sees the new value
		}
		l.Owners = value
		l.markKnown()
	}
}
