package clock

import (
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

func boot() (string, time.Duration) {
	var uptime unix.Timespec
	id, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	if err != nil || unix.ClockGettime(unix.CLOCK_BOOTTIME, &uptime) != nil {
		return unknownBoot()
	}
	return strings.TrimSpace(string(id)), time.Duration(uptime.Nano())
}

// unknownError is the kernel's maximum error from the boot, or a setting by hand, until a time server has spoken.
const unknownError = 16 * time.Second

func kernelSynced() bool {
	var state unix.Timex
	if _, err := unix.Adjtimex(&state); err == nil {
		return time.Duration(state.Maxerror)*time.Microsecond < unknownError
	}
	// The file serves where a sandbox forbids adjtimex. It stays when the clock is set by hand.
	_, err := os.Stat("/run/systemd/timesync/synchronized")
	return err == nil
}
