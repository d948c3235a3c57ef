package reconcile

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/oklog/ulid/v2"

	"readback/devices"
	"readback/internal/plaintext"
	"readback/reconcile/internal/ledger"
	"readback/safety"
)

// maxSteps bounds a write's story.
const maxSteps = 40

// write is one request on its way. The engine's lock guards it, apart from what is
// fixed at admission: unit, cfg, Move, ctx and the channels.
type write struct {
	Record
	unit    *unit
	cfg     *Unit
	cause   devices.Cause
	arrival arrival
	// unwanted is why its caller no longer wants it, as last checked.
	unwanted error
	began    time.Time
	// covers are the later requests that its approval stands for too.
	covers []devices.Request
	// graceFrom is when a stop, or the first that it took over from, began to hold up what it depends on.
	graceFrom time.Time

	ctx    context.Context
	cancel context.CancelFunc
	// decided closes when the first verdict is in, confirmed when the device itself
	// shows the target, and done when the outcome is final.
	decided, confirmed, done chan struct{}
	commit                   Commit

	// ending is why the write was cut short, and supersededBy is the stop that took over from this stop.
	ending       *result
	supersededBy *write
	// replay is the earlier write with the same idempotency key, found in the journal.
	replay *Record
	// keyUnchecked is true if the journal could not say whether the key was used before.
	keyUnchecked bool

	reservation ledger.Reservation
	// deadline bounds the sends and the reads. Only the write's own goroutine uses it.
	deadline time.Time
	sentAt   time.Time
	// readsBefore counts the reads that began before the last send was over.
	readsBefore uint64
	// heard and witnessHeard are the counts of evidence at the first send.
	heard, witnessHeard uint64
	weightBefore        *float64
	witnessSpoke        bool
	// mayBeAlready is true if a device that cannot be asked last said that it is where the write wants it.
	mayBeAlready bool
	// deviceTimer is the request's. It is not stored, since no restart continues a run.
	deviceTimer time.Duration
	// replacedBoost is the boost that this one takes over from, and endsBoost is true if it puts the old target back.
	replacedBoost *boost
	endsBoost     bool
	// forZone is true for a pump's start on behalf of its zone.
	forZone bool
	// supplied is true once the zone's pump runs, and blameless if it was the pump that failed.
	supplied, blameless bool
}

// result is how an admitted write ended.
type result struct {
	outcome devices.Outcome
	reason  string
	rule    string
	already bool
	facts   *devices.Facts
}

// arrival is a request's place among all, taken before it waits for the lock.
type arrival struct {
	number uint64
	// ordered is true if its caller has sent it in order with others, as on one connection.
	ordered bool
	// group is the group that it is part of, if any, which is part of its identity.
	group string
}

func denied(denial *safety.Denial) *result {
	return &result{outcome: devices.Denied, rule: denial.Rule, reason: denial.Reason, facts: denial.Facts}
}

func (t *tx) newWrite(c devices.Caller, u *unit, req devices.Request, target devices.State, move safety.Move) *write {
	w := t.track(Record{
		Caller: c, Move: move, Actuator: u.name, Target: target, Key: req.Key,
		Receipt: devices.Receipt{
			ID: ulid.Make().String(), Device: u.Device.ID, By: c.Name, Task: c.Task,
			Set: req.Set, Action: req.Action, Portions: req.Portions, For: req.For, DryRun: req.DryRun,
			Outcome: devices.Pending, Observed: devices.State{}, Evidence: devices.Assumed, Time: t.time.Wall(),
		},
	}, u)
	w.deviceTimer = req.DeviceTimer.Std()
	who := strings.TrimSuffix(string(cmp.Or(c.Role, devices.Agent))+", "+c.Via, ", ")
	t.step(w, StageAsked, c.Name+" ("+who+") asked for "+req.String())
	return w
}

func (t *tx) track(record Record, u *unit) *write {
	w := &write{
		Record: record, unit: u, cause: devices.CauseWrite, began: time.Now(),
		decided: make(chan struct{}), confirmed: make(chan struct{}), done: make(chan struct{}),
	}
	t.writes.add(w)
	return w
}

func isClosed(ch chan struct{}) bool {
	select {
	case <-ch:
		return true
	default:
		return false
	}
}

// closeOnce must be called inside an update.
func closeOnce(ch chan struct{}) {
	if !isClosed(ch) {
		close(ch)
	}
}

// step adds a line to the write's story. Sends and the outcome are never left out.
func (t *tx) step(w *write, stage Stage, detail string) {
	latest := w.Steps[max(len(w.Steps)-2, 0):]
	repeats := slices.ContainsFunc(latest, func(s Step) bool { return s.Stage == stage && s.Detail == detail })
	if stage == StageSent || stage == StageOutcome || (!repeats && len(w.Steps) < maxSteps) {
		w.Steps = append(w.Steps, Step{t.time.Wall(), stage, detail})
	}
}

// journal stores the write's record, and gives subscribers its receipt unless it is only pending.
func (t *tx) journal(w *write) {
	t.word(devices.Caller{}, &w.Receipt)
	closeOnce(w.decided)
	if w.Receipt.DryRun {
		return
	}
	record := w.Record
	record.Steps = slices.Clip(record.Steps)
	t.changes.Records = append(t.changes.Records, record)
	t.changes.writes = append(t.changes.writes, w)
	if w.Receipt.Outcome != devices.Pending {
		t.notify(Notice{Receipt: &record.Receipt})
	}
}

// conclude gives a write its final outcome.
func (t *tx) conclude(w *write, outcome devices.Outcome, reason string) {
	r := &w.Receipt
	reason = plaintext.OneLine(reason) // it may quote a device
	r.Outcome, r.Reason, r.Expires = outcome, reason, time.Time{}
	r.Millis = float64(time.Since(w.began).Microseconds()) / 1000
	t.step(w, StageOutcome, strings.TrimSuffix(string(outcome)+": "+reason, ": "))
	t.journal(w)
	closeOnce(w.done)
	if r.DryRun {
		t.writes.forget(w)
		return
	}
	t.writes.finish(w)
	if outcome == devices.Failed || (outcome == devices.Unknown && !r.Already) {
		t.log.Warn("a write was not verified", "write", r.ID, "device", r.Device, "outcome", outcome, "reason", reason)
	}
}

func (t *tx) refuse(w *write, denial *safety.Denial) {
	w.Receipt.Rule, w.Receipt.RetryAfter = denial.Rule, devices.Duration(denial.RetryAfter)
	w.Receipt.Facts = denial.Facts
	t.conclude(w, devices.Denied, denial.Reason)
}

// interrupt cuts an admitted write short. The first reason stands.
func (w *write) interrupt(outcome devices.Outcome, reason string) {
	if w.ending == nil {
		w.ending = &result{outcome: outcome, reason: reason, facts: &devices.Facts{Case: devices.CaseInterrupted}}
	}
	w.cancel()
}

// activates reports whether the write switches the device on or opens it.
func (w *write) activates() bool {
	running, _ := w.cfg.Device.Running(w.Target)
	return running
}

// deactivates reports whether the write switches the device off or shuts it.
func (w *write) deactivates() bool {
	running, switches := w.cfg.Device.Running(w.Target)
	return switches && !running
}

// targetFor is the write's target in the words of any entry of its actuator.
func (w *write) targetFor(u *unit) devices.State {
	if u.Device.Kind == w.cfg.Device.Kind || !u.switches() || !w.cfg.switches() {
		return w.Target
	}
	return devices.State{u.Device.Kind.Power(): devices.Bool(w.activates())}
}

// needsSync reports whether the intent must survive a power cut before anything is sent.
func (w *write) needsSync() bool {
	timed := w.activates() && w.cfg.Limits.MaxOn.Limit() > 0
	return w.Move != safety.Stop && (w.cfg.guarded() || timed || w.boosts())
}
