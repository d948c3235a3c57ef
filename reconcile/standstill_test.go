package reconcile_test

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"readback/devices"
	. "readback/internal/lab/rig/rigtest"
)

// laggingCover moves by one step a second, whatever it is told, and does not say that it moves.
// A read that begins while lag is set is that late on its way there.
type laggingCover struct {
	devices.Driver
	began time.Time
	lag   atomic.Int64
}

func (c *laggingCover) Read(context.Context) (devices.Observation, error) {
	time.Sleep(time.Duration(c.lag.Swap(0)))
	position := devices.Number(float64(time.Since(c.began) / time.Second))
	return devices.Observation{State: devices.State{devices.Position: position}, Evidence: devices.Reported, Time: time.Now()}, nil
}

func TestALateQuestionDoesNotPassForAStandstill(t *testing.T) {
	const house = `devices: [{id: blind, kind: cover, verify: {timeout: 10s}, driver: {type: zigbee2mqtt, topic: blind}}]`
	RunStopped(t, house, func(t *testing.T, h *House) {
		cover := &laggingCover{began: time.Now()}
		h.Options.WrapDriver = func(_ devices.Device, d devices.Driver) devices.Driver {
			cover.Driver = d
			return cover
		}
		h.Up()
		h.Pass(time.Until(cover.began.Add(5 * time.Second)))
		cover.lag.Store(int64(1300 * time.Millisecond))
		h.Write("blind stop", devices.Unknown)
	})
}
