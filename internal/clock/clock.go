// Package clock gives the engine the machine's wall time, boot and clock quality.
package clock

import (
	"context"
	"strconv"
	"sync"
	"time"
)

// System is the machine's own clock.
type System struct {
	// Trust takes the wall time as right even if the kernel does not call it synchronised,
	// as on a board with a battery clock and no network.
	Trust bool
}

// Now implements reconcile.Clock.
func (System) Now() time.Time { return time.Now() }

// Boot implements reconcile.Clock.
func (System) Boot() (string, time.Duration) { return boot() }

// Synced implements reconcile.Clock.
func (s System) Synced() bool { return s.Trust || kernelSynced() }

// Simulated is a clock that can jump and reboot. Its time passes with the time package's.
type Simulated struct {
	mu       sync.Mutex
	offset   time.Duration
	bootedAt time.Time
	boots    int
	unsynced bool
}

// NewSimulated returns a synchronised clock on a machine that has just booted.
func NewSimulated() *Simulated { return &Simulated{bootedAt: time.Now()} }

// Now implements reconcile.Clock.
func (s *Simulated) Now() time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	return time.Now().Add(s.offset)
}

// Boot implements reconcile.Clock.
func (s *Simulated) Boot() (string, time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return "simulated-" + strconv.Itoa(s.boots), time.Since(s.bootedAt)
}

// Synced implements reconcile.Clock.
func (s *Simulated) Synced() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return !s.unsynced
}

// Jump sets the wall time by hand, after which the kernel no longer calls it synchronised.
func (s *Simulated) Jump(by time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.offset, s.unsynced = s.offset+by, true
}

// Reboot begins a new boot, with the clock not yet synchronised.
func (s *Simulated) Reboot() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.boots++
	s.bootedAt, s.unsynced = time.Now(), true
}

// Sync declares the wall time right.
func (s *Simulated) Sync() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unsynced = false
}

var processStart = time.Now()

// unknownBoot takes each start of the process for a reboot, which is the careful reading.
func unknownBoot() (string, time.Duration) {
	return "process-" + strconv.FormatInt(processStart.UnixNano(), 36), time.Since(processStart)
}

// Sleep waits for d, or until ctx ends. It returns the cause if ctx has ended.
func Sleep(ctx context.Context, d time.Duration) error {
	if d <= 0 { // under synctest, a timer that is already due can crash Go's race detector
		return context.Cause(ctx)
	}
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}
