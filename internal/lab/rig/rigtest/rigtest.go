// Package rigtest runs a test against a rig on a fake clock.
package rigtest

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"readback/devices"
	"readback/drivers/drivertest"
	"readback/internal/catalog"
	"readback/internal/config"
	"readback/internal/config/yamlfile"
	"readback/internal/lab/rig"
	"readback/internal/store/journal"
	"readback/simulators"
)

// Owner is a person with every right, and Assistant an agent with every right.
var (
	Owner     = devices.Caller{Name: "owner", Role: devices.Person}
	Assistant = devices.Caller{Name: "assistant", Role: devices.Agent}
)

// House is a rig whose helpers fail the test on an error.
type House struct {
	*rig.Rig
	T *testing.T
}

// Run starts the house of a config, and its gateway, for one test.
func Run(t *testing.T, yaml string, test func(t *testing.T, h *House)) {
	t.Helper()
	RunStopped(t, yaml, func(t *testing.T, h *House) {
		h.Up()
		test(t, h)
	})
}

// RunStopped is Run with the gateway not yet started.
func RunStopped(t *testing.T, yaml string, test func(t *testing.T, h *House)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		r, err := rig.New(parse(t, dataDir(t), yaml), nil)
		if err != nil {
			t.Fatal(err)
		}
		h := &House{r, t}
		defer func() {
			h.Must(r.Close())
			time.Sleep(time.Minute) // lets a simulated disk that hangs come back
		}()
		test(t, h)
	})
}

// dataDir prefers memory, since these tests sync often and a real disk would only slow them.
func dataDir(t *testing.T) string {
	dir, err := os.MkdirTemp("/dev/shm", "readback-test-")
	if err != nil {
		return t.TempDir()
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func parse(t *testing.T, dir, yaml string) *config.Config {
	t.Helper()
	cfg, err := config.Parse(filepath.Join(dir, "gateway.yaml"), []byte(yaml), config.Options{Simulated: true})
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

// Config parses another config for the same directory.
func (h *House) Config(yaml string) *config.Config {
	h.T.Helper()
	return parse(h.T, h.Options.Config.Dir, yaml)
}

// Must fails the test on an error.
func (h *House) Must(err error) {
	h.T.Helper()
	if err != nil {
		h.T.Fatal(err)
	}
}

// Up starts the gateway and lets it settle.
func (h *House) Up() {
	h.T.Helper()
	h.Must(h.Start())
	h.Pass(200 * time.Millisecond)
}

// Crash kills the gateway and starts it again.
func (h *House) Crash() {
	h.T.Helper()
	synctest.Wait()
	h.Must(h.Kill())
	h.Up()
}

// Pass lets time go by.
func (h *House) Pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// Body is a simulated device.
func (h *House) Body(id string) *simulators.Body {
	h.T.Helper()
	body, err := h.House.Body(id)
	h.Must(err)
	return body
}

// State reads "on=true brightness=40".
func State(text string) devices.State {
	state := devices.State{}
	for pair := range strings.FieldsSeq(text) {
		name, value, _ := strings.Cut(pair, "=")
		state[devices.Property(name)] = yamlfile.ParseValue(value)
	}
	return state
}

// Request reads "valve open=true for=10m", "feeder portions=2" or "blinds stop".
func Request(text string) devices.Request {
	id, rest, _ := strings.Cut(text, " ")
	req := devices.Request{Device: id, Set: State(rest)}
	if d, err := devices.ParseDuration(req.Set["for"].String()); err == nil {
		req.For = devices.Duration(d)
		delete(req.Set, "for")
	}
	if portions := req.Set["portions"]; !portions.IsZero() {
		req.Set, req.Action, req.Portions = nil, devices.Dispense, int(portions.Number())
	} else if rest == "stop" {
		req.Set, req.Action = nil, devices.Stop
	}
	return req
}

// Write makes the owner's request, and checks its outcome.
func (h *House) Write(request string, want devices.Outcome) devices.Receipt {
	h.T.Helper()
	return h.WriteAs(Owner, request, want)
}

// WriteAs is Write for any caller.
func (h *House) WriteAs(c devices.Caller, request string, want devices.Outcome) devices.Receipt {
	h.T.Helper()
	r, err := h.Hub.Engine.Write(context.Background(), c, Request(request))
	h.Must(err)
	if r.Outcome != want {
		h.T.Fatalf("%s: %s (%s), want %s", request, r.Outcome, r.Reason, want)
	}
	synctest.Wait()
	return r
}

// Denied checks that the owner's request is denied by a rule, with nothing sent.
func (h *House) Denied(request, rule string) devices.Receipt {
	h.T.Helper()
	r := h.Write(request, devices.Denied)
	if r.Rule != rule || r.Sent || !strings.HasPrefix(r.Reason, rule+": ") {
		h.T.Fatalf("%s: denied by %q (%s), sent %v; want rule %s", request, r.Rule, r.Reason, r.Sent, rule)
	}
	return r
}

// Truly checks a device against the simulator's truth, as in "valve open=false".
func (h *House) Truly(claim string) {
	h.T.Helper()
	synctest.Wait()
	id, want, _ := strings.Cut(claim, " ")
	if body := h.Body(id); !body.Device.Matches(State(want), body.Truth()) {
		h.T.Fatalf("%s is truly %s, want %s", id, body.Truth(), want)
	}
}

// Events lists a device's events, or all, oldest first.
func (h *House) Events(id string) []devices.Event {
	h.T.Helper()
	var events []devices.Event
	for _, item := range h.Feed() {
		if item.Event != nil && (id == "" || item.Event.Device == id) {
			events = append(events, *item.Event)
		}
	}
	return events
}

// Feed lists everything that subscribers could have had.
func (h *House) Feed() []journal.Item {
	h.T.Helper()
	synctest.Wait()
	var all []journal.Item
	for cursor := int64(0); cursor < h.Hub.Journal.Head(); cursor = all[len(all)-1].Cursor {
		items, err := h.Hub.Journal.Next(context.Background(), cursor)
		h.Must(err)
		all = append(all, items...)
	}
	return all
}

// Alerts checks the ids of the standing alerts, in order.
func (h *House) Alerts(want ...string) {
	h.T.Helper()
	synctest.Wait()
	var ids []string
	for _, alert := range h.Hub.Engine.Alerts(Owner) {
		ids = append(ids, alert.ID)
	}
	if strings.Join(ids, " ") != strings.Join(want, " ") {
		h.T.Fatalf("the alerts are %v, want %v", ids, want)
	}
}

// Subject returns the driver and body of a config's first device, for the contract suite.
func Subject(t *testing.T, yaml string) drivertest.Subject {
	t.Helper()
	cfg := parse(t, t.TempDir(), yaml)
	r, err := rig.New(cfg, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = r.Close() }) // only a gateway can fail to close
	unit := cfg.House.Units[0]
	env := catalog.Env{Bus: r.Bus, DataDir: cfg.DataDir, Sim: r.House.Env}
	driver, err := env.Open(unit.Device, unit.Wiring)
	if err != nil {
		t.Fatal(err)
	}
	body, _ := r.House.Body(unit.Device.ID) // a virtual device has none
	return drivertest.Subject{Device: unit.Device, Driver: driver, Body: body}
}
