package reconcile

import (
	"context"
	"fmt"
	"slices"
	"time"

	"readback/devices"
	"readback/safety"
)

const (
	approvalLasts = 10 * time.Minute
	maxApprovals  = 100
)

func (e *Engine) awaitApproval(w *write, why string) {
	if len(e.approvals) >= maxApprovals {
		e.refuse(w, &safety.Denial{Rule: "approval", Reason: fmt.Sprintf(
			"approval: %d writes are waiting already; lifts when a person decides one", maxApprovals)})
		return
	}
	w.Boot, w.Deadline = e.time.boot, e.time.now().Add(approvalLasts)
	r := &w.Receipt
	r.Outcome, r.Reason, r.Expires = devices.AwaitingApproval, why, e.time.onWall(w.Deadline)
	e.approvals = append(e.approvals, w)
	e.step(w, StageApproval, "waits for a person: "+why)
	e.anchorIsDue = true
	e.journal(w)
	e.publishAlert(devices.Alert{
		ID: alertID(devices.AlertApproval, r.ID), Kind: devices.AlertApproval, Device: r.Device, Write: r.ID,
		Message: fmt.Sprintf("%s asks to set %s: %s. It waits for a person's approval.", r.By, w.unit.Device.Name, r.Request()),
	})
}

// Approvals lists the waiting writes that the caller sees, oldest first.
func (e *Engine) Approvals(c devices.Caller) []devices.Receipt {
	e.mu.Lock()
	defer e.unlock()
	e.expireApprovals()
	receipts := []devices.Receipt{}
	for _, w := range e.approvals {
		if e.sees(c, w.Receipt.Device) {
			r := w.Receipt
			r.Durable = e.opts.Journal.Fault() == nil
			receipts = append(receipts, r)
		}
	}
	return receipts
}

// Approve decides a waiting write, once. An approved write passes every check again,
// and its receipt is returned as by Write.
func (e *Engine) Approve(ctx context.Context, c devices.Caller, id string, approve bool) (devices.Receipt, error) {
	if err := mustBePerson(c, "approve or deny"); err != nil {
		return devices.Receipt{}, err
	}
	e.mu.Lock()
	e.expireApprovals()
	w := e.waiting(id)
	if w == nil || !e.sees(c, w.Receipt.Device) {
		e.unlock()
		return devices.Receipt{}, devices.Errorf(devices.ErrNotFound, "no write %.40q is waiting; it may be decided or expired", id)
	}
	if approve && !c.Rights.Covers(w.unit.Device) {
		e.unlock()
		return devices.Receipt{}, devices.Errorf(devices.ErrForbidden, "%s may not start this device, and so cannot approve it", c.Name)
	}
	e.endWait(w)
	asker, valid := w.Caller, true
	if e.opts.Authorize != nil {
		asker, valid = e.opts.Authorize(asker)
	}
	target, err := w.Receipt.Request().Validate(w.unit.Device)
	switch {
	case !approve:
		e.refuseApproval(w, c.Name+" said no")
		e.unlock()
	case !valid || !asker.Rights.Sees(w.unit.Device):
		e.refuseApproval(w, "the token of "+w.Caller.Name+" is no longer valid")
		e.unlock()
	case err != nil:
		e.refuseApproval(w, err.Error())
		e.unlock()
	default:
		w.Caller, w.Target, w.began = asker, target, time.Now()
		w.Move = safety.Classify(w.unit.Device, w.unit.Limits, w.Receipt.Action, target)
		w.Receipt.ApprovedBy, w.Receipt.Outcome = c.Name, devices.Pending
		e.step(w, StageApproval, "approved by "+c.Name)
		e.decide(w, e.arrivals.Add(1))
	}
	return e.outcome(ctx, c, w), nil
}

// Withdraw takes back a waiting write, as when the task that asked is cancelled.
// Only whoever asked can.
func (e *Engine) Withdraw(c devices.Caller, id string) {
	e.mu.Lock()
	defer e.unlock()
	if w := e.waiting(id); w != nil && w.Caller.Name == c.Name {
		e.endWait(w)
		e.refuseApproval(w, c.Name+" withdrew the request")
	}
}

func (e *Engine) waiting(id string) *write {
	if w := e.writes[id]; w != nil && slices.Contains(e.approvals, w) {
		return w
	}
	return nil
}

func (e *Engine) endWait(w *write) {
	e.approvals = slices.DeleteFunc(slices.Clone(e.approvals), func(other *write) bool { return other == w })
	e.clearAlert(devices.AlertApproval, w.Receipt.ID)
}

func (e *Engine) refuseApproval(w *write, why string) {
	e.refuse(w, &safety.Denial{Rule: "approval", Reason: "approval: " + why + "; lifts with a new request"})
}

func (e *Engine) expireApprovals() {
	for _, w := range e.approvals {
		if !e.time.now().Before(w.Deadline) {
			e.endWait(w)
			e.refuseApproval(w, "nobody decided within "+devices.Duration(approvalLasts).String())
		}
	}
}

// cancelApprovals ends the waits of one unit, or of all if it is nil.
func (e *Engine) cancelApprovals(u *unit, why string) {
	for _, w := range e.approvals {
		if u == nil || w.unit == u {
			e.endWait(w)
			e.conclude(w, devices.Superseded, why)
		}
	}
}
