package reconcile

import (
	"cmp"
	"slices"
	"time"

	"readback/devices"
	"readback/internal/plaintext"
	"readback/safety"
)

// alarmEvery is how often an alarm is sent again until a person acknowledges it.
const alarmEvery = 3 * time.Minute

// dangers are the classes of sensor that raise an alarm by themselves.
var dangers = []string{"smoke", "gas", "co", "carbon_monoxide", "leak"}

// noteDanger raises an alarm once for each time that a sensor begins to sense danger.
// A leak that feeds a trip has the trip's alert.
func (t *tx) noteDanger(u *unit, seen devices.Value) {
	d := u.Device
	if seen.Type() != devices.TypeBool || !slices.Contains(dangers, d.Class) || (d.Class == "leak" && u.links.FeedsTrip) {
		return
	}
	if seen.Bool() && !u.alarmed {
		t.sound(devices.Alert{ID: alertID(devices.AlertAlarm, d.ID), Device: d.ID, Message: d.Name + " has sensed " + d.Class + "."})
	}
	u.alarmed = seen.Bool()
}

// Alarm raises an alarm in the caller's name, in place of any earlier one of theirs. Say is the message in plain words.
func (e *Engine) Alarm(c devices.Caller, message, say string) error {
	message = plaintext.OneLine(message)
	if message == "" || len(message) > MaxNotice {
		return devices.Errorf(devices.ErrInvalid, "a message must have 1 to %d bytes", MaxNotice)
	}
	say = plaintext.Shorten(cmp.Or(plaintext.OneLine(say), message), MaxNotice)
	e.updateFor(safety.Stop, func(t *tx) {
		t.sound(devices.Alert{ID: alertID(devices.AlertAlarm, "by/"+c.Name), Message: c.Name + ": " + message, Say: say})
	})
	return nil
}

// sound sends an alarm now, in place of one with its id.
func (t *tx) sound(alert devices.Alert) {
	alert.Kind = devices.AlertAlarm
	t.alerts.standing = slices.DeleteFunc(t.alerts.standing, func(old devices.Alert) bool { return old.ID == alert.ID })
	if !slices.ContainsFunc(t.alerts.standing, isAlarm) {
		t.alerts.soundedAt = t.now()
	}
	t.publishAlert(alert)
	t.changes.Sync = true
}

func isAlarm(alert devices.Alert) bool { return alert.Kind == devices.AlertAlarm }

// repeatAlarms also sends those from before a restart, at once.
func (t *tx) repeatAlarms() {
	if at := t.alerts.soundedAt; !at.IsZero() && t.now().Sub(at) < alarmEvery {
		return
	}
	t.alerts.soundedAt = t.now()
	for _, alert := range t.alerts.standing {
		if isAlarm(alert) {
			alert.Time = t.time.Wall()
			t.notify(Notice{Alert: &alert})
		}
	}
}

// Acknowledge ends an alarm, by its id or its device's, or all that the caller sees if id is empty.
// It returns those that it ended. It says nothing about whether the danger is over.
func (e *Engine) Acknowledge(c devices.Caller, id string) (ended []devices.Alert, err error) {
	if err := mustBePerson(c, "acknowledge an alarm"); err != nil {
		return nil, err
	}
	ended = slices.DeleteFunc(e.Alerts(c), func(alert devices.Alert) bool {
		return !isAlarm(alert) || !slices.Contains([]string{"", alert.ID, alert.Device}, id)
	})
	if len(ended) == 0 && id != "" {
		return nil, devices.Errorf(devices.ErrNotFound, "there is no alarm %.40q", id)
	}
	e.stored(e.update(func(t *tx) {
		for _, alert := range ended {
			t.endAlert(devices.AlertAlarm, alert.ID[len(devices.AlertAlarm)+1:], "Acknowledged by "+c.Name)
		}
	}))
	return ended, nil
}
