package reconcile

import (
	"cmp"
	"slices"
	"strings"

	"github.com/oklog/ulid/v2"

	"readback/devices"
	"readback/internal/plaintext"
	"readback/reconcile/internal/steady"
)

// MaxNotice bounds the text of a notice.
const MaxNotice = 2000

// alerts are those that stand, oldest first. No two have one id.
type alerts struct {
	standing []devices.Alert
	// soundedAt is when the alarms among them were last sent.
	soundedAt steady.Instant
}

func alertID(kind devices.AlertKind, subject string) string {
	return strings.TrimSuffix(string(kind)+"/"+subject, "/")
}

// add reports whether the alert is new.
func (a *alerts) add(alert devices.Alert) bool {
	isNew := a.index(alert.ID) < 0
	if isNew {
		a.standing = append(a.standing, alert)
	}
	return isNew
}

func (a *alerts) remove(kind devices.AlertKind, subject string) (removed devices.Alert, stood bool) {
	if len(a.standing) == 0 {
		return removed, false // the usual case, which then costs no id
	}
	i := a.index(alertID(kind, subject))
	if i < 0 {
		return removed, false
	}
	removed = a.standing[i]
	a.standing = slices.Delete(a.standing, i, i+1)
	return removed, true
}

func (a *alerts) index(id string) int {
	return slices.IndexFunc(a.standing, func(alert devices.Alert) bool { return alert.ID == id })
}

func (a *alerts) list() []devices.Alert { return slices.Clone(a.standing) }

// raise publishes an alert about a device, a trip or the house, unless it stands already.
func (t *tx) raise(kind devices.AlertKind, subject, message string) {
	t.raiseWith(kind, subject, message, nil)
}

func (t *tx) raiseWith(kind devices.AlertKind, subject, message string, facts *devices.Facts) {
	alert := devices.Alert{ID: alertID(kind, subject), Kind: kind, Device: subject, Message: message, Facts: facts}
	if t.alerts.index(alert.ID) >= 0 {
		return
	}
	if kind == devices.AlertTrip {
		alert.Device = ""
	}
	t.publishAlert(alert)
}

func (t *tx) publishAlert(alert devices.Alert) {
	alert.Time, alert.Message = t.time.Wall(), plaintext.OneLine(alert.Message)
	alert.Say = t.speaker(devices.Caller{}).Alert(alert)
	if t.alerts.add(alert) {
		t.changes.latches = true
		t.notify(Notice{Alert: &alert})
		t.log.Warn("alert", "id", alert.ID, "message", alert.Message)
	}
}

func (t *tx) clearAlert(kind devices.AlertKind, subject string) { t.endAlert(kind, subject, "Over") }

// liftAlert is clearAlert for an alert that a person has lifted.
func (t *tx) liftAlert(kind devices.AlertKind, subject string, by devices.Caller) {
	t.endAlert(kind, subject, "Lifted by "+by.Name)
}

func (t *tx) endAlert(kind devices.AlertKind, subject, how string) {
	removed, stood := t.alerts.remove(kind, subject)
	if !stood {
		return
	}
	alert := removed
	alert.Cleared, alert.Time, alert.Message = true, t.time.Wall(), how+": "+alert.Message
	alert.Say = t.speaker(devices.Caller{}).Alert(alert)
	t.changes.latches = true
	t.notify(Notice{Alert: &alert})
	t.log.Info("alert cleared", "id", alert.ID)
}

// amendAlert tells that a stop which a standing alert announced is not confirmed, and sends it again.
func (t *tx) amendAlert(kind devices.AlertKind, subject, sentence string) {
	if i := t.alerts.index(alertID(kind, subject)); i < 0 || strings.Contains(t.alerts.standing[i].Message, sentence) {
		return
	}
	alert, _ := t.alerts.remove(kind, subject)
	alert.Message = sentence + " " + alert.Message // it may end in a command
	facts := *cmp.Or(alert.Facts, &devices.Facts{})
	facts.Case, alert.Facts = devices.CaseNoReading, &facts
	t.publishAlert(alert)
}

// moveAlerts raises the alerts of renamed devices again under their new ids, so that they can be found and lifted.
func (t *tx) moveAlerts(renames map[string]string) {
	var moved []devices.Alert
	for _, alert := range t.alerts.list() {
		if renames[alert.Device] != "" && alert.ID == alertID(alert.Kind, alert.Device) {
			t.endAlert(alert.Kind, alert.Device, "Now under "+renames[alert.Device])
			moved = append(moved, alert)
		}
	}
	for _, alert := range moved {
		id := renames[alert.Device]
		t.raise(alert.Kind, id, withNewID(alert.Message, alert.Device, id))
	}
}

// withNewID mends the command that a message ends in.
func withNewID(message, was, id string) string {
	if start, isCommand := strings.CutSuffix(message, " "+was); isCommand {
		return start + " " + id
	}
	return message
}

// Alerts lists the standing alerts that the caller may see, oldest first.
func (e *Engine) Alerts(c devices.Caller) []devices.Alert {
	var standing []devices.Alert
	e.view(func(s *state) {
		standing = s.alerts.list()
		for i := range standing {
			if alert := &standing[i]; alert.Facts != nil {
				alert.Facts = s.presentFacts(*alert)
				alert.Say = s.speaker(devices.Caller{}).Alert(*alert)
			}
		}
	})
	shown := []devices.Alert{}
	for _, alert := range standing {
		alert.Durable = e.opts.Journal.Fault() == nil
		if notice, ok := e.Show(c, Notice{Alert: &alert}); ok {
			shown = append(shown, *notice.Alert)
		}
	}
	return shown
}

// Notify sends a person a message, as an alert that needs no all-clear.
func (e *Engine) Notify(c devices.Caller, message string) error { return e.Announce(c, message, "") }

// Announce is Notify with the same news in plain words, in the home's language.
func (e *Engine) Announce(c devices.Caller, message, say string) error {
	message = plaintext.OneLine(message)
	if message == "" || len(message) > MaxNotice {
		return devices.Errorf(devices.ErrInvalid, "a message must have 1 to %d bytes", MaxNotice)
	}
	say = plaintext.Shorten(plaintext.OneLine(say), MaxNotice)
	e.update(func(t *tx) { t.tell(c.Name+": "+message, say) })
	return nil
}

// tell takes the message itself if there is nothing plainer to say.
func (t *tx) tell(message, say string) {
	id := alertID(devices.AlertNotice, ulid.Make().String())
	t.notify(Notice{Alert: &devices.Alert{ID: id, Kind: devices.AlertNotice, Message: message, Say: cmp.Or(say, message), Time: t.time.Wall()}})
}

// tellOf is tell for a sentence about one device, which stands for {1}.
func (t *tx) tellOf(u *unit, english, chinese string) {
	s := t.speaker(devices.Caller{})
	t.tell(strings.ReplaceAll(english, "{1}", u.Device.Name), s.Say(english, chinese, s.Name(u.Device.ID)))
}
