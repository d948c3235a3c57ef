package reconcile

import (
	"context"
	"slices"
	"time"

	"readback/devices"
	"readback/safety"
)

// latches are the house-wide states that outlive a restart.
type latches struct {
	EmergencyStop *Latch           `json:"emergency_stop,omitempty"`
	JournalLost   string           `json:"journal_lost,omitempty"`
	Trips         map[string]Latch `json:"trips,omitempty"`
	Holds         []hold           `json:"holds,omitempty"`
	Alerts        []devices.Alert  `json:"alerts,omitempty"`
}

// Latch says when and why something latched.
type Latch struct {
	Time time.Time `json:"time"`
	By   string    `json:"by"`
}

// Health is the state of the house as a whole.
type Health struct {
	// EmergencyStop is nil unless it is latched.
	EmergencyStop *Latch `json:"emergency_stop"`
	// Storage says why starts are denied for want of a journal, if they are.
	Storage      string `json:"storage,omitempty"`
	ClockTrusted bool   `json:"clock_trusted"`
}

// Health returns the house-wide latches.
func (e *Engine) Health() Health {
	e.mu.Lock()
	defer e.mu.Unlock()
	return Health{e.latches.EmergencyStop, e.storageFault(), e.time.trusted()}
}

// Halted returns a channel that closes at the next emergency stop, so that tasks can end with it.
func (e *Engine) Halted() <-chan struct{} {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.halted
}

// EmergencyStop stops every valve, motor and cover that has a stop and is not essential,
// and denies starts until a person resumes. It returns the receipts that the caller may see.
func (e *Engine) EmergencyStop(ctx context.Context, c devices.Caller) ([]devices.Receipt, error) {
	if c.Rights.ReadOnly {
		return nil, devices.Errorf(devices.ErrForbidden, "%s may only read", c.Name)
	}
	e.mu.LockFor(safety.Stop)
	e.latches.EmergencyStop = &Latch{e.time.wall(), c.Name}
	e.haltTick = e.tick()
	close(e.halted)
	e.halted = make(chan struct{})
	e.saveLatches()
	e.raise(devices.AlertEStop, "", "The emergency stop was pressed by "+c.Name+". Starts are denied until a person resumes.")
	e.cancelApprovals(nil, "the emergency stop cancelled it")
	var stops []*write
	for _, u := range e.order {
		switches := u.Device.Kind.Power() != ""
		switch {
		case u.Device.Essential:
		case (switches && u.guarded()) || u.Device.Can(devices.Stop):
			if u.Run != nil && !u.Run.Owed {
				u.Run.Owed, u.Run.Reason = true, "the emergency stop was pressed"
				e.saveGuard(u)
			}
			if w := e.stopForSafety(u, c, "the emergency stop was pressed"); c.Rights.Sees(u.Device) {
				stops = append(stops, w)
			}
		case u.guarded():
			e.cutShort(u, "the emergency stop cancelled it")
		}
	}
	e.unlock()
	receipts := make([]devices.Receipt, len(stops))
	for i, w := range stops {
		receipts[i] = e.outcome(ctx, c, w)
	}
	return receipts, nil
}

// cutShort is all that can be done for a device without a stop: a start that is still being sent
// goes no further, nor does a dose that the gateway itself drives. A person's unlocking or opening always does.
func (e *Engine) cutShort(u *unit, reason string) {
	w := u.active
	if w != nil && w.Move == safety.Start && !w.Receipt.Sent && (!w.Caller.IsPerson() || !safety.LetsPeopleThrough(u.Device, w.Target)) {
		w.interrupt(devices.Superseded, reason)
	}
	if !u.Device.Traits.EndsDoses {
		return
	}
	if w != nil {
		w.interrupt(devices.Unknown, reason+" part of the way")
	}
	id := u.Device.ID
	e.spawn(func() {
		end := func() (devices.Command, bool) { return devices.Command{Action: devices.Stop}, true }
		if err := e.deliver(e.ctx, u, safety.Stop, end); err != nil {
			e.opts.Log.Error("a dose cannot be ended", "device", id, "error", err)
		}
	})
}

// Resume lifts the emergency stop and the latch of a lost journal. It starts nothing.
func (e *Engine) Resume(c devices.Caller) error {
	if err := mustBePerson(c, "resume"); err != nil {
		return err
	}
	if !c.Rights.Full() {
		return devices.Errorf(devices.ErrForbidden, "resuming affects the whole house, so it needs a token without restrictions")
	}
	e.mu.Lock()
	e.latches.EmergencyStop, e.latches.JournalLost = nil, ""
	e.saveLatches()
	e.clearAlertBy(devices.AlertEStop, "", c.Name)
	e.watchStorage()
	awaitCommit(e.ctx, e.unlock(), outcomeWait)
	return nil
}

func mustBePerson(c devices.Caller, what string) error {
	if c.Role != devices.Person || c.Rights.ReadOnly {
		return devices.Errorf(devices.ErrForbidden, "only a person's token that may write can %s", what)
	}
	return nil
}

// Reset lifts a trip, and a device's lockout and doubt, whichever has the id. It starts nothing.
func (e *Engine) Reset(c devices.Caller, id string) error {
	if err := mustBePerson(c, "reset"); err != nil {
		return err
	}
	e.mu.Lock()
	err := e.reset(c, id)
	if commit := e.unlock(); err == nil {
		awaitCommit(e.ctx, commit, outcomeWait)
	}
	return err
}

func (e *Engine) reset(c devices.Caller, id string) error {
	i := slices.IndexFunc(e.house.Trips, func(t safety.Trip) bool { return t.ID == id && e.seesTrip(c, t) })
	if i >= 0 {
		if err := e.resetTrip(c, e.house.Trips[i]); err != nil {
			return err
		}
	}
	u, err := e.find(c, id)
	switch {
	case err != nil && i >= 0:
		return nil
	case err != nil:
		return devices.Errorf(devices.ErrNotFound, "there is no trip or device %.40q", id)
	case !c.Rights.Covers(u.Device):
		return devices.Errorf(devices.ErrForbidden, "%s may not start %s, and so cannot reset it", c.Name, id)
	}
	u.LockedOut, u.Failures, u.InDoubt = false, 0, false
	e.saveGuard(u)
	e.announce(u)
	e.clearAlertBy(devices.AlertLockout, id, c.Name)
	e.clearAlertBy(devices.AlertOneShot, id, c.Name)
	return nil
}
