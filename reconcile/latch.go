package reconcile

import (
	"context"
	"strings"
	"time"

	"readback/devices"
	"readback/internal/parallel"
	"readback/safety"
)

// emergencyWait leaves room within five seconds to learn whether the receipts are stored.
const emergencyWait = 4 * time.Second

// latches are the house-wide states that only a person lifts.
type latches struct {
	emergencyStop *Latch
	journalLost   string
	trips         map[string]latchedTrip
	// halts are the devices that the emergency stop has reached.
	halts []halt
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
	// Rival says why starts are denied on account of another gateway, if they are.
	Rival string `json:"rival,omitempty"`
}

// Health returns the house-wide latches.
func (e *Engine) Health() (health Health) {
	e.view(func(s *state) { health = Health{s.latches.emergencyStop, s.storageFault(), s.time.Trusted(), s.rival} })
	return health
}

// Halted returns a channel that closes at the next emergency stop, so that tasks can end with it.
func (e *Engine) Halted() (halted <-chan struct{}) {
	e.view(func(s *state) { halted = s.halted })
	return halted
}

// EmergencyStop stops every valve, motor and cover that has a stop and is not essential,
// and denies starts until a person resumes. It returns the receipts that the caller may see,
// within five seconds. A stop that is still pending by then goes on.
func (e *Engine) EmergencyStop(ctx context.Context, c devices.Caller) ([]devices.Receipt, error) {
	if c.Rights.ReadOnly {
		return nil, devices.Errorf(devices.ErrForbidden, "%s may only read", c.Name)
	}
	var stops []*write
	e.updateFor(safety.Stop, func(t *tx) { stops = t.emergencyStop(c) })
	ctx, cancel := context.WithTimeout(ctx, emergencyWait)
	defer cancel()
	return parallel.Map(stops, func(w *write) devices.Receipt { return e.outcome(ctx, c, w) }), nil
}

func (t *tx) emergencyStop(c devices.Caller) (visible []*write) {
	const pressed, cancelled = "the emergency stop was pressed", "the emergency stop cancelled it"
	t.latches.emergencyStop = &Latch{t.time.Wall(), c.Name}
	t.haltTick, t.haltArrival = t.tick(), t.arrivals.Add(1)
	close(t.halted)
	t.halted = make(chan struct{})
	t.saveLatches()
	message, left := "The emergency stop was pressed by "+c.Name+". Starts are denied until a person resumes.", t.undecidedLeftAlone()
	if len(left) > 0 {
		message += " These are undecided, and were left alone: " + strings.Join(left, ", ") + "."
	}
	t.raiseWith(devices.AlertEStop, "", message, &devices.Facts{By: c.Name, Devices: left})
	t.cancelApprovals(nil, cancelled)
	for _, u := range t.order {
		if u.travels() {
			t.noteHalt(u, false)
		}
		switch {
		case u.leftAlone() && (u.Device.Essential || u.switches() || u.Device.Can(devices.Stop)):
		case (u.switches() && (u.guarded() || u.Device.Undecided)) || u.Device.Can(devices.Stop):
			wasIdle := u.seenIdle() && (u.switches() || !t.mayBeMoving(u))
			t.noteHalt(u, wasIdle)
			if u.hasRun() {
				u.ledger.RequireShutoff(pressed)
			}
			w := t.stopForSafety(u, c, pressed)
			w.Receipt.WasIdle = wasIdle
			if c.Rights.Sees(u.Device) {
				visible = append(visible, w)
			}
		case u.guarded():
			t.cutShort(u, cancelled)
		}
	}
	return visible
}

func (u *unit) seenIdle() bool {
	word := u.readings.SinceGap()
	running, _ := u.Device.Running(word)
	known := len(word) > 0 && !u.readings.Missing()
	undisturbed := u.active == nil || u.active.Receipt.WasIdle // as by an earlier press, which found it idle
	return known && !running && !u.readings.Moving() && !u.hasRun() && undisturbed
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
		t.latches.emergencyStop, t.latches.journalLost, t.latches.halts = nil, "", nil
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
