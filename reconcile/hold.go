package reconcile

import (
	"slices"
	"strings"
	"time"

	"github.com/oklog/ulid/v2"

	"readback/devices"
	"readback/safety"
)

const maxHolds, maxHoldReason = 100, 200

// HoldRequest pauses a group's starts: for a time, until a time, or until a person releases them.
type HoldRequest struct {
	devices.Group
	For    devices.Duration `json:"for,omitempty"`
	Until  time.Time        `json:"until,omitzero"`
	Reason string           `json:"reason,omitempty"`
}

// Hold denies the starts of its devices. What already runs goes on.
type Hold struct {
	ID      string    `json:"id"`
	Devices []string  `json:"devices"`
	Reason  string    `json:"reason,omitempty"`
	By      string    `json:"by"`
	Until   time.Time `json:"until,omitzero"`
}

// hold adds the steady times, so that a jump of the clock cannot lift it.
type hold struct {
	Hold
	Began time.Time `json:"began"`
	Ends  time.Time `json:"ends,omitzero"`
}

// Hold places a hold. Any caller that may write can, since it only makes the house safer.
func (e *Engine) Hold(c devices.Caller, req HoldRequest) (Hold, error) {
	e.mu.Lock()
	placed, err := e.placeHold(c, req)
	if commit := e.unlock(); err == nil {
		awaitCommit(e.ctx, commit, outcomeWait)
	}
	return placed, err
}

func (e *Engine) placeHold(c devices.Caller, req HoldRequest) (Hold, error) {
	length := req.For.Std()
	if !req.Until.IsZero() {
		length = req.Until.Sub(e.time.wall())
	}
	switch {
	case c.Rights.ReadOnly:
		return Hold{}, devices.Errorf(devices.ErrForbidden, "%s may only read", c.Name)
	case req.For != 0 && !req.Until.IsZero():
		return Hold{}, devices.Errorf(devices.ErrInvalid, "give for or until, not both")
	case length < 0 || length > 10*366*24*time.Hour:
		return Hold{}, devices.Errorf(devices.ErrInvalid, "the hold must end within the next ten years")
	case len(req.Reason) > maxHoldReason:
		return Hold{}, devices.Errorf(devices.ErrInvalid, "the reason is longer than %d bytes", maxHoldReason)
	case len(e.latches.Holds) >= maxHolds:
		return Hold{}, devices.Errorf(devices.ErrBusy, "there are %d holds already; release one", maxHolds)
	}
	units, err := e.choose(c, req.Group)
	if err != nil {
		return Hold{}, err
	}
	h := hold{Hold: Hold{ID: ulid.Make().String(), Reason: req.Reason, By: c.Name}, Began: e.time.now()}
	for _, u := range units {
		// A hold on an essential device keeps it from being switched back on.
		if u.Device.Essential && (!c.IsPerson() || !c.Rights.Covers(u.Device)) {
			return Hold{}, devices.Errorf(devices.ErrForbidden, "only a person who may switch %s can put it on hold", u.Device.ID)
		}
		// "No watering in the garden" is not about the garden's lights.
		if u.guarded() || len(req.Devices) > 0 || req.Kind != "" {
			h.Devices = append(h.Devices, u.Device.ID)
		}
	}
	if len(h.Devices) == 0 {
		return Hold{}, devices.Errorf(devices.ErrInvalid, "nothing in this area has starts to hold; name the devices")
	}
	if length > 0 {
		h.Ends = h.Began.Add(length)
		h.Until = e.time.onWall(h.Ends)
	}
	e.latches.Holds = append(e.latches.Holds, h)
	e.saveLatches()
	return h.Hold, nil
}

// Holds lists the holds, each with the devices that the caller sees.
func (e *Engine) Holds(c devices.Caller) []Hold {
	e.mu.Lock()
	defer e.mu.Unlock()
	holds := []Hold{}
	for _, h := range e.latches.Holds {
		shown := h.Hold
		shown.Devices = slices.DeleteFunc(slices.Clone(h.Devices), func(id string) bool { return !e.sees(c, id) })
		if len(shown.Devices) > 0 {
			holds = append(holds, shown)
		}
	}
	return holds
}

// Release lifts a hold. Only a person who may start all its devices can.
func (e *Engine) Release(c devices.Caller, id string) error {
	if err := mustBePerson(c, "release a hold"); err != nil {
		return err
	}
	e.mu.Lock()
	defer e.unlock()
	i := slices.IndexFunc(e.latches.Holds, func(h hold) bool {
		return strings.EqualFold(h.ID, id) && slices.ContainsFunc(h.Devices, func(id string) bool { return e.sees(c, id) })
	})
	if i < 0 {
		return devices.Errorf(devices.ErrNotFound, "there is no hold %.40q", id)
	}
	for _, device := range e.latches.Holds[i].Devices {
		if u := e.units[device]; u != nil && (!c.Rights.Sees(u.Device) || !c.Rights.Covers(u.Device)) {
			return devices.Errorf(devices.ErrForbidden, "this hold reaches beyond the rights of %s", c.Name)
		}
	}
	e.latches.Holds = slices.Delete(e.latches.Holds, i, i+1)
	e.saveLatches()
	return nil
}

func (e *Engine) holdOf(u *unit) *safety.Hold {
	e.expireHolds()
	var longest *safety.Hold
	for _, h := range e.latches.Holds {
		if !slices.Contains(h.Devices, u.Device.ID) {
			continue
		}
		this := &safety.Hold{ID: h.ID, Reason: h.Reason}
		if h.Ends.IsZero() || !e.time.trusted() {
			return this
		}
		if this.Left = h.Ends.Sub(e.time.now()); longest == nil || this.Left > longest.Left {
			longest = this
		}
	}
	return longest
}

func (e *Engine) expireHolds() {
	count := len(e.latches.Holds)
	e.latches.Holds = slices.DeleteFunc(e.latches.Holds, func(h hold) bool {
		return e.time.trusted() && !h.Ends.IsZero() && !e.time.now().Before(h.Ends)
	})
	if len(e.latches.Holds) != count {
		e.saveLatches()
	}
}
