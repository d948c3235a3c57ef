package automation_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"readback/agent"
	"readback/devices"
	"readback/internal/automation"
	. "readback/internal/lab/rig/rigtest"
)

var ctx = context.Background()

// cottage is the example house with its own routines. The fake clock begins on a Saturday at 01:00 there.
func cottage(t *testing.T) string {
	t.Helper()
	dir, err := filepath.Abs("../../configs/cottage")
	if err != nil {
		t.Fatal(err)
	}
	data, err := os.ReadFile(filepath.Join(dir, "gateway.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("%s\nautomation_dir: %q\n", data, dir)
}

// small is a house for routines that a test spells out.
const small = `
home: {timezone: Europe/Berlin, latitude: 52.5, longitude: 13.4}
trips: [{id: leak, when: {device: leak, is: {value: true}}, stop: [valve, fan]}]
devices:
  - {id: lamp, kind: light, area: Hall, properties: [on, brightness], driver: {type: tasmota, topic: lamp}}
  - {id: fan, kind: fan, area: Hall, driver: {type: tasmota, topic: fan}}
  - {id: valve, kind: valve, area: Garden, driver: {type: tasmota, topic: valve}, safety: {max_on: none}}
  - {id: feeder, preset: feeder, driver: {type: tasmota, topic: feeder, counter: 1, pulse: 200ms}}
  - {id: door, kind: sensor, class: door, area: Hall, driver: {type: tasmota, topic: door, sensor: Switch1}}
  - {id: leak, kind: sensor, class: leak, driver: {type: tasmota, topic: leak, sensor: Switch1}}
`

// tiny keeps tests that span days cheap.
const tiny = `
home: {timezone: Europe/Berlin, latitude: 52.5, longitude: 13.4}
devices: [{id: lamp, kind: light, driver: {type: virtual, state: {on: false}}}]
`

func start(h *House, c devices.Caller, id, params string) automation.Run {
	h.T.Helper()
	values := map[string]devices.Value{}
	for name, value := range State(params) {
		values[string(name)] = value
	}
	run, err := h.Hub.Automation.Run(ctx, c, id, values, automation.UntilIdle)
	h.Must(err)
	return run
}

func summary(h *House, id string) automation.Summary {
	h.T.Helper()
	for _, s := range h.Hub.Automation.Routines(Owner) {
		if s.ID == id {
			return s
		}
	}
	h.T.Fatalf("there is no routine %s", id)
	return automation.Summary{}
}

// ended checks how a routine's latest run went.
func ended(h *House, id string, want agent.Outcome, phrases ...string) automation.Run {
	h.T.Helper()
	s := summary(h, id)
	if s.Running || s.Last == nil || s.Last.Outcome != want {
		h.T.Fatalf("%s: running %v, last %+v; want %s", id, s.Running, s.Last, want)
	}
	contains(h.T, s.Last.Report, phrases...)
	return *s.Last
}

func contains(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Fatalf("%q is not in: %s", phrase, text)
		}
	}
}

// told checks how many notices have had a phrase.
func told(h *House, want int, phrase string) {
	h.T.Helper()
	var all []string
	got := 0
	for _, item := range h.Feed() {
		if a := item.Alert; a != nil && a.Kind == devices.AlertNotice {
			all = append(all, a.Message)
			got += min(strings.Count(a.Message, phrase), 1)
		}
	}
	if got != want {
		h.T.Fatalf("%d notices have %q, want %d:\n%s", got, phrase, want, strings.Join(all, "\n"))
	}
}

func press(h *House, change string) {
	id, state, _ := strings.Cut(change, " ")
	h.Body(id).Press(State(state))
	h.Pass(500 * time.Millisecond)
}

func started(h *House, id string, want int) {
	h.T.Helper()
	if got := h.Body(id).Starts(); got != want {
		h.T.Fatalf("%s truly started %d times, want %d", id, got, want)
	}
}

// setClock makes the wall clock show an RFC 3339 time.
func setClock(h *House, text string) {
	h.T.Helper()
	at, err := time.Parse(time.RFC3339, text)
	h.Must(err)
	h.Clock.Jump(at.Sub(h.Clock.Now()))
}

// downFor kills the gateway, and starts it after a time.
func downFor(h *House, d time.Duration) {
	h.T.Helper()
	h.Pass(time.Millisecond)
	h.Must(h.Kill())
	h.Pass(d)
	h.Up()
}
