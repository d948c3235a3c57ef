package devices

import (
	"context"
	"errors"
	"time"
)

// Driver speaks one device's protocol and holds no policy. Its methods may be called
// concurrently, and they return promptly when their context ends.
type Driver interface {
	// Start begins listening and must not move the device. Whatever the device says
	// unasked goes to report, which does not block and must not be called with a lock
	// held that Write or Read takes.
	Start(report func(Observation)) error
	// Write sends a command once. It never retries or queues one, and nil proves nothing.
	// The error wraps ErrNotSent only if the device certainly was not told to act.
	Write(ctx context.Context, cmd Command) error
	// Read returns what the device says after the call began, never a cache.
	// It returns ErrNoRead if the device cannot be asked.
	Read(ctx context.Context) (Observation, error)
	// Close stops listening and must not move the device.
	Close() error
}

// Errors that drivers return.
var (
	ErrNotSent = errors.New("not sent")
	// ErrUnfit goes with it for a command that the device is known not to take.
	ErrUnfit  = errors.New("it cannot do that")
	ErrNoRead = errors.New("the device cannot be asked")
	// ErrJammed is a read's error if the device answers that it is stuck between its states.
	ErrJammed = errors.New("it is jammed")
)

// Command is one write as a driver gets it. A command with neither Set nor Action only
// sets the device's timer, and must not switch anything on.
type Command struct {
	// Set has passed Device.Target.
	Set      State
	Action   Action
	Portions int
	// Timer, for a device with that trait, is the time after which it must switch itself
	// off. Zero leaves the timer alone, and NoTimer clears it.
	Timer time.Duration
}

// NoTimer as Command.Timer clears a timer that an earlier command set.
const NoTimer time.Duration = -1

// Evidence grades an observation.
type Evidence string

// The grades of evidence, weakest first.
const (
	// Assumed was only sent, echoed, cached or retained. It never verifies.
	Assumed Evidence = "assumed"
	// Reported is the word of the device's controller.
	Reported Evidence = "reported"
	// Witnessed is backed by an independent sensor.
	Witnessed Evidence = "witnessed"
)

// Verifies reports whether evidence of this grade can verify a write.
func (e Evidence) Verifies() bool { return e == Reported || e == Witnessed }

// The presses that drivers agree on. A remote with several buttons has its own words besides, such as "left_single".
const (
	PressSingle  = "single"
	PressDouble  = "double"
	PressTriple  = "triple"
	PressHold    = "hold"
	PressRelease = "release"
)

// Link is news about the connection to a device.
type Link string

// The kinds of news about a link. The zero Link is no news.
const (
	Online  Link = "online"
	Offline Link = "offline"
	// Rebooted is Online, and any timer that the device held may be gone.
	Rebooted Link = "rebooted"
)

// Observation is something a device said. An Assumed one makes the gateway ask the device.
type Observation struct {
	State    State
	Evidence Evidence
	// Time is when the driver received it, from time.Now.
	Time time.Time
	// Moving is true while the device travels or fades.
	Moving bool
	// TimerArmed is true if the device has confirmed the timer that it was last given.
	TimerArmed bool
	// Garbled is true if a live report could not be read, apart from State. What was known before has ended.
	Garbled bool
	// Press is one live press of a button, such as PressSingle. A retained, cached or repeated message is none.
	Press string
	Link  Link
	// Battery is the charge in percent, if the device told it.
	Battery *float64
	// Busy is how long the device runs a sequence of its own, which any message to it would cut short.
	Busy time.Duration
	// Traits, in a report, are what the driver has learnt of the device since it was described.
	// The gateway takes on their Timer, Timeout and ReadTimeout.
	Traits *Traits
}

type atRestKey struct{}

// WithAtRest marks a read as a routine look at an idle device, on which no write, answer or limit waits.
func WithAtRest(ctx context.Context) context.Context {
	return context.WithValue(ctx, atRestKey{}, true)
}

// AtRest reports whether a read is so marked. A driver may decline it with ErrNoRead, to spare the device.
func AtRest(ctx context.Context) bool { return ctx.Value(atRestKey{}) != nil }

// Status is a device together with what the gateway knows about it.
type Status struct {
	Device
	State    State    `json:"state"`
	Evidence Evidence `json:"evidence"`
	// Time is when State was last observed.
	Time      time.Time `json:"time,omitzero"`
	Available bool      `json:"available"`
	Moving    bool      `json:"moving,omitempty"`
	Battery   *float64  `json:"battery,omitempty"`
	// Wanted is set while a write is under way or a shut-off is owed.
	Wanted State `json:"wanted,omitempty"`
	// Until is when the gateway will switch the device off.
	Until time.Time `json:"until,omitzero"`
	// Restores is the target that comes back then, during a boost.
	Restores  Value `json:"restores,omitzero"`
	LockedOut bool  `json:"locked_out,omitempty"`
	// MaxOn, Ranges and Budgets tell callers which requests the safety limits admit.
	MaxOn   Duration           `json:"max_on,omitempty"`
	Ranges  map[Property]Range `json:"ranges,omitempty"`
	Budgets []BudgetLeft       `json:"budgets,omitempty"`
	// Fresh is true if the device was asked just now and answered. Otherwise Problem may say why not.
	Fresh   bool   `json:"fresh,omitempty"`
	Problem string `json:"problem,omitempty"`
}

// Range is the lowest and the highest allowed value.
type Range [2]float64

// BudgetLeft is the state of one rolling budget.
type BudgetLeft struct {
	Unit   string   `json:"unit"`
	Limit  float64  `json:"limit"`
	Left   float64  `json:"left"`
	Window Duration `json:"window"`
}

// CutOff reports whether an essential device is off by its last word, like a water main that is shut.
func (s Status) CutOff() bool {
	running, known := s.Running(s.State)
	return s.Essential && known && !running
}
