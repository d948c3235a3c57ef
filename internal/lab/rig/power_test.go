package rig_test

import (
	"context"
	"strconv"
	"testing"
	"time"

	"readback/internal/lab/rig/rigtest"
	"readback/internal/store/journal"
)

func TestPowerCutLosesExactlyWhatWasNotSynced(t *testing.T) {
	// 1500 commits take the log past a checkpoint.
	for _, earlier := range []int{0, 1500} {
		rigtest.Run(t, "devices: [{id: a, kind: light, driver: {type: virtual}}]", func(t *testing.T, h *rigtest.House) {
			save := func(key string, synced bool) {
				h.Must(journal.Save(context.Background(), h.Hub.Journal, key, &key, synced))
			}
			for i := range earlier {
				save("filler/"+strconv.Itoa(i), false)
			}
			save("test/before", false)
			save("test/synced", true)
			save("test/after", false)
			h.Pass(time.Millisecond)
			h.Must(h.PowerCut())
			h.Up()
			saved, err := h.Hub.Journal.Saved("test/")
			h.Must(err)
			if len(saved) != 2 || saved["test/after"] != nil || h.Hub.Journal.Lost() != "" {
				t.Errorf("after %d commits the journal has %s (lost: %q)", earlier, saved, h.Hub.Journal.Lost())
			}
			if h.Hub.Engine.Health().ClockTrusted {
				t.Error("the clock is trusted after a power cut")
			}
		})
	}
}
