package reconcile_test

import (
	"errors"
	"testing"
	"time"

	"readback/devices"
	. "readback/internal/lab/rig/rigtest"
)

func alarmsSent(h *House) (count int) {
	for _, item := range h.Feed() {
		if a := item.Alert; a != nil && a.Kind == devices.AlertAlarm && !a.Cleared {
			count++
		}
	}
	return count
}

func TestAnAlarmRepeatsUntilAPersonAcknowledgesIt(t *testing.T) {
	Run(t, `devices: [{id: hall, kind: sensor, class: smoke, driver: {type: mqtt, state_topic: hall}}]`, func(t *testing.T, h *House) {
		h.Body("hall").Press(State("value=true"))
		h.Pass(time.Minute)
		h.Body("hall").Press(State("value=false"))
		h.Pass(9 * time.Minute)
		if sent := alarmsSent(h); sent != 4 {
			t.Errorf("sent %d times in ten minutes", sent)
		}
		h.Must(h.PowerCut())
		h.Up()
		h.Alerts("alarm/hall")
		if _, err := h.Hub.Engine.Acknowledge(Assistant, "hall"); !errors.Is(err, devices.ErrForbidden) {
			t.Errorf("an agent got %v", err)
		}
		_, err := h.Hub.Engine.Acknowledge(Owner, "hall")
		h.Must(err)
		sent := alarmsSent(h)
		h.Pass(time.Hour)
		if h.Alerts(); alarmsSent(h) != sent {
			t.Error("it went on")
		}
		h.Body("hall").Press(State("value=true"))
		h.Pass(time.Second)
		h.Alerts("alarm/hall")
	})
}
