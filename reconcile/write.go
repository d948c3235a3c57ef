package reconcile

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/oklog/ulid/v2"

	"readback/devices"
	"readback/safety"
)

const (
	// maxSteps bounds a write's story.
	maxSteps = 40
	// recentWrites are kept in memory, so that they can be looked up while storage is broken.
	recentWrites = 1024
	// maxUnfinished is where the engine refuses everything but stops.
	maxUnfinished = 20_000
)

// write is one request on its way. The engine's lock guards it, apart from what is
// fixed at admission: unit, cfg, Move, ctx and the channels.
type write struct {
	Record
	unit  *unit
	cfg   *Unit
	cause devices.Cause
	began time.Time
	// graceFrom is when a stop, or the first that it took over from, began to hold up what it depends on.
	graceFrom time.Time

	ctx    context.Context
	cancel context.CancelFunc
	// decided closes when the first verdict is in, confirmed when the device itself
	// shows the target, and done when the outcome is final.
	decided, confirmed, done chan struct{}
	commit                   Commit

	// ending is why the write was cut short, and heir is the stop that took over from it.
	ending *ending
	heir   *write
	// replay is the earlier write with the same idempotency key, found in the journal.
	replay *Record
	// keyUnchecked is true if the journal could not say whether the key was used before.
	keyUnchecked bool

	reservation reservation
	sentAt      time.Time
	// readsBefore counts the reads that began before the last send was over.
	readsBefore uint64
	// heard and witnessHeard are the counts of evidence at the first send.
	heard, witnessHeard uint64
	weightBefore        *float64
	witnessSpoke        bool
	// forZone is true for a pump's start on behalf of its zone.
	forZone bool
	// supplied is true once the zone's pump runs, and blameless if it was the pump that failed.
	supplied, blameless bool
}

type ending struct {
	outcome devices.Outcome
	reason  string
}

type callerKey struct{ caller, key string }

func (e *Engine) newWrite(c devices.Caller, u *unit, req devices.Request, target devices.State, move safety.Move) *write {
	w := e.track(Record{
		Caller: c, Move: move, Target: target, Key: req.Key,
		Receipt: devices.Receipt{
			ID: ulid.Make().String(), Device: u.Device.ID, By: c.Name, Task: c.Task,
			Set: req.Set, Action: req.Action, Portions: req.Portions, For: req.For, DryRun: req.DryRun,
			Outcome: devices.Pending, Observed: devices.State{}, Evidence: devices.Assumed, Time: e.time.wall(),
		},
	}, u)
	who := strings.TrimSuffix(string(cmp.Or(c.Role, devices.Agent))+", "+c.Via, ", ")
	e.step(w, StageAsked, c.Name+" ("+who+") asked for "+req.String())
	return w
}

func (e *Engine) track(record Record, u *unit) *write {
	w := &write{
		Record: record, unit: u, cause: devices.CauseWrite, began: time.Now(),
		decided: make(chan struct{}), confirmed: make(chan struct{}), done: make(chan struct{}),
	}
	e.writes[record.Receipt.ID] = w
	if record.Key != "" {
		e.keys[callerKey{record.Caller.Name, record.Key}] = w
	}
	if len(record.Steps) > 0 {
		closeOnce(w.decided)
	}
	return w
}

func (e *Engine) forget(w *write) {
	delete(e.writes, w.Receipt.ID)
	if key := (callerKey{w.Caller.Name, w.Key}); e.keys[key] == w {
		delete(e.keys, key)
	}
}

// closeOnce must be called under the engine's lock.
func closeOnce(ch chan struct{}) {
	select {
	case <-ch:
	default:
		close(ch)
	}
}

func (e *Engine) step(w *write, stage Stage, detail string) {
	last := len(w.Steps) - 1
	repeats := last >= 0 && stage != StageSent && slices.ContainsFunc(w.Steps[max(last-1, 0):], func(s Step) bool {
		return s.Stage == stage && s.Detail == detail
	})
	if !repeats && (len(w.Steps) < maxSteps || stage == StageOutcome || stage == StageSent) {
		w.Steps = append(w.Steps, Step{e.time.wall(), stage, detail})
	}
}

// journal queues the write's record, and its receipt for subscribers unless it is only pending.
func (e *Engine) journal(w *write) {
	closeOnce(w.decided)
	if w.Receipt.DryRun {
		return
	}
	record := w.Record
	record.Steps = slices.Clip(record.Steps)
	e.pending.Records = append(e.pending.Records, record)
	if w.Receipt.Outcome != devices.Pending {
		e.pending.Notices = append(e.pending.Notices, Notice{Receipt: &record.Receipt})
	}
	if e.pendingCommit == nil {
		e.pendingCommit = &lateCommit{}
	}
	w.commit = e.pendingCommit
}

// lateCommit stands for the entry that unlock is about to append.
type lateCommit struct{ commit Commit }

func (c *lateCommit) Wait(ctx context.Context) error {
	if c.commit == nil {
		return errClosed
	}
	return c.commit.Wait(ctx)
}

// conclude gives a write its final outcome.
func (e *Engine) conclude(w *write, outcome devices.Outcome, reason string) {
	r := &w.Receipt
	r.Outcome, r.Reason, r.Expires = outcome, reason, time.Time{}
	r.Millis = float64(time.Since(w.began).Microseconds()) / 1000
	e.step(w, StageOutcome, strings.TrimSuffix(string(outcome)+": "+reason, ": "))
	e.journal(w)
	closeOnce(w.done)
	if r.DryRun {
		e.forget(w)
		return
	}
	if e.recent = append(e.recent, w); len(e.recent) > recentWrites {
		e.forget(e.recent[0])
		e.recent[0], e.recent = nil, e.recent[1:]
	}
	if outcome == devices.Failed || outcome == devices.Unknown {
		e.opts.Log.Warn("a write was not verified", "write", r.ID, "device", r.Device, "outcome", outcome, "reason", reason)
	}
}

func (e *Engine) refuse(w *write, denial *safety.Denial) {
	w.Receipt.Rule, w.Receipt.RetryAfter = denial.Rule, devices.Duration(denial.RetryAfter)
	e.conclude(w, devices.Denied, denial.Reason)
}

// interrupt cuts an admitted write short. The first reason stands.
func (w *write) interrupt(outcome devices.Outcome, reason string) {
	if w.ending == nil {
		w.ending = &ending{outcome, reason}
	}
	w.cancel()
}

// activates reports whether the write switches the device on or opens it.
func (w *write) activates() bool {
	running, _ := w.cfg.Device.Running(w.Target)
	return running
}
