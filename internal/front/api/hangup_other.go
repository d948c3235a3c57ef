//go:build !linux

package api

// hungUp cannot tell on a machine that is only used for development.
func hungUp(uintptr) bool { return false }
