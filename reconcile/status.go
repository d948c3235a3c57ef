package reconcile

import (
	"cmp"
	"context"
	"errors"
	"math"

	"readback/devices"
)

// Devices lists what the caller sees, in config order, from what is already known.
func (e *Engine) Devices(c devices.Caller) (list []devices.Status) {
	e.view(func(s *state) {
		list = make([]devices.Status, 0, len(s.order))
		for _, u := range s.order {
			if u.visibleTo(c) {
				list = append(list, s.status(u))
			}
		}
	})
	return list
}

// Device returns what is already known of one device.
func (e *Engine) Device(c devices.Caller, id string) (status devices.Status, err error) {
	e.view(func(s *state) {
		var u *unit
		if u, err = s.find(c, id); err == nil {
			status = s.status(u)
		}
	})
	return status, err
}

// Read asks the device and its witness. If it does not answer, the status is not Fresh and says why.
func (e *Engine) Read(ctx context.Context, c devices.Caller, id string) (status devices.Status, err error) {
	var u, witness *unit
	e.view(func(s *state) {
		if u, err = s.find(c, id); err == nil {
			witness = s.witnessOf(u)
		}
	})
	if err != nil {
		return status, err
	}
	_, err = e.readBriefly(ctx, u)
	if witness != nil && err == nil {
		_, _ = e.readBriefly(ctx, witness) // a silent witness shows in the evidence
	}
	e.view(func(s *state) { status = s.status(u) })
	status.Fresh = err == nil
	if err != nil && !errors.Is(err, devices.ErrNoRead) {
		status.Available, status.Problem = false, err.Error()
	}
	return status, nil
}

func (s *state) status(u *unit) devices.Status {
	r := &u.readings
	status := devices.Status{
		Device: u.Device, State: r.State(), Evidence: s.evidenceOf(u), Time: s.time.OnWall(r.SeenAt()),
		Available: r.Available(), Moving: r.Moving(), Battery: r.Battery(), Problem: r.Problem(),
		LockedOut: u.ledger.LockedOut(), MaxOn: devices.Duration(u.Limits.MaxOn.Limit()), Ranges: u.Limits.Range,
	}
	switch {
	case status.State[u.mainProperty()].IsZero() && (u.Device.Traits.Sleepy || len(status.State) == 0):
		word, at := r.LastWord()
		status.State, status.Evidence, status.Time = word, devices.Assumed, s.time.OnWall(at)
	case u.outstanding.Doubts(u.Device, status.State):
		status.Evidence, status.Problem = devices.Assumed, cmp.Or(status.Problem, "it has not confirmed its last command")
	case status.Evidence == devices.Assumed:
		status.Problem = cmp.Or(status.Problem, "its witness disagrees")
	}
	if u.ledger.Owed() {
		status.Wanted = u.Device.Off()
	} else if u.hasRun() {
		status.Until = s.time.OnWall(s.plannedEnd(u))
	} else if u.boost != nil {
		status.Until, status.Restores = s.time.OnWall(u.boost.end()), u.boost.From
	}
	if u.active != nil && len(u.active.Target) > 0 {
		status.Wanted = u.active.targetFor(u)
	}
	for _, a := range s.accounts(u) {
		status.Budgets = append(status.Budgets, devices.BudgetLeft{
			Unit: string(a.Budget.Unit), Limit: a.Budget.Amount, Window: devices.Duration(a.Budget.Window),
			Left: math.Floor(a.Left(s.now().Time())*100) / 100,
		})
	}
	return status
}
