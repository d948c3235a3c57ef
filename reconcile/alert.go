package reconcile

import (
	"slices"
	"strings"

	"github.com/oklog/ulid/v2"

	"readback/devices"
)

// MaxNotice bounds the text of a notice.
const MaxNotice = 2000

func alertID(kind devices.AlertKind, subject string) string {
	return strings.TrimSuffix(string(kind)+"/"+subject, "/")
}

// raise publishes an alert about a device, a trip or the house, unless it stands already.
func (e *Engine) raise(kind devices.AlertKind, subject, message string) {
	alert := devices.Alert{ID: alertID(kind, subject), Kind: kind, Device: subject, Message: message}
	if kind == devices.AlertTrip {
		alert.Device = ""
	}
	e.publishAlert(alert)
}

func (e *Engine) publishAlert(alert devices.Alert) {
	if e.standing(alert.ID) >= 0 {
		return
	}
	alert.Time = e.time.wall()
	e.latches.Alerts = append(e.latches.Alerts, alert)
	e.dirtyLatch = true
	e.pending.Notices = append(e.pending.Notices, Notice{Alert: &alert})
	e.opts.Log.Warn("alert", "id", alert.ID, "message", alert.Message)
}

func (e *Engine) standing(id string) int {
	return slices.IndexFunc(e.latches.Alerts, func(a devices.Alert) bool { return a.ID == id })
}

func (e *Engine) clearAlert(kind devices.AlertKind, subject string) {
	e.clearAlertBy(kind, subject, "")
}

// clearAlertBy sends the all-clear for a standing alert. It names who lifted it, if a person did.
func (e *Engine) clearAlertBy(kind devices.AlertKind, subject, person string) {
	if len(e.latches.Alerts) == 0 {
		return
	}
	i := e.standing(alertID(kind, subject))
	if i < 0 {
		return
	}
	alert := e.latches.Alerts[i]
	e.latches.Alerts = slices.Delete(e.latches.Alerts, i, i+1)
	e.dirtyLatch = true
	alert.Cleared, alert.Time = true, e.time.wall()
	if person == "" {
		alert.Message = "Over: " + alert.Message
	} else {
		alert.Message = "Lifted by " + person + ": " + alert.Message
	}
	e.pending.Notices = append(e.pending.Notices, Notice{Alert: &alert})
	e.opts.Log.Info("alert cleared", "id", alert.ID)
}

// Alerts lists the standing alerts that the caller may see, oldest first.
func (e *Engine) Alerts(c devices.Caller) []devices.Alert {
	e.mu.Lock()
	standing := slices.Clone(e.latches.Alerts)
	e.mu.Unlock()
	alerts := []devices.Alert{}
	for _, alert := range standing {
		alert.Durable = e.opts.Journal.Fault() == nil
		if notice, ok := e.Show(c, Notice{Alert: &alert}); ok {
			alerts = append(alerts, *notice.Alert)
		}
	}
	return alerts
}

// Notify sends a person a message, as an alert that needs no all-clear.
func (e *Engine) Notify(c devices.Caller, message string) error {
	if message = strings.TrimSpace(message); message == "" || len(message) > MaxNotice {
		return devices.Errorf(devices.ErrInvalid, "a message must have 1 to %d bytes", MaxNotice)
	}
	e.mu.Lock()
	defer e.unlock()
	e.pending.Notices = append(e.pending.Notices, Notice{Alert: &devices.Alert{
		ID: alertID(devices.AlertNotice, ulid.Make().String()), Kind: devices.AlertNotice,
		Message: c.Name + ": " + message, Time: e.time.wall(),
	}})
	return nil
}
