package reconcile

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"readback/devices"
	"readback/internal/share"
	"readback/safety"
)

const (
	approvalLasts = 10 * time.Minute
	maxApprovals  = 100
)

// approvals are the writes that wait for a person, oldest first.
type approvals struct{ waiting []*write }

// add reports whether the caller's share had room.
func (a *approvals) add(w *write) bool {
	own := 0
	for _, other := range a.waiting {
		if other.Caller.Name == w.Caller.Name && other.Caller.Role == w.Caller.Role {
			own++
		}
	}
	hasRoom := share.Allows(w.Caller, own, len(a.waiting), maxApprovals)
	if hasRoom {
		a.keep(w)
	}
	return hasRoom
}

// keep takes on a write that has had its place.
func (a *approvals) keep(w *write) { a.waiting = append(a.waiting, w) }

func (a *approvals) find(id string) *write {
	if i := slices.IndexFunc(a.waiting, func(w *write) bool { return w.Receipt.ID == id }); i >= 0 {
		return a.waiting[i]
	}
	return nil
}

// take removes the writes that match, and returns them.
func (a *approvals) take(match func(*write) bool) (taken []*write) {
	a.waiting = slices.DeleteFunc(a.waiting, func(w *write) bool {
		matches := match(w)
		if matches {
			taken = append(taken, w)
		}
		return matches
	})
	return taken
}

func (t *tx) awaitApproval(w *write, why string) {
	if !t.approvals.add(w) {
		t.refuse(w, safety.Deny(safety.RuleApproval, "%s has as many writes waiting as it may; lifts when a person decides one", w.Caller.Name))
		return
	}
	deadline, r := t.now().Add(approvalLasts), &w.Receipt
	w.Boot, w.Deadline = t.time.Boot(), deadline.Time()
	var also string
	if len(w.covers) > 0 {
		also, r.Facts = describeCovered(w.covers), &devices.Facts{Covers: w.covers}
	}
	why += also
	r.Outcome, r.Reason, r.Expires = devices.AwaitingApproval, why, t.time.OnWall(deadline)
	t.step(w, StageApproval, "waits for a person: "+why)
	t.journal(w)
	moves, _ := t.preview(w)
	t.publishAlert(devices.Alert{
		ID: alertID(devices.AlertApproval, r.ID), Kind: devices.AlertApproval, Device: r.Device, Write: r.ID,
		Facts:   &devices.Facts{By: r.By, Request: new(r.Request()), Moves: moves, Covers: w.covers},
		Message: fmt.Sprintf("%s asks to set %s: %s. It waits for a person's approval%s.", r.By, w.unit.Device.Name, r.Request(), also),
	})
}

func describeCovered(later []devices.Request) string {
	var parts []string
	for _, req := range later {
		parts = append(parts, req.Device+" "+req.String())
	}
	return "; a yes also covers the rest of its routine: " + strings.Join(parts, ", ")
}

// Approvals lists the waiting writes that the caller sees, oldest first.
func (e *Engine) Approvals(c devices.Caller) []devices.Receipt {
	receipts := []devices.Receipt{}
	e.update(func(t *tx) {
		t.expireApprovals()
		for _, w := range t.approvals.waiting {
			if r := w.Receipt; t.sees(c, r.Device) {
				r.Durable = t.diskFault() == nil
				receipts = append(receipts, r)
			}
		}
	})
	return receipts
}

// Approve decides a waiting write, once. An approved write passes every check again,
// and its receipt is returned as by Write.
func (e *Engine) Approve(ctx context.Context, c devices.Caller, id string, approve bool) (devices.Receipt, error) {
	if err := mustBePerson(c, "approve or deny"); err != nil {
		return devices.Receipt{}, err
	}
	asker, valid := e.askerOf(id)
	if err := unwanted(ctx, safety.Start); approve && err != nil {
		return devices.Receipt{}, devices.Errorf(devices.ErrInvalid, "the write still waits, since %v", err)
	}
	var w *write
	var needs *prerequisites
	var err error
	e.update(func(t *tx) {
		w, err = t.takeForDecision(c, id, approve)
		switch {
		case err != nil:
		case !approve:
			t.refuse(w, approvalDenial(c.Name+" said no").With(devices.Facts{Case: devices.CaseRefused, By: c.Name}))
		case !valid || !asker.Rights.Sees(w.unit.Device):
			t.refuseApproval(w, "the token of "+w.Caller.Name+" is no longer valid")
		default:
			needs = t.approve(w, asker, c)
		}
	})
	if err != nil {
		return devices.Receipt{}, err
	}
	e.decideAfter(ctx, needs, w)
	return e.outcome(ctx, c, w), nil
}

// askerOf returns the caller of a waiting write with its present rights, or false if its token is gone.
func (e *Engine) askerOf(id string) (asker devices.Caller, valid bool) {
	e.view(func(s *state) {
		if w := s.approvals.find(id); w != nil {
			asker, valid = w.Caller, true
		}
	})
	if valid && e.opts.Authorize != nil {
		return e.opts.Authorize(asker)
	}
	return asker, valid
}

func (t *tx) takeForDecision(c devices.Caller, id string, approve bool) (*write, error) {
	t.expireApprovals()
	w := t.approvals.find(id)
	switch {
	case w == nil || !t.sees(c, w.Receipt.Device):
		return nil, devices.Errorf(devices.ErrNotFound, "no write %.40q is waiting; it may be decided or expired", id)
	case approve && !mayStart(c, w.unit.actuator):
		return nil, devices.Errorf(devices.ErrForbidden, "%s may not start this device, and so cannot approve it", c.Name)
	}
	t.endWaits(func(other *write) bool { return other == w })
	return w, nil
}

func (t *tx) approve(w *write, asker, by devices.Caller) *prerequisites {
	u := w.unit
	target, err := w.Receipt.Request().Validate(u.Device)
	if err != nil {
		t.refuseApproval(w, err.Error())
		return nil
	}
	w.Caller, w.Target, w.began, w.arrival = asker, target, time.Now(), arrival{number: t.arrivals.Add(1)}
	w.Move = safety.Classify(u.Device, u.Limits, w.Receipt.Action, target)
	w.Receipt.ApprovedBy, w.Receipt.Outcome, w.Receipt.Facts = by.Name, devices.Pending, nil
	t.step(w, StageApproval, "approved by "+by.Name)
	return t.decide(w)
}

// Withdraw takes back a waiting write, as when the task that asked is cancelled.
// Only whoever asked can.
func (e *Engine) Withdraw(c devices.Caller, id string) {
	e.update(func(t *tx) {
		for _, w := range t.endWaits(func(w *write) bool { return w.Receipt.ID == id && w.Caller.Name == c.Name }) {
			t.refuseApproval(w, c.Name+" withdrew the request")
		}
	})
}

// endWaits takes the writes that match off the list, with their alerts. The caller must conclude them.
func (t *tx) endWaits(match func(*write) bool) []*write {
	ended := t.approvals.take(match)
	for _, w := range ended {
		t.clearAlert(devices.AlertApproval, w.Receipt.ID)
	}
	return ended
}

func (t *tx) refuseApproval(w *write, why string) { t.refuse(w, approvalDenial(why)) }

func approvalDenial(why string) *safety.Denial {
	return safety.Deny(safety.RuleApproval, "%s; lifts with a new request", why)
}

func (t *tx) expireApprovals() {
	for _, w := range t.endWaits(func(w *write) bool { return !t.now().Time().Before(w.Deadline) }) {
		t.refuseApproval(w, "nobody decided within "+devices.Duration(approvalLasts).String())
	}
}

// cancelApprovals ends the waits of one actuator, or of all if it is nil.
func (t *tx) cancelApprovals(a *actuator, why string) {
	for _, w := range t.endWaits(func(w *write) bool { return a == nil || w.unit.actuator == a }) {
		w.Receipt.Facts = &devices.Facts{Case: devices.CaseStopped}
		t.conclude(w, devices.Superseded, why)
	}
}
