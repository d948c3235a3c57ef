package reconcile

import (
	"cmp"
	"context"
	"errors"
	"math"
	"regexp"
	"slices"

	"readback/devices"
)

// Devices lists what the caller sees, in config order, from what is already known.
func (e *Engine) Devices(c devices.Caller) []devices.Status {
	e.mu.Lock()
	defer e.mu.Unlock()
	list := make([]devices.Status, 0, len(e.order))
	for _, u := range e.order {
		if !u.ghost && c.Rights.Sees(u.Device) {
			list = append(list, e.status(u))
		}
	}
	return list
}

// Device returns what is already known of one device.
func (e *Engine) Device(c devices.Caller, id string) (devices.Status, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	u, err := e.find(c, id)
	if err != nil {
		return devices.Status{}, err
	}
	return e.status(u), nil
}

// Read asks the device and its witness. If it does not answer, the status is not Fresh and says why.
func (e *Engine) Read(ctx context.Context, c devices.Caller, id string) (devices.Status, error) {
	e.mu.Lock()
	u, err := e.find(c, id)
	if err != nil {
		e.mu.Unlock()
		return devices.Status{}, err
	}
	witness := u.witness
	e.mu.Unlock()

	_, err = e.readBriefly(ctx, u)
	if witness != nil && err == nil {
		_, _ = e.readBriefly(ctx, witness) // a silent witness shows in the evidence
	}

	e.mu.Lock()
	defer e.mu.Unlock()
	status := e.status(u)
	status.Fresh = err == nil
	if err != nil && !errors.Is(err, devices.ErrNoRead) {
		status.Available, status.Problem = false, err.Error()
	}
	return status, nil
}

func (e *Engine) status(u *unit) devices.Status {
	s := devices.Status{
		Device: u.Device, State: u.state, Evidence: e.evidenceOf(u), Time: e.time.onWall(u.seenAt),
		Available: u.available, Moving: u.moving, Battery: u.battery, Problem: u.problem,
		LockedOut: u.LockedOut, MaxOn: devices.Duration(u.Limits.MaxOn.Limit()), Ranges: u.Limits.Range,
	}
	switch {
	case len(u.state) == 0:
		s.State, s.Evidence, s.Time = u.hint.With(nil), devices.Assumed, e.time.onWall(u.hintAt)
	case s.Evidence == devices.Assumed:
		s.Problem = cmp.Or(s.Problem, "its witness disagrees")
	}
	if run := u.Run; run != nil && run.Owed {
		s.Wanted = u.Device.Off()
	} else if run != nil {
		s.Until = e.time.onWall(e.plannedEnd(u))
	}
	if u.active != nil && len(u.active.Target) > 0 {
		s.Wanted = u.active.Target
	}
	for _, a := range e.accounts(u) {
		s.Budgets = append(s.Budgets, devices.BudgetLeft{
			Unit: string(a.Budget.Unit), Limit: a.Budget.Amount, Window: devices.Duration(a.Budget.Window),
			Left: math.Floor(a.Left(e.time.now())*100) / 100,
		})
	}
	return s
}

func (e *Engine) find(c devices.Caller, id string) (*unit, error) {
	if u := e.units[id]; u != nil && c.Rights.Sees(u.Device) {
		return u, nil
	}
	return nil, devices.Errorf(devices.ErrNotFound, "there is no device %.60q", id)
}

// Sees reports whether the device exists for the caller.
func (e *Engine) Sees(c devices.Caller, id string) bool {
	if c.Rights.SeesAll() {
		return true
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.sees(c, id)
}

func (e *Engine) sees(c devices.Caller, id string) bool {
	u := e.units[id]
	return c.Rights.SeesAll() || (u != nil && c.Rights.Sees(u.Device))
}

// Show returns a notice as the caller may see it, or false if it is not for the caller.
func (e *Engine) Show(c devices.Caller, n Notice) (Notice, bool) {
	switch {
	case c.Rights.SeesAll() || n.House:
		return n, true
	case n.Event != nil:
		return n, e.Sees(c, n.Event.Device)
	case n.Receipt != nil:
		receipt := e.redactRecord(c, Record{Receipt: *n.Receipt}).Receipt
		return Notice{Receipt: &receipt}, e.Sees(c, receipt.Device)
	case n.Alert != nil:
		// Other alerts' texts may name any device.
		kind := n.Alert.Kind
		houseWide := kind == devices.AlertEStop || kind == devices.AlertStorage
		alert := *n.Alert
		alert.Message = e.redact(c, alert.Message)
		return Notice{Alert: &alert}, houseWide || (kind != devices.AlertInterlock && e.Sees(c, alert.Device))
	}
	return n, e.Sees(c, n.Status)
}

var idPattern = regexp.MustCompile(`[a-z0-9_]+`)

// redact takes the ids of devices that the caller may not see out of a text.
func (e *Engine) redact(c devices.Caller, text string) string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return idPattern.ReplaceAllStringFunc(text, func(word string) string {
		if u := e.units[word]; u != nil && !c.Rights.Sees(u.Device) {
			return "another device"
		}
		return word
	})
}

func (e *Engine) redactRecord(c devices.Caller, record Record) Record {
	if c.Rights.SeesAll() {
		return record
	}
	record.Receipt.Reason = e.redact(c, record.Receipt.Reason)
	record.Caller.Rights, record.Body = devices.Rights{}, ""
	record.Steps = slices.Clone(record.Steps)
	for i := range record.Steps {
		record.Steps[i].Detail = e.redact(c, record.Steps[i].Detail)
	}
	return record
}
