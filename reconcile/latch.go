package reconcile

import (
	"context"
	"time"

	"readback/devices"
	"readback/safety"
)

// latches are the house-wide states that only a person lifts.
type latches struct {
	emergencyStop *Latch
	journalLost   string
	trips         map[string]Latch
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
func (e *Engine) Health() (health Health) {
	e.view(func(s *state) { health = Health{s.latches.emergencyStop, s.storageFault(), s.time.Trusted()} })
	return health
}

// Halted returns a channel that closes at the next emergency stop, so that tasks can end with it.
func (e *Engine) Halted() (halted <-chan struct{}) {
	e.view(func(s *state) { halted = s.halted })
	return halted
}

// EmergencyStop stops every valve, motor and cover that has a stop and is not essential,
// and denies starts until a person resumes. It returns the receipts that the caller may see.
func (e *Engine) EmergencyStop(ctx context.Context, c devices.Caller) ([]devices.Receipt, error) {
	if c.Rights.ReadOnly {
		return nil, devices.Errorf(devices.ErrForbidden, "%s may only read", c.Name)
	}
	var stops []*write
	e.updateFor(safety.Stop, func(t *tx) { stops = t.emergencyStop(c) })
	receipts := make([]devices.Receipt, len(stops))
	for i, w := range stops {
		receipts[i] = e.outcome(ctx, c, w)
	}
	return receipts, nil
}

func (t *tx) emergencyStop(c devices.Caller) (visible []*write) {
	const pressed, cancelled = "the emergency stop was pressed", "the emergency stop cancelled it"
	t.latches.emergencyStop = &Latch{t.time.Wall(), c.Name}
	t.haltTick = t.tick()
	close(t.halted)
	t.halted = make(chan struct{})
	t.saveLatches()
	t.raise(devices.AlertEStop, "", "The emergency stop was pressed by "+c.Name+". Starts are denied until a person resumes.")
	t.cancelApprovals(nil, cancelled)
	for _, u := range t.order {
		switch {
		case u.Device.Essential:
		case (u.switches() && u.guarded()) || u.Device.Can(devices.Stop):
			if u.hasRun() {
				u.ledger.RequireShutoff(pressed)
			}
			w := t.stopForSafety(u, c, pressed)
			if c.Rights.Sees(u.Device) {
				visible = append(visible, w)
			}
		case u.guarded():
			t.cutShort(u, cancelled)
		}
	}
	return visible
}

// cutShort is all that can be done for a device without a stop: a start that is still being sent
// goes no further, nor does a dose that the gateway itself drives. A person's unlocking or opening always does.
func (t *tx) cutShort(u *unit, reason string) {
	w := u.active
	if w != nil && w.Move == safety.Start && !w.Receipt.Sent {
		if !w.Caller.IsPerson() || !safety.LetsPeopleThrough(u.Device, w.Target) {
			w.interrupt(devices.Superseded, reason)
		}
	}
	if !u.Device.Traits.EndsDoses {
		return
	}
	if w != nil {
		w.interrupt(devices.Unknown, reason+" part of the way")
	}
	id := u.Device.ID
	t.spawn(func(e *Engine) {
		end := func(*tx) (devices.Command, bool) { return devices.Command{Action: devices.Stop}, true }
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
	e.stored(e.update(func(t *tx) {
		t.latches.emergencyStop, t.latches.journalLost = nil, ""
		t.saveLatches()
		t.liftAlert(devices.AlertEStop, "", c)
		t.watchStorage()
	}))
	return nil
}

func mustBePerson(c devices.Caller, what string) error {
	if c.Role != devices.Person || c.Rights.ReadOnly {
		return devices.Errorf(devices.ErrForbidden, "only a person's token that may write can %s", what)
	}
	return nil
}

// Reset lifts a trip, and a device's lockout and doubt, whichever has the id. It starts nothing.
func (e *Engine) Reset(c devices.Caller, id string) (err error) {
	if err := mustBePerson(c, "reset"); err != nil {
		return err
	}
	commit := e.update(func(t *tx) { err = t.reset(c, id) })
	if err == nil {
		e.stored(commit)
	}
	return err
}

func (t *tx) reset(c devices.Caller, id string) error {
	trip := t.rules.Trip(id)
	isTrip := trip != nil && t.seesTrip(c, trip.Trip)
	if isTrip {
		if err := t.resetTrip(c, trip); err != nil {
			return err
		}
	}
	u, err := t.find(c, id)
	switch {
	case err != nil && isTrip:
		return nil
	case err != nil:
		return devices.Errorf(devices.ErrNotFound, "there is no trip or device %.40q", id)
	case !c.Rights.Covers(u.Device):
		return devices.Errorf(devices.ErrForbidden, "%s may not start %s, and so cannot reset it", c.Name, id)
	}
	u.ledger.Reset()
	t.announce(u)
	t.liftAlert(devices.AlertLockout, id, c)
	t.liftAlert(devices.AlertOneShot, id, c)
	return nil
}
