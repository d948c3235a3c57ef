//go:build !linux

package clock

import "time"

func boot() (string, time.Duration) { return unknownBoot() }

// Laptops have battery clocks.
func kernelSynced() bool { return true }
