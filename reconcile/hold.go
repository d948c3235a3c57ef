package reconcile

import (
	"slices"
	"strings"
	"time"

	"github.com/oklog/ulid/v2"

	"readback/devices"
	"readback/internal/plaintext"
	"readback/internal/share"
	"readback/reconcile/internal/steady"
	"readback/safety"
)

const (
	maxHolds      = 100
	maxHoldReason = 200
	longestHold   = 10 * 366 * 24 * time.Hour
)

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
	// Durable is false if the hold could not be stored yet. A restart would then lift it.
	Durable bool `json:"durable"`
}

// placedHold adds the steady times, so that a jump of the clock cannot lift it. It is stored as it is.
type placedHold struct {
	Hold
	Actuators []string       `json:"actuators,omitempty"`
	Began     steady.Instant `json:"began"`
	Ends      steady.Instant `json:"ends,omitzero"`
	// unsaved is true from a commit that failed until storage works again.
	unsaved bool
}

// over is never true while the clock cannot be believed.
func (h placedHold) over(timeline *steady.Timeline) bool {
	return timeline.Trusted() && !h.Ends.IsZero() && !timeline.Now().Before(h.Ends)
}

// holds are those in force, oldest first.
type holds struct{ placed []placedHold }

func (all *holds) add(c devices.Caller, h placedHold) error {
	own := 0
	for _, other := range all.placed {
		if other.By == c.Name {
			own++
		}
	}
	if !share.Allows(c, own, len(all.placed), maxHolds) {
		return devices.Errorf(devices.ErrBusy, "%s has %d holds already, which is its share; release one", c.Name, own)
	}
	all.placed = append(all.placed, h)
	return nil
}

func (all *holds) find(id string) (placedHold, bool) {
	if i := slices.IndexFunc(all.placed, func(h placedHold) bool { return strings.EqualFold(h.ID, id) }); i >= 0 {
		return all.placed[i], true
	}
	return placedHold{}, false
}

// remove reports whether any hold matched.
func (all *holds) remove(match func(placedHold) bool) bool {
	count := len(all.placed)
	all.placed = slices.DeleteFunc(all.placed, match)
	return len(all.placed) < count
}

// on returns the hold on an actuator that lasts longest, or nil.
func (all *holds) on(a *actuator, timeline *steady.Timeline) (longest *safety.Hold) {
	for _, h := range all.placed {
		if !slices.Contains(h.Actuators, a.name) || h.over(timeline) {
			continue
		}
		this := &safety.Hold{ID: h.ID, Reason: h.Reason}
		if h.Ends.IsZero() || !timeline.Trusted() {
			return this
		}
		this.Left = h.Ends.Sub(timeline.Now())
		if longest == nil || this.Left > longest.Left {
			longest = this
		}
	}
	return longest
}

func (all *holds) markUnsaved(is func(placedHold) bool) {
	for i, h := range all.placed {
		all.placed[i].unsaved = is(h)
	}
}

func (all *holds) follow(next succession) {
	for i, h := range all.placed {
		followed := next.follow(reach{h.Devices, h.Actuators})
		all.placed[i].Devices, all.placed[i].Actuators = followed.Devices, followed.Actuators
	}
}

func (all *holds) creditOutage(outage steady.Outage) {
	for i, h := range all.placed {
		if !h.Ends.IsZero() && outage.Precedes(h.Began) {
			all.placed[i].Ends = h.Ends.Add(-outage.Length)
		}
	}
}

// Hold places a hold. Any caller that may write can, since it only makes the house safer.
func (e *Engine) Hold(c devices.Caller, req HoldRequest) (placed Hold, err error) {
	commit := e.update(func(t *tx) { placed, err = t.placeHold(c, req) })
	if err != nil {
		return placed, err
	}
	if placed.Durable = e.stored(commit); !placed.Durable {
		e.update(func(t *tx) { t.holds.markUnsaved(func(h placedHold) bool { return h.unsaved || h.ID == placed.ID }) })
	}
	return placed, nil
}

func (t *tx) placeHold(c devices.Caller, req HoldRequest) (Hold, error) {
	length := req.For.Std()
	if !req.Until.IsZero() {
		length = req.Until.Sub(t.time.Wall())
	}
	switch {
	case c.Rights.ReadOnly:
		return Hold{}, devices.Errorf(devices.ErrForbidden, "%s may only read", c.Name)
	case req.For != 0 && !req.Until.IsZero():
		return Hold{}, devices.Errorf(devices.ErrInvalid, "give for or until, not both")
	case length < 0 || length > longestHold:
		return Hold{}, devices.Errorf(devices.ErrInvalid, "the hold must end within the next ten years")
	case len(req.Reason) > maxHoldReason:
		return Hold{}, devices.Errorf(devices.ErrInvalid, "the reason is longer than %d bytes", maxHoldReason)
	}
	held, err := t.holdable(c, req.Group)
	if err != nil {
		return Hold{}, err
	}
	h := placedHold{Hold: Hold{ID: ulid.Make().String(), Devices: held.Devices, Reason: plaintext.OneLine(req.Reason), By: c.Name}, Actuators: held.Actuators, Began: t.now()}
	if length > 0 {
		h.Ends = h.Began.Add(length)
		h.Until = t.time.OnWall(h.Ends)
	}
	if err := t.holds.add(c, h); err != nil {
		return Hold{}, err
	}
	t.saveLatches()
	return t.showHold(c, h), nil
}

func (s *state) holdable(c devices.Caller, group devices.Group) (held reach, err error) {
	units, err := s.choose(c, group)
	if err != nil {
		return held, err
	}
	for _, u := range units {
		// A hold on an essential device keeps it from being switched back on.
		if u.Device.Essential && (!c.IsPerson() || !c.Rights.Covers(u.Device)) {
			return held, devices.Errorf(devices.ErrForbidden, "only a person who may switch %s can put it on hold", u.Device.ID)
		}
		// "No watering in the garden" is not about the garden's lights.
		if u.guarded() || len(group.Devices) > 0 || group.Kind != "" {
			held.Devices, held.Actuators = append(held.Devices, u.Device.ID), append(held.Actuators, u.name)
		}
	}
	if len(held.Devices) == 0 {
		return held, devices.Errorf(devices.ErrInvalid, "nothing in this area has starts to hold; name the devices")
	}
	return held, nil
}

// Holds lists the holds, each with the devices that the caller sees.
func (e *Engine) Holds(c devices.Caller) []Hold {
	listed := []Hold{}
	e.view(func(s *state) {
		for _, h := range s.holds.placed {
			if shown := s.showHold(c, h); len(shown.Devices) > 0 {
				listed = append(listed, shown)
			}
		}
	})
	return listed
}

func (s *state) showHold(c devices.Caller, h placedHold) Hold {
	h.Devices = slices.DeleteFunc(slices.Clone(h.Devices), func(id string) bool { return !s.sees(c, id) })
	h.Durable = !h.unsaved
	if !h.Until.IsZero() {
		h.Until = h.Until.In(s.location)
	}
	return h.Hold
}

// Release lifts a hold. Only a person who may start all its devices can.
func (e *Engine) Release(c devices.Caller, id string) (err error) {
	if err := mustBePerson(c, "release a hold"); err != nil {
		return err
	}
	e.update(func(t *tx) { err = t.releaseHold(c, id) })
	return err
}

func (t *tx) releaseHold(c devices.Caller, id string) error {
	h, found := t.holds.find(id)
	if !found || len(t.showHold(c, h).Devices) == 0 {
		return devices.Errorf(devices.ErrNotFound, "there is no hold %.40q", id)
	}
	for _, device := range h.Devices {
		if !t.mayLift(c, device) {
			return devices.Errorf(devices.ErrForbidden, "this hold reaches beyond the rights of %s", c.Name)
		}
	}
	t.holds.remove(func(other placedHold) bool { return other.ID == h.ID })
	t.saveLatches()
	return nil
}

// mayLift reports whether the caller may lift a latch from a device. One that has left the config takes full rights.
func (s *state) mayLift(c devices.Caller, id string) bool {
	if u := s.units[id]; u != nil {
		return c.Rights.Sees(u.Device) && mayStart(c, u.actuator)
	}
	return c.Rights.Full()
}

func (t *tx) expireHolds() {
	if t.holds.remove(func(h placedHold) bool { return h.over(t.time) }) {
		t.saveLatches()
	}
}
