package share

import (
	"testing"

	"readback/devices"
)

func TestNoCallerIsStarved(t *testing.T) {
	agent, owner := devices.Caller{Role: devices.Agent}, devices.Caller{Role: devices.Person}
	guest := devices.Caller{Role: devices.Person, Rights: devices.Rights{Areas: []string{"Hall"}}}
	total := 0
	for i, turn := range []struct {
		caller devices.Caller
		gets   int
	}{{agent, 50}, {guest, 50}, {agent, guaranteed}, {owner, 100}} {
		own := 0
		for ; Allows(turn.caller, own, total, 100); own++ {
			total++
		}
		if own != turn.gets {
			t.Errorf("caller %d got %d, want %d", i+1, own, turn.gets)
		}
	}
}
