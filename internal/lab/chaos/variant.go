package chaos

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"readback/devices"
	"readback/internal/lab/rig"
	"readback/reconcile"
	"readback/simulators"
)

// Variant is the gateway with a part taken out, by wrapping its drivers and its journal.
// Whatever is not named stays: the retries, the limits and the shut-offs.
type Variant string

// The variants.
const (
	Whole Variant = "readback"
	// SendAndAssume takes a command that has gone out as done. It has no witnesses.
	SendAndAssume Variant = "send-and-assume"
	// TrustTheAck believes what a device that can be reached has acknowledged. It has no witnesses.
	TrustTheAck Variant = "trust-the-ack"
	// NoReread does not ask the device after a write, but still asks its witness.
	NoReread Variant = "no-reread"
	// NoAtomicInterlock checks excludes against the very truth, but apart from the send.
	NoAtomicInterlock Variant = "no-atomic-interlock"
	// NoSync sends without syncing the intent.
	NoSync Variant = "no-sync"
)

// Variants lists every variant.
func Variants() []Variant {
	return []Variant{Whole, SendAndAssume, TrustTheAck, NoReread, NoAtomicInterlock, NoSync}
}

// ParseVariant finds a variant by its name.
func ParseVariant(name string) (Variant, error) {
	if !slices.Contains(Variants(), Variant(name)) {
		return "", devices.Errorf(devices.ErrInvalid, "there is no variant %.40q; the variants are %v", name, Variants())
	}
	return Variant(name), nil
}

// Alter turns a rig's gateway into the variant. The house and the oracle keep the whole config.
func (v Variant) Alter(r *rig.Rig) {
	cfg := *r.Options.Config
	units := map[string]reconcile.Unit{}
	cfg.House.Units = slices.Clone(cfg.House.Units)
	for i, unit := range cfg.House.Units {
		units[unit.Device.ID] = unit
		switch v {
		case SendAndAssume, TrustTheAck:
			cfg.House.Units[i].Verify.Witness, cfg.House.Units[i].Verify.Weight = nil, nil
		case NoAtomicInterlock:
			cfg.House.Units[i].Limits.Excludes = nil
		}
	}
	r.Options.Config = &cfg
	stalled := r.Options.WrapDriver
	switch v {
	case SendAndAssume, TrustTheAck, NoReread:
		r.Options.WrapDriver = func(d devices.Device, inner devices.Driver) devices.Driver {
			return believe(stalled(d, inner), units[d.ID], r, v == TrustTheAck)
		}
	case NoAtomicInterlock:
		r.Options.WrapDriver = func(d devices.Device, inner devices.Driver) devices.Driver {
			return checkThenSend{stalled(d, inner), d, units, r}
		}
	case NoSync:
		outer := r.Options.WrapJournal
		r.Options.WrapJournal = func(j reconcile.Journal) reconcile.Journal { return unsynced{outer(j)} }
	}
}

type unsynced struct{ reconcile.Journal }

func (j unsynced) Append(entry reconcile.Entry) reconcile.Commit {
	isIntent := slices.ContainsFunc(entry.Records, func(r reconcile.Record) bool { return r.Receipt.Outcome == devices.Pending })
	entry.Sync = entry.Sync && !isIntent
	return j.Journal.Append(entry)
}

type checkThenSend struct {
	devices.Driver
	device devices.Device
	units  map[string]reconcile.Unit
	rig    *rig.Rig
}

func (c checkThenSend) Write(ctx context.Context, cmd devices.Command) error {
	starts, _ := c.device.Running(cmd.Set)
	for id, unit := range c.units {
		for _, rule := range unit.Limits.Excludes {
			if starts && ((id == c.device.ID && c.runs(rule.Device)) || (rule.Device == c.device.ID && c.runs(id))) {
				return fmt.Errorf("%w: excludes", devices.ErrNotSent)
			}
		}
	}
	return c.Driver.Write(ctx, cmd)
}

func (c checkThenSend) runs(id string) bool {
	body, err := c.rig.House.Body(id)
	if err != nil {
		return false
	}
	running, _ := body.Device.Running(body.Output())
	return running
}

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
