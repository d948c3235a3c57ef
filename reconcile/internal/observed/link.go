package observed

// missesUntilUnavailable lets one lost read pass.
const missesUntilUnavailable = 2

// Link is whether a device can be reached.
type Link struct {
	available bool
	problem   string
	misses    int
}

// Available reports whether the device is taken to be within reach.
func (l *Link) Available() bool { return l.available }

// Problem says what last went wrong in reaching the device.
func (l *Link) Problem() string { return l.problem }

// Missing reports whether the device failed to answer when it was last asked, or is offline.
func (l *Link) Missing() bool { return l.misses > 0 }

// MissedOnce reports whether one read, and only one, has gone unanswered.
func (l *Link) MissedOnce() bool { return l.misses == 1 }

// Silent reports whether more than one read has gone unanswered, or the device is offline.
func (l *Link) Silent() bool { return l.misses >= missesUntilUnavailable }

// SetAvailable reports whether that is a change.
func (l *Link) SetAvailable(available bool, problem string) (changed bool) {
	changed = l.available != available
	l.available, l.problem = available, problem
	return changed
}

// Regain takes the device as within reach, and reports whether that is a change.
func (l *Link) Regain() (changed bool) {
	l.misses = 0
	return l.SetAvailable(true, "")
}

// Miss counts a read without an answer, and reports whether the device has become unavailable by it.
func (l *Link) Miss(problem string) (changed bool) {
	l.misses++
	return l.SetAvailable(l.available && !l.Silent(), problem)
}

// Lose takes the device as out of reach at once, and reports whether that is a change.
func (l *Link) Lose(problem string) (changed bool) {
	l.misses = missesUntilUnavailable
	return l.SetAvailable(false, problem)
}
