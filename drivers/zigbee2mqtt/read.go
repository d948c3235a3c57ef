package zigbee2mqtt

import (
	"context"
	"maps"
	"strings"
	"time"

	"readback/devices"
	"readback/drivers/internal/talk"
	"readback/internal/clock"
)

const (
	// keyPrefix begins a read's key. The bridge never caches a key that begins with action_.
	keyPrefix = "action_rb"
	// firstReask is longer than on Wi-Fi, since each question costs the mesh air time.
	firstReask = 600 * time.Millisecond
	// checkLasts is for how long after a write reads are taken to be checking it.
	checkLasts = 10 * time.Second
	// standsFor is how long a cover must show one position to have arrived.
	standsFor = 700 * time.Millisecond
	// settingsWait lets the bridge's retained settings arrive before the first routine read.
	settingsWait = 200 * time.Millisecond
	// A battery device fetches its messages about every 7 seconds, and each costs it charge.
	batteryReask, batteryRest = 8 * time.Second, time.Hour
)

// Read implements devices.Driver.
func (d *Driver) Read(ctx context.Context) (devices.Observation, error) {
	if devices.AtRest(ctx) && d.isSpared(ctx) {
		return devices.Observation{}, devices.ErrNoRead
	}
	obs, err := d.readOnce(ctx)
	if err != nil || obs.Moving || !d.mayBePassing(obs.State) {
		return obs, err
	}
	if clock.Sleep(ctx, standsFor) != nil {
		return devices.Observation{}, ctx.Err()
	}
	again, err := d.readOnce(ctx)
	again.Moving = err == nil && !maps.Equal(obs.State, again.State)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.cover.arriving = err != nil || again.Moving
	return again, err
}

// mayBePassing reports whether a cover is at its target, and has not been seen to stand there.
// It may have missed the command, and be on its way to an earlier one's. It cannot pass an end.
func (d *Driver) mayBePassing(state devices.State) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	midway := func(name devices.Property) bool { return state[name].Number() > 0 && state[name].Number() < 100 }
	turning := !d.sent[devices.Tilt].IsZero() && midway(devices.Tilt)
	return d.cover.arriving && (midway(devices.Position) || turning) && d.device.Matches(d.sent, state)
}

func (d *Driver) readOnce(ctx context.Context) (devices.Observation, error) {
	var state devices.State
	var err error
	switch d.method() {
	case readRaw:
		state, err = d.readRaw(ctx)
	case readGet:
		state, err = d.asker.Read(ctx, d.get)
	case readReports, readNone:
		err = devices.ErrNoRead
	default:
		err = errNoEvidence
		if d.device.Traits.Sleepy {
			err = devices.ErrNoRead
		}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.endedAt = time.Now()
	if err != nil {
		return devices.Observation{}, err
	}
	// A cover does not say that it moves, so one that was just seen elsewhere is taken to.
	moving := d.device.Kind == devices.Cover && time.Since(d.readAt) < 2*time.Second && !maps.Equal(state, d.read)
	d.read, d.readAt, d.hinted = state, time.Now(), false
	return devices.Observation{State: state, Evidence: devices.Reported, Time: d.readAt, Moving: moving, TimerArmed: d.timer.armed}, nil
}

// isSpared reports whether a routine read would cost more than it tells.
func (d *Driver) isSpared(ctx context.Context) bool {
	if _, told := d.bridge.options(d.cfg.Topic); !told {
		_ = clock.Sleep(ctx, settingsWait) // the read that follows sees the context's end
	}
	if d.readsPublishActions() {
		return true
	}
	battery := d.model().battery
	d.mu.Lock()
	defer d.mu.Unlock()
	return battery && !d.hinted && time.Since(d.readAt) < batteryRest
}

// readsPublishActions reports whether the bridge makes an action of each answer, which sets off the owner's automations.
func (d *Driver) readsPublishActions() bool {
	o, _ := d.bridge.options(d.cfg.Topic)
	return isSet(o.StateAction) && d.device.Kind.Power() != "" && d.model().power == keyState
}

func (d *Driver) get(ctx context.Context) error {
	payload := talk.Object{}
	for _, key := range d.getKeys() {
		talk.Put(payload, strings.TrimSuffix(key, d.cfg.key("")), "")
	}
	if _, err := d.lane().enter(ctx); err != nil {
		return err
	}
	return d.publish(ctx, "get", payload.Bytes())
}

func (d *Driver) lane() lane {
	d.mu.Lock()
	defer d.mu.Unlock()
	if time.Since(d.sentAt) < checkLasts || d.device.Risk == devices.Irreversible {
		return d.bridge.checks
	}
	return d.bridge.polls
}

const (
	readsAtOnce = 4
	// readHolds is when a read gives up its place unanswered, so that dead devices block nobody.
	readHolds = 100 * time.Millisecond
)

// lane paces reads for the mesh.
type lane chan struct{}

func newLane() lane { return make(lane, readsAtOnce) }

func (l lane) enter(ctx context.Context) (leave func(), err error) {
	select {
	case l <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	timer := time.AfterFunc(readHolds, func() { <-l })
	return func() {
		if timer.Stop() {
			<-l
		}
	}, nil
}
