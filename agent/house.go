package agent

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"readback/devices"
)

// House is what the agent needs of the gateway. Every write passes its checks.
type House interface {
	Devices(c devices.Caller) []devices.Status
	// Read asks the device now. If it does not answer, the status is not Fresh.
	Read(ctx context.Context, c devices.Caller, id string) (devices.Status, error)
	// Write returns once the receipt is final or waits for a person.
	Write(ctx context.Context, c devices.Caller, req devices.Request) (devices.Receipt, error)
	// Wait returns a receipt once it is final, or as it stands when ctx ends.
	Wait(ctx context.Context, c devices.Caller, id string) (devices.Receipt, error)
	// Withdraw takes back a write that waits for approval.
	Withdraw(c devices.Caller, id string)
	// Recent lists the caller's own latest receipts, newest first.
	Recent(ctx context.Context, c devices.Caller, limit int) ([]devices.Receipt, error)
	EmergencyStop(ctx context.Context, c devices.Caller) ([]devices.Receipt, error)
	Notify(c devices.Caller, message string) error
	// Mark is where a task begins, and Halted closes at the next emergency stop.
	Mark() devices.Mark
	Halted() <-chan struct{}
	Now() (local time.Time, trusted bool)
	// SunUp is not known for a home without a place.
	SunUp() (up, known bool)
	// Guarded says whether a valid request is a start or a stop. Most are neither.
	Guarded(d devices.Device, req devices.Request) (start, stop bool)
	// Authorized reports whether the caller's token still holds.
	Authorized(c devices.Caller) bool
	// Alerts lists the standing alerts, and History the latest writes to a device, newest first.
	Alerts(c devices.Caller) []devices.Alert
	History(ctx context.Context, c devices.Caller, device string, limit int) ([]devices.Receipt, error)
	// WatchSafety tells of each safety event from now on, until ctx ends.
	WatchSafety(ctx context.Context, c devices.Caller, tell func(news string))
}

// Store keeps small values across restarts.
type Store interface {
	// Put stores the values in one step, and deletes those that are nil. It never blocks;
	// wait returns once they would survive a killed process.
	Put(values map[string]json.RawMessage) (wait func(context.Context) error)
	// Saved returns the values whose keys have the prefix.
	Saved(prefix string) (map[string]json.RawMessage, error)
}

// Routines lets a sentence run a saved plan, or put writes off until later.
type Routines interface {
	// Names maps each name or alias by which the caller may run a routine to its id.
	Names(c devices.Caller) map[string]string
	// Run returns what the routine has written by its end, or by the end of ctx.
	Run(ctx context.Context, c devices.Caller, id string) (RoutineRun, error)
	// Delay makes the writes after a time, also across a restart, and says when that is.
	Delay(c devices.Caller, after time.Duration, sentence string, writes []devices.Request) (id string, at time.Time, err error)
	// Remember adds a line to the notes. Its error is fit for a reply.
	Remember(c devices.Caller, note string) error
}

// RoutineRun is how a routine went. Outcome is Scheduled while it is still running.
type RoutineRun struct {
	// ID is the run's, and Routine the routine's.
	ID, Routine string
	Outcome     Outcome
	// Report is written by code.
	Report string
	// Say is the report in plain words, and Remarks is that without its first sentence.
	Say, Remarks string
	Writes       []devices.Receipt
	// Readings stood against its guard, a wait or a write.
	Readings []Reading
	// Cancelled is true if the call ended the run, in place of beginning it.
	Cancelled bool
}

// Extension gives a model and MCP clients more than the devices.
type Extension interface {
	Tools(c devices.Caller) []Tool
	// Prompt is a few lines for the system prompt, or none.
	Prompt(c devices.Caller) string
}

// ErrLater is no failure. A Tool returns it, with its text and receipts, if it has left work
// for the gateway to do later. The task then ends as Scheduled at best.
var ErrLater = errors.New("some of the work comes later")

// Tool is something that a model may call.
type Tool struct {
	Name, Description string
	// Schema is the JSON Schema of the arguments.
	Schema   json.RawMessage
	ReadOnly bool
	// Reversible tools can do nothing that cannot be taken back.
	Reversible bool
	// Call returns short plain text, and the receipts of any writes, which the finish gate checks.
	Call func(ctx context.Context, c devices.Caller, arguments json.RawMessage) (string, []devices.Receipt, error)
	// Run takes the place of Call in a tool that runs a routine.
	Run func(ctx context.Context, c devices.Caller, arguments json.RawMessage) (RoutineRun, error)
}
