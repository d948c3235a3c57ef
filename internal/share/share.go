// Package share divides something bounded, such as holds or event streams, so that no caller can starve another.
package share

import (
	"syscall"

	"readback/devices"
)

// guaranteed is what each caller gets whatever the others have taken.
const guaranteed = 4

// Allows reports whether a caller that has own of the total may take one more. A person with full
// rights may have the whole limit, whatever others have. Any other caller gets half of it while
// there is room, and a few when there is none.
func Allows(c devices.Caller, own, total, limit int) bool {
	if c.Role == devices.Person && c.Rights.Full() {
		return own < limit
	}
	return own < guaranteed || (own < limit/2 && total < limit)
}

// OpenFiles is how many files and sockets the process may have open, as far as that matters.
func OpenFiles() int {
	const plenty = 1 << 16
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		return plenty
	}
	return int(min(limit.Cur, plenty))
}
