package steady

import "time"

// Instant is a point on the steady timeline. It is no date: Timeline.OnWall makes one of it.
// The zero Instant means never, or not yet.
type Instant struct{ t time.Time }

// FromTime is the reverse of Instant.Time.
func FromTime(t time.Time) Instant { return Instant{t} }

// Time is the instant as package safety takes it.
func (i Instant) Time() time.Time { return i.t }

// IsZero reports whether the instant is unset.
func (i Instant) IsZero() bool { return i.t.IsZero() }

// Add returns the instant that is d later.
func (i Instant) Add(d time.Duration) Instant { return Instant{i.t.Add(d)} }

// Sub returns the time from other to i.
func (i Instant) Sub(other Instant) time.Duration { return i.t.Sub(other.t) }

// Before reports whether i is earlier than other.
func (i Instant) Before(other Instant) bool { return i.t.Before(other.t) }

// After reports whether i is later than other.
func (i Instant) After(other Instant) bool { return i.t.After(other.t) }

// Equal reports whether both are the same instant.
func (i Instant) Equal(other Instant) bool { return i.t.Equal(other.t) }

// MarshalJSON writes the instant as the journal keeps it.
func (i Instant) MarshalJSON() ([]byte, error) { return i.t.MarshalJSON() }

// UnmarshalJSON is the reverse of MarshalJSON.
func (i *Instant) UnmarshalJSON(data []byte) error { return i.t.UnmarshalJSON(data) }

// Earlier returns the sooner of two deadlines, of which a zero one never comes.
func Earlier(a, b Instant) Instant {
	if a.IsZero() || (!b.IsZero() && b.Before(a)) {
		return b
	}
	return a
}

// Later returns the later of two instants.
func Later(a, b Instant) Instant {
	if a.After(b) {
		return a
	}
	return b
}
