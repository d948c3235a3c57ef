package reconcile

import (
	"context"
	"encoding/json"
	"time"

	"readback/devices"
	"readback/safety"
)

// Journal stores what the engine must not forget, and feeds its notices to subscribers.
type Journal interface {
	// Append stores an entry as a whole and in order. It never blocks.
	Append(Entry) Commit
	// Fault is nil while storage works.
	Fault() error
	// Saved returns the saved values whose keys have the prefix.
	Saved(prefix string) (map[string]json.RawMessage, error)
	// Unfinished returns the writes whose outcome is not final, oldest first.
	Unfinished() ([]Record, error)
	// Find and FindKey return devices.ErrNotFound if there is no such write.
	Find(ctx context.Context, id string) (Record, error)
	FindKey(ctx context.Context, caller, key string) (Record, error)
}

// Commit is an entry on its way to disk.
type Commit interface {
	// Wait returns nil once the entry is stored.
	Wait(ctx context.Context) error
}

// Entry is what changed in one atomic step.
type Entry struct {
	Records []Record
	Notices []Notice
	Saves   []Save
	// Sync asks that the entry survive a power cut, and not only a killed process.
	Sync bool
}

// Save keeps a value under a key. A nil Value deletes it.
type Save struct {
	Key   string
	Value json.RawMessage
	// Lazy marks a value that changes all day and that a power cut may set back. It may be kept more cheaply.
	Lazy bool
}

// Notice is news for subscribers. Exactly one field is set, apart from Measurement.
type Notice struct {
	Event   *devices.Event   `json:"event,omitempty"`
	Receipt *devices.Receipt `json:"receipt,omitempty"`
	Alert   *devices.Alert   `json:"alert,omitempty"`
	// Status names a device whose status may have changed. It is not stored.
	Status string `json:"status,omitempty"`
	// House is true when the devices, trips, holds or latches changed. It is not stored.
	House bool `json:"house,omitempty"`
	// Measurement marks an event in which only a measured value has drifted. It is not stored.
	Measurement bool `json:"-"`
}

// Record is the whole story of one write.
type Record struct {
	Receipt devices.Receipt `json:"receipt"`
	Caller  devices.Caller  `json:"caller"`
	Move    safety.Move     `json:"move"`
	// Actuator is the physical thing that it was for, which its device's id may since have left.
	Actuator string `json:"actuator,omitempty"`
	// Target is the state that proves the write.
	Target devices.State `json:"target,omitempty"`
	Steps  []Step        `json:"steps"`
	// Key is the idempotency key, and Body tells whether a repeat asks for the same thing.
	Key  string `json:"key,omitempty"`
	Body string `json:"body,omitempty"`
	// Boot and Deadline bound a wait for approval.
	Boot     string    `json:"boot,omitempty"`
	Deadline time.Time `json:"deadline,omitzero"`
}

// Stage names a step of the write path.
type Stage string

// The stages of a write.
const (
	StageAsked    Stage = "asked"
	StageChecked  Stage = "checked"
	StageApproval Stage = "approval"
	StageWaited   Stage = "waited"
	StageSent     Stage = "sent"
	StageRead     Stage = "read"
	StageWitness  Stage = "witness"
	StageOutcome  Stage = "outcome"
)

// Step is one line of a write's story.
type Step struct {
	Time   time.Time `json:"time"`
	Stage  Stage     `json:"stage"`
	Detail string    `json:"detail"`
}
