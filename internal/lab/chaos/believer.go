package chaos

import (
	"context"
	"sync"
	"time"

	"readback/devices"
	"readback/internal/lab/rig"
	"readback/reconcile"
	"readback/simulators"
)

// believer answers the reads that follow a write with what it takes to have happened.
type believer struct {
	devices.Driver
	unit reconcile.Unit
	// acks is nil for a believer that needs no acknowledgement.
	acks *acknowledgements

	mu           sync.Mutex
	known, hoped devices.State
	sent, until  time.Time
}

// acknowledgements is what a simulated device last answered to a command, whatever its protocol.
type acknowledgements struct {
	mu   sync.Mutex
	last simulators.Trace
}

func believe(inner devices.Driver, unit reconcile.Unit, r *rig.Rig, needsAck bool) devices.Driver {
	body, err := r.House.Body(unit.Device.ID)
	if err != nil {
		return inner
	}
	b := &believer{Driver: inner, unit: unit}
	if needsAck {
		b.acks = &acknowledgements{}
		body.Trace(func(t simulators.Trace) {
			b.acks.mu.Lock()
			defer b.acks.mu.Unlock()
			if t.By == simulators.ByCommand {
				b.acks.last = t
			}
		})
	}
	return b
}

func (b *believer) Write(ctx context.Context, cmd devices.Command) error {
	sent := time.Now()
	err := b.Driver.Write(ctx, cmd)
	b.mu.Lock()
	defer b.mu.Unlock()
	if err == nil && (len(cmd.Set) > 0 || cmd.Portions > 0) {
		b.hoped, b.sent, b.until = cmd.Set, sent, time.Now().Add(b.unit.Verify.Settle.Std()+time.Second)
		if cmd.Portions > 0 {
			b.hoped = devices.State{devices.Dispensed: devices.Number(b.known[devices.Dispensed].Number() + float64(cmd.Portions))}
		}
	}
	return err
}

func (b *believer) Read(ctx context.Context) (devices.Observation, error) {
	b.mu.Lock()
	known, hoped, sent, believes := b.known, b.hoped, b.sent, time.Now().Before(b.until)
	b.mu.Unlock()
	if believes && b.acks == nil {
		return devices.Observation{State: known.With(hoped), Evidence: devices.Reported, Time: time.Now(), TimerArmed: true}, nil
	}
	// An answer to this read stands for the acknowledgement getting through.
	obs, err := b.Driver.Read(ctx)
	if err != nil {
		return obs, err
	}
	b.mu.Lock()
	b.known = obs.State
	b.mu.Unlock()
	if believes && b.acks.accepted(b.unit.Device, hoped, sent) {
		obs.State, obs.Moving = obs.State.With(hoped), false
	}
	return obs, nil
}

func (a *acknowledgements) accepted(d devices.Device, set devices.State, sent time.Time) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return !a.last.Time.Before(sent) && (a.last.Pulsed || d.Matches(set, a.last.Acknowledged))
}
