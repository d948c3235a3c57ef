package agent

import (
	"context"
	"time"

	"readback/devices"
)

// Records is what the gateway remembers, and its holds. Each method keeps to the caller's rights.
type Records interface {
	// Past returns a device's verified changes back to a time, and the one before that.
	Past(ctx context.Context, c devices.Caller, device string, since time.Time) (Past, error)
	Holds(c devices.Caller) []Hold
	// Setbacks lists the writes since a time that failed, went unconfirmed or were denied, newest first.
	// An empty device means all. Cut is true if there may be more.
	Setbacks(ctx context.Context, c devices.Caller, device string, since time.Time) (writes []devices.Receipt, cut bool, err error)
	// Hold denies a group's starts until a time, or until it is released if that is zero.
	Hold(c devices.Caller, group devices.Group, until time.Time, reason string) (Hold, error)
	Release(c devices.Caller, id string) error
}

// Past is a stretch of one device's history.
type Past struct {
	// Events are oldest first. By names who asked for each one's write, by its id.
	Events []devices.Event
	By     map[string]string
	// Begins is the time before which nothing is known, and Gaps are the later times in which a change may have been missed.
	Begins time.Time
	Gaps   []Gap
}

// Gap is a time in which the gateway was down or a device was out of reach.
type Gap struct {
	From time.Time `json:"from"`
	// To is zero while it lasts.
	To time.Time `json:"to,omitzero"`
}

// Hold is a pause of some devices' starts.
type Hold struct {
	ID      string    `json:"id"`
	Devices []string  `json:"devices"`
	By      string    `json:"by"`
	Reason  string    `json:"reason,omitempty"`
	Until   time.Time `json:"until,omitzero"`
	// Durable is false if it could not be stored, so that a restart would lift it.
	Durable bool `json:"durable"`
}

// Planner keeps what is to come. Each method keeps to the caller's rights, and what it stores survives a restart.
type Planner interface {
	// Sun returns the first "sunrise" or "sunset" after a time, or zero for a home without a place.
	Sun(event string, after time.Time) time.Time
	// Repeat makes the writes again and again, and says when it first will.
	Repeat(c devices.Caller, rule Recurrence, sentence string, writes []devices.Request) (first time.Time, err error)
	// Watch raises one notice, at the first verified change that makes one of the signs true.
	Watch(c devices.Caller, sentence string, signs []Sign) error
	// Agenda lists what is to come after a time, soonest first.
	Agenda(c devices.Caller, after time.Time) []Appointment
	// CallOff ends what a sentence began, and Skip leaves out one run of what repeats.
	CallOff(c devices.Caller, id string) error
	Skip(c devices.Caller, id string, due time.Time) error
	// LastRuns has each routine that has run, triggered or not, with its latest run that has ended.
	LastRuns(c devices.Caller) []Appointment
	// RunOf finds a run that the agent itself began, by its id or one of its writes'.
	// It returns it once it has ended, or as it stands when ctx ends.
	RunOf(ctx context.Context, c devices.Caller, id string) (RoutineRun, error)
}

// Recurrence is a time of day on some days of the week, or on all if there are none.
type Recurrence struct {
	// At is like "06:30", or sunrise or sunset.
	At   string         `json:"at"`
	Days []time.Weekday `json:"days,omitempty"`
}

// Sign is something to watch for, with what to say of it.
type Sign struct {
	When    devices.Condition `json:"when"`
	Message string            `json:"message"`
}

// Appointment is a delay, a repeating order, a watch, or a routine's schedule.
type Appointment struct {
	ID string
	// Name is the sentence, or the routine's name.
	Name    string
	Devices []string
	// Next is zero for a watch.
	Next time.Time
	// By and Task say whose sentence it was. They are empty for a routine.
	By, Task         string
	Repeats, Routine bool
	// ByAgent is true if an agent made it, and Approval says why it will wait for a person, if that is foreseen.
	ByAgent  bool
	Approval string
	// Skipped are the runs that a person left out, and Last is a routine's latest run, which began at LastRun.
	Skipped []time.Time
	Last    RoutineRun
	LastRun time.Time
}

// Foreseen is the error of a later write that is sure to be denied. Its receipt is the one that it would get.
type Foreseen struct{ Receipt devices.Receipt }

func (f Foreseen) Error() string { return f.Receipt.Reason }

// Unwrap makes it forbidden.
func (Foreseen) Unwrap() error { return devices.ErrForbidden }
