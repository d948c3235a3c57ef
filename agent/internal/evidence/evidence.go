// Package evidence says what fresh readings prove.
package evidence

import (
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
