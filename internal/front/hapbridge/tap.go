package hapbridge

import (
	"context"
	"errors"
	"time"

	"readback/devices"
	"readback/internal/transport/hapconn"
)

const (
	// confirmWait is how long the answer waits for a device whose tile has only on and off, so that
	// the answer is all that can tell of a failure. It outlasts the default time limit of a write.
	confirmWait = 4 * time.Second
	// admitWait is for a tile that can show "opening". It leaves time for a denial.
	admitWait = 500 * time.Millisecond
)

// tap is what one request asks of one device.
type tap struct {
	tile    *tile
	request devices.Request
	// seconds is set if a valve's run time was chosen.
	seconds *float64
	invalid bool
	// begun is true once the device's status has shown the tap as wanted. From then on the status alone tells.
	begun  bool
	points []*point
	// indexes are the places of its values in the request.
	indexes []int
}

func newTap(t *tile) *tap {
	return &tap{tile: t, request: devices.Request{Device: t.device.ID, Set: devices.State{}}}
}

func (t *tap) add(index int, p *point, value devices.Value) hapconn.Status {
	if !p.accepts(value) {
		t.invalid = true
		return hapconn.InvalidValue
	}
	if p.write != nil {
		p.write(t, value.Number())
	}
	t.points, t.indexes = append(t.points, p), append(t.indexes, index)
	return hapconn.OK
}

// complete turns the values into a request. Apple Home sends a scene's every value, even with "off".
// The bridge's lock must be held.
func (t *tap) complete() hapconn.Status {
	d, set := t.tile.device, t.request.Set
	running, switches := d.Running(set)
	if level, given := set[d.Kind.Level()]; (switches && !running) || (given && level.Number() == 0) {
		t.request.Set = d.Off()
		return hapconn.OK
	}
	switch {
	case t.request.Action == devices.Stop:
		t.request.Set = nil
	case t.invalid:
		return hapconn.InvalidValue
	case t.request.Action == devices.Dispense && t.tile.asked != nil:
		return hapconn.Busy
	case !set[devices.Color].IsZero():
		delete(set, devices.ColorTemp)
	case !set[devices.Direction].IsZero() && t.tile.isRunning():
		set[devices.On] = devices.Bool(true)
	case running && d.Kind == devices.Valve:
		seconds := t.tile.seconds
		if t.seconds != nil {
			seconds = *t.seconds
		}
		t.request.For = devices.Duration(time.Duration(seconds) * time.Second)
	}
	return hapconn.OK
}

// carryOut sends a tap down the write path and returns its answer.
func (b *Bridge) carryOut(t *tap) hapconn.Status {
	b.mu.Lock()
	status := t.complete()
	b.mu.Unlock()
	section := b.section.Load()
	switch moves := len(t.request.Set) > 0 || t.request.Action != ""; {
	case status != hapconn.OK || (!moves && t.seconds == nil):
		return status
	case section.ReadOnly || !section.Shows(t.tile.device):
		return hapconn.NoPrivileges
	case moves:
		status = b.submit(t)
	}
	// The disk comes last, so that it holds up no stop.
	if t.seconds != nil && !b.keepSeconds(t.tile, *t.seconds) && t.request.For == 0 {
		return hapconn.NoResources
	}
	return status
}

func (b *Bridge) submit(t *tap) hapconn.Status {
	caller, wait := b.caller(), confirmWait
	if t.tile.showsProgress {
		wait = admitWait
	}
	ctx, cancel := context.WithTimeout(b.ctx, wait)
	defer cancel()
	receipt, err := b.hub.Engine.Submit(caller, t.request)
	if err == nil && receipt.Outcome == devices.Pending {
		b.mu.Lock()
		t.tile.asked = t
		b.refresh(t.tile)
		b.mu.Unlock()
		if later, waitErr := b.hub.Engine.Wait(ctx, caller, receipt.ID); waitErr == nil {
			receipt = later
		}
	}
	if receipt.Outcome != devices.Pending {
		b.conclude(t, false)
		return answerFor(receipt, err)
	}
	b.work.Go(func() {
		final, _ := b.hub.Engine.Wait(b.ctx, caller, receipt.ID) // without a receipt the tile shows what the device says
		b.conclude(t, final.Outcome == devices.Denied)
	})
	// An error would invite a second tap, and so a second portion.
	if t.tile.showsProgress || t.request.Action == devices.Dispense {
		return hapconn.OK
	}
	return hapconn.TimedOut
}

// conclude lets the tile fall back to the truth. The controller has drawn what it wrote,
// so it is told of those values even if they never changed here.
func (b *Bridge) conclude(t *tap, deniedLate bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	current := b.byDevice[t.request.Device]
	if current == nil {
		return
	}
	if current.asked == t {
		current.asked = nil
	}
	current.failed = current.failed || deniedLate
	for _, written := range t.points {
		if p := b.points[written.id]; p != nil {
			p.value = devices.Value{}
		}
	}
	b.refresh(current)
}

func answerFor(r devices.Receipt, err error) hapconn.Status {
	switch outcome := r.Outcome; {
	case errors.Is(err, devices.ErrInvalid):
		return hapconn.InvalidValue
	case errors.Is(err, devices.ErrBusy), outcome == devices.Superseded:
		return hapconn.Busy
	case r.Settled():
		return hapconn.OK
	case outcome == devices.Denied:
		return hapconn.NotAllowedNow
	case outcome == devices.AwaitingApproval:
		return hapconn.NotAuthorized
	case outcome == devices.Unknown:
		return hapconn.TimedOut
	}
	return hapconn.NoResponse
}

func (b *Bridge) keepSeconds(t *tile, seconds float64) bool {
	if err := b.store.update(func(s *saved) error {
		if slot, known := s.Slots[t.device.ID]; known {
			slot.Seconds = &seconds
			s.Slots[t.device.ID] = slot
		}
		return nil
	}); err != nil {
		b.hub.Log.Error("a valve's run time from Apple Home cannot be stored", "device", t.device.ID, "error", err)
		return false
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	t.seconds = seconds
	b.refresh(t)
	return true
}
