package reconcile

import (
	"cmp"
	"log/slog"
	"time"

	"readback/devices"
	"readback/safety"
)

// House is a checked configuration: every id it mentions exists.
type House struct {
	Units    []Unit
	Budgets  []safety.SharedBudget
	Trips    []safety.Trip
	Location *time.Location
	// Language is that of the plain sentences: zh for Chinese, and otherwise English.
	Language string
	// Fahrenheit is true if those sentences give temperatures in °F.
	Fahrenheit bool
}

// Unit is one device with its rules.
type Unit struct {
	Device devices.Device
	// Wiring tells Options.Open how to reach the device. It is stored with an owed
	// shut-off, so that the shut-off outlives the device's entry in the config.
	Wiring string
	Limits safety.Limits
	Verify Verify
	// SuppliedBy is the pump that starts and stops with this zone.
	SuppliedBy string
	// Enforce restores the wanted state after a change from outside.
	Enforce bool
	// Volatile devices forget their state when the gateway stops.
	Volatile bool
}

// Verify says how writes to a device are proved. A zero field takes its default.
type Verify struct {
	// Timeout bounds the whole write, retries included.
	Timeout devices.Duration `json:"timeout,omitempty"`
	// Settle is how long after a send the evidence begins to count.
	Settle devices.Duration `json:"settle,omitempty"`
	// Poll is how often an idle device is read.
	Poll devices.Duration `json:"poll,omitempty"`
	// Late is how long a start that was not verified is watched for.
	Late devices.Duration `json:"late,omitempty"`
	// Witness holds exactly while the device is truly on, open or locked.
	Witness *devices.Condition `json:"witness,omitempty"`
	// Weight proves a dose by a scale.
	Weight *Weight `json:"weight,omitempty"`
}

// Weight is a sensor whose value changes by about PerPortion with each portion.
type Weight struct {
	Device     string  `json:"device"`
	PerPortion float64 `json:"per_portion"`
}

// Clock is the machine's idea of the date. Durations never depend on it.
type Clock interface {
	// Now is the wall time, which may jump.
	Now() time.Time
	// Boot identifies this boot of the machine and says how long it has lasted.
	Boot() (id string, uptime time.Duration)
	// Synced reports whether the wall time was last set by a good source, in this boot.
	Synced() bool
}

// Options are what the engine needs from its surroundings.
type Options struct {
	Journal Journal
	Clock   Clock
	// Open makes a driver, without I/O.
	Open func(device devices.Device, wiring string) (devices.Driver, error)
	// Identify names the physical thing that a wiring reaches. Limits, latches and debts follow that name
	// through any edit of the house, and units with one name share them. The name is stored, so it must
	// not change. Without one, a unit is known by its id and its wiring.
	Identify func(device devices.Device, wiring string) string
	// Authorize returns the caller's present rights when a write that waited is approved,
	// or false if the caller's token is gone. Nil trusts the caller as it was.
	Authorize func(devices.Caller) (devices.Caller, bool)
	// JournalLost says, if not empty, that earlier history is gone and why.
	// Starts are then denied until a person resumes.
	JournalLost string
	// Log may be slow or blocked: the engine never waits for it.
	Log *slog.Logger
}

func (u *Unit) timeout() time.Duration {
	fallback := 3 * time.Second
	if u.Device.Kind == devices.Cover || u.Device.Kind == devices.Dispenser {
		fallback = time.Minute
	}
	return cmp.Or(u.Verify.Timeout.Std(), cmp.Or(u.Device.Traits.Timeout, fallback)+u.Verify.Settle.Std())
}

func (u *Unit) readTimeout() time.Duration {
	return min(cmp.Or(u.Device.Traits.ReadTimeout, 2*time.Second), u.timeout())
}

func (u *Unit) lateWindow() time.Duration {
	return cmp.Or(u.Verify.Late.Std(), u.Device.Traits.LateWindow, 30*time.Second)
}

// maxAge is the oldest evidence that counts for a condition which states no max_age.
func (u *Unit) maxAge() time.Duration {
	if u.cannotBeAsked() {
		return 25 * time.Hour
	}
	return 30 * time.Second
}

func (u *Unit) cannotBeAsked() bool { return u.Device.Traits.Sleepy || u.Device.Traits.OneWay }

func (u *Unit) forgets() bool { return u.Volatile && !u.Device.Kept }

func (u *Unit) guarded() bool { return safety.Guarded(u.Device, u.Limits) }

// givesNoEvidence reports whether silence is all that can be expected.
func (u *Unit) givesNoEvidence() bool {
	uncounted := u.Device.Kind == devices.Dispenser && !u.Device.Has(devices.Dispensed)
	return u.Device.Traits.OneWay || (uncounted && u.Verify.Weight == nil)
}

// switches reports whether the device can be on or open, and so has an off.
func (u *Unit) switches() bool { return u.Device.Kind.Power() != "" }

// mainProperty is the one that every device of its kind has. A dispenser without a counter has none.
func (u *Unit) mainProperty() devices.Property {
	if len(u.Device.Properties) == 0 {
		return ""
	}
	return u.Device.Properties[0].Name
}

// on is the state in which a device that switches runs.
func (u *Unit) on() devices.State { return devices.State{u.Device.Kind.Power(): devices.Bool(true)} }

func (u *Unit) usesTimer() bool {
	// An undecided relay may have a shorter timer of its owner's, such as the pulse of a door's button.
	return u.Device.Traits.Timer && ((u.guarded() && !u.Device.Undecided) || u.Limits.MaxOn.Limit() > 0)
}
