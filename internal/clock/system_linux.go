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

func kernelSynced() bool {
	// The file serves where a sandbox forbids adjtimex.
	if _, err := os.Stat("/run/systemd/timesync/synchronized"); err == nil {
		return true
	}
	state, err := unix.Adjtimex(&unix.Timex{})
	return err == nil && state != unix.TIME_ERROR
}
