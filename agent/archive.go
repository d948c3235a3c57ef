package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"readback/devices"
)

// Keys in the store. Users have these on disk, so they must not change.
const (
	openPrefix  = "task/open/"
	endedPrefix = "task/ended/"
	nextKey     = "task/next"
)

const (
	// keptOnDisk ended tasks take turns in as many keys, so that nothing needs pruning.
	keptOnDisk = 200
	// keptInMemory covers a disk that is slow or broken.
	keptInMemory = 32
	// maxKept bounds the receipts, readings and steps of one ended task.
	maxKept = 500
)

// Running is the outcome of a Task that has neither ended nor paused. No Ask returns it.
const Running Outcome = "running"

// Task is a task as it stands, with its transcript.
type Task struct {
	Result
	Text   string    `json:"text"`
	By     string    `json:"by"`
	Engine Engine    `json:"engine"`
	Time   time.Time `json:"time"`
	Steps  []Step    `json:"steps,omitempty"`
}

// Step is one line of a task's transcript.
type Step struct {
	Task string    `json:"task"`
	Time time.Time `json:"time"`
	// Kind is asked, thinking, model, call, result, review, gate, safety, note or outcome.
	// The text of a model step is the model's own, and unverified.
	Kind string `json:"kind"`
	Text string `json:"text"`
}

// record is a task with whose it is.
type record struct {
	Task
	Caller devices.Caller `json:"caller"`
	// Seq orders the records of ended tasks. A plan has a second one once it has run.
	Seq int `json:"seq,omitempty"`
	// Ask and Incomplete are what running a plan needs.
	Ask        Ask  `json:"ask"`
	Incomplete bool `json:"incomplete,omitempty"`
	// Abridged is true if writes were left out.
	Abridged bool `json:"abridged,omitempty"`
}

// isFor reports whether the caller may see and steer the task: its own, or anyone's for an unrestricted person.
func (r record) isFor(c devices.Caller) bool {
	return (c.Name == r.Caller.Name && c.Token == r.Caller.Token) || (c.Role == devices.Person && c.Rights.Full())
}

// archive keeps the tasks that have ended. Adding one never waits for the disk.
type archive struct {
	store Store

	mu     sync.Mutex
	next   int
	recent []record
}

func (a *archive) add(r record, wasOpen bool) {
	r.Abridged = len(r.Writes) > maxKept
	r.Writes, r.Readings = slices.Clone(r.Writes[:min(len(r.Writes), maxKept)]), slices.Clone(r.Readings[:min(len(r.Readings), maxKept)])
	a.mu.Lock()
	defer a.mu.Unlock()
	a.next++
	r.Seq = a.next
	a.recent = append(slices.Delete(a.recent, 0, max(len(a.recent)+1-keptInMemory, 0)), r)
	values := map[string]json.RawMessage{fmt.Sprint(endedPrefix, r.Seq%keptOnDisk): encode(r), nextKey: encode(a.next)}
	if wasOpen {
		values[openPrefix+r.ID] = nil
	}
	a.store.Put(values)
}

// all returns the latest record of each task, by its id.
func (a *archive) all() (map[string]record, error) {
	a.mu.Lock()
	recent := slices.Clone(a.recent)
	a.mu.Unlock()
	stored, err := load[record](a.store, endedPrefix)
	if len(recent) > 0 {
		err = nil
	}
	latest := map[string]record{}
	for _, r := range slices.AppendSeq(recent, maps.Values(stored)) {
		if r.Seq > latest[r.ID].Seq {
			latest[r.ID] = r
		}
	}
	return latest, err
}

// load skips a value that cannot be decoded: a damaged transcript must not keep the gateway from starting.
func load[T any](store Store, prefix string) (map[string]T, error) {
	saved, err := store.Saved(prefix)
	values := make(map[string]T, len(saved))
	for key, data := range saved {
		var value T
		if json.Unmarshal(data, &value) == nil {
			values[key] = value
		}
	}
	return values, err
}

func encode[T any](value T) json.RawMessage {
	data, _ := json.Marshal(value) // only a number that is not finite could fail, and none gets this far
	return data
}

type noStore struct{}

func (noStore) Put(map[string]json.RawMessage) func(context.Context) error {
	return func(context.Context) error { return nil }
}

func (noStore) Saved(string) (map[string]json.RawMessage, error) { return nil, nil }
