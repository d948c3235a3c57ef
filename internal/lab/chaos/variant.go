package chaos

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	"readback/devices"
	"readback/internal/lab/rig"
	"readback/internal/store/journal"
	"readback/reconcile"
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
	// NoLogQueue writes a line to the log while it holds the engine's lock.
	NoLogQueue Variant = "no-log-queue"
	// NoMarker cannot tell that its journal was cut short.
	NoMarker Variant = "no-marker"
	// NoGaps takes a sensor's silence for news while its own link is down.
	NoGaps Variant = "no-gaps"
	// NoTrips has none.
	NoTrips Variant = "no-trips"
	// NoRecovery gives a device up for good once a read of it has failed.
	NoRecovery Variant = "no-recovery"
)

// Variants lists every variant.
func Variants() []Variant {
	return []Variant{Whole, SendAndAssume, TrustTheAck, NoReread, NoAtomicInterlock, NoSync, NoLogQueue, NoMarker, NoGaps, NoTrips, NoRecovery}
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
	stalled, outer := r.Options.WrapDriver, r.Options.WrapJournal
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
		r.Options.WrapJournal = func(j reconcile.Journal) reconcile.Journal { return unsynced{outer(j)} }
	case NoLogQueue:
		r.Options.WrapJournal = func(j reconcile.Journal) reconcile.Journal { return logging{outer(j), r.Output} }
	case NoMarker:
		r.Options.WrapJournal = func(j reconcile.Journal) reconcile.Journal {
			_ = os.Remove(filepath.Join(cfg.DataDir, journal.MarkerName)) // a broken disk has none
			return outer(j)
		}
	case NoGaps:
		r.HidesGaps = true
	case NoTrips:
		cfg.House.Trips = nil
	case NoRecovery:
		r.Options.WrapDriver = func(d devices.Device, inner devices.Driver) devices.Driver {
			return &unforgiving{Driver: stalled(d, inner)}
		}
	}
}

type logging struct {
	reconcile.Journal
	log io.Writer
}

func (j logging) Append(entry reconcile.Entry) reconcile.Commit {
	if len(entry.Records) > 0 {
		_, _ = io.WriteString(j.log, "a write\n") // the simulated terminal never fails
	}
	return j.Journal.Append(entry)
}

type unforgiving struct {
	devices.Driver
	failed atomic.Bool
}

func (u *unforgiving) Read(ctx context.Context) (devices.Observation, error) {
	obs, err := u.Driver.Read(ctx)
	if errors.Is(err, context.DeadlineExceeded) {
		u.failed.Store(true)
	}
	if u.failed.Load() {
		return devices.Observation{}, context.DeadlineExceeded
	}
	return obs, err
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
