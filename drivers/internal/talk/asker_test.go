package talk

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"readback/devices"
)

// A slow device says everything twice. However many reads are given up, none gets an earlier one's answer.
func TestCopiesDoNotPutTheCountAhead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		asker := NewAsker([]devices.Property{devices.Measured})
		for round := range 6 {
			want := devices.State{devices.Measured: devices.Number(float64(round))}
			ctx, cancel := context.WithTimeout(t.Context(), time.Duration(100+round%2*5000)*time.Millisecond)
			got, err := asker.Read(ctx, func(context.Context) error {
				time.AfterFunc(300*time.Millisecond, func() { asker.Hear(want); asker.Hear(want) })
				return nil
			})
			if cancel(); round%2 == 1 && (err != nil || got.String() != want.String()) {
				t.Errorf("read %d got %s, %v", round, got, err)
			}
		}
		time.Sleep(time.Second)
	})
}
