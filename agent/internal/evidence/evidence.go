// Package evidence says what fresh readings prove: of a write, and of a question.
package evidence

import (
	"readback/agent/internal/grammar"
	"readback/devices"
)

// Standing is what the finish gate found of one write.
type Standing int

const (
	// Holds means that it was verified, and a fresh read still agrees.
	Holds Standing = iota
	// Undone means that it was verified, and the device has changed since.
	Undone
	// Unconfirmed means that it was verified, and the device has since fallen silent.
	Unconfirmed
	// Unverified means that the receipt's own outcome says what went wrong, or what it waits for.
	Unverified
	// Already means that a quiet device last said that it was so, and has said nothing else since.
	Already
)

// Finding is one write as the gate found it.
type Finding struct {
	Receipt  devices.Receipt
	Status   devices.Status
	Standing Standing
	// Excused is true if silence does not spoil the task: the device is often unpowered, and switched off in a group.
	Excused bool
}

// Proves reports whether a status that was just asked for is evidence of the present.
func Proves(s devices.Status) bool {
	return s.Evidence.Verifies() && (s.Fresh || (s.Traits.Sleepy && s.Available))
}

// Tally sorts devices by what fresh evidence says of a test.
type Tally struct{ Yes, No, Unknown []devices.Status }

// Judge tallies the devices.
func Judge(test grammar.Test, statuses []devices.Status) (t Tally) {
	for _, s := range statuses {
		if !Proves(s) || s.Moving {
			t.Unknown = append(t.Unknown, s)
			continue
		}
		switch holds, known := test.Holds(s.Device, s.State); {
		case !known:
			t.Unknown = append(t.Unknown, s)
		case holds:
			t.Yes = append(t.Yes, s)
		default:
			t.No = append(t.No, s)
		}
	}
	return t
}

// Verdict is known only if the devices that did not tell could not change it.
func (t Tally) Verdict(every bool) (holds, known bool) {
	if every {
		return len(t.No)+len(t.Unknown) == 0, len(t.No) > 0 || len(t.Unknown) == 0
	}
	return len(t.Yes) > 0, len(t.Yes) > 0 || len(t.Unknown) == 0
}
