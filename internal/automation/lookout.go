package automation

import (
	"context"
	"fmt"
	"time"

	"github.com/oklog/ulid/v2"

	"readback/agent"
	"readback/devices"
	"readback/internal/plaintext"
	"readback/internal/share"
	"readback/internal/store/journal"
	"readback/reconcile"
)

const (
	lookoutKey  = "routine/lookout/"
	maxLookouts = 100
)

// lookout is "let me know when": it waits for one verified change, and raises one notice.
type lookout struct {
	ID       string         `json:"id"`
	Sentence string         `json:"sentence"`
	Caller   devices.Caller `json:"caller"`
	Signs    []agent.Sign   `json:"signs"`

	cancel context.CancelFunc
}

func (l *lookout) devices() (ids []string) {
	for _, sign := range l.Signs {
		ids = append(ids, sign.When.Device)
	}
	return ids
}

// Watch implements agent.Planner. It moves nothing, so a caller who may only read can watch.
func (m *Manager) Watch(c devices.Caller, sentence string, signs []agent.Sign) error {
	l := &lookout{ID: ulid.Make().String(), Sentence: plaintext.Shorten(sentence, maxSentence), Caller: c, Signs: signs}
	switch {
	case c.Mode == devices.ModePlan || len(signs) == 0 || len(signs) > maxDelayWrites:
		return devices.Errorf(devices.ErrInvalid, "a watch takes 1 to %d devices, and another mode than plan", maxDelayWrites)
	case !m.sees(c, l.devices()):
		return devices.Errorf(devices.ErrNotFound, "there is no such device")
	}
	from := m.Journal.Head()
	ctx, cancel := context.WithTimeout(m.work, saveWait)
	defer cancel()
	err := journal.Save(ctx, m.Journal, lookoutKey+l.ID, l, true)
	m.mu.Lock()
	defer m.mu.Unlock()
	own := 0
	for _, other := range m.lookouts {
		if other.Caller.Name == c.Name {
			own++
		}
	}
	if err != nil || !share.Allows(c, own, len(m.lookouts), maxLookouts) {
		m.forget(lookoutKey + l.ID)
		return devices.Errorf(devices.ErrBusy, "the watch cannot be stored, or too many are waiting")
	}
	m.lookouts[l.ID] = l
	m.armLookout(l, from)
	return nil
}

// armLookout needs the lock.
func (m *Manager) armLookout(l *lookout, cursor int64) {
	var ctx context.Context
	ctx, l.cancel = context.WithCancel(m.work)
	m.spawn(func() {
		defer l.cancel()
		for ctx.Err() == nil {
			for _, item := range m.news(ctx, &cursor, time.Hour) {
				if item.Event != nil && m.report(l, *item.Event) {
					return
				}
			}
		}
	})
}

// report raises the notice and ends the watch in one journal entry, if the event is what it waits for.
func (m *Manager) report(l *lookout, event devices.Event) bool {
	before, after := devices.State{}, devices.State{}
	for name, change := range event.Changes {
		before[name], after[name] = change.From, change.To
	}
	for _, sign := range l.Signs {
		if sign.When.Device != event.Device {
			continue
		}
		status, _ := m.Engine.Device(gateway, event.Device) // one that has left the config has no more events
		held, _ := sign.When.Test(status.Device, before)
		holds, _ := sign.When.Test(status.Device, after)
		if held || !holds {
			continue
		}
		m.mu.Lock()
		defer m.mu.Unlock()
		if m.lookouts[l.ID] == l {
			delete(m.lookouts, l.ID)
			alert := &devices.Alert{
				ID: fmt.Sprint(devices.AlertNotice, "/", l.ID), Kind: devices.AlertNotice, Device: event.Device,
				Message: sign.Message, Say: sign.Message, Time: event.Time,
			}
			m.Journal.Append(reconcile.Entry{Notices: []reconcile.Notice{{Alert: alert}}, Saves: []reconcile.Save{{Key: lookoutKey + l.ID}}})
		}
		return true
	}
	return false
}

// mayBeEndedBy lets a caller end its own watch, and a person with every right anyone's.
func (l *lookout) mayBeEndedBy(c devices.Caller) bool {
	if c.IsAgent() {
		return c.Mode != devices.ModePlan && sameAgent(c, l.Caller)
	}
	return c.Mode != devices.ModePlan && (c.Name == l.Caller.Name || administers(c))
}

func (m *Manager) cancelLookout(c devices.Caller, id string) (found bool, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	l := m.lookouts[id]
	switch {
	case l == nil || !m.sees(c, l.devices()):
		return false, nil
	case !l.mayBeEndedBy(c):
		return true, devices.Errorf(devices.ErrForbidden, "%s cannot end this watch", c.Name)
	}
	l.cancel()
	delete(m.lookouts, id)
	m.forget(lookoutKey + id)
	return true, nil
}
