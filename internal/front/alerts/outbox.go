package alerts

import (
	"maps"
	"slices"
	"time"

	"readback/devices"
)

const (
	maxWaiting = 500
	// calm is how long a device that keeps going silent must stay back before its all-clear is sent,
	// and for how long the same notice is not sent twice.
	calm = 5 * time.Minute
)

// outbox is what one service has yet to be told. Its exported fields outlast a restart.
type outbox struct {
	// Cursor is the last stored item of the journal that has been taken into account.
	Cursor  int64    `json:"cursor"`
	Waiting []letter `json:"waiting,omitempty"`

	// seeded holds when each alert that stood at the beginning was raised, since the journal may bring it again.
	seeded map[string]time.Time
	// recent holds when a notice's text, or a silent device's all-clear, was last seen.
	recent map[string]time.Time
}

type letter struct {
	devices.Alert
	// Tried letters may have arrived, although the service did not say so.
	Tried     bool `json:"tried,omitempty"`
	notBefore time.Time
}

func (o *outbox) seed(standing []devices.Alert) {
	o.seeded = map[string]time.Time{}
	for _, alert := range standing {
		o.add(alert, time.Now())
		o.seeded[alert.ID] = alert.Time
	}
}

// add takes an alert in. If that overfills the outbox, it returns the one that gave way.
func (o *outbox) add(alert devices.Alert, now time.Time) (lost devices.Alert, full bool) {
	raised, seeded := o.seeded[alert.ID]
	delete(o.seeded, alert.ID)
	if seeded && !alert.Cleared && raised.Equal(alert.Time) {
		return lost, false
	}
	if alert.Cleared {
		o.addAllClear(alert, now)
	} else {
		o.addRaised(alert, now)
	}
	if len(o.Waiting) <= maxWaiting {
		return lost, false
	}
	i := max(slices.IndexFunc(o.Waiting, func(l letter) bool { return !urgent(l.Kind) }), 0)
	lost, o.Waiting = o.Waiting[i].Alert, slices.Delete(o.Waiting, i, i+1)
	return lost, true
}

func (o *outbox) addRaised(alert devices.Alert, now time.Time) {
	if alert.Kind == devices.AlertNotice && alert.Device == "" && o.seenLately(alert.Message, now) {
		return
	}
	allClear, wasClearing := o.take(alert.ID, true)
	earlier, wasWaiting := o.take(alert.ID, false)
	// If the all-clear never left, the service still has the alert as standing.
	if !wasClearing || allClear.Tried || wasWaiting {
		o.Waiting = append(o.Waiting, letter{Alert: alert, Tried: earlier.Tried || allClear.Tried})
	}
}

func (o *outbox) addAllClear(alert devices.Alert, now time.Time) {
	allClear := letter{Alert: alert}
	switch alert.Kind {
	case devices.AlertApproval:
		if asked, waiting := o.take(alert.ID, false); waiting && !asked.Tried {
			return // it is too late to ask
		}
	case devices.AlertSilent:
		if o.seenLately(alert.ID, now) {
			allClear.notBefore = now.Add(calm)
		}
		o.recent[alert.ID] = now
	}
	o.Waiting = append(o.Waiting, allClear)
}

// seenLately notes a key if it is new.
func (o *outbox) seenLately(key string, now time.Time) bool {
	if o.recent == nil || len(o.recent) > maxWaiting {
		o.recent = map[string]time.Time{}
	}
	maps.DeleteFunc(o.recent, func(_ string, seen time.Time) bool { return now.Sub(seen) >= calm })
	_, seen := o.recent[key]
	if !seen {
		o.recent[key] = now
	}
	return seen
}

func (o *outbox) take(id string, cleared bool) (taken letter, found bool) {
	i := slices.IndexFunc(o.Waiting, func(l letter) bool { return l.ID == id && l.Cleared == cleared })
	if i >= 0 {
		taken = o.Waiting[i]
		o.Waiting = slices.Delete(o.Waiting, i, i+1)
	}
	return taken, i >= 0
}

// next is the index of the oldest alarm, or else of the oldest urgent letter, or else of the oldest that is due, or -1.
func (o *outbox) next(now time.Time) int {
	if i := slices.IndexFunc(o.Waiting, func(l letter) bool { return l.Kind == devices.AlertAlarm }); i >= 0 {
		return i
	}
	if i := slices.IndexFunc(o.Waiting, func(l letter) bool { return urgent(l.Kind) }); i >= 0 {
		return i
	}
	return slices.IndexFunc(o.Waiting, func(l letter) bool { return !l.notBefore.After(now) })
}

// due is when the next letter may go, if there is one.
func (o *outbox) due() (time.Time, bool) {
	if len(o.Waiting) == 0 {
		return time.Time{}, false
	}
	return slices.MinFunc(o.Waiting, func(a, b letter) int { return a.notBefore.Compare(b.notBefore) }).notBefore, true
}
